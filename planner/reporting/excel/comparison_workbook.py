"""``comparison.xlsx``: several plans as one live cost model, on shared assumptions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from planner.reporting.content import comparison as comparison_view
from planner.reporting.content.award import award_sentence, has_award
from planner.reporting.content.listing import Column
from planner.reporting.content.tables import KINDS, capex_kinds, recurring_kinds
from planner.reporting.excel import cash_flow
from planner.reporting.excel.assumptions import FIXED_DESIGN, Rates, write_assumptions
from planner.reporting.excel.bom import LiveBom, SharedPrices, bom_sheet, write_bom
from planner.reporting.excel.book import Sheet, Table, TableRow, Value, open_book
from planner.reporting.excel.cash_flow import CashFlow
from planner.reporting.excel.charts import Place, bar_chart, line_chart, money_axis
from planner.reporting.excel.checks import Checks, checks_sheet, colour_flag
from planner.reporting.excel.delivery import delivery_sheet, write_delivery
from planner.reporting.excel.formula import INDEX, MATCH, MIN, SUM, Formula, share
from planner.results.comparison import Comparison, Option
from planner.results.plan import gpus_of, solved


@dataclass(frozen=True)
class _Live:
    """One option's cells. ``exchange`` is set if its currency is not the workbook's."""

    option: Option
    key: str
    rates: Rates
    bom: LiveBom
    cash: CashFlow
    exchange: Formula | None
    idle: Formula | None

    def money(self, amount: Formula) -> Formula:
        return amount * self.exchange if self.exchange else amount

    def present_values(self, kinds: Iterable[str]) -> dict[str, Formula]:
        capex = {label: self.bom.sum_where("kind", label, self.bom.present_key) for label in kinds}
        return {label: self.money(amount) for label, amount in (capex | self.cash.present_values).items()}


def write_comparison_workbook(comparison: Comparison, path: Path) -> None:
    options, count = comparison.ranking, len(comparison.options)
    with open_book(path, comparison.title, comparison.currency) as book:
        side_by_side = [max(22, 80 / len(comparison.entries))] * len(comparison.entries)
        summary = book.sheet("Summary", [30, *side_by_side], landscape=len(side_by_side) > 4)
        bridge = book.sheet("Bridge", [30, *[20] * max(count, 4)])
        parts = book.sheet("BOM differences", [24, 50, *[19] * (3 * count)])
        years = book.sheet("Cumulative cost", [8, *[20] * max(count, 5)])
        plans = [option.plan for option in options]
        delivery = delivery_sheet(book, *plans)
        if beyond := comparison_view.beyond_cost(comparison):
            remarks = book.sheet("Beyond cost", [22, *[48] * (len(beyond.columns) - 1)])
            remarks.title(
                beyond.title, "General notes from the catalog's technologies table. Check them with your suppliers."
            )
            remarks.listing(beyond)
        flows = book.sheet("Cash flow", cash_flow.WIDTHS)
        bills = [bom_sheet(book, f"BOM {number}", option.plan) for number, option in enumerate(options, 1)]
        assumptions = book.sheet("Assumptions", [36, 16, 62], landscape=False)
        checks = checks_sheet(book)

        all_rates = write_assumptions(assumptions, plans)
        flows.title("Cash flow", cash_flow.TIMING)
        lives, prices = [], SharedPrices()
        for number, (option, rates, bill) in enumerate(zip(options, all_rates, bills, strict=True), 1):
            finance, exchange = option.plan.scenario.finance, None
            if finance.currency != comparison.currency:
                label = f"1 {finance.currency} in {comparison.currency}"
                exchange = assumptions.labelled(
                    label, comparison.exchange_rate(option), "factor input", f"For {option.name}", f"exchange_{number}"
                )
            bom = write_bom(bill, f"Bill of materials: {option.name}", option.plan, rates, prices)
            flows.heading(option.name)
            flows.currency = finance.currency
            cash = cash_flow.write_cash_flow(flows, bom, rates, option.plan, recurring_kinds(*plans))
            idle = None
            if delivery and option.plan.scenario.workload.kind:
                delivery.currency = finance.currency
                idle = write_delivery(delivery, option.plan, cash, rates, option.name)
            lives.append(_Live(option, str(number), rates, bom, cash, exchange, idle))

        kinds = _write_bridge(bridge, lives)
        spend = _write_differences(parts, comparison, lives)
        cumulative = _write_cumulative(years, lives)
        flags = _write_checks(Checks(checks, lives[0].rates["check_tolerance"]), lives, kinds, spend)
        _write_summary(summary, comparison, lives, kinds, cumulative, flags)


def _option_columns(lives: list[_Live]) -> dict[str, Column]:
    return {live.key: Column(live.option.name, "money") for live in lives}


def _write_bridge(sheet: Sheet, lives: list[_Live]) -> Table:
    winner, *others = lives
    sheet.title("Bridge", "Present values by kind of cost, and how the winner's TCO becomes each other option's.")
    sheet.heading("TCO by kind of cost")
    kinds, values = (
        sheet.table({"label": Column("")} | _option_columns(lives)),
        [live.present_values(capex_kinds(*(each.option.plan for each in lives)).values()) for live in lives],
    )
    rows = {
        label: kinds.add("", label=label, **{live.key: own[label] for live, own in zip(lives, values, strict=True)})
        for label in values[0]
    }
    total = kinds.total(label="TCO", **{live.key: SUM(kinds.column(live.key)) for live in lives})
    if others:
        sheet.heading(f"From {winner.option.name} to each other option")
        steps = sheet.table({"label": Column("", "wrap")} | _option_columns(others))
        start = steps.add(
            "bold", label=f"TCO of {winner.option.name}", **{live.key: total[winner.key] for live in others}
        )
        for label, row in rows.items():
            steps.add("", label=label, **{live.key: row[live.key] - row[winner.key] for live in others})
        steps.total(label="TCO of the option", **{live.key: SUM(steps.column(live.key)) for live in others})
        columns = [sheet.range(start.row + 1, column, steps.last_row, column) for column in range(len(lives))]
        series = {live.option.name: column for live, column in zip(others, columns[1:], strict=True)}
        axis = money_axis(sheet, max(abs(step) for column in columns[1:] for step in column.value))
        title = f"Extra cost over {winner.option.name}"
        bar_chart(sheet, title, columns[0], series, axis, Place(sheet.row + 1, width=780, rows=14 + 3 * len(others)))
    sheet.worksheet.set_portrait()
    sheet.worksheet.fit_to_pages(1, 1)
    return kinds


def _write_differences(sheet: Sheet, comparison: Comparison, lives: list[_Live]) -> Table:
    winner, *others = lives
    sheet.title(
        "BOM differences", f"Units ordered and capex for each part. Extra capex is against {winner.option.name}."
    )
    columns = {"id": Column("Catalog id", "wrap"), "description": Column("Description", "wrap")}
    columns |= {f"ordered {live.key}": Column(f"Ordered: {live.option.name}", "count") for live in lives}
    columns |= {live.key: Column(f"Capex: {live.option.name}", "money") for live in lives}
    columns |= {f"extra {live.key}": Column(f"Extra capex: {live.option.name}", "money") for live in others}
    table = sheet.table(columns)
    for part, description in comparison_view.parts_compared(comparison).items():
        row = table.add(id=part, description=description)
        for live in lives:
            own = live.bom.having("id", part)
            row.set(f"ordered {live.key}", own.sum("ordered") if own.rows else 0)
            row.set(live.key, live.money(own.capex) if own.rows else 0)
        for live in others:
            row.set(f"extra {live.key}", row[live.key] - row[winner.key])
    table.total(
        id="Total", **{key: SUM(table.column(key)) for key, column in columns.items() if column.style == "money"}
    )
    table.as_list()
    return table


def _write_cumulative(sheet: Sheet, lives: list[_Live]) -> Table:
    sheet.title("Cumulative cost", "Present value spent by the end of each year. Year 0 is day one.")
    table = sheet.table({"year": Column("Year", "number left")} | _option_columns(lives))
    for year in range(max(len(live.cash.rows) for live in lives)):
        spent = {
            live.key: live.money(live.cash.rows[year]["cumulative"]) for live in lives if year < len(live.cash.rows)
        }
        table.add("", year=year, **spent)
    _chart_cumulative(sheet, table, lives, Place(sheet.row + 1, width=760, rows=18))
    return table


def _chart_cumulative(sheet: Sheet, table: Table, lives: list[_Live], place: Place) -> None:
    series = {live.option.name: (table.column("year"), table.column(live.key)) for live in lives}
    axis = money_axis(sheet, lives[0].money(lives[0].cash.tco).value)
    line_chart(sheet, "Cumulative cost, at present value", series, "Year", axis, place)


def _write_checks(checks: Checks, lives: list[_Live], kinds: Table, spend: Table) -> tuple[Formula, Formula]:
    for live in lives:
        name, totals = live.option.name, solved(live.option.plan)[1]
        checks.equal(
            f"{name}: TCO by kind equals the cash flow", SUM(kinds.column(live.key)), live.money(live.cash.tco)
        )
        checks.equal(f"{name}: spend by part equals the BOM", SUM(spend.column(live.key)), live.money(live.bom.capex))
        checks.equal(f"{name}: watts equal those that the verifier counted", live.bom.watts, totals.network_power_w)
        checks.limits(f"{name}: ", live.option.plan, live.bom)
    solved_tco = sum(solved(live.option.plan)[1].tco for live in lives)
    return checks.overall(), checks.unchanged(SUM(*(live.cash.tco for live in lives)), solved_tco)


def _figures(with_award: bool) -> list[tuple[str, str, Callable[[_Live], Value]]]:
    return [
        ("Design", "wrap right", lambda live: solved(live.option.plan)[0].choice),
        *([("Award, as solved", "wrap right", lambda live: award_sentence(live.option.plan))] if with_award else []),
        ("GPUs", "count", lambda live: gpus_of(live.option.plan)),
        ("Years", "count", lambda live: live.option.plan.scenario.finance.years),
        ("Switches", "count", lambda live: live.bom.sum_where("kind", KINDS["switch"], "installed")),
        ("Network power, kW", "decimal", lambda live: live.bom.watts / live.rates["watts_per_kw"]),
        (
            "Capex on estimated prices",
            "percent",
            lambda live: share(live.bom.sum_where("evidence", "estimate"), live.bom.capex),
        ),
        ("Capex", "money bold", lambda live: live.money(live.bom.capex)),
        ("TCO (NPV)", "money bold", lambda live: live.money(live.cash.tco)),
    ]


def _write_idle(table: Table, tco: TableRow, lives: list[_Live]) -> Formula:
    """Gives the range of the options' costs with idle time."""
    idle, whole = table.add(label="Cost of idle GPU time"), table.add("bold", label="TCO with idle time")
    for live in lives:
        whole.set(live.key, tco[live.key] + idle.set(live.key, live.idle and live.money(live.idle)))
    return table.sheet.range(whole.row, 1, whole.row, len(lives))


def _write_summary(
    sheet: Sheet,
    comparison: Comparison,
    lives: list[_Live],
    kinds: Table,
    cumulative: Table,
    flags: tuple[Formula, Formula],
) -> None:
    sheet.title(comparison.title)
    sheet.paragraph(f"As solved: {comparison_view.verdict(comparison)}", "bold wrap")
    sheet.row += 1
    excluded = {f"none {index}": entry for index, entry in enumerate(comparison.excluded)}
    table = sheet.table(
        {"label": Column("")}
        | _option_columns(lives)
        | {key: Column(entry.name, "wrap right") for key, entry in excluded.items()}
    )
    rows = {}
    for label, style, read in _figures(any(has_award(live.option.plan) for live in lives)):
        row = rows[label] = table.add(label=label)
        for live in lives:
            row.set(
                live.key, read(live), style, {"Capex": f"capex_{live.key}", "TCO (NPV)": f"tco_{live.key}"}.get(label)
            )
    for key, entry in excluded.items():
        rows["Design"].set(key, entry.reason)
    tco, extra, per_gpu, per_hour = (
        rows["TCO (NPV)"],
        *(table.add(label=label) for label in ("Extra TCO", "Capex per GPU", "TCO per GPU-hour")),
    )
    all_tco, names = (sheet.range(row, 1, row, len(lives)) for row in (tco.row, table.header_row))
    for live in lives:
        key, hours = live.key, live.rates["hours_per_year"] * live.rates["utilisation"]
        extra.set(key, tco[key] - MIN(all_tco))
        per_gpu.set(key, rows["Capex"][key] / rows["GPUs"][key])
        per_hour.set(key, tco[key] / (live.cash.gpu_years * hours), "rate")
    with_idle = _write_idle(table, tco, lives) if all(live.idle for live in lives) else None
    sheet.row += 1
    sheet.labelled(
        "Least TCO at these inputs", INDEX(names, MATCH(MIN(all_tco), all_tco, 0)), "bold right", name="least_tco"
    )
    if with_idle:
        sheet.labelled(
            "Least with idle time",
            INDEX(names, MATCH(MIN(with_idle), with_idle, 0)),
            "bold right",
            name="least_delivered",
        )
    sheet.labelled("Inputs", flags[1], "right")
    sheet.labelled("Checks", flags[0], "right")
    colour_flag(sheet, sheet.row - 1, sheet.row - 1, 1)
    sheet.remarks(
        [(each.label, each.sentence) for each in comparison.break_evens], comparison_view.cautions(comparison)
    )

    width, axis = sheet.width_px, money_axis(sheet, max(all_tco.value))
    series = {live.option.name: kinds.column(live.key) for live in lives}
    place = Place(sheet.row + 1, width=width, rows=14 + 2 * len(lives))
    bar_chart(sheet, "TCO by kind of cost", kinds.column("label"), series, axis, place)
    _chart_cumulative(sheet, cumulative, lives, Place(sheet.row, width=width, rows=14))
    sheet.paragraph(
        f"{FIXED_DESIGN} They are on the Assumptions and BOM sheets. Amounts are in {sheet.currency}.", "note"
    )
    sheet.worksheet.fit_to_pages(1, 1)
