"""Where things stand in a quote: its tables of lines, and the terms that are stated around them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from planner.errors import InputError
from planner.inputs.quotes.headings import KEYS, LABELS, PRICES, ROLES, columns_by_role, price_headings, spelling_of
from planner.inputs.text.currencies import NAMED_CURRENCY
from planner.inputs.text.sheets import Cell, Sheet, read_sheets
from planner.inputs.text.tables import Stated, Table, header_columns, is_blank, is_words

_LABEL_DEPTH = 60
_NUMERIC = (*PRICES, "discount", "freight", "duty")
_SENTENCES = {
    "currency": re.compile(
        rf"\b(?:prices?|pricing|amounts?|values|quoted?)\b[^.;]{{0,40}}?(?:\bin |\()(?P<value>{NAMED_CURRENCY.pattern})",
        re.IGNORECASE,
    ),
    "valid_until": re.compile(
        r"\b(?:valid (?:until|through|thru|till|to|for)|expires(?: on)?):? "
        r"(?P<value>\d+ (?:days|weeks)|\d+[-./]\w+[-./]\d+|\w+\.? \w+,? \d{4})",
        re.IGNORECASE,
    ),
}


def quote_tables(path: Path) -> list[Table]:
    """Their columns and labels go by role."""
    tables: list[Table] = []
    cover: dict[str, Stated] = {}
    for sheet in read_sheets(path):
        if sheet.hidden:
            continue  # often an old copy, which would clash with what the user sees
        found = list(_tables(sheet))
        tables += found
        if found and not sheet.title:
            break
        if sheet.title and not found:
            cover = _labels(sheet, range(min(len(sheet.rows), _LABEL_DEPTH))) | cover
    if not tables:
        raise InputError(f"{path}: found no header row with a part and a price, such as 'Part Number' and 'Unit Price'")
    quotes, above = [], cover
    for table in tables:
        # What an earlier table's heading says holds on, unless it is said anew.
        first = next(other.header_row for other in tables if other.sheet is table.sheet)
        start = 0 if table.header_row == first else max(first, table.header_row - _LABEL_DEPTH)
        above = above | _labels(table.sheet, _outside(table, range(table.header_row - 1, start - 1, -1)))
        rows = len(table.sheet.rows)
        labels = _labels(table.sheet, _outside(table, range(max(table.header_row + 1, rows - _LABEL_DEPTH), rows)))
        labels |= {role: label for role, label in above.items() if role not in labels or label.sheet is table.sheet}
        quotes.append(replace(table, labels=labels))
    return quotes


def _spellings(row: list[Cell]) -> list[str | None]:
    return [spelling_of(cell) if isinstance(cell, str) else None for cell in row]


def _is_header(row: list[Cell]) -> bool:
    roles = {ROLES[spelling] for spelling in _spellings(row) if spelling}
    return not roles.isdisjoint((*KEYS, "description")) and not roles.isdisjoint(PRICES)


def _joined(upper: list[Cell], lower: list[Cell]) -> list[Cell] | None:
    """Two rows as one header, if the lower one only ends the headings or gives their units."""
    if not (any(upper) and any(lower) and is_words(*lower)) or upper == lower:
        return None
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    joined: list[Cell] = [top if top == bottom else f"{top} {bottom}".strip() for top, bottom in pairs]
    was_known = zip(_spellings(upper), _spellings(joined), strict=False)
    return joined if all(now or not before for before, now in was_known) and _is_header(joined) else None


def _headers(sheet: Sheet) -> Iterator[int]:
    """The rows that start a table. A header on two rows is joined into the lower one."""
    rows, last = sheet.rows, None
    headings = price_headings(set().union(*rows))
    for index, row in enumerate(rows):
        if row == last or headings.isdisjoint(row):
            continue
        if index + 1 < len(rows) and (joined := _joined(row, rows[index + 1])):
            rows[index], rows[index + 1], last = [], joined, joined
            yield index + 1
        elif _is_header(row):
            last = row
            yield index
        elif index and (joined := _joined(rows[index - 1], row)):
            rows[index - 1], rows[index], last = [], joined, joined
            yield index


def _tables(sheet: Sheet) -> Iterator[Table]:
    starts = list(_headers(sheet))
    for start, end in zip_longest(starts, starts[1:]):
        columns = columns_by_role(header_columns(sheet, start, _spellings(sheet.rows[start])))
        yield Table(sheet, start, columns, _NUMERIC, KEYS, end)


def _outside(table: Table, rows: Iterable[int]) -> Iterator[int]:
    """The rows that are too sparse to be lines of the table, or that start with a label."""
    keys = [at for role, at in table.columns.items() if role in KEYS]
    for index in rows:
        row = table.sheet.rows[index]
        names = [str(row[at]) for at in keys if at < len(row) and row[at] != ""]
        if index < table.header_row or not any(re.fullmatch(r"[^\s:]*\d[^\s:]*", name) for name in names):
            yield index


def _label_role(cell: Cell) -> str | None:
    spelling = spelling_of(cell.partition(":")[0].lstrip("# ")) if isinstance(cell, str) else None
    return ROLES[spelling] if spelling and ROLES[spelling] in LABELS else None


def _labels(sheet: Sheet, rows: Iterable[int]) -> dict[str, Stated]:
    """The first value of each label. A sentence counts where there is no label."""
    labels: dict[str, Stated] = {}
    sentences: dict[str, Stated] = {}
    for index in rows:
        if _is_header(sheet.rows[index]):
            continue
        for column, cell in enumerate(sheet.rows[index]):
            if (role := _label_role(cell)) and (label := _labelled(sheet, index, column)):
                labels.setdefault(role, label)
            for role, pattern in _SENTENCES.items():
                if isinstance(cell, str) and (match := pattern.search(cell)):
                    sentences.setdefault(role, Stated(match["value"], match[0], sheet, index, column))
    return sentences | labels


def _labelled(sheet: Sheet, index: int, column: int) -> Stated | None:
    """A label's value: after its colon, to its right, or below it in a row of labels."""
    row, below = sheet.rows[index], sheet.rows[index + 1] if index + 1 < len(sheet.rows) else []
    label, _, rest = str(row[column]).partition(":")
    if rest.strip():
        return Stated(rest.strip(), label, sheet, index, column)
    is_row_of_labels = sum(map(bool, map(_label_role, row))) > 1 and is_words(*row)
    if is_row_of_labels and not is_words(*below) and not any(map(_label_role, below)):
        filled = column < len(below) and not is_blank(below[column])
        return Stated(below[column], label, sheet, index + 1, column) if filled else None
    at = next((at for at in range(column + 1, len(row)) if row[at] != ""), None)
    if at is None or is_blank(row[at]) or _label_role(row[at]) or str(row[at]).endswith(":"):
        return None
    return Stated(row[at], label, sheet, index, at)
