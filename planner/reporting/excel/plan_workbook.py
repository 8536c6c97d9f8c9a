"""``plan.xlsx``: one plan as a live cost model."""

from pathlib import Path

import planner
from planner import phrases
from planner.reporting.content import award as award_view
from planner.reporting.content import fabrics as fabric_view
from planner.reporting.content import narrative
from planner.reporting.content.listing import Column
from planner.reporting.content.tables import KINDS, recurring_kinds
from planner.reporting.excel import breakdowns, cash_flow
from planner.reporting.excel.assumptions import FIXED_DESIGN, Rates, write_assumptions, write_scenario
from planner.reporting.excel.award import award_sheet, write_award
from planner.reporting.excel.bom import LiveBom, SharedPrices, bom_sheet, write_bom
from planner.reporting.excel.book import Sheet, Table, open_book
from planner.reporting.excel.breakdowns import Sums
from planner.reporting.excel.cables import cables_sheet, write_cables
from planner.reporting.excel.cash_flow import CashFlow
from planner.reporting.excel.charts import Place, bar_chart, line_chart, money_axis
from planner.reporting.excel.checks import Checks, checks_sheet, colour_flag
from planner.reporting.excel.delivery import delivery_sheet, write_delivery
from planner.reporting.excel.fabrics import networks_sheet, phases_sheet, write_networks, write_phases
from planner.reporting.excel.formula import SUM, Formula
from planner.reporting.excel.racks import add_rack_sheets
from planner.reporting.pictures import drawings
from planner.results.plan import Plan, designs_of, solved
from planner.results.views import FabricView, fabric_views


def write_plan_workbook(plan: Plan, path: Path) -> None:
    finance = plan.scenario.finance
    with open_book(path, plan.scenario.name, finance.currency) as book:
        summary = book.sheet("Summary", [26, 18, 4, 36, 20], landscape=False)
        bill = bom_sheet(book, "BOM", plan)
        award = award_sheet(book, plan)
        costs, powers = (book.sheet(name, breakdowns.WIDTHS) for name in ("Cost", "Power"))
        networks, phases, delivery = networks_sheet(book, plan), phases_sheet(book, plan), delivery_sheet(book, plan)
        flows = book.sheet("Cash flow", cash_flow.WIDTHS)
        topology = book.sheet("Topology", [40, 30, 12, 16, 12, 34], landscape=False)
        add_rack_sheets(book, plan)
        cables = cables_sheet(book)
        why = book.sheet("Why", [26, 110])
        assumptions = book.sheet("Assumptions", [36, 16, 62], landscape=False)
        checks = checks_sheet(book)

        (rates,) = write_assumptions(assumptions, [plan])
        write_scenario(assumptions, plan)
        bom = write_bom(bill, "Bill of materials", plan, rates, SharedPrices())
        cash = _write_cash_flow(flows, bom, rates, plan)
        _write_topology(topology, plan)
        usage = breakdowns.write_usage(topology, plan, bom)
        cost = breakdowns.write_cost(costs, plan, bom, cash, usage, rates)
        power = breakdowns.write_power(powers, plan, bom, usage, rates)
        write_cables(cables, plan, bom)
        _write_why(why, plan)
        checklist = Checks(checks, rates["check_tolerance"])
        if award:
            checklist.equal("Capex by supplier equals the BOM", write_award(award, plan, bom), bom.capex)
        if phases:
            checklist.equal("Capex by phase equals the BOM", write_phases(phases, plan, bom, rates), bom.capex)
        by_fabric = write_networks(networks, plan, bom, cash, usage, rates) if networks else {}
        if by_fabric:
            checklist.equal("Capex by fabric equals the BOM", SUM(by_fabric["capex"].column("all")), bom.capex)
            checklist.equal("TCO by fabric equals the cash flow", SUM(by_fabric["tco"].column("all")), cash.tco)
        idle = write_delivery(delivery, plan, cash, rates) if delivery else None
        flags = _write_checks(checklist, plan, bom, cash, usage, cost, power, rates)
        _write_summary(summary, plan, bom, cash, cost, power, flags, idle, by_fabric)


def _write_cash_flow(sheet: Sheet, bom: LiveBom, rates: Rates, plan: Plan) -> CashFlow:
    sheet.title("Cash flow", cash_flow.TIMING)
    cash = cash_flow.write_cash_flow(sheet, bom, rates, plan, recurring_kinds(plan))
    series = {"Cumulative present value": (cash.table.column("year"), cash.table.column("cumulative"))}
    line_chart(
        sheet,
        "Cumulative present value",
        series,
        "Year",
        money_axis(sheet, cash.tco.value),
        Place(sheet.row + 1, width=700, rows=15),
    )
    sheet.worksheet.freeze_panes(cash.table.header_row + 1, 1)
    return cash


def _write_topology(sheet: Sheet, plan: Plan) -> None:
    sheet.title("Topology")
    for view in fabric_views(plan):
        if plan.other_fabrics:
            sheet.heading(view.design.name)
        _write_fabric(sheet, view)
    sheet.remarks(fabric_view.site_facts(plan), ())


def _write_fabric(sheet: Sheet, view: FabricView) -> None:
    design = view.design
    sheet.paragraph(design.sentence, "note")
    sheet.picture(drawings.topology(view), 860)
    sheet.heading("Switches")
    columns = {"switch": Column("Switch", "wrap"), "tier": Column("Tier"), "count": Column("Count", "count")}
    table = sheet.table(
        columns
        | {
            "radix": Column("Radix", "right"),
            "ratio": Column("Down:up", "right"),
            "ports": Column("Ports used on a full switch", "right"),
        }
    )
    for name, tier in design.switches.items():
        radix = f"{tier.radix} x {phrases.speed(tier.port_gbps)}"
        table.add(
            switch=tier.name,
            tier=f"{name.capitalize()}, {tier.optics}",
            count=tier.count,
            radix=radix,
            ratio=narrative.ratio(tier),
            ports=narrative.ports(tier),
        )
    sheet.heading("Shape")
    for label, value in (narrative.shape_facts(view) | fabric_view.delivered_facts(design, sheet.currency)).items():
        sheet.labelled(label, value, "count left")


def _write_why(sheet: Sheet, plan: Plan) -> None:
    sheet.title(
        "Why this design",
        "These figures are as solved. They do not follow the inputs, because each rival is a solve of its own.",
    )
    sheet.paragraph(narrative.proof(plan))
    for title, heading, rows in (
        ("Best rivals and limits", "Against the chosen design", list(narrative.reasons_why(plan))),
        ("Parts that did not compete", "Reason", list(plan.not_offered.items())),
    ):
        if rows:
            sheet.heading(title)
            table = sheet.table({"label": Column("", "wrap"), "text": Column(heading, "wrap")})
            for label, text in rows:
                table.add(label=label, text=text)


def _write_checks(
    checks: Checks, plan: Plan, bom: LiveBom, cash: CashFlow, usage: Table, cost: Sums, power: Sums, rates: Rates
) -> tuple[Formula, Formula]:
    totals, limits, per_kw = solved(plan)[1], plan.scenario.limits, rates["watts_per_kw"]
    checks.equal("Capex by kind of part equals the BOM", cost.by_kind.total, bom.capex)
    checks.equal("Capex by tier equals the BOM", cost.by_tier.total, bom.capex)
    checks.equal("Capex by evidence equals the BOM", cost.figures["evidence"], bom.capex)
    checks.equal("TCO by kind of cost equals the present value of the cash flow", cost.figures["tco_parts"], cash.tco)
    checks.equal("Watts by kind of part equal the BOM", power.by_kind.total * per_kw, bom.watts)
    checks.equal("Watts by tier equal the BOM", power.by_tier.total * per_kw, bom.watts)
    checks.equal("Watts in the BOM equal those that the verifier counted", bom.watts, totals.network_power_w)
    checks.equal(
        "Units in the BOM equal those placed in the tiers",
        SUM(bom.table.column("installed")),
        SUM(usage.column("installed")),
    )
    tiers = [(design, name, tier) for design in designs_of(plan) for name, tier in design.switches.items()]
    chassis = sum(tier.chassis for _, _, tier in tiers)
    checks.equal("Switches in the BOM equal the design's", bom.sum_where("kind", KINDS["switch"], "installed"), chassis)
    for design, name, tier in tiers:
        switch = plan.parts.switches[tier.model]
        cages = -(-tier.downlinks // tier.links_per_down_cage) - (-tier.uplinks // (tier.links_per_up_cage or 1))
        label = f"{design.name}: " * bool(plan.other_fabrics) + f"Cages used on a full {name} are within its cages"
        checks.within(label, cages, switch.cages // switch.chips + switch.uplink_cages)
    checks.limits("", plan, bom)
    if limits.site_power is not None:
        checks.within("Site power is within its limit, W", power.figures["site"] * per_kw, limits.site_power * 1000)
    return checks.overall(), checks.unchanged(cash.tco, totals.tco)


def _write_summary(
    sheet: Sheet,
    plan: Plan,
    bom: LiveBom,
    cash: CashFlow,
    cost: Sums,
    power: Sums,
    flags: tuple[Formula, Formula],
    idle: Formula | None,
    by_fabric: dict[str, Table],
) -> None:
    years = phrases.count(plan.scenario.finance.years, "year")
    sheet.title(plan.scenario.name)
    sheet.paragraph(narrative.headline(plan), "bold wrap")
    sheet.paragraph(f"{narrative.system_line(plan)} {narrative.proof(plan)}", "note")
    sheet.row += 1
    top = sheet.row
    sheet.labelled("Capex", bom.capex, "money bold", name="capex")
    sheet.labelled(f"TCO over {years} (NPV)", cash.tco, "money bold", name="tco")
    if idle:
        sheet.labelled("Cost of idle GPU time", idle, "money", name="idle_cost")
        sheet.labelled("TCO with idle time", cash.tco + idle, "money bold", name="delivered_cost")
    sheet.labelled("Capex per GPU", cost.figures["capex_per_gpu"], "money")
    sheet.labelled("TCO per GPU-hour", cost.figures["per_gpu_hour"], "rate")
    sheet.labelled("Capex on estimated prices", cost.figures["estimated"], "percent")
    sheet.labelled("Checks", flags[0], "right")
    colour_flag(sheet, sheet.row - 1, sheet.row - 1, 1)
    beside = (
        ("Network power, kW", power.figures["network"], "decimal bold"),
        ("Site power, kW", power.figures["site"], "decimal"),
        ("Network's share of cluster capex", cost.figures.get("cost_share", "unknown"), "percent right"),
        ("Network's share of IT power", power.figures["share"], "percent"),
        ("Network carbon a year, tonnes CO2e", power.figures["carbon"], "decimal"),
        ("Inputs", flags[1], "right"),
    )
    for row, (label, value, style) in enumerate(beside, top):
        sheet.put(row, 3, label)
        sheet.put(row, 4, value, style)
    sheet.row += 1
    sheet.picture(drawings.topology(fabric_views(plan)[0]), 740)
    charts_row = sheet.row
    for key, sums, title, offset in (("capex", cost, "Capex by {}", 0), ("power", power, "Power by {}, kW", 378)):
        place = Place(charts_row, width=370, rows=11, x_offset=offset)
        if table := by_fabric.get(key):
            names, amounts = (
                table.sheet.range(row, 1, row, len(designs_of(plan))) for row in (table.header_row, table.last_row + 1)
            )
            bar_chart(sheet, title.format("fabric"), names, {key: amounts}, sums.by_kind.number_format, place)
        else:
            sums.by_kind.chart(sheet, title.format("kind of part"), place)
    others = [(design.name, design.sentence) for design in designs_of(plan)[1:]]
    sheet.remarks([*others, *fabric_view.growth_facts(plan), *fabric_view.site_facts(plan)], ())
    sheet.remarks([*award_view.order_facts(plan).items(), *narrative.reasons_why(plan)], plan.warnings)
    sheet.paragraph(
        f"{FIXED_DESIGN} Amounts are in {sheet.currency}. Made with fabric-planner {planner.__version__}.", "note"
    )
    sheet.worksheet.fit_to_pages(1, 1)
