"""Whether a single switch can become a leaf with the hosts that it has."""

from planner.hardware.media import uplink_cages
from planner.inputs.catalog.parts import Switch
from planner.inputs.scenario.schema import Fabric


def has_room_for_uplinks(switch: Switch, free_cages: int, downlinks: int, gbps: int, rules: Fabric) -> bool:
    """Whether, in some port mode, its free cages hold the uplinks that so many links of ``gbps`` call for."""
    for mode, cage in zip(switch.uplink_modes or switch.port_modes, uplink_cages(switch), strict=True):
        is_faster = cage.gbps > gbps and mode not in switch.unconfirmed_modes
        if (cage.gbps == gbps or is_faster) and rules.uplink_speed in (None, cage.gbps):
            uplinks = (switch.uplink_cages or free_cages) * cage.links
            carried_gbps = uplinks * cage.gbps * rules.max_oversubscription
            if free_cages >= 0 and uplinks >= rules.fewest_spines and downlinks * gbps <= carried_gbps + 1e-6:
                return True
    return False
