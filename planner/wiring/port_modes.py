"""The port modes that a plan runs though nobody is known to run them."""

from collections.abc import Iterable

from planner.inputs.catalog.parts import PortMode, Switch
from planner.inputs.catalog.tables import Catalog
from planner.results.design import Design, Layout
from planner.wiring.link_counts import new_port_speeds


def unconfirmed_in(
    designs: Iterable[Design], layouts: Iterable[Layout], catalog: Catalog
) -> list[tuple[Switch, PortMode]]:
    """Each switch that new links need in an unconfirmed port mode, with that mode."""
    found = []
    for model, gbps in sorted(new_port_speeds(designs, layouts)):
        if switch := catalog.switches.get(model):
            modes = {mode for mode in (*switch.port_modes, *switch.uplink_modes) if mode.gbps == gbps}
            if modes and modes <= set(switch.unconfirmed_modes):
                found.append((switch, max(modes)))
    return found
