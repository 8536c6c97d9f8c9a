"""A shape as devices in racks, and the pairs of them that new links must join. No medium is chosen yet."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cache, cached_property
from itertools import count, groupby, product, zip_longest
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from planner.counting import ceil_div
from planner.families.extension.additions import Addition
from planner.families.extension.cages import UsedCages, used_cages
from planner.families.extension.connections import Connection, ConnectionFinder, Media
from planner.families.extension.groups import NewGroup, placement_of
from planner.families.extension.managing import Managing
from planner.families.extension.positions import in_hall, off_the_floor
from planner.families.extension.rewiring import Rewirer, Rewiring
from planner.families.extension.rows import Bay, Switches, bay_of, filled_racks, in_rows
from planner.families.extension.shape import Grown, Pod
from planner.families.extension.standing import Modules, stage_after
from planner.hall.interface import IN_RACK_M, Hall, spot_at
from planner.hall.measured import MeasuredHall
from planner.hall.own import OwnHall
from planner.inputs.catalog.parts import Switch
from planner.results.link_inventory import UNKNOWN, Link, Role, Stage, Unit
from planner.results.network import STAGES


class Wanted(NamedTuple):
    """A link to put in. ``port`` counts a node's, and is ``None`` for a switch."""

    connection: Connection
    plane: int
    lower: int
    upper: int
    port: int | None = None
    route_m: float = 0.0


class Replacement(NamedTuple):
    """A link to put in, and the one that is taken out of its lower port."""

    stage: Stage
    wanted: Wanted
    old: Link | None


class PlacedGroup(NamedTuple):
    group: NewGroup
    nodes: list[int]
    # The leaves are ordered by plane, then by rail.
    leaves: list[int]


class UnwirableError(Exception):
    """Raised when some switch lacks the ports, or no medium joins two models."""


def _with_whole_cords(rewiring: Rewiring) -> Rewiring:
    """The links of a splitter, or of a cord into a shuffle, may reach different switches but are unplugged together."""
    cords = {link.label for link in rewiring.taken_out}
    if not (going := [link for link in rewiring.kept if link.label in cords]):
        return rewiring
    kept = [link for link in rewiring.kept if link.label not in cords]
    pairs = sorted([*rewiring.pairs, *((link.a_device, link.b_device) for link in going)])
    return Rewiring(kept, rewiring.taken_out + going, pairs)


class Frame:
    """The devices and links of one design.

    ``devices`` starts with the existing ones. The new ones have no names yet.
    """

    def __init__(
        self,
        shape: Grown,
        managed: Managing,
        connections: ConnectionFinder,
        rewirer: Rewirer,
        hall: Hall,
        allowance_m: float,
    ) -> None:
        self._rewirer = rewirer
        self.shape, self.managed, self._connections, self._hall = shape, managed, connections, hall
        self._standing, self._allowance_m = shape.ground.standing, allowance_m
        self.devices = list(self._standing.devices)
        self.kept = list(self._standing.fixed_links)
        self.taken_out = list(self._standing.displaced)
        # By the existing transceivers that new links can use. Many choices of media agree in those.
        self._cleared: dict[Modules, Frame] = {}
        self.wanted: dict[Stage, list[Wanted]] = {"spine_core": [], "leaf_spine": [], "node_leaf": []}
        self.groups: list[PlacedGroup] = []
        self.managers: list[int] = []
        self.manager_leaves: list[int] = []
        self._placement = placement_of(shape.ground.rules)
        # New leaves that are racked away from their nodes.
        self._leaves_apart: list[Switches] = []
        self._leaves = [
            self._add("leaf", leaf.switch.id, leaf.group) if leaf.device is None else leaf.device
            for leaf in shape.leaves
        ]
        if shape.is_joined_pair:
            self._join_pairs()
        spines = [self._join_spines(pod) for pod in shape.pods]
        if shape.core:
            self._put_nodes_in_pods()
        for plane in range(shape.planes if shape.core else 0):
            self._join_cores(plane, [own for pod, own in zip(shape.pods, spines, strict=True) if pod.plane == plane])
        self._rack([bay for block in range(len(shape.additions)) for bay in self._bays_of(block)])
        if self._placement == "beside-spines":
            self.groups = list(self._cabled_groups())
        self.wanted = {stage: self._measured(stage, own) for stage, own in self.wanted.items()}

    @cached_property
    def kept_cages(self) -> dict[int, UsedCages]:
        """The cages that the remaining links take, by switch. Every choice of media starts from it."""
        return used_cages(self.kept)

    @cached_property
    def kept_parts(self) -> Mapping[str, Counter[str]]:
        """The cables and transceivers of the links that stay, by tier."""
        return self._standing.cabling_without(self.taken_out[len(self._standing.displaced) :])

    @cached_property
    def freed(self) -> Counter[tuple[Stage, str]]:
        """The transceivers that only links which are taken out use, by the stage that replaces those."""
        cages = {}
        for link in self.taken_out:
            stage = stage_after(link)
            cages[link.a_device, link.a_cage] = stage, link.a_module
            cages[link.b_device, link.b_cage] = stage, link.b_module
        kept = self.kept_cages
        return Counter(
            own for (device, cage), own in cages.items() if not (device in kept and cage in kept[device].uses)
        )

    @cached_property
    def replacements(self) -> list[Replacement]:
        """Every link to put in."""
        return [Replacement(stage, *pair) for stage in self.wanted for pair in self._with_their_past(stage)]

    def _with_their_past(self, stage: Stage) -> Iterator[tuple[Wanted, Link | None]]:
        """Each link that is taken out comes back on its lower port: to the same switch if it can, or to the next."""
        gone, by_lower = defaultdict[int, list[Link]](list), defaultdict[int, list[Wanted]](list)
        for link in self.taken_out:
            if link.stage == stage:
                gone[link.a_device].append(link)
        for wanted in self.wanted[stage]:
            by_lower[wanted.lower].append(wanted)
        for lower, own in by_lower.items():
            if stage == "node_leaf" or lower not in gone:
                # A node's ports are wanted in their order.
                yield from zip_longest(own, sorted(gone[lower], key=lambda link: link.a))
                continue
            by_upper, others = defaultdict[int, list[Link]](list), []
            for link in gone[lower]:
                by_upper[link.b_device].append(link)
            for wanted in own:
                if same := by_upper.get(wanted.upper):
                    yield wanted, same.pop(0)
                else:
                    others.append(wanted)
            left = [link for upper in sorted(by_upper) for link in by_upper[upper]]
            yield from zip_longest(others, left[: len(others)])

    @cached_property
    def rack_of(self) -> list[int]:
        """For each device, the first one in its rack. One whose rack is not known counts as a rack by itself."""
        first: dict[object, int] = {}
        return [
            first.setdefault((device.row, device.slot) if device.row >= 0 else device.rack or number, number)
            for number, device in enumerate(self.devices)
        ]

    def new(self, role: Role) -> list[int]:
        first = len(self._standing.devices)
        return [number for number, each in enumerate(self.devices[first:], first) if each.role == role]

    def _add(self, role: Role, model: str, group: int = UNKNOWN, pod: int = 0) -> int:
        self.devices.append(Unit(group, pod, role, "", model))
        return len(self.devices) - 1

    def _switch(self, device: int) -> Switch:
        return self.shape.ground.catalog.switches[self.devices[device].model]

    def _if_existing(self, device: int) -> int | None:
        return device if device < len(self._standing.devices) else None

    def _want(self, stage: Stage, plane: int, gbps: int | None, rewiring: Rewiring) -> None:
        rewiring = _with_whole_cords(rewiring)
        self.kept += rewiring.kept
        self.taken_out += rewiring.taken_out
        devices, switches = self.devices, self.shape.ground.catalog.switches

        @cache
        def between(lower_model: str, upper_model: str) -> Connection:
            connection = self._connections.between(switches[lower_model], switches[upper_model], gbps or 0, stage)
            if not connection:
                raise UnwirableError
            return connection

        self.wanted[stage] += [
            Wanted(between(devices[lower].model, devices[upper].model), plane, lower, upper)
            for lower, upper in rewiring.pairs
        ]

    def _join_pairs(self) -> None:
        """Keeps the links between two joined switches, and adds those that the new nodes call for."""
        self.wanted["leaf_leaf"] = []
        for plane in range(self.shape.planes):
            kept = [link for link in self._standing.links_across if link.plane == plane]
            pairs = [(kept[0].a_device, kept[0].b_device)] * (self.shape.links_across(plane) - len(kept))
            self._want("leaf_leaf", plane, self.shape.uplink_gbps, Rewiring(kept, [], pairs))

    def _join_spines(self, pod: Pod) -> dict[int, int]:
        """Gives the downlinks of each of its spines."""
        shape, leaves = self.shape, [self._leaves[index] for index in pod.leaves]
        spines = [
            *pod.old_spines,
            *(self._add("spine", shape.model(None, shape.spine).id) for _ in range(pod.new_spines)),
        ]
        for device in (*leaves, *spines):
            self.devices[device] = self.devices[device]._replace(pod=pod.number)
        rooms = {spine: shape.most_downlinks(self._if_existing(spine)) for spine in spines}
        uplinks = dict(zip(leaves, shape.uplinks(pod), strict=True))
        rewiring = self._rewirer.rewire([[leaf] for leaf in leaves], uplinks, rooms)
        if rewiring is None:
            raise UnwirableError
        downlinks = Counter([*(link.b_device for link in rewiring.kept), *(upper for _, upper in rewiring.pairs)])
        if shape.core:
            rewiring = self._with_room_for_uplinks(pod.old_spines, downlinks, rewiring)
        if not (shape.core or self._leaves_cages_for_sites(spines, rewiring)):
            raise UnwirableError
        self._want("leaf_spine", pod.plane, shape.uplink_gbps, rewiring)
        return downlinks

    def _put_nodes_in_pods(self) -> None:
        """An existing node is in the pod of its group's first leaf, which may have changed."""
        leaves = zip(reversed(self.shape.leaves), reversed(self._leaves), strict=True)
        pods = {leaf.group: self.devices[device].pod for leaf, device in leaves}
        for number, device in enumerate(self._standing.devices):
            if device.role == "node" and pods.get(device.group, device.pod) != device.pod:
                self.devices[number] = device._replace(pod=pods[device.group])

    def _leaves_cages_for_sites(self, top: Iterable[int], rewiring: Rewiring) -> bool:
        """Whether a plane's top tier, wired so, has the cages for its new links to other sites."""
        shape = self.shape
        if not (wanted := sum(shape.join.new_cages)):
            return True
        links = Counter([*(link.b_device for link in rewiring.kept), *(upper for _, upper in rewiring.pairs)])
        kept_cages = Counter(device for device, _ in {link.b[:2] for link in rewiring.kept})
        for switch in top:
            existing = self._if_existing(switch)
            model = shape.model(existing, shape.core or shape.spine)
            cage = self._standing.modes.cage(model, shape.core_gbps or shape.uplink_gbps, STAGES[shape.tiers - 1])
            if cage and model.id in shape.join.models:
                used = max(kept_cages[switch], ceil_div(links[switch], cage.links))
                wanted -= self._standing.free_cages(existing, model, cage.step) - used
        return wanted <= 0

    def _with_room_for_uplinks(self, spines: Iterable[int], downlinks: Counter[int], rewiring: Rewiring) -> Rewiring:
        """Uplinks need whole cages, so links that would leave too many half full are plugged closer together."""
        shape = self.shape
        by_spine = defaultdict[int, list[Link]](list)
        for link in rewiring.kept:
            by_spine[link.b_device].append(link)
        going: list[Link] = []
        for spine in spines:
            for_uplinks = ceil_div(shape.least_uplinks(spine, downlinks[spine]), shape.uplinks_in_cage(spine) or 1)
            cages = Counter(link.b_cage for link in by_spine[spine])
            vacated = {cage for cage, _ in cages.most_common()[max(0, shape.spine_cages(spine) - for_uplinks) :]}
            going += (link for link in by_spine[spine] if link.b_cage in vacated)
        if not going:
            return rewiring
        gone = set(going)
        kept = [link for link in rewiring.kept if link not in gone]
        pairs = [(link.a_device, link.b_device) for link in going]
        return Rewiring(kept, rewiring.taken_out + going, rewiring.pairs + pairs)

    def _join_cores(self, plane: int, pods: Sequence[dict[int, int]]) -> None:
        """Joins the pods of a plane with the fewest cores that have the ports."""
        shape, cores = self.shape, self._standing.switches("core", plane)
        room = shape.core_ports
        rooms, senders = {core: room(core) for core in cores}, [sorted(pod) for pod in pods]
        least = {spine: shape.least_uplinks(self._if_existing(spine), pod[spine]) for pod in pods for spine in pod}
        for more in count(max(0, ceil_div(sum(least.values()) - sum(rooms.values()), room(None)))):
            uplinks = {
                spine: own for pod in pods for spine, own in self._reaching(pod, least, len(cores) + more).items()
            }
            numbers = range(len(self.devices), len(self.devices) + more)
            if not (rewiring := self._rewirer.rewire(senders, uplinks, rooms | dict.fromkeys(numbers, room(None)))):
                continue
            model = shape.model(None, shape.core).id
            if self._leaves_cages_for_sites([*cores, *numbers], rewiring):
                for _ in numbers:
                    self._add("core", model)
                self._want("spine_core", plane, shape.core_gbps, rewiring)
                return
            if model not in shape.join.models:
                raise UnwirableError

    def _reaching(self, pod: dict[int, int], least: dict[int, int], cores: int) -> dict[int, int]:
        """The uplinks of a pod's spines, raised until the pod has one for every core."""
        uplinks = {spine: least[spine] for spine in sorted(pod)}
        for _ in range(cores - sum(uplinks.values())):
            free = [
                each for each in uplinks if uplinks[each] < self.shape.most_uplinks(self._if_existing(each), pod[each])
            ]
            if not free:
                raise UnwirableError
            uplinks[min(free, key=uplinks.__getitem__)] += 1
        return uplinks

    def _bays_of(self, block: int) -> Iterator[Bay]:
        addition, leaves = self.shape.additions[block], defaultdict[int, list[int]](list)
        for leaf, device in zip(self.shape.leaves, self._leaves, strict=True):
            leaves[leaf.group].append(device)

        def add_nodes(group: int, nodes: int) -> list[int]:
            pod = self.devices[leaves[group][0]].pod
            return [self._add("node", addition.block.hardware.system.id, group, pod) for _ in range(nodes)]

        for number in sorted({*addition.filled, *addition.block.displaced_groups}):
            displaced = [node for node in self._standing.displaced_nodes if self.devices[node].group == number]
            yield self._filled(addition, displaced, add_nodes(number, addition.filled.get(number, 0)), leaves[number])
        beside_spines: dict[int, Switches] = {}
        for number, group in enumerate(addition.groups, self.shape.first_groups[block]):
            self.groups.append(placed := PlacedGroup(group, add_nodes(number, group.shape.nodes), leaves[number]))
            pod = self.devices[placed.leaves[0]].pod
            if group.leaf_slots:
                bays = [bay_of([*placed.nodes, *placed.leaves], [*group.node_slots, *group.leaf_slots], pod)]
            else:
                # Its racks need not stay together, so the switches can be in the middle of them.
                nodes = bay_of(placed.nodes, group.node_slots, pod)
                bays = [Bay([rack], pod, [spot]) for rack, spot in zip(nodes.racks, nodes.spots, strict=True)]
                batch = Switches([], group.shape.leaf.switch, pod, group.shape.panel_units("leaf"))
                beside_spines.setdefault(pod, batch).sets.append(placed.leaves)
            is_last = number + 1 == self.shape.first_groups[block] + len(addition.groups)
            if is_last and addition is self.managed.host and (manager := self.managed.manager):
                self.managers = [self._add("manager", manager.id) for _ in range(manager.per_plane * self.shape.planes)]
                self.manager_leaves = placed.leaves
                bays[-1].racks.append(self.managers)
            yield from bays
        self._leaves_apart += beside_spines.values()

    def _cabled_groups(self) -> Iterator[PlacedGroup]:
        """The new groups, cabled to the racks that their leaves have taken beside the spines."""

        def spots(devices: list[int]) -> tuple[int, ...]:
            return tuple(spot_at(self.devices[device].row, self.devices[device].slot) for device in devices)

        blocks = [addition.block for addition in self.shape.additions for _ in addition.groups]
        for block, placed in zip(blocks, self.groups, strict=True):
            if not (group := block.layouts.cabled(placed.group, spots(placed.nodes), spots(placed.leaves))):
                raise UnwirableError
            yield placed._replace(group=group)

    def _filled(self, addition: Addition, displaced: list[int], nodes: list[int], leaves: list[int]) -> Bay:
        planes = self.shape.planes
        width = len(leaves) // planes
        moved = addition.block.displaced_connection(addition.access) if displaced else None
        for node in (*displaced, *nodes):
            is_new = self._if_existing(node) is None
            rails = addition.access.rails if is_new else self._standing.groups[self.devices[node].group].rails
            for port in range(rails * planes):
                rail, plane = divmod(port, planes)
                leaf = leaves[plane * width + rail * width // rails]
                connection = moved if moved and not is_new else addition.fill_connections[self.devices[leaf].model]
                self.wanted["node_leaf"].append(Wanted(connection, plane, node, leaf, port))
        # A switch that blocks share is placed beside the racks of the block that buys it.
        bought = [[leaf] for leaf in leaves if self._if_existing(leaf) is None and addition.old_leaves]
        pod, model = self.devices[leaves[0]].pod, self._switch(leaves[0])
        if displaced and model.chips == 1:
            bought = Switches([leaves], model, pod).racked(self._hall.racks)
        racks = filled_racks(nodes, addition.block.hall.racks.nodes_per_rack)
        if self._placement == "beside-spines":
            self._leaves_apart += (Switches([rack], self._switch(rack[0]), pod) for rack in bought)
            return Bay(racks, pod)
        return Bay([*racks, *bought], pod)

    def _rack(self, groups: list[Bay]) -> None:
        if (racks := self._racks_by_position(groups)) is None:
            raise UnwirableError
        for (row, slot), rack in racks.items():
            for device in rack:
                self.devices[device] = self.devices[device]._replace(row=row, slot=slot)

    def _racks_by_position(self, groups: list[Bay]) -> dict[tuple[int, int], list[int]] | None:
        catalog = self.shape.ground.catalog
        if isinstance(self._hall, MeasuredHall):
            return off_the_floor(self._hall, self.devices, len(self._standing.devices), catalog)
        above = defaultdict[tuple[str, int], list[int]](list)
        for switch in (*self.new("spine"), *self.new("core")):
            above[self.devices[switch].role, self.devices[switch].pod].append(switch)
        switches = [*self._leaves_apart]
        switches += (Switches([own], self._switch(own[0]), pod) for (_, pod), own in above.items())
        if isinstance(self._hall, OwnHall):
            links = {(link.lower, link.upper) for stage in self.wanted.values() for link in stage}
            links.update(product(self.managers, self.manager_leaves))
            return in_hall(self._hall, groups, switches, self.devices, links, catalog, self._placement)
        site = self.shape.additions[0].block.hardware.spec.room
        return in_rows(groups, switches, self.devices, self._hall.racks, site)

    def routes(self, stage: Stage, lowers: Sequence[int], uppers: Sequence[int]) -> list[float]:
        site = self.shape.additions[0].block.hardware.spec.room
        if stated := getattr(site.route, "node_leaf" if stage == "manager" else stage, None):
            return [stated] * len(lowers)
        if isinstance(self._hall, MeasuredHall):
            if stage != "node_leaf":
                return [self._hall.uplink_m] * len(lowers)
            hosts = [*self._standing.displaced_nodes, *self.new("node")]
            by_host = dict(zip(hosts, self._hall.node_routes(len(hosts)).tolist(), strict=True))
            return [by_host[host] for host in lowers]
        return self._through_trays(lowers, uppers)

    def between(self, ones: Sequence[int], others: Sequence[int]) -> list[float]:
        """The routes of patch cords between the racks of these devices. No stated route holds for those."""
        routes = zip(ones, others, self._through_trays(ones, others), strict=True)
        return [IN_RACK_M if self.rack_of[one] == self.rack_of[other] else route for one, other, route in routes]

    def _through_trays(self, lowers: Sequence[int], uppers: Sequence[int]) -> list[float]:
        rows, slots = np.array([(each.row, each.slot) for each in self.devices]).T
        one, other = (np.array(ends, dtype=np.int64) for ends in (lowers, uppers))
        # The buyer's own hall has no route to a rack whose place is unknown.
        spots = np.where(rows < 0, 0, spot_at(rows, slots))
        measured = self._hall.between(spots[one], spots[other])
        routes: list[float] = np.where(np.minimum(rows[one], rows[other]) < 0, self._allowance_m, measured).tolist()
        return routes

    def _measured(self, stage: Stage, links: list[Wanted]) -> list[Wanted]:
        routes = self.routes(stage, [link.lower for link in links], [link.upper for link in links])
        return [
            Wanted(link.connection, link.plane, link.lower, link.upper, link.port, route_m)
            for link, route_m in zip(links, routes, strict=True)
        ]

    def cleared_for(self, media: Mapping[Stage, Media]) -> "Frame":
        """This frame, also recabling the links that would leave lanes free in transceivers which new links cannot use."""
        usable = {
            (stage, module)
            for stage, own in media.items()
            for each in own.values()
            for module in (each.lower_module, each.upper_module)
        }
        standing = self._standing.uplink_modules & usable
        if standing not in self._cleared:
            self._cleared[standing] = self._keeping_only(standing)
        return self._cleared[standing]

    def _keeping_only(self, usable: Modules) -> "Frame":
        going = self._standing.cages_that_go_with(self.taken_out, usable)
        if not (links := [link for link in self.kept if (link.a_device, link.a_cage) in going] if going else []):
            return self
        cleared = copy(self)
        for name in ("kept_cages", "kept_parts", "freed", "replacements"):
            vars(cleared).pop(name, None)
        cleared.kept = [link for link in self.kept if (link.a_device, link.a_cage) not in going]
        cleared.taken_out = self.taken_out + links
        cleared.wanted = {stage: list(own) for stage, own in self.wanted.items()}
        for kind, alike in groupby(links, attrgetter("stage", "plane", "gbps")):
            cleared._want(*kind, Rewiring([], [], [(link.a_device, link.b_device) for link in alike]))
        cleared.wanted = {stage: self._measured(stage, own) for stage, own in cleared.wanted.items()}
        return cleared

    def manager_seats(self) -> list[tuple[int, int, int, int]]:
        """For each appliance: its plane, itself, its leaf, and how many others come before it on that leaf."""
        width, each = len(self.manager_leaves) // self.shape.planes, len(self.managers) // self.shape.planes
        places = (divmod(number, each) for number in range(len(self.managers)))
        return [
            (plane, manager, self.manager_leaves[plane * width + number % width], number // width)
            for manager, (plane, number) in zip(self.managers, places, strict=True)
        ]
