"""The buyer's own hall as another network sees it: routes that were measured on an earlier answer.

Its switches are packed into as few racks as hold them. Those are off the floor, in rows below 0, until the plan is
put together and they take the positions that the back end has left.
"""

from collections import Counter
from copy import copy
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from planner.counting import ceil_div
from planner.hall.interface import IN_RACK_M, Blocks, Ints, Metres, Places, spot_at
from planner.hall.racks import Racks
from planner.inputs.scenario.reservations import ReservedRoom
from planner.inputs.scenario.schema import Placement, Site

_HOSTS, _LEAVES, _SPINES, _CORES, _MANAGERS = range(-1, -6, -1)


class MeasuredHall:
    has_walls = False

    def __init__(self, room: ReservedRoom, site: Site, racks: Racks, fill: Racks, allowance_m: float) -> None:
        self.racks, self.among_switches_m = racks, max(IN_RACK_M, room.uplink_route)
        self.fills = [fill]
        metres, hosts = zip(*(room.host_routes or [(allowance_m, 1)]), strict=True)
        self.host_routes = np.repeat(np.array(metres, dtype=np.float64), hosts)
        self.least_far_m = float(self.host_routes.min())
        self.uplink_m = site.route.leaf_spine or self.among_switches_m
        self._start_placing()

    def _start_placing(self) -> None:
        self.from_host = cache(self._from_host)
        self._siting = cache(lambda blocks: _MeasuredSiting(self, blocks))
        self._counted_routes = cache(self._count_routes)

    def _from_host(self, first: int) -> "MeasuredHall":
        """The hall for the hosts from this one on."""
        hall = copy(self)
        hall.host_routes = self.node_routes(max(first + 1, len(self.host_routes)))[first:]
        hall._start_placing()
        return hall

    def node_routes(self, nodes: int) -> Metres:
        """The route of each host. Those that the earlier answer did not have take the longest."""
        known = self.host_routes[:nodes]
        return np.pad(known, (0, nodes - len(known)), "maximum")

    def least_node_routes(self, nodes: range, leaf_blocks: int, are_apart: bool = False) -> dict[float, int]:
        return self._counted_routes(nodes)

    def least_apart(self, racks: int) -> float:
        return IN_RACK_M

    def _count_routes(self, nodes: range) -> dict[float, int]:
        if not nodes:
            return {}
        return Counter(self.node_routes(nodes.stop)[nodes.start :].tolist())

    def least_across(self, racks: int) -> float:
        return self.uplink_m

    least_to_cores = least_across

    def near_groups(self, placement: Placement, spine_racks: Ints) -> Ints:
        return np.zeros_like(spine_racks)

    def groups_near_spines(self, blocks: Blocks) -> int:
        return ceil_div(blocks.nodes, blocks.nodes_per_group)

    def placements(self, tiers: int) -> list[Placement]:
        return ["beside-spines" if tiers > 1 else "middle-of-group"]

    def may_hold(self, among_nodes: int, in_network_racks: int) -> bool:
        return True

    def place(self, blocks: Blocks) -> "_MeasuredSiting":
        return self._siting(blocks)

    def between(self, one: Ints, other: Ints) -> Metres:
        return np.where(one == other, IN_RACK_M, self.among_switches_m)


@dataclass(frozen=True, eq=False)
class _MeasuredSiting:
    hall: MeasuredHall
    blocks: Blocks

    @property
    def pods(self) -> list[tuple["_MeasuredSiting", int]]:
        return [(self, 1)]

    @property
    def _groups(self) -> int:
        return ceil_div(self.blocks.nodes, self.blocks.nodes_per_group)

    @cached_property
    def node_routes(self) -> Metres:
        return self.hall.node_routes(self.blocks.nodes)

    @property
    def leaf_routes(self) -> Metres:
        return np.full(self._groups, self.hall.uplink_m)

    def spine_routes(self, core_racks: int) -> Metres:
        return np.full(ceil_div(self._groups, self.blocks.groups_per_pod), self.hall.uplink_m)

    least_spine_routes = spine_routes

    def places(self, core_racks: int) -> Places:
        blocks, pods = self.blocks, ceil_div(self._groups, self.blocks.groups_per_pod)

        def in_row(row: int, count: int, each: int) -> Ints:
            spots: Ints = spot_at(row, np.arange(count * each)).reshape(count, each)
            return spots

        hosts = spot_at(_HOSTS, np.arange(blocks.nodes) // self.hall.racks.nodes_per_rack)
        leaves, spines = in_row(_LEAVES, self._groups, blocks.leaf_racks), in_row(_SPINES, pods, blocks.spine_racks)
        return Places(hosts, leaves, spines, in_row(_CORES, 1, core_racks)[0])

    def manager_route(self, at_first_group: bool) -> float:
        return self.hall.among_switches_m

    def manager_spot(self, at_first_group: bool, core_racks: int) -> int:
        return int(spot_at(_MANAGERS, 0))
