"""Every design of two joined switches, by plain loops and its own arithmetic."""

from itertools import product
from math import ceil

import numpy as np

from planner.families.clos.runs import run_tables
from planner.families.joined.shape import Joined, route_across
from planner.families.runs import RunLoad, RunTable


def joined_shapes(space, fabric):
    """No published design is of this kind."""
    hardware, nodes = space.hardware, space.spec.nodes
    for access, placement in product(hardware.accesses, set(space.hall.placements(1)) - {"beside-spines"}):
        leaf, half = access.link_type, access.rails // 2
        chassis = ceil(2 * access.planes / leaf.switch.chips)
        if access.rails != 2 * half or fabric.support == "reference" or fabric.leaf_placement not in (None, placement):
            continue
        if placement == "top-of-rack" and space.hall.racks.room_above(nodes, leaf.switch) < chassis:
            continue
        for across in hardware.ways_across(leaf):
            for links in range(1, across.radix + 1):
                cages = ceil((nodes * half + fabric.spare_leaf_ports) / leaf.upper.links)
                if (
                    cages + ceil(links / across.upper.links) <= leaf.cages
                    and nodes * half * leaf.gbps <= fabric.max_oversubscription * links * across.gbps
                ):
                    yield Joined(access, nodes, access.rails, 1, placement, half, nodes, across, 1, 1, links)


def with_links_across(shape, hall):
    """The runs of any shape."""
    tables = run_tables(shape, hall)
    if not isinstance(shape, Joined):
        return tables
    links, one = shape.links_per_spine, np.ones(1, dtype=int)
    load = RunLoad(shape.spine, links, ((shape.planes, links),), shape.planes * ceil(links / shape.spine.lower.links))
    across = RunTable("leaf_leaf", one - 1, one, one * route_across(shape, hall), one - 1, [load])
    return [table for table in tables if table.stage != "leaf_spine"] + [across]
