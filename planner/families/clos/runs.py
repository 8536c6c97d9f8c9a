"""The runs of a Clos, stage by stage and phase by phase, and where its fabric manager joins them."""

from math import gcd

import numpy as np

from planner.counting import ceil_div
from planner.families.clos.manager import manager_seat
from planner.families.clos.shape import Clos
from planner.families.runs import RunLoad, RunTable
from planner.hall.interface import Hall, Metres, Siting
from planner.hardware.links import LinkType
from planner.results.link_inventory import Stage


def _manager_links(shape: Clos, per_plane: int, others: int) -> tuple[tuple[int, int], ...]:
    """The leaves of the manager's group, with its links dealt round them on top of ``others`` each."""
    each, extra = divmod(per_plane, shape.leaves_per_group)
    spread = (extra, others + each + 1), (shape.leaves_per_group - extra, others + each)
    return tuple((leaves * shape.planes, links) for leaves, links in spread if leaves and links)


def _runs(stage: Stage, routes: Metres, block: int, links_per_unit: int, link_type: LinkType) -> RunTable:
    """Cuts each block of units into the shortest runs that fill whole cages on the upper switch."""
    length = link_type.upper.links // gcd(link_type.upper.links, links_per_unit)
    first = np.flatnonzero(np.arange(len(routes)) % block % length == 0)
    units = np.diff(first, append=len(routes))
    return RunTable(stage, first, units, np.maximum.reduceat(routes, first), units - 1, [])


def run_tables(shape: Clos, hall: Hall) -> list[RunTable]:
    siting = shape.sited(hall)
    tables = _node_runs(shape, siting)
    if shape.spine:
        per_group = shape.leaves_per_group * shape.links_per_spine
        routes = np.concatenate([np.tile(pod.leaf_routes, count) for pod, count in siting.pods])
        table = _runs("leaf_spine", routes, shape.groups_per_pod, per_group, shape.spine)
        leaf_cages = shape.leaves_per_group * ceil_div(shape.leaf_uplinks, shape.spine.lower.links)
        tables.append(
            _loaded(table, shape, shape.spine, shape.links_per_spine, shape.spines_per_pod, per_group, leaf_cages)
        )
    if shape.core:
        routes = siting.spine_routes(shape.core_racks(hall))
        per_pod = shape.spines_per_set * shape.links_per_core
        table = _runs("spine_core", routes, shape.pods, per_pod, shape.core)
        spine_cages = shape.spines_per_pod * ceil_div(shape.spine_uplinks, shape.core.lower.links)
        tables.append(_loaded(table, shape, shape.core, shape.links_per_core, shape.cores, per_pod, spine_cages))
    return [_growing(table, shape) for table in tables] if shape.early_nodes else tables


def _growing(table: RunTable, shape: Clos) -> RunTable:
    """Tells apart the runs that are installed in different phases."""
    phases = shape.phases[:-1]

    def load_in(phase: Clos, units: int) -> RunLoad | None:
        load = table.loads[units - 1] if units else None
        if load and table.stage == "leaf_spine":
            links = units * phase.leaves_per_group * phase.links_per_spine
            return load._replace(uppers=((phase.spines_per_pod * phase.planes, links),))
        return load

    def standing(phase: Clos) -> int:
        units = {"node_leaf": phase.nodes, "leaf_spine": phase.groups, "spine_core": phase.pods * (phase.tiers == 3)}
        return units.get(table.stage, 1)

    present = [np.clip(standing(phase) - table.first_unit, 0, table.units) for phase in phases]
    shape_of_key = (len(table.loads) + 1,) * (len(phases) + 1)
    keys, index = np.unique(np.ravel_multi_index([*present, table.units], shape_of_key), return_inverse=True)
    loads = [
        table.loads[units - 1]._replace(earlier=tuple(map(load_in, phases, before)))
        for *before, units in np.transpose(np.unravel_index(keys, shape_of_key)).tolist()
    ]
    return table._replace(loads=loads, load_index=index)


def _loaded(
    table: RunTable, shape: Clos, link_type: LinkType, bundle: int, uppers: int, links: int, cages: int
) -> RunTable:
    """Adds a load for each length of run, given one unit's links to an upper switch and its own cages, per plane."""
    lengths = range(1, int(table.units.max()) + 1)
    loads = [
        RunLoad(link_type, bundle, ((uppers * shape.planes, units * links),), units * cages * shape.planes)
        for units in lengths
    ]
    return table._replace(loads=loads)


def _node_runs(shape: Clos, siting: Siting) -> list[RunTable]:
    access, link_type = shape.access, shape.leaf
    routes = np.concatenate([np.tile(pod.node_routes, count) for pod, count in siting.pods])
    table = _runs("node_leaf", routes, shape.nodes_per_group, shape.rails_per_leaf, link_type)
    leaves, node_cages = shape.leaves_per_group * shape.planes, shape.rails * shape.planes // link_type.lower.links
    for nodes in range(1, int(table.units.max()) + 1):
        table.loads.append(
            RunLoad(link_type, shape.node_bundle, ((leaves, nodes * shape.rails_per_leaf),), nodes * node_cages)
        )
    if access.manager is None or access.manager_link_type is None:
        return [table]

    per_plane, seat = access.manager.per_plane, manager_seat(shape)
    route = siting.manager_route(at_first_group=bool(shape.early_nodes))
    appliances = per_plane * shape.planes
    if seat == "shared-cage":
        host = table.loads[table.load_index[-1]]
        uppers = _manager_links(shape, per_plane, others=host.uppers[0][1])
        table.loads.append(host._replace(uppers=uppers, guests=appliances, guest_link_type=access.manager_link_type))
        table.load_index[-1] = len(table.loads) - 1
        table.route_m[-1] = max(table.route_m[-1], route)
        return [table]
    way_in = (
        access.management_port if seat == "management-port" and access.management_port else access.manager_link_type
    )
    load = RunLoad(way_in, 1, _manager_links(shape, per_plane, others=0), appliances)
    zero = np.zeros(1, dtype=np.int64)
    return [table, RunTable("manager", zero, zero + 1, np.array([route]), zero, [load])]
