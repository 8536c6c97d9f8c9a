"""Walks the design space in order of lower bound, leaving out what cannot meet a limit."""

import heapq
import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from planner.costing.metrics import Metric, Vector, tolerance
from planner.families.candidate import Candidate
from planner.families.interface import Branch
from planner.optimise.problem import Problem, any_design
from planner.optimise.relaxation import Relaxation, relax

_STEPS_PER_REPORT = 2000
# A bound that rises by less than this share in so many steps has reached many designs that are nearly level.
_LEVEL_SHARE, _LEVEL_STEPS = 0.002, 300


class Listed(NamedTuple):
    candidate: Candidate
    relaxation: Relaxation


class Open(NamedTuple):
    """A branch that has not been walked. A whole design gets its ``relaxation`` when it first comes up."""

    bound: float
    order: int
    branch: Branch
    relaxation: Relaxation | None = None


def _levelled(bound: float) -> float:
    """A lower bound, rounded, so that float noise does not split bounds that are equal."""
    return round(bound * 1000) / 1000 if bound < math.inf else bound


class Search:
    """The search of a problem's first fabric. A design may be handed out before those that are up to ``near`` better."""

    def __init__(
        self,
        problem: Problem,
        deadline: float = math.inf,
        progress: Callable[[float], None] = lambda _: None,
        near: float = 0.0,
    ) -> None:
        self._problem, self._deadline, self._progress, self._near = problem, deadline, progress, near
        self._steps = count(1)
        # Plain numbers, as the walk spends most of its own time on looking them up and comparing them.
        self._objective = int(problem.objective)
        self._ceilings = [(int(metric), float(cap + tolerance(cap))) for metric, cap in problem.caps.items()]
        # Among equal bounds the newest goes first, so that the walk dives to a design instead of fanning out.
        self._order = count(0, -1)
        self.open: list[Open] = []
        # Tells, from its least figures, whether a branch is of no use for a reason that only the caller knows.
        self.is_outdone: Callable[[Vector], bool] | None = None
        self.open += self._opened(problem.space.roots)
        heapq.heapify(self.open)

    @property
    def bound(self) -> float:
        """A lower bound on every design that has not been handed out."""
        return self.open[0].bound if self.open else math.inf

    def next_design(
        self, cutoff: float = math.inf, until: float = math.inf, most_steps: float = math.inf
    ) -> Listed | None:
        """The design with the lowest bound, unless that is above the cutoff, or none is left, or time is up."""
        until = min(until, self._deadline)
        while self.open and self.bound <= cutoff and most_steps > 0 and time.monotonic() < until:
            entry = heapq.heappop(self.open)
            most_steps -= 1
            if next(self._steps) % _STEPS_PER_REPORT == 0:
                self._progress(entry.bound)
            if self.is_outdone and self.is_outdone(entry.branch.bound):
                continue
            if entry.branch.candidate and entry.relaxation:
                return Listed(entry.branch.candidate, entry.relaxation)
            for each in self.step(entry):
                heapq.heappush(self.open, each)
        return None

    def near_least(self) -> float:
        """The lowest bound of any design or, where very many are nearly level with that one, a little less."""
        while True:
            before = self.bound
            if design := self.next_design(most_steps=_LEVEL_STEPS):
                return design.relaxation.bound
            if self.bound <= before + _LEVEL_SHARE * abs(before):
                return self.bound

    def step(self, entry: Open) -> Iterable[Open]:
        """What takes the place of an open branch: its children, or for a whole design a better bound."""
        if not (candidate := entry.branch.candidate):
            return self._opened(entry.branch.children)
        relaxation = relax(candidate, self._problem.objective, self._problem.caps)
        bound = max(entry.bound, _levelled(relaxation.bound - self._near))
        return [Open(bound, next(self._order), entry.branch, relaxation)]

    def dives(self, most_steps: float = math.inf) -> Iterator[Candidate]:
        """Designs that may meet the limits, found depth first from the most promising branches. They stay open."""
        stack = [entry.branch for entry in sorted(self.open, reverse=True)]
        for step in count():
            if not stack or step > most_steps or time.monotonic() >= self._deadline:
                break
            if (branch := stack.pop()).candidate:
                yield branch.candidate
            children = filter(self._may_serve, branch.children)
            stack += sorted(children, key=lambda child: -child.bound[self._problem.objective])

    def _opened(self, branches: Iterable[Branch]) -> Iterator[Open]:
        for branch in filter(self._may_serve, branches):
            bound = branch.bound.item(self._objective) - (self._near if branch.candidate else 0.0)
            yield Open(_levelled(bound), next(self._order), branch)

    def is_within_limits(self, least: Vector) -> bool:
        for metric, ceiling in self._ceilings:  # noqa: SIM110, as a generator takes three times as long
            if least.item(metric) > ceiling:
                return False
        return True

    def _may_serve(self, branch: Branch) -> bool:
        return self.is_within_limits(branch.bound) and self._problem.admits(branch)


def least_of(problem: Problem, deadline: float) -> float:
    """A bound on one fabric under no limit. It is asked for again in every round and alternative, so it is kept."""
    known, key = problem.space.known_bounds, (problem.objective, problem.admits)
    if key not in known:
        known[key] = Search(problem, deadline).near_least()
    return known[key]


def by_fabric(problem: Problem, deadline: float) -> list[Problem]:
    """A problem for each fabric alone, with what the limits leave it when all others use their least."""
    if problem.caps and problem.space.costs.quotes.baseline:
        owed = problem.approved_orders
        problem = replace(problem, caps={metric: cap - float(owed[metric]) for metric, cap in problem.caps.items()})
    if len(problem.spaces) == 1:
        return [problem]
    alone = [
        Problem((space,), problem.objective, admits=problem.admits if space.spec.is_back_end else any_design)
        for space in problem.spaces
    ]

    limited = {*problem.caps, *([Metric.POWER] if problem.site_watts else [])}
    least = {metric: [least_of(replace(each, objective=metric), deadline) for each in alone] for metric in limited}
    problems = []
    for index, each in enumerate(alone):
        others = [at for at in range(len(alone)) if at != index]
        caps = {metric: cap - sum(least[metric][at] for at in others) for metric, cap in problem.caps.items()}
        if (site := each.space.spec.site) in problem.site_watts:
            neighbours = sum(least[Metric.POWER][at] for at in others if alone[at].space.spec.site == site)
            caps[Metric.POWER] = min(caps.get(Metric.POWER, math.inf), problem.site_watts[site] - neighbours)
        problems.append(replace(each, caps={metric: max(cap, -1.0) for metric, cap in caps.items()}))
    return problems
