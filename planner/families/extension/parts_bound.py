"""A close lower bound on the cables and transceivers of a racked design. It counts them, and gives no link its ports."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from planner.costing.bounds import PriceBounds
from planner.costing.lots import Lot
from planner.costing.metrics import NOTHING, UNAFFORDABLE, Vector
from planner.families.extension.connections import Connection, Media, is_splitter, least, plant_of
from planner.families.extension.frame import Frame
from planner.families.extension.patching import OldCable, cages_on, freed_modules, may_keep
from planner.families.starting_point import carried, carried_by_one
from planner.hall.interface import Ints
from planner.hardware.media import Medium
from planner.results.link_inventory import Stage


class _Route(NamedTuple):
    """All that decides the cable of a link. ``length_m`` is its route, rounded up to a length that is sold."""

    length_m: float
    is_from_new_device: bool
    # The cable on its lower port, if that is long enough.
    old: OldCable | None


class _StageNeeds(NamedTuple):
    """The least that one stage takes with one choice of media."""

    cables: Vector
    modules: Counter[str]
    # By device, the cages that its new links take beside those of the links that stay.
    cages: Ints


class PartsBound:
    """Bounds all that a frame's links cost, but for new plant and the links within new groups.

    The choices of media multiply over the stages, so each stage's counts are kept.
    """

    def __init__(self, frame: Frame, prices: PriceBounds, length_for: Callable[[float], float]) -> None:
        self._frame = frame
        self._prices = prices
        self._length_for = length_for
        self._first_new = len(frame.shape.ground.standing.devices)
        self._known: dict[tuple[Stage, int], _StageNeeds] = {}
        self._links = {stage: self._links_by_device(stage) for stage in frame.wanted}

    def of(self, media: Mapping[Stage, Media]) -> Vector:
        """It is unaffordable if some switch lacks the cages."""
        needs = [self._needs(stage, own) for stage, own in media.items()]
        if (sum(stage.cages for stage in needs) > self._free_cages).any():
            return UNAFFORDABLE
        bound = sum((stage.cables for stage in needs), self._whatever_the_media)
        freed = freed_modules(self._frame, media)
        for module, count in sum((stage.modules for stage in needs), Counter[str]()).items():
            reused = min(count, freed[module])
            if reused:
                bound = bound + reused * np.minimum(self._rate(module), carried_by_one(self._prices.costs, module))
            if count > reused:
                bound = bound + (count - reused) * self._rate(module)
        return bound

    def _rate(self, part: str) -> Vector:
        return self._prices.rate(Lot(part))

    @cached_property
    def _whatever_the_media(self) -> Vector:
        """The running of all that stays, and the labour for the links that do not."""
        frame, costs = self._frame, self._prices.costs
        standing = frame.shape.ground.standing
        moving = self._prices.rates((Lot(labour), len(frame.taken_out)) for labour in costs.labour["move"])
        return carried(costs, standing.boxes(costs.catalog), standing.plant_parts, frame.kept_parts) + moving

    @cached_property
    def _free_cages(self) -> Ints:
        """By device, an upper bound on the cages that new links can take. Only existing switches have one."""
        frame, switches = self._frame, self._frame.shape.ground.catalog.switches
        vacated = defaultdict[int, set[int]](set)
        for link in frame.taken_out:
            vacated[link.a_device].add(link.a_cage)
            vacated[link.b_device].add(link.b_cage)
        free = np.full(len(frame.devices), np.iinfo(np.int64).max)
        for device, used in frame.kept_cages.items():
            if switch := switches.get(frame.devices[device].model):
                cages = vacated[device].union(range(1, cages_on(frame.devices[device], switch) + 1))
                free[device] = len(cages.difference(used.uses))
        return free

    def _links_by_device(self, stage: Stage) -> dict[Connection, tuple[Ints, Ints]]:
        """For each kind of link, how many each device has as their lower end, and how many as their upper end."""
        ends = defaultdict[Connection, list[tuple[int, int]]](list)
        for link in self._frame.wanted[stage]:
            ends[link.connection].append((link.lower, link.upper))
        devices = len(self._frame.devices)
        counts = {}
        for connection, pairs in ends.items():
            lowers, uppers = np.array(pairs).T
            counts[connection] = np.bincount(lowers, minlength=devices), np.bincount(uppers, minlength=devices)
        return counts

    def _needs(self, stage: Stage, media: Media) -> _StageNeeds:
        # A frame's choices of media live as long as its branches, and so as long as this bound.
        key = stage, id(media)
        if key not in self._known:
            self._known[key] = self._count(stage, media)
        return self._known[key]

    def _count(self, stage: Stage, media: Media) -> _StageNeeds:
        nowhere = np.zeros(len(self._frame.devices), dtype=np.int64)
        cables = NOTHING
        # By transceiver and then by device: the new links, and the most of them in one cage.
        links = defaultdict[str, Ints](lambda: nowhere)
        per_cage = defaultdict[str, Ints](lambda: nowhere + 1)
        for connection, (at_lowers, at_uppers) in self._links[stage].items():
            if not (medium := media.get(connection)):
                return _StageNeeds(UNAFFORDABLE, Counter(), nowhere)
            for route, count in self._routes[stage, connection].items():
                cables = cables + count * self._cable(medium, route)
            lower = medium.lower_module or "", connection.lower, at_lowers
            upper = medium.upper_module or "", connection.upper, at_uppers
            for module, cage, counts in (lower, upper):
                links[module] = links[module] + counts
                per_cage[module] = np.maximum(per_cage[module], cage.links * (counts > 0))

        modules, cages = Counter[str](), nowhere
        for module, counts in links.items():
            kept_cages, kept_links = self._kept.get((stage, module), (nowhere, nowhere))
            free_lanes = np.maximum(0, kept_cages * per_cage[module] - kept_links)
            new_cages = np.ceil(np.maximum(0, counts - free_lanes) / per_cage[module]).astype(np.int64)
            cages = cages + new_cages
            if module:
                modules[module] = int(new_cages.sum())
        return _StageNeeds(cables, modules, cages)

    @cached_property
    def _kept(self) -> Mapping[tuple[Stage, str], Ints]:
        """By stage and transceiver, two rows: each device's cages that stay in use, and the links in them."""
        counts = defaultdict[tuple[Stage, str], Ints](lambda: np.zeros((2, len(self._frame.devices)), dtype=np.int64))
        for device, used in self._frame.kept_cages.items():
            links = Counter(used.uses[cage] for cage, _ in used.ports)
            for use, cages in Counter(used.uses.values()).items():
                counts[use.stage, use.module][:, device] += cages, links[use]
        return counts

    @cached_property
    def _routes(self) -> Mapping[tuple[Stage, Connection], Counter[_Route]]:
        alike = Counter(
            (
                stage,
                link.connection,
                self._length_for(link.route_m),
                link.lower >= self._first_new,
                OldCable.of(old) if old and link.route_m <= old.length_m else None,
            )
            for stage, link, old in self._frame.replacements
        )
        routes = defaultdict[tuple[Stage, Connection], Counter[_Route]](Counter)
        for (stage, connection, length_m, is_new, old), count in alike.items():
            routes[stage, connection][_Route(length_m, is_new, old)] = count
        return routes

    def _cable(self, medium: Medium, route: _Route) -> Vector:
        """The least that one link's share of its cable costs."""
        if plant_of(medium):
            # Its cord ends at a panel or a shuffle, so it may be of any length, or be there already.
            if not route.is_from_new_device:
                return NOTHING
            return least(self._rate(cable) for _, cable in medium.stock) / medium.links_per_cable
        if is_splitter(medium):
            reaching = (cable for length, cable in medium.stock if length >= route.length_m)
            return least(map(self._rate, reaching)) / medium.links_per_cable
        if not (cable := medium.cable_for(route.length_m)):
            return UNAFFORDABLE
        costs = self._prices.costs
        if route.old and may_keep(route.old, medium, costs.catalog):
            return np.minimum(self._rate(cable), carried_by_one(costs, route.old.part))
        return self._rate(cable)
