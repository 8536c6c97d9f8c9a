"""The most that owned units and cheap stock can take off the bound of a branch."""

from functools import cache

import numpy as np

from planner.costing.bounds import PhaseRates
from planner.costing.metrics import NOTHING, Vector
from planner.families.clos.shape import Clos
from planner.hardware.links import Access, LinkType
from planner.hardware.offered import Hardware


class StockCredit:
    """Only parts that a design below the branch can have are credited.

    The stock of switches that are ruled out can be worth more than all the designs that are left differ by.
    """

    def __init__(self, hardware: Hardware, prices: PhaseRates) -> None:
        self._hardware = hardware
        awarded = {lot.part for lot in hardware.costs.awarded}
        self._credited = frozenset(part for part in awarded if prices.credit([part]).any())
        self._credit, self._most = cache(prices.credit), cache(self._find_most)
        self._at_the_edge, self._with_cores = cache(self._find_at_the_edge), cache(self._find_with_cores)
        self._in_links = cache(self._find_in_links)

    def of(self, shape: Clos) -> Vector:
        return self.under(shape, shape.spine)

    def under(self, shape: Clos, spine: LinkType | None) -> Vector:
        """The credit for a shape with this spine, or with any."""
        return self._most(shape.access, shape.tiers, spine, shape.core) if self._credited else NOTHING

    def _find_most(self, access: Access, tiers: int, spine: LinkType | None, core: LinkType | None) -> Vector:
        if tiers == 1:
            above = {frozenset(), *map(self._in_links, self._hardware.ways_across(access.link_type))}
        elif spine and core:
            above = {self._in_links(spine) | self._in_links(core)}
        else:
            spines = [spine] if spine else self._hardware.uplinks(access.link_type, "spine")
            above = set(map(self._with_cores if tiers == 3 else self._in_links, spines))
        edge = self._at_the_edge(access)
        most: Vector = np.maximum.reduce([NOTHING, *(self._credit(edge | parts) for parts in above)])
        return most

    def _find_at_the_edge(self, access: Access) -> frozenset[str]:
        return self._credited & self._hardware.with_their_services(self._hardware.edge_parts(access))

    def _find_in_links(self, link_type: LinkType) -> frozenset[str]:
        return self._credited & self._hardware.with_their_services(link_type.parts)

    def _find_with_cores(self, spine: LinkType) -> frozenset[str]:
        return self._in_links(spine).union(*map(self._in_links, self._hardware.uplinks(spine, "core")))
