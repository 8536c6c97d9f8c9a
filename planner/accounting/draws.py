"""Seeded draws of the factor by which a price may be off.

The draws of a source follow from its name alone. Two plans therefore meet the same prices in the same draw, whatever the
order of their lines and whichever process works them out.
"""

import hashlib
import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from planner.results.price_range import LikelyRange

Draws = NDArray[np.float64]

# With so many, the 200th, the 1,000th and the 1,800th are exactly the 10th, 50th and 90th percentiles.
DRAWS = 1999
_RANKS = np.arange(1, DRAWS + 1)
# The quantiles of a logistic distribution, scaled to be -1 at the 10th percentile and 1 at the 90th.
_QUANTILES = np.log(_RANKS / (DRAWS + 1 - _RANKS)) / math.log(9)


@lru_cache(maxsize=512)
def _shuffled_quantiles(source: str) -> Draws:
    """Each source takes every quantile once, in an order of its own: a Latin hypercube sample."""
    # A hash gives the same order in every release of NumPy, and importing numpy.random would take longer than all draws.
    keys = np.frombuffer(hashlib.shake_128(source.encode()).digest(8 * DRAWS), dtype="<u8")
    return _QUANTILES[np.argsort(keys)]


def price_factors(source: str, spread: float) -> Draws:
    """Half are above 1. One in ten is above ``1 + spread``, and one in ten is below the inverse of that."""
    return np.exp(math.log1p(spread) * _shuffled_quantiles(source))


def likely_range(outcomes: Draws) -> LikelyRange:
    in_order = np.sort(outcomes)
    p10, p50, p90 = (round(float(in_order[(DRAWS + 1) * tenths // 10 - 1]), 2) for tenths in (1, 5, 9))
    return LikelyRange(p10=p10, p50=p50, p90=p90)
