"""The Cables sheet: the BOM, summed by cable."""

from itertools import groupby
from operator import attrgetter

from planner.reporting.content.blocks import Column
from planner.reporting.content.narrative import cable_ends
from planner.reporting.excel.book import Book
from planner.reporting.excel.formula import SUM
from planner.reporting.excel.live_bom import LiveBom
from planner.results.plan import Plan

_CABLE_COLUMNS = {
    "kind": Column("Type"),
    "ends": Column("Ends", "wrap"),
    "id": Column("Catalog id", "wrap"),
    "length": Column("Length, m", "number"),
    "installed": Column("Installed", "count"),
    "metres": Column("Installed, m", "count"),
    "ordered": Column("Ordered", "count"),
}
_SUMMED = "installed", "metres", "ordered"
_CABLES_NOTE = "A splitter counts once, at its stock length. Orders follow the BOM, with spares and packs."


def write_cables(book: Book, plan: Plan, bom: LiveBom) -> None:
    """Totals by type and length, over all fabrics and phases."""
    sheet = book.sheet("Cables", [14, 28, 22, 7.5, 8.5, 10, 8.5], _CABLES_NOTE)
    used = {line.id for line in plan.lines if line.category == "cable"}
    cables = sorted((plan.parts.cables[key] for key in used), key=attrgetter("kind", "length_m", "id"))
    table, subtotals = sheet.table(_CABLE_COLUMNS), []
    for kind, own in groupby(cables, attrgetter("kind")):
        first = sheet.row
        for cable in own:
            name = kind if cable.is_fibre or kind == "twisted-pair" else kind.upper()
            row = table.add(kind=name, ends=cable_ends(cable), id=cable.id, length=cable.length_m)
            row.set("metres", row.set("installed", bom.sum_where("id", cable.id, "installed")) * row["length"])
            row.set("ordered", bom.sum_where("id", cable.id, "ordered"))
        sums = {key: SUM(table.column(key, first)) for key in _SUMMED}
        subtotals.append(table.total(kind=f"All {name}", **sums))
        sheet.end_row(8)
    table.total(kind="Total", **{key: SUM(*(row[key] for row in subtotals)) for key in _SUMMED})
