"""The whole design space as a tree. Every design is a leaf of it, and a branch's bound holds for all below it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import get_args

import numpy as np

from planner.costing.cost_model import CostModel
from planner.costing.floors import PriceFloors
from planner.costing.metrics import Metric, Vector, is_possible
from planner.inputs.catalog import Catalog
from planner.inputs.offers import Offer
from planner.inputs.scenario import Placement, Scenario
from planner.topology.bounds import Bounds
from planner.topology.candidate import Candidate, CandidateBuilder
from planner.topology.counting import at_least, ceil_div, divisors
from planner.topology.floor import Floor
from planner.topology.hardware import Access, Hardware, Hop
from planner.topology.shape import Shape


class Branch:
    """Designs that share their first decisions. Children are worked out once, on demand."""

    def __init__(
        self,
        shape: Shape,
        bound: Vector,
        expand: Callable[[], Iterable["Branch"]] = tuple,
        candidate: Candidate | None = None,
    ) -> None:
        self.shape, self.bound, self._expand, self.candidate = shape, bound, expand, candidate

    @property
    def is_possible(self) -> bool:
        access = self.shape.access
        return is_possible(self.bound) and self.bound[Metric.SWITCHES] / access.planes <= access.switch_addresses + 1e-6

    @cached_property
    def children(self) -> list["Branch"]:
        children = [child for child in self._expand() if child.is_possible]
        for child in children:
            child.bound = np.maximum(child.bound, self.bound)
        return children


def _allowed(pin: int | None, values: range) -> range:
    if pin is None:
        return values
    return range(pin, pin + 1) if pin in values else range(0)


class DesignSpace:
    def __init__(
        self,
        scenario: Scenario,
        catalog: Catalog,
        offers: Sequence[Offer] = (),
        share_penalties: Mapping[str, float] | None = None,
    ) -> None:
        self.scenario, self.catalog, self._fabric = scenario, catalog, scenario.fabric
        self.costs = CostModel(scenario, catalog, offers)
        self.prices = PriceFloors(self.costs, share_penalties)
        self.hardware = Hardware(scenario, catalog, self.costs)
        self.floor = Floor(scenario.site, self.hardware.system)
        self.builder = CandidateBuilder(self.hardware, self.floor, self.prices)
        self._bounds = Bounds(self.hardware, self.floor, self.prices)
        self._most_downlinks = cache(self._count_downlinks)
        self.roots = [branch for branch in self._outlines() if branch.is_possible]

    def _tier_counts(self) -> range:
        fabric = self._fabric
        fewest = 3 if fabric.core_switch else 2 if fabric.spine_switch or fabric.spines_per_pod else 1
        most = 1 if 0 < (fabric.spines_per_pod or 0) < fabric.min_spines else self.scenario.limits.max_tiers
        return _allowed(fabric.tiers, range(fewest, most + 1))

    def _outlines(self) -> Iterator[Branch]:
        """Hardware at the edge, tiers, where leaves stand, and rails on a leaf."""
        hardware, fabric = self.hardware, self._fabric
        if not self.floor.nodes_per_rack:
            return
        placements: tuple[Placement, ...] = (fabric.leaf_placement,) if fabric.leaf_placement else get_args(Placement)
        rail_counts = [rails for rails in divisors(hardware.rails) if fabric.rails_per_leaf in (None, rails)]
        for access in hardware.accesses:
            for rails in rail_counts:
                for tiers in self._tier_counts():
                    sizes = self._group_sizes(access, tiers, rails)
                    for placement in placements if sizes else ():
                        shape = Shape(access, hardware.nodes, hardware.rails, tiers, placement, rails)
                        if (tiers > 1 or placement != "beside-spines") and (fitting := self._that_fit(shape, sizes)):
                            yield self._sized(shape, fitting)

    def _group_sizes(self, access: Access, tiers: int, rails_per_leaf: int) -> range:
        hardware, fabric, leaf = self.hardware, self._fabric, access.hop
        nodes, step = hardware.nodes, hardware.system.nodes_per_unit
        single_group = tiers == 1 or (fabric.rail_optimized and rails_per_leaf > 1)
        if tiers == 1 and rails_per_leaf != hardware.rails:
            return range(0)
        # A pinned group may be larger than the cluster, to leave room for more nodes.
        largest = max(nodes, fabric.nodes_per_group or 0) if tiers < 3 else nodes - 1
        by_ports = self._most_downlinks(leaf, "spine" if tiers > 1 else None, fabric.spare_leaf_ports) // rails_per_leaf
        return _allowed(
            fabric.nodes_per_group, range(nodes if single_group else step, min(largest, by_ports) + 1, step)
        )

    def _count_downlinks(self, hop: Hop, tier_above: str | None, spare_ports: int = 0) -> int:
        """The most links that a switch can take from below and still keep its share of uplinks."""
        if tier_above is None:
            return hop.radix - spare_ports
        cage_gbps = max((up.lower.links * up.gbps for up in self.hardware.uplinks(hop, tier_above)), default=0)
        ratio = self._fabric.max_oversubscription if tier_above == "spine" else self._fabric.max_core_oversubscription
        by_uplink_cages = (
            min((hop.cages - cages) * hop.upper.links - spare_ports, int(cages * cage_gbps * ratio / hop.gbps + 1e-9))
            for cages in range(1, hop.cages)
        )
        return max(by_uplink_cages, default=0)

    def _that_fit(self, shape: Shape, sizes: range) -> range:
        if shape.placement != "top-of-rack":
            return sizes
        leaves, small = (
            shape.leaf_chassis(1),
            range(sizes.start, min(sizes.stop, self.floor.nodes_per_rack + 1), sizes.step),
        )
        return small[: sum(self.floor.room_above(size, shape.leaf.switch) >= leaves for size in small)]

    def _sized(self, shape: Shape, sizes: range) -> Branch:
        spines = self.hardware.uplinks(shape.leaf, "spine") if shape.tiers > 1 else []
        bound = self._bounds.for_group_sizes(shape, sizes[0], sizes[-1], spines)
        if len(sizes) == 1:
            return Branch(shape, bound, partial(self._spine_choices, replace(shape, nodes_per_group=sizes[0]), spines))
        half = len(sizes) // 2
        return Branch(shape, bound, lambda: (self._sized(shape, part) for part in (sizes[:half], sizes[half:])))

    def _spine_choices(self, shape: Shape, spines: list[Hop]) -> Iterator[Branch]:
        if shape.tiers == 1 and self._fabric.groups_per_pod in (None, 1):
            yield from self._complete(shape)
        size = shape.nodes_per_group
        for spine in spines:
            bound = self._bounds.for_group_sizes(shape, size, size, [spine])
            yield Branch(replace(shape, spine=spine), bound, partial(self._pod_sizes, shape, spine))

    def _pod_sizes(self, shape: Shape, spine: Hop) -> Iterator[Branch]:
        fabric, groups = self._fabric, shape.groups
        downlinks = shape.nodes_per_group * shape.rails_per_leaf
        fewest_uplinks = at_least(downlinks * shape.leaf.gbps / fabric.max_oversubscription / spine.gbps)
        free_cages = shape.leaf.cages - ceil_div(downlinks + fabric.spare_leaf_ports, shape.leaf.upper.links)
        step = fabric.spines_per_pod or 1
        uplinks = range(
            ceil_div(max(fewest_uplinks, fabric.fewest_spines), step) * step, free_cages * spine.lower.links + 1
        )
        room = self._most_downlinks(spine, "core" if shape.tiers == 3 else None)
        largest = min(groups if shape.tiers == 2 else groups - 1, room // shape.leaves_per_group)
        smallest = groups if shape.tiers == 2 else ceil_div(groups, self._bounds.most_pods(shape.leaf))
        if fabric.spines_per_pod:
            largest = min(largest, room // (shape.leaves_per_group * uplinks.start // step))
        if not (uplinks and (allowed := _allowed(fabric.groups_per_pod, range(smallest, largest + 1)))):
            return
        sizes = np.arange(allowed.start, allowed.stop)
        most_links = room // (sizes * shape.leaves_per_group)
        spines = np.maximum(fabric.fewest_spines, -(-uplinks.start // most_links))
        bounds = self._bounds.for_pod_sizes(shape, spine, uplinks.start, sizes, spines)
        shape = replace(shape, spine=spine)

        # Counts alone rule out most sizes, and laying out a floor is the slowest step of the search.
        def each_size() -> Iterator[Branch]:
            for size, fewest, links, bound in zip(allowed, spines.tolist(), most_links.tolist(), bounds, strict=True):
                yield Branch(shape, bound, partial(self._laid_out, shape, size, fewest, links, uplinks))

        yield Branch(shape, bounds.min(axis=0), each_size)

    def _laid_out(self, shape: Shape, size: int, spines: int, most_links: int, uplinks: range) -> Iterator[Branch]:
        pod = replace(shape, groups_per_pod=size, spines_per_pod=spines)
        hall = self.floor.hall(pod)
        bound = self._bounds.below_cores(pod, hall, uplinks.start) + self._bounds.any_cores(pod, hall, uplinks.start)
        yield Branch(pod, bound, partial(self._link_counts, pod, most_links, uplinks))

    def _link_counts(self, shape: Shape, most_links: int, uplinks: range) -> Iterator[Branch]:
        for links in range(1, most_links + 1):
            fewest = max(self._fabric.min_spines, ceil_div(uplinks.start, links))
            spine_counts = _allowed(self._fabric.spines_per_pod, range(fewest, uplinks[-1] // links + 1))
            yield from self._spine_counts(shape, links, spine_counts)

    def _spine_counts(self, shape: Shape, links: int, counts: range) -> Iterator[Branch]:
        """The fewest spines and, behind the same bound, every larger count: one more may suit the cores better."""
        if not counts:
            return
        pod = replace(shape, links_per_spine=links, spines_per_pod=counts[0])
        hall = self.floor.hall(pod)
        below = self._bounds.below_cores(pod, hall, pod.leaf_uplinks)
        chosen = partial(self._core_choices, pod, below) if shape.tiers == 3 else partial(self._complete, pod)
        bound = below + self._bounds.any_cores(pod, hall, pod.leaf_uplinks)
        yield Branch(pod, bound, lambda: (*chosen(), *self._spine_counts(shape, links, counts[1:])))

    def _core_choices(self, shape: Shape, below: Vector) -> Iterator[Branch]:
        assert shape.spine
        free_cages = shape.spine.cages - ceil_div(shape.spine_downlinks, shape.spine.upper.links)
        gbps = shape.spine_downlinks * shape.spine.gbps / self._fabric.max_core_oversubscription
        for core in self.hardware.uplinks(shape.spine, "core"):
            fewest_uplinks, most_uplinks = at_least(gbps / core.gbps), free_cages * core.lower.links
            for set_size in divisors(shape.spines_per_pod):
                for links in range(1, core.radix // (shape.pods * set_size) + 1):
                    if counts := range(ceil_div(fewest_uplinks, links), most_uplinks // links + 1):
                        cored = replace(shape, core=core, spines_per_set=set_size, links_per_core=links)
                        yield from self._core_counts(cored, below, counts)

    def _core_counts(self, shape: Shape, below: Vector, counts: range) -> Iterator[Branch]:
        if not counts:
            return
        whole = replace(shape, cores_per_set=counts[0])
        if whole.core:
            links = whole.spines_per_pod * whole.spine_uplinks
            cores = self._bounds.cores(
                whole, self.floor.hall(whole), whole.core, whole.cores, links, whole.links_per_core
            )
            yield Branch(
                whole, below + cores, lambda: (*self._complete(whole), *self._core_counts(shape, below, counts[1:]))
            )

    def _complete(self, shape: Shape) -> Iterator[Branch]:
        addressable = shape.leaves + shape.spines + shape.cores <= shape.access.switch_addresses
        if addressable and (candidate := self.builder.build(shape)):
            yield Branch(shape, candidate.least, candidate=candidate)
