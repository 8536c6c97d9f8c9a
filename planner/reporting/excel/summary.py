"""The Summary sheet: a report's decision page.

Its sentences, ranges and alternatives come from solving, so no formula can keep them true. In a workbook with inputs, the
page therefore strikes itself out as soon as one is changed, and gives the live figures under it.
"""

from collections.abc import Sequence
from typing import NamedTuple

from xlsxwriter.utility import xl_rowcol_to_cell

from planner.reporting.content.blocks import Facts, Listing, Notice, Paragraph
from planner.reporting.content.decision import SIGNATURE, Decision
from planner.reporting.excel.book import Book, LiveSheet, Value
from planner.reporting.excel.checks import AS_SOLVED, colour_flag
from planner.reporting.excel.contents import CONTENTS
from planner.reporting.excel.formula import IF
from planner.reporting.excel.paper import PADDING
from planner.reporting.pictures.scene import RED

# The page is a grid of narrow columns, of which each cell of a table takes as many as it needs.
_COLUMNS, _COLUMN_WIDTH = 24, 3.3
_STYLES = {"title": "title wrap", "lead": "lead", "heading": "heading", "doubtful": "warning bold"}
_UNCHANGED = "This page is the plan as solved. If you change a yellow cell on another sheet, it is struck out."
_CHANGED = "Inputs have changed: only the live figures hold. Solve again before you sign."


class LiveFigure(NamedTuple):
    label: str
    value: Value
    style: str = "money"


def write_summary(book: Book, decision: Decision, live: Sequence[LiveFigure] = (), name: str = "Summary") -> None:
    """``live`` are the few figures that follow the inputs, in a workbook that has some."""
    sheet = book.bare_sheet(name, [_COLUMN_WIDTH] * _COLUMNS, landscape=False)
    if live:
        sheet.row += 1
    for block in decision.blocks():
        _write_block(sheet, block)
    if decision.is_signed:
        _write_signature(sheet)
    sheet.end_row(6)
    sheet.paragraph(decision.stamp, "note")
    if live:
        _write_live_figures(sheet, live)
    sheet.paginate()


def _write_block(sheet: LiveSheet, block: Paragraph | Notice | Listing | Facts) -> None:
    if isinstance(block, Notice):
        sheet.notices([block])
    elif isinstance(block, Paragraph):
        sheet.paragraph(block.text, _STYLES.get(block.tone, "wrap"))
        sheet.end_row(4)
    else:
        if block.title:
            sheet.heading(block.title)
        if isinstance(block, Facts):
            sheet.facts(block.rows)
        else:
            _write_table(sheet, block)
            sheet.end_row(8)


def _write_table(sheet: LiveSheet, listing: Listing) -> None:
    columns = [column._replace(style=f"{column.style} wrap") for column in listing.columns]
    table = sheet.table(columns, _spans(listing))
    for at, row in enumerate(listing.texts()):
        if listing.tones and listing.tones[at] == "total":
            table.total(**{str(key): text for key, text in enumerate(row)})
        else:
            table.add(*row)


def _spans(listing: Listing) -> list[int]:
    """Shares out the grid. Each of its columns goes to the table's column that is most cramped, figures first."""
    cells = list(zip(*listing.texts(), strict=True))
    wanted, least = [], []
    for column, texts in zip(listing.columns, cells, strict=True):
        longest = max(map(len, texts))
        longest_word = max(map(len, " ".join([column.heading, *texts]).split()), default=0)
        wanted.append(max(longest, len(column.heading)) + 2)
        least.append(min(20, max(longest_word, 0 if column.style == "wrap" else longest) + 1))
    spans, width = [1] * len(cells), _COLUMN_WIDTH + PADDING

    def need(at: int) -> tuple[bool, float]:
        return least[at] > spans[at] * width, wanted[at] / spans[at]

    for _ in range(_COLUMNS - len(spans)):
        spans[max(range(len(spans)), key=need)] += 1
    return spans


def _write_signature(sheet: LiveSheet) -> None:
    span = _COLUMNS // len(SIGNATURE)
    for at, label in enumerate(SIGNATURE):
        sheet.merge(sheet.row, at * span, span - 1, "field")
        sheet.put(sheet.row + 1, at * span, label, "bold")
    sheet.end_row(36)
    sheet.row += 1


def _write_live_figures(sheet: LiveSheet, live: Sequence[LiveFigure]) -> None:
    named, last_solved_row = sheet.book.named, sheet.row - 1
    figures = [*live, LiveFigure("Inputs", named["state_of_inputs"], ""), LiveFigure("Checks", named["all_checks"], "")]
    span, row = _COLUMNS // len(figures), sheet.row + 3
    sheet.heading("Live figures, at the inputs in this workbook")
    for at, (label, value, style) in enumerate(figures):
        for own_row, text, look in ((row - 1, label, "band"), (row, value, f"{style} left bold")):
            sheet.merge(own_row, at * span, span, look)
            sheet.put(own_row, at * span, text, look)
    sheet.row = row + 1
    state_column = len(live) * span
    colour_flag(sheet, row, row, state_column, AS_SOLVED)
    colour_flag(sheet, row, row, state_column + span)

    sheet.merge(0, 0, _COLUMNS, "note")
    sheet.put(0, 0, IF(named["state_of_inputs"].equals(AS_SOLVED), _UNCHANGED, _CHANGED), "note")
    sheet.set_height(0, 18)
    is_stale = f'={xl_rowcol_to_cell(row, state_column, row_abs=True, col_abs=True)}<>"{AS_SOLVED}"'
    for first, last, marking in (
        (0, 0, {"bold": True, "font_color": "white", "bg_color": RED}),
        (1, last_solved_row, {"font_strikeout": True, "font_color": "#9AA5B4"}),
    ):
        rule = {"type": "formula", "criteria": is_stale, "format": sheet.book.workbook.add_format(marking)}
        sheet.worksheet.conditional_format(first, 0, last, _COLUMNS - 1, rule)
    sheet.end_row(8)
    sheet.merge(sheet.row, 0, _COLUMNS, "link")
    sheet.link(sheet.row, 0, CONTENTS, "Contents: the order, the costs, the reasons and the engineering")
    sheet.row += 1
