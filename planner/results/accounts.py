"""Where a plan's money and power go: by kind, fabric, phase, tier, year and supplier, and how sure its prices are."""

import datetime as dt
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple, get_args

import numpy as np

from planner.costing.cost_model import discount_factors
from planner.costing.financing import Adjustment, adjustments, present_price
from planner.inputs.catalog.parts import ServiceCategory
from planner.inputs.scenario.schema import Finance, Lease
from planner.results.plan import Line, Plan, Usage, solved

NOT_QUOTED = "No quote"
_WEEKS_PER_QUARTER = 13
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
    finance: Finance
    # Each yearly cost, for one unit of what it is shared by.
    yearly_rates: dict[str, float]
    exchange_rate: float

    @property
    def discount_factors(self) -> list[float]:
        """Of each year, from day one."""
        return [1.0, *discount_factors(self.finance)]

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

    def _running(self, kind: str) -> list[float]:
        """One recurring cost by year. A line bears it from the year after it is bought."""
        rate, years = self.yearly_rates[kind] * self.exchange_rate, range(self.finance.years + 1)
        return [rate * sum(_SHARED_BY[kind](line) for line in self.lines if line.year < year) for year in years]

    @cached_property
    def flows(self) -> dict[str, list[float]]:
        """By year: each recurring cost, and then what the lease, the sale and tax add to those and to capex."""
        running = {kind: self._running(kind) for kind in _SHARED_BY}
        added = {kind: np.zeros(self.finance.years + 1) for kind in get_args(Adjustment)}
        added["tax"] -= self.finance.tax_rate * np.sum(list(running.values()), axis=0)
        for line in self.lines if self.finance.is_adjusted else ():
            for kind, own in adjustments(self.finance, line.year, is_hardware(line)).items():
                added[kind] += np.array(own) * line.total_price * self.exchange_rate
        return running | {kind: own.tolist() for kind, own in added.items()}

    def present_cost(self, kind: str) -> float:
        return sum(amount * factor for amount, factor in zip(self.flows[kind], self.discount_factors, strict=True))

    @property
    def tco(self) -> float:
        return self.present_capex + sum(map(self.present_cost, self.flows))

    def cumulative_cost(self) -> list[float]:
        """Present value spent by the end of each year, from day one."""
        cash = (
            self.having("year", year).capex + sum(own)
            for year, own in enumerate(zip(*self.flows.values(), strict=True))
        )
        return list(accumulate(amount * factor for amount, factor in zip(cash, self.discount_factors, strict=True)))

    def as_if_bought(self) -> "Account":
        return replace(self, finance=self.finance.model_copy(update={"lease": Lease()}))


def is_hardware(line: Line) -> bool:
    """What can be sold again."""
    return line.category not in get_args(ServiceCategory)


def account_of(plan: Plan, exchange_rate: float = 1.0) -> Account:
    yearly = solved(plan)[1].yearly
    rates = {kind: getattr(yearly, kind) / (sum(map(units, plan.lines)) or 1) for kind, units in _SHARED_BY.items()}
    return Account(plan.lines, plan.scenario.finance, rates, exchange_rate)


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


def payment_quarters(plan: Plan) -> list[int]:
    """For each line, the quarter that it is delivered and paid in, counted from that of the first order.

    A phase is ordered as its year starts. What has no lead time, such as installation, goes with its last delivery.
    """
    start = plan.scenario.purchasing.order_date
    slowest = defaultdict[int, float](float)
    for line in plan.lines:
        slowest[line.phase] = max(slowest[line.phase], (line.lead_time_weeks or 0.0) * bool(line.ordered))

    def quarter(line: Line) -> int:
        weeks = slowest[line.phase] if line.lead_time_weeks is None or not line.ordered else line.lead_time_weeks
        if start is None:
            return 4 * line.year + int(weeks / _WEEKS_PER_QUARTER)
        day = start + dt.timedelta(days=min(math.ceil(weeks * 7), (dt.date.max - start).days))
        return 4 * (line.year + day.year - start.year) + (day.month - 1) // 3 - (start.month - 1) // 3

    return list(map(quarter, plan.lines))


def price_swings(
    lines: Iterable[Line], finance: Finance, objective: str, exchange_rate: float = 1.0
) -> dict[str, float]:
    """How far the spend on each part may be off: in capex if that is the objective, and else at present value."""
    swings: dict[str, float] = defaultdict(float)
    for line in lines:
        worth = 1.0 if objective == "capex" else present_price(finance, line.year, is_hardware(line))
        swings[line.id] += line.total_price * worth * exchange_rate * getattr(finance.uncertainty, line.evidence, 0.0)
    return swings


def spread(one: Mapping[str, float], other: Mapping[str, float]) -> float:
    """Parts that both designs buy cancel out. The rest are taken to err independently: the root of the sum of squares."""
    return math.hypot(*(one.get(part, 0.0) - other.get(part, 0.0) for part in sorted({*one, *other})))
