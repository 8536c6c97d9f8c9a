"""The one cost model behind the solver, the JSON and the workbook."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import cache, cached_property, lru_cache, partial
from typing import Any, NamedTuple

from planner.costing.commitments import less_its_cancellation, owed_in_any_case
from planner.costing.financing import present_price, share_due
from planner.costing.lots import Lot
from planner.costing.market import Market
from planner.costing.metrics import NOTHING, Vector, vector
from planner.costing.sources import Source
from planner.costing.terms import Terms, Weight
from planner.inputs.catalog.parts import (
    INSTALLABLE,
    Availability,
    Cable,
    Part,
    Service,
    Switch,
    category_of,
    typical_watts,
)
from planner.inputs.catalog.tables import Catalog
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.defaults import HOURS_PER_YEAR
from planner.inputs.scenario.reservations import Reservations
from planner.inputs.scenario.schema import Finance, Scenario

MONTHS_PER_YEAR = 12


def discount_factors(finance: Finance) -> list[float]:
    """The discount factors for years 1 to N. Recurring costs fall at year end; day-one spend is not discounted."""
    return [(1 + finance.discount_rate) ** -year for year in range(1, finance.years + 1)]


def energy_per_watt_year(finance: Finance) -> float:
    return finance.pue * HOURS_PER_YEAR * (finance.electricity_price or 0.0) / 1000


def space_per_watt_year(finance: Finance) -> float:
    return finance.rack_space_price * MONTHS_PER_YEAR / 1000


def _terms_of_trade(scenario: Scenario) -> tuple[object, ...]:
    is_orderable = scenario.fabric.support == "orderable"
    money = scenario.finance, scenario.purchasing, scenario.limits
    return *money, scenario.cluster.phases, is_orderable, _has_several_fabrics(scenario)


def _has_several_fabrics(scenario: Scenario) -> bool:
    return bool(scenario.networks or scenario.sites)


class _WorkedOut(NamedTuple):
    """What holds for all cost models that buy on the same terms of trade."""

    terms_of_trade: tuple[object, ...]
    terms: Callable[[Lot], Terms]
    why_not: Callable[[str], str | None]
    # What searches have made of its rates.
    tables: dict[object, Any]


class CostModel:
    def __init__(
        self,
        scenario: Scenario,
        catalog: Catalog,
        quotes: Quotes | None = None,
        like: "CostModel | None" = None,
        without: frozenset[str] = frozenset(),
        reservations: Reservations | None = None,
    ) -> None:
        """``like`` is on the same catalog and quotes. It lends what it and its own likes have worked out.

        The suppliers ``without`` are known to get no order. The ``reservations`` are by default those of ``like``.
        """
        self.scenario = scenario
        self.reservations: Reservations = reservations or (like.reservations if like else {})
        self.catalog = catalog
        self.quotes = quotes or Quotes()
        self.finance = finance = scenario.finance
        self.market = Market(scenario, self.quotes, without)
        self.phase_years = [phase.year for phase in scenario.cluster.phases] or [0]
        self.present_price = cache(partial(present_price, finance))
        self._annuity = cache(self._find_annuity)
        self._worked_out: list[_WorkedOut] = like._worked_out if like else []
        _, self.terms, self._why_not, self.tables = self._on_these_terms(_terms_of_trade(scenario))
        # What has been found to fit together, which no price changes.
        self.fits: dict[object, Any] = like.fits if like else {}
        services = [each for each in catalog.services.values() if each.status != "retired"]
        # The services that come with each kind of part, with a moved link, and with a line of the order.
        self.labour = {kind: [each.id for each in services if kind in each.installs] for kind in INSTALLABLE}
        # The lots whose cost is not simply a price times a quantity.
        self.awarded = {
            lot for part in self._may_have_an_award() if self._has_an_award(part) for lot in self.lots(part)
        }

    def _on_these_terms(self, terms_of_trade: tuple[object, ...]) -> _WorkedOut:
        for each in self._worked_out:
            if each.terms_of_trade == terms_of_trade:
                return each
        self._worked_out.append(_WorkedOut(terms_of_trade, cache(self._work_out), cache(self._find_why_not), {}))
        return self._worked_out[-1]

    def _may_have_an_award(self) -> set[str]:
        parts = self.catalog.parts
        found = parts.keys() & {*self.market.offers, *self.scenario.purchasing.owned}
        if baseline := self.quotes.baseline:
            found |= parts.keys() & {commitment.offer.part for commitment in baseline.commitments}
        if _has_several_fabrics(self.scenario):
            found |= {part.id for part in parts.values() if part.pack_size > 1}
        return found | self.catalog.services.keys() if self.market.gated else found

    def _has_an_award(self, part_id: str) -> bool:
        by_phase = [self.terms(lot) for lot in self.lots(part_id)]
        return bool(by_phase[0].most_units) and not all(terms.is_plain for terms in by_phase)

    def lots(self, part_id: str) -> list[Lot]:
        return [Lot(part_id, phase) for phase in range(len(self.phase_years))]

    def part(self, lot: Lot) -> Part:
        return self.catalog.parts[lot.part]

    def availability(self, part: Part) -> Availability:
        """A part exists if someone quotes it, or the buyer has it."""
        known = self.market.offers.get(part.id) or self.scenario.purchasing.owned.get(part.id)
        is_confirmed = known or part.id in self.finance.unit_prices
        return "product" if part.availability == "unconfirmed" and is_confirmed else part.availability

    def why_not(self, part: Part) -> str | None:
        """Why a part cannot be bought and costed, if it cannot."""
        return self._why_not(part.id)

    def _find_why_not(self, part_id: str) -> str | None:
        part = self.catalog.parts[part_id]
        if not self.terms(Lot(part.id)).most_units:
            return self.market.sources(part)[1] or "its suppliers get no order"
        if typical_watts(part) is None:
            return "its power is unknown"
        per_line = () if isinstance(part, Service) else map(Lot, self.labour["line"])
        for service in (*self.terms(Lot(part.id)).services, *per_line):
            if reason := self._why_not(service.part):
                return f"it needs {service.part}, but {reason}"
        return None

    def counts_towards_shares(self, lot: Lot) -> bool:
        """Shares are of the net price of what is ordered on day one, without installation."""
        return category_of(self.part(lot)) != "installation" and not self.terms(lot).billed_yearly

    def with_services(self, installed: Mapping[Lot, int]) -> Counter[Lot]:
        """The hardware, and the labour and licences that each unit of it brings."""
        bill = Counter({lot: count for lot, count in installed.items() if count})
        for lot, count in list(bill.items()):
            for service in self.terms(lot).services:
                bill[service] += count
        return bill

    @cached_property
    def line_price(self) -> float:
        return sum(self.terms(Lot(service)).owned_value for service in self.labour["line"])

    def line_items(self, lots: Iterable[Lot]) -> Counter[Lot]:
        """What it takes to handle these lots: once for each that is hardware, however few its units."""
        services = self.catalog.services
        return Counter(Lot(each, lot.phase) for lot in lots if lot.part not in services for each in self.labour["line"])

    def running(self, installed: Mapping[Lot, int]) -> Vector:
        """The figures of some hardware and its services that do not depend on how they are bought."""
        return sum((self.terms(lot).per_installed * n for lot, n in self.with_services(installed).items()), NOTHING)

    def plain_total(self, installed: Mapping[Lot, int]) -> Vector:
        """The exact figures of hardware whose lots have no award to decide."""
        bought = (self.terms(lot).plain_cost(count) for lot, count in self.with_services(installed).items())
        return sum(bought, self.running(installed))

    def fee_figures(self, phase: int) -> Vector:
        """What one unit of money adds that is paid with an order for anything but hardware."""
        return vector(tco=self.present_price(self.phase_years[phase], False), capex=1.0)

    def discount_figures(self, phase: int) -> Vector:
        """What one unit of money off an order saves. It comes off the hardware, and so off its residual value too."""
        return vector(tco=self.present_price(self.phase_years[phase], True), capex=1.0)

    @cached_property
    def owed(self) -> dict[str, float]:
        """The cancellation charges, by supplier, that a change pays if it keeps nothing.

        Each unit kept takes its own off.
        """
        baseline = self.quotes.baseline
        return owed_in_any_case(baseline, self.scenario.purchasing.cancellation) if baseline else {}

    def placed_value(self, supplier: str) -> float:
        """The net value that an order which is placed has without any units."""
        return self.owed.get(supplier, 0.0) + self.market.order_terms[supplier].fee_total

    @cached_property
    def sunk(self) -> Vector:
        """What the approved orders cost whatever the change.

        A cancellation charge counts as the hardware that it is for.
        """
        fees = sum(self.market.order_terms[supplier].fee_total for supplier in sorted(self.market.placed))
        return self.discount_figures(0) * sum(self.owed.values()) + self.fee_figures(0) * fees

    def _services(self, part: Part) -> tuple[str, ...]:
        if isinstance(part, Service):
            return ()
        labour = self.labour[part.kind if isinstance(part, Cable) else category_of(part)]
        return (*labour, part.licence) if isinstance(part, Switch) and part.licence else tuple(labour)

    def _find_annuity(self, phase: int, paid_years: float = 0.0) -> float:
        """The present value, after tax, of paying 1 in each year after a purchase that is not paid in advance."""
        factors = discount_factors(self.finance)[self.phase_years[phase] :]
        due = sum(factor * share_due(age, paid_years) for age, factor in enumerate(factors, 1))
        return due * (1 - self.finance.tax_rate)

    def _subscription_weight(self, part: Part, source: Source, phase: int) -> Weight:
        quoted_years = source.offer.term_years if source.offer else 0.0
        paid_years = max(quoted_years, self.finance.prepaid_years if category_of(part) == "licence" else 0)
        invoiced = paid_years + source.support_share
        per_money = self.fee_figures(phase) * invoiced + vector(tco=self._annuity(phase, paid_years))
        return self._weight(source, phase, per_money, invoiced, paid_years)

    def _goods_weight(self, part: Part, source: Source, phase: int) -> Weight:
        finance = self.finance
        landed = 1 + source.freight + source.duty
        price = self.present_price(self.phase_years[phase], not isinstance(part, Service))
        failures = finance.failure_rate * self._annuity(phase) if _wears_out(part) else 0.0
        per_money = vector(tco=landed * price + failures, capex=landed) + self.fee_figures(phase) * source.support_share
        paid_years = 0.0
        if _is_supported(part):
            paid_years = max(source.support_years, finance.prepaid_years)
            prepaid = self.fee_figures(phase) * (paid_years - source.support_years)
            per_money = per_money + (prepaid + vector(tco=self._annuity(phase, paid_years))) * finance.support_rate
        return self._weight(source, phase, per_money, 1 + source.support_share, paid_years)

    def _weight(self, source: Source, phase: int, per_money: Vector, invoiced: float, paid_years: float) -> Weight:
        """What one unit from a source adds to each figure.

        ``per_money`` and what the supplier has ``invoiced`` are for one unit of the net price.
        """
        net = 1 - source.discount
        per_unit = self.fee_figures(phase) * source.support_price if source.support_price else NOTHING
        weight = Weight(per_money * net, per_unit, invoiced * net, source.support_price, paid_years)
        if not source.commitment:
            return weight
        charge = self.scenario.purchasing.cancellation * source.commitment.net_price
        return less_its_cancellation(weight, charge, self.discount_figures(phase))

    def _work_out(self, lot: Lot) -> Terms:
        part = self.part(lot)
        finance, limits, category = self.finance, self.scenario.limits, category_of(part)
        annuity = self._annuity(lot.phase)
        watts = typical_watts(part) or 0.0
        upkeep = (finance.support_rate * _is_supported(part) + finance.failure_rate * _wears_out(part)) * annuity
        sources = self.market.sources(part, lot.phase)[0]
        listed = (part.price_usd or 0.0) * finance.dollar
        value = min((source.brackets[0].price * (1 - source.discount) for source in sources), default=listed)
        if self.quotes.baseline:
            value = self.quotes.baseline.owned_values.get(part.id, value)
        second_source = category in limits.second_source
        weigh = self._subscription_weight if _is_yearly(part) else self._goods_weight
        weighted = [(source, weigh(part, source, lot.phase)) for source in sources]
        if limits.supplier_share is None and not second_source:
            weighted = _worth_asking(weighted, self.market)
        is_tied = any(self._is_tied(source) for source, _ in weighted)
        if self.market.without and not second_source:
            kept = [pair for pair in weighted if pair[0].supplier not in self.market.without]
            # A part is there in all phases or in none.
            weighted = kept if kept or self.market.is_lost(part) else weighted
        return Terms(
            sources=tuple(source for source, _ in weighted),
            weights=tuple(weight for _, weight in weighted),
            is_tied=is_tied,
            owned=self.scenario.purchasing.owned.get(part.id, 0),
            owned_value=value,
            per_owned=vector(tco=value * upkeep),
            second_source_share=self.scenario.purchasing.second_source_share * second_source,
            billed_yearly=_is_yearly(part),
            spares_rate=_as_a_fraction(getattr(finance.spares, category, 0.0)),
            spares_to_nearest=category == "switch",
            first_spare_at=finance.spares.first_switch_at if category == "switch" else None,
            supported=_is_supported(part),
            wears_out=_wears_out(part),
            watts=watts,
            services=tuple(Lot(service, lot.phase) for service in self._services(part)),
            per_installed=vector(
                tco=watts * (energy_per_watt_year(finance) + space_per_watt_year(finance)) * annuity,
                power=watts,
                switches=float(category == "switch"),
            ),
        )

    def _is_tied(self, source: Source) -> bool:
        shares_packs = source.pack_size > 1 and _has_several_fabrics(self.scenario)
        return shares_packs or source.supplier in self.market.gated or source.supplier in self.market.discounting


@lru_cache(maxsize=64)
def _as_a_fraction(rate: float) -> Fraction:
    return Fraction(rate).limit_denominator(10_000)


def _is_yearly(part: Part) -> bool:
    return isinstance(part, Service) and part.billing == "yearly"


def _is_supported(part: Part) -> bool:
    return category_of(part) in ("switch", "appliance", "line-system") and not _is_yearly(part)


def _wears_out(part: Part) -> bool:
    return category_of(part) == "transceiver" or (isinstance(part, Cable) and part.kind in ("acc", "aec", "aoc"))


def _worth_asking(sources: list[tuple[Source, Weight]], market: Market) -> list[tuple[Source, Weight]]:
    """Leaves out a source that another undercuts at every quantity. Between equals, the first stays."""

    def undercuts(one: tuple[Source, Weight], other: tuple[Source, Weight]) -> bool:
        (ours, our_weight), (theirs, their_weight) = one, other
        if ours.supplier in market.gated or theirs.supplier in market.discounting or theirs.commitment:
            return False
        their_best = min(bracket.price for bracket in theirs.brackets)
        return (
            ours.is_flat
            and theirs.pack_size % ours.pack_size == 0
            and bool((our_weight.figures(ours.brackets[0].price, 1) <= their_weight.figures(their_best, 1)).all())
        )

    kept: list[tuple[Source, Weight]] = []
    for source in sources:
        if not any(undercuts(other, source) for other in kept):
            kept = [*(other for other in kept if not undercuts(source, other)), source]
    return kept
