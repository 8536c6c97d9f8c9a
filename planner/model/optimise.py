"""Widens the MILP's list of designs until nothing left out of it could do better."""

import math
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from planner.costing.metrics import Caps, Metric, tolerance
from planner.model.formulation import formulate
from planner.model.milp import Column, Milp, Solution
from planner.model.solver import Effort, solve
from planner.model.ties import break_ties
from planner.topology.search import Listed, Question, Search
from planner.topology.shortlist import Shortlist, by_fabric

OPTIMALITY_GAP = 1e-6
_FIRST_DESIGNS = 4
_GROWTH = 4
_BATCH = 64
_MOST_DIVES = 20


@dataclass(frozen=True)
class Outcome:
    """``bound`` holds for the whole design space. It is infinite when no design meets the limits."""

    solution: Solution | None
    bound: float
    milp: Milp | None = None
    # For each fabric, the designs and options that could equal the solution, if the search was told to find them all.
    ties: list[list[Column]] = field(default_factory=list)


def optimise(question: Question, effort: Effort) -> Outcome:
    """The best plan. Ties go to TCO, then to fewer switches, then to catalog ids."""
    objective = question.objective
    first = minimise(question, effort, find_ties=objective == Metric.TCO)
    if first.solution is None:
        return first
    cheapest = first
    if objective != Metric.TCO:
        least = min(question.caps.get(objective, math.inf), float(first.solution.figures[objective]))
        question = replace(question, objective=Metric.TCO, caps={**question.caps, objective: least})
        cheapest = minimise(question, effort, find_ties=True)
    if cheapest.solution is None:
        return first
    if not cheapest.ties:
        return replace(first, solution=cheapest.solution)
    return replace(first, solution=break_ties(cheapest.solution, cheapest.ties, question, effort))


def minimise(question: Question, effort: Effort, find_ties: bool = False) -> Outcome:
    step = f"Searching the designs by {question.objective.name.lower()}"
    effort.progress(step)
    lists = [
        Shortlist(
            each,
            effort.deadline,
            lambda bound: effort.progress(f"{step}: none is below {bound:,.0f}"),
            len(question.spaces) > 1,
        )
        for each in by_fabric(question, effort.deadline)
    ]
    best: Solution | None = None
    # A proof meets its first whole design near its end. Halfway to a time limit, settle for any plan first.
    halfway = effort.deadline - min(effort.seconds_left / 2, 1e9)
    for each in lists:
        each.fill(math.inf, 1, until=halfway)
        if not each.listed and each.search.bound < math.inf:
            best = best or any_plan(question, effort)
            each.fill(math.inf, 1)
        each.floor = each.listed[0].relaxation.bound if each.listed else each.search.bound
        if not each.listed:
            return Outcome(best, sum(each.floor for each in lists))
        each.fill(each.floor * 1.05, _FIRST_DESIGNS)
    return _prove(question, lists, best, effort, find_ties)


def _prove(
    question: Question, lists: list[Shortlist], best: Solution | None, effort: Effort, find_ties: bool
) -> Outcome:
    """``slack`` is how far above its own floor a design of any fabric may be and still get a column."""
    objective, main = question.objective, lists[0]
    bound = floor = sum(each.floor for each in lists)
    slack, room = sum(map(_rounding_allowance, lists)), _FIRST_DESIGNS
    # A long list is solved a batch at a time. Those set aside can at best tie, and only some batches even that.
    may_tie: list[Listed] = []
    model, least_set_aside = None, math.inf
    while True:
        room *= _GROWTH
        for each in lists:
            each.fill(each.floor + slack, min(room, _BATCH) if each is main else room)
        effort.progress(f"Solving for {objective.name.lower()}: no plan is below {bound:,.0f}")
        columns, gaps = zip(*(_shortlisted(each, slack) for each in lists), strict=True)
        milp, answer_bound, found = None, math.inf, None
        if all(columns):
            milp = formulate(columns, question)
            ceiling = floor + slack if best and least_set_aside < math.inf else math.inf
            answer = solve(milp.problem, effort.solver, effort.seconds_left, ceiling)
            answer_bound, found = answer.bound, milp.solution(answer.values)
        if found and (best is None or found.figures[objective] <= best.figures[objective]):
            best, model = found, milp
        value = math.inf if best is None else float(best.figures[objective])
        unlisted = [each.search.bound - each.floor for each in lists]
        outside = floor + min(*gaps, *unlisted)
        bound = max(bound, min(answer_bound, outside, least_set_aside))
        enough = value + tolerance(value) if find_ties else value - tolerance(value)
        if outside > enough or outside == math.inf or effort.seconds_left <= 0:
            main.listed += may_tie
            ties = [_shortlisted(each, enough - floor, True)[0] for each in lists if best and find_ties]
            return Outcome(best, min(bound, value), model or milp, ties)
        beyond_batch = floor + min(*gaps, *unlisted[1:], math.inf)
        if len(main.listed) >= _BATCH and (beyond_batch > enough or beyond_batch == math.inf):
            may_tie += main.listed if found else []
            main.listed, least_set_aside = [], min(least_set_aside, answer_bound, beyond_batch)
        slack = enough - floor if best else _GROWTH * max(slack, outside - floor) + tolerance(floor)


def any_plan(question: Question, effort: Effort) -> Solution | None:
    """Some plan, not the best. ``None`` proves nothing."""
    searches = [Search(each, effort.deadline).dives() for each in by_fabric(question, effort.deadline)]
    columns: list[list[Column]] = [[] for _ in searches]
    for _ in range(_MOST_DIVES):
        for own, dives in zip(columns, searches, strict=True):
            own += map(Column.whole, islice(dives, 1))
        if not all(columns):
            break
        milp = formulate(columns, question)
        if found := milp.solution(solve(milp.problem, effort.solver, effort.seconds_left).values):
            return found
    return None


def _rounding_allowance(shortlist: Shortlist) -> float:
    """About how far whole spares and packs lift the first design above its bound. It only sets the first slack."""
    (candidate, relaxation), objective = shortlist.listed[0], shortlist.question.objective
    parts = {
        part
        for run, surcharges in zip(candidate.classes, relaxation.surcharges, strict=True)
        for part, _ in run.menu.options[int(surcharges.argmin())].parts
    }
    packs = {part: max((each.pack_size for each in candidate.prices.terms(part).sources), default=1) for part in parts}
    return sum(float(candidate.prices.unit_price(part)[objective]) * pack for part, pack in sorted(packs.items()))


def _shortlisted(shortlist: Shortlist, slack: float, only_within: bool = False) -> tuple[list[Column], float]:
    """The columns, and how far above the fabric's floor the best option that is left out of them lies."""
    cutoff, listed = shortlist.floor + slack, shortlist.listed
    within = [design for design in listed if design.relaxation.bound <= cutoff + 1e-6] if only_within else listed
    columns, least_left_out = _columns(within, cutoff, shortlist.question.caps)
    return columns, least_left_out - shortlist.floor


def _columns(listed: list[Listed], cutoff: float, caps: Caps) -> tuple[list[Column], float]:
    """The designs with their options that could come in under the cutoff, and the least bound of those that cannot."""
    columns, least_left_out = [], math.inf
    for candidate, (bound, surcharges) in listed:
        options = []
        for run, useful, extra in zip(candidate.classes, candidate.useful_options, surcharges, strict=True):
            figures = run.menu.figures
            allowed = useful.copy()
            for metric, cap in caps.items():
                allowed &= (
                    figures[:, metric] - figures[:, metric].min() <= cap + 2 * tolerance(cap) - candidate.least[metric]
                )
            kept = allowed & (extra <= max(cutoff - bound, 0.0) + 1e-6)
            least_left_out = min(least_left_out, bound + float(extra[allowed & ~kept].min(initial=math.inf)))
            options.append(np.flatnonzero(kept).tolist())
        columns.append(Column(candidate, options))
    return columns, least_left_out
