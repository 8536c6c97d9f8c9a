"""Where the tables of a quote are, and which column is which: by the buyer's word, by headings and by contents."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from planner.errors import InputError
from planner.inputs.catalog.parts import category_of
from planner.inputs.quotes.basis import scale_in
from planner.inputs.quotes.column_names import ROLE_OF, ColumnQuestion, UnclearColumnsError
from planner.inputs.quotes.contents import Basis, ColumnFinder, figure_in
from planner.inputs.quotes.headers import gross_columns, headed_table, header_rows, nearest_header
from planner.inputs.quotes.headings import KEYS, NET_PRICES
from planner.inputs.quotes.labels import DEPTH, Labels, label_role, labelled, labels_in
from planner.inputs.quotes.list_prices import doubt_the_price
from planner.inputs.quotes.own_matches import OwnMatches
from planner.inputs.quotes.table import QuoteTable
from planner.inputs.quotes.words import kind_of
from planner.inputs.text.columns import Reading, Row, cell_at, column_name, header_above, seen_columns
from planner.inputs.text.currencies import currency_code
from planner.inputs.text.sheets import Cell, Sheet
from planner.inputs.text.tables import is_words
from planner.inputs.text.typed import as_text

# A further table under unknown headings is looked for in this many rows. Beyond them, a sheet is a price list.
_SEARCHED_ROWS = 2000


class QuoteLayout(NamedTuple):
    tables: list[QuoteTable]
    # By its place, the kinds of goods that each table names which is left out for its unclear columns.
    unread_tables: dict[str, frozenset[str]]


class _Start(NamedTuple):
    """A place where a table may start. ``row`` is its header or, if it has none, its first line."""

    row: int
    is_known: bool = False
    has_header: bool = True


class _Found(NamedTuple):
    table: QuoteTable
    start: _Start
    supplier: str
    # Its headings, the buyer or its arithmetic vouch for it.
    is_sure: bool
    is_readable: bool
    rivals: list[Reading]


def layout_of(path: Path, sheets: Iterable[Sheet], contents: ColumnFinder, own: OwnMatches) -> QuoteLayout:
    found: list[_Found] = []
    cover: Labels = {}
    tried = []
    for sheet in sheets:
        if sheet.hidden:
            continue  # often an old copy, which would clash with what the user sees
        tried.append(sheet)
        tables = list(_SheetSearch(sheet, contents, own, cover).tables())
        is_read = any(each.is_readable for each in tables)
        if not sheet.title and (is_read or any(each.start.is_known for each in tables)):
            found = tables  # the other readings of a text file have the wrong delimiter
            break
        found += tables
        if sheet.title and not any(each.is_sure for each in tables):
            cover = labels_in(sheet, range(min(len(sheet.rows), DEPTH))) | cover
    # Beside a table that is sure, a few parts with figures are as often a summary of it.
    kept = [each for each in found if each.is_sure] or [each for each in found if each.is_readable or each.rivals]
    if questions := [_question(each, "its columns can be read in more than one way") for each in kept if each.rivals]:
        raise UnclearColumnsError([question.sentence for question in questions], questions)
    if not kept:
        noun, heading = ("quantity", "Qty") if contents.counts else ("price", "Unit Price")
        wanted = f"found no header row with a part and a {noun}, such as 'Part Number' and '{heading}'"
        problem = f"{path}: {wanted}{nearest_header(tried)}"
        if not found:
            raise InputError(problem)
        question = _question(found[0], f"no column is clearly the {noun}")
        raise UnclearColumnsError([problem, question.sentence], [question])
    left_out = (each.table for each in found if not any(each is other for other in kept))
    unread = {table.sheet.within(table.first_row): _kinds_named(table, contents) for table in left_out}
    return QuoteLayout(labelled([each.table for each in kept], cover), unread)


def _kinds_named(table: QuoteTable, contents: ColumnFinder) -> frozenset[str]:
    """By its parts' numbers, or in words."""
    texts = {cell for row in table.body[:_SEARCHED_ROWS] for cell in row if isinstance(cell, str)}
    kinds = (category_of(part) if (part := contents.part_in(text)) else kind_of(text) for text in texts)
    return frozenset(filter(None, kinds))


def _question(found: _Found, cause: str) -> ColumnQuestion:
    table = found.table
    columns = seen_columns(table.header, table.body, found.rivals)
    return ColumnQuestion(table.sheet.place(table.header_row), cause, found.supplier, tuple(columns))


class _SheetSearch:
    def __init__(self, sheet: Sheet, contents: ColumnFinder, own: OwnMatches, cover: Labels) -> None:
        self._sheet = sheet
        self._contents = contents
        self._own = own
        self._cover = cover

    def tables(self) -> Iterator[_Found]:
        starts = [_Start(row, is_known=True) for row in header_rows(self._sheet, self._contents.counts)]
        if first := self._first_start(starts[0].row if starts else len(self._sheet.rows)):
            starts.insert(0, first)
        for start, following in zip_longest(starts, starts[1:]):
            yield from self._tables_between(start, following.row if following else None)

    def _first_start(self, end: int) -> _Start | None:
        """The start of a table of catalog parts that is above all known headings."""
        rows = self._sheet.rows
        line = next((at for at in range(end) if self._contents.is_line(rows[at])), None)
        if line is None:
            return None
        header = header_above(rows, line, self._contents.is_value)
        if header is not None and not _is_a_label(rows[header]):
            return _Start(header)
        if self._sheet.is_printed:
            return None  # a PDF's text is put into columns by their headings
        places = [at for at, cell in enumerate(rows[line]) if figure_in(cell) is not None]
        for above in reversed(range(line)):
            if _is_a_label(rows[above]):
                break
            if all(figure_in(cell_at(rows[above], at)) is not None for at in places):
                line = above
        return _Start(line, has_header=False)

    def _tables_between(self, start: _Start, end: int | None) -> Iterator[_Found]:
        """A row of words starts another table if the lines below it multiply out in other columns."""
        rows = self._sheet.rows
        last = min(len(rows) if end is None else end, _SEARCHED_ROWS) - 1
        headers = [at for at in range(start.row + 2, last) if rows[at] != rows[start.row] and self._may_head(at)]
        for header, following in zip(headers, [*headers[1:], end], strict=False):
            with suppress(InputError):  # words that are no header may well hold one heading twice
                below = self._read(_Start(header), following)
                if below.is_sure and _places(below.table) != _places((above := self._read(start, header)).table):
                    yield above
                    start = _Start(header)
        yield self._read(start, end)

    def _may_head(self, at: int) -> bool:
        row, below = self._sheet.rows[at : at + 2]
        if not is_words(*row) or sum(cell != "" for cell in row) < 3:
            return False
        return header_above([row, below], 1, self._contents.is_value) == 0

    def _read(self, start: _Start, end: int | None) -> _Found:
        sheet = self._sheet
        header = self._header(start, end)
        last = len(sheet.rows) if end is None else end

        @cache
        def labels() -> Labels:
            above = reversed(range(max(0, start.row - DEPTH), start.row))
            return self._cover | labels_in(sheet, [*above, *range(max(start.row + 1, last - DEPTH), last)])

        def supplier() -> str:
            names = (as_text(labels()[role].value) for role in ("supplier", "vendor") if role in labels())
            return next(names, sheet.path.stem)

        named = self._named(supplier(), header) if self._own.names_columns else {}
        table = headed_table(sheet, start.row, header, named)
        ignored = [at for at, role in named.items() if not role]
        table = replace(table, end=end, start=None if start.has_header else start.row, ignored=ignored)
        settled = {*named, *gross_columns(header)}
        findings = self._contents.findings(table, settled, lambda: _basis(labels()))
        if not findings.rivals:
            doubt_the_price(table, settled, findings)
        is_readable = not findings.rivals and (bool(table.breaks) or self._contents.is_enough(findings.columns))
        is_sure = start.is_known or (is_readable and (findings.is_proved or bool(named)))
        table = replace(table, columns=findings.columns, inferred=findings.added)
        return _Found(table, start, "" if is_readable else supplier(), is_sure, is_readable, findings.rivals)

    def _header(self, start: _Start, end: int | None) -> list[Cell]:
        """The table's header.

        Where known headings do not mark it, a header has a name for each column, so that messages can give that.
        """
        rows = self._sheet.rows
        width = max(map(len, rows[start.row : end][:DEPTH]))
        header = rows[start.row] if start.has_header else []
        if start.is_known and not any(cell_at(header, at) == "" for at in range(len(header))):
            return header
        width = len(header) if start.has_header else width
        filled = {at for row in rows[start.row : end][:DEPTH] for at, cell in enumerate(row) if cell != ""}
        return [column_name(header, at) if at in filled else "" for at in range(width)]

    def _named(self, supplier: str, header: Row) -> dict[int, str]:
        meanings = {at: self._own.meaning_of(supplier, as_text(name)) for at, name in enumerate(header) if name != ""}
        return {at: ROLE_OF.get(meaning, "") for at, meaning in meanings.items() if meaning}


def _is_a_label(row: Row) -> bool:
    filled = [cell for cell in row if cell != ""]
    return 0 < len(filled) <= 2 and bool(label_role(filled[0]) or ":" in str(filled[0]))


def _places(table: QuoteTable) -> list[int | None]:
    """The columns of its part, its quantity, its unit price and its amount."""
    kinds = KEYS, ["quantity"], NET_PRICES, ["extended"]
    return [next((table.columns[role] for role in roles if role in table.columns), None) for roles in kinds]


def _basis(labels: Labels) -> Basis:
    currency = ""
    with suppress(KeyError, ValueError):
        currency = currency_code(labels["currency"].value)
    return Basis(currency, scale_in(str(labels["scale"].value)) if "scale" in labels else 1.0)
