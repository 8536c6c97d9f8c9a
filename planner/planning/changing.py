"""Plans a change: on the approved design and suppliers if they can meet the scenario, or else with the least departure."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from planner.inputs.quotes.offers import Baseline, Choice
from planner.optimise.best import first_designs
from planner.optimise.problem import Problem, SolveOptions
from planner.optimise.proof import Proof
from planner.planning.baseline import requirements_of
from planner.planning.diagnosis import why_infeasible
from planner.planning.limits import problem_of

Answer = Callable[[Problem, SolveOptions], tuple[Problem, Proof]]
# What is reopened, from the least departure to the greatest.
_DEPARTURES: tuple[tuple[Choice, ...], ...] = (
    ("award",),
    ("cabling",),
    ("award", "cabling"),
    ("award", "suppliers"),
    ("award", "cabling", "suppliers"),
    ("award", "cabling", "switches"),
    ("award", "cabling", "switches", "suppliers"),
    ("award", "cabling", "switches", "suppliers", "technology"),
)
# The share of the time that is left which may go into saying why the approved design fails.
_SHARE_FOR_REASONS = 0.25


def answer_a_change(problem: Problem, solve_options: SolveOptions, answer: Answer) -> tuple[Problem, Proof]:
    """``answer`` is how any plan is found. Gives the proof, and the problem as it was answered."""
    costs = problem.space.costs
    baseline = costs.quotes.baseline
    assert baseline
    if requirements_of(costs.scenario) == baseline.requirements:
        # New prices alone never change a quantity. This fails only if the catalog or the offers rule a part out.
        same = _on(problem, baseline.model_copy(update={"keeps_quantities": True}))
        answered, proof = answer(same, replace(solve_options, deadline=solve_options.halfway))
        if proof.solution:
            return answered, proof
    held, proof = answer(problem, solve_options)
    if not proof.is_infeasible:
        return held, proof
    hurried = solve_options.deadline - min((1 - _SHARE_FOR_REASONS) * solve_options.seconds_left, 1e9)
    obstacles = tuple(why_infeasible(held, replace(solve_options, deadline=hurried)))
    answered = held
    for looser in _departures(baseline, held, solve_options):
        solve_options.progress("Looking for the least departure from the approved plan")
        answered, proof = answer(_on(problem, looser.model_copy(update={"obstacles": obstacles})), solve_options)
        if not proof.is_infeasible:
            break
    return answered, proof


def _departures(baseline: Baseline, held: Problem, solve_options: SolveOptions) -> Iterator[Baseline]:
    """Where only some networks have no design, the others stay as approved for as long as that gives a plan."""
    everywhere = tuple(space.spec.name for space in held.spaces)
    stuck = tuple(
        space.spec.name for space in held.spaces if not first_designs(Problem((space,)), solve_options, like=None)
    )
    has_offers = bool(held.space.costs.quotes.offers)
    steps = [tuple(each for each in step if has_offers or each not in ("award", "suppliers")) for step in _DEPARTURES]
    for fabrics in dict.fromkeys((stuck or everywhere, everywhere)):
        for reopened in filter(None, dict.fromkeys(steps)):
            yield baseline.model_copy(update={"reopened": reopened, "reopened_fabrics": fabrics})


def _on(problem: Problem, baseline: Baseline) -> Problem:
    costs = problem.space.costs
    other = problem_of(costs.scenario, costs.catalog, costs.quotes.model_copy(update={"baseline": baseline}))
    return replace(problem, spaces=other.spaces)
