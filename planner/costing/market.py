"""Who can supply each part, and on what terms: the quotes for it or, while there are none, the catalog's price."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from planner.costing.commitments import as_an_addition, committed_sources
from planner.costing.sources import Bracket, Source, brackets_of
from planner.inputs.catalog.parts import (
    NOT_GOODS,
    Cable,
    Evidence,
    Module,
    Part,
    Service,
    category_of,
    is_branded,
    vendor_matches,
)
from planner.inputs.fields import squeezed
from planner.inputs.quotes.offers import Offer, PriceBreak, Quotes
from planner.inputs.scenario.order_terms import OrderDiscount, has_ended, order_dates, order_terms
from planner.inputs.scenario.schema import Scenario

TOO_LATE = "it would arrive too late (purchasing.need_by)"


def _is_shipped(part: Part) -> bool:
    return not isinstance(part, Service) or part.category == "line-system"


class Market:
    def __init__(self, scenario: Scenario, quotes: Quotes, without: frozenset[str] = frozenset()) -> None:
        self.without = without
        self._baseline = quotes.baseline
        self._finance = scenario.finance
        self._limits = scenario.limits
        self._purchasing = scenario.purchasing
        self._needs_support = scenario.fabric.support != "orderable"
        self._order_dates = order_dates(scenario)
        self.offers: dict[str, list[Offer]] = defaultdict(list)
        for offer in sorted(quotes.offers, key=lambda offer: (offer.supplier, offer.compatible)):
            self.offers[offer.part].append(offer)
        self.order_terms = order_terms(scenario, quotes)
        self._sellers = {offer.supplier for offer in quotes.offers}
        is_limited = self._limits.suppliers is not None and self._limits.suppliers < len(self.order_terms)
        # The suppliers that cost a fee, or one of a limited number of places, once they get any order.
        self.gated = {name for name, terms in self.order_terms.items() if terms.fees or is_limited}
        self.discounting = {name for name, terms in self.order_terms.items() if terms.discount}
        # The suppliers whose first order is placed, so that their fees are due and their places taken.
        self.placed = set(self._baseline.terms if self._baseline else ())
        if baseline := self._baseline:
            allowed = {
                offer.supplier for offer in quotes.offers if baseline.allows_supplier(offer.part, offer.supplier)
            }
            allowed |= {name for name in self.order_terms if baseline.allows_supplier("", name)}
            self.gated &= allowed - self.placed
            self.discounting &= allowed

    @property
    def free_places(self) -> int | None:
        """How many suppliers may get a first order, if there is a limit."""
        return None if self._limits.suppliers is None else self._limits.suppliers - len(self.placed)

    @property
    def has_a_place_for_all(self) -> bool:
        """Whether the limit on suppliers, if any, lets every one of them have an order."""
        return self.free_places is None or self.free_places >= len(self.order_terms.keys() - self.placed)

    def order_discount(self, supplier: str, phase: int) -> OrderDiscount | None:
        discount = self.order_terms[supplier].discount if supplier else None
        return None if discount and has_ended(discount.valid_until, self._order_dates[phase]) else discount

    def is_lost(self, part: Part) -> bool:
        """Whether only suppliers that get no order have the part, in every phase."""
        by_phase = (self.sources(part, phase)[0] for phase in range(len(self._order_dates)))
        return all(source.supplier in self.without for sources in by_phase for source in sources)

    def sources(self, part: Part, phase: int = 0) -> tuple[list[Source], str]:
        """The sources that may be used in a phase and, if there are none, why."""
        if part.status == "retired":
            return [], "it is retired"
        sources = [*self._on_order(part, phase), *self._all_sources(part, phase)]
        if not sources:
            return [], "its price is unknown"
        for reason, keeps in self._filters(part, phase).items():
            if not (sources := list(filter(keeps, sources))):
                return [], reason
        if category_of(part) in self._limits.second_source:
            if len({source.share_holder for source in sources}) < 2:
                return [], "fewer than two suppliers can deliver it (limits.second_source)"
        elif any(source.supplier and source.stock == math.inf for source in sources):
            sources = [source for source in sources if source.commitment or not source.is_forecast]
        return self._with_quoted_labour(part, sources, phase), ""

    def _on_order(self, part: Part, phase: int) -> list[Source]:
        if phase or not self._baseline:
            return []
        covered_years = {
            supplier: max((fee.years for fee in terms.fees if fee.kind == "support"), default=0.0)
            for supplier, terms in self.order_terms.items()
        }
        sources = committed_sources(self._baseline, part, covered_years)
        needs_makers_own = self._needs_support and is_branded(part)
        return [source for source in sources if source.applies_to == "maker" or not needs_makers_own]

    def _is_approved(self, part: Part, source: Source) -> bool:
        if source.commitment or not (self._baseline and source.offer):
            return True
        return self._baseline.allows_supplier(part.id, source.offer.supplier)

    def _weeks_to_wait(self, source: Source) -> float:
        """The weeks until delivery, counted from the order date.

        Units on order have been on their way since they were ordered.
        """
        today, ordered_on = self._purchasing.order_date, source.commitment and source.commitment.ordered_on
        return (source.lead_time_weeks or 0) - ((today - ordered_on).days / 7 if today and ordered_on else 0)

    def _filters(self, part: Part, phase: int) -> dict[str, Callable[[Source], bool]]:
        purchasing = self._purchasing
        longest = self._limits.lead_time
        weeks_left = math.inf if phase else purchasing.weeks_to_deliver
        needs_no_quote = isinstance(part, Service) or bool(self._baseline and self._baseline.has_part(part.id))
        return {
            "it has no quote (purchasing.quoted_only)": lambda source: (
                not purchasing.quoted_only or source.evidence in ("quoted", "forecast") or needs_no_quote
            ),
            "its approved suppliers do not quote it (baseline)": lambda source: self._is_approved(part, source),
            "only other suppliers quote it (purchasing.award_to)": lambda source: (
                not (source.offer and source.offer.supplier) or self._may_be_awarded(source.offer.supplier)
            ),
            "only third-party equivalents are quoted (purchasing.optics)": lambda source: (
                purchasing.optics == "any" or source.applies_to == "maker" or not is_branded(part)
            ),
            "its lead time is too long (limits.lead_time)": lambda source: (
                longest is None or (source.lead_time_weeks or 0) <= longest + 1e-9
            ),
            TOO_LATE: lambda source: self._weeks_to_wait(source) <= weeks_left + 1e-9,
            "the stock is less than the smallest order": lambda source: bool(source.brackets),
        }

    def _may_be_awarded(self, supplier: str) -> bool:
        chosen = self._purchasing.award_to
        return not chosen or squeezed(supplier) in map(squeezed, chosen)

    def _with_quoted_labour(self, part: Part, sources: Sequence[Source], phase: int) -> list[Source]:
        """The sources of a part, with quoted labour.

        Labour that a supplier's fee includes is free from that supplier, in the phase that pays the fee.
        """
        included = []
        for supplier, terms in self.order_terms.items() if isinstance(part, Service) else ():
            assert isinstance(part, Service)
            fees = [fee for fee in terms.fees if not set(part.installs).isdisjoint(fee.installs)]
            is_allowed = self._may_be_awarded(supplier) or supplier not in self._sellers
            if self._baseline:
                # A fee that was approved includes the labour on order, and no more.
                is_allowed = is_allowed and supplier in self.gated and self._baseline.allows_supplier(part.id, supplier)
            if fees and is_allowed and not has_ended(fees[0].valid_until, self._order_dates[phase]):
                included.append(
                    Source(
                        brackets=(Bracket(1, math.inf, 0.0),),
                        origin=f"Included in the fee for '{fees[0].name}' ({fees[0].source})",
                        supplier=supplier,
                        evidence="quoted",
                        valid_until=fees[0].valid_until,
                        is_in_fee=True,
                    )
                )
        # An installer sells no parts, so its quote would otherwise lose to the estimate that it is meant to replace.
        if phase == 0 and any(source.supplier not in self._sellers for source in included):
            sources = [source for source in sources if source.commitment or source.evidence == "quoted"]
        return [*sources, *included]

    def _all_sources(self, part: Part, phase: int) -> Iterator[Source]:
        finance, purchasing = self._finance, self._purchasing
        pack = 1 if isinstance(part, Service) and part.billing == "yearly" else part.pack_size
        factor, dollar = finance.price_factors.get(category_of(part), 1.0), finance.dollar
        listed = Source(
            brackets=(),
            pack_size=pack,
            freight=purchasing.freight * _is_shipped(part),
            duty=purchasing.duty * _is_shipped(part),
            lead_time_weeks=part.lead_time_weeks,
            evidence=part.price_evidence,
            applies_to=part.price_applies_to,
            date=part.price_date,
            origin=part.price_source,
        )
        makers_own = is_branded(part) and (purchasing.optics == "makers-own" or self._needs_support)
        # A quote for an equivalent says nothing of the price of the part that the manufacturer supports.
        offers = [
            each
            for each in self.offers.get(part.id, ())
            if not (each.compatible and makers_own and self._needs_support)
        ]
        if part.id in finance.unit_prices:
            price = finance.unit_prices[part.id]
            listed = replace(listed, evidence="quoted", date="", origin="The scenario's finance.unit_prices")
            listed = replace(listed, applies_to="maker") if makers_own else listed
        elif offers:
            yield from (self._quoted(part, offer, listed, factor, phase) for offer in offers)
            return
        elif part.price_usd is not None:
            if listed.evidence != "quoted":
                factor *= finance.catalog_price_factors.get(category_of(part), 1.0)
            price, listed = part.price_usd * dollar, replace(listed, discount=self._discount(part, ""))
            if makers_own and isinstance(part, Module | Cable) and part.maker_price_usd is not None:
                price, origin = part.maker_price_usd * dollar, part.maker_price_source
                evidence: Evidence = (
                    "reported" if origin and "maker_price_usd" not in part.estimated_fields else "estimate"
                )
                listed = replace(listed, evidence=evidence, applies_to="maker", origin=origin, date="")
            elif makers_own and listed.applies_to == "third-party":
                price *= purchasing.makers_own_factor
                origin = f"{purchasing.makers_own_factor:g} x a third party's price: {listed.origin}"
                listed = replace(listed, evidence="estimate", applies_to="maker", origin=origin)
        else:
            return
        from_maker = listed.applies_to == "maker" and part.vendor != "Generic"
        yield replace(
            listed,
            brackets=brackets_of([PriceBreak(1, price)], factor, pack),
            share_holder=squeezed(part.vendor) if from_maker else "",
        )

    def _quoted(self, part: Part, offer: Offer, listed: Source, factor: float, phase: int) -> Source:
        if self._baseline:
            offer = as_an_addition(offer, self._baseline, phase)
        usual = self._purchasing.terms_of(offer.supplier)
        incremental = usual.breaks == "incremental" if offer.incremental is None else offer.incremental
        pack = offer.pack_size or listed.pack_size
        rate = self._finance.rate_of(offer.currency) or 1.0
        is_forecast = bool(phase or self._baseline) and has_ended(offer.valid_until, self._order_dates[phase])
        fees = () if is_forecast else self.order_terms[offer.supplier].fees

        def share_for(kind: str, *shares: float | None) -> float:
            """The line's own share comes first. A sum that the quote charges replaces the scenario's shares."""
            own, *others = shares
            if not _is_shipped(part) or (own is None and any(fee.kind == kind for fee in fees)):
                return 0.0
            return next(share for share in (own, *others) if share is not None)

        support_years = [offer.support.years] if offer.support else []
        if phase == 0:
            support_years += [fee.years for fee in fees if fee.kind == "support"]
        source = Source(
            supplier=offer.supplier,
            share_holder=squeezed(offer.supplier),
            brackets=brackets_of(offer.breaks, factor * rate, pack, incremental, offer.stock),
            pack_size=pack,
            discount=self._discount(part, offer.supplier),
            freight=share_for("freight", offer.freight, usual.freight, listed.freight),
            duty=share_for("duty", offer.duty, usual.duty, listed.duty),
            lead_time_weeks=listed.lead_time_weeks if offer.lead_time_weeks is None else offer.lead_time_weeks,
            evidence="quoted",
            applies_to="third-party" if offer.compatible else "maker",
            date=offer.date,
            origin=offer.source,
            valid_until=offer.valid_until,
            offer=offer,
            support_price=offer.support.price * rate if offer.support else 0.0,
            support_share=offer.support.share if offer.support else 0.0,
            support_years=max(support_years, default=0.0),
        )
        if not is_forecast:
            return source
        origin = f"A forecast from {offer.supplier}'s quote, which ends on {offer.valid_until}: {offer.source}"
        return replace(source, supplier="", evidence="forecast", origin=origin, valid_until="")

    def _discount(self, part: Part, supplier: str) -> float:
        """The most specific rule wins, and the later of two alike."""
        category = category_of(part)
        rules = [
            rule
            for rule in self._finance.discounts
            if (rule.category == category or (rule.category is None and category not in NOT_GOODS))
            and (rule.vendor is None or vendor_matches(rule.vendor, part.vendor))
            and squeezed(rule.supplier or "") == squeezed(supplier)
        ]
        rules.sort(key=lambda rule: (rule.vendor is not None, rule.category is not None))
        return rules[-1].rate if rules else 0.0
