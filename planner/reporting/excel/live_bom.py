"""Rows of the BOM sheet, and the formulas that sum them for the other sheets."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import groupby
from operator import attrgetter
from typing import Generic, Self, TypeVar

from planner.accounting.accounts import OWN_COSTS
from planner.costing.financing import share_due
from planner.reporting.excel.assumptions import Rates
from planner.reporting.excel.book import LiveRow, LiveTable
from planner.reporting.excel.formula import SUM, SUMIF, Formula, total_of
from planner.results.plan import Line

Item = TypeVar("Item")


@dataclass(frozen=True)
class Selection(Generic[Item]):
    """Some rows of a table, each with the thing that it shows, and formulas that sum them."""

    table: LiveTable
    rows: list[tuple[Item, LiveRow]]
    # Cells that already sum these rows, by column.
    totals: Mapping[str, Formula]

    def having(self, attribute: str | Callable[[Item], object], *values: object) -> Self:
        read = attrgetter(attribute) if isinstance(attribute, str) else attribute
        rows = [(item, row) for item, row in self.rows if read(item) in values]
        return self if len(rows) == len(self.rows) else type(self)(self.table, rows, {})

    def _ranges(self, key: str) -> list[Formula]:
        blocks = groupby(enumerate(row.row for _, row in self.rows), lambda at: at[1] - at[0])
        spans = ([row for _, row in block] for _, block in blocks)
        return [self.table.column(key, rows[0], rows[-1]) for rows in spans]

    def sum(self, key: str) -> Formula:
        if len(self.rows) == 1 and self.rows[0][1][key].value is not None:
            return self.totals.get(key) or self.rows[0][1][key]
        return self.totals.get(key) or SUM(*self._ranges(key))

    def sum_where(self, key: str, label: str, amount: str = "total") -> Formula:
        ranges = zip(self._ranges(key), self._ranges(amount), strict=True)
        return total_of([SUMIF(keys, label, amounts) for keys, amounts in ranges])


class LiveBom(Selection[Line]):
    """All the lines of a BOM sheet, or some of them."""

    @property
    def capex(self) -> Formula:
        return self.sum("total")

    @property
    def watts(self) -> Formula:
        return self.sum("power")

    @property
    def present_key(self) -> str:
        """The column of what lines cost to buy, at present value."""
        return "present" if "present" in self.table.columns else "total"

    @property
    def net_value(self) -> Formula:
        """What is paid with the order, without freight and duty."""
        return self.sum("value" if "value" in self.table.columns else "total")

    def years_of_change(self, last: int) -> set[int]:
        """The years whose running costs differ from those of the year before, as something starts to be paid."""
        starts = {line.year + paid for line, _ in self.rows for paid in (0, line.paid_years)}
        return {year for start in starts for year in (math.floor(start) + 1, math.ceil(start) + 1) if year <= last}

    def _paid_ahead(self, year: int, amount: Callable[[Self], Formula]) -> list[Formula]:
        """The parts of a yearly amount that were paid for with the order."""

        def covered(line: Line) -> float:
            return 1 - share_due(year - line.year, line.paid_years)

        shares = sorted({covered(line) for line, _ in self.rows} - {0})
        by_share = ((amount(self.having(covered, share)), share) for share in shares)
        return [paid if share == 1 else paid * share for paid, share in by_share]

    def _subscriptions(self, year: int) -> Formula:
        lines = self.having(lambda line: line.is_part and line.billed_yearly, True)
        return reduce(Formula.__sub__, lines._paid_ahead(year, lambda own: own.sum("yearly")), lines.sum("yearly"))

    def yearly_costs(self, year: int, rates: Rates, kinds: Mapping[str, str]) -> dict[str, Formula]:
        """The costs of one year, by the labels of ``kinds``.

        Support is a share of the equipment, so its own lines are not added again.
        """
        bought = self.having("year", *range(year))
        kilowatts = bought.watts / rates["watts_per_kw"]
        base = "base" if "base" in self.table.columns else "total"
        covered = bought.having("supported", True)._paid_ahead(year, lambda own: own.net_value)
        supported = reduce(Formula.__sub__, covered, bought.sum_where("upkeep", "support", base))
        costs = {cost: bought.having("category", kind)._subscriptions(year) for kind, cost in OWN_COSTS.items()} | {
            "energy": kilowatts * rates["pue"] * rates["hours_per_year"] * rates["electricity_price"],
            "support": supported * rates["support_rate"],
            "licences": bought.having(lambda line: line.category in OWN_COSTS, False)._subscriptions(year),
            "replacement": bought.sum_where("upkeep", "failures", base) * rates["failure_rate"],
            "rack_space": kilowatts * rates["rack_space_price"] * rates["months_per_year"],
        }
        return {label: costs[kind] for kind, label in kinds.items()}
