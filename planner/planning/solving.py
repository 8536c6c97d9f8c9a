"""The one loop from a problem to its proven plan. docs/architecture.md draws it.

The other networks are sized for reservations that follow from the plan itself. So the loop fits those to some designs,
prices these to have a whole plan early, proves the best plan for the same reservations, and goes round again only if
that plan needs others.
"""

import math
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from planner.costing.bounds import MONEY
from planner.families.candidate import Candidate
from planner.families.interface import Branch
from planner.optimise.best import minimise, optimise, priced
from planner.optimise.milp.solver import Effort
from planner.optimise.problem import Problem, SolveOptions
from planner.optimise.proof import Proof
from planner.optimise.share_prices import with_share_prices
from planner.optimise.solution import Solution
from planner.optimise.ties import with_exact_award
from planner.planning.fitting import MOST_FITS, Fit, fitted, outgrown
from planner.planning.limits import budgets_of, within
from planner.planning.reserved_capacity import (
    ReservedCapacity,
    approved_capacity,
    first_capacity,
    grouped_as_approved,
    needs_of,
    needs_reserved_capacity,
    with_capacity,
)

# After so many tries the reservations may only grow, which ends a search that would go to and fro.
_FREE_PROOFS = 3
# A plan within this gap is good enough to show which reservations the best one needs.
_ROUGH_GAP = 0.01


class _Answer(NamedTuple):
    """A plan whose reservations cover its needs or, with no solution, the bound that shows why there is none."""

    fit: Fit
    proof: Proof

    @property
    def rank(self) -> tuple[bool, float]:
        """A proven plan comes before one that time cut short, and then the better one."""
        assert self.proof.solution
        value = float(self.proof.solution.figures[self.fit.problem.objective])
        return not self.proof.is_finished, round(value, 2)


def solve(problem: Problem, solve_options: SolveOptions) -> tuple[Problem, Proof]:
    """Solves a problem. It also returns the problem as it was answered, which the plan is built from."""
    if not needs_reserved_capacity(problem.space.costs.scenario):
        problem = with_share_prices(problem, solve_options.deadline)
        return problem, optimise(problem, solve_options)
    answer = _settled(problem, first_capacity(problem), None, solve_options)
    if answer.proof.is_infeasible:
        answer = _frugal(problem, solve_options) or answer
    return answer.fit.as_answered, answer.proof


def _settled(
    problem: Problem, start: ReservedCapacity, like: list[Candidate] | None, solve_options: SolveOptions
) -> _Answer:
    answers: list[_Answer] = []
    tried: list[ReservedCapacity] = []
    designs: list[Candidate] = []
    if approved := approved_capacity(problem):
        # Other reservations can be just as consistent, and would take other quantities.
        fit = Fit(grouped_as_approved(with_capacity(problem, approved)), approved, None, approved)
    else:
        fit = fitted(problem, start, like, solve_options, may_shrink=True)
    while True:
        fit, known, proof = _round(fit, solve_options, may_move_on=not (tried or approved))
        tried.append(fit.given)
        if proof.is_infeasible and fit.is_hurried:
            # Better designs may need less, so this proves nothing.
            proof = Proof(None, 0.0, is_finished=False)
        if proof.is_infeasible and answers and not answers[-1].proof.is_finished and len(tried) < MOST_FITS:
            # The better designs need what cannot be had, such as a length of cable that nobody quotes.
            fit = answers[-1].fit._replace(problem=_without(designs[0], answers[-1].fit.problem))
            continue
        if not proof.solution:
            return min(answers, key=lambda answer: answer.rank, default=_Answer(fit, proof))

        designs = proof.solution.designs
        needed = fit.needed if designs == fit.designs else needs_of(fit.problem, designs, fit.given)
        if is_covered := fit.given.cover(needed):
            answers.append(_Answer(fit._replace(designs=designs, needed=needed), proof))
        elif known:
            answers.append(_Answer(fit, replace(proof, solution=known, is_finished=False)))
        may_shrink = len(tried) < _FREE_PROOFS and needed not in tried
        if needed == fit.given or (is_covered and not may_shrink):
            break
        if answers and (solve_options.seconds_left <= 0 or len(tried) >= MOST_FITS):
            break

        before = fit
        fit = fitted(
            before.problem, needed if may_shrink else before.given.at_least(needed), designs, solve_options, may_shrink
        )
        if fit.given in tried and is_covered:
            break
        if fit.given in tried:
            fit = fitted(before.problem, before.given.at_least(needed), designs, solve_options, may_shrink=False)
        if len(tried) >= MOST_FITS and not answers:
            raise outgrown(problem)
    return min(answers, key=lambda answer: answer.rank)


def _round(fit: Fit, solve_options: SolveOptions, may_move_on: bool) -> tuple[Fit, Solution | None, Proof]:
    """Gives a first plan that the reservations cover, with its fit, and the best plan for the same reservations."""
    known = _first_plan(fit.problem, fit.designs, solve_options) if fit.designs else None
    problem = with_share_prices(fit.problem, solve_options.deadline)
    if known is None and problem.is_slow_to_close:
        # The first designs break a limit. A close proof would be wasted if its plan needed other reservations.
        rough = minimise(problem, replace(solve_options, gap=max(solve_options.gap, _ROUGH_GAP)))
        if rough.solution is None:
            return fit, None, rough
        designs = rough.solution.designs
        needed = needs_of(fit.problem, designs, fit.given)
        if not fit.given.cover(needed):
            return fit, None, replace(rough, is_finished=False)
        fit = fit._replace(designs=designs, needed=needed)
        known = rough.solution
    elif known:
        solve_options.before_proving(fit.as_answered, known)
    if known and may_move_on and problem.is_slow_to_close and solve_options.gap:
        return _following_better_plans(fit, problem, known, solve_options)
    return fit, known, optimise(problem, solve_options, known)


def _following_better_plans(
    fit: Fit, problem: Problem, known: Solution, solve_options: SolveOptions
) -> tuple[Fit, Solution, Proof]:
    """A round whose proof is given up as soon as a better plan needs other reservations. It then takes those."""

    @cache
    def needs(*designs: Candidate) -> ReservedCapacity:
        return fit.needed if list(designs) == fit.designs else needs_of(fit.problem, designs, fit.given)

    def is_covered(plan: Solution) -> bool:
        return fit.given.cover(needs(*plan.designs))

    proof = optimise(problem, replace(solve_options, is_worth_proving=is_covered), known)
    if proof.is_finished or solve_options.seconds_left <= 0 or not proof.solution or is_covered(proof.solution):
        return fit, known, proof
    designs = proof.solution.designs
    moved = fitted(fit.problem, needs(*designs), designs, solve_options, may_shrink=True)
    if moved.designs and (plan := _first_plan(moved.problem, moved.designs, solve_options)):
        solve_options.before_proving(moved.as_answered, plan)
        return moved, plan, optimise(with_share_prices(moved.problem, solve_options.deadline), solve_options, plan)
    return fit, known, optimise(problem, solve_options, known)


def _first_plan(problem: Problem, designs: list[Candidate], solve_options: SolveOptions) -> Solution | None:
    """Half of the time is kept for the proof, whose bound gives the gap, unless that would leave no plan at all."""
    first_half = replace(solve_options, deadline=solve_options.halfway)
    # Another plan may win, so the award is proven to the cent only at the end.
    if (plan := priced(problem, designs, first_half, Effort.BRIEF)) or first_half.seconds_left > 0:
        return plan
    return priced(replace(problem, gap=_ROUGH_GAP), designs, solve_options.with_the_reserve)


def _without(back_end: Candidate, problem: Problem) -> Problem:
    """Rules out every back end with the racks of this one, as they leave the other networks the same routes and ports."""
    racks = back_end.any_layout.racks

    def admits(branch: Branch) -> bool:
        return problem.admits(branch) and not (branch.candidate and branch.candidate.any_layout.racks == racks)

    return replace(problem, admits=admits)


def _frugal(problem: Problem, solve_options: SolveOptions) -> _Answer | None:
    """Starts again from the plan that uses least of a budget, which may have failed only for the ports of too many
    switches.
    """
    budgets, answer = budgets_of(problem.spaces), None
    for metric in dict.fromkeys(budget.metric for budget in budgets):
        unlimited = within(replace(problem, objective=metric, ceiling=math.inf), [])
        # Among the most frugal designs, a fairly cheap one will do.
        options = solve_options
        if solve_options.gap and metric not in MONEY:
            options = replace(solve_options, gap=_ROUGH_GAP, wants_exact_award=False)
        least = _settled(unlimited, first_capacity(problem), None, options)
        if not (frugal := least.proof.solution):
            break
        answer = _settled(
            replace(problem, spaces=least.fit.problem.spaces), least.fit.given, least.fit.designs, solve_options
        )
        if answer.proof.solution:
            return answer
        if _is_within(frugal, problem):
            fit = least.fit._replace(problem=replace(problem, spaces=least.fit.problem.spaces))
            bound = optimise(fit.problem, solve_options, frugal).bound
            return _Answer(fit, Proof(with_exact_award(frugal, fit.problem, solve_options), bound))
    return answer


def _is_within(solution: Solution, problem: Problem) -> bool:
    is_low_enough = solution.figures[problem.objective] <= problem.ceiling
    return bool(is_low_enough and all(budget.is_kept_by(solution) for budget in budgets_of(problem.spaces)))
