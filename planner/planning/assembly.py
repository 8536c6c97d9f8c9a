"""A plan, put together once from its parts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import planner
from planner.accounting.ordering import orders_of
from planner.costing.metrics import Metric
from planner.gaps import OPTIMALITY_GAP
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.schema import Scenario
from planner.optimise.problem import Problem
from planner.optimise.proof import Proof
from planner.optimise.solution import Solution
from planner.planning.advice import remedies_in
from planner.planning.alternatives import Alternatives
from planner.planning.bill import bill_of_materials
from planner.planning.reconciling import reconciliations
from planner.planning.sharing_a_hall import built_fabrics
from planner.planning.switch_classes import switch_classes
from planner.planning.totals import totals_of, usage_beside_parts, usage_by_tier
from planner.results.design import BuiltFabric
from planner.results.plan import Plan, SolverReport
from planner.results.views import FabricView
from planner.review.checks import review
from planner.review.failure_rates import failures_of
from planner.review.subject import Subject
from planner.wiring.networks import wire
from planner.wiring.outages import with_outages


def infeasible_plan(scenario: Scenario, problem: Problem, solver: str, quotes: Quotes, reasons: Sequence[str]) -> Plan:
    return Plan(
        planner_version=planner.__version__,
        status="infeasible",
        solver=SolverReport(name=solver, minimised=scenario.objective),
        reasons=tuple(map(str, reasons)),
        remedies=remedies_in(reasons),
        not_offered=problem.space.hardware.not_offered,
        scenario=scenario,
        quotes=Quotes(reports=quotes.reports),
    )


def _views(problem: Problem, solution: Solution) -> Iterator[FabricView]:
    """Each fabric as it is built, with its worst outages."""
    for space, fabric in zip(problem.spaces, built_fabrics(problem, solution), strict=True):
        view = FabricView(space.costs.catalog, space.spec, fabric.design, fabric.layout, ())
        yield replace(view, design=with_outages(wire(view)))


def solved_plan(
    problem: Problem,
    solver: str,
    quotes: Quotes,
    proof: Proof,
    ran_out: bool,
    others: Alternatives,
    asked: Scenario,
) -> Plan:
    """Assembles the plan from a proof.

    The problem may keep to quoted parts, which the scenario that was ``asked`` does not say.
    """
    solution, bound = proof.solution, proof.bound
    assert solution
    # The baseline says what the change had to reopen.
    quotes = quotes.model_copy(update={"baseline": problem.space.costs.quotes.baseline})
    spaces, answered, catalog = problem.spaces, problem.space.costs.scenario, problem.space.costs.catalog
    scenario = answered.model_copy(update={"purchasing": asked.purchasing})
    value = float(solution.figures[problem.objective])
    gap = (value - bound) / value if value else 0.0
    # The design is chosen as if it were bought, and its lease is added afterwards.
    lease = solution.purchase.lease_cost if problem.objective == Metric.TCO else 0.0
    report = SolverReport(
        name=solver,
        minimised=scenario.objective,
        objective=round(value + lease, 3),
        bound=round(bound + lease, 3),
        gap=round(gap, 9),
    )
    is_optimal, lines = proof.is_finished or gap <= OPTIMALITY_GAP, bill_of_materials(solution, spaces)
    designs = [build.design for build in solution.builds]
    views = list(_views(problem, solution))
    first, *rest = fabrics = [BuiltFabric(design=view.design, layout=view.layout) for view in views]
    classes = switch_classes(spaces, fabrics, lines)
    used = {line.id for line in lines if line.is_part}.union(
        *(
            (design.technology, design.system, design.nic, design.manager_software or "", design.reference or "")
            for design in designs
        ),
        *(fabric.layout.parts_taken_out for fabric in fabrics),
        *((nodes.system, nodes.nic) for design in designs for nodes in design.node_sets),
        *(catalog.managers[line.id].adapters for line in lines if line.id in catalog.managers),
        *(network.technologies for network in scenario.networks.values()),
        catalog.budgets if any(fabric.layout.has_plant for fabric in fabrics) else (),
    )
    not_offered = [space.hardware.not_offered for space in spaces]
    reservations = dict(problem.space.costs.reservations)
    unproven = 0.0 if is_optimal else gap
    orders, reconciled = orders_of(lines, scenario), reconciliations(lines, quotes, scenario.finance)
    totals = totals_of(solution, lines, orders, spaces)
    subject = Subject(
        scenario,
        catalog,
        quotes,
        designs,
        lines,
        not_offered,
        unproven,
        ran_out,
        views,
        reconciled,
        others.rivals,
        totals,
    )
    by_tier = (use for build, space in zip(solution.builds, spaces, strict=True) for use in usage_by_tier(build, space))
    offers = tuple(offer for offer in quotes.offers if offer.part in used)
    return Plan(
        planner_version=planner.__version__,
        status="optimal" if is_optimal else "feasible",
        solver=report,
        design=first.design,
        layout=first.layout,
        other_fabrics=tuple(rest),
        totals=totals,
        findings=review(subject._replace(switch_classes=classes, reservations=reservations)),
        reservations=reservations,
        failures=failures_of(lines, designs, scenario),
        switch_classes=classes,
        substitute_parts=catalog.subset({part for each in classes for part in each.part_ids} - used),
        lines=lines,
        orders=orders,
        reconciliations=reconciled,
        usage=(*by_tier, *usage_beside_parts(lines)),
        not_offered=not_offered[0],
        switch_makers=tuple(sorted({switch.vendor for switch in catalog.switches.values()})),
        scenario=scenario,
        quotes=Quotes(offers=offers, charges=quotes.charges, reports=quotes.reports, baseline=quotes.baseline),
        parts=catalog.subset(used.union(*(alternative.ordered for alternative in others.rivals))),
        **others._asdict(),
    )


def with_its_change(plan: Plan) -> Plan:
    """A plan with a baseline says what differs from that."""
    if not plan.quotes.baseline:
        return plan
    from planner.accounting.diff import diff_of
    from planner.planning.baseline import approved_plan

    return plan.model_copy(update={"change": diff_of(approved_plan(plan.scenario), plan)})
