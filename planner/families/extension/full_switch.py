"""Makes room for uplinks on a single switch that is full, by moving some of its nodes to new leaves."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from planner.families.extension.connections import links_in_cage
from planner.families.extension.standing import ExistingFabric
from planner.inputs.catalog.parts import Switch
from planner.inputs.catalog.tables import Catalog
from planner.inputs.scenario.fabrics import FabricSpec
from planner.results.link_inventory import Link


def with_room_for_uplinks(standing: ExistingFabric, spec: FabricSpec, catalog: Catalog) -> ExistingFabric:
    """The fewest nodes leave it that let it keep the ratio. They form groups whose leaves are yet to be bought.

    A fabric is left as it is if it has any other way to grow, as hosts are unplugged only as a last resort.
    """
    if standing.tiers != 1 or standing.links_across or len(standing.groups) != 1 or standing.obstacles:
        return standing
    (group,) = standing.groups
    switch = catalog.switches[group.model]
    leaves = [leaf for plane in group.leaves for leaf in plane if leaf is not None]
    if len(leaves) != standing.planes or switch.uplink_cages or not _is_full(standing, leaves, switch, spec):
        return standing
    leaving = _leaving(standing, leaves, switch, spec)
    staying = group.nodes - len(leaving)
    if not (leaving and staying):
        return standing

    devices = list(standing.devices)
    groups = [group._replace(nodes=staying)]
    for first in range(0, len(leaving), staying):
        nodes = leaving[first : first + staying]
        for node in nodes:
            devices[node] = devices[node]._replace(group=len(groups))
        groups.append(group._replace(nodes=len(nodes), leaves=((None,),) * standing.planes))
    moved = set(leaving)
    return replace(
        standing,
        devices=devices,
        groups=groups,
        links=[link for link in standing.links if link.a_device not in moved],
        displaced=[link for link in standing.links if link.a_device in moved],
    )


def _is_full(standing: ExistingFabric, leaves: Sequence[int], switch: Switch, spec: FabricSpec) -> bool:
    """Whether it has the ports neither for the new nodes nor for a link to each of the fewest spines."""
    (group,) = standing.groups
    per_cage = links_in_cage(switch, group.gbps)
    free_ports = (switch.cages // switch.chips - max(map(standing.fixed_cages, leaves))) * per_cage
    free_lanes = min(standing.free_lanes(leaf, per_cage) for leaf in leaves)
    new = {number: block.nodes - standing.nodes[number] for number, block in enumerate(spec.blocks)}
    wanted = new.pop(group.block) * group.rails + spec.rules.spare_leaf_ports
    has_room_for_nodes = wanted <= free_ports + free_lanes and not any(new.values())
    return not has_room_for_nodes and free_ports < spec.rules.fewest_spines


def _leaving(standing: ExistingFabric, leaves: Sequence[int], switch: Switch, spec: FabricSpec) -> list[int]:
    """The nodes in the last cages, down to a whole system and a whole cage. None, if that frees too little."""
    (group,) = standing.groups
    system, per_cage = spec.blocks[group.block].host, links_in_cage(switch, group.gbps)
    by_node = defaultdict[int, list[Link]](list)
    for link in standing.links:
        device = standing.devices[link.a_device]
        if link.stage == "node_leaf" and (device.role, device.model) == ("node", system.id):
            by_node[link.a_device].append(link)
    whole = [node for node, links in by_node.items() if len(links) == group.rails * standing.planes]
    lanes = {
        leaf: {cage: len(used) for cage, used in standing.fixed_ports[leaf].items() if cage > 0} for leaf in leaves
    }
    vacated = set[tuple[int, int]]()
    leaving = []
    for node in sorted(whole, key=lambda node: max(link.b[1:3] for link in by_node[node]), reverse=True):
        leaving.append(node)
        for link in by_node[node]:
            lanes[link.b_device][link.b_cage] -= 1
            vacated.add(link.b[:2])
        if any(lanes[leaf][cage] for leaf, cage in vacated) or len(leaving) % system.nodes_per_unit:
            continue
        vacated.clear()
        downlinks = max(standing.downlinks[leaf] for leaf in leaves) - len(leaving) * group.rails
        cages = max(sum(map(bool, used.values())) for used in lanes.values())
        uplinks = (switch.cages // switch.chips - cages) * per_cage
        if uplinks >= spec.rules.fewest_spines and downlinks <= uplinks * spec.rules.max_oversubscription:
            return sorted(leaving)
    return []
