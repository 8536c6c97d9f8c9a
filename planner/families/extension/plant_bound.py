"""A lower bound on the trunks, panels and patch cords that one stage of a racked design adds."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cached_property

from planner.costing.bounds import PriceBounds
from planner.costing.lots import Lot
from planner.costing.metrics import NOTHING, Vector
from planner.counting import at_least
from planner.families.extension.connections import Connection, Media, least, least_plant_rate, plant_of
from planner.families.extension.frame import Frame, Wanted
from planner.hardware.plant import Trunking
from planner.results.link_inventory import Stage


class PlantBound:
    """No existing trunk ends in a new rack, so each pair of racks with a new one needs whole trunks of its own."""

    def __init__(self, frame: Frame, stage: Stage, prices: PriceBounds) -> None:
        self._frame = frame
        self._wanted = frame.wanted[stage]
        self._prices = prices
        self._first_new = len(frame.shape.ground.standing.devices)
        self._from_new_racks = Counter(link.connection for link in self._wanted if link.lower >= self._first_new)

    def of(self, media: Media) -> Vector:
        plants = {connection: plant for connection, medium in media.items() if (plant := plant_of(medium))}
        bound = NOTHING
        # A trunk into a shuffle may end in the rack of another link's switch, so those are counted link by link.
        if plants and not any(plant.shuffling for plant in plants.values()):
            for (connection, links, route_m, new_racks), pairs in self._pairs.items():
                if (plant := plants.get(connection)) and plant.trunking:
                    bound = bound + pairs * self._trunks(
                        plant.trunking, links / plant.links_per_cord, route_m, new_racks
                    )
            plants = {connection: replace(plant, trunking=None) for connection, plant in plants.items()}
        for connection, links in self._from_new_racks.items():
            bound = bound + links * least_plant_rate(self._prices, plants.get(connection), is_all_new=False)
        return bound

    @cached_property
    def _pairs(self) -> Counter[tuple[Connection, int, float, int]]:
        """Counts the pairs of racks by their kind of link, their links, their route and how many of the two are new."""
        rack_of = self._frame.rack_of
        by_racks = defaultdict[tuple[int, int], list[Wanted]](list)
        for link in self._wanted:
            by_racks[rack_of[link.lower], rack_of[link.upper]].append(link)
        pairs = Counter[tuple[Connection, int, float, int]]()
        for racks, links in by_racks.items():
            new_racks = sum(rack >= self._first_new for rack in racks)
            # Links of a second kind may take the spare legs of the first.
            if new_racks and all(link.connection == links[0].connection for link in links):
                pairs[links[0].connection, len(links), links[0].route_m, new_racks] += 1
        return pairs

    def _trunks(self, trunking: Trunking, cords: float, route_m: float, new_racks: int) -> Vector:
        """The trunks between two racks, with their panels in those that are new."""
        rate = self._prices.rate
        trunk = least(rate(Lot(part)) for length, part in trunking.stock if length >= route_m)
        panel = rate(Lot(trunking.panel.id)) + rate(Lot(trunking.enclosure.id)) / trunking.enclosure.slots
        trunks = at_least(cords * (1 + trunking.spare) / trunking.legs)
        return trunks * (trunk + panel * new_racks * trunking.legs / trunking.panel.ports)
