"""A plan, a comparison and a study at a glance."""

from rich.console import Console

from planner.accounting.comparison import Comparison
from planner.reporting.content import narrative
from planner.reporting.content.blocks import Paragraph
from planner.reporting.content.study import Study
from planner.reporting.outline.comparison import comparison_report
from planner.reporting.outline.plan import plan_report
from planner.reporting.terminal.reports import show_report
from planner.reporting.terminal.screen import show
from planner.results.plan import Plan

_GAP = Paragraph("")


def show_plan(plan: Plan, console: Console) -> None:
    show_report(plan_report(plan, is_brief=True), console)


def show_comparison(compared: Comparison, console: Console) -> None:
    show_report(comparison_report(compared, is_brief=True), console)


def show_study(study: Study, console: Console) -> None:
    leading, notices = narrative.leading_and_rest(study.notices)
    show(console, *leading, Paragraph(study.title, "heading"), Paragraph(study.lead, "lead"))
    show(console, Paragraph(study.scope), _GAP, study.listing, study.facts, *notices)
