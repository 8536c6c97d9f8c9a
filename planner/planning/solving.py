"""The one loop from a problem to its proven plan. docs/architecture.md draws it.

The other networks are sized for reservations that follow from the plan itself. So the loop fits those to some designs,
prices these to have a whole plan early, proves the best plan for the same reservations, and goes round again only if
that plan needs others.
"""

import math
import time
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from planner.errors import InputError
from planner.families.candidate import Candidate
from planner.families.interface import Branch
from planner.optimise.best import first_designs, minimise, optimise, priced
from planner.optimise.problem import Problem, SolveOptions
from planner.optimise.proof import Proof
from planner.optimise.share_prices import with_share_prices
from planner.optimise.solution import Solution
from planner.planning.device_ports import managing_network
from planner.planning.limits import budgets_of, within
from planner.planning.reserved_capacity import (
    ReservedCapacity,
    approved_capacity,
    first_capacity,
    grouped_as_approved,
    needs_of,
    needs_reserved_capacity,
    ports_needed,
    with_capacity,
)

# After so many tries the reservations may only grow, which ends a search that would go to and fro.
_FREE_PROOFS = 3
_FREE_FITS = 8
_MOST_FITS = 60
# After this share of the time that is left, any designs and any reservations that cover them will do.
_SHARE_FOR_FITTING = 0.2
# A plan within this gap is good enough to show which reservations the best one needs.
_ROUGH_GAP = 0.01
# Ports that have grown to so many times their first count are feeding on themselves.
_RUNAWAY = 5


class _Fit(NamedTuple):
    """A problem on some reservations and, if there are any, designs for which those are enough."""

    problem: Problem
    given: ReservedCapacity
    designs: list[Candidate] | None
    needed: ReservedCapacity
    # Whether the reservations were made for just any designs, for lack of time.
    is_hurried: bool = False

    @property
    def as_answered(self) -> Problem:
        """The problem with the ports that its designs use, which a plan is built from."""
        return with_capacity(self.problem, self.given, self.needed.ports)


class _Answer(NamedTuple):
    """A plan whose reservations cover its needs or, with no solution, the bound that shows why there is none."""

    fit: _Fit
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
        fit = _Fit(grouped_as_approved(with_capacity(problem, approved)), approved, None, approved)
    else:
        fit = _fitted(problem, start, like, solve_options, may_shrink=True)
    while True:
        tried.append(fit.given)
        fit, known, proof = _round(fit, solve_options)
        if proof.is_infeasible and fit.is_hurried:
            # Better designs may need less, so this proves nothing.
            proof = Proof(None, 0.0, is_finished=False)
        if proof.is_infeasible and answers and not answers[-1].proof.is_finished and len(tried) < _MOST_FITS:
            # The better designs need what cannot be had, such as a length of cable that nobody quotes.
            fit = answers[-1].fit._replace(problem=_without(designs[0], answers[-1].fit.problem))
            continue
        if not proof.solution:
            return min(answers, key=lambda answer: answer.rank, default=_Answer(fit, proof))

        designs = [build.candidate for build in proof.solution.builds]
        needed = fit.needed if designs == fit.designs else needs_of(fit.problem, designs, fit.given)
        if is_covered := fit.given.cover(needed):
            answers.append(_Answer(fit._replace(designs=designs, needed=needed), proof))
        elif known:
            answers.append(_Answer(fit, replace(proof, solution=known, is_finished=False)))
        may_shrink = len(tried) < _FREE_PROOFS and needed not in tried
        if needed == fit.given or (is_covered and not may_shrink):
            break
        if answers and (solve_options.seconds_left <= 0 or len(tried) >= _MOST_FITS):
            break

        before = fit
        fit = _fitted(
            before.problem, needed if may_shrink else before.given.at_least(needed), designs, solve_options, may_shrink
        )
        if fit.given in tried and is_covered:
            break
        if fit.given in tried:
            fit = _fitted(before.problem, before.given.at_least(needed), designs, solve_options, may_shrink=False)
        if len(tried) >= _MOST_FITS and not answers:
            raise _outgrown(problem)
    return min(answers, key=lambda answer: answer.rank)


def _round(fit: _Fit, solve_options: SolveOptions) -> tuple[_Fit, Solution | None, Proof]:
    """Gives a first plan that the reservations cover, with its fit, and the best plan for the same reservations."""
    known = _first_plan(fit.problem, fit.designs, solve_options) if fit.designs else None
    problem = with_share_prices(fit.problem, solve_options.deadline)
    if known is None and problem.is_slow_to_close:
        # The first designs break a limit. A close proof would be wasted if its plan needed other reservations.
        rough = minimise(problem, replace(solve_options, gap=max(solve_options.gap, _ROUGH_GAP)))
        if rough.solution is None:
            return fit, None, rough
        designs = [build.candidate for build in rough.solution.builds]
        needed = needs_of(fit.problem, designs, fit.given)
        if not fit.given.cover(needed):
            return fit, None, replace(rough, is_finished=False)
        fit = fit._replace(designs=designs, needed=needed)
        known = rough.solution
    if known and known.has_exact_award:
        solve_options.before_proving(fit.as_answered, known)
    return fit, known, optimise(problem, solve_options, known)


def _first_plan(problem: Problem, designs: list[Candidate], solve_options: SolveOptions) -> Solution | None:
    """Half of the time is kept for the proof, whose bound gives the gap, unless that would leave no plan at all."""
    first_half = replace(solve_options, deadline=solve_options.halfway)
    if (plan := priced(problem, designs, first_half)) or first_half.seconds_left > 0:
        return plan
    return priced(replace(problem, gap=_ROUGH_GAP), designs, solve_options.with_the_reserve)


def _without(back_end: Candidate, problem: Problem) -> Problem:
    """Rules out every back end with the racks of this one, as they leave the other networks the same routes and ports."""
    racks = back_end.any_layout.racks

    def admits(branch: Branch) -> bool:
        return problem.admits(branch) and not (branch.candidate and branch.candidate.any_layout.racks == racks)

    return replace(problem, admits=admits)


def _fitted(
    problem: Problem,
    given: ReservedCapacity,
    like: list[Candidate] | None,
    solve_options: SolveOptions,
    may_shrink: bool,
) -> _Fit:
    """Changes the reservations until they are what the first designs need. This takes no MILP."""
    hurry_at = time.monotonic() + _SHARE_FOR_FITTING * solve_options.seconds_left
    fit = _fitted_by(hurry_at, problem, given, like, solve_options, may_shrink)
    if fit.is_hurried and not fit.designs:
        # A poor back end can leave routes that no cable reaches.
        return _fitted_by(math.inf, problem, given, like, solve_options, may_shrink)._replace(is_hurried=True)
    return fit


def _fitted_by(
    hurry_at: float,
    problem: Problem,
    given: ReservedCapacity,
    like: list[Candidate] | None,
    solve_options: SolveOptions,
    may_shrink: bool,
) -> _Fit:
    """After the time ``hurry_at``, any designs will do."""
    tried: list[ReservedCapacity] = []
    is_hurried = False
    for round_number in count():
        solve_options.progress("Sizing the other networks for their ports and routes")
        problem = with_capacity(problem, given)
        if not (designs := first_designs(problem, solve_options.with_the_reserve, like, hurry_at)):
            if (
                len(tried) > 1
                and sum(given.ports) > _RUNAWAY * sum(tried[1].ports) > 0
                and solve_options.seconds_left > 0
            ):
                raise _outgrown(problem)
            return _Fit(problem, given, None, given, is_hurried)
        is_hurried = time.monotonic() > hurry_at
        like = designs if like or is_hurried else None
        tried.append(given)
        # Routes are measured only once the ports are right, as each change of ports changes the hosts.
        needed = given._replace(ports=ports_needed(problem, designs))
        may_shrink = may_shrink and round_number < _FREE_FITS and not is_hurried
        if needed == given or (given.cover(needed) and (not may_shrink or needed in tried)):
            needed = needs_of(problem, designs, given)
        may_shrink = may_shrink and needed not in tried
        if given.cover(needed) and not may_shrink:
            break
        if round_number == _MOST_FITS:
            raise _outgrown(problem)
        given = needed if may_shrink else given.at_least(needed)
    return _Fit(problem, given, designs, needed, is_hurried)


def _outgrown(problem: Problem) -> InputError:
    scenario = problem.space.costs.scenario
    name = managing_network(scenario) or next(iter(scenario.networks))
    return InputError(
        f"{scenario.name}: networks.{name}: each of its switches, with the PDUs of its rack, takes about as many ports as "
        f"it gives; lower networks.{name}.pdus_per_rack or fabric.spare_leaf_ports"
    )


def _frugal(problem: Problem, solve_options: SolveOptions) -> _Answer | None:
    """Starts again from the plan that uses least of a budget, which may have failed only for the ports of too many
    switches.
    """
    budgets, answer = budgets_of(problem.spaces), None
    for metric in dict.fromkeys(budget.metric for budget in budgets):
        unlimited = within(replace(problem, objective=metric, ceiling=math.inf), [])
        least = _settled(unlimited, first_capacity(problem), None, solve_options)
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
            return _Answer(fit, Proof(frugal, bound))
    return answer


def _is_within(solution: Solution, problem: Problem) -> bool:
    is_low_enough = solution.figures[problem.objective] <= problem.ceiling
    return bool(is_low_enough and all(budget.is_kept_by(solution) for budget in budgets_of(problem.spaces)))
