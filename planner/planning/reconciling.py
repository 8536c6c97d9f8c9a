"""Sets each awarded supplier's quote against its orders, line by line."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field

from planner.accounting.ordering import in_cents
from planner.inputs.fields import squeezed
from planner.inputs.quotes.offers import Fate, Quotes, ReadLine
from planner.inputs.scenario.schema import Finance
from planner.results.order import Outcome, QuoteItem, Reconciliation
from planner.results.plan import Line

_NOT_IN_THE_PRICE: tuple[Fate, ...] = "total", "tax", "withdrawn", "missing"
_SET_ASIDE: dict[Fate, Outcome] = {"held": "needs confirmation", "expired": "expired", "unmatched": "not read"}
_DISCOUNT = "Discount on the whole order"
_SHARES = "Freight and duty, as shares of the net prices"
# Beyond these, the smallest lines that could not be read are summed.
_MOST_UNREAD = 100


@dataclass
class _Item:
    name: str
    places: list[str] = field(default_factory=list)
    fate: Fate | None = None
    part: str = ""
    quoted_units: int = 0
    quoted: float = 0.0
    ordered_units: int = 0
    ordered: float = 0.0


def reconciliations(lines: Sequence[Line], quotes: Quotes, finance: Finance) -> tuple[Reconciliation, ...]:
    """Compares each supplier's quote with its order.

    A price list has no amounts, so a supplier that sent only those has nothing to reconcile.
    """
    rows: dict[str, list[tuple[str, ReadLine]]] = defaultdict(list)
    seen: set[tuple[object, ...]] = set()
    for report in quotes.reports:
        priced = [row for row in report.lines if row.amount and row.fate not in _NOT_IN_THE_PRICE]
        # The same quote may be given twice, as a workbook and as a PDF.
        contents = {(row.supplier, row.fate, row.part, row.quantity, row.amount) for row in priced}
        for row in () if contents <= seen else priced:
            rows[squeezed(row.supplier)].append((f"{report.file}, {row.where}", row))
        seen |= contents
    suppliers = dict.fromkeys(line.supplier for line in lines if line.supplier and line.ordered)
    return tuple(
        _reconciled(supplier, rows[squeezed(supplier)], lines, quotes, finance)
        for supplier in suppliers
        if any(not row.is_optional for _, row in rows[squeezed(supplier)])
    )


def _reconciled(
    supplier: str, rows: Sequence[tuple[str, ReadLine]], lines: Sequence[Line], quotes: Quotes, finance: Finance
) -> Reconciliation:
    items: dict[str, _Item] = {}
    charged = {charge.source for charge in quotes.charges}
    for key, name, units, amount in _ordered(supplier, lines):
        item = items.setdefault(key, _Item(name))
        item.ordered_units += units
        item.ordered += amount
    for place, row in rows:
        key = _key_of(place, row)
        is_a_share = row.fate == "freight" and _SHARES in items and place not in charged
        key = _SHARES if is_a_share else key
        if row.is_optional and key not in items:
            continue
        item = items.setdefault(key, _Item(row.description or row.number or row.part))
        amount = (row.amount or 0.0) * (finance.rate_of(row.currency or finance.currency) or 0.0)
        item.places.append(place)
        item.fate = row.fate
        item.part = row.part
        item.quoted_units += row.quantity or 0
        item.quoted += -abs(amount) if row.fate == "discount" else amount
    for key, item in items.items():
        support = items.get(_support_of(key))
        if support and item.fate and not support.fate:
            # The part's own row states a support fee for each unit, beside its amount.
            support.places = item.places
            support.fate = "support"
            support.quoted_units = item.quoted_units or support.ordered_units
            support.quoted = support.ordered / support.ordered_units * support.quoted_units
    bought = {line.id for line in lines if line.ordered}
    found = _shortened([_item(item, _outcome(item, bought, key in charged)) for key, item in items.items()])
    return Reconciliation(
        supplier=supplier,
        quoted=in_cents(sum(item.quoted for item in items.values())),
        ordered=in_cents(sum(item.ordered for item in items.values())),
        items=tuple(found),
    )


def _key_of(place: str, row: ReadLine) -> str:
    """A part and its support go by the catalog id, as several rows may price them. Any other row goes by its place."""
    if row.fate == "discount":
        return _DISCOUNT
    if row.fate == "support" and row.part:
        return _support_of(row.part)
    return row.part if row.fate == "matched" else place


def _support_of(part: str) -> str:
    return f"support of {part}"


def _ordered(supplier: str, lines: Sequence[Line]) -> Iterator[tuple[str, str, int, float]]:
    """The key, name, units and amount of each of the supplier's lines. Labour that a fee includes is not listed."""
    for line in lines:
        if line.supplier != supplier or not line.ordered or (line.category == "installation" and not line.list_price):
            continue
        if line.category == "discount":
            yield _DISCOUNT, _DISCOUNT, 0, line.total_price
        elif line.is_part:
            yield line.id, line.description, line.ordered, line.net_value
        elif line.total_price:
            key = _support_of(line.part_id) if line.support_kind else line.price_source
            yield key, line.description, line.ordered, line.total_price
        if line.freight or line.duty:
            yield _SHARES, _SHARES, 0, line.total_price - line.net_value


def _outcome(item: _Item, bought: Container[str], is_charge: bool) -> Outcome:
    if item.fate is None:
        return "outside the quote's sum"
    if item.fate in _SET_ASIDE:
        return _SET_ASIDE[item.fate]
    if abs(item.quoted - item.ordered) < 0.005:
        return "as quoted"
    if item.ordered or item.ordered_units:
        return "other quantity" if item.quoted_units not in (0, item.ordered_units) else "other price"
    if item.fate == "discount":
        return "not earned"
    if item.part:
        return "awarded to others" if item.part in bought else "not needed"
    return "declined" if is_charge else "not read"


def _item(item: _Item, outcome: Outcome) -> QuoteItem:
    where = item.places[0] + f" and {len(item.places) - 1:,} more" * (len(item.places) > 1) if item.places else ""
    return QuoteItem(
        item=item.name,
        where=where,
        quoted_units=item.quoted_units or None,
        quoted=in_cents(item.quoted),
        ordered_units=item.ordered_units or None,
        ordered=in_cents(item.ordered),
        outcome=outcome,
    )


def _shortened(items: list[QuoteItem]) -> list[QuoteItem]:
    unread = sorted((item for item in items if item.outcome == "not read"), key=lambda item: -abs(item.quoted))
    kept = [item for item in items if item.outcome != "not read"] + unread[:_MOST_UNREAD]
    if rest := unread[_MOST_UNREAD:]:
        others = _Item(f"{len(rest):,} smaller lines", quoted=sum(item.quoted for item in rest))
        kept.append(_item(others, "not read"))
    return kept
