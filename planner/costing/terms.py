"""How one lot is bought, and what it costs to keep."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from planner.costing.lots import Lot
from planner.costing.market import Source
from planner.costing.metrics import NOTHING, Metric, Vector
from planner.costing.supply import Step, Supply, steps_of, with_second_source
from planner.counting import ceil_div


class Award(NamedTuple):
    """Units taken from what is owned, and ordered from each of a part's sources. ``pooled`` adds other fabrics' units."""

    owned: int
    ordered: tuple[int, ...]
    pooled: tuple[int, ...] = ()

    @property
    def orders(self) -> Iterator[tuple[int, int]]:
        """For each source: these units, and the whole order that sets their price."""
        return zip(self.ordered, self.pooled or self.ordered, strict=True)


@dataclass(frozen=True)
class Terms:
    """``weights`` has, for each source, the figures that one unit of money at its list prices adds."""

    sources: tuple[Source, ...]
    weights: tuple[Vector, ...]
    owned: int
    # What an owned unit counts as for support and failures, and the figures that this gives.
    owned_value: float
    per_owned: Vector
    second_source_share: float
    billed_yearly: bool
    spares_rate: Fraction
    spares_to_nearest: bool
    supported: bool
    wears_out: bool
    watts: float
    services: tuple[Lot, ...]
    per_installed: Vector

    @cached_property
    def is_plain(self) -> bool:
        """One source at one price and nothing owned, so there is no award to decide."""
        return not self.owned and len(self.sources) == 1 and self.sources[0].is_flat

    @cached_property
    def per_ordered(self) -> Vector:
        """For a plain part."""
        return self.weights[0] * self.sources[0].brackets[0].price

    @cached_property
    def need_per_installed(self) -> float:
        """The fewest units that each installed one calls for, spares included."""
        return 1.0 if self.spares_to_nearest else 1 + float(self.spares_rate)

    @cached_property
    def most_units(self) -> float:
        return self.owned + sum(source.brackets[-1].most for source in self.sources)

    def spares(self, installed: int) -> int:
        exact = self.spares_rate * installed
        return math.floor(exact + Fraction(1, 2)) if self.spares_to_nearest else math.ceil(exact)

    def needed(self, installed: int) -> int:
        return installed + self.spares(installed)

    def plain_award(self, installed: int) -> Award:
        pack = self.sources[0].pack_size
        return Award(0, (ceil_div(self.needed(installed), pack) * pack,))

    def cost(self, award: Award) -> Vector:
        orders = zip(self.sources, self.weights, award.orders, strict=True)
        spend = (weight * (source.unit_price(whole) * units) for source, weight, (units, whole) in orders if units)
        return sum(spend, NOTHING) + self.per_owned * award.owned

    def supply(self, metric: Metric, most: float, largest_order: float) -> Supply:
        by_supplier: dict[str, list[Step]] = defaultdict(list)
        for source, weight in zip(self.sources, self.weights, strict=True):
            by_supplier[source.share_holder] += steps_of(source, float(weight[metric]), largest_order)
        steps = [step for each in by_supplier.values() for step in each]
        if self.second_source_share:
            steps = with_second_source(list(by_supplier.values()), self.second_source_share)
        return Supply([*steps, Step(float(self.per_owned[metric]), self.owned)] if self.owned else steps, most)
