"""``plan.xlsx``: one plan as a live cost model, with the sheets that finance reads first."""

from pathlib import Path
from typing import IO

from planner import phrases
from planner.reporting.content import award, fabrics
from planner.reporting.content.narrative import plan_notices
from planner.reporting.content.plan_decision import plan_decision
from planner.reporting.excel.assumptions import write_scenario
from planner.reporting.excel.award import write_award
from planner.reporting.excel.book import Book, LiveTable, open_book
from planner.reporting.excel.breakdowns import write_cost_and_power, write_networks
from planner.reporting.excel.cables import write_cables
from planner.reporting.excel.charts import Place, line_chart
from planner.reporting.excel.checks import Checks
from planner.reporting.excel.contents import write_contents
from planner.reporting.excel.fabrics import write_phases, write_topology
from planner.reporting.excel.live_plan import LivePlan, write_live_plans
from planner.reporting.excel.printed_bill import write_order
from planner.reporting.excel.quarters import write_quarters
from planner.reporting.excel.quotes import write_quotes
from planner.reporting.excel.racks import add_rack_sheets
from planner.reporting.excel.reasons import write_findings, write_size, write_why
from planner.reporting.excel.summary import LiveFigure, write_summary
from planner.results.plan import Plan

SECTIONS = {
    "The decision": {"Summary": "What to approve, who is paid, how sure the sum is, and the alternatives"},
    "The order": {
        "Award": "What to order from each supplier, when, and how that compares with its quote",
        "Order": "Everything that is bought, with subtotals by network and kind of part",
        "BOM": "The same lines, with the prices to change, their sources and the workings",
        "Quotes": "Every row of every quote, and how it was read",
    },
    "Cash flow and costs": {
        "Cash flow": "What is paid each year, its present value, and depreciation",
        "Quarters": "What is paid in each quarter, with deposits",
        "Phases": "What each phase buys",
        "Financing": "Tax, the final sale, and leasing beside buying",
        "Cost": "Capex and total cost of ownership (TCO), how sure they are, and where the money goes",
        "Networks": "Cost and power of each network",
        "Delivery": "The time that GPUs wait for the network, and what that is worth",
    },
    "The reasons": {
        "Size": "The limits on the cluster's size, and the sizes of other networks and systems",
        "Why": "The alternatives, what each limit costs, and the parts that were not considered",
        "Findings": "What to decide before you order, the gravest first",
    },
    "Engineering": {
        "Topology": "Each network's switches and links, what a failure does, and the spares",
        "Racks": "The floor plan with its cable runs, and what each kind of rack holds",
        "Elevations": "The rack and unit of every device",
        "Cables": "Cables by type and length",
        "Power": "Power, energy and carbon",
    },
    "Assumptions": {
        "Assumptions": "The rates to change, what else is assumed, and the scenario that was solved",
        "Checks": "Totals that must agree, and the inputs that you have changed",
    },
}


def write_plan_workbook(plan: Plan, file: Path | IO[bytes]) -> None:
    with open_book(file, plan.scenario.name, plan.scenario.finance.currency) as book:
        (live,) = write_live_plans(book, {"": plan}, {})
        write_findings(book, plan_notices(plan))
        write_scenario(book.sheets["Assumptions"], plan)
        _chart_cash_flow(live.discounted)
        _write_checked_sheets(book, live)
        add_rack_sheets(book, plan)
        write_cables(book, plan, live.bom)
        write_why(book, plan)
        if plan.sizing:
            write_size(book, plan)
        years = phrases.count(plan.scenario.finance.years, "year")
        figures = [LiveFigure("Capex", book.named["capex"]), LiveFigure(f"Cost over {years}", book.named["tco"])]
        write_summary(book, plan_decision(plan), figures)
        write_contents(book, SECTIONS)


def _write_checked_sheets(book: Book, live: LivePlan) -> None:
    plan, checks = live.plan, Checks(book)
    usage = write_topology(book, live, checks)
    write_cost_and_power(book, live, usage, checks)
    if len(plan.fabrics) > 1:
        write_networks(book, live, usage, checks)
    if fabrics.is_phased(plan):
        write_phases(book, live, checks)
    is_about_an_order = award.order_facts(plan).rows or plan.quotes.reports
    deposits = write_award(book, plan, live.bom, checks) if is_about_an_order else {}
    if plan.quotes.reports:
        write_quotes(book, plan.quotes.reports)
    if (limit := plan.scenario.limits.site_power) is not None:
        site_watts = book.named["site_power_kw"] * live.rates["watts_per_kw"]
        checks.within("Site power is within its limit, W", site_watts, limit * 1000)
    write_order(book, live, checks)
    if plan.lines:
        write_quarters(book, live, deposits, checks)
    checks.finish([live])


def _chart_cash_flow(table: LiveTable) -> None:
    sheet, title = table.sheet, table.columns["cumulative"].heading
    series = {title: ("cumulative", range(len(table.rows)))}
    line_chart(title, table, series, Place(sheet, sheet.row + 1, width=sheet.width_px, rows=14))
