"""``report.html`` for one plan."""

from functools import partial
from itertools import groupby

from planner import phrases
from planner.reporting.content import award as award_view
from planner.reporting.content import fabrics as fabric_view
from planner.reporting.content import narrative, tables
from planner.reporting.html.page import Page
from planner.reporting.pictures import charts, drawings
from planner.results.plan import Line, Plan, gpus_of, solved
from planner.results.views import fabric_views


def plan_page(plan: Plan) -> Page:
    totals, finance = solved(plan)[1], plan.scenario.finance
    money, short = (partial(form, currency=finance.currency) for form in (phrases.money, phrases.short_money))
    page = Page(plan.scenario.name, narrative.headline(plan))
    page.figures(
        {
            "Capex": money(totals.capex),
            f"TCO over {phrases.count(finance.years, 'year')}": money(totals.tco),
            "Capex per GPU": money(totals.capex / gpus_of(plan)),
            "Network power": phrases.power(totals.network_power_w),
            "Capex on estimated prices": f"{totals.estimated_share:.0%}",
        }
    )
    page.text(f"{narrative.system_line(plan)} {narrative.proof(plan)}")
    page.warnings(plan.warnings)
    if why := list(narrative.reasons_why(plan)):
        page.heading("Why this design")
        page.table((), why)

    for listing in fabric_view.listings(plan):
        page.listing(listing)
    page.table((), fabric_view.growth_facts(plan))
    page.heading("What it delivers")
    page.table((), [*fabric_view.delivery_facts(plan), *fabric_view.site_facts(plan)])
    for view in fabric_views(plan):
        design = view.design
        page.heading(f"Topology: {design.name}" if plan.other_fabrics else "Topology")
        page.pictures(drawings.topology(view), captions=False)
        if design.is_back_end:
            page.heading(f"Floor plan: {design.site}" if design.site else "Floor plan")
            page.pictures(drawings.floor_plan(view), captions=False)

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
    for view in fabric_views(plan) if plan.other_fabrics else ():
        name, own = view.design.name, plan.model_copy(update={"lines": view.lines})
        page.pictures(
            charts.bars(f"{name}: TCO", tables.tco_by_kind(own), short),
            charts.bars(f"{name}: power", tables.labelled(tables.by_kind(own)["watts"]), phrases.power),
        )

    if facts := award_view.order_facts(plan):
        page.heading("The order")
        page.table((), facts.items())
    for report in plan.quotes.reports:
        page.table((report.file, award_view.quote_summary(report)), award_view.quote_details(report))

    for (phase, fabric), group in groupby(plan.lines, lambda line: (line.phase, line.fabric)):
        scope = [*[fabric] * bool(plan.other_fabrics), *[f"phase {phase}"] * fabric_view.is_phased(plan)]
        page.heading(", ".join(["Bill of materials", *scope]))
        _bill(page, list(group), finance.currency)
    return page


def _bill(page: Page, lines: list[Line], currency: str) -> None:
    money = partial(phrases.money, currency=currency)
    rows = [
        (
            line.description,
            line.part_number or line.id,
            f"{line.installed:,}",
            f"{line.ordered:,}",
            f"{money(line.yearly_price)} a year"
            if line.billed_yearly
            else phrases.unit_money(line.unit_price, currency),
            money(line.total_price),
            f"{line.price_basis}: {line.supplier}" if line.supplier else line.price_basis,
        )
        for line in lines
    ]
    headings = "Part", "Number", "Installed", "Ordered", "Unit price", "Total", "Price is"
    capex = money(sum(line.total_price for line in lines))
    page.table(headings, [*rows, ("Capex", "", "", "", "", capex, "")], numeric=range(2, 6))
