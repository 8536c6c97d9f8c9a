"""``comparison.xlsx``: several plans as one live cost model, on shared assumptions."""

from collections.abc import Callable
from pathlib import Path

from planner.reporting.content import award, comparison, narrative
from planner.reporting.content.blocks import Column
from planner.reporting.content.costs import capex_kinds
from planner.reporting.excel.assumptions import FIXED_DESIGN
from planner.reporting.excel.book import Book, LiveRow, LiveSheet, LiveTable, Value, open_book
from planner.reporting.excel.charts import Place, bar_chart, line_chart
from planner.reporting.excel.checks import Checks, show_flags
from planner.reporting.excel.formula import INDEX, MATCH, MIN
from planner.reporting.excel.live_plan import LivePlan, write_live_plans
from planner.results.comparison import Comparison
from planner.results.plan import gpus_of, solved

_FIRST_SHEETS = "Summary", "Bridge", "BOM differences", "Cumulative cost", "Delivery", "Beyond cost", "Cash flow"
_WHERE_INPUTS_ARE = "They are on the Assumptions and BOM sheets."
_GENERAL_NOTES = "General notes from the catalog's technologies table. Check them with your suppliers."


def write_comparison_workbook(compared: Comparison, path: Path) -> None:
    with open_book(path, compared.title, compared.currency) as book:
        exchange_rates = {option.name: compared.exchange_rate(option) for option in compared.options}
        lives, checks = write_live_plans(book, dict(compared.ranking), exchange_rates), Checks(book)
        kinds, spend = _write_bridge(book, lives), _write_differences(book, compared, lives)
        for live in lives:
            tco, capex = live.money(live.tco), live.money(live.bom.capex)
            checks.equal(f"{live.name}: TCO by kind equals the cash flow", kinds.totals[live.number], tco)
            checks.equal(f"{live.name}: Spend by part equals the BOM", spend[f"capex {live.number}"], capex)
        checks.finish(lives)
        if beyond := comparison.beyond_cost(compared):
            widths = [22, *[48] * (len(beyond.columns) - 1)]
            book.sheet("Beyond cost", widths, _GENERAL_NOTES, title=beyond.title).listing(beyond)
        summary = _write_summary(book, compared, lives, kinds)
        _write_cumulative(book, compared, lives, summary)
        summary.paragraph(f"{FIXED_DESIGN} {_WHERE_INPUTS_ARE} Amounts are in {book.currency}.", "note")
        summary.paginate()
        book.arrange(*_FIRST_SHEETS, "Financing", *(f"BOM {live.number}" for live in lives), "Assumptions", "Checks")


def _write_bridge(book: Book, lives: list[LivePlan]) -> LiveTable:
    """Gives the options' TCO by kind of cost."""
    note = "Present values by kind of cost, and how the winner's TCO becomes each other option's."
    sheet, (winner, *others) = book.sheet("Bridge", [30, *[20] * max(len(lives), 4)], note, landscape=False), lives
    sheet.heading("TCO by kind of cost")
    amounts, bought = {}, capex_kinds(*(live.plan for live in lives)).values()
    for live in lives:
        own = {kind: live.bom.sum_where("kind", kind, live.bom.present_key) for kind in bought}
        amounts[live.name] = {kind: live.money(cost) for kind, cost in (own | live.present_values).items()}
    kinds = sheet.side_by_side(amounts, "money", total="TCO")
    if others:
        sheet.heading(f"From {winner.name} to each other option")
        start = {f"TCO of {winner.name}": kinds.totals[1]}
        extra = {live.name: start | {row[0].value: row[live.number] - row[1] for row in kinds.rows} for live in others}
        steps = sheet.side_by_side(extra, "money", total="TCO of the option")
        labels, *columns = (steps.column(key, steps.rows[1].row) for key in steps.columns)
        place = Place(sheet, sheet.row + 1, width=780, rows=14 + 3 * len(others))
        bar_chart(f"Extra cost over {winner.name}", labels, dict(zip(extra, columns, strict=True)), "money", place)
    sheet.worksheet.fit_to_pages(1, 1)
    return kinds


def _write_differences(book: Book, compared: Comparison, lives: list[LivePlan]) -> LiveRow:
    """Gives the row of totals."""
    note = f"Units ordered and capex for each part. Extra capex is against {lives[0].name}."
    sheet, (winner, *others) = book.sheet("BOM differences", [24, 50, *[19] * (3 * len(lives))], note), lives
    columns = {"id": Column("Catalog id", "wrap"), "description": Column("Description", "wrap")}
    columns |= {f"ordered {live.number}": Column(f"Ordered: {live.name}", "count") for live in lives}
    money = {f"capex {live.number}": Column(f"Capex: {live.name}", "money") for live in lives}
    money |= {f"extra {live.number}": Column(f"Extra capex: {live.name}", "money") for live in others}
    table = sheet.table(columns | money)
    for part, description in comparison.parts_compared(compared).items():
        row = table.add(part, description)
        for live in lives:
            own = live.bom.having("id", part)
            row.set(f"ordered {live.number}", own.sum("ordered") if own.rows else 0)
            capex = row.set(f"capex {live.number}", live.money(own.capex) if own.rows else 0)
            if live is not winner:
                row.set(f"extra {live.number}", capex - row["capex 1"])
    table.as_list()
    return table.sum_up(*money)


def _write_cumulative(book: Book, compared: Comparison, lives: list[LivePlan], summary: LiveSheet) -> None:
    """Its chart goes on the summary too."""
    title, listing, series = comparison.cumulative_cost(compared)
    note = "Present value spent by the end of each year. Year 0 is day one."
    sheet = book.sheet("Cumulative cost", [8, *[20] * max(len(lives), 5)], note)
    table = sheet.listing(listing)
    for live in lives:
        for row, year in zip(table.rows, live.cash.rows, strict=False):
            row.set(live.number, live.money(year["cumulative"]))
    line_chart(title, table, series, Place(sheet, sheet.row + 1, width=760, rows=18))
    line_chart(title, table, series, Place(summary, summary.row, width=summary.width_px, rows=14))


def _write_summary(book: Book, compared: Comparison, lives: list[LivePlan], kinds: LiveTable) -> LiveSheet:
    count = len(compared.entries)
    sheet = book.sheet("Summary", [30, *[max(22, 80 / count)] * count], title=compared.title, landscape=count > 4)
    leading, notices = narrative.leading_and_rest(comparison.notices(compared))
    sheet.notices(leading)
    sheet.paragraph(f"As solved: {comparison.verdict(compared)}", "bold wrap")
    sheet.row += 1
    _write_figures(sheet, compared, lives)
    show_flags(sheet)
    sheet.facts(comparison.break_evens(compared).rows)
    sheet.notices(notices)
    series = {live.name: kinds.column(live.number) for live in lives}
    place = Place(sheet, sheet.row + 1, width=sheet.width_px, rows=14 + 2 * len(lives))
    bar_chart("TCO by kind of cost", kinds.column(0), series, "money", place)
    return sheet


def _write_figures(sheet: LiveSheet, compared: Comparison, lives: list[LivePlan]) -> None:
    excluded = (Column(entry.name, "wrap right") for entry in compared.excluded)
    table = sheet.table([Column(""), *(Column(live.name, "money") for live in lives), *excluded])

    def add(label: str, style: str, read: Callable[[LivePlan], Value], name: str = "") -> LiveRow:
        row = table.add(label)
        for live in lives:
            row.set(live.number, read(live), style, name and f"{name}_{live.number}")
        return row

    design = add("Design", "wrap right", lambda live: solved(live.plan)[0].choice)
    for column, entry in enumerate(compared.excluded, len(lives) + 1):
        design.set(column, entry.reason)
    if comparison.awards(compared).rows:
        add("Award, as solved", "wrap right", lambda live: award.award_sentence(live.plan))
    gpus = add("GPUs", "count", lambda live: gpus_of(live.plan))
    add("Years", "count", lambda live: live.plan.scenario.finance.years)
    add("Switches", "count", lambda live: live.switches)
    add("Network power, kW", "decimal", lambda live: live.kilowatts(live.bom.watts))
    add("Capex on estimated prices", "percent", lambda live: live.estimated_share)
    capex = add("Capex", "money bold", lambda live: live.money(live.bom.capex), "capex")
    tco = add("TCO (NPV)", "money bold", lambda live: live.money(live.tco), "tco")
    add("Extra TCO", "money", lambda live: tco[live.number] - MIN(table.across(len(lives), tco)))
    add("Capex per GPU", "money", lambda live: capex[live.number] / gpus[live.number])
    add("TCO per GPU-hour", "rate", lambda live: tco[live.number] / live.gpu_hours)
    contests = [("Least TCO at these inputs", tco, "least_tco")]
    if all(live.idle for live in lives):
        idle = add("Cost of idle GPU time", "money", lambda live: live.idle and live.money(live.idle))
        whole = add("TCO with idle time", "money bold", lambda live: tco[live.number] + idle[live.number])
        contests.append(("Least with idle time", whole, "least_delivered"))
    sheet.row += 1
    for label, row, name in contests:
        names, costs = table.across(len(lives)), table.across(len(lives), row)
        sheet.labelled(label, INDEX(names, MATCH(MIN(costs), costs, 0)), "bold right", name=name)
