"""The Quarters sheet: the cash flow, with each order paid when it is delivered, less its deposit."""

from collections.abc import Mapping
from functools import reduce

from planner.accounting.ordering import delivery_quarters, quarter_of
from planner.reporting.content.blocks import Column
from planner.reporting.content.costs import ADJUSTMENTS, RECURRING
from planner.reporting.excel.book import Book
from planner.reporting.excel.checks import Checks
from planner.reporting.excel.financing import is_leased
from planner.reporting.excel.formula import SUM, Formula, to_the_cent, total_of
from planner.reporting.excel.live_bom import LiveBom
from planner.reporting.excel.live_plan import LivePlan

_NOTE = (
    "Not discounted. A deposit is paid with the order, and the rest of each line in the quarter of its delivery. A line with no "
    "lead time goes with the last delivery of its phase. "
    "The years of the Cash flow sheet run from the quarter after the first phase is delivered. "
    "Lease payments, tax and the sale fall at the end of their year."
)
_UNDATED = "Quarters count from the order. Give purchasing.order_date to have their dates."
_COLUMNS = {
    "quarter": Column("Quarter"),
    "deposits": Column("Deposits", "money"),
    "capex": Column("Deliveries", "money"),
    "lent": Column("Paid by the lessor", "money"),
    "running": Column("Running costs", "money"),
    "repaid": Column("Lease payments", "money"),
    "settled": Column("Tax and sale", "money"),
    "cash": Column("Cash cost", "money"),
    "cumulative": Column("Cumulative", "money"),
}
_LEASE, _RESIDUAL, _TAX = ADJUSTMENTS.values()


def write_quarters(book: Book, live: LivePlan, deposits: Mapping[str, Formula], checks: Checks) -> None:
    """``deposits`` are the shares that suppliers ask with the order."""
    plan, ordered = live.plan, live.plan.scenario.purchasing.order_date
    delivered = dict(zip(map(id, plan.lines), delivery_quarters(plan), strict=True))
    running = 1 + max(delivered[id(line)] for line in plan.lines if line.phase == 1)
    last = running + 4 * plan.scenario.finance.years - 1
    unused = [*("lent", "repaid") * (not is_leased(plan)), *["settled"] * (not live.financing)]
    unused += [] if deposits else ["deposits"]
    columns = {key: column for key, column in _COLUMNS.items() if key not in unused}
    notes = [_NOTE] if ordered else [_NOTE, _UNDATED]
    sheet = book.sheet("Quarters", [12, *[16] * (len(columns) - 1)], *notes, title="Cash flow by quarter")
    table = sheet.table(columns)
    table.repeat_header()
    for quarter in range(max(last, *delivered.values()) + 1):
        year, number = divmod((ordered.year * 4 + (ordered.month - 1) // 3 if ordered else 0) + quarter, 4)
        row = table.add(f"{year} Q{number + 1}" if ordered else f"Quarter {quarter + 1}")
        paid = {}
        placed = live.bom.having(lambda line: quarter_of(plan.scenario, line.year, 0), quarter)
        if advances := _invoiced_deposits(placed, deposits):
            paid["deposits"] = row.set("deposits", total_of(advances))
        if (due := live.bom.having(lambda line: delivered[id(line)], quarter)).rows:
            paid["capex"] = row.set("capex", reduce(Formula.__sub__, _deposits_on(due, deposits), due.capex))
        if paid and is_leased(plan):
            row.set("lent", 0 - total_of(list(paid.values())))
        if running <= quarter <= last:
            years_run, within = divmod(quarter - running, 4)
            for key, amount in _costs(live, years_run + 1, within == 3).items():
                row.set(key, amount)
        cash = row.set("cash", SUM(table.across(len(table.columns) - 3, row)))
        row.set("cumulative", table.rows[-2]["cumulative"] + cash if quarter else cash)
    total = table.sum_up(*list(table.columns)[1:-1])
    checks.equal("Cash by quarter equals cash by year", total["cash"], live.cash.totals["cash"])


def _invoiced_deposits(orders: LiveBom, deposits: Mapping[str, Formula]) -> list[Formula]:
    """The invoiced deposits, in whole cents, as on the Award sheet."""
    by_supplier = ((orders.having("supplier", supplier), share) for supplier, share in deposits.items())
    return [to_the_cent(to_the_cent(own.capex) * share) for own, share in by_supplier if own.rows]


def _deposits_on(lines: LiveBom, deposits: Mapping[str, Formula]) -> list[Formula]:
    by_supplier = ((lines.having("supplier", supplier), share) for supplier, share in deposits.items())
    return [own.capex * share for own, share in by_supplier if own.rows]


def _costs(live: LivePlan, year: int, is_its_end: bool) -> dict[str, Formula]:
    """The costs of one quarter of that year."""
    row, bought = live.cash.rows[year], live.bom.having("year", year).capex
    recurring = reduce(Formula.__add__, (row[label] for label in RECURRING.values() if label in live.cash.columns))
    costs = {"running": recurring / live.rates["quarters_per_year"]}
    if is_its_end and live.financing:
        costs["settled"] = row[_RESIDUAL] + row[_TAX]
        costs |= {"repaid": row[_LEASE] + bought} if is_leased(live.plan) else {}
    return costs
