"""``diff.xlsx``: the decision page, the bridge, the inputs that differ, and every line that does."""

from pathlib import Path

from planner.accounting.ordering import NOT_QUOTED
from planner.reporting.content import diff as content
from planner.reporting.content.blocks import Column
from planner.reporting.content.diff_decision import diff_decision
from planner.reporting.excel.book import Book, LiveSheet, LiveTable, open_book
from planner.reporting.excel.formula import SUM, to_the_cent
from planner.reporting.excel.summary import write_summary
from planner.results.diff import Diff

_LINES = (
    "The largest change comes first. A line's change includes its freight and duty, and the four columns after it "
    "split it by cause. Units that only move to another supplier or phase count as a change in price. Lead times are not printed."
)
# Each with its width.
_LINE_COLUMNS = {
    "item": (Column("Item", "wrap"), 22),
    "supplier": (Column("Supplier", "wrap"), 11),
    "old_quantity": (Column("Old quantity", "count"), 9),
    "new_quantity": (Column("New quantity", "count"), 9),
    "old_price": (Column("Old unit price", "price"), 12),
    "new_price": (Column("New unit price", "price"), 12),
    "change": (Column("Change", "money"), 12.5),
    **{f"{key}_effect": (Column(label, "money dashed"), 12) for key, label in content.CAUSES.items()},
    "phase": (Column("Phase", "count"), 6),
    "old_lead_time_weeks": (Column("Old lead time, weeks", "number"), 12),
    "new_lead_time_weeks": (Column("New lead time, weeks", "number"), 12),
}


def write_diff_workbook(diff: Diff, path: Path) -> None:
    with open_book(path, content.title(diff), diff.currency) as book:
        write_summary(book, diff_decision(diff))
        bridge = book.sheet("Bridge", [26, 18, 18, 18, 18], title=content.title(diff))
        inputs = content.inputs(diff)
        book.sheet("Inputs", [60, 32, 32, 12], title=inputs.title).listing(inputs).as_list()
        lines = _write_lines(book, diff)
        bridge.paragraph(content.headline(diff), "bold wrap")
        for sentence in content.explanation(diff):
            bridge.paragraph(sentence)
        bridge.notices(content.notices(diff))
        _write_bridge(bridge, diff, lines)
        if (orders := content.orders(diff)).rows:
            bridge.heading(orders.title)
            bridge.listing(orders).sum_up(1, 2, 3)
        if (figures := content.other_figures(diff)).rows:
            bridge.heading(figures.title)
            bridge.facts(figures.rows)
        book.paginate()


def _write_lines(book: Book, diff: Diff) -> LiveTable:
    sheet = book.sheet("Lines", [width for _, width in _LINE_COLUMNS.values()], title="Lines that differ")
    sheet.printed_columns = list(_LINE_COLUMNS).index("old_lead_time_weeks")
    sheet.paragraph(_LINES, "note")
    table = sheet.table({key: column for key, (column, _) in _LINE_COLUMNS.items()})
    for line in diff.lines:
        values = {key: value for key, value in line if key in _LINE_COLUMNS}
        row = table.add(**values | {"item": content.item_name(line), "supplier": line.supplier or NOT_QUOTED})
        row.set("change", SUM(*(row[f"{key}_effect"] for key in content.CAUSES)))
    table.as_list()
    table.sum_up("change", *(f"{key}_effect" for key in content.CAUSES))
    return table


def _write_bridge(sheet: LiveSheet, diff: Diff, lines: LiveTable) -> None:
    """Three causes are sums over the lines. The fourth also has the rounding of the orders, which no line has."""
    sheet.heading(content.bridge_table(diff).title)
    first = sheet.row
    sheet.labelled("Old capex", diff.capex.old, "price", name="old_capex")
    for key, label in content.CAUSES.items():
        amount = diff.capex.other if key == "other" else to_the_cent(lines.totals[f"{key}_effect"])
        sheet.labelled(label, amount, "price", content.MEANINGS[key], name=f"{key}_change")
    sheet.labelled("New capex", SUM(sheet.range(first, 1, sheet.row - 1, 1)), "price total", name="new_capex")
