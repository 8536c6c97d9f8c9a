"""The BOM sheet: its columns, and a row for each line."""

from collections.abc import Callable
from typing import NamedTuple

from planner.accounting.ordering import supplier_of
from planner.reporting.content.award import is_promised
from planner.reporting.content.bill import maker, part_number
from planner.reporting.content.blocks import Column
from planner.reporting.content.costs import KINDS, UNCONFIRMED, availability
from planner.reporting.content.fabrics import is_phased
from planner.reporting.excel.assumptions import FIXED_DESIGN, Rates
from planner.reporting.excel.bom_formulas import write_formulas
from planner.reporting.excel.book import Book, Value
from planner.reporting.excel.formula import Formula
from planner.reporting.excel.live_bom import LiveBom
from planner.results.plan import Line, Plan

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
    "supplier": _Field(
        "Supplier",
        "wrap",
        16,
        lambda line: supplier_of(line) if line.ordered and (line.is_part or line.is_capex) else "",
    ),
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
    "paid_years": _Field("Years paid with the order", "number", 10, lambda line: line.paid_years or None),
    "order_rate": _Field("Off the order", "percent input", 9),
    "above": _Field("From a net value of", "price input", 15),
    "value": _Field("Net value", "money", 16),
    "freight": _Field("Freight", "percent input", 9, "freight"),
    "duty": _Field("Duty", "percent input", 8, "duty"),
    "total": _Field("Total price", "money", 16),
    "yearly": _Field("Paid each year", "money", 14),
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


def _fields(plan: Plan) -> dict[str, _Field]:
    """Without those that no line of this plan needs."""

    def has(*names: str) -> bool:
        return any(getattr(line, name) for line in plan.lines for name in names)

    has_discount = any(line.category == "discount" for line in plan.lines)
    needed = dict.fromkeys(("phase", "year", "present"), is_phased(plan)) | {
        "fabric": len(plan.fabrics) > 1,
        "standing": has("standing"),
        "example": has("example"),
        "supplier": has("supplier"),
        "promised": has("supplier"),
        "conditions": has("conditions"),
        "least": has("least_order"),
        "paid_years": has("paid_years"),
        "order_rate": has_discount,
        "above": has_discount,
        "value": has("freight", "duty"),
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
    write_formulas(table, rows, plan, rates, prices)
    for line, row in rows:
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
