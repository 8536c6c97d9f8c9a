"""The BOM sheet: from installed quantities and unit prices to what is ordered and paid."""

from dataclasses import dataclass
from itertools import groupby

from planner.reporting.excel.assumptions import FIXED_DESIGN, Rates
from planner.reporting.excel.book import Book, Sheet, Table, TableRow, Value
from planner.reporting.excel.formula import MAX, ROUND, ROUNDUP, SUM, SUMIF, Formula
from planner.reporting.listing import Column
from planner.reporting.tables import KINDS, RECURRING
from planner.results.award import supplier_of
from planner.results.plan import Line, Plan

_FIXED_AWARD = " So do the suppliers and their price breaks: a part's first line takes up any change in spares."
_COLUMNS = {
    "id": (Column("Catalog id", "wrap"), 22),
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
    table: Table
    rows: list[tuple[Line, TableRow]]
    capex: Formula
    watts: Formula
    subscriptions: Formula

    @property
    def _upkeep_base(self) -> str:
        return "base" if "base" in self.table else "total"

    def sum_where(self, key: str, label: Formula | str, amount: str = "total") -> Formula:
        return SUMIF(self.table.column(key), label, self.table.column(amount))

    def of_part(self, part: str, key: str) -> Formula:
        first, *others = (row[key] for line, row in self.rows if line.id == part)
        return SUM(first, *others) if others else first

    def yearly_costs(self, rates: Rates) -> dict[str, Formula]:
        kilowatts = self.watts / rates["watts_per_kw"]
        return {
            RECURRING["energy"]: kilowatts * rates["pue"] * rates["hours_per_year"] * rates["electricity_price"],
            RECURRING["support"]: self.sum_where("upkeep", "support", self._upkeep_base) * rates["support_rate"],
            RECURRING["licences"]: self.subscriptions,
            RECURRING["replacement"]: self.sum_where("upkeep", "failures", self._upkeep_base) * rates["failure_rate"],
            RECURRING["rack_space"]: kilowatts * rates["rack_space_price"] * rates["months_per_year"],
        }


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

    needed = {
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
    for _, group in groupby(rows, lambda pair: pair[0].id):
        _count(list(group), rates)
    for line, row in rows:
        _price(table, row, line, prices)
    total = table.total(id="Total", **{key: SUM(table.column(key)) for key in ("total", "yearly", "power")})
    table.as_list()
    # The order fills a page. Workings and sources are for the screen.
    sheet.worksheet.print_area(0, 0, total.row, list(columns).index("seller"))
    return LiveBom(table, rows, total["total"], total["power"], total["yearly"])


def _describe(table: Table, line: Line) -> TableRow:
    values: dict[str, Value] = {
        "id": line.id,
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
