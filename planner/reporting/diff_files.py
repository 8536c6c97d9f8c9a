"""The files that a diff is written as."""

from functools import partial
from pathlib import Path

from planner.reporting.excel.diff_workbook import write_diff_workbook
from planner.reporting.html.page import Page
from planner.reporting.outline.diff import diff_report
from planner.reporting.output import Writer, text_writer
from planner.results.diff import Diff


def diff_files(diff: Diff, folder: Path) -> dict[Path, Writer]:
    """The files of a diff. None has the name of a plan's own files, so they can go into the new plan's folder."""
    return {
        folder / "diff.json": text_writer(diff.to_json()),
        folder / "diff.xlsx": partial(write_diff_workbook, diff),
        folder / "diff.html": text_writer(Page.of_report(diff_report(diff)).html()),
    }
