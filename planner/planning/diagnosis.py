"""Why there is no plan. First the budgets are looked at, then purchasing, then the fabrics themselves."""

from planner.errors import OutOfTimeError
from planner.optimise.question import Effort, Question
from planner.planning.budget_diagnosis import budget_shortfalls
from planner.planning.hall_diagnosis import hall_shortfalls
from planner.planning.obstacles import Obstacles, other_network_reasons
from planner.planning.proving import proved
from planner.planning.supply_diagnosis import supply_shortfalls


def why_infeasible(question: Question, effort: Effort) -> list[str]:
    try:
        if reasons := budget_shortfalls(question, effort, proved):
            return reasons
        if question.space.costs.scenario.is_registered:
            from planner.planning.extending import why_not_extended

            return supply_shortfalls(question.space, effort) or why_not_extended(question, effort)
        return (
            [reason for space in question.spaces for reason in hall_shortfalls(space, effort)]
            or supply_shortfalls(question.space, effort)
            or list(other_network_reasons(question, effort))
            or list(Obstacles(question.space, effort).reasons())
        )
    except OutOfTimeError:
        return ["No design meets the scenario. The time limit passed before the cause was found."]
