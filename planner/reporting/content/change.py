"""What the reports of a change say first: the step from the approved plan, and which orders it touches."""

from planner import phrases
from planner.accounting.ordering import NOT_QUOTED
from planner.reporting.content.blocks import Facts
from planner.results.diff import Diff
from planner.results.plan import Plan

_CAUSES = {"quantity": "quantities", "price": "prices", "design": "new or dropped parts", "other": "other charges"}


def facts(plan: Plan) -> Facts:
    """The facts of a change, or none for a plan without a baseline."""
    change, baseline = plan.change, plan.quotes.baseline
    if not (change and baseline):
        return Facts([])
    rows = [("Change in capex", _step(change))]
    if orders := _orders(change):
        rows.append(("Orders that change", "; ".join(orders)))
    if change.stated_inputs:
        inputs = (f"{each.name}: from {each.old} to {each.new}" for each in change.stated_inputs[:3])
        more = f"; and {len(change.stated_inputs) - 3:,} more" if len(change.stated_inputs) > 3 else ""
        rows.append(("Inputs that differ", "; ".join(inputs) + more))
    kept = "The technology, switch models, cabling and suppliers are as approved."
    rows.append(("Design", "It departs from the approved plan; see the warning." if baseline.reopened else kept))
    return Facts(rows, "Against the approved plan")


def _step(change: Diff) -> str:
    capex, currency = change.capex, change.currency
    approved = phrases.money(capex.old, currency)
    if not change.lines:
        return f"None. The approved {approved} still holds, and no order changes."
    causes = [
        f"{phrases.money(amount, currency, signed=True)} from {words}"
        for key, words in _CAUSES.items()
        if round(amount := getattr(capex, key))
    ]
    step = f"{phrases.money(capex.difference, currency, signed=True)} on the approved {approved}"
    return f"{step}: {phrases.series(causes)}." if causes else f"{step}."


def _orders(change: Diff) -> list[str]:
    is_phased = any(order.phase > 1 for order in change.orders)
    orders = []
    for order in change.orders:
        if order.difference:
            phase = f", phase {order.phase}" if is_phased else ""
            amount = phrases.money(order.difference, change.currency, signed=True)
            orders.append(f"{order.supplier or NOT_QUOTED}{phase} {amount}")
    return orders
