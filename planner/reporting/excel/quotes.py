"""The Quotes sheet: every row of every quote, and how it was read."""

from collections.abc import Sequence
from itertools import islice
from operator import itemgetter
from pathlib import Path

from planner.inputs.quotes.offers import QuoteReport
from planner.reporting.content import quotes
from planner.reporting.content.blocks import Column
from planner.reporting.excel.book import Book, open_book

# In the order of the sheet. The columns after the remark are for the screen.
_WIDTHS = {
    "File": 15,
    "Where": 9,
    "Read as": 11,
    "Number": 21,
    "Description": 27,
    "Qty": 8,
    "Amount": 14,
    "Remark": 38,
    "Unit price": 13,
    "Currency": 10,
    "Supplier": 16,
    "Catalog id": 24,
}
_NOTE = "Every row with money or a quantity on it. Those that need attention come first, the most money at the top."
_PRINTED_NOTE = "Rows that matched a part are not printed, nor are the columns after the remark."
# Excel ends at 1,048,576 rows.
_MOST_ROWS = 1_000_000
# Fitting a row's height to its text takes longer than writing it.
_FITTED_ROWS = 2000


def write_quotes(book: Book, reports: Sequence[QuoteReport]) -> None:
    sheet = book.sheet("Quotes", list(_WIDTHS.values()))
    sheet.printed_columns = list(_WIDTHS).index("Remark") + 1
    sheet.paragraph(f"{_NOTE} {_PRINTED_NOTE}", "note")
    for report in reports:
        sheet.facts([(report.file, quotes.full_summary(report)), *quotes.totals_and_notes(report)])
    if (count := sum(len(report.lines) for report in reports)) > _MOST_ROWS:
        sheet.paragraph(f"Of {count:,} rows, a sheet holds only the first {_MOST_ROWS:,}.", "warning")
    sheet.row += 1
    columns = [Column("File", "wrap"), *quotes.COLUMNS]
    in_order = itemgetter(*map([column.heading for column in columns].index, _WIDTHS))
    table = sheet.table(list(in_order(columns)))
    lines = [(report.file, line) for report in reports for line in quotes.ranked(report)]
    lines.sort(key=lambda pair: pair[1].fate == "matched")
    printed = min(_FITTED_ROWS, sum(line.fate != "matched" for _, line in lines))
    rows = (in_order([file, *quotes.row(line)]) for file, line in lines)
    for row in islice(rows, printed):
        table.add(*row)
    sheet.printed_rows = sheet.row if printed else table.header_row
    table.add_plainly(islice(rows, _MOST_ROWS - printed))
    table.as_list(frozen=False)


def write_quotes_workbook(reports: Sequence[QuoteReport], path: Path) -> None:
    with open_book(path, "Quotes") as book:
        write_quotes(book, reports)
        book.paginate()
