"""The floor plan: the racks of a site and, in the buyer's own hall, all its positions and trays."""

import math
from collections.abc import Sequence
from itertools import groupby

from planner import phrases
from planner.inputs.scenario.floor import BLOCKED, COMPUTE, NETWORK, TAKEN, Floor, Spot
from planner.inputs.scenario.room import floor_of
from planner.reporting.pictures.scene import AMBER, BLACK, BLUE, FAINT, GREY, NAVY, PALE, PURPLE, RED, TEAL, WIDE, Scene
from planner.results.design import Rack
from planner.results.network import is_new
from planner.results.views import FabricView
from planner.wiring.device_table import device_table

# A name in the legend, and a colour.
_Kind = tuple[str, str]
_OTHER_NETWORKS, _TRAY = ("Other networks", PURPLE), ("Tray across an aisle", "#E3B778")
_STANDING = "Standing", GREY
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
        (rack.managers, "Fabric managers", AMBER),
    )
    return next(((name, colour) for holds, name, colour in kinds if holds), ("Nodes", PALE))


def _cells(racks: Sequence[Rack], floor: Floor | None, others: Sequence[Rack], of_others: _Kind) -> dict[Spot, _Kind]:
    first_slot = 0 if floor else min(rack.slot for rack in (*racks, *others))
    cells = {spot: kind for letter, kind in _UNUSED.items() for spot in floor.spots(letter)} if floor else {}
    cells |= {(rack.row, rack.slot - first_slot): of_others for rack in others}
    return cells | {(rack.row, rack.slot - first_slot): _rack_kind(rack) for rack in racks}


def _last_names(floor: Floor) -> dict[int, str]:
    """By row, the name of the rack that stands next to its label."""
    return {row: floor.name_of(row, slot) for row, slot in sorted(floor.spots(COMPUTE) + floor.spots(NETWORK))}


def floor_plan(view: FabricView, beside: Sequence[FabricView] = (), width: int = WIDE) -> Scene:
    """``beside`` are the other networks, which have places only in the buyer's own hall."""
    site, floor = view.spec.room, floor_of(view.spec.room)
    beside = [each for each in beside if each.design.site == view.design.site and not each.design.is_back_end]
    others = [rack for each in beside for rack in each.layout.racks if floor and rack.row >= 0]
    devices = device_table(view)
    existing = devices.loc[~is_new(devices), ["row", "slot"]].to_numpy().tolist()
    others += {Rack(row, slot) for row, slot in existing if row >= 0}
    cells = sorted(_cells(view.layout.racks, floor, others, _STANDING if existing else _OTHER_NETWORKS).items())
    rows, slots = (floor.rows, floor.slots) if floor else (cells[-1][0][0] + 1, max(slot for (_, slot), _ in cells) + 1)
    width_m, depth_m = slots * site.rack_width, rows * site.row_pitch
    names = _last_names(floor) if floor else {}
    for_names = 8 * max(map(len, names.values()), default=0)
    scene = Scene(width, 0, "Floor plan")
    room = width - (24 if scene.is_narrow else 240)
    scale = min(max(room - for_names, room / 2) / width_m, 520 / depth_m, 30)
    step, pitch = site.rack_width * scale, site.row_pitch * scale
    kinds = dict(sorted({kind for _, kind in cells}) + [_TRAY] * bool(floor and rows > 1))
    # Racks too small to tell apart are drawn as one strip, which keeps the page light.
    apart = step >= 5
    depth = pitch * (0.4 if apart else 0.7)
    for row, crossings in enumerate(floor.aisles if floor else ()):
        for slot in crossings:
            scene.box(10 + (slot + 0.3) * step, 10 + row * pitch + depth, step * 0.4, pitch - depth, _TRAY[1])
    for (row, _, (_, colour)), members in groupby(
        enumerate(cells), lambda at: (at[1][0][0], at[0] if apart else at[1][0][1] - at[0], at[1][1])
    ):
        own = [slot for _, ((_, slot), _) in members]
        scene.box(10 + own[0] * step, 10 + row * pitch, len(own) * step - apart, depth, colour)
    for row, name in list(names.items())[:: math.ceil(16 / pitch)]:
        scene.label(18 + width_m * scale, 10 + row * pitch + depth / 2, name)
    racks, bottom = len(view.layout.racks) + len(others), depth_m * scale + 20
    left, top = (10, bottom) if scene.is_narrow else (40 + width_m * scale + for_names, 18)
    scene.label(left, top, f"{phrases.count(racks, 'rack')}, {width_m:.0f} m x {depth_m:.0f} m")
    for index, (name, colour) in enumerate(kinds.items(), 1):
        scene.box(left, top - 7 + 24 * index, 14, 14, colour)
        scene.label(left + 22, top + 24 * index, name)
    scene.height = round(max(bottom, top + 24 * len(kinds) + 16))
    return scene
