"""The work that takes one wiring to the next, in steps that keep every host connected if that can be done.

In a step, all its links are unplugged first and then plugged in. A switch has one cable down at a time.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pandas as pd

from planner.wiring.inventory import Inventory

_UPLINKS = "leaf_spine", "spine_core", "leaf_leaf"
_ENDS = [f"{side}_{name}" for side in "ab" for name in ("device", "port", "rack", "module")]
_CABLE = ["cable_label", "cable"]
# Only the moves of a plan with plant have these, before and after.
_OF_PLANT = "trunk_label", "trunk_leg", "shuffle_label", "shuffle_input", "shuffle_output", "patch_label", "patch"
_PLANT_COLUMNS = [f"{when}_{name}" for when in ("before", "after") for name in _OF_PLANT]
COLUMNS = [
    *("step", "action", "stage", "network", "gbps"),
    *(f"{when}_{name}" for when in ("before", "after") for name in (*_ENDS, *_CABLE)),
    *("bandwidth_left", "phase"),
]
_kind_of = attrgetter("stage", "network", "gbps")
_listed_ends = attrgetter(*_ENDS, *_CABLE)
_passage_of = attrgetter(*_OF_PLANT)


class _Link(NamedTuple):
    stage: str
    network: str
    gbps: int
    a_device: str
    a_port: str
    a_rack: str
    a_module: str
    b_device: str
    b_port: str
    b_rack: str
    b_module: str
    cable_label: str
    cable: str
    a_cage: str
    b_cage: str
    trunk_label: str = ""
    trunk_leg: int | str = ""
    shuffle_label: str = ""
    shuffle_input: int | str = ""
    shuffle_output: int | str = ""
    patch_label: str = ""
    patch: str = ""

    @property
    def ends(self) -> list[tuple[tuple[str, str], str, str]]:
        """Each a cage, a port, and what must be in that cage: a transceiver, or the plug of this cable."""
        return [
            ((self.a_device, self.a_cage), self.a_port, self.a_module or self.cable_label),
            ((self.b_device, self.b_cage), self.b_port, self.b_module or self.cable_label),
        ]


class _Change(NamedTuple):
    """A change of the link on one lower port."""

    before: _Link | None
    after: _Link | None


def moves_of(inventory: Inventory, every_phase: bool = False) -> pd.DataFrame:
    """The moves from what was installed before, which for a first phase is nothing.

    With ``every_phase``, from the first phase on.
    """
    earlier, rows = inventory.earlier, list[tuple[object, ...]]()
    done = moves_of(earlier, True) if every_phase and earlier and earlier.earlier else pd.DataFrame(columns=COLUMNS)
    first = int(done["step"].to_numpy().max(initial=0)) + 1
    nothing = [""] * len((*_ENDS, *_CABLE))
    has_plant = any(fabric.layout.has_plant for fabric in inventory.plan.fabrics)
    no_passage = [""] * len(_OF_PLANT)
    phase = inventory.fabrics[0].view.phase
    for step, (changes, left) in enumerate(_Work(_links(earlier) if earlier else {}, _links(inventory)).steps(), first):
        for before, after in changes:
            action = "move" if before and after else "add" if after else "remove"
            old = _listed_ends(before) if before else nothing
            new = _listed_ends(after) if after else nothing
            row = (step, action, *_kind_of(after or before), *old, *new, left, phase)
            if has_plant:
                row += (
                    *(_passage_of(before) if before else no_passage),
                    *(_passage_of(after) if after else no_passage),
                )
            rows.append(row)
    return pd.DataFrame(
        [*done.itertuples(index=False), *rows], columns=COLUMNS + _PLANT_COLUMNS if has_plant else COLUMNS
    )


def _links(inventory: Inventory) -> dict[tuple[str, str], _Link]:
    columns = ([links[name].tolist() for name in _Link._fields if name in links] for links in inventory.links())
    return {(link.a_device, link.a_port): link for own in columns for link in map(_Link, *own)}


# What must stay the same for the link on a lower port to be left alone.
_cabling_of = attrgetter("a_module", "b_device", "b_port", "b_module", "cable_label", "cable", *_OF_PLANT)


def _is_alike(one: _Link, other: _Link | None) -> bool:
    """A device that slides down its rack keeps its links."""
    return other is not None and _cabling_of(one) == _cabling_of(other)


def _patch_label(change: tuple[_Link, _Link | None]) -> str:
    return change[0].patch_label


class _Work:
    def __init__(self, before: dict[tuple[str, str], _Link], after: dict[tuple[str, str], _Link]) -> None:
        self._additions = [link for port, link in after.items() if port not in before]
        changed = [(link, after.get(port)) for port, link in before.items() if not _is_alike(link, after.get(port))]
        self._of_nodes = [_Change(old, new) for old, new in changed if old.stage == "node_leaf"]
        # The cords of one shuffle share its patch cords, and so are changed together.
        shuffles = {
            old.cable_label: old.patch_label for old, _ in sorted(changed, key=_patch_label) if old.shuffle_label
        }
        cables = defaultdict[tuple[str, str], list[_Change]](list)
        for old, new in changed:
            if old.stage != "node_leaf":
                key = ("", shuffles[old.cable_label]) if old.shuffle_label else (old.a_device, old.cable_label)
                cables[key].append(_Change(old, new))
        # One upper switch is drained at a time, which leaves the others to join every two leaves.
        self._cables = sorted(cables.values(), key=lambda own: own[0].before[7:8] if own[0].before else ())
        self._blocking = defaultdict[tuple[str, str], set[_Link]](set)
        for link in (change.before for own in self._cables for change in own if change.before):
            for cage, _, _ in link.ends:
                self._blocking[cage].add(link)
        self._live = {link for link in before.values() if link.stage in _UPLINKS}
        self._usual, self._serving = (
            _uplink_gbps(self._live),
            {link.b_device for link in before.values() if link.stage == "node_leaf"},
        )
        self._old = {device for link in before.values() for device in (link.a_device, link.b_device)}
        self._reach = _Reach(self._serving, [*self._live, *(link for link in after.values() if link.stage in _UPLINKS)])
        self._joined = self._reach.pairs(self._live) if self._cables else np.zeros(0, dtype=bool)

    def steps(self) -> Iterator[tuple[list[_Change], float]]:
        """Each with the least share of its uplink bandwidth that a switch has meanwhile, or 0 if hosts are cut off."""
        if self._of_nodes:
            yield from self._move_nodes()
        while self._cables:
            # These give the existing fabric more ways round what is unplugged next.
            helping = [each for each in self._additions if each.stage == "spine_core" or each.a_device in self._old]
            if ready := [each for each in helping if each.stage in _UPLINKS and self._is_free(each, set())]:
                yield self._add(ready)
            yield self._next_moves()
        for stages in (("spine_core",), ("leaf_spine", "leaf_leaf", "site_site"), ("manager", "node_leaf", "other")):
            if links := [each for each in self._additions if each.stage in stages]:
                yield self._add(links)

    def _move_nodes(self) -> Iterator[tuple[list[_Change], float]]:
        """Nodes leave a full switch in one outage. The new switches are joined first, and the old one as part of it."""
        networks = {change.before.network for change in self._of_nodes if change.before}
        uplinks = [link for link in self._additions if link.stage in _UPLINKS and link.network in networks]
        full = {change.before.b_device for change in self._of_nodes if change.before}
        if among_new := [link for link in uplinks if link.a_device not in full]:
            yield self._add(among_new)
        changes, _ = self._add([link for link in uplinks if link.a_device in full])
        yield [*self._of_nodes, *changes], 0.0

    def _add(self, links: list[_Link]) -> tuple[list[_Change], float]:
        left, added = self._left(set()), set(links)
        self._additions = [each for each in self._additions if each not in added]
        self._live |= {link for link in links if link.stage in _UPLINKS}
        return [_Change(None, link) for link in links], left

    def _is_free(self, link: _Link, unplugged: set[_Link]) -> bool:
        return not any(
            its_cage == cage and (its_port == port or its_plug != plug)
            for cage, port, plug in link.ends
            for other in self._blocking.get(cage, set()) - unplugged
            for its_cage, its_port, its_plug in other.ends
        )

    def _next_moves(self) -> tuple[list[_Change], float]:
        by_switch: dict[str, list[_Change]] = {}
        for cable in self._cables:
            if (switch := _switch_of(cable)) not in by_switch and self._can_go(cable):
                by_switch[switch] = cable
        batch = list(by_switch.values())
        while batch and not self._stays_joined(batch):
            batch = batch[: len(batch) // 2]
        if not batch:
            # Cables that wait for each other's ports: one is taken out now, and put in when its ports are free.
            safe = (
                cable
                for cable in sorted(self._cables, key=lambda own: not self._can_go(own))
                if self._stays_joined([cable])
            )
            batch = [next(safe, self._cables[0])]
        unplugged, taken = _unplugged(batch), set(map(id, batch))
        left = self._left(unplugged) * self._stays_joined(batch)
        changes = [change for cable in batch for change in cable]
        if not all(map(self._can_go, batch)):
            self._additions += (change.after for change in changes if change.after)
            changes = [change._replace(after=None) for change in changes]
        self._cables = [cable for cable in self._cables if id(cable) not in taken]
        for cage in {cage for link in unplugged for cage, _, _ in link.ends}:
            self._blocking[cage] -= unplugged
        self._live = self._live - unplugged | {after for _, after in changes if after and after.stage in _UPLINKS}
        # Within a cable, a link that stays on its switch may take the port of one that leaves it.
        return sorted(
            changes, key=lambda each: bool(each.before and each.after and each.before[7] == each.after[7])
        ), left

    def _can_go(self, cable: list[_Change]) -> bool:
        return all(self._is_free(after, _unplugged([cable])) for _, after in cable if after)

    def _stays_joined(self, cables: Sequence[list[_Change]]) -> bool:
        return bool((self._reach.pairs(self._live - _unplugged(cables)) >= self._joined).all())

    def _left(self, unplugged: set[_Link]) -> float:
        now = _uplink_gbps(self._live - unplugged)
        return round(min([1.0, *(now[switch] / gbps for switch, gbps in self._usual.items())]), 4)


def _switch_of(cable: list[_Change]) -> str:
    return cable[0].before.a_device if cable[0].before else ""


def _unplugged(cables: Iterable[list[_Change]]) -> set[_Link]:
    return {before for cable in cables for before, _ in cable if before}


def _uplink_gbps(links: Iterable[_Link]) -> Counter[str]:
    gbps = Counter[str]()
    for link in links:
        gbps[link.a_device] += link.gbps
    return gbps


class _Reach:
    """Which leaves reach each other by going up and then down. No other path is routed."""

    def __init__(self, leaves: set[str], links: Sequence[_Link]) -> None:
        self._leaves = {leaf: number for number, leaf in enumerate(sorted(leaves))}
        self._uppers = {switch: number for number, switch in enumerate({link.b_device: None for link in links})}

    def pairs(self, links: Iterable[_Link]) -> "np.typing.NDArray[np.bool_]":
        spines, cores = (
            np.zeros((len(rows), len(self._uppers)), dtype=np.float32) for rows in (self._leaves, self._uppers)
        )
        for link in links:
            if link.stage == "leaf_leaf" and link.b_device in self._leaves:
                # The two switches of a joined pair meet in the second.
                spines[self._leaves[link.b_device], self._uppers[link.b_device]] = 1
            table, rows = (cores, self._uppers) if link.stage == "spine_core" else (spines, self._leaves)
            if link.a_device in rows:
                table[rows[link.a_device], self._uppers[link.b_device]] = 1
        above = spines + spines @ cores
        joined: np.typing.NDArray[np.bool_] = (above @ above.T > 0) | np.eye(len(above), dtype=bool)
        return joined
