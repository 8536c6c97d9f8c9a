"""The family of two joined switches: its tree, and what it makes of a whole shape."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from planner.costing.bounds import PhaseRates, PriceBounds
from planner.costing.lots import by_phase
from planner.costing.metrics import Vector, vector
from planner.counting import at_least, ceil_div
from planner.families.candidate import Candidate, Menus, RunCounts, assemblies_and_stretches
from planner.families.clos.bounds import Bounds
from planner.families.clos.copper import CopperLimit
from planner.families.clos.fit_out import FitOut
from planner.families.clos.layout import describe
from planner.families.clos.link_rates import LinkRates
from planner.families.clos.manager import has_its_manager, uplinks_for_manager
from planner.families.clos.room import placements_for
from planner.families.clos.runs import run_tables
from planner.families.clos.stock import StockCredit
from planner.families.interface import Branch, Family
from planner.families.joined.shape import Joined, JoinedDelivery, route_across
from planner.families.runs import RunLoad, RunTable
from planner.hall.interface import Hall
from planner.hardware.links import Access
from planner.hardware.offered import Hardware
from planner.results.design import Design, Layout


class JoinedFamily(Family):
    def __init__(self, hardware: Hardware, hall: Hall, prices: PriceBounds) -> None:
        self._hardware, self._hall, self._prices, self._rules = hardware, hall, prices, hardware.rules
        self._menus, self._delivery = Menus(prices), JoinedDelivery(hardware, hall)
        self._rates = PhaseRates(prices)
        self._bounds, self._credit = Bounds(hardware, hall, self._rates), StockCredit(hardware, self._rates)
        self._copper = CopperLimit(hall.racks.most_copper, counts_hosts=True)
        self._size = self._rules.nodes_per_group or hardware.spec.nodes

    def roots(self) -> Iterator[Branch]:
        """The first branches, which choose the hardware at the edge, and where the switches are placed."""
        for access in self._hardware.accesses if self._may_serve() else ():
            for shape in (
                filled for outline in self._outlines(access) for filled in outline.with_each_fill(self._hall)
            ):
                edge = self._bounds.for_group_sizes(shape, self._size, self._size, []) - self._credit.of(shape)
                yield Branch(shape, edge + vector(tco=self._idle_cost(shape)), partial(self._ways_across, shape, edge))

    def _may_serve(self) -> bool:
        spec, rules = self._hardware.spec, self._rules
        is_alone = spec.is_back_end and not spec.site and len(spec.nodes_by_phase) == 1
        needs_spines = rules.spine_switch or rules.core_switch or rules.spines_per_pod or self._hardware.references
        is_one_group = self._size >= spec.nodes and self._size % spec.host.nodes_per_unit == 0
        has_one_tier = {rules.tiers, rules.groups_per_pod} <= {None, 1}
        return bool(is_alone and not needs_spines and is_one_group and has_one_tier and self._hall.racks.nodes_per_rack)

    def _outlines(self, access: Access) -> Iterator[Joined]:
        rules, leaf, (half, odd) = self._rules, access.link_type, divmod(access.rails, 2)
        downlinks = self._size * half
        # A cheap first test, which ends the work for all but small clusters: no cage across is faster than this.
        cage_gbps = max(mode.ports * mode.gbps for mode in leaf.switch.port_modes) / leaf.switch.cages
        across_gbps = leaf.cages_for_uplinks(downlinks + rules.spare_leaf_ports) * cage_gbps
        if odd or downlinks * leaf.gbps > across_gbps * rules.max_oversubscription + 1e-6:
            return
        if leaf.switch.uplink_cages or rules.rails_per_leaf not in (None, half) or access.switch_addresses < 2:
            return
        for placement in placements_for(access, 1, self._hardware, self._hall):
            shape = Joined(access, self._hardware.spec.nodes, access.rails, 1, placement, half, self._size)
            room = self._hall.racks.room_above(self._size, leaf.switch)
            if (placement != "top-of-rack" or room >= shape.leaf_chassis(1)) and (
                shape.is_redundant or not rules.redundant
            ):
                yield shape

    def _ways_across(self, outline: Joined, edge: Vector) -> Iterator[Branch]:
        leaf, downlinks = outline.leaf, self._size * outline.rails_per_leaf
        free_cages = leaf.cages_for_uplinks(downlinks + self._rules.spare_leaf_ports)
        for link_type in self._hardware.ways_across(leaf):
            fewest = at_least(downlinks * leaf.gbps / link_type.gbps / self._rules.max_oversubscription)
            shape = replace(outline, spine=link_type, spines_per_pod=1)
            counts = range(max(fewest, leaf.switch.min_uplinks), free_cages * link_type.upper.links + 1)
            rates = LinkRates(self._rates, link_type.media, link_type.lower.links, link_type.upper.links)
            each = rates.at(route_across(shape, self._hall)) * shape.planes
            yield from self._link_counts(shape, edge, each, uplinks_for_manager(shape, counts))

    def _link_counts(self, shape: Joined, edge: Vector, each: Vector, counts: range) -> Iterator[Branch]:
        """The branches for each number of links across.

        More links than the fewest may fill a twin cable, or keep GPUs from waiting.
        """
        if not counts:
            return
        widest = replace(shape, links_per_spine=counts[-1])
        halves = counts[: len(counts) // 2], counts[len(counts) // 2 :]

        def expand() -> Iterator[Branch]:
            if len(counts) == 1:
                return self._complete(widest)
            return (branch for half in halves for branch in self._link_counts(shape, edge, each, half))

        yield Branch(shape, edge + each * counts[0] + vector(tco=self._idle_cost(widest)), expand)

    def _idle_cost(self, shape: Joined) -> float:
        """The cost of idle GPU time, where the objective counts it.

        Before the links across are chosen, it is the least that any can give.
        """
        counts = self._hardware.costs.scenario.objective == "delivered"
        return self._delivery.idle_cost(shape) if counts else 0.0

    def _complete(self, shape: Joined) -> Iterator[Branch]:
        if not (has_its_manager(shape) and self._delivery.meets_limits(shape)):
            return
        if candidate := self.candidate(shape):
            yield Branch(shape, candidate.least, candidate=candidate)

    def candidate(self, shape: Joined) -> Candidate | None:
        fitted = self.fit_out(shape)
        if not fitted.is_possible or (classes := self._menus.classes(fitted.run_tables(self._copper))) is None:
            return None
        parts = self._hardware.access_parts(shape.access, shape.nodes)
        parts["leaf"][shape.leaf.switch.id] = shape.leaf_chassis(1)
        fixed = fitted.with_lots({tier: by_phase([own]) for tier, own in parts.items()})
        return Candidate(self, shape, fixed, classes, self._prices, self._idle_cost(shape))

    def fit_out(self, shape: Joined) -> FitOut:
        return FitOut(shape, self.run_tables(shape), self._hardware, self._hall)

    def run_tables(self, shape: Joined) -> list[RunTable]:
        """The runs of a joined pair. The links across are one run, over all planes."""
        assert shape.spine
        links, zero = shape.leaf_uplinks, np.zeros(1, dtype=np.int64)
        cages = ceil_div(links, shape.spine.lower.links) * shape.planes
        load = RunLoad(shape.spine, links, ((shape.planes, links),), cages)
        across = RunTable("leaf_leaf", zero, zero + 1, np.array([route_across(shape, self._hall)]), zero, [load])
        return [*(table for table in run_tables(shape, self._hall) if table.stage != "leaf_spine"), across]

    def describe(self, shape: Joined) -> Design:
        no_spines = dict.fromkeys(("spines_per_pod", "links_per_leaf_and_spine", "leaf_spine_links"), 0)
        across = {"leaf_leaf_links": shape.leaf_uplinks * shape.planes}
        return describe(shape, self._hardware, self._delivery).model_copy(update=no_spines | across)

    def lay_out(self, candidate: Candidate, runs: RunCounts) -> Layout:
        shape = candidate.shape
        assert isinstance(shape, Joined)
        fitted = self.fit_out(shape)
        kits, stretches = assemblies_and_stretches(candidate, runs, fitted.run_tables(self._copper))
        return Layout(kits=kits, stretches=stretches, racks=tuple(fitted.racking.racks()), plant=tuple(fitted.plant()))
