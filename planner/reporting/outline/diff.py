"""The report of a diff."""

from planner.reporting.content import diff as diff_content
from planner.reporting.content.blocks import (
    Paragraph,
)
from planner.reporting.content.diff_decision import diff_decision
from planner.reporting.outline.report import ENGINEERING, ORDER, REASONS, Block, Report, assembled
from planner.results.diff import Diff

_MOST_ROWS_IN_BRIEF = 12
_MOST_CHANGED_LINES = 25


def diff_report(diff: Diff, is_brief: bool = False) -> Report:
    lines = diff_content.lines(diff, _MOST_ROWS_IN_BRIEF if is_brief else _MOST_CHANGED_LINES)
    order: list[Block] = [Paragraph(diff_content.headline(diff)), lines]
    reasons: list[Block] = [*map(Paragraph, diff_content.explanation(diff))]
    if diff.lines and not is_brief:
        order.insert(1, diff_content.orders(diff))
        reasons += diff_content.bridge_table(diff), diff_content.bridge_chart(diff)
    inputs = diff_content.inputs(diff)
    if is_brief and (more := len(inputs.rows) - _MOST_ROWS_IN_BRIEF) > 1:
        rest = f"{more:,} more, in the workbook"
        inputs = inputs._replace(rows=[*inputs.rows[:_MOST_ROWS_IN_BRIEF], [rest, "", "", ""]])
    reasons.append(inputs)
    engineering: list[Block] = [diff_content.other_figures(diff)]
    return assembled(diff_decision(diff), [(ORDER, order), (REASONS, reasons), (ENGINEERING, engineering)])
