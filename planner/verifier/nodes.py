"""The nodes of a fabric: as many as were asked for, each with its bandwidth and its rails."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from planner.inputs.scenario.fabrics import FabricSpec, blocks_of
from planner.inputs.scenario.schema import Cluster, Scenario
from planner.results.link_inventory import BlockDesign
from planner.results.network import Flags, Network, is_new, is_of
from planner.verifier.capacity import groups_of


def check_no_back_end(network: Network, cluster: Cluster) -> Iterator[str]:
    design = network.view.design
    system = network.view.parts.systems[design.system]
    if not design.gpus == design.nodes * system.gpus_per_node >= cluster.gpus or design.nodes % system.nodes_per_unit:
        yield "the nodes do not add up to the GPUs, in whole systems"
    if design.nodes > 1 and design.gpus > (system.scale_up_gpus or 0):
        yield "the nodes are not in one scale-up domain, and no switch joins them"
    if network.view.spec.node_gbps or cluster.bandwidth_per_gpu:
        yield "the scenario asks for bandwidth, but there is no switch"
    if network.view.lines or design.switches or len(network.devices) > design.nodes:
        yield "a design of no tiers has parts"


def new_nodes(network: Network, system: str) -> Flags:
    """For each device, whether it is a node of this system that the plan adds."""
    devices = network.devices
    return np.asarray(network.has_role("node") & is_new(devices) & (devices["model"] == system).to_numpy())


def check_nodes(network: Network, scenario: Scenario) -> Iterator[str]:
    view = network.view
    links = network.links.loc[is_of(network.links, "node_leaf"), ["a_device", "a_cage", "a_lane", "b_device", "gbps"]]
    injected = np.bincount(links["a_device"], links["gbps"], minlength=len(network.devices))
    for index, (spec, nodes) in enumerate(zip(view.spec.node_sets, view.design.node_sets, strict=True)):
        system = view.parts.systems[nodes.system]
        gpus, gbps = asked_for(scenario, spec, index, view.phase)
        is_added = new_nodes(network, system.id)
        count = nodes.standing_nodes + int(is_added.sum())
        is_whole = count == nodes.nodes and count % system.nodes_per_unit == 0
        if not (is_whole and system.id == spec.host.id and nodes.gpus == count * system.gpus_per_node >= gpus):
            yield "the nodes do not add up to the GPUs, in whole systems"
        if (least := injected[is_added].min(initial=np.inf) / system.gpus_per_node) < gbps - 1e-6:
            yield f"a GPU can inject only {least:g} Gb/s"
        yield from _check_rails(network, nodes, links[is_added[links["a_device"]]])
    if view.design.gpus != sum(nodes.gpus for nodes in view.design.node_sets):
        yield "the GPUs of the systems do not add up to those of the design"


def asked_for(scenario: Scenario, spec: FabricSpec, index: int, phase: int) -> tuple[int, float]:
    """The GPUs of one system, and the Gb/s for each.

    A back end answers to the scenario's own figures too, since the model read the spec. Sites are added up elsewhere.
    """
    gpus = spec.nodes * spec.host.gpus_per_node
    gbps = spec.node_gbps / spec.host.gpus_per_node
    if not spec.is_back_end:
        return gpus, gbps
    cluster, block = scenario.cluster, blocks_of(scenario, spec.site)[index]
    if cluster.blocks or not spec.site:
        gpus = cluster.phases[phase - 1].gpus if cluster.phases else block.gpus
    return gpus, max(gbps, block.bandwidth_per_gpu or cluster.bandwidth_per_gpu or 0)


def _check_rails(network: Network, nodes: BlockDesign, links: pd.DataFrame) -> Iterator[str]:
    """Checks the rails. ``links`` are those of one system's new nodes."""
    design, rules = network.view.design, network.view.spec.rules
    if design.is_back_end and rules.rail_only and nodes.nics_per_node * nodes.nic_ports > design.planes:
        yield "rails share a plane, though fabric.rail_only is set"
    if design.leaf_leaf_links:
        on_each = np.bincount(groups_of(links["a_device"], links["b_device"]).number)
        if (on_each * 2 * design.planes != nodes.nics_per_node * nodes.nic_ports).any():
            yield "a node does not have half of its rails on each of two joined switches"
    # New nodes may join existing ones on leaves that serve several rails.
    if rules.rail_optimized and nodes.groups > 1 and not nodes.standing_nodes:
        rails = groups_of(links["b_device"], links["a_cage"], links["a_lane"]).first
        if np.bincount(links["b_device"].to_numpy()[rails]).max(initial=0) > 1:
            yield "a leaf serves several rails, though the cluster has several groups"
