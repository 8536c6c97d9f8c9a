"""The MILP's variables, and the plan that their values stand for."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import pulp

from planner.costing.cost_model import CostModel
from planner.costing.lots import Lot
from planner.costing.metrics import Metric, Vector
from planner.costing.purchase import purchase_of
from planner.costing.sources import Bracket
from planner.costing.terms import Award
from planner.families.candidate import Candidate, Menu, RunClass, RunCounts
from planner.families.relaxation import SubtreeRelaxation, Way
from planner.families.space import DesignSpace
from planner.optimise.solution import Build, Solution

Variable = Any
Expression = Any


class Contender(NamedTuple):
    """A design in the model, with the cablings of each run class that could still be part of the best plan."""

    candidate: Candidate
    cablings: list[list[int]]

    @classmethod
    def whole(cls, candidate: Candidate) -> "Contender":
        return cls(candidate, [list(range(len(run.menu.cablings))) for run in candidate.classes])

    @classmethod
    def useful(cls, candidate: Candidate) -> "Contender":
        """The candidate without the cablings that another one beats at any quantity."""
        return cls(candidate, [useful.nonzero()[0].tolist() for useful in candidate.useful_cablings])


class CandidateSet(NamedTuple):
    """What one fabric may be. All that was left off it is at least ``gap`` above the fabric's least."""

    contenders: list[Contender]
    relaxations: Sequence[SubtreeRelaxation] = ()
    gap: float = math.inf


def kind_of(run: RunClass) -> tuple[Menu, str, int]:
    """Designs with runs of one kind share their variables, as only one of them is built."""
    return run.menu, run.stage, run.key


class OrderLine(NamedTuple):
    """Packs of a lot from one source, at the price of one bracket.

    It is ``placed`` if that bracket is the one taken.
    """

    source: int
    bracket: Bracket
    packs: Variable
    pack_size: int
    placed: Variable | None = None

    @property
    def units(self) -> Expression:
        return pulp.LpAffineExpression([(self.packs, self.pack_size)])

    @property
    def list_spend(self) -> Expression:
        base = [(self.placed, self.bracket.base)] if self.bracket.base else []
        return pulp.LpAffineExpression([(self.packs, self.bracket.price * self.pack_size), *base])


@dataclass
class _Scope:
    """A part of the model, whose names start with its ``prefix``."""

    problem: pulp.LpProblem
    prefix: str
    costs: CostModel
    _labels: dict[Lot, str] = field(default_factory=dict, init=False)

    def integer(self, name: str, most: float | None = None) -> Variable:
        return self.problem.add_variable(self.prefix + name, 0, most, pulp.LpInteger)

    def amount(self, name: str, most: float | None = None) -> Variable:
        return self.problem.add_variable(self.prefix + name, 0, most)

    def require(self, name: str, condition: pulp.LpConstraint) -> None:
        self.problem.addConstraint(condition, self.prefix + name)

    def label(self, lot: Lot) -> str:
        """A lot's name, which is safe in LP and MPS files.

        The number keeps ``a-b`` and ``a b`` apart, and a part's phases.
        """
        if lot not in self._labels:
            self._labels[lot] = f"{len(self._labels)}_{re.sub('[^a-z0-9]', '_', lot.part)[:60]}"
        return self._labels[lot]


@dataclass
class FabricVariables(_Scope):
    """The variables of one fabric."""

    space: DesignSpace
    candidate_set: CandidateSet
    build: list[Variable] = field(default_factory=list)
    relaxation: list[Variable] = field(default_factory=list)
    runs: dict[tuple[Menu, str, int], dict[int, Variable]] = field(default_factory=dict)
    ways: list[tuple[Variable, Way]] = field(default_factory=list)
    lines: dict[Lot, Variable] = field(default_factory=dict)
    installed: dict[Lot, Variable] = field(default_factory=dict)
    spares: dict[Lot, Variable] = field(default_factory=dict)

    def running(self, metric: Metric) -> Expression:
        """The fabric's own figure, without the cost of buying its parts."""
        figures = [(build, each.unbought) for build, each in self.designs]
        figures += [(amount, way.figures) for amount, way in self.ways]
        figures += [(installed, self.costs.terms(lot).per_installed) for lot, installed in self.installed.items()]
        return _weighted(figures, metric)

    @property
    def designs(self) -> list[tuple[Variable, Candidate]]:
        return [(build, each.candidate) for build, each in zip(self.build, self.candidate_set.contenders, strict=True)]

    def values_of(self, known: Build) -> list[tuple[Variable, int]]:
        """The values of a known design and cabling, or nothing if the candidate set lacks some of them."""
        if not (values := [(build, 1) for build, each in self.designs if each is known.candidate]):
            return []
        for run, taken in zip(known.candidate.classes, known.runs, strict=True):
            offered = self.runs[kind_of(run)]
            if any(count and cabling not in offered for cabling, count in taken.items()):
                return []
            values += [(runs, taken.get(cabling, 0)) for cabling, runs in offered.items()]
        return values

    def chosen(self, values: Mapping[str, int]) -> tuple[Candidate, RunCounts]:
        candidate = next(each for build, each in self.designs if values[build.name])
        runs = (self.runs[kind_of(run)] for run in candidate.classes)
        return candidate, [{cabling: values[each.name] for cabling, each in own.items()} for own in runs]


def _weighted(figures: Iterable[tuple[Variable, Vector]], metric: Metric) -> Expression:
    return pulp.LpAffineExpression([(variable, float(own[metric])) for variable, own in figures if own[metric]])


@dataclass
class Milp(_Scope):
    """The fabrics' blocks, and the variables of the orders that they share."""

    blocks: list[FabricVariables]
    owned: dict[Lot, Variable] = field(default_factory=dict)
    orders: dict[Lot, list[OrderLine]] = field(default_factory=dict)
    # By supplier, whether each phase has its first order.
    first_orders: dict[str, list[Variable]] = field(default_factory=dict)
    # By supplier and phase, whether the order earns its discount.
    earned: dict[tuple[str, int], Variable] = field(default_factory=dict)
    # The fees and discounts, each with what one unit of its variable adds.
    order_sums: list[tuple[Variable, Vector]] = field(default_factory=list)
    # In a change to an approved plan, a variable that is always 1.
    approved: Variable = None
    # The row that caps each supplier's share.
    share_rows: dict[str, str] = field(default_factory=dict)

    @cached_property
    def lots(self) -> list[Lot]:
        return sorted({lot for block in self.blocks for lot in block.installed})

    @property
    def decisive(self) -> list[Variable]:
        """Whether each supplier gets an order and earns its discount. Until those are settled, the LP says little."""
        return [*chain(*self.first_orders.values()), *self.earned.values()]

    @property
    def relaxations(self) -> list[Variable]:
        return [taken for block in self.blocks for taken in block.relaxation]

    @cached_property
    def relaxations_taken(self) -> Expression:
        """At most the number of fabrics that take a relaxation. It is one variable, as hundreds of rows need it."""
        if not self.relaxations:
            return pulp.LpAffineExpression()
        taken = self.amount("relaxations_taken", len(self.blocks))
        self.require("relaxations_taken", taken <= pulp.lpSum(self.relaxations))
        return pulp.LpAffineExpression(taken)

    def is_open(self, lot: Lot, source_number: int) -> Expression | None:
        """An expression that is 1 if a source's supplier has had its first order by the lot's phase.

        ``None`` if it needs none.
        """
        source = self.costs.terms(lot).sources[source_number]
        if not (firsts := self.first_orders.get(source.supplier)):
            return None
        return firsts[lot.phase] if source.is_in_fee else pulp.lpSum(firsts[: lot.phase + 1])

    def installed(self, lot: Lot) -> Expression:
        return pulp.lpSum(block.installed[lot] for block in self.blocks if lot in block.installed)

    def to_buy(self, lot: Lot) -> Expression:
        spares = pulp.lpSum(block.spares[lot] for block in self.blocks if lot in block.spares)
        return self.installed(lot) + spares - self.owned.get(lot, 0)

    @cached_property
    def _buying(self) -> list[tuple[Variable, Vector]]:
        """What one unit of each variable of the purchase adds."""
        figures = [(owned, self.costs.terms(lot).per_owned) for lot, owned in self.owned.items()]
        for lot, lines in self.orders.items():
            for line in lines:
                weight = self.costs.terms(lot).weights[line.source]
                figures.append((line.packs, weight.figures(line.bracket.price, 1) * line.pack_size))
                if line.bracket.base:
                    figures.append((line.placed, weight.figures(line.bracket.base, 0)))
        return figures + self.order_sums

    def total(self, metric: Metric) -> Expression:
        return pulp.lpSum([_weighted(self._buying, metric), *(block.running(metric) for block in self.blocks)])

    def write(self, path: Path) -> None:
        (self.problem.writeMPS if path.suffix.lower() == ".mps" else self.problem.writeLP)(str(path))

    def likely(self, known: Solution) -> list[tuple[Variable, int]]:
        """The whole of a known plan if the candidate sets have it.

        Else for each fabric with a choice, its design or the first.
        """
        wholes = [block.values_of(build) for block, build in zip(self.blocks, known.builds, strict=True)]
        if all(wholes):
            return list(chain(*wholes, self._orders_of(known)))
        designs = set(known.designs)
        return [
            (next((build for build, each in block.designs if each in designs), block.build[0]), 1)
            for block in self.blocks
            if len(block.build) + len(block.relaxation) > 1
        ]

    def _orders_of(self, known: Solution) -> Iterator[tuple[Variable, int]]:
        for lot in sorted(self.costs.awarded.intersection(known.purchase.awards)):
            for line in self.orders[lot]:
                units = known.purchase.awards[lot].ordered[line.source]
                yield line.packs, units // line.pack_size if line.bracket.least <= units <= line.bracket.most else 0

    def relaxed(self, values: Mapping[str, int]) -> dict[int, SubtreeRelaxation]:
        """The relaxations that the values take instead of a design, by fabric."""
        return {
            index: relaxation
            for index, block in enumerate(self.blocks)
            for relaxation, taken in zip(block.candidate_set.relaxations, block.relaxation, strict=True)
            if values.get(taken.name)
        }

    def solution(self, values: Mapping[str, int]) -> Solution | None:
        """The solution, recounted in whole numbers, so that no solver tolerance reaches the plan."""
        if not values or self.relaxed(values):
            return None
        builds = []
        needed = Counter[Lot]()
        for candidate, runs in (block.chosen(values) for block in self.blocks):
            hardware = candidate.installed(runs)
            builds.append(Build(candidate, runs, hardware, self.costs.running(hardware) + candidate.unbought))
            for lot, count in self.costs.with_services(hardware).items():
                needed[lot] += self.costs.terms(lot).needed(count)
        awards = {lot: self._award(lot, units, values) for lot, units in needed.items()}
        return Solution(builds, purchase_of(self.costs, awards))

    def _award(self, lot: Lot, needed: int, values: Mapping[str, int]) -> Award:
        terms = self.costs.terms(lot)
        if lot not in self.costs.awarded:
            return terms.plain_award(needed)
        ordered = [0] * len(terms.sources)
        for line in self.orders[lot]:
            ordered[line.source] += values[line.packs.name] * line.pack_size
        for number, (source, weight) in enumerate(zip(terms.sources, terms.weights, strict=True)):
            if source.commitment and self.costs.scenario.limits.supplier_share is None:
                # Where cancelling saves nothing, the order stays as it is.
                saves = abs(weight.figures(source.commitment.list_price, 1)).max() > 1e-7
                ordered[number] = ordered[number] if saves else source.commitment.units
        return Award(min(needed, values[self.owned[lot].name]) if terms.owned else 0, tuple(ordered))

    def has_earned_its_discounts(self, found: Solution, values: Mapping[str, int]) -> bool:
        """Whether every discount granted is really earned.

        A solver's tolerance can grant a discount to an order that falls just short of it.
        """
        earned = {(order.supplier, order.phase) for order in found.purchase.orders if order.discount}
        claimed = {order for order, variable in self.earned.items() if values[variable.name]}
        return claimed & {(order.supplier, order.phase) for order in found.purchase.orders} <= earned
