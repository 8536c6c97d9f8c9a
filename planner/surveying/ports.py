"""Where on a switch a port is, whatever the file calls it."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from planner.inputs.catalog.parts import PortMode, Switch
from planner.inputs.catalog.tables import load_catalog
from planner.inputs.dumps.dump import DumpDevice
from planner.wiring.port_names import port_name

Seat = tuple[int, int]
_OWN = re.compile(r"p(\d{1,4}|mgmt)s([1-9]\d{0,2})")
_NUMBER = re.compile(r"[1-9]\d{0,3}")


def seat_of(port: str, device: DumpDevice, switch: Switch, gbps: int) -> Seat | None:
    """The cage, from 1 or 0 for the management cage, and the link's place among those that it holds at that speed."""
    if seat := _own_seat(port):
        return seat if seat[0] <= switch.cages // switch.chips + switch.uplink_cages else None
    if _NUMBER.fullmatch(port):
        return _numbered(int(port), device, switch, gbps)
    return _seats_by_name(switch, gbps).get(port.casefold().removeprefix("ib"))


@lru_cache(maxsize=4096)
def _own_seat(port: str) -> Seat | None:
    """The seat of a port that has the planner's own name. A large fabric has each name thousands of times."""
    if not (own := _OWN.fullmatch(port)):
        return None
    return 0 if own[1] == "mgmt" else int(own[1]), int(own[2]) - 1


def _numbered(number: int, device: DumpDevice, switch: Switch, gbps: int) -> Seat | None:
    """A switch that is ready to split its ports numbers every half, whether or not that port is split."""
    cages, sizes = switch.cages // switch.chips, [mode.ports // switch.cages for mode in switch.port_modes]
    numbers = min((size for size in sizes if size * cages >= (device.ports or number)), default=max(sizes))
    cage, position = divmod(number - 1, numbers)
    if cage >= cages:
        position = number - 1 - cages * numbers
        return (0, position) if switch.manager_mode and position < switch.manager_mode.ports else None
    fitting = [
        size for size, mode in zip(sizes, switch.port_modes, strict=True) if mode.gbps == gbps and size <= numbers
    ]
    return cage + 1, position * max(fitting, default=numbers) // numbers


def _cages(switch: Switch) -> Iterator[tuple[range, tuple[PortMode, ...], int]]:
    own = switch.cages // switch.chips
    yield range(1, own + 1), switch.port_modes, switch.cages
    if switch.uplink_cages:
        yield range(own + 1, own + switch.uplink_cages + 1), switch.uplink_modes, switch.uplink_cages


@cache
def _seats_by_name(switch: Switch, gbps: int) -> dict[str, Seat]:
    """Every name that its systems could give. Those of a cage at this speed come first, and keep their seats."""
    namings = [row for row in load_catalog().namings.values() if row.covers(switch)]
    namings += [row.model_copy(update={"slot": ""}) for row in namings if row.slot]
    seats: dict[str, Seat] = {}
    for naming in namings:
        if naming.manager_port and switch.manager_mode:
            seats[naming.manager_port.casefold()] = 0, 0
        for cages, modes, count in _cages(switch):
            at_speed = [mode.ports * switch.cage_step(mode) // count for mode in modes if mode.gbps == gbps]
            for size in dict.fromkeys([*at_speed, *sorted(mode.ports // count for mode in modes), 1]):
                holds = size if size in at_speed else max(at_speed, default=size)
                for chip, cage, link in ((c, g, k) for c in range(switch.chips) for g in cages for k in range(size)):
                    if name := port_name(naming, switch, chip, cage, link, size):
                        seats.setdefault(name.casefold(), (cage, link * holds // size))
    return seats
