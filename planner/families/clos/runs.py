"""Runs: the blocks of links that must share a medium, and the parts that each medium takes for them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import gcd
from typing import Literal, NamedTuple

import numpy as np

from planner.costing.lots import lot_of, part_of
from planner.counting import ceil_div
from planner.families.clos.shape import Shape
from planner.hall.square import Floor, Hall, Ints, Routes
from planner.hardware.media import Medium
from planner.hardware.offered import Hop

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
    # As much of it as stands in each phase before the last.
    earlier: tuple["Load | None", ...] = ()


class Option(NamedTuple):
    """One medium for one run, and the parts that it takes."""

    medium: Medium
    cable: str
    guest_module: str | None
    parts: tuple[tuple[str, int], ...]

    @property
    def part_ids(self) -> list[str]:
        return [part_of(lot) for lot, _ in self.parts]


class RunTable(NamedTuple):
    """Every run of a stage. A unit is a node, a group, a pod or, for the manager stage, all the appliances."""

    stage: Stage
    first_unit: Ints
    units: Ints
    route_m: Routes
    load_index: Ints
    loads: list[Load]


def options(load: Load, route_m: float) -> Iterator[Option]:
    """A run that grows keeps its medium, and buys in each phase what it lacks."""
    stages = [list(_options(each, route_m)) if each else [] for each in load.earlier]
    for index, option in enumerate(_options(load, route_m)):
        standing = [Counter(dict(stage[index].parts if stage else ())) for stage in stages]
        yield (
            option._replace(parts=tuple(by_phase([*standing, Counter(dict(option.parts))]).items()))
            if stages
            else option
        )


def by_phase(standing: Sequence[Counter[str]]) -> Counter[str]:
    """The lots to buy, given what stands in each phase."""
    added = (now - before for before, now in pairwise([Counter[str](), *standing]))
    return Counter({lot_of(part, phase): count for phase, parts in enumerate(added) for part, count in parts.items()})


def _options(load: Load, route_m: float) -> Iterator[Option]:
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
    """Where the fabric manager's links end, on the leaves of its group."""
    access = shape.access
    if access.manager is None:
        return None
    wanted = ceil_div(access.manager.per_plane, shape.leaves_per_group)
    if access.management_port and wanted <= access.management_port.upper.links:
        return "management-port"
    nodes = min(shape.nodes_per_group, shape.nodes - shape.manager_group * shape.nodes_per_group)
    node_links, per_cage = nodes * shape.rails_per_leaf, shape.leaf.upper.links
    if wanted <= -node_links % per_cage and not shape.early_nodes:
        return "shared-cage"
    shares_cages = shape.spine and not shape.leaf.switch.uplink_cages
    uplink_cages = ceil_div(shape.leaf_uplinks, shape.spine.lower.links) if shape.spine and shares_cages else 0
    free_cages = (
        shape.leaf.cages - ceil_div(node_links, per_cage) - uplink_cages - border_cages(shape) * (shape.tiers == 1)
    )
    return "free-cage" if wanted <= free_cages * per_cage else "none"


def border_cages(shape: Shape) -> int:
    """On the fullest switch of the top tier. The cages to other sites are dealt round that tier's switches."""
    return ceil_div(sum(shape.border.cages), shape.cores or shape.spines or 1) if shape.border else 0


def _manager_links(shape: Shape, per_plane: int, others: int) -> tuple[tuple[int, int], ...]:
    """Its group's leaves, with the manager's links dealt round them on top of ``others`` each."""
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
    return [_growing(table, shape) for table in tables] if shape.early_nodes else tables


def _growing(table: RunTable, shape: Shape) -> RunTable:
    """Tells apart the runs that stand in different phases."""
    phases = shape.phases[:-1]

    def load_in(phase: Shape, units: int) -> Load | None:
        load = table.loads[units - 1] if units else None
        if load and table.stage == "leaf_spine":
            links = units * phase.leaves_per_group * phase.links_per_spine
            return load._replace(uppers=((phase.spines_per_pod * phase.planes, links),))
        return load

    def standing(phase: Shape) -> int:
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

    per_plane, seat = access.manager.per_plane, manager_seat(shape)
    route = hall.full_pod.first_manager_route if shape.early_nodes else hall.last_pod.manager_route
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
