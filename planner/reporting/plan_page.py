"""``report.html`` for one plan."""

from functools import partial

from planner import phrases
from planner.reporting import award_view, charts, drawings, narrative, tables
from planner.reporting.page import Page
from planner.results.plan import Plan, solved


def plan_page(plan: Plan) -> Page:
    (design, totals, _), finance = solved(plan), plan.scenario.finance
    money, short = (partial(form, currency=finance.currency) for form in (phrases.money, phrases.short_money))
    page = Page(plan.scenario.name, design.sentence)
    page.figures(
        {
            "Capex": money(totals.capex),
            f"TCO over {phrases.count(finance.years, 'year')}": money(totals.tco),
            "Capex per GPU": money(totals.capex / design.gpus),
            "Network power": phrases.power(totals.network_power_w),
            "Capex on estimated prices": f"{totals.estimated_share:.0%}",
        }
    )
    page.text(f"{narrative.system_line(plan)} {narrative.proof(plan)}")
    page.warnings(plan.warnings)
    if why := list(narrative.reasons_why(plan)):
        page.heading("Why this design")
        page.table((), why)

    page.heading("Topology")
    page.pictures(drawings.topology(plan), captions=False)
    page.heading("Floor plan")
    page.pictures(drawings.floor_plan(plan), captions=False)

    tiers, kinds = tables.by_tier(plan), tables.by_kind(plan)
    page.heading("Cost and power")
    page.pictures(
        charts.bars("TCO by kind of cost", tables.tco_by_kind(plan), short),
        charts.bars("Capex by tier", tables.labelled(tiers["capex"]), short),
    )
    page.pictures(
        charts.bars("Power by kind of part", tables.labelled(kinds["watts"]), phrases.power),
        charts.bars("Power by tier", tables.labelled(tiers["watts"]), phrases.power),
    )

    if facts := award_view.order_facts(plan):
        page.heading("The order")
        page.table((), facts.items())
    for report in plan.quotes.reports:
        page.table((report.file, award_view.quote_summary(report)), award_view.quote_details(report))

    page.heading("Bill of materials")
    rows = [
        (
            line.description,
            line.part_number or line.id,
            f"{line.installed:,}",
            f"{line.ordered:,}",
            f"{money(line.yearly_price)} a year"
            if line.billed_yearly
            else phrases.unit_money(line.unit_price, finance.currency),
            money(line.total_price),
            f"{line.price_basis}: {line.supplier}" if line.supplier else line.price_basis,
        )
        for line in plan.lines
    ]
    headings = "Part", "Number", "Installed", "Ordered", "Unit price", "Total", "Price is"
    page.table(headings, [*rows, ("Capex", "", "", "", "", money(totals.capex), "")], numeric=range(2, 6))
    return page
