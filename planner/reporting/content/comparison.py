"""What the reports say of a comparison."""

from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest

from planner import phrases
from planner.reporting.content import award, costs, narrative
from planner.reporting.content.blocks import Bridge, Column, Curves, Entry, Facts, Listing, Notice
from planner.reporting.content.scope import WHOLE_CLUSTER, scope_sentence
from planner.results.comparison import Comparison, Option
from planner.results.plan import gpus_of, solved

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
    winner, *others = comparison.ranking
    if not others:
        return f"{winner.name} is the only option with a plan."
    lead, goal = comparison.score(others[0]) - comparison.score(winner), narrative.OBJECTIVE_NAMES[comparison.objective]
    but = f" The options differ in {phrases.series(comparison.differences)}." * bool(comparison.differences)
    if lead < 0.005:
        return f"{winner.name} and {others[0].name} are level on {goal}.{but}"
    amount = narrative.objective_amount(lead, comparison.objective, comparison.currency)
    return f"{winner.name} has the least {goal}: {amount} ({lead / comparison.score(others[0]):.1%}) below {others[0].name}.{but}"


def scope(comparison: Comparison) -> str:
    winner = comparison.winner
    return scope_sentence([comparison.cluster_capex(winner)], comparison.currency, f" for {winner.name}")


def notices(comparison: Comparison) -> list[Notice]:
    """What makes the comparison itself doubtful, and its options' findings."""
    doubts = list(comparison.flags())
    close = [f"{each.name} ({phrases.short_money(by, comparison.currency)})" for each, by in comparison.too_close()]
    if close:
        doubts.append(
            f"Too close to call: the lead of {comparison.winner.name} is smaller than what unquoted prices could move "
            f"against {phrases.series(close)}. Get quotes before you choose."
        )
    of_options = narrative.shared_notices({name: plan.findings for name, plan in comparison.ranking}, "option")
    return narrative.gravest_first([Notice("warning", doubt) for doubt in doubts] + of_options)


def awards(comparison: Comparison) -> Facts:
    return Facts([(name, award.award_sentence(plan)) for name, plan in comparison.ranking if award.has_award(plan)])


def break_evens(comparison: Comparison) -> Facts:
    return Facts([(each.label, each.sentence) for each in comparison.break_evens], "Break-even")


def _figures(comparison: Comparison, option: Option) -> dict[Column, Entry]:
    """The objective comes first, and then how far it is above the winner's."""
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
        Column("Estimated", "percent"): totals.estimated_share,
    }
    goal, unit = goals[comparison.objective], 1000 if comparison.objective == "power" else 1
    score, least = (comparison.score(each) / unit for each in (option, comparison.winner))
    return {goal: score, Column(EXTRAS[comparison.objective], goal.style): score - least} | figures


def overview(comparison: Comparison) -> Listing:
    figures = [_figures(comparison, option) for option in comparison.ranking]
    numbers = list(figures[0]) if figures else []
    rows: list[list[Entry]] = [
        [name, *own.values(), solved(plan)[0].choice]
        for (name, plan), own in zip(comparison.ranking, figures, strict=True)
    ]
    rows += [[entry.name, *[None] * len(numbers), entry.reason] for entry in comparison.excluded]
    columns = [Column("Option"), *numbers, Column("Design, or why there is none", "wrap")]
    return Listing("Options", columns, rows, comparison.currency if figures else "USD", options=len(figures))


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
    """From the winner's TCO to each other option's, by kind of cost."""
    winner, *others = comparison.ranking
    least, start = costs.tco_by_kind(comparison.account(winner)), (winner.name, comparison.tco(winner))
    for rank, option in enumerate(others, 2):
        own = costs.tco_by_kind(comparison.account(option))
        steps = {kind: extra for kind in least | own if round(extra := own.get(kind, 0) - least.get(kind, 0))}
        end = option.name, comparison.tco(option)
        yield Bridge(bridge_title(winner.name, option.name), start, steps, end, rank, comparison.currency)


def cumulative_cost(comparison: Comparison) -> Curves:
    spent = {option.name: comparison.account(option).cumulative_cost() for option in comparison.ranking}
    rows = [[year, *amounts] for year, amounts in enumerate(zip_longest(*spent.values()))]
    columns = [Column("Year", "number left"), *(Column(name, "money") for name in spent)]
    series = {name: (column, range(len(rows))) for column, name in enumerate(spent, 1)}
    listing = Listing("Cumulative cost", columns, rows, comparison.currency)
    return Curves("Cumulative cost, at present value", listing, series)


def parts_compared(comparison: Comparison) -> dict[str, str]:
    """Every part that some option buys, with its description, by kind."""
    lines = [line for option in comparison.ranking for line in option.plan.lines]
    lines.sort(key=lambda line: list(costs.KINDS).index(line.category))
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
    columns = [Column("Part"), *(Column(option.name, "count") for option in comparison.ranking)]
    return Listing("Units ordered, where the options differ", columns, rows)
