"""A negotiation at a glance."""

from rich.console import Console

from planner import phrases
from planner.reporting.content import negotiation as content
from planner.reporting.content.blocks import Paragraph
from planner.reporting.terminal.screen import show
from planner.results.negotiation import Negotiation

_MOST_PARTS = 8


def show_negotiation(negotiation: Negotiation, console: Console) -> None:
    show(console, Paragraph(content.title(negotiation), "heading"), Paragraph(content.headline(negotiation), "lead"))
    if negotiation.status == "infeasible":
        show(console, *map(Paragraph, negotiation.reasons))
        return
    largest = content.parts_in_plan(negotiation)[:_MOST_PARTS]
    show(console, Paragraph(""), content.suppliers(negotiation), content.talking_points(negotiation))
    show(console, content.offer_list(largest, negotiation.currency, names_once=True))
    if rest := len(negotiation.parts) - len(largest):
        show(console, Paragraph(f"The workbook has {phrases.count(rest, 'more part')}."))
    show(console, *content.notices(negotiation))
