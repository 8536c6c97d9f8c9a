"""The links between sites: free cages at both ends, optics that fit and reach, and the bandwidth asked for."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import pandas as pd

from planner.results.design import Design
from planner.results.network import Network
from planner.results.plan import Plan
from planner.verifier.capacity import Plugs
from planner.verifier.fit import site_link_fault
from planner.wiring.networks import joined_sites, span_m


def check_sites(plan: Plan, table: pd.DataFrame, networks: Sequence[Network], plugs: Sequence[Plugs]) -> Iterator[str]:
    sites, across = joined_sites(plan), plan.scenario.scale_across
    if len(sites) != len(plan.scenario.sites):
        yield "a site is not joined to the others"
    if not sites:
        return
    if len({(design.planes, design.technology, links.model_copy(update={"cages": ()})) for design, links in sites}) > 1:
        yield "the sites differ in their planes, or in their links to each other"
    if span_m(plan) < (across.distance or 0):
        yield "the cable between sites is shorter than their distance"
    built = {design.site: design.gpus for design, _ in sites}
    if sum(built.values()) < plan.scenario.cluster.gpus or any(
        built[site.name] < (site.gpus or 0) for site in plan.scenario.sites
    ):
        yield "the sites do not hold the GPUs that the scenario asks for"
    for site, (design, links) in enumerate(sites):
        ends = (table.loc[table[f"{end}_site"] == site, [f"{end}_device", f"{end}_cage"]] for end in "ab")
        cages = Counter(cage for end in ends for cage in end.itertuples(index=False, name=None))
        on_top = plugs[site].cages["device"].isin({device for device, _ in cages})
        taken = set(plugs[site].cages.loc[on_top, ["device", "cage"]].itertuples(index=False, name=None))
        if taken & cages.keys() or min(cage for _, cage in cages) < 1 or max(cages.values()) > links.links_per_cage:
            yield f"{design.name}: the top tier has too few free cages for the links to other sites"
        if cages.total() * links.gbps < design.gpus * (across.bandwidth_per_gpu or 0) - 1e-6:
            yield f"{design.name}: the links to other sites give less than scale_across.bandwidth_per_gpu"
        if fault := site_link_fault(networks[site].view, links, span_m(plan)):
            yield f"{design.name}: the links to other sites do not fit: {fault}"


def site_parts(plan: Plan, table: pd.DataFrame, design: Design) -> Counter[str]:
    """A site's own ends, and the spans to the sites after it."""
    parts: Counter[str] = Counter()
    if not (links := design.site_links):
        return parts
    site = [each.name for each in plan.scenario.sites].index(design.site)
    module, cable = plan.parts.modules.get(links.module or ""), plan.parts.cables[links.cable]
    for (one, other), count in Counter(zip(table["a_site"].tolist(), table["b_site"].tolist(), strict=True)).items():
        if site not in (one, other):
            continue
        cables = count // links.links_per_cable
        parts[cable.id] += cables if links.leased or site == one else 0
        parts.update({module.id: count // links.links_per_cage} if module else {})
        if links.leased:
            pairs = math.ceil(cables * (cable.fibre_pairs or 0) / (module.wavelengths if module else 1))
            lease = next(each.id for each in plan.parts.services.values() if each.category == "lease")
            kilometres = math.ceil(round((plan.scenario.scale_across.distance or 0) / 1000, 9))
            parts[lease] += pairs * kilometres * (site == one)
            parts.update({module.line_system: pairs} if module and module.line_system else {})
    return +parts
