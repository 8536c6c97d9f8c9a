"""Why there is no plan. First the budgets are looked at, then purchasing, then the fabrics themselves."""

from planner.errors import OutOfTimeError
from planner.optimise.problem import Problem, SolveOptions
from planner.planning.budget_diagnosis import budget_shortfalls
from planner.planning.hall_diagnosis import hall_shortfalls
from planner.planning.obstacles import Obstacles, other_network_reasons
from planner.planning.proving import proved
from planner.planning.supply_diagnosis import supply_shortfalls


def why_infeasible(problem: Problem, solve_options: SolveOptions) -> list[str]:
    try:
        if reasons := budget_shortfalls(problem, solve_options, proved):
            return reasons
        if problem.space.dead_end():
            from planner.planning.extending import why_not_extended

            return supply_shortfalls(problem.space, solve_options) or why_not_extended(problem, solve_options)
        return (
            [reason for space in problem.spaces for reason in hall_shortfalls(space, solve_options)]
            or supply_shortfalls(problem.space, solve_options)
            or list(other_network_reasons(problem, solve_options))
            or list(Obstacles(problem.space, solve_options).reasons())
        )
    except OutOfTimeError:
        return ["No design meets the scenario. The time limit passed before the cause was found."]
