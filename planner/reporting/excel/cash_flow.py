"""Cash flow by year, with its discount factors, its present value and depreciation."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

from planner.reporting.content.listing import Column
from planner.reporting.excel.assumptions import Rates
from planner.reporting.excel.bom import LiveBom
from planner.reporting.excel.book import LiveRow, LiveSheet, LiveTable
from planner.reporting.excel.formula import IF, SUM, SUMPRODUCT, Formula
from planner.results.plan import Plan, gpus_of, solved

TIMING = (
    "Year 0 is day one and is not discounted. Recurring costs fall at the end of each year. Depreciation is straight-line, "
    "and is shown beside the cash cost, not added to it."
)


@dataclass(frozen=True)
class CashFlow:
    table: LiveTable
    # Of each recurring cost.
    present_values: dict[str, Formula]
    tco: Formula
    gpu_years: Formula

    def annuity_after(self, year: int) -> Formula:
        return SUM(self.table.column("factor", self.table.rows[year + 1].row))


def write_cash_flow(sheet: LiveSheet, bom: LiveBom, rates: Rates, plan: Plan, kinds: Mapping[str, str]) -> CashFlow:
    """``kinds`` are the recurring costs to show."""
    columns = {"year": Column("Year", "number left"), "capex": Column("Capex", "money")}
    columns |= {label: Column(label, "money") for label in kinds.values()}
    columns |= {
        "cash": Column("Cash cost", "money"),
        "factor": Column("Discount factor", "factor"),
        "present": Column("Present value", "money"),
        "cumulative": Column("Cumulative present value", "money"),
        "depreciation": Column("Depreciation", "money"),
        "book": Column("Book value", "money"),
        "gpus": Column("GPUs running", "count"),
    }
    table, rows, running = sheet.table(columns), list[LiveRow](), _gpus_by_year(plan)
    for year in range(plan.scenario.finance.years + 1):
        row = table.add(year=year, capex=bom.having("year", year).capex if year in running else None)
        if year:
            # A year's costs are worked out only where something new has been bought.
            standing = bom.having("year", *range(year))
            is_new = year - 1 in running
            costs = standing.yearly_costs(rates, kinds) if is_new else {key: rows[-1][key] for key in kinds.values()}
            for label, cost in costs.items():
                row.set(label, cost)
            row.set("gpus", running.get(year - 1) or rows[-1]["gpus"])
        _depreciate(row, rows, [rows[start] for start in running if start < year], rates, year in running)
        cash = row.set("cash", SUM(table.across(1 + len(kinds), row)))
        present = row.set("present", cash * row.set("factor", 1 / (1 + rates["discount_rate"]) ** row["year"]))
        row.set("cumulative", rows[-1]["cumulative"] + present if rows else present)
        rows.append(row)
    total = table.sum_up("capex", *kinds.values(), "cash", "present", "depreciation", "gpus")
    present_values = {label: SUMPRODUCT(table.column(label), table.column("factor")) for label in kinds.values()}
    return CashFlow(table, present_values, total["present"], total["gpus"])


def _gpus_by_year(plan: Plan) -> dict[int, int]:
    """For each year in which something is bought, the GPUs that run from then on."""
    phases, earlier = plan.scenario.cluster.phases, solved(plan)[2].earlier
    counts = [*(design.gpus for design in earlier), gpus_of(plan)]
    return dict(zip([phase.year for phase in phases] or [0], counts, strict=True))


def _depreciate(row: LiveRow, before: list[LiveRow], purchases: list[LiveRow], rates: Rates, buys: bool) -> None:
    if not before:
        row.set("book", row["capex"])
        return
    life = rates["depreciation_years"]
    charges = [IF((row["year"] - each["year"]).at_most(life), each["capex"] / life, 0) for each in purchases]
    left = before[-1]["book"] - row.set("depreciation", reduce(Formula.__add__, charges))
    row.set("book", left + row["capex"] if buys else left)
