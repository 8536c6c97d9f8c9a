"""Each part's offers side by side, as today's plan awards them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable

from planner.costing.market import Market
from planner.costing.sources import Source, brackets_of
from planner.inputs.quotes.offers import Offer, ReadLine
from planner.negotiating.repricing import PricedPlan, is_from
from planner.negotiating.thresholds import Win
from planner.negotiating.walking_away import new_design
from planner.results.negotiation import OfferResult, PartResult, SupplierResult
from planner.results.order import Order

# By a supplier's name or an offer's place among the offers, the fields of its result that solving again gave.
Findings = dict[int | str, dict[str, object]]


class Ledger:
    """``by_part`` has the places of each part's offers, the most money first."""

    def __init__(self, today: PricedPlan) -> None:
        self._today = today
        self._costs = today.costs
        self.offers = self._costs.quotes.offers
        self._numbers: dict[str, list[int]] = defaultdict(list)
        for number, offer in enumerate(self.offers):
            self._numbers[offer.part].append(number)
        self.by_part = {part: self._numbers[part] for part in sorted(sorted(self._numbers), key=self._rank)}
        self._lines: dict[tuple[str, str, bool], ReadLine] = {}
        for report in self._costs.quotes.reports:
            for line in report.lines:
                if line.fate == "matched":
                    self._lines.setdefault((line.supplier, line.part, line.compatible), line)

    def _rank(self, part: str) -> float:
        return -self.at_stake(part)

    def at_stake(self, part: str) -> float:
        awards = {number: self._today.awards(number) for number in self._numbers[part]}
        return sum(self._prices(number, units)[0] * units.total() for number, units in awards.items() if units)

    def is_losing(self, number: int) -> bool:
        return not (self._today.awards(number) or self.why_not_usable(number))

    def why_not_usable(self, number: int) -> str:
        """What keeps an offer out at any price, if anything does."""
        offer, market = self.offers[number], self._costs.market
        part = self._costs.catalog.parts[offer.part]
        for phase in range(len(self._costs.phase_years)):
            if any(source.supplier and is_from(source, offer) for source in market.sources(part, phase)[0]):
                return ""
        if offer.part in self._costs.finance.unit_prices:
            return "the scenario sets its price (finance.unit_prices)"
        quotes = self._costs.quotes
        if quotes.baseline and not quotes.baseline.allows_supplier(offer.part, offer.supplier):
            return "the approved plan buys it elsewhere (baseline)"
        if reason := market.sources(part)[1]:
            return reason
        # A second supplier keeps the rule on second sources out of the answer.
        twin = offer.model_copy(update={"supplier": f"{offer.supplier} 2"})
        alone = Market(self._costs.scenario, quotes.model_copy(update={"offers": (offer, twin)}))
        reason = alone.sources(part)[1]
        if "award_to" in reason:
            return "its supplier is not among those chosen (purchasing.award_to)"
        if offer.compatible and (not reason or "optics" in reason or "quoted_only" in reason):
            return "it is a third party's equivalent (purchasing.optics, fabric.support)"
        return reason

    def with_win(self, number: int, win: Win | None) -> dict[str, object]:
        if win is None:
            return {"outcome": "cannot win"}
        units = win.trial.awards(number)
        unit_price, quoted_price = self._prices(number, units)
        return {
            "outcome": "can win",
            "unit_price": round(unit_price, 4),
            "quoted_price": round(quoted_price, 4),
            "price_to_win": math.floor(round(unit_price * win.factor * 100, 4)) / 100,
            "units_to_win": units.total(),
            "new_design": new_design(win.trial, self._today),
        }

    def offers_of(self, supplier: str) -> list[int]:
        return [number for number, offer in enumerate(self.offers) if offer.supplier == supplier]

    def supplier(self, name: str, orders: Iterable[Order], findings: Findings) -> SupplierResult:
        own = self.offers_of(name)
        fields = {
            "name": name,
            "awarded": round(sum(order.total for order in orders if order.supplier == name), 2),
            "parts_quoted": len({self.offers[number].part for number in own}),
            "parts_awarded": len({self.offers[number].part for number in own if self._today.awards(number)}),
        }
        return SupplierResult.model_validate(fields | findings[name])

    def parts(self, findings: Findings) -> tuple[PartResult, ...]:
        """The result for each part.

        Of the parts that the plan does not buy, those come first that could win the largest order.
        """
        parts = [self._part(part, findings) for part in self.by_part]

        def could_win(part: PartResult) -> float:
            return max((offer.price_to_win or 0.0) * (offer.units_to_win or 0) for offer in part.offers)

        return tuple(sorted(parts, key=lambda part: (-part.at_stake, -could_win(part))))

    def _part(self, part: str, findings: Findings) -> PartResult:
        ordered = Counter[int]()
        for lot, source, _, units in self._today.bought(part):
            if not source.commitment:
                ordered[lot.phase] += units
        offers = [
            self._offer(number, ordered).model_copy(update=findings.get(number, {})) for number in self.by_part[part]
        ]
        return PartResult(
            id=part,
            description=self._costs.catalog.parts[part].description,
            ordered=ordered.total(),
            at_stake=round(self.at_stake(part), 2),
            offers=tuple(sorted(offers, key=lambda offer: (-offer.awarded, offer.unit_price, offer.supplier))),
        )

    def _offer(self, number: int, ordered: Counter[int]) -> OfferResult:
        offer, awards = self.offers[number], self._today.awards(number)
        unit_price, quoted_price = self._prices(number, awards or ordered or Counter({0: 1}))
        line = self._lines.get((offer.supplier, offer.part, offer.compatible))
        note = self.why_not_usable(number)
        return OfferResult(
            supplier=offer.supplier,
            number=(line.number if line else offer.number) or offer.part,
            description=line.description if line else "",
            source=offer.source,
            compatible=offer.compatible,
            lead_time_weeks=offer.lead_time_weeks,
            stock=offer.stock,
            term_years=offer.term_years or None,
            unit_price=round(unit_price, 4),
            quoted_price=round(quoted_price, 4),
            quoted_currency=offer.currency,
            awarded=awards.total(),
            outcome="awarded" if awards else "not usable" if note else "out of time",
            note=note,
        )

    def _prices(self, number: int, units: Counter[int]) -> tuple[float, float]:
        """The mean price of so many units in each phase: in the plan's currency, and as quoted.

        It is for a whole term.
        """
        offer = self._today.on_sale(number)
        source = self._as_quoted(offer)
        least = source.brackets[0].least
        orders = [max(least, min(count, offer.stock or count)) for count in units.values()]
        price = sum(source.spend(count) for count in orders) / sum(orders) * (offer.term_years or 1)
        return price * (self._costs.finance.rate_of(offer.currency) or 1.0), price

    def _as_quoted(self, offer: Offer) -> Source:
        usual = self._costs.scenario.purchasing.terms_of(offer.supplier).breaks
        is_incremental = usual == "incremental" if offer.incremental is None else offer.incremental
        return Source(brackets_of(offer.breaks, 1.0, 1, is_incremental), offer.source)
