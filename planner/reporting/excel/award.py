"""The Award sheet: spend by supplier, when to order, and what became of each quote's lines."""

from planner.reporting.content import award as award_view
from planner.reporting.content.listing import Column
from planner.reporting.excel.bom import LiveBom
from planner.reporting.excel.book import Book, Sheet
from planner.reporting.excel.formula import SUM, Formula, share
from planner.results.award import order_by, schedule, spend_by_supplier, supplier_of
from planner.results.plan import Plan

_SUMS = {"capex": "total", "yearly": "yearly"}


def award_sheet(book: Book, plan: Plan) -> Sheet | None:
    return (
        book.sheet("Award", [26, 16, 10, 16, 12, 14, 40])
        if award_view.order_facts(plan) or plan.quotes.reports
        else None
    )


def write_award(sheet: Sheet, plan: Plan, bom: LiveBom) -> Formula:
    """Gives the capex over all suppliers."""
    need_by = plan.scenario.purchasing.need_by
    sheet.title("Award", "Capex holds freight and duty. The BOM sheet has each supplier's lines.")
    sheet.remarks([each for each in award_view.order_facts(plan).items() if each[0] != "Award"], ())
    sheet.heading("By supplier")
    table = sheet.table(
        {
            "supplier": Column("Supplier", "wrap"),
            "capex": Column("Capex", "money"),
            "share": Column("Share", "percent"),
            "yearly": Column("Subscriptions a year", "money"),
            "weeks": Column("Longest lead time, weeks", "decimal"),
            "date": Column("Order by", "date"),
            "part": Column("Part that sets it", "wrap"),
        }
    )
    # A line with nothing to order today may get something if the spares rate is raised.
    for name in dict.fromkeys([*spend_by_supplier(plan.lines), *map(supplier_of, plan.lines)]):
        # Not SUMIF, which would read a * or a leading > in a supplier's name as a pattern.
        own = bom.having(supplier_of, name)
        row = table.add("", supplier=name, **{key: own.sum(cell) for key, cell in _SUMS.items()})
        row.set("share", share(row["capex"], bom.capex))
        if timing := schedule((line for line, _ in own.rows), need_by):
            row.set("weeks", timing.weeks)
            row.set("date", order_by(timing.weeks, need_by))
            row.set("part", timing.line.id)
    total = table.total(supplier="Total", **{key: SUM(table.column(key)) for key in _SUMS})
    for report in plan.quotes.reports:
        sheet.heading(report.file)
        sheet.remarks([("Lines", award_view.quote_summary(report)), *award_view.quote_details(report)], ())
    return total["capex"]
