"""Cash flow by year, with its discount factors, its present value and depreciation."""

from dataclasses import dataclass

from planner.reporting.excel.assumptions import Rates
from planner.reporting.excel.bom import LiveBom
from planner.reporting.excel.book import Sheet, Table, TableRow
from planner.reporting.excel.formula import IF, SUM, SUMPRODUCT, Formula
from planner.reporting.listing import Column
from planner.reporting.tables import RECURRING
from planner.results.plan import Plan

TIMING = (
    "Year 0 is day one and is not discounted. Recurring costs fall at the end of each year. Depreciation is straight-line, "
    "and is shown beside the cash cost, not added to it."
)
WIDTHS = [8, *[15] * 12]


@dataclass(frozen=True)
class CashFlow:
    table: Table
    rows: list[TableRow]
    # Of each recurring cost.
    present_values: dict[str, Formula]
    tco: Formula


def write_cash_flow(sheet: Sheet, bom: LiveBom, rates: Rates, plan: Plan) -> CashFlow:
    columns = {"year": Column("Year", "number left"), "capex": Column("Capex", "money")}
    columns |= {label: Column(label, "money") for label in RECURRING.values()}
    columns |= {
        "cash": Column("Cash cost", "money"),
        "factor": Column("Discount factor", "factor"),
        "present": Column("Present value", "money"),
        "cumulative": Column("Cumulative present value", "money"),
        "depreciation": Column("Depreciation", "money"),
        "book": Column("Book value", "money"),
    }
    table, costs = sheet.table(columns), bom.yearly_costs(rates)
    rows = [table.add(year=0, capex=bom.capex, book=bom.capex)]
    for year in range(1, plan.scenario.finance.years + 1):
        # The year's costs are worked out once, in year 1.
        row = table.add("", year=year, **(costs if year == 1 else {label: rows[1][label] for label in costs}))
        life = rates["depreciation_years"]
        row.set(
            "book",
            rows[-1]["book"] - row.set("depreciation", IF(row["year"].at_most(life), rows[0]["capex"] / life, 0)),
        )
        rows.append(row)
    for before, row in zip([None, *rows], rows, strict=False):
        cash = row.set("cash", SUM(sheet.range(row.row, 1, row.row, 1 + len(costs))))
        present = row.set("present", cash * row.set("factor", 1 / (1 + rates["discount_rate"]) ** row["year"]))
        row.set("cumulative", before["cumulative"] + present if before else present)
    total = table.total(
        year="Total", **{key: SUM(table.column(key)) for key in ("capex", *costs, "cash", "present", "depreciation")}
    )
    present_values = {label: SUMPRODUCT(table.column(label), table.column("factor")) for label in costs}
    return CashFlow(table, rows, present_values, total["present"])
