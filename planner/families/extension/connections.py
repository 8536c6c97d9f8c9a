"""The media that may join two devices here.

If it can, each link has a cable of its own, so that it can be moved later. Splitters are the last resort.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from planner.costing.bounds import PriceBounds
from planner.costing.lots import Lot
from planner.costing.metrics import NOTHING, UNAFFORDABLE, Vector
from planner.families.extension.standing import ExistingFabric
from planner.hardware.media import Cage, Medium, switch_cage
from planner.hardware.offered import Hardware
from planner.hardware.plant import Fittings, Plant
from planner.inputs.catalog.parts import COPPER, Switch
from planner.results.link_inventory import Stage


class Connection(NamedTuple):
    """A kind of link: the models at its lower and upper end, and their cages."""

    lower_model: str
    upper_model: str
    lower: Cage
    upper: Cage
    stage: Stage


@dataclass(frozen=True)
class PlantMedium(Medium):
    """A medium that passes trunks or shuffles. A cord whose links all go to one switch needs no shuffle."""

    plant: Plant | None = None
    # What such a cord passes instead.
    unshuffled: Plant | None = None


def plant_of(medium: Medium) -> Plant | None:
    return medium.plant if isinstance(medium, PlantMedium) else None


def least_plant_rate(prices: PriceBounds, plant: Plant | None, route_m: float = 0.0, *, is_all_new: bool) -> Vector:
    """The least that plant adds to a link from a new rack.

    Unless ``is_all_new``, its upper rack may have room to spare.
    """
    if not plant:
        return NOTHING

    def rate(part: str) -> Vector:
        return prices.rate(Lot(part))

    of_cord = NOTHING
    if is_all_new or not plant.shuffling:
        of_cord = least(rate(cord) for _, cord in plant.cords)
    if trunking := plant.trunking:
        trunk = least(rate(part) for length, part in trunking.stock if length >= route_m) / trunking.legs
        port = (rate(trunking.panel.id) + rate(trunking.enclosure.id) / trunking.enclosure.slots) / trunking.panel.ports
        of_cord = of_cord + (1 + trunking.spare) * (trunk + port * (plant.panels if is_all_new else 1))
    if plant.shuffling and is_all_new:
        cassette, box = plant.shuffling
        of_cord = of_cord + (rate(cassette.id) + rate(box.id) / box.slots) / cassette.ports
    return of_cord / plant.links_per_cord


# A medium for each kind of link of one stage.
Media = Mapping[Connection, Medium]


def is_slowed(switch: Switch, gbps: int) -> bool:
    """Whether ports that are spread over several chips run at an older generation's speed."""
    return switch.planarized and gbps < max(mode.gbps for mode in switch.port_modes)


class ConnectionFinder:
    """Finds the ways to connect two devices.

    Between switches, a link of ``pair_gbps`` stands for two of half that speed on one cable.
    """

    def __init__(
        self, hardware: Hardware, prices: PriceBounds, standing: ExistingFabric, pair_gbps: int | None = None
    ) -> None:
        self._pair_gbps = pair_gbps
        self._modes = standing.modes
        self._existing_speeds = standing.speeds
        self._is_single_switch = standing.tiers == 1 and not standing.links_across
        self._fittings = Fittings(hardware.spec.room, hardware.costs, hardware.can_buy, hardware.rules.include)
        self.least_plant_rate = cache(self._least_plant_rate)
        self._rate = cache(self._find_rate)
        self._hardware, self._prices, self._catalog = hardware, prices, hardware.catalog
        self.media, self.least_rate, self._between = cache(self._media), cache(self._least_rate), cache(self._find)
        self.length_for = cache(self._length_for)

    @cached_property
    def _lengths(self) -> list[float]:
        lengths = {cable.length_m for cable in self._catalog.cables.values()}
        return sorted(lengths.union(fitting.length_m for fitting in self._catalog.fittings.values()))

    def _length_for(self, route_m: float) -> float:
        """The next length in which any cable or trunk is made. Routes that agree in it take the same parts."""
        step = bisect_left(self._lengths, route_m)
        return self._lengths[step] if step < len(self._lengths) else route_m

    def between(self, lower: Switch, upper: Switch, gbps: int, stage: Stage = "leaf_spine") -> Connection | None:
        return self._between(lower.id, upper.id, gbps, stage)

    def allowed_cage(self, switch: Switch, gbps: int) -> Cage | None:
        """The cage for new links of hosts at that speed, unless its port mode is left out."""
        return self._if_allowed(switch, self._modes.cage(switch, gbps, "node_leaf"))

    def _if_allowed(self, switch: Switch, cage: Cage | None) -> Cage | None:
        modes = set(switch.port_modes).difference(self._hardware.modes(switch))
        return None if cage in [switch_cage(switch, mode) for mode in modes] else cage

    def _cage_for_pairs(self, switch: Switch, gbps: int, stage: Stage) -> Cage | None:
        cage = self._if_allowed(switch, self._modes.cage(switch, gbps // 2, stage))
        if not cage or cage.links != 2 * self._modes.links(switch, gbps, stage):
            return None
        return cage._replace(links=cage.links // 2, gbps=gbps)

    def _find(self, lower_id: str, upper_id: str, gbps: int, stage: Stage) -> Connection | None:
        lower, upper, rules = self._catalog.switches[lower_id], self._catalog.switches[upper_id], self._hardware.rules
        below, above = map(self._if_allowed, (lower, upper), self._modes.ends(lower, upper, gbps, stage))
        if gbps == self._pair_gbps:
            below, above = self._cage_for_pairs(lower, gbps, stage), self._cage_for_pairs(upper, gbps, stage)
        stand = {lower_id, upper_id} <= self._hardware.spec.standing_switches
        makers_agree = rules.mix_vendors or lower.vendor == upper.vendor
        is_known = is_slowed(lower, gbps) == is_slowed(upper, gbps)
        if not (below and above and (stand or (makers_agree and is_known))):
            return None
        return connection if self.media(connection := Connection(lower_id, upper_id, below, above, stage)) else None

    def _media(self, connection: Connection) -> list[Medium]:
        """The media of a connection. Copper is not used between switches, as it reaches too few of them."""
        modules, from_node = self._catalog.modules, connection.lower.host.is_nic
        if connection.upper.gbps == self._pair_gbps and not from_node:
            ends = (
                cage._replace(links=2 * cage.links, gbps=cage.gbps // 2)
                for cage in (connection.lower, connection.upper)
            )
            twins = (medium for medium in self._hardware.media.between(*ends) if medium.bundle == 2)
            media = [replace(medium, links_per_cable=medium.links_per_cable // 2) for medium in twins]
        else:
            media = list(self._hardware.media.between(connection.lower, connection.upper))
            if not from_node:
                media += self._hardware.media.turned(connection.lower, connection.upper)
        media = [
            medium
            for medium in media
            if (from_node or medium.kind not in COPPER)
            and not (medium.upper_module and modules[medium.upper_module].line_system)
        ]
        is_back_end = self._hardware.spec.is_back_end
        # The slower ports of another network's hosts often reach a leaf only through a splitter, and they never move.
        may_split = from_node and connection.lower.links == 1 and not is_back_end
        direct = [medium for medium in media if medium.links_per_cable == 1 or may_split]
        passing = []
        if is_back_end:
            is_trunked = connection.stage in self._hardware.spec.room.cabling.structured
            passing = list(self._through_plant(connection, media, is_trunked, may_shuffle=from_node or not direct))
            if is_trunked:
                return passing
        if direct or passing:
            return [*direct, *passing]
        # New nodes can do without splitters by forming a new group, but a single switch would then need spines.
        return [medium for medium in media if medium.bundle == 1 and (self._is_single_switch or not from_node)]

    def _through_plant(
        self, connection: Connection, media: list[Medium], is_trunked: bool, may_shuffle: bool
    ) -> Iterator[Medium]:
        """The media that pass through trunks or shuffles.

        Only the ports of one NIC are shuffled. Uplinks are if their existing or pinned speed puts several on a
        connector.
        """
        if system := self._catalog.systems.get(connection.lower_model):
            ports = connection.lower.links // system.nics_per_cage
        else:
            ports = connection.lower.links
            is_existing = (connection.stage, connection.upper.gbps) in self._existing_speeds
            is_pinned = connection.upper.gbps == self._hardware.rules.uplink_speed
            may_shuffle = may_shuffle and (is_existing or is_pinned)
        plants = list(self._fittings.plants(media, is_trunked))
        unshuffled = {(plant.cords[0], plant.links_per_cord): plant for plant, _ in plants if not plant.shuffling}
        for plant, passing in plants:
            ways = plant.links_per_cord
            if ways == 1 or (plant.shuffling and may_shuffle and ports % ways == 0):
                for medium in passing:
                    yield PlantMedium(**vars(medium), plant=plant, unshuffled=unshuffled.get((plant.cords[0], ways)))

    def rate(self, connection: Connection, medium: Medium, route_m: float = 0.0) -> Vector:
        """The least that one link adds."""
        reaching = tuple(cable for length, cable in medium.stock if length >= route_m)
        ends = (medium.lower_module, connection.lower.links), (medium.upper_module, connection.upper.links)
        return self._rate(reaching, medium.links_per_cable, ends)

    def _find_rate(
        self, cables: tuple[str, ...], links_per_cable: int, ends: tuple[tuple[str | None, int], ...]
    ) -> Vector:
        rate = self._prices.rate
        cable = least(rate(Lot(cable)) for cable in cables) / links_per_cable
        return sum((rate(Lot(module)) / links for module, links in ends if module), cable)

    def _least_rate(self, connection: Connection) -> Vector:
        return least(self.rate(connection, medium) for medium in self.media(connection))

    def _least_plant_rate(self, connection: Connection) -> Vector:
        """What plant adds to a link from a new rack, beyond ``least_rate``."""
        return least(
            least_plant_rate(self._prices, plant_of(medium), is_all_new=False) for medium in self.media(connection)
        )

    def choices(self, longest: Mapping[Connection, float]) -> Iterator[Media]:
        """The ways to cable a stage, given each kind of link's longest route.

        Links that share a cage share its transceiver.
        """
        chosen: list[dict[Connection, Medium]] = [{}]
        for connection, route in longest.items():
            reaching = [medium for medium in self.media(connection) if medium.cable_for(route)]
            chosen = [own | {connection: each} for own in chosen for each in reaching if _agrees(connection, each, own)]
        return iter(chosen)


def least(figures: Iterable[Vector]) -> Vector:
    lowest: Vector = np.min([UNAFFORDABLE, *figures], axis=0)
    return lowest


def is_splitter(medium: Medium) -> bool:
    """Whether several links share a cable that goes from cage to cage."""
    return medium.links_per_cable > 1 and not plant_of(medium)


def _agrees(connection: Connection, medium: Medium, others: Media) -> bool:
    """A stage has one kind of medium, beside the splitters that some links need, and one transceiver for like cages."""
    for its, other in others.items():
        needs_splitter = connection.stage != "node_leaf" and (is_splitter(medium) or is_splitter(other))
        if medium.kind != other.kind and not needs_splitter:
            return False
        is_like_below = (connection.lower_model, connection.lower) == (its.lower_model, its.lower)
        is_like_above = (connection.upper_model, connection.upper) == (its.upper_model, its.upper)
        if is_like_below and medium.lower_module != other.lower_module:
            return False
        if is_like_above and medium.upper_module != other.upper_module:
            return False
    return True
