"""A table, described once for the terminal, the page and the workbook."""

from dataclasses import dataclass, replace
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
    if "money" in style:
        return phrases.money(value, currency)
    return format(value, {"count": ",.0f", "decimal": ",.1f", "percent": ".1%"}.get(style.partition(" ")[0], ",.10g"))


@dataclass(frozen=True)
class Listing:
    title: str
    columns: list[Column]
    rows: list[list[Entry]]
    currency: str = ""

    @property
    def headings(self) -> list[str]:
        return [column.heading for column in self.columns]

    @property
    def numeric(self) -> list[int]:
        return [index for index, column in enumerate(self.columns) if column.style not in ("", "wrap")]

    def brief(self) -> "Listing":
        kept = [index for index, column in enumerate(self.columns) if not column.is_detail]
        rows = [[row[at] for at in kept] for row in self.rows]
        return replace(self, columns=[self.columns[at] for at in kept], rows=rows)

    def texts(self) -> list[list[str]]:
        return [
            [shown(value, column.style, self.currency) for value, column in zip(row, self.columns, strict=True)]
            for row in self.rows
        ]
