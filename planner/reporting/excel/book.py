"""A thin layer over XlsxWriter: one look for every sheet, text that stays text, and cells that formulas can refer to."""

import datetime as dt
import io
import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from itertools import accumulate, product
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.utility import quote_sheetname, xl_range_abs, xl_rowcol_to_cell

from planner import phrases
from planner.reporting.content.blocks import Column, Listing, Notice
from planner.reporting.excel.formula import SUM, Formula
from planner.reporting.pictures.scene import GREY, NAVY, PIXELS_PER_UNIT, Scene

Value = Formula | str | float | dt.date | None
# Of a column: its name or, in a table made from a list, its number.
Key = str | int
ROW_PX = 20
# A4 within its margins, in pixels.
_PORTRAIT, _LANDSCAPE = (698, 1007), (1026, 678)
_SMALLEST_SCALE = 0.8
_FULLEST_PAGE = 0.95  # programs differ a little in what a page holds
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")

_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 16, "font_color": NAVY},
    "heading": {"bold": True, "font_size": 12, "font_color": NAVY},
    "header": {"bold": True, "font_color": "white", "bg_color": NAVY, "text_wrap": True, "valign": "vcenter"},
    "note": {"font_color": GREY, "text_wrap": True},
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
        worksheet.set_margins(0.5, 0.5, 0.5, 0.7)
        worksheet.set_footer("&L&A&RPage &P of &N")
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


@contextmanager
def open_book(path: Path, title: str, currency: str = "USD") -> Iterator[Book]:
    content = io.BytesIO()
    workbook = xlsxwriter.Workbook(content, {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False})
    workbook.set_properties({"title": _printable(title)[:250], "author": "fabric-planner"})
    yield Book(workbook, currency)
    workbook.close()
    path.write_bytes(content.getvalue())


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def _lines(text: str, width: float) -> int:
    if len(text) <= width and "\t" not in text:
        return 1
    return max(1, len(textwrap.wrap(text, int(width * 1.05))))


class LiveSheet:
    """Written from the top down; ``row`` is the next free row."""

    def __init__(self, book: Book, worksheet: Any, widths: Sequence[float]) -> None:
        self.book, self.worksheet, self.widths = book, worksheet, widths
        self.row, self.currency, self.width_px = 0, book.currency, int(sum(widths) * 7)
        self._prefix = f"{quote_sheetname(worksheet.name)}!"
        self._own_prefix = re.compile(rf"(?<![\w']){re.escape(self._prefix)}")
        self._values: dict[tuple[int, int], Any] = {}
        self._heights_px: dict[int, int] = {}
        # The row after each chart, by its first. No page break may come between them.
        self.chart_ends: dict[int, int] = {}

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
            self.worksheet.write_string(row, column, _printable(value), look)
        else:
            self.worksheet.write(row, column, value, look)
        self._values[row, column] = value.value if isinstance(value, Formula) else value
        if name:
            self.book.workbook.define_name(name, f"={self._prefix}{xl_range_abs(row, column, row, column)}")
            self.book.named[name] = Formula(name, self._values[row, column])
        return self.book.named[name] if name else self.cell(row, column)

    def cell(self, row: int, column: int) -> Formula:
        return Formula(self._prefix + xl_rowcol_to_cell(row, column), self._values[row, column])

    def range(self, first_row: int, first_column: int, last_row: int, last_column: int) -> Formula:
        cells = product(range(first_row, last_row + 1), range(first_column, last_column + 1))
        address = xl_range_abs(first_row, first_column, last_row, last_column)
        return Formula(self._prefix + address, [self._values.get(cell) for cell in cells])

    def set_height(self, row: int, points: int) -> None:
        self.worksheet.set_row(row, points)
        self._heights_px[row] = points * 4 // 3

    def end_row(self, points: int) -> None:
        self.set_height(self.row, points)
        self.row += 1

    def heading(self, text: str) -> None:
        self.put(self.row + 1, 0, text, "heading")
        self.row += 2

    def paragraph(self, text: str, style: str = "wrap", first_column: int = 0) -> None:
        """Text across the sheet, in a row made tall enough for it."""
        last = first_column
        while last < len(self.widths) - 1 and sum(self.widths[first_column : last + 1]) < 140:
            last += 1
        if last > first_column:
            self.worksheet.merge_range(self.row, first_column, self.row, last, "", self.look(style))
        self.put(self.row, first_column, text, style)
        self.end_row(15 * _lines(text, sum(self.widths[first_column : last + 1])) + 2)

    def facts(self, rows: Iterable[tuple[str, str]]) -> None:
        for label, text in rows:
            self.put(self.row, 0, label, "bold wrap")
            self.paragraph(text, first_column=1)
            if (points := 15 * _lines(label, self.widths[0] - 2) + 2) * 4 // 3 > self._heights_px[self.row - 1]:
                self.set_height(self.row - 1, points)

    def notices(self, notices: Iterable[Notice]) -> None:
        for notice in notices:
            self.paragraph(notice.label + notice.message, notice.severity)

    def labelled(self, label: str, value: Value, style: str = "", note: str = "", name: str | None = None) -> Formula:
        """A row with a label, one value and a remark."""
        self.put(self.row, 0, label, "total" if "total" in style else "")
        cell = self.put(self.row, 1, value, style, name)
        if note:
            self.put(self.row, 2, note, "inset")
        self.row += 1
        return cell

    def table(self, columns: Mapping[str, Column] | list[Column]) -> "LiveTable":
        return LiveTable(self, dict(enumerate(columns) if isinstance(columns, list) else columns.items()))

    def listing(self, listing: Listing) -> "LiveTable":
        table = self.table(listing.columns)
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

    def picture(self, scene: Scene, width_px: int) -> None:
        scale = width_px / scene.width / PIXELS_PER_UNIT
        options = {"x_scale": scale, "y_scale": scale, "description": scene.title}
        self.worksheet.insert_image(self.row, 0, "picture.png", options | {"image_data": io.BytesIO(scene.png())})
        self.chart_ends[self.row] = self.row + int(scene.height * scale * PIXELS_PER_UNIT / ROW_PX) + 1
        self.row = self.chart_ends[self.row]

    def print_across(self, columns: int, last_row: int) -> None:
        """Prints the first columns on as many pages across as keep them readable, each with the very first."""
        first, rest = self.widths[0] * 7, sum(self.widths[1:columns]) * 7
        self.worksheet.print_area(0, 0, last_row, columns - 1)
        self.worksheet.repeat_columns(0)
        self.worksheet.fit_to_pages(math.ceil(rest / (_LANDSCAPE[0] * _FULLEST_PAGE - first)), 0)

    def paginate(self) -> None:
        """For a finished sheet: on one page if it shrinks little for that, and else on several."""
        width, height = _PORTRAIT if self.worksheet.orientation else _LANDSCAPE
        page = height * max(1, self.width_px / width)
        tops = list(accumulate((self._heights_px.get(row, ROW_PX) for row in range(self.row)), initial=0))
        if tops[-1] * _SMALLEST_SCALE <= page:
            self.worksheet.fit_to_pages(1, 1)
            return
        starts = [0]
        for row in range(self.row):
            if tops[self.chart_ends.get(row, row + 1)] - tops[starts[-1]] > page * _FULLEST_PAGE:
                starts.append(row)
        self.worksheet.set_h_pagebreaks(starts[1:])


class LiveTable:
    """A header row and the rows under it. Cells are set by column key, in any order that their formulas allow."""

    totals: "LiveRow"

    def __init__(self, sheet: LiveSheet, columns: Mapping[Key, Column]) -> None:
        self.sheet, self.columns, self.rows = sheet, columns, list[LiveRow]()
        self._index = {key: index for index, key in enumerate(columns)}
        self._styles, self._header_styles = {}, {}
        lines, after_number = 1, False
        for index, (key, (heading, style, _)) in enumerate(columns.items()):
            is_number = not _NUMERIC.isdisjoint(style.split()) and "left" not in style
            inset = " inset" if after_number and not is_number and "right" not in style else ""
            self._styles[key], after_number = style + inset, is_number
            self._header_styles[key] = "header right" if is_number or "right" in style else "header" + inset
            sheet.put(sheet.row, index, heading, self._header_styles[key])
            lines = max(lines, _lines(heading, sheet.widths[index] - 1))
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
                    sheet.worksheet.write_string(sheet.row, column, _printable(value), looks[column])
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
        worksheet.repeat_rows(self.header_row)
        worksheet.autofilter(self.header_row, 0, self.last_row, len(self.columns) - 1)


class LiveRow:
    def __init__(self, table: LiveTable, style: str, values: Mapping[Key, Value]) -> None:
        self._table, self.row, self._style, self._lines = table, table.sheet.row, style, 1
        table.sheet.row += 1
        for key, value in values.items():
            self.set(key, value)

    def set(self, key: Key, value: Value, style: str | None = None, name: str | None = None) -> Formula:
        """``style`` replaces the column's."""
        look = self._table._styles[key] if style is None else style
        look = look.replace("input", "") if self._style == "total" else look
        sheet, column = self._table.sheet, self._table._index[key]
        # Not every program makes a row taller for wrapped text when it opens the file.
        if "wrap" in look and isinstance(value, str) and (lines := _lines(value, sheet.widths[column])) > self._lines:
            self._lines = lines
            sheet.set_height(self.row, 15 * lines)
        return sheet.put(self.row, column, value, f"{look} {self._style}", name)

    def __getitem__(self, key: Key) -> Formula:
        return self._table.sheet.cell(self.row, self._table._index[key])
