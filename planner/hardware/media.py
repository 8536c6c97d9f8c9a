"""Which cables and transceivers can join two cages, judged by catalog attributes alone."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from planner.hardware.support import Host, SupportRules
from planner.inputs.catalog.parts import Cable, Module, Nic, Part, PortMode, Reference, Switch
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
    host: Host = Host("")
    # 2 in a mode that leaves every other cage empty.
    step: int = 1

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
        switch.links_per_cage(mode),
        mode.gbps,
        mode.lane_gbps or 0,
        switch.linear_optics,
        switch.cage_max_w,
        switch.optic if built_in else "",
        (switch.optic_reach_m or 0.0) if built_in else 0.0,
        switch.status,
        Host(switch.vendor),
        switch.cage_step(mode),
    )


def management_cage(switch: Switch) -> Cage | None:
    if (mode := switch.manager_mode) is None:
        return None
    cage = Cage(switch.technology, (switch.manager_cage,), mode.ports, mode.gbps, mode.lane_gbps or 0)
    return cage._replace(brings=switch.status, host=Host(switch.vendor))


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
    host = Host(nic.vendor, is_nic=True)
    return Cage(technology, nic.cage_takes, links, mode.gbps, mode.lane_gbps or 0, nic.linear_optics, host=host)


class Light(NamedTuple):
    fibre: str
    optic: str
    lane_gbps: int
    connector: str
    reach_m: float


@dataclass(frozen=True)
class Medium:
    """One way to make the links of a stage. End A of a splitter is in the upper switch, unless it ``is_turned``."""

    kind: str
    upper_module: str | None
    lower_module: str | None
    family: str
    stock: tuple[tuple[float, str], ...]
    links_per_cable: int
    # Links that share a plug at both ends, and so must join the same two devices.
    bundle: int
    # Set for a fibre with one connector at each end, and alike: only that can pass a panel or a shuffle.
    light: "Light | None" = None
    # Where it does: how long its stock length and the patch cord at the upper end may be together.
    longest_m: float = math.inf
    is_turned: bool = False

    def cable_for(self, route_m: float) -> str | None:
        """The next stock length that is not shorter than the route, if it is within reach."""
        return next((cable for length, cable in self.stock if length >= route_m), None)

    def is_in(self, reference: Reference) -> bool:
        if self.kind in ("multimode", "single-mode", "linear"):
            return {self.upper_module, self.lower_module} <= {None, *reference.modules}
        return self.family in reference.cable_families


class _OpticalEnd(NamedTuple):
    module: str | None
    signal: tuple[str, str, int]
    connector: str
    links_per_connector: int
    reach_m: float
    linear: bool


class MediaFinder:
    def __init__(self, catalog: Catalog, fabric: Fabric, can_buy: Callable[[Part], bool]) -> None:
        self._fabric, self._support = fabric, SupportRules(catalog, fabric.support)
        self._protocols = {name: technology.link_protocol for name, technology in catalog.technologies.items()}
        self._modules: dict[int, list[Module]] = defaultdict(list)
        for module in filter(can_buy, catalog.modules.values()):
            self._modules[module.host_lane_gbps].append(module)
        # Families of fibre by their kind, and the others by their rate and lanes.
        self._families: dict[object, dict[str, list[Cable]]] = defaultdict(lambda: defaultdict(list))
        for cable in filter(can_buy, sorted(catalog.cables.values(), key=lambda cable: (cable.length_m, cable.id))):
            self._families[cable.kind if cable.is_fibre else (cable.gbps, cable.lane_gbps)][cable.family].append(cable)
        self.between, self._ends, self._fibres = cache(self._between), cache(self._find_ends), cache(self._find_fibres)

    def _between(self, lower: Cage, upper: Cage) -> tuple[Medium, ...]:
        if (lower.technology, lower.gbps) != (upper.technology, upper.gbps):
            return ()
        statuses = frozenset({"current", *self._fabric.include, lower.brings, upper.brings})
        media = [*self._direct(lower, upper, statuses), *self._optical(lower, upper, statuses)]
        media.sort(key=lambda medium: (medium.family, medium.upper_module or "", medium.lower_module or ""))
        return tuple(medium for medium in media if medium.kind in self._fabric.media)

    def turned(self, lower: Cage, upper: Cage) -> Iterator[Medium]:
        """The splitters whose one plug is in the lower cage, with a leg for each link."""
        for medium in self.between(upper, lower):
            if medium.links_per_cable > 1 and medium.bundle == 1:
                yield replace(
                    medium, lower_module=medium.upper_module, upper_module=medium.lower_module, is_turned=True
                )

    def _is_offered(self, part: Module | Cable, technology: str, statuses: frozenset[str]) -> bool:
        return part.status in statuses and self._protocols[technology] in part.protocols

    def _direct(self, lower: Cage, upper: Cage, statuses: frozenset[str]) -> Iterator[Medium]:
        if lower.built_in_optic or upper.built_in_optic or lower.lane_gbps != upper.lane_gbps:
            return
        takes = self._support.takes
        for family, cables in self._families[upper.links * upper.gbps, upper.lane_gbps].items():
            stock = tuple(
                (cable.length_m, cable.id)
                for cable in (cables if upper.links == cables[0].legs * lower.links else ())
                if self._is_offered(cable, upper.technology, statuses)
                and _plugs_in(cable, lower, upper)
                and takes(upper.host, cable, lower.host)
                and takes(lower.host, cable, upper.host)
            )
            if stock:
                yield Medium(cables[0].kind, None, None, family, stock, upper.links, lower.links)

    def _optical(self, lower: Cage, upper: Cage, statuses: frozenset[str]) -> Iterator[Medium]:
        for top in self._ends(upper, lower.host, statuses):
            for bottom in self._ends(lower, upper.host, statuses):
                linear = top.linear or bottom.linear
                if top.signal == bottom.signal and (not linear or (lower.linear and upper.linear)):
                    yield from self._fibres(bottom, top, upper.technology, statuses)

    def _find_fibres(
        self, bottom: _OpticalEnd, top: _OpticalEnd, technology: str, statuses: frozenset[str]
    ) -> list[Medium]:
        reach, links, media = min(top.reach_m, bottom.reach_m), top.links_per_connector, []
        for family, cables in self._families[top.signal[0]].items():
            first = cables[0]
            ends = [(first.end_a, first.end_b), *[(first.end_b, first.end_a)] * (first.legs == 1)]
            if links != first.legs * bottom.links_per_connector or (top.connector, bottom.connector) not in ends:
                continue
            offered = (cable for cable in cables if self._is_offered(cable, technology, statuses))
            if stock := tuple((cable.length_m, cable.id) for cable in offered if cable.length_m <= reach):
                kind = "linear" if top.linear or bottom.linear else first.kind
                is_straight = first.legs == 1 and first.end_a == first.end_b
                light = Light(*top.signal, top.connector, reach) if is_straight else None
                ends_of = top.module, bottom.module
                media.append(Medium(kind, *ends_of, family, stock, links, bottom.links_per_connector, light))
        return media

    def _find_ends(self, cage: Cage, far: Host, statuses: frozenset[str]) -> list[_OpticalEnd]:
        if cage.built_in_optic:
            signal = "single-mode", cage.built_in_optic, cage.lane_gbps
            return [_OpticalEnd(None, signal, cage.takes[0], cage.links, cage.built_in_reach_m, linear=False)]
        return [
            _OpticalEnd(
                module.id,
                (module.fibre, module.optic, module.optical_lane_gbps),
                module.connector,
                cage.links // module.connectors,
                module.reach_m,
                module.linear,
            )
            for module in self._modules[cage.lane_gbps]
            if _module_fits(module, cage)
            and self._is_offered(module, cage.technology, statuses)
            and self._support.takes(cage.host, module, far)
        ]


def _module_fits(module: Module, cage: Cage) -> bool:
    return (
        module.form_factor in cage.takes
        and (cage.links, cage.gbps, None) in module.port_modes
        and cage.links % module.connectors == 0
        and cage.can_cool(module.max_w or module.typical_w)
    )


def _plugs_in(cable: Cable, lower: Cage, upper: Cage) -> bool:
    def fits(a: Cage, b: Cage) -> bool:
        ends_fit = cable.end_a in a.takes and cable.end_b in b.takes
        return ends_fit and a.can_cool(cable.end_a_w) and b.can_cool(cable.end_b_w)

    return fits(upper, lower) or (cable.legs == 1 and fits(lower, upper))
