"""What each switch's ports carry, and how many are left."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from planner.counting import at_most
from planner.inputs.catalog.parts import Switch
from planner.inputs.catalog.tables import Catalog
from planner.inputs.dumps.dump import DumpDevice, DumpEnd, DumpLink
from planner.surveying.groups import usual
from planner.surveying.ports import seat_of
from planner.surveying.structure import Structure

_LEVELS = {"leaf": 1, "spine": 2, "core": 3}


@dataclass
class SwitchLoad:
    """A switch's links by where they lead. ``hosts`` leaves out those at a management cage, which is no data port."""

    hosts: list[DumpLink] = field(default_factory=list)
    down: list[DumpLink] = field(default_factory=list)
    up: list[DumpLink] = field(default_factory=list)
    other: list[DumpLink] = field(default_factory=list)


def loads_of(structure: Structure, catalog: Catalog) -> dict[str, SwitchLoad]:
    levels = {key: _LEVELS.get(tier) for key, tier in structure.tiers.items()}
    loads = defaultdict[str, SwitchLoad](SwitchLoad)

    def is_management(end: DumpEnd, gbps: int) -> bool:
        switch = catalog.switches.get(structure.models.get(end.device, ""))
        seat = switch and switch.manager_mode and seat_of(end.port, structure.dump.devices[end.device], switch, gbps)
        return bool(seat and not seat[0])

    for link in structure.dump.links:
        a, b = link.a.device, link.b.device
        if a not in levels:
            loads[b].hosts += [link] * (not is_management(link.b, link.gbps or 0))
        elif (one := levels[a]) and (other := levels[b]) and one != other:
            loads[a if one < other else b].up.append(link)
            loads[b if one < other else a].down.append(link)
        else:
            loads[a].other.append(link)
            loads[b].other.append(link)
    return {key: loads[key] for key in levels}


def oversubscription(loads: Iterable[SwitchLoad]) -> float | None:
    """Down against up: in Gb/s or, where a speed is missing, in links."""
    down, up = Counter[int | None](), Counter[int | None]()
    for load in loads:
        down.update(link.gbps for link in (*load.hosts, *load.down))
        up.update(link.gbps for link in load.up)
    if not up:
        return None
    if not all([*down, *up]):
        return round(down.total() / up.total(), 3)
    below, above = (sum((gbps or 0) * links for gbps, links in side.items()) for side in (down, up))
    return round(below / above, 3)


def _speed_by_names(ports: Collection[str], device: DumpDevice, switch: Switch) -> int:
    """The speed of the least split cages that have room for all these ports, or 0 if there is none."""
    for mode in sorted(switch.port_modes, key=lambda mode: mode.ports):
        seats = [seat for port in ports if (seat := seat_of(port, device, switch, mode.gbps)) and seat[0]]
        if seats and len(set(seats)) == len(seats) and all(link < mode.ports // switch.cages for _, link in seats):
            return mode.gbps
    return 0


def unlinked_ports(load: SwitchLoad, device: DumpDevice, switch: Switch | None) -> int | None:
    """A switch's unlinked ports, at the speed that most of its links have. A faster link takes more of a cage.

    Where a file tells no speeds, the names of the ports show how the cages are split.
    """
    speeds = Counter[int]()
    for links in (load.hosts, load.down, load.up, load.other):
        ends = (end for link in links if not link.gbps for end in (link.a, link.b))
        untold = {end.port for end in ends if end.device == device.key}
        by_names = _speed_by_names(untold, device, switch) if untold and switch else 0
        speeds.update(link.gbps or by_names for link in links)
    if not switch:
        return None if device.ports is None else max(0, device.ports - speeds.total())
    if switch.uplink_cages:
        return max(0, switch.cages + switch.uplink_cages - speeds.total())
    cages, sizes = switch.cages // switch.chips, [(mode.gbps, mode.ports // switch.cages) for mode in switch.port_modes]
    shown = [(gbps, size) for gbps, size in sizes if size * cages <= (device.ports or size * cages)] or sizes

    def per_cage(gbps: int) -> int:
        return max((size for speed, size in shown if speed == gbps), default=min(size for _, size in shown))

    used = sum(links / per_cage(gbps) for gbps, links in speeds.items())
    return max(0, at_most((cages - used) * per_cage(usual(speeds.elements(), 0))))
