"""Prices the cap on a supplier's share into the search's bounds, which would otherwise ignore it and prune little."""

from dataclasses import replace

from planner.costing.metrics import Metric
from planner.model.formulation import formulate
from planner.model.milp import Column
from planner.model.solver import shadow_prices
from planner.topology.search import Question, Search
from planner.topology.shape import Shape
from planner.topology.space import DesignSpace

_MOST_ROUNDS = 8
# Short of 1 / cap, where the other suppliers' parts would be free.
_MOST_RELIEF = 0.9


def with_share_prices(question: Question, deadline: float) -> Question:
    """The same question on a space with tighter bounds. The prices are LP duals, found by column generation."""
    costs = question.space.costs
    if (cap := costs.scenario.limits.supplier_share) is None:
        return question
    objective = Metric.CAPEX if question.objective == Metric.CAPEX else Metric.TCO
    columns: dict[object, Column] = {}
    trial, best, best_bound = question, question, -float("inf")
    for _ in range(_MOST_ROUNDS):
        design = Search(replace(trial, objective=objective), deadline).next_design()
        if design is None:
            break
        if design.relaxation.bound > best_bound:
            best, best_bound = trial, design.relaxation.bound
        if (key := _identity(design.candidate.shape)) in columns:
            break
        columns[key] = Column.whole(design.candidate)
        milp = formulate(list(columns.values()), costs, objective, question.caps)
        for number, row in enumerate(milp.share_rows.values()):
            excess = milp.amount(f"excess_{number}")
            milp.problem.get_constraint_by_name(row).addInPlace(-excess)
            milp.problem.objective += _MOST_RELIEF / cap * excess
        prices = shadow_prices(milp.problem, milp.share_rows.values())
        if not prices or not any(prices):
            break
        scale = min(1.0, _MOST_RELIEF / (cap * sum(prices)))
        penalties = {holder: price * scale for holder, price in zip(milp.share_rows, prices, strict=True)}
        trial = replace(question, space=DesignSpace(costs.scenario, costs.catalog, costs.offers, penalties))
    return best


def _identity(shape: Shape) -> str:
    """The same for one design in two spaces."""
    return repr((shape.tiers, shape.rank))
