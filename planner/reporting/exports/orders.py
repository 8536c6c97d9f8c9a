"""The files of the orders export: a workbook and a CSV file for each supplier, and what is still to be sourced."""

import datetime as dt
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from planner import phrases
from planner.accounting.change_orders import orders_to_send
from planner.accounting.ordering import in_cents
from planner.accounting.purchase_orders import PurchaseOrder, to_be_sourced
from planner.inputs.scenario.order_terms import has_ended
from planner.reporting.content.blocks import Column, Entry, Listing
from planner.reporting.content.fabrics import is_phased
from planner.reporting.excel.order_workbook import title_of, write_order_workbook, write_sourcing_workbook
from planner.reporting.output import Writer, folder_name, write_csv
from planner.results.plan import Plan, solved

_TO_BE_SOURCED = "to-be-sourced"
# By their names in the CSV file.
_SOURCING_COLUMNS = {
    "phase": Column("Phase", "count left"),
    "id": Column("Catalog id", "wrap"),
    "part_number": Column("Part number", "wrap"),
    "manufacturer": Column("Manufacturer", "wrap"),
    "description": Column("Description", "wrap"),
    "quantity": Column("Quantity", "count"),
    "unit_price": Column("Unit price", "price"),
    "amount": Column("Amount", "price"),
    "yearly_amount": Column("Also each year", "price"),
    "price_basis": Column("Price basis"),
}


class OrdersExport(NamedTuple):
    """The ``notes`` name every supplier, so they are for the buyer and go into no file."""

    files: dict[Path, Writer]
    notes: list[str]
    warnings: list[str]


def orders_export(plan: Plan, folder: Path, phase: int | None = None) -> OrdersExport:
    """A plan with a baseline gives change orders."""
    solved(plan)
    orders = [order for order in orders_to_send(plan) if phase in (None, order.phase)]
    has_phases = is_phased(plan) or any(order.phase > 1 for order in orders)
    files: dict[Path, Writer] = {}
    notes = []
    for order in orders:
        stem = f"{'change-order' if order.is_change else 'order'}-{folder_name(order.supplier)}"
        if has_phases:
            stem += f"-phase-{order.phase}"
        stem = phrases.untaken(stem, lambda name: folder / f"{name}.csv" in files, "{}-{}")
        files[folder / f"{stem}.xlsx"] = partial(write_order_workbook, order, has_phases)
        files[folder / f"{stem}.csv"] = partial(write_csv, _order_table(order))
        notes.append(f"{stem}: {_summary(order, plan.scenario.finance.currency)}")
    if not orders:
        notes.append(
            "No supplier's order changes." if plan.change else "Nothing is quoted, so there is no order to send."
        )
    rest = _sourcing_list(plan, phase)
    table = pd.DataFrame(rest.rows, columns=list(_SOURCING_COLUMNS)).assign(currency=rest.currency)
    files[folder / f"{_TO_BE_SOURCED}.xlsx"] = partial(write_sourcing_workbook, rest)
    files[folder / f"{_TO_BE_SOURCED}.csv"] = partial(write_csv, table)
    amount = phrases.unit_money(table["amount"].sum(), rest.currency)
    notes.append(
        f"{_TO_BE_SOURCED}: {phrases.count(len(rest.rows), 'line')} on no order, about {amount}. Do not send it."
    )
    return OrdersExport(files, notes, list(_warnings(plan, orders)))


def _order_table(order: PurchaseOrder) -> pd.DataFrame:
    """Each row repeats the order's header, as purchasing systems import it. The amounts add up to the order."""
    header = {
        "document": title_of(order).lower(),
        "supplier": order.supplier,
        "phase": order.phase,
        "quote_reference": "; ".join(order.quote_references),
        "quote_valid_until": order.valid_until,
        "order_date": order.order_date,
        "delivery_date": order.delivery_date,
        "need_by": order.need_by,
        "currency": order.currency,
    }
    totals = {"order_total": order.new_total, "deposit": order.deposit}
    rows = (
        header | {"line": number} | line._asdict() | {"amount": line.amount} | totals
        for number, line in enumerate(order.lines, 1)
    )
    return pd.DataFrame(rows)


def _sourcing_list(plan: Plan, phase: int | None) -> Listing:
    rows: list[list[Entry]] = []
    for item in to_be_sourced(plan):
        line = item.line
        if phase in (None, line.phase):
            basis = "your own" if line.evidence == "quoted" else line.evidence
            names = line.id, line.part_number, line.vendor, line.description
            amounts = round(item.price, 6), in_cents(item.total), in_cents(item.yearly_price * item.quantity) or None
            rows.append([line.phase, *names, item.quantity, *amounts, basis])
    return Listing("Still to be sourced", list(_SOURCING_COLUMNS.values()), rows, plan.scenario.finance.currency)


def _summary(order: PurchaseOrder, plan_currency: str) -> str:
    """Says how the order compares with the plan's figure for it."""
    total = phrases.unit_money(order.new_total, order.currency)
    words = f"{total} to {order.supplier}"
    if order.is_change:
        step = phrases.unit_money(abs(order.total), order.currency)
        words = f"{step} {'less' if order.total < 0 else 'more'} to {order.supplier}, so {total} in all"
    if order.currency != plan_currency and not order.is_change:
        words += (
            f", which the plan counts as {phrases.unit_money(order.new_total * order.exchange_rate, plan_currency)}"
        )
    if order.allowance:
        allowance = phrases.unit_money(order.allowance, plan_currency)
        words += f". Capex has {allowance} more for freight and duty, which it did not quote"
    return f"{words}."


def _warnings(plan: Plan, orders: Sequence[PurchaseOrder]) -> Iterator[str]:
    today = dt.date.today()
    for supplier, until in {order.supplier: order.valid_until for order in reversed(orders)}.items():
        if has_ended(until, today):
            yield f"the quote from {supplier} ended on {until}. Have its prices confirmed before you send the order."
    if past := [order.order_date for order in orders if order.order_date and order.order_date < today]:
        yield f"the plan's order date, {min(past)}, has passed. Change the dates on the orders, or plan again."
    scaled = {kind for kind, factor in plan.scenario.finance.price_factors.items() if factor != 1}
    if kinds := sorted(scaled & {line.category for order in orders for line in order.lines}):
        yield f"the {phrases.series(kinds)} prices are scaled (finance.price_factors), so they are not those quoted."
    if errors := [finding.message for finding in plan.findings if finding.severity == "error"]:
        yield f"the plan has {phrases.count(len(errors), 'error')} to settle before you order. {errors[0]}"
