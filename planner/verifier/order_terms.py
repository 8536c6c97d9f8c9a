"""What belongs to a whole order, recounted from the quotes: its fees, discount, dates and total."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from planner.inputs.scenario.order_terms import OrderTerms, order_dates, order_terms
from planner.results.plan import WHOLE_ORDER, Line, Plan, solved

_CENT = 0.011


def check_order_terms(plan: Plan, is_saved: bool) -> Iterator[str]:
    """A plan that ``is_saved`` may be from a release in which dates did not bind."""
    terms = order_terms(plan.scenario, plan.quotes)
    by_order: dict[tuple[str, int], list[Line]] = defaultdict(list)
    for line in plan.lines:
        if line.ordered:
            by_order[line.supplier, line.phase].append(line)
    for (supplier, phase), lines in by_order.items():
        own = terms.get(supplier, OrderTerms())
        is_first = phase == min(other for name, other in by_order if name == supplier)
        yield from _check_fees(plan, lines, own, is_first)
        yield from _check_discount(plan, lines, own)
        if not is_saved:
            yield from _check_dates(plan, lines)
    most = plan.scenario.limits.suppliers
    if most is not None and len({supplier for supplier, _ in by_order if supplier}) > most:
        yield "the plan breaks limits.suppliers"
    yield from _check_totals(plan, by_order, terms)


def _name(lines: Sequence[Line]) -> str:
    return f"the order to {lines[0].supplier or 'no supplier'} in phase {lines[0].phase}"


def _check_fees(plan: Plan, lines: Sequence[Line], terms: OrderTerms, is_first: bool) -> Iterator[str]:
    fees = terms.fees if is_first else ()
    sums = (line for line in lines if line.fabric == WHOLE_ORDER and not line.cancels)
    charged = [line.total_price for line in sums if line.category != "discount"]
    if [round(amount, 2) for amount in sorted(charged)] != sorted(round(fee.amount, 2) for fee in fees):
        yield f"{_name(lines)} has fees of {sum(charged):,.2f}, but {sum(fee.amount for fee in fees):,.2f} are due"
    if not any(line.is_part or line.cancels for line in lines) and lines[0].supplier:
        yield f"{_name(lines)} buys nothing"
    included = {kind for fee in fees for kind in fee.installs}
    for line in lines:
        if is_free_labour(line) and included.isdisjoint(plan.parts.services[line.id].installs):
            yield f"{line.id} is free, but no fee of {_name(lines)} includes it"


def is_free_labour(line: Line) -> bool:
    return line.category == "installation" and bool(line.supplier) and not line.list_price


def _check_discount(plan: Plan, lines: Sequence[Line], terms: OrderTerms) -> Iterator[str]:
    net_value = sum(line.ordered * line.unit_price for line in lines if line.category != "discount")
    due = 0.0
    if terms.discount and net_value >= terms.discount.above - 0.005:
        day = order_dates(plan.scenario)[lines[0].phase - 1]
        has_ended = day is not None and "" < terms.discount.valid_until < str(day)
        due = 0.0 if has_ended else terms.discount.rate * net_value
    given = -sum(line.total_price for line in lines if line.category == "discount")
    if abs(given - due) > _CENT:
        yield f"{_name(lines)} has a discount of {given:,.2f}, but earns {due:,.2f}"


def _check_dates(plan: Plan, lines: Sequence[Line]) -> Iterator[str]:
    phase, need_by = lines[0].phase, plan.scenario.purchasing.need_by
    if (day := order_dates(plan.scenario)[phase - 1]) is None:
        return
    for line in lines:
        if (
            phase == 1
            and need_by
            and (line.lead_time_weeks or 0) * 7 > (need_by - (line.ordered_on or day)).days + 1e-6
        ):
            yield f"{line.id} arrives after purchasing.need_by"
        if (phase > 1 or plan.quotes.baseline) and line.supplier and line.is_part and "" < line.valid_until < str(day):
            yield f"{line.id} is ordered on {day}, on a quote that ends on {line.valid_until}"


def _check_totals(
    plan: Plan, by_order: dict[tuple[str, int], list[Line]], terms: dict[str, OrderTerms]
) -> Iterator[str]:
    totals = solved(plan)[1]
    stated = {(order.supplier, order.phase): order for order in plan.orders}
    if len(stated) < len(plan.orders) or stated.keys() - by_order.keys():
        yield "an order has no lines of its own"
    for key, lines in by_order.items():
        recounted = sum(line.total_price for line in lines)
        order = stated.get(key)
        if abs((order.total if order else 0.0) - recounted) > _CENT:
            yield f"{_name(lines)} is not the sum of its lines, {recounted:,.2f}"
        elif order and abs(order.deposit - recounted * terms.get(order.supplier, OrderTerms()).deposit) > _CENT:
            yield f"{_name(lines)} has another deposit than its supplier asks"
    if abs(sum(order.total for order in plan.orders) - totals.capex) > _CENT * max(1, len(plan.orders)):
        yield "the orders do not add up to capex"
    quoted = sum(line.total_price for line in plan.lines if line.price_evidence == "quoted")
    if abs(totals.quoted_share * totals.capex - quoted) > 0.5:
        yield "the quoted share of capex is not that of the lines"
