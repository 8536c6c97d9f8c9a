"""Lower bounds on the figures of every design that a partial shape can still become.

Each bound holds for every metric on its own. They work on counts and routes, never on single links. Whoever makes a
branch of one takes off its ``StockCredit``.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from planner.costing.bounds import PhaseRates
from planner.costing.metrics import NOTHING, UNAFFORDABLE, Metric, Vector
from planner.counting import at_least, ceil_div
from planner.families.clos.link_rates import COUNTED_RACKS, CopperRoom, LinkRates, cheapest, unused_lane
from planner.families.clos.room import RackCounts
from planner.families.clos.shape import Clos
from planner.hall.interface import Hall, Ints, Routed, Siting
from planner.hardware.links import Access, LinkType
from planner.hardware.offered import Hardware

ANY_BUNDLE = 0
# With more spines than this, counting whole ones adds too little to a bound to be worth its time.
_MANY_CHIPS = 32


class _Edge(NamedTuple):
    """Nodes and leaves, and what they ask of the tier above: ``leaf_routes`` gives each route's share of the uplinks."""

    bound: Vector
    uplink_gbps: float
    fewest_groups_in_a_pod: int
    leaf_routes: dict[float, float]


def _large_enough(edge: _Edge, shape: Clos, spines: list[LinkType]) -> tuple[LinkType, ...]:
    """The spines that have a port for each leaf of the smallest pod."""
    leaves = edge.fewest_groups_in_a_pod * shape.leaves_per_group
    return tuple(spine for spine in spines if spine.radix >= leaves)


def _count_unused_lanes(pod: Routed, size: int, rails_per_leaf: int, lanes: int) -> tuple[int, float]:
    """The lanes that stay empty on one leaf of each group, in all, and the least route of the cages that have them."""
    routes = pod.node_routes
    ends = np.minimum(np.arange(size, len(routes) + size, size), len(routes))
    unused = -np.diff(ends, prepend=0) * rails_per_leaf % lanes
    return int(unused.sum()), float(routes[ends - 1][unused > 0].min(initial=np.inf))


class _Spines(NamedTuple):
    """A row for each of some spines. The cores' figures are zero in a fabric of two tiers."""

    gbps_per_chip: Ints
    chips: Ints
    chassis_rate: Vector
    cores_per_gbps: Vector
    cheapest_core: Vector
    # The most bandwidth of any one chip.
    most_gbps: int


class Bounds:
    def __init__(self, hardware: Hardware, hall: Hall, prices: PhaseRates) -> None:
        self._hardware, self._hall, self._prices = hardware, hall, prices
        self._fabric, self._routes = hardware.rules, hardware.spec.room.route
        self.racks = RackCounts(hardware, hall)
        self._next_rack_m = hall.least_apart(1)
        # Bound here, so that the memory goes with the search.
        self._access = cache(self._least_for_access)
        self._rate_table = prices.tabulated(LinkRates)
        self._rates = cache(self._find_rates)
        self._copper_room = cache(self._find_copper_room)
        self._beside_table = cache(self._tabulate_beside_spines)
        self._per_gbps = cache(self._least_per_gbps)
        self._spine_table = cache(self._tabulate_spines)
        self._whole_chassis = cache(self._tabulate_chassis)
        self._uplink_table = cache(self._tabulate_uplinks)
        self._cheapest_core = cache(self._find_cheapest_core)
        self._node_links = cache(self._least_for_nodes)
        self._least = cache(prices.least)
        self._near_groups = cache(lambda placement: int(hall.near_groups(placement, np.array(1))))
        self._edge = cache(self._least_at_the_edge)
        self._core_table = cache(self._tabulate_cores)
        self._core_per_gbps = cache(self._least_core_per_gbps)
        self._node_total = cache(lambda rates, pod: rates.total(pod.node_routes))
        self._leaf_total = cache(lambda rates, pod: rates.total(pod.leaf_routes))
        self._shortest_uplink = cache(lambda siting: min(float(pod.leaf_routes.min()) for pod, _ in siting.pods))
        self._part_filled = cache(_count_unused_lanes)
        self._unused_lane = cache(partial(unused_lane, prices))
        # One link from each pod.
        self._to_cores: Callable[[Siting, LinkRates, int], Vector] = cache(
            lambda siting, rates, racks: rates.total(siting.spine_routes(racks))
        )
        self._to_any_cores: Callable[[Siting, LinkRates, int], Vector] = cache(
            lambda siting, rates, racks: rates.total(siting.least_spine_routes(racks))
        )
        self.most_pods, self._across = cache(self._most_pods), cache(hall.least_across)

    def _find_rates(self, link_type: LinkType, bundle: int) -> LinkRates:
        return self._rate_table(
            link_type.media_for(bundle), link_type.lower.links, link_type.upper.links, link_type.plant
        )

    def _find_copper_room(self, spine: LinkType, bundle: int) -> CopperRoom:
        return CopperRoom(self._prices, self._hall, spine, bundle)

    def _copper_may_bind(self, shape: Clos, route_m: float) -> bool:
        """Whether the limit on copper can raise a bound on uplinks whose route is at least so long."""
        is_beside = shape.placement == "beside-spines" and not self._routes.leaf_spine
        return is_beside and route_m < self._across(COUNTED_RACKS + 1)

    def _least_for_access(self, access: Access, nodes: int) -> Vector:
        parts = (item for own in self._hardware.access_parts(access, nodes).values() for item in own.items())
        return sum((self._prices.least(*item) for item in parts), NOTHING)

    def _most_pods(self, leaf: LinkType) -> int:
        spines = self._hardware.uplinks(leaf, "spine")
        return max((core.radix for spine in spines for core in self._hardware.uplinks(spine, "core")), default=1)

    def _cage_share(self, link_type: LinkType, links_per_cage: int) -> Vector:
        return self._prices.rate(link_type.switch.id) / (link_type.switch.cages * links_per_cage)

    def _least_core_per_gbps(self, spine: LinkType, with_spine_ports: bool = True) -> Vector:
        route = self._routes.spine_core or self._hall.least_to_cores(self.racks.of_cores(spine))
        ports = [
            (
                self._rates(core, ANY_BUNDLE).at(route)
                + self._cage_share(spine, core.lower.links) * with_spine_ports
                + self._cage_share(core, core.upper.links)
            )
            / core.gbps
            for core in self._hardware.uplinks(spine, "core")
        ]
        return cheapest(ports) / self._fabric.max_core_oversubscription

    def core_watts(self, spine: LinkType) -> float:
        """A lower bound on the power of the cores and their links, for each link from a leaf to such a spine."""
        return float(self._core_per_gbps(spine, False)[Metric.POWER]) * spine.gbps

    def _least_per_gbps(self, spines: tuple[LinkType, ...], tiers: int, route_m: float) -> Vector:
        """A lower bound on everything above the leaves, for each Gb/s of their uplinks."""
        route = self._routes.leaf_spine or route_m
        return cheapest(
            [
                (self._rates(spine, ANY_BUNDLE).at(route) + self._cage_share(spine, spine.upper.links)) / spine.gbps
                + (self._core_per_gbps(spine) if tiers == 3 else NOTHING)
                for spine in spines
            ]
        )

    def _find_cheapest_core(self, spine: LinkType) -> Vector:
        return cheapest([self._prices.rate(core.switch.id) for core in self._hardware.uplinks(spine, "core")])

    def _tabulate_spines(self, spines: tuple[LinkType, ...], tiers: int) -> _Spines:
        return _Spines(
            gbps_per_chip=np.array([spine.radix * spine.gbps for spine in spines]),
            chips=np.array([spine.switch.chips for spine in spines]),
            chassis_rate=np.array([self._prices.rate(spine.switch.id) for spine in spines]),
            cores_per_gbps=np.array([self._core_per_gbps(spine, False) if tiers == 3 else NOTHING for spine in spines]),
            cheapest_core=np.array([self._cheapest_core(spine) if tiers == 3 else NOTHING for spine in spines]),
            most_gbps=max(spine.radix * spine.gbps for spine in spines),
        )

    def _tabulate_uplinks(self, spines: tuple[LinkType, ...], route_m: float) -> Vector:
        """A row for each spine, with the least figures of one Gb/s of links to it."""
        route = self._routes.leaf_spine or route_m
        return np.array([self._rates(spine, ANY_BUNDLE).at(route) / spine.gbps for spine in spines])

    def _tabulate_beside_spines(self, spines: tuple[LinkType, ...], route_m: float, gbps: float) -> Vector:
        """A row for each spine, with the least figures of so many Gb/s of links to it within one pod."""
        route, pods = np.array([route_m]), np.array([1])
        return np.vstack(
            [self._copper_room(spine, ANY_BUNDLE).least(route, np.array([gbps / spine.gbps]), pods) for spine in spines]
        )

    def _racks_and_pdus(self, shape: Clos, leaves: int, spines: int) -> Vector:
        bought = self.racks.least_bought(shape, leaves, spines)
        return sum((self._prices.rate(part) * count for part, count in bought.items()), NOTHING)

    def _least_for_nodes(
        self, access: Access, nodes: int, leaf_blocks: int, are_apart: bool, links: int, rates: LinkRates
    ) -> Vector:
        bound = self._access(access, nodes)
        for route, count in self._hall.least_node_routes(range(nodes), leaf_blocks, are_apart).items():
            bound = bound + rates.at(self._routes.node_leaf or route) * (count * links)
        return bound

    def _least_at_the_edge(self, shape: Clos, smallest: int, largest: int) -> _Edge:
        hall, nodes, leaf = self._hall, shape.nodes, shape.leaf
        fewest_groups, most_groups = ceil_div(nodes, largest), ceil_div(nodes, smallest)
        most_pods = min(most_groups, self.most_pods(leaf)) if shape.tiers == 3 else 1
        leaf_blocks = most_pods if shape.placement == "beside-spines" else most_groups

        links, rates = shape.rails * shape.planes, self._rates(leaf, shape.node_bundle)
        bound = self._node_links(shape.access, nodes, leaf_blocks, shape.placement != "top-of-rack", links, rates)
        bound = bound + self._least(leaf.switch.id, shape.leaf_chassis(fewest_groups))
        groups_in_a_pod = ceil_div(fewest_groups, most_pods)
        gbps = max(nodes, fewest_groups * smallest) * links * leaf.gbps / self._fabric.max_oversubscription
        if shape.placement == "beside-spines":
            block = hall.racks.racks_for(leaf.switch, shape.leaf_chassis(groups_in_a_pod))
            return _Edge(bound, gbps, groups_in_a_pod, {hall.least_across(block): 1.0})
        share = min(1.0, most_pods * self._near_groups(shape.placement) / fewest_groups)
        routes = defaultdict(float, {self._next_rack_m: share})
        routes[hall.least_far_m] += 1 - share
        return _Edge(bound, gbps, groups_in_a_pod, routes)

    def for_group_sizes(self, shape: Clos, smallest: int, largest: int, spines: list[LinkType]) -> Vector:
        """A lower bound for any group size in a range, under any of these spines, before it is placed in the hall."""
        edge = self._edge(shape, smallest, largest)
        bound = edge.bound
        if self._hardware.rack_and_pdu:
            bound = bound + self._racks_and_pdus(shape, shape.leaf_chassis(ceil_div(shape.nodes, largest)), 0)
        if shape.tiers == 1:
            return bound
        large_enough = _large_enough(edge, shape, spines)
        if not large_enough:
            return UNAFFORDABLE
        by_ports = self._above(edge, large_enough, shape.tiers)
        if edge.uplink_gbps > _MANY_CHIPS * self._spine_table(large_enough, shape.tiers).most_gbps:
            return bound + by_ports
        above: Vector = np.maximum(by_ports, self._above_in_whole_chassis(edge, shape, large_enough))
        return bound + above

    def _above(self, edge: _Edge, spines: tuple[LinkType, ...], tiers: int) -> Vector:
        """The tiers above the leaves, where each link pays only for its own share of a switch."""
        bound = NOTHING
        for route, share in edge.leaf_routes.items():
            bound = bound + self._per_gbps(spines, tiers, route) * (edge.uplink_gbps * share)
        return bound

    def _above_in_whole_chassis(self, edge: _Edge, shape: Clos, spines: tuple[LinkType, ...]) -> Vector:
        """The same tiers with whole switches, which is the better bound where a fabric leaves most of their ports
        empty.
        """
        bounds = self._whole_chassis(spines, shape.tiers, shape.planes, edge.uplink_gbps)
        for route, share in edge.leaf_routes.items():
            if shape.tiers == 2 and self._copper_may_bind(shape, route):
                bounds = bounds + self._beside_table(spines, route, edge.uplink_gbps * share)
            else:
                bounds = bounds + self._uplink_table(spines, route) * (edge.uplink_gbps * share)
        least: Vector = np.minimum.reduce(bounds)
        return least

    def _tabulate_chassis(self, spines: tuple[LinkType, ...], tiers: int, planes: int, gbps: float) -> Vector:
        """A row for each spine, with the least figures of the switches that take this much from the leaves."""
        table, fewest_pods = self._spine_table(spines, tiers), tiers - 1
        per_plane = np.ceil(gbps / planes / table.gbps_per_chip - 1e-6)
        per_plane = np.maximum(per_plane, fewest_pods * self._fabric.min_spines)
        bounds: Vector = table.chassis_rate * np.ceil(per_plane * planes / table.chips)[:, None]
        if tiers == 3:
            bounds += np.maximum(table.cores_per_gbps * gbps, table.cheapest_core)
        return bounds

    def by_stage(
        self, shape: Clos, smallest: int, largest: int, spines: list[LinkType]
    ) -> tuple[Vector, Vector, Vector]:
        """Separate lower bounds for nodes and leaves, for non-blocking spines, and for non-blocking cores."""
        edge, ratio = self._edge(shape, smallest, largest), self._fabric.max_oversubscription
        to_spines = self._above(edge, _large_enough(edge, shape, spines), 2) * ratio
        if shape.tiers < 3:
            return edge.bound, to_spines, NOTHING
        per_gbps = cheapest([self._core_per_gbps(spine) for spine in spines])
        return edge.bound, to_spines, per_gbps * (edge.uplink_gbps * ratio * self._fabric.max_core_oversubscription)

    def untapered_cores(self, shape: Clos) -> Vector:
        """A lower bound on the cores with no oversubscription, without the spines' own ports."""
        if shape.tiers < 3 or shape.spine is None:
            return NOTHING
        gbps = shape.nodes * shape.rails * shape.planes * shape.leaf.gbps
        return self._core_per_gbps(shape.spine, False) * (gbps * self._fabric.max_core_oversubscription)

    def for_pod_sizes(
        self, shape: Clos, spine: LinkType, uplinks: int, sizes: Ints, spines: Ints, most_near: int
    ) -> Vector:
        """A row for each size of pod, with at least so many spines and uplinks, before its spines are placed.

        At most ``most_near`` groups reach their spines without the tray.
        """
        edge, pods = self._edge(shape, shape.nodes_per_group, shape.nodes_per_group), -(-shape.groups // sizes)
        rates, per_group = self._rates(spine, ANY_BUNDLE), shape.leaves_per_group * shape.planes * uplinks
        hall, in_a_pod = self._hall, -(-spines * shape.planes // spine.switch.chips)
        spine_racks = ceil_div(in_a_pod, hall.racks.room_for(spine.switch))
        if shape.placement == "beside-spines":
            leaves = ceil_div(sizes * shape.leaves_per_group * shape.planes, shape.leaf.switch.chips)
            block = spine_racks + ceil_div(leaves, hall.racks.room_for(shape.leaf.switch)) - 1
            block = np.maximum(block, hall.racks.fewest_for_both(shape.leaf.switch, leaves, spine.switch, in_a_pod))
            near_groups, far_m = np.zeros_like(pods), np.array([self._across(racks) for racks in block.tolist()])
        else:
            near_groups = np.minimum(most_near, pods * hall.near_groups(shape.placement, spine_racks))
            far_m = np.array([hall.least_far_m])
        stated = self._routes.leaf_spine
        near, far = rates.at(stated or self._next_rack_m), rates.at_each(np.array([stated]) if stated else far_m)
        cores = self._core_per_gbps(spine, False) * (per_group * spine.gbps) if shape.tiers == 3 else NOTHING
        counts = np.array([near_groups * per_group, pods * in_a_pod, pods * sizes])
        bounds: Vector = edge.bound + counts.T @ np.array([near, self._prices.rate(spine.switch.id), cores])
        far_links = (shape.groups - near_groups) * per_group
        if self._copper_may_bind(shape, far_m[0]):
            bounds += self._copper_room(spine, ANY_BUNDLE).least(far_m, far_links, pods)
        else:
            bounds += far * far_links[:, None]
        if self._hardware.rack_and_pdu:
            fewest_spines = int((pods * in_a_pod).min())
            bounds += self._racks_and_pdus(shape.but(spine=spine), shape.leaf_chassis(shape.groups), fewest_spines)
        return bounds

    def below_cores(self, shape: Clos, siting: Siting, leaf_uplinks: int) -> Vector:
        """Nodes, leaves and spines, for this many spines and uplinks or more."""
        chassis, rates = shape.chassis, self._rates(shape.leaf, shape.node_bundle)
        links = sum(self._node_total(rates, pod) * count for pod, count in siting.pods)
        bound: Vector = self._access(shape.access, shape.nodes) + links * (shape.rails * shape.planes)
        bound = bound + self._prices.least(shape.leaf.switch.id, chassis["leaf"]) + self._unused_lanes(shape, siting)
        if shape.spine:
            bound = bound + self._uplinks(shape, shape.spine, siting, leaf_uplinks)
            bound = bound + self._prices.least(shape.spine.switch.id, chassis["spine"])
        if self._hardware.rack_and_pdu:
            bound = bound + self._racks_and_pdus(shape, chassis["leaf"], chassis.get("spine", 0))
        return bound

    def _unused_lanes(self, shape: Clos, siting: Siting) -> Vector:
        """A group's last nodes may leave a cage of each leaf part filled. Fabric managers could take those lanes."""
        size, rails, lanes = shape.nodes_per_group, shape.rails_per_leaf, shape.leaf.upper.links
        if shape.access.manager or not (size * rails % lanes or shape.nodes * rails % lanes):
            return NOTHING
        bound = NOTHING
        for pod, count in siting.pods:
            unused, route = self._part_filled(pod, size, rails, lanes)
            bound = bound + self._unused_lane(shape.leaf, shape.node_bundle, route) * (unused * count)
        return bound * (shape.leaves_per_group * shape.planes)

    def _uplinks(self, shape: Clos, spine: LinkType, siting: Siting, leaf_uplinks: int) -> Vector:
        rates, per_group = (
            self._rates(spine, shape.links_per_spine),
            shape.leaves_per_group * shape.planes * leaf_uplinks,
        )
        bound = sum((self._leaf_total(rates, pod) * count for pod, count in siting.pods), NOTHING) * per_group
        if self._copper_may_bind(shape, route := self._shortest_uplink(siting)):
            counts = np.array([route]), np.array([shape.groups * per_group]), np.array([shape.pods])
            bound = np.maximum(bound, self._copper_room(spine, shape.links_per_spine).least(*counts)[0])
        return bound

    def any_cores(self, shape: Clos, siting: Siting, leaf_uplinks: int) -> Vector:
        """The core tier, whichever switch it is made of."""
        if shape.tiers < 3 or shape.spine is None:
            return NOTHING
        pod_gbps = shape.leaves_per_pod * leaf_uplinks * shape.spine.gbps / self._fabric.max_core_oversubscription
        return cheapest(
            [
                self._to_any_cores(siting, rates, racks) * links + switches
                for rates, links, racks, switches in self._core_table(shape.spine, shape.pods, shape.planes, pod_gbps)
            ]
        )

    def _tabulate_cores(
        self, spine: LinkType, pods: int, planes: int, pod_gbps: float
    ) -> list[tuple[LinkRates, int, int, Vector]]:
        """For each kind of link: how many a pod needs, and the fewest racks and least figures of their cores."""
        kinds: dict[tuple[LinkRates, int], list[tuple[int, Vector]]] = {}
        for core in self._hardware.uplinks(spine, "core"):
            if core.radix >= pods:
                links = at_least(pod_gbps / core.gbps)
                chassis = ceil_div(ceil_div(links, core.radix // pods) * planes, core.switch.chips)
                need = self._hall.racks.racks_for(core.switch, chassis), self._prices.least(core.switch.id, chassis)
                kinds.setdefault((self._rates(core, ANY_BUNDLE), links * planes), []).append(need)
        return [
            (*kind, min(racks for racks, _ in needs), cheapest([figures for _, figures in needs]))
            for kind, needs in kinds.items()
        ]

    def cores(self, shape: Clos, siting: Siting) -> Vector:
        assert shape.core
        links = self._to_cores(siting, self._rates(shape.core, shape.links_per_core), shape.core_racks(self._hall))
        switches = self._prices.least(shape.core.switch.id, shape.chassis["core"])
        return links * (shape.spines_per_pod * shape.spine_uplinks * shape.planes) + switches

    def cores_in_proportion(self, shape: Clos, siting: Siting) -> Vector:
        """A lower bound on a shape's cores, such that n times the cores cost at least n times this."""
        assert shape.core
        links = self._to_cores(siting, self._rates(shape.core, shape.links_per_core), 1)
        chassis = shape.cores * shape.planes / shape.core.switch.chips
        return (
            links * (shape.spines_per_pod * shape.spine_uplinks * shape.planes)
            + self._prices.rate(shape.core.switch.id) * chassis
        )
