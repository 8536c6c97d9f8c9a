"""A convex curve that lies under what any number of units of a part can cost, whoever supplies them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from planner.costing.metrics import IMPOSSIBLE, Vector
from planner.costing.sources import Source

Corner = tuple[float, float]


class Step(NamedTuple):
    """A step of a supply curve: so many more units, at this much each."""

    price: float
    units: float


class Supply:
    """A supply curve, valid for up to ``most`` units. If the steps end before that, there are no more to be had."""

    def __init__(self, steps: Sequence[Step], most: float) -> None:
        self.prices: list[float] = []
        units, costs = [0.0], [0.0]
        for price, width in sorted(steps):
            if units[-1] < most - 1e-9:
                self.prices.append(price)
                costs.append(costs[-1] + price * min(width, most - units[-1]))
                units.append(min(most, units[-1] + width))
        # Where none are to be had, any price is a lower bound.
        self.prices = self.prices or [0.0]
        self._units, self._costs = np.array(units), np.array(costs)
        self.runs_out = units[-1] < most - 1e-6

    def cost(self, units: float) -> float:
        return IMPOSSIBLE if units > self._units[-1] + 1e-6 else float(np.interp(units, self._units, self._costs))

    def price_at(self, units: float) -> float:
        return self.prices[min(len(self.prices), max(1, int(self._units.searchsorted(units)))) - 1]

    def credit(self, prices: Vector) -> Vector:
        """The most by which the cost can fall short of each of these prices times the units."""
        credits: Vector = (np.multiply.outer(prices, self._units) - self._costs).max(axis=-1)
        return credits


def steps_of(source: Source, weight: float, per_unit: float, most: float) -> list[Step]:
    """The lower hull of one source's prices. Buying more than is needed, to reach a break, is allowed."""
    hull = lower_hull([(0.0, 0.0), *_corners(source, weight, per_unit, most)])
    return [Step(slope(one, other), other[0] - one[0]) for one, other in pairwise(hull)]


def lower_hull(points: Iterable[Corner]) -> list[Corner]:
    """The lower convex hull of the points, from left to right."""
    hull: list[Corner] = []
    for point in sorted(points):
        if hull and point[0] - hull[-1][0] <= 1e-9:
            hull[-1] = hull[-1][0], min(hull[-1][1], point[1])
            continue
        while len(hull) > 1 and slope(hull[-2], point) <= slope(hull[-2], hull[-1]):
            hull.pop()
        hull.append(point)
    return hull


def _corners(source: Source, weight: float, per_unit: float, most: float) -> Iterator[Corner]:
    for bracket in source.brackets:
        for units in (min(bracket.least, most), min(bracket.most, most)):
            bought = max(units, bracket.least)
            yield units, weight * bracket.spend(bought) + per_unit * bought


def slope(one: Corner, other: Corner) -> float:
    return (other[1] - one[1]) / (other[0] - one[0])


def with_second_source(by_supplier: Sequence[Sequence[Step]], share: float) -> list[Step]:
    """A share of every unit comes from another supplier than the cheapest, at no less than the next one's best."""
    bests = sorted(min(step.price for step in steps) for steps in by_supplier)
    second = bests[1] if len(bests) > 1 else math.inf
    return [
        Step((1 - share) * price + share * second, units / (1 - share))
        for steps in by_supplier
        for price, units in steps
    ]
