"""The BOM sheet: from installed quantities and unit prices to what is ordered and paid."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import groupby
from operator import attrgetter
from typing import Generic, NamedTuple, Self, TypeVar

from planner.reporting.content.award import is_promised
from planner.reporting.content.bill import maker, part_number
from planner.reporting.content.blocks import Column
from planner.reporting.content.costs import KINDS, UNCONFIRMED, availability
from planner.reporting.content.fabrics import is_phased
from planner.reporting.excel.assumptions import FIXED_DESIGN, Rates
from planner.reporting.excel.book import Book, LiveRow, LiveTable, Value
from planner.reporting.excel.formula import MAX, ROUND, ROUNDUP, SUM, SUMIF, Formula, total_of
from planner.results.accounts import OWN_COSTS, supplier_of
from planner.results.plan import Line, Plan

Item = TypeVar("Item")
_FIXED_AWARD = " So do the suppliers and their price breaks: a part's first line takes up any change in spares."
_THIRD_PARTY = " A third party's list price is for an equivalent part, and is not the maker's own."


class _Field(NamedTuple):
    """A column of the sheet. ``read`` is the attribute of a line that it shows, or a function; formulas have none."""

    heading: str
    style: str
    width: int
    read: str | Callable[[Line], Value] | None = None

    def value(self, line: Line) -> Value:
        return getattr(line, self.read) if isinstance(self.read, str) else self.read and self.read(line)


_FIELDS = {
    "id": _Field("Catalog id", "wrap", 22, "id"),
    "phase": _Field("Phase", "count left", 8, "phase"),
    "fabric": _Field("Fabric", "wrap", 18, "fabric"),
    "kind": _Field("Kind", "", 15, lambda line: KINDS[line.category]),
    "vendor": _Field("Vendor", "wrap", 11, maker),
    "number": _Field("Part number", "wrap", 21, part_number),
    "description": _Field("Description", "wrap", 44, "description"),
    "availability": _Field("Availability", "", 16, availability),
    "example": _Field("Example", "wrap", 22, "example"),
    "supplier": _Field("Supplier", "wrap", 16, lambda line: supplier_of(line) if line.ordered else ""),
    "installed": _Field("Installed", "count", 11, "installed"),
    "standing": _Field("Of them standing", "count", 10, "standing"),
    "spares": _Field("Spares", "count", 9),
    "owned": _Field("Owned", "count", 9, "owned"),
    "pack": _Field("Pack size", "count", 7, "pack_size"),
    "least": _Field("Least order", "count", 9, "least_order"),
    "ordered": _Field("Ordered", "count", 11),
    "surplus": _Field("Surplus", "count", 10),
    "list": _Field("List price", "price input", 14),
    "discount": _Field("Discount", "percent input", 11),
    "net": _Field("Unit price", "price", 14),
    "freight": _Field("Freight", "percent input", 9, "freight"),
    "duty": _Field("Duty", "percent input", 8, "duty"),
    "total": _Field("Total price", "money", 16),
    "yearly": _Field("Subscription a year", "money", 14),
    "evidence": _Field("Price is", "", 10, "evidence"),
    "seller": _Field("Price is for", "", 12, lambda line: "third party" * line.is_third_party),
    "year": _Field("Bought in year", "count", 9, "year"),
    "present": _Field("Present value of the price", "money", 16),
    "watts": _Field("Watts each", "decimal", 9, "unit_power_w"),
    "power": _Field("Watts in all", "count", 12),
    "upkeep": _Field("Upkeep", "", 13, lambda line: "support" if line.supported else "failures" * line.wears_out),
    "owned_value": _Field("Value of an owned unit", "price input", 13, "owned_value"),
    "base": _Field("Value kept up", "money", 16),
    "weeks": _Field("Lead time, weeks", "decimal", 10, "lead_time_weeks"),
    "promised": _Field(
        "Lead time is",
        "",
        10,
        lambda line: ("quoted" if is_promised(line) else "estimate") * (line.lead_time_weeks is not None),
    ),
    "date": _Field("Price date", "", 10, "price_date"),
    "until": _Field("Valid until", "", 11, "valid_until"),
    "conditions": _Field("Conditions", "wrap", 40, "conditions"),
    "source": _Field("Price source", "", 60, "price_source"),
}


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
        return self.totals.get(key) or (self.rows[0][1][key] if len(self.rows) == 1 else SUM(*self._ranges(key)))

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

    def yearly_costs(self, rates: Rates, kinds: Mapping[str, str]) -> dict[str, Formula]:
        """By the labels of ``kinds``."""
        kilowatts, base = self.watts / rates["watts_per_kw"], "base" if "base" in self.table.columns else "total"
        own = {cost: self.sum_where("kind", KINDS[kind], "yearly") for kind, cost in OWN_COSTS.items() if cost in kinds}
        costs = own | {
            "energy": kilowatts * rates["pue"] * rates["hours_per_year"] * rates["electricity_price"],
            "support": self.sum_where("upkeep", "support", base) * rates["support_rate"],
            "licences": reduce(Formula.__sub__, own.values(), self.sum("yearly")),
            "replacement": self.sum_where("upkeep", "failures", base) * rates["failure_rate"],
            "rack_space": kilowatts * rates["rack_space_price"] * rates["months_per_year"],
        }
        return {label: costs[kind] for kind, label in kinds.items()}


def _fields(plan: Plan) -> dict[str, _Field]:
    """Without those that no line of this plan needs."""

    def has(*names: str) -> bool:
        return any(getattr(line, name) for line in plan.lines for name in names)

    needed = dict.fromkeys(("phase", "year", "present"), is_phased(plan)) | {
        "fabric": len(plan.fabrics) > 1,
        "standing": has("standing"),
        "example": has("example"),
        "supplier": has("supplier"),
        "promised": has("supplier"),
        "conditions": has("conditions"),
        "least": has("least_order"),
        "freight": has("freight", "duty"),
        "duty": has("freight", "duty"),
        "owned_value": has("owned"),
        "base": has("freight", "duty", "owned"),
        "until": has("valid_until"),
    }
    return {key: field for key, field in _FIELDS.items() if needed.get(key, True)}


def write_bom(book: Book, name: str, title: str, plan: Plan, rates: Rates, prices: dict[object, Formula]) -> LiveBom:
    fields = _fields(plan)
    note = (
        FIXED_DESIGN
        + (_FIXED_AWARD if "supplier" in fields else "")
        + _THIRD_PARTY * any(line.is_third_party for line in plan.lines)
    )
    sheet = book.sheet(name, [field.width for field in fields.values()], note, title=title)
    sheet.currency = plan.scenario.finance.currency
    table = sheet.table({key: Column(field.heading, field.style) for key, field in fields.items()})
    rows = [(line, table.add(*(field.value(line) for field in fields.values()))) for line in plan.lines]
    for _, group in groupby(rows, lambda pair: pair[0].lot):
        _count(list(group), rates)
    for line, row in rows:
        _price(table, row, line, prices)
        if line.availability == "unconfirmed":
            row.set("availability", UNCONFIRMED, "warning bold")
        if "present" in table.columns:
            row.set("present", row["total"] / (1 + rates["discount_rate"]) ** row["year"])
    totalled = [key for key in ("total", "present", "yearly", "power") if key in fields]
    total = table.sum_up(*totalled)
    table.as_list()
    # Workings and sources are for the screen.
    sheet.print_across(list(fields).index("seller") + 1, total.row)
    return LiveBom(table, rows, {key: total[key] for key in totalled})


def _count(rows: list[tuple[Line, LiveRow]], rates: Rates) -> None:
    """One part's quantities. Its first line follows the spares rate, and the other suppliers keep their orders."""
    (line, row), *others = rows
    for other, its_row in others:
        its_row.set("spares", other.spares)
        its_row.set("ordered", other.ordered)
    spares: Formula | int = 0
    if rate := rates.get(f"spares_{line.category}"):
        installed = total_of([each["installed"] for _, each in rows])
        installed = installed - row["standing"] if line.standing else installed
        spares = (ROUND if line.category == "switch" else ROUNDUP)(installed * rate, 0)
        spares = MAX(0, spares - SUM(*(each["spares"] for _, each in others))) if others else spares
    needed = row["installed"] + row.set("spares", spares) - row["owned"]
    packs = ROUNDUP((MAX(0, needed) if line.owned else needed) / row["pack"], 0) * row["pack"]
    row.set("ordered", MAX(row["least"], packs) if line.least_order else packs)
    for _, each in rows:
        each.set("surplus", each["owned"] + each["ordered"] - each["installed"] - each["spares"])
        each.set("power", each["installed"] * each["watts"])


def _price(table: LiveTable, row: LiveRow, line: Line, prices: dict[object, Formula]) -> None:
    """A price that several options pay is one input, in the first BOM that has it. ``prices`` holds those cells."""
    for key, value, style in (("list", line.list_price, "price"), ("discount", line.discount, "percent")):
        price = key, value, line.id, line.supplier, table.sheet.currency
        prices.setdefault(price, row.set(key, prices[price], style) if price in prices else row.set(key, value))
    spend = row["ordered"] * row.set("net", row["list"] * (1 - row["discount"]))
    landed = spend * (1 + row["freight"] + row["duty"]) if "freight" in table.columns else spend
    row.set("total", 0 if line.billed_yearly else landed)
    row.set("yearly", spend if line.billed_yearly else None)
    if "base" in table.columns:
        row.set("base", spend + row["owned"] * row["owned_value"] if "owned_value" in table.columns else spend)
