"""A study as a workbook, a CSV table and a page."""

from functools import partial
from pathlib import Path

import pandas as pd

from planner import phrases
from planner.reporting.content.listing import Curves, Listing, Study, Tornado, shown
from planner.reporting.excel.book import Sheet, Table, open_book
from planner.reporting.excel.charts import Place, bar_chart, line_chart, money_axis
from planner.reporting.excel.formula import Formula
from planner.reporting.html.page import Page
from planner.reporting.output import Writer, text_writer, write_csv
from planner.reporting.pictures import charts
from planner.reporting.pictures.scene import Scene


def study_files(study: Study, folder: Path) -> dict[Path, Writer]:
    table = pd.DataFrame(study.listing.rows, columns=study.listing.headings)
    return {
        folder / f"{study.stem}.xlsx": partial(_write_workbook, study),
        folder / f"{study.stem}.csv": partial(write_csv, table),
        folder / "report.html": text_writer(_page(study).html()),
    }


def _write_workbook(study: Study, path: Path) -> None:
    listing = study.listing
    with open_book(path, study.title, listing.currency) as book:
        summary = book.sheet("Summary", [24, 88], landscape=False)
        widths = [
            70
            if column.style == "wrap"
            else min(
                44,
                max(15, len(column.heading) // (1 + (" " in column.heading)) + 4, *(len(text) + 3 for text in texts)),
            )
            for column, *texts in zip(listing.columns, *listing.texts(), strict=True)
        ]
        sheet = book.sheet("Table", widths, protected=False)
        sheet.title(
            listing.title, "These figures are as solved. They are not formulas, because each is a solve of its own."
        )
        table, _ = sheet.listing(listing)
        table.as_list()

        summary.title(study.title)
        summary.paragraph(study.lead, "bold wrap")
        summary.remarks(study.findings, study.warnings)
        summary.row += 1
        for chart in study.charts:
            _native_chart(summary, chart, listing, table)
        summary.worksheet.fit_to_pages(1, 1)


def _native_chart(sheet: Sheet, chart: Curves | Tornado, listing: Listing, table: Table) -> None:
    def cells(column: int, rows: range = range(len(listing.rows))) -> Formula:
        return table.sheet.range(table.header_row + 1 + rows[0], column, table.header_row + 1 + rows[-1], column)

    column, place = chart.y if isinstance(chart, Curves) else chart.swings[1], Place(sheet.row, width=790, rows=17)
    largest = max((abs(value) for value in cells(column).value if isinstance(value, int | float)), default=0)
    axis = money_axis(sheet, largest) if listing.columns[column].style == "money" else "#,##0.0"
    if isinstance(chart, Curves):
        series = {
            name or chart.title: (cells(chart.x, rows), cells(chart.y, rows)) for name, rows in chart.series.items()
        }
        line_chart(sheet, chart.title, series, listing.headings[chart.x], axis, place)
    else:
        cases = {listing.headings[index]: cells(index) for index in chart.swings}
        bar_chart(sheet, chart.title, cells(chart.label), cases, axis, place, overlap=True)


def _page(study: Study) -> Page:
    page = Page(study.title, study.lead)
    page.warnings(study.warnings)
    if study.findings:
        page.table((), study.findings)
    for chart in study.charts:
        page.pictures(_curves(chart, study.listing) if isinstance(chart, Curves) else _tornado(chart, study.listing))
    page.listing(study.listing)
    return page


def _curves(chart: Curves, listing: Listing) -> Scene:
    xs = [row[chart.x] for row in listing.rows]
    words = list(dict.fromkeys(x for x in xs if isinstance(x, str)))
    places = [words.index(x) if isinstance(x, str) else x or 0.0 for x in xs]
    series = {
        name: [(places[at], y) for at in rows if isinstance(y := listing.rows[at][chart.y], int | float)]
        for name, rows in chart.series.items()
    }
    x_axis = listing.headings[chart.x], (lambda x: words[int(x)]) if words else "{:,.6g}".format
    y_shown = partial(shown, style=listing.columns[chart.y].style, currency=listing.currency)
    return charts.lines(chart.title, series, x_axis, y_shown, range(len(words)))


def _tornado(chart: Tornado, listing: Listing) -> Scene:
    labels = [str(row[chart.label]).removesuffix(" ◆") for row in listing.rows]
    swings = [(float(row[chart.swings[0]] or 0), float(row[chart.swings[1]] or 0)) for row in listing.rows]
    money = partial(phrases.short_money, currency=listing.currency)
    return charts.tornado(
        chart.title, dict(zip(labels, swings, strict=True)), money, dict(zip(labels, chart.flips, strict=True))
    )
