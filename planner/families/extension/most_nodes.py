"""The most nodes that an existing fabric could have ports for, while it stays below three tiers."""

import math
from collections.abc import Iterator

from planner.counting import at_least, ceil_div
from planner.families.extension.additions import BlockSpace
from planner.families.extension.cage_modes import links_in_cage
from planner.families.extension.standing import ExistingFabric
from planner.hardware.offered import Hardware
from planner.inputs.catalog.parts import Switch
from planner.results.network import cages_of


def most_nodes(existing: ExistingFabric, block: BlockSpace) -> float:
    """An upper bound on the nodes of a block, with those that exist. It is infinite if cores may be added."""
    hardware = block.hardware
    nodes = existing.nodes[block.index]
    if existing.obstacles:
        return nodes
    leaves = {leaf: _model(existing, hardware, leaf) for leaf in existing.switches("leaf", 0)}
    tiers = hardware.rules.tiers or hardware.spec.limits.max_tiers
    # Only a single switch can give up some of its nodes to free its cages.
    is_single = len(leaves) == existing.tiers == 1
    if not is_single and any(existing.fixed_cages(leaf) >= cages_of(switch) for leaf, switch in leaves.items()):
        tiers = 1  # that leaf has no cage for an uplink
    if tiers == 3:
        return math.inf
    technologies = {switch.technology for switch in leaves.values()}
    accesses = [
        access
        for access in hardware.accesses
        if access.link_type.switch.technology in technologies and access.planes == existing.planes
    ]
    tops = list(_tops(existing, hardware, technologies)) if tiers == 2 else []
    most = 0
    for access in accesses:
        gbps = access.link_type.gbps
        for uplink_gbps, most_leaves in [*tops, *([(None, 0)] if existing.tiers == 1 else [])]:
            free_ports = sum(
                max(0, _most_downlinks(hardware, switch, gbps, uplink_gbps) - existing.downlinks[leaf])
                for leaf, switch in leaves.items()
            )
            new_leaves = max(0, most_leaves - len(leaves))
            ports = free_ports + new_leaves * _most_downlinks(hardware, access.link_type.switch, gbps, uplink_gbps)
            most = max(most, ports // access.rails)
    return nodes + most


def _model(existing: ExistingFabric, hardware: Hardware, device: int) -> Switch:
    return hardware.catalog.switches[existing.devices[device].model]


def _tops(existing: ExistingFabric, hardware: Hardware, technologies: set[str]) -> Iterator[tuple[int, int]]:
    """Each speed that uplinks may have, with the most leaves of a plane. Every leaf takes a port of every spine."""
    if (spines := existing.switches("spine", 0)) and (gbps := existing.uplink_gbps):
        yield gbps, min(_ports(_model(existing, hardware, spine), gbps) for spine in spines)
        return
    for spine in hardware.for_tier("spine"):
        for mode in spine.port_modes if spine.technology in technologies else ():
            if existing.uplink_gbps in (None, mode.gbps):
                yield mode.gbps, _ports(spine, mode.gbps)


def _ports(switch: Switch, gbps: int) -> int:
    return switch.cages // switch.chips * links_in_cage(switch, gbps)


def _most_downlinks(hardware: Hardware, leaf: Switch, gbps: int, uplink_gbps: int | None) -> int:
    """The most links to nodes that leave a leaf room for the uplinks which they call for."""
    for downlinks in range(_ports(leaf, gbps), 0, -1):
        if not uplink_gbps:
            return downlinks
        free_cages = leaf.cages // leaf.chips - ceil_div(downlinks, links_in_cage(leaf, gbps))
        uplinks = at_least(downlinks * gbps / uplink_gbps / hardware.rules.max_oversubscription)
        if uplinks <= (leaf.uplink_cages or free_cages) * links_in_cage(leaf, uplink_gbps):
            return downlinks
    return 0
