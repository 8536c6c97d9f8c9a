"""One scenario at every size. A size is a count of units: the servers or racks in which its system is sold."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache

from planner.costing.bounds import PriceBounds
from planner.costing.cost_model import CostModel
from planner.counting import at_most
from planner.families.interface import Branch
from planner.families.outlines import outlines
from planner.families.space import DesignSpace
from planner.hall.own import OwnHall
from planner.hardware.offered import Hardware
from planner.inputs.catalog.tables import Catalog
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.defaults import resolve
from planner.inputs.scenario.fabrics import FabricSpec, blocks_of, fabrics_of
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.schema import MAX_GPUS, Scenario
from planner.optimise.problem import Problem
from planner.optimise.proof import Proof
from planner.planning.limits import Budget, budgets_of, problem_of, within

# Each holds all that was searched in it, which the next kind of network can use again.
_PROBLEMS_KEPT = 24


class SizeRange:
    existing_gpus = 0

    def __init__(self, scenario: Scenario, catalog: Catalog, quotes: Quotes) -> None:
        self.scenario = scenario
        self.catalog = catalog
        self.quotes = quotes
        self.system = catalog.systems[blocks_of(scenario)[-1].system]
        self.gpus_per_unit = self.system.gpus_per_node * self.system.nodes_per_unit
        self.problem: Callable[[int], Problem] = lru_cache(_PROBLEMS_KEPT)(self._problem)
        self.outlines: Callable[[int], Sequence[Sequence[Branch]]] = cache(self._outlines)
        # The sizes that were proven as ``plan`` would prove them.
        self.answers: dict[int, tuple[Problem, Proof]] = {}
        self._first = problem_of(self._resolved(1), catalog, quotes)
        self._budgets = budgets_of(self._first.spaces)
        self.hall = hall if isinstance(hall := self._first.space.hall, OwnHall) else None

    def gpus(self, units: int) -> int:
        """The GPUs of the whole cluster at this size."""
        return units * self.gpus_per_unit

    def asked(self, units: int) -> Scenario:
        return changed(self.scenario, {"cluster.gpus": self.gpus(units)})

    def budgets(self, units: int) -> list[Budget]:
        return [each._replace(base=each.base + (units - 1) * self._for_one_unit(each)) for each in self._budgets]

    @property
    def ceiling(self) -> int:
        """The most units that could fit if the networks took nothing."""
        by_budgets = (self._units_within(budget, 0.0) for budget in self._budgets if budget.base)
        by_hall = sum(self.hall.compute.holds) // self.system.nodes_per_unit if self.hall else math.inf
        return max(0, int(min((MAX_GPUS - self.gpus(0)) // self.gpus_per_unit, by_hall, *by_budgets)))

    @property
    def most(self) -> int:
        """The size from which the search starts. No larger one fits."""
        return self.ceiling

    def _for_one_unit(self, budget: Budget) -> float:
        """What one more server or rack takes of a budget, without its network."""
        return budget.base

    def _units_within(self, budget: Budget, network: float) -> float:
        """The most units that a budget allows if the networks take this much of it."""
        left = budget.cap + 0.01 - network
        if each := self._for_one_unit(budget):
            return 1 + at_most(left / each)
        return math.inf if left >= 0 else 0

    def _resolved(self, units: int) -> Scenario:
        return resolve(self.asked(units), self.catalog)

    def _fabrics(self, units: int) -> tuple[CostModel, list[tuple[FabricSpec, Hardware]]]:
        """The cost model, and each fabric with its hardware at the first size."""
        scenario, first = self._resolved(units), self._first
        costs = CostModel(scenario, first.space.costs.catalog, self.quotes, first.space.costs)
        return costs, list(
            zip(fabrics_of(scenario, self.catalog), (each.hardware for each in first.spaces), strict=True)
        )

    def _problem(self, units: int) -> Problem:
        costs, fabrics = self._fabrics(units)
        if costs.awarded:
            # The bounds on its prices depend on the size, and on what each fabric can order.
            return problem_of(costs.scenario, self.catalog, self.quotes, costs)
        prices = PriceBounds(costs, (), None, 0)
        spaces = tuple(DesignSpace(Hardware(spec, costs, like), prices) for spec, like in fabrics)
        return within(replace(self._first, spaces=spaces), budgets_of(spaces))

    def _outlines(self, units: int) -> Sequence[Sequence[Branch]]:
        """The outlines for each fabric.

        There are none for a cluster that needs no back end, as they would not hold for it.
        """
        costs, fabrics = self._fabrics(units)
        return [outlines(spec, costs, like) for spec, like in fabrics] if fabrics[0][0].node_gbps else []
