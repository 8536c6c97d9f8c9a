"""Where the groups of nodes go among the compute positions of the buyer's own hall. docs/hall.md has the rule."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from planner.counting import ceil_div
from planner.hall.interface import Blocks, Ints, row_and_slot, spot_at
from planner.hall.racks import Racks
from planner.inputs.scenario.floor import COMPUTE, Floor
from planner.inputs.scenario.room import kw_at
from planner.inputs.scenario.schema import Site

# How far a group's leaves may move from its middle, the least first.
_SHIFTS = 0, -1, 1, -2, 2, -3, 3, -4, 4


class GroupSpots(NamedTuple):
    """The spot of each node, and a row of spots for the leaf racks placed among each group's nodes."""

    nodes: Ints
    leaves: Ints

    @property
    def taken(self) -> Ints:
        return np.append(self.nodes, self.leaves)


class _Filling(NamedTuple):
    """One group's positions, counted from its first. ``held`` has the nodes in each of the ``racks``."""

    length: int
    racks: list[int]
    held: list[int]
    leaves: list[int]


class _RackSpan(NamedTuple):
    """A span of racks, which starts and ends at positions along the way."""

    start: int
    end: int
    filling: _Filling


class ComputePositions:
    """The compute positions, in the order of a way that goes up one row and down the next."""

    def __init__(self, spots: Ints, watts: list[float], racks: Racks) -> None:
        self.spots = spots
        self.watts = watts
        self.racks = racks
        by_power = {power: racks.nodes_within(power) for power in set(watts)}
        self.holds = [by_power[power] for power in watts]
        self.are_alike = len(by_power) == 1
        # Where each unbroken stretch of positions starts, and each row.
        breaks = np.abs(np.diff(spots)) > 1, np.diff(row_and_slot(spots)[0]) > 0
        self.starts = [[0, *(np.flatnonzero(each) + 1).tolist(), len(spots)] for each in breaks]
        # The number of the stretch that each position is in.
        self.stretch: list[int] = [0, *breaks[0].cumsum().tolist()]

    def only(self, numbers: Ints) -> "ComputePositions":
        """The positions at these places along the way."""
        return ComputePositions(self.spots[numbers], [self.watts[at] for at in numbers.tolist()], self.racks)

    def fewest_for(self, nodes: int) -> int:
        """More than there are, if they cannot hold the nodes."""
        return int(np.searchsorted(np.cumsum(sorted(self.holds, reverse=True)), nodes)) + 1

    def group_spots(self, blocks: Blocks, from_hub: list[float]) -> GroupSpots | None:
        """The groups are placed as near to a hub as they can, given the route from there to each position."""
        walk = _Walk(self, blocks, from_hub)
        rack_spans = next(filter(None, map(walk.each_within_one, self.starts)), None) or walk.end_to_end()
        return self._in(rack_spans, blocks) if rack_spans else None

    def group_spots_nearest_first(self, blocks: Blocks, from_hub: list[float]) -> GroupSpots | None:
        """Each group in turn takes the free part of a stretch whose middle is nearest to the hub.

        That may leave gaps.
        """
        rack_spans = _Walk(self, blocks, from_hub).nearest_first() if self.are_alike else None
        return self._in(rack_spans, blocks) if rack_spans else None

    def _in(self, rack_spans: list[_RackSpan], blocks: Blocks) -> GroupSpots:
        if self.are_alike and blocks.placement == "middle-of-group":
            rack_spans = [self._with_leaves_flanked(rack_span) for rack_span in rack_spans]
        racks = [start + at for start, _, filling in rack_spans for at in filling.racks]
        held = [nodes for *_, filling in rack_spans for nodes in filling.held]
        leaves = np.array([[start + at for at in filling.leaves] for start, _, filling in rack_spans], dtype=np.int64)
        return GroupSpots(np.repeat(self.spots[racks], held), np.sort(self.spots[leaves]))

    def _with_leaves_flanked(self, rack_span: _RackSpan) -> _RackSpan:
        """Leaves at the end of a stretch move a little, so that copper reaches a rack of nodes on both sides."""
        length, _, held, leaves = rack_span.filling
        for shift in _SHIFTS if leaves else ():
            first = leaves[0] + shift
            after = first + len(leaves)
            if (
                first < 1
                or after >= length
                or self.stretch[rack_span.start + first - 1] != self.stretch[rack_span.start + after]
            ):
                continue
            if not shift:
                break
            racks = [*range(first), *range(after, length)]
            return rack_span._replace(filling=_Filling(length, racks, held, list(range(first, after))))
        return rack_span


def compute_positions(floor: Floor, site: Site, racks: Racks) -> ComputePositions:
    way = sorted(floor.free(COMPUTE), key=lambda spot: (spot[0], -spot[1] if spot[0] % 2 else spot[1]))
    spots = np.array([spot_at(*spot) for spot in way], dtype=np.int64)
    return ComputePositions(spots, [kw_at(site, spot) * 1000 for spot in way], racks)


class _Walk:
    def __init__(self, positions: ComputePositions, blocks: Blocks, from_hub: list[float]) -> None:
        self._from_hub = from_hub
        self._positions, self._holds, self._leaf_watts = positions, positions.holds, blocks.leaf_watts
        self._leaf_racks = blocks.leaf_racks * (blocks.placement == "middle-of-group")
        size, racks = blocks.nodes_per_group, positions.racks
        if blocks.placement == "top-of-rack":
            watts = racks.watts_of(min(size, blocks.nodes)) + blocks.leaf_watts
            self._holds = [size * (each >= watts - 1e-6) for each in positions.watts]
        # A rack that is sold whole goes with the group of its first node.
        whole = racks.nodes_per_rack if racks.are_sold_whole else 1
        firsts = [ceil_div(first, whole) * whole for first in range(0, blocks.nodes, size)]
        self._sizes = [following - first for first, following in pairwise([*firsts, blocks.nodes])]
        self._fillings: dict[tuple[int, int], _Filling | None] = {}

    def _rack_span(self, nodes: int, start: int, end: int) -> _RackSpan | None:
        # Among positions that are all alike, a group is laid out the same wherever it starts.
        key = nodes, 0 if self._positions.are_alike else start
        if key not in self._fillings:
            self._fillings[key] = self._filling(*key)
        filling = self._fillings[key]
        return _RackSpan(start, start + filling.length, filling) if filling and start + filling.length <= end else None

    def _filling(self, nodes: int, start: int) -> _Filling | None:
        """Half the nodes, the leaves, then the other half. A position too weak for its turn is passed over."""
        racks, held, leaves, left, at = list[int](), list[int](), list[int](), nodes, start
        while left or len(leaves) < self._leaf_racks:
            if at == len(self._holds):
                return None
            is_leaves_turn = len(leaves) < self._leaf_racks and (2 * left <= nodes or not self._holds[at])
            if is_leaves_turn and self._positions.watts[at] >= self._leaf_watts - 1e-6:
                leaves.append(at - start)
            elif taken := min(left, self._holds[at]):
                racks.append(at - start)
                held.append(taken)
                left -= taken
            at += 1
        return _Filling(at - start, racks, held, leaves)

    def _full_rack_spans(self, starts: list[int]) -> Iterator[_RackSpan]:
        largest = max(self._sizes)
        for start, end in pairwise(starts):
            while rack_span := self._rack_span(largest, start, end):
                yield rack_span
                start = rack_span.end

    def each_within_one(self, starts: list[int]) -> list[_RackSpan] | None:
        """No group runs over the end of a stretch. Of all such rack spans, those nearest to the hub are taken."""
        rack_spans = list(self._full_rack_spans(starts))
        if len(rack_spans) < len(self._sizes):
            return None
        rack_spans.sort(key=lambda rack_span: self._from_hub[(rack_span.start + rack_span.end) // 2])
        return self._one_for_each_group(rack_spans[: len(self._sizes)])

    def nearest_first(self) -> list[_RackSpan] | None:
        """Places the groups nearest first. The positions are all alike, so a group takes as many wherever it is."""
        count = len(self._holds)
        if not (largest := self._rack_span(max(self._sizes), 0, count)):
            return None
        length = largest.end
        stretch = np.array(self._positions.stretch)
        starts = np.flatnonzero(stretch[: count - length + 1] == stretch[length - 1 :])
        routes = np.array(self._from_hub)[starts + length // 2]
        is_taken = [False] * count
        rack_spans = []
        for start in starts[routes.argsort(kind="stable")].tolist():
            if not (is_taken[start] or is_taken[start + length - 1]):
                is_taken[start : start + length] = [True] * length
                rack_spans.append(_RackSpan(start, start + length, largest.filling))
                if len(rack_spans) == len(self._sizes):
                    return self._one_for_each_group(rack_spans)
        return None

    def _one_for_each_group(self, rack_spans: list[_RackSpan]) -> list[_RackSpan] | None:
        """The groups take these rack spans in their order along the way."""
        nearest = sorted(rack_spans, key=lambda rack_span: rack_span.start)
        own = [
            self._rack_span(size, rack_span.start, rack_span.end)
            for size, rack_span in zip(self._sizes, nearest, strict=True)
        ]
        return list(filter(None, own)) if all(own) else None

    def _from(self, start: int) -> list[_RackSpan] | None:
        rack_spans = []
        for size in self._sizes:
            if not (rack_span := self._rack_span(size, start, len(self._holds))):
                return None
            rack_spans.append(rack_span)
            start = rack_span.end
        return rack_spans

    def end_to_end(self) -> list[_RackSpan] | None:
        """Places the groups end to end, with the hub as near to the middle of them as the walls allow."""
        if not (packed := self._from(0)):
            return None
        length, middle = packed[-1].end, int(np.argmin(self._from_hub))
        return self._from(max(0, min(middle - length // 2, len(self._holds) - length))) or packed
