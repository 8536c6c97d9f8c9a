"""The least value of a figure, as ``plan`` would find it."""

from dataclasses import replace

from planner.optimise.best import minimise
from planner.optimise.problem import Problem, SolveOptions
from planner.optimise.proof import Proof
from planner.optimise.share_prices import with_share_prices
from planner.planning.reserved_capacity import needs_reserved_capacity
from planner.planning.solving import solve


def proved(problem: Problem, solve_options: SolveOptions) -> Proof:
    """Gives the proof, without the settling of ties where that can be left out."""
    if needs_reserved_capacity(problem.space.costs.scenario):
        return solve(problem, replace(solve_options, wants_exact_award=False))[1]
    return minimise(with_share_prices(problem, solve_options.deadline), solve_options)
