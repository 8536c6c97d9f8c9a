"""Findings on a change to an approved plan."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from planner import phrases
from planner.inputs.scenario.order_terms import order_terms
from planner.review.subject import Subject, finds


@finds("baseline-departure", "warning")
def _baseline_departure(plan: Subject) -> Iterator[str]:
    baseline = plan.quotes.baseline
    if baseline and baseline.reopened:
        departures = "; ".join(_departures(plan)) or "it takes other parts"
        yield (
            f"There is no plan on the approved design and suppliers. {' '.join(baseline.obstacles)} "
            f"This plan is the least departure from them, and needs a new approval: {departures}."
        )


def _departures(plan: Subject) -> Iterator[str]:
    baseline, catalog = plan.quotes.baseline, plan.catalog
    assert baseline
    for design in plan.designs:
        if not (approved := baseline.fabrics.get(design.name)):
            continue
        if design.technology != approved.technology:
            yield f"{design.name} becomes {design.technology_name}"
        ids = [line.id for line in plan.lines if line.fabric == design.name and line.installed]
        new = [
            *(part for part in ids if part in catalog.switches and part not in approved.switches),
            *(part for part in ids if part in catalog.nics and part not in approved.nics),
            *(part for part in ids if part in catalog.modules and part not in approved.transceivers),
            *(
                part
                for part in ids
                if part in catalog.cables and catalog.cables[part].family not in approved.cable_families
            ),
        ]
        if new:
            yield f"{design.name} gains {phrases.first_few(new)}"
    moved: dict[str, list[str]] = {}
    for line in plan.goods:
        if line.supplier and not baseline.had_supplier(line.id, line.supplier):
            moved.setdefault(line.supplier, []).append(line.id)
    yield from (f"{supplier} supplies {phrases.first_few(parts)}" for supplier, parts in moved.items())


@finds("order-cancelled", "warning")
def _order_cancelled(plan: Subject) -> Iterator[str]:
    if lines := [line for line in plan.lines if line.cancels and line.approved_line]:
        share = plan.scenario.purchasing.cancellation
        by_part = sum((Counter({line.cancels: line.ordered}) for line in lines), Counter[str]())
        units = phrases.first_few(f"{count:,} x {part}" for part, count in by_part.items())
        charge = phrases.money(sum(line.total_price for line in lines), plan.scenario.finance.currency)
        advice = " Ask for better terms, or take delivery and keep them as spares." if share == 1 else ""
        yield (
            f"Units on order are no longer needed: {units}. Cancelling them costs {charge}, at {share * 100:.3g}% of "
            f"their price (purchasing.cancellation).{advice}"
        )


def _no_longer_needed(plan: Subject) -> tuple[Counter[str], Counter[str]]:
    """By part, the units that stay on order though this change has no use for them, and what they cost.

    Surplus that the approved plan ordered too, or that only fills a pack, is not counted.
    """
    units, cost = Counter[str](), Counter[str]()
    commitments = plan.quotes.baseline.commitments if plan.quotes.baseline else ()
    for number, commitment in enumerate(commitments, start=1):
        lines = [line for line in plan.goods if line.approved_line == number]
        surplus = sum(line.surplus for line in lines) - commitment.surplus
        if lines and surplus >= lines[0].pack_size:
            units[lines[0].id] += surplus
            cost[lines[0].id] += round(surplus * lines[0].unit_price)
    return units, cost


@finds("order-kept", "warning")
def _order_kept(plan: Subject) -> Iterator[str]:
    spare, cost = _no_longer_needed(plan)
    if spare and plan.scenario.purchasing.cancellation == 1:
        units = phrases.first_few(f"{spare[part]:,} x {part}" for part, _ in cost.most_common())
        amount = phrases.money(cost.total(), plan.scenario.finance.currency)
        later = {line.id for line in plan.lines if line.phase > 1 and line.ordered} & spare.keys()
        advice = (
            f" Later phases do not draw on them, so order less {phrases.first_few(sorted(later))} then."
            if later
            else ""
        )
        yield (
            f"{amount} more is on order than is needed: {units}. Cancelling would cost their full price "
            f"(purchasing.cancellation), so they are kept as spares.{advice}"
        )


@finds("approved-terms-kept", "note")
def _approved_terms_kept(plan: Subject) -> Iterator[str]:
    if not (baseline := plan.quotes.baseline):
        return
    money = partial(phrases.money, currency=plan.scenario.finance.currency)
    kept = order_terms(plan.scenario, plan.quotes)
    today = order_terms(plan.scenario, plan.quotes.model_copy(update={"baseline": None}))
    for supplier in (name for name in baseline.terms if name in today):
        new, old = today[supplier], kept[supplier]
        if new.fees and abs(new.fee_total - old.fee_total) > 0.005:
            yield (
                f"The fees of {supplier} would now be {money(new.fee_total)}, but its order keeps the {money(old.fee_total)} "
                "that were approved. To add a fee for the change, give it a name of its own (purchasing.suppliers)."
            )
        if new.discount and (not old.discount or abs(new.discount.rate - old.discount.rate) > 1e-9):
            yield f"{supplier} now gives {new.discount.rate * 100:.3g}% off an order, but its order keeps the terms that were approved."


@finds("approved-quote-ended", "warning")
def _approved_quote_ended(plan: Subject) -> Iterator[str]:
    lines = [line for line in plan.lines if line.phase == 1 and line.forecast_from and not line.approved_line]
    if lines := [line for line in lines if line.is_part]:
        amount = phrases.money(sum(line.total_price for line in lines), plan.scenario.finance.currency)
        suppliers = phrases.first_few(line.forecast_from for line in lines)
        yield (
            f"The quotes from {suppliers} have ended, so the {amount} for further units of "
            f"{phrases.first_few(line.id for line in lines)} is a forecast at their prices. Ask for new quotes before ordering."
        )
