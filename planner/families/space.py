"""The design space of each fabric: its hardware, its floor and its tree of designs."""

from collections.abc import Mapping, Sequence

from planner.costing.bounds import PriceFloors
from planner.costing.cost_model import CostModel
from planner.families.candidate import CandidateBuilder
from planner.families.clos.borders import Borders
from planner.families.clos.delivery import Delivery
from planner.families.clos.tree import Tree
from planner.hall.square import Floor
from planner.hardware.offered import Hardware
from planner.inputs.catalog.tables import Catalog
from planner.inputs.quotes.offers import Offer
from planner.inputs.scenario.fabrics import BACK_END, FabricSpec, fabrics_of, with_own_rows
from planner.inputs.scenario.schema import Scenario


class DesignSpace:
    def __init__(self, spec: FabricSpec, prices: PriceFloors) -> None:
        self.spec, self.scenario = spec, spec.scenario
        self.prices, self.costs, self.catalog = prices, prices.costs, prices.costs.catalog
        self.hardware = Hardware(spec, self.costs)
        self.floor = Floor(spec.scenario.site, self.hardware.system)
        self.builder = CandidateBuilder(self.hardware, self.floor, prices)
        self.delivery = Delivery(self.hardware, self.floor, self.costs)
        self.borders = Borders(self.hardware, prices) if spec.site and spec.network == BACK_END else None
        self.roots = Tree(self.hardware, self.floor, prices, self.builder, self.delivery, self.borders).roots()

    @property
    def name(self) -> str:
        kind = self.catalog.networks.get(self.spec.network) if self.spec.network != BACK_END else None
        return ": ".join(filter(None, (self.spec.site, kind.name if kind else "Back end")))


def spaces_of(
    scenario: Scenario,
    catalog: Catalog,
    offers: Sequence[Offer] = (),
    share_penalties: Mapping[str, float] | None = None,
) -> tuple[DesignSpace, ...]:
    """Of each fabric of a resolved scenario, on one cost model."""
    prices = PriceFloors(CostModel(scenario, with_own_rows(catalog, scenario), offers), share_penalties)
    return tuple(DesignSpace(spec, prices) for spec in fabrics_of(scenario, catalog))
