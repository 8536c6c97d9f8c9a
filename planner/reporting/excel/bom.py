"""The BOM sheet: from installed quantities and unit prices to what is ordered and paid."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import groupby
from operator import attrgetter

from planner.reporting.content.fabrics import is_phased
from planner.reporting.content.listing import Column
from planner.reporting.content.tables import KINDS, OWN_COSTS
from planner.reporting.excel.assumptions import FIXED_DESIGN, Rates
from planner.reporting.excel.book import Book, Sheet, Table, TableRow, Value
from planner.reporting.excel.formula import MAX, ROUND, ROUNDUP, SUM, SUMIF, Formula
from planner.results.award import supplier_of
from planner.results.plan import Line, Plan

_FIXED_AWARD = " So do the suppliers and their price breaks: a part's first line takes up any change in spares."
_TOTALLED = "total", "present", "yearly", "power"
_COLUMNS = {
    "id": (Column("Catalog id", "wrap"), 22),
    "phase": (Column("Phase", "count left"), 8),
    "fabric": (Column("Fabric", "wrap"), 18),
    "kind": (Column("Kind"), 15),
    "vendor": (Column("Vendor", "wrap"), 11),
    "number": (Column("Part number", "wrap"), 21),
    "description": (Column("Description", "wrap"), 44),
    "supplier": (Column("Supplier", "wrap"), 16),
    "installed": (Column("Installed", "count"), 11),
    "spares": (Column("Spares", "count"), 9),
    "owned": (Column("Owned", "count"), 9),
    "pack": (Column("Pack size", "count"), 7),
    "least": (Column("Least order", "count"), 9),
    "ordered": (Column("Ordered", "count"), 11),
    "surplus": (Column("Surplus", "count"), 10),
    "list": (Column("List price", "price input"), 14),
    "discount": (Column("Discount", "percent input"), 11),
    "net": (Column("Unit price", "price"), 14),
    "freight": (Column("Freight", "percent input"), 9),
    "duty": (Column("Duty", "percent input"), 8),
    "total": (Column("Total price", "money"), 16),
    "yearly": (Column("Subscription a year", "money"), 14),
    "evidence": (Column("Price is"), 10),
    "seller": (Column("Price is for"), 12),
    "year": (Column("Bought in year", "count"), 9),
    "present": (Column("Present value of the price", "money"), 16),
    "watts": (Column("Watts each", "decimal"), 9),
    "power": (Column("Watts in all", "count"), 12),
    "upkeep": (Column("Upkeep"), 13),
    "owned_value": (Column("Value of an owned unit", "price input"), 13),
    "base": (Column("Value kept up", "money"), 16),
    "weeks": (Column("Lead time, weeks", "decimal"), 10),
    "date": (Column("Price date"), 10),
    "until": (Column("Valid until"), 11),
    "source": (Column("Price source"), 60),
}


@dataclass(frozen=True)
class LiveBom:
    """All the lines of a BOM sheet, or some of them."""

    table: Table
    rows: list[tuple[Line, TableRow]]
    totals: TableRow | None = None

    @property
    def capex(self) -> Formula:
        return self.sum("total")

    @property
    def watts(self) -> Formula:
        return self.sum("power")

    @property
    def present_key(self) -> str:
        """The column of what lines cost to buy, at present value."""
        return "present" if "present" in self.table else "total"

    def having(self, attribute: str | Callable[[Line], object], *values: object) -> "LiveBom":
        read = attrgetter(attribute) if isinstance(attribute, str) else attribute
        rows = [(line, row) for line, row in self.rows if read(line) in values]
        return self if len(rows) == len(self.rows) else LiveBom(self.table, rows)

    def _ranges(self, key: str) -> list[Formula]:
        blocks = groupby(enumerate(row.row for _, row in self.rows), lambda at: at[1] - at[0])
        spans = ([row for _, row in block] for _, block in blocks)
        return [self.table.column(key, rows[0], rows[-1]) for rows in spans]

    def sum(self, key: str) -> Formula:
        if self.totals and key in _TOTALLED:
            return self.totals[key]
        return self.rows[0][1][key] if len(self.rows) == 1 else SUM(*self._ranges(key))

    def sum_where(self, key: str, label: str, amount: str = "total") -> Formula:
        sums = [
            SUMIF(keys, label, amounts) for keys, amounts in zip(self._ranges(key), self._ranges(amount), strict=True)
        ]
        return sums[0] if len(sums) == 1 else SUM(*sums)

    def yearly_costs(self, rates: Rates, kinds: Mapping[str, str]) -> dict[str, Formula]:
        """By the labels of ``kinds``."""
        kilowatts, base = self.watts / rates["watts_per_kw"], "base" if "base" in self.table else "total"
        own = {kind: self.sum_where("kind", KINDS[kind], "yearly") for kind in OWN_COSTS if kind in kinds}
        costs = own | {
            "energy": kilowatts * rates["pue"] * rates["hours_per_year"] * rates["electricity_price"],
            "support": self.sum_where("upkeep", "support", base) * rates["support_rate"],
            "licences": reduce(Formula.__sub__, own.values(), self.sum("yearly")),
            "replacement": self.sum_where("upkeep", "failures", base) * rates["failure_rate"],
            "rack_space": kilowatts * rates["rack_space_price"] * rates["months_per_year"],
        }
        return {label: costs[kind] for kind, label in kinds.items()}


class SharedPrices:
    """A price that several options pay is one input, in the first BOM that has it."""

    def __init__(self) -> None:
        self._cells: dict[object, Formula] = {}

    def set(self, row: TableRow, key: str, offer: object, value: float, style: str) -> None:
        if first := self._cells.get((key, offer, value)):
            row.set(key, first, style)
        else:
            self._cells[key, offer, value] = row.set(key, value)


def _columns(plan: Plan) -> dict[str, tuple[Column, int]]:
    """Without those that no line of this plan needs."""

    def has(*fields: str) -> bool:
        return any(getattr(line, field) for line in plan.lines for field in fields)

    needed = dict.fromkeys(("phase", "year", "present"), is_phased(plan)) | {
        "fabric": bool(plan.other_fabrics),
        "supplier": has("supplier"),
        "least": has("least_order"),
        "freight": has("freight", "duty"),
        "duty": has("freight", "duty"),
        "owned_value": has("owned"),
        "base": has("freight", "duty", "owned"),
        "until": has("valid_until"),
    }
    return {key: column for key, column in _COLUMNS.items() if needed.get(key, True)}


def bom_sheet(book: Book, name: str, plan: Plan) -> Sheet:
    return book.sheet(name, [width for _, width in _columns(plan).values()])


def write_bom(sheet: Sheet, title: str, plan: Plan, rates: Rates, prices: SharedPrices) -> LiveBom:
    sheet.currency, columns = plan.scenario.finance.currency, _columns(plan)
    sheet.title(title, FIXED_DESIGN + (_FIXED_AWARD if "supplier" in columns else ""))
    table = sheet.table({key: column for key, (column, _) in columns.items()})
    rows = [(line, _describe(table, line)) for line in plan.lines]
    for _, group in groupby(rows, lambda pair: pair[0].lot):
        _count(list(group), rates)
    for line, row in rows:
        _price(table, row, line, prices)
        if "present" in table:
            row.set("present", row["total"] / (1 + rates["discount_rate"]) ** row["year"])
    total = table.total(id="Total", **{key: SUM(table.column(key)) for key in _TOTALLED if key in table})
    table.as_list()
    # The order fills a page. Workings and sources are for the screen.
    sheet.worksheet.print_area(0, 0, total.row, list(columns).index("seller"))
    return LiveBom(table, rows, total)


def _describe(table: Table, line: Line) -> TableRow:
    values: dict[str, Value] = {
        "id": line.id,
        "phase": line.phase,
        "year": line.year,
        "fabric": line.fabric,
        "kind": KINDS[line.category],
        "vendor": line.vendor,
        "number": line.part_number,
        "description": line.description,
        "supplier": supplier_of(line) if line.ordered else "",
        "installed": line.installed,
        "owned": line.owned,
        "pack": line.pack_size,
        "least": line.least_order,
        "freight": line.freight,
        "duty": line.duty,
        "watts": line.unit_power_w,
        "upkeep": "support" if line.supported else "failures" if line.wears_out else "",
        "owned_value": line.owned_value,
        "weeks": line.lead_time_weeks,
        "evidence": line.evidence,
        "seller": "third party" if line.price_applies_to == "third-party" else "",
        "date": line.price_date,
        "until": line.valid_until,
        "source": line.price_source,
    }
    return table.add("", **{key: value for key, value in values.items() if key in table})


def _count(rows: list[tuple[Line, TableRow]], rates: Rates) -> None:
    """One part's quantities. Its first line follows the spares rate, and the other suppliers keep their orders."""
    (line, row), *others = rows
    for other, its_row in others:
        its_row.set("spares", other.spares)
        its_row.set("ordered", other.ordered)
    spares: Formula | int = 0
    if rate := rates.get(f"spares_{line.category}"):
        installed = SUM(*(each["installed"] for _, each in rows)) if others else row["installed"]
        spares = (ROUND if line.category == "switch" else ROUNDUP)(installed * rate, 0)
        spares = MAX(0, spares - SUM(*(each["spares"] for _, each in others))) if others else spares
    needed = row["installed"] + row.set("spares", spares) - row["owned"]
    packs = ROUNDUP((MAX(0, needed) if line.owned else needed) / row["pack"], 0) * row["pack"]
    row.set("ordered", MAX(row["least"], packs) if line.least_order else packs)
    for _, each in rows:
        each.set("surplus", each["owned"] + each["ordered"] - each["installed"] - each["spares"])
        each.set("power", each["installed"] * each["watts"])


def _price(table: Table, row: TableRow, line: Line, prices: SharedPrices) -> None:
    offer = line.id, line.supplier, table.sheet.currency
    prices.set(row, "list", offer, line.list_price, "price")
    prices.set(row, "discount", offer, line.discount, "percent")
    spend = row["ordered"] * row.set("net", row["list"] * (1 - row["discount"]))
    landed = spend * (1 + row["freight"] + row["duty"]) if "freight" in table else spend
    row.set("total", 0 if line.billed_yearly else landed)
    row.set("yearly", spend if line.billed_yearly else None)
    if "base" in table:
        row.set("base", spend + row["owned"] * row["owned_value"] if "owned_value" in table else spend)
