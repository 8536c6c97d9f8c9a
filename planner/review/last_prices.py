"""Findings that set an extension's prices against those that the earlier purchase paid."""

from collections.abc import Iterator

from planner import phrases
from planner.inputs.catalog.parts import LAST_PAID
from planner.review.subject import Subject, finds

# A smaller rise is not worth a call to the supplier.
_NOTABLE_RISE = 0.05


@finds("price-last-paid", "note")
def _price_last_paid(plan: Subject) -> Iterator[str]:
    if parts := dict.fromkeys(line.id for line in plan.goods if line.price_source.startswith(LAST_PAID)):
        yield (
            f"These are priced at what the earlier purchase paid, which no supplier has offered again: "
            f"{phrases.first_few(parts)}. Ask for new quotes."
        )


@finds("price-above-last-paid", "warning")
def _price_above_last_paid(plan: Subject) -> Iterator[str]:
    finance = plan.scenario.finance
    rises = []
    for line in plan.goods:
        part = plan.catalog.parts[line.id]
        if line.supplier and part.price_source.startswith(LAST_PAID) and part.price_usd:
            paid = part.price_usd * finance.dollar
            if line.unit_price > paid * (1 + _NOTABLE_RISE):
                now, before = (phrases.money(price, finance.currency) for price in (line.unit_price, paid))
                rises.append(f"{line.id} from {line.supplier} at {now}, against {before}")
    if rises:
        yield f"These quotes are above the prices last paid: {phrases.first_few(rises)}. Ask the suppliers to match those."
