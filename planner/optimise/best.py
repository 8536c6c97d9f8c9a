"""The best plan for a question: from the first designs, through the proof, to the settling of ties."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, islice

from planner.costing.metrics import Metric, tolerance
from planner.families.candidate import Candidate
from planner.families.interface import Branch
from planner.optimise.milp.choice import choose
from planner.optimise.milp.formulation import formulate
from planner.optimise.milp.variables import Contender, Slate
from planner.optimise.proof import FIRST_DESIGNS, Proof, enough, prove
from planner.optimise.question import Effort, Question
from planner.optimise.search import Search, by_fabric
from planner.optimise.shortlist import Shortlist, shortlists
from planner.optimise.solution import Solution
from planner.optimise.supplier_sets import MOST_SUPPLIERS, by_supplier_set
from planner.optimise.ties import break_ties, with_exact_award

_MOST_DIVES = 20
BATCHES_BEFORE_SPLITTING = 2


def optimise(question: Question, effort: Effort, known: Solution | None = None) -> Proof:
    """Ties go to TCO, then to fewer switches, then to catalog ids. ``known`` is a plan to start from."""
    objective = question.objective
    if question.is_slow_to_close:
        question = replace(question, gap=max(question.gap, effort.gap))
    first = cheapest = minimise(question, effort, objective == Metric.TCO and not question.gap, known)
    if first.solution and objective != Metric.TCO:
        least = min(question.caps.get(objective, math.inf), float(first.solution.figures[objective]))
        question = replace(question, objective=Metric.TCO, caps={**question.caps, objective: least}, ceiling=math.inf)
        question = replace(question, gap=effort.gap if question.is_slow_to_close else 0.0)
        cheapest = minimise(question, effort, not question.gap, first.solution)
    if cheapest.solution is None:
        return first
    if question.gap:
        return replace(first, solution=with_exact_award(cheapest.solution, question, effort))
    return replace(first, solution=break_ties(cheapest.solution, cheapest.ties, question, effort))


def minimise(question: Question, effort: Effort, with_ties: bool = False, known: Solution | None = None) -> Proof:
    if question.is_slow_to_close:
        question = replace(question, gap=max(question.gap, effort.gap))
    may_split = 0 < len(question.space.costs.market.gated) <= MOST_SUPPLIERS
    proof = _searched(question, effort, with_ties, known, BATCHES_BEFORE_SPLITTING if may_split else math.inf)
    if may_split and not proof.is_finished and effort.seconds_left > 0:
        proof = _supplier_by_supplier(question, effort, proof)
    value = float(proof.solution.figures[question.objective]) if proof.solution else math.inf
    return replace(proof, bound=value) if proof.bound >= value - 2 * tolerance(value) else proof


def _searched(
    question: Question, effort: Effort, with_ties: bool, known: Solution | None, most_batches: float
) -> Proof:
    alone = by_fabric(question, effort.deadline)
    cutoff = question.ceiling - question.least_fees
    lists, best = _first_lists(question, alone, effort, [cutoff] * len(alone), known)
    if not all(each.listed for each in lists):
        bound = sum(each.least for each in lists) + question.least_fees
        return Proof(best, bound, is_finished=bound >= question.ceiling)
    if question.space.spec.joins_sites:
        return _link_by_link(question, lists, best, effort, with_ties)
    return prove(question, lists, best, effort, with_ties, question.ceiling, most_batches)


def _supplier_by_supplier(question: Question, effort: Effort, so_far: Proof) -> Proof:
    """Each set of suppliers has only to beat the best plan of those before it."""
    best, bound, is_finished = so_far.solution, math.inf, True
    for case in by_supplier_set(question):
        ceiling = min(question.ceiling, enough(best, question, with_ties=False))
        proof = _searched(replace(case, ceiling=ceiling), effort, False, None, math.inf)
        if proof.solution:
            designs = [build.candidate for build in proof.solution.builds]
            # Its award is in terms of fewer sources, so it is priced again in those of the whole question.
            found = priced(replace(question, gap=0.0, measured_from=None), designs, effort)
            best = min(filter(None, (best, found)), key=lambda each: each.figures[question.objective], default=None)
        bound, is_finished = min(bound, proof.bound), is_finished and proof.is_finished
        if effort.seconds_left <= 0:
            return Proof(best, so_far.bound, so_far.milp, is_finished=False)
    return Proof(best, max(bound, so_far.bound), so_far.milp, is_finished=is_finished)


def first_designs(
    question: Question, effort: Effort, like: Sequence[Candidate] | None, until: float = math.inf
) -> list[Candidate] | None:
    """For each fabric the design with the least bound or, after ``until``, any. It keeps the switches of ``like``."""
    designs = []
    for index, alone in enumerate(by_fabric(question, effort.deadline)):
        design = like[index] if like else None
        if not (design and design.family in alone.space.families):
            alike = design and _first_design(_with_switches_of(design, alone), effort, until)
            design = alike or _first_design(alone, effort, until)
        if design is None:
            return None
        designs.append(design)
    return designs


def _first_design(question: Question, effort: Effort, until: float) -> Candidate | None:
    search = Search(question, effort.deadline)
    found = search.next_design(until=min(until, effort.halfway))
    return found.candidate if found else next(search.dives(), None) if search.open else None


def _with_switches_of(design: Candidate, question: Question) -> Question:
    tiers, switches = design.shape.tiers, design.shape.switches

    def admits(branch: Branch) -> bool:
        is_alike = all(one is other for one, other in zip(branch.shape.switches, switches, strict=False))
        return is_alike and branch.shape.tiers == tiers and question.admits(branch)

    return replace(question, admits=admits)


def priced(question: Question, designs: Sequence[Candidate], effort: Effort) -> Solution | None:
    """The best cabling and award for one design of each fabric."""
    milp = formulate([Slate([Contender.useful(design)]) for design in designs], question)
    leeway = question.leeway(sum(float(design.least[question.objective]) for design in designs)) / 2
    found = choose(milp, question, effort, ceiling=question.ceiling, leeway=leeway).solution
    is_exact = question.objective == Metric.TCO and not leeway and effort.seconds_left > 0
    return replace(found, has_exact_award=is_exact) if found else None


def any_plan(question: Question, effort: Effort) -> Solution | None:
    """Some plan, not the best. ``None`` proves nothing."""
    searches = [Search(each, effort.deadline).dives() for each in by_fabric(question, effort.deadline)]
    slates = [Slate([]) for _ in searches]
    for _ in range(_MOST_DIVES):
        for slate, dives in zip(slates, searches, strict=True):
            slate.contenders.extend(map(Contender.whole, islice(dives, 1)))
        if not all(slate.contenders for slate in slates):
            break
        if found := choose(formulate(slates, question), question, effort).solution:
            return found
    return None


def _first_lists(
    question: Question, alone: list[Question], effort: Effort, cutoffs: list[float], best: Solution | None
) -> tuple[list[Shortlist], Solution | None]:
    """Stops at a fabric that has none. Gives some plan too, if time runs short."""
    step = f"Searching the designs by {question.objective.name.lower()}"
    effort.progress(step)
    lists = shortlists(alone, effort.deadline, lambda bound: effort.progress(f"{step}: none is below {bound:,.0f}"))
    # A proof meets its first whole design near its end. Halfway to a time limit, settle for any plan first.
    halfway = effort.halfway
    for each, cutoff in zip(lists, cutoffs, strict=True):
        each.fill(cutoff, 1, until=halfway)
        if not each.listed and each.search.bound < cutoff:
            best = best or any_plan(question, effort)
            each.fill(cutoff, 1)
        each.least = each.listed[0].relaxation.bound if each.listed else each.search.bound
        if not each.listed:
            break
        each.fill(each.least * 1.05, FIRST_DESIGNS)
    return lists, best


def _link_by_link(
    question: Question, lists: list[Shortlist], best: Solution | None, effort: Effort, with_ties: bool
) -> Proof:
    """All sites need the same kind of link between them, so there is a proof for each kind that could win."""
    first, least, tried = lists[0], sum(each.least for each in lists), set[str]()

    def restricted(each: Question, keeps: Callable[[frozenset[str]], bool]) -> Question:
        if not each.space.spec.joins_sites:
            return each
        return replace(each, admits=lambda branch: each.admits(branch) and keeps(branch.site_links))

    scout = Search(restricted(first.question, lambda kinds: not kinds <= tried), effort.deadline)
    proofs, ceiling = [Proof(best, math.inf)], min(question.ceiling, enough(best, question, with_ties))
    while design := scout.next_design(first.least + ceiling - least):
        if (kind := design.candidate.site_link) in tried:
            continue
        tried.add(kind)
        alone = [restricted(each.question, frozenset([kind]).issubset) for each in lists]
        own, found = _first_lists(question, alone, effort, [each.least + ceiling - least for each in lists], None)
        if all(each.listed for each in own):
            proofs.append(prove(question, own, found, effort, with_ties, ceiling))
        else:
            proofs.append(Proof(found, sum(max(one.least, other.least) for one, other in zip(own, lists, strict=True))))
        ceiling = min(ceiling, enough(proofs[-1].solution, question, with_ties))
    winner = min(proofs, key=lambda proof: enough(proof.solution, question, False))
    level = [each.ties for each in proofs if each.ties and enough(each.solution, question, False) <= ceiling]
    bound = min(scout.bound - first.least + least, *(each.bound for each in proofs))
    ties = [list(chain(*own)) for own in zip(*level, strict=True)]
    return replace(winner, bound=bound, ties=ties, is_finished=effort.seconds_left > 0)
