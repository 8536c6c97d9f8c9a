"""A thin layer over XlsxWriter: one look for every sheet, text that stays text, and cells that formulas can refer to."""

import datetime as dt
import io
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from itertools import accumulate, pairwise, product
from pathlib import Path
from typing import IO, Any

import xlsxwriter
from xlsxwriter.utility import quote_sheetname, xl_range_abs, xl_rowcol_to_cell

from planner import phrases
from planner.reporting.content.blocks import Column, Listing, Notice
from planner.reporting.excel.formula import SUM, Formula
from planner.reporting.excel.paper import LANDSCAPE, MARGINS, PADDING, PORTRAIT, padded
from planner.reporting.excel.shapes import printable, with_shapes
from planner.reporting.pictures.scene import BLUE, GREY, NAVY, Scene

Value = Formula | str | float | dt.date | None
# Of a column: its name or, in a table made from a list, its number.
Key = str | int
ROW_PX, _ROW_PT = 20, 15
_TALLEST_ROW_PT = 409
_SHORT_SECTION = 20  # rows
# A paragraph stops at about this width, so that its lines stay easy to read.
_LONGEST_LINE = 140

_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 16, "font_color": NAVY},
    "lead": {"bold": True, "font_size": 14, "text_wrap": True},
    "link": {"font_color": BLUE, "underline": 1},
    "heading": {"bold": True, "font_size": 12, "font_color": NAVY},
    "header": {"bold": True, "font_color": "white", "bg_color": NAVY, "text_wrap": True, "valign": "vcenter"},
    "note": {"font_color": "#555D6B", "text_wrap": True},
    "warning": {"font_color": "#8A4B00", "bg_color": "#FFF6E0", "text_wrap": True},
    "error": {"font_color": "#9C0006", "bg_color": "#FDECE9", "text_wrap": True},
    "input": {"font_color": "#0000FF", "bg_color": "#FFF9DB", "locked": False},
    "field": {"bottom": 1, "bottom_color": GREY},
    "total": {"bold": True, "top": 1},
    "band": {"bold": True, "font_color": NAVY, "bg_color": "#E3E8EF"},
    "bold": {"bold": True},
    "wrap": {"text_wrap": True},
    "right": {"align": "right"},
    "left": {"align": "left"},
    "inset": {"align": "left", "indent": 1},
    "count": {"num_format": "#,##0"},
    "amount": {"num_format": "#,##0.00"},
    "decimal": {"num_format": "#,##0.0"},
    "number": {"num_format": "General"},
    "factor": {"num_format": "0.0000"},
    "percent": {"num_format": "0.0%"},
    "date": {"num_format": "yyyy-mm-dd"},
}
_MONEY = {"money": "#,##0", "price": "#,##0.00", "rate": "#,##0.000#"}
_NUMERIC = {"count", "amount", "decimal", "number", "factor", "percent", "date", *_MONEY}


def money_format(digits: str, currency: str) -> str:
    sign = phrases.currency_sign(currency)
    return f'"{sign}"{digits};-"{sign}"{digits}'


def _is_light(colour: str) -> bool:
    red, green, blue = bytes.fromhex(colour[1:])
    return 0.3 * red + 0.59 * green + 0.11 * blue > 130


class Book:
    def __init__(self, workbook: Any, currency: str) -> None:
        self.workbook, self.currency = workbook, currency
        self.sheets: dict[str, LiveSheet] = {}
        self.named: dict[str, Formula] = {}
        self.scenes: list[Scene] = []
        self.format = cache(self._format)

    def _format(self, style: str, currency: str) -> Any:
        """A colour among the style's names is a fill. ``dashed``, after an amount of money, shows zero as a dash."""
        properties: dict[str, Any] = {"valign": "top"}
        for name in style.split():
            if name.startswith("#"):
                properties |= {"bg_color": name, "font_color": "black" if _is_light(name) else "white"}
            elif name == "dashed":
                properties["num_format"] += ';"-"'
            else:
                properties |= {"num_format": money_format(_MONEY[name], currency)} if name in _MONEY else _STYLES[name]
        return self.workbook.add_format(properties)

    def sheet(self, name: str, widths: Sequence[float], *notes: str, title: str = "", **setup: bool) -> "LiveSheet":
        """A bare sheet under a title, which is its name by default, and these notes."""
        sheet = self.bare_sheet(name, widths, **setup)
        sheet.put(0, 0, title or name, "title")
        sheet.end_row(24)
        for note in notes:
            sheet.paragraph(note, "note")
        return sheet

    def bare_sheet(
        self, name: str, widths: Sequence[float], landscape: bool = True, protected: bool = True
    ) -> "LiveSheet":
        worksheet = self.workbook.add_worksheet(name)
        worksheet.hide_gridlines(2)
        worksheet.set_paper(9)
        worksheet.fit_to_pages(1, 0)
        worksheet.set_margins(*MARGINS)
        worksheet.set_footer("&L&11&A&R&11Page &P of &N")
        if landscape:
            worksheet.set_landscape()
        if protected:
            # No password: it only stops a formula from being typed over by accident.
            worksheet.protect("", {"autofilter": True, "format_columns": True, "format_rows": True, "objects": True})
        for index, width in enumerate(widths):
            worksheet.set_column(index, index, width)
        self.sheets[name] = LiveSheet(self, worksheet, widths)
        return self.sheets[name]

    def arrange(self, *names: str) -> None:
        """Sheets are written in the order that their formulas need, and shown in this one."""
        self.workbook.worksheets().sort(key=lambda worksheet: names.index(worksheet.name))
        for index, worksheet in enumerate(self.workbook.worksheets()):
            worksheet.index = index

    def paginate(self) -> None:
        """Sets every finished sheet up for paper, upright where its columns allow."""
        for sheet in self.sheets.values():
            if padded(sheet.printed_widths) <= PORTRAIT.digits:
                sheet.worksheet.set_portrait()
            else:
                sheet.worksheet.set_landscape()
            sheet.paginate()


@contextmanager
def open_book(file: Path | IO[bytes], title: str, currency: str = "USD") -> Iterator[Book]:
    content = io.BytesIO()
    workbook = xlsxwriter.Workbook(content, {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False})
    workbook.set_properties({"title": printable(title)[:250], "author": "fabric-planner"})
    book = Book(workbook, currency)
    yield book
    workbook.close()
    write = file.write_bytes if isinstance(file, Path) else file.write
    write(with_shapes(content, book.scenes) if book.scenes else content.getvalue())


def _lines(text: str, width: float) -> int:
    if len(text) <= width and "\t" not in text:
        return 1
    return max(1, len(textwrap.wrap(text, max(1, int(width * 1.05)))))


def _shown_width(amount: float, style: str, currency: str) -> float:
    """The width of a column that shows this amount, and not ####. Its commas are narrow."""
    text = f"{amount:,.2f}" if "price" in style else f"{amount:,.0f}"
    width = len(phrases.currency_sign(currency)) + len(text) - text.count(",") / 2
    return width * 1.1 + 0.3


class LiveSheet:
    """Written from the top down; ``row`` is the next free row."""

    def __init__(self, book: Book, worksheet: Any, widths: Sequence[float]) -> None:
        self.book, self.worksheet, self.widths = book, worksheet, list(widths)
        self.row, self.currency, self.width_px = 0, book.currency, int(padded(widths) * 7) - 4
        self._prefix = f"{quote_sheetname(worksheet.name)}!"
        self._own_prefix = re.compile(rf"(?<![\w']){re.escape(self._prefix)}")
        self._values: dict[tuple[int, int], Any] = {}
        self._heights: dict[int, int] = {}
        self._merged: set[tuple[int, int]] = set()
        # The row after each chart, by its first. No page break may come between them.
        self.chart_ends: dict[int, int] = {}
        self._heading_rows: list[int] = []
        # The row and column of each number that the reader may change.
        self.inputs: dict[tuple[int, int], None] = {}
        # Columns and rows after these are for the screen.
        self.printed_columns = len(widths)
        self.printed_rows: int | None = None
        self.repeated_row: int | None = None

    @property
    def printed_widths(self) -> list[float]:
        return self.widths[: self.printed_columns]

    def width_of(self, first_column: int, columns: int) -> float:
        return padded(self.widths[first_column : first_column + columns]) - PADDING

    def look(self, style: str) -> Any:
        return self.book.format(style, self.currency)

    def put(self, row: int, column: int, value: Value, style: str = "", name: str | None = None) -> Formula:
        """Writes a cell and returns a reference to it, by ``name`` if it is given one."""
        look = self.look(style)
        if isinstance(value, Formula):
            value = replace(value, value=0) if value.value is None else value  # as a reference to a blank cell gives
            text = self._own_prefix.sub("", value.text)
            self.worksheet.write_formula(row, column, f"={text}", look, value.value)
        elif value and isinstance(value, str):  # ``write`` would take {=1} for a formula
            self.worksheet.write_string(row, column, printable(value), look)
        else:
            self.worksheet.write(row, column, value, look)
        shown = self._values[row, column] = value.value if isinstance(value, Formula) else value
        if "input" in style and isinstance(value, int | float):
            self.inputs[row, column] = None
        if isinstance(shown, int | float) and ("money" in style or "price" in style):
            self._widen(row, column, _shown_width(shown, style, self.currency))
        if name:
            self.book.workbook.define_name(name, f"={self._prefix}{xl_range_abs(row, column, row, column)}")
            self.book.named[name] = Formula(name, self._values[row, column])
        return self.book.named[name] if name else self.cell(row, column)

    def _widen(self, row: int, column: int, width: float) -> None:
        if column < len(self.widths) and width > self.widths[column] and (row, column) not in self._merged:
            self.widths[column] = width
            self.worksheet.set_column(column, column, width)

    def merge(self, row: int, first_column: int, columns: int, style: str) -> None:
        if columns > 1:
            self._merged.add((row, first_column))
            self.worksheet.merge_range(row, first_column, row, first_column + columns - 1, "", self.look(style))

    def link(self, row: int, column: int, sheet: str, text: str = "") -> None:
        self.worksheet.write_url(row, column, f"internal:{quote_sheetname(sheet)}!A1", self.look("link"), text or sheet)

    def cell(self, row: int, column: int) -> Formula:
        return Formula(self._prefix + xl_rowcol_to_cell(row, column), self._values[row, column])

    def range(self, first_row: int, first_column: int, last_row: int, last_column: int) -> Formula:
        cells = product(range(first_row, last_row + 1), range(first_column, last_column + 1))
        address = xl_range_abs(first_row, first_column, last_row, last_column)
        return Formula(self._prefix + address, [self._values.get(cell) for cell in cells])

    def set_height(self, row: int, points: int) -> None:
        self._heights[row] = min(points, _TALLEST_ROW_PT)
        self.worksheet.set_row(row, self._heights[row])

    def end_row(self, points: int) -> None:
        self.set_height(self.row, points)
        self.row += 1

    def heading(self, text: str) -> None:
        self.end_row(8)
        self._heading_rows.append(self.row)
        self.put(self.row, 0, text, "heading")
        self.end_row(17)

    def for_the_screen(self, heading: str) -> None:
        """Starts the part of a sheet that is not printed, such as workings or a long list."""
        self.printed_rows = self.printed_rows or self.row
        self.heading(f"{heading} (not printed)")

    def paragraph(self, text: str, style: str = "wrap", first_column: int = 0) -> None:
        """Text across the sheet, in a row made tall enough for it."""
        columns = 1
        while first_column + columns < self.printed_columns and self.width_of(first_column, columns) < _LONGEST_LINE:
            columns += 1
        self.merge(self.row, first_column, columns, style)
        self.put(self.row, first_column, text, style)
        width, line_height = self.width_of(first_column, columns), _ROW_PT
        if "lead" in style or "title" in style:
            width, line_height = width / 1.6, 21
        self.end_row(line_height * _lines(text, width * (0.9 if "bold" in style else 1)) + 1)

    def facts(self, rows: Iterable[tuple[str, str]], label_style: str = "bold wrap") -> None:
        for label, text in rows:
            self.put(self.row, 0, label, label_style)
            self.paragraph(text, first_column=1)
            if (points := _ROW_PT * _lines(label, self.widths[0] * 0.9) + 1) > self._heights[self.row - 1]:
                self.set_height(self.row - 1, points)

    def notices(self, notices: Iterable[Notice]) -> None:
        for notice in notices:
            self.paragraph(notice.label + notice.message, notice.severity)

    def labelled(self, label: str, value: Value, style: str = "", note: str = "", name: str | None = None) -> Formula:
        """A row with a label, one value and a remark."""
        self.put(self.row, 0, label, "total" if "total" in style else "")
        cell = self.put(self.row, 1, value, style, name)
        if note:
            self.paragraph(note, "inset note", first_column=2)
        else:
            self.row += 1
        return cell

    def table(self, columns: Mapping[str, Column] | list[Column], spans: Sequence[int] = ()) -> "LiveTable":
        """``spans`` gives each of the first columns so many of the sheet's."""
        return LiveTable(self, dict(enumerate(columns) if isinstance(columns, list) else columns.items()), spans)

    def listing(self, listing: Listing, spans: Sequence[int] = ()) -> "LiveTable":
        table = self.table(listing.columns, spans)
        for row in listing.rows:
            table.add(*row)
        return table

    def side_by_side(
        self, amounts: Mapping[str, Mapping[str, Value]], style: str, *more: Column, total: str = "Total"
    ) -> "LiveTable":
        """Labels, a column with a total for each set of amounts, and ``more`` columns to fill."""
        table = self.table([Column("", "wrap"), *(Column(heading, style) for heading in amounts), *more])
        for label in next(iter(amounts.values())):
            table.add(label, *(own[label] for own in amounts.values()))
        table.sum_up(*range(1, len(amounts) + 1), label=total)
        return table

    def picture(self, scene: Scene) -> None:
        size = {"width": scene.width, "height": scene.height}
        self.worksheet.insert_textbox(self.row, 0, str(len(self.book.scenes)), size)
        self.book.scenes.append(scene)
        self.chart_ends[self.row] = self.row + scene.height // ROW_PX + 1
        for _ in range(self.row, self.chart_ends[self.row]):
            self.end_row(_ROW_PT)

    def paginate(self) -> None:
        """Puts a finished sheet on the fewest pages that keep it readable, and never cuts a chart."""
        paper = PORTRAIT if self.worksheet.orientation else LANDSCAPE
        heights = [self._heights.get(row, _ROW_PT) for row in range(self.printed_rows or self.row)]
        self.worksheet.print_area(0, 0, len(heights) - 1, self.printed_columns - 1)
        across = paper.pages_across(self.printed_widths) if paper is LANDSCAPE else 1
        if across > 1:
            self.worksheet.repeat_columns(0)
        down = paper.pages_down(sum(heights), self._heights.get(self.repeated_row or -1, 0))
        if across > 1:
            down = 0
        elif down > 1 and (together := self._kept_together(len(heights))):
            self.worksheet.set_h_pagebreaks(paper.breaks(self.printed_widths, heights, together))
            down = 0
        self.worksheet.fit_to_pages(across, down)

    def _kept_together(self, rows: int) -> dict[int, int]:
        """A chart stays whole, and so does a short section. A longer one keeps its first rows with its heading."""
        starts = [row for row in self._heading_rows if row < rows]
        sections = pairwise([*starts, rows + 1])
        kept = {first: after - 1 if after - first <= _SHORT_SECTION else first + 4 for first, after in sections}
        return kept | self.chart_ends


class LiveTable:
    """A header row and the rows under it. Cells are set by column key, in any order that their formulas allow."""

    totals: "LiveRow"

    def __init__(self, sheet: LiveSheet, columns: Mapping[Key, Column], spans: Sequence[int] = ()) -> None:
        self.sheet, self.columns, self.rows = sheet, columns, list[LiveRow]()
        self._spans = dict.fromkeys(columns, 1) | dict(zip(columns, spans, strict=False))
        self._index = dict(zip(columns, accumulate(self._spans.values(), initial=0), strict=False))
        self._widths = {key: sheet.width_of(self._index[key], span) for key, span in self._spans.items()}
        self._styles, self._header_styles = {}, {}
        lines, after_number = 1, False
        for key, (heading, style, _) in columns.items():
            is_number = not _NUMERIC.isdisjoint(style.split()) and "left" not in style
            inset = " inset" if after_number and not is_number and "right" not in style else ""
            self._styles[key], after_number = style + inset, is_number or "right" in style
            self._widths[key] -= 1.5 if inset else 0
            self._header_styles[key] = "header right" if is_number or "right" in style else "header" + inset
            sheet.merge(sheet.row, self._index[key], self._spans[key], self._header_styles[key])
            sheet.put(sheet.row, self._index[key], heading, self._header_styles[key])
            lines = max(lines, _lines(heading, self._widths[key] - 1))
        self.header_row, self.last_row = sheet.row, sheet.row
        sheet.end_row(15 * lines + 3)

    def add(self, *first: Value, **by_key: Value) -> "LiveRow":
        """A row with values in its first columns, or in those that are named."""
        self.last_row = self.sheet.row
        self.rows.append(LiveRow(self, "", dict([*zip(self.columns, first, strict=False), *by_key.items()])))
        return self.rows[-1]

    def ruled(self, style: str, **values: Value) -> "LiveRow":
        """A row in one style from end to end, such as a heading or a subtotal. It stays out of ``rows``."""
        return LiveRow(self, style, {key: values.get(str(key)) for key in self.columns})

    def paint(self, colour: str, *keys: Key) -> None:
        """Gives an option's colour to the headings of these columns, or of all."""
        for key in keys or self.columns:
            style = f"{self._header_styles[key]} {colour}"
            self.sheet.put(self.header_row, self._index[key], self.columns[key].heading, style)

    def add_plainly(self, rows: Iterable[Sequence[str | float | None]]) -> None:
        """Many rows, each one line high, which no formula refers to."""
        sheet = self.sheet
        looks = [sheet.look(style.replace("wrap", "")) for style in self._styles.values()]
        for row in rows:
            for column, value in enumerate(row):
                if isinstance(value, str) and value:
                    sheet.worksheet.write_string(sheet.row, column, printable(value), looks[column])
                elif isinstance(value, int | float):
                    sheet.worksheet.write_number(sheet.row, column, value, looks[column])
            self.last_row, sheet.row = sheet.row, sheet.row + 1

    def total(self, **values: Value) -> "LiveRow":
        """A closing row, which stays out of the column ranges."""
        self.totals = self.ruled("total", **values)
        return self.totals

    def sum_up(self, *keys: Key, label: str = "Total") -> "LiveRow":
        """A closing row with the sums of these columns."""
        if not self.rows:  # an empty range would take in the header and this row
            row = self.add("Nothing")
            for key in keys:
                row.set(key, 0)
        sums = {str(key): SUM(self.column(key)) for key in keys}
        return self.total(**{str(next(iter(self.columns))): label}, **sums)

    def column(self, key: Key, first_row: int | None = None, last_row: int | None = None) -> Formula:
        index = self._index[key]
        return self.sheet.range(first_row or self.header_row + 1, index, last_row or self.last_row, index)

    def across(self, count: int, row: "LiveRow | None" = None) -> Formula:
        """The first cells after the label of a row, or of the header."""
        number = row.row if row else self.header_row
        return self.sheet.range(number, 1, number, count)

    def as_list(self, frozen: bool = True) -> None:
        """Freezes the header, repeats it on each printed page, and adds filters."""
        worksheet = self.sheet.worksheet
        if frozen:
            worksheet.freeze_panes(self.header_row + 1, 1)
        self.repeat_header()
        worksheet.autofilter(self.header_row, 0, self.last_row, len(self.columns) - 1)

    def repeat_header(self) -> None:
        self.sheet.worksheet.repeat_rows(self.header_row)
        self.sheet.repeated_row = self.header_row


class LiveRow:
    def __init__(self, table: LiveTable, style: str, values: Mapping[Key, Value]) -> None:
        self._table, self.row, self._style, self._lines = table, table.sheet.row, style, 1
        self._filled: set[Key] = set()
        table.sheet.row += 1
        for key, value in values.items():
            self.set(key, value)

    def set(self, key: Key, value: Value, style: str | None = None, name: str | None = None) -> Formula:
        """``style`` replaces the column's."""
        look = self._table._styles[key] if style is None else style
        look = look.replace("input", "") if self._style == "total" else look
        sheet, column = self._table.sheet, self._table._index[key]
        # Not every program makes a row taller for wrapped text when it opens the file.
        if (
            "wrap" in look
            and isinstance(value, str)
            and (lines := _lines(value, self._table._widths[key])) > self._lines
        ):
            self._lines = lines
            sheet.set_height(self.row, _ROW_PT * lines)
        if key not in self._filled:
            self._filled.add(key)
            sheet.merge(self.row, column, self._table._spans[key], f"{look} {self._style}")
        return sheet.put(self.row, column, value, f"{look} {self._style}", name)

    def __getitem__(self, key: Key) -> Formula:
        return self._table.sheet.cell(self.row, self._table._index[key])
