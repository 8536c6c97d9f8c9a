"""Leads new links through trunks and shuffles: those that exist as far as they have room, and then new ones."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from planner.counting import at_least, ceil_div
from planner.families.extension.cage_modes import links_in_cage
from planner.families.extension.frame import Frame, UnwirableError
from planner.families.extension.standing import TIER_OF_STAGE
from planner.hardware.media import Medium
from planner.hardware.plant import Plant, Stock, Trunking
from planner.inputs.catalog.parts import Fitting
from planner.results.link_inventory import End, Link, Stage
from planner.results.listed_plant import NONE, Cassette, ListedPlant, Passage, RackFitting, Trunk
from planner.results.views import housing_of
from planner.wiring.channel_names import label_of

# A device, one of its cages, and a connector of the transceiver in that.
Connector = tuple[int, int, int]
# A cassette, and one of the shuffles in it.
_Seat = tuple[int, int]


def connector_of(end: End, links_per_connector: int) -> Connector:
    return end.device, end.cage, end.lane // links_per_connector


class Entering(NamedTuple):
    """A link that has its ports, and the ``old`` one on its lower port.

    Without a ``medium``, its cable is chosen already.
    """

    link: Link
    plant: Plant
    medium: Medium | None = None
    old: Link | None = None


@dataclass
class _Cord:
    """The links of one lower connector.

    They go together as far as the rack ``via``, which has their shuffle or upper panel.
    """

    links: list[Entering] = field(default_factory=list)
    via: int = NONE
    route_m: float = 0.0
    seat: _Seat = NONE, NONE
    leg: tuple[int, int] = NONE, NONE

    @property
    def old(self) -> Passage | None:
        old = self.links[0].old
        return old.passage if old else None


class PlantLayer:
    """A leg or a shuffle that this work frees is not used again in it, so no move has to wait for one."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._catalog = frame.shape.ground.catalog
        existing = frame.shape.ground.standing.plant
        self._trunks = list(existing.trunks)
        self._cassettes = list(existing.cassettes)
        self._fittings = list(existing.fittings)
        self._kept = [link for link in frame.kept if link.passage]
        self._passages = [link.passage for link in (*self._kept, *frame.taken_out) if link.passage]
        self._patches_in_use = {link.passage.patch_label for link in self._kept if link.passage}
        self._labels = {
            "T": _labels_after("T", (trunk.label for trunk in self._trunks)),
            "S": _labels_after("S", (cassette.label for cassette in self._cassettes)),
            "P": _labels_after("P", (passage.patch_label for passage in self._passages)),
        }
        # By tier: what is bought, and the patch cords that are moved. The links' own cables are not counted here.
        self.new = defaultdict[str, Counter[str]](Counter)
        self.moved = defaultdict[str, Counter[str]](Counter)

    def lay(self, entering: Iterable[Entering]) -> dict[End, Link]:
        """The links with their passages, by their upper ends."""
        batches = defaultdict[tuple[Stage, Plant], dict[Connector, _Cord]](lambda: defaultdict(_Cord))
        for asked in entering:
            lower = connector_of(asked.link.a, asked.plant.links_per_cord)
            batches[asked.link.stage, asked.plant][lower].links.append(asked)
        laid: dict[End, Link] = {}
        for (stage, plant), by_connector in batches.items():
            cords = list(by_connector.values())
            if plant.shuffling:
                self._seat(stage, plant, cords)
            else:
                for cord in cords:
                    cord.via = self._frame.rack_of[cord.links[0].link.b_device]
            lowers = [cord.links[0].link.a_device for cord in cords]
            for cord, route in zip(cords, self._frame.routes(stage, lowers, [cord.via for cord in cords]), strict=True):
                cord.route_m = route
            if plant.trunking:
                self._pull_trunks(stage, plant.trunking, bool(plant.shuffling), cords)
            laid |= {link.b: link for link in self._patched(stage, plant, cords)}
        return laid

    def _buy(self, stage: Stage, part: str, units: int = 1) -> None:
        self.new[TIER_OF_STAGE.get(stage, "leaf")][part] += units

    def _kept_by_connector(self, stage: Stage, plant: Plant) -> dict[Connector, Passage]:
        kept = (link for link in self._kept if link.stage == stage)
        return {connector_of(link.b, plant.links_per_cord): link.passage for link in kept if link.passage}

    def _seat(self, stage: Stage, plant: Plant, cords: Sequence[_Cord]) -> None:
        """The cords that reach the same upper connectors share a shuffle."""
        assert plant.shuffling
        cassette, box = plant.shuffling
        ways, rack_of = cassette.ways, self._frame.rack_of
        shuffles = defaultdict[tuple[Connector, ...], list[_Cord]](list)
        for cord in cords:
            cord.links.sort(key=lambda asked: asked.link.a_lane)
            shuffles[tuple(connector_of(asked.link.b, ways) for asked in cord.links)].append(cord)

        kept = self._kept_by_connector(stage, plant)
        taken = {(passage.cassette, passage.input // ways) for passage in kept.values()}
        free = self._free_seats(stage, cassette)
        gaining = set()
        for uppers, sharing in shuffles.items():
            if passage := kept.get(uppers[0]):
                seat = passage.cassette, passage.input // ways
            elif (old := self._old_seat(sharing, cassette)) and old not in taken:
                seat = old
            else:
                # The switches of a shuffle take turns to hold it.
                device, cage, connector = uppers[0]
                turn = self._connectors_before(device, cage, sharing[0].links[0].link.gbps, ways) + connector
                rack = rack_of[uppers[turn % len(uppers)][0]]
                if not free[rack]:
                    free[rack].extend((len(self._cassettes), place) for place in range(cassette.ports // ways))
                    self._cassettes.append(Cassette(next(self._labels["S"]), stage, cassette.id, rack, is_new=True))
                    self._buy(stage, cassette.id)
                    gaining.add(rack)
                seat = free[rack].popleft()
            taken.add(seat)
            for cord in sharing:
                cord.seat = seat
                cord.via = rack_of[self._cassettes[seat[0]].rack]
        held = Counter(rack_of[each.rack] for each in self._cassettes if each.stage == stage)
        for rack in sorted(gaining):
            self._house(stage, rack, held[rack], box)

    def _connectors_before(self, device: int, cage: int, gbps: int, ways: int) -> int:
        """The connectors of so many links each that a switch's earlier cages hold."""
        switch = self._catalog.switches[self._frame.devices[device].model]
        step = self._frame.shape.ground.standing.modes.step(switch, gbps, "node_leaf")
        return (cage - 1) // step * max(1, links_in_cage(switch, gbps) // ways)

    def _free_seats(self, stage: Stage, part: Fitting) -> dict[int, deque[_Seat]]:
        """The shuffles of existing cassettes that no link passes, by rack."""
        used = {(passage.cassette, passage.input // part.ways) for passage in self._passages}
        free = defaultdict[int, deque[_Seat]](deque)
        for number, cassette in enumerate(self._cassettes):
            if (cassette.stage, cassette.part, cassette.is_new) == (stage, part.id, False):
                seats = ((number, place) for place in range(part.ports // part.ways))
                free[self._frame.rack_of[cassette.rack]].extend(seat for seat in seats if seat not in used)
        return free

    def _old_seat(self, cords: Sequence[_Cord], part: Fitting) -> _Seat | None:
        """The shuffle that these cords are plugged into already, if they can stay there and only its patch cords move."""
        seats = set()
        for cord in cords:
            if old := cord.old:
                is_alike = old.cassette != NONE and self._cassettes[old.cassette].part == part.id
                if not is_alike or old.input % part.ways != cord.links[0].link.b_lane % part.ways:
                    return None
                seats.add((old.cassette, old.input // part.ways))
        return seats.pop() if len(seats) == 1 else None

    def _pull_trunks(self, stage: Stage, trunking: Trunking, ends_at_shuffles: bool, cords: Sequence[_Cord]) -> None:
        rack_of, fittings = self._frame.rack_of, self._catalog.fittings
        usual = fittings[trunking.stock[0][1]]
        alike = defaultdict[tuple[int, int], list[int]](list)
        for number, trunk in enumerate(self._trunks):
            part = fittings[trunk.part]
            mates = (part.fibre, part.connector) == (usual.fibre, usual.connector)
            if mates and trunk.stage == stage and trunk.ends_at_shuffles == ends_at_shuffles:
                alike[rack_of[trunk.lower_rack], rack_of[trunk.upper_rack]].append(number)
        by_racks = defaultdict[tuple[int, int], list[_Cord]](list)
        for cord in cords:
            by_racks[rack_of[cord.links[0].link.a_device], cord.via].append(cord)

        used = {(passage.trunk, passage.leg) for passage in self._passages}
        gaining = set[int]()
        for racks, between in by_racks.items():
            route_m = max(cord.route_m for cord in between)
            reaching = [each for each in alike[racks] if fittings[self._trunks[each].part].length_m >= route_m]
            legs = [(each, leg) for each in reaching for leg in range(fittings[self._trunks[each].part].ports)]
            waiting = []
            for cord in between:
                if (old := cord.old) and old.trunk in reaching:
                    cord.leg = old.trunk, old.leg
                else:
                    waiting.append(cord)
            free = [leg for leg in legs if leg not in used]
            # Spare legs are there to be used. Only where they run out are the spares made up again.
            if len(waiting) > len(free):
                wanted = (len(legs) - len(free) + len(waiting)) * (1 + trunking.spare)
                part_id = _reaching(trunking.stock, route_m)
                for _ in range(at_least((wanted - len(legs)) / trunking.legs)):
                    free += [(len(self._trunks), leg) for leg in range(trunking.legs)]
                    label = next(self._labels["T"])
                    self._trunks.append(Trunk(label, stage, part_id, trunking.panel.id, *racks, ends_at_shuffles, True))
                    self._buy(stage, part_id)
                gaining.update(self._trunks[-1].panel_racks)
            for cord, leg in zip(waiting, free, strict=False):
                cord.leg = leg
            used.update(cord.leg for cord in waiting)
        self._passages += (Passage("", "", *cord.leg) for cord in cords)
        self._mount_panels(stage, trunking, sorted(gaining))

    def _mount_panels(self, stage: Stage, trunking: Trunking, racks: Iterable[int]) -> None:
        panel, fittings = trunking.panel, self._catalog.fittings
        legs = Counter[int]()
        for trunk in self._trunks:
            if (trunk.stage, trunk.panel) == (stage, panel.id):
                for rack in trunk.panel_racks:
                    legs[self._frame.rack_of[rack]] += fittings[trunk.part].ports
        for rack in racks:
            mounted = sum(count for part, count in self._in_rack(stage, rack) if part.id == panel.id)
            self._mount(stage, rack, panel, ceil_div(legs[rack], panel.ports) - mounted)
            panels = sum(count for part, count in self._in_rack(stage, rack) if part.kind == "panel")
            self._house(stage, rack, panels, trunking.enclosure)

    def _in_rack(self, stage: Stage, rack: int) -> Iterator[tuple[Fitting, int]]:
        for fitting in self._fittings:
            if fitting.stage == stage and self._frame.rack_of[fitting.rack] == rack:
                yield self._catalog.fittings[fitting.part], fitting.count_of

    def _house(self, stage: Stage, rack: int, held: int, housing: Fitting) -> None:
        slots = sum(part.slots * count for part, count in self._in_rack(stage, rack) if part.kind == housing.kind)
        self._mount(stage, rack, housing, ceil_div(held - slots, housing.slots))

    def _mount(self, stage: Stage, rack: int, part: Fitting, units: int) -> None:
        if units > 0:
            self._fittings.append(RackFitting(stage, part.id, rack, units, above=0, is_new=True))
            self._buy(stage, part.id, units)

    def _patched(self, stage: Stage, plant: Plant, cords: Sequence[_Cord]) -> Iterator[Link]:
        ways = plant.links_per_cord
        patches = self._kept_by_connector(stage, plant)
        ends = [(cord, asked) for cord in cords for asked in cord.links]
        routes = self._frame.between([cord.via for cord, _ in ends], [asked.link.b_device for _, asked in ends])
        for (cord, asked), route_m in zip(ends, routes, strict=True):
            link, (cassette, place) = asked.link, cord.seat
            upper = connector_of(link.b, ways)
            if upper not in patches:
                output = NONE if cassette == NONE else place * ways + link.a_lane % ways
                patches[upper] = Passage(*self._patch_cord(asked, route_m), output=output)
            patch = patches[upper]
            into = NONE if cassette == NONE else place * ways + link.b_lane % ways
            passage = Passage(patch.patch, patch.patch_label, *cord.leg, cassette, into, patch.output)
            link = link._replace(passage=passage)
            yield self._with_cable(link, cord, asked.medium, asked.old) if asked.medium else link

    def _patch_cord(self, asked: Entering, route_m: float) -> tuple[str, str]:
        """The part and the label of the link's old one if that still reaches, or else of a new one."""
        stage, cables = asked.link.stage, self._catalog.cables
        part = _reaching(asked.plant.cords, route_m)
        old = asked.old.passage if asked.old else None
        if old and old.patch_label not in self._patches_in_use:
            cable = cables[old.patch]
            if cable.family == cables[part].family and cable.length_m >= route_m:
                self._patches_in_use.add(old.patch_label)
                self.moved[TIER_OF_STAGE.get(stage, "leaf")][old.patch] += 1
                return old.patch, old.patch_label
        self._buy(stage, part)
        return part, next(self._labels["P"])

    def _with_cable(self, link: Link, cord: _Cord, medium: Medium, old: Link | None) -> Link:
        """The link with its own cable, which goes to the panel of its rack or, without a trunk, all the way to its
        shuffle.
        """
        assert link.passage
        cables, trunk = self._catalog.cables, cord.leg[0]
        cable, label = cables[_reaching(medium.stock, cord.route_m)], ""
        if old and old.passage and (old.a, old.b_module) == (link.a, link.b_module):
            was = cables[old.cable]
            if was.family == cable.family and was.length_m >= (cord.route_m if trunk == NONE else cable.length_m):
                cable, label = was, old.label
        # Behind a trunk, the medium's limit allows for the link's own cord already.
        metres = cable.length_m if trunk == NONE else self._catalog.fittings[self._trunks[trunk].part].length_m
        if metres + cables[link.passage.patch].length_m > medium.longest_m:
            raise UnwirableError
        return link._replace(cable=cable.id, label=label, length_m=cable.length_m)

    def listed(self) -> ListedPlant:
        """The plant as the plan lists it.

        New housings take the units that their rack has free, and the rest are mounted above it.
        """
        free = self._free_units() if self._fittings else {}
        fittings = []
        for fitting in self._fittings:
            rack, height = self._frame.rack_of[fitting.rack], self._catalog.fittings[fitting.part].rack_units
            inside = fitting.count_of - fitting.above
            if fitting.is_new and height:
                inside = min(inside, max(0, free[rack]) // height)
            free[rack] -= inside * height
            fittings.append(fitting._replace(above=fitting.count_of - inside))
        return ListedPlant.model_construct(
            trunks=tuple(self._trunks), cassettes=tuple(self._cassettes), fittings=tuple(fittings)
        )

    def _free_units(self) -> dict[int, int]:
        """The rack units that the devices leave free, by rack."""
        frame = self._frame
        site = frame.shape.additions[0].block.hardware.spec.room
        held = Counter(
            (rack, device.role, device.model) for rack, device in zip(frame.rack_of, frame.devices, strict=True)
        )
        of_nodes = {rack for rack, role, _ in held if role == "node"}
        free = {rack: site.rack_units - (0 if rack in of_nodes else site.cable_management or 0) for rack, *_ in held}
        for (rack, _, model), devices in held.items():
            if model:
                housing = housing_of(self._catalog, model)
                free[rack] -= ceil_div(devices, housing.devices) * housing.height
        return free


def _reaching(stock: Stock, route_m: float) -> str:
    for length, part in stock:
        if length >= route_m:
            return part
    raise UnwirableError


def _labels_after(letter: str, taken: Iterable[str]) -> Iterator[str]:
    last = max((int(label[1:]) for label in taken), default=0)
    return (label_of(letter, number) for number in count(last + 1))
