"""The MILP, written once in PuLP. docs/formulation.md gives each function's algebra."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pulp

from planner.costing.cost_model import CostModel
from planner.costing.metrics import Caps, Metric, Vector, tolerance
from planner.topology.candidate import Candidate

Variable = Any
Expression = Any


class Column(NamedTuple):
    """A design in the model, with the options of each run class that could still be part of the best plan."""

    candidate: Candidate
    options: list[list[int]]


@dataclass(frozen=True)
class Solution:
    """``runs`` gives, for each run class, how many runs take each option."""

    candidate: Candidate
    runs: list[dict[int, int]]
    installed: Counter[str]
    figures: Vector


@dataclass
class Milp:
    columns: list[Column]
    costs: CostModel
    problem: pulp.LpProblem = field(default_factory=lambda: pulp.LpProblem("fabric", pulp.LpMinimize))
    build: list[Variable] = field(default_factory=list)
    runs: dict[tuple[int, int, int], Variable] = field(default_factory=dict)
    installed: dict[str, Variable] = field(default_factory=dict)
    spares: dict[str, Variable] = field(default_factory=dict)
    ordered: dict[str, Expression] = field(default_factory=dict)

    def integer(self, name: str, most: float | None = None) -> Variable:
        return self.problem.add_variable(name, 0, most, pulp.LpInteger)

    def amount(self, name: str) -> Variable:
        return self.problem.add_variable(name, 0)

    def require(self, name: str, condition: pulp.LpConstraint) -> None:
        self.problem.addConstraint(condition, name)

    def label(self, part: str) -> str:
        """Safe in LP and MPS files. The index keeps ``a-b`` and ``a b`` apart."""
        return f"{list(self.installed).index(part)}_{re.sub('[^a-z0-9]', '_', part)[:60]}"

    def total(self, metric: Metric) -> Expression:
        terms = self.costs.terms
        return pulp.lpSum(
            float(terms(part).per_installed[metric]) * installed
            + float(terms(part).per_ordered[metric]) * self.ordered[part]
            for part, installed in self.installed.items()
        )

    def write(self, path: Path) -> None:
        (self.problem.writeMPS if path.suffix.lower() == ".mps" else self.problem.writeLP)(str(path))

    def solution(self, values: Mapping[str, int]) -> Solution:
        """Recounted in whole numbers, so that no solver tolerance reaches the plan."""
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
        return Solution(candidate, runs, +installed, self.costs.total(installed))


def choose_one_design(milp: Milp) -> None:
    milp.build = [milp.integer(f"build_{design}", 1) for design in range(len(milp.columns))]
    milp.require("one_design", pulp.lpSum(milp.build) == 1)


def cable_every_run(milp: Milp) -> None:
    for design, (candidate, options) in enumerate(milp.columns):
        for index, (run_class, kept) in enumerate(zip(candidate.classes, options, strict=True)):
            runs = {
                (design, index, option): milp.integer(f"runs_{design}_{index}_{option}", run_class.count_of_runs)
                for option in kept
            }
            milp.runs |= runs
            milp.require(
                f"cabled_{design}_{index}", pulp.lpSum(runs.values()) == run_class.count_of_runs * milp.build[design]
            )


def count_installed_parts(milp: Milp) -> None:
    uses: dict[str, list[tuple[Variable, int]]] = defaultdict(list)
    for build, (candidate, _) in zip(milp.build, milp.columns, strict=True):
        for part, count in milp.costs.with_services(candidate.fixed_parts).items():
            uses[part].append((build, count))
    for (design, index, option), runs in milp.runs.items():
        parts = milp.columns[design].candidate.classes[index].menu.options[option].parts
        for part, count in milp.costs.with_services(dict(parts)).items():
            uses[part].append((runs, count))
    milp.installed = dict.fromkeys(sorted(uses))
    for part in milp.installed:
        milp.installed[part] = milp.amount(f"installed_{milp.label(part)}")
        milp.require(f"count_{milp.label(part)}", milp.installed[part] == pulp.LpAffineExpression(uses[part]))


def hold_spares(milp: Milp) -> None:
    for part, installed in milp.installed.items():
        terms = milp.costs.terms(part)
        if not terms.spares_rate:
            continue
        spares = milp.spares[part] = milp.integer(f"spares_{milp.label(part)}")
        # In whole numbers, so that exactly half a switch rounds up whatever the solver's tolerance.
        share, whole = terms.spares_rate.as_integer_ratio()
        allowance = (whole - 1) // 2 if terms.spares_to_nearest else 0
        milp.require(f"spare_{milp.label(part)}", whole * spares >= share * installed - allowance)


def order_whole_packs(milp: Milp) -> None:
    for part, installed in milp.installed.items():
        size = milp.costs.terms(part).pack_size
        # Single units come out whole by themselves, and every needless integer slows HiGHS down.
        packs = (milp.integer if size > 1 else milp.amount)(f"packs_{milp.label(part)}")
        milp.ordered[part] = size * packs
        milp.require(f"order_{milp.label(part)}", milp.ordered[part] >= installed + milp.spares.get(part, 0))


def respect_limits(milp: Milp, caps: Caps) -> None:
    for metric, cap in caps.items():
        milp.require(f"limit_{metric.name.lower()}", milp.total(metric) <= cap + tolerance(cap))


def formulate(columns: list[Column], costs: CostModel, objective: Metric, caps: Caps) -> Milp:
    milp = Milp(columns, costs)
    choose_one_design(milp)
    cable_every_run(milp)
    count_installed_parts(milp)
    hold_spares(milp)
    order_whole_packs(milp)
    respect_limits(milp, caps)
    milp.problem.setObjective(milp.total(objective))
    return milp
