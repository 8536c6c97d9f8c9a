"""What one supplier is told. Its sheet is written from this alone, which holds only its own words and prices."""

import math
from typing import NamedTuple

from planner import phrases
from planner.reporting.content.blocks import Column, Entry, Listing
from planner.results.negotiation import Negotiation, OfferResult, PartResult, SupplierResult

_LEADING, _IN_PART, _BEHIND, _NOT_NEEDED = (
    "Leading",
    "Leading for some units",
    "Not leading",
    "Not in the present design",
)
_NO_MORE = "No further units are needed"
# A reason may name the buyer's settings, so the supplier gets these words for it.
_FAULTS = {
    "need_by": "Delivery is too late",
    "lead_time": "Lead time is too long",
    "purchasing.optics": "The manufacturer's own part is required",
    "stock": "Stock is below the minimum order",
}


class Feedback(NamedTuple):
    title: str
    lead: str
    lines: Listing


def _position(offer: OfferResult, part: PartResult, is_change: bool) -> str:
    if offer.awarded:
        own = sum(other.awarded for other in part.offers if other.supplier == offer.supplier)
        return _LEADING if own == sum(other.awarded for other in part.offers) else _IN_PART
    if fault := next((words for key, words in _FAULTS.items() if key in offer.note), None):
        return fault
    if part.ordered:
        return _BEHIND
    return _NO_MORE if is_change else _NOT_NEEDED


def _target(offer: OfferResult) -> float | None:
    """The target price, in the quote's own currency. A large line's target is for all of it, not for a remainder."""
    if offer.discount_to_win_all:
        factor = 1 - offer.discount_to_win_all
    elif offer.price_to_win:
        factor = offer.price_to_win / offer.unit_price
    else:
        return None
    # A cent less, as a price that is only level may still lose.
    return max(0, math.ceil(round(offer.quoted_price * factor * 100, 4)) - 1) / 100


def feedback_for(supplier: SupplierResult, negotiation: Negotiation, with_targets: bool) -> Feedback:
    columns = [
        Column("Your number", "wrap"),
        Column("Your description", "wrap"),
        Column("Position", "wrap"),
        Column("Currency"),
        Column("Your unit price", "amount"),
    ]
    if with_targets:
        columns.append(Column("Target price", "amount"))
    columns.append(Column("Revised price", "amount input"))
    own = [(offer, part) for part in negotiation.parts for offer in part.offers if offer.supplier == supplier.name]
    is_change = negotiation.plan.change is not None
    rows: list[list[Entry]] = []
    # The buyer's order is by what others are paid, so it is not kept.
    for offer, part in sorted(own, key=lambda pair: (not pair[1].ordered, pair[0].number)):
        row: list[Entry] = [offer.number, offer.description, _position(offer, part, is_change)]
        row += offer.quoted_currency, offer.quoted_price
        if with_targets:
            row.append(_target(offer))
        rows.append([*row, None])

    needed = sum(bool(part.ordered) for _, part in own)
    leading = sum(bool(offer.awarded) for offer, _ in own)
    design = "Beyond what is on order, our design" if is_change else "Our present design"
    sentences = [
        f"{design} needs {needed:,} of the {phrases.count(len(own), 'part')} that we read from your quote.",
        f"Your offer leads on {leading:,} of those, in whole or in part." if leading else "Your offer leads on none.",
    ]
    if with_targets and supplier.discount_to_win_all:
        sentences.append(
            f"At {supplier.discount_to_win_all:.1%} off all your unit prices, it would lead on all we need."
        )
    sentences.append("Please send us any revised prices. This is not an order, nor a promise of one.")
    return Feedback(f"Feedback for {supplier.name}", " ".join(sentences), Listing("Your offers", columns, rows))
