"""Counts the cables and transceivers of a frame's links, for one choice of media after another."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from planner.families.extension.connections import Connection, Media, plant_of
from planner.families.extension.frame import Frame, UnwirableError
from planner.families.extension.patching import OldCable, Patching, freed_modules, may_keep, patched
from planner.families.extension.standing import TIER_OF_STAGE, ExistingFabric
from planner.results.link_inventory import Stage

_ByTier = defaultdict[str, Counter[str]]


class LinkCount(NamedTuple):
    """The parts of all links but those within new groups, by tier. ``frame`` may be a cleared copy of the one given."""

    frame: Frame
    reused: _ByTier
    new: _ByTier
    # The transceivers in nodes and managers.
    in_hosts: Counter[str]
    # Set if the links had to be given their ports for this count.
    patching: Patching | None


class _Seating(NamedTuple):
    """What follows from the ports that a frame's new links take."""

    frame: Frame
    # The cages that they start, by their kind of link and by whether the cage is at its upper end.
    cages: Counter[tuple[Stage, Connection, bool]]
    # The links, by their kind, their route, and the cable on their lower port if that still reaches.
    routes: Counter[tuple[Stage, Connection, float, OldCable | None]]


class LinkCounter:
    """Giving every link its ports is slow, but most choices of media lead to the same ports. Those share the work."""

    def __init__(self, standing: ExistingFabric) -> None:
        self._standing = standing
        self._existing_modules = {(fill.model, fill.module) for fill in standing.module_fills}
        self._seatings: dict[tuple[Hashable, ...], _Seating] = {}

    def count(self, frame: Frame, media: Mapping[Stage, Media]) -> LinkCount:
        """Raises ``UnwirableError`` if the links cannot be made of these media."""
        key = (frame, *self._sharing(frame, media)) if _has_a_cable_for_each_link(media) else None
        patching = None
        if not (seating := self._seatings.get(key) if key else None):
            cleared, patching = patched(frame, media)
            seating = _seating_of(cleared, patching)
            if key:
                self._seatings[key] = seating

        kept = seating.frame.kept_parts
        reused = _ByTier(Counter, {tier: parts.copy() for tier, parts in kept.items()})
        counted = LinkCount(seating.frame, reused, _ByTier(Counter), self._standing.in_hosts.copy(), patching)
        if patching:
            _add_patched_cables(counted, patching)
        else:
            _add_cables(counted, seating, media)
        _add_modules(counted, seating, media)
        for tier, parts in self._standing.plant_parts.items():
            reused[tier] += parts
        return counted

    def _sharing(self, frame: Frame, media: Mapping[Stage, Media]) -> Iterator[Hashable]:
        """All that ports depend on: which kinds of link share their transceiver with each other or with existing links."""
        with suppress(UnwirableError):
            yield frame.cleared_for(media)
        for stage, own in media.items():
            lowers = [(connection.lower_model, medium.lower_module) for connection, medium in own.items()]
            uppers = [(connection.upper_model, medium.upper_module) for connection, medium in own.items()]
            yield stage, *own
            for ends in (lowers, uppers):
                for model, module in ends:
                    is_named = not module or (model, module) in self._existing_modules
                    yield module if is_named else ends.index((model, module))


def _has_a_cable_for_each_link(media: Mapping[Stage, Media]) -> bool:
    return all(
        medium.links_per_cable == 1 and not plant_of(medium) for own in media.values() for medium in own.values()
    )


def _seating_of(frame: Frame, patching: Patching) -> _Seating:
    in_use = {(device, cage) for device, used in frame.kept_cages.items() for cage in used.uses}
    started, routes = [], []
    for (stage, wanted, old), link in zip(frame.replacements, patching.put_in, strict=True):
        for cage, is_upper in (((link.a_device, link.a_cage), False), ((link.b_device, link.b_cage), True)):
            if cage not in in_use:
                in_use.add(cage)
                started.append((stage, wanted.connection, is_upper))
        routes.append(
            (stage, wanted.connection, wanted.route_m, OldCable.in_place(old, (link.a_cage, link.a_lane), wanted))
        )
    return _Seating(frame, Counter(started), Counter(routes))


def _add_patched_cables(counted: LinkCount, patching: Patching) -> None:
    """Links may share their cable, and pass plant."""
    for link in {patching.plug_of(link): link for link in patching.put_in}.values():
        (counted.reused if link.label else counted.new)[TIER_OF_STAGE.get(link.stage, "leaf")][link.cable] += 1
    for tier, parts in patching.laid.new.items():
        counted.new[tier] += parts
    for tier, parts in patching.laid.moved.items():
        counted.reused[tier] += parts


def _add_cables(counted: LinkCount, seating: _Seating, media: Mapping[Stage, Media]) -> None:
    catalog = seating.frame.shape.ground.catalog
    for (stage, connection, route_m, old), links in seating.routes.items():
        medium, tier = media[stage][connection], TIER_OF_STAGE.get(stage, "leaf")
        if not (cable := medium.cable_for(route_m)):
            raise UnwirableError
        if old and may_keep(old, medium, catalog):
            counted.reused[tier][old.part] += links
        else:
            counted.new[tier][cable] += links


def _add_modules(counted: LinkCount, seating: _Seating, media: Mapping[Stage, Media]) -> None:
    shelf = freed_modules(seating.frame, media)
    for (stage, connection, is_upper), cages in seating.cages.items():
        medium, tier = media[stage][connection], TIER_OF_STAGE.get(stage, "leaf")
        if not (module := medium.upper_module if is_upper else medium.lower_module):
            continue
        reused = min(cages, shelf[module])
        shelf[module] -= reused
        counted.reused[tier] += Counter({module: reused})
        counted.new[tier] += Counter({module: cages - reused})
        if stage == "node_leaf" and not is_upper:
            counted.in_hosts[module] += cages
