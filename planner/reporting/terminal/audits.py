"""An audit at a glance."""

from collections.abc import Iterable

from rich.console import Console

from planner.reporting.outline.audit import audit_report, levelling_report
from planner.reporting.terminal.reports import show_report
from planner.results.audit import Audit, Levelling


def show_audits(audits: Iterable[Audit], levelling: Levelling | None, console: Console) -> None:
    for report in [levelling_report(levelling)] if levelling else map(audit_report, audits):
        show_report(report, console)
