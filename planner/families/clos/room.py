"""Where a Clos may have its leaves, and an early test of whether it can fit the hall at all."""

import math
from functools import cache

from planner.counting import at_least, ceil_div
from planner.families.clos.shape import Clos
from planner.hall.interface import Hall
from planner.hardware.links import Access, LinkType
from planner.hardware.offered import Hardware
from planner.inputs.catalog.parts import nameplate_watts
from planner.inputs.scenario.schema import Placement

# Either of two feeds must carry a rack.
FEEDS = 2


def placements_for(access: Access, tiers: int, hardware: Hardware, hall: Hall) -> list[Placement]:
    """The possible placements of the leaves.

    Under structured cabling, node links pass trunks unless they stay in their rack.
    """
    is_structured = "node_leaf" in hardware.spec.room.cabling.structured
    return [
        placement
        for placement in hall.placements(tiers)
        if hardware.rules.leaf_placement in (None, placement)
        and access.link_type.is_trunked == (is_structured and placement != "top-of-rack")
    ]


class RackCounts:
    """The fewest racks that the switches of a partial shape can take."""

    def __init__(self, hardware: Hardware, hall: Hall) -> None:
        self._hardware, self._rules, self._hall = hardware, hardware.rules, hall
        self._in_a_rack, self._of_cores = cache(self._most_gbps), cache(self._most_gbps_of_cores)
        self._above = cache(self._least_above)

    def _most_gbps(self, link_type: LinkType) -> int:
        return self._hall.racks.room_for(link_type.switch) * max(
            mode.ports * mode.gbps for mode in link_type.switch.port_modes
        )

    def _most_gbps_of_cores(self, spine: LinkType) -> int:
        return max(map(self._in_a_rack, self._hardware.uplinks(spine, "core")), default=1)

    def of_cores(self, spine: LinkType) -> int:
        spec, rules = self._hardware.spec, self._rules
        gbps = spec.nodes * spec.node_gbps / rules.max_oversubscription / rules.max_core_oversubscription
        return max(1, at_least(gbps / self._of_cores(spine)))

    def _least_above(self, gbps: float, tiers: int, spines: tuple[LinkType, ...]) -> tuple[int, int]:
        """The racks of spines and of cores, for so much bandwidth from the nodes."""
        if not spines:
            return 0, 0
        to_spines = gbps / self._rules.max_oversubscription
        to_cores = to_spines / self._rules.max_core_oversubscription * (tiers == 3)
        of_spines = max(tiers - 1, at_least((to_spines + to_cores) / max(map(self._in_a_rack, spines))))
        return of_spines, at_least(to_cores / max(map(self._of_cores, spines))) if to_cores else 0

    def least_bought(self, shape: Clos, leaves: int, spines: int) -> dict[str, int]:
        """The fewest racks and PDUs that are bought for so many chassis of leaves and of spines."""
        if self._hardware.rack_and_pdu is None:
            return {}
        rack, pdu = self._hardware.rack_and_pdu
        chassis = []
        if shape.placement != "top-of-rack":
            chassis.append((shape.leaf.switch, leaves))
        if shape.spine:
            chassis.append((shape.spine.switch, spines))
        racks = self._hall.racks.fewest_for(chassis)
        kw = sum(count * nameplate_watts(switch) for switch, count in chassis) / 1000
        return {rack.id: racks, pdu.id: FEEDS * max(racks, math.ceil(kw / pdu.kva - 1e-6))}

    def may_fit(self, shape: Clos, largest: int, spines: list[LinkType]) -> bool:
        """Whether a design may fit, for groups up to some size, under any of these spines."""
        if not self._hall.has_walls:
            return True
        hall, groups = self._hall, ceil_div(shape.nodes, largest)
        gbps = shape.nodes * shape.rails * shape.planes * shape.leaf.gbps
        of_spines, of_cores = self._above(gbps, shape.tiers, tuple(spines))
        if shape.placement == "beside-spines":
            # In each pod, one rack may hold both leaves and spines.
            of_leaves = hall.racks.racks_for(shape.leaf.switch, shape.leaf_chassis(groups))
            return hall.may_hold(
                0, of_cores + (max(of_leaves, of_spines) if shape.tiers == 3 else of_leaves + of_spines - 1)
            )
        of_leaves = groups * hall.racks.racks_for(shape.leaf.switch, shape.leaf_chassis(1))
        among_nodes, beside = (of_leaves * (shape.placement == each) for each in ("middle-of-group", "network-racks"))
        return hall.may_hold(among_nodes, beside + of_spines + of_cores)
