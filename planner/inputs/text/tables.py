"""Finding a table in a sheet as people save it: under titles, among blank rows, above totals and notes."""

import datetime as dt
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product

from planner.errors import InputError
from planner.inputs.fields import squeezed
from planner.inputs.text.numbers import DecimalMark, decimal_mark_of, parse_number
from planner.inputs.text.sheets import Cell, CurrencyAmount, Sheet, Unreadable
from planner.inputs.text.units import split_currency

_HEADER_DEPTH = 200
_TOTAL = re.compile(r"(grand |sub-? ?)?(totals?|sum|summe|gesamt)([ :(][^\d]{0,30})?", re.IGNORECASE)
_NO_VALUE = ("", "n/a", "#n/a", "na", "null", "nan", "none", "-", "--", "---", "\u2013", "\u2014")
# In every mix of cases, so that a long table takes one look-up for each cell.
_BLANKS = frozenset("".join(form) for word in _NO_VALUE for form in product(*zip(word, word.upper(), strict=True)))
_DAY_AND_MONTH = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)", re.ASCII)
_DAY_FORMATS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_MONTH_FORMATS = ("%Y %m", "%m %Y", "%b %Y", "%B %Y")
_EXCEL_EPOCH = dt.date(1899, 12, 30)
# Only three decimals can be read as thousands.
_CLEAR_NUMBER = re.compile(r"\d{1,15}(\.(\d\d?|\d{4,17}))?", re.ASCII)
_SPLIT_NUMBER = re.compile(r"\W?\d{1,3},\d{3}(\.\d+)?")


def names_a_total(cell: Cell) -> bool:
    return isinstance(cell, str) and bool(_TOTAL.fullmatch(cell))


def is_blank(cell: Cell) -> bool:
    return cell in _BLANKS


@dataclass(frozen=True)
class Table:
    sheet: Sheet
    header_row: int
    columns: dict[str, int]
    other_headings: dict[int, str]
    numeric: Collection[str]
    keys: Collection[str] = ()
    # The row where another table starts.
    end: int | None = None
    # Values from around the table, which may show the order of day and month.
    labels: Collection[Cell] = ()

    @cached_property
    def body(self) -> list[list[Cell]]:
        return self.sheet.rows[self.header_row + 1 : self.end]

    def records(self) -> Iterator[tuple[int, dict[str, Cell]]]:
        """Each row's index and its filled cells by field. Totals and repeated headers are passed over."""
        header = self.sheet.rows[self.header_row]
        columns = list(self.columns.items())
        for index, row in enumerate(self.body, self.header_row + 1):
            first = row[0] if row and row[0] != "" else next((cell for cell in row if cell != ""), "")
            if first == "" or row == header or (index == self.header_row + 1 and self._holds_units(row)):
                continue
            if names_a_total(first) and not self._has_later_key(row):
                continue
            width = len(row)
            yield index, {name: row[at] for name, at in columns if at < width and row[at] not in _BLANKS}

    def _has_later_key(self, row: list[Cell]) -> bool:
        first = next(at for at, cell in enumerate(row) if cell != "")
        columns = (self.columns.get(name, -1) for name in self.keys)
        return any(first < at < len(row) and row[at] != "" and " " not in str(row[at]) for at in columns)

    def _holds_units(self, row: list[Cell]) -> bool:
        """Whether a row only repeats the units that the headings name. Any other unit must not pass unseen."""
        for name, at in self.columns.items():
            if at < len(row) and not is_blank(row[at]):
                unit = str(row[at]).strip("[]()").replace("US$", "usd").replace("$", "usd").lower()
                if unit != name.rpartition("_")[2]:
                    return False
        return True

    def is_note(self, index: int) -> bool:
        """Whether a row is one sentence or label, and so a remark rather than data."""
        filled = [cell for cell in self.sheet.rows[index] if cell != ""]
        first = filled[0]
        if not isinstance(first, str):
            return False
        if re.match(r"#(?!\d)|```", first):
            return True
        return not self._has_later_key(self.sheet.rows[index]) and (
            bool(re.match(r"[^\W\d][\w ]*:( |$)", first)) or (len(filled) == 1 and " " in first)
        )

    def overflows(self, index: int) -> bool:
        """Whether a row of a text file has more cells than the header, as after an unquoted ``1,234``."""
        width = len(self.sheet.rows[self.header_row])
        row = self.sheet.rows[index]
        if self.sheet.title or len(row) <= width:
            return False
        if any(cell != "" for cell in row[width:]):
            return True
        # The cell that was pushed out may be an empty one.
        return len(row) > self._least_width and any(_SPLIT_NUMBER.fullmatch(f"{a},{b}") for a, b in pairwise(row))

    @cached_property
    def _least_width(self) -> int:
        """The header's width, or one more where every row ends with a delimiter."""
        width = len(self.sheet.rows[self.header_row])
        widths = [len(row) for row in self.body if len(row) >= width]
        return min(widths) if len(widths) > 1 else width

    def place(self, index: int, name: str | None = None) -> str:
        if name not in self.columns:
            return self.sheet.place(index) + (f" ({name})" if name else "")
        column = self.columns[name]
        return f"{self.sheet.place(index, column)} ({self.sheet.rows[self.header_row][column]})"

    @cached_property
    def decimal_mark(self) -> DecimalMark | None:
        """The mark that the table's own numbers show, if they show one and agree."""
        columns = [at for name, at in self.columns.items() if name in self.numeric]
        texts = {row[at] for row in self.body for at in columns if at < len(row)}
        numbers = (re.sub(r"[%a-zA-Z ]{1,9}$", "", split_currency(text)[0]) for text in texts if isinstance(text, str))
        marks = set(map(decimal_mark_of, numbers))
        marks.discard(None)
        return marks.pop() if len(marks) == 1 else None

    def reaches_one(self, column: int) -> bool:
        """Whether a column holds a bare number of 1 or more, which shows that it counts percent and not fractions."""
        return column in self._columns_reaching_one

    @cached_property
    def _columns_reaching_one(self) -> set[int]:
        columns = [at for name, at in self.columns.items() if name in self.numeric]
        cells = {(at, str(row[at])) for row in self.body for at in columns if at < len(row)}
        return {at for at, text in cells if re.fullmatch(r"[1-9]\d*([.,]\d+)?", text)}

    def amount(self, cell: Cell) -> tuple[float, str | None]:
        """A cell's number and the currency that it names, if any."""
        if isinstance(cell, float):
            return float(cell), cell.currency if isinstance(cell, CurrencyAmount) else None
        if not isinstance(cell, str):
            raise ValueError(cell.cause if isinstance(cell, Unreadable) else f"holds the date {cell}, not a number")
        if _CLEAR_NUMBER.fullmatch(cell):
            return float(cell), None
        text, currency = split_currency(cell) if any(map(str.isdigit, cell)) else (cell, None)
        text = re.sub(r"[.,]-$", "", text.lstrip("'"))
        mark = decimal_mark_of(text) or self.decimal_mark or ("." if cell[0] in "$£" else None)
        return parse_number(text, mark), currency

    @cached_property
    def _day_first(self) -> bool | None:
        """Whether the table's dates show that the day comes first, if they show an order and agree."""
        cells = {row[at] for row in self.body for at in self.columns.values() if at < len(row)}.union(self.labels)
        dates = filter(None, (_DAY_AND_MONTH.fullmatch(cell) for cell in cells if isinstance(cell, str)))
        orders = {int(date[1]) > 12 for date in dates if max(int(date[1]), int(date[3])) > 12}
        return orders.pop() if len(orders) == 1 else None

    def date(self, cell: Cell) -> str:
        """A cell's date as ``2026-11-23`` or ``2026-11``. Other text, such as ``Q3 2026``, is returned as it is."""
        if isinstance(cell, Unreadable):
            raise ValueError(cell.cause)
        text = f"{cell:.15g}" if isinstance(cell, float) else str(cell)
        if re.fullmatch(r"[3-7]\d{4}(\.\d+)?", text, re.ASCII):
            return str(_EXCEL_EPOCH + dt.timedelta(int(float(text))))
        if match := _DAY_AND_MONTH.fullmatch(text):
            first, second, year = int(match[1]), int(match[3]), int(match[4].rjust(3, "0").rjust(4, "2"))
            certain = max(first, second) > 12 or first == second
            day_first = first > 12 if certain else match[2] == "." or self._day_first
            if day_first is None:
                raise ValueError(f"'{text}' could have the day or the month first; write it as year-month-day")
            try:
                return str(dt.date(year, second, first) if day_first else dt.date(year, first, second))
            except ValueError:
                raise ValueError(f"'{text}' is not a date") from None
        words = re.sub(r"[-/., ]+", " ", re.sub(r"[T ]\d\d?:\d\d[\d:.]*Z?$", "", text))
        for form in (*_MONTH_FORMATS, *_DAY_FORMATS):
            try:
                return dt.datetime.strptime(words, form).date().isoformat()[: 10 if form in _DAY_FORMATS else 7]
            except ValueError:
                continue
        return text


def find_table(
    sheet: Sheet,
    headings: Mapping[str, str],
    is_header: Callable[[Collection[str]], bool],
    numeric: Collection[str] = (),
    keys: Collection[str] = (),
) -> Table | None:
    """The table under the row that names most fields. ``headings`` maps each spelling to its field.

    ``keys`` are the fields that name a row: a row that fills one is data, however its first cell reads.
    """
    fields = {squeezed(heading): name for heading, name in headings.items()}
    best: tuple[int, list[str | None]] | None = None
    for index, row in enumerate(sheet.rows[:_HEADER_DEPTH]):
        names = [fields.get(squeezed(cell)) if isinstance(cell, str) else None for cell in row]
        found = set(filter(None, names))
        if is_header(found) and (best is None or len(found) > len(set(filter(None, best[1])))):
            best = index, names
    return table_at(sheet, *best, numeric, keys) if best else None


def table_at(
    sheet: Sheet, index: int, names: Sequence[str | None], numeric: Collection[str] = (), keys: Collection[str] = ()
) -> Table:
    """The table under a header row, given the field that each of its cells names."""
    columns: dict[str, int] = {}
    for at, name in enumerate(names):
        if name in columns:
            raise InputError(f"{sheet.place(index, at)}: the column '{sheet.rows[index][at]}' is there twice")
        if name:
            columns[name] = at
    others = {at: str(cell) for at, cell in enumerate(sheet.rows[index]) if cell != "" and not names[at]}
    return Table(sheet, index, columns, others, numeric, keys)
