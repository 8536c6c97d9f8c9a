"""One solve: what the MILP chooses from some candidate sets."""

import math
from typing import NamedTuple

from planner.costing.metrics import tolerance
from planner.families.relaxation import SubtreeRelaxation
from planner.optimise.milp.solver import Effort, Hints, solve
from planner.optimise.milp.variables import Milp
from planner.optimise.problem import Problem, SolveOptions, SolverName
from planner.optimise.solution import Solution


class Choice(NamedTuple):
    """A plan, or by fabric the relaxations that did better than any plan. ``bound`` holds for all that was on the candidate sets."""

    solution: Solution | None
    relaxations: dict[int, SubtreeRelaxation]
    bound: float


def choose(
    milp: Milp,
    problem: Problem,
    solve_options: SolveOptions,
    known: Solution | None = None,
    ceiling: float = math.inf,
    allowed_gap: float = 0.0,
    effort: Effort = Effort.PROOF,
) -> Choice:
    # A ceiling below the known plan prunes as well as a start from that plan does, and saves a solve.
    likely = milp.likely(known) if known and known.figures[problem.objective] <= ceiling else []
    hints = Hints(
        likely=likely,
        decisive=milp.decisive,
        # A relaxation that wins only shows where to look, so its exact figure is not worth waiting for.
        sufficient=milp.relaxations,
    )
    # SCIP's tolerance lets a plan pass a limit by a millionth. A tighter one makes its cuts lose optima, so HiGHS decides.
    solvers: list[SolverName] = [solve_options.first_solver, "highs"]
    for solver in dict.fromkeys(solvers):
        values, bound = solve(milp.problem, solver, solve_options.seconds_left, ceiling, allowed_gap, hints, effort)
        found = milp.solution(values)
        if not found or (_keeps_limits(found, problem) and milp.has_earned_its_discounts(found, values)):
            return Choice(found, milp.relaxed(values) if bound <= ceiling else {}, bound)
    return Choice(None, {}, bound)


def _keeps_limits(found: Solution, problem: Problem) -> bool:
    uses = [(found.figures[metric], cap) for metric, cap in problem.caps.items()]
    uses += [(found.watts_at(site), cap) for site, cap in problem.site_watts.items()]
    return all(used <= cap + 2 * tolerance(cap) for used, cap in uses)
