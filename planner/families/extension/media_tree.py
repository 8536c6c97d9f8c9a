"""The last levels of an extension's tree: the media of a racked design, stage by stage."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from planner.costing.bounds import PriceBounds
from planner.costing.lots import Lot
from planner.costing.metrics import NOTHING, Vector
from planner.families.candidate import Candidate
from planner.families.extension.carrying import least_for_displaced
from planner.families.extension.connections import Connection, ConnectionFinder, Media, least
from planner.families.extension.credit import Credit
from planner.families.extension.frame import Frame, UnwirableError
from planner.families.extension.parts_bound import PartsBound
from planner.families.extension.plant_bound import PlantBound
from planner.families.extension.standing import stage_after
from planner.families.interface import Branch
from planner.results.link_inventory import Stage

CandidateMaker = Callable[[Frame, Mapping[Stage, Media]], Candidate]
_NO_MEDIA: Media = {}


class Racked(NamedTuple):
    """A frame, with what is known of its cost before its media are chosen."""

    frame: Frame
    # A lower bound on its new devices and racks, and on the links within its new groups.
    new: Vector
    # A lower bound on what the existing parts go on costing, whichever links move.
    carried: Vector
    # All its new switches and NICs.
    boxes: Counter[Lot]


class _StageMedia(NamedTuple):
    """The media of one stage, with lower bounds on the links that it adds and on their plant."""

    media: Media
    links: Vector
    plant: Vector


def _sum_of_cheapest(rates: Sequence[Vector], counts: Sequence[int], wanted: int) -> Vector:
    """The least that so many links add in each metric, where there are ``counts`` of links at each rate."""
    if wanted <= 0:
        return NOTHING
    order = np.argsort(rates, axis=0)
    taken = np.diff(np.minimum(np.cumsum(np.take(counts, order), axis=0), wanted), axis=0, prepend=0)
    total: Vector = (np.take_along_axis(np.array(rates), order, axis=0) * taken).sum(axis=0)
    return total


class MediaTree:
    """Giving every link its ports is slow, so a choice of media must first pass two bounds.

    The first counts only the links that are added. The second also counts what is recabled, and whole transceivers.
    """

    def __init__(
        self, racked: Racked, connections: ConnectionFinder, prices: PriceBounds, candidate: CandidateMaker
    ) -> None:
        self._racked = racked
        self._frame = racked.frame
        self._connections = connections
        self._prices = prices
        self._candidate = candidate
        self._shape = replace(racked.frame.shape, disturbs_links=bool(racked.frame.taken_out))
        self._parts_bounds: dict[Frame, PartsBound] = {}

    def root(self, bound: Vector) -> Branch:
        return Branch(self._shape, bound, partial(self._next_stage, {}))

    @cached_property
    def _credit(self) -> Credit:
        return Credit(self._frame, self._racked.boxes, self._prices)

    @cached_property
    def _choices(self) -> dict[Stage, list[_StageMedia]]:
        return {stage: self._choices_of(stage) for stage, links in self._frame.wanted.items() if links}

    def _choices_of(self, stage: Stage) -> list[_StageMedia]:
        """The bound on a stage's links is that of as many of its cheapest as are added."""
        frame, standing = self._frame, self._frame.shape.ground.standing
        wanted = sorted(frame.wanted[stage], key=lambda link: link.route_m)
        added = len(wanted) - sum(stage_after(link) == stage for link in frame.taken_out)
        routes = Counter((link.connection, link.route_m) for link in wanted)
        longest = dict(routes.keys())
        alike = Counter[tuple[Connection, float]]()
        for (connection, route_m), count in routes.items():
            alike[connection, self._connections.length_for(route_m)] += count

        plant = PlantBound(frame, stage, self._prices)
        first_new = len(standing.devices)
        displaced = Counter(link.connection for link in wanted if stage == "node_leaf" and link.lower < first_new)
        choices = []
        for media in self._connections.choices(longest):
            rates = [self._connections.rate(connection, media[connection], length) for connection, length in alike]
            links = _sum_of_cheapest(rates, list(alike.values()), added)
            links = links + least_for_displaced(standing, displaced, media, self._prices)
            choices.append(_StageMedia(media, links, plant.of(media)))
        return choices

    def _next_stage(self, chosen: Mapping[Stage, _StageMedia]) -> Iterator[Branch]:
        """A branch for each choice in the first stage that has none yet."""
        stages = [stage for stage in self._choices if stage not in chosen]
        if not stages:
            yield self._counted(chosen)
            return
        stage, *later = stages
        moves = ((Lot(labour), len(self._frame.taken_out)) for labour in self._prices.costs.labour["move"])
        bound = self._racked.new + self._racked.carried + self._prices.rates(moves)
        bound = sum((choice.links + choice.plant for choice in chosen.values()), bound)
        for other in later:
            bound = bound + least(choice.links + choice.plant for choice in self._choices[other])
        possible = [choice.media for other in later for choice in self._choices[other]]
        possible += (choice.media for choice in chosen.values())
        for choice in self._choices[stage]:
            own = bound + choice.links + choice.plant - self._credit.most([*possible, choice.media])
            yield Branch(self._shape, own, partial(self._next_stage, {**chosen, stage: choice}))

    def _counted(self, chosen: Mapping[Stage, _StageMedia]) -> Branch:
        media = {stage: chosen[stage].media if stage in chosen else _NO_MEDIA for stage in self._frame.wanted}
        frames = [self._frame]
        # A frame that turns out to lack the ports is cleared, and may then cost less.
        with suppress(UnwirableError):
            frames.append(self._frame.cleared_for(media))
        links = least(self._parts_bound(frame).of(media) for frame in dict.fromkeys(frames))
        bound = sum((choice.plant for choice in chosen.values()), self._racked.new + links)
        return Branch(self._shape, bound - self._credit.most(media.values()), partial(self._complete, media))

    def _parts_bound(self, frame: Frame) -> PartsBound:
        if frame not in self._parts_bounds:
            self._parts_bounds[frame] = PartsBound(frame, self._prices, self._connections.length_for)
        return self._parts_bounds[frame]

    def _complete(self, media: Mapping[Stage, Media]) -> Iterator[Branch]:
        with suppress(UnwirableError):
            candidate = self._candidate(self._frame, media)
            yield Branch(candidate.shape, candidate.least, candidate=candidate)
