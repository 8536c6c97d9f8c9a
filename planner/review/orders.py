"""Findings on the quotes, and on the order that rests on them."""

import datetime as dt
from collections.abc import Iterator
from functools import partial

from planner import phrases
from planner.accounting.ordering import schedule
from planner.inputs.quotes.doubts import is_far, times_usual
from planner.inputs.scenario.order_terms import order_dates, order_terms
from planner.results.order import LEFT_OUT
from planner.results.plan import unquoted_hardware
from planner.review.subject import Subject, finds

_MOST_HELD = 20


@finds("price-held", "warning")
def _price_held(plan: Subject) -> Iterator[str]:
    for report in plan.quotes.reports:
        yield from (
            f"A price needs confirmation in {report.file}, {sentence}." for sentence in report.held_lines[:_MOST_HELD]
        )
        if report.held > _MOST_HELD:
            yield f"{report.held - _MOST_HELD:,} more prices in {report.file} need confirmation."


@finds("price-unusual", "warning")
def _price_unusual(plan: Subject) -> Iterator[str]:
    finance = plan.scenario.finance
    for key, price in finance.unit_prices.items():
        if key not in plan.catalog.services and is_far(
            times_usual(part := plan.catalog.parts[key], price, finance.dollar)
        ):
            typed, usual = (
                phrases.unit_money(each, finance.currency) for each in (price, (part.price_usd or 0) * finance.dollar)
            )
            yield (
                f"The scenario prices {key} at {typed} (finance.unit_prices), and the built-in price is {usual}. It "
                "is used as typed, so check it."
            )


@finds("quote-total-differs", "warning")
def _quote_total_differs(plan: Subject) -> Iterator[str]:
    for report in plan.quotes.reports:
        for total in (each for each in report.totals if each.difference):
            yield f"{report.file}, {total.sentence} A line may be misread or missing: check the quote with its supplier."


@finds("supplier-conditions", "warning")
def _supplier_conditions(plan: Subject) -> Iterator[str]:
    lines = [line for line in plan.goods if "Exceptions:" in line.conditions or "Support:" in line.conditions]
    for supplier, conditions in dict.fromkeys((line.supplier, line.conditions) for line in lines):
        parts = phrases.first_few(
            line.id for line in lines if (line.supplier, line.conditions) == (supplier, conditions)
        )
        yield f"{supplier} quotes {parts} on conditions, which you must accept or have struck. {conditions}"


@finds("order-date-past", "warning")
def _order_date_past(plan: Subject) -> Iterator[str]:
    today, ordered = dt.date.today(), plan.scenario.purchasing.order_date
    if ordered and ordered < today:
        ended = [f"{line.supplier} on {line.valid_until}" for line in plan.goods if "" < line.valid_until < str(today)]
        lapsed = f" Quotes in this plan have ended since: {phrases.first_few(ended)}." * bool(ended)
        yield f"The order date (purchasing.order_date) is {ordered}, which has passed.{lapsed} Set it anew, or leave it out."


@finds("quote-unused", "warning")
def _quote_unused(plan: Subject) -> Iterator[str]:
    for report in plan.quotes.reports:
        has_charges = any(charge.source.startswith(f"{report.file}, ") for charge in plan.quotes.charges)
        if not (report.matched or has_charges):
            yield f"No line of {report.file} gave a price for a catalog part. Check how its lines were read."


@finds("not-quoted", "warning")
def _not_quoted(plan: Subject) -> Iterator[str]:
    if plan.quotes.offers and (
        unquoted := [line for line in plan.goods if line.price_evidence not in ("quoted", "forecast")]
    ):
        spend = phrases.money(sum(line.total_price for line in unquoted), plan.scenario.finance.currency)
        if yearly := sum(line.ordered * line.yearly_price for line in unquoted):
            spend += f", and {phrases.money(yearly, plan.scenario.finance.currency)} a year"
        falls_short = plan.scenario.purchasing.quoted_only is None and bool(unquoted_hardware(unquoted))
        yield (
            f"No quote covers {phrases.first_few(line.id for line in unquoted)} ({spend}), so built-in prices are used. "
            + ("The quotes alone cannot supply a design that meets the scenario. " * falls_short)
            + "Ask for quotes."
        )


@finds("lead-time-unknown", "warning")
def _lead_time_unknown(plan: Subject) -> Iterator[str]:
    goods = (line for line in plan.goods if line.category != "licence")
    unknown = [
        line.id for line in goods if line.lead_time_weeks is None or (line.supplier and line.lead_time_estimated)
    ]
    if unknown and plan.scenario.limits.lead_time is not None:
        yield (
            f"The lead time of {phrases.first_few(unknown)} is unknown, so it may pass the longest allowed "
            "(limits.lead_time). Get it in writing."
        )


@finds("services-left-out", "warning")
def _services_left_out(plan: Subject) -> Iterator[str]:
    money = partial(phrases.money, currency=plan.scenario.finance.currency)
    for reconciled in plan.reconciliations:
        if items := sorted(reconciled.left_out, key=lambda item: -abs(item.quoted)):
            named = phrases.first_few((f"{item.item} ({money(item.quoted)}, {item.outcome})" for item in items), 3)
            yield (
                f"{reconciled.supplier} gets an order, and its quote has {money(sum(item.quoted for item in items))} that "
                f"the plan leaves out: {named}. Have the supplier strike it, or add it to the order (purchasing.suppliers)."
            )


@finds("order-differs", "note")
def _order_differs(plan: Subject) -> Iterator[str]:
    money = partial(phrases.money, currency=plan.scenario.finance.currency)
    for reconciled in plan.reconciliations:
        if any(item.outcome not in ("as quoted", *LEFT_OUT) for item in reconciled.items):
            yield (
                f"{reconciled.supplier} quoted {money(reconciled.quoted)}, and is awarded {money(reconciled.ordered)}. "
                "The Award sheet sets the two side by side. Ask whether its prices hold for this order."
            )


@finds("fee-not-ordered", "warning")
def _fee_not_ordered(plan: Subject) -> Iterator[str]:
    """A supplier that sells no parts can win only installation."""
    others = {offer.supplier for offer in plan.quotes.offers} | {line.supplier for line in plan.lines}
    for supplier, terms in order_terms(plan.scenario, plan.quotes).items():
        if terms.fees and supplier not in others:
            amount = phrases.money(terms.fee_total, plan.scenario.finance.currency)
            names = phrases.first_few(fee.name for fee in terms.fees)
            yield (
                f"{supplier} quotes only services and gets no order, so its {amount} for {names} is not in capex. "
                "Budget for it if you want that work."
            )


@finds("price-forecast", "warning")
def _price_forecast(plan: Subject) -> Iterator[str]:
    for phase, day in enumerate(order_dates(plan.scenario), 1):
        if lines := [line for line in plan.lines if line.phase == phase > 1 and line.forecast_from]:
            amount = phrases.money(sum(line.total_price for line in lines), plan.scenario.finance.currency)
            suppliers = phrases.first_few(line.forecast_from for line in lines)
            yield (
                f"Phase {phase} is ordered on {day}, after the quotes from {suppliers} have ended. Its {amount} at their "
                "prices is a forecast, and no part of the award. Ask for prices that hold until then, or for new quotes later."
            )


@finds("quote-lapses", "warning")
def _quote_lapses(plan: Subject) -> Iterator[str]:
    timing = schedule(plan.lines, plan.scenario.purchasing.need_by)
    latest = str(timing.order_by) if timing and timing.order_by else ""
    if lapsing := [line for line in plan.goods if line.phase == 1 and "" < line.valid_until < latest]:
        first = min(lapsing, key=lambda line: line.valid_until)
        yield (
            f"The quote from {first.supplier} ends on {first.valid_until}, before the latest order date. Order by "
            "then, or have it extended."
        )
