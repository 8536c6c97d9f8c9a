"""Which cables and modules can join two cages, judged by catalog attributes alone."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from planner.inputs.catalog.parts import Cable, Module, Nic, Part, PortMode, Switch
from planner.inputs.catalog.tables import Catalog
from planner.inputs.scenario.schema import Fabric


class Cage(NamedTuple):
    """One cage, or one co-packaged connector, in one port mode."""

    technology: str
    takes: tuple[str, ...]
    links: int
    gbps: int
    lane_gbps: int
    linear: bool = False
    max_w: float | None = None
    built_in_optic: str = ""
    built_in_reach_m: float = 0.0
    # A legacy or announced switch that a scenario names brings the parts of its own status.
    brings: str = "current"

    def can_cool(self, watts: float | None) -> bool:
        return self.max_w is None or (watts or 0.0) <= self.max_w

    def __str__(self) -> str:
        optic = f" {self.built_in_optic}" if self.built_in_optic else ""
        return f"{self.links} x {self.gbps}G on {self.lane_gbps}G lanes ({' or '.join(self.takes)}{optic})"


def switch_cage(switch: Switch, mode: PortMode) -> Cage:
    built_in = switch.optics == "co-packaged"
    return Cage(
        switch.technology,
        switch.cage_takes,
        mode.ports // switch.cages,
        mode.gbps,
        mode.lane_gbps or 0,
        switch.linear_optics,
        switch.cage_max_w,
        switch.optic if built_in else "",
        (switch.optic_reach_m or 0.0) if built_in else 0.0,
        switch.status,
    )


def uplink_cages(switch: Switch) -> list[Cage]:
    """A cage in each mode that the switch's uplinks can have."""
    if not switch.uplink_cages:
        return [switch_cage(switch, mode) for mode in switch.port_modes]
    return [
        switch_cage(switch, mode)._replace(
            takes=switch.uplink_takes, links=mode.ports // switch.uplink_cages, built_in_optic="", built_in_reach_m=0.0
        )
        for mode in switch.uplink_modes
    ]


def nic_cage(nic: Nic, technology: str, mode: PortMode, nics_per_cage: int = 1) -> Cage:
    links = max(1, mode.ports // nic.cages) * nics_per_cage
    return Cage(technology, nic.cage_takes, links, mode.gbps, mode.lane_gbps or 0, nic.linear_optics)


@dataclass(frozen=True)
class Medium:
    """One way to make the links of a stage. End A of a splitter is in the upper switch."""

    kind: str
    upper_module: str | None
    lower_module: str | None
    family: str
    stock: tuple[tuple[float, str], ...]
    links_per_cable: int
    # Links that share a plug at both ends, and so must join the same two devices.
    bundle: int

    def cable_for(self, route_m: float) -> str | None:
        """The next stock length that is not shorter than the route, if it is within reach."""
        return next((cable for length, cable in self.stock if length >= route_m), None)


class _OpticalEnd(NamedTuple):
    module: str | None
    signal: tuple[str, str, int]
    connector: str
    links_per_connector: int
    reach_m: float
    linear: bool


class MediaFinder:
    def __init__(self, catalog: Catalog, fabric: Fabric, can_buy: Callable[[Part], bool]) -> None:
        self._fabric = fabric
        self._protocols = {name: technology.link_protocol for name, technology in catalog.technologies.items()}
        self._modules = [module for module in catalog.modules.values() if can_buy(module)]
        self._families: dict[str, list[Cable]] = defaultdict(list)
        for cable in sorted(catalog.cables.values(), key=lambda cable: (cable.length_m, cable.id)):
            if can_buy(cable):
                self._families[cable.family].append(cable)
        self.between = cache(self._between)

    def _between(self, lower: Cage, upper: Cage) -> tuple[Medium, ...]:
        if (lower.technology, lower.gbps) != (upper.technology, upper.gbps):
            return ()
        statuses = {"current", *self._fabric.include, lower.brings, upper.brings}
        media = [*self._direct(lower, upper, statuses), *self._optical(lower, upper, statuses)]
        media.sort(key=lambda medium: (medium.family, medium.upper_module or "", medium.lower_module or ""))
        return tuple(medium for medium in media if medium.kind in self._fabric.media)

    def _stock(self, family: str, technology: str, statuses: set[str]) -> list[Cable]:
        protocol = self._protocols[technology]
        return [cable for cable in self._families[family] if cable.status in statuses and protocol in cable.protocols]

    def _direct(self, lower: Cage, upper: Cage, statuses: set[str]) -> Iterator[Medium]:
        if lower.built_in_optic or upper.built_in_optic or lower.lane_gbps != upper.lane_gbps:
            return
        for family, (first, *_) in self._families.items():
            rates_match = first.lane_gbps == upper.lane_gbps and first.gbps == upper.links * upper.gbps
            if first.is_fibre or not rates_match or upper.links != first.legs * lower.links:
                continue
            cables = self._stock(family, upper.technology, statuses)
            if stock := tuple((cable.length_m, cable.id) for cable in cables if _plugs_in(cable, lower, upper)):
                yield Medium(first.kind, None, None, family, stock, upper.links, lower.links)

    def _optical(self, lower: Cage, upper: Cage, statuses: set[str]) -> Iterator[Medium]:
        lower_ends = list(self._optical_ends(lower, statuses))
        for top in self._optical_ends(upper, statuses):
            for bottom in lower_ends:
                linear = top.linear or bottom.linear
                if top.signal == bottom.signal and (not linear or (lower.linear and upper.linear)):
                    yield from self._fibres(bottom, top, upper.technology, statuses)

    def _fibres(self, bottom: _OpticalEnd, top: _OpticalEnd, technology: str, statuses: set[str]) -> Iterator[Medium]:
        reach = min(top.reach_m, bottom.reach_m)
        for family, (first, *_) in self._families.items():
            if first.kind != top.signal[0] or top.links_per_connector != first.legs * bottom.links_per_connector:
                continue
            ends = first.end_a, first.end_b
            if ends != (top.connector, bottom.connector) and (
                first.legs > 1 or ends != (bottom.connector, top.connector)
            ):
                continue
            cables = self._stock(family, technology, statuses)
            if stock := tuple((cable.length_m, cable.id) for cable in cables if cable.length_m <= reach):
                kind = "linear" if top.linear or bottom.linear else first.kind
                links = top.links_per_connector
                yield Medium(kind, top.module, bottom.module, family, stock, links, bottom.links_per_connector)

    def _optical_ends(self, cage: Cage, statuses: set[str]) -> Iterator[_OpticalEnd]:
        if cage.built_in_optic:
            signal = "single-mode", cage.built_in_optic, cage.lane_gbps
            yield _OpticalEnd(None, signal, cage.takes[0], cage.links, cage.built_in_reach_m, linear=False)
            return
        for module in self._modules:
            if (
                module.status in statuses
                and self._protocols[cage.technology] in module.protocols
                and _module_fits(module, cage)
            ):
                signal = module.fibre, module.optic, module.optical_lane_gbps
                links = cage.links // module.connectors
                yield _OpticalEnd(module.id, signal, module.connector, links, module.reach_m, module.linear)


def _module_fits(module: Module, cage: Cage) -> bool:
    return (
        module.form_factor in cage.takes
        and module.host_lane_gbps == cage.lane_gbps
        and (cage.links, cage.gbps, None) in module.port_modes
        and cage.links % module.connectors == 0
        and cage.can_cool(module.max_w or module.typical_w)
    )


def _plugs_in(cable: Cable, lower: Cage, upper: Cage) -> bool:
    def fits(a: Cage, b: Cage) -> bool:
        ends_fit = cable.end_a in a.takes and cable.end_b in b.takes
        return ends_fit and a.can_cool(cable.end_a_w) and b.can_cool(cable.end_b_w)

    return fits(upper, lower) or (cable.legs == 1 and fits(lower, upper))
