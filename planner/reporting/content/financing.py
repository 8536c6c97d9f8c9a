"""What the reports say of leasing against buying."""

from planner.accounting.accounts import account_of
from planner.reporting.content.blocks import Column, Entry, Listing
from planner.reporting.content.costs import ADJUSTMENTS, RECURRING
from planner.results.plan import Plan

LEASE_OR_BUY = "Lease or buy"
SAME_DESIGN = "The same design either way, at present value. The lease is measured at the borrowing rate, after tax."


def lease_or_buy(plan: Plan) -> list[Listing]:
    """The comparison of leasing with buying, or nothing unless the plan is leased."""
    if not (plan.scenario.finance.lease.years and plan.lines):
        return []
    ways = account_of(plan), account_of(plan).as_if_bought()
    rows: list[list[Entry]] = [["Price", *(each.present_capex for each in ways)]]
    rows.append(["Running costs", *(sum(map(each.present_cost, RECURRING)) for each in ways)])
    rows += ([label, *(each.present_cost(kind) for each in ways)] for kind, label in ADJUSTMENTS.items())
    rows.append(["TCO", *(each.tco for each in ways)])
    against = f"Against borrowing at {plan.scenario.finance.cost_of_debt * 100:.3g}%"
    columns = [Column(against), Column("Lease", "money"), Column("Buy", "money")]
    return [Listing(LEASE_OR_BUY, columns, rows, plan.scenario.finance.currency)]
