"""A survey at a glance."""

from rich.console import Console

from planner.reporting.content import survey as content
from planner.reporting.content.blocks import Paragraph
from planner.reporting.terminal.screen import show
from planner.results.survey import Survey


def show_survey(survey: Survey, console: Console) -> None:
    show(
        console, Paragraph(content.title(survey), "heading"), Paragraph(content.headline(survey), "lead"), Paragraph("")
    )
    show(console, content.facts(survey), content.tiers(survey), *content.notices(survey))
