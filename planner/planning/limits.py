"""The scenario's budgets as caps on the model's metrics."""

import math
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple

from planner import phrases
from planner.costing.cost_model import CostModel
from planner.costing.metrics import Metric, tolerance
from planner.counting import ceil_div
from planner.errors import InputError
from planner.families.space import DesignSpace, spaces_of
from planner.hardware.offered import UNCONFIRMED, Hardware
from planner.inputs.catalog.parts import System
from planner.inputs.catalog.tables import Catalog
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.fabrics import fabrics_of
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.reservations import Reservations
from planner.inputs.scenario.schema import Scenario
from planner.optimise.problem import Problem
from planner.optimise.solution import Solution
from planner.planning.totals import node_watts

CLUSTER_CAPEX = "limits.cluster_capex"
# For delivered, each design's idle time is added to its TCO.
OBJECTIVES = {
    "tco": Metric.TCO,
    "delivered": Metric.TCO,
    "capex": Metric.CAPEX,
    "power": Metric.POWER,
    "switches": Metric.SWITCHES,
}


class Budget(NamedTuple):
    """A limit, in watts or money, on ``(metric + base) x factor``."""

    key: str
    noun: str
    limit: float
    metric: Metric
    base: float = 0.0
    factor: float = 1.0
    # Empty for a limit on all sites together.
    site: str = ""

    @property
    def cap(self) -> float:
        return self.limit / self.factor - self.base

    def figure(self, solution: Solution) -> float:
        return solution.watts_at(self.site) if self.site else float(solution.figures[self.metric])

    def used(self, figure: float) -> float:
        return (figure + self.base) * self.factor

    def is_kept_by(self, solution: Solution) -> bool:
        return self.figure(solution) <= self.cap + tolerance(self.cap)

    def phrase(self, amount: float, currency: str) -> str:
        """An amount in words, rounded up, so that it can be typed in as the limit."""
        if self.metric == Metric.POWER:
            return phrases.power_limit(amount)
        return phrases.money(math.ceil(round(amount, 2)), currency)


def budgets_of(spaces: Sequence[DesignSpace]) -> list[Budget]:
    scenario = spaces[0].costs.scenario
    limits, pue, budgets = scenario.limits, scenario.finance.pue, []
    if limits.network_power is not None:
        budgets.append(Budget("limits.network_power", "network power", limits.network_power * 1000, Metric.POWER))
    if limits.site_power is not None:
        budgets.append(
            Budget("limits.site_power", "site power", limits.site_power * 1000, Metric.POWER, node_watts(spaces), pue)
        )
    if limits.capex is not None:
        budgets.append(Budget("limits.capex", "capex", limits.capex, Metric.CAPEX))
    if limits.cluster_capex is not None:
        systems = _price_of_new_systems(spaces)
        budgets.append(Budget(CLUSTER_CAPEX, "cluster capex", limits.cluster_capex, Metric.CAPEX, systems))
    for site in scenario.sites:
        if site.power is not None:
            nodes = node_watts([space for space in spaces if space.spec.site == site.name])
            key = f"The power of {site.name}"
            budgets.append(Budget(key, "power of that site", site.power * 1000, Metric.POWER, nodes, pue, site.name))
    return budgets


def _price_of_new_systems(spaces: Sequence[DesignSpace]) -> float:
    scenario = spaces[0].costs.scenario
    new = (each for space in spaces if space.spec.is_back_end for each in space.new_nodes)
    return sum(
        price_of(spec.host, scenario) * ceil_div(nodes, spec.host.nodes_per_unit) for spec, nodes in new if nodes
    )


def price_of(system: System, scenario: Scenario) -> float:
    """The price of one server or rack, where a budget must count it."""
    if system.price_usd is None:
        raise InputError(
            f"{scenario.name or 'scenario'}: {CLUSTER_CAPEX}: counts the GPU systems, but {system.id} has no price; "
            "give its price_usd in a catalog of your own, or limit the networks alone (limits.capex)"
        )
    return system.price_usd * scenario.finance.dollar


def within(problem: Problem, budgets: Iterable[Budget]) -> Problem:
    """The problem under these budgets, and no others."""
    caps: dict[Metric, float] = {}
    site_watts = {}
    for budget in budgets:
        if budget.site:
            site_watts[budget.site] = budget.cap
        else:
            caps[budget.metric] = min(budget.cap, caps.get(budget.metric, math.inf))
    return replace(problem, caps=caps, site_watts=site_watts)


def problem_of(
    scenario: Scenario,
    catalog: Catalog,
    quotes: Quotes | None = None,
    like: CostModel | None = None,
    reservations: Reservations | None = None,
) -> Problem:
    """The optimisation problem for a resolved scenario."""
    spaces = spaces_of(scenario, catalog, quotes, like=like, reservations=reservations)
    return within(Problem(spaces, OBJECTIVES[scenario.objective]), budgets_of(spaces))


def varied(problem: Problem, changes: Mapping[str, object]) -> Problem:
    costs = problem.space.costs
    return problem_of(changed(costs.scenario, changes), costs.catalog, costs.quotes, costs)


def with_reservations(problem: Problem, reservations: Reservations) -> Problem:
    """The problem on other reservations. A fabric that stays as it is keeps all that was searched in it."""
    costs = copy(problem.space.costs)
    costs.reservations = reservations
    spaces = []
    for space, spec in zip(problem.spaces, fabrics_of(costs.scenario, costs.catalog, reservations), strict=True):
        is_same = spec.nodes_by_phase == space.spec.nodes_by_phase and spec.standing_room == space.spec.standing_room
        spaces.append(copy(space) if is_same else DesignSpace(Hardware(spec, costs), space.prices))
        spaces[-1].costs = costs
    return replace(problem, spaces=tuple(spaces))


def with_unconfirmed(problem: Problem) -> Problem | None:
    """The problem with unconfirmed parts let in, if any were kept out."""
    if not any(UNCONFIRMED in space.hardware.not_offered.values() for space in problem.spaces):
        return None
    return varied(problem, {"fabric.include": [*problem.space.costs.scenario.fabric.include, "unconfirmed"]})
