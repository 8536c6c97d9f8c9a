"""Widens the MILP's list of designs until nothing left out of it could do better."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import chain, islice

import numpy as np

from planner.costing.metrics import Caps, Metric, tolerance
from planner.optimise.milp.formulation import formulate
from planner.optimise.milp.solver import Effort, solve
from planner.optimise.milp.variables import Column, Milp, Solution
from planner.optimise.search import Listed, Question, Search
from planner.optimise.shortlist import Shortlist, by_fabric
from planner.optimise.ties import break_ties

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
    alone = by_fabric(question, effort.deadline)
    lists, best = _first_designs(question, alone, effort, [math.inf] * len(alone))
    if not all(each.listed for each in lists):
        return Outcome(best, sum(each.floor for each in lists))
    if question.space.borders:
        return _kind_by_kind(question, lists, best, effort, find_ties)
    return _prove(question, lists, best, effort, find_ties)


def _first_designs(
    question: Question, alone: list[Question], effort: Effort, cutoffs: list[float]
) -> tuple[list[Shortlist], Solution | None]:
    """Stops at a fabric that has none. Gives some plan too, if time runs short."""
    step = f"Searching the designs by {question.objective.name.lower()}"
    effort.progress(step)

    def report(bound: float) -> None:
        effort.progress(f"{step}: none is below {bound:,.0f}")

    lists, best = [Shortlist(each, effort.deadline, report, len(alone) > 1) for each in alone], None
    # A proof meets its first whole design near its end. Halfway to a time limit, settle for any plan first.
    halfway = effort.deadline - min(effort.seconds_left / 2, 1e9)
    for each, cutoff in zip(lists, cutoffs, strict=True):
        each.fill(cutoff, 1, until=halfway)
        if not each.listed and each.search.bound < cutoff:
            best = best or any_plan(question, effort)
            each.fill(cutoff, 1)
        each.floor = each.listed[0].relaxation.bound if each.listed else each.search.bound
        if not each.listed:
            break
        each.fill(each.floor * 1.05, _FIRST_DESIGNS)
    return lists, best


def _kind_by_kind(
    question: Question, lists: list[Shortlist], best: Solution | None, effort: Effort, find_ties: bool
) -> Outcome:
    """All sites need the same kind of link between them, so their lists are made for one kind at a time."""
    borders, first, floor = question.space.borders, lists[0], sum(each.floor for each in lists)
    assert borders
    tried: set[str] = set()

    def restricted(each: Question, keeps: Callable[[frozenset[str]], bool]) -> Question:
        if not each.space.borders:
            return each
        return replace(each, admits=lambda shape: each.admits(shape) and keeps(borders.kinds(shape)))

    scout = Search(restricted(first.question, lambda kinds: not kinds <= tried), effort.deadline)
    outcomes, ceiling = [Outcome(best, math.inf)], _enough(best, question, find_ties)
    while design := scout.next_design(first.floor + ceiling - floor):
        if (kind := borders.kinds(design.candidate.shape)) <= tried:
            continue
        tried |= kind
        alone = [restricted(each.question, kind.issubset) for each in lists]
        own, found = _first_designs(question, alone, effort, [each.floor + ceiling - floor for each in lists])
        if all(each.listed for each in own):
            outcomes.append(_prove(question, own, found, effort, find_ties, ceiling))
        else:
            outcomes.append(
                Outcome(found, sum(max(one.floor, other.floor) for one, other in zip(own, lists, strict=True)))
            )
        ceiling = min(ceiling, _enough(outcomes[-1].solution, question, find_ties))
    winner = min(outcomes, key=lambda outcome: _enough(outcome.solution, question, False))
    level = [each.ties for each in outcomes if each.ties and _enough(each.solution, question, False) <= ceiling]
    bound = min(scout.bound - first.floor + floor, *(each.bound for each in outcomes))
    return replace(winner, bound=bound, ties=[list(chain(*own)) for own in zip(*level, strict=True)])


def _enough(best: Solution | None, question: Question, find_ties: bool) -> float:
    """A bound above this shows that nothing is better, or with ``find_ties`` that nothing is as good."""
    if best is None:
        return math.inf
    value = float(best.figures[question.objective])
    return value + tolerance(value) if find_ties else value - tolerance(value)


def _prove(
    question: Question,
    lists: list[Shortlist],
    best: Solution | None,
    effort: Effort,
    find_ties: bool,
    ceiling: float = math.inf,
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
            most = floor + slack if best and least_set_aside < math.inf else ceiling
            answer = solve(milp.problem, effort.solver, effort.seconds_left, most)
            answer_bound, found = answer.bound, milp.solution(answer.values)
        if found and (best is None or found.figures[objective] <= best.figures[objective]):
            best, model = found, milp
        value = math.inf if best is None else float(best.figures[objective])
        unlisted = [each.search.bound - each.floor for each in lists]
        outside = floor + min(*gaps, *unlisted)
        bound = max(bound, min(answer_bound, outside, least_set_aside))
        enough = min(ceiling, _enough(best, question, find_ties))
        if outside > enough or outside == math.inf or effort.seconds_left <= 0:
            main.listed += may_tie
            ties = [_shortlisted(each, enough - floor, True)[0] for each in lists if best and find_ties]
            return Outcome(best, min(bound, value), model or milp, ties)
        beyond_batch = floor + min(*gaps, *unlisted[1:], math.inf)
        if len(main.listed) >= _BATCH and (beyond_batch > enough or beyond_batch == math.inf):
            may_tie += main.listed if found else []
            main.listed, least_set_aside = [], min(least_set_aside, answer_bound, beyond_batch)
        slack = enough - floor if enough < math.inf else _GROWTH * max(slack, outside - floor) + tolerance(floor)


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
