"""One table of a quote's lines, and the figures of a row at a glance."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from planner.inputs.quotes import cells
from planner.inputs.quotes.basis import scale_in
from planner.inputs.quotes.headings import NET_PRICES, PRICES
from planner.inputs.quotes.prices import LineFigures, net_price
from planner.inputs.quotes.words import sum_named
from planner.inputs.text.currencies import also_meant_by, currency_code, named_currency
from planner.inputs.text.sheets import Cell
from planner.inputs.text.tables import Table

Record = dict[str, Cell]
_LAST_ROWS = 60


@dataclass(frozen=True)
class QuoteTable(Table):
    """One table of a quote.

    Its columns and labels go by role. ``breaks`` has, for each column of a price break, the quantity that it starts at.
    """

    breaks: Mapping[str, int] = field(default_factory=dict)
    # What its contents showed the columns under unknown headings to be, by their place.
    inferred: Mapping[int, str] = field(default_factory=dict)
    # The columns that the buyer said to leave out.
    ignored: Collection[int] = ()

    @property
    def other_headings(self) -> dict[int, str]:
        return {at: heading for at, heading in super().other_headings.items() if at not in self.ignored}

    @cached_property
    def prices(self) -> list[str]:
        return list(dict.fromkeys([*(role for role in PRICES if role in self.columns), *self.breaks]))

    @cached_property
    def has_amounts(self) -> bool:
        """Whether its lines can say how much is bought."""
        return "quantity" in self.columns or "extended" in self.columns

    @cached_property
    def scales(self) -> dict[str, float]:
        """What each column's figures must be multiplied by."""
        stated = scale_in(str(self.labels["scale"].value)) if "scale" in self.labels else 1.0
        own = {role: scale_in(self.heading(role)) for role in self.prices}
        return {"": stated} | {role: stated if scale == 1 else scale for role, scale in own.items()}

    @cached_property
    def currency(self) -> str:
        """That of its headings or labels, if they name one."""
        with suppress(ValueError, KeyError):
            named = (named_currency(self.heading(role).replace("_", " ")) for role in self.prices)
            return next(filter(None, named), None) or currency_code(self.labels["currency"].value)
        return ""

    @cached_property
    def signs(self) -> dict[str, tuple[int, int]]:
        """The currencies that its headings and last rows show beside the unit prices, each with a cell.

        A bare $ or ¥ is none.
        """
        end = self.first_row + len(self.body)
        columns, found = [self.columns[role] for role in self.prices], {}
        for index in (self.header_row, *range(max(self.first_row, end - _LAST_ROWS), end)):
            row = self.sheet.rows[index]
            is_sum = (
                any(isinstance(cell, str) and sum_named(cell) == "total" for cell in row) and index != self.header_row
            )
            for at in range(len(row)) if is_sum else (at for at in columns[1:] if at < len(row)):
                code = getattr(row[at], "currency", None) or named_currency(str(row[at]))
                if code and not also_meant_by(str(row[at]), code):
                    found[code] = index, at
        return found

    def money(self, cell: Cell | None, role: str = "") -> float | None:
        """The amount in a cell. One in brackets or before a minus sign is a credit, as accountants write it."""
        if cell is None or cell == "":
            return None
        try:
            return self.amount(cell)[0] * self.scales[role]
        except ValueError:
            credit = isinstance(cell, str) and (re.fullmatch(r"\((.+)\)", cell) or re.fullmatch(r"(.*\d) ?-", cell))
            return -amount if credit and (amount := self.money(credit[1], role)) else None

    def glance(self, record: Record) -> tuple[int | None, float | None, float | None]:
        """The quantity, the unit price and the amount of a row, as far as they can be read."""
        if "quantity" not in record and "extended" not in record and "discount" not in record:
            for role in self.prices:
                if role in record:
                    return None, self.money(record[role], role), None
            return None, None, None
        figures = {role: self.money(record[role], role) for role in self.prices if role in record and role in PRICES}
        quantity = discount = price = None
        with suppress(ValueError, KeyError):
            quantity = cells.count(self, record["quantity"])
        with suppress(ValueError, KeyError):
            discount = cells.share(self, record["discount"], self.heading("discount"), "discount")
        with suppress(ValueError):
            price = (net := net_price(LineFigures(**figures, quantity=quantity, discount=discount))) and net.amount
        if price is None:
            price = next((each for role in (*NET_PRICES, "list") if (each := figures.get(role)) is not None), None)
        amount = figures.get("extended")
        return (
            quantity,
            price,
            price * quantity if amount is None and price is not None and quantity is not None else amount,
        )
