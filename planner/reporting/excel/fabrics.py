"""The Networks and Phases sheets: every breakdown by fabric, and what each phase buys."""

from collections.abc import Callable, Mapping
from functools import reduce

from planner.reporting.content import fabrics as fabric_view
from planner.reporting.content import tables
from planner.reporting.content.listing import Column
from planner.reporting.excel.assumptions import Rates
from planner.reporting.excel.bom import LiveBom
from planner.reporting.excel.book import Book, Sheet, Table
from planner.reporting.excel.cash_flow import CashFlow
from planner.reporting.excel.formula import SUM, Formula
from planner.results.plan import Plan, designs_of


def networks_sheet(book: Book, plan: Plan) -> Sheet | None:
    return (
        book.sheet("Networks", [24, *[17] * (len(designs_of(plan)) + 1)], len(plan.other_fabrics) > 4)
        if plan.other_fabrics
        else None
    )


def _matrix(
    sheet: Sheet, title: str, style: str, names: list[str], amounts: Callable[[str], Mapping[str, Formula]]
) -> Table:
    """A column for each fabric, and a last one for all. Its last row holds the totals."""
    sheet.heading(title)
    columns = {str(index): Column(name, style) for index, name in enumerate(names)}
    table = sheet.table({"label": Column("")} | columns | {"all": Column("All", style)})
    own = [amounts(name) for name in names]
    for label in own[0]:
        row = table.add("", label=label, **{key: each[label] for key, each in zip(columns, own, strict=True)})
        row.set("all", SUM(sheet.range(row.row, 1, row.row, len(names))))
    table.total(label="Total", **{key: SUM(table.column(key)) for key in (*columns, "all")})
    return table


def write_networks(
    sheet: Sheet, plan: Plan, bom: LiveBom, cash: CashFlow, usage: Table, rates: Rates
) -> dict[str, Table]:
    names, per_kw = [design.name for design in designs_of(plan)], rates["watts_per_kw"]
    kinds, recurring = tables.capex_kinds(plan).values(), tables.recurring_kinds(plan)
    powered = dict.fromkeys(tables.KINDS[line.category] for line in plan.lines if line.unit_power_w) or [
        tables.KINDS["switch"]
    ]
    sheet.title("Networks", "Each fabric has its own spares. The budgets cover them all.")

    def by_tier(name: str, key: str) -> dict[str, Formula]:
        cells: dict[str, list[Formula]] = {tables.TIERS[use.tier]: [] for use in plan.usage if use.tier != "staff"}
        for row, use in enumerate(plan.usage, usage.header_row + 1):
            if use.fabric == name and use.tier != "staff":
                cells[tables.TIERS[use.tier]].append(usage.column(key, row, row))
        return {tier: SUM(*own) for tier, own in cells.items()}

    def tco(name: str) -> dict[str, Formula]:
        own = bom.having("fabric", name)
        years = sorted({line.year for line, _ in own.rows})
        costs = [(own.having("year", year).yearly_costs(rates, recurring), cash.annuity_after(year)) for year in years]
        running = {
            label: reduce(Formula.__add__, (each[label] * annuity for each, annuity in costs))
            for label in recurring.values()
        }
        return {"Capex": own.sum(bom.present_key)} | running

    def by_kind(name: str) -> dict[str, Formula]:
        return {kind: bom.having("fabric", name).sum_where("kind", kind) for kind in kinds}

    def kilowatts(name: str) -> dict[str, Formula]:
        return {kind: bom.having("fabric", name).sum_where("kind", kind, "power") / per_kw for kind in powered}

    matrices = {
        "capex": _matrix(sheet, "Capex by kind of part", "money", names, by_kind),
        "tco": _matrix(sheet, "TCO by kind of cost, at present value", "money", names, tco),
        "power": _matrix(sheet, "Power by kind of part, kW", "decimal", names, kilowatts),
    }
    _matrix(sheet, "Capex by tier", "money", names, lambda name: by_tier(name, "capex"))
    _matrix(
        sheet,
        "Power by tier, kW",
        "decimal",
        names,
        lambda name: {tier: watts / per_kw for tier, watts in by_tier(name, "watts").items()},
    )
    sheet.worksheet.fit_to_pages(1, 1)
    return matrices


def phases_sheet(book: Book, plan: Plan) -> Sheet | None:
    return book.sheet("Phases", [22, *[11] * 6, 16, 13]) if fabric_view.is_phased(plan) else None


def write_phases(sheet: Sheet, plan: Plan, bom: LiveBom, rates: Rates) -> Formula:
    """Gives the capex over all phases."""
    sheet.title(
        "Phases", "Switch counts are what stands in the back end by then. Filter the BOM sheet by phase for each order."
    )
    listing, capex = fabric_view.phases(plan), []
    _, rows = sheet.listing(listing)
    for phase, row in enumerate(rows, 1):
        capex.append(row.set(str(listing.headings.index("Capex")), bom.having("phase", phase).capex))
        row.set(
            str(listing.headings.index("Network kW")),
            bom.having("phase", *range(phase + 1)).watts / rates["watts_per_kw"],
        )
    sheet.row += 1
    sheet.remarks(fabric_view.growth_facts(plan), ())
    return SUM(*capex)
