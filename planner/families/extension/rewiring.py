"""The even wiring between two tiers that disturbs the fewest existing links. It is a minimum-cost flow."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from ortools.graph.python.min_cost_flow import SimpleMinCostFlow

from planner.hall.interface import Ints
from planner.results.link_inventory import Link

Cables = list[list[Link]]
# Links or ports by switch, in a form that can be a key.
_Counts = tuple[tuple[int, int], ...]
_MOST_KEPT = 64


class Rewiring(NamedTuple):
    """A change to the wiring between two tiers. ``pairs`` has a lower and an upper switch for each link to put in."""

    kept: list[Link]
    taken_out: list[Link]
    pairs: list[tuple[int, int]]


class Rewirer:
    """Rewires the existing uplinks. Shapes that differ only in their models ask the same, so answers are kept."""

    def __init__(self, standing: Mapping[int, Sequence[Link]]) -> None:
        self._standing = standing
        self._known = lru_cache(_MOST_KEPT)(self._find)

    def rewire(
        self, senders: Sequence[Sequence[int]], uplinks: Mapping[int, int], room: Mapping[int, int]
    ) -> Rewiring | None:
        """The rewiring that moves the fewest links. Its lists are shared between callers, who must not change them."""
        return self._known(tuple(map(tuple, senders)), tuple(uplinks.items()), tuple(room.items()))

    def _find(self, senders: Sequence[Sequence[int]], uplinks: _Counts, room: _Counts) -> Rewiring | None:
        standing = (link for sender in senders for switch in sender for link in self._standing.get(switch, ()))
        return rewire(senders, dict(uplinks), dict(room), standing)


def rewire(
    senders: Sequence[Sequence[int]], uplinks: Mapping[int, int], room: Mapping[int, int], standing: Iterable[Link]
) -> Rewiring | None:
    """Finds an even wiring.

    A sender is a leaf, or the spines of a pod. Its links to any two upper switches differ by one at most.

    ``uplinks`` is by lower switch, and ``room`` by upper switch. ``None`` if the upper switches lack the ports.
    """
    uppers, row_of = list(room), {switch: row for row, sender in enumerate(senders) for switch in sender}
    column_of, taken_out = {switch: column for column, switch in enumerate(uppers)}, []
    cables = defaultdict[tuple[int, int], dict[str, list[Link]]](lambda: defaultdict(list))
    for link in sorted(standing, key=lambda link: (link.a_cage, link.a_lane, link.a_device)):
        if link.b_device in column_of:
            cables[row_of[link.a_device], column_of[link.b_device]][link.label].append(link)
        else:
            taken_out.append(link)
    least, extra = np.divmod([sum(uplinks[switch] for switch in sender) for sender in senders], len(uppers))
    gains = np.zeros((len(senders), len(uppers)), dtype=np.int64)
    fewest = least.tolist()
    for (row, column), own in cables.items():
        more, fewer = (len(_split(list(own.values()), fewest[row] + one)[0]) for one in (1, 0))
        gains[row, column] = more - fewer
    if (extras := _extras(extra, np.array(list(room.values())) - least.sum(), gains)) is None:
        return None

    lacking, kept = least[:, None] + extras, []
    for (row, column), own in cables.items():
        staying, going = _split(list(own.values()), int(lacking[row, column]))
        lacking[row, column] -= len(staying)
        kept += staying
        taken_out += going
    staying_on, pairs = Counter(link.a_device for link in kept), []
    for sender, counts in zip(senders, lacking, strict=True):
        # Dealt round the upper switches, which gives the spines of a pod their usual sets of cores.
        ends = iter(np.nonzero(counts > np.arange(counts.max())[:, None])[1].tolist())
        for switch in sender:
            pairs += [(switch, uppers[end]) for end in sorted(islice(ends, uplinks[switch] - staying_on[switch]))]
    return Rewiring(kept, taken_out, pairs)


def _split(cables: Cables, most: int) -> tuple[list[Link], list[Link]]:
    """The links that can stay between two switches, and the others. Those of one cable stay or go together."""
    staying: list[Link] = []
    going: list[Link] = []
    for cable in sorted(cables, key=len, reverse=True):
        (staying if len(staying) + len(cable) <= most else going).extend(cable)
    return staying, going


def _extras(wanted: Ints, room: Ints, gains: Ints) -> Ints | None:
    """Which pairs get one link more. Between wirings that keep as many links, the upper switches are filled evenly."""
    rows, columns, total = *gains.shape, int(wanted.sum())
    if room.min() < 0 or not total:
        return None if room.min() < 0 else np.zeros_like(gains)
    flow, sink, uppers = SimpleMinCostFlow(), rows + columns, rows + np.arange(columns)
    row, column = np.indices(gains.shape).reshape(2, -1)
    costs = -gains.ravel() * (2 * total + 1)
    arcs = flow.add_arcs_with_capacity_and_unit_cost(row, rows + column, np.ones_like(row), costs)
    filled = np.minimum(room[:, None], [total // columns, total // columns + 1, total + 1])
    for cost, units in enumerate(np.diff(filled, prepend=0).T):
        flow.add_arcs_with_capacity_and_unit_cost(uppers, np.full(columns, sink), units, np.full(columns, cost))
    flow.set_nodes_supplies(np.append(np.arange(rows), sink), np.append(wanted, -total))
    return np.reshape(flow.flows(arcs), gains.shape) if flow.solve() == flow.OPTIMAL else None
