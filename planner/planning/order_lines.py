"""The lines of a bill of materials that are no catalog parts: support, fees and discounts."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from planner import phrases
from planner.costing.cost_model import CostModel
from planner.costing.purchase import Purchase, SupplierOrder
from planner.costing.sources import Source
from planner.inputs.quotes.offers import Cancellation, Charge
from planner.inputs.scenario.schema import Finance
from planner.results.plan import WHOLE_ORDER, Line

# What a line has when it is one sum of money, with no packs, power or delivery.
_PLAIN: dict[str, Any] = {
    **dict.fromkeys(("part_number", "vendor", "supplier", "price_date", "valid_until"), ""),
    **dict.fromkeys(("spares", "owned", "surplus", "least_order"), 0),
    **dict.fromkeys(("yearly_price", "unit_power_w", "discount", "freight", "duty", "owned_value"), 0.0),
    **dict.fromkeys(("billed_yearly", "supported", "wears_out"), False),
    "pack_size": 1,
    "lead_time_weeks": None,
    "price_applies_to": "maker",
}


def _line(units: int, list_price: float, **fields: Any) -> Line:
    unit_price = list_price * fields.get("paid_years", 0.0) if fields.get("billed_yearly") else list_price
    prices = {"list_price": list_price, "unit_price": unit_price, "total_price": unit_price * units}
    return Line.model_validate(_PLAIN | prices | {"installed": units, "ordered": units} | fields)


def _years(years: float) -> str:
    return f"{years:.3g} year" if years == 1 else f"{years:.3g} years"


def support_lines(equipment: Line, source: Source, finance: Finance) -> Iterator[Line]:
    """The quoted term, the further years that are bought with the order, and the years that are paid as they come."""
    if equipment.ordered and source.offer and source.offer.support:
        yield _quoted_support(equipment, source)
    if not (equipment.supported and finance.support_rate):
        return
    yearly = finance.support_rate * equipment.unit_price
    if equipment.ordered and (prepaid := equipment.paid_years - source.support_years):
        words = f"Support bought with the order, {_years(prepaid)}"
        yield _estimated_support(equipment, "prepaid", words, equipment.ordered, yearly, paid_years=prepaid)
    if equipment.ordered and equipment.year + equipment.paid_years < finance.years:
        words = f"Yearly support after {_years(equipment.paid_years)}" if equipment.paid_years else "Yearly support"
        yield _estimated_support(equipment, "yearly", words, equipment.ordered, yearly, yearly_price=yearly)
    if equipment.owned:
        yearly = finance.support_rate * equipment.owned_value
        words = "Yearly support of owned units"
        yield _estimated_support(equipment, "owned", words, equipment.owned, yearly, yearly_price=yearly)


def _support(equipment: Line, kind: str, words: str) -> dict[str, Any]:
    return {
        "id": f"support-{kind}-{equipment.id}",
        "category": "support",
        "support_kind": kind,
        "description": f"{words}: {equipment.description}",
        "fabric": equipment.fabric,
        "phase": equipment.phase,
        "year": equipment.year,
        "ordered_on": equipment.ordered_on,
    }


def _quoted_support(equipment: Line, source: Source) -> Line:
    assert source.offer
    assert source.offer.support
    term = source.offer.support
    net_price = equipment.list_price * (1 - equipment.discount)
    return _line(
        equipment.ordered,
        source.support_price + source.support_share * net_price,
        **_support(equipment, "quoted", f"Support for {_years(term.years)}"),
        part_number=term.number,
        supplier=equipment.supplier,
        forecast_from=equipment.forecast_from,
        paid_years=term.years,
        price_evidence=equipment.price_evidence,
        price_date=equipment.price_date,
        price_source=term.source if term.source and equipment.supplier else source.origin,
        valid_until=equipment.valid_until,
    )


def _estimated_support(equipment: Line, kind: str, words: str, units: int, yearly: float, **fields: float) -> Line:
    return _line(
        units,
        yearly,
        **_support(equipment, kind, words),
        **fields,
        billed_yearly=True,
        price_evidence="estimate",
        price_source="A share of the equipment's net price, a year (finance.support_rate)",
    )


def cancellation_lines(purchase: Purchase, costs: CostModel) -> Iterator[Line]:
    """The charges of earlier changes, and one for each approved order line that is not kept whole."""
    if not (baseline := costs.quotes.baseline):
        return
    kept: Counter[int] = Counter()
    for lot, award in purchase.awards.items():
        for source, units in zip(costs.terms(lot).sources, award.ordered, strict=True):
            kept[source.approved_line] += units
    yield from (_cancellation(earlier, 0) for earlier in baseline.cancellations)
    share = costs.scenario.purchasing.cancellation
    for number, commitment in enumerate(baseline.commitments, 1):
        if dropped := commitment.units - kept[number]:
            cancellation = Cancellation(
                part=commitment.offer.part,
                supplier=commitment.offer.supplier,
                description=f"Cancellation at {share * 100:.3g}%: {commitment.description}",
                units=dropped,
                charge=share * commitment.net_price,
                is_quoted=commitment.evidence == "quoted",
            )
            yield _cancellation(cancellation, number)


def _cancellation(cancellation: Cancellation, approved_line: int) -> Line:
    return _line(
        cancellation.units,
        cancellation.charge,
        id=f"cancellation-{cancellation.part}",
        category="fee",
        description=cancellation.description,
        supplier=cancellation.supplier,
        fabric=WHOLE_ORDER,
        phase=1,
        year=0,
        price_evidence="quoted" if cancellation.is_quoted else "estimate",
        price_source="A share of the approved net price (purchasing.cancellation)",
        cancels=cancellation.part,
        approved_line=approved_line,
    )


def order_lines(purchase: Purchase, costs: CostModel) -> Iterator[Line]:
    """Each supplier's fees, and the discount that its order earns."""
    for order in purchase.orders:
        place = {
            "supplier": order.supplier,
            "fabric": WHOLE_ORDER,
            "phase": order.phase + 1,
            "year": costs.phase_years[order.phase],
            "price_evidence": "quoted",
        }
        yield from (_fee(fee, place) for fee in order.fees)
        if order.discount:
            yield _discount(order, costs.finance.currency, place)


def _fee(fee: Charge, place: dict[str, Any]) -> Line:
    name = re.sub(r"\W+", "-", (fee.number or fee.description).lower())[:40].strip("-")
    return _line(
        1,
        fee.amount,
        id=f"fee-{name or fee.kind}",
        category="support" if fee.kind == "support" else "fee",
        part_number=fee.number,
        description=fee.name,
        paid_years=fee.years,
        price_source=fee.source,
        valid_until=fee.valid_until,
        **place,
    )


def _discount(order: SupplierOrder, currency: str, place: dict[str, Any]) -> Line:
    assert order.discount
    rate, above, source, valid_until = order.discount
    return _line(
        1,
        -rate * order.net_value,
        id="order-discount",
        category="discount",
        description=f"{rate * 100:.3g}% off an order of {phrases.money(above, currency)} or more",
        price_source=source,
        valid_until=valid_until,
        **place,
    )
