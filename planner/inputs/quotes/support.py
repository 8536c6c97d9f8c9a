"""Which equipment a line of support is for, and for how long."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from planner.inputs.catalog.parts import category_of
from planner.inputs.quotes import cells
from planner.inputs.quotes.conditions import YEARLY
from planner.inputs.quotes.matching import PartIndex
from planner.inputs.quotes.quote_rows import QuoteRow
from planner.inputs.quotes.services import NETWORK_KINDS, is_for_other_equipment
from planner.inputs.quotes.words import kind_of, kinds_in
from planner.inputs.text.typed import as_text

# What support is bought for, unless its line names something else.
_EQUIPMENT = "switch", "appliance", "nic"
_LINE_NUMBER_HEADING = re.compile(r"(?i)\W*(?:line|pos|no\b|nr\b|#).*")
_LINE_NUMBER = re.compile(r"(\d+)((?:\.\d+)*)")


class Cover(NamedTuple):
    """The matched lines that some support is for."""

    lines: list[QuoteRow]
    # It is for each unit of the one line.
    is_by_unit: bool = False
    # It is for all the equipment that the supplier quotes.
    is_complete: bool = False


def months_in(row: QuoteRow, role: str) -> int | None:
    with suppress(KeyError, ValueError):
        return cells.months(row.table, row.record[role], row.table.heading(role))
    return None


def years_paid_for(row: QuoteRow) -> float | None:
    """The term that a line's amount pays for, if the line states one."""
    line = row.line
    if YEARLY.search(f"{line.description} {row.record.get('per', '')}") and line.price and line.amount:
        return max(1, round(line.amount / (line.price * (line.quantity or 1))))
    texts = line.description, line.number, as_text(row.record.get("support", ""))
    months = months_in(row, "months") or next(filter(None, map(cells.term_in, texts)), None)
    return months / 12 if months else None


class SupportMatcher:
    """Finds what support is for among one supplier's ``goods``, whether they are matched or not."""

    def __init__(self, goods: Sequence[QuoteRow], support: Sequence[QuoteRow], index: PartIndex) -> None:
        self._goods = goods
        self._support = support
        self._index = index

    def cover(self, row: QuoteRow) -> Cover | None:
        """``None`` if it is for something that is no matched network part."""
        named = self._named_by(row)
        if named is None and is_for_other_equipment(row.words):
            return None
        pool = named if named is not None else [goods for goods in self._goods if self._kind(goods) != "accessory"]
        if parent := self._parent(row, pool):
            pool = named = [parent]
        if named is not None and not named:
            return None
        if host := self._host(row, pool, is_named=named is not None):
            if host.line.fate != "matched":
                return None
            return Cover([host], is_by_unit=True, is_complete=self._is_complete(row, [host]))
        matched = [goods for goods in pool if goods.line.fate == "matched"]
        if pool and not matched:
            return None
        is_shared = any(goods.line.fate != "matched" and self._kind(goods) in (None, "other") for goods in pool)
        return Cover(matched, is_complete=not is_shared and self._is_complete(row, matched))

    def _kind(self, goods: QuoteRow) -> str | None:
        if goods.line.part:
            return category_of(self._index.parts[goods.line.part])
        return kind_of(goods.line.description or goods.line.number)

    def _named_by(self, row: QuoteRow) -> list[QuoteRow] | None:
        """The lines whose number it mentions or, failing that, whose kind. ``None`` if it names neither."""
        ids = {part for mention in self._index.mentions(row.words) for part in mention.ids}
        words = row.words.casefold()
        by_number = [
            goods
            for goods in self._goods
            if goods.line.part in ids
            or (len(goods.line.number) > 4 and re.search(rf"\b{re.escape(goods.line.number.casefold())}\b", words))
        ]
        if ids or by_number:
            return by_number
        kinds = kinds_in(row.line.description) & NETWORK_KINDS or kinds_in(row.line.description) & {"licence"}
        if not kinds or "hardware" in words:
            return None
        # An unknown line that does not say what it is may be of that kind too.
        return [goods for goods in self._goods if self._kind(goods) in (*kinds, None)]

    def _parent(self, row: QuoteRow, pool: list[QuoteRow]) -> QuoteRow | None:
        """The line numbered 2 or 2.0, for one that is numbered 2.1 or 2.0.1."""
        group, is_nested = _line_number(row)
        if not is_nested:
            return None
        return next((goods for goods in self._above(row, pool) if _line_number(goods) == (group, False)), None)

    def _above(self, row: QuoteRow, pool: Sequence[QuoteRow]) -> list[QuoteRow]:
        """The nearest comes first."""
        return [goods for goods in reversed(pool) if goods.table.sheet is row.table.sheet and goods.at < row.at]

    def _host(self, row: QuoteRow, pool: list[QuoteRow], is_named: bool) -> QuoteRow | None:
        """The one line that has as many units as the support."""
        quantity = row.line.quantity
        # A quantity of one is as often a lump sum.
        if not quantity or (quantity == 1 and len(pool) > 1):
            return None
        alike = [goods for goods in pool if goods.line.quantity == quantity]
        if not alike and len({(goods.line.part, goods.line.fate) for goods in pool}) == 1:
            units = [goods.line.quantity or 0 for goods in pool]
            return pool[0] if pool[0].line.part and sum(units) in (0, quantity) else None
        if not is_named:
            alike = [goods for goods in alike if self._kind(goods) in (*_EQUIPMENT, "other", None)] or alike
        if len(alike) < 2:
            return next(iter(alike), None)
        # Lines of support that are together at the end say nothing by their position.
        is_in_a_run = any(other.section is row.section and abs(other.at - row.at) == 1 for other in self._support)
        candidates = [goods for goods in self._goods if self._kind(goods) not in ("accessory", "licence")]
        above = self._above(row, candidates)
        return above[0] if above and above[0] in alike and not is_in_a_run else None

    def _is_complete(self, row: QuoteRow, covered: list[QuoteRow]) -> bool:
        matched = [goods for goods in self._goods if goods.line.fate == "matched" and not goods.is_optional]
        equipment = [goods for goods in matched if self._kind(goods) in _EQUIPMENT] or matched
        units = sum(goods.line.quantity or 0 for goods in equipment)
        is_lump_sum = row.line.quantity in (None, 1) and not re.search(r"(?i)\b(?:per|each)\b(?! year)", row.words)
        is_enough = is_lump_sum or (row.line.quantity or 0) >= units
        return bool(equipment) and is_enough and all(goods in covered for goods in equipment)


def _line_number(row: QuoteRow) -> tuple[str, bool]:
    """The first figure of a line's number, and whether the line is nested under another."""
    for column, heading in row.table.other_headings.items():
        if column < len(row.cells) and _LINE_NUMBER_HEADING.fullmatch(heading):
            if number := _LINE_NUMBER.fullmatch(as_text(row.cells[column])):
                return number[1], bool(number[2].strip(".0"))
            break
    return "", False
