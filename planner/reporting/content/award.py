"""What the reports say of the orders, their timing, and how they compare with the quotes."""

from collections import Counter
from collections.abc import Iterator

from planner import phrases
from planner.accounting.ordering import NOT_QUOTED, schedule, supplier_of
from planner.reporting.content.blocks import Column, Entry, Facts, Listing
from planner.results.order import Order, Reconciliation
from planner.results.plan import Line, Plan

FORECAST = "Forecast"
RECONCILIATION_COLUMNS = {
    "item": Column("Item", "wrap"),
    "quoted_units": Column("Units quoted", "count"),
    "quoted": Column("Quoted", "price"),
    "ordered_units": Column("Units ordered", "count"),
    "ordered": Column("Ordered", "price"),
    "difference": Column("Difference", "price"),
    "outcome": Column("Why", "wrap"),
    "where": Column("On the quote", "wrap"),
}


def has_award(plan: Plan) -> bool:
    return any(line.supplier for line in plan.lines)


def award_sentence(plan: Plan) -> str:
    """Each supplier over all phases. What has no valid quote is named apart, as it is awarded to nobody."""
    spend: dict[str, float] = {}
    for order in plan.orders:
        for name, amount in ((supplier_of(order), order.total - order.forecast), (FORECAST, order.forecast)):
            if amount or name == order.supplier:
                spend[name] = spend.get(name, 0.0) + amount
    whole = sum(spend.values()) or 1
    ranked = sorted(spend.items(), key=lambda item: (item[0] in (FORECAST, NOT_QUOTED), -item[1]))
    currency = plan.scenario.finance.currency
    return "; ".join(f"{name} {phrases.money(amount, currency)} ({amount / whole:.0%})" for name, amount in ranked)


def order_name(order: Order) -> str:
    return f"{FORECAST}, or no quote" if order.forecast else supplier_of(order)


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
    """The facts of the order, or none for a plan that is not about an order yet."""
    facts = {"Award": award_sentence(plan)} if has_award(plan) else {}
    currency = plan.scenario.finance.currency
    if deposits := [order for order in plan.orders if order.deposit and order.phase == 1]:
        sums = (f"{order.supplier} {phrases.money(order.deposit, currency)}" for order in deposits)
        facts["Due with the order"] = "; ".join(sums)
    if owned := sum((Counter({line.id: line.owned - line.standing}) for line in plan.lines), Counter[str]()):
        facts["Already owned"] = phrases.first_few(f"{units:,} x {part}" for part, units in owned.items())
    is_timed = has_award(plan) or plan.scenario.purchasing.need_by or plan.scenario.limits.lead_time is not None
    if is_timed and (timing := timing_sentence(plan)):
        facts["Longest lead time"] = timing
    return Facts(list(facts.items()), "The order")


def order_sums(plan: Plan) -> dict[str, str]:
    """The headings of the amounts that some order has, by their fields. The total is last."""
    headings = {
        "goods": "Parts and labour",
        "support": "Support",
        "fees": "Fees",
        "freight_and_duty": "Freight and duty",
        "discount": "Discount",
    }
    used = {key: heading for key, heading in headings.items() if any(getattr(order, key) for order in plan.orders)}
    return (used if len(used) > 1 else {}) | {"total": "Total"}


def orders(plan: Plan) -> Iterator[Listing]:
    """The orders, and each quote that they do not equal. There are none until a supplier has an order."""
    if not has_award(plan):
        return
    currency, sums = plan.scenario.finance.currency, order_sums(plan)
    columns = [Column("Supplier", "wrap"), Column("Phase", "count")]
    columns += [*(Column(heading, "price") for heading in sums.values()), Column("Arrives"), Column("Quote ends")]
    rows: list[list[Entry]] = []
    for order in plan.orders:
        amounts = [getattr(order, key) for key in sums]
        rows.append([order_name(order), order.phase, *amounts, str(order.delivery_date or ""), order.valid_until])
    kept = [at for at in range(len(columns)) if at != 1 or any(order.phase > 1 for order in plan.orders)]
    yield Listing("Orders", [columns[at] for at in kept], [[row[at] for at in kept] for row in rows], currency)
    for reconciled in plan.reconciliations:
        if not reconciled.is_as_quoted:
            yield _against_its_quote(reconciled, currency)


def reconciliation_title(reconciled: Reconciliation) -> str:
    return f"{reconciled.supplier}: its quote, and what is ordered"


def _against_its_quote(reconciled: Reconciliation, currency: str) -> Listing:
    rows: list[list[Entry]] = []
    for item in reconciled.items:
        cells: dict[str, Entry] = item.model_dump()
        cells |= {"difference": item.ordered - item.quoted, "outcome": item.outcome.capitalize()}
        rows.append([cells[key] for key in RECONCILIATION_COLUMNS])
    quoted, ordered = reconciled.quoted, reconciled.ordered
    rows.append(["Total", None, quoted, None, ordered, ordered - quoted, "", ""])
    tones = [*["part"] * len(reconciled.items), "total"]
    return Listing(reconciliation_title(reconciled), list(RECONCILIATION_COLUMNS.values()), rows, currency, tones)


def conditions(plan: Plan) -> Facts:
    parts: dict[tuple[str, str], list[str]] = {}
    for line in (line for line in plan.lines if line.conditions):
        parts.setdefault((line.supplier, line.conditions), []).append(line.id)
    rows = [(supplier, f"For {phrases.series(dict.fromkeys(ids))}. {text}") for (supplier, text), ids in parts.items()]
    return Facts(rows, "Suppliers' conditions")
