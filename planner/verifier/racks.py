"""Racks: each has its own place, and holds no more height or power than the site allows."""

from collections.abc import Iterator

import numpy as np

from planner.inputs.catalog.parts import nameplate_watts
from planner.results.views import FabricView
from planner.results.wiring import ROLES, Wiring


def check_racks(view: FabricView, wiring: Wiring) -> Iterator[str]:
    design, layout, site, racks = view.design, view.layout, view.spec.room, wiring.racks
    if racks.duplicated(["row", "slot"]).any():
        yield "two racks stand in one place"
    system = view.parts.systems[design.system]
    sold = np.ceil(racks["nodes"] / system.nodes_per_unit)
    units, watts = sold * system.rack_units, sold * system.max_kw * 1000
    for role, tier in design.switches.items():
        switch = view.parts.switches[tier.model]
        chassis = np.ceil(racks[ROLES[role]] / switch.chips)
        units, watts = units + chassis * switch.rack_units, watts + chassis * nameplate_watts(switch)
        if switch.cooling == "liquid" and not site.liquid_cooling:
            yield f"{switch.id} needs liquid cooling, which the site lacks"
    if manager := view.parts.managers.get(design.manager or ""):
        units, watts = (
            units + racks["managers"] * manager.rack_units,
            watts + racks["managers"] * nameplate_watts(manager),
        )
    if units.max() > site.rack_units:
        yield f"rack {layout.racks[units.argmax()].name} holds {units.max():g}U"
    if watts.max() > (site.rack_power or 0) * 1000 + 0.01:
        yield f"rack {layout.racks[watts.argmax()].name} draws {watts.max() / 1000:g} kW"
