"""What a plan's figures rest on: the kinds of price, and the rates behind its running costs."""

from planner import phrases
from planner.reporting.content.blocks import Facts
from planner.results.plan import Plan

PRICE_EVIDENCE = {
    "quoted": "A supplier has offered this price, and it holds on the day of the order.",
    "forecast": "A supplier offered this price, but the quote will have ended by the day of the order.",
    "reported": "A price that was published, such as a reseller's listing. Nobody has offered it to you.",
    "converted": "A published price in another currency, converted. Nobody has offered it to you.",
    "estimate": "No price was found, so this one is worked out from similar parts or rates. It is the least sure.",
    "third-party": "The price of a compatible part from another manufacturer. The original usually costs more.",
}


def price_evidence(plan: Plan) -> Facts:
    """Explains the kinds of price that this plan has."""
    kinds = {kind for line in plan.lines for kind in line.price_basis.split(", ")}
    rows = [(kind.capitalize(), meaning) for kind, meaning in PRICE_EVIDENCE.items() if kind in kinds]
    return Facts(rows, "What each kind of price means")


def terms(plan: Plan) -> Facts:
    finance = plan.scenario.finance
    tco = (
        f"Total cost of ownership: capex and {phrases.count(finance.years, 'year')} of running costs, "
        f"discounted to today at {finance.discount_rate * 100:.3g}% a year."
    )
    pue = f"Each kW of equipment counts as {finance.pue:g} kW at the meter, for cooling and losses."
    rows = [("Capex", "What is invoiced with the orders, without the GPU systems."), ("TCO", tco), ("PUE", pue)]
    return Facts(rows, "How the costs are counted")
