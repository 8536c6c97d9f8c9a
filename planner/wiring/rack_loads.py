"""What each rack of a finished fabric holds, in the terms of the limits on racks."""

import numpy as np
import pandas as pd

from planner.inputs.catalog.parts import COPPER
from planner.results.network import Ints, Network
from planner.results.views import housing_of


def _copper(network: Network) -> Ints:
    """A cable counts in the rack of its upper end, and each leg in the rack that it goes to, if that is another."""
    if network.links.empty:
        return np.zeros(len(network.racks), dtype=np.int64)
    cables, rack = network.view.parts.cables, network.devices["rack"].to_numpy()
    is_copper = np.array([part in cables and cables[part].kind in COPPER for part in (*network.part_ids, "")])
    links = network.links[is_copper[network.links["cable"]]]
    legs = links.drop_duplicates(["a_device", "a_cage"])
    lower, upper = rack[legs["a_device"]], rack[legs["b_device"]]
    ends = np.append(rack[links.drop_duplicates("label")["b_device"]], lower[lower != upper])
    return np.bincount(ends[ends >= 0], minlength=len(network.racks))


def rack_loads(network: Network) -> pd.DataFrame:
    """The racks, with their ``units``, nameplate ``watts``, ``chassis`` of switches and ``copper`` cables.

    Those of another network's hosts are left out, as they only stand for ports.
    """
    view, racks = network.view, network.racks
    units, watts, chassis = np.zeros((3, len(racks)))
    for model, held in network.devices[network.devices["rack"] >= 0].groupby("model")["rack"]:
        housing = housing_of(view.parts, str(model))
        # A chassis holds the chips of one tier.
        by_role = held.groupby(network.devices["role"])
        boxes = sum(np.ceil(np.bincount(own, minlength=len(racks)) / housing.devices) for _, own in by_role)
        units, watts = units + boxes * housing.height, watts + boxes * housing.watts
        chassis += boxes * (model in view.parts.switches)
    housings = view.layout.housings(view.parts)
    numbers = {(rack.row, rack.slot): number for number, rack in enumerate(view.layout.racks)} if housings else {}
    for housed in (housed for housed in housings if housed[:2] in numbers):
        units[numbers[housed.row, housed.slot]] += housed.inside * view.parts.fittings[housed.part].rack_units
    loads = racks.assign(units=units, watts=watts, chassis=chassis, copper=_copper(network))
    return loads if view.design.is_back_end else loads[loads["chassis"] + loads["managers"] > 0]
