"""What a report is made of. The terminal, the page and the workbook each show these in their own way."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from planner import phrases
from planner.results.plan import Severity

Entry = str | float | None


class Column(NamedTuple):
    """``style`` is any number of the workbook's style names, with spaces between them.

    A terminal leaves details out.
    """

    heading: str
    style: str = ""
    is_detail: bool = False


def shown(value: Entry, style: str, currency: str) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if style == "price":
        return phrases.unit_money(value, currency)
    if "money" in style:
        return phrases.money(value, currency)
    return format(
        value,
        {"count": ",.0f", "amount": ",.2f", "decimal": ",.1f", "percent": ".1%"}.get(style.partition(" ")[0], ",.10g"),
    )


class Listing(NamedTuple):
    """A table.

    ``tones`` sets its rows apart, as sums or headings. Its first so many rows are the ``options``, by rank.
    """

    title: str
    columns: list[Column]
    rows: list[list[Entry]]
    currency: str = ""
    tones: Sequence[str] = ()
    options: int = 0

    @property
    def headings(self) -> list[str]:
        return [column.heading for column in self.columns]

    @property
    def numeric(self) -> list[int]:
        return [index for index, column in enumerate(self.columns) if column.style not in ("", "wrap")]

    def texts(self) -> list[list[str]]:
        return [
            [shown(value, column.style, self.currency) for value, column in zip(row, self.columns, strict=True)]
            for row in self.rows
        ]


class Paragraph(NamedTuple):
    """``option`` is the rank, from 1, of the option that it names."""

    text: str
    tone: Literal["plain", "title", "lead", "heading", "good", "doubtful"] = "plain"
    option: int = 0


class Notice(NamedTuple):
    """One that ``leads`` goes above the headline."""

    severity: Severity
    message: str
    leads: bool = False

    @property
    def label(self) -> str:
        return f"{self.severity.capitalize()}: "


class Facts(NamedTuple):
    """Sentences, each with a label. With none, the title is not shown either."""

    rows: list[tuple[str, str]]
    title: str = ""


class Highlights(NamedTuple):
    """The few figures that matter most: each a label, an amount, and words to follow the amount."""

    rows: list[tuple[str, str, str]]


class Bars(NamedTuple):
    title: str
    values: dict[str, float]
    shown: Callable[[float], str]


class Bridge(NamedTuple):
    """A bridge from one option's amount to that of the option of this ``rank``, by steps that may rise or fall."""

    title: str
    start: tuple[str, float]
    steps: dict[str, float]
    end: tuple[str, float]
    rank: int
    currency: str
    start_rank: int = 1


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
