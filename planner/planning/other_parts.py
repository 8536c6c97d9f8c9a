"""What parts that the plan may not use could save: those that nobody has quoted, and unconfirmed ones."""

from collections.abc import Iterator

from planner import phrases
from planner.costing.metrics import Metric
from planner.optimise.solution import Solution
from planner.planning.contest import Contest
from planner.planning.unconfirmed import with_what_to_ask
from planner.results.plan import OUT_OF_TIME, WORTH_A_QUOTE, Rival

_UNQUOTED, _UNCONFIRMED = "Worth a quote", "With unconfirmed parts"


def on_other_parts(contest: Contest) -> Iterator[Rival]:
    """One search lets both kinds in. A second is needed only if its answer has unconfirmed parts."""
    design, objective = contest.winner.builds[0].design, contest.question.objective
    wider = contest.wider if design.tiers and design.is_uniform else None
    is_on_quotes = contest.question is not contest.answered
    if not (wider or is_on_quotes):
        return
    label, kind = (_UNQUOTED, WORTH_A_QUOTE) if is_on_quotes else (_UNCONFIRMED, "unconfirmed")
    freest = contest.better(wider or contest.question, label)
    if not freest:
        if contest.effort.seconds_left <= 0:
            yield Rival(kind=kind, label=label, note=OUT_OF_TIME)
        return
    unconfirmed = wider and with_what_to_ask(contest.rival("unconfirmed", _UNCONFIRMED, wider, freest), wider)
    on_estimates = None
    if is_on_quotes:
        on_estimates = contest.better(contest.question, _UNQUOTED) if unconfirmed else freest
        yield from _worth_a_quote(contest, on_estimates)
    if unconfirmed:
        to_beat = on_estimates and contest.ceiling_below(float(on_estimates.figures[objective]), contest.question)
        if not to_beat or freest.figures[objective] <= to_beat:
            yield unconfirmed


def _worth_a_quote(contest: Contest, solution: Solution | None) -> Iterator[Rival]:
    if not solution:
        if contest.effort.seconds_left <= 0:
            yield Rival(kind=WORTH_A_QUOTE, label=_UNQUOTED, note=OUT_OF_TIME)
        return
    rival, costs = contest.rival(WORTH_A_QUOTE, _UNQUOTED, contest.question, solution), contest.question.space.costs
    if not rival.unquoted:
        return
    parts = "this part" if len(rival.unquoted) == 1 else f"these {len(rival.unquoted)} parts"
    saving = phrases.money(contest.winner.tco - solution.tco, costs.finance.currency)
    gain = f"save {saving}" if contest.question.objective == Metric.TCO else "make a better plan"
    note = (
        f"At built-in prices, {parts} could {gain}: {phrases.series(rival.unquoted)}. Ask for quotes in a second round."
    )
    findings = tuple(each for each in rival.findings if each.code != "not-quoted")
    yield rival.model_copy(update={"note": note, "findings": findings})
