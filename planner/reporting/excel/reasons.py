"""The Why, Size and Findings sheets: why the plan is as it is, and what to know before it is ordered."""

from collections import defaultdict
from collections.abc import Sequence

from planner import phrases
from planner.reporting.content import fabrics, narrative, sizing
from planner.reporting.content.blocks import Column, Notice
from planner.reporting.excel.book import Book, LiveSheet
from planner.results.plan import Plan

_AS_SOLVED = "These figures are as solved. They do not follow the inputs, because each is a solve of its own."


def write_why(book: Book, plan: Plan) -> None:
    why = narrative.reasons_why(plan)
    sheet = book.sheet("Why", [24, 76], _AS_SOLVED, title=why.title)
    sheet.paragraph(narrative.headline(plan), "bold wrap")
    sheet.paragraph(" ".join([narrative.system_line(plan), narrative.proof(plan)]))
    # A plan in phases has these on its Phases sheet.
    if not fabrics.is_phased(plan):
        sheet.facts(fabrics.growth_facts(plan))
    if why.rows:
        sheet.heading("Alternatives and limits, against this plan")
        sheet.facts(why.rows)
    if plan.not_offered:
        _write_parts_left_out(sheet, plan)


def _write_parts_left_out(sheet: LiveSheet, plan: Plan) -> None:
    by_reason = defaultdict[str, list[str]](list)
    for part, reason in plan.not_offered.items():
        by_reason[reason].append(part)
    sheet.heading("Parts that were not considered")
    table = sheet.table([Column("Parts", "wrap"), Column("Reason, for each", "wrap")])
    for reason, parts in sorted(by_reason.items(), key=lambda entry: -len(entry[1])):
        table.add(parts[0] if len(parts) == 1 else phrases.count(len(parts), "part"), reason)
    sheet.for_the_screen("Each of those parts")
    sheet.table([Column("Catalog id"), Column("Reason")]).add_plainly(plan.not_offered.items())


def write_size(book: Book, plan: Plan) -> None:
    sheet = book.sheet("Size", [36, 15, 16, 20, 44, 14], _AS_SOLVED)
    sheet.facts(sizing.facts(plan).rows)
    for listing in sizing.listings(plan):
        sheet.heading(listing.title)
        sheet.listing(listing)


def write_findings(book: Book, notices: Sequence[Notice]) -> None:
    """Errors and warnings get a sheet, unless they open the Summary. Notes are added to the Assumptions sheet."""
    if to_decide := [notice for notice in notices if notice.severity != "note" and not notice.leads]:
        _write_notices(book.sheet("Findings", [14, 86], title="Findings to decide on"), to_decide)
    if notes := [notice for notice in notices if notice.severity == "note"]:
        book.sheets["Assumptions"].heading("What else is assumed")
        _write_notices(book.sheets["Assumptions"], notes)


def _write_notices(sheet: LiveSheet, notices: Sequence[Notice]) -> None:
    for notice in notices:
        sheet.notices([notice])
        sheet.end_row(4)
