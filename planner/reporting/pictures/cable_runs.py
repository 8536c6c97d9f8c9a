"""Where a fabric's links run on the floor: along the tray over a row, and across an aisle to the next row."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from planner.inputs.scenario.floor import Floor, Spot
from planner.results.network import is_new, is_of, spots_of
from planner.results.views import FabricView
from planner.wiring.networks import wire

TO_NODES, BETWEEN_SWITCHES = "Node to leaf", "Between switches"


class TrayRun(NamedTuple):
    """A straight piece of tray, and the links that it carries."""

    start: Spot
    end: Spot
    links: int


def links_between_racks(view: FabricView) -> dict[str, Counter[tuple[Spot, Spot]]]:
    """The new links that leave their rack, by kind. A link with an end that has no place is left out."""
    network = wire(view)
    spots, links = spots_of(network.devices), network.links
    lower, upper = (spots[:, links[f"{side}_device"].to_numpy()] for side in "ab")
    is_laid = is_new(links) & (lower[0] >= 0) & (upper[0] >= 0) & (lower != upper).any(axis=0)
    to_nodes, ends = is_of(links, "node_leaf", "manager"), np.vstack([lower, upper])
    # One number for each pair of racks is much quicker to sort than four.
    least = int(spots.min(initial=0))
    shape = (int(spots.max(initial=0)) + 1 - least,) * 4
    found = {}
    for kind, is_of_kind in ((TO_NODES, to_nodes), (BETWEEN_SWITCHES, ~to_nodes)):
        numbers = np.ravel_multi_index(tuple(ends[:, is_laid & is_of_kind] - least), shape)
        distinct, counts = np.unique(numbers, return_counts=True)
        rows, slots, far_rows, far_slots = ((each + least).tolist() for each in np.unravel_index(distinct, shape))
        pairs = zip(zip(rows, slots, strict=True), zip(far_rows, far_slots, strict=True), strict=True)
        found[kind] = Counter(dict(zip(pairs, counts.tolist(), strict=True)))
    return found


def route(start: Spot, end: Spot, aisles: Sequence[Sequence[int]] | None) -> list[Spot]:
    """The corners of a shortest way. ``aisles`` has the sorted slots at which trays cross; without it they cross anywhere."""
    if aisles is None:
        return [start, (start[0], end[1]), end]
    step = 1 if end[0] > start[0] else -1
    # By the slot that is reached in this row: the slots passed so far, and the corners.
    ways = {start[1]: (0, [start])}
    for row in range(start[0], end[0], step):
        crossings, onward = aisles[min(row, row + step)], dict[int, tuple[int, list[Spot]]]()
        for slot, (passed, corners) in ways.items():
            after = bisect_left(crossings, slot)
            # A farther crossing gains nothing, since the next row's tray leads there too.
            for crossing in crossings[max(0, after - 1) : after + 1]:
                way = passed + abs(crossing - slot), [*corners, (row, crossing), (row + step, crossing)]
                onward[crossing] = min(way, onward.get(crossing, way))
        ways = onward
    return [*min((passed + abs(end[1] - slot), corners) for slot, (passed, corners) in ways.items())[1], end]


def tray_runs(links: Counter[tuple[Spot, Spot]], floor: Floor | None) -> Iterator[TrayRun]:
    """Adds up the links on each piece of tray, when each takes a shortest way."""
    aisles = [sorted(own) for own in floor.aisles] if floor else None
    # For each row, and for each slot across the rows: how the load changes at each place along it.
    changes = dict[tuple[bool, int], Counter[int]]()
    for (start, end), count in links.items():
        for one, other in pairwise(route(start, end, aisles)):
            is_along = one[0] == other[0]
            line = changes.setdefault((is_along, one[0] if is_along else one[1]), Counter())
            first, last = sorted((one[1], other[1]) if is_along else (one[0], other[0]))
            line[first] += count
            line[last] -= count
    for (is_along, fixed), line in sorted(changes.items()):
        load = 0
        for first, last in pairwise(sorted(place for place, change in line.items() if change)):
            if load := load + line[first]:
                ends = ((fixed, first), (fixed, last)) if is_along else ((first, fixed), (last, fixed))
                yield TrayRun(*ends, load)
