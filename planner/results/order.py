"""An order, which is the unit of a purchase, and how the orders to a supplier compare with its quote."""

import datetime as dt
from typing import Literal

from planner.inputs.fields import Frozen

Outcome = Literal[
    "as quoted",
    "other quantity",
    "other price",
    "awarded to others",
    "not needed",
    "outside the quote's sum",
    "not earned",
    "declined",
    "not read",
    "needs confirmation",
    "expired",
]
# Money with these outcomes may still be invoiced, as nobody has agreed to drop it.
LEFT_OUT: tuple[Outcome, ...] = "declined", "not read", "needs confirmation", "expired"


class Order(Frozen):
    """What one supplier delivers in one phase. With a blank ``supplier``, it holds all that has no valid quote.

    ``total`` is the sum of the five amounts after it.
    """

    supplier: str
    phase: int
    total: float
    # Parts, licences and labour, at net prices.
    goods: float
    support: float
    fees: float
    # What is charged as a share of the net prices.
    freight_and_duty: float
    # Negative, or zero.
    discount: float
    # The part of the total that is paid with the order.
    deposit: float
    # The part of the total that is at the prices of quotes that have ended by then.
    forecast: float
    order_date: dt.date | None
    # The lead time of the slowest line, and the day on which that arrives.
    lead_time_weeks: float | None
    delivery_date: dt.date | None
    # The first day on which a quote behind it ends.
    valid_until: str


class QuoteItem(Frozen):
    """One part or charge, as it was quoted and as it is ordered. ``where`` names the file and the row."""

    item: str
    where: str
    quoted_units: int | None
    quoted: float
    ordered_units: int | None
    ordered: float
    outcome: Outcome


class Reconciliation(Frozen):
    """A supplier's quote against its orders over all phases, both without tax. The items add up to both sums."""

    supplier: str
    quoted: float
    ordered: float
    items: tuple[QuoteItem, ...]

    @property
    def is_as_quoted(self) -> bool:
        return all(item.outcome == "as quoted" for item in self.items)

    @property
    def left_out(self) -> list[QuoteItem]:
        return [item for item in self.items if item.outcome in LEFT_OUT]
