"""Runs: the blocks of links that must share a medium, and the parts that each medium takes for them."""

from collections import Counter
from collections.abc import Iterator
from math import gcd
from typing import Literal, NamedTuple

import numpy as np

from planner.topology.counting import ceil_div
from planner.topology.floor import Floor, Hall, Ints, Routes
from planner.topology.hardware import Hop
from planner.topology.media import Medium
from planner.topology.shape import Shape

Stage = Literal["node_leaf", "leaf_spine", "spine_core", "manager"]
Seat = Literal["management-port", "shared-cage", "free-cage", "none"]


class Load(NamedTuple):
    """The links of one run. ``uppers`` pairs a number of upper switches with the links on each."""

    hop: Hop
    bundle: int
    uppers: tuple[tuple[int, int], ...]
    lower_cages: int
    # Fabric managers whose links take free halves of this run's cages.
    guests: int = 0
    guest_hop: Hop | None = None


class Option(NamedTuple):
    """One medium for one run, and the parts that it takes."""

    medium: Medium
    cable: str
    guest_module: str | None
    parts: tuple[tuple[str, int], ...]


class RunTable(NamedTuple):
    """Every run of a stage. A unit is a node, a group, a pod or, for the manager stage, all the appliances."""

    stage: Stage
    first_unit: Ints
    units: Ints
    route_m: Routes
    load_index: Ints
    loads: list[Load]


def options(load: Load, route_m: float) -> Iterator[Option]:
    hop = load.hop
    upper_cages = sum(count * ceil_div(links, hop.upper.links) for count, links in load.uppers)
    for medium in hop.media:
        cable = medium.cable_for(route_m)
        if cable is None or load.bundle % medium.bundle:
            continue
        cables = sum(count * ceil_div(links, medium.links_per_cable) for count, links in load.uppers)
        needs = [(cable, cables), (medium.upper_module, upper_cages), (medium.lower_module, load.lower_cages)]
        for guest_module in _guest_modules(load, medium, route_m):
            parts: Counter[str] = Counter()
            for part, count in (*needs, (guest_module, load.guests)):
                if part:
                    parts[part] += count
            yield Option(medium, cable, guest_module, tuple(parts.items()))


def _guest_modules(load: Load, medium: Medium, route_m: float) -> list[str | None]:
    if load.guest_hop is None:
        return [None]
    host = medium.upper_module, medium.cable_for(route_m)
    return [
        guest.lower_module for guest in load.guest_hop.media if (guest.upper_module, guest.cable_for(route_m)) == host
    ]


def manager_seat(shape: Shape) -> Seat | None:
    """Where the fabric manager's links end. They go to the last group's leaves, which are the least full."""
    access = shape.access
    if access.manager is None:
        return None
    wanted = ceil_div(access.manager.per_plane, shape.leaves_per_group)
    if access.management_port and wanted <= access.management_port.upper.links:
        return "management-port"
    node_links, per_cage = shape.nodes_in_last_group * shape.rails_per_leaf, shape.leaf.upper.links
    if wanted <= -node_links % per_cage:
        return "shared-cage"
    uplink_cages = ceil_div(shape.leaf_uplinks, shape.spine.lower.links) if shape.spine else 0
    free_cages = shape.leaf.cages - ceil_div(node_links, per_cage) - uplink_cages
    return "free-cage" if wanted <= free_cages * per_cage else "none"


def _manager_links(shape: Shape, per_plane: int, others: int) -> tuple[tuple[int, int], ...]:
    """The last group's leaves, with the manager's links dealt round them on top of ``others`` each."""
    each, extra = divmod(per_plane, shape.leaves_per_group)
    spread = (extra, others + each + 1), (shape.leaves_per_group - extra, others + each)
    return tuple((leaves * shape.planes, links) for leaves, links in spread if leaves and links)


def _runs(stage: Stage, routes: Routes, block: int, links_per_unit: int, hop: Hop) -> RunTable:
    """Cuts each block of units into the shortest runs that fill whole cages on the upper switch."""
    length = hop.upper.links // gcd(hop.upper.links, links_per_unit)
    first = np.flatnonzero(np.arange(len(routes)) % block % length == 0)
    units = np.diff(first, append=len(routes))
    return RunTable(stage, first, units, np.maximum.reduceat(routes, first), units - 1, [])


def run_tables(shape: Shape, floor: Floor) -> list[RunTable]:
    hall = floor.hall(shape)
    tables = _node_runs(shape, hall)
    if shape.spine:
        per_group = shape.leaves_per_group * shape.links_per_spine
        table = _runs("leaf_spine", hall.leaf_routes(), shape.groups_per_pod, per_group, shape.spine)
        leaf_cages = shape.leaves_per_group * ceil_div(shape.leaf_uplinks, shape.spine.lower.links)
        tables.append(
            _loaded(table, shape, shape.spine, shape.links_per_spine, shape.spines_per_pod, per_group, leaf_cages)
        )
    if shape.core:
        routes = hall.spine_routes(floor.racks_for(shape.core.switch, shape.chassis["core"]))
        per_pod = shape.spines_per_set * shape.links_per_core
        table = _runs("spine_core", routes, shape.pods, per_pod, shape.core)
        spine_cages = shape.spines_per_pod * ceil_div(shape.spine_uplinks, shape.core.lower.links)
        tables.append(_loaded(table, shape, shape.core, shape.links_per_core, shape.cores, per_pod, spine_cages))
    return tables


def _loaded(table: RunTable, shape: Shape, hop: Hop, bundle: int, uppers: int, links: int, cages: int) -> RunTable:
    """Adds a load for each length of run, given one unit's links to an upper switch and its own cages, per plane."""
    lengths = range(1, int(table.units.max()) + 1)
    loads = [
        Load(hop, bundle, ((uppers * shape.planes, units * links),), units * cages * shape.planes) for units in lengths
    ]
    return table._replace(loads=loads)


def _node_runs(shape: Shape, hall: Hall) -> list[RunTable]:
    access, hop = shape.access, shape.leaf
    table = _runs("node_leaf", hall.node_routes(), shape.nodes_per_group, shape.rails_per_leaf, hop)
    leaves, node_cages = shape.leaves_per_group * shape.planes, shape.rails * shape.planes // hop.lower.links
    for nodes in range(1, int(table.units.max()) + 1):
        table.loads.append(Load(hop, shape.node_bundle, ((leaves, nodes * shape.rails_per_leaf),), nodes * node_cages))
    if access.manager is None or access.manager_hop is None:
        return [table]

    per_plane, route, seat = access.manager.per_plane, hall.last_pod.manager_route, manager_seat(shape)
    appliances = per_plane * shape.planes
    if seat == "shared-cage":
        host = table.loads[table.load_index[-1]]
        uppers = _manager_links(shape, per_plane, others=host.uppers[0][1])
        table.loads.append(host._replace(uppers=uppers, guests=appliances, guest_hop=access.manager_hop))
        table.load_index[-1] = len(table.loads) - 1
        table.route_m[-1] = max(table.route_m[-1], route)
        return [table]
    way_in = access.management_port if seat == "management-port" and access.management_port else access.manager_hop
    load = Load(way_in, 1, _manager_links(shape, per_plane, others=0), appliances)
    zero = np.zeros(1, dtype=np.int64)
    return [table, RunTable("manager", zero, zero + 1, np.array([route]), zero, [load])]
