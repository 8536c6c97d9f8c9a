"""A report on the screen: its first page, and then its sections."""

from rich.console import Console

from planner.reporting.content.blocks import Facts, Highlights, Listing, Notice, Paragraph
from planner.reporting.outline.report import Report
from planner.reporting.terminal.screen import show

_GAP = Paragraph("")


def show_report(report: Report, console: Console) -> None:
    """A screen has no pictures, and no line to sign."""
    follows_text = False
    for block in report.decision.blocks():
        if isinstance(block, Listing | Facts):
            if follows_text:
                show(console, _GAP)
            show(console, Paragraph(block.title, "title"))
        show(console, block)
        follows_text = isinstance(block, Paragraph | Notice)
    show(console, Paragraph(report.decision.stamp))
    follows_text = True
    for section in report.sections:
        if follows_text:
            show(console, _GAP)
        show(console, Paragraph(section.title, "heading"))
        for detail in section.blocks:
            if isinstance(detail, Paragraph | Notice | Facts | Highlights | Listing):
                show(console, detail)
                follows_text = isinstance(detail, Paragraph | Notice)
