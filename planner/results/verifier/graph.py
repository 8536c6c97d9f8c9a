"""The fabric as a graph: separate planes, whole rails, a regular Clos, and the bandwidth that was asked for."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import networkx as nx
import numpy as np

from planner.inputs.defaults import NS_PER_METRE
from planner.results.plan import Plan, solved
from planner.results.verifier.ports import first_of_each, group_numbers
from planner.results.wiring import STAGES, Wiring


def switch_graph(wiring: Wiring) -> "nx.DiGraph[int]":
    """Switches, with an edge up from one to another that carries the Gb/s of all links between them."""
    devices, links = wiring.devices, wiring.links
    graph: nx.DiGraph[int] = nx.DiGraph()
    for role in ("leaf", "spine", "core"):
        graph.add_nodes_from(devices.index[devices["role"] == role].tolist(), role=role)
    links = links[links["stage"].isin([STAGES.index("leaf_spine"), STAGES.index("spine_core")])]
    pair = group_numbers(links["a_device"], links["b_device"])
    edges = links.iloc[first_of_each(pair)]
    gbps = np.bincount(pair, links["gbps"]).astype(int)
    graph.add_weighted_edges_from(
        zip(edges["a_device"].tolist(), edges["b_device"].tolist(), gbps.tolist(), strict=True)
    )
    return graph


def check_graph(plan: Plan, wiring: Wiring) -> Iterator[str]:
    design, graph = solved(plan)[0], switch_graph(wiring)
    yield from _check_counts(plan, wiring)
    yield from _check_nodes(plan, wiring)
    yield from _check_oversubscription(plan, wiring, graph)
    yield from _check_delivery(plan, wiring, graph)
    planes = list(nx.weakly_connected_components(graph))
    if len(planes) != design.planes:
        yield f"the switches form {len(planes)} separate fabrics, not {design.planes}"
    links = wiring.links[wiring.links["stage"].isin([0, STAGES.index("manager")])]
    limit = plan.parts.technologies[design.technology].max_addresses
    for switches in planes:
        edge = links[links["b_device"].isin(switches)]
        if (np.bincount(edge["a_device"], minlength=design.nodes)[: design.nodes] != design.rails).any():
            yield "a plane does not have every rail of every node"
        if limit and len(edge) + len(switches) > limit:
            yield f"a plane has more than the {limit} addresses of a subnet"
        yield from _check_clos(plan, graph, switches)


def _check_counts(plan: Plan, wiring: Wiring) -> Iterator[str]:
    design = solved(plan)[0]
    by_stage = np.bincount(wiring.links["stage"], minlength=len(STAGES))
    for stage, count in zip(STAGES[:3], by_stage, strict=False):
        if count != getattr(design, f"{stage}_links"):
            yield f"the design states {getattr(design, f'{stage}_links')} {stage} links, but {count} are wired"
    by_role = Counter(wiring.devices["role"].tolist())
    for role, tier in design.switches.items():
        if by_role[role] != tier.count:
            yield f"the design states {tier.count} {role} switches, but {by_role[role]} are wired"
        switch = plan.parts.switches[tier.model]
        if role not in switch.roles or 0 < tier.uplinks < switch.min_uplinks * (role == "leaf"):
            yield f"{switch.id} cannot be a {role} with {tier.uplinks} uplinks"
    if design.is_back_end and plan.scenario.fabric.rail_only and design.rails > 1:
        yield "rails share a plane, though fabric.rail_only is set"


def _check_nodes(plan: Plan, wiring: Wiring) -> Iterator[str]:
    design, scenario = solved(plan)[0], plan.scenario
    system, links = plan.parts.systems[design.system], wiring.links[wiring.links["stage"] == 0]
    if (
        not design.gpus == design.nodes * system.gpus_per_node >= scenario.cluster.gpus
        or design.nodes % system.nodes_per_unit
    ):
        yield "the nodes do not add up to the GPUs, in whole systems"
    injected = np.bincount(links["a_device"], links["gbps"], minlength=design.nodes).min() / system.gpus_per_node
    if injected < (scenario.cluster.bandwidth_per_gpu or 0) - 1e-6:
        yield f"a GPU can inject only {injected:g} Gb/s"
    rail = ((links["a_cage"] - 1) * design.links_per_node_cage + links["a_lane"]) // design.planes
    leaf_rails = np.bincount(links["b_device"].to_numpy()[first_of_each(group_numbers(links["b_device"], rail))])
    if scenario.fabric.rail_optimized and design.nodes > design.nodes_per_group and leaf_rails.max() > 1:
        yield "a leaf serves several rails, though the cluster has several groups"


def _check_oversubscription(plan: Plan, wiring: Wiring, graph: "nx.DiGraph[int]") -> Iterator[str]:
    design, fabric, links = solved(plan)[0], plan.scenario.fabric, wiring.links
    speeds = [links["gbps"][links["stage"] == stage] for stage in range(design.tiers)]
    if any(upper.min() < lower.max() for lower, upper in pairwise(speeds)):
        yield "a link is slower than those below it"
    from_nodes = np.bincount(links["b_device"][links["stage"] == 0], speeds[0], minlength=len(wiring.devices))
    ratios = [("leaf", fabric.max_oversubscription), ("spine", fabric.max_core_oversubscription)]
    for role, ratio in ratios[: design.tiers - 1]:
        switches = [switch for switch in graph if graph.nodes[switch]["role"] == role]
        down = dict(graph.in_degree(switches, weight="weight"))
        for switch, up in graph.out_degree(switches, weight="weight"):
            if down[switch] + from_nodes[switch] > ratio * up * (1 + 1e-9):
                yield f"{wiring.device_names[switch]} is oversubscribed beyond {ratio:g}:1"
                break


def _check_delivery(plan: Plan, wiring: Wiring, graph: "nx.DiGraph[int]") -> Iterator[str]:
    design, limits, links = solved(plan)[0], plan.scenario.limits, wiring.links
    switches = [plan.parts.switches[tier.model] for tier in design.switches.values()]
    if limits.latency is not None:
        metres = sum(links["route_m"][links["stage"] == stage].max() for stage in range(design.tiers))
        delays = [switch.latency_ns or 0.0 for switch in switches]
        if 2 * metres * NS_PER_METRE + sum(delays) + sum(delays[:-1]) > limits.latency * 1000 + 1e-3:
            yield "the plan breaks limits.latency"
    if (least := limits.bandwidth_after_spine_failure) and design.tiers > 1:
        leaf = design.nodes
        down = links["gbps"][(links["stage"] == 0) & (links["b_device"] == leaf)].sum()
        spines = [edge["weight"] for edge in graph[leaf].values()]
        lost = np.clip(switches[1].chips - np.arange(design.planes) * len(spines), 0, len(spines))
        left = np.minimum(1, (sum(spines) - lost * spines[0]) / down).mean() * design.gbps_per_gpu
        if left < least * ((plan.scenario.cluster.bandwidth_per_gpu or 0) if least <= 1 else 1) - 1e-6:
            yield "the plan breaks limits.bandwidth_after_spine_failure"


def _check_clos(plan: Plan, graph: "nx.DiGraph[int]", switches: set[int]) -> Iterator[str]:
    design = solved(plan)[0]
    by_role: dict[str, set[int]] = {"leaf": set(), "spine": set(), "core": set()}
    for switch in switches:
        by_role[graph.nodes[switch]["role"]].add(switch)
    if design.tiers == 1:
        return
    pods = {frozenset(graph.successors(leaf)) for leaf in by_role["leaf"]}
    if sum(map(len, pods)) != len(by_role["spine"]) or (len(pods) > 1) != (design.tiers == 3):
        yield "a leaf does not reach every spine of its pod"
    if min(map(len, pods)) < plan.scenario.fabric.min_spines:
        yield "a pod has fewer spines than fabric.min_spines"
    if any({core for spine in pod for core in graph.successors(spine)} != by_role["core"] for pod in pods):
        yield "a pod does not reach every core"
    for role in ("leaf", "spine"):
        if len({edge["weight"] for switch in by_role[role] for edge in graph[switch].values()}) > 1:
            yield f"the links up from the {role} switches are not spread evenly"
