"""What the reports say of how sure a plan's totals are."""

from planner import phrases
from planner.reporting.content.blocks import Facts
from planner.results.plan import Totals
from planner.results.price_range import LikelyRange, PriceToQuote


def range_in_words(likely: LikelyRange, currency: str) -> str:
    """A likely range in words. It is rounded, unless both ends would then read the same."""
    low, high = (phrases.short_money(end, currency) for end in (likely.p10, likely.p90))
    if low == high:
        low, high = (phrases.money(end, currency) for end in (likely.p10, likely.p90))
    return low if low == high else f"{low} to {high}"


def chance_in_words(chance: float) -> str:
    """A sample cannot show that something is certain."""
    if chance < 0.01:
        return "under 1%"
    return "over 99%" if chance > 0.99 else f"{chance:.0%}"


def _price_in_words(price: PriceToQuote, currency: str) -> str:
    others = len(price.parts) - 1
    related = f", with {phrases.count(others, 'related price')}" if others else ""
    own = LikelyRange(p10=price.p10, p50=price.capex, p90=price.p90)
    return f"{price.description}{related} ({range_in_words(own, currency)})"


def range_facts(totals: Totals, currency: str) -> Facts:
    """The likely range, the contingency that covers it, and the prices to get quoted."""
    capex, tco = totals.capex_range, totals.tco_range
    if capex is None or tco is None or not totals.capex:
        return Facts([])
    of_tco = f"TCO {range_in_words(tco, currency)}"
    if capex.p10 == capex.p90:
        sentence = "Capex is firm." if tco.p10 == tco.p90 else f"Capex is firm. {of_tco}, with 8 chances in 10."
        return Facts([("Likely range", sentence)])
    contingency = f"{phrases.short_money(totals.contingency, currency)} ({totals.contingency / totals.capex:.1%})"
    rows = [
        ("Likely range", f"Capex {range_in_words(capex, currency)} and {of_tco}, each with 8 chances in 10."),
        ("Contingency", f"{contingency} on top of capex covers 9 outcomes in 10."),
    ]
    if prices := [_price_in_words(price, currency) for price in totals.prices_to_quote]:
        rows.append(("Get quotes first for", f"{'; '.join(prices)}."))
    return Facts(rows)


def as_solved(facts: Facts) -> list[tuple[str, str]]:
    """The rows for a workbook, where they do not follow the inputs as the figures above them do."""
    return [(label if place else f"{label}, as solved", words) for place, (label, words) in enumerate(facts.rows)]
