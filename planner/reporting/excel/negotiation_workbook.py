"""``negotiation.xlsx`` for the buyer, and the feedback sheet for a supplier."""

from pathlib import Path

from planner.reporting.content import negotiation as content
from planner.reporting.content.feedback import Feedback
from planner.reporting.content.negotiation_decision import negotiation_decision
from planner.reporting.excel.book import open_book
from planner.reporting.excel.summary import write_summary
from planner.results.negotiation import Negotiation

_AS_SOLVED = "These figures are as solved. They are not formulas, because each is a solve of its own."


def write_negotiation_workbook(negotiation: Negotiation, path: Path) -> None:
    title = content.title(negotiation)
    with open_book(path, title, negotiation.currency) as book:
        write_summary(book, negotiation_decision(negotiation))
        calls = book.sheet("Calls", [17, 14, 9, 10, 12, 13, 13, 10], title=title)
        calls.paragraph(content.headline(negotiation), "bold wrap")
        calls.paragraph(content.FOR_THE_BUYER, "note")
        calls.row += 1
        calls.listing(content.suppliers(negotiation))
        for facts in (content.talking_points(negotiation), content.meanings(negotiation)):
            calls.heading(facts.title)
            calls.facts(facts.rows)
        calls.row += 1
        calls.notices(content.notices(negotiation))

        sheet = book.sheet("Offers", [18, 19, 12, 12, 12, 9, 12, 8, 8, 9, 8, 15], _AS_SOLVED, protected=False)
        sheet.listing(content.offer_list(list(negotiation.parts), negotiation.currency)).as_list()
        book.paginate()


def write_feedback_workbook(feedback: Feedback, path: Path) -> None:
    widths = [26, 38, 26, 11, 14, 14, 14][: len(feedback.lines.columns)]
    with open_book(path, feedback.title) as book:
        sheet = book.sheet("Feedback", widths, title=feedback.title, protected=False)
        sheet.paragraph(feedback.lead, "bold wrap")
        sheet.row += 1
        sheet.listing(feedback.lines).as_list()
