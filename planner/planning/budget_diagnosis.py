"""How near the best designs come to each budget that they miss."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

from planner import phrases
from planner.costing.metrics import Metric
from planner.errors import OutOfTimeError
from planner.key_names import named, opening
from planner.optimise.best import minimise
from planner.optimise.problem import Problem, SolveOptions
from planner.optimise.proof import Proof
from planner.optimise.solution import Solution
from planner.planning.advice import advice
from planner.planning.limits import Budget, budgets_of, within


def budget_shortfalls(
    problem: Problem, solve_options: SolveOptions, find: Callable[[Problem, SolveOptions], Proof] = minimise
) -> list[str]:
    """Says how near the admitted designs come to each budget. It is empty if there is no design even without budgets.

    Each figure holds with the other budgets in force, so that typing it in gives a plan. Where no budget can be raised
    alone, the last reason gives figures that hold together.
    """
    budgets = budgets_of(problem.spaces)
    currency = problem.space.costs.scenario.finance.currency

    @cache
    def frugal(metric: Metric, kept: tuple[Budget, ...]) -> Solution | None:
        outcome = find(within(replace(problem, objective=metric), kept), solve_options)
        if solve_options.seconds_left <= 0:
            raise OutOfTimeError
        return outcome.solution

    def needed(budget: Budget, solution: Solution) -> str:
        return budget.phrase(budget.used(budget.figure(solution)), currency)

    def shortfall(budget: Budget, kept: tuple[Budget, ...]) -> Iterator[str]:
        if (solution := frugal(budget.metric, kept)) and not budget.is_kept_by(solution):
            others = f" within {phrases.series(named(other.key) for other in kept)}" if kept else ""
            reason = (
                f"{opening(budget.key)} is {budget.phrase(budget.limit, currency)}, but{others} "
                f"the least {budget.noun} is {needed(budget, solution)}." + _share_of(budget.site, problem)
            )
            is_enough = kept == beside[budget] and not budget.site
            yield advice(reason, {budget.key: needed(budget, solution)}) if is_enough else reason

    beside = {budget: tuple(other for other in budgets if other.metric != budget.metric) for budget in budgets}
    if reasons := [reason for budget in budgets for reason in shortfall(budget, beside[budget])]:
        return reasons
    reasons = [reason for budget in budgets for reason in shortfall(budget, ())]
    if reasons and (solution := frugal(budgets[0].metric, ())):
        broken = [budget for budget in budgets if not budget.is_kept_by(solution)]
        figures = phrases.series(f"{named(budget.key)} at {needed(budget, solution)}" for budget in broken)
        reason = f"Raising one of these alone is not enough. A plan exists with {figures}."
        settings = {budget.key: needed(budget, solution) for budget in broken}
        reasons.append(reason if any(budget.site for budget in broken) else advice(reason, settings))
    return reasons


def _share_of(site: str, problem: Problem) -> str:
    if not site or next(each.gpus for each in problem.space.costs.scenario.sites if each.name == site):
        return ""
    gpus = next(each.spec.nodes * each.spec.host.gpus_per_node for each in problem.spaces if each.spec.site == site)
    return f" That is for {gpus:,} GPUs; give the site its own GPU count (sites) to change the split."
