"""Where a plan's money and power go: by kind, fabric, phase, tier and year."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import accumulate
from typing import Literal, get_args

import numpy as np

from planner.costing.cost_model import discount_factors, energy_per_watt_year, space_per_watt_year
from planner.costing.financing import Adjustment, adjustments, lease_cost, present_price, share_due, without_lease
from planner.inputs.catalog.parts import ServiceCategory
from planner.inputs.scenario.schema import Finance
from planner.results.plan import Line, Plan, Usage, Yearly, solved

# Kinds of part whose subscriptions are a recurring cost of their own.
OWN_COSTS = {"lease": "leases", "staffing": "staffing"}


def _yearly_costs(line: Line, age: int, finance: Finance) -> dict[str, float]:
    """What a line costs in a year of its life, counted from 1. Equipment bears its own support."""
    costs = dict.fromkeys(Yearly.model_fields, 0.0)
    if age < 1 or not line.is_part:
        return costs
    due = share_due(age, line.paid_years)
    watts = line.installed * line.unit_power_w
    costs["energy"] = watts * energy_per_watt_year(finance)
    costs["rack_space"] = watts * space_per_watt_year(finance)
    costs[OWN_COSTS.get(line.category, "licences")] = line.ordered * line.yearly_price * due
    if line.supported:
        costs["support"] = finance.support_rate * (line.net_value * due + line.owned * line.owned_value)
    if line.wears_out:
        costs["replacement"] = finance.failure_rate * line.upkeep_base
    return costs


@dataclass(frozen=True)
class Account:
    """What some of a plan's lines cost and draw."""

    lines: Sequence[Line]
    finance: Finance
    exchange_rate: float = 1.0

    @property
    def discount_factors(self) -> list[float]:
        """The discount factor of each year, from day one."""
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

    def in_year(self, year: int) -> dict[str, float]:
        """Each recurring cost. A line bears them from the year after it is bought."""
        by_line = [_yearly_costs(line, year - line.year, self.finance) for line in self.lines]
        return {kind: sum(costs[kind] for costs in by_line) * self.exchange_rate for kind in Yearly.model_fields}

    @cached_property
    def flows(self) -> dict[str, list[float]]:
        """The cash flows by year: each recurring cost, then what the lease, the sale and tax add to those and to capex."""
        by_year = [self.in_year(year) for year in range(self.finance.years + 1)]
        running = {kind: [costs[kind] for costs in by_year] for kind in Yearly.model_fields}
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
        return replace(self, finance=without_lease(self.finance))


def is_hardware(line: Line) -> bool:
    """What can be sold again.

    A discount counts too, as it lowers what the hardware cost, and so does a cancellation.
    """
    return bool(line.cancels) or line.category not in (*get_args(ServiceCategory), "support", "fee")


def account_of(plan: Plan, exchange_rate: float = 1.0) -> Account:
    solved(plan)
    return Account(plan.lines, plan.scenario.finance, exchange_rate)


def by_tier(plan: Plan, figure: Literal["capex", "watts"]) -> dict[str, float]:
    """A part's spares are shared out as its new units are."""
    whole, sums = account_of(plan), defaultdict[str, float](float)

    def units(each: Line | Usage) -> int:
        return each.installed - each.standing * (figure == "capex")

    for use in plan.usage:
        lot = whole.having("lot", use.lot)
        sums[use.tier] += getattr(lot, figure) * units(use) / (sum(map(units, lot.lines)) or 1)
    return sums


def costs_that_follow_price(lines: Iterable[Line], finance: Finance) -> Iterator[float]:
    """For each line, the part of the TCO that is in proportion to the price of its ordered units.

    This is the ``tco`` of its account less energy and owned units, but quick enough for every line of every
    alternative.
    """
    factors = discount_factors(finance)

    @cache
    def of_price(year: int, hardware: bool) -> float:
        return present_price(finance, year, hardware) + lease_cost(finance, year)

    @cache
    def of_yearly_charge(year: int, paid_years: float) -> float:
        due = (share_due(age, paid_years) * factor for age, factor in enumerate(factors[year:], 1))
        return sum(due) * (1 - finance.tax_rate)

    for line in lines:
        cost = line.total_price * of_price(line.year, is_hardware(line))
        if line.is_part:
            support = finance.support_rate * line.net_value if line.supported else 0.0
            cost += (line.ordered * line.yearly_price + support) * of_yearly_charge(line.year, line.paid_years)
        if line.is_part and line.wears_out:
            cost += finance.failure_rate * line.net_value * of_yearly_charge(line.year, 0.0)
        yield cost
