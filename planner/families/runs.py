"""Runs: the blocks of links that must share a medium, and the parts that each medium takes for them."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from planner.costing.cost_model import CostModel
from planner.costing.lots import Lot, by_phase
from planner.counting import ceil_div
from planner.hall.interface import Ints, Metres
from planner.hardware.links import LinkType
from planner.hardware.media import Medium
from planner.inputs.catalog.parts import COPPER
from planner.results.link_inventory import Stage


class RunLoad(NamedTuple):
    """The links of one run. ``uppers`` pairs a number of upper switches with the links on each."""

    link_type: LinkType
    bundle: int
    uppers: tuple[tuple[int, int], ...]
    lower_cages: int
    # Fabric managers whose links take free halves of this run's cages.
    guests: int = 0
    guest_link_type: LinkType | None = None
    # As much of it as is installed in each phase before the last.
    earlier: tuple["RunLoad | None", ...] = ()
    # The longest patch cord that its links may meet at the upper end, behind plant.
    patch_m: float = 0.0
    # Set where a rack that it touches has no room left for copper.
    is_crowded: bool = False


class RunCabling(NamedTuple):
    """One medium for one run, and the lots that it takes."""

    medium: Medium
    cable: str
    guest_module: str | None
    lots: tuple[tuple[Lot, int], ...]

    @property
    def part_ids(self) -> list[str]:
        return [lot.part for lot, _ in self.lots]


class RunTable(NamedTuple):
    """Every run of a stage. A unit is a node, a group, a pod or, for the manager stage, all the appliances."""

    stage: Stage
    first_unit: Ints
    units: Ints
    route_m: Metres
    load_index: Ints
    loads: list[RunLoad]

    def class_keys(self) -> Ints:
        """Runs with the same links and the same stock lengths get the same key."""
        return np.searchsorted(self.loads[0].link_type.stock_lengths, self.route_m) * len(self.loads) + self.load_index


def cablings(load: RunLoad, route_m: float, costs: CostModel) -> Iterator[RunCabling]:
    """A run that grows keeps its medium, and buys in each phase what it lacks."""
    for medium in load.link_type.media_for(load.bundle):
        if load.is_crowded and medium.kind in COPPER:
            continue
        for cable in cables_for(medium, route_m, _cables(load, medium), costs, load.patch_m):
            for guest_module in _guest_modules(load, medium, cable):
                phases = (_parts(each, medium, cable, guest_module) if each else {} for each in (*load.earlier, load))
                yield RunCabling(medium, cable, guest_module, tuple(by_phase(list(phases)).items()))


def cables_for(medium: Medium, route_m: float, count: int, costs: CostModel, patch_m: float = 0.0) -> list[str]:
    """The next stock length, and each longer one that is owned or approved, or adds less than a line costs."""
    longest = medium.longest_m - patch_m
    reaching = {cable: costs.terms(Lot(cable)) for length, cable in medium.stock if route_m <= length <= longest}
    cables: list[str] = []
    price = math.inf
    gated, served = costs.market.gated, set[str]()
    for cable, terms in reaching.items():
        # A supplier that may get no order cannot stand in for another, so each brings its own next length.
        sellers = {source.supplier if source.supplier in gated else "" for source in terms.sources} if gated else served
        is_needed = "" not in served and not sellers <= served
        is_approved = costs.quotes.baseline and costs.quotes.baseline.has_part(cable)
        if is_needed or is_approved or terms.owned or terms.owned_value * count - price < costs.line_price:
            cables.append(cable)
        # A length that can run out does not stand in for the longer ones.
        if terms.most_units == math.inf:
            served = served | sellers
            if price == math.inf:
                price = terms.owned_value * count
    return cables


def _cables(load: RunLoad, medium: Medium) -> int:
    if load.link_type.ways > 1:
        return sum(count * links for count, links in load.uppers) // load.link_type.ways
    return sum(count * ceil_div(links, medium.links_per_cable) for count, links in load.uppers)


def _parts(load: RunLoad, medium: Medium, cable: str, guest_module: str | None) -> Counter[str]:
    upper_cages = sum(count * ceil_div(links, load.link_type.upper.links) for count, links in load.uppers)
    modules = (medium.upper_module, upper_cages), (medium.lower_module, load.lower_cages), (guest_module, load.guests)
    parts = Counter({cable: _cables(load, medium)})
    for module, count in modules:
        if module:
            parts[module] += count
    return parts


def _guest_modules(load: RunLoad, medium: Medium, cable: str) -> list[str | None]:
    if load.guest_link_type is None:
        return [None]
    alike = (guest for guest in load.guest_link_type.media if guest.upper_module == medium.upper_module)
    return [guest.lower_module for guest in alike if any(cable == each for _, each in guest.stock)]
