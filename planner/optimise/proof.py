"""The proof that a plan is the best of the whole design space. docs/formulation.md says it in words."""

import math
from dataclasses import dataclass, field

from planner.costing.metrics import tolerance
from planner.optimise.milp.formulation import formulate
from planner.optimise.milp.solver import solve
from planner.optimise.milp.variables import Contender, Milp, Slate, Solution
from planner.optimise.question import Effort, Question
from planner.optimise.search import Listed
from planner.optimise.shortlist import Shortlist

FIRST_DESIGNS = 4
BATCH = 64
_GROWTH = 4


@dataclass(frozen=True)
class Proof:
    """The best plan found, and a ``bound`` on every plan. It is infinite when no design meets the limits."""

    solution: Solution | None
    bound: float
    milp: Milp | None = None
    # For each fabric, the designs and cablings that could equal the solution, if they were asked for.
    ties: list[list[Contender]] = field(default_factory=list)


def enough(best: Solution | None, question: Question, with_ties: bool) -> float:
    """A bound above this shows that nothing is better than the best or, ``with_ties``, that nothing is as good."""
    if best is None:
        return math.inf
    value = float(best.figures[question.objective])
    return value + tolerance(value) if with_ties else value - tolerance(value)


def prove(
    question: Question, lists: list[Shortlist], best: Solution | None, effort: Effort, with_ties: bool, ceiling: float
) -> Proof:
    """Plans above the ``ceiling`` are of no interest.

    Every plan is in one of four places, each with a bound of its own. The least of the four holds for all.
    """
    lead, *others = lists
    bound = least = sum(each.least for each in lists)
    slack, room = sum(each.rounding() for each in lists), FIRST_DESIGNS
    in_earlier_batches, may_tie, model = math.inf, list[Listed](), None
    target = min(ceiling, enough(best, question, with_ties))
    while True:
        effort.progress(f"Solving for {question.objective.name.lower()}: no plan is below {bound:,.0f}")
        room, until = room * _GROWTH, effort.halfway

        # 1. List what lies within the slack, as far as there is room. The first fabric goes a batch at a time.
        lead.fill(lead.least + slack, min(room, BATCH), until)
        batch, gap = lead.contenders(lead.listed, slack)
        slates, gaps = zip((Slate(batch), gap), *(each.slate(slack, room, until) for each in others), strict=True)
        left_off_the_slates, in_later_batches = least + min(gaps), least + lead.unlisted_gap

        # 2. Solve the MILP over that.
        found, sketched, in_the_milp = None, {}, math.inf
        if batch:
            milp = formulate(slates, question, sketches_win_ties=with_ties)
            values, in_the_milp = solve(
                milp.problem, question.solver(effort), effort.seconds_left, target, milp.likely(best)
            )
            found, sketched = milp.solution(values), milp.sketched(values)
            if found and (best is None or found.figures[question.objective] <= best.figures[question.objective]):
                best, model, target = found, milp, min(ceiling, enough(found, question, with_ties))

        # 3. Stop if nothing else could do better.
        bound = max(bound, min(in_earlier_batches, in_the_milp, left_off_the_slates, in_later_batches))
        is_batch_done = not sketched and _is_beyond(left_off_the_slates, target)
        if (is_batch_done and _is_beyond(in_later_batches, target)) or effort.seconds_left <= 0:
            lead.listed += may_tie
            ties = [each.within(target - least) for each in lists if best and with_ties and effort.seconds_left > 0]
            return Proof(best, bound, model, ties)

        # Otherwise list more.
        if is_batch_done and len(lead.listed) >= BATCH:
            may_tie += lead.listed if found else []
            lead.listed, in_earlier_batches = [], min(in_earlier_batches, in_the_milp, left_off_the_slates)
        for index, sketch in sketched.items():
            lists[index].look_into(sketch, target - in_the_milp, room)
        if target < math.inf:
            slack = target - least
        else:
            slack = _GROWTH * max(slack, min(left_off_the_slates, in_later_batches) - least) + tolerance(least)


def _is_beyond(bound: float, target: float) -> bool:
    return bound > target or bound == math.inf
