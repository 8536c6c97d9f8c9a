"""``plan.xlsx``: one plan as a live cost model."""

from pathlib import Path

import planner
from planner import phrases
from planner.reporting.content import award, change, costs, fabrics, narrative, sizing
from planner.reporting.content.blocks import Column, Listing
from planner.reporting.content.price_range import as_solved, range_facts
from planner.reporting.content.scope import NETWORK_ONLY, WHOLE_CLUSTER
from planner.reporting.excel.assumptions import FIXED_DESIGN, write_scenario
from planner.reporting.excel.award import write_award
from planner.reporting.excel.book import Book, LiveSheet, LiveTable, open_book
from planner.reporting.excel.breakdowns import CAPEX, POWER, write_cost_and_power, write_networks
from planner.reporting.excel.cables import write_cables
from planner.reporting.excel.charts import Place, bar_chart, line_chart
from planner.reporting.excel.checks import Checks, show_flags
from planner.reporting.excel.fabrics import write_phases, write_topology
from planner.reporting.excel.live_plan import LivePlan, write_live_plans
from planner.reporting.excel.printed_bill import write_order
from planner.reporting.excel.quarters import write_quarters
from planner.reporting.excel.quotes import write_quotes
from planner.reporting.excel.racks import add_rack_sheets
from planner.reporting.pictures import drawings
from planner.results.plan import Plan, designs_of, solved
from planner.results.views import fabric_views

_MONEY_SHEETS = (
    "Summary",
    "Size",
    "BOM",
    "Order",
    "Award",
    "Quotes",
    "Cost",
    "Power",
    "Networks",
    "Phases",
    "Delivery",
    "Cash flow",
    "Quarters",
    "Financing",
)
_SHEETS = *_MONEY_SHEETS, "Topology", "Racks", "Elevations", "Cables", "Why", "Assumptions", "Checks"
_AS_SOLVED = "These figures are as solved. They do not follow the inputs, because each rival is a solve of its own."


def write_plan_workbook(plan: Plan, path: Path) -> None:
    with open_book(path, plan.scenario.name, plan.scenario.finance.currency) as book:
        (live,) = write_live_plans(book, {"": plan}, {})
        write_scenario(book.sheets["Assumptions"], plan)
        _chart_cash_flow(live.cash)
        checks = Checks(book)
        usage = write_topology(book, live, checks)
        breakdowns = write_cost_and_power(book, live, usage, checks)
        if len(plan.fabrics) > 1:
            breakdowns = write_networks(book, live, usage, checks)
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
        add_rack_sheets(book, plan)
        write_cables(book, plan, live.bom)
        _write_why(book, plan)
        if plan.sizing:
            _write_size(book, plan)
        _write_summary(book, live, breakdowns)
        book.arrange(*_SHEETS)


def _chart_cash_flow(table: LiveTable) -> None:
    sheet, title = table.sheet, table.columns["cumulative"].heading
    series = {title: ("cumulative", range(len(table.rows)))}
    line_chart(title, table, series, Place(sheet, sheet.row + 1, width=700, rows=15))
    sheet.worksheet.freeze_panes(table.header_row + 1, 1)


def _write_why(book: Book, plan: Plan) -> None:
    why = narrative.reasons_why(plan)
    sheet = book.sheet("Why", [26, 110], _AS_SOLVED, title=why.title)
    sheet.paragraph(narrative.proof(plan))
    for title, heading, rows in (
        ("Best rivals and limits", "Against the chosen design", why.rows),
        ("Parts that did not compete", "Reason", plan.not_offered.items()),
    ):
        if rows:
            sheet.heading(title)
            sheet.listing(Listing(title, [Column("", "wrap"), Column(heading, "wrap")], list(map(list, rows))))


def _write_size(book: Book, plan: Plan) -> None:
    sheet = book.sheet("Size", [44, 16, 18, 22, 46, 14], "These figures are as solved, and do not follow the inputs.")
    sheet.facts(sizing.facts(plan).rows)
    for listing in sizing.listings(plan):
        sheet.heading(listing.title)
        sheet.listing(listing)


def _write_summary(book: Book, live: LivePlan, breakdowns: dict[str, LiveTable]) -> None:
    sheet, plan = book.sheet("Summary", [31, 16, 3, 35, 19], title=live.plan.scenario.name, landscape=False), live.plan
    leading, notices = narrative.leading_and_rest(narrative.plan_notices(plan))
    sheet.notices(leading)
    sheet.paragraph(narrative.headline(plan), "bold wrap")
    sheet.paragraph(
        " ".join([narrative.system_line(plan), *fabrics.assurance_line(plan), narrative.proof(plan)]), "note"
    )
    sheet.paragraph(NETWORK_ONLY)
    sheet.facts(sizing.facts(plan).rows)
    sheet.row += 1
    _write_figures(sheet, live)
    sheet.facts(as_solved(change.facts(plan)))
    sheet.facts(as_solved(range_facts(solved(plan)[1], plan.scenario.finance.currency)))
    sheet.row += 1
    sheet.picture(drawings.topology(fabric_views(plan)[0]), 740)
    top, count = sheet.row, len(plan.fabrics)
    for title, offset in ((CAPEX, 0), (POWER, 378)):
        table, place = breakdowns[title], Place(sheet, top, width=370, rows=11, x_offset=offset)
        labels, amounts = table.column(0), table.column(1)
        if count > 1:
            title = title.replace("kind of part", "fabric")
            labels, amounts = table.across(count), table.across(count, table.totals)
        bar_chart(title, labels, {title: amounts}, table.columns[1].style, place)
    sheet.facts((design.name, design.sentence) for design in designs_of(plan)[1:])
    sheet.facts([*fabrics.growth_facts(plan), *fabrics.site_facts(plan)])
    sheet.facts(award.order_facts(plan).rows + narrative.reasons_why(plan, is_brief=True).rows)
    sheet.notices(notices)
    made = f"Made with fabric-planner {planner.__version__}."
    sheet.paragraph(f"{FIXED_DESIGN} Amounts are in {sheet.currency}. {made}", "note")
    sheet.paginate()


def _write_figures(sheet: LiveSheet, live: LivePlan) -> None:
    named, years = sheet.book.named, phrases.count(live.plan.scenario.finance.years, "year")
    beside = (
        ("Network power, kW", "network_power_kw", "decimal bold"),
        ("Site power, kW", "site_power_kw", "decimal"),
        ("Network's share of cluster capex", "share_of_capex", "percent right"),
        ("Network's share of IT power", "share_of_power", "percent"),
        ("Network carbon a year, tonnes CO2e", "carbon_tonnes", "decimal"),
    )
    for row, (label, name, style) in enumerate(beside, sheet.row):
        sheet.put(row, 3, label)
        sheet.put(row, 4, named.get(name, "unknown"), style)
    sheet.labelled("Capex", live.bom.capex, "money bold", name="capex")
    sheet.labelled(f"{WHOLE_CLUSTER}, estimated", named.get("cluster_capex", "unknown"), "money bold right")
    sheet.labelled(f"TCO over {years} (NPV)", live.tco, "money bold", name="tco")
    if live.idle:
        sheet.labelled("Cost of idle GPU time", live.idle, "money", name="idle_cost")
        sheet.labelled("TCO with idle time", live.tco + live.idle, "money bold", name="delivered_cost")
    sheet.labelled(f"Capex per {costs.gpu_noun(live.plan)}", named["capex_per_gpu"], "money")
    sheet.labelled("TCO per GPU-hour", named["tco_per_gpu_hour"], "rate")
    sheet.labelled("Capex that is quoted", live.quoted_share, "percent", name="quoted_share")
    sheet.labelled("Capex on estimated prices", live.estimated_share, "percent")
    show_flags(sheet)
