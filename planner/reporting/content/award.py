"""What the reports say of quotes, the award and its timing."""

from collections import Counter
from collections.abc import Iterator

from planner import phrases
from planner.inputs.quotes.offers import QuoteReport
from planner.reporting.content.blocks import Facts
from planner.results.accounts import schedule, spend_by_supplier
from planner.results.plan import Plan


def has_award(plan: Plan) -> bool:
    return any(line.supplier for line in plan.lines)


def award_sentence(plan: Plan) -> str:
    spend, currency = spend_by_supplier(plan.lines), plan.scenario.finance.currency
    whole = sum(spend.values()) or 1
    shares = (f"{name} {phrases.money(amount, currency)} ({amount / whole:.0%})" for name, amount in spend.items())
    return "; ".join(shares)


def timing_sentence(plan: Plan) -> str:
    need_by = plan.scenario.purchasing.need_by
    if not (timing := schedule(plan.lines, need_by)):
        return ""
    source = f" from {timing.line.supplier}" if timing.line.supplier else " (the catalog's estimate)"
    longest = f"{timing.weeks:.3g} weeks, for {timing.line.id}{source}."
    parts = "the first phase" if len(plan.scenario.cluster.phases) > 1 else "every part"
    return f"{longest} Order by {timing.order_by} to have {parts} on {need_by}." if timing.order_by else longest


def order_facts(plan: Plan) -> Facts:
    """Empty for a plan that is not about an order yet."""
    facts = {"Award": award_sentence(plan)} if has_award(plan) else {}
    if owned := sum((Counter({line.id: line.owned}) for line in plan.lines), Counter[str]()):
        facts["Already owned"] = phrases.first_few(f"{units:,} x {part}" for part, units in owned.items())
    is_timed = has_award(plan) or plan.scenario.purchasing.need_by or plan.scenario.limits.lead_time is not None
    if is_timed and (timing := timing_sentence(plan)):
        facts["Longest lead time"] = timing
    return Facts(list(facts.items()), "The order")


def quote_summary(report: QuoteReport) -> str:
    counts = {kind: getattr(report, kind) for kind in ("matched", "unmatched", "missing", "expired")}
    summary = ", ".join(f"{number:,} {kind}" for kind, number in counts.items() if number or kind == "matched")
    return f"{phrases.first_few(report.suppliers)}: {summary}." if report.suppliers else f"{summary}."


def quote_details(report: QuoteReport, most: int | None = None) -> Iterator[tuple[str, str]]:
    for kind in ("unmatched", "missing", "expired"):
        shown = getattr(report, f"{kind}_lines")[:most]
        yield from ((kind.capitalize(), sentence) for sentence in shown)
        if shown and (rest := getattr(report, kind) - len(shown)) > 0:
            yield kind.capitalize(), f"... and {rest:,} more"
    yield from (("Note", note) for note in report.notes[:most])


def quote_facts(plan: Plan) -> list[Facts]:
    """What became of the lines of each file."""
    return [Facts([("Lines", quote_summary(each)), *quote_details(each)], each.file) for each in plan.quotes.reports]
