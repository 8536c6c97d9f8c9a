"""A diff at a glance."""

from rich.console import Console

from planner.reporting.outline.diff import diff_report
from planner.reporting.terminal.reports import show_report
from planner.results.diff import Diff


def show_diff(diff: Diff, console: Console) -> None:
    show_report(diff_report(diff, is_brief=True), console)
