"""The ways in which one site's top tier can be joined to the other sites."""

from functools import cache

import numpy as np

from planner.costing.bounds import PriceBounds
from planner.costing.metrics import UNAFFORDABLE, Vector
from planner.counting import ceil_div
from planner.families.clos.shape import Clos
from planner.families.site_links import Border, SiteLinkFinder
from planner.hardware.links import LinkType
from planner.hardware.offered import Hardware


class Borders:
    """The links to other sites that a Clos can have, and lower bounds on what they cost."""

    def __init__(self, hardware: Hardware, prices: PriceBounds) -> None:
        self._hardware = hardware
        self._prices = prices
        self.of_switch = SiteLinkFinder(hardware).of_switch
        self._least, self._tops, self._kinds = cache(self._least_of), cache(self._find_tops), cache(self._find_kinds)

    def _least_of(self, switch_ids: tuple[str, ...], planes: int) -> Vector:
        prices, figures = self._prices, [UNAFFORDABLE]
        for border in (border for switch in switch_ids for border in self.of_switch(switch, planes)):
            figures.append(prices.rates(border.lots.items()) - prices.credit(prices.costs.with_services(border.lots)))
        least: Vector = np.minimum.reduce(figures)
        return least

    def least(self, shape: Clos) -> Vector:
        """A lower bound for any design below a partial shape."""
        return self._least(self._tops(shape.top, len(shape.link_types), shape.tiers), shape.planes)

    def kinds(self, shape: Clos) -> frozenset[str]:
        """The kinds of border that a design below a partial shape can have."""
        return self._kinds(self._tops(shape.top, len(shape.link_types), shape.tiers), shape.planes)

    def _find_kinds(self, switch_ids: tuple[str, ...], planes: int) -> frozenset[str]:
        return frozenset(border.kind for switch in switch_ids for border in self.of_switch(switch, planes))

    def _find_tops(self, link_type: LinkType, tier: int, tiers: int) -> tuple[str, ...]:
        """The switches that the top tier can be made of, above a hop of some tier."""
        if tier == tiers:
            return (link_type.switch.id,)
        above = self._hardware.uplinks(link_type, "spine" if tier == 1 else "core")
        return tuple(sorted({top for each in above for top in self._tops(each, tier + 1, tiers)}))

    def fitting(self, shape: Clos) -> list[Border]:
        """The borders that a whole design's top tier has free cages for."""
        downlinks = {
            1: shape.nodes_per_group * shape.rails_per_leaf + self._hardware.rules.spare_leaf_ports,
            2: shape.spine_downlinks,
            3: shape.pods * shape.spines_per_set * shape.links_per_core,
        }[shape.tiers]
        free = (shape.top.cages - ceil_div(downlinks, shape.top.upper.links)) * (shape.cores or shape.spines or 1)
        return [
            border for border in self.of_switch(shape.top.switch.id, shape.planes) if sum(border.links.cages) <= free
        ]
