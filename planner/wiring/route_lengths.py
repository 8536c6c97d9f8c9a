"""Measures the route between two racks of a finished plan. It shares nothing with the halls that the search uses."""

from functools import cache, cached_property, lru_cache, partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from planner.inputs.scenario.floor import BLOCKED, NO_POSITION, Floor, Spot, rack_name
from planner.inputs.scenario.room import floor_of
from planner.inputs.scenario.schema import Site

# Each has a row of rows, and a row of slots.
Spots = NDArray[np.int64]
Metres = NDArray[np.float64]


class _TrayGraph:
    """The graph of the trays. Its nodes are the places where a tray over a row meets one across an aisle."""

    def __init__(self, floor: Floor, width: float, pitch: float) -> None:
        import networkx as nx  # slow to import, and only the buyer's own hall needs it

        self._floor = floor
        self._width = width
        self._graph: nx.Graph[Spot] = nx.Graph()
        for row, crossings in enumerate(floor.aisles):
            self._graph.add_edges_from((((row, slot), (row + 1, slot)) for slot in crossings), weight=pitch)
        self._junctions = np.array(sorted(self._graph), dtype=np.int64).reshape(-1, 2)
        for (row, slot), (far_row, far_slot) in pairwise(self._junctions.tolist()):
            if row == far_row:
                self._graph.add_edge((row, slot), (row, far_slot), weight=(far_slot - slot) * width)
        self._lengths_from = partial(nx.single_source_dijkstra_path_length, self._graph)
        self._from = cache(self._find_from)

    def _find_from(self, junction: int) -> Metres:
        lengths = self._lengths_from(tuple(self._junctions[junction].tolist()))
        return np.array([lengths[row, slot] for row, slot in self._junctions.tolist()])

    def _ways_up(self, spots: Spots) -> list[tuple[NDArray[np.int64], Metres]]:
        """The next junction to each side of each rack, and how far it is."""
        rows, slots = self._junctions.T
        after = np.searchsorted(rows * self._floor.slots + slots, spots[0] * self._floor.slots + spots[1])
        sides = (np.clip(side, 0, len(rows) - 1) for side in (after - 1, after))
        return [
            (side, np.where(rows[side] == spots[0], np.abs(slots[side] - spots[1]) * self._width, np.inf))
            for side in sides
        ]

    def along(self, one: Spots, other: Spots) -> Metres:
        """The route lengths between racks in different rows."""
        best = np.full(one.shape[1], np.inf)
        for start, to_start in self._ways_up(other) if len(best) else ():
            starts, source = np.unique(start, return_inverse=True)
            table = np.array([self._from(each) for each in starts.tolist()])
            for end, to_end in self._ways_up(one):
                best = np.minimum(best, to_start + table[source, end] + to_end)
        return best


_tray_graph = lru_cache(maxsize=4)(_TrayGraph)


class RouteLengths:
    def __init__(self, site: Site) -> None:
        self._site, self.floor = site, floor_of(site)

    def name_of(self, row: int, slot: int) -> str:
        return self.floor.name_of(row, slot) if self.floor and self.is_inside(row, slot) else rack_name(row, slot)

    def is_inside(self, row: int, slot: int) -> bool:
        return not self.floor or (0 <= row < self.floor.rows and 0 <= slot < self.floor.slots)

    @cached_property
    def spots_by_name(self) -> dict[str, Spot]:
        return self.floor.spots_by_name() if self.floor else {}

    def between(self, one: Spots, other: Spots) -> Metres:
        """A route with an end outside the buyer's own hall has no length here."""
        site, floor, (rows, slots) = self._site, self.floor, np.abs(one - other)
        is_near, along = (rows == 0) & (slots <= 2), slots * site.rack_width + rows * site.row_pitch
        is_inside: NDArray[np.bool_] = np.ones(len(rows), dtype=bool)
        if floor:
            walls = np.array([[floor.rows], [floor.slots]])
            is_inside &= ((np.minimum(one, other) >= 0) & (np.maximum(one, other) < walls)).all(axis=0)
            is_gap = np.isin([list(row) for row in floor.kinds], [BLOCKED, NO_POSITION])
            is_near &= ~is_gap[one[0] * is_inside, (one[1] + other[1]) // 2 * is_inside]
            far = is_inside & (rows > 0)
            along[far] = _tray_graph(floor, site.rack_width, site.row_pitch).along(one[:, far], other[:, far])
        metres: Metres = (np.where(is_near, 2.0, 2 * site.tray_height + site.slack) + along).round(6) * is_inside
        return metres
