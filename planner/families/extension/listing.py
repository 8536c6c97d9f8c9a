"""A whole design as the link inventory that a plan stores, with a name for each new device and a label for each new
cable.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, product

import numpy as np

from planner.families.candidate import Menu, Menus, RunClass
from planner.families.extension.frame import Frame, PlacedGroup
from planner.families.extension.laying import Entering, PlantLayer
from planner.families.extension.patching import Patching, cage_after_nodes
from planner.families.runs import RunCabling, RunLoad, RunTable
from planner.results.design import Layout, Rack
from planner.results.link_inventory import Link, LinkInventory, Unit
from planner.results.network import MANAGEMENT_CAGE, ROLES, names_of
from planner.wiring.route_lengths import RouteLengths

# What is left of each kind of run's cablings, by its menu and its key.
_Cablings = dict[tuple[Menu, int], Iterator[RunCabling]]
# A device, a cage and a lane.
_Port = tuple[int, int, int]


def manager_runs(frame: Frame) -> list[RunTable]:
    """The run of the fabric manager. The appliances' links are one run, each in a cage of its own."""
    if not (frame.managers and frame.managed.link_type):
        return []
    _, managers, leaves, _ = zip(*frame.manager_seats(), strict=True)
    load, zero = (
        RunLoad(frame.managed.link_type, 1, ((len(managers), 1),), len(managers), is_crowded=True),
        np.zeros(1, dtype=np.int64),
    )
    return [
        RunTable("manager", zero, zero + 1, np.array([max(frame.routes("manager", managers, leaves))]), zero, [load])
    ]


def plant_of_groups(frame: Frame) -> Counter[str]:
    """The trunks, shuffles, panels and patch cords between the nodes and the leaves of new groups."""
    layer = PlantLayer(frame)
    for placed in frame.groups:
        link_type = placed.group.shape.leaf
        if link_type.plant:
            ends = _node_ends(placed, 0, len(placed.nodes))
            links = (Link(plane, "node_leaf", link_type.gbps, *lower, "", *upper, "") for plane, lower, upper in ends)
            layer.lay(Entering(link, link_type.plant) for link in links)
    return layer.new["leaf"]


def layout_of(
    frame: Frame,
    patching: Patching,
    cabled: Iterable[tuple[RunClass, RunCabling, int]],
    menus: Menus,
    allowance_m: float,
) -> Layout:
    chosen = defaultdict[tuple[Menu, int], list[RunCabling]](list)
    for run, cabling, runs in cabled:
        chosen[run.menu, run.key] += [cabling] * runs
    cablings = {kind: iter(own) for kind, own in chosen.items()}
    edge: list[Link] = []
    layer = patching.layer()
    for placed in frame.groups:
        links = list(_node_links(frame, placed, cablings))
        if plant := placed.group.shape.leaf.plant:
            links = list(layer.lay(Entering(link, plant) for link in links).values())
        edge += links
    edge += (
        link
        for run in menus.classes(manager_runs(frame)) or ()
        for link in _manager_links(frame, next(cablings[run.menu, run.key]))
    )
    stand, devices = len(frame.shape.ground.standing.devices), _named(frame)
    registry = LinkInventory.model_construct(
        devices=tuple(devices),
        standing_devices=stand,
        kept=tuple(frame.kept),
        taken_out=tuple(frame.taken_out),
        put_in=tuple(_labelled(frame, edge, patching)),
        allowance_m=allowance_m,
        host_ports=frame.shape.ground.standing.host_ports,
        plant=layer.listed(),
        site_ends=patching.site_ends,
    )
    held = Counter((each.row, each.slot, str(each.role)) for each in devices[stand:])
    spots = sorted({(row, slot) for row, slot, _ in held})
    racks = tuple(Rack(*spot, *(held[*spot, role] for role in ROLES)) for spot in spots)
    return Layout.model_construct(kits=(), stretches=(), racks=racks, registry=registry)


def _link(frame: Frame, plane: int, gbps: int, lower: Sequence[int], upper: Sequence[int], cabling: RunCabling) -> Link:
    """Makes a new link. Until it has a label, that holds the plug at its upper end."""
    (medium, cable, *_), (device, cage, lane) = cabling, upper
    ends = lower[0], lower[1], lower[2], medium.lower_module or "", device, cage, lane, medium.upper_module or ""
    length = frame.shape.ground.catalog.cables[cable].length_m
    return Link(plane, "node_leaf", gbps, *ends, cable, f"{device} {cage} {lane // medium.links_per_cable}", length)


def _node_links(frame: Frame, placed: PlacedGroup, cablings: _Cablings) -> Iterator[Link]:
    group, shape = placed.group, placed.group.shape
    assert group.runs
    link_type, menus = shape.leaf, {run.key: run.menu for run in group.classes}
    runs = zip(group.runs.first_unit.tolist(), group.runs.units.tolist(), group.runs.class_keys().tolist(), strict=True)
    for first, nodes, key in runs:
        cabling = next(cablings[menus[key], key])
        for plane, lower, upper in _node_ends(placed, first, nodes):
            link = _link(frame, plane, link_type.gbps, lower, upper, cabling)
            # A cord into a shuffle has one plug at its lower end.
            yield (
                link._replace(label=f"{lower[0]} {lower[1]} {lower[2] // link_type.ways}")
                if link_type.ways > 1
                else link
            )


def _node_ends(placed: PlacedGroup, first: int, nodes: int) -> Iterator[tuple[int, _Port, _Port]]:
    """The plane and both ports of each link of some of a group's nodes."""
    shape, link_type = placed.group.shape, placed.group.shape.leaf
    for place, rail, plane in product(range(first, first + nodes), range(shape.rails), range(shape.planes)):
        cage, lane = divmod(rail * shape.planes + plane, link_type.lower.links)
        leaf, seat = divmod(rail, shape.rails_per_leaf)
        upper_cage, upper_lane = divmod(place * shape.rails_per_leaf + seat, link_type.upper.links)
        upper = placed.leaves[plane * shape.leaves_per_group + leaf], upper_cage * link_type.upper.step + 1, upper_lane
        yield plane, (placed.nodes[place], cage + 1, lane), upper


def _manager_links(frame: Frame, cabling: RunCabling) -> Iterator[Link]:
    _, host, seat, link_type = frame.managed
    assert host and link_type
    for plane, manager, leaf, before in frame.manager_seats():
        cage = MANAGEMENT_CAGE if seat == "management-port" else cage_after_nodes(host.groups[-1].shape, before)
        yield _link(frame, plane, link_type.gbps, (manager, 1, 0), (leaf, cage, 0), cabling)._replace(stage="manager")


def _labelled(frame: Frame, edge: list[Link], patching: Patching) -> Iterator[Link]:
    """Labels the new links, continuing from the existing labels."""
    others = patching.put_in
    taken = {link.label for link in (*frame.kept, *frame.taken_out)}
    digits = len(str(len(taken) + len(edge) + len(others)))
    free = (label for number in count(len(taken) + 1) if (label := f"C{number:0{digits}}") not in taken)
    labels = defaultdict[object, str](free.__next__)
    routes = frame.routes("node_leaf", [link.a_device for link in edge], [link.b_device for link in edge])
    return chain(
        (link._replace(label=labels[link.label], route_m=route) for link, route in zip(edge, routes, strict=True)),
        (link._replace(label=link.label or labels[patching.plug_of(link)]) for link in reversed(others)),
    )


def _named(frame: Frame) -> list[Unit]:
    """Names the new devices. Their numbers continue from the existing ones, past any name that is taken."""
    devices, stand = list(frame.devices), frame.shape.ground.standing.devices
    taken = {each.name.lower() for each in stand}
    route_lengths = RouteLengths(frame.shape.additions[0].block.hardware.spec.room)
    for role in ROLES:
        new = [number for number in range(len(stand), len(devices)) if devices[number].role == role]
        old = sum(each.role == role for each in stand)
        usual = names_of(role, old + len(new))[old:]
        names = (
            name
            for name in chain(usual, names_of(role, len(devices) + len(taken))[old + len(new) :])
            if name not in taken
        )
        for number, name in zip(new, names, strict=False):
            devices[number] = devices[number]._replace(
                name=name, rack=route_lengths.name_of(devices[number].row, devices[number].slot)
            )
    return devices
