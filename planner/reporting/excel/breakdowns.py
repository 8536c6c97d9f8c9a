"""The Cost and Power sheets: totals by kind of part and by tier, and the figures that finance asks for."""

from collections.abc import Mapping
from dataclasses import dataclass

from planner.reporting.content.fabrics import is_phased
from planner.reporting.content.listing import Column
from planner.reporting.content.tables import KINDS, TIERS
from planner.reporting.excel.assumptions import Rates
from planner.reporting.excel.bom import LiveBom
from planner.reporting.excel.book import Sheet, Table
from planner.reporting.excel.cash_flow import CashFlow
from planner.reporting.excel.charts import Place, bar_chart, money_axis
from planner.reporting.excel.formula import SUM, SUMIF, Formula, share
from planner.results.plan import Plan, gpus_of, solved

WIDTHS = [40, 18, 11, 3, 62]
_TIER_NOTE = "A tier holds its switches and the links that come up to them. Nodes holds the NICs that are bought."
_CHART_ROWS = 11


@dataclass(frozen=True)
class Breakdown:
    table: Table
    total: Formula
    number_format: str

    def chart(self, sheet: Sheet, title: str, place: Place) -> None:
        bar_chart(
            sheet, title, self.table.column("label"), {title: self.table.column("amount")}, self.number_format, place
        )


def _breakdown(sheet: Sheet, title: str, amounts: Mapping[str, Formula], unit: Column) -> Breakdown:
    sheet.heading(title)
    table = sheet.table({"label": Column(""), "amount": unit, "share": Column("Share", "percent")})
    rows = [table.add(label=label, amount=amount) for label, amount in amounts.items()]
    total = table.total(label="Total", amount=SUM(table.column("amount")))["amount"]
    for row in rows:
        row.set("share", share(row["amount"], total))
    number_format = money_axis(sheet, total.value) if unit.style == "money" else "#,##0.0"
    breakdown = Breakdown(table, total, number_format)
    chart_rows = max(_CHART_ROWS, len(rows) + 3)
    breakdown.chart(sheet, title, Place(table.header_row - 1, 4, rows=chart_rows))
    sheet.row = max(sheet.row, table.header_row + chart_rows - 2)
    return breakdown


def _by_tier(usage: Table, key: str) -> dict[str, Formula]:
    tiers = usage.column("tier")
    return {label: SUMIF(tiers, label, usage.column(key)) for label in dict.fromkeys(tiers.value)}


def write_usage(sheet: Sheet, plan: Plan, bom: LiveBom) -> Table:
    """Which tier each installed part is in. A part's spares are shared out as its installed units are."""
    sheet.heading("Parts by tier")
    columns = {"id": Column("Part", "wrap"), "tier": Column("Tier"), "installed": Column("Installed", "count")}
    columns |= {"capex": Column("Capex", "money"), "watts": Column("Watts", "count")}
    is_split = plan.other_fabrics or is_phased(plan)
    table = sheet.table(columns | ({"scope": Column("Of")} if is_split else {}))
    for use in plan.usage:
        row, lot = table.add(id=use.id, tier=TIERS[use.tier], installed=use.installed), bom.having("lot", use.lot)
        for key, source in (("capex", "total"), ("watts", "power")):
            row.set(key, lot.sum(source) * row["installed"] / lot.sum("installed"))
        if is_split:
            row.set("scope", use.fabric + f", phase {use.phase}" * is_phased(plan))
    return table


@dataclass(frozen=True)
class Sums:
    """A sheet's breakdowns and single figures, for the Summary and the Checks."""

    by_kind: Breakdown
    by_tier: Breakdown
    figures: dict[str, Formula]


def write_cost(sheet: Sheet, plan: Plan, bom: LiveBom, cash: CashFlow, usage: Table, rates: Rates) -> Sums:
    (design, totals, _), money = solved(plan), Column("Amount", "money")
    sheet.title("Cost", _TIER_NOTE)
    kinds = [KINDS[line.category] for line in plan.lines if not line.billed_yearly]
    by_kind = _breakdown(sheet, "Capex by kind of part", {kind: bom.sum_where("kind", kind) for kind in kinds}, money)
    by_tier = _breakdown(sheet, "Capex by tier", _by_tier(usage, "capex"), money)
    second_page = sheet.row + 1
    present_values = {"Capex": bom.sum(bom.present_key)} | cash.present_values
    figures = {"tco_parts": _breakdown(sheet, "TCO by kind of cost, at present value", present_values, money).total}
    evidence = {label.capitalize(): bom.sum_where("evidence", label) for label in ("quoted", "reported", "estimate")}
    by_evidence = _breakdown(sheet, "Capex by evidence for the price", evidence, money)
    figures |= {"evidence": by_evidence.total, "estimated": sheet.cell(by_evidence.table.last_row, 2)}

    sheet.worksheet.set_h_pagebreaks([second_page])
    sheet.heading("For scale")
    gpus = sheet.labelled("GPUs", gpus_of(plan), "count", name="gpus")
    figures["capex_per_gpu"] = sheet.labelled("Capex per GPU", bom.capex / gpus, "money")
    sheet.labelled("TCO per GPU", cash.tco / gpus, "money")
    gpu_hours = cash.gpu_years * rates["hours_per_year"] * rates["utilisation"]
    figures["per_gpu_hour"] = sheet.labelled("TCO per GPU-hour", cash.tco / gpu_hours, "rate")
    if totals.systems_price is not None:
        evidence_of_system = plan.parts.systems[design.system].price_evidence
        systems = sheet.labelled(
            f"GPU systems, not in capex ({evidence_of_system})",
            totals.systems_price,
            "money input",
            name="systems_price",
        )
        figures["cost_share"] = sheet.labelled(
            "Network's share of cluster capex", share(bom.capex, bom.capex + systems), "percent"
        )
    return Sums(by_kind, by_tier, figures)


def write_power(sheet: Sheet, plan: Plan, bom: LiveBom, usage: Table, rates: Rates) -> Sums:
    totals, per_kw, unit = solved(plan)[1], rates["watts_per_kw"], Column("kW", "decimal")
    sheet.title(
        "Power",
        f"Typical IT load: switches before their optics, plus every module, active cable end and bought NIC. {_TIER_NOTE}",
    )
    kinds = [KINDS[line.category] for line in plan.lines if line.unit_power_w] or [KINDS["switch"]]
    by_kind = _breakdown(
        sheet,
        "Power by kind of part, kW",
        {kind: bom.sum_where("kind", kind, "power") / per_kw for kind in kinds},
        unit,
    )
    by_tier = _breakdown(
        sheet, "Power by tier, kW", {tier: watts / per_kw for tier, watts in _by_tier(usage, "watts").items()}, unit
    )

    sheet.heading("Site, energy and carbon")
    network = sheet.labelled("Network power, typical, kW", bom.watts / per_kw, "decimal", name="network_power_kw")
    sheet.labelled("Network power, nameplate, kW", totals.nameplate_power_w / 1000, "decimal")
    nodes = sheet.labelled("Nodes, kW", totals.node_power_w / 1000, "decimal")
    figures = {
        "network": network,
        "site": sheet.labelled("Site power, kW", (nodes + network) * rates["pue"], "decimal", name="site_power_kw"),
    }
    figures["share"] = sheet.labelled("Network's share of IT power", network / (network + nodes), "percent")
    energy = sheet.labelled("Network energy a year, kWh", network * rates["pue"] * rates["hours_per_year"], "count")
    figures["carbon"] = sheet.labelled(
        "Network carbon a year, tonnes CO2e", energy * rates["grid_carbon"] / rates["grams_per_tonne"], "decimal"
    )
    sheet.worksheet.fit_to_pages(1, 1)
    return Sums(by_kind, by_tier, figures)
