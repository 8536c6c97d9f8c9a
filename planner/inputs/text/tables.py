"""Finding a table in a sheet as people save it: under titles, among blank rows, above totals and notes."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple

from planner.errors import InputError
from planner.inputs.fields import squeezed
from planner.inputs.text.currencies import split_currency
from planner.inputs.text.dates import iso_date, puts_day_first
from planner.inputs.text.numbers import DecimalMark, decimal_mark_of, parse_number
from planner.inputs.text.sheets import Cell, CurrencyAmount, Sheet, cell_text

OVERFLOW = "has more cells than the header; put quotes around text with a comma"
_HEADER_DEPTH = 200
_TOTAL = re.compile(r"(grand |sub-? ?)?(totals?|sum|summe|gesamt)([ :(][^\d]{0,30})?", re.IGNORECASE)
_NO_VALUE = ("", "n/a", "na", "null", "nan", "none", "-", "--", "---", "\u2013", "\u2014")
# In every mix of cases, so that a long table takes one look-up for each cell.
_BLANKS = frozenset("".join(form) for word in _NO_VALUE for form in product(*zip(word, word.upper(), strict=True)))
# Only three decimals can be read as thousands.
_CLEAR_NUMBER = re.compile(r"\d{1,15}(\.(\d\d?|\d{4,17}))?", re.ASCII)
_DIGIT = re.compile(r"\d")
_SPLIT_NUMBER = re.compile(r"\W?\d{1,3},\d{3}(\.\d+)?")


def names_a_total(cell: Cell) -> bool:
    return isinstance(cell, str) and bool(_TOTAL.fullmatch(cell))


def is_blank(cell: Cell) -> bool:
    return cell in _BLANKS


def is_words(*cells: Cell) -> bool:
    """Whether cells are text with no figure at all, as ``TBD`` and ``call`` are."""
    for cell in cells:  # noqa: SIM110  (a generator doubles its time, and it runs for each line of a long list)
        if not isinstance(cell, str) or _DIGIT.search(cell):
            return False
    return True


class Stated(NamedTuple):
    """A value, the heading or label that it goes by, and its cell."""

    value: Cell
    heading: str
    sheet: Sheet
    row: int
    column: int

    @property
    def place(self) -> str:
        return f"{self.sheet.place(self.row, self.column)} ({self.heading})"


@dataclass(frozen=True)
class Table:
    sheet: Sheet
    header_row: int
    columns: dict[str, int]
    numeric: Collection[str]
    keys: Collection[str] = ()
    # The row where another table starts.
    end: int | None = None
    # What is stated around the table, and holds for every row that does not say otherwise.
    labels: Mapping[str, Stated] = field(default_factory=dict)
    # Where its rows start, if other rows lie between them and the header.
    start: int | None = None
    # Its headings, where no one row has them. A table without any has its first line as ``header_row`` and ``start``.
    headings: list[Cell] | None = None

    @property
    def header(self) -> list[Cell]:
        return self.headings or self.sheet.rows[self.header_row]

    @property
    def other_headings(self) -> dict[int, str]:
        return {at: str(cell) for at, cell in enumerate(self.header) if cell != "" and at not in self.columns.values()}

    def heading(self, name: str) -> str:
        return str(self.header[self.columns[name]])

    @property
    def first_row(self) -> int:
        return self.header_row + 1 if self.start is None else self.start

    @cached_property
    def body(self) -> list[list[Cell]]:
        return self.sheet.rows[self.first_row : self.end]

    def records(self, with_totals: bool = False) -> Iterator[tuple[int, dict[str, Cell]]]:
        """Each row's index and its filled cells by field. Totals and repeated headers are passed over."""
        header, columns = self.header, list(self.columns.items())
        for index, row in enumerate(self.body, self.first_row):
            first = row[0] if row and row[0] != "" else next((cell for cell in row if cell != ""), "")
            if first == "" or row == header or (index == self.header_row + 1 and self._holds_units(row)):
                continue
            if not with_totals and names_a_total(first) and not self._has_later_key(row):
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
        width, row = len(self.header), self.sheet.rows[index]
        if self.sheet.title or len(row) <= width:
            return False
        if any(cell != "" for cell in row[width:]):
            return True
        # The cell that was pushed out may be an empty one.
        return len(row) > self._least_width and any(_SPLIT_NUMBER.fullmatch(f"{a},{b}") for a, b in pairwise(row))

    @cached_property
    def _least_width(self) -> int:
        """The header's width, or one more where every row ends with a delimiter."""
        width = len(self.header)
        widths = [len(row) for row in self.body if len(row) >= width]
        return min(widths) if len(widths) > 1 else width

    def place(self, index: int, name: str | None = None) -> str:
        if name not in self.columns:
            return self.sheet.place(index) + (f" ({name})" if name else "")
        return f"{self.sheet.place(index, self.columns[name])} ({self.heading(name)})"

    def _cells(self, names: Collection[str]) -> set[Cell]:
        columns = [at for name, at in self.columns.items() if name in names]
        return {row[at] for row in self.body for at in columns if at < len(row)}

    @cached_property
    def decimal_mark(self) -> DecimalMark | None:
        """The mark that the table's own numbers show, if they show one and agree."""
        texts = (cell for cell in self._cells(self.numeric) if isinstance(cell, str))
        marks = {decimal_mark_of(re.sub(r"[%a-zA-Z ]{1,9}$", "", split_currency(text)[0])) for text in texts} - {None}
        return marks.pop() if len(marks) == 1 else None

    @cached_property
    def in_percent(self) -> set[str]:
        """The fields with a bare number of 1 or more, which shows that they count percent and not fractions."""
        reaches_one = re.compile(r"[1-9]\d*([.,]\d+)?").fullmatch
        return {name for name in self.numeric if any(reaches_one(str(cell)) for cell in self._cells([name]))}

    def amount(self, cell: Cell) -> tuple[float, str | None]:
        """A cell's number and the currency that it names, if any."""
        if isinstance(cell, float):
            return float(cell), cell.currency if isinstance(cell, CurrencyAmount) else None
        if not isinstance(cell, str):
            raise ValueError(f"holds the date {cell_text(cell)}, not a number")
        if _CLEAR_NUMBER.fullmatch(cell):
            return float(cell), None
        text, currency = split_currency(cell)
        text = re.sub(r"[.,]-$", "", text.lstrip("'"))
        # A dollar sign makes 1,015 a thousand, but Europeans write $1.015 for that too.
        has_thousands = cell.lstrip("-\u2212 ").startswith(("$", "£")) and "," in text
        mark = decimal_mark_of(text) or self.decimal_mark or ("." if has_thousands else None)
        return parse_number(text, mark, cell), currency

    @cached_property
    def _day_first(self) -> bool | None:
        cells = self._cells(self.columns).union(label.value for label in self.labels.values())
        return puts_day_first(cell for cell in cells if isinstance(cell, str))

    def date(self, cell: Cell) -> str:
        """A cell's ``iso_date``, with day and month in the order that the table's other dates show."""
        return iso_date(cell_text(cell), self._day_first)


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
    rows = [[fields.get(squeezed(cell)) for cell in row] for row in sheet.rows[:_HEADER_DEPTH]]
    widths = {index: len(found) for index, names in enumerate(rows) if is_header(found := set(filter(None, names)))}
    best = max(widths, key=widths.__getitem__, default=None)
    return None if best is None else Table(sheet, best, header_columns(sheet, best, rows[best]), numeric, keys)


def header_columns(sheet: Sheet, index: int, names: Sequence[str | None]) -> dict[str, int]:
    """Each field's column, given the field that each cell of a header row names."""
    columns: dict[str, int] = {}
    for at, name in enumerate(names):
        if name in columns:
            raise InputError(f"{sheet.place(index, at)}: the column '{sheet.rows[index][at]}' is there twice")
        if name:
            columns[name] = at
    return columns
