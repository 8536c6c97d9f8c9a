"""The Order sheet: the BOM for paper, with subtotals. Every figure is a formula over the BOM sheet."""

from planner.reporting.content import bill
from planner.reporting.content.blocks import Column
from planner.reporting.excel.book import Book, LiveRow, LiveTable
from planner.reporting.excel.checks import Checks
from planner.reporting.excel.evidence import explain_evidence
from planner.reporting.excel.formula import SUM, Formula
from planner.reporting.excel.live_plan import LivePlan
from planner.reporting.excel.paper import width_left
from planner.results.plan import Line

# Text shares the width that the figures leave on a page.
_FIGURE_WIDTHS = {
    "installed": 9,
    "spares": 7,
    "owned": 8,
    "ordered": 8.5,
    "net": 12.5,
    "charges": 11,
    "total": 13.5,
    "yearly": 11,
}
_TEXT_SHARES = {"part": 0.39, "maker": 0.16, "number": 0.205, "basis": 0.245}
_NOTE = (
    "Totals are capex, and leave out the GPU systems. Yearly fees come on top. Orders are rounded up to packs. "
    "A commodity is sold by many manufacturers. Its example, and every price, is on the {} sheet."
)
_STYLES = {"heading": "band", "subtotal": "bold", "total": "total"}


def write_order(book: Book, live: LivePlan, checks: Checks) -> LiveTable:
    columns, whose = bill.bill_columns(live.plan), f"{live.name}: " * bool(live.name)
    columns |= {"maker": Column("Manufacturer", "wrap"), "number": Column("Part number", "wrap")}
    name, title = (f"Order {live.number}", f"{bill.TITLE}: {live.name}") if live.name else ("Order", bill.TITLE)
    for_text = width_left([_FIGURE_WIDTHS.get(key, 0) for key in columns]) - 1
    widths = [_FIGURE_WIDTHS.get(key) or for_text * _TEXT_SHARES[key] for key in columns]
    sheet = book.sheet(name, widths, _NOTE.format(live.bom.table.sheet.worksheet.name), title=title)
    sheet.currency = live.plan.scenario.finance.currency
    table, sources = sheet.table(columns), {id(line): row for line, row in live.bom.rows}
    summed, subtotals = [key for key in ("charges", "total", "yearly") if key in columns], dict[int, LiveRow]()
    parts: list[LiveRow] = []
    for each in bill.bill_rows(live.plan):
        if each.role == "part":
            (line,) = each.lines
            texts = bill.bill_texts(each)
            if line.availability == "commodity":
                texts["part"] = f"{line.description} (commodity)"
            parts.append(row := table.add(**dict.fromkeys(summed) | texts))
            for key, figure in _figures(sources[id(line)], line).items():
                if key in columns:
                    row.set(key, figure)
            if bill.is_doubtful(each):
                row.set("part", each.label, "warning wrap")
            continue
        if len(parts) == 1:  # a subtotal of one line would only repeat it
            subtotals[id(each.lines[0])] = parts.pop()
            continue
        row = table.ruled(_STYLES[each.role], part=each.label)
        if parts:
            subtotals |= {id(line): row for line in each.lines}
            sums = {key: SUM(table.column(key, parts[0].row, parts[-1].row)) for key in summed}
        else:
            rows = dict.fromkeys(subtotals[id(line)] for line in each.lines)
            sums = {key: SUM(*(own[key] for own in rows)) for key in summed if each.role != "heading"}
        for key, amount in sums.items():
            row.set(key, amount, "money dashed")
        parts = []
    checks.equal(f"{whose}The order's grand total equals the BOM", row["total"], live.bom.capex)
    sheet.worksheet.freeze_panes(table.header_row + 1, 1)
    table.repeat_header()
    explain_evidence(sheet, live.plan)
    return table


def _figures(source: LiveRow, line: Line) -> dict[str, Formula]:
    figures = {key: source[key] for key in ("installed", "spares", "owned", "ordered", "net")}
    if line.yearly_price:
        figures["yearly"] = source["yearly"]
    if line.billed_yearly and line.paid_years:
        figures["net"] = source["net"] * source["paid_years"]
    if line.is_capex:
        figures |= {"total": source["total"], "charges": source["total"] - source["ordered"] * figures["net"]}
    return figures
