"""The VAT that a line's price includes, so that all suppliers are compared on prices before tax."""

import re
from collections.abc import Sequence
from functools import cache

from planner.inputs.quotes.basis import WITHOUT_TAX, includes_tax, rate_in
from planner.inputs.quotes.offers import ReadLine
from planner.inputs.quotes.table import QuoteTable, Record
from planner.inputs.quotes.words import says_optional
from planner.inputs.text.typed import as_text

_CONTAINED = re.compile(r"(?i)of which|davon|darin|enthaltene|dont|其中")
NO_RATE = "the prices include VAT or tax, but no rate is stated; add it, as in 'All prices include 20% VAT'"


class UnknownRateError(ValueError):
    def __init__(self, place: str) -> None:
        super().__init__(NO_RATE)
        self.place = place


class IncludedTax:
    def __init__(self, table: QuoteTable, sums: Sequence[ReadLine]) -> None:
        """``sums`` are its rows of tax and totals."""
        self._table, self._said_of = table, cache(self._said_of_column)
        rates = {rate for row in sums if (rate := rate_in(row.description)) is not None}
        self._of_the_quote = rates.pop() if len(rates) == 1 else None
        self._by_sums = next((row for row in sums if self._shows_gross_prices(row, sums)), None)

    def _shows_gross_prices(self, row: ReadLine, sums: Sequence[ReadLine]) -> bool:
        """The tax is part of the total, or the lines add up to the total after tax."""
        if not (_CONTAINED.match(row.description) or (row.fate == "total" and includes_tax(row.description))):
            return False
        table, places = self._table, {each.where for each in sums}
        # Options may be outside the total, by their words or by standing below it.
        readings = {"all": 0.0, "bought": 0.0}
        is_above = True
        for at, record in table.records(with_totals=True):
            where = table.sheet.within(at)
            is_above = is_above and where != row.where
            amount = 0.0 if where in places else table.glance(record)[2] or 0.0
            readings["all"] += amount
            if is_above and not says_optional(as_text(record.get("description", ""))):
                readings["bought"] += amount
        gross = row.amount if row.fate == "total" else max((each.amount or 0 for each in sums), default=0)
        return any(abs(lines - (gross or 0)) <= 1 for lines in readings.values())

    def rate(self, at: int, record: Record, role: str) -> float:
        """The VAT rate of the price in one column of a line."""
        table, own = self._table, record.get("description")
        words, place = self._said_of(role)
        if isinstance(own, str) and includes_tax(own):
            words, place = own, table.place(at, "description")
        if not words:
            return 0.0
        label = table.labels.get("tax_rate")
        column = as_text(record.get("tax_rate", label.value if label else ""))
        is_share = "tax_rate" in record and re.search(r"(?i)%|rate|satz|taux|率", table.heading("tax_rate"))
        in_column = rate_in(f"{column.rstrip('%')}%") if "%" in column or is_share else None
        if in_column and in_column < 0.01 and "%" not in column:  # a fraction, as no tax is so low
            in_column *= 100
        sentence = rate_in(str(table.labels["tax"].value)) if "tax" in table.labels else None
        for rate in (rate_in(words), in_column, sentence, self._of_the_quote):
            if rate is not None:
                return rate
        raise UnknownRateError(place)

    def _said_of_column(self, role: str) -> tuple[str, str]:
        """The words that say that its prices include tax, and their place. Its heading comes before a label."""
        table, heading = self._table, self._table.heading(role)
        if includes_tax(heading):
            return heading, table.place(table.header_row, role)
        if (label := table.labels.get("tax")) and not re.search(WITHOUT_TAX, heading, re.IGNORECASE):
            return str(label.value), label.sheet.place(label.row, label.column)
        if self._by_sums and not re.search(WITHOUT_TAX, heading, re.IGNORECASE):
            return self._by_sums.description, f"{table.sheet.path}, {self._by_sums.where}"
        return "", ""
