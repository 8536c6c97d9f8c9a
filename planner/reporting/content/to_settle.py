"""The findings that need a decision, each in a sentence for the first page. The detail has them in full."""

import datetime as dt
from collections.abc import Iterator

from planner import phrases
from planner.reporting.content.decision import MOST_TO_SETTLE, Rounding, day_in_words
from planner.results.plan import NEEDS_UNCONFIRMED, Plan, solved

# The first page says these above its answer.
SAID_FIRST = "time-limit", "size-not-proven", NEEDS_UNCONFIRMED
# By code, the most pressing first: what stops the build, then what moves the sum, then what the buyer lives with.
IN_BRIEF = {
    "ports-shared": "The servers have too few ports for these networks. Combine two networks, or use fewer ports.",
    "outage-needed": "The work disconnects some running servers. Agree a maintenance window.",
    "baseline-departure": "The approved design or suppliers cannot meet this change. Approve the departure too.",
    "order-date-past": "The order date has passed. Check that the quotes still hold.",
    "part-unconfirmed": "Some parts are not known to be on sale. Have a supplier confirm them.",
    "port-mode-unconfirmed": "A switch is used in a way that nobody is known to run. Have its manufacturer confirm it.",
    "part-not-current": "Some parts are discontinued or only announced. Confirm that they can be delivered.",
    "price-held": "Some quoted prices look wrong and were not used. Confirm them with the supplier.",
    "quote-total-differs": "A quote's lines do not add up to its total. Ask the supplier which is right.",
    "quote-unused": "One quote priced no part. Check that it was read correctly.",
    "price-unusual": "A price that was typed in is far from the usual one. Check it.",
    "services-left-out": "A winning quote has charges that this sum leaves out. Have them struck, or add them.",
    "fee-not-ordered": "A quote for services alone is not in this sum. Add it if you want that work.",
    "order-kept": "More is on order than is needed. Ask the suppliers to take it back, or keep it as spares.",
    "order-cancelled": "Some parts on order are no longer needed. Agree the cancellation charge.",
    "surplus-bought-again": "Some of these parts were left over from the last purchase. Check your stock first.",
    "approved-quote-ended": "The approved quotes have expired. Get new prices for the added parts.",
    "limit-at-risk": "A budget or power limit is met only narrowly, on estimates. Get the suppliers' own figures.",
    "quote-lapses": "A quote expires before the last day to order. Order early, or have it extended.",
    "nics-may-count-twice": "The servers may come with their network adapters. Check that you do not buy them twice.",
    "not-quoted": "Some parts have no quote. Get them quoted.",
    "price-forecast": "Later phases are priced on quotes that will have expired. Ask for prices that hold.",
    "price-above-last-paid": "Some quotes are above the prices last paid. Ask the suppliers to match those.",
    "supplier-conditions": "A supplier attaches conditions to its quote. Accept them, or have them struck.",
    "lead-time-unknown": "Some delivery times are not confirmed. Get them in writing.",
    "idle-cost-avoidable": "Another design saves more in idle GPU time than it adds in cost. Consider it.",
    "single-point-of-failure": "One failed switch disconnects servers. Accept that, or plan a redundant network.",
    "no-spare-switch": "Some switch models have no spare. Buy spares, or contract for quick replacement.",
    "spares-short": "Spares may run out before replacements arrive. Buy more, or agree faster delivery.",
    "ports-not-in-system": "The plan cables more or other ports than the servers have. Check the server order.",
    "ports-assumed": "The servers' ports for the other networks are assumed. Check them against the server order.",
    "ports-assumed-alike": "Some servers usually have other adapters than those planned. Check the server order.",
    "switches-in-system": "The racks may come with management switches. Check that none is bought twice.",
    "airflow-unconfirmed": "A switch is not confirmed with your hall's airflow. Ask the supplier for that version.",
    "airflow-mixed": "The switches do not all blow air the same way. Choose one direction.",
    "manager-generation": "The management appliance may be too old for some switches. Ask the supplier.",
    "manager-limits": "The chosen network manager lacks features that speed up training. Accept that, or upgrade it.",
    "no-subnet-manager": "No network manager is planned. Provide a server to run one.",
    "routing-not-adaptive": "These parts cannot route around congestion together. Accept that, or choose others.",
    "rail-only": "The design has no links between rails, which slows some jobs. Check that yours allow it.",
    "no-spine-to-lose": "A failed switch takes all its links with it. Accept that, or add a tier.",
    "cannot-grow": "This network cannot be extended. If the cluster may grow, plan that now.",
    "grows-with-outage": "One network can outgrow its one switch only with an outage. If the cluster may grow, plan that now.",
    "standing-flawed": "The existing network has faults that this work leaves. Decide whether to repair them.",
    "standing-assumed": "Some facts about the existing network are assumed. Check them on site.",
    "phases-assumed-built": "All phases of the earlier plan are assumed to be built. Confirm that.",
    "hall-assumed-empty": "New racks may be planned where existing ones are. Mark the occupied positions.",
    "new-racks-assumed": "The places of the new racks are assumed. Measure the cable routes.",
    "network-left-out": "An existing network is not extended to the new servers. Budget for it separately.",
    "network-for-new-nodes": "One network serves only the new servers. Decide how it joins the existing one.",
    "uplinks-slower": "The existing network is slower than the new servers. Accept that, or upgrade it.",
    "ports-split": "Two networks share one adapter, so neither is redundant. Accept that, or combine them.",
    "devices-not-managed": "Some devices have no management port. Plan ports for them.",
    "back-end-only": "Your choice of manufacturer or technology covers only the GPU network. Check the others.",
    "racks-crowded": "Some racks are fuller than usual. Have the installer confirm them.",
    "racks-wider": "The racks are wider than the floor plan assumes. Check the cable lengths.",
    "panels-above-racks": "Some patch panels need brackets above the racks. Add those to the order.",
    "channel-loss": "Some fibre paths may lose too much light. Have the loss checked.",
    "routes-stated": "Some cable lengths are typed in, not measured in your hall. Check them.",
    "routes-are-allowances": "Some cable lengths are allowances. Measure the routes before you order.",
}


def _with_figures(plan: Plan, money: Rounding) -> dict[str, str]:
    """The sentences that the plan's own figures make more exact."""
    sentences = {}
    if unquoted := sum(order.total - order.forecast for order in plan.orders if not order.supplier):
        sentences["not-quoted"] = f"Get quotes for the {money(unquoted)} that is still at planning prices."
    if ending := [order for order in plan.orders if order.supplier and order.phase == 1 and order.valid_until]:
        first = min(ending, key=lambda order: order.valid_until)
        day = day_in_words(dt.date.fromisoformat(first.valid_until))
        sentences["quote-lapses"] = (
            f"The quote from {first.supplier} ends on {day}. Order by then, or have it extended."
        )
    return sentences


def _points(plan: Plan, money: Rounding) -> Iterator[str]:
    pressing = [finding for finding in plan.findings if finding.severity != "note" and finding.code not in SAID_FIRST]
    codes = {finding.code for finding in pressing}
    sentences = IN_BRIEF | _with_figures(plan, money)
    errors = {finding.code for finding in pressing if finding.severity == "error"}
    yield from (sentence for code, sentence in sentences.items() if code in errors)
    totals = solved(plan)[1]
    if totals.capex and not totals.quoted_share and "not-quoted" not in codes:
        reserve = f" Until then, hold {money(totals.contingency)} more in reserve." if totals.contingency else ""
        yield f"Get quotes: no supplier has offered these prices.{reserve}"
    yield from (sentence for code, sentence in sentences.items() if code in codes - errors)
    # A saved plan may have findings of kinds that this release does not know.
    if others := sum(finding.code not in sentences for finding in pressing):
        yield f"Read the {phrases.count(others, 'other warning')} in the detail."


def to_settle(plan: Plan, money: Rounding) -> list[str]:
    """The few points that matter most."""
    return list(_points(plan, money))[:MOST_TO_SETTLE]
