"""What parts that the plan may not use could save: those that nobody has quoted, and unconfirmed ones."""

from collections.abc import Iterator

from planner import phrases
from planner.costing.metrics import Metric
from planner.optimise.solution import Solution
from planner.planning.alternative_finder import AlternativeFinder
from planner.planning.unconfirmed import with_what_to_ask
from planner.results.plan import OUT_OF_TIME, WORTH_A_QUOTE, Alternative

_UNQUOTED, _UNCONFIRMED = "Worth a quote", "With unconfirmed parts"


def on_other_parts(finder: AlternativeFinder) -> Iterator[Alternative]:
    """The alternatives on parts that were not considered.

    One search lets both kinds in. A second is needed only if its answer has unconfirmed parts.
    """
    design, objective = finder.winner.builds[0].design, finder.problem.objective
    wider = finder.wider if design.tiers and finder.answered.space.has_tight_bounds else None
    is_on_quotes = finder.problem is not finder.answered
    if not (wider or is_on_quotes):
        return
    label, kind = (_UNQUOTED, WORTH_A_QUOTE) if is_on_quotes else (_UNCONFIRMED, "unconfirmed")
    freest = finder.better(wider or finder.problem, label)
    if not freest:
        if finder.solve_options.seconds_left <= 0:
            yield Alternative(kind=kind, label=label, note=OUT_OF_TIME)
        return
    unconfirmed = wider and with_what_to_ask(finder.alternative("unconfirmed", _UNCONFIRMED, wider, freest), wider)
    on_estimates = None
    if is_on_quotes:
        on_estimates = finder.better(finder.problem, _UNQUOTED) if unconfirmed else freest
        yield from _worth_a_quote(finder, on_estimates)
    if unconfirmed:
        to_beat = on_estimates and finder.ceiling_below(float(on_estimates.figures[objective]), finder.problem)
        if not to_beat or freest.figures[objective] <= to_beat:
            yield unconfirmed


def _worth_a_quote(finder: AlternativeFinder, solution: Solution | None) -> Iterator[Alternative]:
    if not solution:
        if finder.solve_options.seconds_left <= 0:
            yield Alternative(kind=WORTH_A_QUOTE, label=_UNQUOTED, note=OUT_OF_TIME)
        return
    alternative, costs = (
        finder.alternative(WORTH_A_QUOTE, _UNQUOTED, finder.problem, solution),
        finder.problem.space.costs,
    )
    if not alternative.unquoted:
        return
    parts = "this part" if len(alternative.unquoted) == 1 else f"these {len(alternative.unquoted)} parts"
    saving = phrases.money(finder.winner.tco - solution.tco, costs.finance.currency)
    gain = f"save {saving}" if finder.problem.objective == Metric.TCO else "make a better plan"
    note = f"At built-in prices, {parts} could {gain}: {phrases.series(alternative.unquoted)}. Ask for quotes in a second round."
    findings = tuple(each for each in alternative.findings if each.code != "not-quoted")
    yield alternative.model_copy(update={"note": note, "findings": findings})
