"""A compact block of compute positions: those nearest along the trays to where the spines will be."""

import numpy as np

from planner.counting import ceil_div
from planner.hall.interface import Ints, spot_at
from planner.hall.rack_spans import ComputePositions
from planner.hall.trays import Trays
from planner.inputs.scenario.floor import Floor

_MOST_CENTRES = 96


def possible_centres(floor: Floor) -> Ints:
    """The middle of each row, and each end of a tray across an aisle. A large hall gives an even sample of them."""
    spots = [(row, (floor.slots - 1) // 2) for row in range(floor.rows)]
    for aisle, crossings in enumerate(floor.aisles):
        spots += [(row, slot) for row in (aisle, aisle + 1) for slot in crossings]
    by_slot = sorted(set(spots), key=lambda spot: (spot[1], spot[0]))
    return np.array([spot_at(*spot) for spot in by_slot[:: ceil_div(len(by_slot), _MOST_CENTRES)]], dtype=np.int64)


class CompactBlocks:
    """Blocks of any size round the best of some centres."""

    def __init__(self, positions: ComputePositions, trays: Trays, centres: Ints) -> None:
        self._positions = positions
        self._centres = centres
        routes = trays.between(centres[:, None], positions.spots)
        self._nearest_first = routes.argsort(axis=1, kind="stable")
        self._metres_to_nearest = np.take_along_axis(routes, self._nearest_first, axis=1).cumsum(axis=1)

    def block(self, size: int, left_free: int) -> tuple[Ints, int]:
        """The numbers of so many positions, and their centre. The very nearest are left free, where there is room."""
        left_free = min(left_free, len(self._positions.spots) - size)
        best = int(self._metres_to_nearest[:, left_free + size - 1].round(6).argmin())
        taken = self._nearest_first[best, left_free : left_free + size]
        return np.sort(taken), int(self._centres[best])
