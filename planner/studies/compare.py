"""Plans options, or splits one scenario into options, for a comparison."""

from collections.abc import Sequence
from dataclasses import replace

from planner import phrases
from planner.accounting.comparison import Caveat, Comparison, Excluded, Option
from planner.errors import InputError, OutOfTimeError
from planner.inputs.fields import squeezed
from planner.inputs.scenario.schema import Scenario
from planner.results.plan import Plan
from planner.results.points import unconfirmed_lines
from planner.studies import variants
from planner.studies.break_even import optics_break_evens, technology_break_evens
from planner.studies.jobs import failed
from planner.studies.runner import Runner
from planner.studies.sole_awards import at_built_in_prices, lacking_hardware, sole_supplier

_OF_DESIGNS = {
    "technology": variants.by_technology,
    "optics": variants.by_optics,
    "vendor": variants.by_vendor,
    "oversubscription": variants.by_oversubscription,
}
_BREAK_EVENS = {"technology": technology_break_evens, "optics": optics_break_evens}
ASPECTS = *_OF_DESIGNS, "supplier"

Source = Scenario | Plan
Entry = Option | Excluded


def compare(sources: Sequence[Source], runner: Runner, title: str = "Comparison") -> Comparison:
    """Scenarios are planned, and saved plans are used as they are."""
    entries = _entries(sources, runner)
    scenarios = [_scenario_of(source) for source in sources]
    if len({squeezed(sole_supplier(scenario)) for scenario in scenarios}) < 2:
        return Comparison(title, entries)
    # The options differ in who supplies them, so a sole award among them must be one that can be delivered.
    caveats: dict[str, Caveat] = {}
    for source, scenario, entry in zip(sources, scenarios, entries, strict=True):
        if sole_supplier(scenario):
            caveats |= _if_incomplete(source, entry, _split_among(entries, scenario), runner)
    return Comparison(title, entries, caveats=caveats)


def compare_by(scenario: Scenario, aspect: str, runner: Runner, with_break_evens: bool = True) -> Comparison:
    """Splits a scenario into options that differ in one aspect."""
    title = f"{scenario.name}, by {aspect}"
    if aspect == "supplier":
        return _by_supplier(scenario, runner, title)
    if aspect not in _OF_DESIGNS:
        raise InputError(f"by: '{aspect}' is not one of {', '.join(ASPECTS)}")
    options = list(_OF_DESIGNS[aspect](scenario, runner.catalog))
    scenarios = [option.of(scenario) for option in options]
    entries = [
        _with_unconfirmed_if_needed(entry, asked, runner)
        for entry, asked in zip(_entries(scenarios, runner), scenarios, strict=True)
    ]
    comparison = Comparison(
        title,
        entries,
        caveats={
            entry.name: Caveat("unconfirmed", tuple(lines))
            for entry in entries
            if isinstance(entry, Option) and (lines := unconfirmed_lines(entry.plan, scenario))
        },
        groups={option.name: option.group for option in options if option.group},
        titles={option.name: option.title for option in options if option.title},
    )
    if aspect in _BREAK_EVENS and with_break_evens and any(len(group) > 1 for group in comparison.by_group.values()):
        return replace(comparison, break_evens=list(_BREAK_EVENS[aspect](scenario, runner)))
    return comparison


def _scenario_of(source: Source) -> Scenario:
    return source.scenario if isinstance(source, Plan) else source


def _entries(sources: Sequence[Source], runner: Runner) -> list[Entry]:
    entries: list[Entry] = []
    for number, source in enumerate(sources, 1):
        name = phrases.untaken(
            _scenario_of(source).name or f"Option {number}",
            lambda name: name.casefold() in (entry.name.casefold() for entry in entries),
            "{} ({})",
        )
        runner.progress(f"Planning {number} of {len(sources)}: {name}")
        entries.append(_entry(name, source, runner))
    return entries


def _entry(name: str, source: Source, runner: Runner) -> Entry:
    try:
        plan = source if isinstance(source, Plan) else runner.plan(source)
    except OutOfTimeError as error:
        runner.tried.append(failed(error))
        return Excluded(name, f"No plan: {error}.", "out of time")
    if plan.status == "infeasible":
        return Excluded(name, f"Infeasible. {' '.join(plan.reasons)}")
    return Option(name, plan)


def _is_infeasible(entry: Entry) -> bool:
    return isinstance(entry, Excluded) and entry.status == "infeasible"


def _with_unconfirmed_if_needed(entry: Entry, scenario: Scenario, runner: Runner) -> Entry:
    """A kind of design that needs only an unconfirmed part is priced, so that the buyer knows whether to ask for it."""
    if not _is_infeasible(entry) or "unconfirmed" in scenario.fabric.include:
        return entry
    runner.progress(f"Planning {entry.name} with unconfirmed parts")
    wider = _entry(entry.name, variants.with_unconfirmed_parts(scenario), runner)
    return wider if isinstance(wider, Option) else entry


def _split_among(entries: Sequence[Entry], sole_award: Scenario) -> Plan | None:
    """The first plan of the same purchase that may use several suppliers' quotes."""
    for plan in (entry.plan for entry in entries if isinstance(entry, Option)):
        cluster = plan.scenario.cluster
        is_same = (cluster.gpus, cluster.system) == (sole_award.cluster.gpus, sole_award.cluster.system)
        is_same = is_same and plan.scenario.networks.keys() == sole_award.networks.keys()
        if is_same and plan.quotes.offers and not sole_supplier(plan.scenario):
            return plan
    return None


def _if_incomplete(source: Source, entry: Entry, split: Plan | None, runner: Runner) -> dict[str, Caveat]:
    """Gives the caveat of a sole award that lacks hardware, by its name."""
    if isinstance(entry, Excluded) and not _is_infeasible(entry):
        return {}
    plan = entry.plan if isinstance(entry, Option) else None
    offers = list(source.quotes.offers if isinstance(source, Plan) else runner.quotes(source).offers)
    parts = dict(runner.catalog.parts)
    # A saved plan has only the offers and the catalog rows of its own parts.
    for saved in filter(None, (plan, split)):
        offers += saved.quotes.offers
        parts |= saved.parts.parts
    if split and (allowed := set(map(squeezed, split.scenario.purchasing.award_to))):
        allowed.add(squeezed(sole_supplier(_scenario_of(source))))
        offers = [offer for offer in offers if squeezed(offer.supplier) in allowed]
    lines = lacking_hardware(sole_supplier(_scenario_of(source)), plan, split, offers, parts)
    return {entry.name: Caveat("incomplete", tuple(lines))} if lines else {}


def _by_supplier(scenario: Scenario, runner: Runner, title: str) -> Comparison:
    scenarios = [option.of(scenario) for option in variants.by_supplier(scenario, runner.quotes(scenario))]
    entries = _entries(scenarios, runner)
    split = entries[0].plan if isinstance(entries[0], Option) else None
    lifted = tuple(variants.lock_in_limits(scenario))
    caveats: dict[str, Caveat] = {}
    for sole_award, entry in zip(scenarios[1:], entries[1:], strict=True):
        if lifted and isinstance(entry, Option):
            caveats[entry.name] = Caveat("lock-in", limits=lifted)
        caveats |= _if_incomplete(sole_award, entry, split, runner)
    comparison = Comparison(title, entries, caveats=caveats)
    if split and comparison.winner.plan is not split:
        best = Option(variants.BEST_SPLIT, _as_split(comparison.winner.plan, split))
        comparison = replace(comparison, entries=[best, *entries[1:]])
    unquoted = (line for option in comparison.contenders for line in at_built_in_prices(option.plan))
    return replace(comparison, unquoted=tuple(unquoted))


def _as_split(sole_award: Plan, split: Plan) -> Plan:
    """A sole award is one way to split an order, so it takes the place of a worse split that a time limit left."""
    objective = sole_award.solver.objective or 0.0
    bound = min(split.solver.bound or 0.0, objective)
    gap = round((objective - bound) / objective, 9) if objective else 0.0
    purchasing = sole_award.scenario.purchasing.model_copy(update={"award_to": split.scenario.purchasing.award_to})
    findings = [finding for finding in sole_award.findings if finding.code != "time-limit"]
    findings += (finding for finding in split.findings if finding.code == "time-limit")
    return sole_award.model_copy(
        update={
            "findings": tuple(findings),
            "status": split.status,
            "solver": sole_award.solver.model_copy(update={"bound": bound, "gap": gap}),
            "scenario": sole_award.scenario.model_copy(update={"name": split.scenario.name, "purchasing": purchasing}),
        }
    )
