"""The figures that a design is judged by, carried together as one vector."""

from collections.abc import Mapping
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


class Metric(IntEnum):
    TCO = 0
    CAPEX = 1
    POWER = 2
    SWITCHES = 3


Caps = Mapping[Metric, float]

# Finite, so that no links at an impossible price cost nothing instead of NaN.
IMPOSSIBLE = 1e30


def vector(tco: float = 0.0, capex: float = 0.0, power: float = 0.0, switches: float = 0.0) -> Vector:
    return np.array([tco, capex, power, switches], dtype=np.float64)


NOTHING = vector()
UNAFFORDABLE = np.full(len(Metric), IMPOSSIBLE)


def is_possible(figures: Vector) -> bool:
    return bool(figures[Metric.TCO] < IMPOSSIBLE * 1e-9)


def tolerance(value: float) -> float:
    """The margin within which two figures are equal: half a cent or 5 mW, plus rounding error."""
    return 0.005 + abs(value) * 1e-12
