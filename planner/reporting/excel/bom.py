"""The BOM sheet: its columns, and a row for each line. The prices come first, and the workings after them."""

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
from planner.reporting.excel.evidence import explain_evidence
from planner.reporting.excel.formula import Formula
from planner.reporting.excel.live_bom import LiveBom
from planner.reporting.excel.paper import width_left
from planner.results.plan import Line, Plan

_FIXED_AWARD = " So do the suppliers and their price breaks: a part's first line takes up any change in spares."
_WORKINGS = (
    " The columns to the right, which are not printed, have the quantities, the workings and each price's source."
)
_LAST_PRINTED = "evidence"


class _Field(NamedTuple):
    """A column of the sheet. ``read`` is the attribute of a line that it shows, or a function; formulas have none."""

    heading: str
    style: str
    width: float
    read: str | Callable[[Line], Value] | None = None

    def value(self, line: Line) -> Value:
        return getattr(line, self.read) if isinstance(self.read, str) else self.read and self.read(line)


_FIELDS = {
    "id": _Field("Catalog id", "wrap", 21, "id"),
    # It gets the width that the other printed columns leave.
    "description": _Field("Description", "wrap", 0, "description"),
    "phase": _Field("Phase", "count left", 7, "phase"),
    "fabric": _Field("Fabric", "wrap", 12, "fabric"),
    "supplier": _Field(
        "Supplier",
        "wrap",
        12,
        lambda line: supplier_of(line) if line.ordered and (line.is_part or line.is_capex) else "",
    ),
    "ordered": _Field("Ordered", "count", 9),
    "list": _Field("List price", "price input", 13),
    "discount": _Field("Discount", "percent input", 9.5),
    "total": _Field("Total price", "money", 14),
    "evidence": _Field("Price is", "", 10, "evidence"),
    "seller": _Field("Price is for", "", 12, lambda line: "third party" if line.is_third_party else ""),
    "net": _Field("Unit price", "price", 14),
    "yearly": _Field("Paid each year", "money", 14),
    "kind": _Field("Kind", "", 18, lambda line: KINDS[line.category]),
    "vendor": _Field("Manufacturer", "", 16, maker),
    "number": _Field("Part number", "", 30, part_number),
    "availability": _Field("Availability", "", 16, availability),
    "installed": _Field("Installed", "count", 11, "installed"),
    "standing": _Field("Of them existing", "count", 10, "standing"),
    "spares": _Field("Spares", "count", 9),
    "owned": _Field("Owned", "count", 9, "owned"),
    "pack": _Field("Pack size", "count", 7, "pack_size"),
    "least": _Field("Least order", "count", 9, "least_order"),
    "surplus": _Field("Surplus", "count", 10),
    "paid_years": _Field("Years paid with the order", "number", 15, lambda line: line.paid_years or None),
    "order_rate": _Field("Off the order", "percent input", 9),
    "above": _Field("From a net value of", "price input", 15),
    "value": _Field("Net value", "money", 16),
    "freight": _Field("Freight", "percent input", 9, "freight"),
    "duty": _Field("Duty", "percent input", 8, "duty"),
    "year": _Field("Bought in year", "count", 10, "year"),
    "present": _Field("Present value of the price", "money", 16),
    "watts": _Field("Watts each", "decimal", 9, "unit_power_w"),
    "power": _Field("Watts in all", "count", 12),
    "upkeep": _Field("Upkeep", "", 13, lambda line: "support" if line.supported else "failures" * line.wears_out),
    "owned_value": _Field("Value of an owned unit", "price input", 14, "owned_value"),
    "base": _Field("Value kept up", "money", 16),
    "weeks": _Field("Lead time, weeks", "decimal", 11, "lead_time_weeks"),
    "promised": _Field(
        "Lead time is",
        "",
        12,
        lambda line: ("quoted" if is_promised(line) else "estimate") * (line.lead_time_weeks is not None),
    ),
    "date": _Field("Price date", "", 12, "price_date"),
    "until": _Field("Valid until", "", 11, "valid_until"),
    "example": _Field("Example", "", 50, "example"),
    "conditions": _Field("Conditions", "", 60, "conditions"),
    "source": _Field("Price source", "", 60, "price_source"),
}


def _fields(plan: Plan) -> dict[str, _Field]:
    """The BOM's fields, without those that no line of this plan needs."""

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
    printed = list(fields)[: list(fields).index(_LAST_PRINTED) + 1]
    # A little is kept for amounts that need a wider column.
    for_description = min(60, width_left([fields[key].width for key in printed]) - 2)
    sheet = book.sheet(name, [field.width or for_description for field in fields.values()], title=title)
    sheet.printed_columns = len(printed)
    sheet.currency = plan.scenario.finance.currency
    sheet.paragraph(FIXED_DESIGN + (_FIXED_AWARD if "supplier" in fields else "") + _WORKINGS, "note")
    table = sheet.table({key: Column(field.heading, field.style) for key, field in fields.items()})
    rows = [(line, table.add(*(field.value(line) for field in fields.values()))) for line in plan.lines]
    write_formulas(table, rows, plan, rates, prices)
    for line, row in rows:
        if line.availability == "unconfirmed":
            row.set("availability", UNCONFIRMED, "warning bold")
            row.set("description", f"{line.description} ({UNCONFIRMED})", "warning wrap")
        if line.category != "discount" and "order_rate" in fields:
            row.set("order_rate", None, "")
            row.set("above", None, "")
        if "present" in table.columns:
            row.set("present", row["total"] / (1 + rates["discount_rate"]) ** row["year"])
    totalled = [key for key in ("total", "present", "yearly", "power") if key in fields]
    total = table.sum_up(*totalled)
    table.as_list()
    explain_evidence(sheet, plan)
    return LiveBom(table, rows, {key: total[key] for key in totalled})
