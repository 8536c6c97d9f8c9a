"""The files that a diff is written as."""

from functools import partial
from pathlib import Path

from planner.reporting.content import diff as content
from planner.reporting.content.blocks import Paragraph
from planner.reporting.excel.diff_workbook import write_diff_workbook
from planner.reporting.html.page import Block, Page
from planner.reporting.output import Writer, text_writer
from planner.results.diff import Diff

_MOST_LINES = 25


def diff_page(diff: Diff) -> Page:
    blocks: list[Block] = [*map(Paragraph, content.explanation(diff)), *content.notices(diff)]
    if diff.lines:
        blocks += content.bridge_table(diff), content.bridge_chart(diff)
    blocks += content.inputs(diff), content.orders(diff), content.lines(diff, _MOST_LINES), content.other_figures(diff)
    return Page(content.title(diff), content.headline(diff), blocks)


def diff_files(diff: Diff, folder: Path) -> dict[Path, Writer]:
    """None has the name of a plan's own files, so they can go into the new plan's folder."""
    return {
        folder / "diff.json": text_writer(diff.to_json()),
        folder / "diff.xlsx": partial(write_diff_workbook, diff),
        folder / "diff.html": text_writer(diff_page(diff).html()),
    }
