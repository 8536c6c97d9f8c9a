"""The MILP, written once in PuLP. docs/formulation.md gives each function's algebra."""

from collections import defaultdict
from collections.abc import Sequence

import pulp

from planner.costing.market import Bracket
from planner.costing.metrics import Metric, tolerance
from planner.optimise.milp.purchasing import (
    cap_supplier_shares,
    hold_spares,
    keep_a_second_source,
    order_whole_packs,
    pay_the_right_break,
    share_stock,
    use_owned_units_first,
    use_what_is_owned,
)
from planner.optimise.milp.variables import Block, Column, Milp, Variable
from planner.optimise.search import Question


def formulate(columns: Sequence[list[Column]], question: Question) -> Milp:
    """``columns`` has the designs of each of the question's fabrics."""
    problem = pulp.LpProblem("fabric", pulp.LpMinimize)
    placed: dict[tuple[str, int, Bracket], Variable] = {}
    blocks = [
        Block(problem, f"fabric{index + 1}_" if len(columns) > 1 else "", space, own, placed)
        for index, (space, own) in enumerate(zip(question.spaces, columns, strict=True))
    ]
    for block in blocks:
        choose_one_design(block)
        cable_every_run(block)
        count_installed_parts(block)
        hold_spares(block)
        use_what_is_owned(block)
        order_whole_packs(block)
        keep_a_second_source(block)
    milp = Milp(problem, blocks)
    pay_the_right_break(milp)
    share_stock(milp)
    use_owned_units_first(milp)
    cap_supplier_shares(milp)
    join_sites(milp)
    respect_limits(milp, question)
    problem.setObjective(milp.total(question.objective))
    return milp


def choose_one_design(block: Block) -> None:
    block.build = [block.integer(f"build_{design}", 1) for design in range(len(block.columns))]
    block.require("one_design", pulp.lpSum(block.build) == 1)


def cable_every_run(block: Block) -> None:
    for design, (candidate, options) in enumerate(block.columns):
        for index, (run_class, kept) in enumerate(zip(candidate.classes, options, strict=True)):
            runs = {
                (design, index, option): block.integer(f"runs_{design}_{index}_{option}", run_class.count_of_runs)
                for option in kept
            }
            block.runs |= runs
            block.require(
                f"cabled_{design}_{index}", pulp.lpSum(runs.values()) == run_class.count_of_runs * block.build[design]
            )


def count_installed_parts(block: Block) -> None:
    uses: dict[str, list[tuple[Variable, int]]] = defaultdict(list)
    for build, (candidate, _) in zip(block.build, block.columns, strict=True):
        for part, count in block.costs.with_services(candidate.fixed_parts).items():
            uses[part].append((build, count))
    for (design, index, option), runs in block.runs.items():
        parts = block.columns[design].candidate.classes[index].menu.options[option].parts
        for part, count in block.costs.with_services(dict(parts)).items():
            uses[part].append((runs, count))
    block.installed = dict.fromkeys(sorted(uses))
    for part in block.installed:
        block.installed[part] = block.amount(f"installed_{block.label(part)}")
        block.require(f"count_{block.label(part)}", block.installed[part] == pulp.LpAffineExpression(uses[part]))


def join_sites(milp: Milp) -> None:
    """Every site has the same planes, and the same kind of link to the others."""
    sites: list[dict[str, list[Variable]]] = []
    for block in milp.blocks:
        if block.space.borders:
            sites.append(defaultdict(list))
            for build, (candidate, _) in zip(block.build, block.columns, strict=True):
                sites[-1][candidate.shape.border.kind if candidate.shape.border else ""].append(build)
    for number, kind in enumerate(sorted({kind for site in sites for kind in site})):
        for index, site in enumerate(sites[1:]):
            if site[kind] or sites[0][kind]:
                milp.require(f"same_links_{number}_{index}", pulp.lpSum(site[kind]) == pulp.lpSum(sites[0][kind]))


def respect_limits(milp: Milp, question: Question) -> None:
    for metric, cap in question.caps.items():
        milp.require(f"limit_{metric.name.lower()}", milp.total(metric) <= cap + tolerance(cap))
    for number, (site, cap) in enumerate(question.site_watts.items()):
        watts = pulp.lpSum(block.total(Metric.POWER) for block in milp.blocks if block.space.spec.site == site)
        milp.require(f"limit_site_{number}", watts <= cap + tolerance(cap))
