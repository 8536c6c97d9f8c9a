"""Solves many scenarios, so that one that fails does not lose the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from planner.errors import InputError, OutOfTimeError, VerificationError
from planner.inputs.catalog import Catalog
from planner.inputs.offers import Quotes
from planner.inputs.scenario import Scenario
from planner.model.solver import SolverName
from planner.planning.planning import effort_for, make_plan
from planner.planning.quoting import quotes_of
from planner.results.plan import Plan
from planner.results.studies import Point, point_of


@dataclass(frozen=True)
class Runner:
    """``time_limit`` is for each solve."""

    catalog: Catalog
    solver: SolverName = "highs"
    time_limit: float | None = None
    progress: Callable[[str], None] = lambda _: None
    _quotes: dict[str, Quotes] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        effort_for(self.solver, self.time_limit)

    def quotes(self, scenario: Scenario) -> Quotes:
        """Read once for all the scenarios that share them."""
        finance = scenario.finance
        key = repr((scenario.prices, finance.currency, finance.exchange_rates, scenario.purchasing.order_date))
        if key not in self._quotes:
            self._quotes[key] = quotes_of(scenario, self.catalog)
        return self._quotes[key]

    def plan(self, scenario: Scenario, with_rivals: bool = False) -> Plan:
        quotes = self.quotes(scenario)
        return make_plan(scenario, self.catalog, effort_for(self.solver, self.time_limit), with_rivals, quotes).plan

    def points(self, scenarios: Sequence[Scenario], step: str) -> list[Point]:
        points = []
        for number, scenario in enumerate(scenarios, 1):
            self.progress(f"{step}: {number} of {len(scenarios)}")
            points.append(self._point(scenario))
        return points

    def _point(self, scenario: Scenario) -> Point:
        try:
            return point_of(self.plan(scenario))
        except (InputError, OutOfTimeError, VerificationError, RuntimeError) as error:
            return failed(error)


def failed(error: Exception) -> Point:
    return Point(status="failed", note=" ".join(str(error).split()))
