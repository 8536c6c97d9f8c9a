"""Gives each new link its ports and its cable, reusing the existing transceivers and every cable that still reaches."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from planner.counting import ceil_div
from planner.families.clos.shape import Clos
from planner.families.extension.cages import CageUse, Port
from planner.families.extension.connections import Connection, Media, PlantMedium, is_splitter, plant_of
from planner.families.extension.frame import Frame, Replacement, UnwirableError, Wanted
from planner.families.extension.laying import Connector, Entering, PlantLayer, connector_of
from planner.hardware.media import Medium
from planner.inputs.catalog.parts import Switch
from planner.inputs.catalog.tables import Catalog
from planner.results.link_inventory import End, Link, SiteEnd, Stage, Unit
from planner.results.listed_plant import NONE
from planner.results.network import STAGES, cages_of


class OldCable(NamedTuple):
    """The cable of a link that is taken out, and the transceivers at its ends."""

    part: str
    length_m: float
    lower_module: str
    upper_module: str

    @staticmethod
    def of(link: Link) -> "OldCable":
        return OldCable(link.cable, link.length_m, link.a_module, link.b_module)

    @staticmethod
    def in_place(old: Link | None, lower: Port, wanted: Wanted) -> "OldCable | None":
        """The cable that is in a new link's lower port already, if it is long enough."""
        is_in_place = old and (old.a_cage, old.a_lane) == lower and wanted.route_m <= old.length_m
        return OldCable.of(old) if old and is_in_place else None


def may_keep(old: OldCable, medium: Medium, catalog: Catalog) -> bool:
    """Whether a cable that reaches, and stays in its lower port, can serve as this medium."""
    # A splitter's legs would have to go to the same ports again.
    if is_splitter(medium) or not old.part or catalog.cables[old.part].family != medium.family:
        return False
    has_its_modules = (old.lower_module, old.upper_module) == (medium.lower_module or "", medium.upper_module or "")
    # A longer one of its family may be beyond the reach of the optics.
    return has_its_modules and old.length_m <= medium.stock[-1][0]


def freed_modules(frame: Frame, media: Mapping[Stage, Media]) -> Counter[str]:
    """A transceiver that comes free is used again, in any cage, if the new links of its own stage take its like."""
    freed = Counter[str]()
    for (stage, module), count in frame.freed.items():
        if any(module in (medium.lower_module, medium.upper_module) for medium in media[stage].values()):
            freed[module] += count
    return freed


def cages_on(device: Unit, switch: Switch) -> int:
    return min(cages_of(switch), device.fitted_cages or cages_of(switch))


class _Cages:
    """The cages of one switch. Those that it can use are ``step`` apart."""

    def __init__(self, count: int, step: int) -> None:
        self.uses: dict[int, CageUse | None] = {}
        self.taken: set[Port] = set()
        self._unused = deque(range(1, count + 1, step))
        self._claimed: set[int] = set()
        self._open: dict[CageUse, deque[Port]] = {}

    def occupy(self, cage: int, lane: int, use: CageUse | None) -> None:
        self.uses[cage] = self.uses.get(cage) or use
        self.taken.add((cage, lane))

    def free(self) -> list[int]:
        return [cage for cage in self._unused if cage not in self.uses]

    def claim(self, end: End, use: CageUse, per_cage: int) -> Port | None:
        """The port that a link had. All claims come before the first ``take``."""
        if end.lane >= per_cage or end[1:3] in self.taken or self.uses.get(end.cage, use) != use:
            return None
        if end.cage not in self.uses:
            self._claimed.add(end.cage)
        self.occupy(end.cage, end.lane, use)
        return end.cage, end.lane

    def take(self, use: CageUse, per_cage: int, is_uplink: bool) -> Port:
        """A free lane of a transceiver or of a new splitter, or else a new cage. Uplinks take the last cages."""
        if use not in self._open:
            alike = (cage for cage, own in sorted(self.uses.items()) if own == use and cage > 0)
            shared = (cage for cage in alike if use.module or cage in self._claimed)
            self._open[use] = deque(
                (cage, lane) for cage in shared for lane in range(per_cage) if (cage, lane) not in self.taken
            )
        while not self._open[use]:
            if not self._unused:
                raise UnwirableError
            if (cage := self._unused.pop() if is_uplink else self._unused.popleft()) not in self.uses:
                self._open[use].extend((cage, lane) for lane in range(per_cage))
        self.occupy(*(port := self._open[use].popleft()), use)
        return port

    def take_connector(self, use: CageUse, per_cage: int, lanes: int) -> Port:
        """The first port of a connector whose ``lanes`` are all free. All of them are taken."""
        while True:
            cage, lane = self.take(use, per_cage, is_uplink=False)
            others = [(cage, other) for other in range(lane + 1, lane + lanes)]
            if lane % lanes == 0 and self.taken.isdisjoint(others):
                for _ in others:
                    self.take(use, per_cage, is_uplink=False)
                return cage, lane


class Patching:
    """The ports and cables of a design's new links.

    ``put_in`` leaves out the links of new groups' nodes and of managers. A new cable has no label yet.
    """

    def __init__(self, frame: Frame, media: Mapping[Stage, Media]) -> None:
        self._frame, self._media, self._standing = frame, media, frame.shape.ground.standing
        self._cages: dict[int, _Cages] = {}
        self._known_uses: dict[tuple[Stage, Connection, float], tuple[CageUse, CageUse]] = {}
        self._rising = {each.lower for each in frame.wanted["spine_core"]}
        self._block_used_ports()
        pairs = frame.replacements
        claimed = [self._claimed(*each) for each in pairs]
        self._plugs: dict[tuple[int, int, int], tuple[int, int, int]] = {}
        lowers = [
            lower or self._lower_port(stage, wanted)
            for (stage, wanted, _), (lower, _) in zip(pairs, claimed, strict=True)
        ]
        of_cords = self._ports_of_cords(pairs, lowers)
        self.put_in = [
            self._link(*pair, lowers[number], of_cords.get(number, upper))
            for number, (pair, (_, upper)) in enumerate(zip(pairs, claimed, strict=True))
        ]
        self._share_splitters([wanted for _, wanted, _ in pairs])
        self._entering = list(self._into_plant(pairs))
        self.laid = PlantLayer(frame)
        if laid := self.laid.lay(self._entering):
            self.put_in = [laid.get(link.b, link) for link in self.put_in]
        self.site_ends = (*self._standing.site_ends, *self._new_site_ends())

    def _new_site_ends(self) -> Iterator[SiteEnd]:
        """The new links to other sites, which take cages of the top tier that the fabric's own links have left."""
        shape = self._frame.shape
        if not (wanted := sum(shape.join.new_cages)):
            return
        stage = STAGES[shape.tiers - 1]
        top = {(link.plane, link.b_device) for link in (*self._frame.kept, *self.put_in) if link.stage == stage}
        if shape.tiers == 1:
            top.update(plane_and_leaf for placed in self._frame.groups for plane_and_leaf in enumerate(placed.leaves))
        for plane in range(shape.planes):
            free = {switch: self._cages_for_sites(switch) for own, switch in top if own == plane}
            if sum(map(len, free.values())) < wanted:
                raise UnwirableError
            yield from shape.join.new_ends(plane, free, self._standing.site_ends)

    def _cages_for_sites(self, device: int) -> list[int]:
        shape, unit = self._frame.shape, self._frame.devices[device]
        if unit.model not in shape.join.models:
            return []
        switch = shape.ground.catalog.switches[unit.model]
        free = [cage for cage in self._of(device).free() if cage <= switch.cages // switch.chips]
        if unit.role != "leaf":
            return free
        per_cage = self._standing.modes.links(switch, shape.additions[0].access.link_type.gbps, "node_leaf") or 1
        return free[ceil_div(shape.ground.rules.spare_leaf_ports, per_cage) :]

    def layer(self) -> PlantLayer:
        """The plant with these links in it, to lay more links in."""
        layer = PlantLayer(self._frame)
        layer.lay(self._entering)
        return layer

    def _links_per_cord(self, stage: Stage, wanted: Wanted) -> int:
        plant = plant_of(self._media[stage][wanted.connection])
        return plant.links_per_cord if plant else 1

    def _ports_of_cords(self, pairs: Sequence[Replacement], lowers: Sequence[Port]) -> dict[int, Port]:
        """The upper ports of links that share their lower connector, by the links' numbers.

        A cord takes a spare input of a shuffle to its switches. Or else it starts one, with a connector on each of
        them.
        """
        cords = defaultdict[tuple[Connector, int], list[int]](list)
        for number, ((stage, wanted, _), port) in enumerate(zip(pairs, lowers, strict=True)):
            if (ways := self._links_per_cord(stage, wanted)) > 1:
                cords[connector_of(End(wanted.lower, *port), ways), ways].append(number)
        spare = self._spare_inputs() if cords else {}
        ports: dict[int, Port] = {}
        for (connector, ways), numbers in cords.items():
            if len(numbers) != ways:
                raise UnwirableError
            numbers.sort(key=lowers.__getitem__)
            links = [pairs[number][:2] for number in numbers]
            outputs = tuple((wanted.upper, self._uses(stage, wanted)[1]) for stage, wanted in links)
            connectors = (
                self._of(upper).take_connector(use, wanted.connection.upper.links, ways)
                for (upper, use), (_, wanted) in zip(outputs, links, strict=True)
            )
            if len(set(outputs)) == 1:
                cage, first = next(connectors)
                taken = [(cage, lane) for lane in range(first, first + ways)]
            else:
                if not spare.get(outputs):
                    firsts = list(connectors)
                    spare[outputs] = [[(cage, first + lane) for cage, first in firsts] for lane in range(ways)]
                taken = spare[outputs].pop(0)
            ports.update(zip(numbers, taken, strict=True))
            self._plugs |= {(upper, *port): connector for (upper, _), port in zip(outputs, taken, strict=True)}
        return ports

    def _spare_inputs(self) -> dict[tuple[tuple[int, CageUse], ...], list[list[Port]]]:
        """By the switches of a shuffle that stays in use, the ports that each of its free inputs leads to."""
        cassettes, fittings = self._standing.plant.cassettes, self._frame.shape.ground.catalog.fittings
        shuffles = defaultdict[tuple[int, int, int], dict[int, Link]](dict)
        for link in self._frame.kept:
            if (passage := link.passage) and passage.cassette != NONE:
                ways = fittings[cassettes[passage.cassette].part].ways
                shuffles[passage.cassette, passage.input // ways, ways][passage.output] = link
        spare = defaultdict(list)
        for (*_, ways), by_output in shuffles.items():
            links = [by_output[output] for output in sorted(by_output)]
            outputs = tuple((link.b_device, CageUse(link.stage, link.gbps, link.b_module)) for link in links)
            for lane in range(ways):
                ports = [(link.b_cage, link.b_lane // ways * ways + lane) for link in links]
                if ports[0] not in self._of(links[0].b_device).taken:
                    spare[outputs].append(ports)
                    for (upper, use), port in zip(outputs, ports, strict=True):
                        self._of(upper).occupy(*port, use)
        return spare

    def _into_plant(self, pairs: Sequence[Replacement]) -> Iterator[Entering]:
        media = [self._media[stage][wanted.connection] for stage, wanted, _ in pairs]
        passing = [each for each in zip(self.put_in, media, pairs, strict=True) if plant_of(each[1])]
        uppers = defaultdict[Connector, set[int]](set)
        for link, _, _ in passing:
            uppers[self.plug_of(link)].add(link.b_device)
        for link, medium, (_, _, old) in passing:
            assert isinstance(medium, PlantMedium)
            if plant := medium.plant if len(uppers[self.plug_of(link)]) > 1 else medium.unshuffled:
                yield Entering(link, plant, medium, old)

    def plug_of(self, link: Link) -> tuple[int, int, int]:
        """What the new links on one cable have in common."""
        port = link.b_device, link.b_cage, link.b_lane
        return self._plugs.get(port, port)

    def _share_splitters(self, wanted: list[Wanted]) -> None:
        """The links on one splitter all take the length that the farthest of them needs."""
        by_plug = defaultdict[tuple[int, int, int], list[int]](list)
        for number, (link, asked) in enumerate(zip(self.put_in, wanted, strict=True)):
            medium = self._media[link.stage][asked.connection]
            if is_splitter(medium):
                device, cage, lane, _ = link.a if medium.is_turned else link.b
                plug = device, cage, lane - lane % medium.links_per_cable
                self._plugs[link.b[:3]] = plug
                by_plug[plug].append(number)
        for numbers in by_plug.values():
            longest = max((self.put_in[number] for number in numbers), key=lambda link: link.length_m)
            for number in numbers:
                self.put_in[number] = self.put_in[number]._replace(cable=longest.cable, length_m=longest.length_m)

    def _of(self, device: int) -> _Cages:
        if device not in self._cages:
            unit = self._frame.devices[device]
            switch = self._frame.shape.ground.catalog.switches.get(unit.model)
            count = cages_on(unit, switch) if switch else 0
            self._cages[device] = _Cages(count, self._step(device, switch) if switch else 1)
        return self._cages[device]

    def _step(self, device: int, switch: Switch) -> int:
        """A switch keeps every other cage empty if any of its links needs that."""
        if not switch.odd_cage_modes:
            return 1
        return max(self._standing.modes.step(switch, gbps, stage) for stage, gbps in self._speeds[device])

    @cached_property
    def _speeds(self) -> Mapping[int, set[tuple[Stage, int]]]:
        """The stages and speeds of each switch's links."""
        frame, speeds = self._frame, defaultdict[int, set[tuple[Stage, int]]](set)
        for device, used in frame.kept_cages.items():
            speeds[device].update((use.stage, use.gbps) for use in used.uses.values())
        for stage, links in frame.wanted.items():
            for wanted in links:
                for device in (wanted.lower, wanted.upper):
                    speeds[device].add((stage, wanted.connection.upper.gbps))
        for placed in frame.groups:
            for leaf in placed.leaves:
                speeds[leaf].add(("node_leaf", placed.group.shape.leaf.gbps))
        return speeds

    def _block_used_ports(self) -> None:
        frame = self._frame
        for device, used in frame.kept_cages.items():
            self._of(device).uses.update(used.uses)
            self._of(device).taken.update(used.ports)
        for device, cage, lane in self._standing.idle_legs:
            if device in frame.kept_cages and cage in frame.kept_cages[device].uses:
                self._of(device).taken.add((cage, lane))
        for end in self._standing.site_ends:
            self._of(end.device).occupy(end.cage, end.lane, None)
        for leaf, ports in self._standing.held.items():
            for port in ports:
                self._of(leaf).occupy(*port, None)
        for placed in frame.groups:
            for leaf in placed.leaves:
                self._of(leaf).uses |= dict.fromkeys(range(1, cage_after_nodes(placed.group.shape)))
        if frame.managed.seat == "free-cage" and (host := frame.managed.host):
            for _, _, leaf, before in frame.manager_seats():
                self._of(leaf).uses[cage_after_nodes(host.groups[-1].shape, before)] = None

    def _uses(self, stage: Stage, wanted: Wanted) -> tuple[CageUse, CageUse]:
        """What the link makes of its lower and its upper cage. Thousands of links are of a few kinds."""
        kind = stage, wanted.connection, wanted.route_m
        if (uses := self._known_uses.get(kind)) is None:
            medium, gbps = self._media[stage].get(wanted.connection), wanted.connection.upper.gbps
            if not (medium and medium.cable_for(wanted.route_m)):
                raise UnwirableError
            uses = CageUse(stage, gbps, medium.lower_module or ""), CageUse(stage, gbps, medium.upper_module or "")
            self._known_uses[kind] = uses
        return uses

    def _claimed(self, stage: Stage, wanted: Wanted, old: Link | None) -> tuple[Port | None, Port | None]:
        (below, above), connection = self._uses(stage, wanted), wanted.connection
        if old is None or wanted.port is not None:
            return None, None
        # A spine that gets uplinks needs whole cages for them.
        stays = old.b_device == wanted.upper and wanted.upper not in self._rising
        medium = self._media[stage][connection]
        # Links that share a plug at the upper end get their ports together.
        stays = stays and (medium.links_per_cable == 1 or medium.is_turned)
        upper = self._of(wanted.upper).claim(old.b, above, connection.upper.links) if stays else None
        return self._of(wanted.lower).claim(old.a, below, connection.lower.links), upper

    def _lower_port(self, stage: Stage, wanted: Wanted) -> Port:
        per_cage = wanted.connection.lower.links
        if wanted.port is not None:
            return wanted.port // per_cage + 1, wanted.port % per_cage
        return self._of(wanted.lower).take(self._uses(stage, wanted)[0], per_cage, is_uplink=True)

    def _link(self, stage: Stage, wanted: Wanted, old: Link | None, lower: Port, upper: Port | None) -> Link:
        (below, above), connection, cables = (
            self._uses(stage, wanted),
            wanted.connection,
            self._frame.shape.ground.catalog.cables,
        )
        medium = self._media[stage][connection]
        upper = upper or self._of(wanted.upper).take(above, connection.upper.links, is_uplink=stage == "leaf_leaf")
        cable = medium.cable_for(wanted.route_m) or ""
        label, length = "", cables[cable].length_m
        in_place = OldCable.in_place(old, lower, wanted)
        if old and in_place and may_keep(in_place, medium, self._frame.shape.ground.catalog):
            cable, label, length = old.cable, old.label, old.length_m
        ends = wanted.lower, *lower, below.module, wanted.upper, *upper, above.module
        return Link(wanted.plane, stage, below.gbps, *ends, cable, label, length, wanted.route_m)


def patched(frame: Frame, media: Mapping[Stage, Media]) -> tuple[Frame, Patching]:
    try:
        return frame, Patching(frame, media)
    except UnwirableError:
        if (cleared := frame.cleared_for(media)) is frame:
            raise
        return cleared, Patching(cleared, media)


def cage_after_nodes(group: Clos, skipped: int = 0) -> int:
    """The first cage that nodes leave free on each leaf of a new group, or the one after so many more."""
    cage = group.leaf.upper
    return (ceil_div(group.nodes * group.rails_per_leaf, cage.links) + skipped) * cage.step + 1
