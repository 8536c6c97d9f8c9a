"""An audit at a glance."""

from collections.abc import Iterable

from rich.console import Console

from planner.reporting.content import audit as content
from planner.reporting.content.blocks import Paragraph
from planner.reporting.terminal.screen import show
from planner.results.audit import Audit, Levelling

_GAP = Paragraph("")


def show_audits(audits: Iterable[Audit], levelling: Levelling | None, console: Console) -> None:
    for audit in audits:
        show(console, Paragraph(audit.file, "heading"), Paragraph(content.headline(audit), "lead"), _GAP)
        show(console, content.designs(audit), *content.notices(audit), _GAP, content.bridge(audit))
    if levelling:
        show(
            console,
            Paragraph("Side by side", "heading"),
            Paragraph(content.levelling_lead(levelling)),
            _GAP,
            content.ranking(levelling),
        )
