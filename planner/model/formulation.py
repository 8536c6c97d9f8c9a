"""The MILP, written once in PuLP. docs/formulation.md gives each function's algebra."""

from collections import defaultdict

import pulp

from planner.costing.cost_model import CostModel
from planner.costing.metrics import Caps, Metric, tolerance
from planner.model.milp import Column, Milp, Variable
from planner.model.purchasing import (
    cap_supplier_shares,
    hold_spares,
    keep_a_second_source,
    order_whole_packs,
    pay_the_right_break,
    use_what_is_owned,
)


def formulate(columns: list[Column], costs: CostModel, objective: Metric, caps: Caps) -> Milp:
    milp = Milp(columns, costs)
    choose_one_design(milp)
    cable_every_run(milp)
    count_installed_parts(milp)
    hold_spares(milp)
    use_what_is_owned(milp)
    order_whole_packs(milp)
    pay_the_right_break(milp)
    keep_a_second_source(milp)
    cap_supplier_shares(milp)
    respect_limits(milp, caps)
    milp.problem.setObjective(milp.total(objective))
    return milp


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


def respect_limits(milp: Milp, caps: Caps) -> None:
    for metric, cap in caps.items():
        milp.require(f"limit_{metric.name.lower()}", milp.total(metric) <= cap + tolerance(cap))
