"""The links between sites: free cages at both ends, optics that fit and reach, and the bandwidth asked for."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import pandas as pd

from planner.results.design import Design, SiteLinks
from planner.results.network import TIERS, Network, is_new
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
        faults = _faults_at_a_site(plan, _ends_at(site, table), networks[site], plugs[site], links)
        yield from (f"{design.name}: {fault}" for fault in faults)


def _ends_at(site: int, table: pd.DataFrame) -> pd.DataFrame:
    """One site's end of each of its links, with the ``far`` site."""
    ends = []
    for near, far in ("ab", "ba"):
        names = {f"{near}_{name}": name for name in ("device", "cage", "lane")} | {f"{far}_site": "far"}
        ends.append(table.loc[table[f"{near}_site"] == site, [*names, "plane", "added_in"]].rename(columns=names))
    return pd.concat(ends)


def _faults_at_a_site(
    plan: Plan, ends: pd.DataFrame, network: Network, plugs: Plugs, links: SiteLinks
) -> Iterator[str]:
    design, switches = network.view.design, plan.parts.switches
    devices = network.devices.iloc[ends["device"]]
    if not devices["model"].isin(switches).all() or (devices["role"][is_new(ends)] != TIERS[design.tiers - 1]).any():
        yield "a new link to another site is not on the top tier"
        return
    own = plugs.cages[plugs.cages["device"].isin(ends["device"])]
    most = [switches[model].cages // switches[model].chips for model in devices["model"].tolist()]
    is_there = ends["cage"].between(1, most).all() and ends["lane"].between(0, links.links_per_cage - 1).all()
    if len(ends.merge(own, on=["device", "cage"])) or ends.duplicated(["device", "cage", "lane"]).any() or not is_there:
        yield "the top tier has too few free cages for the links to other sites"
    planes = network.links.drop_duplicates("b_device").set_index("b_device")["plane"]
    if (planes.reindex(ends["device"]).to_numpy() != ends["plane"].to_numpy()).any():
        yield "a link to another site is on a switch of another plane"
    if len(ends) * links.gbps < design.gpus * (plan.scenario.scale_across.bandwidth_per_gpu or 0) - 1e-6:
        yield "the links to other sites give less than scale_across.bandwidth_per_gpu"
    stated = {
        (far, plane): cages * links.links_per_cage
        for far, cages in enumerate(links.cages)
        for plane in range(design.planes)
    }
    if Counter(zip(ends["far"].tolist(), ends["plane"].tolist(), strict=True)) != Counter(stated):
        yield "the links to other sites are not those that the design states"
    for model in devices["model"][is_new(ends)].unique():
        if fault := site_link_fault(network.view, model, links, span_m(plan)):
            yield f"the links to other sites do not fit: {fault}"


def site_parts(plan: Plan, table: pd.DataFrame, design: Design) -> Counter[str]:
    """A site's own ends, and the spans to the sites after it. A lease that runs already is not the plan's."""
    existing = _parts(plan, table[~is_new(table)], design)
    return _parts(plan, table, design) - existing + existing_site_parts(plan, table, design)


def existing_site_parts(plan: Plan, table: pd.DataFrame, design: Design) -> Counter[str]:
    existing = _parts(plan, table[~is_new(table)], design)
    existing.pop(_lease(plan), None)
    return existing


def _lease(plan: Plan) -> str:
    """The id of the lease. It is blank if the plan takes none."""
    return next((each.id for each in plan.parts.services.values() if each.category == "lease"), "")


def _parts(plan: Plan, table: pd.DataFrame, design: Design) -> Counter[str]:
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
            kilometres = math.ceil(round((plan.scenario.scale_across.distance or 0) / 1000, 9))
            parts[_lease(plan)] += pairs * kilometres * (site == one)
            parts.update({module.line_system: pairs} if module and module.line_system else {})
    return +parts
