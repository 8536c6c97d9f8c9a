"""What the switches deliver: link speeds, oversubscription, latency, and bandwidth after a failure."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.inputs.scenario.defaults import NS_PER_METRE
from planner.inputs.scenario.schema import Scenario
from planner.results.link_inventory import Stage
from planner.results.network import TIERS, Ints, Network, is_new, is_of
from planner.verifier.nodes import asked_for
from planner.wiring.channels import channels_of

# A bandwidth for each device.
_Gbps = NDArray[np.float64]


def check_bandwidth(network: Network, scenario: Scenario, is_saved: bool) -> Iterator[str]:
    down, up = _down_and_up(network, network.links)
    yield from _check_speeds(network)
    yield from _check_oversubscription(network, down, up, is_saved)
    yield from _check_latency(network)
    yield from _check_after_failure(network, scenario, down, up)


def _down_and_up(network: Network, links: pd.DataFrame) -> tuple[_Gbps, _Gbps]:
    """The Gb/s of each device towards the nodes, and away from them. A link between two leaves is an uplink of both."""
    gbps = links["gbps"].to_numpy()

    def total(end: str, *stages: Stage) -> _Gbps:
        chosen = is_of(links, *stages)
        return np.bincount(links[end].to_numpy()[chosen], gbps[chosen], len(network.devices)).astype(np.float64)

    down = total("b_device", "node_leaf", "leaf_spine", "spine_core")
    up = total("a_device", "node_leaf", "leaf_spine", "spine_core", "leaf_leaf") + total("b_device", "leaf_leaf")
    return down, up


def _check_speeds(network: Network) -> Iterator[str]:
    """Checks that a new switch's uplinks are as fast as its downlinks, unless existing links set the speed of their
    stage, or an existing leaf has no such ports.
    """
    links = network.links
    gbps = links["gbps"].to_numpy()
    ends_on_new = is_new(network.devices)[links["b_device"]]
    existing = network.existing_links()
    models = network.devices["model"][network.has_role("leaf") & ~is_new(network.devices)].unique()
    leaves = map(network.view.parts.switches.__getitem__, models)
    fastest_of_leaves = [max(mode.gbps for mode in leaf.uplink_modes or leaf.port_modes) for leaf in leaves]
    stages: list[tuple[Stage, Stage]] = [
        ("node_leaf", "leaf_spine"),
        ("leaf_spine", "spine_core"),
        ("node_leaf", "leaf_leaf"),
    ]
    for lower, upper in stages:
        above = gbps[is_of(links, upper)]
        if not len(above) or is_of(existing, upper).any():
            continue
        needed = gbps[is_of(links, lower) & ends_on_new].max(initial=0)
        if above.min() < min([needed, *(fastest_of_leaves if upper == "leaf_spine" else ())]):
            yield "a link is slower than those below it"


def _check_oversubscription(network: Network, down: _Gbps, up: _Gbps, is_saved: bool) -> Iterator[str]:
    """An existing switch that has uplinks, and gets no more from below, need only keep those."""
    design, rules = network.view.design, network.view.spec.rules
    down_before, up_before = _down_and_up(network, network.existing_links())
    if (loses := up < up_before).any():
        yield f"{network.name_of(loses.argmax())} loses uplinks"
    # Earlier releases let a single switch become a leaf with too few uplinks, and their plans must still open.
    is_as_before = (down <= down_before) & ((up_before > 0) | (network.has_role("leaf") & is_saved))
    ratios = {}
    if design.tiers > 1 or design.leaf_leaf_links:
        ratios["leaf"] = rules.max_oversubscription
    if design.tiers > 2:
        ratios["spine"] = rules.max_core_oversubscription
    for role, ratio in ratios.items():
        if (over := network.has_role(role) & ~is_as_before & (down > ratio * up * (1 + 1e-9))).any():
            yield f"{network.name_of(over.argmax())} is oversubscribed beyond {ratio:g}:1"


def _check_latency(network: Network) -> Iterator[str]:
    """Checks the latency over the longest link of each stage and the slowest switch of each tier."""
    view, links = network.view, network.links
    if (most := view.spec.limits.latency) is None:
        return
    metres = links["route_m"].to_numpy()
    if not (is_added := is_new(links)).all():
        metres = np.where(is_added, metres, links["length_m"].replace(0, network.allowance_m))
        for _, passing in channels_of(network):
            kept = passing[~is_new(passing)]
            metres[kept.index] = kept["channel_m"]

    def cable_ns(stage: Stage) -> float:
        return float(metres[is_of(links, stage)].max(initial=0)) * NS_PER_METRE

    delays = []
    for role in TIERS[: view.design.tiers]:
        models = network.devices["model"][network.has_role(role)].unique()
        stated = (view.parts.switches[model].latency_ns for model in models)
        delays.append(max((math.inf if delay is None else delay for delay in stated), default=0.0))
    to_the_top = cable_ns("node_leaf") + cable_ns("leaf_spine") + cable_ns("spine_core") + sum(delays[:-1])
    turn = cable_ns("leaf_leaf") + 2 * delays[-1] if is_of(links, "leaf_leaf").any() else delays[-1]
    if 2 * to_the_top + turn > most * 1000 + 1e-3:
        yield "the plan breaks limits.latency"


def _check_after_failure(network: Network, scenario: Scenario, down: _Gbps, up: _Gbps) -> Iterator[str]:
    view = network.view
    if not (least := view.spec.limits.bandwidth_after_spine_failure):
        return
    left = _node_gbps_after_failure(network, down, up)
    for index, spec in enumerate(view.spec.node_sets):
        _, whole = asked_for(scenario, spec, index, view.phase)
        needed = least * whole if least <= 1 else least
        if left.get(spec.host.id, math.inf) / spec.host.gpus_per_node < needed - 1e-6:
            yield "the plan breaks limits.bandwidth_after_spine_failure"


def _node_gbps_after_failure(network: Network, down: _Gbps, up: _Gbps) -> dict[str, float]:
    """The least bandwidth that a node of each system keeps.

    A node that lacks links counts as its whole neighbours do.
    """
    is_spine = network.has_role("spine")
    with np.errstate(divide="ignore", invalid="ignore"):
        core_taper = np.nanmax(down[is_spine] / up[is_spine], initial=1) if network.view.design.tiers == 3 else 1.0

    def share_left(leaves: Ints, lost: _Gbps) -> _Gbps:
        return np.where(up[leaves] > 0, np.minimum(1, (up[leaves] - lost) / down[leaves] / core_taper), 1.0)

    links = _links_of_unlike_nodes(network)
    losses = _uplink_gbps_lost(network)
    # Each group meets the failure of each chassis that one of its leaves has links to, and no failure.
    failures = links[["group", "leaf"]].drop_duplicates().merge(losses)[["group", "chassis"]]
    failures = pd.concat([failures, links[["group"]].assign(chassis=-1)]).drop_duplicates()
    cases = links.merge(failures).merge(losses, how="left")
    cases["left"] = cases["gbps"] * share_left(cases["leaf"].to_numpy(), cases["lost"].fillna(0).to_numpy())
    by_node = cases.groupby(["system", "group", "chassis", "node"])["left"].sum()
    by_system = by_node.groupby(["system", "group", "chassis"]).max().groupby("system").min()
    return {str(system): left for system, left in by_system.items()}


def _links_of_unlike_nodes(network: Network) -> pd.DataFrame:
    """The Gb/s from a node to each leaf. Of a group's nodes that are wired alike, only one is listed."""
    devices = network.devices
    links = network.links_of("node_leaf").rename(columns={"a_device": "node", "b_device": "leaf"})
    links = links[network.has_role("node")[links["node"]]].groupby(["node", "leaf"])[["gbps"]].sum().reset_index()
    links["system"] = devices["model"].to_numpy()[links["node"]]
    links["group"] = devices.groupby(["model", "group"]).ngroup().to_numpy()[links["node"]]
    wirings = defaultdict[int, list[int]](list)
    for node, *link in links[["node", "group", "leaf", "gbps"]].to_numpy().tolist():
        wirings[node] += link
    one_of_each = {tuple(wiring): node for node, wiring in wirings.items()}
    return links[links["node"].isin(one_of_each.values())]


def _uplink_gbps_lost(network: Network) -> pd.DataFrame:
    """What each leaf loses with each spine chassis. The chips of a rack fill its chassis in order."""
    spines = network.devices[network.has_role("spine")]
    racked = spines.groupby(["model", "rack", "rack_name", "row", "slot"])
    chips = [network.view.parts.switches[model].chips for model in spines["model"].tolist()]
    chassis = np.full(len(network.devices), -1)
    chassis[spines.index] = racked.ngroup() * len(spines) + racked.cumcount() // np.array(chips, dtype=np.int64)
    uplinks = network.links_of("leaf_spine")
    lost = pd.DataFrame({"leaf": uplinks["a_device"], "chassis": chassis[uplinks["b_device"]], "lost": uplinks["gbps"]})
    return lost[lost["chassis"] >= 0].groupby(["leaf", "chassis"]).sum().reset_index()
