"""The other networks in the buyer's own hall: they keep out of each other's positions, and their cables reach."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from planner.inputs.scenario.floor import Spot
from planner.results.network import is_new, is_of
from planner.results.plan import Plan
from planner.wiring.inventory import Inventory
from planner.wiring.named_fabric import NamedFabric
from planner.wiring.route_lengths import RouteLengths

_NO_PLACE = -1, -1


def check_shared_hall(plan: Plan) -> Iterator[str]:
    if not (plan.scenario.has_own_hall and plan.scenario.networks):
        return
    fabrics = Inventory(plan).fabrics
    for site, room in plan.scenario.rooms.items():
        if room.is_own_hall:
            yield from _check_one_hall(plan, [fabric for fabric in fabrics if fabric.design.site == site])


def _check_one_hall(plan: Plan, fabrics: list[NamedFabric]) -> Iterator[str]:
    """The site's back end comes first."""
    taken = Counter((rack.row, rack.slot) for fabric in fabrics for rack in fabric.view.layout.racks if rack.row >= 0)
    if max(taken.values(), default=0) > 1:
        site = fabrics[0].design.site
        yield f"{site + ': ' if site else ''}the racks of two networks are in one place"
    spots: dict[str, Spot] = {}
    for fabric in fabrics:
        existing = fabric.network.devices.loc[list(fabric.existing_devices), ["rack_name", "row", "slot"]]
        spots |= {name: (row, slot) for name, row, slot in existing.to_numpy().tolist() if name and row >= 0}
        for name, rack in zip(fabric.rack_names, fabric.view.layout.racks, strict=True):
            if name and rack.row >= 0:
                spots[name] = rack.row, rack.slot
    for fabric in fabrics[1:]:
        yield from _check_host_cables(plan, fabric, spots)


def _check_host_cables(plan: Plan, fabric: NamedFabric, spots: dict[str, Spot]) -> Iterator[str]:
    """Checks the hosts' cables. Only the ends are taken from the cable list, whose routes are checked as well."""
    links = fabric.links[is_of(fabric.links, "node_leaf") & is_new(fabric.links)]
    places = np.array([spots.get(rack, _NO_PLACE) for rack in fabric.devices["rack"].tolist()]).T
    hosts, leaves = places[:, links["a_device"]], places[:, links["b_device"]]
    routes = RouteLengths(plan.scenario.rooms[fabric.design.site]).between(hosts, leaves)
    routes[hosts[0] < 0] = plan.scenario.networks[fabric.design.network].node_route
    cables = links["cable"].to_numpy()
    for number in np.unique(cables).tolist():
        cable = plan.parts.cables[fabric.network.part_ids[number]]
        if cable.length_m < (longest := routes[cables == number].max()):
            yield f"{fabric.design.name}: {cable.id} is too short for a route of {longest:g} m"
    if (np.abs(routes - links["route_m"].to_numpy()) > 1e-6).any():
        yield f"{fabric.design.name}: the cable list has a route that is not the one between its racks"
