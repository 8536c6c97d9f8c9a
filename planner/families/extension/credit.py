"""What cheap stock and owned units can save on a design whose switches and media are chosen."""

from collections import Counter
from collections.abc import Iterable
from functools import cache

from planner.costing.bounds import PriceBounds
from planner.costing.lots import Lot
from planner.costing.metrics import NOTHING, Vector
from planner.families.extension.connections import Media, plant_of
from planner.families.extension.frame import Frame
from planner.inputs.catalog.parts import Nic, Plug, Switch


class Credit:
    """Upper bounds on a frame's credit for reused parts.

    ``boxes`` are all the switches and NICs that the design buys, so their spares are set against the credit.
    Transceivers and cables that it cannot have earn nothing.
    """

    def __init__(self, frame: Frame, boxes: Counter[Lot], prices: PriceBounds) -> None:
        costs = prices.costs
        self._prices = prices
        self._plugs = frozenset(lot for lot in costs.awarded if isinstance(costs.part(lot), Plug))
        self._in_any_case = self._plugs_of_frame(frame) if self._plugs else frozenset()
        others = (lot for lot in costs.awarded - self._plugs if not isinstance(costs.part(lot), Switch | Nic))
        shortfalls = (prices.shortfall(lot, count) for lot, count in boxes.items())
        self._without_plugs = prices.credit(others) - sum(shortfalls, NOTHING)
        self._of_plugs = cache(prices.credit)

    def most(self, choices: Iterable[Media]) -> Vector:
        """The credit of a design that has no other media than these."""
        if not self._plugs:
            return self._without_plugs
        parts = set[str | None]()
        for medium in (medium for media in choices for medium in media.values()):
            # The cords of trunks and shuffles are known only once they are laid.
            if plant_of(medium):
                return self._without_plugs + self._of_plugs(self._plugs)
            parts.update((medium.lower_module, medium.upper_module), (cable for _, cable in medium.stock))
        return self._without_plugs + self._of_plugs(self._in_any_case | self._among(parts))

    def _plugs_of_frame(self, frame: Frame) -> frozenset[Lot]:
        """Those of its new groups, its manager and its links to other sites."""
        if any(addition.access.link_type.plant for addition in frame.shape.additions):
            return self._plugs
        parts = set[str | None](frame.managed.link_type.parts if frame.managed.link_type else ())
        parts.update(lot.part for lot, _ in frame.shape.join.lots)
        parts.update(lot.part for placed in frame.groups for run in placed.group.classes for lot in run.menu.lots)
        return self._among(parts)

    def _among(self, parts: set[str | None]) -> frozenset[Lot]:
        return frozenset(lot for lot in self._plugs if lot.part in parts)
