"""The alternative to a change: the plan that would be made today if nothing had been ordered."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from planner import phrases
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.order_terms import has_ended
from planner.planning.alternative_finder import AlternativeFinder
from planner.planning.bill import bill_of_materials
from planner.planning.limits import problem_of
from planner.planning.quoted_first import answer
from planner.results.plan import OUT_OF_TIME, Alternative

_KIND, _LABEL = "afresh", "Planned afresh"


def planned_afresh(finder: AlternativeFinder) -> Iterator[Alternative]:
    costs = finder.answered.space.costs
    baseline, purchasing = costs.quotes.baseline, costs.scenario.purchasing
    assert baseline
    scenario = changed(costs.scenario, {"baseline": None, "purchasing.quoted_only": baseline.quoted_only})
    valid = tuple(offer for offer in costs.quotes.offers if not has_ended(offer.valid_until, purchasing.order_date))
    problem = problem_of(scenario, costs.catalog, costs.quotes.model_copy(update={"offers": valid, "baseline": None}))
    solve_options = replace(
        finder.solve_options,
        progress=lambda _: finder.solve_options.progress(f"Comparing: {_LABEL}"),
        before_proving=lambda problem, plan: None,
    )
    answered, proof = answer(problem, solve_options)
    if not proof.solution:
        note = "Without the units on order, no design meets the scenario." if proof.is_infeasible else OUT_OF_TIME
        yield Alternative(kind=_KIND, label=_LABEL, note=note)
        return
    wanted: Counter[tuple[str, str]] = Counter()
    for line in bill_of_materials(proof.solution, answered.spaces):
        wanted[line.id, line.supplier] += line.ordered
    unused = 0.0
    for commitment in baseline.commitments:
        key = commitment.offer.part, commitment.offer.supplier
        used = min(commitment.units, wanted[key])
        wanted[key] -= used
        unused += (commitment.units - used) * commitment.net_price
    note = "This is at today's prices, as if nothing were ordered."
    if charge := unused * purchasing.cancellation:
        note += (
            f" Cancelling the orders that it has no use for would add {phrases.money(charge, costs.finance.currency)}."
        )
    if not proof.is_finished:
        note += " The time limit passed, so a better one may exist."
    yield finder.alternative(_KIND, _LABEL, answered, proof.solution, note)
