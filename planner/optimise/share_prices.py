"""Prices the cap on a supplier's share into the search's bounds, which would otherwise ignore it and prune little."""

import math
from dataclasses import replace

from planner.costing.metrics import Metric
from planner.families.space import spaces_of
from planner.optimise.milp.formulation import formulate
from planner.optimise.milp.solver import shadow_prices
from planner.optimise.milp.variables import CandidateSet, Contender
from planner.optimise.problem import Problem
from planner.optimise.search import Search, by_fabric

_MOST_ROUNDS = 8
# Short of 1 / cap, where the other suppliers' parts would be free.
_MOST_RELIEF = 0.9


def with_share_prices(problem: Problem, deadline: float) -> Problem:
    """The same problem on spaces with tighter bounds. The prices are LP duals, found by column generation."""
    costs = problem.space.costs
    # Units on order can cost nothing more, and the relief would take their price below zero.
    if (cap := costs.scenario.limits.supplier_share) is None or costs.quotes.baseline:
        return problem
    objective = Metric.CAPEX if problem.objective == Metric.CAPEX else Metric.TCO
    # By rank, which is the same for one design in two spaces.
    known: list[dict[str, Contender]] = [{} for _ in problem.spaces]
    spaces, best, best_bound = problem.spaces, problem, -math.inf
    for _ in range(_MOST_ROUNDS):
        trial = replace(problem, spaces=spaces, objective=objective)
        designs = [design for each in by_fabric(trial, deadline) if (design := Search(each, deadline).next_design())]
        if len(designs) < len(spaces):
            break
        if (bound := sum(design.relaxation.bound for design in designs)) > best_bound:
            best, best_bound = replace(problem, spaces=spaces), bound
        before = sum(map(len, known))
        for own, (candidate, _) in zip(known, designs, strict=True):
            own.setdefault(repr(candidate.shape.rank), Contender.whole(candidate))
        if sum(map(len, known)) == before or not (penalties := _duals(known, trial, cap)):
            break
        spaces = spaces_of(costs.scenario, costs.catalog, costs.quotes, penalties, costs)
    return best


def _duals(known: list[dict[str, Contender]], problem: Problem, cap: float) -> dict[str, float]:
    milp = formulate([CandidateSet(list(own.values())) for own in known], problem)
    for number, row in enumerate(milp.share_rows.values()):
        excess = milp.amount(f"excess_{number}")
        milp.problem.get_constraint_by_name(row).addInPlace(-excess)
        milp.problem.objective += _MOST_RELIEF / cap * excess
    prices = shadow_prices(milp.problem, milp.share_rows.values())
    if not prices or not any(prices):
        return {}
    scale = min(1.0, _MOST_RELIEF / (cap * sum(prices)))
    return {holder: price * scale for holder, price in zip(milp.share_rows, prices, strict=True)}
