"""The Award sheet: spend by supplier, when to order, and what became of each quote's lines."""

from planner.reporting.content import award
from planner.reporting.content.listing import Column
from planner.reporting.excel.bom import LiveBom
from planner.reporting.excel.book import Book
from planner.reporting.excel.checks import Checks
from planner.reporting.excel.formula import share
from planner.results.award import order_by, schedule, spend_by_supplier, supplier_of
from planner.results.plan import Plan

_COLUMNS = {
    "supplier": Column("Supplier", "wrap"),
    "capex": Column("Capex", "money"),
    "share": Column("Share", "percent"),
    "yearly": Column("Subscriptions a year", "money"),
    "weeks": Column("Longest lead time, weeks", "decimal"),
    "date": Column("Order by", "date"),
    "part": Column("Part that sets it", "wrap"),
}


def write_award(book: Book, plan: Plan, bom: LiveBom, checks: Checks) -> None:
    sheet, need_by = book.sheet("Award", [26, 16, 10, 16, 12, 14, 40]), plan.scenario.purchasing.need_by
    sheet.title("Award", "Capex holds freight and duty. The BOM sheet has each supplier's lines.")
    sheet.facts(fact for fact in award.order_facts(plan).rows if fact[0] != "Award")
    sheet.heading("By supplier")
    table = sheet.table(_COLUMNS)
    # A line with nothing to order today may get something if the spares rate is raised.
    for name in dict.fromkeys([*spend_by_supplier(plan.lines), *map(supplier_of, plan.lines)]):
        # Not SUMIF, which would read a * or a leading > in a supplier's name as a pattern.
        own = bom.having(supplier_of, name)
        row = table.add(supplier=name, capex=own.capex, yearly=own.sum("yearly"))
        row.set("share", share(row["capex"], bom.capex))
        if timing := schedule((line for line, _ in own.rows), need_by):
            row.set("weeks", timing.weeks)
            row.set("date", order_by(timing.weeks, need_by))
            row.set("part", timing.line.id)
    checks.equal("Capex by supplier equals the BOM", table.sum_up("capex", "yearly")["capex"], bom.capex)
    for facts in award.quote_facts(plan):
        sheet.heading(facts.title)
        sheet.facts(facts.rows)
