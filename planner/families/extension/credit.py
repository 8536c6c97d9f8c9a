"""What cheap stock and owned units can save on a design whose switches and media are chosen."""

from collections import Counter
from collections.abc import Iterable

from planner.costing.bounds import PriceBounds
from planner.costing.lots import Lot
from planner.costing.metrics import NOTHING, Vector
from planner.families.extension.connections import plant_of
from planner.families.extension.frame import Frame
from planner.hardware.media import Medium
from planner.inputs.catalog.parts import Plug, Switch


def most_credit(frame: Frame, switches: Counter[Lot], media: Iterable[Medium], prices: PriceBounds) -> Vector:
    """An upper bound on the credit for reused parts.

    ``switches`` are all that the design buys. Transceivers and cables that it cannot have earn nothing.
    """
    costs = prices.costs
    plugs = _possible_plugs(frame, media)
    may_have = (
        lot
        for lot in costs.awarded
        if not isinstance(part := costs.part(lot), Switch)
        and (plugs is None or lot.part in plugs or not isinstance(part, Plug))
    )
    shortfalls = (prices.shortfall(lot, count) for lot, count in switches.items() if lot in costs.awarded)
    return prices.credit(may_have) - sum(shortfalls, NOTHING)


def _possible_plugs(frame: Frame, media: Iterable[Medium]) -> set[str] | None:
    """The parts that a design may plug in.

    It is ``None`` with trunks or shuffles, whose cords are known only once they are laid.
    """
    plugs = set(frame.managed.link_type.parts if frame.managed.link_type else ())
    plugs.update(lot.part for lot, _ in frame.shape.join.lots)
    for medium in media:
        if plant_of(medium):
            return None
        plugs.update(filter(None, (medium.lower_module, medium.upper_module)))
        plugs.update(cable for _, cable in medium.stock)
    for addition in frame.shape.additions:
        if addition.access.link_type.plant:
            return None
    plugs.update(lot.part for placed in frame.groups for run in placed.group.classes for lot in run.menu.lots)
    return plugs
