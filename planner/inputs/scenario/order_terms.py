"""The terms on each supplier's whole order: those of its quotes, as the scenario accepts or changes them."""

import datetime as dt
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from planner import phrases
from planner.inputs.fields import squeezed
from planner.inputs.quotes.offers import ApprovedTerms, Charge, Quotes
from planner.inputs.scenario.schema import Scenario, Supplier


class OrderDiscount(NamedTuple):
    """A share off a whole order whose net value is at least ``above``."""

    rate: float
    above: float
    source: str
    valid_until: str = ""

    def is_earned_by(self, net_value: float) -> bool:
        return net_value >= self.above - 0.005


class OrderTerms(NamedTuple):
    """Money is in the plan's currency. The ``fees`` are paid once, with the supplier's first order."""

    fees: tuple[Charge, ...] = ()
    discount: OrderDiscount | None = None
    deposit: float = 0.0

    @property
    def fee_total(self) -> float:
        return sum(fee.amount for fee in self.fees)


def order_dates(scenario: Scenario) -> list[dt.date | None]:
    """The day on which each phase is ordered, if the scenario has an order date."""
    first = scenario.purchasing.order_date
    years = [phase.year for phase in scenario.cluster.phases] or [0]
    return [first and _years_after(first, year) for year in years]


def _years_after(day: dt.date, years: int) -> dt.date:
    if years and (day.month, day.day) == (2, 29):
        day = day.replace(day=28)
    return day.replace(year=min(day.year + years, dt.MAXYEAR))


def has_ended(valid_until: str, order_date: dt.date | None) -> bool:
    return bool(valid_until and order_date and valid_until < order_date.isoformat())


def order_terms(scenario: Scenario, quotes: Quotes) -> dict[str, OrderTerms]:
    """The terms of every supplier that has quoted anything, by its name."""
    terms = {}
    for supplier in quotes.suppliers:
        charges = [_converted(charge, scenario) for charge in quotes.charges if charge.supplier == supplier]
        stated = scenario.purchasing.terms_of(supplier)
        fees = _fees(supplier, _fees_among(charges), stated, scenario.finance.currency)
        terms[supplier] = OrderTerms(tuple(fees), _discount(supplier, charges, stated, scenario), stated.deposit)
    for supplier, approved in quotes.baseline.terms.items() if quotes.baseline else ():
        today = terms.get(supplier) or OrderTerms(deposit=scenario.purchasing.terms_of(supplier).deposit)
        terms[supplier] = _as_approved(approved, today, scenario.purchasing.order_date)
    return terms


def _as_approved(approved: ApprovedTerms, today: OrderTerms, order_date: dt.date | None) -> OrderTerms:
    """An order that is placed keeps its fees and its discount. Only a fee for something else is added."""
    fees, added = [], list(today.fees)
    for fee in approved.fees:
        again = [each for each in added if squeezed(each.name) == squeezed(fee.name)]
        again += [each for each in added if each.kind == fee.kind != "service"]
        if again:
            added.remove(again[0])
        # A fee that is signed no longer depends on how long its quote was valid.
        fees.append(fee.model_copy(update={"source": again[0].source if again else fee.source, "valid_until": ""}))
    discount = OrderDiscount(*approved.discount) if approved.discount else None
    if discount and approved.has_earned_it and has_ended(discount.valid_until, order_date):
        discount = discount._replace(valid_until=str(order_date))
    return OrderTerms((*fees, *added), discount, today.deposit)


def unclear_fees(scenario: Scenario, quotes: Quotes) -> Iterator[str]:
    """Says which of the scenario's fees decline nothing, or could be several of a quote's."""
    for supplier in quotes.suppliers:
        quoted = _fees_among([charge for charge in quotes.charges if charge.supplier == supplier])
        for name, amount in scenario.purchasing.terms_of(supplier).fees.items():
            place = f"purchasing.suppliers.{supplier}.fees"
            meant = _meant_by(name, quoted)
            if len(meant) > 1:
                yield f"{place}: '{name}' could be {_listed(meant, 'or')}; give its number, its whole description or its row"
            elif not meant and not amount:
                others = f"its fees are {_listed(quoted, 'and')}" if quoted else "it quotes no fee"
                yield f"{place}: '{name}' is declined, but no quote from {supplier} has it; {others}"


def _listed(charges: Sequence[Charge], connection: str) -> str:
    return phrases.series(
        (f"'{charge.number or charge.description}' ({charge.source})" for charge in charges), connection
    )


def _converted(charge: Charge, scenario: Scenario) -> Charge:
    finance = scenario.finance
    rate = finance.rate_of(charge.currency) or 1.0
    money = {"amount": charge.amount * rate, "subtotal": charge.subtotal * rate, "currency": finance.currency}
    return charge.model_copy(update=money)


def _fees_among(charges: Sequence[Charge]) -> list[Charge]:
    return [charge for charge in charges if charge.kind != "discount"]


def _meant_by(name: str, fees: Sequence[Charge]) -> list[Charge]:
    """A fee goes by its number, description or row. Failing those, it goes by its kind or by some of its words."""
    wanted = squeezed(name)
    exact = [fee for fee in fees if wanted in map(squeezed, (fee.number, fee.description, fee.source))]
    if exact or not wanted:
        return exact
    return [fee for fee in fees if wanted == fee.kind or wanted in squeezed(f"{fee.number} {fee.description}")]


def _fees(supplier: str, quoted: Sequence[Charge], stated: Supplier, currency: str) -> Iterator[Charge]:
    """An amount in the scenario replaces the quote's, and accepts a fee that the quote calls optional."""
    amounts: dict[Charge, float] = {}
    added = []
    for name, amount in stated.fees.items():
        if meant := _meant_by(name, quoted):
            amounts[meant[0]] = amount
        elif amount:
            source = f"The scenario's purchasing.suppliers.{supplier}.fees.{name}"
            added.append(
                Charge(
                    supplier=supplier, kind="service", description=name, amount=amount, currency=currency, source=source
                )
            )
    for fee in quoted:
        if amounts.get(fee, not fee.optional):
            yield fee.model_copy(update={"amount": amounts.get(fee, fee.amount)})
    yield from added


def _discount(supplier: str, charges: Sequence[Charge], stated: Supplier, scenario: Scenario) -> OrderDiscount | None:
    """A quote's own discount needs an order as large as the quote. One that the scenario states takes its place."""
    if stated.order_discount.rate:
        source = f"The scenario's purchasing.suppliers.{supplier}.order_discount"
        return OrderDiscount(stated.order_discount.rate, stated.order_discount.above, source)
    if any(squeezed(rule.supplier or "") == squeezed(supplier) for rule in scenario.finance.discounts):
        return None
    quoted = [charge for charge in charges if charge.kind == "discount" and not charge.optional]
    amount = sum(charge.amount for charge in quoted)
    above = max((charge.subtotal for charge in quoted), default=0.0)
    if not 0 < amount < above:
        return None
    valid_until = min(filter(None, (charge.valid_until for charge in quoted)), default="")
    return OrderDiscount(amount / above, above, "; ".join(charge.source for charge in quoted), valid_until)
