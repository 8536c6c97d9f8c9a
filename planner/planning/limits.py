"""The scenario's budgets as caps on the model's metrics."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from planner import phrases
from planner.costing.metrics import Caps, Metric
from planner.planning.bill import node_watts
from planner.topology.search import Question
from planner.topology.space import DesignSpace

OBJECTIVES = {"tco": Metric.TCO, "capex": Metric.CAPEX, "power": Metric.POWER, "switches": Metric.SWITCHES}


class Budget(NamedTuple):
    """A limit, in watts or money, on ``(metric + base) x factor``."""

    key: str
    noun: str
    limit: float
    metric: Metric
    base: float = 0.0
    factor: float = 1.0

    @property
    def cap(self) -> float:
        return self.limit / self.factor - self.base

    def used(self, figure: float) -> float:
        return (figure + self.base) * self.factor

    def phrase(self, amount: float, currency: str) -> str:
        """Rounded up, so that it can be typed in as the limit."""
        if self.metric == Metric.POWER:
            return phrases.power_limit(amount)
        return phrases.money(math.ceil(round(amount, 2)), currency)


def budgets_of(space: DesignSpace) -> list[Budget]:
    limits, pue = space.scenario.limits, space.scenario.finance.pue
    budgets = []
    if limits.network_power is not None:
        budgets.append(Budget("limits.network_power", "network power", limits.network_power * 1000, Metric.POWER))
    if limits.site_power is not None:
        budgets.append(
            Budget("limits.site_power", "site power", limits.site_power * 1000, Metric.POWER, node_watts(space), pue)
        )
    if limits.capex is not None:
        budgets.append(Budget("limits.capex", "capex", limits.capex, Metric.CAPEX))
    return budgets


def caps_of(budgets: Iterable[Budget]) -> Caps:
    caps: dict[Metric, float] = {}
    for budget in budgets:
        caps[budget.metric] = min(budget.cap, caps.get(budget.metric, math.inf))
    return caps


def question_of(space: DesignSpace) -> Question:
    return Question(space, OBJECTIVES[space.scenario.objective], caps_of(budgets_of(space)))
