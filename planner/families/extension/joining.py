"""The links to other sites, for a fabric that is planned link by link. Those that exist stay in their cages."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from planner import phrases
from planner.costing.bounds import PriceBounds
from planner.costing.lots import Lot, by_phase
from planner.costing.metrics import NOTHING, Vector
from planner.counting import ceil_div
from planner.families.extension.standing import ExistingFabric
from planner.families.site_links import SiteLinkFinder
from planner.hardware.offered import Hardware
from planner.inputs.catalog.parts import Switch
from planner.results.design import SiteLinks
from planner.results.link_inventory import SiteEnd
from planner.results.network import TIERS
from planner.surveying.purchase import EarlierPurchase, earlier_purchase


@dataclass(frozen=True, eq=False)
class SiteJoin:
    """One way to join a site to the others. Every site must have the same ``kind``."""

    kind: str = ""
    # With those that exist. There are none for a single site.
    links: SiteLinks | None = None
    # The cages that a plane adds for each site, and the models of the top tier that can take them.
    new_cages: tuple[int, ...] = ()
    models: frozenset[str] = frozenset()
    lots: tuple[tuple[Lot, int], ...] = ()

    def least(self, prices: PriceBounds) -> Vector:
        return prices.rates(self.lots) if self.lots else NOTHING

    def new_ends(self, plane: int, free: Mapping[int, Sequence[int]], existing: Iterable[SiteEnd]) -> list[SiteEnd]:
        """A plane's new links, in the last of the cages that are ``free`` on each switch.

        Each cage goes to the switch with the fewest links to that site, so that a failure cuts few of them.
        """
        if not self.links:
            return []
        left = {switch: sorted(cages) for switch, cages in free.items() if cages}
        to_site = Counter((end.device, end.site) for end in existing if end.lane == 0)
        in_all = Counter(switch for switch, _ in to_site.elements())
        ends: list[SiteEnd] = []
        for site, cages in enumerate(self.new_cages):
            for _ in range(cages):
                switch = min((to_site[switch, site], in_all[switch], switch) for switch in left)[-1]
                cage = left[switch].pop()
                if not left[switch]:
                    del left[switch]
                to_site[switch, site] += 1
                in_all[switch] += 1
                ends += (SiteEnd(site, plane, switch, cage, lane) for lane in range(self.links.links_per_cage))
        return ends


ALONE = SiteJoin()


def _kind(switch: Switch, links: SiteLinks, planes: int) -> str:
    optic = switch.optic if switch.optics == "co-packaged" else ""
    # Ties go to the kind that sorts first, and so to fewer and faster links.
    return repr((links.links_per_cage, switch.technology, optic, planes, links.model_dump(exclude={"cages"})))


class SiteJoins:
    """Lists the ways to join one site. If some sites are joined already, new links are of the same kind."""

    def __init__(self, hardware: Hardware) -> None:
        self._hardware = hardware
        spec, scenario = hardware.spec, hardware.costs.scenario
        first = earlier_purchase(scenario)
        self._saved = first.back_end.design.site_links if first and spec.joins_sites else None
        self._finder = (
            SiteLinkFinder(hardware, self._saved.cable if self._saved else None) if spec.joins_sites else None
        )
        self._purchase = earlier_purchase(scenario, spec.site)
        # The cages that a plane has already for each site.
        self._existing = [0] * len(scenario.sites)
        if first and self._saved:
            self._planes = first.back_end.design.planes
            model = first.links["a_model"][first.links["stage"] == "site_site"].iloc[0]
            self._saved_kind = _kind(first.plan.parts.switches[model], self._saved, self._planes)
            if self._purchase and (own := self._purchase.back_end.design.site_links):
                self._existing[: len(own.cages)] = own.cages

    def with_existing_links(self, standing: ExistingFabric) -> ExistingFabric:
        """The existing back end with its ends of the links to other sites, and their parts without the lease."""
        if not (self._finder and self._saved and self._purchase) or standing.obstacles:
            return standing
        parts = self._finder.parts(self._saved.model_copy(update={"cages": self._existing}), self._planes)
        services = self._hardware.catalog.services
        owned = {
            part: count for part, count in parts.items() if part not in services or services[part].billing == "once"
        }
        return replace(standing, site_ends=tuple(_saved_ends(self._purchase, standing)), site_parts=Counter(owned))

    def ways(self, tops: Iterable[Switch], planes: int) -> list[SiteJoin]:
        """The ways for a top tier that is made of some of these models."""
        if not self._finder:
            return [ALONE]
        kinds: dict[str, SiteLinks] = {}
        models: dict[str, set[str]] = {}
        for switch in tops:
            for border in self._finder.of_switch(switch.id, planes):
                kinds.setdefault(kind := _kind(switch, border.links, planes), border.links)
                models.setdefault(kind, set()).add(switch.id)
        if self._saved:
            kinds = {self._saved_kind: self._saved} if planes == self._planes else {}
        joins = (self._join(kind, links, planes, frozenset(models.get(kind, ()))) for kind, links in kinds.items())
        return [join for join in joins if join.models or not any(join.new_cages)]

    def fit_on_one_tier(self, standing: ExistingFabric, new_nodes: int) -> bool:
        """Whether a single switch in each plane has the cages for so many new nodes and for the new links too."""
        (group,) = standing.groups
        switch = self._hardware.catalog.switches[group.model]
        cage = standing.modes.cage(switch, group.gbps, "node_leaf")
        wanted = min((sum(join.new_cages) for join in self.ways([switch], standing.planes)), default=math.inf)
        if not (wanted and cage):
            return True
        for leaf in standing.plane_of:
            links = (
                new_nodes * group.rails + self._hardware.rules.spare_leaf_ports - standing.free_lanes(leaf, cage.links)
            )
            if standing.free_cages(leaf, switch, cage.step) - ceil_div(max(0, links), cage.links) < wanted:
                return False
        return True

    def obstacles(self, standing: ExistingFabric) -> Iterator[str]:
        """Says so if no allowed switch at all can join the site to the others."""
        hardware = self._hardware
        existing = [hardware.catalog.switches[standing.devices[switch].model] for switch in standing.plane_of]
        technologies = {switch.technology for switch in existing}
        allowed = (switch for tier in TIERS for switch in hardware.for_tier(tier))
        tops = [*existing, *(switch for switch in allowed if technologies <= {switch.technology})]
        planes = {standing.planes} if standing.planes else {access.planes for access in hardware.accesses}
        if not planes or any(self.ways(tops, count) for count in planes):
            return
        if not (links := self._saved):
            yield "No allowed switch and optic of its technology reach the other sites (scale_across.distance)."
            return
        parts = phrases.series(filter(None, (links.module, links.cable)))
        yield (
            f"New links between the sites must be like the existing ones: {phrases.speed(links.gbps)} on {parts}, in "
            f"{phrases.count(self._planes, 'plane')}. No allowed design has those, or those parts cannot be bought."
        )

    def _join(self, kind: str, links: SiteLinks, planes: int, models: frozenset[str]) -> SiteJoin:
        assert self._finder
        cages = tuple(map(max, self._existing, self._finder.cages(links.gbps * links.links_per_cage, planes)))
        before, after = (links.model_copy(update={"cages": tuple(each)}) for each in (self._existing, cages))
        lots = by_phase([self._finder.parts(after, planes) - self._finder.parts(before, planes)])
        new_cages = tuple(new - old for new, old in zip(cages, self._existing, strict=True))
        return SiteJoin(kind, after, new_cages, models, tuple(lots.items()))


def _saved_ends(purchase: EarlierPurchase, standing: ExistingFabric) -> Iterator[SiteEnd]:
    numbers = {device.name: number for number, device in enumerate(standing.devices)}
    sites = {site: number for number, site in enumerate(purchase.sites)}
    links = purchase.links[purchase.links["stage"] == "site_site"]
    for near, far in ("ab", "ba"):
        own = links[links[f"{near}_device"].isin(numbers)]
        far_sites = purchase.inventory.devices_at(own, far)["site"]
        columns = own[f"{near}_device"], own[f"{near}_port"], own["cable_label"], far_sites
        for name, port, label, site in zip(*columns, strict=True):
            cage, lane = map(int, port.removeprefix("p").split("s"))
            yield SiteEnd(sites[site], standing.plane_of[numbers[name]], numbers[name], cage, lane - 1, False, label)
