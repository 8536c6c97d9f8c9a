"""What an approved plan's orders mean for the cost of a change: units on order, and money that is owed in any case."""

from collections import defaultdict
from collections.abc import Iterator

from planner.costing.metrics import Vector
from planner.costing.sources import Bracket, Source
from planner.costing.terms import Weight
from planner.inputs.catalog.parts import Part
from planner.inputs.fields import squeezed
from planner.inputs.quotes.offers import Baseline, Offer, PriceBreak


def committed_sources(baseline: Baseline, part: Part, covered_years: dict[str, float]) -> Iterator[Source]:
    """The approved order lines of a part, each as a source of at most its units, at its own price.

    ``covered_years`` has, by supplier, the years of support that a lump sum covers.
    """
    for number, commitment in baseline.commitments_of(part.id):
        offer, support = commitment.offer, commitment.offer.support
        pack = offer.pack_size or 1
        manufacturer = part.vendor if not offer.compatible and part.vendor != "Generic" else ""
        yield Source(
            brackets=(Bracket(pack, commitment.units, commitment.list_price),),
            origin=offer.source,
            supplier=offer.supplier,
            share_holder=squeezed(offer.supplier or commitment.forecast_from or manufacturer),
            pack_size=pack,
            discount=commitment.discount,
            freight=offer.freight or 0.0,
            duty=offer.duty or 0.0,
            lead_time_weeks=commitment.lead_time_weeks,
            evidence=commitment.evidence,
            applies_to="third-party" if offer.compatible else "maker",
            date=offer.date,
            offer=offer,
            support_price=support.price if support else 0.0,
            support_share=support.share if support else 0.0,
            support_years=max(support.years if support else 0.0, covered_years.get(offer.supplier, 0.0)),
            commitment=commitment,
            approved_line=number,
        )


def as_an_addition(offer: Offer, baseline: Baseline, phase: int) -> Offer:
    """The offer for further units. Those on order count against its stock, and towards their own order's breaks."""
    own = [
        commitment
        for _, commitment in baseline.commitments_of(offer.part)
        if (commitment.offer.supplier, commitment.offer.compatible) == (offer.supplier, offer.compatible)
    ]
    on_order = 0 if phase else sum(commitment.units for commitment in own)
    prices = {max(1, first - on_order): price for first, price in offer.breaks}
    breaks = tuple(PriceBreak(first, price) for first, price in prices.items())
    return offer.model_copy(update={"breaks": breaks, "stock": stock_left(offer, baseline)})


def stock_left(offer: Offer, baseline: Baseline) -> int | None:
    """A quote that states another stock than the approved one is assumed to count from today."""
    if offer.stock is None:
        return None
    wanted = offer.supplier, offer.compatible, offer.stock
    taken = sum(
        commitment.units
        for _, commitment in baseline.commitments_of(offer.part)
        if (commitment.offer.supplier, commitment.offer.compatible, commitment.offer.stock) == wanted
    )
    return max(0, offer.stock - taken)


def less_its_cancellation(weight: Weight, charge: float, per_money: Vector) -> Weight:
    """A weight less the cancellation charge.

    Each unit that is kept saves the ``charge`` for cancelling it, which ``owed_in_any_case`` counts for all units.
    """
    return weight._replace(per_unit=weight.per_unit - per_money * charge, net_per_unit=weight.net_per_unit - charge)


def owed_in_any_case(baseline: Baseline, cancellation: float) -> dict[str, float]:
    """The charges by supplier if every unit on order were cancelled, and those of earlier changes."""
    owed: dict[str, float] = defaultdict(float)
    for commitment in baseline.commitments:
        owed[commitment.offer.supplier] += cancellation * commitment.net_price * commitment.units
    for earlier in baseline.cancellations:
        owed[earlier.supplier] += earlier.charge * earlier.units
    return dict(owed)
