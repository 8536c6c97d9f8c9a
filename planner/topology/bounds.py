"""Lower bounds on the figures of every design that a partial shape can still become.

Each bound holds for every metric on its own. They work on counts and routes, never on single links.
"""

from bisect import bisect_left
from functools import cache
from math import lcm

import numpy as np

from planner.costing.cost_model import CostModel
from planner.costing.metrics import NOTHING, UNAFFORDABLE, Vector
from planner.topology.candidate import access_parts
from planner.topology.counting import at_least, ceil_div
from planner.topology.floor import IN_RACK_M, NEAR_RACKS, Floor, Hall, Routes
from planner.topology.hardware import Hardware, Hop
from planner.topology.media import Cage, Medium
from planner.topology.shape import Shape

ANY_BUNDLE = 0


class LinkRates:
    """The least figures of one link whose route is at least so long."""

    def __init__(self, media: list[Medium], lower: Cage, upper: Cage, costs: CostModel) -> None:
        self._lengths = sorted({length for medium in media for length, _ in medium.stock})
        table = np.tile(UNAFFORDABLE, (len(self._lengths) + 1, 1))
        for medium in media:
            modules = (medium.upper_module, upper.links), (medium.lower_module, lower.links)
            ends = sum((costs.rate(module) / links for module, links in modules if module), NOTHING)
            rates = np.array([costs.rate(cable) for _, cable in medium.stock]) / medium.links_per_cable + ends
            np.minimum.at(table, [bisect_left(self._lengths, length) for length, _ in medium.stock], rates)
        self._table = np.minimum.accumulate(table[::-1])[::-1]
        self._steps = np.array(self._lengths)

    def at(self, route_m: float) -> Vector:
        rate: Vector = self._table[bisect_left(self._lengths, route_m)]
        return rate

    def total(self, routes: Routes) -> Vector:
        counts = np.bincount(self._steps.searchsorted(routes), minlength=len(self._table))
        total: Vector = np.dot(counts, self._table)
        return total


def _cheapest(choices: list[Vector]) -> Vector:
    return np.minimum.reduce(choices) if choices else UNAFFORDABLE


class Bounds:
    def __init__(self, hardware: Hardware, floor: Floor, costs: CostModel) -> None:
        self._hardware, self._floor, self._costs = hardware, floor, costs
        self._fabric, self._routes = hardware.scenario.fabric, hardware.scenario.site.route
        self._rate_tables: dict[tuple[Cage, Cage, int], LinkRates] = {}
        self._access_figures: dict[object, Vector] = {}
        self._hall_totals: dict[tuple[object, ...], Vector] = {}
        # Bound here, so that the memory goes with the search.
        self._rates = cache(self._find_rates)
        self._per_gbps = cache(self._least_per_gbps)
        self._core_per_gbps = cache(self._least_core_per_gbps)
        self._node_total = cache(lambda rates, pod: rates.total(pod.node_routes))
        self._leaf_total = cache(lambda rates, pod: rates.total(pod.leaf_routes))
        self.most_pods = cache(self._most_pods)

    def _find_rates(self, hop: Hop, bundle: int) -> LinkRates:
        media = [medium for medium in hop.media if bundle % medium.bundle == 0]
        key = hop.lower, hop.upper, lcm(*(medium.bundle for medium in media)) if media else 0
        if key not in self._rate_tables:
            self._rate_tables[key] = LinkRates(media, hop.lower, hop.upper, self._costs)
        return self._rate_tables[key]

    def _access(self, shape: Shape) -> Vector:
        if shape.access not in self._access_figures:
            parts = access_parts(shape, self._hardware).items()
            self._access_figures[shape.access] = sum((self._costs.least(*item) for item in parts), NOTHING)
        return self._access_figures[shape.access]

    def _most_pods(self, leaf: Hop) -> int:
        spines = self._hardware.uplinks(leaf, "spine")
        return max((core.radix for spine in spines for core in self._hardware.uplinks(spine, "core")), default=1)

    def _cage_share(self, hop: Hop, links_per_cage: int) -> Vector:
        return self._costs.rate(hop.switch.id) / (hop.switch.cages * links_per_cage)

    def _least_core_per_gbps(self, spine: Hop) -> Vector:
        route = self._routes.spine_core or self._floor.overhead_m + self._floor.site.row_pitch
        ports = [
            (
                self._rates(core, ANY_BUNDLE).at(route)
                + self._cage_share(spine, core.lower.links)
                + self._cage_share(core, core.upper.links)
            )
            / core.gbps
            for core in self._hardware.uplinks(spine, "core")
        ]
        return _cheapest(ports) / self._fabric.max_core_oversubscription

    def _least_per_gbps(self, spines: tuple[Hop, ...], tiers: int, route_m: float) -> Vector:
        """Everything above the leaves, for each Gb/s of their uplinks."""
        route = self._routes.leaf_spine or route_m
        return _cheapest(
            [
                (self._rates(spine, ANY_BUNDLE).at(route) + self._cage_share(spine, spine.upper.links)) / spine.gbps
                + (self._core_per_gbps(spine) if tiers == 3 else NOTHING)
                for spine in spines
            ]
        )

    def for_group_sizes(self, shape: Shape, smallest: int, largest: int, spines: list[Hop]) -> Vector:
        """For any group size in a range, under any of these spines, before the floor is laid out."""
        floor, nodes, leaf = self._floor, shape.nodes, shape.leaf
        fewest_groups, most_groups = ceil_div(nodes, largest), ceil_div(nodes, smallest)
        most_pods = min(most_groups, self.most_pods(leaf)) if shape.tiers == 3 else 1
        leaf_blocks = most_pods if shape.placement == "beside-spines" else most_groups

        rates, links = self._rates(leaf, shape.node_bundle), shape.rails * shape.planes
        near_nodes = min(nodes, leaf_blocks * 2 * NEAR_RACKS * floor.nodes_per_rack)
        near, far = (rates.at(self._routes.node_leaf or route) for route in (IN_RACK_M, floor.least_far_m))
        bound = self._access(shape) + near * (near_nodes * links) + far * ((nodes - near_nodes) * links)
        bound = bound + self._costs.least(leaf.switch.id, shape.leaf_chassis(fewest_groups))
        if shape.tiers == 1:
            return bound

        groups_in_a_pod = ceil_div(fewest_groups, most_pods)
        large_enough = tuple(spine for spine in spines if spine.radix >= groups_in_a_pod * shape.leaves_per_group)
        gbps = max(nodes, fewest_groups * smallest) * links * leaf.gbps / self._fabric.max_oversubscription
        if shape.placement == "beside-spines":
            block = floor.racks_for(leaf.switch, shape.leaf_chassis(groups_in_a_pod))
            return bound + gbps * self._per_gbps(large_enough, shape.tiers, floor.route_along_row(block - 1))
        # Leaf racks alternate with node racks, so only one on each side of the spines is near, unless they top them.
        near_groups = most_pods * (2 * NEAR_RACKS if shape.placement == "top-of-rack" else 2)
        share = min(1.0, near_groups / fewest_groups)
        near, far = (self._per_gbps(large_enough, shape.tiers, route) for route in (IN_RACK_M, floor.least_far_m))
        return bound + near * (gbps * share) + far * (gbps * (1 - share))

    def below_cores(self, shape: Shape, hall: Hall, leaf_uplinks: int) -> Vector:
        """Nodes, leaves and spines, for this many spines and uplinks or more."""
        chassis, full_pods = shape.chassis, shape.pods - 1
        rates = self._rates(shape.leaf, shape.node_bundle)
        links = self._node_total(rates, hall.full_pod) * full_pods + self._node_total(rates, hall.last_pod)
        bound: Vector = self._access(shape) + links * (shape.rails * shape.planes)
        bound = bound + self._costs.least(shape.leaf.switch.id, chassis["leaf"])
        if shape.spine:
            rates = self._rates(shape.spine, shape.links_per_spine)
            links = self._leaf_total(rates, hall.full_pod) * full_pods + self._leaf_total(rates, hall.last_pod)
            bound = bound + links * (shape.leaves_per_group * shape.planes * leaf_uplinks)
            bound = bound + self._costs.least(shape.spine.switch.id, chassis["spine"])
        return bound

    def any_cores(self, shape: Shape, hall: Hall, leaf_uplinks: int) -> Vector:
        """The core tier, whichever switch it is made of."""
        if shape.tiers < 3 or shape.spine is None:
            return NOTHING
        pod_gbps = shape.leaves_per_pod * leaf_uplinks * shape.spine.gbps / self._fabric.max_core_oversubscription
        choices = []
        for core in self._hardware.uplinks(shape.spine, "core"):
            if core.radix >= shape.pods:
                links = at_least(pod_gbps / core.gbps)
                cores = ceil_div(links, core.radix // shape.pods)
                choices.append(self.cores(shape, hall, core, cores, links, ANY_BUNDLE))
        return _cheapest(choices)

    def cores(self, shape: Shape, hall: Hall, core: Hop, cores: int, links_per_pod: int, bundle: int) -> Vector:
        chassis = ceil_div(cores * shape.planes, core.switch.chips)
        rates, racks = self._rates(core, bundle), self._floor.racks_for(core.switch, chassis)
        key = rates, hall.full_pod, hall.last_pod, hall.pods, racks
        if key not in self._hall_totals:
            self._hall_totals[key] = rates.total(hall.spine_routes(racks))
        return self._hall_totals[key] * (links_per_pod * shape.planes) + self._costs.least(core.switch.id, chassis)
