"""Settles ties between plans of equal TCO, so that every run and both solvers give the same plan."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

import pulp

from planner.costing.metrics import Metric, tolerance
from planner.families.candidate import Candidate
from planner.optimise.milp.choice import choose
from planner.optimise.milp.formulation import formulate
from planner.optimise.milp.variables import CandidateSet, Contender, Expression, Milp
from planner.optimise.problem import Problem, SolveOptions
from planner.optimise.solution import Build, Solution


def break_ties(best: Solution, ties: list[list[Contender]], problem: Problem, solve_options: SolveOptions) -> Solution:
    """The designs that rank first, cabled with the media and bought from the suppliers that rank first."""
    if not ties:
        return best
    tco = float(best.figures[Metric.TCO])
    level = replace(problem, objective=Metric.TCO, caps={**problem.caps, Metric.TCO: tco})

    def first_among(contenders: list[list[Contender]], order: Callable[[Milp], Expression]) -> Solution | None:
        if solve_options.seconds_left <= 0 or not all(contenders):
            return None
        milp = formulate([CandidateSet(own) for own in contenders], level)
        # The TCO is level, and is there only to lead the solver.
        milp.problem.setObjective(order(milp) + milp.total(Metric.TCO))
        return choose(milp, level, solve_options, best).solution

    ranked = [
        sorted(
            (tie for tie in own if tie.candidate.shape.rank <= build.candidate.shape.rank),
            key=lambda tie: tie.candidate.shape.rank,
        )
        for own, build in zip(ties, best.builds, strict=True)
    ]
    if any(len(own) > 1 for own in ranked):
        best = first_among(ranked, _design_order) or best
    chosen = [
        [tie for tie in own if tie.candidate is build.candidate] for own, build in zip(ties, best.builds, strict=True)
    ]
    if problem.space.costs.awarded or any(len(kept) > 1 for own in chosen for tie in own for kept in tie.cablings):
        best = first_among(chosen, _media_order) or best
    return best


def with_exact_award(best: Solution, problem: Problem, solve_options: SolveOptions) -> Solution:
    """The same designs with their very best cabling and award, where the search over designs stopped at a gap."""
    if best.has_exact_award or not solve_options.wants_exact_award:
        return best
    milp = formulate([CandidateSet([Contender.useful(design)]) for design in best.designs], problem)
    found = choose(milp, problem, solve_options, best).solution if solve_options.seconds_left > 0 else None
    value = float(best.figures[problem.objective])
    return found if found and found.figures[problem.objective] < value - tolerance(value) else best


def in_fewest_racks(plan: Solution, back_ends: Iterable[Candidate]) -> Solution:
    """The same purchase, with the back end that puts the same parts in the fewest racks.

    A proof that stops at a gap settles no ties, yet each rack costs the other networks ports and a position.
    """
    chosen, *others = plan.builds
    twins = [twin for design in back_ends if design is not chosen.candidate and (twin := _rebuilt_as(design, chosen))]
    if not twins:
        return plan
    smallest = min([chosen, *twins], key=lambda build: len(build.candidate.any_layout.racks))
    return replace(plan, builds=[smallest, *others])


def _rebuilt_as(design: Candidate, build: Build) -> Build | None:
    """Another design with the cabling of this build, if it can take that and then has the same parts."""
    built = build.candidate
    is_alike = design.fixed_lots == built.fixed_lots and design.site_link == built.site_link
    if not (is_alike and len(design.classes) == len(built.classes) and (design.unbought == built.unbought).all()):
        return None
    runs = []
    for run, built_run, taken in zip(design.classes, built.classes, build.runs, strict=True):
        by_parts = {cabling.lots: at for at, cabling in enumerate(run.menu.cablings)}
        counts = Counter[int]()
        for at, count in taken.items():
            if (parts := built_run.menu.cablings[at].lots) in by_parts:
                counts[by_parts[parts]] += count
        if run.count_of_runs != built_run.count_of_runs or counts.total() != run.count_of_runs:
            return None
        runs.append(dict(counts))
    return replace(build, candidate=design, runs=runs)


def _design_order(milp: Milp) -> Expression:
    places = [(build, place) for block in milp.blocks for place, build in enumerate(block.build, 1)]
    return pulp.LpAffineExpression(places)


def _media_order(milp: Milp) -> Expression:
    # Uneven weights, so that moving a medium from one run class to another is never itself a tie.
    media = [
        (runs, math.sqrt((index + 2) * (cabling + 1) + 0.5))
        for block in milp.blocks
        for index, of_class in enumerate(block.runs.values())
        for cabling, runs in of_class.items()
    ]
    suppliers = [
        (line.packs, math.sqrt((index + 2) * (line.source + 1) + 0.25) * line.pack_size)
        for index, (lot, lines) in enumerate(milp.orders.items())
        for line in lines
        if lot in milp.costs.awarded
    ]
    return pulp.LpAffineExpression(media + suppliers) - pulp.lpSum(milp.owned.values())
