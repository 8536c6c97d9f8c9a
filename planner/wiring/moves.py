"""The work that takes one wiring to the next, in steps that keep every host connected if that can be done.

In a step, all its links are unplugged first and then plugged in. A switch has one cable down at a time.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache, reduce
from operator import attrgetter, or_
from typing import NamedTuple

import pandas as pd

from planner.results.plan import Plan
from planner.wiring.identity import ByIdentity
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


def moves_in(plan: Plan) -> pd.DataFrame:
    """The moves of a plan's last phase, under the planner's own names. Callers share the table, and must not change it."""
    return _moves_in(ByIdentity(plan, plan.scenario, *(each.layout for each in plan.fabrics)))


@lru_cache(maxsize=1)
def _moves_in(plan: ByIdentity[Plan]) -> pd.DataFrame:
    """The findings, the verifier and each report all ask for these."""
    return moves_of(Inventory(plan.value))


def _links(inventory: Inventory) -> dict[tuple[str, str], _Link]:
    columns = ([links[name].tolist() for name in _Link._fields if name in links] for links in inventory.links())
    return {(link.a_device, link.a_port): link for own in columns for link in map(_Link, *own)}


# What must stay the same for the link on a lower port to be left alone.
_cabling_of = attrgetter("a_module", "b_device", "b_port", "b_module", "cable_label", "cable", *_OF_PLANT)


def _is_alike(one: _Link, other: _Link | None) -> bool:
    """A device that slides down its rack keeps its links."""
    return other is not None and _cabling_of(one) == _cabling_of(other)


class _Cable(NamedTuple):
    """Links that are unplugged together from one lower ``switch``."""

    switch: str
    changes: list[_Change]
    links: list[_Link]
    # The links of other cables that are in the way of their new ports.
    blockers: list[_Link]


class _Blockers:
    """The links that are yet to be unplugged, and so may keep another out of its ports."""

    def __init__(self, links: Iterable[_Link]) -> None:
        self._plugged = set[int]()
        self._by_cage = defaultdict[tuple[str, str], list[tuple[str, str, _Link]]](list)
        for link in links:
            self._plugged.add(id(link))
            for cage, port, plug in link.ends:
                self._by_cage[cage].append((port, plug, link))

    def of(self, link: _Link) -> list[_Link]:
        return [
            other
            for cage, port, plug in link.ends
            for its_port, its_plug, other in self._by_cage.get(cage, ())
            if its_port == port or its_plug != plug
        ]

    def are_gone(self, blockers: list[_Link]) -> bool:
        """It drops those that are from the list, as the same list is asked about at every step."""
        while blockers and id(blockers[-1]) not in self._plugged:
            blockers.pop()
        return not blockers

    def unplug(self, links: Iterable[_Link]) -> None:
        self._plugged.difference_update(map(id, links))


def _patch_label(change: tuple[_Link, _Link | None]) -> str:
    return change[0].patch_label


class _Work:
    def __init__(self, before: dict[tuple[str, str], _Link], after: dict[tuple[str, str], _Link]) -> None:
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
        self._blockers = _Blockers(old for old, _ in changed if old.stage != "node_leaf")
        # One upper switch is drained at a time, which leaves the others to join every two leaves.
        self._cables = sorted(map(self._cable, cables.values()), key=lambda cable: cable.links[0].b_device)
        self._live = _LiveUplinks(before.values())
        self._old = {device for link in before.values() for device in (link.a_device, link.b_device)}
        # The links that are yet to be added, by their lower ports.
        self._additions: dict[tuple[str, str], _Link] = {}
        # Those of them that give the existing fabric more ways round what is unplugged next.
        self._helping: list[tuple[_Link, list[_Link]]] = []
        # The links that are out for the time being, by their lower ports.
        self._parked: list[tuple[str, str]] = []
        self._add_later(link for port, link in after.items() if port not in before)

    def _cable(self, changes: list[_Change]) -> _Cable:
        links = [before for before, _ in changes if before]
        blockers = [other for _, after in changes if after for other in self._blockers.of(after) if other not in links]
        return _Cable(links[0].a_device, changes, links, blockers)

    def steps(self) -> Iterator[tuple[list[_Change], float]]:
        """Each with the least share of its uplink bandwidth that a switch has meanwhile, or 0 if hosts are cut off."""
        if self._of_nodes:
            yield from self._move_nodes()
        while self._cables:
            self._helping = [pair for pair in self._helping if (pair[0].a_device, pair[0].a_port) in self._additions]
            if ready := [link for link, blockers in self._helping if self._blockers.are_gone(blockers)]:
                yield self._add(ready)
            yield self._next_moves()
        for stages in (("spine_core",), ("leaf_spine", "leaf_leaf", "site_site"), ("manager", "node_leaf", "other")):
            if links := [link for link in self._additions.values() if link.stage in stages]:
                yield self._add(links)

    def _move_nodes(self) -> Iterator[tuple[list[_Change], float]]:
        """Nodes leave a full switch in one outage. The new switches are joined first, and the old one as part of it."""
        networks = {change.before.network for change in self._of_nodes if change.before}
        uplinks = [link for link in self._additions.values() if link.stage in _UPLINKS and link.network in networks]
        full = {change.before.b_device for change in self._of_nodes if change.before}
        if among_new := [link for link in uplinks if link.a_device not in full]:
            yield self._add(among_new)
        changes, _ = self._add([link for link in uplinks if link.a_device in full])
        yield [*self._of_nodes, *changes], 0.0

    def _add_later(self, links: Iterable[_Link]) -> None:
        for link in links:
            self._additions[link.a_device, link.a_port] = link
            if link.stage == "spine_core" or (link.stage in _UPLINKS and link.a_device in self._old):
                self._helping.append((link, self._blockers.of(link)))

    def _add(self, links: list[_Link]) -> tuple[list[_Change], float]:
        left = self._live.share_left()
        for link in links:
            del self._additions[link.a_device, link.a_port]
        self._live.plug(links)
        return [_Change(None, link) for link in links], left

    def _can_go(self, cable: _Cable) -> bool:
        return self._blockers.are_gone(cable.blockers)

    def _safe_batch(self, cables: Iterable[_Cable]) -> list[_Cable]:
        """The first of these cables at each switch, or as many of those as leave the leaves joined."""
        by_switch: dict[str, _Cable] = {}
        for cable in cables:
            by_switch.setdefault(cable.switch, cable)
        batch = list(by_switch.values())
        while batch and not self._live.stay_joined(_unplugged(batch)):
            batch = batch[: len(batch) // 2]
        return batch

    def _next_batch(self) -> tuple[list[_Cable], bool]:
        """The cables to unplug next, and whether the leaves stay joined without them."""
        free = list(filter(self._can_go, self._cables))
        if batch := self._safe_batch(free):
            return batch, True
        if not free:
            # The cables wait for each other's ports. Some are taken out now, and put in when their ports are free.
            self._parked = [port for port in self._parked if port in self._additions]
            short = {switch for switch, _ in self._parked}
            if batch := self._safe_batch(cable for cable in self._cables if cable.switch not in short):
                return batch, True
        cables = sorted(self._cables, key=lambda cable: not self._can_go(cable))
        safe = next((cable for cable in cables if self._live.stay_joined(cable.links)), None)
        return [safe or self._cables[0]], bool(safe)

    def _next_moves(self) -> tuple[list[_Change], float]:
        batch, stays_joined = self._next_batch()
        unplugged, taken = _unplugged(batch), set(map(id, batch))
        self._live.unplug(unplugged)
        self._blockers.unplug(unplugged)
        self._cables = [cable for cable in self._cables if id(cable) not in taken]
        left = self._live.share_left() if stays_joined else 0.0
        changes = []
        for cable in batch:
            if self._can_go(cable):
                changes += cable.changes
                continue
            later = [after for _, after in cable.changes if after]
            self._add_later(later)
            self._parked += ((link.a_device, link.a_port) for link in later)
            changes += (change._replace(after=None) for change in cable.changes)
        self._live.plug(after for _, after in changes if after)
        # Within a cable, a link that stays on its switch may take the port of one that leaves it.
        return sorted(changes, key=_stays_on_its_switch), left


def _stays_on_its_switch(change: _Change) -> bool:
    return bool(change.before and change.after and change.before.b_device == change.after.b_device)


def _unplugged(cables: Iterable[_Cable]) -> list[_Link]:
    return [link for cable in cables for link in cable.links]


class _LiveUplinks:
    """The uplinks that are plugged in at some point of the work, set against those that were before it."""

    def __init__(self, before: Collection[_Link]) -> None:
        serving = {link.b_device for link in before if link.stage == "node_leaf"}
        # A set of leaves is an integer with a bit for each.
        self._bits = {leaf: 1 << number for number, leaf in enumerate(serving)}
        self._gbps = Counter[str]()
        # The links from each leaf that has existing nodes, and from each spine, by the switch that they reach.
        self._from_leaves: dict[str, dict[str, int]] = {leaf: {} for leaf in serving}
        self._from_spines = defaultdict[str, dict[str, int]](dict)
        self.plug(before)
        self._usual_gbps = self._gbps.copy()
        self._usually_reached = self._reached()

    def plug(self, links: Iterable[_Link], count: int = 1) -> None:
        for link in links:
            if link.stage not in _UPLINKS:
                continue
            self._gbps[link.a_device] += count * link.gbps
            ways = [
                self._from_spines[link.a_device] if link.stage == "spine_core" else self._from_leaves.get(link.a_device)
            ]
            if link.stage == "leaf_leaf":
                # The two switches of a joined pair meet in the second.
                ways.append(self._from_leaves.get(link.b_device))
            for uppers in ways:
                if uppers is not None and (left := uppers.pop(link.b_device, 0) + count):
                    uppers[link.b_device] = left

    def unplug(self, links: Iterable[_Link]) -> None:
        self.plug(links, count=-1)

    def share_left(self) -> float:
        """The least share of its usual uplink bandwidth that any switch has."""
        return round(min([1.0, *(self._gbps[switch] / gbps for switch, gbps in self._usual_gbps.items())]), 4)

    def stay_joined(self, without: Collection[_Link]) -> bool:
        """Whether the leaves that reached each other before the work still do without these links."""
        self.unplug(without)
        reached = self._reached()
        self.plug(without)
        return all(usual & now == usual for usual, now in zip(self._usually_reached, reached, strict=True))

    def _reached(self) -> list[int]:
        """The leaves that each leaf reaches by going up and then down. No other path is routed."""
        below = defaultdict[str, int](int)
        for leaf, spines in self._from_leaves.items():
            for spine in spines:
                below[spine] |= self._bits[leaf]
        below_cores = defaultdict[str, int](int)
        for spine, leaves in below.items():
            for core in self._from_spines[spine]:
                below_cores[core] |= leaves
        through = {
            spine: reduce(or_, map(below_cores.__getitem__, self._from_spines[spine]), leaves)
            for spine, leaves in below.items()
        }
        return [
            reduce(or_, map(through.__getitem__, spines), self._bits[leaf])
            for leaf, spines in self._from_leaves.items()
        ]
