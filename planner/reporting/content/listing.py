"""A study's tables and charts, described once for the terminal, the page and the workbook."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from planner import phrases

Entry = str | float | None


class Column(NamedTuple):
    """``style`` is any number of the workbook's style names, with spaces between them. A terminal leaves details out."""

    heading: str
    style: str = ""
    is_detail: bool = False


def shown(value: Entry, style: str, currency: str) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if "money" in style or "rate" in style:
        return phrases.money(value, currency) if "money" in style else phrases.unit_money(value, currency, 4)
    return format(value, {"count": ",.0f", "decimal": ",.1f", "percent": ".1%"}.get(style.partition(" ")[0], ",.10g"))


@dataclass(frozen=True)
class Listing:
    title: str
    columns: list[Column]
    rows: list[list[Entry]]
    currency: str

    @property
    def headings(self) -> list[str]:
        return [column.heading for column in self.columns]

    @property
    def numeric(self) -> list[int]:
        return [index for index, column in enumerate(self.columns) if column.style not in ("", "wrap")]

    def brief(self) -> "Listing":
        kept = [index for index, column in enumerate(self.columns) if not column.is_detail]
        return replace(
            self, columns=[self.columns[at] for at in kept], rows=[[row[at] for at in kept] for row in self.rows]
        )

    def texts(self) -> list[list[str]]:
        return [
            [shown(value, column.style, self.currency) for value, column in zip(row, self.columns, strict=True)]
            for row in self.rows
        ]


class Curves(NamedTuple):
    """One column of the main listing against another, with a line for each named range of rows."""

    title: str
    x: int
    y: int
    series: dict[str, range]


class Tornado(NamedTuple):
    """Columns of the main listing: the label, the low and the high case, and whether each flips the choice."""

    title: str
    label: int
    swings: tuple[int, int]
    flips: list[tuple[bool, bool]]


@dataclass(frozen=True)
class Study:
    """``stem`` names its files."""

    stem: str
    title: str
    lead: str
    listing: Listing
    charts: list[Curves | Tornado]
    findings: list[tuple[str, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
