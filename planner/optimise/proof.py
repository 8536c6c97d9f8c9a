"""The proof that a plan is the best of the whole design space. docs/formulation.md says it in words."""

import math
from dataclasses import dataclass, field

from planner import phrases
from planner.costing.bounds import MONEY
from planner.costing.metrics import tolerance
from planner.optimise.frugal_plan import frugal_plan
from planner.optimise.milp.choice import Choice, choose
from planner.optimise.milp.formulation import formulate
from planner.optimise.milp.solver import Effort
from planner.optimise.milp.variables import CandidateSet, Contender, Milp
from planner.optimise.problem import Problem, SolveOptions
from planner.optimise.search import Listed
from planner.optimise.shortlist import RelaxedList, Shortlist
from planner.optimise.solution import Solution
from planner.optimise.ties import in_fewest_racks

FIRST_DESIGNS = 4
BATCH = 64
_GROWTH = 4
# A relaxation that beats the best plan by some amount brings in those that are so many times as far behind it.
_LOOK_AHEAD = 2
# A solve takes as long as listing some hundred designs, so a look behind a relaxation has so many times the room.
_ROOM_TO_LOOK = 8
# The early rounds have only to find a good plan, which they may miss by this share.
_EARLY_ALLOWED_GAP = 0.001
# Under a ceiling that is further than this above the bound, it pays to find a plan before listing all below it.
_NEAR_CEILING = 0.02
# Under quotes the bound takes every break and discount as reached, so it lies this much further below any plan.
_BELOW_QUOTED_PLANS = 0.08


@dataclass(frozen=True)
class Proof:
    """The best plan found, and a ``bound`` on every plan. With no plan, an infinite bound says that there is none."""

    solution: Solution | None
    bound: float
    milp: Milp | None = None
    # For each fabric, the designs and cablings that could equal the solution, if they were asked for.
    ties: list[list[Contender]] = field(default_factory=list)
    # False if it stopped before its bound came as near as was asked.
    is_finished: bool = True

    @property
    def is_infeasible(self) -> bool:
        return self.solution is None and self.bound == math.inf


def enough(best: Solution | None, problem: Problem, with_ties: bool) -> float:
    """A bound above this shows that nothing is better than the best or, ``with_ties``, that nothing is as good."""
    if best is None:
        return math.inf
    value = float(best.figures[problem.objective])
    return value + tolerance(value) if with_ties else value - max(tolerance(value), problem.allowed_gap(value))


def prove(
    problem: Problem,
    lists: list[Shortlist],
    best: Solution | None,
    solve_options: SolveOptions,
    with_ties: bool,
    ceiling: float,
    most_batches: float = math.inf,
) -> Proof:
    """Plans above the ``ceiling`` are of no interest. The first fabric leads, and goes a batch of designs at a time.

    Every plan is in one of four places, each with a bound of its own: an earlier batch, this MILP, this batch but off
    the candidate sets, or a later batch. The least of the four holds for all plans.
    """
    lead, *others = lists
    bound = least = sum(each.least for each in lists) + problem.least_fees
    slack, room = sum(each.rounding() for each in lists), FIRST_DESIGNS
    in_earlier_batches, may_tie, milp, milp_of_best = math.inf, list[Listed](), None, None
    target = min(ceiling, enough(best, problem, with_ties))
    near = _NEAR_CEILING + (_BELOW_QUOTED_PLANS if problem.is_slow_to_close else 0.0)
    is_far = best is None and target > least * (1 + near) + slack
    if not is_far:
        slack = target - least
    rounds = batches = 0
    while True:
        solve_options.progress(_progress(problem, best, bound))
        rounds += 1

        # 1. List what lies within the slack, as far as there is room and time.
        room, until = room * _GROWTH, solve_options.halfway
        lead.fill(lead.least + slack, min(room, BATCH), until)
        is_first = is_far and rounds == 1
        candidate_sets = [
            lead.candidate_set_of(lead.listed, slack),
            *(each.candidate_set(slack, room, until, is_first) for each in others),
        ]
        off_the_candidate_sets = least + min(candidate_set.gap for candidate_set in candidate_sets)
        in_later_batches = least + lead.unlisted_gap

        # 2. Solve the MILP over that. It is solved closely only in a round that could be the last.
        choice, is_close = Choice(None, {}, math.inf), True
        if lead.listed and slack >= 0:
            milp = formulate(candidate_sets, problem, relaxations_win_ties=with_ties)
            # The optimum lies between the bound and the target, and so is at least as far off as the nearer of them.
            allowed_gap = problem.allowed_gap(min(max(bound, problem.measured_from or 0.0), target))
            if best is None and is_far and problem.is_slow_to_close and allowed_gap < _EARLY_ALLOWED_GAP * bound:
                allowed_gap, is_close = _EARLY_ALLOWED_GAP * bound, False
            allowed = solve_options if best else solve_options.for_a_first_plan
            # A better plan narrows the slack, so the next round proves it on a smaller MILP.
            effort = Effort.UNTIL_BETTER if best and problem.gap else Effort.PROOF
            choice = choose(milp, problem, allowed, best, target, allowed_gap, effort)
            stopped_early = effort is Effort.UNTIL_BETTER and choice.solution is not None
            is_close = is_close and allowed.seconds_left > 0 and not stopped_early
        found = choice.solution
        if choice.relaxations and best is None:
            found = _any_of(
                candidate_sets, problem, solve_options.for_a_first_plan, ceiling, _EARLY_ALLOWED_GAP * bound
            )
        if rounds == 1 and target == math.inf and not found:
            found = frugal_plan(problem, lists, solve_options.for_a_first_plan, _EARLY_ALLOWED_GAP * bound)
        if found and problem.gap and others:
            found = in_fewest_racks(found, (each.candidate for each in lead.listed))
        if found and enough(found, problem, with_ties) <= enough(best, problem, with_ties):
            best, target = found, min(ceiling, enough(found, problem, with_ties))
            # A frugal plan has designs that this MILP lacks.
            milp_of_best = milp if choice.solution or choice.relaxations else None

        # 3. Compare. A MILP that took no relaxation holds nothing better than the best, and neither do earlier batches.
        in_this_milp = choice.bound if slack >= 0 else least
        bound = max(bound, min(in_earlier_batches, in_this_milp, off_the_candidate_sets, in_later_batches))
        is_solved = not choice.relaxations and (is_close or choice.bound >= target)
        is_batch_done = is_solved and _is_beyond(off_the_candidate_sets, target)
        is_finished = (is_batch_done and _is_beyond(in_later_batches, target)) or slack < 0
        is_late = (solve_options if best else solve_options.for_a_first_plan).seconds_left <= 0
        batches += is_batch_done and len(lead.listed) >= BATCH
        if found and found is best and not is_finished and not solve_options.is_worth_proving(found):
            return Proof(best, bound, milp, is_finished=False)
        if is_finished or is_late or batches >= most_batches or (best is None and rounds >= most_batches):
            lead.listed += may_tie
            ties = [each.within(target - least) for each in lists if best and with_ties and not is_late]
            is_finished = is_finished and (not is_late or bound >= target - 2 * tolerance(target))
            return Proof(best, bound, milp_of_best or milp, ties, is_finished)

        # Each further round lists more: the next batch, the designs behind a relaxation, or what the slack or room kept out.
        if is_batch_done and len(lead.listed) >= BATCH:
            # Only a batch that found a plan, or that holds the one we came with, can hold its ties.
            holds_best = best and any(each.candidate is best.builds[0].candidate for each in lead.listed)
            may_tie += lead.listed if found or holds_best else []
            lead.listed, in_earlier_batches = [], min(in_earlier_batches, choice.bound, off_the_candidate_sets)
        for index, each in enumerate(lists):
            if isinstance(each, RelaxedList) and index in choice.relaxations:
                margin = _LOOK_AHEAD * (target - choice.bound)
                each.look_into(choice.relaxations[index], margin, _ROOM_TO_LOOK * room, solve_options.halfway)
        if target < math.inf:
            slack = target - least
        else:
            slack = _GROWTH * max(slack, min(off_the_candidate_sets, in_later_batches) - least) + tolerance(least)


def _any_of(
    candidate_sets: list[CandidateSet],
    problem: Problem,
    solve_options: SolveOptions,
    ceiling: float,
    allowed_gap: float,
) -> Solution | None:
    """A good plan from the listed designs, as relaxations can go on winning for many rounds."""
    milp = formulate([CandidateSet(candidate_set.contenders) for candidate_set in candidate_sets], problem)
    return choose(milp, problem, solve_options, ceiling=ceiling, allowed_gap=allowed_gap).solution


def _is_beyond(bound: float, target: float) -> bool:
    return bound > target or bound == math.inf


def _progress(problem: Problem, best: Solution | None, bound: float) -> str:
    def shown(amount: float) -> str:
        currency = problem.space.costs.finance.currency
        return phrases.money(amount, currency) if problem.objective in MONEY else f"{amount:,.0f}"

    goal = f"Solving for {problem.objective.name.lower()}"
    if best is None:
        return f"{goal}: no plan is below {shown(bound)}"
    value = float(best.figures[problem.objective])
    return f"{goal}: the best plan so far is {shown(value)}, within {max(0.0, value - bound) / (value or 1):.2%} of the least"
