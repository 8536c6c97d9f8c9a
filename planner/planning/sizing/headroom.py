"""What the largest cluster leaves of each limit, and what one more unit would need."""

import math
from dataclasses import replace

from planner import phrases
from planner.costing.metrics import Metric, tolerance
from planner.errors import OutOfTimeError
from planner.hall.interface import spot_at
from planner.inputs.scenario.room import with_hall
from planner.inputs.scenario.schema import MAX_GPUS
from planner.key_names import named
from planner.optimise.best import any_plan
from planner.optimise.problem import Problem, SolveOptions
from planner.planning.diagnosis import why_infeasible
from planner.planning.hall_diagnosis import hall_shortfalls
from planner.planning.limits import Budget, varied, within
from planner.planning.proving import proved
from planner.planning.sizing.size_range import SizeRange
from planner.results.plan import Plan, solved
from planner.results.sizing import Headroom

_OUT_OF_TIME = "The time limit passed before it was worked out what one more would need."


def headroom(
    size_range: SizeRange, plan: Plan, units: int, is_next_out: bool, solve_options: SolveOptions
) -> tuple[list[Headroom], list[str]]:
    """The headroom under each limit, and the obstacles to one more unit.

    No limit is said to bind unless that unit is ruled out.
    """
    totals = solved(plan)[1]
    figures = {Metric.POWER: totals.network_power_w, Metric.CAPEX: totals.capex}
    limits = [_of_budget(budget, budget.used(figures[budget.metric])) for budget in size_range.budgets(units)]
    limits += _of_hall(size_range, plan)
    if not is_next_out:
        return limits, []
    if size_range.gpus(units + 1) > MAX_GPUS:
        return limits, [f"The planner goes up to {MAX_GPUS:,} GPUs."]
    try:
        changes, obstacles = _next_unit(size_range, units + 1, solve_options)
    except OutOfTimeError:
        return limits, [_OUT_OF_TIME]
    return [each.model_copy(update=changes.get(each.key)) for each in limits], obstacles


def _of_budget(budget: Budget, used: float) -> Headroom:
    left = round(max(0.0, budget.limit - used), 2)
    if budget.metric == Metric.POWER:
        return Headroom(key=budget.key, unit="watts", limit=budget.limit, used=round(used, 2), left=left)
    return Headroom(key=budget.key, unit="money", limit=budget.limit, used=round(used, 2), left=left)


def _hall_key(size_range: SizeRange) -> str:
    site = size_range.scenario.site
    return "site.floor" if site.floor else "site.rows" if site.rows else "standing"


def _of_hall(size_range: SizeRange, plan: Plan) -> list[Headroom]:
    if not size_range.hall:
        return []
    free = {*size_range.hall.compute.spots.tolist(), *size_range.hall.network.tolist()}
    racks = (rack for fabric in plan.fabrics for rack in fabric.layout.racks if rack.row >= 0)
    positions = len(free)
    used = len(free.intersection(int(spot_at(rack.row, rack.slot)) for rack in racks))
    return [Headroom(key=_hall_key(size_range), unit="positions", limit=positions, used=used, left=positions - used)]


def _least(problem: Problem, metric: Metric, solve_options: SolveOptions) -> float:
    """The least value of a metric, which is infinite if there is no design."""
    proof = proved(replace(problem, objective=metric), solve_options)
    if solve_options.seconds_left <= 0:
        raise OutOfTimeError
    return float(proof.solution.figures[metric]) if proof.solution else math.inf


def _next_unit(
    size_range: SizeRange, units: int, solve_options: SolveOptions
) -> tuple[dict[str, dict[str, object]], list[str]]:
    """What one more unit adds to the headroom of each limit."""
    free, budgets = within(size_range.problem(units), []), size_range.budgets(units)
    least = {metric: _least(free, metric, solve_options) for metric in {budget.metric for budget in budgets}}
    if not budgets or math.inf in least.values():
        changes, obstacles = _without_a_design(size_range, free, solve_options)
        return changes | {each.key: {"binds": True} for each in budgets if each.cap < 0}, obstacles
    over = [each for each in budgets if least[each.metric] > each.cap + tolerance(each.cap)]
    needs: dict[str, dict[str, object]] = {
        each.key: {"next_needs": round(each.used(least[each.metric]), 2), "binds": each in (over or budgets)}
        for each in budgets
    }
    together = (
        f"One more keeps to each of {phrases.series(named(each.key) for each in budgets)}, but not to all at once."
    )
    return needs, [] if over else [together]


def _without_a_design(
    size_range: SizeRange, free: Problem, solve_options: SolveOptions
) -> tuple[dict[str, dict[str, object]], list[str]]:
    if size_range.existing_gpus:
        no_hall = with_hall(free.space.costs.scenario, free.space.spec.site, None)
        is_the_hall = size_range.hall and any_plan(within(varied(free, no_hall), []), solve_options)
        return {_hall_key(size_range): {"binds": True}} if is_the_hall else {}, why_infeasible(free, solve_options)
    if size_range.hall and (lacks := hall_shortfalls(free.space, solve_options)):
        return {_hall_key(size_range): {"binds": True}}, lacks
    if size_range.hall and len(free.spaces) > 1:
        return {_hall_key(size_range): {"binds": True}}, [
            "The hall has no room left for the racks of the other networks."
        ]
    return {}, why_infeasible(free, solve_options)
