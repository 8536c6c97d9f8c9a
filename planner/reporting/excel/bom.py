"""The BOM sheet: from installed quantities and unit prices to what is ordered and paid."""

from dataclasses import dataclass

from planner.reporting.excel.assumptions import FIXED_DESIGN, Rates
from planner.reporting.excel.book import Book, Sheet, Table, TableRow
from planner.reporting.excel.formula import ROUND, ROUNDUP, SUM, SUMIF, Formula
from planner.reporting.listing import Column
from planner.reporting.tables import KINDS, RECURRING
from planner.results.plan import Line, Plan

_COLUMNS = {
    "id": (Column("Catalog id", "wrap"), 22),
    "kind": (Column("Kind"), 15),
    "vendor": (Column("Vendor", "wrap"), 11),
    "number": (Column("Part number", "wrap"), 21),
    "description": (Column("Description", "wrap"), 44),
    "installed": (Column("Installed", "count"), 11),
    "spares": (Column("Spares", "count"), 9),
    "pack": (Column("Pack size", "count"), 7),
    "ordered": (Column("Ordered", "count"), 11),
    "list": (Column("List price", "price input"), 14),
    "discount": (Column("Discount", "percent input"), 11),
    "net": (Column("Unit price", "price"), 14),
    "total": (Column("Total price", "money"), 16),
    "yearly": (Column("Subscription a year", "money"), 14),
    "watts": (Column("Watts each", "decimal"), 9),
    "power": (Column("Watts in all", "count"), 12),
    "upkeep": (Column("Upkeep"), 13),
    "evidence": (Column("Price is"), 10),
    "seller": (Column("Price is for"), 12),
    "date": (Column("Price date"), 10),
    "source": (Column("Price source"), 60),
}


@dataclass(frozen=True)
class LiveBom:
    table: Table
    rows: list[tuple[Line, TableRow]]
    capex: Formula
    watts: Formula
    subscriptions: Formula

    def sum_where(self, key: str, label: Formula | str, amount: str = "total") -> Formula:
        return SUMIF(self.table.column(key), label, self.table.column(amount))

    def of_part(self, part: str, key: str) -> Formula:
        first, *others = (row[key] for line, row in self.rows if line.id == part)
        return SUM(first, *others) if others else first

    def yearly_costs(self, rates: Rates) -> dict[str, Formula]:
        kilowatts = self.watts / rates["watts_per_kw"]
        return {
            RECURRING["energy"]: kilowatts * rates["pue"] * rates["hours_per_year"] * rates["electricity_price"],
            RECURRING["support"]: self.sum_where("upkeep", "support") * rates["support_rate"],
            RECURRING["licences"]: self.subscriptions,
            RECURRING["replacement"]: self.sum_where("upkeep", "failures") * rates["failure_rate"],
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


def bom_sheet(book: Book, name: str) -> Sheet:
    return book.sheet(name, [width for _, width in _COLUMNS.values()])


def write_bom(sheet: Sheet, title: str, plan: Plan, rates: Rates, prices: SharedPrices) -> LiveBom:
    sheet.currency = plan.scenario.finance.currency
    sheet.title(title, FIXED_DESIGN)
    table = sheet.table({key: column for key, (column, _) in _COLUMNS.items()})
    rows = [(line, _write_line(table, line, rates, prices)) for line in plan.lines]
    total = table.total(id="Total", **{key: SUM(table.column(key)) for key in ("total", "yearly", "power")})
    table.as_list()
    # Sources are long addresses: they are for the screen, not for paper.
    sheet.worksheet.print_area(0, 0, total.row, list(_COLUMNS).index("seller"))
    return LiveBom(table, rows, total["total"], total["power"], total["yearly"])


def _write_line(table: Table, line: Line, rates: Rates, prices: SharedPrices) -> TableRow:
    row = table.add(
        id=line.id,
        kind=KINDS[line.category],
        vendor=line.vendor,
        number=line.part_number,
        description=line.description,
        installed=line.installed,
        pack=line.pack_size,
        watts=line.unit_power_w,
        upkeep="support" if line.supported else "failures" if line.wears_out else "",
        evidence=line.evidence,
        seller="third party" if line.price_applies_to == "third-party" else "",
        date=line.price_date,
        source=line.price_source,
    )
    offer = line.id, table.sheet.currency
    prices.set(row, "list", offer, line.list_price, "price")
    prices.set(row, "discount", offer, line.discount, "percent")
    rate, rounding = rates.get(f"spares_{line.category}"), ROUND if line.category == "switch" else ROUNDUP
    spares = row.set("spares", rounding(row["installed"] * rate, 0) if rate else 0)
    ordered = row.set("ordered", ROUNDUP((row["installed"] + spares) / row["pack"], 0) * row["pack"])
    spend = ordered * row.set("net", row["list"] * (1 - row["discount"]))
    row.set("total", 0 if line.billed_yearly else spend)
    row.set("yearly", spend if line.billed_yearly else None)
    row.set("power", row["installed"] * row["watts"])
    return row
