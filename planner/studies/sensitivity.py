"""How the best plan moves when each assumption is off, found by solving again."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from operator import attrgetter

from planner import phrases
from planner.accounting.accounts import account_of
from planner.inputs.catalog.parts import Category
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.schema import Scenario
from planner.results.plan import Plan
from planner.results.points import Sensitivity, Swing
from planner.studies.break_even import by_cost, optics_break_evens, technology_break_evens
from planner.studies.runner import Runner

_PRICES: dict[Category, str] = {
    "switch": "Switch prices",
    "transceiver": "Transceiver prices",
    "cable": "Cable prices",
    "nic": "NIC prices",
}
_RATE_SWING = 0.5
# With the most that each is raised to.
_RATES = {
    "electricity_price": ("Electricity price", math.inf),
    "discount_rate": ("Discount rate", 1.0),
    "support_rate": ("Support rate", 1.0),
}
_IF_SET = {"tax_rate": ("Tax rate", 0.9), "residual_value": ("Residual value", 0.9), "lease.rate": ("Lease rate", 0.9)}

_Case = tuple[str, Scenario]


def _price_cases(scenario: Scenario, plan: Plan, kind: Category) -> list[_Case]:
    """The catalog's prices of one kind, at both ends of the likely range that most of the plan's spend on them has."""
    finance, spend = scenario.finance, account_of(plan).having("category", kind)
    is_estimated = spend.having("evidence", "estimate").capex > spend.having("evidence", "reported").capex
    spread = finance.uncertainty.estimate if is_estimated else finance.uncertainty.reported
    key, now = f"finance.catalog_price_factors.{kind}", finance.catalog_price_factors.get(kind, 1.0)
    return [(f"{factor - 1:+.0%}", changed(scenario, {key: now * factor})) for factor in (1 / (1 + spread), 1 + spread)]


def _factors(scenario: Scenario, plan: Plan) -> Iterator[tuple[str, list[_Case]]]:
    finance = scenario.finance
    has_quotes = any(line.evidence in ("quoted", "forecast") for line in plan.lines)
    for kind, label in _PRICES.items():
        yield f"{label} without a quote" if has_quotes else label, _price_cases(scenario, plan, kind)
    price = partial(phrases.unit_money, currency=finance.currency, places=3)
    for key, (label, most) in (
        _RATES | {key: each for key, each in _IF_SET.items() if attrgetter(key)(finance)}
    ).items():
        now = attrgetter(key)(finance)
        shown: Callable[[float], str] = price if key.endswith("price") else "{:.1%}".format
        rates = [min(max(most, now), now * (1 + by)) for by in (-_RATE_SWING, _RATE_SWING)]
        yield label, [(shown(rate), changed(scenario, {f"finance.{key}": rate})) for rate in rates]


def sensitivity(scenario: Scenario, runner: Runner) -> Sensitivity | Plan:
    """Solves each case of a sensitivity study. If the base case is infeasible, there is only its plan to give."""
    scenario = by_cost(scenario, runner)
    runner.progress("Planning the base case")
    plan = runner.plan(scenario, with_alternatives=True)
    if plan.status == "infeasible":
        return plan
    factors = dict(_factors(scenario, plan))
    points = iter(runner.points([case for cases in factors.values() for _, case in cases], "Varying the assumptions"))
    swings = [Swing(label, (low[0], high[0]), (next(points), next(points))) for label, (low, high) in factors.items()]
    base = plan.solver.objective or 0.0
    swings.sort(key=lambda swing: -sum(abs((case.objective or base) - base) for case in swing.cases))
    optics = optics_break_evens(scenario, runner) if len(set(scenario.fabric.optics)) > 1 else ()
    return Sensitivity(plan, swings, [*optics, *technology_break_evens(scenario, runner)])
