"""The Clos family: its tree, and what it makes of a whole shape."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise, starmap

from planner.costing.bounds import PriceBounds
from planner.costing.lots import Lot, by_phase
from planner.families.candidate import Candidate, Menus, RunCounts, assemblies_and_stretches
from planner.families.clos.copper import CopperLimit, is_short_of_room
from planner.families.clos.delivery import Delivery
from planner.families.clos.emptier import Built
from planner.families.clos.fit_out import FitOut
from planner.families.clos.growth import links_moved
from planner.families.clos.layout import describe
from planner.families.clos.manager import manager_seat
from planner.families.clos.runs import run_tables
from planner.families.clos.shape import Clos
from planner.families.clos.tree import ClosTree
from planner.families.interface import Branch, Family
from planner.hall.interface import Hall
from planner.hardware.offered import Hardware
from planner.results.design import Design, Layout


class ClosFamily(Family):
    def __init__(self, hardware: Hardware, hall: Hall, prices: PriceBounds) -> None:
        self._hardware, self._hall, self._prices = hardware, hall, prices
        self._menus, self._delivery = Menus(prices), Delivery(hardware, hall)
        self._copper = CopperLimit(hall.racks.most_copper, hardware.spec.is_back_end)
        self._tree = ClosTree(hardware, hall, prices, self._delivery, self._candidate)

    def roots(self) -> Iterator[Branch]:
        return self._tree.roots()

    def describe(self, shape: Clos) -> Design:
        return describe(shape, self._hardware, self._delivery)

    def lay_out(self, candidate: Candidate, runs: RunCounts) -> Layout:
        shape = candidate.shape
        assert isinstance(shape, Clos)
        fitted = self.fit_out(shape)
        kits, stretches = assemblies_and_stretches(candidate, runs, fitted.run_tables(self._copper))
        # The manager's seat is chosen for the full fabric, and an earlier phase's racks are not its own.
        final = {"manager_seat": manager_seat(shape), "delivered": None}
        earlier = tuple(self.describe(phase).model_copy(update=final) for phase in shape.phases[:-1])
        racks, plant = tuple(fitted.racking.racks()), tuple(fitted.plant())
        return Layout.model_construct(kits=kits, stretches=stretches, racks=racks, earlier=earlier, plant=plant)

    def fit_out(self, shape: Clos) -> FitOut:
        return FitOut(shape, run_tables(shape, self._hall), self._hardware, self._hall)

    def _candidate(self, shape: Clos, idle_cost: float) -> Built | None:
        fitted = self.fit_out(shape)
        if not fitted.is_possible:
            return None
        tables = fitted.run_tables(self._copper)
        may_gain = is_short_of_room(tables) or fitted.has_parts_to_save
        if (classes := self._menus.classes(tables)) is None:
            return Built(None, may_gain)
        fixed, site_link = fitted.with_lots(self.fixed_by_tier(shape)), shape.border.kind if shape.border else ""
        return Built(Candidate(self, shape, fixed, classes, self._prices, idle_cost, site_link), may_gain)

    def fixed_by_tier(self, shape: Clos) -> dict[str, Counter[Lot]]:
        phases = shape.phases
        standing: dict[str, list[Counter[str]]] = defaultdict(list)
        for index, phase in enumerate(phases):
            switches = {
                tier: Counter({phase.link_types[tier].switch.id: count}) for tier, count in phase.chassis.items()
            }
            for tier, parts in (self._hardware.access_parts(phase.access, phase.nodes) | switches).items():
                standing[tier] += [Counter()] * (index - len(standing[tier])) + [parts]
        lots = {tier: by_phase(counts) for tier, counts in standing.items()}
        if shape.early_spines:
            moving = self._hardware.costs.labour["move"]
            for index, moves in enumerate(starmap(links_moved, pairwise(phases)), 1):
                lots["spine"] += Counter({Lot(service, index): moves for service in moving})
        return lots | ({"border": shape.border.lots} if shape.border else {})
