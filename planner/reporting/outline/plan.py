"""The report of a plan."""

from collections.abc import Iterator

from planner.reporting.content import (
    assumptions,
    award,
    bill,
    change,
    costs,
    fabrics,
    failures,
    financing,
    narrative,
    quotes,
    sizing,
)
from planner.reporting.content.blocks import (
    Facts,
    Highlights,
    Paragraph,
)
from planner.reporting.content.plan_decision import plan_decision
from planner.reporting.content.price_range import range_facts
from planner.reporting.outline.report import (
    ASSUMPTIONS,
    ENGINEERING,
    ORDER,
    REASONS,
    TO_DECIDE,
    Block,
    Report,
    assembled,
    decisions,
    notes,
)
from planner.reporting.pictures import drawings
from planner.reporting.pictures.floor_plan import floor_plan
from planner.reporting.pictures.scene import Drawing
from planner.results.plan import Plan, solved
from planner.results.views import fabric_views

# These assumptions are about what the user gave, so even a brief report has them.
_OF_THE_INPUTS = "gpus-rounded", "gpus-replaced", "owned-parts-unused", "no-back-end", "structured-back-end-only"


def plan_report(plan: Plan, is_brief: bool = False) -> Report:
    decision = plan_decision(plan)
    if plan.status == "infeasible":
        why: list[Block] = [*map(Paragraph, plan.reasons)]
        why += (notice for notice in narrative.plan_notices(plan) if not notice.leads)
        return assembled(decision, [(REASONS, why), ("The quotes", _quotes_read(plan))])
    parts = {
        ORDER: _order,
        TO_DECIDE: _to_decide,
        REASONS: _reasons,
        ENGINEERING: _engineering,
        ASSUMPTIONS: _assumptions,
    }
    return assembled(decision, ((title, blocks(plan, is_brief)) for title, blocks in parts.items()))


def _quotes_read(plan: Plan) -> Iterator[Block]:
    for report in plan.quotes.reports:
        yield Paragraph(f"{report.file}  {quotes.summary(report)}")
        yield from (Paragraph(f"  {kind}: {sentence}") for kind, sentence in quotes.details(report, most=3))


def _order(plan: Plan, is_brief: bool) -> Iterator[Block]:
    figures = costs.main_figures(plan)
    yield Highlights(figures.rows[:3]) if is_brief else figures
    yield change.facts(plan)
    if is_brief:
        yield from _quotes_read(plan)
        return
    yield from award.orders(plan)
    yield award.order_facts(plan)._replace(title="Award and timing")
    yield range_facts(solved(plan)[1], plan.scenario.finance.currency)._replace(title="How sure the sum is")
    yield award.conditions(plan)
    yield from quotes.facts(plan.quotes.reports, most=20)
    yield assumptions.price_evidence(plan)
    yield bill.bill(plan)


def _to_decide(plan: Plan, is_brief: bool) -> Iterator[Block]:
    yield from decisions(narrative.plan_notices(plan))


def _reasons(plan: Plan, is_brief: bool) -> Iterator[Block]:
    yield Paragraph(narrative.proof(plan), "good" if plan.status == "optimal" else "doubtful")
    yield sizing.facts(plan)
    yield from sizing.listings(plan)
    yield narrative.limit_costs(plan) if is_brief else narrative.reasons_why(plan)
    yield Facts(list(fabrics.growth_facts(plan)))
    if plan.lines and not is_brief:
        yield Paragraph("Cost and power", "heading")
        yield from costs.breakdowns(plan)
    yield from financing.lease_or_buy(plan)


def _engineering(plan: Plan, is_brief: bool) -> Iterator[Block]:
    yield Paragraph(narrative.headline(plan))
    yield Paragraph(narrative.system_line(plan))
    if not is_brief or fabrics.asks_about_delivery(plan):
        yield fabrics.delivery_facts(plan)
    if is_brief:
        return
    yield fabrics.switches(solved(plan)[0])
    yield from fabrics.listings(plan)
    for view in (views := fabric_views(plan)):
        name, site = view.design.name, view.design.site
        yield Paragraph(f"Topology: {name}" if len(views) > 1 else "Topology", "heading")
        yield Drawing.of(drawings.topology, view)
        yield Facts(list(fabrics.assurance_facts(view).items()))
        if view.design.is_back_end:
            yield Paragraph(f"Floor plan: {site}" if site else "Floor plan", "heading")
            yield Drawing.of(floor_plan, view, views[1:])
    yield from failures.listings(plan)


def _assumptions(plan: Plan, is_brief: bool) -> Iterator[Block]:
    notices = narrative.plan_notices(plan)
    if is_brief:
        of_the_inputs = {finding.message for finding in plan.findings if finding.code in _OF_THE_INPUTS}
        yield from notes(notices, lambda notice: notice.message in of_the_inputs)
    else:
        yield from notes(notices)
        yield assumptions.terms(plan)
