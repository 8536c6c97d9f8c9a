"""``audit.xlsx``: the verdict, the supplier's lines, the corrected BOM, the bridge, and questions to send back."""

from collections.abc import Sequence
from pathlib import Path

from planner.reporting.content import audit as content
from planner.reporting.content.blocks import Listing
from planner.reporting.excel.book import Book, LiveSheet, open_book
from planner.reporting.excel.formula import total_of
from planner.results.audit import Audit, Levelling

_TONES = {"short": "error", "unusable": "error", "surplus": "warning", "unmatched": "warning"}


def write_audit_workbook(audits: Sequence[Audit], levelling: Levelling | None, path: Path) -> None:
    with open_book(path, audits[0].name, audits[0].currency) as book:
        if levelling:
            sheet = book.sheet("Side by side", [28, 12, 16, 16, 16, 16, 12, 40], content.levelling_lead(levelling))
            sheet.listing(content.ranking(levelling))
        for number, audit in enumerate(audits, 1):
            _write_audit(book, audit, f" {number}" if levelling else "")


def _write_audit(book: Book, audit: Audit, number: str) -> None:
    def sheet(name: str, widths: Sequence[float], listing: Listing, *notes: str) -> LiveSheet:
        return book.sheet(name + number, widths, *notes, title=f"{listing.title}: {audit.file}")

    summary = book.sheet(f"Summary{number}", [18, 88], title=f"Audit of {audit.file}", landscape=False)
    summary.paragraph(content.headline(audit), "bold wrap")
    summary.facts(
        [
            *content.designs(audit).rows,
            *((label, f"{amount} {words}") for label, amount, words in content.main_figures(audit).rows),
        ]
    )
    summary.heading("Findings")
    summary.notices(content.notices(audit))

    lines = content.lines(audit)
    table = sheet("Lines", [12, 22, 36, 9, 12, 14, 11, *[18] * ("Network" in lines.headings), 40], lines).listing(lines)
    for row, line in zip(table.rows, audit.lines, strict=True):
        row.set(lines.headings.index("Verdict"), line.verdict, f"inset {_TONES.get(line.verdict, '')}")
    table.sum_up(lines.headings.index("Amount"))
    table.as_list()
    if audit.plan:
        corrected = content.corrected(audit)
        note = "With the scenario's spares, and the licences and installation that the design needs."
        sheet("Corrected BOM", [46, 22, 11, 11, 11, 11, 12, 15, 16], corrected, note).listing(corrected).sum_up(7)
        _write_bridge(sheet("Bridge", [44, 18, 18, 14], content.bridge(audit)), audit)
    problems = content.problems(audit)
    sheet(
        "Questions", [6, 20, 110], problems, "This sheet names no other price, so it can be copied to the supplier."
    ).listing(problems)


def _write_bridge(sheet: LiveSheet, audit: Audit) -> None:
    """Each sum after the first is a formula over the rows above it."""
    listing = content.bridge(audit)
    table, start = sheet.listing(listing), 0
    for at, step in enumerate(audit.bridge):
        if step.is_sum:
            table.rows[at].set(0, step.label, "total")
            for column in range(1, len(listing.columns)):
                amount = total_of([row[column] for row in table.rows[start:at]]) if at else listing.rows[0][column]
                table.rows[at].set(column, amount, f"{listing.columns[column].style} total")
            start = at
