"""Carries out a plan's list of moves, step by step, on the existing fabric."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations

import pandas as pd

from planner.results.plan import Plan, solved
from planner.wiring.inventory import Inventory
from planner.wiring.moves import moves_of

_KEYS = "a_device", "a_port", "b_device", "b_port", "cable_label"
_OF_PLANT = "trunk_label", "trunk_leg", "shuffle_label", "shuffle_input", "shuffle_output", "patch_label"
_Wire = tuple[str, ...]


def check_moves(plan: Plan) -> Iterator[str]:
    """Checks the moves, where a fabric exists or a later phase brings spines. Other phases only add links."""
    design, _, layout = solved(plan)
    if design.before.nodes or any(each.spines_per_pod != design.spines_per_pod for each in layout.earlier):
        inventory = Inventory(plan)
        while earlier := inventory.earlier:
            yield from replay(_table(earlier), moves_of(inventory), _table(inventory))
            inventory = earlier


def _table(inventory: Inventory) -> pd.DataFrame:
    return pd.concat(inventory.links(), ignore_index=True)


def _wires(links: pd.DataFrame, when: str = "") -> dict[_Wire, tuple[str, int]]:
    blank = [""] * len(links)
    names = (*(when + key for key in (*_KEYS, *_OF_PLANT)), "stage", "gbps")
    rows = zip(*(links[name].tolist() if name in links else blank for name in names), strict=True)
    return {row[:-2]: (row[-2], row[-1]) for row in rows if row[0]}


def replay(before: pd.DataFrame, moves: pd.DataFrame, after: pd.DataFrame) -> Iterator[str]:
    """Replays the moves between two lists of links, and yields the faults."""
    live = _wires(before)
    leaves = {wire[2] for wire, (stage, _) in live.items() if stage == "node_leaf"}
    ports, usual = {port for wire in live for port in (wire[:2], wire[2:4])}, _up_gbps(live)
    apart = _parted(live, leaves)
    # Only a node on a single switch may be unplugged, to make room for uplinks.
    with_uplinks = {wire[0] for wire, (stage, _) in live.items() if stage == "leaf_spine"}
    with_uplinks.update(*((wire[0], wire[2]) for wire, (stage, _) in live.items() if stage == "leaf_leaf"))
    for step, rows in moves.groupby("step", sort=False):
        for wire, (stage, _) in (unplugged := _wires(rows, "before_")).items():
            if live.pop(wire, None) is None or (stage == "node_leaf" and wire[2] in with_uplinks):
                yield f"step {step} of the moves unplugs {' '.join(wire[:2])}, which is a host's or is not cabled so"
            ports -= {wire[:2], wire[2:4]}
        now = _up_gbps(live)
        left = min([1.0, *(now[switch] / gbps for switch, gbps in usual.items())])
        has_hosts_down = any(stage == "node_leaf" for stage, _ in unplugged.values())
        if has_hosts_down or (unplugged and any(pair not in apart for pair in _parted(live, leaves))):
            left = 0.0
        if (abs(rows["bandwidth_left"] - left) > 1e-3).any():
            yield f"step {step} of the moves leaves {left:.1%} of the bandwidth, which is not what it states"
        for wire, kind in _wires(rows, "after_").items():
            if not ports.isdisjoint((wire[:2], wire[2:4])):
                yield f"step {step} of the moves plugs {' '.join(wire[:4])} into a port that is in use"
            ports |= {wire[:2], wire[2:4]}
            live[wire] = kind
    if live != _wires(after):
        yield "the moves do not end in the planned fabric"


def _up_gbps(live: dict[_Wire, tuple[str, int]]) -> Counter[str]:
    sums = Counter[str]()
    for wire, (stage, gbps) in live.items():
        if stage in ("leaf_spine", "spine_core", "leaf_leaf"):
            sums[wire[0]] += gbps
    return sums


def _parted(live: dict[_Wire, tuple[str, int]], leaves: set[str]) -> set[frozenset[str]]:
    """The pairs of leaves with no switch above both."""
    above = defaultdict[str, set[str]](set)
    for wire, (stage, _) in live.items():
        if stage in ("leaf_spine", "spine_core"):
            above[wire[0]].add(wire[2])
    alike = defaultdict[frozenset[str], list[str]](list)
    for leaf in leaves:
        alike[frozenset(above[leaf] or [leaf])].append(leaf)
    tops = {spines: spines.union(*(above[spine] for spine in spines)) for spines in alike}
    across = {frozenset((wire[0], wire[2])) for wire, (stage, _) in live.items() if stage == "leaf_leaf"}
    pairs = ((alike[one], alike[other]) for one, other in combinations(alike, 2) if tops[one].isdisjoint(tops[other]))
    return {frozenset((one, other)) for ones, others in pairs for one in ones for other in others} - across
