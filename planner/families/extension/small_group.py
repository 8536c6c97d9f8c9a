"""A small new group wastes uplinks, as each of its leaves must still reach every spine."""

from planner.counting import at_least, at_most, ceil_div
from planner.families.extension.cage_modes import links_in_cage
from planner.families.extension.standing import ExistingFabric
from planner.hardware.links import Access
from planner.hardware.offered import Hardware


def nodes_without_waste(
    existing: ExistingFabric, hardware: Hardware, access: Access, rails_per_leaf: int, uplink_gbps: int | None
) -> int:
    """The nodes of a group that one uplink to each spine can carry.

    The spines are not chosen yet, so their number is estimated. That only decides which designs are tried.
    """
    if not uplink_gbps:
        return 0
    gbps_per_uplink = uplink_gbps * hardware.rules.max_oversubscription
    gbps = access.link_type.gbps
    spines = existing.switches("spine", 0)
    model = hardware.catalog.switches[existing.devices[spines[0]].model] if spines else access.link_type.switch
    ports = model.cages // model.chips * links_in_cage(model, uplink_gbps)
    uplinks = at_least(hardware.spec.nodes * access.rails * gbps / gbps_per_uplink)
    count = max(len(spines), hardware.rules.fewest_spines, ceil_div(uplinks, ports) if ports else 0)
    unit = hardware.system.nodes_per_unit
    return at_most(count * gbps_per_uplink / (gbps * rails_per_leaf * unit)) * unit


def evenly(nodes: int, groups: int, unit: int) -> tuple[int, ...]:
    """The sizes of so many groups, which differ by at most one server or rack."""
    units, larger = divmod(ceil_div(nodes, unit), groups)
    sizes = [(units + (group < larger)) * unit for group in range(groups)]
    # The last group lacks the nodes of a rack that exists in part.
    return *sizes[:-1], nodes - sum(sizes[:-1])
