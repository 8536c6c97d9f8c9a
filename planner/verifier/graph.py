"""The fabric as a graph: the switches and links that the design states, in separate planes, each an even Clos."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from planner.results.network import STAGES, TIERS, Network, is_new, is_of
from planner.verifier.nodes import new_nodes
from planner.verifier.switch_graph import SwitchGraph


def check_graph(network: Network) -> Iterator[str]:
    design = network.view.design
    yield from _check_counts(network)
    yield from _check_models(network)
    graph = SwitchGraph(network)
    planes = graph.planes()
    if len(planes) != design.planes:
        yield f"the switches form {len(planes)} separate fabrics, not {design.planes}"
    yield from _check_hosts(network, planes)
    if design.tiers > 1:
        pods = 0
        for switches in planes:
            spines_by_pod = {frozenset(fan) for fan in graph.fans_of(switches & graph.by_role["leaf"])}
            pods += len(spines_by_pod)
            yield from _check_leaves(network, graph, switches, spines_by_pod)
            yield from _check_cores(network, graph, switches, spines_by_pod)
        if pods // len(planes) != design.pods:
            yield f"the design states {design.pods} pods in a plane, but {pods // len(planes)} are wired"


def _check_counts(network: Network) -> Iterator[str]:
    design = network.view.design
    by_stage = np.bincount(network.links["stage"], minlength=len(STAGES))
    for stage, count in zip(STAGES, by_stage, strict=True):
        if stage not in ("manager", "other") and count != getattr(design, f"{stage}_links"):
            yield f"the design states {getattr(design, f'{stage}_links')} {stage} links, but {count} are wired"
    wired = Counter(network.devices["role"].tolist())
    for role, total in zip(TIERS, (design.leaves, design.spines, design.cores), strict=True):
        in_tier = design.switches[role].count if role in design.switches else 0
        for stated in {total, in_tier} - {wired[role]}:
            yield f"the design states {stated} {role} switches, but {wired[role]} are wired"
    if (tiers := sum(wired[role] > 0 for role in TIERS)) != design.tiers:
        yield f"the design states {design.tiers} tiers, but {tiers} are wired"
    if design.leaf_leaf_links and tiers > 1:
        yield "links join two leaves, though there are spines"


def _check_models(network: Network) -> Iterator[str]:
    """Checks that each new switch, and each leaf that gets its first uplinks, can serve in its tier."""
    links, devices = network.links, network.devices
    lower_ends = links["a_device"].to_numpy()[is_of(links, "leaf_spine", "spine_core", "leaf_leaf")]
    ends = np.append(lower_ends, links["b_device"].to_numpy()[is_of(links, "leaf_leaf")])
    switches = devices[["role", "model"]].assign(uplinks=np.bincount(ends, minlength=len(devices)))
    existing = network.existing_links()
    had_uplinks = devices.index.isin(existing["a_device"][is_of(existing, "leaf_spine")])
    is_checked = (network.has_role(*TIERS) & is_new(devices)) | (network.has_role("leaf") & ~had_uplinks)
    kinds = switches[is_checked].drop_duplicates()
    for role, model, uplinks in kinds.itertuples(index=False):
        switch = network.view.parts.switches[model]
        if role not in switch.roles or (role == "leaf" and 0 < uplinks < switch.min_uplinks):
            yield f"{model} cannot be a {role} with {uplinks} uplinks"


def _check_hosts(network: Network, planes: list[set[int]]) -> Iterator[str]:
    """Checks that every new node has its share of links in each plane, and no plane has more hosts than addresses."""
    design, links = network.view.design, network.links
    plane_of = np.full(len(network.devices), -1)
    for number, switches in enumerate(planes):
        plane_of[list(switches)] = number
    of_hosts = is_of(links, "node_leaf", "manager", "other")
    hosts = links["a_device"].to_numpy()[of_hosts]
    plane = plane_of[links["b_device"].to_numpy()[of_hosts]]
    node_sets = [(new_nodes(network, nodes.system), nodes) for nodes in design.node_sets]
    limit = network.view.parts.technologies[design.technology].max_addresses
    for number, switches in enumerate(planes):
        links_by_host = np.bincount(hosts[plane == number], minlength=len(network.devices))
        for is_added, nodes in node_sets:
            if (links_by_host[is_added] * design.planes != nodes.nics_per_node * nodes.nic_ports).any():
                yield "a plane does not have every rail of every node"
        if limit and links_by_host.sum() + len(switches) > limit:
            yield f"a plane has more than the {limit} addresses of a subnet"


def _is_uneven(links: list[int], step: int = 1) -> bool:
    """Links that do not divide by the switches above them differ by one ``step``."""
    return max(links) - min(links) > step


def _uplink_step(network: Network) -> int:
    """The step in which uplinks are counted.

    In another network that is extended, two uplinks may have to share every cable.
    """
    if network.view.design.is_back_end or is_new(network.devices).all():
        return 1
    return 2 if (network.links_of("leaf_spine")["label"].value_counts() > 1).all() else 1


def _check_leaves(network: Network, graph: SwitchGraph, plane: set[int], pods: set[frozenset[int]]) -> Iterator[str]:
    view = network.view
    leaves = plane & graph.by_role["leaf"]
    if not pods or sum(map(len, pods)) != len(plane & graph.by_role["spine"]):
        yield "a leaf does not reach every spine of its pod"
    step = _uplink_step(network)
    for fan in graph.fans_of(leaves):
        links = list(fan.values())
        if _is_uneven(links, step) or min(links) < view.design.links_per_leaf_and_spine:
            yield "the links up from the leaf switches are not spread evenly"
    # A pod that gets no new switch may stay as it is.
    grown = {frozenset(fan) for fan in graph.fans_of(leaves & graph.new)} | {pod for pod in pods if pod & graph.new}
    if any(len(pod) < view.spec.rules.min_spines for pod in grown):
        yield "a pod has fewer spines than fabric.min_spines"


def _check_cores(network: Network, graph: SwitchGraph, plane: set[int], pods: set[frozenset[int]]) -> Iterator[str]:
    if not (cores := plane & graph.by_role["core"]):
        return
    fewest = min((min(fan.values()) for fan in graph.fans_of(plane & graph.by_role["spine"])), default=0)
    for pod in pods:
        links_by_core = graph.links_up_from(pod)
        if links_by_core.keys() != cores:
            yield "a pod does not reach every core"
        elif _is_uneven(list(links_by_core.values())) or fewest < network.view.design.links_per_spine_and_core:
            yield "the links up from the spine switches are not spread evenly"
