"""The design space of each fabric: its hardware, its hall, and the trees of its families."""

from collections import Counter
from collections.abc import Callable, Mapping
from copy import copy
from functools import cached_property
from typing import Self

from planner.costing.bounds import PriceBounds
from planner.costing.cost_model import CostModel
from planner.costing.metrics import is_possible
from planner.families.candidate import Candidate
from planner.families.clos.family import ClosFamily
from planner.families.interface import Branch, DeadEnd, Family
from planner.families.joined.family import JoinedFamily
from planner.families.standalone import StandaloneFamily
from planner.families.starting_point import StartingPoint
from planner.hall.choice import hall_of
from planner.hardware.offered import Hardware
from planner.inputs.catalog.tables import Catalog
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.fabrics import FabricSpec, fabrics_of, with_own_rows
from planner.inputs.scenario.reservations import Reservations
from planner.inputs.scenario.schema import Scenario

FAMILIES: list[type[Family]] = [ClosFamily, JoinedFamily]


def _families_for(spec: FabricSpec) -> list[type[Family]]:
    if spec.blocks:
        # With the readers of dumps, it takes a while to import.
        from planner.families.extension.family import ExtensionFamily

        return [ExtensionFamily]
    # A scenario that needs no back end asks for no bandwidth.
    return FAMILIES if spec.node_gbps else [StandaloneFamily]


class DesignSpace:
    """All the designs that one fabric may have. Its trees are made when they are first searched."""

    def __init__(self, hardware: Hardware, prices: PriceBounds) -> None:
        self.hardware, self.spec, self.prices, self.costs = hardware, hardware.spec, prices, prices.costs
        self.hall = hall_of(self.spec, hardware.costs.scenario)
        # What searches of its trees have proven.
        self.known_bounds: dict[object, float] = {}

    @cached_property
    def families(self) -> list[Family]:
        return [family(self.hardware, self.hall, self.prices) for family in _families_for(self.spec)]

    @cached_property
    def roots(self) -> list[Branch]:
        return [root for family in self.families for root in family.roots() if is_possible(root.bound)]

    def with_only(self, is_wanted: Callable[[Candidate], bool]) -> Self:
        """The same space with only some of its designs."""
        roots = [kept for root in self.roots for kept in root.with_only(is_wanted)]
        narrower = copy(self)
        narrower.roots = roots
        narrower.known_bounds = {}
        return narrower

    @property
    def has_tight_bounds(self) -> bool:
        return all(family.has_tight_bounds for family in _families_for(self.spec))

    @cached_property
    def starting_point(self) -> StartingPoint:
        """What exists already, which is the same for all its families."""
        return self.families[0].starting_point()

    @property
    def new_nodes(self) -> list[tuple[FabricSpec, int]]:
        """Each system's share of the fabric, with its nodes that do not exist yet."""
        existing = self.starting_point.nodes
        return [(spec, max(0, spec.nodes - existing[number])) for number, spec in enumerate(self.spec.node_sets)]

    def most_nodes(self) -> float:
        """An upper bound on the nodes of the last system, with those that exist."""
        return max(family.most_nodes() for family in self.families)

    def dead_end(self) -> DeadEnd | None:
        """Why the fabric has no design, if a family can tell."""
        return next(filter(None, (family.dead_end() for family in self.families)), None)


def spaces_of(
    scenario: Scenario,
    catalog: Catalog,
    quotes: Quotes | None = None,
    share_penalties: Mapping[str, float] | None = None,
    like: CostModel | None = None,
    usual: Mapping[str, float] | None = None,
    reservations: Reservations | None = None,
) -> tuple[DesignSpace, ...]:
    """The design space of each fabric of a resolved scenario, on one cost model."""
    costs = CostModel(scenario, with_own_rows(catalog, scenario), quotes, like, reservations=reservations)
    return spaces_on(costs, share_penalties, usual)


def spaces_on(
    costs: CostModel, share_penalties: Mapping[str, float] | None = None, usual: Mapping[str, float] | None = None
) -> tuple[DesignSpace, ...]:
    scenario = costs.scenario
    fabrics = [Hardware(spec, costs) for spec in fabrics_of(scenario, costs.catalog, costs.reservations)]
    users = Counter(part for hardware in fabrics for part in hardware.parts) if costs.awarded else Counter()
    pooled = costs.catalog.parts if scenario.sites else {part for part, count in users.items() if count > 1}
    return tuple(
        DesignSpace(
            each, PriceBounds(costs, pooled, share_penalties, each.spec.nodes * each.system.nics_per_node, usual)
        )
        for each in fabrics
    )
