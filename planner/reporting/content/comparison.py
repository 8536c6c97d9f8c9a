"""What the reports say of a comparison."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from planner import phrases
from planner.accounting.comparison import Comparison, Excluded, Option
from planner.reporting.content import award, costs, narrative
from planner.reporting.content.blocks import Bridge, Column, Curves, Entry, Facts, Listing, Notice
from planner.reporting.content.price_range import chance_in_words, range_in_words
from planner.reporting.content.scope import WHOLE_CLUSTER, scope_sentence
from planner.results.comparison_result import BreakEvenResult, ComparisonResult, OptionResult
from planner.results.plan import Line, gpus_of, solved

EXTRAS = {
    "tco": "Extra TCO",
    "delivered": "Extra with idle time",
    "capex": "Extra capex",
    "power": "Extra kW",
    "switches": "Extra switches",
}
_BEYOND_COST = {
    "lock_in": "Lock-in",
    "skills": "Skills",
    "isolation": "Tenant isolation",
    "support_terms": "DGX support terms",
}


def verdict(comparison: Comparison) -> str:
    if not comparison.options:
        return "No option has a plan."
    if any(comparison.by_group):
        sentences = [_within(comparison, group, options) for group, options in comparison.by_group.items()]
    else:
        sentences = [_among_contenders(comparison)]
    sentences += _cannot_win(comparison)
    if comparison.differences and len(comparison.contenders) > 1:
        sentences.append(f"The options differ in {phrases.series(comparison.differences)}.")
    return " ".join(sentences)


def _lead(comparison: Comparison, best: Option, other: Option) -> str:
    """Says by how much one option beats another, without a full stop."""
    first = comparison.title_of(best.name)
    second = comparison.title_of(other.name)
    lead = comparison.score(other) - comparison.score(best)
    goal = narrative.OBJECTIVE_NAMES[comparison.objective]
    if lead < 0.005:
        return f"{first} and {second} are level on {goal}"
    amount = narrative.objective_amount(lead, comparison.objective, comparison.currency)
    return f"{first} has the least {goal}: {amount} ({lead / comparison.score(other):.1%}) below {second}"


def _among_contenders(comparison: Comparison) -> str:
    if not comparison.contenders:
        return "No option meets the scenario."
    winner, *others = comparison.contenders
    if others:
        return f"{_lead(comparison, winner, others[0])}."
    what = "that can win" if len(comparison.options) > 1 else "with a plan"
    return f"{comparison.title_of(winner.name)} is the only option {what}."


def _within(comparison: Comparison, group: str, options: list[Option]) -> str:
    """Sets the kinds of optics of one technology against each other, with what else differs between their designs."""
    if len(options) == 1:
        return f"Within {group}, {options[0].name} is the only option with a plan."
    best, other = sorted(options, key=comparison.score)[:2]
    best_design, best_totals, _ = solved(best.plan)
    other_design, other_totals, _ = solved(other.plan)
    clauses = []
    extra_watts = other_totals.network_power_w - best_totals.network_power_w
    if round(extra_watts) and comparison.objective != "power":
        clauses.append(f"draws {phrases.power(abs(extra_watts))} {'more' if extra_watts > 0 else 'less'}")
    if other_design.tiers != best_design.tiers:
        clauses.append(f"has {phrases.count(other_design.tiers, 'tier')} against {best_design.tiers}")
    which = f", which {phrases.series(clauses)}" if clauses else ""
    if best.name in comparison.caveats:
        # It costs less, but it cannot win, so it must not read as the winner.
        saving = comparison.score(other) - comparison.score(best)
        amount = narrative.objective_amount(saving, comparison.objective, comparison.currency)
        return f"Within {group}, {best.name} would be {amount} below {other.name}{which}."
    return f"Within {group}, {_lead(comparison, best, other)}{which}."


def _cannot_win(comparison: Comparison) -> Iterator[str]:
    predicates = {
        "incomplete": ("is incomplete", "are incomplete"),
        "unconfirmed": ("needs unconfirmed parts", "need unconfirmed parts"),
        "lock-in": ("is priced without the limits on lock-in", "are priced without the limits on lock-in"),
    }
    for kind, (one, many) in predicates.items():
        names = [comparison.title_of(name) for name, caveat in comparison.caveats.items() if caveat.kind == kind]
        if names:
            yield f"{phrases.series(names)} {one if len(names) == 1 else many}."


def _by_kind(lines: Iterable[Line]) -> dict[str, list[str]]:
    """Part ids, by their kind as a sentence has it. The most money comes first."""
    kinds: dict[str, list[str]] = {}
    for line in sorted(lines, key=lambda line: -line.total_price):
        kind = costs.KINDS[line.category]
        kinds.setdefault(kind.lower() if kind[1:].islower() else kind, []).append(line.id)
    return kinds


def _parts_in_words(lines: Iterable[Line]) -> str:
    return phrases.series(f"{kind} ({phrases.first_few(ids, 3)})" for kind, ids in _by_kind(lines).items())


def caveat_in_brief(comparison: Comparison, name: str) -> str:
    """Says in a table's cell why an option cannot win. It is empty for one that can."""
    caveat = comparison.caveats.get(name)
    if caveat is None:
        return ""
    if caveat.kind == "incomplete":
        return f"Lacks {phrases.series(_by_kind(caveat.lines))}."
    if caveat.kind == "unconfirmed":
        return f"Needs unconfirmed {phrases.series(_by_kind(caveat.lines))}."
    return "Priced without the limits on lock-in."


def _caveat_in_full(comparison: Comparison, name: str) -> str:
    caveat = comparison.caveats[name]
    title = comparison.title_of(name)
    if caveat.kind == "lock-in":
        return f"{title} cannot win, as it is priced without {phrases.series(caveat.limits)}."
    parts = _parts_in_words(caveat.lines)
    if caveat.kind == "unconfirmed":
        return (
            f"{title} needs {parts} that no manufacturer is known to sell. It is priced with them let in, and cannot "
            "win until a supplier quotes them or fabric.include has unconfirmed."
        )
    sentence = f"{title} is incomplete, and cannot win: that supplier does not quote the {parts} that it needs."
    plan = dict(comparison.options).get(name)
    if plan is None:
        return sentence
    share = sum(line.total_price for line in caveat.lines) / (solved(plan)[1].capex or 1)
    return f"{sentence} They are {share:.0%} of its capex, at built-in prices that nobody has offered."


def scope(comparison: Comparison) -> str:
    winner = comparison.winner
    whose = f" for {comparison.label(winner.name)}"
    return scope_sentence([comparison.cluster_capex(winner)], comparison.currency, whose)


def _too_close_to_call(comparison: Comparison) -> Iterator[str]:
    close: dict[str, list[str]] = {}
    for option, chance in comparison.too_close():
        alternative = f"{comparison.title_of(option.name)} ({chance_in_words(chance)} chance)"
        close.setdefault(comparison.title_of(comparison.baseline(option).name), []).append(alternative)
    for leader, alternatives in close.items():
        yield (
            f"Too close to call: once prices are firm, {phrases.series(alternatives, 'or')} may cost less than "
            f"{leader}. Get quotes before you choose."
        )


def likely_ranges(comparison: Comparison) -> Facts:
    """Each option's likely range, in its own currency, and its chance of costing least."""
    rows = []
    for name, plan in comparison.ranking:
        totals, currency = solved(plan)[1], plan.scenario.finance.currency
        if totals.capex_range is None or totals.tco_range is None:
            continue
        capex, tco = (range_in_words(likely, currency) for likely in (totals.capex_range, totals.tco_range))
        sentence = f"Capex {capex}, TCO {tco}."
        if name in comparison.chances:
            within = f" within {comparison.groups[name]}" if comparison.groups.get(name) else ""
            sentence += f" Chance that it costs least{within}: {chance_in_words(comparison.chances[name])}."
        rows.append((comparison.label(name), sentence))
    return Facts(rows, "Likely ranges")


def notices(comparison: Comparison) -> list[Notice]:
    """What makes the comparison itself doubtful, and its options' findings."""
    doubts = [_caveat_in_full(comparison, name) for name in comparison.caveats]
    if comparison.unquoted:
        doubts.append(
            f"Nobody has quoted some {_parts_in_words(comparison.unquoted)}. They stay at built-in prices, and an "
            "option is not incomplete for lacking what the best split lacks too."
        )
    doubts += comparison.flags()
    doubts += _too_close_to_call(comparison)
    findings = {comparison.title_of(name): plan.findings for name, plan in comparison.ranking}
    of_options = narrative.shared_notices(findings, "option")
    return narrative.gravest_first([Notice("warning", doubt) for doubt in doubts] + of_options)


def awards(comparison: Comparison) -> Facts:
    awarded = (option for option in comparison.ranking if award.has_award(option.plan))
    return Facts([(comparison.label(name), award.award_sentence(plan)) for name, plan in awarded])


def break_evens(comparison: Comparison) -> Facts:
    return Facts([(each.label, each.sentence) for each in comparison.break_evens], "Break-even")


def extra_heading(comparison: Comparison, objective: str) -> str:
    if len(comparison.by_group) > 1:
        return f"{EXTRAS[objective]}, same technology"
    return EXTRAS[objective]


def _figures(comparison: Comparison, option: Option) -> dict[Column, Entry]:
    """The objective comes first, and then how far it is above the baseline's. An incomplete option has no such gap."""
    totals, tco, idle = solved(option.plan)[1], comparison.tco(option), comparison.idle_cost(option)
    goals = {
        "tco": Column("TCO", "money"),
        "delivered": Column("With idle time", "money"),
        "capex": Column("Capex", "money"),
        "power": Column("Network kW", "decimal"),
        "switches": Column("Switches", "count"),
    }
    figures: dict[Column, Entry] = {goals["tco"]: tco}
    if any(comparison.idle_cost(each) is not None for each in comparison.options):
        figures |= {Column("Idle GPU time", "money"): idle, goals["delivered"]: None if idle is None else tco + idle}
    if "size" in comparison.differences:
        figures[Column("TCO per GPU", "money")] = tco / gpus_of(option.plan)
    figures |= {
        goals["capex"]: comparison.account(option).capex,
        Column(WHOLE_CLUSTER, "money"): comparison.cluster_capex(option),
        goals["power"]: totals.network_power_w / 1000,
        Column("Quoted", "percent"): totals.quoted_share,
        Column("Estimated", "percent"): totals.estimated_share,
    }
    goal, unit = goals[comparison.objective], 1000 if comparison.objective == "power" else 1
    score = comparison.score(option) / unit
    extra = score - comparison.score(comparison.baseline(option)) / unit
    gap = Column(extra_heading(comparison, comparison.objective), goal.style)
    return {goal: score, gap: extra if comparison.is_complete(option.name) else None} | figures


def design_or_reason(comparison: Comparison, entry: Option | Excluded) -> str:
    text = solved(entry.plan)[0].choice if isinstance(entry, Option) else entry.reason
    return f"{caveat_in_brief(comparison, entry.name)} {text}".strip()


def overview(comparison: Comparison) -> Listing:
    figures = [_figures(comparison, option) for option in comparison.ranking]
    numbers = list(figures[0]) if figures else []
    rows: list[list[Entry]] = [
        [comparison.label(option.name), *own.values(), design_or_reason(comparison, option)]
        for option, own in zip(comparison.ranking, figures, strict=True)
    ]
    for entry in comparison.excluded:
        rows.append([comparison.label(entry.name), *[None] * len(numbers), design_or_reason(comparison, entry)])
    columns = [Column("Option"), *numbers, Column("Design, or why there is none", "wrap")]
    return Listing("Options", columns, rows, comparison.currency if figures else "USD", options=len(figures))


def _option_result(comparison: Comparison, entry: Option | Excluded) -> OptionResult:
    name = entry.name
    caveat = comparison.caveats.get(name)
    plan = entry.plan if isinstance(entry, Option) else None
    notes = [_caveat_in_full(comparison, name)] if caveat else []
    if isinstance(entry, Excluded):
        notes.append(entry.reason)
    return OptionResult(
        name=name,
        label=comparison.label(name),
        status=entry.plan.status if isinstance(entry, Option) else entry.status,
        complete=comparison.is_complete(name),
        can_win=plan is not None and caveat is None,
        note=" ".join(notes),
        lacks=caveat.parts if caveat and caveat.kind == "incomplete" else (),
        needs_unconfirmed=caveat.parts if caveat and caveat.kind == "unconfirmed" else (),
        group=comparison.groups.get(name, ""),
        design=solved(plan)[0].choice if plan else None,
        currency=plan.scenario.finance.currency if plan else None,
        totals=plan.totals if plan else None,
        chance_cheapest=comparison.chances.get(name),
        plan=plan,
    )


def result_of(comparison: Comparison) -> ComparisonResult:
    """The comparison for programs, in the same order and words as the reports."""
    entries: list[Option | Excluded] = [*comparison.ranking, *comparison.excluded]
    return ComparisonResult(
        title=comparison.title,
        verdict=verdict(comparison),
        objective=comparison.objective,
        winner=comparison.winner.name if comparison.contenders else None,
        options=tuple(_option_result(comparison, entry) for entry in entries),
        break_evens=tuple(BreakEvenResult(**found._asdict()) for found in comparison.break_evens),
        warnings=tuple(notice.message for notice in notices(comparison)),
    )


def beyond_cost(comparison: Comparison) -> Listing | None:
    """What the catalog says of each technology, where the options differ in it."""
    chosen = (plan.parts.technologies.get(solved(plan)[0].technology) for _, plan in comparison.ranking)
    if len(technologies := list(dict.fromkeys(filter(None, chosen)))) < 2:
        return None
    rows = [[label, *(getattr(each, key) for each in technologies)] for key, label in _BEYOND_COST.items()]
    columns = [Column("Not in the figures"), *(Column(each.name, "wrap") for each in technologies)]
    return Listing("What money does not capture", columns, rows)


def bridge_title(winner: str, other: str) -> str:
    return f"TCO, from {winner} to {other}"


def bridges(comparison: Comparison) -> Iterator[Bridge]:
    """Each goes from the TCO of an option's baseline to its own, by kind of cost."""
    for rank, option in enumerate(comparison.ranking, 1):
        baseline = comparison.baseline(option)
        if baseline is option:
            continue
        least = costs.tco_by_kind(comparison.account(baseline))
        own = costs.tco_by_kind(comparison.account(option))
        steps = {kind: extra for kind in least | own if round(extra := own.get(kind, 0) - least.get(kind, 0))}
        start = comparison.label(baseline.name), comparison.tco(baseline)
        end = comparison.label(option.name), comparison.tco(option)
        start_rank = next(at for at, each in enumerate(comparison.ranking, 1) if each is baseline)
        yield Bridge(bridge_title(start[0], end[0]), start, steps, end, rank, comparison.currency, start_rank)


def cumulative_cost(comparison: Comparison) -> Curves:
    spent = {
        comparison.label(option.name): comparison.account(option).cumulative_cost() for option in comparison.ranking
    }
    rows = [[year, *amounts] for year, amounts in enumerate(zip_longest(*spent.values()))]
    columns = [Column("Year", "number left"), *(Column(name, "money") for name in spent)]
    series = {name: (column, range(len(rows))) for column, name in enumerate(spent, 1)}
    listing = Listing("Cumulative cost", columns, rows, comparison.currency)
    return Curves("Cumulative cost, at present value", listing, series)


def parts_compared(comparison: Comparison) -> dict[str, str]:
    """Every line that some option pays for, with its description, by kind. Support, fees and discounts are among them."""
    lines = [line for option in comparison.ranking for line in option.plan.lines]
    places = {kind: place for place, kind in enumerate(costs.KINDS)}
    lines.sort(key=lambda line: places.get(line.category, len(places)))
    third_party = Counter(line.id for line in lines if line.is_third_party)
    marks = {
        part: " (third-party price)"
        if count == sum(line.id == part for line in lines)
        else " (some at third-party prices)"
        for part, count in third_party.items()
    }
    return {
        line.id: line.description + " (unconfirmed)" * (line.availability == "unconfirmed") + marks.get(line.id, "")
        for line in lines
    }


def bom_differences(comparison: Comparison) -> Listing:
    rows: list[list[Entry]] = []
    for part, description in parts_compared(comparison).items():
        ordered = [sum(line.ordered for line in plan.lines if line.id == part) for _, plan in comparison.ranking]
        if len(set(ordered)) > 1:
            rows.append([description, *ordered])
    columns = [Column("Part"), *(Column(comparison.label(option.name), "count") for option in comparison.ranking)]
    return Listing("Units ordered, where the options differ", columns, rows)
