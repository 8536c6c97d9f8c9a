"""The first page of a negotiation: where the money is, and what to ask each supplier for."""

from collections.abc import Iterator

from planner.reporting.content import negotiation as content
from planner.reporting.content import plan_decision
from planner.reporting.content.blocks import Column, Listing, Notice
from planner.reporting.content.decision import MOST_TO_SETTLE, Decision, Rounding, stamp, table, years_in_words
from planner.reporting.content.purchase import purchase_table
from planner.results.negotiation import Negotiation, SupplierResult
from planner.results.plan import solved

_MOST_SUPPLIERS = 6
_WITHOUT_A_DISCOUNT = {"awarded": "Wins already", "out of time": "Not worked out"}


def negotiation_decision(negotiation: Negotiation) -> Decision:
    plan, title = negotiation.plan, content.title(negotiation)
    made = stamp(plan.planner_version, plan_decision.prices_in_words(plan))
    if negotiation.capex is None:
        return Decision(title, "No plan meets the scenario, so there is nothing to negotiate.", made)
    money = plan_decision.rounding_of(plan)
    answer = f"At today's prices the order is {money(negotiation.capex)}."
    if challengers := [supplier for supplier in negotiation.suppliers if supplier.discount_to_win_all]:
        nearest = min(challengers, key=lambda supplier: supplier.discount_to_win_all or 0.0)
        answer += f" {nearest.name} would win all that it bid on at {nearest.discount_to_win_all:.1%} off."
    return Decision(
        title=title,
        answer=answer,
        stamp=made,
        alerts=[*plan_decision.alerts(plan), *_unfinished(negotiation)],
        certainty=plan_decision.certainty(solved(plan)[1], money),
        purchase=purchase_table(plan, money),
        context=[*content.already_ordered(negotiation), content.FOR_THE_BUYER],
        alternatives=_positions(negotiation, money._replace(is_firm=False)),
        to_settle=list(_asks(negotiation, money))[:MOST_TO_SETTLE],
        to_settle_title="Where to press first",
    )


def _unfinished(negotiation: Negotiation) -> Iterator[Notice]:
    outcomes: list[str] = [offer.outcome for part in negotiation.parts for offer in part.offers]
    for supplier in negotiation.suppliers:
        outcomes += supplier.outcome, supplier.walk_away.status
    if "out of time" in outcomes:
        yield Notice("warning", "Not complete: time ran out before every price to win was worked out.", leads=True)


def _walking_away(supplier: SupplierResult, about: Rounding) -> str:
    away = supplier.walk_away
    if away.tco is None:
        return "No plan" if away.status == "infeasible" else "Not worked out"
    is_estimate = away.unquoted or away.status == "feasible"
    return f"about {about(away.tco, signed=True)}" if is_estimate else about(away.tco, signed=True)


def _positions(negotiation: Negotiation, about: Rounding) -> Listing:
    rows = []
    for supplier in negotiation.suppliers[:_MOST_SUPPLIERS]:
        discount = _WITHOUT_A_DISCOUNT.get(supplier.outcome, "Cannot win all")
        if supplier.discount_to_win_all:
            discount = f"{supplier.discount_to_win_all:.1%}"
        rows.append([supplier.name, discount, _walking_away(supplier, about)])
    period = years_in_words(negotiation.plan.scenario.finance.years)
    figures = Column("Discount to win all that it bid on", "right"), Column(f"Walking away, over {period}", "right")
    return table("Each supplier's position", [Column("Supplier", "wrap"), *figures], rows)


def _asks(negotiation: Negotiation, money: Rounding) -> Iterator[str]:
    """For the lines with the most money, the supplier that is nearest to taking each."""
    for part in content.parts_in_plan(negotiation):
        if offer := content.nearest_challenger(part):
            yield (
                f"{money(part.at_stake)} is on {part.description or 'one part'}. "
                f"{offer.supplier} would take that line at {offer.discount_to_win_all:.1%} off."
            )
