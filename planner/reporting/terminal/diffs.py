"""A diff at a glance."""

from rich.console import Console

from planner.reporting.content import diff as content
from planner.reporting.content.blocks import Paragraph
from planner.reporting.terminal.screen import show
from planner.results.diff import Diff

_MOST_LINES = 12
_MOST_INPUTS = 12


def show_diff(diff: Diff, console: Console) -> None:
    show(console, Paragraph(content.headline(diff), "lead"), *map(Paragraph, content.explanation(diff)))
    show(console, *content.notices(diff), Paragraph(""))
    inputs = content.inputs(diff)
    if (more := len(inputs.rows) - _MOST_INPUTS) > 1:
        inputs = inputs._replace(rows=[*inputs.rows[:_MOST_INPUTS], [f"{more:,} more, in the workbook", "", "", ""]])
    show(console, inputs)
    if diff.lines:
        show(console, content.bridge_table(diff), content.orders(diff), content.lines(diff, _MOST_LINES))
    show(console, content.other_figures(diff))
