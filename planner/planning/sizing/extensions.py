"""An existing fabric at every larger size. A size is the count of servers or racks that are added."""

import math
from collections.abc import Iterator, Sequence

from planner.costing.metrics import Metric
from planner.families.interface import Branch
from planner.families.starting_point import carried
from planner.hall.choice import hall_of
from planner.hall.own import OwnHall
from planner.inputs.catalog.tables import Catalog
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.defaults import resolve
from planner.inputs.scenario.fabrics import blocks_of
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.schema import MAX_GPUS, Scenario
from planner.optimise.problem import Problem
from planner.planning.existing import with_earlier_purchase
from planner.planning.limits import CLUSTER_CAPEX, Budget, price_of, problem_of
from planner.planning.sizing.size_range import SizeRange


def with_gpus(scenario: Scenario, gpus: int) -> Scenario:
    """The scenario with so many GPUs of the system that grows, which is that of its last block."""
    if not scenario.cluster.blocks:
        return changed(scenario, {"cluster.gpus": gpus})
    blocks = [block.model_dump(mode="json", exclude_none=True) for block in scenario.cluster.blocks]
    blocks[-1]["gpus"] = gpus
    return changed(scenario, {"cluster.gpus": None, "cluster.blocks": blocks})


def at_the_most(scenario: Scenario) -> Scenario:
    """The scenario at the largest size that is planned, which is above any fabric that can grow."""
    others = sum(block.gpus for block in scenario.cluster.blocks[:-1])
    return with_gpus(scenario, max(1, MAX_GPUS - others))


class ExtensionSizeRange(SizeRange):
    def __init__(self, scenario: Scenario, catalog: Catalog, quotes: Quotes) -> None:
        self._inherited, catalog = with_earlier_purchase(at_the_most(scenario), catalog)
        self._largest = problem_of(resolve(self._inherited, catalog), catalog, quotes).space
        existing = self._largest.starting_point.nodes
        systems = [spec.host for spec in self._largest.spec.node_sets]
        self.existing_gpus = sum(existing[number] * system.gpus_per_node for number, system in enumerate(systems))
        self._existing_units = existing[len(systems) - 1] // systems[-1].nodes_per_unit
        fixed = zip(systems[:-1], blocks_of(scenario), strict=False)
        self._other_gpus = sum(system.nodes_for(block.gpus) * system.gpus_per_node for system, block in fixed)
        super().__init__(scenario, catalog, quotes)
        hall = hall_of(self._largest.spec.node_sets[-1], self._largest.costs.scenario)
        self.hall = hall if isinstance(hall, OwnHall) else None

    def gpus(self, units: int) -> int:
        return self._other_gpus + (self._existing_units + units) * self.gpus_per_unit

    def asked(self, units: int) -> Scenario:
        return with_gpus(self.scenario, self.gpus(units) - self._other_gpus)

    @property
    def most(self) -> int:
        """The most units that the limits allow beside the existing switches, and that the fabric could have ports for."""
        boxes = self._largest.starting_point.boxes
        watts = float(carried(self._first.space.costs, boxes)[Metric.POWER])
        by_power = (self._units_within(budget, watts) for budget in self._budgets if budget.metric == Metric.POWER)
        nodes = self._largest.most_nodes()
        by_ports = nodes // self.system.nodes_per_unit - self._existing_units if nodes < math.inf else math.inf
        return max(0, int(min(self.ceiling, by_ports, *by_power, *self._by_single_switches())))

    def _by_single_switches(self) -> Iterator[float]:
        """The most units that each other network of one tier has ports for. Its hosts are the nodes, unless it manages devices."""
        for space in self._first.spaces[1:]:
            existing = space.starting_point
            if existing.tiers == 1 and not self._inherited.networks[space.spec.network].manages_devices:
                yield (space.most_nodes() - existing.nodes[0]) / self.system.nodes_per_unit

    def _for_one_unit(self, budget: Budget) -> float:
        if budget.key == CLUSTER_CAPEX:
            return price_of(self.system, self.scenario)
        return self.system.max_kw * 1000 if budget.base else 0.0

    def _resolved(self, units: int) -> Scenario:
        return resolve(with_gpus(self._inherited, self.gpus(units) - self._other_gpus), self.catalog)

    def _problem(self, units: int) -> Problem:
        return problem_of(self._resolved(units), self.catalog, self.quotes, self._first.space.costs)

    def _outlines(self, units: int) -> Sequence[Sequence[Branch]]:
        """No bound is known that holds for an extension and for every larger one."""
        return []
