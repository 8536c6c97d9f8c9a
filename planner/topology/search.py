"""Walks the design space in order of lower bound, leaving out what cannot meet a limit."""

import heapq
import math
import time
from itertools import count
from typing import NamedTuple

from planner.costing.metrics import Caps, Metric, tolerance
from planner.topology.candidate import Candidate, Relaxation
from planner.topology.space import Branch


class Listed(NamedTuple):
    candidate: Candidate
    relaxation: Relaxation


class Search:
    def __init__(self, root: Branch, objective: Metric, caps: Caps, deadline: float = math.inf) -> None:
        self._objective, self._caps, self._deadline = objective, caps, deadline
        self._ceilings = [(metric, cap + tolerance(cap)) for metric, cap in caps.items()]
        # Among equal bounds the newest goes first, so that the walk dives to a design instead of fanning out.
        self._order = count(0, -1)
        self._heap: list[tuple[float, int, Branch | Listed]] = [(0.0, 0, root)]
        self.branches_opened = 0

    @property
    def bound(self) -> float:
        """No design that has not been handed out can do better than this."""
        return self._heap[0][0] if self._heap else math.inf

    def next_design(self, cutoff: float = math.inf) -> Listed | None:
        """The design with the lowest bound, unless that is above the cutoff, or none is left, or time is up."""
        while self._heap and self.bound <= cutoff and time.monotonic() < self._deadline:
            bound, _, entry = heapq.heappop(self._heap)
            if isinstance(entry, Listed):
                return entry
            if entry.candidate:
                relaxation = entry.candidate.relax(self._objective, self._caps)
                self._push(max(bound, relaxation.bound), Listed(entry.candidate, relaxation))
                continue
            self.branches_opened += 1
            for child in entry.children:
                if all(child.bound[metric] <= ceiling for metric, ceiling in self._ceilings):
                    self._push(float(child.bound[self._objective]), child)
        return None

    def _push(self, bound: float, entry: Branch | Listed) -> None:
        # Rounded, so that float noise does not split bounds that are equal.
        heapq.heappush(self._heap, (round(bound, 3), next(self._order) - 1, entry))
