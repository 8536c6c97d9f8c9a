"""Finding a table in a sheet as people save it: under titles, among blank rows, above totals and notes."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from planner.errors import InputError
from planner.inputs.fields import squeezed
from planner.inputs.numbers import DecimalMark, decimal_mark_of, parse_number
from planner.inputs.sheets import Cell, Sheet, Unreadable
from planner.inputs.units import split_currency

_HEADER_DEPTH = 200
_TOTAL = re.compile(r"(grand |sub-? ?)?(totals?|sum|summe|gesamt)\b[^\d]{0,30}", re.IGNORECASE)
_NO_VALUE = frozenset({"n/a", "#n/a", "na", "null", "nan", "none", "-", "--", "---", "\u2013", "\u2014"})


def is_blank(cell: Cell) -> bool:
    return isinstance(cell, str) and (not cell or (len(cell) < 5 and cell.lower() in _NO_VALUE))


@dataclass(frozen=True)
class Table:
    sheet: Sheet
    header_row: int
    columns: dict[str, int]
    other_headings: dict[int, str]
    numeric: Collection[str]

    def records(self) -> Iterator[tuple[int, dict[str, Cell]]]:
        """Each row's index and its filled cells by field. Totals and repeated headers are passed over."""
        header = self.sheet.rows[self.header_row]
        columns = list(self.columns.items())
        for index, row in enumerate(self.sheet.rows[self.header_row + 1 :], self.header_row + 1):
            first = next((cell for cell in row if cell != ""), "")
            if first == "" or row == header or (isinstance(first, str) and _TOTAL.fullmatch(first)):
                continue
            yield index, {name: row[at] for name, at in columns if at < len(row) and not is_blank(row[at])}

    def is_note(self, index: int) -> bool:
        """Whether a row is one sentence or label, and so a remark rather than data."""
        filled = [cell for cell in self.sheet.rows[index] if cell != ""]
        first = filled[0]
        if not isinstance(first, str):
            return False
        return (
            first.startswith("#")
            or bool(re.match(r"[^\W\d][\w ]*:( |$)", first))
            or (len(filled) == 1 and " " in first)
        )

    def overflows(self, index: int) -> bool:
        """Whether a row of a text file has more cells than the header, as after an unquoted ``1,234``."""
        width = len(self.sheet.rows[self.header_row])
        return not self.sheet.title and any(cell != "" for cell in self.sheet.rows[index][width:])

    def place(self, index: int, name: str | None = None) -> str:
        if name not in self.columns:
            return self.sheet.place(index) + (f" ({name})" if name else "")
        column = self.columns[name]
        return f"{self.sheet.place(index, column)} ({self.sheet.rows[self.header_row][column]})"

    @cached_property
    def decimal_mark(self) -> DecimalMark | None:
        """The mark that the table's own numbers show, if they show one and agree."""
        columns = [at for name, at in self.columns.items() if name in self.numeric]
        rows = self.sheet.rows[self.header_row + 1 :]
        texts = {row[at] for row in rows for at in columns if at < len(row)}
        marks = {decimal_mark_of(split_currency(text)[0].rstrip("% ")) for text in texts if isinstance(text, str)}
        marks.discard(None)
        return marks.pop() if len(marks) == 1 else None

    def amount(self, cell: Cell) -> tuple[float, str | None]:
        """A cell's number and the currency that it names, if any."""
        if isinstance(cell, float):
            return cell, None
        if not isinstance(cell, str):
            raise ValueError(cell.cause if isinstance(cell, Unreadable) else f"holds the date {cell}, not a number")
        if cell.isascii() and cell.isdigit() and len(cell) < 16:
            return float(cell), None
        text, currency = split_currency(cell) if any(map(str.isdigit, cell)) else (cell, None)
        text = re.sub(r"[.,]-$", "", text.lstrip("'"))
        mark = decimal_mark_of(text) or self.decimal_mark or ("." if cell[0] in "$£" else None)
        return parse_number(text, mark), currency


def find_table(
    sheet: Sheet,
    headings: Mapping[str, str],
    is_header: Callable[[Collection[str]], bool],
    numeric: Collection[str] = (),
) -> Table | None:
    """The table under the row that names most fields. ``headings`` maps each spelling to its field."""
    fields = {squeezed(heading): name for heading, name in headings.items()}
    best: tuple[int, list[str | None]] | None = None
    for index, row in enumerate(sheet.rows[:_HEADER_DEPTH]):
        names = [fields.get(squeezed(cell)) if isinstance(cell, str) else None for cell in row]
        found = set(filter(None, names))
        if is_header(found) and (best is None or len(found) > len(set(filter(None, best[1])))):
            best = index, names
    if best is None:
        return None
    index, names = best
    columns: dict[str, int] = {}
    for at, name in enumerate(names):
        if name in columns:
            raise InputError(f"{sheet.place(index, at)}: the column '{sheet.rows[index][at]}' is there twice")
        if name:
            columns[name] = at
    others = {at: str(cell) for at, cell in enumerate(sheet.rows[index]) if cell != "" and not names[at]}
    return Table(sheet, index, columns, others, numeric)
