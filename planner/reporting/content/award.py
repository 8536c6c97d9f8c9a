"""What the reports say of quotes, the award and its timing."""

from collections import Counter

from planner import phrases
from planner.reporting.content.blocks import Facts
from planner.results.accounts import schedule, spend_by_supplier
from planner.results.plan import Line, Plan


def has_award(plan: Plan) -> bool:
    return any(line.supplier for line in plan.lines)


def award_sentence(plan: Plan) -> str:
    spend, currency = spend_by_supplier(plan.lines), plan.scenario.finance.currency
    whole = sum(spend.values()) or 1
    shares = (f"{name} {phrases.money(amount, currency)} ({amount / whole:.0%})" for name, amount in spend.items())
    return "; ".join(shares)


def is_promised(line: Line) -> bool:
    """Whether its lead time is a supplier's word."""
    return bool(line.supplier) and not line.lead_time_estimated


def timing_sentence(plan: Plan) -> str:
    need_by = plan.scenario.purchasing.need_by
    if not (timing := schedule(plan.lines, need_by)):
        return ""
    source = f" from {timing.line.supplier}" if is_promised(timing.line) else " (the catalog's estimate)"
    longest = f"{timing.weeks:.3g} weeks, for {timing.line.id}{source}."
    parts = "the first phase" if len(plan.scenario.cluster.phases) > 1 else "every part"
    return f"{longest} Order by {timing.order_by} to have {parts} on {need_by}." if timing.order_by else longest


def order_facts(plan: Plan) -> Facts:
    """Empty for a plan that is not about an order yet."""
    facts = {"Award": award_sentence(plan)} if has_award(plan) else {}
    if owned := sum((Counter({line.id: line.owned - line.standing}) for line in plan.lines), Counter[str]()):
        facts["Already owned"] = phrases.first_few(f"{units:,} x {part}" for part, units in owned.items())
    is_timed = has_award(plan) or plan.scenario.purchasing.need_by or plan.scenario.limits.lead_time is not None
    if is_timed and (timing := timing_sentence(plan)):
        facts["Longest lead time"] = timing
    return Facts(list(facts.items()), "The order")


def conditions(plan: Plan) -> Facts:
    parts: dict[tuple[str, str], list[str]] = {}
    for line in (line for line in plan.lines if line.conditions):
        parts.setdefault((line.supplier, line.conditions), []).append(line.id)
    rows = [(supplier, f"For {phrases.series(dict.fromkeys(ids))}. {text}") for (supplier, text), ids in parts.items()]
    return Facts(rows, "Suppliers' conditions")
