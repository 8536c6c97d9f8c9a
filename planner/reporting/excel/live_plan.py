"""A plan as live cells, from assumptions through the BOM to the cash flow. Both workbooks are built on this."""

from collections.abc import Mapping
from functools import reduce
from typing import NamedTuple

from planner.reporting.content.blocks import Column
from planner.reporting.content.costs import ADJUSTMENTS, KINDS, recurring_kinds
from planner.reporting.excel.assumptions import Rates, write_assumptions
from planner.reporting.excel.bom import write_bom
from planner.reporting.excel.book import Book, LiveRow, LiveSheet, LiveTable
from planner.reporting.excel.delivery import write_delivery
from planner.reporting.excel.financing import LiveFinancing, is_leased
from planner.reporting.excel.formula import IF, SUM, SUMPRODUCT, Formula, share, total_of
from planner.reporting.excel.live_bom import LiveBom
from planner.reporting.excel.paper import width_left
from planner.results.plan import Plan, gpus_of, solved

_TIMING = "Year 0 is day one and is not discounted. Recurring costs fall at the end of each year."
_DEPRECIATION = "Depreciation is straight-line, as if the network were bought. It is not added to the cash cost."
_YEAR = Column("Year", "number left")


class LivePlan(NamedTuple):
    """``number`` counts from 1. ``exchange`` is set if the plan's currency is not the workbook's."""

    name: str
    number: int
    plan: Plan
    rates: Rates
    bom: LiveBom
    # By year: what is paid, and then its present value and the depreciation.
    cash: LiveTable
    discounted: LiveTable
    # Of each recurring cost, and of what a lease, a sale and tax add.
    present_values: dict[str, Formula]
    idle: Formula | None
    exchange: Formula | None
    financing: LiveFinancing | None

    def money(self, amount: Formula) -> Formula:
        return amount * self.exchange if self.exchange else amount

    def kilowatts(self, watts: Formula) -> Formula:
        return watts / self.rates["watts_per_kw"]

    @property
    def tco(self) -> Formula:
        return self.discounted.totals["present"]

    @property
    def estimated_share(self) -> Formula:
        return share(self.bom.sum_where("evidence", "estimate"), self.bom.capex)

    @property
    def quoted_share(self) -> Formula:
        return share(self.bom.sum_where("evidence", "quoted"), self.bom.capex)

    @property
    def switches(self) -> Formula:
        return self.bom.sum_where("kind", KINDS["switch"], "installed")

    @property
    def gpu_hours(self) -> Formula:
        return SUM(self.discounted.column("gpus")) * self.rates["hours_per_year"] * self.rates["utilisation"]


def write_live_plans(book: Book, plans: Mapping[str, Plan], exchange_rates: Mapping[str, float]) -> list[LivePlan]:
    """Writes the live plans, and returns them by the names of options. A plan that is no option has an empty name."""
    prices, kinds = dict[object, Formula](), recurring_kinds(*plans.values())
    is_adjusted = any(plan.scenario.finance.is_adjusted for plan in plans.values())
    shows_lease = any(map(is_leased, plans.values()))
    # Capex, the recurring costs, what financing adds, and their sum. The table under them needs 7 or 8 columns.
    amounts = max(2 + len(kinds) + (2 + shows_lease if is_adjusted else 0), 7 + shows_lease)
    width = min(14, width_left([6, *[0] * amounts]) / amounts)
    flows, lives = book.sheet("Cash flow", [6, *[width] * amounts], f"{_TIMING} {_DEPRECIATION}"), []
    all_rates = write_assumptions(book, list(plans.values()))
    for number, ((name, plan), rates) in enumerate(zip(plans.items(), all_rates, strict=True), 1):
        flows.currency, exchange = plan.scenario.finance.currency, None
        if flows.currency != book.currency:
            sheet, label = book.sheets["Assumptions"], f"1 {flows.currency} in {book.currency}"
            exchange = sheet.labelled(label, exchange_rates[name], "factor input", f"For {name}", f"exchange_{number}")
        tab, title = (f"BOM {number}", f"Prices and quantities: {name}") if name else ("BOM", "Prices and quantities")
        bom = write_bom(book, tab, title, plan, rates, prices)
        financing = LiveFinancing(book, name, plan, rates, shows_lease) if is_adjusted else None
        whose = f"{name}: " if name else ""
        flows.heading(f"{whose}What is paid each year")
        cash = _write_cash_flow(flows, bom, rates, plan, kinds, financing)
        flows.heading(f"{whose}Present value and depreciation")
        discounted = _write_present_values(cash, bom, rates, plan, financing)
        labels = [*kinds.values(), *(financing.labels if financing else ())]
        present = {label: SUMPRODUCT(cash.column(label), discounted.column("factor")) for label in labels}
        if financing and financing.shows_lease:
            present[ADJUSTMENTS["lease"]] += SUMPRODUCT(discounted.column("restated"), discounted.column("factor"))
        if financing:
            financing.write_lease_or_buy(bom, total_of([present[label] for label in kinds.values()]))
        idle = write_delivery(book, name, plan, discounted, rates) if solved(plan)[1].idle_cost is not None else None
        lives.append(LivePlan(name, number, plan, rates, bom, cash, discounted, present, idle, exchange, financing))
    return lives


def _write_cash_flow(
    sheet: LiveSheet, bom: LiveBom, rates: Rates, plan: Plan, kinds: Mapping[str, str], financing: LiveFinancing | None
) -> LiveTable:
    """``kinds`` are the recurring costs to show."""
    labels = [*kinds.values(), *(financing.labels if financing else ())]
    columns = {"year": _YEAR, "capex": Column("Capex", "money")} | {label: Column(label, "money") for label in labels}
    table = sheet.table(columns | {"cash": Column("Cash cost", "money bold")})
    years_of_purchase, changes = _gpus_by_year(plan), bom.years_of_change(plan.scenario.finance.years)
    for year in range(plan.scenario.finance.years + 1):
        row = table.add(year=year, capex=bom.having("year", year).capex if year in years_of_purchase else None)
        if year == 1 or (year and year in changes):
            for label, cost in bom.yearly_costs(year, rates, kinds).items():
                row.set(label, cost)
        elif year:
            for label in kinds.values():
                row.set(label, table.rows[-2][label])
        if financing:
            spent = sheet.range(row.row, 2, row.row, 1 + len(kinds))
            for label, amount in financing.in_year(year, bom, SUM(spent)).items():
                row.set(label, amount)
        row.set("cash", SUM(table.across(1 + len(labels), row)))
    table.sum_up("capex", *labels, "cash")
    return table


def _write_present_values(
    cash: LiveTable, bom: LiveBom, rates: Rates, plan: Plan, financing: LiveFinancing | None
) -> LiveTable:
    columns = {"year": _YEAR, "cash": Column("Cash cost", "money")}
    if financing and financing.shows_lease:
        columns["restated"] = Column("Lease, restated at the borrowing rate", "money")
    columns |= {
        "factor": Column("Discount factor", "factor"),
        "present": Column("Present value", "money bold"),
        "cumulative": Column("Cumulative present value", "money"),
        "depreciation": Column("Depreciation", "money"),
        "book": Column("Book value", "money"),
        "gpus": Column("GPUs running", "count"),
    }
    table, running = cash.sheet.table(columns), _gpus_by_year(plan)
    for year, paid in enumerate(cash.rows):
        before, row = table.rows[-1] if year else None, table.add(year=year, cash=paid["cash"])
        amount = row["cash"]
        if financing and financing.shows_lease:
            amount += row.set("restated", financing.restated(year, bom))
        present = row.set("present", amount * row.set("factor", 1 / (1 + rates["discount_rate"]) ** row["year"]))
        if before is None:
            row.set("cumulative", present)
            row.set("book", paid["capex"])
            continue
        row.set("cumulative", before["cumulative"] + present)
        row.set("gpus", running.get(year - 1) or before["gpus"])
        if financing and year == plan.scenario.finance.years:
            row.set("book", before["book"] - row.set("depreciation", before["book"]))
        else:
            purchases = [cash.rows[start] for start in running if start < year]
            left = before["book"] - row.set("depreciation", _depreciation(row["year"], purchases, rates))
            row.set("book", left + paid["capex"] if year in running else left)
    table.sum_up("cash", "present", "depreciation")
    return table


def _gpus_by_year(plan: Plan) -> dict[int, int]:
    """For each year in which something is bought, the GPUs that run from then on."""
    phases, earlier = plan.scenario.cluster.phases, solved(plan)[2].earlier
    counts = [*(design.gpus for design in earlier), gpus_of(plan)]
    return dict(zip([phase.year for phase in phases] or [0], counts, strict=True))


def _depreciation(year: Formula, purchases: list[LiveRow], rates: Rates) -> Formula:
    life = rates["depreciation_years"]
    charges = [IF((year - bought["year"]).at_most(life), bought["capex"] / life, 0) for bought in purchases]
    return reduce(Formula.__add__, charges)
