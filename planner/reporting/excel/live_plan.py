"""A plan as live cells, from assumptions through the BOM to the cash flow. Both workbooks are built on this."""

from collections.abc import Mapping
from dataclasses import dataclass

from planner.reporting.content.costs import KINDS, recurring_kinds
from planner.reporting.excel.assumptions import Rates, write_assumptions
from planner.reporting.excel.bom import LiveBom, SharedPrices, write_bom
from planner.reporting.excel.book import Book
from planner.reporting.excel.cash_flow import TIMING, CashFlow, write_cash_flow
from planner.reporting.excel.delivery import write_delivery
from planner.reporting.excel.formula import Formula, share
from planner.results.plan import Plan


@dataclass(frozen=True)
class LivePlan:
    """``number`` counts from 1. ``exchange`` is set if the plan's currency is not the workbook's."""

    name: str
    number: int
    plan: Plan
    rates: Rates
    bom: LiveBom
    cash: CashFlow
    idle: Formula | None
    exchange: Formula | None

    def money(self, amount: Formula) -> Formula:
        return amount * self.exchange if self.exchange else amount

    def kilowatts(self, watts: Formula) -> Formula:
        return watts / self.rates["watts_per_kw"]

    @property
    def estimated_share(self) -> Formula:
        return share(self.bom.sum_where("evidence", "estimate"), self.bom.capex)

    @property
    def switches(self) -> Formula:
        return self.bom.sum_where("kind", KINDS["switch"], "installed")

    @property
    def gpu_hours(self) -> Formula:
        return self.cash.gpu_years * self.rates["hours_per_year"] * self.rates["utilisation"]


def write_live_plans(book: Book, plans: Mapping[str, Plan], exchange_rates: Mapping[str, float]) -> list[LivePlan]:
    """By the names of options. A plan that is no option has an empty name."""
    flows, prices, lives = book.sheet("Cash flow", [8, *[15] * 15]), SharedPrices(), []
    flows.title("Cash flow", TIMING)
    all_rates = write_assumptions(book, list(plans.values()))
    for number, ((name, plan), rates) in enumerate(zip(plans.items(), all_rates, strict=True), 1):
        flows.currency, exchange = plan.scenario.finance.currency, None
        if flows.currency != book.currency:
            sheet, label = book.sheets["Assumptions"], f"1 {flows.currency} in {book.currency}"
            exchange = sheet.labelled(label, exchange_rates[name], "factor input", f"For {name}", f"exchange_{number}")
        tab, title = (f"BOM {number}", f"Bill of materials: {name}") if name else ("BOM", "Bill of materials")
        bom = write_bom(book, tab, title, plan, rates, prices)
        if name:
            flows.heading(name)
        cash = write_cash_flow(flows, bom, rates, plan, recurring_kinds(*plans.values()))
        idle = write_delivery(book, name, plan, cash, rates) if plan.scenario.workload.kind else None
        lives.append(LivePlan(name, number, plan, rates, bom, cash, idle, exchange))
    return lives
