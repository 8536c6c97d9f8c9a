"""The MILP's variables, and the plan that their values stand for."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pulp

from planner.costing.cost_model import CostModel
from planner.costing.market import Bracket
from planner.costing.metrics import NOTHING, Metric, Vector, vector
from planner.costing.terms import Award
from planner.families.candidate import Candidate
from planner.families.space import DesignSpace

Variable = Any
Expression = Any


class Column(NamedTuple):
    """A design in the model, with the options of each run class that could still be part of the best plan."""

    candidate: Candidate
    options: list[list[int]]

    @classmethod
    def whole(cls, candidate: Candidate) -> "Column":
        return cls(candidate, [list(range(len(run.menu.options))) for run in candidate.classes])


class Order(NamedTuple):
    """Packs of a part from one source, at the price of one bracket. ``base`` is part of ``list_spend``."""

    source: int
    bracket: Bracket
    packs: Variable
    units: Expression
    list_spend: Expression
    base: Expression = 0


@dataclass(frozen=True)
class Build:
    """One fabric of a solution. ``runs`` gives, for each run class, how many runs take each option."""

    candidate: Candidate
    runs: list[dict[int, int]]
    installed: Counter[str]
    awards: dict[str, Award]
    figures: Vector


@dataclass(frozen=True)
class Solution:
    builds: list[Build]

    @property
    def figures(self) -> Vector:
        """The TCO holds idle time, where the objective counts it."""
        return sum((build.figures for build in self.builds), NOTHING)

    @property
    def tco(self) -> float:
        return float(self.figures[Metric.TCO]) - sum(build.candidate.idle_cost for build in self.builds)


@dataclass
class Block:
    """The variables of one fabric."""

    problem: pulp.LpProblem
    prefix: str
    space: DesignSpace
    columns: list[Column]
    # Shared by all blocks, since the fabrics of one phase are ordered together.
    placed: dict[tuple[str, int, Bracket], Variable]
    build: list[Variable] = field(default_factory=list)
    runs: dict[tuple[int, int, int], Variable] = field(default_factory=dict)
    installed: dict[str, Variable] = field(default_factory=dict)
    spares: dict[str, Variable] = field(default_factory=dict)
    owned: dict[str, Variable] = field(default_factory=dict)
    orders: dict[str, list[Order]] = field(default_factory=dict)

    @property
    def costs(self) -> CostModel:
        return self.space.costs

    def integer(self, name: str, most: float | None = None) -> Variable:
        return self.problem.add_variable(self.prefix + name, 0, most, pulp.LpInteger)

    def amount(self, name: str, most: float | None = None) -> Variable:
        return self.problem.add_variable(self.prefix + name, 0, most)

    def require(self, name: str, condition: pulp.LpConstraint) -> None:
        self.problem.addConstraint(condition, self.prefix + name)

    def label(self, part: str) -> str:
        """Safe in LP and MPS files. The index keeps ``a-b`` and ``a b`` apart."""
        return f"{list(self.installed).index(part)}_{re.sub('[^a-z0-9]', '_', part)[:60]}"

    def to_buy(self, part: str) -> Expression:
        return self.installed[part] + self.spares.get(part, 0) - self.owned.get(part, 0)

    def total(self, metric: Metric) -> Expression:
        idle = zip(self.build, (candidate.idle_cost for candidate, _ in self.columns), strict=True)
        total = pulp.LpAffineExpression([(build, cost) for build, cost in idle if cost and metric == Metric.TCO])
        for part, installed in self.installed.items():
            terms = self.costs.terms(part)
            total += float(terms.per_installed[metric]) * installed
            total += float(terms.per_owned[metric]) * self.owned.get(part, 0)
            for order in self.orders[part]:
                total += float(terms.weights[order.source][metric]) * order.list_spend
        return total

    def chosen(self, values: Mapping[str, int]) -> tuple[Candidate, list[dict[int, int]], Counter[str]]:
        """The design, how many runs of each class take each option, and the parts that this installs."""
        design = max(range(len(self.build)), key=lambda index: values[self.build[index].name])
        candidate, options = self.columns[design]
        runs = [
            {option: values[self.runs[design, index, option].name] for option in kept}
            for index, kept in enumerate(options)
        ]
        installed = Counter(candidate.fixed_parts)
        for run_class, taken in zip(candidate.classes, runs, strict=True):
            for option, count in taken.items():
                installed.update({part: count * each for part, each in run_class.menu.options[option].parts})
        return candidate, runs, +installed

    def ordered(self, part: str, values: Mapping[str, int]) -> list[int]:
        """From each source."""
        sources = self.costs.terms(part).sources
        units = [0] * len(sources)
        for order in self.orders.get(part, ()):
            units[order.source] += values[order.packs.name] * sources[order.source].pack_size
        return units


@dataclass
class Milp:
    problem: pulp.LpProblem
    blocks: list[Block]
    # The row that caps each supplier's share.
    share_rows: dict[str, str] = field(default_factory=dict)

    def total(self, metric: Metric) -> Expression:
        return pulp.lpSum(block.total(metric) for block in self.blocks)

    def require(self, name: str, condition: pulp.LpConstraint) -> None:
        self.problem.addConstraint(condition, name)

    def write(self, path: Path) -> None:
        (self.problem.writeMPS if path.suffix.lower() == ".mps" else self.problem.writeLP)(str(path))

    def solution(self, values: Mapping[str, int]) -> Solution | None:
        """Recounted in whole numbers, so that no solver tolerance reaches the plan."""
        if not values:
            return None
        costs, chosen = self.blocks[0].costs, [block.chosen(values) for block in self.blocks]
        bills = [costs.with_services(installed) for _, _, installed in chosen]
        builds = []
        for index, (candidate, runs, installed) in enumerate(chosen):
            awards = {part: self._award(part, index, bills, values) for part in bills[index]}
            figures = costs.total(installed, awards) + vector(tco=candidate.idle_cost)
            builds.append(Build(candidate, runs, installed, awards, figures))
        return Solution(builds)

    def _award(self, part: str, index: int, bills: list[Counter[str]], values: Mapping[str, int]) -> Award:
        block = self.blocks[index]
        terms, installed = block.costs.terms(part), bills[index][part]
        needed = installed + terms.spares(installed)
        if terms.is_plain:
            return terms.plain_award(needed)
        orders = [each.ordered(part, values) for each in self.blocks]
        totals = zip(terms.sources, map(sum, zip(*orders, strict=True)), strict=True)
        pooled = tuple(units and max(units, source.bracket(units).least) for source, units in totals)
        # What is ordered only to reach a break goes to the first fabric that has the part.
        first, *others = (at for at, bill in enumerate(bills) if bill[part])
        rest = [whole - sum(orders[at][source] for at in others) for source, whole in enumerate(pooled)]
        owned = min(needed, values[block.owned[part].name]) if terms.owned else 0
        return Award(owned, tuple(rest if index == first else orders[index]), pooled)
