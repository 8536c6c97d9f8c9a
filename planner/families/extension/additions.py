"""The ways to take in one block's new nodes: on existing leaves, and in new groups."""

import heapq
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property
from itertools import product
from math import lcm
from typing import NamedTuple

from planner.costing.bounds import PriceBounds
from planner.costing.lots import Lot
from planner.costing.metrics import NOTHING, Vector
from planner.counting import at_least, ceil_div, divisors
from planner.families.extension.connections import Connection, ConnectionFinder, least_plant_rate
from planner.families.extension.groups import GroupLayouts, NewGroup
from planner.families.extension.positions import spots_of
from planner.families.extension.small_group import evenly, nodes_without_waste
from planner.families.extension.standing import ExistingFabric
from planner.hall.choice import hall_of
from planner.hall.measured import MeasuredHall
from planner.hardware.links import Access
from planner.hardware.managers import Managers
from planner.hardware.media import Cage, nic_cage, uplink_cages
from planner.hardware.offered import Hardware
from planner.inputs.catalog.parts import Switch
from planner.inputs.scenario.schema import Fabric


class Leaf(NamedTuple):
    """One leaf of an extended fabric.

    ``device`` is set for an existing leaf. It has room for ``most`` uplinks, and must have ``least``.
    """

    device: int | None
    switch: Switch
    plane: int
    # Counts the existing groups, or the new groups of its block.
    group: int
    least: int
    most: int
    # The least bandwidth that its nodes have to it.
    down_gbps: int = 0


@dataclass(frozen=True, eq=False)
class Addition:
    """One way to add a block's new nodes.

    ``filled`` has the new nodes of each existing group, and ``leaves`` are those of the new groups.
    """

    block: "BlockSpace"
    access: Access
    filled: dict[int, int]
    groups: list[NewGroup]
    leaves: list[Leaf]
    # The leaves of its block's existing groups, with those that are bought in place of an absent one.
    old_leaves: list[Leaf]
    # Where all blocks are on one new switch in each plane, those switches.
    shared_leaves: Sequence[Leaf] = ()

    @cached_property
    def fill_connections(self) -> dict[str, Connection]:
        """The connections for new nodes, by the model of the existing leaf that gets them."""
        leaves = self.shared_leaves or self.old_leaves
        models = {leaf.switch.id: leaf.switch for leaf in leaves if leaf.group in self.filled}
        return {model: self.block.fill_connection(self.access, switch) for model, switch in models.items()}

    @property
    def filled_links(self) -> int:
        return sum(self.filled.values()) * self.access.rails * self.access.planes

    @property
    def adapters(self) -> int:
        return self.block.new_servers * self.access.nics

    @cached_property
    def leaf_racks(self) -> int:
        """The fewest racks that hold only leaves of its new groups."""
        placement, hall = self.block.layouts.placement, self.block.hall
        # Another network's leaves may share racks with its spines.
        if placement == "top-of-rack" or isinstance(hall, MeasuredHall) or not self.groups:
            return 0
        chassis = [group.shape.leaf_chassis(1) for group in self.groups]
        batches = [sum(chassis)] if placement == "beside-spines" else chassis
        return sum(hall.racks.racks_for(self.access.link_type.switch, count) for count in batches)

    @cached_property
    def lots(self) -> dict[str, Counter[Lot]]:
        """The addition's NICs and leaves."""
        leaves = Counter(Lot(leaf.switch.id) for leaf in self.old_leaves if leaf.device is None)
        leaves[Lot(self.access.link_type.switch.id)] += sum(group.shape.leaf_chassis(1) for group in self.groups)
        nics = self.adapters * (not self.block.hardware.system.nics_included)
        return {"node": +Counter({Lot(self.access.nic.id): nics}), "leaf": +leaves}

    @cached_property
    def least(self) -> Vector:
        """A lower bound that leaves out uplinks and the links to existing leaves."""
        cabling = sum((count * group.least for group, count in Counter(self.groups).items()), NOTHING)
        links = sum(group.shape.nodes for group in self.groups) * self.access.rails * self.access.planes
        if links and self.access.link_type.plant:
            cabling = cabling + links * least_plant_rate(
                self.block.prices, self.access.link_type.plant, is_all_new=True
            )
        return cabling + self.block.prices.rates(item for lots in self.lots.values() for item in lots.items())

    @property
    def rank(self) -> tuple[object, ...]:
        link_type, sizes = self.access.link_type, [-group.shape.nodes for group in self.groups]
        cages = (
            link_type.gbps,
            link_type.lower.links,
            link_type.lower.lane_gbps,
            link_type.upper.links,
            link_type.upper.lane_gbps,
            link_type.ways,
        )
        rails = [group.shape.rails_per_leaf for group in self.groups[:1]]
        return (
            link_type.switch.id,
            self.access.nic.id,
            self.access.nics,
            cages,
            rails,
            sizes,
            sorted(self.filled.items()),
        )


class BlockSpace:
    def __init__(
        self,
        index: int,
        hardware: Hardware,
        standing: ExistingFabric,
        connections: ConnectionFinder,
        prices: PriceBounds,
    ) -> None:
        self.index, self.hardware, self.connections, self.prices, self._standing = (
            index,
            hardware,
            connections,
            prices,
            standing,
        )
        self.hall, self._rules = hall_of(hardware.spec, hardware.costs.scenario), hardware.rules
        # Until its ports for devices are counted, a management network may ask for fewer than it has.
        self.new_nodes = max(0, hardware.spec.nodes - standing.nodes[index])
        # Another network's ports for switches, PDUs and the border need no adapter.
        self.new_servers = hardware.spec.servers_among(hardware.spec.nodes) - standing.servers(index)
        self._own = {number: group for number, group in enumerate(standing.groups) if group.block == index}
        self.displaced_groups = sorted(standing.displaced_groups & self._own.keys())
        self.layouts = GroupLayouts(hardware, self.hall, prices)
        self._is_trunked = (
            "node_leaf" in hardware.spec.room.cabling.structured and self.layouts.placement != "top-of-rack"
        )
        self._unit = hardware.system.nodes_per_unit
        self.additions = cache(self._find_additions)
        self._old_leaves = cache(lambda *arguments: tuple(self._find_old_leaves(*arguments)))
        self._largest_group = cache(self._find_largest_group)
        self.placed = cache(self._placed)
        self.with_managers = cache(self._with_managers)

    def _with_managers(self, access: Access, rules: Fabric, nodes: int) -> list[Access]:
        """The ways to attach nodes under the whole fabric's rules, and as if that had so many of these nodes."""
        hardware = self.hardware
        spec = replace(hardware.spec, rules=rules, nodes_by_phase=(nodes,))
        return Managers(spec, hardware.costs, hardware.media, hardware.can_buy).accesses(access)

    def fill_connection(self, access: Access, leaf: Switch) -> Connection:
        upper = self.connections.allowed_cage(leaf, access.link_type.gbps) or access.link_type.upper._replace(gbps=0)
        return Connection(self.hardware.system.id, leaf.id, access.link_type.lower, upper, "node_leaf")

    def _find_additions(self, technology: str, uplink_gbps: int | None) -> list[Addition]:
        """The possible additions. With no ``uplink_gbps``, they are for a single switch in each plane."""
        accesses = [
            access
            for access in self.hardware.accesses
            if access.link_type.switch.technology == technology
            and self._standing.planes in (0, access.planes)
            and access.link_type.is_trunked == self._is_trunked
        ]
        if self.displaced_groups:
            accesses = self._beside_displaced(accesses)
        if not self.hall.racks.nodes_per_rack:
            return []
        if not self.new_nodes:
            # Only the first is used, to state the NICs.
            accesses.sort(
                key=lambda access: (access.nic.id, access.nics) != self._standing.nics.get(self.hardware.system.id)
            )
        # Without a new group, it makes no difference which leaf an access has.
        by_nic = {(each.nic.id, each.nics, each.link_type.lower): each for each in reversed(accesses)}
        return [
            addition
            for access in accesses
            for addition in self._with(access, uplink_gbps)
            if addition.groups or access is by_nic[access.nic.id, access.nics, access.link_type.lower]
        ][: None if self.new_nodes else 1]

    def as_one_group(self, access: Access) -> Iterator[Addition]:
        """All nodes of a new fabric as one group, on one switch in each plane that has no uplinks."""
        nodes, rails, link_type = self.new_nodes, access.rails, access.link_type
        is_as_pinned = self._rules.rails_per_leaf in (None, rails) and (self._rules.nodes_per_group or nodes) >= nodes
        if not (is_as_pinned and self.hall.racks.nodes_per_rack and link_type.is_trunked == self._is_trunked):
            return
        has_ports = self._new_leaf(link_type.switch, nodes * rails, link_type.upper, None)[1] >= 0
        if has_ports and self.layouts.has_room_for_leaves(access, rails, nodes):
            yield from self._addition(access, {}, rails, (nodes,), None)

    def displaced_connection(self, access: Access) -> Connection | None:
        """How the nodes that leave a single switch reach their new leaves: like new nodes, if they have such ports."""
        system, catalog, group = self.hardware.system, self.hardware.catalog, self._own[self.displaced_groups[0]]
        leaf = catalog.switches[group.model]
        protocol = catalog.technologies[leaf.technology].link_protocol
        modes = ((nic, mode) for nic in map(catalog.nics.__getitem__, system.nics) for mode in nic.modes(protocol))
        cages = [nic_cage(nic, leaf.technology, mode, system.nics_per_cage) for nic, mode in modes]
        for cage in filter(self._is_of_displaced, [access.link_type.lower, *cages]):
            if upper := self.connections.allowed_cage(leaf, group.gbps):
                connection = Connection(system.id, leaf.id, cage, upper, "node_leaf")
                if self.connections.media(connection):
                    return connection
        return None

    def _is_of_displaced(self, cage: Cage) -> bool:
        """Whether the nodes that leave a single switch have such cages."""
        catalog, devices = self.hardware.catalog, self._standing.devices
        links = [link for link in self._standing.displaced if devices[link.a_device].group in self._own]
        plugs = set(cage.takes)
        if module := catalog.modules.get(links[0].a_module):
            plugs = {module.form_factor}
        elif cable := catalog.cables.get(links[0].cable):
            plugs = {cable.end_a, cable.end_b}
        lanes = max(link.a_lane for link in links) + 1
        return (cage.gbps, cage.links) == (links[0].gbps, lanes) and not plugs.isdisjoint(cage.takes)

    def _beside_displaced(self, accesses: list[Access]) -> list[Access]:
        """New nodes get the same ports as those that leave a single switch, unless the scenario rules that out."""
        rails = self._own[self.displaced_groups[0]].rails
        possible = [access for access in accesses if self.displaced_connection(access)]
        alike = [each for each in possible if each.rails == rails and self._is_of_displaced(each.link_type.lower)]
        return alike or possible

    def _with(self, access: Access, uplink_gbps: int | None) -> Iterator[Addition]:
        rooms = {number: self._room(number, access, uplink_gbps) for number in self._own}
        whole = {number: room for number, room in rooms.items() if None not in sum(self._own[number].leaves, ())}
        carried = {number: self._carried(number, room, uplink_gbps) for number, room in whole.items()}
        seen = set()
        for rails, room in product(self._rail_counts(access), (whole, rooms)):
            largest = self._largest_group(access, rails, uplink_gbps)
            most = min(self.new_nodes, sum(room.values()))
            # The fewest nodes on existing leaves that save as many new groups as all that fit there.
            enough = self.new_nodes - ceil_div(self.new_nodes - most, largest) * largest if largest else most
            fills = [self._dealt(nodes, room) for nodes in sorted({0, max(0, enough), most})]
            fills.append(self._dealt(min(self.new_nodes, sum(carried.values())), carried))
            smallest = nodes_without_waste(self._standing, self.hardware, access, rails, uplink_gbps)
            # With so many, the last new group is just large enough to use the uplinks that it needs anyway.
            if max(0, enough) < (thrifty := enough + largest - smallest) < most:
                fills.append(self._dealt(thrifty, room))
            for filled in fills:
                for sizes in self._sizes(self.new_nodes - sum(filled.values()), largest, smallest, rails):
                    if (key := (rails * bool(sizes), *sizes, *filled.items())) not in seen:
                        seen.add(key)
                        yield from self._addition(access, filled, rails, sizes, uplink_gbps)

    def _rail_counts(self, access: Access) -> list[int]:
        """The possible numbers of rails on a leaf.

        One rail on a leaf is not demanded of a block that has more already.
        """
        like_those = sorted(
            {1, *(group.rails_per_leaf for group in self._own.values())}.intersection(divisors(access.rails))
        )
        counts = like_those if self._rules.rail_optimized and self._own else divisors(access.rails)
        return [count for count in counts if self._rules.rails_per_leaf in (None, count)]

    def _sizes(self, nodes: int, largest: int, smallest: int, rails_per_leaf: int) -> Iterator[tuple[int, ...]]:
        """The sizes of the new groups: as full as possible, as even as possible, or like the existing ones.

        The last group takes what is left. Where that is under ``smallest``, the others also share their nodes with it.
        """
        if not nodes:
            yield ()
        elif largest:
            even = ceil_div(nodes, ceil_div(nodes, largest) * self._unit) * self._unit
            # At 2:1 oversubscription, an odd group pays for half an uplink that it does not use.
            step = lcm(self._unit, Fraction(self._rules.max_oversubscription).limit_denominator(8).numerator)
            whole_uplinks = ceil_div(even, step) * step
            usual = max((group.nodes for group in self._own.values()), default=largest)
            for size in [pin] if (pin := self._rules.nodes_per_group) else [largest, even, whole_uplinks, usual]:
                is_railed = rails_per_leaf == 1 or size >= nodes or self._own or not self._rules.rail_optimized
                if 0 < size <= largest and size % self._unit == 0 and is_railed:
                    yield (size,) * (nodes // size) + (nodes % size,) * bool(nodes % size)
                    if size == even and not pin and 0 < nodes % size < smallest:
                        yield evenly(nodes, ceil_div(nodes, size), self._unit)

    def _uplinks(self, down_gbps: int, uplink_gbps: int | None) -> int:
        return at_least(down_gbps / uplink_gbps / self._rules.max_oversubscription) if uplink_gbps else 0

    def _new_leaf(self, switch: Switch, downlinks: int, cage: Cage, up: int | None) -> tuple[int, int]:
        """The least and the most uplinks."""
        standing = self._standing
        taken = ceil_div(downlinks + self._rules.spare_leaf_ports, cage.links)
        least = max(self._uplinks(downlinks * cage.gbps, up), switch.min_uplinks if up else 0)
        free_cages = standing.free_cages(None, switch, cage.step) - taken
        return least, standing.modes.uplink_room(switch, free_cages, cage.step, up)

    @cached_property
    def _forced_uplink_gbps(self) -> int | None:
        """The speed of the existing uplinks, or else the highest that the existing switches have for them."""
        standing, switches = self._standing, self.hardware.catalog.switches
        models = {standing.devices[switch].model for switch in standing.plane_of}
        fastest = (max(cage.gbps for cage in uplink_cages(switches[model])) for model in models)
        return standing.uplink_gbps or min(fastest, default=None)

    def _find_largest_group(self, access: Access, rails_per_leaf: int, uplink_gbps: int | None) -> int:
        link_type = access.link_type
        # An existing fabric may leave no choice but uplinks that are slower than the nodes' links.
        if not uplink_gbps or (uplink_gbps < link_type.gbps and uplink_gbps != self._forced_uplink_gbps):
            return 0
        for size in range(link_type.radix // rails_per_leaf // self._unit * self._unit, 0, -self._unit):
            least, most = self._new_leaf(link_type.switch, size * rails_per_leaf, link_type.upper, uplink_gbps)
            if least <= most and self.layouts.has_room_for_leaves(access, rails_per_leaf, size):
                return size
        return 0

    def _find_old_leaves(self, number: int, nodes: int, uplink_gbps: int | None) -> Iterator[Leaf]:
        """The leaves of an existing group, with so many more nodes.

        One that has uplinks and gets no nodes keeps what ratio its ports allow.
        """
        standing, group, catalog = self._standing, self._own[number], self.hardware.catalog
        added = nodes * group.rails_per_leaf
        for plane, device in ((plane, each) for plane, own in enumerate(group.leaves) for each in own):
            switch = catalog.switches[group.model if device is None else standing.devices[device].model]
            cage = standing.modes.cage(switch, group.gbps, "node_leaf") or Cage("", (), 1, group.gbps, 0)
            if device is None:
                is_displaced = number in self.displaced_groups
                if nodes or is_displaced:
                    links = added + group.nodes * group.rails_per_leaf
                    least, most = self._new_leaf(switch, links, cage, uplink_gbps)
                    yield Leaf(None, switch, plane, number, least, most, links * group.gbps if is_displaced else 0)
                continue
            wanted = added + self._rules.spare_leaf_ports * bool(nodes) - standing.free_lanes(device, cage.links)
            cages = standing.free_cages(device, switch, cage.step) - ceil_div(max(0, wanted), cage.links)
            most = standing.modes.uplink_room(switch, cages, cage.step, uplink_gbps)
            least = self._uplinks((standing.downlinks[device] + added) * group.gbps, uplink_gbps)
            if existing := standing.uplink_count(device):
                least = max(existing, least if nodes else min(least, most))
            elif uplink_gbps:
                least = max(least, switch.min_uplinks)
            downlinks = standing.downlinks[device] - len(standing.held.get(device, ())) + added
            yield Leaf(device, switch, plane, number, least, most, downlinks * group.gbps)

    def _room(self, number: int, access: Access, uplink_gbps: int | None) -> int:
        """How many new nodes fit on a group's leaves. New nodes get new racks, so none is below an existing leaf."""
        if self.layouts.placement == "top-of-rack":
            return 0
        group = self._own[number]
        if (group.rails, group.gbps) != (access.rails, access.link_type.gbps) or group.rails % len(group.leaves[0]):
            return 0
        models = {leaf.switch.id: leaf.switch for leaf in self._old_leaves(number, 1, uplink_gbps)}
        if not all(self.connections.media(self.fill_connection(access, switch)) for switch in models.values()):
            return 0

        def is_too_many(nodes: int) -> bool:
            return any(leaf.least > leaf.most for leaf in self._old_leaves(number, nodes, uplink_gbps))

        counts = range(self._unit, self.new_nodes + self._unit, self._unit)
        return bisect_left(counts, True, key=is_too_many) * self._unit

    def _carried(self, number: int, room: int, uplink_gbps: int | None) -> int:
        """The new nodes that a group has room for without another uplink."""
        for nodes in range(room, 0, -self._unit):
            leaves = self._old_leaves(number, nodes, uplink_gbps)
            if all(
                leaf.device is not None and leaf.least <= self._standing.uplink_count(leaf.device) for leaf in leaves
            ):
                return nodes
        return 0

    def _dealt(self, nodes: int, rooms: dict[int, int]) -> dict[int, int]:
        """Deals nodes out, each to the group that has the fewest."""
        seats = (
            (self._own[number].nodes + taken, number)
            for number, room in rooms.items()
            for taken in range(0, room, self._unit)
        )
        units = Counter(number for _, number in heapq.nsmallest(ceil_div(nodes, self._unit), seats))
        return {number: units[number] * self._unit for number in sorted(units)}

    def _addition(
        self, access: Access, filled: dict[int, int], rails: int, sizes: tuple[int, ...], uplink_gbps: int | None
    ) -> Iterator[Addition]:
        link_type = access.link_type
        first = len(self._standing.displaced_nodes) + self.new_nodes - sum(sizes)
        if (groups := self.layouts.groups(access, rails, sizes, first)) is None:
            return
        ranges = [self._new_leaf(link_type.switch, size * rails, link_type.upper, uplink_gbps) for size in sizes]
        leaves = [
            Leaf(None, link_type.switch, plane, number, *uplinks, sizes[number] * rails * link_type.gbps)
            for number, uplinks in enumerate(ranges)
            for plane in range(access.planes)
            for _ in range(access.rails // rails)
        ]
        old = [leaf for number in self._own for leaf in self._old_leaves(number, filled.get(number, 0), uplink_gbps)]
        first_uplinks = (leaf for leaf in old if leaf.device is None or not self._standing.uplink_count(leaf.device))
        if any(leaf.least > leaf.most for leaf in first_uplinks):
            return
        yield Addition(self, access, filled, groups, leaves, old)

    @cached_property
    def existing_spots(self) -> frozenset[int]:
        return frozenset(spots_of(self._standing.devices).values())

    def _placed(self, addition: Addition, taken: frozenset[int]) -> Addition | None:
        groups = self.layouts.placed(addition.groups, self.existing_spots | taken)
        return None if groups is None else replace(addition, groups=groups)


def in_positions(additions: Sequence[Addition]) -> tuple[Addition, ...]:
    """The additions with their groups in racks, block after block. There are none if some do not fit."""
    if isinstance(additions[0].block.hall, MeasuredHall):
        return tuple(additions)
    placed, taken = [], frozenset[int]()
    for addition in additions:
        if not (own := addition.block.placed(addition, taken)):
            return ()
        placed.append(own)
        taken = taken.union(*(group.spots for group in own.groups))
    return tuple(placed)
