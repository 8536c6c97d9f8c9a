"""How a switch's cages are split for links of one speed."""

from collections.abc import Iterable, Mapping, Sequence

from planner.hardware.media import Cage, switch_cage, uplink_cages
from planner.inputs.catalog.parts import Switch
from planner.inputs.catalog.tables import Catalog
from planner.results.link_inventory import Link, Stage, Unit

_BETWEEN_SWITCHES = "leaf_spine", "spine_core", "leaf_leaf"


def links_in_cage(switch: Switch, gbps: int) -> int:
    """The most links of that speed that any cage of the switch holds. Bounds rely on it."""
    usual = [switch.links_per_cage(mode) for mode in switch.port_modes if mode.gbps == gbps]
    for_uplinks = [mode.ports // switch.uplink_cages for mode in switch.uplink_modes if mode.gbps == gbps]
    return max(usual + for_uplinks, default=0)


def _cages(switch: Switch, gbps: int, is_between_switches: bool) -> list[Cage]:
    """A cage in each mode of that speed, from the most links to the fewest."""
    cages = uplink_cages(switch) if is_between_switches else [switch_cage(switch, mode) for mode in switch.port_modes]
    fitting = (cage for cage in cages if cage.gbps == gbps)
    return sorted(fitting, key=lambda cage: (cage.links / cage.step, cage.lane_gbps), reverse=True)


class CageModes:
    """The port mode of each switch at each speed.

    It is the one with the most ports, unless existing equipment has slower lanes. Beside HDR switches, for example, an
    NDR cage holds two links of 200G, and not four.

    ``lanes`` has those lane rates, by a speed and by whether the links join two switches.
    """

    def __init__(self, lanes: Mapping[tuple[int, bool], int] | None = None) -> None:
        self._lanes = lanes or {}
        self._known: dict[tuple[str, int, Stage], Cage | None] = {}
        self._known_ends: dict[tuple[str, str, int, Stage], tuple[Cage | None, Cage | None]] = {}

    def cage(self, switch: Switch, gbps: int | None, stage: Stage) -> Cage | None:
        key = switch.id, gbps or 0, stage
        if key not in self._known:
            is_between_switches = stage in _BETWEEN_SWITCHES
            cages = _cages(switch, gbps or 0, is_between_switches)
            lane_gbps = self._lanes.get((gbps or 0, is_between_switches))
            self._known[key] = min(cages, key=lambda cage: cage.lane_gbps != lane_gbps, default=None)
        return self._known[key]

    def links(self, switch: Switch, gbps: int | None, stage: Stage) -> int:
        """The links in one cage, or 0 if the switch lacks that speed."""
        return cage.links if (cage := self.cage(switch, gbps, stage)) else 0

    def step(self, switch: Switch, gbps: int | None, stage: Stage) -> int:
        """How far apart the cages are that a switch with such links can use."""
        return cage.step if (cage := self.cage(switch, gbps, stage)) else 1

    def ends(self, lower: Switch, upper: Switch, gbps: int, stage: Stage) -> tuple[Cage | None, Cage | None]:
        """The cages at both ends of a link. Two switches that both have faster lanes use those."""
        key = lower.id, upper.id, gbps, stage
        if key not in self._known_ends:
            self._known_ends[key] = self._ends(lower, upper, gbps, stage)
        return self._known_ends[key]

    def _ends(self, lower: Switch, upper: Switch, gbps: int, stage: Stage) -> tuple[Cage | None, Cage | None]:
        below, above = (self.cage(switch, gbps, stage) for switch in (lower, upper))
        if below and above:
            widest_below, widest_above = (_cages(switch, gbps, True)[0] for switch in (lower, upper))
            if widest_below.lane_gbps == widest_above.lane_gbps:
                return widest_below, widest_above
        return below, above

    def uplink_room(self, leaf: Switch, free_cages: int, step: int, gbps: int | None) -> int:
        """The uplinks that a leaf has room for beside its hosts, whose cages are ``step`` apart.

        It is below 0 if the hosts do not fit.
        """
        cage = self.cage(leaf, gbps, "leaf_spine")
        if free_cages < 0 or not cage or cage.step > step:
            return min(0, free_cages)
        return (leaf.uplink_cages or free_cages) * cage.links


def modes_beside(devices: Sequence[Unit], links: Iterable[Link], catalog: Catalog) -> CageModes:
    """The port modes that match the existing switches, and the parts that existing nodes are plugged in with."""
    rates = set[tuple[int, bool, int]]()
    for model in {device.model for device in devices} & catalog.switches.keys():
        switch = catalog.switches[model]
        for gbps in {cage.gbps for cage in uplink_cages(switch)}:
            rates.add((gbps, True, _cages(switch, gbps, True)[0].lane_gbps))
    for gbps, module, cable in {(link.gbps, link.b_module, link.cable) for link in links if link.stage == "node_leaf"}:
        if module:
            rates.add((gbps, False, catalog.modules[module].host_lane_gbps))
        elif cable and (lane_gbps := catalog.cables[cable].lane_gbps):
            rates.add((gbps, False, lane_gbps))
    # The slowest lanes come last, and win.
    return CageModes({(gbps, is_between): lane for gbps, is_between, lane in sorted(rates, reverse=True)})
