"""A negotiation at a glance."""

from rich.console import Console

from planner.reporting.outline.negotiation import negotiation_report
from planner.reporting.terminal.reports import show_report
from planner.results.negotiation import Negotiation


def show_negotiation(negotiation: Negotiation, console: Console) -> None:
    show_report(negotiation_report(negotiation, is_brief=True), console)
