"""How one lot is bought, and what it costs to keep."""

import math
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from planner.costing.lots import Lot
from planner.costing.metrics import NOTHING, Metric, Vector
from planner.costing.sources import Source
from planner.costing.supply import Step, Supply, steps_of, with_second_source
from planner.counting import ceil_div


class Award(NamedTuple):
    """The units of a lot that are taken from what is owned, and that are ordered from each of its sources."""

    owned: int
    ordered: tuple[int, ...]


class Weight(NamedTuple):
    """What buying from a source adds, for each unit of money at its list prices and for each unit of the part."""

    per_money: Vector
    per_unit: Vector
    # The same two, towards the net value of the supplier's order.
    net_per_money: float
    net_per_unit: float
    # The years of support, or of a subscription, that are paid for with the order.
    paid_years: float

    def figures(self, spend: float, units: float) -> Vector:
        return self.per_money * spend + self.per_unit * units

    def net_value(self, spend: float, units: float) -> float:
        return self.net_per_money * spend + self.net_per_unit * units


@dataclass(frozen=True)
class Terms:
    """The terms on which a lot can be bought. ``weights`` has an entry for each source."""

    sources: tuple[Source, ...]
    weights: tuple[Weight, ...]
    # Set where a lot's cost hangs on the rest of the order: on a supplier's terms, or on packs that fabrics share.
    is_tied: bool
    owned: int
    # What an owned unit counts as for support and failures, and the figures that this gives.
    owned_value: float
    per_owned: Vector
    second_source_share: float
    billed_yearly: bool
    spares_rate: Fraction
    spares_to_nearest: bool
    # So many installed units get a spare even if their share rounds to none.
    first_spare_at: int | None
    supported: bool
    wears_out: bool
    watts: float
    services: tuple[Lot, ...]
    per_installed: Vector

    @cached_property
    def is_plain(self) -> bool:
        """Whether there is one source at one price and nothing owned, and so no award to decide."""
        return not (self.owned or self.is_tied) and len(self.sources) == 1 and self.sources[0].is_flat

    @cached_property
    def per_ordered(self) -> Vector:
        """The figures of each ordered unit of a plain part."""
        return self.weights[0].figures(self.sources[0].brackets[0].price, 1)

    @cached_property
    def need_per_installed(self) -> float:
        """The fewest units that each installed one calls for, spares included."""
        return 1.0 if self.spares_to_nearest else 1 + float(self.spares_rate)

    @cached_property
    def most_units(self) -> float:
        return self.owned + sum(source.stock for source in self.sources)

    def spares(self, installed: int) -> int:
        if self.first_spare_at and self.spares_rate and installed >= self.first_spare_at:
            return max(1, self.spares_by_rate(installed))
        return self.spares_by_rate(installed)

    def spares_by_rate(self, installed: int) -> int:
        exact = self.spares_rate * installed
        return math.floor(exact + Fraction(1, 2)) if self.spares_to_nearest else math.ceil(exact)

    def needed(self, installed: int) -> int:
        return installed + self.spares(installed)

    def plain_award(self, needed: int) -> Award:
        pack = self.sources[0].pack_size
        return Award(0, (ceil_div(needed, pack) * pack,))

    def plain_cost(self, installed: int) -> Vector:
        """What it costs to buy so many units and their spares, where there is no award to decide."""
        return self.cost(self.plain_award(self.needed(installed)))

    def cost(self, award: Award) -> Vector:
        orders = zip(self.sources, self.weights, award.ordered, strict=True)
        bought = (weight.figures(source.spend(units), units) for source, weight, units in orders if units)
        return sum(bought, NOTHING) + self.per_owned * award.owned

    def supply(self, metric: Metric, most: float, largest_order: float) -> Supply:
        by_supplier: dict[str, list[Step]] = defaultdict(list)
        for source, weight in zip(self.sources, self.weights, strict=True):
            rates = float(weight.per_money[metric]), float(weight.per_unit[metric])
            by_supplier[source.share_holder] += steps_of(source, *rates, largest_order)
        steps = [step for each in by_supplier.values() for step in each]
        if self.second_source_share:
            steps = with_second_source(list(by_supplier.values()), self.second_source_share)
        return Supply([*steps, Step(float(self.per_owned[metric]), self.owned)] if self.owned else steps, most)
