"""Who gets how much of the order, and when it must be placed."""

import datetime as dt
import math
from collections.abc import Iterable
from typing import NamedTuple

from planner.results.plan import Line

NOT_QUOTED = "No quote"


class Schedule(NamedTuple):
    """The line with the longest lead time, and the last day to order if the scenario says when parts are needed."""

    line: Line
    weeks: float
    order_by: dt.date | None


def supplier_of(line: Line) -> str:
    return line.supplier or NOT_QUOTED


def spend_by_supplier(lines: Iterable[Line]) -> dict[str, float]:
    """Capex, from the largest supplier down. What nobody quoted comes last."""
    spend: dict[str, float] = {}
    for line in lines:
        if line.ordered:
            spend[supplier_of(line)] = spend.get(supplier_of(line), 0.0) + line.total_price
    return dict(sorted(spend.items(), key=lambda item: (item[0] == NOT_QUOTED, -item[1])))


def order_by(weeks: float | None, need_by: dt.date | None) -> dt.date | None:
    if weeks is None or need_by is None:
        return None
    return dt.date.fromordinal(max(1, need_by.toordinal() - math.ceil(round(weeks * 7, 6))))


def schedule(lines: Iterable[Line], need_by: dt.date | None) -> Schedule | None:
    """Of the first phase."""
    known = [line for line in lines if line.ordered and line.phase == 1 and line.lead_time_weeks is not None]
    if not known:
        return None
    slowest = max(known, key=lambda line: (line.lead_time_weeks, line.total_price))
    return Schedule(slowest, slowest.lead_time_weeks or 0.0, order_by(slowest.lead_time_weeks, need_by))
