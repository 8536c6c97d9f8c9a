"""The BOM sheet: from installed quantities and unit prices to what is ordered and paid."""

from collections.abc import Mapping
from functools import reduce
from itertools import groupby

from planner.reporting.content.costs import KINDS
from planner.reporting.content.fabrics import is_phased
from planner.reporting.content.listing import Column
from planner.reporting.excel.assumptions import FIXED_DESIGN, Rates
from planner.reporting.excel.book import Book, LiveRow, LiveTable, Value
from planner.reporting.excel.formula import MAX, ROUND, ROUNDUP, SUM, Formula, total_of
from planner.reporting.excel.selection import Selection
from planner.results.accounts import OWN_COSTS
from planner.results.award import supplier_of
from planner.results.plan import Line, Plan

_FIXED_AWARD = " So do the suppliers and their price breaks: a part's first line takes up any change in spares."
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


class SharedPrices:
    """A price that several options pay is one input, in the first BOM that has it."""

    def __init__(self) -> None:
        self._cells: dict[object, Formula] = {}

    def set(self, row: LiveRow, key: str, offer: object, value: float, style: str) -> None:
        if first := self._cells.get((key, offer, value)):
            row.set(key, first, style)
        else:
            self._cells[key, offer, value] = row.set(key, value)


def _columns(plan: Plan) -> dict[str, tuple[Column, int]]:
    """Without those that no line of this plan needs."""

    def has(*fields: str) -> bool:
        return any(getattr(line, field) for line in plan.lines for field in fields)

    needed = dict.fromkeys(("phase", "year", "present"), is_phased(plan)) | {
        "fabric": len(plan.fabrics) > 1,
        "supplier": has("supplier"),
        "least": has("least_order"),
        "freight": has("freight", "duty"),
        "duty": has("freight", "duty"),
        "owned_value": has("owned"),
        "base": has("freight", "duty", "owned"),
        "until": has("valid_until"),
    }
    return {key: column for key, column in _COLUMNS.items() if needed.get(key, True)}


def write_bom(book: Book, name: str, title: str, plan: Plan, rates: Rates, prices: SharedPrices) -> LiveBom:
    columns = _columns(plan)
    sheet = book.sheet(name, [width for _, width in columns.values()])
    sheet.currency = plan.scenario.finance.currency
    sheet.title(title, FIXED_DESIGN + (_FIXED_AWARD if "supplier" in columns else ""))
    table = sheet.table({key: column for key, (column, _) in columns.items()})
    rows = [(line, _describe(table, line)) for line in plan.lines]
    for _, group in groupby(rows, lambda pair: pair[0].lot):
        _count(list(group), rates)
    for line, row in rows:
        _price(table, row, line, prices)
        if "present" in table.columns:
            row.set("present", row["total"] / (1 + rates["discount_rate"]) ** row["year"])
    totalled = [key for key in ("total", "present", "yearly", "power") if key in columns]
    total = table.sum_up(*totalled)
    table.as_list()
    # The order fills a page. Workings and sources are for the screen.
    sheet.worksheet.print_area(0, 0, total.row, list(columns).index("seller"))
    return LiveBom(table, rows, {key: total[key] for key in totalled})


def _describe(table: LiveTable, line: Line) -> LiveRow:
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
    return table.add("", **{key: value for key, value in values.items() if key in table.columns})


def _count(rows: list[tuple[Line, LiveRow]], rates: Rates) -> None:
    """One part's quantities. Its first line follows the spares rate, and the other suppliers keep their orders."""
    (line, row), *others = rows
    for other, its_row in others:
        its_row.set("spares", other.spares)
        its_row.set("ordered", other.ordered)
    spares: Formula | int = 0
    if rate := rates.get(f"spares_{line.category}"):
        installed = total_of([each["installed"] for _, each in rows])
        spares = (ROUND if line.category == "switch" else ROUNDUP)(installed * rate, 0)
        spares = MAX(0, spares - SUM(*(each["spares"] for _, each in others))) if others else spares
    needed = row["installed"] + row.set("spares", spares) - row["owned"]
    packs = ROUNDUP((MAX(0, needed) if line.owned else needed) / row["pack"], 0) * row["pack"]
    row.set("ordered", MAX(row["least"], packs) if line.least_order else packs)
    for _, each in rows:
        each.set("surplus", each["owned"] + each["ordered"] - each["installed"] - each["spares"])
        each.set("power", each["installed"] * each["watts"])


def _price(table: LiveTable, row: LiveRow, line: Line, prices: SharedPrices) -> None:
    offer = line.id, line.supplier, table.sheet.currency
    prices.set(row, "list", offer, line.list_price, "price")
    prices.set(row, "discount", offer, line.discount, "percent")
    spend = row["ordered"] * row.set("net", row["list"] * (1 - row["discount"]))
    landed = spend * (1 + row["freight"] + row["duty"]) if "freight" in table.columns else spend
    row.set("total", 0 if line.billed_yearly else landed)
    row.set("yearly", spend if line.billed_yearly else None)
    if "base" in table.columns:
        row.set("base", spend + row["owned"] * row["owned_value"] if "owned_value" in table.columns else spend)
