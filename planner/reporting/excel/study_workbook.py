"""A study as a workbook: a summary with charts, and the table that they draw."""

from pathlib import Path

from planner.reporting.content.blocks import Column, Curves
from planner.reporting.content.narrative import leading_and_rest
from planner.reporting.content.study import Study
from planner.reporting.excel.book import open_book
from planner.reporting.excel.charts import Place, bar_chart, line_chart

_AS_SOLVED = "These figures are as solved. They are not formulas, because each is a solve of its own."


def _width(column: Column, *texts: str) -> int:
    heading = len(column.heading) // (1 + (" " in column.heading)) + 3
    return 44 if column.style == "wrap" else min(44, max(10, heading, *(len(text) + 2 for text in texts)))


def write_study_workbook(study: Study, path: Path) -> None:
    listing = study.listing
    with open_book(path, study.title, listing.currency) as book:
        summary = book.sheet("Summary", [22, 78], title=study.title, landscape=False)
        widths = list(map(_width, listing.columns, *listing.texts()))
        table = book.sheet("Table", widths, _AS_SOLVED, title=listing.title, protected=False).listing(listing)
        table.as_list()

        leading, notices = leading_and_rest(study.notices)
        summary.notices(leading)
        summary.paragraph(study.lead, "bold wrap")
        summary.paragraph(study.scope)
        summary.facts(study.facts.rows)
        summary.notices(notices)
        summary.row += 1
        for chart in study.charts:
            place = Place(summary, summary.row, width=summary.width_px, rows=17)
            if isinstance(chart, Curves):
                line_chart(chart.title, table, chart.series, place)
            else:
                cases = {listing.headings[column]: table.column(column) for column in (1, 2)}
                bar_chart(chart.title, table.column(0), cases, "money", place, overlap=100)
        book.paginate()
