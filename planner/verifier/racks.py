"""Racks: each has its own place, and holds no more height or power than the site allows."""

from collections.abc import Iterator

import numpy as np

from planner.results.views import FabricView
from planner.results.wiring import ROLES, Wiring


def check_racks(view: FabricView, wiring: Wiring) -> Iterator[str]:
    design, layout, site, racks = view.design, view.layout, view.spec.room, wiring.racks
    if racks.duplicated(["row", "slot"]).any():
        yield "two racks stand in one place"
    for tier in design.switches.values():
        if view.parts.switches[tier.model].cooling == "liquid" and not site.liquid_cooling:
            yield f"{tier.model} needs liquid cooling, which the site lacks"
    units, watts = np.zeros((2, len(racks)))
    for role, column in ROLES.items():
        if racks[column].any():
            housing = view.housing(role)
            housings = np.ceil(racks[column].to_numpy() / housing.devices)
            units, watts = units + housings * housing.height, watts + housings * housing.watts
    if units.max() > site.rack_units:
        yield f"rack {layout.racks[units.argmax()].name} holds {units.max():g}U"
    if watts.max() > (site.rack_power or 0) * 1000 + 0.01:
        yield f"rack {layout.racks[watts.argmax()].name} draws {watts.max() / 1000:g} kW"
