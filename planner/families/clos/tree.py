"""All designs of one fabric as a tree, from the NIC and leaf down to the cores.

A branch's bound holds for all below it.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache, partial
from operator import methodcaller

import numpy as np

from planner.costing.bounds import PhaseRates, PriceBounds
from planner.costing.metrics import UNAFFORDABLE, Metric, Vector, vector
from planner.counting import at_least, at_most, ceil_div, divisors
from planner.families.candidate import Candidate
from planner.families.clos.borders import Borders
from planner.families.clos.bounds import Bounds
from planner.families.clos.delivery import Delivery, leaf_ratio
from planner.families.clos.emptier import Built, next_emptier, saves_nothing
from planner.families.clos.growth import Phasing
from planner.families.clos.idle_bounds import IdleBounds
from planner.families.clos.manager import has_its_manager, uplinks_for_manager
from planner.families.clos.relaxations import Relaxer
from planner.families.clos.room import placements_for
from planner.families.clos.shape import Clos
from planner.families.clos.stock import StockCredit
from planner.families.interface import Branch
from planner.hall.interface import Hall, Siting
from planner.hardware.links import Access, LinkType
from planner.hardware.offered import Hardware

_FEW = 6


def _allowed(pin: int | None, values: range) -> range:
    if pin is None:
        return values
    return range(pin, pin + 1) if pin in values else range(0)


def _halves(values: range) -> tuple[range, range]:
    return values[: len(values) // 2], values[len(values) // 2 :]


@lru_cache(maxsize=1024)
def _most_served(cages: int, links_per_cage: int, spare_ports: int, served_by_a_cage: float) -> int:
    """The most downlinks that have both a port and their share of the cages that go up."""
    by_uplink_cages = (
        min((cages - up) * links_per_cage - spare_ports, int(up * served_by_a_cage + 1e-9)) for up in range(1, cages)
    )
    return max(by_uplink_cages, default=0)


class ClosTree:
    def __init__(
        self,
        hardware: Hardware,
        hall: Hall,
        prices: PriceBounds,
        delivery: Delivery,
        candidate: Callable[[Clos, float], Built | None],
    ) -> None:
        self.hardware, self.hall, self.delivery, self._candidate = hardware, hall, delivery, candidate
        spec, self._fabric = hardware.spec, hardware.rules
        self.borders = Borders(hardware, prices) if spec.joins_sites else None
        rates = PhaseRates(prices)
        self._bounds, self._credit = Bounds(hardware, hall, rates), StockCredit(hardware, rates)
        self._early_nodes = spec.nodes_by_phase[:-1]
        self._phasing = Phasing(hardware, hall, prices) if self._early_nodes else None
        counts_idle = spec.is_back_end and hardware.costs.scenario.objective == "delivered"
        self._idle = IdleBounds(self._bounds, delivery, self._fabric) if counts_idle else None
        # In the buyer's hall, another network's racks take no more positions than they must.
        self._tries_emptier_racks = spec.is_back_end or not spec.room.is_own_hall
        self._most_downlinks = cache(self._count_downlinks)
        self._relaxer = Relaxer(hardware, hall, prices, self._credit, self._most_downlinks, self._bounds.core_watts)

    def _branch(
        self,
        shape: Clos,
        bound: Vector,
        expand: Callable[[], Iterable[Branch]],
        with_idle: Callable[[IdleBounds], float] | None = None,
        sizes: range | None = None,
        uplinks: int = 0,
    ) -> Branch:
        """Adds what growth, other sites and idle GPUs cost, and takes off what stock can save.

        ``with_idle`` may give a better bound on TCO and idle time.
        """
        if self._idle:
            plain = bound[Metric.TCO] + self._idle.least(shape)
            bound = bound + vector(tco=max(plain, with_idle(self._idle) if with_idle else plain) - bound[Metric.TCO])
        bound = bound - self._credit.of(shape)
        sizes = sizes or range(shape.nodes_per_group, shape.nodes_per_group + 1)
        if self._phasing:
            bound = bound + self._phasing.premium(shape, sizes[0], sizes[-1])
        if self.borders:
            bound = bound + self.borders.least(shape)
        has_addresses = bound[Metric.SWITCHES] / shape.planes <= shape.access.switch_addresses + 1e-6
        if not (has_addresses and self.delivery.is_quick_enough(shape, is_sited=bool(shape.spines_per_pod))):
            bound = UNAFFORDABLE
        site_links = self.borders.kinds(shape) if self.borders else frozenset()
        return Branch(shape, bound, expand, partial(self._relaxer.relaxations, shape, sizes, uplinks), site_links)

    def _tier_counts(self) -> range:
        fabric = self._fabric
        fewest = 3 if fabric.core_switch else 2 if fabric.spine_switch or fabric.spines_per_pod else 1
        most = 1 if 0 < (fabric.spines_per_pod or 0) < fabric.min_spines else self.hardware.spec.limits.max_tiers
        return _allowed(fabric.tiers, range(fewest, most + 1))

    def roots(self) -> Iterator[Branch]:
        """The first branches, which choose the hardware at the edge, tiers, leaf placement, and rails on a leaf."""
        hardware = self.hardware
        if not self.hall.racks.nodes_per_rack:
            return
        for access in hardware.accesses:
            gbps = access.rails * access.planes * access.link_type.gbps / hardware.system.gpus_per_node
            if gbps < self.delivery.least_after_failure - 1e-9:
                continue
            for rails in self._rail_counts(access):
                for tiers in self._tier_counts():
                    sizes = self._group_sizes(access, tiers, rails)
                    for placement in placements_for(access, tiers, hardware, self.hall) if sizes else ():
                        shape = Clos(access, hardware.spec.nodes, access.rails, tiers, placement, rails)
                        if fitting := self._that_fit(shape, sizes):
                            yield self._sized(shape, fitting)

    def _rail_counts(self, access: Access) -> list[int]:
        """The possible numbers of rails on one leaf. A node survives a switch only if its leaves need two chassis."""
        fabric, links = self._fabric, access.rails * access.planes
        return [
            rails
            for rails in ([1] if access.reference else divisors(access.rails))
            if fabric.rails_per_leaf in (None, rails)
            and (not fabric.redundant or links > rails * access.link_type.switch.chips)
        ]

    def _group_sizes(self, access: Access, tiers: int, rails_per_leaf: int) -> range:
        hardware, fabric, leaf = self.hardware, self._fabric, access.link_type
        nodes, unit = hardware.spec.nodes, hardware.system.nodes_per_unit
        published = access.reference.nodes_per_group if access.reference else None
        single_group = tiers == 1 or (fabric.rail_optimized and rails_per_leaf > 1)
        if tiers == 1 and rails_per_leaf != access.rails:
            return range(0)
        # A pinned group may be larger than the cluster, to leave room for more nodes.
        largest = max(nodes, fabric.nodes_per_group or published or 0) if tiers < 3 else nodes - 1
        by_ports = self._most_downlinks(leaf, "spine" if tiers > 1 else None, fabric.spare_leaf_ports) // rails_per_leaf
        step = 1 if hardware.system.splits_racks else unit
        sizes = range(nodes if single_group else unit, min(largest, by_ports) + 1, step)
        return _allowed(published, _allowed(fabric.nodes_per_group, sizes))

    def _count_downlinks(self, link_type: LinkType, tier_above: str | None, spare_ports: int = 0) -> int:
        """The most links that a switch can take from below and still keep its share of uplinks."""
        if tier_above is None:
            return link_type.radix - spare_ports - link_type.upper.links * bool(self.borders)
        cage_gbps = max((up.lower.links * up.gbps for up in self.hardware.uplinks(link_type, tier_above)), default=0)
        ratio = self._fabric.max_oversubscription if tier_above == "spine" else self._fabric.max_core_oversubscription
        if link_type.switch.uplink_cages:
            return min(
                link_type.radix - spare_ports,
                at_most(link_type.switch.uplink_cages * cage_gbps * ratio / link_type.gbps),
            )
        return _most_served(link_type.cages, link_type.upper.links, spare_ports, cage_gbps * ratio / link_type.gbps)

    def _that_fit(self, shape: Clos, sizes: range) -> range:
        if shape.placement != "top-of-rack":
            return sizes
        leaves, most = shape.leaf_chassis(1), self.hall.racks.nodes_per_rack
        small = range(sizes.start, min(sizes.stop, most + 1), sizes.step)
        return small[: sum(self.hall.racks.room_above(size, shape.leaf.switch) >= leaves for size in small)]

    def _sized(self, shape: Clos, sizes: range) -> Branch:
        spines = self.hardware.uplinks(shape.leaf, "spine") if shape.tiers > 1 else []
        expand: Callable[[], Iterable[Branch]]
        if len(sizes) == 1:
            expand = partial(self._spine_choices, shape.but(nodes_per_group=sizes[0]), spines)
        else:
            expand = partial(map, partial(self._sized, shape), _halves(sizes))
        if not self._bounds.racks.may_fit(shape, sizes[-1], spines):
            return Branch(shape, UNAFFORDABLE)
        bound = self._bounds.for_group_sizes(shape, sizes[0], sizes[-1], spines)
        return self._branch(shape, bound, expand, lambda idle: idle.trading_uplinks(shape, shape, sizes, spines), sizes)

    def _spine_choices(self, shape: Clos, spines: list[LinkType]) -> Iterator[Branch]:
        if shape.tiers == 1 and self._fabric.groups_per_pod in (None, 1):
            for filled in shape.with_each_fill(self.hall):
                yield from self._complete(filled)
        size = shape.nodes_per_group
        for spine in (each for each in spines if self._bounds.racks.may_fit(shape, size, [each])):
            bound, chosen = self._bounds.for_group_sizes(shape, size, size, [spine]), shape.but(spine=spine)
            trade = methodcaller("trading_uplinks", shape, chosen, range(size, size + 1), [spine])
            yield self._branch(chosen, bound, partial(self._uplink_counts, shape, spine), trade)

    def _uplink_range(self, shape: Clos, spine: LinkType) -> range:
        fabric, downlinks = self._fabric, shape.nodes_per_group * shape.rails_per_leaf
        untapered = downlinks * shape.leaf.gbps / spine.gbps
        fewest = max(
            at_least(untapered / fabric.max_oversubscription), fabric.fewest_spines, shape.leaf.switch.min_uplinks
        )
        if self.delivery.least_after_failure:
            # Losing a spine must lose something, so there is one uplink more than the bandwidth asked for takes.
            share = self.delivery.least_after_failure / self.delivery.gbps_per_gpu(shape)
            filled = min(shape.nodes, shape.nodes_per_group) / shape.nodes_per_group
            fewest = max(fewest, at_most(untapered * filled * share) + 1)
        step = fabric.spines_per_pod or 1
        most = shape.leaf.cages_for_uplinks(downlinks + fabric.spare_leaf_ports) * spine.lower.links
        uplinks = range(ceil_div(fewest, step) * step, most + 1)
        return uplinks_for_manager(shape.but(spine=spine, early_nodes=self._early_nodes), uplinks)

    def _uplink_counts(self, shape: Clos, spine: LinkType) -> Iterator[Branch]:
        uplinks = self._uplink_range(shape, spine)
        untapered = shape.nodes_per_group * shape.rails_per_leaf * shape.leaf.gbps / spine.gbps
        # Where idle time counts, each oversubscribed number of uplinks is a branch of its own.
        tapered = range(uplinks.start, min(uplinks.stop, at_least(untapered))) if self._idle else range(0)
        for filled in shape.but(spine=spine).with_each_fill(self.hall):
            for count in tapered:
                yield from self._pod_sizes(shape, filled, range(count, count + 1), count)
            yield from self._pod_sizes(shape, filled, uplinks[len(tapered) :], None)

    def _pod_sizes(self, outline: Clos, filled: Clos, uplinks: range, most_uplinks: int | None) -> Iterator[Branch]:
        """The branches for each pod size.

        ``outline`` is the shape before its spine and its fill are chosen, which all their bounds share.
        """
        spine = filled.spine
        assert spine
        fabric, groups, leaves = self._fabric, outline.groups, outline.leaves_per_group
        room = self._most_downlinks(spine, "core" if outline.tiers == 3 else None)
        largest = min(groups if outline.tiers == 2 else groups - 1, room // leaves)
        smallest = groups if outline.tiers == 2 else ceil_div(groups, self._bounds.most_pods(outline.leaf))
        if fabric.spines_per_pod:
            largest = min(largest, room // (leaves * ceil_div(uplinks.start, fabric.spines_per_pod)))
        if not (uplinks and (allowed := _allowed(fabric.groups_per_pod, range(smallest, largest + 1)))):
            return
        sizes = np.arange(allowed.start, allowed.stop)
        most_links = np.minimum(room // (sizes * leaves), 1 if spine.ways > 1 else room)
        spines = np.maximum(fabric.fewest_spines, -(-uplinks.start // most_links))
        shape = filled.but(most_uplinks=most_uplinks, early_nodes=self._early_nodes)
        is_apart = self.hall.has_walls and shape.placement != "beside-spines"
        most_near = self.hall.groups_near_spines(shape.blocks(self.hall)) if is_apart else groups
        bounds = self._bounds.for_pod_sizes(outline, spine, uplinks.start, sizes, spines, most_near)

        # Counts alone rule out most sizes, and placing a design in the hall is the slowest step of the search.
        def each_size() -> Iterator[Branch]:
            for size, fewest, links, bound in zip(allowed, spines.tolist(), most_links.tolist(), bounds, strict=True):
                if shape.tiers == 2 or size * shape.nodes_per_group % self.hardware.system.nodes_per_unit == 0:
                    yield self._branch(shape, bound, partial(self._laid_out, shape, size, fewest, links, uplinks))

        yield self._branch(shape, bounds.min(axis=0), each_size)

    def _pod_branch(self, pod: Clos, uplinks: int, expand: Callable[[Vector], Iterable[Branch]]) -> Branch:
        siting = pod.sited(self.hall)
        below = self._bounds.below_cores(pod, siting, uplinks)
        bound = below + self._bounds.any_cores(pod, siting, uplinks)
        return self._branch(
            pod, bound, partial(expand, below), lambda idle: idle.trading_cores(pod, below), uplinks=uplinks
        )

    def _laid_out(self, shape: Clos, size: int, spines: int, most_links: int, uplinks: range) -> Iterator[Branch]:
        pod = shape.but(groups_per_pod=size, spines_per_pod=spines)
        yield self._pod_branch(pod, uplinks.start, partial(self._link_counts, pod, range(1, most_links + 1), uplinks))

    def _link_counts(self, shape: Clos, counts: range, uplinks: range, _: Vector) -> Iterator[Branch]:
        """Links from a leaf to each spine. Few need many spines, and many make more uplinks than are needed."""
        if len(counts) > _FEW:
            for half in _halves(counts):
                pod = shape.but(spines_per_pod=max(shape.spines_per_pod, ceil_div(uplinks.start, half[-1])))
                if (fewest := max(uplinks.start, half[0] * pod.spines_per_pod)) in uplinks:
                    yield self._pod_branch(pod, fewest, partial(self._link_counts, pod, half, uplinks))
            return
        for links in counts:
            fewest = max(self._fabric.min_spines, ceil_div(uplinks.start, links))
            spine_counts = _allowed(self._fabric.spines_per_pod, range(fewest, uplinks[-1] // links + 1))
            yield from self._spine_counts(shape, links, spine_counts)

    def _spine_counts(self, shape: Clos, links: int, counts: range) -> Iterator[Branch]:
        """The fewest spines and, behind the same bound, every larger count: one more may suit the cores better."""
        for at, count in enumerate(counts):
            pod = shape.but(links_per_spine=links, spines_per_pod=count)
            has_room = not self.borders or pod.tiers == 3 or self.borders.fitting(pod)
            if has_room and (not self.delivery.is_limited or self.delivery.survives(pod, leaf_ratio(pod))):
                yield self._pod_branch(pod, pod.leaf_uplinks, partial(self._with_these_spines, pod, counts[at + 1 :]))
                return

    def _with_these_spines(self, pod: Clos, larger: range, below: Vector) -> Iterator[Branch]:
        yield from self._core_choices(pod, below) if pod.tiers == 3 else self._complete(pod)
        yield from self._spine_counts(pod, pod.links_per_spine, larger)

    def _core_choices(self, shape: Clos, below: Vector) -> Iterator[Branch]:
        assert shape.spine
        free_cages = shape.spine.cages_for_uplinks(shape.spine_downlinks)
        gbps = shape.spine_downlinks * shape.spine.gbps / self._fabric.max_core_oversubscription
        for core in self.hardware.uplinks(shape.spine, "core"):
            if self.borders and not self.borders.of_switch(core.switch.id, shape.planes):
                continue
            if not self.hall.fills[shape.fill].room_for(core.switch):
                continue
            fewest_uplinks, most_uplinks = at_least(gbps / core.gbps), free_cages * core.lower.links
            untapered = shape.spine_downlinks * shape.spine.gbps / core.gbps
            # A core with no cage left could not reach the other sites.
            room = core.radix - core.upper.links * bool(self.borders)
            # The plant to the cores takes room in the spines' racks, but their number moves no spine.
            siting = shape.but(core=core).sited(self.hall)
            for set_size in divisors(shape.spines_per_pod):
                for links in range(1, room // (shape.pods * set_size) + 1)[: 1 if core.ways > 1 else None]:
                    if counts := range(ceil_div(fewest_uplinks, links), most_uplinks // links + 1):
                        cored = shape.but(core=core, spines_per_set=set_size, links_per_core=links)
                        tapered = len(range(counts.start, at_least(untapered / links))) if self._idle else 0
                        yield from self._tapered_cores(cored, below, counts[:tapered])
                        yield from self._core_counts(cored, siting, below, counts[tapered:])

    def _tapered_cores(self, shape: Clos, below: Vector, counts: range) -> Iterator[Branch]:
        """Where idle time counts, each oversubscribed number of cores is a branch, priced without its racks."""
        if not counts:
            return
        one = shape.but(cores_per_set=1)
        each = self._bounds.cores_in_proportion(one, one.sited(self.hall))

        def priced(numbers: range, expand: Callable[[], Iterable[Branch]]) -> Branch:
            bound = below + each * numbers.start
            return self._branch(one, bound, expand, lambda idle: idle.trading_core_counts(one, below, each, numbers))

        def singly() -> Iterator[Branch]:
            for count in counts:
                yield priced(range(count, count + 1), partial(self._complete, shape.but(cores_per_set=count)))

        yield priced(counts, singly)

    def _core_counts(self, shape: Clos, siting: Siting, below: Vector, counts: range) -> Iterator[Branch]:
        if not counts:
            return
        whole = shape.but(cores_per_set=counts[0])

        def expand() -> Iterator[Branch]:
            yield from self._complete(whole)
            yield from self._core_counts(shape, siting, below, counts[1:])

        yield self._branch(whole, below + self._bounds.cores(whole, siting), expand)

    def _complete(self, shape: Clos) -> Iterator[Branch]:
        if shape.leaves + shape.spines + shape.cores > shape.access.switch_addresses:
            return
        shapes: Iterable[Clos] = [shape]
        if self._phasing:
            shapes = self._phasing.ways_to_defer(shape.but(early_nodes=self._early_nodes))
        if self.borders:
            shapes = (shape.but(border=border) for border in self.borders.fitting(shape))
        shapes = filter(has_its_manager, shapes)
        if self._fabric.redundant:
            shapes = (each for each in shapes if all(phase.is_redundant for phase in each.phases))
        for each in filter(self.delivery.meets_limits, shapes) if self.delivery.is_limited else shapes:
            yield from self._at_this_fill(each, ())

    def _at_this_fill(self, shape: Clos, fuller: tuple[Candidate, ...]) -> Iterator[Branch]:
        """A whole design, unless it saves nothing on a ``fuller`` one, and a branch for its emptier racks."""
        idle_cost = self.delivery.idle_cost(shape) if self._idle else 0.0
        if (built := self._candidate(shape, idle_cost)) is None:
            return
        candidate, may_gain = built
        if candidate and not any(saves_nothing(candidate, other) for other in fuller):
            fuller = (*fuller, candidate)
            sizes = range(shape.nodes_per_group, shape.nodes_per_group + 1)
            relaxation = partial(self._relaxer.relaxations, shape, sizes, 0)
            yield Branch(shape, candidate.least, tuple, relaxation, frozenset([candidate.site_link]), candidate)
        if may_gain and self._tries_emptier_racks:
            yield from self._emptier_racks(shape, fuller)

    def _emptier_racks(self, shape: Clos, fuller: tuple[Candidate, ...]) -> Iterator[Branch]:
        """The next fill and, behind the same bound, every emptier one: none of those has a shorter route."""
        emptier = next_emptier(shape, self.hall)
        if emptier is None or not self.delivery.is_quick_enough(emptier):
            return
        siting = emptier.sited(self.hall)
        bound = self._bounds.below_cores(emptier, siting, emptier.leaf_uplinks)
        if emptier.core:
            bound = bound + self._bounds.cores(emptier, siting)
        yield self._branch(emptier, bound, partial(self._at_this_fill, emptier, fuller))
