"""``report.html`` for a plan, a comparison and a study: which blocks each has, and in what order."""

from planner.accounting.comparison import Comparison
from planner.reporting.content import audit as audit_content
from planner.reporting.content import (
    award,
    bill,
    change,
    comparison,
    costs,
    fabrics,
    failures,
    financing,
    narrative,
    quotes,
    sizing,
)
from planner.reporting.content import survey as survey_content
from planner.reporting.content.blocks import Facts, Paragraph
from planner.reporting.content.price_range import range_facts
from planner.reporting.content.study import Study
from planner.reporting.html.page import Block, Page
from planner.reporting.pictures import drawings
from planner.reporting.pictures.floor_plan import floor_plan
from planner.reporting.pictures.scene import Drawing
from planner.reporting.pictures.standing import standing_fabric
from planner.results.audit import Audit, Levelling
from planner.results.plan import Plan, solved
from planner.results.survey import Survey
from planner.results.views import fabric_views


def plan_page(plan: Plan) -> Page:
    blocks: list[Block] = [
        costs.main_figures(plan),
        range_facts(solved(plan)[1], plan.scenario.finance.currency),
        change.facts(plan),
        sizing.facts(plan),
        Paragraph(f"{narrative.system_line(plan)} {narrative.proof(plan)}"),
        *narrative.plan_notices(plan),
        *sizing.listings(plan),
        narrative.reasons_why(plan),
        *fabrics.listings(plan),
        Facts(list(fabrics.growth_facts(plan))),
        fabrics.delivery_facts(plan),
    ]
    for view in (views := fabric_views(plan)):
        name, site = view.design.name, view.design.site
        blocks += (
            Paragraph("Topology" + f": {name}" * (len(plan.fabrics) > 1), "heading"),
            Drawing.of(drawings.topology, view),
        )
        blocks.append(Facts(list(fabrics.assurance_facts(view).items())))
        if view.design.is_back_end:
            blocks += (
                Paragraph(f"Floor plan: {site}" if site else "Floor plan", "heading"),
                Drawing.of(floor_plan, view, views[1:]),
            )
    if plan.lines:
        blocks += Paragraph("Cost and power", "heading"), *costs.breakdowns(plan), *financing.lease_or_buy(plan)
    blocks += failures.listings(plan)
    blocks += (
        award.order_facts(plan),
        *award.orders(plan),
        award.conditions(plan),
        *quotes.facts(plan.quotes.reports, most=20),
        bill.bill(plan),
    )
    return Page(plan.scenario.name, narrative.headline(plan), blocks)


def comparison_page(compared: Comparison) -> Page:
    blocks: list[Block] = [
        Paragraph(comparison.scope(compared)),
        comparison.overview(compared),
        *comparison.notices(compared),
        comparison.likely_ranges(compared),
        comparison.break_evens(compared),
    ]
    if beyond := comparison.beyond_cost(compared):
        blocks.append(beyond)
    if bridges := list(comparison.bridges(compared)):
        blocks += Paragraph("Where the difference comes from", "heading"), *bridges
    blocks += Paragraph("Year by year", "heading"), comparison.cumulative_cost(compared)
    blocks.append(comparison.bom_differences(compared))
    for rank, (name, plan) in enumerate(compared.ranking, 1):
        back_end, *beside = fabric_views(plan)
        blocks += Paragraph(compared.label(name), "heading", rank), Paragraph(narrative.headline(plan))
        blocks += [listing._replace(title="") for listing in fabrics.listings(plan)]
        assurances = list(fabrics.assurance_facts(back_end).items())
        blocks.append(Facts(assurances + fabrics.delivery_facts(plan).rows + award.order_facts(plan).rows))
        blocks += Drawing.of(drawings.topology, back_end), Drawing.of(floor_plan, back_end, beside)
    return Page(compared.title, comparison.verdict(compared), blocks)


def study_page(study: Study) -> Page:
    return Page(
        study.title, study.lead, [Paragraph(study.scope), *study.notices, study.facts, *study.charts, study.listing]
    )


def _audit_blocks(audit: Audit) -> list[Block]:
    content = audit_content
    return [content.main_figures(audit), content.designs(audit), *content.notices(audit), content.bridge(audit)]


def audit_page(audit: Audit) -> Page:
    return Page(f"Audit of {audit.file}", audit_content.headline(audit), _audit_blocks(audit))


def levelling_page(levelling: Levelling) -> Page:
    blocks: list[Block] = [audit_content.ranking(levelling)]
    for audit in levelling.audits:
        blocks += Paragraph(audit.file, "heading"), Paragraph(audit_content.headline(audit)), *_audit_blocks(audit)
    return Page(f"Audit of {len(levelling.audits)} bills of materials", audit_content.levelling_lead(levelling), blocks)


def survey_page(survey: Survey) -> Page:
    content = survey_content
    blocks: list[Block] = [
        content.main_figures(survey),
        Drawing.of(standing_fabric, survey),
        content.facts(survey),
        content.tiers(survey),
    ]
    if survey.findings:
        blocks += Paragraph("Findings", "heading"), *content.notices(survey)
    return Page(content.title(survey), content.headline(survey), blocks)
