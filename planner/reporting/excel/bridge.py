"""The Bridge sheet: how the best option's TCO becomes each other option's."""

from collections.abc import Mapping

from planner.reporting.content.blocks import Column
from planner.reporting.content.comparison import bridge_title
from planner.reporting.content.costs import capex_kinds
from planner.reporting.excel.book import Book, LiveSheet, LiveTable
from planner.reporting.excel.charts import Place, Waterfall, waterfall_chart
from planner.reporting.excel.formula import MAX, MIN
from planner.reporting.excel.live_plan import LivePlan
from planner.reporting.pictures.scene import option_colour

_NOTE = "Present values by kind of cost, and how the best option's TCO becomes each other option's."
_WORKINGS = "Running total", "Bar starts at", "TCO", "More", "Less"
_ONE_LINE = 20


def write_bridge(book: Book, lives: list[LivePlan], baselines: Mapping[int, LivePlan]) -> LiveTable:
    """Gives the options' TCO by kind of cost. ``baselines`` has what each option is set against, by its number."""
    widths = [26, *[14] * max(len(lives), len(_WORKINGS))]
    sheet = book.sheet("Bridge", widths, _NOTE)
    sheet.heading("TCO by kind of cost")
    amounts, bought = {}, capex_kinds(*(live.plan for live in lives)).values()
    running = dict.fromkeys(kind for live in lives for kind in live.present_values)
    for live in lives:
        own = {kind: live.bom.sum_where("kind", kind, live.bom.present_key) for kind in bought} | live.present_values
        amounts[live.name] = {kind: live.money(own[kind]) if kind in own else 0 for kind in (*bought, *running)}
    kinds = sheet.side_by_side(amounts, "money", total="TCO")
    for live in lives:
        kinds.paint(option_colour(live.number), live.number)
    charts = []
    for best in lives:
        others = [live for live in lives if baselines[live.number] is best and live is not best]
        if not others:
            continue
        sheet.heading(f"From {best.name} to {'each other option' if len(others) > 1 else others[0].name}")
        start = {f"TCO of {best.name}": kinds.totals[best.number]}
        extra = {
            live.name: start | {row[0].value: row[live.number] - row[best.number] for row in kinds.rows}
            for live in others
        }
        steps = sheet.side_by_side(extra, "money", total="TCO of the option")
        # An axis drops every other label unless each bar has room for a name that wraps.
        has_long_name = any(len(live.name) > _ONE_LINE for live in (best, *others))
        height = len(steps.rows) * (4 if has_long_name else 3) // 2 + 6
        sheet.row += 1
        for column, live in enumerate(others, 1):
            steps.paint(option_colour(live.number), column)
            charts.append((steps, column, live, Place(sheet, sheet.row, width=sheet.width_px, rows=height)))
            sheet.row += height
    if charts:
        sheet.for_the_screen("Workings of the charts")
        for steps, column, live, place in charts:
            waterfall_chart(_write_workings(sheet, steps, column, baselines[live.number], live), place)
    return kinds


def _write_workings(sheet: LiveSheet, steps: LiveTable, column: int, winner: LivePlan, other: LivePlan) -> Waterfall:
    title = bridge_title(winner.name, other.name)
    sheet.heading(title)
    table = sheet.table([Column("", "wrap"), *(Column(heading, "money") for heading in _WORKINGS)])
    first, *changes = steps.rows
    before = table.add(winner.name, first[column], None, first[column])[1]
    for change in changes:
        row = table.add(change[0].value, before + change[column])
        row.set(2, MAX(0, MIN(before, row[1])))
        row.set(4, MAX(0, change[column]))
        row.set(5, MAX(0, 0 - change[column]))
        before = row[1]
    table.add(other.name, before, None, before)
    colours = option_colour(winner.number), option_colour(other.number)
    return Waterfall(
        title, table.column(0), table.column(2), table.column(3), table.column(4), table.column(5), colours
    )
