"""Where a plan's money and power go: by kind, fabric, phase, tier, year and supplier, and how sure its prices are."""

import datetime as dt
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from planner.costing.cost_model import discount_factors
from planner.inputs.scenario.schema import Finance
from planner.results.plan import Line, Plan, Usage, solved

NOT_QUOTED = "No quote"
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


def by_tier(plan: Plan, figure: Literal["capex", "watts"]) -> dict[str, float]:
    """A part's spares are shared out as its new units are."""
    whole, sums = account_of(plan), defaultdict[str, float](float)

    def units(each: Line | Usage) -> int:
        return each.installed - each.standing * (figure == "capex")

    for use in plan.usage:
        lot = whole.having("lot", use.lot)
        sums[use.tier] += getattr(lot, figure) * units(use) / (sum(map(units, lot.lines)) or 1)
    return sums


class Schedule(NamedTuple):
    """The line with the longest lead time, and the last day to order if the scenario says when parts are needed."""

    line: Line
    weeks: float
    order_by: dt.date | None


def supplier_of(line: Line) -> str:
    return line.supplier or NOT_QUOTED


def spend_by_supplier(lines: Iterable[Line]) -> dict[str, float]:
    """Capex, from the largest supplier down. What nobody quoted comes last."""
    spend: dict[str, float] = {}
    for line in lines:
        if line.ordered:
            spend[supplier_of(line)] = spend.get(supplier_of(line), 0.0) + line.total_price
    return dict(sorted(spend.items(), key=lambda item: (item[0] == NOT_QUOTED, -item[1])))


def schedule(lines: Iterable[Line], need_by: dt.date | None) -> Schedule | None:
    """Of the first phase."""
    known = [line for line in lines if line.ordered and line.phase == 1 and line.lead_time_weeks is not None]
    if not known:
        return None
    slowest = max(known, key=lambda line: (line.lead_time_weeks, line.total_price))
    weeks = slowest.lead_time_weeks or 0.0
    days = math.ceil(round(weeks * 7, 6))
    return Schedule(slowest, weeks, need_by and dt.date.fromordinal(max(1, need_by.toordinal() - days)))


def price_swings(lines: Iterable[Line], finance: Finance, exchange_rate: float = 1.0) -> dict[str, float]:
    """How far the spend on each part may be off."""
    swings: dict[str, float] = defaultdict(float)
    for line in lines:
        swings[line.id] += line.total_price * exchange_rate * getattr(finance.uncertainty, line.evidence, 0.0)
    return swings


def spread(one: Mapping[str, float], other: Mapping[str, float]) -> float:
    """Parts that both designs buy cancel out. The rest are taken to err independently: the root of the sum of squares."""
    return math.hypot(*(one.get(part, 0.0) - other.get(part, 0.0) for part in sorted({*one, *other})))
