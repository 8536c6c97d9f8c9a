"""The one cost model behind the solver, the JSON and the workbook."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache, cached_property, partial
from typing import Any

from planner.costing.financing import present_price
from planner.costing.lots import Lot
from planner.costing.market import Market, Source
from planner.costing.metrics import NOTHING, Vector, vector
from planner.costing.terms import Award, Terms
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
from planner.inputs.quotes.offers import Offer
from planner.inputs.scenario.defaults import HOURS_PER_YEAR
from planner.inputs.scenario.schema import Finance, Scenario

MONTHS_PER_YEAR = 12


def discount_factors(finance: Finance) -> list[float]:
    """For years 1 to N. Recurring costs fall at year end; day-one spend is not discounted."""
    return [(1 + finance.discount_rate) ** -year for year in range(1, finance.years + 1)]


def _terms_of_trade(scenario: Scenario) -> tuple[object, ...]:
    is_orderable = scenario.fabric.support == "orderable"
    return scenario.finance, scenario.purchasing, scenario.limits, scenario.cluster.phases, is_orderable


class CostModel:
    def __init__(
        self, scenario: Scenario, catalog: Catalog, offers: Sequence[Offer] = (), like: "CostModel | None" = None
    ) -> None:
        """``like`` is on the same catalog and offers. It lends what it has worked out, if it buys on the same terms."""
        self.scenario, self.catalog, self.offers = scenario, catalog, offers
        self.finance = finance = scenario.finance
        self.market = Market(scenario, offers)
        self.phase_years = [phase.year for phase in scenario.cluster.phases] or [0]
        self.energy_per_watt_year = finance.pue * HOURS_PER_YEAR * (finance.electricity_price or 0.0) / 1000
        self.space_per_watt_year = finance.rack_space_price * MONTHS_PER_YEAR / 1000
        self.present_price = cache(partial(present_price, finance))
        self.terms: Callable[[Lot], Terms] = cache(self._work_out)
        # What searches have made of its plain rates.
        self.tables: dict[object, Any] = {}
        if like and _terms_of_trade(like.scenario) == _terms_of_trade(scenario):
            self.terms, self.tables = like.terms, like.tables
        services = [each for each in catalog.services.values() if each.status != "retired"]
        # The services that come with each kind of part, with a moved link, and with a line of the order.
        self.labour = {kind: [each.id for each in services if kind in each.installs] for kind in INSTALLABLE}
        quoted_or_owned = catalog.parts.keys() & {*self.market.offers, *scenario.purchasing.owned}
        # The lots whose cost is not simply a price times a quantity.
        self.awarded = {
            lot
            for part in quoted_or_owned
            if self.terms(Lot(part)).most_units and not self.terms(Lot(part)).is_plain
            for lot in self.lots(part)
        }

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
        if not self.terms(Lot(part.id)).most_units:
            return self.market.sources(part)[1]
        if typical_watts(part) is None:
            return "its power is unknown"
        for service in self.terms(Lot(part.id)).services:
            if reason := self.why_not(self.part(service)):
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

    def total(self, installed: Mapping[Lot, int], awards: Mapping[Lot, Award]) -> Vector:
        """The exact figures of some hardware with its services, given how each lot is got."""
        running = (self.terms(lot).per_installed * count for lot, count in self.with_services(installed).items())
        return sum(running, NOTHING) + sum((self.terms(lot).cost(award) for lot, award in awards.items()), NOTHING)

    def plain_total(self, installed: Mapping[Lot, int]) -> Vector:
        """For lots with no award to decide."""
        bill = self.with_services(installed).items()
        return self.total(installed, {lot: self.terms(lot).plain_award(count) for lot, count in bill})

    def _services(self, part: Part) -> tuple[str, ...]:
        if isinstance(part, Service):
            return ()
        labour = self.labour[part.kind if isinstance(part, Cable) else category_of(part)]
        return (*labour, part.licence) if isinstance(part, Switch) and part.licence else tuple(labour)

    def _work_out(self, lot: Lot) -> Terms:
        part = self.part(lot)
        finance, limits, category = self.finance, self.scenario.limits, category_of(part)
        year = self.phase_years[lot.phase]
        paid_then = self.present_price(year, not isinstance(part, Service))
        annuity = sum(discount_factors(finance)[year:]) * (1 - finance.tax_rate)
        watts = typical_watts(part) or 0.0
        yearly = isinstance(part, Service) and part.billing == "yearly"
        wears_out = category == "transceiver" or (isinstance(part, Cable) and part.kind in ("acc", "aec", "aoc"))
        supported = category in ("switch", "appliance", "line-system")
        upkeep = (finance.support_rate * supported + finance.failure_rate * wears_out) * annuity

        def weight(source: Source) -> Vector:
            landed = 1 + source.freight + source.duty
            paid = vector(tco=annuity) if yearly else vector(tco=landed * paid_then + upkeep, capex=landed)
            return paid * (1 - source.discount)

        sources = self.market.sources(part)[0]
        listed = (part.price_usd or 0.0) * finance.dollar
        value = min((source.brackets[0].price * (1 - source.discount) for source in sources), default=listed)
        second_source = category in limits.second_source
        weighted = [(source, weight(source)) for source in sources]
        if limits.supplier_share is None and not second_source:
            weighted = _worth_asking(weighted)
        return Terms(
            sources=tuple(source for source, _ in weighted),
            weights=tuple(each for _, each in weighted),
            owned=self.scenario.purchasing.owned.get(part.id, 0),
            owned_value=value,
            per_owned=vector(tco=value * upkeep),
            second_source_share=self.scenario.purchasing.second_source_share * second_source,
            billed_yearly=yearly,
            spares_rate=Fraction(getattr(finance.spares, category, 0.0)).limit_denominator(10_000),
            spares_to_nearest=category == "switch",
            supported=supported,
            wears_out=wears_out,
            watts=watts,
            services=tuple(Lot(service, lot.phase) for service in self._services(part)),
            per_installed=vector(
                tco=watts * (self.energy_per_watt_year + self.space_per_watt_year) * annuity,
                power=watts,
                switches=float(category == "switch"),
            ),
        )


def _worth_asking(sources: list[tuple[Source, Vector]]) -> list[tuple[Source, Vector]]:
    """Leaves out a source that another undercuts at every quantity. Between equals, the first stays."""

    def undercuts(one: tuple[Source, Vector], other: tuple[Source, Vector]) -> bool:
        (ours, our_weight), (theirs, their_weight) = one, other
        their_best = min(bracket.price for bracket in theirs.brackets)
        return (
            ours.is_flat
            and theirs.pack_size % ours.pack_size == 0
            and bool((our_weight * ours.brackets[0].price <= their_weight * their_best).all())
        )

    kept: list[tuple[Source, Vector]] = []
    for source in sources:
        if not any(undercuts(other, source) for other in kept):
            kept = [*(other for other in kept if not undercuts(source, other)), source]
    return kept
