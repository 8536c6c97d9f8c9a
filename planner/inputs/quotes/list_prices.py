"""Whether the price that a table's columns give may be a list price, and not the one that is paid."""

import re
from collections.abc import Callable, Collection, Iterator
from itertools import islice

from planner.inputs.quotes import doubts
from planner.inputs.quotes.contents import (
    NOT_WHAT_IS_PAID,
    SAMPLE,
    Findings,
    figure_in,
    holds_mostly,
    is_close,
    percentage_in,
)
from planner.inputs.quotes.headings import NET_PRICES
from planner.inputs.quotes.table import QuoteTable
from planner.inputs.text.columns import ColumnKind, ColumnValues, Reading, cell_at, column_of, share_of_rows
from planner.inputs.text.sheets import Cell
from planner.inputs.text.typed import as_text

_TAX = r"^(?!.*(?:price|net|cost)).*\b(?:tax|vat|gst)\b"
# A figure in a heading is that of a year or of a price break.
_NO_NET_FIGURE = re.compile(rf"(?i){NOT_WHAT_IS_PAID}|{_TAX}|\d")
_NO_DISCOUNT = re.compile(rf"(?i){_TAX}|margin")


def doubt_the_price(table: QuoteTable, settled: Collection[int], found: Findings) -> None:
    """A price is known to be net by its heading, by a discount, by the amounts or by the buyer's word.

    Lower amounts under a known heading show that it is a list price. A column that is not read, and may hold a net
    figure or a discount, gives an alternative reading.
    """
    columns = found.columns
    role = next((role for role in (*NET_PRICES, "list", "extended") if role in columns), None)
    if role is None or "discount" in columns or table.breaks or columns[role] in settled:
        return
    if role in ("net", "selling") and columns[role] not in found.added:
        return
    rows = table.body[:SAMPLE]
    if "extended" in columns and columns["extended"] not in found.added:
        if role == "extended":
            return
        amount = _figures(columns["extended"], rows)
        if "quantity" in columns:
            at_this_price = _times(_figures(columns["quantity"], rows), _figures(columns[role], rows))
            # One line that does not multiply out is as likely a slip.
            is_lower = len(at_this_price.filled) > 1 and share_of_rows(_is_net_of, amount, at_this_price) == 1
            if is_lower and role in ("unit", "price") and "list" not in columns:
                found.add("list", columns[role], "list price")
            if is_lower or role == "list" or holds_mostly(is_close, amount, at_this_price):
                return
    if rivals := list(_rivals(table, role, settled, found)):
        at = columns[role]
        found.rivals = [{"amount": at} if role == "extended" else {"unit price": at, "list price": at}, *rivals]


def _rivals(table: QuoteTable, role: str, settled: Collection[int], found: Findings) -> Iterator[Reading]:
    columns = found.columns
    unread = [at for at in range(len(table.header)) if at not in settled and at not in columns.values()]
    if "quantity" in columns:
        quantities = [columns["quantity"]]
    else:
        quantities = unread
        unread = [*unread, columns["extended"]] if "extended" in columns and role != "extended" else unread
    for at in unread:
        heading = as_text(table.header[at])
        # In a long list, few lines may have a special price.
        rows = list(islice((row for row in table.body if cell_at(row, at) != ""), SAMPLE))
        figures = _figures(at, rows)
        is_a_share = any(_figures(at, rows, percentage_in).filled) or ("%" in heading and any(figures.filled))
        if is_a_share and not (found.is_proved or _NO_DISCOUNT.search(heading)):
            yield {"discount": at}
        if is_a_share or not figures.filled or _NO_NET_FIGURE.search(heading):
            continue
        price = _figures(columns[role], rows)
        if holds_mostly(_is_lower_where_other, figures, price):
            yield {"amount" if role == "extended" else "unit price": at}
        elif role != "extended":
            for quantity in (other for other in quantities if other != at):
                if holds_mostly(_is_lower_where_other, figures, _times(_figures(quantity, rows), price)):
                    yield {"quantity": quantity, "amount": at}


def _figures(at: int, rows: list[list[Cell]], read: Callable[[Cell], float | None] = figure_in) -> ColumnValues:
    return column_of(ColumnKind("figure", read), at, (), rows)


def _times(quantity: ColumnValues, price: ColumnValues) -> ColumnValues:
    pairs = zip(quantity.values, price.values, strict=True)
    return price._replace(values=[count * each if count and each else None for count, each in pairs])


def _is_net_of(figure: float, listed: float) -> bool | None:
    # The margins keep out rounding, and a tax of 20%.
    return 1.01 / doubts.FAR * listed < figure < 0.995 * listed if figure and listed else None


def _is_lower_where_other(figure: float, listed: float) -> bool | None:
    """Lines without a discount say nothing against a column of net figures."""
    return None if is_close(figure, listed) else _is_net_of(figure, listed)
