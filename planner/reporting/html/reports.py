"""``report.html`` for each kind of result."""

from planner.accounting.comparison import Comparison
from planner.reporting.content import survey as survey_content
from planner.reporting.content.blocks import Paragraph
from planner.reporting.content.study import Study
from planner.reporting.html.page import Page
from planner.reporting.outline.audit import audit_report, levelling_report
from planner.reporting.outline.comparison import comparison_report
from planner.reporting.outline.plan import plan_report
from planner.reporting.outline.report import Block
from planner.reporting.pictures.scene import Drawing
from planner.reporting.pictures.standing import standing_fabric
from planner.results.audit import Audit, Levelling
from planner.results.plan import Plan
from planner.results.survey import Survey


def plan_page(plan: Plan) -> Page:
    return Page.of_report(plan_report(plan))


def comparison_page(compared: Comparison) -> Page:
    return Page.of_report(comparison_report(compared))


def audit_page(audit: Audit) -> Page:
    return Page.of_report(audit_report(audit))


def levelling_page(levelling: Levelling) -> Page:
    return Page.of_report(levelling_report(levelling))


def study_page(study: Study) -> Page:
    blocks: list[Block] = [Paragraph(study.scope), *study.notices, study.facts, *study.charts, study.listing]
    return Page.of_blocks(study.title, study.lead, blocks)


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
    return Page.of_blocks(content.title(survey), content.headline(survey), blocks)
