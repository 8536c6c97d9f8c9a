"""One solve: what the MILP chooses from some slates."""

import math
from typing import NamedTuple

from planner.costing.metrics import tolerance
from planner.families.sketch import Sketch
from planner.optimise.milp.solver import Hints, solve
from planner.optimise.milp.variables import Milp
from planner.optimise.question import Effort, Question, SolverName
from planner.optimise.solution import Solution


class Choice(NamedTuple):
    """A plan, or by fabric the sketches that did better than any plan. ``bound`` holds for all that was on the slates."""

    solution: Solution | None
    sketches: dict[int, Sketch]
    bound: float


def choose(
    milp: Milp,
    question: Question,
    effort: Effort,
    known: Solution | None = None,
    ceiling: float = math.inf,
    leeway: float = 0.0,
) -> Choice:
    hints = Hints(
        # A cutoff below the known plan prunes as well as a start does, and saves a solve.
        likely=milp.likely(known) if known and known.figures[question.objective] <= ceiling else [],
        decisive=milp.decisive,
        # A sketch that wins only shows where to look, so its exact figure is not worth waiting for.
        sufficient=milp.sketches,
    )
    # SCIP's tolerance lets a plan pass a limit by a millionth. A tighter one makes its cuts lose optima, so HiGHS decides.
    solvers: list[SolverName] = [effort.first_solver, "highs"]
    for solver in dict.fromkeys(solvers):
        values, bound = solve(milp.problem, solver, effort.seconds_left, ceiling, leeway, hints)
        found = milp.solution(values)
        if not found or (_keeps_limits(found, question) and milp.has_earned_its_discounts(found, values)):
            return Choice(found, milp.sketched(values) if bound <= ceiling else {}, bound)
    return Choice(None, {}, bound)


def _keeps_limits(found: Solution, question: Question) -> bool:
    uses = [(found.figures[metric], cap) for metric, cap in question.caps.items()]
    uses += [(found.watts_at(site), cap) for site, cap in question.site_watts.items()]
    return all(used <= cap + 2 * tolerance(cap) for used, cap in uses)
