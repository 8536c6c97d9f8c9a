"""A hall that is made to fit the cluster, as near to square as can be.

A row holds whole groups. A pod is a near-square block of rows, with its spines in the middle of its middle row. The
hall is a near-square grid of pods, with rows of cores across its middle.
"""

from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from planner.counting import ceil_div
from planner.hall.interface import (
    IN_RACK_M,
    NEAR_RACKS,
    Blocks,
    Ints,
    Metres,
    Places,
    near_and_far,
    row_and_slot,
    spot_at,
)
from planner.hall.racks import Racks
from planner.inputs.scenario.schema import Placement, Site


class _Span(NamedTuple):
    """Blocks of racks, each from a first to a last slot and row. Any field may be an array."""

    first: Any
    last: Any
    first_row: Any
    last_row: Any


# Where the fabric manager of a growing cluster goes: before the first rack.
_FIRST_MANAGER = _Span(-1, -1, 0, 0)


_PLACEMENTS: tuple[Placement, ...] = "top-of-rack", "middle-of-group", "beside-spines"


class SquareHall:
    has_walls = False

    def __init__(self, site: Site, racks: Racks) -> None:
        self.site, self.racks = site, racks
        self.fills = [racks]
        self._overhead_m = 2 * site.tray_height + site.slack
        self.least_far_m = self._overhead_m + min((NEAR_RACKS + 1) * site.rack_width, site.row_pitch)
        self._pod = cache(partial(_Pod, self))
        self._siting = cache(self._find_siting)

    def routes(self, one: _Span, other: _Span, fixed: float | None = None) -> Metres:
        """The route lengths from each block to the farthest rack of the other."""
        slots = np.maximum(one.last - other.first, other.last - one.first)
        rows = np.maximum(one.last_row - other.first_row, other.last_row - one.first_row)
        along = slots * self.site.rack_width
        near = (rows == 0) & (slots <= NEAR_RACKS)
        metres = np.where(near, IN_RACK_M + along, self._overhead_m + along + rows * self.site.row_pitch)
        return np.full(metres.shape, fixed) if fixed else metres.round(6)

    def least_node_routes(self, nodes: range, leaf_blocks: int, are_apart: bool = False) -> dict[float, int]:
        return near_and_far(self, len(nodes), leaf_blocks, are_apart)

    def least_apart(self, racks: int) -> float:
        return min(self.least_far_m, round(IN_RACK_M + racks * self.site.rack_width, 6))

    def least_across(self, racks: int) -> float:
        slots = racks - 1
        return round((IN_RACK_M if slots <= NEAR_RACKS else self._overhead_m) + slots * self.site.rack_width, 6)

    def least_to_cores(self, racks: int) -> float:
        return self._overhead_m + self.site.row_pitch

    def near_groups(self, placement: Placement, spine_racks: Ints) -> Ints:
        """Leaf racks alternate with node racks, so only one on each side of the spines is near, unless they top them."""
        return np.where(spine_racks > NEAR_RACKS, 0, 2 * NEAR_RACKS if placement == "top-of-rack" else 2)

    def groups_near_spines(self, blocks: Blocks) -> int:
        return ceil_div(blocks.nodes, blocks.nodes_per_group)

    def placements(self, tiers: int) -> tuple[Placement, ...]:
        return _PLACEMENTS if tiers > 1 else _PLACEMENTS[:2]

    def may_hold(self, among_nodes: int, in_network_racks: int) -> bool:
        return True

    def between(self, one: Ints, other: Ints) -> Metres:
        near, far = (_Span(slot, slot, row, row) for row, slot in map(row_and_slot, (one, other)))
        return self.routes(near, far)

    def place(self, blocks: Blocks) -> "_SquareSiting":
        # Every position has all the power that a rack may need, and the managers find one at the edge.
        return self._siting(Blocks(*blocks[:6]))

    def _find_siting(self, blocks: Blocks) -> "_SquareSiting":
        pod_nodes = min(blocks.nodes, blocks.groups_per_pod * blocks.nodes_per_group)
        pods = ceil_div(blocks.nodes, pod_nodes)
        racks = ceil_div(min(blocks.nodes, blocks.nodes_per_group), self.racks.nodes_per_rack) + blocks.leaf_racks
        per_row, sizes = (
            self.squarest(blocks.groups_per_pod, racks, 1),
            (pod_nodes, blocks.nodes - (pods - 1) * pod_nodes),
        )
        full, last = (self._pod(blocks._replace(nodes=nodes), per_row) for nodes in sizes)
        return _SquareSiting(self, full, last, pods)

    def squarest(self, count: int, slots: int, rows: int, most: int | None = None) -> int:
        """How many of ``count`` equal blocks to put side by side for the least width plus depth."""
        width, depth = slots * self.site.rack_width, rows * self.site.row_pitch
        ideal = (count * depth / width) ** 0.5
        near_ideal = range(max(1, int(ideal) - 2), int(ideal) + 4)
        choices = {min(across, most or count) for across in near_ideal}
        return min(choices, key=lambda across: (round(across * width + ceil_div(count, across) * depth, 6), across))


class _Pod:
    """Rack positions within one pod."""

    def __init__(self, hall: SquareHall, blocks: Blocks, groups_per_row: int) -> None:
        self.hall, self.blocks = hall, blocks
        size, per_rack = blocks.nodes_per_group, hall.racks.nodes_per_rack
        self.groups = ceil_div(blocks.nodes, size)
        self.rows = ceil_div(self.groups, groups_per_row)
        self.group_width = ceil_div(min(size, blocks.nodes), per_rack) + blocks.leaf_racks
        self.bare_width = groups_per_row * self.group_width

        group = np.arange(self.groups)
        # Each group starts a new rack, unless racks are sold whole: then one goes with the group of its first node.
        self._stride = size if hall.racks.are_sold_whole else ceil_div(size, per_rack) * per_rack
        self._first_rack = -(-group * self._stride // per_rack)
        ends = group * self._stride + np.minimum(size, blocks.nodes - group * size)
        self._node_racks = -(-ends // per_rack) - self._first_rack
        self._left_racks = (self._node_racks + 1) // 2
        self._group_row = group // groups_per_row
        self._group_start = group % groups_per_row * self.group_width

        spine_row = (self.rows - 1) // 2
        in_row = min(groups_per_row, self.groups)
        middle_group = spine_row * groups_per_row + in_row // 2
        # With an odd number of groups in the row, the spines part the middle group just after its leaves.
        gap = int(self._group_start[middle_group]) + (int(self._left_racks[middle_group]) + blocks.leaf_racks) * (
            in_row % 2
        )
        self.spines = _Span(gap, gap + blocks.spine_racks - 1, spine_row, spine_row)

    def _placed(self, slot: Any, row: Any) -> Any:
        """Makes room for the spines in their row, and centres the other rows on it."""
        racks = self.blocks.spine_racks
        return slot + np.where(row == self.spines.first_row, (slot >= self.spines.first) * racks, racks // 2)

    @cached_property
    def nodes(self) -> _Span:
        group, index = np.divmod(np.arange(self.blocks.nodes), self.blocks.nodes_per_group)
        rack = (group * self._stride + index) // self.hall.racks.nodes_per_rack
        group = group - (rack < self._first_rack[group])
        rack, row = rack - self._first_rack[group], self._group_row[group]
        slot = self._placed(
            self._group_start[group] + rack + (rack >= self._left_racks[group]) * self.blocks.leaf_racks, row
        )
        return _Span(slot, slot, row, row)

    @cached_property
    def leaves(self) -> _Span:
        """The span of each group's leaves: its leaf racks, its only rack, or the spines' block."""
        if self.blocks.placement == "beside-spines":
            return _Span(*(np.full(self.groups, edge) for edge in self.spines))
        start = self._group_start + (self._left_racks if self.blocks.leaf_racks else 0)
        first = self._placed(start, self._group_row)
        return _Span(first, first + max(0, self.blocks.leaf_racks - 1), self._group_row, self._group_row)

    @cached_property
    def manager(self) -> _Span:
        """The rack after the last group."""
        row = int(self._group_row[-1])
        slot = int(self._placed(self._group_start[-1] + self._node_racks[-1] + self.blocks.leaf_racks, row))
        return _Span(slot, slot, row, row)

    @cached_property
    def node_routes(self) -> Metres:
        group = np.arange(self.blocks.nodes) // self.blocks.nodes_per_group
        leaves = _Span(*(edge[group] for edge in self.leaves))
        return self.hall.routes(self.nodes, leaves, self.hall.site.route.node_leaf)

    @cached_property
    def leaf_routes(self) -> Metres:
        return self.hall.routes(self.leaves, self.spines, self.hall.site.route.leaf_spine)

    @cached_property
    def spots(self) -> tuple[Ints, Ints, Ints]:
        """The positions of the nodes, leaves and spines, counted from the corner."""
        leaves = spot_at(self.leaves.first_row, self.leaves.first)[:, None] + np.arange(max(1, self.blocks.leaf_racks))
        spines = spot_at(self.spines.first_row, self.spines.first) + np.arange(self.blocks.spine_racks)
        return spot_at(self.nodes.first_row, self.nodes.first), leaves, spines[None]


@dataclass(frozen=True)
class _SquareSiting:
    hall: SquareHall
    full_pod: _Pod
    last_pod: _Pod
    count: int

    @cached_property
    def pods(self) -> list[tuple[_Pod, int]]:
        return [(self.full_pod, self.count - 1), (self.last_pod, 1)][self.count == 1 :]

    @cached_property
    def _pods_across(self) -> int:
        pod = self.full_pod
        # At least two bands of pods, so that the cores have a middle to go in.
        return self.hall.squarest(self.count, pod.bare_width, pod.rows, most=ceil_div(self.count, 2))

    def _core_row_width(self) -> int:
        return max(2, self._pods_across * self.full_pod.bare_width // 6)

    def _bands_before_cores(self) -> int:
        return ceil_div(self.count, self._pods_across) // 2

    def _pod_width(self) -> int:
        return self.full_pod.bare_width + self.full_pod.blocks.spine_racks

    def _cores(self, racks: int) -> _Span:
        width = min(racks, self._core_row_width())
        first = self._pods_across * self._pod_width() // 2 - width // 2
        row = self._bands_before_cores() * self.full_pod.rows
        return _Span(first, first + width - 1, row, row + ceil_div(racks, self._core_row_width()) - 1)

    def _origins(self, core_racks: int) -> tuple[Ints, Ints]:
        band, column = np.divmod(np.arange(self.count), self._pods_across)
        core_rows = ceil_div(core_racks, self._core_row_width())
        return column * self._pod_width(), band * self.full_pod.rows + (band >= self._bands_before_cores()) * core_rows

    def spine_routes(self, core_racks: int) -> Metres:
        slot, row = self._origins(core_racks)
        is_last = np.arange(self.count) == self.count - 1
        slot = slot + np.where(is_last, self.last_pod.spines.first, self.full_pod.spines.first)
        row = row + np.where(is_last, self.last_pod.spines.first_row, self.full_pod.spines.first_row)
        spines = _Span(slot, slot + self.full_pod.blocks.spine_racks - 1, row, row)
        return self.hall.routes(spines, self._cores(core_racks), self.hall.site.route.spine_core)

    def manager_route(self, at_first_group: bool) -> float:
        pod, manager = (self.full_pod, _FIRST_MANAGER) if at_first_group else (self.last_pod, self.last_pod.manager)
        return float(self.hall.routes(manager, pod.leaves, self.hall.site.route.node_leaf)[0 if at_first_group else -1])

    def least_spine_routes(self, core_racks: int) -> Metres:
        return self.spine_routes(core_racks)

    def places(self, core_racks: int) -> Places:
        slots, rows = self._origins(core_racks)
        corners, block = spot_at(rows, slots), self._cores(core_racks)

        def in_all_pods(full: Ints, last: Ints) -> Ints:
            others = np.add.outer(corners[:-1], full).reshape((self.count - 1) * len(full), *full.shape[1:])
            return np.concatenate([others, last + corners[-1]])

        row, slot = np.divmod(np.arange(core_racks), max(1, block.last - block.first + 1))
        nodes, leaves, spines = map(in_all_pods, self.full_pod.spots, self.last_pod.spots)
        return Places(nodes, leaves, spines, spot_at(block.first_row + row, block.first + slot))

    def manager_spot(self, at_first_group: bool, core_racks: int) -> int:
        pod, place = (0, _FIRST_MANAGER) if at_first_group else (-1, self.last_pod.manager)
        slots, rows = self._origins(core_racks)
        return int(spot_at(rows[pod] + place.first_row, slots[pod] + place.first))
