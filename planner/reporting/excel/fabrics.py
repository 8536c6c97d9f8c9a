"""The Topology and Phases sheets: what each fabric is made of, and what each phase buys."""

from collections.abc import Mapping
from operator import itemgetter

from planner.reporting.content import extension, fabrics, failures
from planner.reporting.content.blocks import Column
from planner.reporting.content.costs import TIERS
from planner.reporting.excel.book import Book, LiveSheet
from planner.reporting.excel.checks import Checks
from planner.reporting.excel.formula import SUM, share
from planner.reporting.excel.live_bom import Selection
from planner.reporting.excel.live_plan import LivePlan
from planner.reporting.pictures import drawings
from planner.results.design import Design
from planner.results.network import cages_of
from planner.results.plan import Usage
from planner.results.views import fabric_views

_AS_SOLVED = "These figures are as solved, and do not follow the inputs. Spares include surplus units."
_PHASES_NOTE = "Switch counts are what the back end has by then. Filter the BOM sheet by phase for each order."


def write_topology(book: Book, live: LivePlan, checks: Checks) -> Selection[Usage]:
    """Gives the parts by tier."""
    sheet, plan, chassis = book.sheet("Topology", [27, 9, 13, 11, 18, 10, 10]), live.plan, 0
    for view in fabric_views(plan):
        design, whose = view.design, ""
        if len(plan.fabrics) > 1:
            sheet.heading(design.name)
            whose = f"{design.name}: "
        sheet.paragraph(design.sentence, "note")
        sheet.picture(drawings.topology(view, sheet.width_px))
        if design.tiers:
            _write_switches(sheet, design)
        _write_shape(sheet, fabrics.shape_facts(view) | fabrics.delivered_facts(design, sheet.currency))
        for name, tier in design.switches.items():
            switch, chassis = plan.parts.switches[tier.model], chassis + tier.chassis
            used = -(-tier.downlinks // tier.links_per_down_cage) - (-tier.uplinks // (tier.links_per_up_cage or 1))
            checks.within(f"{whose}Cages used on a full {name} are within its cages", used, cages_of(switch))
    checks.equal("Switches in the BOM equal the design's", live.switches, chassis)
    sheet.facts(fabrics.site_facts(plan))
    for listing in extension.listings(plan):
        sheet.heading(listing.title)
        sheet.listing(listing)
    for listing in failures.listings(plan):
        sheet.heading(listing.title)
        sheet.listing(listing)
    if plan.failures and plan.failures.by_kind:
        sheet.paragraph(_AS_SOLVED, "note")
    usage = _write_usage(sheet, live)
    checks.equal("Units in the BOM equal those placed in the tiers", live.bom.sum("installed"), usage.sum("installed"))
    return usage


def _write_switches(sheet: LiveSheet, design: Design) -> None:
    """The model comes first, where the sheet has room for its name."""
    listing = fabrics.switches(design)
    in_order = itemgetter(2, 1, 0, *range(3, len(listing.columns)))
    table = sheet.table(list(in_order(listing.columns)))
    for row in listing.rows:
        table.add(*in_order(row))
    sheet.end_row(8)


def _write_shape(sheet: LiveSheet, facts: Mapping[str, str | int]) -> None:
    """Counts go two to a row, and sentences have a row each."""
    counts = [(label, value) for label, value in facts.items() if isinstance(value, int)]
    # The right half has more room for its labels.
    counts.sort(key=lambda count: len(count[0]) > sheet.widths[0])
    half = (len(counts) + 1) // 2
    for row, (label, count) in enumerate(counts[half:], sheet.row):
        sheet.put(row, 2, label, "inset")
        sheet.put(row, 5, count, "count left")
    for label, count in counts[:half]:
        sheet.labelled(label, count, "count left")
    sheet.facts(((label, value) for label, value in facts.items() if isinstance(value, str)), "wrap")


def _write_usage(sheet: LiveSheet, live: LivePlan) -> Selection[Usage]:
    """A part's spares are shared out as its installed units are."""
    sheet.for_the_screen("Parts by tier")
    columns = {
        "id": Column("Part", "wrap"),
        "installed": Column("Installed", "count"),
        "total": Column("Capex", "money"),
    }
    columns |= {"power": Column("Watts", "count"), "tier": Column("Tier", "wrap")}
    is_phased = fabrics.is_phased(live.plan)
    is_split = is_phased or len(live.plan.fabrics) > 1
    columns |= {"scope": Column("Of", "wrap")} if is_split else {}
    table = sheet.table(
        columns | ({"standing": Column("Existing", "count")} if live.plan.scenario.standing.files else {})
    )
    for use in live.plan.usage:
        row, lot = table.add(use.id, use.installed, tier=TIERS[use.tier]), live.bom.having("lot", use.lot)
        if not lot.rows[0][0].is_part:
            row.set("installed", lot.sum("installed"))
        row.set("power", lot.sum("power") * share(row["installed"], lot.sum("installed")))
        new, all_new = row["installed"], lot.sum("installed")
        if any(line.standing for line, _ in lot.rows):
            new, all_new = new - row.set("standing", use.standing), all_new - lot.sum("standing")
        row.set("total", lot.sum("total") * share(new, all_new))
        if is_split:
            row.set("scope", use.fabric + f", phase {use.phase}" * is_phased)
    return Selection(table, list(zip(live.plan.usage, table.rows, strict=True)), {})


def write_phases(book: Book, live: LivePlan, checks: Checks) -> None:
    sheet, listing = book.sheet("Phases", [20, 6, *[8] * 5, 15, 10], _PHASES_NOTE), fabrics.phases(live.plan)
    table, (capex, power) = sheet.listing(listing), map(listing.headings.index, ("Capex", "Network kW"))
    for phase, row in enumerate(table.rows, 1):
        row.set(capex, live.bom.having("phase", phase).capex)
        row.set(power, live.kilowatts(live.bom.having("phase", *range(phase + 1)).watts))
    sheet.row += 1
    sheet.facts(fabrics.growth_facts(live.plan))
    checks.equal("Capex by phase equals the BOM", SUM(table.column(capex)), live.bom.capex)
