"""The key to the kinds of price, for the sheets that show them."""

from planner.reporting.content.assumptions import price_evidence
from planner.reporting.excel.book import LiveSheet
from planner.results.plan import Plan


def explain_evidence(sheet: LiveSheet, plan: Plan) -> None:
    if rows := price_evidence(plan).rows:
        sheet.end_row(8)
        for kind, meaning in rows:
            sheet.paragraph(f"{kind}: {meaning}", "note")
