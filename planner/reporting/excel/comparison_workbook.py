"""``comparison.xlsx``: several plans as one live cost model, on shared assumptions."""

from collections.abc import Callable
from pathlib import Path

from planner.accounting.comparison import Comparison, Option
from planner.reporting.content import award, comparison
from planner.reporting.content.blocks import Column
from planner.reporting.content.comparison_decision import comparison_decision
from planner.reporting.content.price_range import as_solved
from planner.reporting.content.scope import NETWORK_ONLY, WHOLE_CLUSTER
from planner.reporting.excel.assumptions import FIXED_DESIGN
from planner.reporting.excel.book import Book, LiveRow, LiveSheet, LiveTable, Value, open_book
from planner.reporting.excel.bridge import write_bridge
from planner.reporting.excel.charts import Place, bar_chart, line_chart
from planner.reporting.excel.checks import Checks
from planner.reporting.excel.contents import write_contents
from planner.reporting.excel.formula import IF, INDEX, MATCH, MIN, Formula
from planner.reporting.excel.live_plan import LivePlan, write_live_plans
from planner.reporting.excel.paper import width_left
from planner.reporting.excel.printed_bill import write_order
from planner.reporting.excel.reasons import write_findings
from planner.reporting.excel.summary import LiveFigure, write_summary
from planner.reporting.pictures.scene import option_colour
from planner.results.plan import gpus_of, solved

_WHERE_INPUTS_ARE = "They are on the Assumptions and BOM sheets."
_GENERAL_NOTES = "General notes from the catalog's technologies table. Check them with your suppliers."


def write_comparison_workbook(compared: Comparison, path: Path) -> None:
    with open_book(path, compared.title, compared.currency) as book:
        exchange_rates = {compared.label(option.name): compared.exchange_rate(option) for option in compared.options}
        plans = {compared.label(name): plan for name, plan in compared.ranking}
        lives = write_live_plans(book, plans, exchange_rates)
        checks = Checks(book)
        by_name = _by_name(compared, lives)
        baselines = {
            by_name[option.name].number: by_name[compared.baseline(option).name] for option in compared.ranking
        }
        kinds = write_bridge(book, lives, baselines)
        spend = _write_differences(book, compared, lives, baselines)
        for live in lives:
            tco, capex = live.money(live.tco), live.money(live.bom.capex)
            checks.equal(f"{live.name}: TCO by kind equals the cash flow", kinds.totals[live.number], tco)
            checks.equal(f"{live.name}: Spend by part equals the BOM", spend[f"capex {live.number}"], capex)
            for table in (live.bom.table, write_order(book, live, checks)):
                table.paint(option_colour(live.number))
                table.sheet.worksheet.set_tab_color(option_colour(live.number))
            live.cash.paint(option_colour(live.number))
            live.discounted.paint(option_colour(live.number))
        if beyond := comparison.beyond_cost(compared):
            count = len(beyond.columns) - 1
            widths = [20, *[min(48, width_left([20, *[0] * count]) / count)] * count]
            book.sheet("Beyond cost", widths, _GENERAL_NOTES, title=beyond.title).listing(beyond)
        _write_options(book, compared, lives, kinds)
        _write_cumulative(book, compared, lives)
        write_findings(book, comparison.notices(compared))
        checks.finish(lives)
        write_summary(book, comparison_decision(compared), _live_figures(book))
        write_contents(book, _sections(lives))


def _sections(lives: list[LivePlan]) -> dict[str, dict[str, str]]:
    bills = {}
    for live in lives:
        bills[f"Order {live.number}"] = f"{live.name}: everything that is bought, with subtotals"
        bills[f"BOM {live.number}"] = f"{live.name}: the prices to change, their sources and the workings"
    return {
        "The decision": {
            "Summary": "Which option to choose, what it costs, and how sure that is",
            "Options": "The options side by side, at the inputs in this workbook",
        },
        "Cash flow and costs": {
            "Bridge": "Where the difference in total cost of ownership (TCO) comes from",
            "Cumulative cost": "What each option has cost by the end of each year",
            "Cash flow": "What is paid each year, its present value, and depreciation",
            "Financing": "Tax, the final sale, and leasing beside buying",
            "Delivery": "The time that GPUs wait for the network, and what that is worth",
        },
        "The reasons": {
            "BOM differences": "Units and capex of each part, in each option",
            "Beyond cost": "How the technologies differ in other ways",
            "Findings": "What to decide before you order, the gravest first",
        },
        "The orders": bills,
        "Assumptions": {
            "Assumptions": "The rates to change, and what else is assumed",
            "Checks": "Totals that must agree, and the inputs that you have changed",
        },
    }


def _live_figures(book: Book) -> list[LiveFigure]:
    return [LiveFigure("Least total cost", book.named["least_tco"], "")]


def _by_name(compared: Comparison, lives: list[LivePlan]) -> dict[str, LivePlan]:
    """A live plan goes by its option's label, which may say more than the name."""
    return {option.name: live for option, live in zip(compared.ranking, lives, strict=True)}


def _write_differences(
    book: Book, compared: Comparison, lives: list[LivePlan], baselines: dict[int, LivePlan]
) -> LiveRow:
    """Gives the row of totals."""
    against = "the best option of the same technology" if len(compared.by_group) > 1 else lives[0].name
    note = f"Units ordered and capex for each part. Extra capex is against {against}."
    others = [live for live in lives if baselines[live.number] is not live]
    figures = [*[10] * len(lives), *[13] * (len(lives) + len(others))]
    widths = [21, min(50, max(22, width_left([21, *figures]) - 1)), *figures]
    sheet = book.sheet("BOM differences", widths, note)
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
            if (baseline := baselines[live.number]) is not live:
                row.set(f"extra {live.number}", capex - row[f"capex {baseline.number}"])
    for live in lives:
        table.paint(option_colour(live.number), *(key for key in columns | money if key.endswith(f" {live.number}")))
    table.as_list()
    return table.sum_up(*money)


def _write_cumulative(book: Book, compared: Comparison, lives: list[LivePlan]) -> None:
    title, listing, series = comparison.cumulative_cost(compared)
    note = "Present value spent by the end of each year. Year 0 is day one."
    sheet = book.sheet("Cumulative cost", [8, *[17] * max(len(lives), 5)], note)
    table = sheet.listing(listing)
    for live in lives:
        table.paint(option_colour(live.number), live.number)
        for row, year in zip(table.rows, live.discounted.rows, strict=False):
            row.set(live.number, live.money(year["cumulative"]))
    line_chart(title, table, series, Place(sheet, sheet.row + 1, width=sheet.width_px, rows=18))


def _write_options(book: Book, compared: Comparison, lives: list[LivePlan], kinds: LiveTable) -> None:
    count = len(compared.entries)
    width = max(70 / count, min(22, width_left([28, *[0] * count]) / count), 14)
    sheet = book.sheet("Options", [28, *[width] * count], title=compared.title)
    sheet.paragraph(f"As solved: {comparison.verdict(compared)}", "bold wrap")
    sheet.paragraph(NETWORK_ONLY)
    sheet.row += 1
    _write_figures(sheet, compared, lives)
    sheet.facts((f"{name}: likely range, as solved", words) for name, words in comparison.likely_ranges(compared).rows)
    sheet.facts(as_solved(comparison.break_evens(compared)))
    sheet.paragraph(f"{FIXED_DESIGN} {_WHERE_INPUTS_ARE} Amounts are in {book.currency}.", "note")
    series = {live.name: kinds.column(live.number) for live in lives}
    place = Place(sheet, sheet.row + 1, width=sheet.width_px, rows=14 + 2 * len(lives))
    bar_chart("TCO by kind of cost", kinds.column(0), series, "money", place)


def _systems_prices(book: Book, lives: list[LivePlan]) -> dict[int, Formula]:
    """Inputs, in the workbook's currency and by the options' numbers. Options of the same systems share one."""
    sheet, cells, prices = book.sheets["Assumptions"], dict[tuple[float, str], Formula](), {}
    for live in lives:
        if (price := solved(live.plan)[1].systems_price) is None:
            continue
        if not cells:
            sheet.heading("GPU systems, not in capex")
        if (key := (price, live.plan.scenario.finance.currency)) not in cells:
            sheet.currency, note = key[1], f"For {live.name}, and options of the same systems"
            cells[key] = sheet.labelled("Their price", price, "money input", note, f"systems_price_{live.number}")
        prices[live.number] = live.money(cells[key])
    return prices


def _write_figures(sheet: LiveSheet, compared: Comparison, lives: list[LivePlan]) -> None:
    excluded = (Column(compared.label(entry.name), "wrap right") for entry in compared.excluded)
    table = sheet.table([Column(""), *(Column(live.name, "money") for live in lives), *excluded])
    for live in lives:
        table.paint(option_colour(live.number), live.number)

    def option_of(live: LivePlan) -> Option:
        return compared.ranking[live.number - 1]

    def add(label: str, style: str, read: Callable[[LivePlan], Value], name: str = "") -> LiveRow:
        row = table.add(label)
        for live in lives:
            row.set(live.number, read(live), style, name and f"{name}_{live.number}")
        return row

    design = add("Design", "wrap right", lambda live: comparison.design_or_reason(compared, option_of(live)))
    for column, entry in enumerate(compared.excluded, len(lives) + 1):
        design.set(column, comparison.design_or_reason(compared, entry))
    if comparison.awards(compared).rows:
        add("Award, as solved", "wrap right", lambda live: award.award_sentence(live.plan))
    gpus = add("GPUs", "count", lambda live: gpus_of(live.plan))
    add("Years", "count", lambda live: live.plan.scenario.finance.years)
    switches = add("Switches", "count", lambda live: live.switches)
    power = add("Network power, kW", "decimal", lambda live: live.kilowatts(live.bom.watts))
    add("Capex on quotes, as solved", "percent", lambda live: solved(live.plan)[1].quoted_share)
    add("Capex on estimated prices", "percent", lambda live: live.estimated_share)
    capex = add("Capex", "money bold", lambda live: live.money(live.bom.capex), "capex")
    systems = _systems_prices(sheet.book, lives)

    def with_systems(live: LivePlan) -> Value:
        return capex[live.number] + systems[live.number] if live.number in systems else "unknown"

    add(WHOLE_CLUSTER, "money right", with_systems, "cluster_capex")
    tco = add("TCO (NPV)", "money bold", lambda live: live.money(live.tco), "tco")
    add("Capex per GPU", "money", lambda live: capex[live.number] / gpus[live.number])
    add("TCO per GPU-hour", "rate", lambda live: tco[live.number] / live.gpu_hours)
    rankings = {
        "tco": ("Least TCO at these inputs", tco, "money"),
        "capex": ("Least capex at these inputs", capex, "money"),
        "power": ("Least network power", power, "decimal"),
        "switches": ("Fewest switches", switches, "count"),
    }
    if all(live.idle for live in lives):
        idle = add("Cost of idle GPU time", "money", lambda live: live.idle and live.money(live.idle))
        whole = add("TCO with idle time", "money bold", lambda live: tco[live.number] + idle[live.number])
        rankings["delivered"] = "Least with idle time", whole, "money"
    goals = [goal for goal in dict.fromkeys((compared.objective, "tco", "delivered")) if goal in rankings]
    _, scores, style = rankings[goals[0]]
    groups = _contenders_by_group(compared, lives)

    def extra(live: LivePlan) -> Value:
        option = option_of(live)
        if not compared.is_complete(option.name):
            return "incomplete"
        baseline = _by_name(compared, lives)[compared.baseline(option).name]
        alternatives = groups.get(compared.groups.get(option.name, ""), [baseline])
        return scores[live.number] - MIN(*(scores[alternative.number] for alternative in alternatives))

    add(comparison.extra_heading(compared, goals[0]), f"{style} right", extra)
    sheet.row += 1
    for goal in goals:
        label, row, _ = rankings[goal]
        sheet.labelled(label, _least(table, row, len(compared.contenders)), "bold right wrap", name=f"least_{goal}")
    if len(compared.by_group) > 1:
        for group, alternatives in groups.items():
            sheet.labelled(f"Best within {group}", _least_of(alternatives, scores), "bold right wrap")


def _contenders_by_group(compared: Comparison, lives: list[LivePlan]) -> dict[str, list[LivePlan]]:
    by_name = _by_name(compared, lives)
    groups: dict[str, list[LivePlan]] = {}
    for option in compared.contenders:
        groups.setdefault(compared.groups.get(option.name, ""), []).append(by_name[option.name])
    return groups


def _least(table: LiveTable, row: LiveRow, contenders: int) -> Value:
    """Names the least in a row. Only the first columns can win, so no input makes a winner of the others."""
    if not contenders:
        return "No option can win"
    costs = table.across(contenders, row)
    return INDEX(table.across(contenders), MATCH(MIN(costs), costs, 0))


def _least_of(alternatives: list[LivePlan], row: LiveRow) -> Value:
    """Names the least of some options, whose columns need not be side by side."""
    least = MIN(*(row[alternative.number] for alternative in alternatives))
    name: Formula | str = alternatives[-1].name
    for alternative in reversed(alternatives[:-1]):
        name = IF(row[alternative.number].at_most(least), alternative.name, name)
    return name
