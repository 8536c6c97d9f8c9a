"""A report is a first page and its sections."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from planner import phrases
from planner.reporting.content.blocks import (
    Bars,
    Bridge,
    Curves,
    Facts,
    Highlights,
    Listing,
    Notice,
    Paragraph,
    Tornado,
)
from planner.reporting.content.decision import Decision
from planner.reporting.pictures.scene import Drawing, Scene

Block = Paragraph | Notice | Facts | Highlights | Listing | Bars | Bridge | Curves | Tornado | Drawing | Scene

ORDER, REASONS, ENGINEERING, ASSUMPTIONS = "The order", "The reasons", "The engineering", "The assumptions"
TO_DECIDE = "To decide"


class ReportSection(NamedTuple):
    title: str
    blocks: list[Block]


class Report(NamedTuple):
    """A first page, and then the detail."""

    decision: Decision
    sections: list[ReportSection]


def assembled(decision: Decision, sections: Iterable[tuple[str, Iterable[Block]]]) -> Report:
    """Leaves out the tables that have no rows, and the sections that are then empty."""
    kept = (
        ReportSection(title, [block for block in blocks if getattr(block, "rows", True)]) for title, blocks in sections
    )
    return Report(decision, [section for section in kept if section.blocks])


def decisions(notices: Iterable[Notice]) -> list[Block]:
    """Errors and warnings are for the buyer to decide, apart from those that open the first page."""
    return [notice for notice in notices if notice.severity != "note" and not notice.leads]


def notes(notices: Iterable[Notice], in_brief: Callable[[Notice], bool] | None = None) -> Iterator[Block]:
    """The notes of a report. With ``in_brief``, gives the notes that it accepts and counts the rest."""
    assumed = [notice for notice in notices if notice.severity == "note"]
    shown = list(filter(in_brief, assumed))
    yield from shown
    if rest := len(assumed) - len(shown):
        yield Paragraph(f"The report lists {phrases.count(rest, 'more assumption' if shown else 'assumption')}.")
