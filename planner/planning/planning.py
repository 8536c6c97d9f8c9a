"""From a scenario to a verified plan."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

import planner
from planner.errors import InputError, OutOfTimeError
from planner.families.space import DesignSpace
from planner.inputs.catalog.tables import Catalog, load_catalog
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.defaults import resolve
from planner.inputs.scenario.schema import Scenario
from planner.optimise.milp.solver import Effort, SolverName
from planner.optimise.milp.variables import Milp, Solution
from planner.optimise.proof import OPTIMALITY_GAP, optimise
from planner.optimise.search import Question
from planner.optimise.share_prices import with_share_prices
from planner.planning.bill import bill_of_materials
from planner.planning.diagnosis import why_infeasible
from planner.planning.layout import describe, lay_out
from planner.planning.limits import question_of
from planner.planning.quoting import check_quotes, quotes_of
from planner.planning.rivals import find_rivals, price_limits, without_phases
from planner.planning.totals import totals_of, usage_by_tier
from planner.results.design import BuiltFabric
from planner.results.findings import Finding
from planner.results.plan import Plan, SolverReport
from planner.review.cautions import cautions, order_cautions
from planner.verifier import verify

_LONG_SECONDS = 120
_RIVAL_SECONDS = 30


@dataclass(frozen=True)
class Planned:
    plan: Plan
    milp: Milp | None


def plan(
    scenario: Scenario, catalog: Catalog | None = None, *, solver: SolverName = "highs", time_limit: float | None = None
) -> Plan:
    """The best plan for a scenario, verified. If there is none, its status is ``infeasible`` and it has ``reasons``.

    Raises ``InputError`` for a name that the catalog lacks, and ``OutOfTimeError`` if ``time_limit`` seconds pass
    before any plan is found.
    """
    return make_plan(scenario, catalog or load_catalog(), effort_for(solver, time_limit)).plan


def effort_for(solver: SolverName, time_limit: float | None) -> Effort:
    if solver not in get_args(SolverName):
        raise InputError(f"solver: '{solver}' is not one of {', '.join(get_args(SolverName))}")
    if time_limit is not None and not time_limit > 0:
        raise InputError(f"time limit: {time_limit} is not more than 0 seconds")
    return Effort(solver, time.monotonic() + (math.inf if time_limit is None else time_limit))


def make_plan(
    scenario: Scenario, catalog: Catalog, effort: Effort, with_rivals: bool = True, quotes: Quotes | None = None
) -> Planned:
    """``quotes`` saves reading the scenario's files again."""
    scenario = resolve(scenario, catalog)
    quotes = quotes or quotes_of(scenario, catalog)
    check_quotes(scenario, quotes)
    question = question_of(scenario, catalog, quotes.offers)
    is_open_ended = effort.deadline == math.inf and _can_take_long(question)
    if is_open_ended:
        effort = replace(effort, deadline=time.monotonic() + _LONG_SECONDS)
    question = with_share_prices(question, effort.deadline)
    outcome = optimise(question, effort)
    report = SolverReport(name=effort.solver, minimised=scenario.objective)
    empty = Plan(
        planner_version=planner.__version__,
        status="infeasible",
        solver=report,
        scenario=scenario,
        quotes=Quotes(reports=quotes.reports),
        not_offered=question.space.hardware.not_offered,
    )
    if outcome.solution is None:
        if outcome.bound < math.inf:
            hard = " that keeps to limits.supplier_share" if scenario.limits.supplier_share else ""
            raise OutOfTimeError(f"the time limit passed before any plan{hard} was found")
        return Planned(empty.model_copy(update={"reasons": tuple(why_infeasible(question, effort))}), outcome.milp)

    value = float(outcome.solution.figures[question.objective])
    bound = min(value, outcome.bound)
    gap = (value - bound) / value if value else 0.0
    result = _filled(empty, outcome.solution, question.spaces, quotes)
    update: dict[str, object] = {
        "status": "optimal" if gap <= OPTIMALITY_GAP else "feasible",
        "solver": report.model_copy(
            update={"objective": round(value, 3), "bound": round(bound, 3), "gap": round(gap, 9)}
        ),
    }
    if gap > OPTIMALITY_GAP:
        update["warnings"] = (
            f"The time limit passed. A better plan may exist, by at most {gap:.4%}.",
            *result.warnings,
        )
    elif effort.seconds_left <= 0:
        update["warnings"] = (
            "The time limit passed before ties between equally good plans were settled.",
            *result.warnings,
        )
    if with_rivals:
        effort = replace(effort, deadline=time.monotonic() + _RIVAL_SECONDS) if is_open_ended else effort
        update["limits"] = tuple(price_limits(question, outcome.solution, effort))
        rivals = update["rivals"] = tuple(find_rivals(question, outcome.solution, effort))
        update["growth"] = without_phases(question, effort)
        update["parts"] = question.space.catalog.subset(result.parts.ids.union(*(rival.ordered for rival in rivals)))
    offers = tuple(offer for offer in quotes.offers if offer.part in result.parts.parts)
    result = result.model_copy(update=update | {"quotes": Quotes(offers=offers, reports=quotes.reports)})
    findings = tuple(Finding(code="caution", severity="warning", message=each) for each in result.warnings)
    result = result.model_copy(update={"findings": findings})
    effort.progress("Verifying every link")
    verify(result)
    return Planned(result, outcome.milp)


def _can_take_long(question: Question) -> bool:
    """These loosen the bounds, and can make a proof very long. They bring a time limit unless one is given."""
    costs, scenario = question.space.costs, question.space.costs.scenario
    is_coupled = len(question.spaces) > 1 or len(costs.phase_years) > 1 or question.space.delivery.is_limited
    return bool(costs.awarded or scenario.limits.supplier_share or is_coupled or scenario.objective == "delivered")


def _filled(empty: Plan, solution: Solution, spaces: Sequence[DesignSpace], quotes: Quotes) -> Plan:
    catalog, lines, builds = (
        spaces[0].catalog,
        bill_of_materials(solution, spaces),
        list(zip(solution.builds, spaces, strict=True)),
    )
    fabrics = [
        BuiltFabric.model_construct(design=describe(build.candidate.shape, space), layout=lay_out(build, space))
        for build, space in builds
    ]
    designs, used = [fabric.design for fabric in fabrics], {line.id for line in lines}
    for design in designs:
        used |= {
            design.technology,
            design.system,
            design.nic,
            *(catalog.managers[design.manager].adapters if design.manager else ()),
        }
    used.update(*(network.technologies for network in empty.scenario.networks.values()))
    warnings = (
        *dict.fromkeys(
            each for design, space in zip(designs, spaces, strict=True) for each in cautions(design, lines, space)
        ),
        *order_cautions(lines, empty.scenario, catalog, quotes),
    )
    return empty.model_copy(
        update={
            "design": designs[0],
            "totals": totals_of(solution, lines, spaces),
            "warnings": warnings,
            "lines": lines,
            "usage": tuple(use for build, space in builds for use in usage_by_tier(build, space)),
            "parts": catalog.subset(used),
            "layout": fabrics[0].layout,
            "other_fabrics": tuple(fabrics[1:]),
        }
    )
