"""The terms that a quote states around its tables, and which lines each holds for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from planner.inputs.fields import squeezed
from planner.inputs.quotes.basis import SCALE, WITH_TAX, scale_in
from planner.inputs.quotes.headings import KEYS, LABELS, ROLES, spelling_of
from planner.inputs.quotes.table import QuoteTable
from planner.inputs.text.currencies import NAMED_CURRENCY, named_currency
from planner.inputs.text.sheets import Cell, Sheet
from planner.inputs.text.tables import Stated, is_blank, is_words

Labels = dict[str, Stated]
DEPTH = 60
SHOWN = "its currency"
# These hold for every supplier in a file, unless they are stated anew.
_OF_THE_FILE = "currency", "scale", "tax", "tax_rate"
_PRICES = (
    r"(?:\b(?:prices?|pricing|amounts?|values|figures|quoted?|preise|beträge|angaben|prix|montants|precios|prezzi)\b"
    r"|单位|単位|价格|报价|单价)"
)
_SENTENCES = {
    "currency": rf"{_PRICES}[^.;]{{0,40}}?(?:\b(?:in|en|of|de) |\(|[:为] ?)[千万]*(?P<value>{NAMED_CURRENCY.pattern})",
    "scale": rf"(?:{_PRICES}[^.;]{{0,40}}?(?:\b(?:in|en) |\(|[:为] ?)|^\(?(?:in |en )?)(?:\w{{3}} ?|[$€£] ?)??(?P<value>{SCALE})"
    rf"(?!s? of (?!{NAMED_CURRENCY.pattern}|dollars))",
    "tax": rf"(?P<value>(?:{_PRICES}[^;]{{0,50}}?|^\W*){WITH_TAX}.*)",
    "supplier": r"^(?:quot(?:e|ation)|offer) from (?P<value>[^,;:]{2,50})$",
    "valid_until": r"\b(?:bis(?: zum)?(?= \S+ gültig)|valid (?:until|through|thru|till|to|for)|expires(?: on)?"
    r"|gültig bis(?: zum)?|valable jusqu.au):? "
    r"(?P<value>\d+ (?:days|weeks)|\d+[-./]\w+[-./]\d+|\w+\.? \w+,? \d{4})",
}
_PATTERNS = {role: re.compile(words, re.IGNORECASE) for role, words in _SENTENCES.items()}

_ON_PRICES = re.compile(rf"{_PRICES}|金额|金額|価格", re.IGNORECASE)
# With a figure or a condition, a currency belongs to a threshold or a rate of exchange.
_NO_BASIS = re.compile(
    r"(?i)[1-9一二三四五六七八九十]|\b(?:if|not|rates?|exchange|request|save|\w*kurs|taux)\b|汇率|為替"
)


class _Section(NamedTuple):
    """Lines that share their terms, and the rows above and below them that may state those."""

    table: QuoteTable
    head: range
    foot_end: int


def labelled(tables: Sequence[QuoteTable], cover: Labels) -> list[QuoteTable]:
    """The tables with their labels.

    One that has labels between its lines, such as another supplier's name, is cut there.
    """
    sections = list(_sections(tables))
    carried, found = cover, []
    for table, head, foot_end in sections:
        above = labels_in(table.sheet, _outside(table, reversed(head[-DEPTH:])))
        below = labels_in(table.sheet, _outside(table, range(table.first_row, foot_end)[-DEPTH:]))
        if _supplier(above) not in ("", _supplier(carried)):
            carried = cover | {role: label for role, label in carried.items() if role in _OF_THE_FILE}
        found.append(carried | below | above)
        carried = {role: label for role, label in (carried | above).items() if role != "whole"}
    # What is stated only further down holds for the same supplier's earlier lines too.
    for at in reversed(range(len(found) - 1)):
        is_same = _supplier(found[at]) == _supplier(found[at + 1])
        if sections[at].table.sheet is sections[at + 1].table.sheet:
            later = found[at + 1].items()
            found[at] = {
                role: label
                for role, label in later
                if role != "whole" and (is_same or _is_footer(label, role, sections[-1]))
            } | found[at]
    return [
        replace(section.table, labels=_with_currency(section.table, labels))
        for section, labels in zip(sections, found, strict=True)
    ]


def _supplier(labels: Labels) -> str:
    return next((squeezed(labels[role].value) for role in ("supplier", "vendor") if role in labels), "")


def _is_footer(label: Stated, role: str, last: _Section) -> bool:
    return role in _OF_THE_FILE and label.row >= last.head.stop


def _sections(tables: Sequence[QuoteTable]) -> Iterator[_Section]:
    start = 0
    for table, following in zip_longest(tables, tables[1:]):
        sheet, head = table.sheet, range(start, table.header_row)
        end = len(sheet.rows) if table.end is None else table.end
        last_gap = range(end, end)
        for gap in _gaps(table, end):
            if gap.stop == end:
                last_gap = gap
            elif (cut := _cut(sheet, gap)) is not None:
                yield _Section(replace(table, end=cut), head, cut)
                table, head = replace(table, start=cut), range(cut, gap.stop)
        goes_on = following is not None and following.sheet is sheet
        start = (_cut(sheet, last_gap) or last_gap.start) if goes_on else 0
        yield _Section(table, head, start if goes_on else end)


def _gaps(table: QuoteTable, end: int) -> list[range]:
    """The runs of rows with no figure under the table's prices."""
    columns = [table.columns[role] for role in (*table.prices, "quantity") if role in table.columns]
    gaps, start = [], None
    for index, row in enumerate(table.body, table.first_row):
        for at in columns:
            if (
                at < len(row)
                and (cell := row[at]) != ""
                and not (isinstance(cell, str) and cell[0].isalpha() and not _has_money(cell))
            ):
                if start is not None:
                    gaps.append(range(start, index))
                start = None
                break
        else:
            start = index if start is None else start
    return gaps if start is None else [*gaps, range(start, end)]


def _has_money(cell: str) -> bool:
    return bool(NAMED_CURRENCY.match(cell)) and not is_words(cell)


def _cut(sheet: Sheet, gap: range) -> int | None:
    """The row where the labels of the lines below a gap start. A supplier's name takes the block that it is in."""
    stated = labels_in(sheet, gap[-DEPTH:])
    if not (name := stated.get("supplier") or stated.get("vendor")):
        return gap.start if stated else None
    blanks = [index for index in range(gap.start, name.row) if not any(sheet.rows[index])]
    return blanks[-1] if blanks else name.row


def _outside(table: QuoteTable, rows: Iterable[int]) -> Iterator[int]:
    """The rows that are too sparse to be lines of the table, or that start with a label."""
    keys = [at for role, at in table.columns.items() if role in KEYS]
    for index in rows:
        row = table.sheet.rows[index]
        names = [str(row[at]) for at in keys if at < len(row) and row[at] != ""]
        if index < table.header_row or not any(
            re.fullmatch(r"[^\s:]*\d[^\s:]*", name, re.ASCII) and name.isascii() for name in names
        ):
            yield index


def label_role(cell: Cell) -> str | None:
    spelling = spelling_of(cell.partition(":")[0].lstrip("# ")) if isinstance(cell, str) and cell else None
    return ROLES[spelling] if spelling and ROLES[spelling] in LABELS else None


def states_a_term(text: str) -> bool:
    return bool(label_role(text)) or any(pattern.search(text) for pattern in _PATTERNS.values())


def labels_in(sheet: Sheet, rows: Iterable[int]) -> Labels:
    """The first value of each label. A sentence counts where there is no label."""
    labels: Labels = {}
    sentences: Labels = {}
    hints: Labels = {}
    for index in rows:
        row = sheet.rows[index]
        if (
            sum(
                ROLES.get(spelling_of(cell) or "") not in (None, *LABELS)
                for cell in row
                if isinstance(cell, str) and cell
            )
            > 1
        ):
            continue  # a header
        for column, cell in enumerate(row):
            if (
                (role := label_role(cell))
                and (label := labelled_value(sheet, index, column))
                and not _is_a_charge(role, label)
            ):
                labels.setdefault(role, label)
            for role, pattern in _PATTERNS.items() if isinstance(cell, str) and cell else ():
                if match := pattern.search(str(cell)):
                    sentences.setdefault(role, Stated(match["value"], match[0], sheet, index, column))
            for role, value in _basis_in(cell) if isinstance(cell, str) and cell else ():
                hints.setdefault(role, Stated(value, SHOWN if role == "currency" else value, sheet, index, column))
    return hints | sentences | labels


def _basis_in(sentence: str) -> Iterator[tuple[str, str]]:
    """The one currency, and any scale beside it, that a sentence on the prices names in whatever order."""
    if not _ON_PRICES.search(sentence) or _NO_BASIS.search(sentence):
        return
    # 'Try' is a word, and a lone 元 is part of many names.
    names = [
        match[0]
        for match in NAMED_CURRENCY.finditer(sentence)
        if (match[1].isupper() if match[1] else match[0] not in "元円" or scale_in(sentence) != 1)
    ]
    if len(set(map(named_currency, names))) == 1:
        yield "currency", names[0]
        if scale_in(sentence) != 1:
            yield "scale", sentence


def _is_a_charge(role: str, label: Stated) -> bool:
    """Support or warranty with only an amount beside it is a line."""
    return role in ("support", "warranty") and not re.search(r"[^\W\d]{2}", NAMED_CURRENCY.sub("", str(label.value)))


def _with_currency(table: QuoteTable, labels: Labels) -> Labels:
    """The labels with their currency. Where only a total or the amounts show one, it is that of the unit prices too."""
    if (
        "currency" in labels
        or "currency" in table.columns
        or (table.prices and named_currency(table.heading(table.prices[0])))
    ):
        return labels
    shown = {code: Stated(code, SHOWN, table.sheet, *cell) for code, cell in table.signs.items()}
    return labels | {"currency": shown.popitem()[1]} if len(shown) == 1 else labels


def labelled_value(sheet: Sheet, index: int, column: int) -> Stated | None:
    """A label's value: after its colon, to its right, or below it in a row of labels."""
    row, below = sheet.rows[index], sheet.rows[index + 1] if index + 1 < len(sheet.rows) else []
    label, _, rest = str(row[column]).partition(":")
    if rest.strip():
        return Stated(rest.strip(), label, sheet, index, column)
    is_row_of_labels = sum(map(bool, map(label_role, row))) > 1 and is_words(*row)
    if is_row_of_labels and not is_words(*below) and not any(map(label_role, below)):
        filled = column < len(below) and not is_blank(below[column])
        return Stated(below[column], label, sheet, index + 1, column) if filled else None
    at = next((at for at in range(column + 1, len(row)) if row[at] != ""), None)
    if at is None or is_blank(row[at]) or label_role(row[at]) or str(row[at]).endswith(":"):
        return None
    return Stated(row[at], label, sheet, index, at)
