"""``negotiation.xlsx`` for the buyer, and the feedback sheet for a supplier."""

from pathlib import Path

from planner.reporting.content import negotiation as content
from planner.reporting.content.feedback import Feedback
from planner.reporting.excel.book import open_book
from planner.results.negotiation import Negotiation

_AS_SOLVED = "These figures are as solved. They are not formulas, because each is a solve of its own."


def write_negotiation_workbook(negotiation: Negotiation, path: Path) -> None:
    title = content.title(negotiation)
    with open_book(path, title, negotiation.currency) as book:
        summary = book.sheet("Summary", [22, 14, 10, 12, 14, 15, 15, 12], title=title, landscape=False)
        summary.paragraph(content.headline(negotiation), "bold wrap")
        summary.paragraph(content.FOR_THE_BUYER, "note")
        summary.row += 1
        summary.listing(content.suppliers(negotiation))
        for facts in (content.talking_points(negotiation), content.meanings(negotiation)):
            summary.heading(facts.title)
            summary.facts(facts.rows)
        summary.row += 1
        summary.notices(content.notices(negotiation))
        summary.paginate()

        sheet = book.sheet("Offers", [24, 34, 13, 17, 13, 11, 13, 9, 9, 11, 9, 30], _AS_SOLVED, protected=False)
        sheet.listing(content.offer_list(list(negotiation.parts), negotiation.currency)).as_list()


def write_feedback_workbook(feedback: Feedback, path: Path) -> None:
    widths = [26, 40, 28, 11, 14, 14, 14][: len(feedback.lines.columns)]
    with open_book(path, feedback.title) as book:
        sheet = book.sheet("Feedback", widths, title=feedback.title, protected=False)
        sheet.paragraph(feedback.lead, "bold wrap")
        sheet.row += 1
        sheet.listing(feedback.lines).as_list()
