"""The ways to join one site's switches to the other sites, and the parts that each takes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from planner.costing.lots import Lot, by_phase
from planner.counting import at_least, ceil_div
from planner.hardware.media import Cage, Medium, switch_cage
from planner.hardware.offered import Hardware
from planner.inputs.scenario.fabrics import nodes_by_site
from planner.results.design import SiteLinks


@dataclass(frozen=True, eq=False)
class Border:
    """A site's end of the links to the other sites. Every site must have the same ``kind``."""

    links: SiteLinks
    kind: str
    lots: Counter[Lot]


class SiteLinkFinder:
    """Every two sites are joined, plane by plane, in whole cages. The first of the two pays for the span.

    Where some links exist already, new ones have the same ``cable``.
    """

    def __init__(self, hardware: Hardware, cable: str | None = None) -> None:
        self._hardware = hardware
        self._catalog = hardware.catalog
        self._cable = cable
        scenario = hardware.costs.scenario
        self._across = scenario.scale_across
        sites = nodes_by_site(scenario, self._catalog)
        self._site = list(sites).index(hardware.spec.site)
        gpus = [sum(nodes * system.gpus_per_node for system, nodes in systems) for systems in sites.values()]
        own, per_gpu = gpus[self._site], self._across.bandwidth_per_gpu or 0.0
        # Each GPU's share is spread over the other sites by their size. The larger site of a pair sets their links.
        self._gbps = [
            0.0 if site == self._site else per_gpu * own * other / (sum(gpus) - max(own, other))
            for site, other in enumerate(gpus)
        ]
        leases = (each for each in self._catalog.services.values() if each.category == "lease")
        self._lease = next((each.id for each in leases if not hardware.costs.why_not(each)), None)
        self.of_switch = cache(self._find)

    def cages(self, gbps_per_cage: int, planes: int) -> tuple[int, ...]:
        """The fewest cages that a plane needs for each site."""
        return tuple(at_least(gbps / planes / gbps_per_cage) for gbps in self._gbps)

    def parts(self, links: SiteLinks, planes: int) -> Counter[str]:
        """The site's own ends of these links, and the spans to the sites after it."""
        module = self._catalog.modules.get(links.module or "")
        cables = [cages * planes * links.links_per_cage // links.links_per_cable for cages in links.cages]
        parts = Counter({module.id: sum(links.cages) * planes} if module else {})
        parts[links.cable] = sum(cables if links.leased else cables[self._site :])
        if links.leased:
            per_cable = self._catalog.cables[links.cable].fibre_pairs or 0
            pairs = [ceil_div(count * per_cable, module.wavelengths if module else 1) for count in cables]
            if self._lease:
                parts[self._lease] = sum(pairs[self._site :]) * at_least((self._across.distance or 0.0) / 1000)
            if module and module.line_system:
                parts[module.line_system] = sum(pairs)
        return +parts

    def _find(self, switch_id: str, planes: int) -> list[Border]:
        switch = self._catalog.switches[switch_id]
        if switch.routing == "scheduled" and "leaf" not in switch.roles:
            self._hardware.not_offered[switch.id] = (
                "as a way to other sites: its ports carry only its own fabric's cells"
            )
            return []
        cages = [
            switch_cage(switch, mode) for mode in self._hardware.modes(switch) if mode not in switch.odd_cage_modes
        ]
        return [
            self._border(cage, medium, cable, leased, planes)
            for cage in cages
            for medium in self._hardware.media.between(cage, cage)
            if medium.lower_module == medium.upper_module and medium.bundle == medium.links_per_cable
            for cable, leased in self._spans(cage, medium)
        ]

    def _border(self, cage: Cage, medium: Medium, cable: str, leased: bool, planes: int) -> Border:
        links = SiteLinks(
            gbps=cage.gbps,
            links_per_cage=cage.links,
            cages=self.cages(cage.links * cage.gbps, planes),
            module=medium.upper_module,
            cable=cable,
            links_per_cable=medium.links_per_cable,
            leased=leased,
        )
        kind = repr((cage, medium.upper_module, cable, leased, planes))
        return Border(links, kind, by_phase([self.parts(links, planes)]))

    def _spans(self, cage: Cage, medium: Medium) -> Iterator[tuple[str, bool]]:
        """Each cable that can span the distance, and whether it only leads to leased fibre."""
        distance = self._across.distance or 0.0
        module = self._catalog.modules.get(medium.upper_module or "")
        line_system = self._catalog.services.get(module.line_system if module else "")
        if not (self._across.leased or line_system) and (cable := self._cable_for(medium, distance)):
            yield cable, False

        cable = self._cable_for(medium, self._across.patch_length)
        if self._across.leased is False or not self._lease or not cable:
            return
        fibre, reach = self._catalog.cables[cable], module.reach_m if module else cage.built_in_reach_m
        can_be_lit = not (line_system and self._hardware.costs.why_not(line_system))
        if fibre.fibre_pairs and distance + 2 * fibre.length_m <= reach and can_be_lit:
            yield cable, True

    def _cable_for(self, medium: Medium, metres: float) -> str | None:
        if not self._cable:
            return medium.cable_for(metres)
        return next((cable for length, cable in medium.stock if cable == self._cable and length >= metres), None)
