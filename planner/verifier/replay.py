"""Carries out a plan's list of moves, step by step, on the existing fabric."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations
from operator import and_, or_

import pandas as pd

from planner.results.plan import Plan, solved
from planner.wiring.inventory import Inventory
from planner.wiring.moves import moves_in, moves_of

_KEYS = "a_device", "a_port", "b_device", "b_port", "cable_label"
_OF_PLANT = "trunk_label", "trunk_leg", "shuffle_label", "shuffle_input", "shuffle_output", "patch_label"
_Wire = tuple[str, ...]


def check_moves(plan: Plan) -> Iterator[str]:
    """Checks the moves, where a fabric exists or a later phase brings spines. Other phases only add links."""
    design, _, layout = solved(plan)
    if design.before.nodes or any(each.spines_per_pod != design.spines_per_pod for each in layout.earlier):
        inventory = Inventory(plan)
        while earlier := inventory.earlier:
            moves = moves_of(inventory) if inventory.fabrics[0].view.later else moves_in(plan)
            yield from replay(_table(earlier), moves, _table(inventory))
            inventory = earlier


def _table(inventory: Inventory) -> pd.DataFrame:
    return pd.concat(inventory.links(), ignore_index=True)


def _rows(links: pd.DataFrame, when: str = "") -> list[tuple[_Wire, tuple[str, int]]]:
    """Each row as a wire, with its stage and its speed. The wire is blank where a move has no such side."""
    blank = [""] * len(links)
    wires = zip(
        *(links[when + key].tolist() if when + key in links else blank for key in (*_KEYS, *_OF_PLANT)), strict=True
    )
    return list(zip(wires, zip(links["stage"].tolist(), links["gbps"].tolist(), strict=True), strict=True))


class _Cabling:
    """The wires that are plugged in, and what follows from them."""

    def __init__(self, links: pd.DataFrame) -> None:
        self.wires: dict[_Wire, tuple[str, int]] = {}
        self.ports = set[_Wire]()
        self.up_gbps = Counter[str]()
        self._links_up = defaultdict[str, Counter[str]](Counter)
        self._bits: dict[str, int] = defaultdict(lambda: 1 << len(self._bits))
        for wire, kind in _rows(links):
            self.plug(wire, kind)

    def plug(self, wire: _Wire, kind: tuple[str, int]) -> None:
        self.wires[wire] = kind
        self.ports.update((wire[:2], wire[2:4]))
        self._count(wire, *kind, links=1)

    def unplug(self, wire: _Wire) -> bool:
        """Tells whether the wire was there."""
        self.ports.difference_update((wire[:2], wire[2:4]))
        if kind := self.wires.pop(wire, None):
            self._count(wire, *kind, links=-1)
        return bool(kind)

    def _count(self, wire: _Wire, stage: str, gbps: int, links: int) -> None:
        if stage in ("leaf_spine", "spine_core", "leaf_leaf"):
            self.up_gbps[wire[0]] += links * gbps
            # A joined pair meets in its second switch.
            for lower in (wire[0], wire[2]) if stage == "leaf_leaf" else wire[:1]:
                self._links_up[lower][wire[2]] += links
                if not self._links_up[lower][wire[2]]:
                    del self._links_up[lower][wire[2]]

    def tops(self, leaves: Sequence[str]) -> list[int]:
        """The switches above each leaf, as an integer with a bit for each. One that has none has only itself."""
        spines = [self._links_up[leaf] or [leaf] for leaf in leaves]
        with_cores = {
            spine: reduce(or_, map(self._bits.__getitem__, self._links_up[spine]), self._bits[spine])
            for spine in set[str]().union(*spines)
        }
        return [reduce(or_, map(with_cores.__getitem__, own)) for own in spines]


def _planes(tops: Sequence[int]) -> list[list[int]]:
    """The numbers of the leaves, in sets that have no switch above them in common."""
    planes: list[tuple[int, list[int]]] = []
    for leaf, switches in enumerate(tops):
        joined = [plane for plane in planes if plane[0] & switches]
        planes = [plane for plane in planes if not plane[0] & switches]
        leaves = [other for _, own in joined for other in own]
        planes.append((reduce(or_, (above for above, _ in joined), switches), [*leaves, leaf]))
    return [leaves for _, leaves in planes]


def _parts_leaves(planes: Sequence[Sequence[int]], before: Sequence[int], now: Sequence[int]) -> bool:
    """Whether two leaves that had some switch above both have none now."""
    for leaves in planes:
        # One switch is usually above them all, which spares comparing every two.
        if not reduce(and_, (now[leaf] for leaf in leaves)):
            kinds = {(before[leaf], now[leaf]) for leaf in leaves}
            if any(one[0] & other[0] and not one[1] & other[1] for one, other in combinations(kinds, 2)):
                return True
    return False


def replay(before: pd.DataFrame, moves: pd.DataFrame, after: pd.DataFrame) -> Iterator[str]:
    """Replays the moves between two lists of links, and yields the faults."""
    live = _Cabling(before)
    leaves = list({wire[2] for wire, (stage, _) in live.wires.items() if stage == "node_leaf"})
    usual_gbps, usual_tops = live.up_gbps.copy(), live.tops(leaves)
    planes = _planes(usual_tops)
    # Only a node on a single switch may be unplugged, to make room for uplinks.
    with_uplinks = {wire[0] for wire, (stage, _) in live.wires.items() if stage == "leaf_spine"}
    with_uplinks.update(*((wire[0], wire[2]) for wire, (stage, _) in live.wires.items() if stage == "leaf_leaf"))
    old, new, stated = _rows(moves, "before_"), _rows(moves, "after_"), moves["bandwidth_left"].tolist()
    steps = defaultdict[int, list[int]](list)
    for row, step in enumerate(moves["step"].tolist()):
        steps[step].append(row)
    for step, rows in steps.items():
        unplugged = dict(old[row] for row in rows if old[row][0][0])
        for wire, (stage, _) in unplugged.items():
            if not live.unplug(wire) or (stage == "node_leaf" and wire[2] in with_uplinks):
                yield f"step {step} of the moves unplugs {' '.join(wire[:2])}, which is a host's or is not cabled so"
        left = min([1.0, *(live.up_gbps[switch] / gbps for switch, gbps in usual_gbps.items())])
        has_hosts_down = any(stage == "node_leaf" for stage, _ in unplugged.values())
        if has_hosts_down or (unplugged and _parts_leaves(planes, usual_tops, live.tops(leaves))):
            left = 0.0
        if any(abs(stated[row] - left) > 1e-3 for row in rows):
            yield f"step {step} of the moves leaves {left:.1%} of the bandwidth, which is not what it states"
        for wire, kind in dict(new[row] for row in rows if new[row][0][0]).items():
            if not live.ports.isdisjoint((wire[:2], wire[2:4])):
                yield f"step {step} of the moves plugs {' '.join(wire[:4])} into a port that is in use"
            live.plug(wire, kind)
    if live.wires != dict(_rows(after)):
        yield "the moves do not end in the planned fabric"
