"""What a family asks of a hall. Positions count rows, and racks along a row (slots).

The search's bounds rely on two rules: no route gets shorter when switch racks are added, and none is shorter than the
hall's ``least`` figures say.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from planner.hall.racks import Racks

Ints = NDArray[np.int64]
Metres = NDArray[np.float64]
# A row and a slot.
Spot = tuple[int, int]

IN_RACK_M = 2.0
# So many racks to each side are reached without going up to the tray.
NEAR_RACKS = 2


class Blocks(NamedTuple):
    """What is to be placed: groups of nodes, in pods. A group without racks for its leaves has them with its nodes."""

    nodes: int
    nodes_per_group: int
    groups_per_pod: int
    # For each group and each pod. Leaves ``beside_spines`` are in the spines' racks.
    leaf_racks: int
    spine_racks: int
    beside_spines: bool


class PodSpots(NamedTuple):
    """From the pod's corner: the rack of each node, the racks of each group's leaves, and those of the spines."""

    nodes: list[Spot]
    leaves: list[list[Spot]]
    spines: list[Spot]


class Pod(Protocol):
    def __hash__(self) -> int: ...

    @property
    def node_routes(self) -> Metres:
        """From each node to its leaves."""

    @property
    def leaf_routes(self) -> Metres:
        """From each group's leaves to the spines."""

    def spots(self) -> PodSpots: ...


class Siting(Protocol):
    """Where some blocks stand. Equal sitings hash alike, so that what is worked out from one can be kept."""

    def __hash__(self) -> int: ...

    @property
    def pods(self) -> Sequence[tuple[Pod, int]]:
        """In order, each with how many in a row are alike."""

    def spine_routes(self, core_racks: int) -> Metres:
        """From each pod's spines to the cores."""

    def manager_route(self, at_first_group: bool) -> float: ...

    def corners(self, core_racks: int) -> list[Spot]:
        """Of each pod."""

    def core_spots(self, core_racks: int) -> list[Spot]: ...

    def manager_spot(self, at_first_group: bool, core_racks: int) -> Spot: ...


class Hall(Protocol):
    racks: Racks
    # The least route that goes up to the tray, and the least from a spine to a core.
    least_far_m: float
    least_core_m: float

    def least_across(self, racks: int) -> float:
        """The least route from one end of a block of so many racks to the other."""

    def place(self, blocks: Blocks) -> Siting: ...
