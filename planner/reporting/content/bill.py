"""The bill of materials as people read it: who makes each part, whose price it is, and the subtotals."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from planner.reporting.content.blocks import Column, Entry, Listing
from planner.reporting.content.costs import KINDS, UNCONFIRMED
from planner.reporting.content.fabrics import is_phased
from planner.results.plan import THIRD_PARTY, WHOLE_ORDER, Line, Plan

TITLE = "Bill of materials"
_COLUMNS = {
    "part": Column("Part", "wrap"),
    "maker": Column("Manufacturer", "wrap"),
    "number": Column("Number", "wrap"),
    "installed": Column("Installed", "count"),
    "spares": Column("Spares", "count"),
    "owned": Column("Owned", "count"),
    "ordered": Column("Ordered", "count"),
    "net": Column("Unit price", "price"),
    "charges": Column("Freight and duty", "money"),
    "total": Column("Total", "money"),
    "yearly": Column("Yearly fees", "money"),
    "basis": Column("Price is", "wrap"),
}


class BillRow(NamedTuple):
    """A ``part`` has one line. A sum has all those that it adds up."""

    role: Literal["heading", "part", "subtotal", "total"]
    label: str
    lines: Sequence[Line] = ()


def _is_equivalent(line: Line) -> bool:
    """Whether it names a manufacturer's part at the price of another's equivalent, as only a saved plan's line can."""
    return line.is_third_party and line.vendor not in ("Generic", THIRD_PARTY)


def maker(line: Line) -> str:
    return THIRD_PARTY if _is_equivalent(line) else line.vendor


def part_number(line: Line) -> str:
    return line.part_number + " compatible" * bool(line.part_number and _is_equivalent(line))


def price_basis(line: Line) -> str:
    term = f", {line.paid_years:.3g} years paid with the order" if line.paid_years else ", yearly"
    seller = line.supplier or line.forecast_from
    basis = line.price_basis + (term if line.billed_yearly else "") + (f": {seller}" if seller else "")
    return f"{basis}, on order" if line.approved_line and line.is_part else basis


def _described(line: Line) -> str:
    if line.availability == "unconfirmed":
        return f"{line.description} ({UNCONFIRMED})"
    if line.availability == "commodity":
        return f"{line.description} (commodity{f', such as {line.example}' * bool(line.example)})"
    return line.description


def _by_kind(lines: Sequence[Line]) -> dict[str, list[Line]]:
    kinds = {label: [line for line in lines if line.category == kind] for kind, label in KINDS.items()}
    return {label: own for label, own in kinds.items() if own}


def _section(line: Line) -> str:
    return "Fees and discounts on whole orders" if line.fabric == WHOLE_ORDER else line.fabric


def bill_rows(plan: Plan) -> Iterator[BillRow]:
    """A section for each network and phase. Several sections are then summed across, before the grand total."""
    sections, networks = dict[str, list[Line]](), dict[str, list[Line]]()
    for line in plan.lines:
        sections.setdefault(_section(line) + f", phase {line.phase}" * is_phased(plan), []).append(line)
        networks.setdefault(_section(line), []).append(line)
    for name, lines in sections.items():
        yield BillRow("heading", name)
        for kind, own in _by_kind(lines).items():
            yield from (BillRow("part", _described(line), [line]) for line in own)
            yield BillRow("subtotal", f"Subtotal: {kind}", own)
        if len(sections) > 1:
            yield BillRow("total", f"Total: {name}", lines)
    for heading, groups in (("network", networks), ("kind", _by_kind(plan.lines))):
        if len(sections) > 1 and len(groups) > 1:
            yield BillRow("heading", f"The whole order, by {heading}")
            yield from (BillRow("subtotal", label, own) for label, own in groups.items())
    yield BillRow("total", "Grand total", plan.lines)


def bill_columns(plan: Plan) -> dict[str, Column]:
    needed = {
        "owned": any(line.owned for line in plan.lines),
        "charges": any(line.freight or line.duty for line in plan.lines),
    }
    return {key: column for key, column in _COLUMNS.items() if needed.get(key, True)}


def bill_texts(row: BillRow) -> dict[str, str]:
    """The texts of a row, by the keys of the columns."""
    if row.role != "part":
        return {"part": row.label}
    (line,) = row.lines
    return {
        "part": row.label,
        "maker": maker(line),
        "number": part_number(line) or (line.id if line.is_part else ""),
        "basis": price_basis(line),
    }


def _figures(row: BillRow) -> dict[str, Entry]:
    bought = [line for line in row.lines if line.is_capex]
    fees = [line for line in row.lines if line.yearly_price]
    figures: dict[str, Entry] = {}
    if bought:
        figures["charges"] = sum(line.total_price - line.ordered * line.unit_price for line in bought)
        figures["total"] = sum(line.total_price for line in bought)
    if fees:
        figures["yearly"] = sum(line.ordered * line.yearly_price for line in fees)
    if row.role == "part":
        (line,) = row.lines
        figures |= {key: getattr(line, key) for key in ("installed", "spares", "owned", "ordered")}
        figures["net"] = line.unit_price if line.is_capex else line.yearly_price
    return figures


def is_doubtful(row: BillRow) -> bool:
    return row.role == "part" and row.lines[0].availability == "unconfirmed"


def bill(plan: Plan) -> Listing:
    columns, rows = bill_columns(plan), list(bill_rows(plan)) if plan.lines else []
    cells = [[own.get(key) for key in columns] for own in (_figures(row) | bill_texts(row) for row in rows)]
    tones = ["doubtful" if is_doubtful(row) else row.role for row in rows]
    return Listing(TITLE, list(columns.values()), cells, plan.scenario.finance.currency, tones)
