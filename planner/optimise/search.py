"""Walks the design space in order of lower bound, leaving out what cannot meet a limit."""

import heapq
import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from planner.costing.metrics import Caps, Metric, Vector, tolerance
from planner.families.branch import Branch
from planner.families.candidate import Candidate
from planner.families.clos.shape import Shape
from planner.families.space import DesignSpace
from planner.optimise.relaxation import Relaxation, relax

_STEPS_PER_REPORT = 2000


@dataclass(frozen=True)
class Question:
    """What to minimise, under which limits. ``admits`` must refuse all that follows from a partial shape it refuses.

    It is asked only of back ends, which come first in ``spaces``. ``site_watts`` caps the network power of each site.
    """

    spaces: tuple[DesignSpace, ...]
    objective: Metric = Metric.TCO
    caps: Caps = field(default_factory=dict)
    admits: Callable[[Shape], bool] = lambda _: True
    site_watts: Mapping[str, float] = field(default_factory=dict)

    @property
    def space(self) -> DesignSpace:
        return self.spaces[0]


class Listed(NamedTuple):
    candidate: Candidate
    relaxation: Relaxation


class Search:
    """Of a question's first fabric."""

    def __init__(
        self, question: Question, deadline: float = math.inf, progress: Callable[[float], None] = lambda _: None
    ) -> None:
        self._question, self._deadline, self._progress = question, deadline, progress
        self._steps = count(1)
        self._ceilings = [(metric, cap + tolerance(cap)) for metric, cap in question.caps.items()]
        # Among equal bounds the newest goes first, so that the walk dives to a design instead of fanning out.
        self._order = count(0, -1)
        self._heap: list[tuple[float, int, Branch | Listed]] = []
        # Tells, from its least figures, whether a branch is of no use for a reason that only the caller knows.
        self.is_outdone: Callable[[Vector], bool] | None = None
        self._open(question.space.roots)

    @property
    def bound(self) -> float:
        """No design that has not been handed out can do better than this."""
        return self._heap[0][0] if self._heap else math.inf

    def next_design(self, cutoff: float = math.inf, until: float = math.inf) -> Listed | None:
        """The design with the lowest bound, unless that is above the cutoff, or none is left, or time is up."""
        while self._heap and self.bound <= cutoff and time.monotonic() < min(until, self._deadline):
            bound, _, entry = heapq.heappop(self._heap)
            if next(self._steps) % _STEPS_PER_REPORT == 0:
                self._progress(bound)
            if self.is_outdone and self.is_outdone(entry.candidate.least if isinstance(entry, Listed) else entry.bound):
                continue
            if isinstance(entry, Listed):
                return entry
            if entry.candidate:
                relaxation = relax(entry.candidate, self._question.objective, self._question.caps)
                self._push(max(bound, relaxation.bound), Listed(entry.candidate, relaxation))
            else:
                self._open(entry.children)
        return None

    def dives(self, most_steps: float = math.inf) -> Iterator[Candidate]:
        """Designs that may meet the limits, found depth first from the most promising branches. They stay listed."""
        stack = [entry for _, _, entry in sorted(self._heap, reverse=True)]
        for step in count():
            if not stack or step > most_steps or time.monotonic() >= self._deadline:
                break
            entry = stack.pop()
            if entry.candidate:
                yield entry.candidate
            if isinstance(entry, Branch):
                children = self._within_limits(entry.children)
                stack += sorted(children, key=lambda child: -child.bound[self._question.objective])

    def _within_limits(self, branches: Iterable[Branch]) -> Iterator[Branch]:
        for branch in branches:
            within = all(branch.bound[metric] <= ceiling for metric, ceiling in self._ceilings)
            if within and self._question.admits(branch.shape):
                yield branch

    def _open(self, branches: Iterable[Branch]) -> None:
        for branch in self._within_limits(branches):
            self._push(float(branch.bound[self._question.objective]), branch)

    def _push(self, bound: float, entry: Branch | Listed) -> None:
        # Rounded, so that float noise does not split bounds that are equal.
        heapq.heappush(self._heap, (round(bound, 3), next(self._order), entry))
