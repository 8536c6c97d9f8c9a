"""How much the cost gap between two designs could move, given how little of their prices is known."""

import math
from collections import defaultdict
from collections.abc import Iterable

from planner.inputs.scenario import Finance
from planner.results.plan import Line


def gap_uncertainty(one: Iterable[Line], other: Iterable[Line], finance: Finance) -> float:
    """Parts that both designs buy cancel out. The rest are taken to err independently: the root of the sum of squares."""
    swings: dict[str, float] = defaultdict(float)
    for sign, lines in ((1, one), (-1, other)):
        for line in lines:
            swings[line.id] += sign * line.total_price * getattr(finance.uncertainty, line.evidence, 0.0)
    return math.hypot(*swings.values())
