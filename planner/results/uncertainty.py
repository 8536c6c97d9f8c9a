"""How much the cost gap between two designs could move, given how little of their prices is known."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

from planner.inputs.scenario.schema import Finance
from planner.results.plan import Line


def price_swings(lines: Iterable[Line], finance: Finance, exchange_rate: float = 1.0) -> dict[str, float]:
    """How far the spend on each part may be off."""
    swings: dict[str, float] = defaultdict(float)
    for line in lines:
        swings[line.id] += line.total_price * exchange_rate * getattr(finance.uncertainty, line.evidence, 0.0)
    return swings


def spread(one: Mapping[str, float], other: Mapping[str, float]) -> float:
    """Parts that both designs buy cancel out. The rest are taken to err independently: the root of the sum of squares."""
    return math.hypot(*(one.get(part, 0.0) - other.get(part, 0.0) for part in sorted({*one, *other})))
