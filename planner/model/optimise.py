"""Widens the MILP's list of designs until nothing left out of it could do better."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
import pulp

from planner.costing.metrics import Caps, Metric, tolerance
from planner.model.formulation import formulate
from planner.model.milp import Column, Milp, Solution
from planner.model.solver import SolverName, solve
from planner.topology.search import Listed, Question, Search
from planner.topology.space import DesignSpace

OPTIMALITY_GAP = 1e-6
_FIRST_DESIGNS = 4
_GROWTH = 4
_BATCH = 64
_MOST_DIVES = 20


@dataclass(frozen=True)
class Effort:
    solver: SolverName = "highs"
    deadline: float = math.inf
    progress: Callable[[str], None] = lambda _: None

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()


@dataclass(frozen=True)
class Outcome:
    """``bound`` holds for the whole design space. It is infinite when no design meets the limits."""

    solution: Solution | None
    bound: float
    milp: Milp | None = None
    # The designs and options that could equal the solution, if the search was told to find them all.
    ties: list[Column] = field(default_factory=list)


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
    return replace(first, solution=_break_ties(cheapest.solution, cheapest.ties, question, effort))


def minimise(question: Question, effort: Effort, find_ties: bool = False) -> Outcome:
    space, objective, caps = question.space, question.objective, question.caps
    step = f"Searching the designs by {objective.name.lower()}"
    effort.progress(step)
    search = Search(question, effort.deadline, lambda bound: effort.progress(f"{step}: none is below {bound:,.0f}"))
    best: Solution | None = None
    # A proof meets its first whole design near its end. Halfway to a time limit, settle for any plan first.
    if (first := search.next_design(until=effort.deadline - min(effort.seconds_left / 2, 1e9))) is None:
        best = any_plan(question, effort, search)
        if (first := search.next_design()) is None:
            return Outcome(best, search.bound)
    listed, room, floor = [first], _FIRST_DESIGNS, first.relaxation.bound
    while len(listed) < room and (design := search.next_design(floor * 1.05)):
        listed.append(design)
    cutoff = floor + _rounding_allowance(first, space, objective)
    # A long list is solved a batch at a time. Those set aside can at best tie, and only some batches even that.
    may_tie: list[Listed] = []
    model, least_set_aside = None, math.inf
    while True:
        room = min(room * _GROWTH, _BATCH)
        while len(listed) < room and (design := search.next_design(cutoff)):
            listed.append(design)
        effort.progress(f"Solving for {objective.name.lower()}: no design left is below {floor:,.0f}")
        columns, least_left_out = _columns(listed, cutoff, caps)
        milp = formulate(columns, space.costs, objective, caps)
        ceiling = cutoff if least_set_aside < math.inf else math.inf
        answer = solve(milp.problem, effort.solver, effort.seconds_left, ceiling)
        found = milp.solution(answer.values) if answer.values else None
        if found and (best is None or found.figures[objective] <= best.figures[objective]):
            best, model = found, milp
        value = math.inf if best is None else float(best.figures[objective])
        outside = min(search.bound, least_left_out)
        floor = max(floor, min(answer.bound, outside, least_set_aside))
        enough = value + tolerance(value) if find_ties else value - tolerance(value)
        if outside > enough or outside == math.inf or effort.seconds_left <= 0:
            ties = _columns([*may_tie, *listed], enough, caps)[0] if best and find_ties else []
            return Outcome(best, min(floor, value), model or milp, ties)
        if len(listed) >= _BATCH and (least_left_out > enough or least_left_out == math.inf):
            may_tie += listed if found else []
            listed, least_set_aside = [], min(least_set_aside, answer.bound, least_left_out)
        lowest = first.relaxation.bound
        cutoff = enough if best else lowest + _GROWTH * (max(cutoff, outside) - lowest) + tolerance(lowest)


def any_plan(question: Question, effort: Effort, search: Search | None = None) -> Solution | None:
    """Some plan, not the best. ``None`` proves nothing."""
    for candidate in islice((search or Search(question, effort.deadline)).dives(), _MOST_DIVES):
        milp = formulate([Column.whole(candidate)], question.space.costs, question.objective, question.caps)
        if values := solve(milp.problem, effort.solver, effort.seconds_left).values:
            return milp.solution(values)
    return None


def _rounding_allowance(design: Listed, space: DesignSpace, objective: Metric) -> float:
    """About how far whole spares and packs lift a design above its bound. It only sets the first cutoff."""
    parts = {
        part
        for run, surcharges in zip(design.candidate.classes, design.relaxation.surcharges, strict=True)
        for part, _ in run.menu.options[int(surcharges.argmin())].parts
    }
    packs = {part: max((each.pack_size for each in space.costs.terms(part).sources), default=1) for part in parts}
    return sum(float(space.prices.unit_price(part)[objective]) * pack for part, pack in sorted(packs.items()))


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


def _break_ties(best: Solution, ties: list[Column], question: Question, effort: Effort) -> Solution:
    """Among plans of equal TCO, the design that ranks first, cabled with the media and bought from the suppliers that rank first."""
    tco = float(best.figures[Metric.TCO])
    caps = {**question.caps, Metric.TCO: tco}

    def first_among(columns: list[Column], order: Callable[[Milp], pulp.LpAffineExpression]) -> Solution | None:
        milp = formulate(columns, question.space.costs, Metric.TCO, caps)
        milp.problem.setObjective(order(milp))
        answer = solve(milp.problem, effort.solver, effort.seconds_left)
        found = milp.solution(answer.values) if answer.values else None
        return (
            found
            if found and all(found.figures[key] <= cap + 2 * tolerance(cap) for key, cap in caps.items())
            else None
        )

    rank = best.candidate.shape.rank
    rivals = [
        tie
        for tie in ties
        if tie.candidate.shape.rank < rank and tie.candidate.least[Metric.TCO] <= tco + tolerance(tco)
    ]
    if rivals and effort.seconds_left > 0:
        best = first_among(sorted(rivals, key=lambda tie: tie.candidate.shape.rank), _design_order) or best
    own = [tie for tie in ties if tie.candidate is best.candidate]
    has_choice = question.space.costs.awarded or any(len(kept) > 1 for tie in own for kept in tie.options)
    return (first_among(own, _media_order) if own and has_choice and effort.seconds_left > 0 else None) or best


def _design_order(milp: Milp) -> pulp.LpAffineExpression:
    return pulp.LpAffineExpression([(build, place + 1) for place, build in enumerate(milp.build)])


def _media_order(milp: Milp) -> pulp.LpAffineExpression:
    # Uneven weights, so that moving a medium from one run class to another is never itself a tie.
    media = [(runs, math.sqrt((index + 2) * (option + 1) + 0.5)) for (_, index, option), runs in milp.runs.items()]
    suppliers = (
        math.sqrt((index + 2) * (order.source + 1) + 0.25) * order.units
        for index, (part, orders) in enumerate(milp.orders.items())
        for order in orders
        if part in milp.costs.awarded
    )
    return pulp.LpAffineExpression(media) + pulp.lpSum(suppliers) - pulp.lpSum(milp.owned.values())
