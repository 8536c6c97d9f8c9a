"""What arithmetic shows a row to be, in any language: a total, a sum at list prices, or text outside the table."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise

from planner.inputs.quotes.contents import figure_in, shows_money
from planner.inputs.quotes.offers import BY_ITS_SUM, ReadLine
from planner.inputs.quotes.options import is_of_a_part
from planner.inputs.quotes.quote_rows import SUMS, QuoteRow, Section
from planner.inputs.quotes.services import service_kind
from planner.inputs.quotes.totals import agrees, block_sum

# A longer table is a price list, and has no sums.
_MOST_LINES = 2000
_AT_LIST = re.compile(r"(?i)\blist|msrp|\brrp\b|retail|before discount|saving")
_PART_NUMBER = re.compile(r"(?=.*\d)(?=.*[A-Za-z]|\d{5})\S{4,}")


def settle_sums(sections: Sequence[Section]) -> None:
    """Changes the lines of one file's tables. Each sheet adds up on its own."""
    counted = (section for section in sections if section.reader.table.has_amounts)
    for _, own in groupby(counted, key=lambda section: id(section.reader.table.sheet)):
        tables = list(own)
        if sum(len(section.lines) for section in tables) > _MOST_LINES:
            continue
        rows = [
            QuoteRow(section, position, *section.reader.sorter.places[line.where])
            for section in tables
            for position, line in enumerate(section.lines)
            if line.where in section.reader.sorter.places
        ]
        is_printed = tables[0].reader.table.sheet.is_printed
        _name_totals(rows)
        _set_aside_totals_of_sections(rows)
        text = _text_outside_the_table(rows) if is_printed else []
        _set_aside_other_sums([row for row in rows if row not in text])
        for row in text:
            row.tally.note(row.line.where, "is text beside the table, such as a letterhead or a condition, and no line")
        for row in reversed(text):
            del row.section.lines[row.position]


def _printed(rows: Sequence[QuoteRow]) -> list[ReadLine]:
    return [row.line._replace(amount=row.printed) for row in rows]


def _totals_that_agree(rows: Sequence[QuoteRow]) -> list[QuoteRow]:
    lines = _printed(rows)
    return [row for at, row in enumerate(rows) if _is_a_total(row) and block_sum(lines, at) is not None]


def _is_a_total(row: QuoteRow) -> bool:
    return row.line.fate == "total" and bool(row.line.amount)


def _is_nameless(row: QuoteRow) -> bool:
    """Whether neither a part number nor the name of a service makes an unmatched row a line."""
    line = row.line
    is_named = _PART_NUMBER.fullmatch(line.number) or service_kind(line.number, line.description)
    return line.fate == "unmatched" and not is_named


def _name_totals(rows: Sequence[QuoteRow]) -> None:
    """A row with no quantity whose amount is the sum of the rows above is their total."""
    lines = _printed(rows)
    # A total that agrees shows that all rows above it are lines.
    settled = max((rows.index(total) for total in _totals_that_agree(rows) if _holds_all(rows, total)), default=0)
    for at, row in enumerate(rows):
        if at <= settled or row.line.quantity is not None or not _is_nameless(row):
            continue
        amount = row.line.amount or row.line.price or 0.0
        total = row.line._replace(fate="total", number="", description=row.words, price=None, amount=amount)
        if amount > 1 and (block_sum([*lines[:at], total], at) is not None or _sums_a_section(rows[:at], amount)):
            lines[at] = total._replace(remark=BY_ITS_SUM)
            row.change(**lines[at]._asdict())


def _sums_a_section(above: Sequence[QuoteRow], amount: float, least_lines: int = 2) -> bool:
    """Whether an amount is the sum of the last lines, from some heading or empty row on."""
    added = 0.0
    for count, (row, before) in enumerate(pairwise(reversed(above)), 1):
        if row.line.fate == "total":
            break
        added += row.printed
        if count >= least_lines and row.at > before.at + 1 and agrees(amount, added):
            return True
    return False


def _set_aside_totals_of_sections(rows: Sequence[QuoteRow]) -> None:
    """Where the section before it has no total, a section's own must not be held against all the lines above."""
    totals = [row for row in rows if _is_a_total(row)]
    agreeing = _totals_that_agree(rows)
    for total in totals:
        may_be_one = total is not totals[-1] or total.line.remark == BY_ITS_SUM or is_of_a_part(total)
        if may_be_one and total not in agreeing and _sums_a_section(rows[: rows.index(total)], total.printed, 1):
            total.change(amount=None, remark="only adds up its own section")


def _holds_all(rows: Sequence[QuoteRow], total: QuoteRow) -> bool:
    lines = [line for line in _printed(rows[: rows.index(total)]) if line.fate != "total"]
    return block_sum([*lines, total.line], len(lines)) is not None


def _text_outside_the_table(rows: Sequence[QuoteRow]) -> list[QuoteRow]:
    """The rows of printed pages that lack a line's figures, and that no total needs."""
    loose = [row for row in rows if _is_nameless(row) and not (row.line.quantity and row.line.value)]
    text = [row for row in loose if not row.line.value and row.line.quantity is None]
    uncounted = [row for row in rows if row.line.fate == "unmatched" and row.line.value and not row.line.quantity]
    bare = [row for row in uncounted if not any(map(shows_money, row.cells))]
    agreeing = _totals_that_agree(rows)
    for figures in (bare, [row for row in uncounted if row in bare or row in loose]):
        without = _totals_that_agree([row for row in rows if row not in figures])
        if gained := [total for total in without if total not in agreeing]:
            text += [row for row in figures if rows.index(row) < rows.index(gained[-1])]
            agreeing = without
            break
    if agreeing and not any(row.line.part for row in rows[rows.index(agreeing[-1]) :]):
        below = rows[rows.index(agreeing[-1]) :]
        text += [row for row in below if row in loose and not any(map(shows_money, row.cells))]
    return [row for row in rows if row in text]


def _set_aside_other_sums(rows: Sequence[QuoteRow]) -> None:
    """A total of the list prices, or of what is saved on them, is not what the quote comes to."""
    agreeing = _totals_that_agree(rows)
    for at, row in enumerate(rows):
        if not _is_a_total(row) or row in agreeing:
            continue
        lines = [other for other in rows[:at] if other.line.fate not in (*SUMS, "withdrawn")]
        paid = sum(line.printed for line in lines)
        dearer = [added for added in _column_sums(lines) if added > paid + 1] if agreeing else []
        is_explained = any(agrees(row.printed, added) or agrees(row.printed, added - paid) for added in dearer)
        is_said = _AT_LIST.search(row.words) and any(other is not row and _is_a_total(other) for other in rows)
        if is_explained or is_said:
            row.change(amount=None, remark="is a sum at other prices than those that are paid")


def _column_sums(lines: Sequence[QuoteRow]) -> list[float]:
    """The sum of each column, as amounts and as unit prices. A line without a figure there counts as it is paid."""
    more: dict[tuple[int, bool], float] = defaultdict(float)
    for row in lines:
        for at, cell in enumerate(row.cells):
            if figure := figure_in(cell):
                more[at, False] += figure - row.printed
                more[at, True] += figure * (row.line.quantity or 1) - row.printed
    paid = sum(row.printed for row in lines)
    return [paid + extra for extra in more.values()]
