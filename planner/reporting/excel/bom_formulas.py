"""The formulas of the BOM sheet, from installed quantities and list prices to what is ordered and paid."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import reduce
from operator import attrgetter

from planner.inputs.scenario.order_terms import order_terms
from planner.reporting.excel.assumptions import Rates
from planner.reporting.excel.book import LiveRow, LiveTable
from planner.reporting.excel.formula import IF, MAX, ROUND, ROUNDUP, SUM, Formula, as_formula, total_of
from planner.reporting.excel.live_bom import LiveBom
from planner.results.plan import Line, Plan

_Row = tuple[Line, LiveRow]


def write_formulas(table: LiveTable, rows: list[_Row], plan: Plan, rates: Rates, prices: dict[object, Formula]) -> None:
    parts = [(line, row) for line, row in rows if line.is_part]
    for of_fabric in _grouped(parts, attrgetter("lot")):
        _count_spares(of_fabric, rates)
    for of_order in _grouped(
        parts, attrgetter("phase", "id", "supplier", "forecast_from", "price_applies_to", "approved_line")
    ):
        _count_ordered(of_order)
    _price_lines(table, rows, plan, rates, prices)


def _grouped(rows: Sequence[_Row], key: Callable[[Line], Hashable]) -> Iterable[list[_Row]]:
    groups: dict[Hashable, list[_Row]] = {}
    for line, row in rows:
        groups.setdefault(key(line), []).append((line, row))
    return groups.values()


def _count_spares(rows: list[_Row], rates: Rates) -> None:
    """Counts the spares for one part in one fabric.

    Its first line follows the spares rate, and the other suppliers keep their spares.
    """
    (line, row), *others = rows
    for other, its_row in others:
        its_row.set("spares", other.spares)
    spares: Formula | int = 0
    if rate := rates.get(f"spares_{line.category}"):
        installed = total_of([each["installed"] for _, each in rows])
        installed = installed - row["standing"] if line.standing else installed
        spares = (ROUND if line.category == "switch" else ROUNDUP)(installed * rate, 0)
        if line.category == "switch" and (first_at := rates.get("spares_first_switch_at")):
            # A rate or a count of 0 turns the first spare off.
            spares = MAX(spares, IF((rate * first_at).equals(0), 0, IF(first_at.at_most(installed), 1, 0)))
        spares = MAX(0, spares - SUM(*(each["spares"] for _, each in others))) if others else spares
    row.set("spares", spares)


def _count_ordered(rows: list[_Row]) -> None:
    """Counts the units ordered for one part from one supplier.

    Each fabric takes what it needs, and one of them fills up the last pack.
    """

    def needed(line: Line, row: LiveRow) -> Formula:
        units = row["installed"] + row["spares"] - row["owned"]
        return MAX(0, units) if line.owned else units

    (line, row), *others = sorted(rows, key=lambda pair: -pair[0].surplus)
    drawn = []
    for other, its_row in others:
        units = needed(other, its_row)
        drawn.append(its_row.set("ordered", units + other.surplus if other.surplus else units))
    units = MAX(row["least"], needed(line, row)) if line.least_order else needed(line, row)
    whole_packs = ROUNDUP(reduce(Formula.__add__, drawn, units) / row["pack"], 0) * row["pack"]
    row.set("ordered", reduce(Formula.__sub__, drawn, whole_packs))
    for _, each in rows:
        each.set("surplus", each["owned"] + each["ordered"] - each["installed"] - each["spares"])
        each.set("power", each["installed"] * each["watts"])


def _price_lines(table: LiveTable, rows: list[_Row], plan: Plan, rates: Rates, prices: dict[object, Formula]) -> None:
    """Support follows its equipment's quantity and price, and a discount follows the rest of its order."""
    terms, equipment = order_terms(plan.scenario, plan.quotes), rows[0][1] if rows else None
    for at, (line, row) in enumerate(rows):
        price: Formula | None = None
        if line.is_part:
            equipment = row
        elif line.support_kind and equipment:
            is_owned = line.support_kind == "owned"
            row.set("installed", equipment["owned" if is_owned else "ordered"])
            if line.support_kind != "quoted":
                price = equipment["owned_value" if is_owned else "net"] * rates["support_rate"]
        elif line.category == "discount" and (discount := terms[line.supplier].discount):
            order = LiveBom(table, rows[:at], {}).having("supplier", line.supplier).having("phase", line.phase)
            rate, above = row.set("order_rate", discount.rate), row.set("above", discount.above)
            price = IF((above - 0.005).at_most(order.net_value), 0 - rate * order.net_value, 0)
        if not line.is_part:
            row.set("ordered", row["installed"])
            for key in ("spares", "surplus", "power"):
                row.set(key, 0)
        _set_prices(row, line, price, prices, table.sheet.currency)
        _set_amounts(table, row, line)


def _set_prices(
    row: LiveRow, line: Line, derived: Formula | None, prices: dict[object, Formula], currency: str
) -> None:
    """A price that several lines or options pay is one input, in the first BOM that has it.

    ``prices`` holds those cells.
    """
    if derived:
        row.set("list", derived, "price")
        row.set("discount", 0, "percent")
        return
    for key, value, style in (("list", line.list_price, "price"), ("discount", line.discount, "percent")):
        price = key, value, line.id, line.supplier, currency
        prices.setdefault(price, row.set(key, prices[price], style) if price in prices else row.set(key, value))


def _set_amounts(table: LiveTable, row: LiveRow, line: Line) -> None:
    spend = row["ordered"] * row.set("net", row["list"] * (1 - row["discount"]))
    paid = spend
    if line.billed_yearly:
        paid = spend * row["paid_years"] if line.paid_years else as_formula(0)
    if "value" in table.columns:
        paid = row.set("value", paid)
    row.set("total", paid * (1 + row["freight"] + row["duty"]) if "freight" in table.columns else paid)
    row.set("yearly", spend if line.yearly_price else None)
    if "base" in table.columns:
        row.set("base", spend + row["owned"] * row["owned_value"] if "owned_value" in table.columns else spend)
