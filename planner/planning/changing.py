"""Plans a change: on the approved design and suppliers if they can meet the scenario, or else with the least departure."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from planner.families.interface import Branch
from planner.inputs.quotes.offers import Baseline, Choice
from planner.optimise.best import first_designs
from planner.optimise.problem import Problem, SolveOptions
from planner.optimise.proof import Proof
from planner.planning.baseline import approved_plan, requirements_of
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
_UNPROVEN = "No plan was found in half of the time limit, though one may exist. A longer one may find it."


def answer_a_change(problem: Problem, solve_options: SolveOptions, answer: Answer) -> tuple[Problem, Proof]:
    """Plans a change to an approved plan.

    ``answer`` is how any plan is found. Gives the proof, and the problem as it was answered.
    """
    costs = problem.space.costs
    baseline = costs.quotes.baseline
    assert baseline
    if requirements_of(costs.scenario) == baseline.requirements:
        # New prices alone never change a quantity. This fails only if the catalog or the offers rule a part out.
        same = _in_the_same_racks(_on(problem, baseline.model_copy(update={"keeps_quantities": True})))
        answered, proof = answer(same, replace(solve_options, deadline=solve_options.halfway))
        if proof.solution:
            return answered, proof
    held, proof = answer(_on(problem, baseline), replace(solve_options, deadline=solve_options.halfway))
    if proof.solution:
        return held, proof
    if not proof.is_infeasible:
        # Bounds can miss a shortage that spans phases. Without a proof, no design and no supplier is reopened.
        fabrics = tuple(space.spec.name for space in held.spaces)
        looser = {"reopened": ("award", "cabling"), "reopened_fabrics": fabrics, "obstacles": (_UNPROVEN,)}
        answered, other = answer(_on(problem, baseline.model_copy(update=looser)), solve_options)
        return (answered, other) if other.solution else (held, proof)
    hurried = solve_options.deadline - min((1 - _SHARE_FOR_REASONS) * solve_options.seconds_left, 1e9)
    obstacles = tuple(why_infeasible(held, replace(solve_options, deadline=hurried)))
    answered = held
    for departure in _departures(baseline, held, solve_options):
        solve_options.progress("Looking for the least departure from the approved plan")
        answered, proof = answer(_on(problem, departure.model_copy(update={"obstacles": obstacles})), solve_options)
        if not proof.is_infeasible:
            break
    return answered, proof


def _in_the_same_racks(problem: Problem) -> Problem:
    """The same parts in other racks cost the same, but change the ports and routes of the other networks."""
    scenario = problem.space.costs.scenario
    if not scenario.networks:
        return problem
    approved = {fabric.layout.racks for fabric in approved_plan(scenario).fabrics if fabric.design.is_back_end}

    def admits(branch: Branch) -> bool:
        return problem.admits(branch) and (not branch.candidate or branch.candidate.any_layout.racks in approved)

    return replace(problem, admits=admits)


def _departures(baseline: Baseline, held: Problem, solve_options: SolveOptions) -> Iterator[Baseline]:
    """The departures from the approved plan to try.

    Where only some networks have no design, the others stay as approved for as long as that gives a plan.
    """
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
    """The problem on this baseline, with the bounds that suit it. Both kinds are valid."""
    costs = problem.space.costs
    # One credit is tight where most of what is on order is used. With phases, the other kind makes later units free.
    is_mostly_used = "switches" not in baseline.reopened
    baseline = baseline.model_copy(update={"is_credited_once": is_mostly_used or len(costs.phase_years) > 1})
    other = problem_of(costs.scenario, costs.catalog, costs.quotes.model_copy(update={"baseline": baseline}))
    return replace(problem, spaces=other.spaces)
