"""The best plan for a problem: from the first designs, through the proof, to the settling of ties."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, islice

from planner.costing.metrics import Metric, tolerance
from planner.families.candidate import Candidate
from planner.families.interface import Branch
from planner.optimise.milp.choice import choose
from planner.optimise.milp.formulation import formulate
from planner.optimise.milp.solver import Effort
from planner.optimise.milp.variables import CandidateSet, Contender
from planner.optimise.problem import Problem, SolveOptions, any_plan_will_do
from planner.optimise.proof import FIRST_DESIGNS, Proof, enough, prove
from planner.optimise.search import Search, by_fabric
from planner.optimise.shortlist import Shortlist, shortlists
from planner.optimise.solution import Solution
from planner.optimise.supplier_sets import MOST_SUPPLIERS, by_supplier_set
from planner.optimise.ties import break_ties, with_exact_award

_MOST_DIVES = 20
BATCHES_BEFORE_SPLITTING = 2


def optimise(problem: Problem, solve_options: SolveOptions, known: Solution | None = None) -> Proof:
    """Ties go to TCO, then to fewer switches, then to catalog ids. ``known`` is a plan to start from."""
    objective = problem.objective
    if problem.is_slow_to_close:
        problem = replace(problem, gap=max(problem.gap, solve_options.gap))
    first = cheapest = minimise(problem, solve_options, objective == Metric.TCO and not problem.gap, known)
    if first.solution and not solve_options.is_worth_proving(first.solution):
        return first
    solve_options = replace(solve_options, is_worth_proving=any_plan_will_do)
    if first.solution and objective != Metric.TCO:
        least = min(problem.caps.get(objective, math.inf), float(first.solution.figures[objective]))
        problem = replace(problem, objective=Metric.TCO, caps={**problem.caps, objective: least}, ceiling=math.inf)
        problem = replace(problem, gap=solve_options.gap if problem.is_slow_to_close else 0.0)
        cheapest = minimise(problem, solve_options, not problem.gap, first.solution)
    if cheapest.solution is None:
        return first
    if problem.gap:
        return replace(first, solution=with_exact_award(cheapest.solution, problem, solve_options))
    return replace(first, solution=break_ties(cheapest.solution, cheapest.ties, problem, solve_options))


def minimise(
    problem: Problem, solve_options: SolveOptions, with_ties: bool = False, known: Solution | None = None
) -> Proof:
    if problem.is_slow_to_close:
        problem = replace(problem, gap=max(problem.gap, solve_options.gap))
    may_split = 0 < len(problem.space.costs.market.gated) <= MOST_SUPPLIERS
    proof = _searched(problem, solve_options, with_ties, known, BATCHES_BEFORE_SPLITTING if may_split else math.inf)
    is_wanted = proof.solution is None or solve_options.is_worth_proving(proof.solution)
    if may_split and is_wanted and not proof.is_finished and solve_options.seconds_left > 0:
        proof = _supplier_by_supplier(problem, replace(solve_options, is_worth_proving=any_plan_will_do), proof)
    value = float(proof.solution.figures[problem.objective]) if proof.solution else math.inf
    return replace(proof, bound=value) if proof.bound >= value - 2 * tolerance(value) else proof


def _searched(
    problem: Problem, solve_options: SolveOptions, with_ties: bool, known: Solution | None, most_batches: float
) -> Proof:
    alone = by_fabric(problem, solve_options.deadline)
    cutoff = problem.ceiling - problem.least_fees
    lists, best = _first_lists(problem, alone, solve_options, [cutoff] * len(alone), known)
    if not all(each.listed for each in lists):
        bound = sum(each.least for each in lists) + problem.least_fees
        return Proof(best, bound, is_finished=bound >= problem.ceiling)
    if problem.space.spec.joins_sites:
        return _link_by_link(problem, lists, best, replace(solve_options, is_worth_proving=any_plan_will_do), with_ties)
    return prove(problem, lists, best, solve_options, with_ties, problem.ceiling, most_batches)


def _supplier_by_supplier(problem: Problem, solve_options: SolveOptions, so_far: Proof) -> Proof:
    """Solves for one set of suppliers at a time.

    Each set of suppliers has only to beat the best plan of those before it.
    """
    best, bound, is_finished = so_far.solution, math.inf, True
    for case in by_supplier_set(problem):
        ceiling = min(problem.ceiling, enough(best, problem, with_ties=False))
        proof = _searched(replace(case, ceiling=ceiling), solve_options, False, None, math.inf)
        if proof.solution:
            # Its award is in terms of fewer sources, so it is priced again in those of the whole problem.
            found = priced(replace(problem, gap=0.0, measured_from=None), proof.solution.designs, solve_options)
            best = min(filter(None, (best, found)), key=lambda each: each.figures[problem.objective], default=None)
        bound, is_finished = min(bound, proof.bound), is_finished and proof.is_finished
        if solve_options.seconds_left <= 0:
            return Proof(best, so_far.bound, so_far.milp, is_finished=False)
    return Proof(best, max(bound, so_far.bound), so_far.milp, is_finished=is_finished)


def first_designs(
    problem: Problem, solve_options: SolveOptions, like: Sequence[Candidate] | None, until: float = math.inf
) -> list[Candidate] | None:
    """For each fabric the design with the least bound or, after ``until``, any. It keeps the switches of ``like``."""
    designs = []
    for index, alone in enumerate(by_fabric(problem, solve_options.deadline)):
        design = like[index] if like else None
        if not (design and design.family in alone.space.families):
            alike = design and first_design(_with_switches_of(design, alone), solve_options, until)
            design = alike or first_design(alone, solve_options, until)
        if design is None:
            return None
        designs.append(design)
    return designs


def first_design(
    problem: Problem, solve_options: SolveOptions, until: float = math.inf, near: float = 0.0
) -> Candidate | None:
    """A design whose bound is the least or so ``near`` to it or, after ``until``, any."""
    search = Search(problem, solve_options.deadline, near=near)
    found = search.next_design(until=min(until, solve_options.halfway))
    return found.candidate if found else next(search.dives(), None) if search.open else None


def _with_switches_of(design: Candidate, problem: Problem) -> Problem:
    tiers, switches = design.shape.tiers, design.shape.switches

    def admits(branch: Branch) -> bool:
        is_alike = all(one is other for one, other in zip(branch.shape.switches, switches, strict=False))
        return is_alike and branch.shape.tiers == tiers and problem.admits(branch)

    return replace(problem, admits=admits)


def priced(
    problem: Problem, designs: Sequence[Candidate], solve_options: SolveOptions, effort: Effort = Effort.PROOF
) -> Solution | None:
    """The best cabling and award for one design of each fabric."""
    milp = formulate([CandidateSet([Contender.useful(design)]) for design in designs], problem)
    allowed_gap = problem.allowed_gap(sum(float(design.least[problem.objective]) for design in designs)) / 2
    found, _, bound = choose(
        milp, problem, solve_options, ceiling=problem.ceiling, allowed_gap=allowed_gap, effort=effort
    )
    if found is None:
        return None
    tco = float(found.figures[Metric.TCO])
    return replace(found, has_exact_award=problem.objective == Metric.TCO and bound >= tco - tolerance(tco))


def any_plan(problem: Problem, solve_options: SolveOptions) -> Solution | None:
    """Finds some plan, which need not be the best. ``None`` proves nothing."""
    searches = [Search(each, solve_options.deadline).dives() for each in by_fabric(problem, solve_options.deadline)]
    candidate_sets = [CandidateSet([]) for _ in searches]
    for _ in range(_MOST_DIVES):
        for candidate_set, dives in zip(candidate_sets, searches, strict=True):
            candidate_set.contenders.extend(map(Contender.whole, islice(dives, 1)))
        if not all(candidate_set.contenders for candidate_set in candidate_sets):
            break
        if found := choose(formulate(candidate_sets, problem), problem, solve_options).solution:
            return found
    return None


def _first_lists(
    problem: Problem, alone: list[Problem], solve_options: SolveOptions, cutoffs: list[float], best: Solution | None
) -> tuple[list[Shortlist], Solution | None]:
    """Stops at a fabric that has none. Gives some plan too, if time runs short."""
    step = f"Searching the designs by {problem.objective.name.lower()}"
    solve_options.progress(step)
    lists = shortlists(
        alone, solve_options.deadline, lambda bound: solve_options.progress(f"{step}: none is below {bound:,.0f}")
    )
    # A proof meets its first whole design near its end. Halfway to a time limit, settle for any plan first.
    halfway = solve_options.halfway
    for each, cutoff in zip(lists, cutoffs, strict=True):
        each.fill(cutoff, 1, until=halfway)
        if not each.listed and each.search.bound < cutoff:
            best = best or any_plan(problem, solve_options)
            each.fill(cutoff, 1)
        each.least = each.listed[0].relaxation.bound if each.listed else each.search.bound
        if not each.listed:
            break
        # A design that is wired link by link takes long to list, so the proof lists only those that it needs.
        if each.problem.space.has_tight_bounds:
            each.fill(each.least * 1.05, FIRST_DESIGNS)
    return lists, best


def _link_by_link(
    problem: Problem, lists: list[Shortlist], best: Solution | None, solve_options: SolveOptions, with_ties: bool
) -> Proof:
    """Solves for one kind of link between sites at a time.

    All sites need the same kind of link between them, so there is a proof for each kind that could win.
    """
    first, least, tried = lists[0], sum(each.least for each in lists) + problem.least_fees, set[str]()

    def restricted(each: Problem, keeps: Callable[[frozenset[str]], bool]) -> Problem:
        if not each.space.spec.joins_sites:
            return each
        return replace(each, admits=lambda branch: each.admits(branch) and keeps(branch.site_links))

    scout = Search(restricted(first.problem, lambda kinds: not kinds <= tried), solve_options.deadline)
    proofs, ceiling = [Proof(best, math.inf)], min(problem.ceiling, enough(best, problem, with_ties))
    while design := scout.next_design(first.least + ceiling - least):
        if (kind := design.candidate.site_link) in tried:
            continue
        tried.add(kind)
        alone = [restricted(each.problem, frozenset([kind]).issubset) for each in lists]
        own, found = _first_lists(problem, alone, solve_options, [each.least + ceiling - least for each in lists], None)
        if all(each.listed for each in own):
            proofs.append(prove(problem, own, found, solve_options, with_ties, ceiling))
        else:
            bound = sum(max(one.least, other.least) for one, other in zip(own, lists, strict=True))
            proofs.append(Proof(found, bound + problem.least_fees))
        ceiling = min(ceiling, enough(proofs[-1].solution, problem, with_ties))
    winner = min(proofs, key=lambda proof: enough(proof.solution, problem, False))
    level = [each.ties for each in proofs if each.ties and enough(each.solution, problem, False) <= ceiling]
    bound = min(scout.bound - first.least + least, *(each.bound for each in proofs))
    ties = [list(chain(*own)) for own in zip(*level, strict=True)]
    return replace(winner, bound=bound, ties=ties, is_finished=solve_options.seconds_left > 0)
