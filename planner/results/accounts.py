"""Where a plan's money and power go: by kind, fabric, phase, tier and year."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from planner.costing.cost_model import discount_factors
from planner.results.plan import Line, Plan, solved

# Kinds of part whose subscriptions are a recurring cost of their own.
OWN_COSTS = {"lease": "leases", "staffing": "staffing"}
# The plan states each yearly cost as a whole. A line bears it in proportion to this.
_SHARED_BY: dict[str, Callable[[Line], float]] = {
    "energy": lambda line: line.installed * line.unit_power_w,
    "support": lambda line: line.upkeep_base * line.supported,
    "licences": lambda line: line.ordered * line.yearly_price * (line.category not in OWN_COSTS),
    "replacement": lambda line: line.upkeep_base * line.wears_out,
    "rack_space": lambda line: line.installed * line.unit_power_w,
    "leases": lambda line: line.ordered * line.yearly_price * (line.category == "lease"),
    "staffing": lambda line: line.ordered * line.yearly_price * (line.category == "staffing"),
}


@dataclass(frozen=True)
class Account:
    """What some of a plan's lines cost and draw."""

    lines: Sequence[Line]
    # Of each year, from day one.
    discount_factors: list[float]
    # Each yearly cost, for one unit of what it is shared by.
    yearly_rates: dict[str, float]
    exchange_rate: float

    def having(self, field: str, *values: object) -> "Account":
        return replace(self, lines=[line for line in self.lines if getattr(line, field) in values])

    @property
    def capex(self) -> float:
        return sum(line.total_price for line in self.lines) * self.exchange_rate

    @property
    def watts(self) -> float:
        return sum(line.installed * line.unit_power_w for line in self.lines)

    @property
    def present_capex(self) -> float:
        return sum(self.having("year", year).capex * factor for year, factor in enumerate(self.discount_factors))

    def present_cost(self, kind: str) -> float:
        """Of one recurring cost. A line bears it from the year after it is bought."""
        units = sum(_SHARED_BY[kind](line) * sum(self.discount_factors[line.year + 1 :]) for line in self.lines)
        return units * self.yearly_rates[kind] * self.exchange_rate

    @property
    def tco(self) -> float:
        return self.present_capex + sum(map(self.present_cost, _SHARED_BY))

    def cumulative_cost(self) -> list[float]:
        """Present value spent by the end of each year, from day one: the TCO, were that year the last."""
        factors = self.discount_factors
        return [replace(self, discount_factors=factors[: year + 1]).tco for year in range(len(factors))]


def account_of(plan: Plan, exchange_rate: float = 1.0) -> Account:
    yearly = solved(plan)[1].yearly
    rates = {kind: getattr(yearly, kind) / (sum(map(units, plan.lines)) or 1) for kind, units in _SHARED_BY.items()}
    return Account(plan.lines, [1.0, *discount_factors(plan.scenario.finance)], rates, exchange_rate)


def by_tier(plan: Plan, figure: Callable[[Account], float]) -> dict[str, float]:
    """A part's spares are shared out as its installed units are."""
    whole, sums = account_of(plan), defaultdict[str, float](float)
    for use in plan.usage:
        lot = whole.having("lot", use.lot)
        sums[use.tier] += figure(lot) * use.installed / (sum(line.installed for line in lot.lines) or 1)
    return sums
