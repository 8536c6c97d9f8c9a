"""Relaxations: the least that a whole branch of designs needs, in a form that the MILP can buy.

A bound prices each part at the best that any order could get. Where fabrics share their orders, that can be off by more
than a small fabric costs. A relaxation leaves the pricing to the MILP, and so can stand in for thousands of designs.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from planner.costing.bounds import PriceBounds
from planner.costing.lots import Lot
from planner.costing.metrics import NOTHING, UNAFFORDABLE, Vector


class Due(NamedTuple):
    """A part that is bought in one of these phases."""

    part: str
    phases: range

    @property
    def lots(self) -> list[Lot]:
        return [Lot(self.part, phase) for phase in self.phases]


class Way(NamedTuple):
    """One way to meet one unit of a need: the parts that the MILP must buy, and the least figures of all others."""

    units: tuple[tuple[Due, float], ...]
    figures: Vector


@dataclass(frozen=True, eq=False)
class Need:
    """A link or a device, which can be had in any mix of these ways, and for no less than ``least``."""

    ways: list[Way]
    least: Vector
    most_units: Mapping[Lot, float]


@dataclass(frozen=True, eq=False)
class SubtreeRelaxation:
    """A relaxation of all designs in a subtree.

    ``least`` is a bound as a branch's is. Relaxations of one ``kind`` have the same switches, and so the same prices.
    """

    kind: tuple[str, ...] = ()
    needs: Mapping[Need, int] = field(default_factory=dict)
    credit: Vector = field(default_factory=lambda: NOTHING)

    @cached_property
    def least(self) -> Vector:
        return sum((need.least * count for need, count in self.needs.items()), NOTHING) - self.credit

    @cached_property
    def most_installed(self) -> Counter[Lot]:
        most = Counter[Lot]()
        for need, count in self.needs.items():
            most.update({lot: math.ceil(units * count) for lot, units in need.most_units.items()})
        return most

    def covers(self, other: "SubtreeRelaxation") -> bool:
        return all(count <= other.needs.get(need, 0) for need, count in self.needs.items())


def need_of(ways: Iterable[Iterable[tuple[Due, float]]], prices: PriceBounds, is_device: bool = False) -> Need:
    """Parts with no award to decide are priced here, without their rounding, but for a device itself."""
    costs, best, least = prices.costs, dict[tuple[tuple[Due, float], ...], Vector](), UNAFFORDABLE
    most: dict[Lot, float] = {}
    for way in ways:
        kept, figures, whole = defaultdict[Due, float](float), NOTHING, NOTHING
        for due, units in way:
            services = (Due(lot.part, due.phases) for lot in costs.terms(due.lots[0]).services)
            for each in (due, *services):
                rate = np.minimum.reduce([prices.own_rate(lot) for lot in each.lots]) * units
                whole = whole + rate
                if (is_device and each is due) or each.lots[0] in costs.awarded:
                    kept[each] += units
                else:
                    figures = figures + rate
        for lot in {lot for due in kept for lot in due.lots}:
            most[lot] = max(most.get(lot, 0.0), sum(units for due, units in kept.items() if due.part == lot.part))
        key = tuple(kept.items())
        best[key], least = np.minimum(best.get(key, figures), figures), np.minimum(least, whole)
    return Need([Way(*item) for item in best.items()], least, most)
