"""One solve: what the MILP chooses from some slates."""

import math
from typing import NamedTuple

from planner.costing.metrics import tolerance
from planner.families.sketch import Sketch
from planner.optimise.milp.solver import solve
from planner.optimise.milp.variables import Milp, Solution
from planner.optimise.question import Effort, Question, SolverName


class Choice(NamedTuple):
    """A plan, or by fabric the sketches that did better than any plan. ``bound`` holds for all that was on the slates."""

    solution: Solution | None
    sketches: dict[int, Sketch]
    bound: float


def choose(
    milp: Milp, question: Question, effort: Effort, known: Solution | None = None, ceiling: float = math.inf
) -> Choice:
    # On a budget of hundreds of millions even SCIP's least tolerance can pass a plan that is a few cents over.
    solvers: list[SolverName] = [question.solver(effort), "highs"]
    for solver in dict.fromkeys(solvers):
        values, bound = solve(milp.problem, solver, effort.seconds_left, ceiling, milp.likely(known))
        found = milp.solution(values)
        if not found or all(found.figures[metric] <= cap + 2 * tolerance(cap) for metric, cap in question.caps.items()):
            return Choice(found, milp.sketched(values) if bound <= ceiling else {}, bound)
    return Choice(None, {}, bound)
