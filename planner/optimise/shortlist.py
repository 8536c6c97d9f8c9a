"""The designs of each fabric that are put before the MILP."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from planner.costing.metrics import Metric, Vector, tolerance, vector
from planner.families.candidate import Candidate
from planner.families.space import DesignSpace
from planner.inputs.scenario.fabrics import BACK_END
from planner.optimise.search import Listed, Question, Search


def by_fabric(question: Question, deadline: float) -> list[Question]:
    """A question for each fabric alone, with what the limits leave it when all others use their least."""
    if len(question.spaces) == 1:
        return [question]
    alone = [
        Question(
            (space,), question.objective, admits=question.admits if space.spec.network == BACK_END else lambda _: True
        )
        for space in question.spaces
    ]

    def least_of(each: Question, metric: Metric) -> float:
        search = Search(replace(each, objective=metric), deadline)
        design = search.next_design()
        return design.relaxation.bound if design else search.bound

    limited = {*question.caps, *([Metric.POWER] if question.site_watts else [])}
    least = {metric: [least_of(each, metric) for each in alone] for metric in limited}
    questions = []
    for index, each in enumerate(alone):
        others = [at for at in range(len(alone)) if at != index]
        caps = {metric: cap - sum(least[metric][at] for at in others) for metric, cap in question.caps.items()}
        if (site := each.space.spec.site) in question.site_watts:
            neighbours = sum(least[Metric.POWER][at] for at in others if alone[at].space.spec.site == site)
            caps[Metric.POWER] = min(caps.get(Metric.POWER, math.inf), question.site_watts[site] - neighbours)
        questions.append(replace(each, caps={metric: max(cap, -1.0) for metric, cap in caps.items()}))
    return questions


class Shortlist:
    """``floor`` bounds every design of the fabric, listed or not."""

    def __init__(
        self, question: Question, deadline: float, progress: Callable[[float], None], has_company: bool
    ) -> None:
        self.question, self.search = question, Search(question, deadline, progress)
        self.listed: list[Listed] = []
        self.floor = self.search.bound
        # The slack of a large fabric can exceed the whole cost of a small one, whose every design would be listed.
        self._metrics = [question.objective, *question.caps]
        self._attainable = np.zeros((0, len(self._metrics)))
        if has_company and _is_independent(question.space):
            self.search.is_outdone = self._is_outdone

    def fill(self, cutoff: float, room: int, until: float = math.inf) -> None:
        while len(self.listed) < room and (design := self.search.next_design(cutoff, until)):
            self.listed.append(design)
            if self.search.is_outdone:
                plans = [_cabled_for(design.candidate, metric)[self._metrics] for metric in self._metrics]
                self._attainable = np.vstack([self._attainable, *plans])

    def _is_outdone(self, least: Vector) -> bool:
        margins = least[self._metrics] - self._attainable
        return bool(((margins >= 0).all(axis=1) & (margins[:, 0] > 2 * tolerance(least[self._metrics[0]]))).any())


def _is_independent(space: DesignSpace) -> bool:
    """Whether only the budgets tie this fabric's cost to the others'."""
    costs, hardware = space.costs, space.hardware
    # The links between sites are not among the parts within reach.
    shares_orders = costs.awarded and (
        space.borders or any(costs.awarded & hardware.within_reach(access) for access in hardware.accesses)
    )
    return not (shares_orders or costs.scenario.limits.supplier_share)


def _cabled_for(candidate: Candidate, metric: Metric) -> Vector:
    """The exact figures of one plan: that with the least of a metric in every run."""
    installed = Counter(candidate.fixed_parts)
    for run in candidate.classes:
        best = np.lexsort((run.menu.figures[:, Metric.TCO], run.menu.figures[:, metric]))[0]
        installed.update({part: count * run.count_of_runs for part, count in run.menu.options[best].parts})
    return candidate.prices.costs.plain_total(installed) + vector(tco=candidate.idle_cost)
