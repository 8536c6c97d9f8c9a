"""Which of a supplier's lines its quote marks as optional."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from planner.inputs.fields import squeezed
from planner.inputs.quotes.offers import BY_ITS_SUM, OPTIONAL
from planner.inputs.quotes.quote_rows import SUMS, QuoteRow
from planner.inputs.quotes.table import QuoteTable
from planner.inputs.quotes.totals import agrees, block_sum
from planner.inputs.quotes.words import OPTION, kinds_in, says_optional, sum_named
from planner.inputs.text.sheets import Cell
from planner.inputs.text.typed import as_text

OPTION_HEADING = re.compile(
    rf"(?i)^[\W\d]*(?:(?:recommended|additional|available|further|service|support) )?{OPTION}(?!.*\b(?:is|are)\b.*[^:]$)"
)
_LONGEST_HEADING = 6
_ROWS_ABOVE_A_HEADER = 3
# Among more lines than this, one may have the very amount of a mistake by chance.
_MOST_WEIGHED = 300
_YES = frozenset({"yes", "y", "x", "true", "1", "ja", "oui"})
_NO = frozenset({"no", "n", "false", "0", "nein", "non"})
# The headings of columns that mark options, and the answers that do.
_MARKS = {
    **dict.fromkeys(("option", "optional", "isoptional", "issuggestionproduct"), _YES),
    **dict.fromkeys(("mandatory", "required"), _NO),
}
# A total of only one part of a quote, which leaves open whether later lines are bought.
_PART_TOTAL = re.compile(r"(?i)sub-? ?total|zwischen|sous-total|小计|hardware|product|equipment|material|section|phase")
_GOODS = frozenset({"switch", "transceiver", "cable", "nic"})
_TOTAL_WITH_OPTIONS = re.compile(rf"(?i)^(?!.*\b(?:without|excl\w*|before|ohne|hors|sans)\b).*\b{OPTION}")


def mark_options(rows: Sequence[QuoteRow], opens: re.Pattern[str] = OPTION_HEADING) -> None:
    """Marks the options among one supplier's rows, and keeps them and their own totals out of the stated total."""
    blocks: dict[int, set[int]] = {}
    in_a_row = 0.0
    is_past_a_total = False
    for row in rows:
        if row.is_listed or row.label or row.line.fate in ("tax", "withdrawn"):
            continue
        if row.line.fate == "total":
            row.is_optional = bool(_TOTAL_WITH_OPTIONS.match(row.words) or (in_a_row and agrees(row.printed, in_a_row)))
            is_past_a_total = True
            in_a_row = 0.0
            continue
        if id(row.table) not in blocks:
            blocks[id(row.table)] = _rows_under_a_heading(row.table, opens)
        # Freight and discounts close a quote, whichever block happens to be the last.
        is_in_block = row.at in blocks[id(row.table)] and (row.line.fate not in SUMS or is_past_a_total)
        row.is_optional = is_in_block or _is_marked(row)
        in_a_row = in_a_row + row.printed if row.is_optional else 0.0
    total = closing_total(rows)
    for row in _after_the_total(rows):
        if total and total.line.remark == BY_ITS_SUM and not row.is_optional:
            _assume_an_option(row)
        row.is_optional = True
    for row in _left_out_of_the_total(rows):
        if row.line.fate != "total":
            _assume_an_option(row)
        row.is_optional = True
    for line, row in pairwise(rows):
        # The freight in a cell of a line is as optional as that line.
        if row.label and row.at == line.at and row.table is line.table:
            row.is_optional = line.is_optional
    for row in rows:
        if row.is_optional:
            row.tally.options.add(row.line.where)
        if row.is_optional and row.line.fate != "total":
            row.add_remark(OPTIONAL)


def _assume_an_option(row: QuoteRow) -> None:
    """Only arithmetic speaks for it, and the total may as well be at fault."""
    row.note("the stated total is reached without it, so it is assumed to be an option")
    row.tally.assumed_options.add(row.line.where)


def _is_marked(row: QuoteRow) -> bool:
    """Whether a row is marked as an option, by its own words, or in a column."""
    own = row.line.number, row.line.description, as_text(row.record.get("remarks", ""))
    if any(map(says_optional, own)):
        return True
    for column, heading in row.table.other_headings.items():
        answer = squeezed(as_text(row.cells[column])) if column < len(row.cells) else ""
        if answer in _MARKS.get(squeezed(heading), ()) or re.fullmatch(OPTION, answer):
            return True
    return False


def _rows_under_a_heading(table: QuoteTable, opens: re.Pattern[str]) -> set[int]:
    """The rows from a heading such as 'Optional services' down to the next heading or total."""
    rows = table.sheet.rows
    is_optional_sheet = bool(opens.match(table.sheet.title or ""))
    is_open = False
    found = set()
    for at in range(max(0, table.header_row - _ROWS_ABOVE_A_HEADER), table.first_row + len(table.body)):
        if heading := _heading(rows[at]):
            if opens.match(heading) or says_optional(heading):
                is_open = True
            elif len(heading.split()) <= _LONGEST_HEADING and not heading.endswith("."):
                is_open = False
        elif at != table.header_row and _is_a_total(table, rows[at]):
            is_open = False
        if is_open or is_optional_sheet:
            found.add(at)
    return found


def _heading(cells: list[Cell]) -> str:
    """The words of a row that has nothing else but, perhaps, the number of its block."""
    filled = [text for cell in cells if (text := as_text(cell))]
    if len(filled) == 2 and re.fullmatch(r"\w\w?(?:\.0?)?", filled[0]):
        del filled[0]
    return filled[0] if len(filled) == 1 else ""


def _is_a_total(table: QuoteTable, cells: list[Cell]) -> bool:
    column = table.columns.get("quantity", len(cells))
    is_counted = column < len(cells) and table.money(cells[column]) is not None
    return not is_counted and any(isinstance(cell, str) and sum_named(cell) == "total" for cell in cells)


def closing_total(rows: Sequence[QuoteRow]) -> QuoteRow | None:
    """The last total of one supplier's rows, unless it is that of only a part of them."""
    totals = [row for row in rows if row.line.fate == "total" and row.line.amount and not row.is_optional]
    return totals[-1] if totals and not is_of_a_part(totals[-1]) else None


def is_of_a_part(total: QuoteRow) -> bool:
    """Whether a total is that of one section: by its words or, if those are unknown, by the headings round it."""
    if _PART_TOTAL.search(total.words):
        return True
    if total.label:
        return False
    rows = total.table.sheet.rows
    above = [heading for cells in rows[total.table.first_row : total.at] if (heading := _heading(cells))]
    if total.line.remark != BY_ITS_SUM:
        names_goods = len(kinds_in(total.words) & _GOODS) == 1
        return names_goods or any(heading.casefold() in total.words.casefold() for heading in above[-1:])
    below = next((cells for cells in rows[total.at + 1 :] if any(cells) and cells != total.table.header), [])
    return bool(above and _heading(below) and not OPTION_HEADING.match(_heading(below)))


def rows_add_up(rows: Sequence[QuoteRow], total: QuoteRow, extra: float = 0.0) -> bool:
    """Whether the rows above a total and an ``extra`` amount come to it, with or without freight and tax."""
    sums = {"tax": 0.0, "freight": 0.0, "lines": extra}
    for row in rows[: rows.index(total)]:
        if not row.is_optional and row.line.fate not in ("total", "withdrawn"):
            sums[row.line.fate if row.line.fate in sums else "lines"] += row.printed
    return any(
        agrees(total.printed, sums["lines"] + freight + tax)
        for freight in (0.0, sums["freight"])
        for tax in (0.0, sums["tax"])
    )


def _after_the_total(rows: Sequence[QuoteRow]) -> list[QuoteRow]:
    """The lines below the closing total on its sheet, if the rows above add up to it without them."""
    total = closing_total(rows)
    if total is None or not rows_add_up(rows, total):
        return []
    return [
        row
        for row in rows[rows.index(total) + 1 :]
        if row.table.sheet is total.table.sheet and row.line.fate not in (*SUMS, "withdrawn")
    ]


def _left_out_of_the_total(rows: Sequence[QuoteRow]) -> list[QuoteRow]:
    """The one line or block above the last total without which the rows add up to it, with that block's own total."""
    totals = [row for row in rows if row.line.fate == "total" and row.line.amount and not row.is_optional]
    if not totals or len(rows) > _MOST_WEIGHED or (len(totals) > 1 and not closing_total(rows)):
        return []
    total = totals[-1]
    above = [row for row in rows[: rows.index(total) + 1] if not row.is_optional and row.line.fate != "withdrawn"]
    printed = [row.line._replace(amount=row.printed) for row in above]
    is_unsettled = any(row.line.fate == "discount" and not row.printed for row in above)
    if is_unsettled or block_sum(printed, len(above) - 1) is not None:
        return []
    lines = [row for row in above if row.line.fate not in SUMS and row.table.sheet is total.table.sheet]
    # Where a subtotal holds every line, the fault is below it.
    if not lines or any(rows_add_up(rows, other) for other in totals if rows.index(other) > rows.index(lines[-1])):
        return []
    # Blocks are parted by headings, totals or empty rows.
    blocks = [[row for _, row in run] for _, run in groupby(enumerate(lines), key=lambda each: each[1].at - each[0])]
    choices = [[row] for row in lines] + [block for block in blocks if 1 < len(block) < len(lines)]
    choices = [choice for choice in choices if choice[0] is not lines[0]]  # no quote opens with its options
    sums = [sum(row.printed for row in choice) for choice in choices]
    fitting = [
        choice for choice, amount in zip(choices, sums, strict=True) if amount > 1 and rows_add_up(rows, total, -amount)
    ]
    if len(fitting) > 1:  # a large total agrees with much, so only the very amount can decide
        excess = sum(row.printed for row in above if row.line.fate != "total") - total.printed
        fitting = [choice for choice in fitting if abs(sum(row.printed for row in choice) - excess) <= 1]
    if len(fitting) != 1:
        return []
    below = above[above.index(fitting[0][-1]) + 1]
    has_own_total = below in totals[:-1] and agrees(below.printed, sum(row.printed for row in fitting[0]))
    return [*fitting[0], below] if has_own_total else fitting[0]
