"""The floor plan: the racks of a site by row and name, and where their cables run."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

from planner import phrases
from planner.inputs.scenario.floor import BLOCKED, COMPUTE, NETWORK, TAKEN, Floor, Spot, rack_name
from planner.inputs.scenario.room import floor_of
from planner.reporting.pictures.cable_runs import BETWEEN_SWITCHES, TO_NODES, TrayRun, links_between_racks, tray_runs
from planner.reporting.pictures.scene import (
    AMBER,
    BLACK,
    BLUE,
    BROWN,
    FAINT,
    GREY,
    LINE_HEIGHT,
    NAVY,
    PALE,
    PURPLE,
    RED,
    TEAL,
    WIDE,
    Scene,
)
from planner.results.design import Rack
from planner.results.network import is_new
from planner.results.views import FabricView
from planner.wiring.device_table import device_table

# A name in the legend, and a colour.
_Kind = tuple[str, str]
_OTHER_NETWORKS, _TRAY = ("Other networks", PURPLE), ("Tray across an aisle", "#F3E3C8")
_EXISTING = "Existing", GREY
_NODES = "Nodes", PALE
_CABLE_COLOURS = {TO_NODES: BLUE, BETWEEN_SWITCHES: AMBER}
# Above this, listing the links would slow every report, and the runs would be too close to tell apart.
MOST_DRAWN_LINKS = 60_000
_CHARACTER_WIDTH, _LONGEST_NAME = 8, 12
# A row has its cables, its racks and their numbers, if it gets this much room.
_FULL_ROW, _TALLEST = 54, 520
_UNUSED = {
    COMPUTE: ("Free, compute", FAINT),
    NETWORK: ("Free, network", "#CFEBE7"),
    BLOCKED: ("Blocked", BLACK),
    TAKEN: ("Taken", GREY),
}


def _rack_kind(rack: Rack) -> _Kind:
    kinds = (
        (rack.cores, "Cores", NAVY),
        (rack.spines and rack.leaves, "Leaves and spines", RED),
        (rack.spines, "Spines", TEAL),
        (rack.leaves, "Nodes and leaves" if rack.nodes else "Leaves", BLUE),
        (rack.managers, "Fabric managers", BROWN),
    )
    return next(((name, colour) for holds, name, colour in kinds if holds), _NODES)


class _Grid(NamedTuple):
    """The places of the hall's positions in the picture. ``step`` is a rack's width, and ``pitch`` a row's depth."""

    left: float
    first_slot: int
    step: float
    pitch: float

    @property
    def lane(self) -> float:
        """The room for one kind of cable. The lanes of a row lie above its racks."""
        return self.pitch / 11

    @property
    def depth(self) -> float:
        return self.pitch * (0.3 if self.pitch == _FULL_ROW else 0.5)

    def corner(self, row: int, slot: int) -> tuple[float, float]:
        return self.left + (slot - self.first_slot) * self.step, LINE_HEIGHT + row * self.pitch + 3 * self.lane

    def on_tray(self, spot: Spot, lane: int) -> tuple[float, float]:
        x, y = self.corner(*spot)
        return x + self.step / 2 + (lane - 1) * min(self.lane, self.step / 3), y - (lane + 0.7) * self.lane


def floor_plan(view: FabricView, beside: Sequence[FabricView] = (), width: int = WIDE) -> Scene:
    """``beside`` are the other networks, which have places only in the buyer's own hall."""
    site, floor = view.spec.room, floor_of(view.spec.room)
    beside = [each for each in beside if floor and each.design.site == view.design.site and not each.design.is_back_end]
    racks = _racks(view, beside)
    cells = {spot: kind for letter, kind in _UNUSED.items() for spot in floor.spots(letter)} if floor else {}
    cells = dict(sorted((cells | racks).items()))
    names = {spot: floor.name_of(*spot) if floor else rack_name(*spot) for spot in cells}
    first_slot = 0 if floor else min(slot for _, slot in cells)
    rows = floor.rows if floor else max(row for row, _ in cells) + 1
    slots = floor.slots if floor else max(slot for _, slot in cells) + 1 - first_slot

    row_names = _row_names(names)
    left = 10 + _CHARACTER_WIDTH * max(len(row.name) for row in row_names.values())
    pitch = _FULL_ROW if rows * _FULL_ROW <= _TALLEST else _TALLEST / rows
    grid = _Grid(left, first_slot, min((width - left - 16) / slots, 34), pitch)
    scene = Scene(width, 0, "Floor plan")
    crossings = [(row, slot) for row, own in enumerate(floor.aisles if floor else ()) for slot in own]
    for row, slot in crossings:
        x, y = grid.corner(row, slot)
        scene.box(x + 1, y + grid.depth, max(1, grid.step - 3), pitch - grid.depth, _TRAY[1])
    runs = _cable_runs(view, floor)
    _draw_cables(scene, grid, runs or {})
    _draw_racks(scene, grid, cells)
    _draw_names(scene, grid, row_names)

    size = f"{slots * site.rack_width:.0f} m x {rows * site.row_pitch:.0f} m"
    y = scene.paragraph(2, grid.corner(rows, 0)[1], f"{phrases.count(len(racks), 'rack')}, {size}")
    kinds = [*sorted(set(cells.values())), *([_TRAY] if crossings else [])]
    y = _draw_legend(scene, y + 2, [(_legend_of(kind, racks, names), kind[1]) for kind in kinds], height=12)
    y = _draw_legend(scene, y, list(_cable_legend(runs or {})), height=3)
    scene.height = round(scene.paragraph(2, y, _cable_note(runs, floor), colour=GREY))
    return scene


def _racks(view: FabricView, beside: Sequence[FabricView]) -> dict[Spot, _Kind]:
    racks = {(rack.row, rack.slot): _OTHER_NETWORKS for each in beside for rack in each.layout.racks if rack.row >= 0}
    if view.design.before.nodes:
        devices = device_table(view)
        existing = devices.loc[~is_new(devices), ["row", "slot"]].to_numpy().tolist()
        racks |= {(row, slot): _EXISTING for row, slot in existing if row >= 0}
    return racks | {(rack.row, rack.slot): _rack_kind(rack) for rack in view.layout.racks}


class _RowName(NamedTuple):
    """What the names of a row's racks start with, and the rest of each name by its slot."""

    name: str
    endings: dict[int, str]


def _row_names(names: Mapping[Spot, str]) -> dict[int, _RowName]:
    by_row = defaultdict[int, dict[int, str]](dict)
    for (row, slot), name in names.items():
        by_row[row] |= {slot: name} if name else {}
    rows = {}
    for row, own in by_row.items():
        shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*own.values(), strict=False))
        stem = "".join(letters[0] for letters in shared).rstrip("0123456789")
        endings = {slot: name.removeprefix(stem)[-_LONGEST_NAME:] for slot, name in own.items()}
        rows[row] = _RowName(stem.rstrip("-_. ")[-_LONGEST_NAME:] or f"Row {row + 1}", endings)
    return rows


def _draw_racks(scene: Scene, grid: _Grid, cells: Mapping[Spot, _Kind]) -> None:
    """Racks too small to tell apart are drawn as one strip, which keeps the page light."""
    gap = 1 if grid.step >= 5 else 0

    def strip_of(numbered: tuple[int, Spot]) -> tuple[int, int, str]:
        number, (row, slot) = numbered
        return row, number if gap else slot - number, cells[row, slot][1]

    for (_, _, colour), members in groupby(enumerate(cells), strip_of):
        spots = [spot for _, spot in members]
        scene.box(*grid.corner(*spots[0]), len(spots) * grid.step - gap, grid.depth, colour)


def _draw_names(scene: Scene, grid: _Grid, rows: Mapping[int, _RowName]) -> None:
    """Draws as many names as fit. Where rows lie close, only the longest has its racks' numbers, above all the rows."""
    for row in list(rows)[:: math.ceil(LINE_HEIGHT / grid.pitch)]:
        scene.label(2, grid.corner(row, 0)[1] + grid.depth / 2, rows[row].name)
    heights = {row: grid.corner(row, 0)[1] + grid.depth + 9 for row in rows}
    if grid.pitch < _FULL_ROW:
        heights = {max(rows, key=lambda row: len(rows[row].endings)): LINE_HEIGHT / 2}
    for row, y in heights.items():
        endings = rows[row].endings
        every = math.ceil((_CHARACTER_WIDTH * max(map(len, endings.values()), default=0) + 4) / grid.step)
        for slot in (slot for slot in endings if slot % every == 0):
            scene.label(grid.corner(row, slot)[0] + grid.step / 2, y, endings[slot], 12, GREY, "middle")


def _cable_runs(view: FabricView, floor: Floor | None) -> dict[str, list[TrayRun]] | None:
    """The cable runs by kind of cable, or ``None`` if there are too many to draw."""
    design = view.design
    if design.node_leaf_links + design.leaf_spine_links + design.spine_core_links > MOST_DRAWN_LINKS:
        return None
    return {kind: list(tray_runs(own, floor)) for kind, own in links_between_racks(view).items() if own}


def _draw_cables(scene: Scene, grid: _Grid, runs: Mapping[str, list[TrayRun]]) -> None:
    most = max((run.links for own in runs.values() for run in own), default=1)
    thickest = max(1, int(grid.lane))
    for lane, (kind, colour) in enumerate(_CABLE_COLOURS.items()):
        lines: list[tuple[Spot, Spot, int]] = []
        for start, end, links in runs.get(kind, ()):
            thickness = math.ceil(thickest * math.sqrt(links / most))
            # Runs along one row that look alike are one line, which keeps the page light.
            if lines and lines[-1][1:] == (start, thickness) and lines[-1][0][0] == end[0]:
                start = lines.pop()[0]
            lines.append((start, end, thickness))
        for start, end, thickness in lines:
            scene.line([grid.on_tray(start, lane), grid.on_tray(end, lane)], colour, thickness)


def _legend_of(kind: _Kind, racks: Mapping[Spot, _Kind], names: Mapping[Spot, str]) -> str:
    """Racks of switches are named."""
    own = [names[spot] for spot in sorted(racks) if racks[spot] == kind]
    if not own or kind in (_NODES, _EXISTING):
        return kind[0]
    return f"{kind[0]}: {phrases.first_few(own, 3)}"


def _cable_legend(runs: Mapping[str, list[TrayRun]]) -> Iterator[_Kind]:
    for kind, own in runs.items():
        yield f"{kind}: up to {phrases.count(max(run.links for run in own), 'link')} in one run", _CABLE_COLOURS[kind]


def _cable_note(runs: Mapping[str, list[TrayRun]] | None, floor: Floor | None) -> str:
    if runs is None:
        return f"Cable runs are not drawn above {MOST_DRAWN_LINKS:,} links. The p2p export lists them all."
    if not runs:
        return ""
    way = "along your trays" if floor else "and trays are assumed to cross the aisles wherever needed"
    return f"Lines are the back end's links, and a thicker one carries more. Each takes a shortest way, {way}."


def _draw_legend(scene: Scene, y: float, entries: Sequence[_Kind], height: int) -> float:
    """Entries go side by side where they fit. Gives the ``y`` of the next line."""
    x, below = 2.0, y
    for words, colour in entries:
        room = 36 + 7.5 * len(words)
        if x + room > scene.width:
            x, y = 2, below
        scene.box(x, y - height / 2, 12, height, colour)
        below = scene.paragraph(x + 18, y, words) + 3
        x += room
    return below
