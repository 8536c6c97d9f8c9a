"""What a family asks of a hall.

The search's bounds rely on two rules: no route below the cores gets shorter when racks of spines are added, nor one to
the cores when racks of cores are; and none is shorter than the hall's ``least`` figures say. Blocks that do not fit the
hall have routes without end.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from planner.hall.racks import Racks
from planner.inputs.scenario.schema import Placement

Ints = NDArray[np.int64]
Metres = NDArray[np.float64]

IN_RACK_M = 2.0
# So many racks to each side are reached without going up to the tray.
NEAR_RACKS = 2
_SLOTS_IN_A_ROW = 2**24


def spot_at(row: Any, slot: Any) -> Any:
    """A rack's position as one number, or an array of them. Spots sort by row, then by slot."""
    return row * _SLOTS_IN_A_ROW + slot


def row_and_slot(spot: Any) -> tuple[Any, Any]:
    # A slot may be a little below 0.
    row = (spot + _SLOTS_IN_A_ROW // 2) // _SLOTS_IN_A_ROW
    return row, spot - row * _SLOTS_IN_A_ROW


def near_and_far(hall: "Hall", nodes: int, leaf_blocks: int, are_apart: bool) -> dict[float, int]:
    """Counts nodes by their least route, where only the racks beside a block of leaves reach it without the tray."""
    counts = Counter[float]()
    on_both_sides = leaf_blocks * 2 * hall.racks.nodes_per_rack
    for distance in range(1, NEAR_RACKS + 1):
        route = hall.least_apart(distance) if are_apart else IN_RACK_M
        counts[route] += min(nodes - counts.total(), on_both_sides)
    counts[hall.least_far_m] += nodes - counts.total()
    return +counts


class Blocks(NamedTuple):
    """What is to be placed: groups of nodes, in pods."""

    nodes: int
    nodes_per_group: int
    groups_per_pod: int
    placement: Placement
    # For each group and each pod. Leaves beside the spines are in the spines' racks.
    leaf_racks: int
    spine_racks: int
    # What a group's leaves draw in their fullest rack.
    leaf_watts: float = 0.0
    # The group whose leaves the fabric managers join, if there are any, and what those draw.
    manager_group: int | None = None
    manager_watts: float = 0.0
    # Which of the hall's ``fills`` its racks of switches have.
    fill: int = 0

    @property
    def has_leaves_in_rows(self) -> bool:
        return self.placement in ("top-of-rack", "middle-of-group")


class Places(NamedTuple):
    """The spot of each node, a row of spots for each group's leaves and each pod's spines, and those of the cores."""

    nodes: Ints
    leaves: Ints
    spines: Ints
    cores: Ints


class Routed(Protocol):
    """Some whole pods."""

    def __hash__(self) -> int: ...

    @property
    def node_routes(self) -> Metres:
        """The route lengths from each node to its leaves."""

    @property
    def leaf_routes(self) -> Metres:
        """The route lengths from each group's leaves to the spines."""


class Siting(Protocol):
    """The positions of some blocks. Equal sitings hash alike, so that what is worked out from one can be kept."""

    def __hash__(self) -> int: ...

    @property
    def pods(self) -> Sequence[tuple[Routed, int]]:
        """The pods in order, each with how many in a row are alike."""

    def spine_routes(self, core_racks: int) -> Metres:
        """The route lengths from each pod's spines to the cores."""

    def least_spine_routes(self, core_racks: int) -> Metres:
        """The same, at their least with these racks of spines or more."""

    def places(self, core_racks: int) -> Places: ...

    def manager_route(self, at_first_group: bool) -> float: ...

    def manager_spot(self, at_first_group: bool, core_racks: int) -> int: ...


class Hall(Protocol):
    # No rack holds more than these do, so the bounds count by them.
    racks: Racks
    # A design fills its racks of switches in one of these ways. There are several where positions differ in power.
    fills: list[Racks]
    # Whether anything can fail to fit.
    has_walls: bool
    # The least route that goes up to the tray.
    least_far_m: float

    def __hash__(self) -> int: ...

    def least_node_routes(self, nodes: range, leaf_blocks: int, are_apart: bool = False) -> dict[float, int]:
        """Counts these nodes by the least route to their leaves, which are in at most so many blocks.

        ``are_apart`` says that no rack holds both.
        """

    def least_apart(self, racks: int) -> float:
        """The least route to a rack that is not among the nearer ``racks - 1`` on either side."""

    def least_across(self, racks: int) -> float:
        """The least route from one end of a pod's block of so many racks to the other."""

    def least_to_cores(self, racks: int) -> float:
        """The least route from a spine to the farthest of so many racks of cores."""

    def near_groups(self, placement: Placement, spine_racks: Ints) -> Ints:
        """The most groups whose leaves reach so many racks of spines, or more, without the tray."""

    def groups_near_spines(self, blocks: Blocks) -> int:
        """The most groups whose leaves could reach a place for spines without the tray, however they form pods."""

    def placements(self, tiers: int) -> Sequence[Placement]: ...

    def may_hold(self, among_nodes: int, in_network_racks: int) -> bool:
        """False only if so many racks of switches cannot fit."""

    def place(self, blocks: Blocks) -> Siting: ...

    def between(self, one: Ints, other: Ints) -> Metres:
        """The routes between racks, by their spots."""
