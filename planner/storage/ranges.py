"""Gives a plan that was saved without a likely range one.

It is apart from the other migrations, as it needs the cost model.
"""

import math

from planner.accounting.price_risk import PriceRisk, cost_for, with_ranges
from planner.inputs.catalog.parts import Part
from planner.inputs.catalog.tables import load_catalog
from planner.results.plan import Alternative, Plan, Totals


def with_missing_ranges(plan: Plan) -> Plan:
    totals = plan.totals
    if not totals or totals.capex_range:
        return plan
    alternatives = tuple(_with_chance(alternative, totals, plan.scenario.objective) for alternative in plan.rivals)
    risk = PriceRisk(plan.lines, plan.scenario, _parts_with_sources(plan))
    return plan.model_copy(update={"totals": with_ranges(totals, risk), "rivals": alternatives})


def _parts_with_sources(plan: Plan) -> dict[str, Part]:
    """Saved parts may not say what their price was scaled from. The built-in part of the same price does."""
    parts = dict(load_catalog().parts)
    for key, saved in plan.parts.parts.items():
        if key not in parts or parts[key].price_usd != saved.price_usd:
            parts[key] = saved
    return parts


def _with_chance(alternative: Alternative, totals: Totals, objective: str) -> Alternative:
    """The alternative with its chance of costing less.

    Its bill was not saved, so its gap is assumed to be logistic, with the saved uncertainty as its likely range.
    """
    if alternative.capex is None or alternative.tco is None or alternative.uncertainty is None:
        return alternative
    idle = totals.idle_cost if alternative.idle_cost is None else alternative.idle_cost
    own = cost_for(objective, totals.capex, totals.tco, totals.idle_cost)
    extra = cost_for(objective, alternative.capex, alternative.tco, idle) - own
    if not alternative.uncertainty:
        return alternative.model_copy(update={"chance_cheaper": float(extra < 0)})
    chance = (1 - math.tanh(math.log(3) * extra / alternative.uncertainty)) / 2
    return alternative.model_copy(update={"chance_cheaper": round(chance, 3)})
