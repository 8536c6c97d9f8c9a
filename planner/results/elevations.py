"""Where in its rack each device sits. Nodes fill a rack from the floor, and the network from the top."""

from collections.abc import Iterator
from typing import NamedTuple

from planner.results.views import FabricView
from planner.results.wiring import ROLES


class Mount(NamedTuple):
    """A thing that takes rack units, from ``unit`` upwards.

    An enclosure is a rack-scale system or a chassis of several chips. The plan counts its ``devices`` one by one.
    """

    role: str
    model: str
    unit: int
    height: int
    watts: float
    devices: int
    is_enclosure: bool


class RackLayout(NamedTuple):
    """The racks that hold the same things in the same units."""

    mounts: tuple[Mount, ...]
    racks: list[str]


def mounts_in(view: FabricView, counts: tuple[int, ...]) -> Iterator[Mount]:
    """``counts`` has a rack's devices of each role. They come in the order in which they are numbered."""
    floor, ceiling = 1, view.spec.room.rack_units + 1
    for role, count in zip(ROLES, counts, strict=True):
        if not count:
            continue
        model, height, watts, holds = view.housing(role)
        for first in range(0, count, holds):
            if role == "node":
                unit, floor = floor, floor + height
            else:
                unit = ceiling = ceiling - height
            yield Mount(role, model, unit, height, watts, min(holds, count - first), holds > 1)
