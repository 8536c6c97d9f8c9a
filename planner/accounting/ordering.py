"""The orders that a bill of materials makes, and when each is paid."""

import datetime as dt
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from planner.inputs.scenario.order_terms import order_dates
from planner.inputs.scenario.schema import Scenario
from planner.results.order import Order
from planner.results.plan import Line, Plan

NOT_QUOTED = "No quote"
_WEEKS_PER_QUARTER = 13


def orders_of(lines: Iterable[Line], scenario: Scenario) -> tuple[Order, ...]:
    """The orders by phase, from the largest supplier down. What nobody quoted comes last."""
    grouped: dict[tuple[str, int], list[Line]] = defaultdict(list)
    for line in lines:
        if line.ordered and (line.supplier or line.total_price):
            grouped[line.supplier, line.phase].append(line)
    orders = (_order(supplier, phase, own, scenario) for (supplier, phase), own in grouped.items())
    return tuple(sorted(orders, key=lambda order: (order.phase, not order.supplier, -order.total, order.supplier)))


def in_cents(amount: float) -> float:
    """Half a cent is rounded away from zero, as invoices and spreadsheets round it."""
    cents = math.floor(round(abs(amount) * 100, 4) + 0.5)
    return (cents if amount >= 0 else -cents) / 100


def _order(supplier: str, phase: int, lines: Sequence[Line], scenario: Scenario) -> Order:
    def sum_of(category: str) -> float:
        return in_cents(sum(line.total_price for line in lines if line.category == category))

    total = in_cents(sum(line.total_price for line in lines))
    support, fees, discount = map(sum_of, ("support", "fee", "discount"))
    charges = in_cents(sum(line.total_price - line.net_value for line in lines))
    order_date = order_dates(scenario)[phase - 1]
    weeks = max((line.lead_time_weeks for line in lines if line.lead_time_weeks is not None), default=None)
    # In a change, what is on order already has been on its way since its own day.
    arrivals = [
        weeks_after(day, line.lead_time_weeks)
        for line in lines
        if line.lead_time_weeks is not None and (day := line.ordered_on or order_date)
    ]
    return Order(
        supplier=supplier,
        phase=phase,
        total=total,
        goods=round(total - support - fees - charges - discount, 2),
        support=support,
        fees=fees,
        freight_and_duty=charges,
        discount=discount,
        deposit=in_cents(total * scenario.purchasing.terms_of(supplier).deposit) if supplier else 0.0,
        forecast=in_cents(sum(line.total_price for line in lines if line.price_evidence == "forecast")),
        order_date=order_date,
        lead_time_weeks=weeks,
        delivery_date=max(arrivals, default=None),
        valid_until=min(filter(None, (line.valid_until for line in lines)), default=""),
    )


def weeks_after(day: dt.date, weeks: float) -> dt.date:
    """The date so many weeks after a day, in whole days, rounded away from the day, and within the calendar."""
    days = math.ceil(round(abs(weeks) * 7, 6))
    ordinal = day.toordinal() + (days if weeks >= 0 else -days)
    return dt.date.fromordinal(min(max(1, ordinal), dt.date.max.toordinal()))


def quoted_share(lines: Sequence[Line]) -> float:
    capex = sum(line.total_price for line in lines)
    return sum(line.total_price for line in lines if line.price_evidence == "quoted") / capex if capex else 0.0


def supplier_of(priced: Line | Order) -> str:
    return priced.supplier or NOT_QUOTED


class Schedule(NamedTuple):
    """The line with the longest lead time, and the last day to order if the scenario says when parts are needed."""

    line: Line
    weeks: float
    order_by: dt.date | None


def schedule(lines: Iterable[Line], need_by: dt.date | None) -> Schedule | None:
    """The schedule of what is still to be ordered for the first phase."""
    to_order = (line for line in lines if line.ordered and line.phase == 1 and not line.approved_line)
    known = [line for line in to_order if line.lead_time_weeks is not None]
    if not known:
        return None
    slowest = max(known, key=lambda line: (line.lead_time_weeks, line.total_price))
    weeks = slowest.lead_time_weeks or 0.0
    return Schedule(slowest, weeks, need_by and weeks_after(need_by, -weeks))


def quarter_of(scenario: Scenario, year: int, weeks: float) -> int:
    """The quarter that lies so many weeks after a year's order, counted from that of the first order."""
    start = scenario.purchasing.order_date
    if start is None:
        return 4 * year + int(weeks / _WEEKS_PER_QUARTER)
    day = weeks_after(start, weeks)
    return 4 * (year + day.year - start.year) + (day.month - 1) // 3 - (start.month - 1) // 3


def delivery_quarters(plan: Plan) -> Iterator[int]:
    """For each line, the quarter in which it is delivered, and in which all but its deposit is paid.

    A phase is ordered as its year starts. Support goes with its equipment, and a discount with its order's last
    delivery. Whatever else has no lead time, such as installation, goes with the last delivery of its phase.
    """
    slowest = defaultdict[int, float](float)
    for line in plan.lines:
        slowest[line.phase] = max(slowest[line.phase], (line.lead_time_weeks or 0.0) * bool(line.ordered))
    of_order = {(order.supplier, order.phase): order.lead_time_weeks for order in plan.orders}
    weeks = 0.0
    for line in plan.lines:
        if not line.support_kind:
            own = of_order.get((line.supplier, line.phase)) if line.category == "discount" else line.lead_time_weeks
            weeks = slowest[line.phase] if own is None or not line.ordered else own
        yield quarter_of(plan.scenario, line.year, weeks)
