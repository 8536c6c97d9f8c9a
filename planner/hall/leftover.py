"""The positions that are left in the buyer's own hall, which racks take one at a time."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from planner.hall.interface import row_and_slot
from planner.hall.own import OwnHall
from planner.inputs.scenario.room import kw_at


class Leftover:
    """A rack's ``role`` is that of its devices, or ``network`` if only a network position will do."""

    def __init__(self, hall: OwnHall, taken: Collection[int]) -> None:
        self._hall = hall
        self._spots = np.setdiff1d(np.append(hall.compute.spots, hall.network), np.array(list(taken), dtype=np.int64))
        self._watts = np.array([kw_at(hall.site, row_and_slot(spot)) * 1000 for spot in self._spots.tolist()])
        self._is_free = np.ones(len(self._spots), dtype=bool)
        is_network = np.isin(self._spots, hall.network)
        for_spines = is_network if hall.has_network_racks else ~is_network
        self._suits = {"node": ~is_network, "spine": for_spines, "core": for_spines, "network": is_network}

    def _free_for(self, role: str) -> NDArray[np.bool_]:
        """A rack that may go anywhere leaves alone the last positions that the other networks' spines need."""
        if role in self._suits:
            return self._is_free & self._suits[role]
        for_spines = self._is_free & self._suits["spine"]
        is_short = np.count_nonzero(for_spines) <= self._hall.kept.spine_racks
        return self._is_free & ~for_spines if is_short else self._is_free

    def most_watts(self, role: str) -> float:
        """The power of the strongest free position for a rack of such devices."""
        return float(self._watts[self._free_for(role)].max(initial=0.0))

    def take(self, role: str, watts: float, linked: Collection[int]) -> int | None:
        """The free position from which the farthest of the ``linked`` racks is least far, if there is any."""
        choices = np.flatnonzero(self._free_for(role) & (self._watts >= watts - 1e-6))
        if not len(choices):
            return None
        routes = self._hall.between(self._spots[choices, None], np.array(sorted(linked), dtype=np.int64))
        taken = choices[routes.max(axis=1, initial=0.0).argmin()]
        self._is_free[taken] = False
        return int(self._spots[taken])

    def has_room_for_other_networks(self) -> bool:
        kept = self._hall.kept
        for_spines = np.count_nonzero(self._is_free & self._suits["spine"])
        return bool(np.count_nonzero(self._is_free) >= kept.racks and for_spines >= kept.spine_racks)
