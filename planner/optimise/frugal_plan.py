"""A first plan for fabrics whose cheapest designs together break a limit that they share."""

import math
from collections.abc import Iterator
from dataclasses import replace

from planner.costing.metrics import Metric
from planner.families.candidate import Candidate
from planner.optimise.milp.choice import choose
from planner.optimise.milp.formulation import formulate
from planner.optimise.milp.variables import CandidateSet, Contender
from planner.optimise.problem import Problem, SolveOptions
from planner.optimise.search import Search
from planner.optimise.shortlist import RelaxedList, Shortlist
from planner.optimise.solution import Solution

# The ever smaller shares that a fabric may use of the range from its most frugal design to its cheapest.
_SHARES = 2 / 3, 1 / 3, 0.02
# A tighter limit may have no design at all, so the search for one gives up after so many steps.
_MOST_STEPS = 2000


def frugal_plan(
    problem: Problem, lists: list[Shortlist], solve_options: SolveOptions, allowed_gap: float
) -> Solution | None:
    """The best mix of the listed designs and some that use less of each limit. ``None`` proves nothing.

    It is tried only beside relaxations, which can meet a limit for many rounds before any listed designs do.
    """
    if not (lists[0].problem.caps and any(isinstance(each, RelaxedList) for each in lists)):
        return None
    candidate_sets = []
    for each in lists:
        designs = dict.fromkeys(listed.candidate for listed in each.listed)
        # A design that is wired link by link takes too long to search for again.
        if each.problem.space.has_tight_bounds:
            for metric in each.problem.caps:
                designs |= dict.fromkeys(_using_less(metric, each, solve_options))
        candidate_sets.append(CandidateSet([Contender.useful(design) for design in designs]))
    return choose(formulate(candidate_sets, problem), problem, solve_options, allowed_gap=allowed_gap).solution


def _using_less(metric: Metric, shortlist: Shortlist, solve_options: SolveOptions) -> Iterator[Candidate]:
    """The fabric's design that uses least of a limit, and its cheapest designs under some tighter limits."""

    def first(problem: Problem, most_steps: float) -> Candidate | None:
        found = Search(problem, solve_options.deadline).next_design(most_steps=most_steps)
        return found.candidate if found else None

    alone = shortlist.problem
    if not (most_frugal := first(replace(alone, objective=metric), math.inf)):
        return
    yield most_frugal
    least = float(most_frugal.least[metric])
    most = used = float(shortlist.listed[0].candidate.least[metric])
    for share in _SHARES:
        cap = least + share * (most - least)
        if cap < used and (design := first(replace(alone, caps={**alone.caps, metric: cap}), _MOST_STEPS)):
            used = float(design.least[metric])
            yield design
