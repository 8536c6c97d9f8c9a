"""A source: one way to buy a part, with its price brackets."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from planner.inputs.catalog.parts import Evidence, PriceBasis
from planner.inputs.quotes.offers import Commitment, Offer, PriceBreak


class Bracket(NamedTuple):
    """Orders of ``least`` to ``most`` units, which cost ``base`` plus ``price`` a unit before any discount."""

    least: int
    most: float
    price: float
    base: float = 0.0

    def spend(self, units: float) -> float:
        return self.base + self.price * units


@dataclass(frozen=True)
class Source:
    """One way to buy a part.

    Without a valid quote it has no ``supplier``, but may still count towards the share of its ``share_holder``.
    """

    brackets: tuple[Bracket, ...]
    origin: str
    supplier: str = ""
    share_holder: str = ""
    pack_size: int = 1
    discount: float = 0.0
    freight: float = 0.0
    duty: float = 0.0
    lead_time_weeks: float | None = None
    evidence: Evidence | Literal["forecast"] = "estimate"
    applies_to: PriceBasis = "maker"
    date: str = ""
    valid_until: str = ""
    # The quote behind it, for what that says beside its prices.
    offer: Offer | None = None
    # Quoted support for each unit: an amount, a share of the net price, and the years that the supplier covers.
    support_price: float = 0.0
    support_share: float = 0.0
    support_years: float = 0.0
    # Labour that the supplier's fee pays for.
    is_in_fee: bool = False
    # In a change, the approved order line that it stands for, and that line's number.
    commitment: Commitment | None = None
    approved_line: int = 0

    @property
    def is_forecast(self) -> bool:
        """Whether its quote has ended by the time that its phase is ordered."""
        return self.evidence == "forecast"

    @property
    def is_flat(self) -> bool:
        """Whether any number of packs can be bought at one price."""
        if len(self.brackets) != 1:
            return False
        (only,) = self.brackets
        return (only.least, only.most, only.base) == (self.pack_size, math.inf, 0.0)

    @property
    def stock(self) -> float:
        return self.brackets[-1].most

    def bracket(self, units: int) -> Bracket:
        return next(bracket for bracket in self.brackets if units <= bracket.most)

    def spend(self, units: int) -> float:
        """What an order of so many units costs at list prices."""
        return self.bracket(units).spend(units) if units else 0.0

    def unit_price(self, units: int) -> float:
        """The mean, where breaks are incremental."""
        bracket = self.bracket(units)
        return bracket.price + bracket.base / units


def brackets_of(
    breaks: Sequence[PriceBreak], factor: float, pack: int, incremental: bool = False, stock: int | None = None
) -> tuple[Bracket, ...]:
    brackets, base = [], 0.0
    for index, (first, price) in enumerate(breaks):
        if incremental and index:
            base += (breaks[index - 1].price - price) * (first - 1)
        ends = [later.min_quantity - 1 for later in breaks[index + 1 : index + 2]] + ([] if stock is None else [stock])
        least, most = -(-max(first, 1) // pack) * pack, min(ends) // pack * pack if ends else math.inf
        if least <= most:
            brackets.append(Bracket(least, most, price * factor, base * factor))
    return tuple(brackets)
