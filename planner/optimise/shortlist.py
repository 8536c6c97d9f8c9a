"""The designs of one fabric that are put before the MILP, and a bound on all that are not."""

import heapq
import math
import time
from collections.abc import Callable, Hashable
from operator import le

import numpy as np

from planner.costing.metrics import Metric, Vector, tolerance
from planner.families.candidate import Candidate
from planner.families.relaxation import SubtreeRelaxation
from planner.optimise.milp.variables import CandidateSet, Contender
from planner.optimise.problem import Problem
from planner.optimise.search import Listed, Open, Search

# A relaxation lacks a design's rounding, so it would beat designs that are this near to the first. They are listed instead.
_NEAR, _MOST_NEAR = 0.01, 100
# Under a limit, a relaxation can win by more than its fabric costs. A look behind it then goes only this share further.
_MOST_MARGIN = 0.05


class Shortlist:
    """The designs of one fabric that may be in the best plan.

    ``least`` bounds every design of the fabric. A slack or a gap is measured from there.
    """

    def __init__(self, problem: Problem, deadline: float, progress: Callable[[float], None]) -> None:
        self.problem, self.search = problem, Search(problem, deadline, progress)
        self.listed: list[Listed] = []
        self.least = self.search.bound

    @property
    def unlisted_gap(self) -> float:
        return self.search.bound - self.least

    def fill(self, cutoff: float, room: int, until: float = math.inf) -> None:
        while len(self.listed) < room and (design := self.search.next_design(cutoff, until)):
            self._list(design)

    def _list(self, design: Listed) -> None:
        self.listed.append(design)

    def candidate_set(self, slack: float, room: int, until: float, is_first: bool) -> CandidateSet:
        """The candidate set for all the fabric's designs.

        The first round has only to find some plan, which sets the slack.
        """
        self.fill(self.least + slack, room, until)
        candidate_set = self.candidate_set_of(self.listed, slack)
        return candidate_set._replace(gap=min(candidate_set.gap, self.unlisted_gap))

    def candidate_set_of(self, designs: list[Listed], slack: float) -> CandidateSet:
        """The candidate set for these designs alone, with their cablings that lie within the slack."""
        contenders, least_left_out = [], math.inf
        for candidate, (bound, surcharges) in designs:
            cablings = []
            for run, useful, extra in zip(candidate.classes, candidate.useful_cablings, surcharges, strict=True):
                allowed, above_least = useful.copy(), run.menu.figures - run.menu.figures.min(axis=0)
                for metric, cap in self.problem.caps.items():
                    allowed &= above_least[:, metric] <= cap + 2 * tolerance(cap) - candidate.least[metric]
                kept = allowed & (extra <= max(self.least + slack - bound, 0.0) + 1e-6)
                least_left_out = min(least_left_out, bound + float(extra[allowed & ~kept].min(initial=math.inf)))
                cablings.append(np.flatnonzero(kept).tolist())
            contenders.append(Contender(candidate, cablings))
        return CandidateSet(contenders, gap=least_left_out - self.least)

    def within(self, slack: float) -> list[Contender]:
        designs = [each for each in self.listed if each.relaxation.bound <= self.least + slack + 1e-6]
        return self.candidate_set_of(designs, slack).contenders

    def rounding(self) -> float:
        """About how far whole spares and packs lift the first design above its bound. It is only a first guess."""
        (candidate, relaxation), objective = self.listed[0], self.problem.objective
        prices, cheapest = candidate.prices, [{int(extra.argmin()): 1} for extra in relaxation.surcharges]
        lots = {lot for _, cabling, _ in candidate.cabled(cheapest) for lot, _ in cabling.lots}
        packs = {lot: max((each.pack_size for each in prices.terms(lot).sources), default=1) for lot in lots}
        return sum(float(prices.unit_price(lot)[objective]) * pack for lot, pack in sorted(packs.items()))


class IndependentList(Shortlist):
    """The shortlist for a fabric that only the budgets tie to the others.

    It drops what one of its plans beats in every figure.
    """

    def __init__(self, problem: Problem, deadline: float, progress: Callable[[float], None]) -> None:
        super().__init__(problem, deadline, progress)
        self._metrics = [problem.objective, *problem.caps]
        # The figures of its plans, without those that an earlier one equals or beats in all.
        self._attained: list[list[float]] = []
        self.search.is_outdone = self._is_outdone

    def _list(self, design: Listed) -> None:
        super()._list(design)
        for metric in self._metrics:
            figures = self._own_figures(_cabled_for(design.candidate, metric))
            if not any(all(map(le, other, figures)) for other in self._attained):
                self._attained.append(figures)

    def _own_figures(self, figures: Vector) -> list[float]:
        return list(map(figures.item, self._metrics))

    def _is_outdone(self, least: Vector) -> bool:
        figures = self._own_figures(least)
        # An equal objective is a tie, which must be listed.
        to_beat = figures[0] - 2 * tolerance(figures[0])
        return any(plan[0] < to_beat and all(map(le, plan, figures)) for plan in self._attained)


def _cabled_for(candidate: Candidate, metric: Metric) -> Vector:
    """The exact figures of one plan: that with the least of a metric in every run."""
    runs = [
        {int(np.lexsort((run.menu.figures[:, Metric.TCO], run.menu.figures[:, metric]))[0]): run.count_of_runs}
        for run in candidate.classes
    ]
    return candidate.prices.costs.plain_total(candidate.installed(runs)) + candidate.unbought


class RelaxedList(Shortlist):
    """The shortlist for a small fabric that shares its orders.

    Relaxations stand in for its designs until the MILP prefers one.
    """

    def candidate_set(self, slack: float, room: int, until: float, is_first: bool) -> CandidateSet:
        if all(root.candidate for root in self.problem.space.roots):
            # It has whole designs only, so there is nothing to relax.
            return super().candidate_set(slack, room, until, is_first)
        if is_first:
            # No design is below the least, so a gap of zero holds for all that is left out.
            return self.candidate_set_of(self.listed[:1], slack)._replace(gap=0.0)
        self.fill(self.least + min(slack, self.least * _NEAR), _MOST_NEAR, until)
        # A few more or fewer nodes in a group often change no part, so most of these designs have twins.
        distinct: dict[Hashable, Listed] = {}
        for design in self.listed:
            distinct.setdefault(design.candidate.as_bought, design)
        contenders, _, gap = self.candidate_set_of(list(distinct.values()), slack)
        within = []
        for entry in self.search.open:
            for relaxation in entry.branch.relaxations if entry.bound <= self.least + slack else [None]:
                bound = max(entry.bound, self._least_of(relaxation)) if relaxation else entry.bound
                if relaxation and bound <= self.least + slack:
                    within.append(relaxation)
                else:
                    gap = min(gap, bound - self.least)
        kept: dict[tuple[str, ...], list[SubtreeRelaxation]] = {}
        for relaxation in sorted(within, key=self._least_of):
            if not any(other.covers(relaxation) for other in kept.setdefault(relaxation.kind, [])):
                kept[relaxation.kind].append(relaxation)
        return CandidateSet(contenders, [relaxation for own in kept.values() for relaxation in own], gap)

    def _least_of(self, relaxation: SubtreeRelaxation) -> float:
        return (
            float(relaxation.least[self.problem.objective])
            if self.search.is_within_limits(relaxation.least)
            else math.inf
        )

    def look_into(self, relaxation: SubtreeRelaxation, margin: float, room: int, until: float) -> None:
        """Lists up to so many more designs, from branches whose relaxation is like this one or costs little more."""
        if self.problem.caps:
            margin = min(margin, _MOST_MARGIN * self._least_of(relaxation))
        cutoff, near, rest = self._least_of(relaxation) + margin, list[tuple[float, Open]](), list[Open]()

        def sort(entry: Open) -> None:
            alike = (each for each in entry.branch.relaxations if each.kind == relaxation.kind)
            least = min(map(self._least_of, alike), default=math.inf)
            if least <= cutoff and least < math.inf:
                heapq.heappush(near, (least, entry))
            else:
                rest.append(entry)

        for entry in self.search.open:
            sort(entry)
        room += len(self.listed)
        while near and len(self.listed) < room and time.monotonic() < until:
            _, entry = heapq.heappop(near)
            if entry.branch.candidate and entry.relaxation:
                self._list(Listed(entry.branch.candidate, entry.relaxation))
            else:
                for each in self.search.step(entry):
                    sort(each)
        self.search.open = sorted([*rest, *(entry for _, entry in near)])


def shortlists(alone: list[Problem], deadline: float, progress: Callable[[float], None]) -> list[Shortlist]:
    """A shortlist for each fabric.

    The slack of a large fabric can exceed the whole cost of a small one, whose every design would be listed.
    """

    def kind_for(problem: Problem) -> type[Shortlist]:
        space, costs = problem.space, problem.space.costs
        # Under a cap on shares more parts can be better, as they dilute a share.
        if len(alone) == 1 or costs.scenario.limits.supplier_share:
            return Shortlist
        awarded = {lot.part for lot in costs.awarded}
        if not (awarded and (space.spec.joins_sites or awarded & space.hardware.parts)):
            return IndependentList
        return Shortlist if space.spec.is_back_end else RelaxedList

    return [kind_for(each)(each, deadline, progress) for each in alone]
