"""Why this design: its best rivals, and what each limit costs."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from planner.costing.metrics import Metric, tolerance
from planner.errors import OutOfTimeError
from planner.families.interface import Branch
from planner.families.space import DesignSpace
from planner.optimise.best import minimise, optimise
from planner.optimise.milp.variables import Solution
from planner.optimise.question import Effort, Question
from planner.planning.bill import bill_of_materials
from planner.planning.diagnosis import budget_shortfalls
from planner.planning.limits import budgets_of, varied, within
from planner.planning.obstacles import address_shortfall
from planner.planning.totals import idle_cost
from planner.results.accounts import price_swings, spread
from planner.results.design import Design
from planner.results.plan import OUT_OF_TIME, Growth, LimitUse, Rival, units_to_order


class Alternatives(NamedTuple):
    limits: tuple[LimitUse, ...] = ()
    rivals: tuple[Rival, ...] = ()
    growth: Growth | None = None


def alternatives(question: Question, winner: Solution, effort: Effort) -> Alternatives:
    return Alternatives(
        tuple(_price_limits(question, winner, effort)),
        tuple(_find_rivals(question, winner, effort)),
        _without_phases(question, effort),
    )


def _find_rivals(question: Question, winner: Solution, effort: Effort) -> Iterator[Rival]:
    chosen, best = winner.builds[0].design, partial(_best, winner, effort)
    space, fabric = question.space, question.space.spec.rules
    or_reach = ", with optics that reach the other sites" if space.spec.joins_sites else ""
    if space.costs.scenario.objective == "delivered":
        yield best("objective", "Least TCO", varied(question, {"objective": "tco"}), "")
    for technology in fabric.technologies:
        if technology != chosen.technology:
            label = space.costs.catalog.technologies[technology].name
            none = (
                address_shortfall(space, technology)
                or _cannot_be_bought(space, "technology", technology)
                or f"No {label} design fits the system and the scenario's switches{or_reach}."
            )
            yield best("technology", label, replace(question, admits=_all_switches("technology", technology)), none)
    for optics in fabric.optics:
        if optics != chosen.optics:
            none = (
                _cannot_be_bought(space, "optics", optics)
                or f"No design of this size has such switches in every tier{or_reach}."
            )
            yield best("optics", f"All {optics}", replace(question, admits=_all_switches("optics", optics)), none)
    if chosen.tiers > 1 and fabric.tiers is None:
        fewer = replace(question, admits=lambda branch: branch.shape.tiers == chosen.tiers - 1)
        yield best("tiers", "One tier fewer", fewer, "No allowed switch has the ports for that.")


def _cannot_be_bought(space: DesignSpace, attribute: str, value: str) -> str:
    """Names a switch of this kind that purchasing alone keeps out."""
    for name, switch in space.costs.catalog.switches.items():
        reason = space.hardware.not_offered.get(name)
        if reason and getattr(switch, attribute) == value and reason == space.costs.why_not(switch):
            return f"{name} is left out: {reason}."
    return ""


def _all_switches(attribute: str, value: str) -> Callable[[Branch], bool]:
    return lambda branch: all(getattr(switch, attribute) == value for switch in branch.shape.switches)


def _solved(question: Question, effort: Effort, label: str) -> Solution | None:
    # Which of two equal awards an alternative gets changes nothing that is shown, and settling it is slow.
    find = minimise if question.space.costs.awarded and question.objective == Metric.TCO else optimise
    return find(question, replace(effort, progress=lambda _: effort.progress(f"Comparing: {label}"))).solution


def _best(winner: Solution, effort: Effort, kind: str, label: str, question: Question, if_none: str) -> Rival:
    solution = _solved(question, effort, label)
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
        design=_label(solution.builds[0].design, kind),
        capex=round(solution.figures[Metric.CAPEX], 2),
        tco=round(solution.tco, 2),
        idle_cost=idle_cost(build.design for build in solution.builds),
        network_power_w=round(solution.figures[Metric.POWER], 3),
        uncertainty=round(spread(*swings), 2),
        ordered=units_to_order(line for line in bills[1] if line.phase == 1),
    )


def _label(design: Design, kind: str) -> str:
    """Two designs of the same switches can differ in what they deliver."""
    if kind != "objective" or not design.delivered:
        return design.label
    return f"{design.label}, at {design.delivered.terms}"


def _without_phases(question: Question, effort: Effort) -> Growth | None:
    if len(phases := question.space.costs.scenario.cluster.phases) < 2:
        return None

    def capex(gpus: int) -> float | None:
        changes = {"cluster.phases": [], "cluster.gpus": gpus}
        found = effort.seconds_left > 0 and _solved(varied(question, changes), effort, "without phases")
        return round(found.figures[Metric.CAPEX], 2) if found and effort.seconds_left > 0 else None

    return Growth(all_at_once=capex(phases[-1].gpus), cannot_grow=capex(phases[0].gpus))


def _price_limits(question: Question, solution: Solution, effort: Effort) -> Iterator[LimitUse]:
    """Solves again without each budget and each limit on purchasing in turn."""
    budgets, value = budgets_of(question.spaces), solution.figures[question.objective]

    def cost_against(looser: Callable[[], Question]) -> float | None:
        free = effort.seconds_left > 0 and minimise(looser(), effort).solution
        if not free or effort.seconds_left <= 0:
            return None
        saving = float(value - free.figures[question.objective])
        return round(saving, 2) if saving > 2 * tolerance(value) else 0.0

    for name in ("lead_time", "supplier_share", "second_source"):
        if getattr(question.space.costs.scenario.limits, name) not in (None, ()):
            yield LimitUse(key=f"limits.{name}", cost=cost_against(partial(varied, question, {f"limits.{name}": None})))
    for budget in budgets:
        cost = cost_against(partial(within, question, [other for other in budgets if other != budget]))
        yield LimitUse(
            key=budget.key,
            limit=budget.limit,
            used=round(budget.used(budget.figure(solution, question.spaces)), 3),
            cost=cost,
        )
