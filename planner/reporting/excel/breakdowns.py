"""The Cost, Power and Networks sheets: the same breakdowns, of the whole plan and of each fabric."""

from collections.abc import Mapping

from planner import phrases
from planner.reporting.content import change
from planner.reporting.content.assumptions import PRICE_EVIDENCE
from planner.reporting.content.blocks import Column
from planner.reporting.content.costs import KINDS, TIERS, capex_kinds, gpu_noun, recurring_kinds
from planner.reporting.content.price_range import as_solved, range_facts
from planner.reporting.content.scope import NETWORK_ONLY, WHOLE_CLUSTER
from planner.reporting.excel.book import Book, LiveSheet, LiveTable
from planner.reporting.excel.checks import Checks
from planner.reporting.excel.formula import SUM, Formula, share, total_of
from planner.reporting.excel.live_bom import Selection
from planner.reporting.excel.live_plan import LivePlan
from planner.reporting.excel.paper import width_left
from planner.results.plan import Usage, designs_of, gpus_of, new_gpus_of, solved

_CAPEX, _POWER = "Capex by kind of part", "Power by kind of part, kW"
_CAPEX_BY_TIER, _POWER_BY_TIER = "Capex by tier", "Power by tier, kW"
_TCO, _EVIDENCE = "TCO by kind of cost, at present value", "Capex by evidence for the price"
_WIDTHS = [36, 15, 9, 40]
_TIER_NOTE = "A tier holds its switches and the links that come up to them. Nodes holds the NICs that are bought."
_LOAD_NOTE = "Typical IT load: switches before their optics, plus every transceiver, active cable end and bought NIC."
_NETWORKS_NOTE = "Each fabric has its own spares, and all draw on the same orders. The budgets cover them all."
_UNPOWERED = "support", "order"
_BAR_COLUMN, _BAR_COLOUR = 3, "#8FB3DF"


def _style(title: str) -> str:
    return "decimal" if title in (_POWER, _POWER_BY_TIER) else "money"


def _breakdowns(live: LivePlan, usage: Selection[Usage], fabric: str | None = None) -> dict[str, dict[str, Formula]]:
    """The breakdowns by title, for one fabric or for all."""
    bom, running = live.bom, live.present_values
    bought = {line.lot for line in live.plan.lines if line.is_capex}
    tiers = [TIERS[use.tier] for use in live.plan.usage if use.tier not in _UNPOWERED]
    paid_for = [TIERS[use.tier] for use in live.plan.usage if use.tier in _UNPOWERED and use.lot in bought]
    powered = [KINDS[line.category] for line in live.plan.lines if line.unit_power_w] or [KINDS["switch"]]
    if fabric:
        bom, usage, kinds = bom.having("fabric", fabric), usage.having("fabric", fabric), recurring_kinds(live.plan)
        # Costs change only in some years, so each run of equal years is worked out once.
        starts = sorted({1, *bom.years_of_change(live.plan.scenario.finance.years)})
        years, costs = live.discounted, []
        for first, after in zip(starts, [*starts[1:], len(years.rows)], strict=True):
            annuity = SUM(years.column("factor", years.rows[first].row, years.rows[after - 1].row))
            costs.append((bom.yearly_costs(first, live.rates, kinds), annuity))
        running = {kind: total_of([own[kind] * annuity for own, annuity in costs]) for kind in kinds.values()}
        running |= live.financing.present(bom, total_of(list(running.values()))) if live.financing else {}
    return {
        _CAPEX: {kind: bom.sum_where("kind", kind) for kind in capex_kinds(live.plan).values()},
        _TCO: {"Capex": bom.sum(bom.present_key)} | running,
        _POWER: {kind: live.kilowatts(bom.sum_where("kind", kind, "power")) for kind in dict.fromkeys(powered)},
        _CAPEX_BY_TIER: {tier: usage.sum_where("tier", tier, "total") for tier in dict.fromkeys(tiers + paid_for)},
        _POWER_BY_TIER: {tier: live.kilowatts(usage.sum_where("tier", tier, "power")) for tier in dict.fromkeys(tiers)},
    }


def _write_shares(sheet: LiveSheet, title: str, amounts: Mapping[str, Formula]) -> LiveTable:
    """Beside each share is a bar or, for a kind of evidence, what it means."""
    sheet.heading(title)
    style, more = _style(title), [Column("Share", "percent"), Column("", "wrap note")]
    table = sheet.side_by_side({"Amount" if style == "money" else "kW": amounts}, style, *more)
    for row in table.rows:
        portion = row.set(2, share(row[1], table.totals[1]))
        if title == _EVIDENCE:
            row.set(_BAR_COLUMN, PRICE_EVIDENCE[row[0].value.lower()])
        else:
            row.set(_BAR_COLUMN, portion, "percent")
    if title != _EVIDENCE:
        bars = {"type": "data_bar", "bar_color": _BAR_COLOUR, "bar_only": True}
        bars |= {"min_type": "num", "min_value": 0, "max_type": "num", "max_value": 1}
        sheet.worksheet.conditional_format(table.header_row + 1, _BAR_COLUMN, table.last_row, _BAR_COLUMN, bars)
    return table


def write_cost_and_power(book: Book, live: LivePlan, usage: Selection[Usage], checks: Checks) -> None:
    cost, bom = book.sheet("Cost", _WIDTHS, NETWORK_ONLY), live.bom
    power = book.sheet("Power", _WIDTHS, f"{_LOAD_NOTE} {_TIER_NOTE}")
    _write_key_figures(cost, live)
    _write_site(power, live)
    in_use = {line.evidence for line in live.plan.lines if line.is_capex} | {"quoted"}
    evidence = {kind.capitalize(): bom.sum_where("evidence", kind) for kind in PRICE_EVIDENCE if kind in in_use}
    amounts, tables = _breakdowns(live, usage) | {_EVIDENCE: evidence}, {}
    for title in (_EVIDENCE, _CAPEX, _TCO, _CAPEX_BY_TIER, _POWER, _POWER_BY_TIER):
        tables[title] = _write_shares(cost if _style(title) == "money" else power, title, amounts[title])
    cost.paragraph(_TIER_NOTE, "note")
    for title in (_CAPEX, _CAPEX_BY_TIER, _EVIDENCE):
        checks.equal(f"{title} equals the BOM", tables[title].totals[1], bom.capex)
    checks.equal("TCO by kind of cost equals the present value of the cash flow", tables[_TCO].totals[1], live.tco)
    for title, by in ((_POWER, "kind of part"), (_POWER_BY_TIER, "tier")):
        checks.equal(f"Watts by {by} equal the BOM", tables[title].totals[1] * live.rates["watts_per_kw"], bom.watts)


def _write_key_figures(sheet: LiveSheet, live: LivePlan) -> None:
    (design, totals, _), line = solved(live.plan), sheet.labelled
    years = phrases.count(live.plan.scenario.finance.years, "year")
    capex = line("Capex", live.bom.capex, "money bold", "What the orders add up to", "capex")
    tco = line(f"TCO over {years} (NPV)", live.tco, "money bold", "To buy and run, at present value", "tco")
    if totals.existing_tco is not None:
        line("Of that, to run what exists", totals.existing_tco, "money", "As solved")
    if live.idle:
        line("Cost of idle GPU time", live.idle, "money", "Not cash. See the Delivery sheet", "idle_cost")
        line("TCO with idle time", tco + live.idle, "money bold", name="delivered_cost")
    line("Capex that is quoted", live.quoted_share, "percent", name="quoted_share")
    gpus = line("GPUs", gpus_of(live.plan), "count", name="gpus")
    bought = line("Of them new", new_gpus_of(live.plan), "count") if design.before.gpus else gpus
    line(f"Capex per {gpu_noun(live.plan)}", capex / bought, "money", name="capex_per_gpu")
    line("TCO per GPU", tco / gpus, "money")
    line("TCO per GPU-hour", tco / live.gpu_hours, "rate", name="tco_per_gpu_hour")
    if totals.systems_price is not None:
        systems = line("GPU systems, not in capex", totals.systems_price, "money input", "An estimate", "systems_price")
        whole = line(WHOLE_CLUSTER, capex + systems, "money", name="cluster_capex")
        line("Network's share of cluster capex", share(capex, whole), "percent", name="share_of_capex")
    sheet.facts([*as_solved(change.facts(live.plan)), *as_solved(range_facts(totals, sheet.currency))])


def _write_site(sheet: LiveSheet, live: LivePlan) -> None:
    totals, line, rates = solved(live.plan)[1], sheet.labelled, live.rates
    network = line("Network power, typical, kW", live.kilowatts(live.bom.watts), "decimal", name="network_power_kw")
    if totals.existing_power_w is not None:
        line("Of that, what exists, kW", totals.existing_power_w / 1000, "decimal")
    line("Network power, nameplate, kW", totals.nameplate_power_w / 1000, "decimal")
    nodes = line("Nodes, kW", totals.node_power_w / 1000, "decimal")
    line("Site power, kW", (nodes + network) * rates["pue"], "decimal", name="site_power_kw")
    line("Network's share of IT power", network / (network + nodes), "percent", name="share_of_power")
    energy = line("Network energy a year, kWh", network * rates["pue"] * rates["hours_per_year"], "count")
    carbon = energy * rates["grid_carbon"] / rates["grams_per_tonne"]
    line("Network carbon a year, tonnes CO2e", carbon, "decimal", name="carbon_tonnes")


def write_networks(book: Book, live: LivePlan, usage: Selection[Usage], checks: Checks) -> None:
    """Each breakdown has a column for each fabric and a last one for all."""
    names = dict.fromkeys(
        [*(design.name for design in designs_of(live.plan)), *(line.fabric for line in live.plan.lines)]
    )
    fabrics = {name: _breakdowns(live, usage, name) for name in names}
    count, tables = len(fabrics), {}
    width = min(13.5, max(11, width_left([20, *[0] * (count + 1)]) / (count + 1)))
    sheet = book.sheet("Networks", [20, *[width] * (count + 1)], _NETWORKS_NOTE, title="Cost and power by network")
    for title in (_CAPEX, _TCO, _POWER, _CAPEX_BY_TIER, _POWER_BY_TIER):
        sheet.heading(title)
        amounts = {name: own[title] for name, own in fabrics.items()}
        table = tables[title] = sheet.side_by_side(amounts, _style(title), Column("All", _style(title)))
        for row in (*table.rows, table.totals):
            row.set(count + 1, SUM(table.across(count, row)))
    checks.equal("Capex by fabric equals the BOM", tables[_CAPEX].totals[count + 1], live.bom.capex)
    checks.equal("TCO by fabric equals the cash flow", tables[_TCO].totals[count + 1], live.tco)
