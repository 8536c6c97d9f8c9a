"""What the failure of one leaf or one spine does to the tier below it."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from planner.inputs.catalog.tables import Catalog
from planner.results.design import Design, Outage
from planner.results.link_inventory import Stage, Unit
from planner.results.network import Ints, Network, is_new, is_of

# A device's model, and then all else that the chips of one chassis have in common.
_Seat = tuple[str, *tuple[object, ...]]


def with_outages(network: Network) -> Design:
    """The network's design, with the worst failure of a leaf and of a spine."""
    devices = network.devices
    columns = [devices[name].tolist() for name in ("model", "role", "rack_name", "row", "slot")]
    seats = zip(*columns, is_new(devices).tolist(), strict=True)
    chassis = np.array(_first_chips(seats, network.view.parts))
    leaf = _worst_outage(network, chassis, "node_leaf")
    spine = _worst_outage(network, chassis, "leaf_spine")
    return network.view.design.model_copy(update={"leaf_failure": leaf, "spine_failure": spine})


def chassis_by_device(devices: Iterable[Unit], standing_devices: int, catalog: Catalog) -> list[int]:
    """For each device, the first chip of its chassis."""
    seats = (
        (device.model, device.role, device.rack, device.row, device.slot, number >= standing_devices)
        for number, device in enumerate(devices)
    )
    return _first_chips(seats, catalog)


def _first_chips(seats: Iterable[_Seat], catalog: Catalog) -> list[int]:
    """Chips of one model and tier fill a rack's chassis in order."""
    racked = defaultdict[_Seat, list[int]](list)
    first_chips = []
    for number, seat in enumerate(seats):
        switch = catalog.switches.get(seat[0])
        neighbours = racked[seat]
        place = len(neighbours) % switch.chips if switch else 0
        neighbours.append(number)
        first_chips.append(neighbours[-1 - place])
    return first_chips


def _worst_outage(network: Network, chassis: Ints, stage: Stage) -> Outage | None:
    """The failure that cuts off the most devices, then leaves one the least bandwidth, then reaches the most."""
    of_stage = is_of(network.links, stage)
    if not of_stage.any():
        return None
    lower, upper, gbps = (network.links[name].to_numpy()[of_stage] for name in ("a_device", "b_device", "gbps"))
    links_of = np.bincount(lower)
    gbps_of = np.bincount(lower, gbps)

    # There is a loss for each chassis and each device that has links to it, in the order of the chassis.
    loss_of_link, pairs = pd.factorize(chassis[upper] * len(chassis) + lower, sort=True)
    failed, device = np.divmod(pairs, len(chassis))
    links_lost = np.bincount(loss_of_link)
    # A dump need not give speeds, and then the links are counted.
    share_lost = links_lost / links_of[device]
    np.divide(np.bincount(loss_of_link, gbps), gbps_of[device], out=share_lost, where=gbps_of[device] > 0)

    starts = np.flatnonzero(np.diff(failed, prepend=-1))
    affected = np.diff(starts, append=len(failed))
    cut_off = np.add.reduceat(links_lost == links_of[device], starts, dtype=np.int64)
    most_lost = np.maximum.reduceat(share_lost, starts)
    worst = np.lexsort((-affected, -most_lost, -cut_off))[0]
    hit_hardest = starts[worst] + share_lost[starts[worst] : starts[worst] + affected[worst]].argmax()
    return Outage(
        devices=int(np.count_nonzero(links_of)),
        affected=int(affected[worst]),
        cut_off=int(cut_off[worst]),
        links=int(links_of[device[hit_hardest]]),
        links_lost=int(links_lost[hit_hardest]),
        share_left=1 - float(most_lost[worst]),
    )
