"""What a report is made of, beside listings. The terminal, the page and the workbook each show these in their own way."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from planner.reporting.content.listing import Listing
from planner.results.findings import Severity


class Paragraph(NamedTuple):
    text: str
    tone: Literal["plain", "lead", "heading", "good", "doubtful"] = "plain"


class Notice(NamedTuple):
    severity: Severity
    message: str

    @property
    def label(self) -> str:
        return f"{self.severity.capitalize()}: "


class Facts(NamedTuple):
    """Sentences, each with a label. With none, the title is not shown either."""

    rows: list[tuple[str, str]]
    title: str = ""


class Figures(NamedTuple):
    """The few that matter most: each a label, an amount, and words to follow the amount."""

    rows: list[tuple[str, str, str]]


class Bars(NamedTuple):
    title: str
    values: dict[str, float]
    shown: Callable[[float], str]


class Curves(NamedTuple):
    """Columns of a listing against its first. Each line has a name, a column and a range of rows."""

    title: str
    listing: Listing
    series: dict[str, tuple[int, range]]


class Tornado(NamedTuple):
    """The listing starts with a label, a low case and a high case. ``flips`` says which cases change the choice."""

    title: str
    listing: Listing
    flips: list[tuple[bool, bool]]
