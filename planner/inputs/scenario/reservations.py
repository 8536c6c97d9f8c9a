"""What another network is sized for beyond its settings. It follows from the designs, so each plan works it out."""

from collections.abc import Mapping, Sequence
from itertools import groupby, zip_longest
from typing import Annotated, Self

from planner.inputs.catalog.parts import Whole
from planner.inputs.fields import Frozen, Text, between
from planner.inputs.text import units


class DevicePorts(Frozen):
    site: Annotated[Text, "The site's name, if there are several"] = ""
    gpus: Annotated[Annotated[int, between(units.whole, 1, 1e9)], "The cluster's, in this phase"]
    ports: Annotated[Whole, "For all that is neither a node nor another host"]
    unused: Annotated[Whole, "Those of them that no device takes"] = 0


class ReservedRoom(Frozen):
    """What a network's racks take of the buyer's own hall, and how far its cables then run."""

    racks: Annotated[Whole, "The racks of switches and appliances"] = 1
    spine_racks: Annotated[Whole, "The racks that hold switches above the leaves"] = 0
    host_routes: Annotated[tuple[tuple[float, int], ...], "Metres to the leaves, for so many hosts in a row"] = ()
    uplink_route: Annotated[float, "Metres, the longest between switches"] = 0.0

    @property
    def routes(self) -> list[float]:
        """The metres for each host."""
        return [metres for metres, hosts in self.host_routes for _ in range(hosts)]

    def with_routes(self, routes: Sequence[float], uplink_route: float) -> Self:
        stretches = tuple((metres, len(list(own))) for metres, own in groupby(routes))
        return self.model_copy(update={"host_routes": stretches, "uplink_route": uplink_route})

    def at_least(self, needed: Self) -> Self:
        """The racks that are needed, with the longer of each two routes."""
        routes = list(map(max, zip_longest(self.routes, needed.routes, fillvalue=0.0)))
        return needed.with_routes(routes, max(self.uplink_route, needed.uplink_route))


# By site and network.
Rooms = dict[tuple[str, str], ReservedRoom]


class Reservation(Frozen):
    """One network's ports for the devices that it manages, and its racks and routes in the buyer's own hall."""

    device_ports: tuple[DevicePorts, ...] = ()
    standing_room: ReservedRoom | None = None
    # With several sites, that of each one that has its own hall.
    site_rooms: dict[str, ReservedRoom] = {}

    def room_at(self, site: str) -> ReservedRoom:
        return (self.site_rooms.get(site) if site else self.standing_room) or ReservedRoom()

    def device_ports_at(self, site: str, gpus: int) -> int:
        """A variant of the scenario, such as one without its phases, takes the nearest count that is large enough."""
        own = [each for each in self.device_ports if each.site == site]
        return next((each for each in own if each.gpus >= gpus), own[-1]).ports if own else 0


# By the name of the network.
Reservations = Mapping[str, Reservation]


def reservation_of(reservations: Reservations, network: str) -> Reservation:
    return reservations.get(network) or Reservation()
