"""``audit.xlsx``: the decision page, the findings, the supplier's lines, the corrected BOM, the bridge, and questions to send back."""

from collections.abc import Sequence
from pathlib import Path

from planner.reporting.content import audit as content
from planner.reporting.content.audit_decision import audit_decision, levelling_decision
from planner.reporting.content.blocks import Listing
from planner.reporting.excel.book import Book, LiveSheet, open_book
from planner.reporting.excel.evidence import explain_evidence
from planner.reporting.excel.formula import total_of
from planner.reporting.excel.paper import width_left
from planner.reporting.excel.summary import write_summary
from planner.results.audit import Audit, Levelling

_TONES = {"short": "error", "unusable": "error", "surplus": "warning", "unmatched": "warning"}


def write_audit_workbook(audits: Sequence[Audit], levelling: Levelling | None, path: Path) -> None:
    with open_book(path, audits[0].name, audits[0].currency) as book:
        if levelling:
            write_summary(book, levelling_decision(levelling))
            sheet = book.sheet("Side by side", [24, 11, 15, 15, 15, 15, 11, 38], content.levelling_lead(levelling))
            sheet.listing(content.ranking(levelling))
        for number, audit in enumerate(audits, 1):
            _write_audit(book, audit, f" {number}" if levelling else "")
        book.paginate()


def _write_audit(book: Book, audit: Audit, number: str) -> None:
    def sheet(name: str, widths: Sequence[float], listing: Listing, *notes: str) -> LiveSheet:
        return book.sheet(name + number, widths, *notes, title=f"{listing.title}: {audit.file}")

    write_summary(book, audit_decision(audit), name=f"Summary{number}")
    findings = book.sheet(f"Findings{number}", [18, 82], title=f"Findings: {audit.file}")
    findings.paragraph(content.headline(audit), "bold wrap")
    findings.facts(content.designs(audit).rows)
    findings.end_row(8)
    findings.notices(content.notices(audit))

    lines = content.lines(audit)
    widths = [9, 20, 28, 8, 12, 14, 11, *([12] if "Network" in lines.headings else [])]
    table = sheet("Lines", [*widths, width_left(widths) - 2], lines).listing(lines)
    for row, line in zip(table.rows, audit.lines, strict=True):
        row.set(lines.headings.index("Verdict"), line.verdict, f"inset {_TONES.get(line.verdict, '')}")
    table.sum_up(lines.headings.index("Amount"))
    table.as_list()
    if audit.plan:
        corrected = content.corrected(audit)
        note = "With the scenario's spares, and the licences and installation that the design needs."
        bill = sheet("Corrected BOM", [38, 22, 10, 10, 10, 10, 12, 15, 16], corrected, note)
        bill.listing(corrected).sum_up(7)
        explain_evidence(bill, audit.plan)
        _write_bridge(sheet("Bridge", [44, 18, 18, 14], content.bridge(audit)), audit)
    problems = content.problems(audit)
    sheet(
        "Questions", [5, 16, 79], problems, "This sheet names no other price, so it can be copied to the supplier."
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
