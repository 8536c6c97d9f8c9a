"""A purchase order or a change order, to print on A4 and sign, and the list of what no order has."""

import datetime as dt
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

from planner import phrases
from planner.accounting.ordering import in_cents
from planner.accounting.purchase_orders import PurchaseOrder
from planner.reporting.content.blocks import Column, Listing
from planner.reporting.excel.book import LiveSheet, LiveTable, Value, open_book
from planner.reporting.excel.formula import MAX, SUM, Formula, to_the_cent

_WIDTHS = 5, 21, 36, 8, 10, 13, 16
_DESCRIPTION, _LEAD_TIME, _PRICE, _AMOUNT = 2, 3, 5, 6
_TO_CONFIRM = "Supplier to confirm"
_TAX = "Prices are net, in {}, and without VAT or sales tax."
_FOR_THE_BUYER = "For the buyer alone: these prices are estimates or forecasts, so do not send this list to a supplier."

# A label and its value. A field without a value is for the buyer to fill in.
_Field = tuple[str, Value]


def title_of(order: PurchaseOrder) -> str:
    return "Change order" if order.is_change else "Purchase order"


def write_order_workbook(order: PurchaseOrder, is_phased: bool, path: Path) -> None:
    """Takes no plan, so that nothing of another supplier and no estimate can reach the file."""
    title = f"{title_of(order)}, phase {order.phase}" if is_phased else title_of(order)
    with open_book(path, f"{title}: {order.supplier}", order.currency) as book:
        sheet = book.sheet(title_of(order), _WIDTHS, title=title, landscape=False, protected=False)
        sheet.row += 1
        _write_fields(sheet, _parties(order), _terms(order))
        sheet.row += 1
        table = _write_lines(sheet, order)
        closing = sheet.row
        _write_totals(sheet, order, table)
        sheet.row += 1
        for remark in (_TAX.format(order.currency), *order.remarks):
            sheet.paragraph(remark, "note")
        sheet.row += 1
        signatures: list[_Field] = [("Name", None), ("Date", None), ("Signature", None)]
        sheet.put(sheet.row, 0, "For the buyer", "heading")
        sheet.put(sheet.row, _LEAD_TIME, "Accepted by the supplier", "heading inset")
        sheet.end_row(20)
        _write_fields(sheet, signatures, signatures)
        sheet.worksheet.repeat_rows(table.header_row)
        # The totals and the signatures stay on one page, with the last line.
        sheet.chart_ends[closing - 1] = sheet.row
        sheet.paginate()


def _parties(order: PurchaseOrder) -> list[_Field]:
    numbers = ["Change order number", "Original order number"] if order.is_change else ["Order number"]
    labels = [*numbers, "Buyer", "Contact", "Deliver to", "Invoice to"]
    return [("Supplier", order.supplier), *((label, None) for label in labels)]


def _terms(order: PurchaseOrder) -> list[_Field]:
    delivery: Value = order.delivery_date or (_TO_CONFIRM if order.has_delivery else "Nothing is added")
    if order.lead_time_weeks is not None and not order.delivery_date:
        delivery = f"{order.lead_time_weeks:g} weeks from the order"
    stated: list[_Field] = [
        ("Quote date", phrases.series(order.quote_dates)),
        ("Quote valid until", order.valid_until and dt.date.fromisoformat(order.valid_until)),
        ("Needed by", order.need_by),
    ]
    return [
        ("Order date", order.order_date),
        ("Supplier's quote", phrases.series(order.quote_references) or None),
        *(field for field in stated if field[1]),
        ("Delivery by", delivery),
        ("Delivery terms", None),
        ("Payment terms", None),
    ]


def _write_fields(sheet: LiveSheet, left: Sequence[_Field], right: Sequence[_Field]) -> None:
    """Two columns of labelled fields. Those for an address or a signature are taller."""
    for own, other in zip_longest(left, right):
        lines = 1
        if own:
            sheet.put(sheet.row, 0, own[0], "bold")
            sheet.put(sheet.row, _DESCRIPTION, own[1], _field_style(own[1]))
            lines = 3 if own[0] in ("Deliver to", "Invoice to", "Signature") else 1 + len(str(own[1])) // 36
        if other:
            sheet.put(sheet.row, _LEAD_TIME, other[0], "bold inset")
            sheet.worksheet.merge_range(sheet.row, _PRICE, sheet.row, _AMOUNT, "", sheet.look(_field_style(other[1])))
            sheet.put(sheet.row, _PRICE, other[1], _field_style(other[1]))
            lines = max(lines, 1 + len(str(other[1])) // 29)
        sheet.end_row(15 * lines + 3)


def _field_style(value: Value) -> str:
    if value is None:
        return "input field wrap left"
    return "date left" if isinstance(value, dt.date) else "wrap left"


def _write_lines(sheet: LiveSheet, order: PurchaseOrder) -> LiveTable:
    has_fractions = any(in_cents(line.unit_price) != line.unit_price for line in order.lines if line.quantity != 1)
    table = sheet.table(
        {
            "line": Column("Line", "count left"),
            "number": Column("Part number", "wrap"),
            "description": Column("Description", "wrap"),
            "weeks": Column("Lead time, weeks", "number"),
            "quantity": Column("Change in quantity" if order.is_change else "Quantity", "count"),
            "price": Column("Unit price", "rate" if has_fractions else "price"),
            "amount": Column("Amount", "price"),
        }
    )
    for number, line in enumerate(order.lines, 1):
        words = line.description
        if line.manufacturer and line.manufacturer not in words:
            words = f"{line.manufacturer} {words}"
        if line.manufacturer_part_number not in line.part_number + words:
            words += f" ({line.manufacturer_part_number})"
        if line.previous_quantity is not None:
            now = line.previous_quantity + line.quantity
            action = "Add" if line.quantity > 0 else "Cancel"
            words = f"{action}: {words} (from {line.previous_quantity:,} to {now:,})"
        row = table.add(number, line.part_number, words, line.lead_time_weeks, line.quantity, line.unit_price)
        row.set("amount", to_the_cent(row["quantity"] * row["price"]))
    return table


def _write_totals(sheet: LiveSheet, order: PurchaseOrder, table: LiveTable) -> None:
    def add(label: str, amount: Value, style: str = "", name: str | None = None) -> Formula:
        row = table.ruled(style)
        sheet.set_height(row.row, 18)
        row.set("price", label, "right")
        return row.set("amount", amount, name=name)

    amounts = SUM(table.column("amount")) if table.rows else 0
    total = add("This change" if order.is_change else "Total", amounts, "total", "total")
    if order.is_change:
        previous = add("Order total before this change", order.previous_total)
        add("New order total", previous + total, "bold", "new_total")
    if order.deposit:
        row = table.ruled("")
        sheet.set_height(row.row, 18)
        row.set("quantity", "Deposit, due with the order", "right")
        rate = row.set("price", order.deposit_rate, "percent")
        deposit = row.set("amount", to_the_cent(MAX(0, total) * rate), name="deposit")
        add("Balance, due on delivery", total - deposit)


def write_sourcing_workbook(listing: Listing, path: Path) -> None:
    with open_book(path, listing.title, listing.currency) as book:
        sheet = book.sheet(listing.title, [7, 24, 22, 14, 44, 10, 13, 15, 14, 12], _FOR_THE_BUYER)
        table = sheet.listing(listing)
        table.as_list()
        table.sum_up(listing.headings.index("Amount"))
