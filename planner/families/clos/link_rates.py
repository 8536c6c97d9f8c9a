"""The least figures of links, by their routes."""

from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray

from planner.costing.bounds import PhaseRates
from planner.costing.metrics import NOTHING, UNAFFORDABLE, Vector
from planner.counting import ceil_div
from planner.hall.interface import NEAR_RACKS, Hall, Ints, Metres
from planner.hardware.links import LinkType
from planner.hardware.media import Medium
from planner.hardware.plant import Plant
from planner.inputs.catalog.parts import COPPER

# The room for copper is counted in pods of up to so many racks of switches. The links of larger ones go up to the tray.
COUNTED_RACKS = NEAR_RACKS + 1


def cheapest(choices: list[Vector]) -> Vector:
    return np.minimum.reduce(choices) if choices else UNAFFORDABLE


def _plant_rate(prices: PhaseRates, plant: Plant, length_m: float) -> Vector:
    cord = cheapest([prices.rate(cord) for _, cord in plant.cords])
    return sum((prices.rate(part) * share for part, share in plant.shares(length_m)), cord)


def _stock_rates(
    prices: PhaseRates, stock: tuple[tuple[float, str], ...], links: int, plant: Plant | None
) -> tuple[Metres, Vector]:
    """The stock lengths, and a link's share of the cheapest cable that is at least as long. The last row is for none."""
    rates = np.array([prices.rate(cable) for _, cable in stock])
    if plant:
        rates += np.array([_plant_rate(prices, plant, length) for length, _ in stock])
    longest_first = np.vstack([UNAFFORDABLE, rates[::-1] / links])
    return np.array([length for length, _ in stock]), np.minimum.accumulate(longest_first)[::-1]


class LinkRates:
    """The least figures of one link whose route is at least so long."""

    def __init__(
        self,
        prices: PhaseRates,
        media: tuple[Medium, ...],
        lower_links: int,
        upper_links: int,
        plant: Plant | None = None,
    ) -> None:
        self._lengths = sorted({length for medium in media for length, _ in medium.stock})
        self._steps = np.array(self._lengths)
        routes, of_stock = np.array([*self._lengths, np.inf]), prices.tabulated(_stock_rates)
        self._table = np.tile(UNAFFORDABLE, (len(routes), 1))
        for medium in media:
            lengths, rates = of_stock(medium.stock, medium.links_per_cable, plant)
            rates = rates[lengths.searchsorted(routes)]
            for module, links in ((medium.upper_module, upper_links), (medium.lower_module, lower_links)):
                if module:
                    rates += prices.rate(module) / links
            np.minimum(self._table, rates, out=self._table)

    def at(self, route_m: float) -> Vector:
        rate: Vector = self._table[bisect_left(self._lengths, route_m)]
        return rate

    def at_each(self, routes: Metres) -> Vector:
        return self._table[self._steps.searchsorted(routes)]

    def total(self, routes: Metres) -> Vector:
        counts = np.bincount(self._steps.searchsorted(routes), minlength=len(self._table))
        total: Vector = np.dot(counts, self._table)
        return total


def unused_lane(prices: PhaseRates, link_type: LinkType, bundle: int, route_m: float) -> Vector:
    """The least figures of a lane that stays empty in an upper cage: its transceiver or splitter is bought whole."""
    lanes, shares = link_type.upper.links, []
    for medium in link_type.media_for(bundle):
        if cables := [cable for length, cable in medium.stock if length >= route_m]:
            whole = prices.rate(medium.upper_module) if medium.upper_module else NOTHING
            if medium.links_per_cable == lanes and link_type.ways == 1:
                whole = whole + cheapest([prices.rate(cable) for cable in cables])
            shares.append(whole / lanes)
    return cheapest(shares)


class CopperRoom:
    """The least figures of the uplinks of leaves that stand beside their spines, under the limit on copper in a rack.

    Each link counts in a rack of leaves and in one of spines, and only one rack of a pod holds both. So the copper has
    to fit in half of the pod's racks, rounded up. Emptier racks give it more room, but every link a longer route.
    """

    def __init__(self, prices: PhaseRates, hall: Hall, spine: LinkType, bundle: int) -> None:
        rates, media = prices.tabulated(LinkRates), spine.media_for(bundle)
        ends = spine.lower.links, spine.upper.links, spine.plant
        self._any = rates(media, *ends)
        self._optical = rates(tuple(medium for medium in media if medium.kind not in COPPER), *ends)
        # The last count of racks stands for all larger ones.
        racks = np.arange(1, COUNTED_RACKS + 2)
        self._routes = np.array([hall.least_across(count) for count in racks.tolist()])
        self._room = ceil_div(racks, 2) * float(hall.racks.most_copper) * max(spine.lower.links, spine.upper.links)
        self._room[-1] = np.inf

    def least(self, routes: Metres, links: Ints | NDArray[np.float64], pods: Ints) -> Vector:
        """A row for each design, given its least route, its links in all and its pods."""
        routes = np.maximum(routes[:, None], self._routes)
        optical = np.maximum(0.0, links[:, None] - pods[:, None] * self._room - 1e-6)[:, :, None]
        figures = self._any.at_each(routes) * (links[:, None, None] - optical) + self._optical.at_each(routes) * optical
        least: Vector = figures.min(axis=1)
        return least
