"""The net price of one unit, from whichever prices a line shows."""

import math
from typing import NamedTuple

from planner.inputs.quotes.headings import NET_PRICES


class LineFigures(NamedTuple):
    """A line's numbers, named by the roles of their columns."""

    net: float | None = None
    selling: float | None = None
    unit: float | None = None
    price: float | None = None
    list: float | None = None
    extended: float | None = None
    extended_list: float | None = None
    discount: float | None = None
    quantity: int | None = None


class NetPrice(NamedTuple):
    """``role`` is the column that it comes from. ``working`` says how, unless it was read as written."""

    amount: float
    role: str
    working: str = ""


class UnclearPriceError(ValueError):
    def __init__(self, role: str, cause: str) -> None:
        super().__init__(cause)
        self.role = role


def _agree(one: float, other: float) -> bool:
    # Discounts are printed rounded, and prices to the cent.
    return math.isclose(one, other, rel_tol=0.01, abs_tol=0.006)


def net_price(line: LineFigures, discount_unread: bool = False) -> NetPrice | None:
    """``None`` where the line has a list price at most.

    ``discount_unread``: it has a discount that is no clear share.
    """
    for role in NET_PRICES:
        if getattr(line, role) is not None:
            return _shown_price(line, role, discount_unread)
    listed = None if line.list is None or line.discount is None else line.list * (1 - line.discount)
    by_line = line.extended / line.quantity if line.extended is not None and line.quantity else None
    if by_line is not None and (listed is None or not _agree(listed, by_line)):
        return NetPrice(by_line, "extended", "the unit price is the extended price over the quantity")
    if listed is not None:
        return NetPrice(listed, "list", "the net price is the list price less the discount")
    if line.extended is not None:
        raise UnclearPriceError("extended", "is the price of the whole line, which has no quantity; add one")
    if discount_unread and line.list is not None:
        raise UnclearPriceError(
            "discount", "could be a share or an amount; write it with a % sign, or give the net price"
        )
    return None


def _shown_price(line: LineFigures, role: str, discount_unread: bool) -> NetPrice:
    """A heading may leave open whether its price is net, or for one unit. The line's other figures settle that."""
    shown: float = getattr(line, role)
    if not shown or not (line.quantity or line.discount or discount_unread):
        return NetPrice(shown, role)
    kept, quantity = 1 - (line.discount or 0), line.quantity or 1
    may_be_gross = role in ("unit", "price") and (kept < 1 or discount_unread)
    may_be_extended = role in ("selling", "price") and quantity > 1
    readings = [NetPrice(shown, role)]
    if may_be_gross:
        readings.append(NetPrice(shown * kept, role, "the net price is the unit price less the discount"))
    if may_be_extended:
        readings.append(
            NetPrice(shown / quantity, role, "the price is for the whole line, so it is divided by the quantity")
        )

    gross = line.unit if role == "selling" and line.unit else line.list
    by_line = line.extended / quantity if line.extended and line.quantity else None
    proofs = [by_line, gross and gross * kept, line.extended_list and line.extended_list * kept / quantity]
    for proof in filter(None, proofs):
        best = min(readings, key=lambda reading: abs(reading.amount - proof))
        if _agree(best.amount, proof):
            return best
    if may_be_gross and by_line and by_line < shown:
        return NetPrice(by_line, "extended", "the unit price is the extended price over the quantity")
    if may_be_gross and not (gross and shown < gross):
        raise UnclearPriceError(role, "could be before or after the discount; head it 'List Price' or 'Net Unit Price'")
    if may_be_extended and gross and shown > gross:
        raise UnclearPriceError(
            role, "could be for one unit or for the line; head it 'Net Unit Price' or 'Extended Price'"
        )
    if by_line:
        return NetPrice(
            shown, role, "the extended price is not the unit price times the quantity; the unit price is taken"
        )
    return readings[0]


def term_price(price: NetPrice, line: LineFigures, months: int, priced_months: int | None) -> float:
    """A licence's unit price may be for a month or for its term. The extended price is always for the term."""
    whole = line.extended or (line.extended_list or 0) * (1 - (line.discount or 0))
    if whole and line.quantity and (line.extended or line.discount is not None):
        return whole / line.quantity
    return price.amount * months / (priced_months or months)
