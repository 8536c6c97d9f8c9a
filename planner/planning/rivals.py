"""Why this design: its best rivals, and what each limit costs."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from planner.costing.metrics import Metric, tolerance
from planner.errors import OutOfTimeError
from planner.families.clos.shape import Shape
from planner.families.space import DesignSpace
from planner.optimise.milp.solver import Effort
from planner.optimise.milp.variables import Solution
from planner.optimise.proof import minimise, optimise
from planner.optimise.search import Question
from planner.planning.bill import bill_of_materials
from planner.planning.diagnosis import budget_shortfalls
from planner.planning.layout import describe
from planner.planning.limits import budgets_of, varied, within
from planner.planning.obstacles import address_shortfall
from planner.planning.totals import idle_cost
from planner.results.design import Design
from planner.results.plan import OUT_OF_TIME, Growth, LimitUse, Rival, units_to_order
from planner.results.uncertainty import price_swings, spread


def find_rivals(question: Question, winner: Solution, effort: Effort) -> Iterator[Rival]:
    chosen, best = winner.builds[0].candidate.shape, partial(_best, winner, effort)
    space, fabric = question.space, question.space.scenario.fabric
    or_reach = ", with optics that reach the other sites" if space.borders else ""
    if space.scenario.objective == "delivered":
        yield best("objective", "Least TCO", varied(question, {"objective": "tco"}), "")
    for technology in fabric.technologies:
        if technology != chosen.leaf.switch.technology:
            label = space.catalog.technologies[technology].name
            none = (
                address_shortfall(space, technology)
                or _cannot_be_bought(space, "technology", technology)
                or f"No {label} design fits the system and the scenario's switches{or_reach}."
            )
            yield best("technology", label, replace(question, admits=_of_technology(technology)), none)
    for optics in fabric.optics:
        if not _with_optics(optics)(chosen):
            none = (
                _cannot_be_bought(space, "optics", optics)
                or f"No design of this size has such switches in every tier{or_reach}."
            )
            yield best("optics", f"All {optics}", replace(question, admits=_with_optics(optics)), none)
    if chosen.tiers > 1 and fabric.tiers is None:
        fewer = replace(question, admits=lambda shape: shape.tiers == chosen.tiers - 1)
        yield best("tiers", "One tier fewer", fewer, "No allowed switch has the ports for that.")


def _cannot_be_bought(space: DesignSpace, attribute: str, value: str) -> str:
    """Names a switch of this kind that purchasing alone keeps out."""
    for name, switch in space.catalog.switches.items():
        reason = space.hardware.not_offered.get(name)
        if reason and getattr(switch, attribute) == value and reason == space.costs.why_not(switch):
            return f"{name} is left out: {reason}."
    return ""


def _of_technology(technology: str) -> Callable[[Shape], bool]:
    return lambda shape: shape.leaf.switch.technology == technology


def _with_optics(optics: str) -> Callable[[Shape], bool]:
    return lambda shape: all(hop.switch.optics == optics for hop in shape.hops.values())


def _best(winner: Solution, effort: Effort, kind: str, label: str, question: Question, if_none: str) -> Rival:
    # Which of two equal awards a rival gets changes nothing that is shown, and settling it is slow.
    find = minimise if question.space.costs.awarded and question.objective == Metric.TCO else optimise
    solution = find(question, replace(effort, progress=lambda _: effort.progress(f"Comparing: {label}"))).solution
    if effort.seconds_left <= 0:
        return Rival(kind=kind, label=label, note=OUT_OF_TIME)
    if solution is None:
        try:
            return Rival(kind=kind, label=label, note=" ".join(budget_shortfalls(question, effort)) or if_none)
        except OutOfTimeError:
            return Rival(kind=kind, label=label, note=OUT_OF_TIME)
    costs = question.space.costs
    bills = [bill_of_materials(each, question.spaces) for each in (winner, solution)]
    swings = (price_swings(bill, costs.finance) for bill in bills)
    return Rival(
        kind=kind,
        label=label,
        design=_label(describe(solution.builds[0].candidate.shape, question.space), kind),
        capex=round(solution.figures[Metric.CAPEX], 2),
        tco=round(solution.tco, 2),
        idle_cost=idle_cost(solution, question.spaces),
        network_power_w=round(solution.figures[Metric.POWER], 3),
        uncertainty=round(spread(*swings), 2),
        ordered=units_to_order(line for line in bills[1] if line.phase == 1),
    )


def _label(design: Design, kind: str) -> str:
    """Two designs of the same switches can differ in what they deliver."""
    if kind != "objective" or not design.delivered:
        return design.label
    return f"{design.label}, at {design.delivered.terms}"


def without_phases(question: Question, effort: Effort) -> Growth | None:
    if len(phases := question.space.costs.scenario.cluster.phases) < 2:
        return None

    def capex(gpus: int) -> float | None:
        effort.progress("Comparing: without phases")
        found = optimise(varied(question, {"cluster.phases": [], "cluster.gpus": gpus}), effort).solution
        return round(found.figures[Metric.CAPEX], 2) if found and effort.seconds_left > 0 else None

    return Growth(all_at_once=capex(phases[-1].gpus), cannot_grow=capex(phases[0].gpus))


def price_limits(question: Question, solution: Solution, effort: Effort) -> Iterator[LimitUse]:
    """Solves again without each budget and each limit on purchasing in turn."""
    budgets, value = budgets_of(question.spaces), solution.figures[question.objective]

    def cost_against(looser: Question) -> float | None:
        free = minimise(looser, effort).solution
        if not free or effort.seconds_left <= 0:
            return None
        saving = float(value - free.figures[question.objective])
        return round(saving, 2) if saving > 2 * tolerance(value) else 0.0

    for name in ("lead_time", "supplier_share", "second_source"):
        if getattr(question.space.costs.scenario.limits, name) not in (None, ()):
            yield LimitUse(key=f"limits.{name}", cost=cost_against(varied(question, {f"limits.{name}": None})))
    for budget in budgets:
        cost = cost_against(within(question, (other for other in budgets if other != budget)))
        yield LimitUse(
            key=budget.key,
            limit=budget.limit,
            used=round(budget.used(budget.figure(solution, question.spaces)), 3),
            cost=cost,
        )
