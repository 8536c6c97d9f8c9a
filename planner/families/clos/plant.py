"""The trunks, panels, shuffles and patch cords of one stage, counted rack by rack."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from planner.counting import ceil_div
from planner.families.clos.racking import Meeting, RackPairs
from planner.hall.interface import Hall, Ints, Metres
from planner.hardware.plant import Plant, Stock, Trunking


class Counted(NamedTuple):
    """Trunks by their lower and upper spots and part, housings by their spot and part, and all parts in all."""

    trunks: Counter[tuple[int, int, str]]
    housings: Counter[tuple[int, str]]
    parts: Counter[str]
    longest_patch_m: float


def _reaching(stock: Stock, routes: Metres) -> Ints | None:
    steps = np.searchsorted([length for length, _ in stock], routes)
    return steps if steps.max(initial=0) < len(stock) else None


def _by_spot(spots: Ints, counts: Ints) -> tuple[Ints, Ints]:
    distinct, rack = np.unique(spots[counts > 0], return_inverse=True)
    return distinct, np.bincount(rack, counts[counts > 0]).astype(np.int64)


class PlantCounter:
    def __init__(self, meeting: Meeting, plant: Plant, hall: Hall) -> None:
        self._meeting, self._plant, self._hall, self._ways = meeting, plant, hall, meeting.link_type.ways
        self._counted = Counted(Counter(), Counter(), Counter(), plant.cords[0][0])
        # The switches that share a connector take turns to hold their shuffles.
        self._turn = np.arange(len(meeting.upper)) // meeting.stride % self._ways

    def count(self, routes: Metres) -> Counted | None:
        """Counts the trunks and cords.

        ``routes`` has one for each unit. ``None`` if some trunk or cord is not made so long.
        """
        meeting, trunking = self._meeting, self._plant.trunking
        if meeting.uppers_per_block % self._ways or (trunking and not self._add_trunks(trunking, routes)):
            return None
        return self._with_shuffles() if self._plant.shuffling else self._counted

    def _house(self, spots: Ints, counts: Ints, part: str, housing: str, slots: int) -> None:
        housings = ceil_div(counts, slots)
        self._counted.parts.update({part: int(counts.sum()), housing: int(housings.sum())})
        self._counted.housings.update(
            {(spot, housing): count for spot, count in zip(spots.tolist(), housings.tolist(), strict=True)}
        )

    def _lower_cords(self) -> Iterator[RackPairs]:
        """The cords at the lower ends.

        Each goes to the rack of its upper switch or, if it has several, to that of its shuffle.
        """
        meeting, ways = self._meeting, self._ways
        if ways == 1:
            yield meeting.pairs(np.full(len(meeting.lower), meeting.each // self._plant.links_per_cord), self._turn + 1)
            return
        turns = (meeting.place[:, None] * meeting.each + np.arange(meeting.each)) // ways % ways
        for turn in range(ways):
            yield meeting.pairs((turns == turn).sum(axis=1), (self._turn == turn).astype(np.int64))

    def _add_trunks(self, trunking: Trunking, routes: Metres) -> bool:
        unit, lower, upper, cords = map(np.concatenate, zip(*self._lower_cords(), strict=True))
        spots, ends = np.unique([lower, upper], return_inverse=True)
        ends = ends.reshape(2, -1)
        keys, first, pair = np.unique(ends[0] * len(spots) + ends[1], return_index=True, return_inverse=True)
        if (steps := _reaching(trunking.stock, routes[unit[first]])) is None:
            return False
        legs = np.bincount(pair, cords) * (1 + trunking.spare)
        trunks, (lower, upper) = (
            np.ceil(legs / trunking.legs - 1e-9).astype(np.int64),
            spots[np.array(np.divmod(keys, len(spots)))],
        )
        parts = [trunking.stock[step][1] for step in steps.tolist()]
        self._counted.trunks.update(
            dict(zip(zip(lower.tolist(), upper.tolist(), parts, strict=True), trunks.tolist(), strict=True))
        )
        self._counted.parts.update(
            {part: int(trunks[steps == step].sum()) for step, (_, part) in enumerate(trunking.stock)}
        )
        panels = self._plant.panels
        racks, ports = _by_spot(np.concatenate([lower, upper][:panels]), np.tile(trunks * trunking.legs, panels))
        panel, enclosure = trunking.panel, trunking.enclosure
        self._house(racks, ceil_div(ports, panel.ports), panel.id, enclosure.id, enclosure.slots)
        if not self._plant.shuffling:
            self._counted.parts[self._plant.cords[0][1]] += int(cords.sum())
        return True

    def _with_shuffles(self) -> Counted | None:
        meeting, ways, cords = self._meeting, self._ways, self._plant.cords
        assert self._plant.shuffling
        cassette, box = self._plant.shuffling
        connectors = ceil_div(np.bincount(meeting.lower_block)[meeting.upper_block] * meeting.each, ways)
        racks, shuffles = _by_spot(meeting.upper, ceil_div(connectors - self._turn, ways))
        self._house(racks, ceil_div(shuffles, cassette.ports // ways), cassette.id, box.id, box.slots)
        longest = 0.0
        for turn in range(ways):
            counts = ceil_div(connectors - turn, ways)
            holders = meeting.upper[np.arange(len(counts)) + (turn - self._turn) * meeting.stride]
            if (steps := _reaching(cords, self._hall.between(meeting.upper, holders)[counts > 0])) is None:
                return None
            for step, count in enumerate(np.bincount(steps, counts[counts > 0]).tolist()):
                self._counted.parts[cords[step][1]] += int(count)
                longest = max(longest, cords[step][0] * bool(count))
        return self._counted._replace(longest_patch_m=longest)
