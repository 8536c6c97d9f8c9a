"""The MILP's variables, and the plan that their values stand for."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import pulp

from planner.costing.cost_model import CostModel
from planner.costing.lots import Lot
from planner.costing.market import Bracket
from planner.costing.metrics import NOTHING, Metric, Vector
from planner.costing.terms import Award
from planner.families.candidate import Candidate, Menu, RunClass, RunCounts
from planner.families.sketch import Sketch, Way
from planner.families.space import DesignSpace
from planner.results.design import Design

Variable = Any
Expression = Any


class Contender(NamedTuple):
    """A design in the model, with the cablings of each run class that could still be part of the best plan."""

    candidate: Candidate
    cablings: list[list[int]]

    @classmethod
    def whole(cls, candidate: Candidate) -> "Contender":
        return cls(candidate, [list(range(len(run.menu.cablings))) for run in candidate.classes])


class Slate(NamedTuple):
    """What one fabric may be. All that was left off it is at least ``gap`` above the fabric's least."""

    contenders: list[Contender]
    sketches: Sequence[Sketch] = ()
    gap: float = math.inf


def kind_of(run: RunClass) -> tuple[Menu, str, int]:
    """Designs with runs of one kind share their variables, as only one of them is built."""
    return run.menu, run.stage, run.key


class Order(NamedTuple):
    """Packs of a lot from one source, at the price of one bracket. ``base`` is part of ``list_spend``."""

    source: int
    bracket: Bracket
    packs: Variable
    units: Expression
    list_spend: Expression
    base: Expression = 0


@dataclass(frozen=True)
class Build:
    """One fabric of a solution."""

    candidate: Candidate
    runs: RunCounts
    installed: Counter[Lot]
    awards: dict[Lot, Award]
    figures: Vector

    @cached_property
    def design(self) -> Design:
        return self.candidate.family.describe(self.candidate.shape)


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
    costs: CostModel
    slate: Slate
    # Shared by all blocks, since the fabrics of one phase are ordered together.
    placed: dict[tuple[Lot, int, Bracket], Variable]
    build: list[Variable] = field(default_factory=list)
    sketch: list[Variable] = field(default_factory=list)
    runs: dict[tuple[Menu, str, int], dict[int, Variable]] = field(default_factory=dict)
    ways: list[tuple[Variable, Way]] = field(default_factory=list)
    lines: dict[Lot, Variable] = field(default_factory=dict)
    installed: dict[Lot, Variable] = field(default_factory=dict)
    spares: dict[Lot, Variable] = field(default_factory=dict)
    owned: dict[Lot, Variable] = field(default_factory=dict)
    orders: dict[Lot, list[Order]] = field(default_factory=dict)
    _labels: dict[Lot, str] = field(default_factory=dict)

    def integer(self, name: str, most: float | None = None) -> Variable:
        return self.problem.add_variable(self.prefix + name, 0, most, pulp.LpInteger)

    def amount(self, name: str, most: float | None = None) -> Variable:
        return self.problem.add_variable(self.prefix + name, 0, most)

    def require(self, name: str, condition: pulp.LpConstraint) -> None:
        self.problem.addConstraint(condition, self.prefix + name)

    def label(self, lot: Lot) -> str:
        """Safe in LP and MPS files. The number keeps ``a-b`` and ``a b`` apart, and a part's phases."""
        if lot not in self._labels:
            self._labels[lot] = f"{len(self._labels)}_{re.sub('[^a-z0-9]', '_', lot.part)[:60]}"
        return self._labels[lot]

    def to_buy(self, lot: Lot) -> Expression:
        return self.installed[lot] + self.spares.get(lot, 0) - self.owned.get(lot, 0)

    def total(self, metric: Metric) -> Expression:
        unbought = ((build, float(each.unbought[metric])) for build, each in self.designs)
        total = pulp.LpAffineExpression([(build, figure) for build, figure in unbought if figure])
        total += pulp.LpAffineExpression([(amount, float(way.figures[metric])) for amount, way in self.ways])
        for lot, installed in self.installed.items():
            terms = self.costs.terms(lot)
            total.addterm(installed, float(terms.per_installed[metric]))
            if lot in self.owned:
                total.addterm(self.owned[lot], float(terms.per_owned[metric]))
            for order in self.orders[lot]:
                for variable, price in order.list_spend.items():
                    total.addterm(variable, float(terms.weights[order.source][metric]) * price)
        return total

    @property
    def designs(self) -> list[tuple[Variable, Candidate]]:
        return [(build, each.candidate) for build, each in zip(self.build, self.slate.contenders, strict=True)]

    def values_of(self, known: Build) -> list[tuple[Variable, int]]:
        """Its design, cabling and orders, or nothing if the slate lacks some of them."""
        if not (values := [(build, 1) for build, each in self.designs if each is known.candidate]):
            return []
        for run, taken in zip(known.candidate.classes, known.runs, strict=True):
            offered = self.runs[kind_of(run)]
            if any(count and cabling not in offered for cabling, count in taken.items()):
                return []
            values += [(runs, taken.get(cabling, 0)) for cabling, runs in offered.items()]
        for lot in sorted(self.costs.awarded.intersection(known.awards)):
            sources, orders = self.costs.terms(lot).sources, list(known.awards[lot].orders)
            for source, bracket, packs, *_ in self.orders[lot]:
                units, pooled = orders[source]
                values.append((packs, units // sources[source].pack_size * (bracket.least <= pooled <= bracket.most)))
        return values

    def chosen(self, values: Mapping[str, int]) -> tuple[Candidate, RunCounts]:
        candidate = next(each for build, each in self.designs if values[build.name])
        runs = (self.runs[kind_of(run)] for run in candidate.classes)
        return candidate, [{cabling: values[each.name] for cabling, each in own.items()} for own in runs]

    def ordered(self, lot: Lot, values: Mapping[str, int]) -> list[int]:
        """From each source."""
        sources = self.costs.terms(lot).sources
        units = [0] * len(sources)
        for order in self.orders.get(lot, ()):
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

    def likely(self, known: Solution | None) -> list[tuple[Variable, int]]:
        """The whole of a known plan if the slates have it. Else for each fabric with a choice, its design or the first."""
        wholes = (
            [block.values_of(build) for block, build in zip(self.blocks, known.builds, strict=True)] if known else []
        )
        if wholes and all(wholes):
            return list(chain(*wholes))
        designs = {build.candidate for build in known.builds} if known else set()
        return [
            (next((build for build, each in block.designs if each in designs), block.build[0]), 1)
            for block in self.blocks
            if len(block.build) + len(block.sketch) > 1
        ]

    def sketched(self, values: Mapping[str, int]) -> dict[int, Sketch]:
        """By fabric, where the values take a sketch instead of a design."""
        return {
            index: sketch
            for index, block in enumerate(self.blocks)
            for sketch, taken in zip(block.slate.sketches, block.sketch, strict=True)
            if values.get(taken.name)
        }

    def solution(self, values: Mapping[str, int]) -> Solution | None:
        """Recounted in whole numbers, so that no solver tolerance reaches the plan."""
        if not values or self.sketched(values):
            return None
        costs, chosen = self.blocks[0].costs, [block.chosen(values) for block in self.blocks]
        hardware = [candidate.installed(runs) for candidate, runs in chosen]
        bills, builds = list(map(costs.with_services, hardware)), []
        for index, ((candidate, runs), installed) in enumerate(zip(chosen, hardware, strict=True)):
            awards = {lot: self._award(lot, index, bills, values) for lot in bills[index]}
            figures = costs.total(installed, awards) + candidate.unbought
            builds.append(Build(candidate, runs, installed, awards, figures))
        return Solution(builds)

    def _award(self, lot: Lot, index: int, bills: list[Counter[Lot]], values: Mapping[str, int]) -> Award:
        block = self.blocks[index]
        terms, installed = block.costs.terms(lot), bills[index][lot]
        if terms.is_plain:
            return terms.plain_award(installed)
        orders = [each.ordered(lot, values) for each in self.blocks]
        totals = zip(terms.sources, map(sum, zip(*orders, strict=True)), strict=True)
        pooled = tuple(units and max(units, source.bracket(units).least) for source, units in totals)
        # What is ordered only to reach a break goes to the first fabric that has the part.
        first, *others = (at for at, bill in enumerate(bills) if bill[lot])
        rest = [whole - sum(orders[at][source] for at in others) for source, whole in enumerate(pooled)]
        owned = min(terms.needed(installed), values[block.owned[lot].name]) if terms.owned else 0
        return Award(owned, tuple(rest if index == first else orders[index]), pooled)
