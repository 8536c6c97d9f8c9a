"""Where new racks go: in rows of their own, after those of the existing fabric."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from planner.hall.racks import Racks
from planner.inputs.catalog.parts import Switch
from planner.inputs.scenario.schema import Site
from planner.results.link_inventory import Unit


class Bay(NamedTuple):
    """Racks that are side by side, each with its devices. Those of a new group have their ``spots``."""

    racks: list[list[int]]
    pod: int
    spots: Sequence[int] = ()


def bay_of(devices: Iterable[int], slots: Iterable[int], pod: int) -> Bay:
    racks = defaultdict(list)
    for device, slot in zip(devices, slots, strict=True):
        racks[slot].append(device)
    return Bay([racks[slot] for slot in sorted(racks)], pod, sorted(racks))


def filled_racks(devices: Sequence[int], per_rack: int) -> list[list[int]]:
    return [list(devices[start : start + per_rack]) for start in range(0, len(devices), per_rack)]


class Switches(NamedTuple):
    """New switches of one model and pod that fill racks together, apart from any nodes.

    No two of the ``sets`` share a chassis. Each chassis keeps ``panel_units`` free.
    """

    sets: list[list[int]]
    model: Switch
    pod: int
    panel_units: float = 0.0

    def racked(self, racks: Racks) -> list[list[int]]:
        """The devices of each rack, or no racks if a chassis does not fit. A part-filled chassis is its rack's last."""
        per_rack = racks.room_for(self.model, self.panel_units) * self.model.chips
        stretches: list[list[int]] = [[]]
        for switches in self.sets:
            stretches[-1] += switches
            if len(switches) % self.model.chips:
                stretches.append([])
        return [rack for stretch in stretches for rack in filled_racks(stretch, per_rack)] if per_rack else []


def in_rows(
    groups: Sequence[Bay], switches: Sequence[Switches], devices: Sequence[Unit], racks: Racks, site: Site
) -> dict[tuple[int, int], list[int]]:
    """The new devices by row and slot. Those of the ``devices`` that have a row exist already.

    A pod's spines go among its groups, between any leaves that are placed beside them, and the top tier goes in the
    middle of a row. That is the first row if some racks exist, so that the cables which move have the least way to go.
    """
    by_place = defaultdict[tuple[str, int], list[list[int]]](list)
    for batch in switches:
        by_place[devices[batch.sets[0][0]].role, batch.pod] += batch.racked(racks)

    def with_spines(pod: int) -> list[list[int]]:
        leaves = by_place["leaf", pod]
        return [*leaves[: len(leaves) // 2], *by_place["spine", pod], *leaves[len(leaves) // 2 :]]

    if not any(device.role == "core" for device in devices):
        return _in_rows(groups, [], with_spines(0), devices, site)
    spines = [Bay(with_spines(pod), pod) for pod in sorted({batch.pod for batch in switches}) if with_spines(pod)]
    return _in_rows(groups, spines, by_place["core", 0], devices, site)


def _in_rows(
    groups: Sequence[Bay], spines: Sequence[Bay], top: list[list[int]], standing: Iterable[Unit], site: Site
) -> dict[tuple[int, int], list[int]]:
    old = {(each.row, each.slot) for each in standing if each.row >= 0}
    bays = []
    for pod in sorted({bay.pod for bay in (*groups, *spines)}):
        own = [bay.racks for bay in groups if bay.pod == pod]
        bays += [*own[: len(own) // 2], *(bay.racks for bay in spines if bay.pod == pod), *own[len(own) // 2 :]]
    slots = [slot for _, slot in old] or [0]
    width = max(max(slots) - min(slots) + 1, math.sqrt(sum(map(len, bays)) * site.row_pitch / site.rack_width))
    rows: list[list[list[list[int]]]] = [[]]
    for bay in bays:
        if rows[-1] and sum(map(len, rows[-1])) + len(bay) / 2 > width:
            rows.append([])
        rows[-1].append(bay)
    # Every other row runs backwards, so that a pod which turns a corner stays together.
    rows = [row[:: -1 if number % 2 else 1] for number, row in enumerate(rows)]
    central = rows[0 if old else (len(rows) - 1) // 2]
    central.insert(len(central) // 2, top)
    lines = [[rack for bay in row for rack in bay] for row in rows]
    middle = max((min(slots) + max(slots) + 1) // 2, max(map(len, lines)) // 2)
    first_row = max((row for row, _ in old), default=-1) + 1
    return {
        (first_row + row, middle - len(line) // 2 + slot): rack
        for row, line in enumerate(lines)
        for slot, rack in enumerate(line)
    }
