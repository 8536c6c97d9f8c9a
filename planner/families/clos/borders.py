"""The ways in which one site's top tier can be joined to the other sites."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from planner.costing.bounds import PriceBounds
from planner.costing.lots import by_phase
from planner.costing.metrics import UNAFFORDABLE, Vector
from planner.counting import at_least, ceil_div
from planner.families.clos.shape import Border, Clos
from planner.hardware.links import LinkType
from planner.hardware.media import Cage, Medium, switch_cage
from planner.hardware.offered import Hardware
from planner.inputs.scenario.fabrics import site_nodes
from planner.results.design import SiteLinks


class Borders:
    """The links between sites.

    Every two sites are joined, plane by plane, in whole cages. The first of the two pays for the span.
    """

    def __init__(self, hardware: Hardware, prices: PriceBounds) -> None:
        self._hardware, self._prices, self._catalog = hardware, prices, hardware.catalog
        whole = prices.costs.scenario
        self._across, self._site = whole.scale_across, [site.name for site in whole.sites].index(hardware.spec.site)
        gpus = [nodes * hardware.system.gpus_per_node for nodes in site_nodes(whole, hardware.system)]
        own, per_gpu = gpus[self._site], self._across.bandwidth_per_gpu or 0.0
        # Each GPU's share is spread over the other sites by their size. The larger site of a pair sets their links.
        self._gbps = [
            0.0 if site == self._site else per_gpu * own * other / (sum(gpus) - max(own, other))
            for site, other in enumerate(gpus)
        ]
        leases = (each for each in self._catalog.services.values() if each.category == "lease")
        self._lease = next((each.id for each in leases if not prices.costs.why_not(each)), None)
        self.of_switch = cache(self._find)
        self._least, self._tops, self._kinds = cache(self._least_of), cache(self._find_tops), cache(self._find_kinds)

    def _find(self, switch_id: str, planes: int) -> list[Border]:
        switch = self._catalog.switches[switch_id]
        if switch.routing == "scheduled" and "leaf" not in switch.roles:
            self._hardware.not_offered[switch.id] = (
                "as a way to other sites: its ports carry only its own fabric's cells"
            )
            return []
        cages = [switch_cage(switch, mode) for mode in self._hardware.modes(switch)]
        return [
            border
            for cage in cages
            for medium in self._hardware.media.between(cage, cage)
            if medium.lower_module == medium.upper_module and medium.bundle == medium.links_per_cable
            for border in self._ways(cage, medium, planes)
        ]

    def _ways(self, cage: Cage, medium: Medium, planes: int) -> Iterator[Border]:
        distance, patch = self._across.distance or 0.0, self._across.patch_length
        module = self._catalog.modules.get(medium.upper_module or "")
        line_system = self._catalog.services.get(module.line_system if module else "")
        cages = tuple(at_least(gbps / planes / (cage.links * cage.gbps)) for gbps in self._gbps)
        cables = [each * planes * cage.links // medium.links_per_cable for each in cages]
        modules = Counter({module.id: sum(cages) * planes} if module else {})

        def border(cable: str, leased: bool, parts: Counter[str]) -> Border:
            ends: dict[str, Any] = {"gbps": cage.gbps, "links_per_cage": cage.links, "module": medium.upper_module}
            links = SiteLinks(cages=cages, cable=cable, links_per_cable=medium.links_per_cable, leased=leased, **ends)
            return Border(links, repr((cage, medium.upper_module, cable, leased, planes)), by_phase([parts]))

        if not (self._across.leased or line_system) and (cable := medium.cable_for(distance)):
            parts = modules + Counter({cable: sum(cables[self._site :])})
            yield border(cable, False, parts)

        if self._across.leased is False or not self._lease or not (cable := medium.cable_for(patch)):
            return
        fibre, reach = self._catalog.cables[cable], module.reach_m if module else cage.built_in_reach_m
        can_be_lit = not (line_system and self._prices.costs.why_not(line_system))
        if fibre.fibre_pairs and distance + 2 * fibre.length_m <= reach and can_be_lit:
            pairs = [ceil_div(each * fibre.fibre_pairs, module.wavelengths if module else 1) for each in cables]
            parts = modules + Counter(
                {cable: sum(cables), self._lease: sum(pairs[self._site :]) * at_least(distance / 1000)}
            )
            parts += Counter({line_system.id: sum(pairs)} if line_system else {})
            yield border(cable, True, parts)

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
