"""The Award sheet: each order as a sum over the BOM, when it is due, and how it compares with its supplier's quote."""

from planner.accounting.ordering import schedule
from planner.reporting.content import award
from planner.reporting.content.blocks import Column
from planner.reporting.excel.book import Book, LiveRow, LiveSheet, Value
from planner.reporting.excel.checks import Checks
from planner.reporting.excel.formula import SUM, Formula, share, to_the_cent, total_of
from planner.reporting.excel.live_bom import LiveBom
from planner.results.order import Order, Reconciliation
from planner.results.plan import WHOLE_ORDER, Line, Plan

_NOTE = "There is one order for each supplier and phase, and one for all that has no valid quote. They add up to capex."
_AS_SOLVED = "These figures are as solved, and without tax."
# For an upright page, and for tables that have more columns than that holds.
_NARROW, _WIDE = (29, 13.5, 18, 11, 12, 15), (38, 14, 21, 12, 14, 15, 14, 15)
_TIMING_COLUMNS = {
    "supplier": Column("Supplier", "wrap"),
    "weeks": Column("Longest lead time, weeks", "decimal"),
    "ordered": Column("Ordered on", "date"),
    "arrives": Column("Arrives", "date"),
    "latest": Column("Order by", "date"),
    "until": Column("Quote ends"),
    "part": Column("Slowest part", "wrap"),
}
_LINE_COLUMNS = {
    "item": Column("Item", "wrap"),
    "maker": Column("Manufacturer", "wrap"),
    "number": Column("Part number", "wrap"),
    "units": Column("Units", "count"),
    "price": Column("Unit price", "price"),
    "amount": Column("Amount", "price"),
}


def write_award(book: Book, plan: Plan, bom: LiveBom, checks: Checks) -> dict[str, Formula]:
    """Gives the cell of each supplier's deposit, for those that ask one."""
    dates = _dates(plan)
    most_columns = max(len(award.order_sums(plan)) + 2, len(_date_columns(dates)))
    widths = _WIDE if plan.reconciliations or most_columns > len(_NARROW) else _NARROW
    sheet = book.sheet("Award", widths, _NOTE, title="Orders by supplier")
    sheet.facts(fact for fact in award.order_facts(plan).rows if fact[0] not in ("Award", "Due with the order"))
    deposits = _write_deposits(sheet, plan, _write_orders(sheet, plan, bom, checks))
    _write_dates(sheet, dates)
    for order in plan.orders:
        if order.supplier:
            title = f"{_name(plan, order)}: {'the order as changed' if plan.change else 'what to order'}"
            _write_lines(sheet, title, bom.having("supplier", order.supplier).having("phase", order.phase))
    for reconciled in plan.reconciliations:
        _write_reconciliation(sheet, reconciled)
    if (conditions := award.conditions(plan)).rows:
        sheet.heading(conditions.title)
        sheet.facts(conditions.rows)
    return deposits


def _name(plan: Plan, order: Order) -> str:
    return award.order_name(order) + (f", phase {order.phase}" if len(plan.scenario.cluster.phases) > 1 else "")


def _write_orders(sheet: LiveSheet, plan: Plan, bom: LiveBom, checks: Checks) -> list[tuple[str, LiveRow]]:
    """Gives each order's supplier and row."""
    sheet.heading("Orders")
    sums = award.order_sums(plan)
    columns = {"supplier": Column("Supplier", "wrap")} | {key: Column(name, "price") for key, name in sums.items()}
    columns["share"] = Column("Share of capex", "percent")
    table = sheet.table(columns)
    names = {(order.supplier, order.phase): _name(plan, order) for order in plan.orders}
    # A line with nothing to order today may get something if the spares rate is raised.
    for line in plan.lines:
        if line.is_capex:
            names.setdefault((line.supplier, line.phase), f"{line.supplier or 'No quote'}, phase {line.phase}")
    for (supplier, phase), name in names.items():
        # Not SUMIF, which would read a * or a leading > in a supplier's name as a pattern.
        own = bom.having("supplier", supplier).having("phase", phase)
        row = table.add(supplier=name, **{key: amount for key, amount in _amounts(own).items() if key in sums})
        if "goods" in sums:
            # It is the rest, so that the row adds up to the cent.
            others = [row[key] for key in sums if key not in ("goods", "total")]
            row.set("goods", row["total"] - total_of(others))
        row.set("share", share(row["total"], bom.capex))
    checks.equal("The orders add up to capex", table.sum_up(*sums)["total"], bom.capex)
    return [(supplier, row) for (supplier, _), row in zip(names, table.rows, strict=False)]


def _write_deposits(sheet: LiveSheet, plan: Plan, orders: list[tuple[str, LiveRow]]) -> dict[str, Formula]:
    rates = {supplier: plan.scenario.purchasing.terms_of(supplier).deposit for supplier, _ in orders if supplier}
    if not any(rates.values()):
        return {}
    sheet.heading("Deposits")
    columns = [Column("Supplier", "wrap"), Column("Deposit", "percent input"), Column("Due with the order", "price")]
    table, deposits = sheet.table(columns), dict[str, Formula]()
    for supplier, order in orders:
        if rates.get(supplier):
            row = table.add(order["supplier"].value)
            if supplier in deposits:
                row.set(1, deposits[supplier], "percent")
            else:
                deposits[supplier] = row.set(1, rates[supplier])
            row.set(2, to_the_cent(order["total"] * row[1]))
    return deposits


def _amounts(order: LiveBom) -> dict[str, Formula]:
    parts = order.having("is_part", True)
    amounts = {
        "support": order.having("category", "support").capex,
        "fees": order.having("category", "fee").capex,
        "freight_and_duty": parts.capex - parts.net_value,
        "discount": order.having("category", "discount").capex,
        "total": order.capex,
    }
    return {key: to_the_cent(amount) for key, amount in amounts.items()}


def _dates(plan: Plan) -> list[dict[str, Value]]:
    rows: list[dict[str, Value]] = []
    for order in plan.orders:
        row: dict[str, Value] = {"supplier": _name(plan, order), "weeks": order.lead_time_weeks}
        row |= {"ordered": order.order_date, "arrives": order.delivery_date, "until": order.valid_until}
        lines = (line for line in plan.lines if (line.supplier, line.phase) == (order.supplier, order.phase))
        if timing := schedule(lines, plan.scenario.purchasing.need_by):
            source = "" if award.is_promised(timing.line) else " (estimated lead time)"
            row |= {"latest": timing.order_by, "part": timing.line.description + source}
        rows.append(row)
    return rows


def _date_columns(rows: list[dict[str, Value]]) -> dict[str, Column]:
    """Columns that no order fills are left out."""
    return {key: column for key, column in _TIMING_COLUMNS.items() if any(row.get(key) for row in rows)}


def _write_dates(sheet: LiveSheet, rows: list[dict[str, Value]]) -> None:
    columns = _date_columns(rows)
    if rows:
        sheet.heading("Dates")
        table = sheet.table(columns, [len(sheet.widths) - at if key == "part" else 1 for at, key in enumerate(columns)])
        for row in rows:
            table.add(*map(row.get, columns))


def _write_lines(sheet: LiveSheet, title: str, order: LiveBom) -> None:
    """What goes on the purchase order. The BOM splits a part by fabric, but it is ordered once, in whole packs."""
    sheet.heading(title)
    table = sheet.table(_LINE_COLUMNS)
    priced = {_item_of(line): line for line, _ in order.rows if line.is_capex and line.list_price}
    for item, line in sorted(priced.items(), key=lambda entry: entry[1].fabric == WHOLE_ORDER):
        own = order.having(_item_of, item)
        term = f", {line.paid_years * 12:g} months" if line.billed_yearly else ""
        row = table.add(line.description + term, line.vendor, line.part_number or (line.id if line.is_part else ""))
        amount = row.set("amount", own.net_value if line.is_part else own.capex)
        if line.category != "discount":
            units = row.set("units", own.sum("ordered"))
            row.set("price", share(amount, units))
    parts = order.having("is_part", True)
    if any(line.freight or line.duty for line, _ in parts.rows):
        table.add(item="Freight and duty, as shares of the net prices", amount=parts.capex - parts.net_value)
    table.total(item="Order total, without tax", amount=to_the_cent(SUM(table.column("amount"))))


def _item_of(line: Line) -> tuple[str, str, float, str]:
    return line.id, line.part_number, line.unit_price, line.price_source


def _write_reconciliation(sheet: LiveSheet, reconciled: Reconciliation) -> None:
    sheet.heading(award.reconciliation_title(reconciled))
    sheet.paragraph(("The order equals the quote. " if reconciled.is_as_quoted else "") + _AS_SOLVED, "note")
    table = sheet.table(award.RECONCILIATION_COLUMNS)
    for item in reconciled.items:
        row = table.add(**item.model_dump() | {"outcome": item.outcome.capitalize()})
        row.set("difference", row["ordered"] - row["quoted"])
    table.sum_up("quoted", "ordered", "difference")
