"""The floor: what fits a rack, where racks stand, and how far cables run.

A row holds whole groups. A pod is a near-square block of rows, with its spines in the middle of its middle row. The
hall is a near-square grid of pods, with rows of cores across its middle. Positions count racks along a row (slots)
and rows. No route gets shorter when switch racks are added, and the search's bounds rely on that.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from planner.counting import at_most, ceil_div
from planner.families.clos.shape import Shape
from planner.inputs.catalog.parts import Switch, System, nameplate_watts
from planner.inputs.scenario.schema import Site

Ints = NDArray[np.int64]
Routes = NDArray[np.float64]

IN_RACK_M = 2.0
NEAR_RACKS = 2


class Span(NamedTuple):
    """Blocks of racks, each from a first to a last slot and row. Any field may be an array."""

    first: Any
    last: Any
    first_row: Any
    last_row: Any


# Where the fabric manager of a growing cluster stands: before the first rack.
FIRST_MANAGER = Span(-1, -1, 0, 0)


class PodKey(NamedTuple):
    nodes: int
    nodes_per_group: int
    groups_per_row: int
    leaf_racks: int
    spine_racks: int
    beside_spines: bool


class Floor:
    def __init__(self, site: Site, system: System) -> None:
        self.site, self.system = site, system
        self.rack_watts = (site.rack_power or 0.0) * 1000
        units_per_rack = min(site.rack_units // system.rack_units, at_most(self.rack_watts / 1000 / system.max_kw))
        self.nodes_per_rack = (
            min(units_per_rack, 1) * system.nodes_per_rack if system.nodes_per_rack else units_per_rack
        )
        self.overhead_m = 2 * site.tray_height + site.slack
        self.least_far_m = self.overhead_m + min((NEAR_RACKS + 1) * site.rack_width, site.row_pitch)
        self._pods: dict[PodKey, Pod] = {}

    def routes(self, one: Span, other: Span, fixed: float | None = None) -> Routes:
        """From each block to the farthest rack of the other."""
        slots = np.maximum(one.last - other.first, other.last - one.first)
        rows = np.maximum(one.last_row - other.first_row, other.last_row - one.first_row)
        along = slots * self.site.rack_width
        near = (rows == 0) & (slots <= NEAR_RACKS)
        metres = np.where(near, IN_RACK_M + along, self.overhead_m + along + rows * self.site.row_pitch)
        return np.full(metres.shape, fixed) if fixed else metres.round(6)

    def route_along_row(self, slots: int) -> float:
        return round((IN_RACK_M if slots <= NEAR_RACKS else self.overhead_m) + slots * self.site.rack_width, 6)

    def room_for(self, switch: Switch, used_units: float = 0, used_watts: float = 0.0) -> int:
        """Chassis that fit what is left of a rack, by height and by nameplate power."""
        by_height = at_most((self.site.rack_units - used_units) / switch.rack_units)
        watts = nameplate_watts(switch)
        return max(0, min(by_height, at_most((self.rack_watts - used_watts) / watts)) if watts else by_height)

    def room_above(self, nodes: int, switch: Switch) -> int:
        """Chassis that fit the top of one rack that holds all these nodes."""
        sold = ceil_div(nodes, self.system.nodes_per_unit)
        room = self.room_for(switch, sold * self.system.rack_units, sold * self.system.max_kw * 1000)
        return room if nodes <= self.nodes_per_rack else 0

    def room_beside(self, leaf: Switch, leaves: int, spine: Switch) -> int:
        """Spine chassis that fit the last rack of some leaves."""
        last = (leaves - 1) % self.room_for(leaf) + 1
        return self.room_for(spine, last * leaf.rack_units, last * nameplate_watts(leaf))

    def racks_for(self, switch: Switch, chassis: int) -> int:
        return ceil_div(max(0, chassis), self.room_for(switch))

    def spine_racks(self, shape: Shape, groups: int) -> int:
        """Racks in the middle of a pod of so many groups: its spines, and its leaves if they stand there."""
        if shape.spine is None:
            return 0
        leaf, spine = shape.leaf.switch, shape.spine.switch
        spines = ceil_div(shape.spines_per_pod * shape.planes, spine.chips)
        if shape.placement != "beside-spines":
            return self.racks_for(spine, spines)
        leaves = shape.leaf_chassis(groups)
        return self.racks_for(leaf, leaves) + self.racks_for(spine, spines - self.room_beside(leaf, leaves, spine))

    def hall(self, shape: Shape) -> "Hall":
        in_group = shape.placement == "middle-of-group"
        leaf_racks = self.racks_for(shape.leaf.switch, shape.leaf_chassis(1)) if in_group else 0
        group_width = ceil_div(min(shape.nodes, shape.nodes_per_group), self.nodes_per_rack) + leaf_racks
        per_row = self.squarest(shape.groups_per_pod, group_width, 1)
        spine_racks = max(self.spine_racks(shape, size) for size in {shape.groups_per_pod, shape.groups_in_last_pod})
        pod_nodes = min(shape.nodes, shape.groups_per_pod * shape.nodes_per_group)
        full = PodKey(
            pod_nodes, shape.nodes_per_group, per_row, leaf_racks, spine_racks, shape.placement == "beside-spines"
        )
        last = full._replace(nodes=shape.nodes - (shape.pods - 1) * pod_nodes)
        return Hall(self, self._pod(full), self._pod(last), shape.pods)

    def _pod(self, key: PodKey) -> "Pod":
        if key not in self._pods:
            self._pods[key] = Pod(self, key)
        return self._pods[key]

    def squarest(self, count: int, slots: int, rows: int, most: int | None = None) -> int:
        """How many of ``count`` equal blocks to put side by side for the least width plus depth."""
        width, depth = slots * self.site.rack_width, rows * self.site.row_pitch
        ideal = (count * depth / width) ** 0.5
        near_ideal = range(max(1, int(ideal) - 2), int(ideal) + 4)
        choices = {min(across, most or count) for across in near_ideal}
        return min(choices, key=lambda across: (round(across * width + ceil_div(count, across) * depth, 6), across))


class Pod:
    """Rack positions within one pod."""

    def __init__(self, floor: Floor, key: PodKey) -> None:
        self.floor, self.key = floor, key
        size, per_rack = key.nodes_per_group, floor.nodes_per_rack
        self.groups = ceil_div(key.nodes, size)
        self.rows = ceil_div(self.groups, key.groups_per_row)
        self.group_width = ceil_div(min(size, key.nodes), per_rack) + key.leaf_racks
        self.bare_width = key.groups_per_row * self.group_width

        group = np.arange(self.groups)
        self._node_racks = -(-np.minimum(size, key.nodes - group * size) // per_rack)
        self._left_racks = (self._node_racks + 1) // 2
        self._group_row = group // key.groups_per_row
        self._group_start = group % key.groups_per_row * self.group_width

        spine_row = (self.rows - 1) // 2
        in_row = min(key.groups_per_row, self.groups)
        middle_group = spine_row * key.groups_per_row + in_row // 2
        # With an odd number of groups in the row, the spines part the middle group just after its leaves.
        gap = int(self._group_start[middle_group]) + (int(self._left_racks[middle_group]) + key.leaf_racks) * (
            in_row % 2
        )
        self.spines = Span(gap, gap + key.spine_racks - 1, spine_row, spine_row)

    def _placed(self, slot: Any, row: Any) -> Any:
        """Makes room for the spines in their row, and centres the other rows on it."""
        racks = self.key.spine_racks
        return slot + np.where(row == self.spines.first_row, (slot >= self.spines.first) * racks, racks // 2)

    @cached_property
    def nodes(self) -> Span:
        group, index = np.divmod(np.arange(self.key.nodes), self.key.nodes_per_group)
        rack, row = index // self.floor.nodes_per_rack, self._group_row[group]
        slot = self._placed(
            self._group_start[group] + rack + (rack >= self._left_racks[group]) * self.key.leaf_racks, row
        )
        return Span(slot, slot, row, row)

    @cached_property
    def leaves(self) -> Span:
        """For each group: its leaf racks, its only rack, or the spines' block."""
        if self.key.beside_spines:
            return Span(*(np.full(self.groups, edge) for edge in self.spines))
        start = self._group_start + (self._left_racks if self.key.leaf_racks else 0)
        first = self._placed(start, self._group_row)
        return Span(first, first + max(0, self.key.leaf_racks - 1), self._group_row, self._group_row)

    @cached_property
    def manager(self) -> Span:
        """The rack after the last group."""
        row = int(self._group_row[-1])
        slot = int(self._placed(self._group_start[-1] + self._node_racks[-1] + self.key.leaf_racks, row))
        return Span(slot, slot, row, row)

    @cached_property
    def node_routes(self) -> Routes:
        group = np.arange(self.key.nodes) // self.key.nodes_per_group
        leaves = Span(*(edge[group] for edge in self.leaves))
        return self.floor.routes(self.nodes, leaves, self.floor.site.route.node_leaf)

    @cached_property
    def leaf_routes(self) -> Routes:
        return self.floor.routes(self.leaves, self.spines, self.floor.site.route.leaf_spine)

    @cached_property
    def manager_route(self) -> float:
        return float(self.floor.routes(self.manager, self.leaves, self.floor.site.route.node_leaf)[-1])

    @cached_property
    def first_manager_route(self) -> float:
        return float(self.floor.routes(FIRST_MANAGER, self.leaves, self.floor.site.route.node_leaf)[0])

    @cached_property
    def longest_routes(self) -> tuple[float, float]:
        """From a node to its leaf, and from a leaf to its spine."""
        return float(self.node_routes.max()), float(self.leaf_routes.max())


@dataclass(frozen=True)
class Hall:
    floor: Floor
    full_pod: Pod
    last_pod: Pod
    pods: int

    @cached_property
    def _pods_across(self) -> int:
        pod = self.full_pod
        # At least two bands of pods, so that the cores have a middle to stand in.
        return self.floor.squarest(self.pods, pod.bare_width, pod.rows, most=ceil_div(self.pods, 2))

    def _core_row_width(self) -> int:
        return max(2, self._pods_across * self.full_pod.bare_width // 6)

    def _bands_before_cores(self) -> int:
        return ceil_div(self.pods, self._pods_across) // 2

    def _pod_width(self) -> int:
        return self.full_pod.bare_width + self.full_pod.key.spine_racks

    def cores(self, racks: int) -> Span:
        width = min(racks, self._core_row_width())
        first = self._pods_across * self._pod_width() // 2 - width // 2
        row = self._bands_before_cores() * self.full_pod.rows
        return Span(first, first + width - 1, row, row + ceil_div(racks, self._core_row_width()) - 1)

    def pod_origins(self, core_racks: int) -> tuple[Ints, Ints]:
        band, column = np.divmod(np.arange(self.pods), self._pods_across)
        core_rows = ceil_div(core_racks, self._core_row_width())
        return column * self._pod_width(), band * self.full_pod.rows + (band >= self._bands_before_cores()) * core_rows

    def spine_routes(self, core_racks: int) -> Routes:
        slot, row = self.pod_origins(core_racks)
        is_last = np.arange(self.pods) == self.pods - 1
        slot = slot + np.where(is_last, self.last_pod.spines.first, self.full_pod.spines.first)
        row = row + np.where(is_last, self.last_pod.spines.first_row, self.full_pod.spines.first_row)
        spines = Span(slot, slot + self.full_pod.key.spine_racks - 1, row, row)
        return self.floor.routes(spines, self.cores(core_racks), self.floor.site.route.spine_core)

    def node_routes(self) -> Routes:
        return np.concatenate([np.tile(self.full_pod.node_routes, self.pods - 1), self.last_pod.node_routes])

    def leaf_routes(self) -> Routes:
        return np.concatenate([np.tile(self.full_pod.leaf_routes, self.pods - 1), self.last_pod.leaf_routes])
