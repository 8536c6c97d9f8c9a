"""Where a Clos has a port for the fabric manager."""

from bisect import bisect_left

from planner.counting import ceil_div
from planner.families.clos.shape import Clos
from planner.results.design import Seat


def manager_seat(shape: Clos) -> Seat | None:
    """Where the appliance's links end, on the leaves of its group, if there is a port for them."""
    access = shape.access
    if access.manager is None:
        return None
    wanted = ceil_div(access.manager.per_plane, shape.leaves_per_group)
    if access.management_port and wanted <= access.management_port.upper.links:
        return "management-port"
    nodes = min(shape.nodes_per_group, shape.nodes - shape.manager_group * shape.nodes_per_group)
    node_links, per_cage = nodes * shape.rails_per_leaf, shape.leaf.upper.links
    if wanted <= -node_links % per_cage and not (shape.early_nodes or shape.leaf.plant):
        return "shared-cage"
    shares_cages = shape.spine and not shape.leaf.switch.uplink_cages
    uplink_cages = ceil_div(shape.leaf_uplinks, shape.spine.lower.links) if shape.spine and shares_cages else 0
    free_cages = (
        shape.leaf.cages - ceil_div(node_links, per_cage) - uplink_cages - border_cages(shape) * (shape.tiers == 1)
    )
    return "free-cage" if wanted <= free_cages * per_cage else None


def border_cages(shape: Clos) -> int:
    """The cages that links to other sites take on the fullest switch of the top tier.

    The cages to other sites are dealt round that tier's switches.
    """
    return ceil_div(sum(shape.border.links.cages), shape.cores or shape.spines or 1) if shape.border else 0


def uplinks_for_manager(shape: Clos, uplinks: range) -> range:
    """The uplink counts that leave an appliance its port."""
    access = shape.access
    if not (access.manager and uplinks):
        return uplinks

    def is_full(count: int) -> bool:
        return not manager_seat(shape.but(spines_per_pod=count, links_per_spine=1))

    return uplinks[: bisect_left(uplinks, True, key=is_full)] if is_full(uplinks[-1]) else uplinks


def has_its_manager(shape: Clos) -> bool:
    """Whether a whole design can run its fabric manager, and has a port for it."""
    access = shape.access
    if (
        access.software
        and access.software.kind == "embedded"
        and not any(each.subnet_manager for each in shape.switches)
    ):
        return False
    return not access.manager or manager_seat(shape) is not None
