"""The MILP, written once in PuLP. docs/formulation.md gives each function's algebra."""

from collections import defaultdict
from collections.abc import Sequence

import pulp

from planner.costing.lots import Lot
from planner.costing.metrics import Metric, tolerance
from planner.families.candidate import Menu
from planner.families.relaxation import Due, Need
from planner.optimise.milp.commitments import cancel_only_what_is_not_needed, keep_approved_quantities, pay_what_is_owed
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
from planner.optimise.milp.supplier_terms import charge_fees_once, earn_order_discounts, limit_suppliers
from planner.optimise.milp.variables import CandidateSet, FabricVariables, Milp, Variable, kind_of
from planner.optimise.problem import Problem

# Well clear of the solvers' tolerances. Like any discount on a relaxation, it only makes the proof look further.
_RELAXATION_BONUS = 1.0


def formulate(candidate_sets: Sequence[CandidateSet], problem: Problem, relaxations_win_ties: bool = False) -> Milp:
    """Builds the MILP. ``candidate_sets`` has one for each of the problem's fabrics."""
    model = pulp.LpProblem("fabric", pulp.LpMinimize)
    blocks = [
        FabricVariables(model, f"fabric{index + 1}_" if len(candidate_sets) > 1 else "", space.costs, space, own)
        for index, (space, own) in enumerate(zip(problem.spaces, candidate_sets, strict=True))
    ]
    for block in blocks:
        choose_one_design(block)
        cable_every_run(block)
        meet_relaxed_needs(block)
        open_line_items(block)
        count_installed_parts(block)
        hold_spares(block)
    milp = Milp(model, "", problem.space.costs, blocks)
    use_what_is_owned(milp)
    order_whole_packs(milp)
    pay_what_is_owed(milp)
    cancel_only_what_is_not_needed(milp)
    keep_approved_quantities(milp)
    keep_a_second_source(milp)
    charge_fees_once(milp)
    pay_the_right_break(milp)
    share_stock(milp)
    use_owned_units_first(milp)
    cap_supplier_shares(milp)
    limit_suppliers(milp, problem.suppliers)
    earn_order_discounts(milp)
    join_sites(milp)
    respect_limits(milp, problem)
    bonus = pulp.lpSum(milp.relaxations) * (_RELAXATION_BONUS * relaxations_win_ties)
    model.setObjective(milp.total(problem.objective) - bonus)
    return milp


def choose_one_design(block: FabricVariables) -> None:
    block.build = [block.integer(f"build_{number}", 1) for number in range(len(block.candidate_set.contenders))]
    block.relaxation = [
        block.integer(f"relaxation_{number}", 1) for number in range(len(block.candidate_set.relaxations))
    ]
    block.require("one_design", pulp.lpSum([*block.build, *block.relaxation]) == 1)


def cable_every_run(block: FabricVariables) -> None:
    counts: dict[tuple[Menu, str, int], dict[Variable, int]] = defaultdict(dict)
    offered: dict[tuple[Menu, str, int], set[int]] = defaultdict(set)
    for build, (candidate, cablings) in zip(block.build, block.candidate_set.contenders, strict=True):
        for run, kept in zip(candidate.classes, cablings, strict=True):
            counts[kind_of(run)][build] = run.count_of_runs
            offered[kind_of(run)].update(kept)
    for number, (kind, by_design) in enumerate(counts.items()):
        most = max(by_design.values())
        runs = block.runs[kind] = {at: block.integer(f"runs_{number}_{at}", most) for at in sorted(offered[kind])}
        block.require(f"cabled_{number}", pulp.lpSum(runs.values()) == pulp.LpAffineExpression(by_design))


def meet_relaxed_needs(block: FabricVariables) -> None:
    counts: dict[Need, dict[Variable, int]] = defaultdict(dict)
    for taken, relaxation in zip(block.relaxation, block.candidate_set.relaxations, strict=True):
        for need, count in relaxation.needs.items():
            counts[need][taken] = count
    for number, (need, by_relaxation) in enumerate(counts.items()):
        amounts = [block.amount(f"way_{number}_{at}", max(by_relaxation.values())) for at in range(len(need.ways))]
        block.ways += zip(amounts, need.ways, strict=True)
        block.require(f"need_{number}", pulp.lpSum(amounts) == pulp.LpAffineExpression(by_relaxation))


def open_line_items(block: FabricVariables) -> None:
    """A lot is a line of the order if the design, or any of its runs, takes it."""
    takers: dict[Lot, dict[object, list[Variable]]] = defaultdict(lambda: defaultdict(list))
    for build, (candidate, _) in zip(block.build, block.candidate_set.contenders, strict=True):
        for lot in candidate.fixed_lots:
            takers[lot]["design"].append(build)
    for kind, by_cabling in block.runs.items():
        for cabling, runs in by_cabling.items():
            for lot, _ in kind[0].cablings[cabling].lots:
                takers[lot][kind].append(runs)
    for lot in sorted(filter(lambda lot: block.costs.line_items([lot]), takers)):
        line = block.lines[lot] = block.integer(f"line_{block.label(lot)}", 1)
        for number, own in enumerate(takers[lot].values()):
            block.require(f"line_{block.label(lot)}_{number}", pulp.lpSum(own) <= own[0].upBound * line)


def count_installed_parts(block: FabricVariables) -> None:
    uses: dict[Lot, dict[Variable, float]] = defaultdict(dict)
    for lot, line in block.lines.items():
        for service in block.costs.line_items([lot]):
            uses[service][line] = 1
    for build, (candidate, _) in zip(block.build, block.candidate_set.contenders, strict=True):
        for lot, count in block.costs.with_services(candidate.fixed_lots).items():
            uses[lot][build] = count
    for (menu, *_), by_cabling in block.runs.items():
        for cabling, runs in by_cabling.items():
            for lot, count in block.costs.with_services(dict(menu.cablings[cabling].lots)).items():
                uses[lot][runs] = count
    dues: dict[Due, dict[Variable, float]] = defaultdict(dict)
    for amount, way in block.ways:
        for due, units in way.units:
            (dues[due] if len(due.phases) > 1 else uses[due.lots[0]])[amount] = units
    for number, (due, units_by_way) in enumerate(dues.items()):
        bought = [block.amount(f"due_{number}_{phase}") for phase in due.phases]
        block.require(f"due_{number}", pulp.lpSum(bought) == pulp.LpAffineExpression(units_by_way))
        for lot, amount in zip(due.lots, bought, strict=True):
            uses[lot][amount] = 1
    for lot in sorted(uses):
        block.installed[lot] = block.amount(f"installed_{block.label(lot)}")
        block.require(f"count_{block.label(lot)}", block.installed[lot] == pulp.LpAffineExpression(uses[lot]))


def join_sites(milp: Milp) -> None:
    """Every site has the same planes, and the same kind of link to the others."""
    sites: list[dict[str, list[Variable]]] = []
    for block in milp.blocks:
        if block.space.spec.joins_sites:
            sites.append(defaultdict(list))
            for build, (candidate, _) in zip(block.build, block.candidate_set.contenders, strict=True):
                sites[-1][candidate.site_link].append(build)
    for number, kind in enumerate(sorted({kind for site in sites for kind in site})):
        for index, site in enumerate(sites[1:]):
            if site[kind] or sites[0][kind]:
                milp.require(f"same_links_{number}_{index}", pulp.lpSum(site[kind]) == pulp.lpSum(sites[0][kind]))


def respect_limits(milp: Milp, problem: Problem) -> None:
    for metric, cap in problem.caps.items():
        milp.require(f"limit_{metric.name.lower()}", milp.total(metric) <= cap + tolerance(cap))
    for number, (site, cap) in enumerate(problem.site_watts.items()):
        watts = pulp.lpSum(block.running(Metric.POWER) for block in milp.blocks if block.space.spec.site == site)
        milp.require(f"limit_site_{number}", watts <= cap + tolerance(cap))
