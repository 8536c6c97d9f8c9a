"""The limit on copper cables in a rack: the shortest runs may have copper, as far as all their racks have room.

A cable counts once in each rack that it ends in, and each leg of a splitter counts in the rack that it goes to.
"""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from planner.counting import ceil_div
from planner.families.clos.racking import Racking
from planner.families.runs import RunTable
from planner.hall.interface import Ints
from planner.hardware.links import LinkType
from planner.inputs.catalog.parts import COPPER

# Rows of a run, the spot of a rack, and the cables that the run would bring there.
_Claims = tuple[Ints, Ints, NDArray[np.float64]]


class CopperLimit:
    def __init__(self, most: float, counts_hosts: bool) -> None:
        """The racks of another network's hosts are not its own, and are not counted."""
        self._most, self._counts_hosts, self._reach = most, counts_hosts, cache(self._find_reach)

    @staticmethod
    def _find_reach(link_type: LinkType, bundle: int) -> float:
        return max((each.stock[-1][0] for each in link_type.media_for(bundle) if each.kind in COPPER), default=0.0)

    def _is_near(self, table: RunTable) -> NDArray[np.bool_]:
        return table.route_m <= self._reach(table.loads[0].link_type, table.loads[0].bundle)

    def may_bind(self, tables: Sequence[RunTable]) -> bool:
        return self._most < np.inf and any(self._is_near(table).any() for table in tables)

    def applied(self, tables: Sequence[RunTable], racking: Racking) -> list[RunTable]:
        starts = np.cumsum([0, *(len(table.units) for table in tables)])
        # Fewer spines take the same uplinks in an earlier phase, so their racks may be fuller then.
        phases = racking.phases if racking.shape.early_spines else [racking]
        claims = [
            (runs + start, spots * len(phases) + number, cables)
            for number, phase in enumerate(phases)
            for table, start in zip(tables, starts, strict=False)
            for runs, spots, cables in self._claims(table, phase)
        ]
        turn = np.concatenate([table.route_m for table in tables]).argsort(kind="stable").argsort()
        runs, spots, cables = map(np.concatenate, zip(*claims, strict=True))
        is_refused = _refused(turn[runs], spots, cables, len(turn), self._most)[turn]
        return list(map(_crowded, tables, np.split(is_refused, starts[1:-1])))

    def _claims(self, table: RunTable, racking: Racking) -> Iterator[_Claims]:
        is_near, shape = self._is_near(table), racking.shape
        if not is_near.any():
            return
        if table.stage in ("manager", "leaf_leaf"):
            # One run of a few cables, which is counted whole in every rack that it may touch.
            spots = racking.leaf_racks(shape.manager_group if table.stage == "manager" else 0)
            spots = np.append(spots, racking.spots["manager"][: table.stage == "manager"])
            load = table.loads[0]
            cables = load.lower_cages if table.stage == "manager" else _upper_cages(load.uppers, load.link_type)
            yield np.zeros_like(spots), spots, np.full(len(spots), float(cables))
        elif meeting := racking.meeting(table.stage):
            run_of_unit, link_type = np.repeat(np.arange(len(table.units)), table.units), meeting.link_type
            pairs = meeting.links(is_near[run_of_unit].astype(np.int64))
            run, first_units = run_of_unit[pairs.unit], meeting.unit == 0
            # The links of a run to one upper switch may leave its last cage part filled.
            units = np.minimum(table.units, meeting.unit[-1] + 1 - table.first_unit)[run]
            links = units * meeting.each * int((first_units & (meeting.lower_block == 0)).sum())
            yield run, pairs.upper, pairs.count_of * ceil_div(links, link_type.upper.links) / links
            if self._counts_hosts or table.stage != "node_leaf":
                yield run, pairs.lower, pairs.count_of / link_type.lower.links * (pairs.lower != pairs.upper)
            if guests := table.loads[table.load_index[-1]].guests * is_near[-1]:
                yield np.full(1, len(is_near) - 1), racking.spots["manager"][:1], np.full(1, float(guests))


def is_short_of_room(tables: Sequence[RunTable]) -> bool:
    """Whether the limit has refused copper to any run."""
    return any(load.is_crowded for table in tables for load in table.loads)


def _upper_cages(uppers: tuple[tuple[int, int], ...], link_type: LinkType) -> int:
    return sum(count * ceil_div(links, link_type.upper.links) for count, links in uppers)


def _refused(turn: Ints, spots: Ints, cables: NDArray[np.float64], runs: int, most: float) -> NDArray[np.bool_]:
    """Marks, by turn, the runs that find no room when each takes its own in order. Many are settled in each round."""
    is_refused, rack = np.zeros(runs, dtype=bool), np.unique(spots, return_inverse=True)[1]
    is_full = (np.bincount(rack, cables) > most + 1e-6)[rack]
    keys, claim = np.unique(rack[is_full] * runs + turn[is_full], return_inverse=True)
    (rack, turn), cables = np.divmod(keys, runs), np.bincount(claim, cables[is_full]).astype(np.float64)
    left = np.full(len(spots), most + 1e-6)
    while len(turn):
        # A run has room for certain if it fits behind all that are still waiting before it.
        queued, must_wait = cables.cumsum(), np.zeros(runs, dtype=bool)
        must_wait[turn[queued - (queued - cables)[rack.searchsorted(rack)] > left[rack]]] = True
        waits = must_wait[turn]
        np.subtract.at(left, rack[~waits], cables[~waits])
        is_refused[turn[waits & (cables > left[rack])]] = True
        waits &= ~is_refused[turn]
        rack, turn, cables = rack[waits], turn[waits], cables[waits]
    return is_refused


def _crowded(table: RunTable, is_refused: NDArray[np.bool_]) -> RunTable:
    if not is_refused.any():
        return table
    loads = [*table.loads, *(load._replace(is_crowded=True) for load in table.loads)]
    return table._replace(loads=loads, load_index=table.load_index + is_refused * len(table.loads))
