"""An audit's questions alone, as the file that goes back to the supplier."""

from pathlib import Path

from planner.reporting.content.audit import problems
from planner.reporting.excel.book import open_book
from planner.results.audit import Audit


def write_questions_workbook(audit: Audit, path: Path) -> None:
    """It has no other supplier's price, no estimate, and not the scenario's name."""
    title = "Questions on your bill of materials"
    with open_book(path, title, audit.currency) as book:
        book.sheet("Questions", [5, 16, 79], title=title).listing(problems(audit))
