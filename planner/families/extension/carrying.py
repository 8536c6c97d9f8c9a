"""A lower bound on what the existing parts go on costing after an extension."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from planner.costing.bounds import PriceBounds
from planner.costing.cost_model import CostModel
from planner.costing.lots import Lot
from planner.costing.metrics import NOTHING, Vector
from planner.families.extension.connections import Connection, Media
from planner.families.extension.standing import ExistingFabric, parts_by_tier
from planner.families.starting_point import carried, carried_by_one
from planner.results.link_inventory import Stage


def least_carried(standing: ExistingFabric, prices: PriceBounds, least_new_link: Vector) -> Vector:
    """Less what new links can save: by taking free lanes of its transceivers, and by replacing links that draw more."""
    costs, catalog = prices.costs, prices.costs.catalog
    bound = carried(costs, standing.boxes(catalog), standing.plant_parts, standing.cabling)

    def lanes(model: str, stage: Stage, gbps: int) -> int:
        switch = catalog.switches.get(model)
        return standing.modes.links(switch, gbps, stage) if switch else 0

    for fill, count in standing.module_fills.items():
        room = lanes(fill.model, fill.stage, fill.gbps)
        if room > fill.links:
            bound = bound - _most_saved(prices, fill.module) * count * (room - fill.links) / room
    for kind, count in standing.uplink_kinds.items():
        modules = ((module, lanes(model, kind.stage, kind.gbps)) for model, module in kind.ends)
        share = _shares(costs, [(kind.cable, kind.links_on_cable), (kind.patch, 1), *modules])
        bound = bound - np.maximum(0, share - least_new_link) * count
    return bound


def least_for_displaced(
    standing: ExistingFabric, links: Mapping[Connection, int], media: Media, prices: PriceBounds
) -> Vector:
    """A lower bound on the transceivers for the links of the nodes that leave a single switch.

    One that they free saves its price if these media take its like, but still costs its running.
    """
    needed = defaultdict[str, float](float)
    for connection, count in links.items():
        medium = media[connection]
        for module, cage in ((medium.lower_module, connection.lower), (medium.upper_module, connection.upper)):
            if module:
                needed[module] += count / cage.links
    if not needed:
        return NOTHING
    freed = parts_by_tier(standing.displaced)["leaf"]
    taken = {module for medium in media.values() for module in (medium.lower_module, medium.upper_module) if module}
    total = sum((prices.rate(Lot(module)) * units for module, units in needed.items()), NOTHING)
    for module in taken & freed.keys():
        total = total - np.maximum(0, prices.rate(Lot(module)) - carried_by_one(prices.costs, module)) * freed[module]
    return np.maximum(0, total)


def _most_saved(prices: PriceBounds, module: str) -> Vector:
    """An existing transceiver saves no more than one that is bought."""
    kept = carried_by_one(prices.costs, module)
    return np.maximum(prices.rate(Lot(module)), kept) if prices.terms(Lot(module)).most_units else kept


def _shares(costs: CostModel, parts: Iterable[tuple[str, int]]) -> Vector:
    return sum((carried_by_one(costs, part) / (links or 1) for part, links in parts if part), NOTHING)
