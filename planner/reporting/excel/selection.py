"""Some rows of a table, each with the thing that it shows, and formulas that sum them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import Generic, Self, TypeVar

from planner.reporting.excel.book import LiveRow, LiveTable
from planner.reporting.excel.formula import SUM, SUMIF, Formula, total_of

Item = TypeVar("Item")


@dataclass(frozen=True)
class Selection(Generic[Item]):
    table: LiveTable
    rows: list[tuple[Item, LiveRow]]
    # Cells that already sum these rows, by column.
    totals: Mapping[str, Formula] = field(default_factory=dict)

    def having(self, attribute: str | Callable[[Item], object], *values: object) -> Self:
        read = attrgetter(attribute) if isinstance(attribute, str) else attribute
        rows = [(item, row) for item, row in self.rows if read(item) in values]
        return self if len(rows) == len(self.rows) else type(self)(self.table, rows)

    def _ranges(self, key: str) -> list[Formula]:
        blocks = groupby(enumerate(row.row for _, row in self.rows), lambda at: at[1] - at[0])
        spans = ([row for _, row in block] for _, block in blocks)
        return [self.table.column(key, rows[0], rows[-1]) for rows in spans]

    def sum(self, key: str) -> Formula:
        return self.totals.get(key) or (self.rows[0][1][key] if len(self.rows) == 1 else SUM(*self._ranges(key)))

    def sum_where(self, key: str, label: str, amount: str = "total") -> Formula:
        ranges = zip(self._ranges(key), self._ranges(amount), strict=True)
        return total_of([SUMIF(keys, label, amounts) for keys, amounts in ranges])
