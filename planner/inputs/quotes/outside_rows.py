"""Freight, duty and discounts that have no row of their own: in a label, or in a cell of a part's line."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from planner.inputs.quotes import cells
from planner.inputs.quotes.labels import DEPTH, labelled_value
from planner.inputs.quotes.lines import LineReader
from planner.inputs.quotes.offers import OPTIONAL, ReadLine
from planner.inputs.quotes.table import QuoteTable
from planner.inputs.quotes.totals import agrees
from planner.inputs.quotes.words import sum_named
from planner.inputs.text.tables import Stated
from planner.inputs.text.typed import as_text

_Section = tuple[LineReader, list[ReadLine]]
_CREDIT = re.compile(r"(?i)\bcredit\b")


def enter_freight_outside_rows(sections: Sequence[_Section]) -> dict[str, Stated]:
    """Gives each such amount of freight or duty a line in its section. Returns the cell of each, by that line's place."""
    entered = _enter_labels(sections)
    for reader, lines in sections:
        for role in ("freight", "duty"):
            entered |= _enter_cells(reader, lines, role)
    return entered


def _enter_labels(sections: Sequence[_Section]) -> dict[str, Stated]:
    """Gives a line to each amount of freight or duty that is stated outside the tables."""
    stated = [
        (reader, lines, label)
        for reader, lines in sections
        for role in ("freight", "duty")
        if (label := reader.table.labels.get(role))
    ]
    if not stated:
        return {}
    all_lines = [line for _, lines in sections for line in lines]
    places = {line.where for line in all_lines if line.fate not in ("total", "tax")}
    amounts = {line.amount for line in all_lines if line.fate == "freight"}
    entered: dict[str, Stated] = {}
    for reader, lines, label in stated:
        where = label.sheet.within(label.row, label.column)
        amount = reader.table.money(label.value)
        is_a_row = label.sheet.within(label.row) in places or amount in amounts
        if where in entered or is_a_row or _is_a_share(reader.table, label):
            continue
        if amount is None:
            remark = f"'{label.heading}' is no share and no amount, and is left out; state it under purchasing"
            reader.tally.note(label.sheet.within(label.row), remark)
            continue
        entered[where] = label
        lines.insert(0, ReadLine(where, "freight", description=label.heading.strip(), amount=amount))
    return entered


def _is_a_share(table: QuoteTable, label: Stated) -> bool:
    with suppress(ValueError):
        return cells.share(table, label.value, label.heading, None) is not None
    return False


def enter_discounts_outside_rows(sections: Sequence[_Section]) -> dict[str, Stated]:
    """Gives a line to each discount above a sheet's first table. Further down, a discount is a row of a table."""
    entered = {}
    sheet = None
    for reader, lines in sections:
        table = reader.table
        if table.sheet is sheet:
            continue
        sheet = table.sheet
        for label in _discount_labels(table):
            is_percentage = "%" in as_text(label.value)
            amount = None if is_percentage else table.money(label.value)
            if amount or is_percentage:
                where = sheet.within(label.row, label.column)
                entered[where] = label
                lines.insert(0, ReadLine(where, "discount", description=label.heading.strip(), amount=amount))
    return entered


def _discount_labels(table: QuoteTable) -> Iterator[Stated]:
    for index in range(max(0, table.header_row - DEPTH), table.header_row):
        for column, cell in enumerate(table.sheet.rows[index]):
            name = cell.partition(":")[0] if isinstance(cell, str) else ""
            is_a_discount = sum_named(name) == "discount" and not _CREDIT.search(name)
            if is_a_discount and (label := labelled_value(table.sheet, index, column)):
                yield label


def _enter_cells(reader: LineReader, lines: list[ReadLine], role: str) -> dict[str, Stated]:
    """An amount on a part's line is for the whole line, unless only one for each unit gives the stated total."""
    table = reader.table
    if role not in table.columns or not table.has_amounts:
        return {}
    stated: dict[ReadLine, Stated] = {}
    for line in lines:
        if line.fate == "matched" and line.where in reader.sorter.places:
            index, record = reader.sorter.places[line.where]
            cell = Stated(record.get(role, ""), table.heading(role), table.sheet, index, table.columns[role])
            if table.money(cell.value) and not _is_a_share(table, cell):
                stated[line] = cell
    by_line = {line: table.money(cell.value) or 0.0 for line, cell in stated.items()}
    by_unit = {line: amount * (line.quantity or 1) for line, amount in by_line.items()}
    rows_of_freight = [line.amount for line in lines if line.fate == "freight" and line.amount]
    if any(agrees(amount, sum(read.values())) for amount in rows_of_freight for read in (by_line, by_unit)):
        return {}
    is_by_unit = _gives_a_total(lines, sum(by_unit.values())) and not _gives_a_total(lines, sum(by_line.values()))
    entered = {}
    for line, amount in (by_unit if is_by_unit else by_line).items():
        cell = stated[line]
        where = table.sheet.within(cell.row, cell.column)
        description = f"{role.capitalize()} for {line.part}"
        entered[where] = cell
        at = lines.index(line)
        goods = (line.quantity or 0) * (line.price or 0.0)
        if line.amount and abs(line.amount - goods - amount) < 0.005:
            # The line's amount already holds it.
            lines[at] = line._replace(amount=goods)
        freight = ReadLine(where, "freight", description=description, amount=amount, currency=line.currency)
        if line.is_optional:
            freight = freight._replace(remark=OPTIONAL)
            reader.tally.options.add(where)
        lines.insert(at + 1, freight)
    return entered


def _gives_a_total(lines: Sequence[ReadLine], extra: float) -> bool:
    """Whether some stated total is the rows above it and an ``extra`` amount."""
    added = extra
    for line in lines:
        amount = line.amount or 0.0
        if line.fate == "total" and agrees(amount, added):
            return True
        if line.fate not in ("total", "withdrawn"):
            added += -abs(amount) if line.fate == "discount" else amount
    return False
