"""An extension's new racks: where they go in the buyer's own hall, and which are bought."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from planner.costing.lots import Lot
from planner.counting import at_least, ceil_div
from planner.families.clos.room import FEEDS
from planner.families.extension.rows import Bay, Switches, filled_racks
from planner.hall.interface import row_and_slot, spot_at
from planner.hall.leftover import Leftover
from planner.hall.measured import MeasuredHall
from planner.hall.own import OwnHall
from planner.hall.racks import Racks
from planner.inputs.catalog.parts import Fitting, Switch
from planner.inputs.catalog.tables import Catalog
from planner.inputs.scenario.schema import Placement
from planner.results.link_inventory import Unit
from planner.results.views import housing_of

# Until they take their positions, another network's hosts and switches are in these rows.
_HOSTS, _SWITCHES = -2, -3
# The positions that leaves take if they are placed away from their nodes.
_ROLE_OF_LEAVES = {"beside-spines": "spine", "network-racks": "network"}


def spots_of(devices: Sequence[Unit]) -> dict[int, int]:
    """The positions of the devices that have one, by the devices' numbers."""
    return {number: spot_at(device.row, device.slot) for number, device in enumerate(devices) if device.row >= 0}


def racks_and_pdus(new: Sequence[Unit], rack: Fitting, pdu: Fitting, catalog: Catalog) -> Counter[Lot]:
    """What is bought for the new racks that hold no nodes."""
    of_nodes = {(device.row, device.slot) for device in new if device.role == "node"}
    chips = Counter((device.row, device.slot, device.role, device.model) for device in new)
    watts = defaultdict[tuple[int, int], float](float)
    for (row, slot, _, model), count in chips.items():
        if (row, slot) not in of_nodes:
            housing = housing_of(catalog, model)
            watts[row, slot] += ceil_div(count, housing.devices) * housing.watts
    pdus = sum(max(1, at_least(drawn / 1000 / pdu.kva)) for drawn in watts.values())
    return Counter({Lot(rack.id): len(watts), Lot(pdu.id): FEEDS * pdus})


def off_the_floor(
    hall: MeasuredHall, devices: Sequence[Unit], first_new: int, catalog: Catalog
) -> dict[tuple[int, int], list[int]] | None:
    """Another network's new devices by row and slot, or ``None`` if a switch fits no rack.

    Its switches fill one rack after another. Those racks take what the back end leaves of the hall.
    """
    racks = defaultdict[tuple[int, int], list[int]](list)
    by_kind = defaultdict[tuple[str, str], list[int]](list)
    for number in range(first_new, len(devices)):
        by_kind[devices[number].role, devices[number].model].append(number)
    slot = 0
    held: list[tuple[Switch, int]] = []
    for (role, model), numbers in by_kind.items():
        if role == "node":
            racks[_HOSTS, 0] += numbers
            continue
        switch = catalog.switches[model]
        if not hall.fills[0].room_for(switch):
            return None
        for chips in filled_racks(numbers, switch.chips):
            if hall.fills[0].fewest_for([*held, (switch, 1)]) > 1:
                slot, held = slot + 1, []
            held.append((switch, 1))
            racks[_SWITCHES, slot] += chips
    return racks


def in_hall(
    hall: OwnHall,
    groups: Sequence[Bay],
    switches: Sequence[Switches],
    devices: Sequence[Unit],
    links: Iterable[tuple[int, int]],
    catalog: Catalog,
    placement: Placement,
) -> dict[tuple[int, int], list[int]] | None:
    """The new devices by row and slot, or ``None`` if the hall lacks the positions.

    New groups have their positions already. The other racks of the ``groups`` come next, then the ``switches`` in their
    order, and the fabric manager last.
    """
    racks = {spot: rack for bay in groups for spot, rack in zip(bay.spots, bay.racks, strict=False)}
    spots = spots_of(devices) | {device: spot for spot, rack in racks.items() for device in rack}
    left = Leftover(hall, set(spots.values()))
    peers = defaultdict[int, set[int]](set)
    for lower, upper in links:
        peers[lower].add(upper)
        peers[upper].add(lower)

    def role_of(device: int) -> str:
        role = devices[device].role
        return _ROLE_OF_LEAVES.get(placement, role) if role == "leaf" else role

    def in_pod(role: str, pod: int) -> set[int]:
        return {spot for device, spot in spots.items() if (devices[device].role, devices[device].pod) == (role, pod)}

    def place(rack: list[int]) -> bool:
        first = devices[rack[0]]
        if first.role == "leaf" and placement == "beside-spines":
            # A pod that has no spines yet gets them in the middle of its nodes.
            near = in_pod("spine", first.pod) or in_pod("node", first.pod)
        else:
            near = {spots[peer] for device in rack for peer in peers[device] if peer in spots}
        housing = housing_of(catalog, first.model)
        spot = left.take(role_of(rack[0]), ceil_div(len(rack), housing.devices) * housing.watts, near)
        if spot is not None:
            racks[spot] = rack
            spots.update(dict.fromkeys(rack, spot))
        return spot is not None

    unplaced = [rack for bay in groups for rack in bay.racks[len(bay.spots) :]]
    of_managers = [rack for rack in unplaced if devices[rack[0]].role == "manager"]
    if not all(place(rack) for rack in unplaced if rack not in of_managers):
        return None
    for batch in switches:
        watts = min(left.most_watts(role_of(batch.sets[0][0])), hall.racks.switch_watts)
        filled = batch.racked(Racks(hall.site, hall.system, watts / 1000))
        if not (filled and all(map(place, filled))):
            return None
    if not (all(map(place, of_managers)) and left.has_room_for_other_networks()):
        return None
    return {row_and_slot(spot): rack for spot, rack in racks.items()}
