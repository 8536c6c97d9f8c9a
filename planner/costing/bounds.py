"""Lower bounds on what parts cost, which the search prunes by. They hold under breaks, stock and parts owned."""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import accumulate
from operator import le
from typing import Any, TypeVar

import numpy as np

from planner.costing.cost_model import CostModel
from planner.costing.lots import Lot
from planner.costing.metrics import NOTHING, UNAFFORDABLE, Metric, Vector, vector
from planner.costing.sources import Bracket, Source
from planner.costing.supply import Supply
from planner.costing.terms import Terms, Weight
from planner.inputs.catalog.parts import Module, Nic, Switch, category_of

_Table = TypeVar("_Table")
MONEY = Metric.TCO, Metric.CAPEX
_MORE_THAN_ANY_ORDER = 1e10
# Half of what a design usually takes. It only picks which of several true bounds is used.
_SWITCHES_PER_ADAPTER, _PLUGS_PER_ADAPTER = 1 / 64, 0.5


class PriceBounds:
    """Lower bounds on prices. No plan costs less than its lots' ``rate`` times their quantities, less their ``credit``.

    ``penalties`` price the cap on a supplier's share, as Lagrange multipliers do: that supplier's parts cost more and
    all parts cheaper, which never raises the cost of a plan that keeps to the cap. ``pooled`` has the parts that
    several fabrics may order together, and ``adapters`` tells the size of the fabric whose designs are bounded.
    ``usual`` may say better how many units of each part a good design takes.

    Every order is assumed to earn its supplier's discount and to pay no fee, as no real order does better.
    """

    def __init__(
        self,
        costs: CostModel,
        pooled: Container[str],
        penalties: Mapping[str, float] | None,
        adapters: int,
        usual: Mapping[str, float] | None = None,
    ) -> None:
        # Scaled so that even the least of the present prices stays above zero.
        scale = min(1.0, *(costs.present_price(year, True) for year in costs.phase_years))
        scale *= 1 - max(
            (terms.discount.rate for terms in costs.market.order_terms.values() if terms.discount), default=0
        )
        self.costs, self._penalties = costs, {holder: price * scale for holder, price in (penalties or {}).items()}
        self._pooled, self._adapters, self._usual = pooled, adapters, usual or {}
        self.terms = cache(self._at_best) if penalties or costs.market.discounting else costs.terms
        if costs.quotes.baseline and costs.quotes.baseline.is_credited_once:
            self.terms = cache(self._at_full_price)
        for_any_size = {} if penalties else costs.tables
        self._supply = for_any_size.setdefault("supplies", cache(self._find_supply))
        # Plain rates are the same at any size, and the others for all fabrics of one size.
        self.tables: dict[object, Any] = {} if usual else for_any_size.setdefault(adapters if costs.awarded else 0, {})
        self.rate: Callable[[Lot], Vector] = self.shared(self._rate)
        self.unit_price: Callable[[Lot], Vector] = self.shared(self._unit_price)
        self._credit = self.shared(self._find_credit)
        self.rounding_of, self._unit_figures = cache(self._find_rounding), cache(self._find_unit_figures)

    def shared(self, work_out: Callable[..., _Table]) -> Callable[..., _Table]:
        """Remembers a method's results, for all searches on the same rates."""
        remembered: Callable[..., _Table] = self.tables.setdefault(work_out.__qualname__, cache(work_out))
        return remembered

    def _at_best(self, lot: Lot) -> Terms:
        terms = self.costs.terms(lot)
        weights = (
            self._penalised(lot, source, self._discounted(lot, source, weight))
            for source, weight in zip(terms.sources, terms.weights, strict=True)
        )
        return replace(terms, weights=tuple(weights))

    def _at_full_price(self, lot: Lot) -> Terms:
        """A lot with units on order has one price for all its units. ``credit_on_order`` makes up for that."""
        terms = self._at_best(lot)
        if not any(source.commitment for source in terms.sources):
            return terms
        source = Source((Bracket(1, terms.most_units - terms.owned, 1.0),), origin="")
        weight = Weight(self._full_price(terms), NOTHING, 0.0, 0.0, 0.0)
        return replace(terms, sources=(source,), weights=(weight,), is_tied=True, second_source_share=0.0)

    def _full_price(self, terms: Terms) -> Vector:
        """The least that a further unit costs, or that a unit on order cost, with what cancelling it would."""
        cancelled = self.costs.discount_figures(0) * self.costs.scenario.purchasing.cancellation
        prices = [
            weight.figures(bracket.price, 1) + cancelled * (source.commitment.net_price if source.commitment else 0.0)
            for source, weight in zip(terms.sources, terms.weights, strict=True)
            for bracket in source.brackets
        ]
        least: Vector = np.min(prices, axis=0)
        return least

    @cached_property
    def credit_on_order(self) -> Vector:
        """The most that all units on order can save on their full prices. The bounds of no fabric hold it."""
        baseline, credit = self.costs.quotes.baseline, NOTHING
        if not (baseline and baseline.is_credited_once):
            return credit
        for lot in sorted(self.costs.awarded):
            terms = self._at_best(lot)
            for source, weight in zip(terms.sources, terms.weights, strict=True):
                if source.commitment:
                    saving = self._full_price(terms) - weight.figures(source.commitment.list_price, 1)
                    credit = credit + np.maximum(saving, 0.0) * source.commitment.units
        return credit

    def _discounted(self, lot: Lot, source: Source, weight: Weight) -> Weight:
        if not (discount := self.costs.market.order_discount(source.supplier, lot.phase)):
            return weight
        saving = self.costs.discount_figures(lot.phase) * discount.rate
        return weight._replace(
            per_money=weight.per_money - saving * weight.net_per_money,
            per_unit=weight.per_unit - saving * weight.net_per_unit,
        )

    def _penalised(self, lot: Lot, source: Source, weight: Weight) -> Weight:
        if not (self._penalties and self.costs.counts_towards_shares(lot)):
            return weight
        relief = sum(self._penalties.values()) * (self.costs.scenario.limits.supplier_share or 1.0)
        penalty = (1 - source.discount) * (self._penalties.get(source.share_holder, 0) - relief)
        return weight._replace(per_money=weight.per_money + vector(tco=penalty, capex=penalty))

    def supply(self, lot: Lot, metric: Metric, most: float = _MORE_THAN_ANY_ORDER) -> Supply:
        # Other fabrics may add to the order, and bring a break within reach.
        supply: Supply = self._supply(lot, metric, most, _MORE_THAN_ANY_ORDER if lot.part in self._pooled else most)
        return supply

    def _find_supply(self, lot: Lot, metric: Metric, most: float, largest_order: float) -> Supply:
        return self.terms(lot).supply(metric, most, largest_order)

    def _unit_price(self, lot: Lot) -> Vector:
        if lot not in self.costs.awarded:
            return self.terms(lot).per_ordered
        usual = self._usual.get(lot.part, self._adapters * self._usual_per_adapter(lot))
        return vector(*(self.supply(lot, metric).price_at(usual) for metric in MONEY))

    def _usual_per_adapter(self, lot: Lot) -> float:
        """Too high a guess credits cheap stock that no design takes, which lowers every bound by as much."""
        part = self.costs.part(lot)
        if isinstance(part, Switch) or part.id in self._with_each_switch:
            return _SWITCHES_PER_ADAPTER
        return _PLUGS_PER_ADAPTER if isinstance(part, Module | Nic) or category_of(part) == "licence" else 0.0

    @cached_property
    def _with_each_switch(self) -> set[str]:
        return {*self.costs.labour["switch"], *(switch.licence for switch in self.costs.catalog.switches.values())}

    def own_rate(self, lot: Lot) -> Vector:
        """The rate for each installed unit, with its spares."""
        terms = self.terms(lot)
        return self.unit_price(lot) * terms.need_per_installed + terms.per_installed

    def _rate(self, lot: Lot) -> Vector:
        """The rate for each installed unit, with its spares and services."""
        return self.own_rate(lot) + sum(map(self.rate, self.terms(lot).services), NOTHING)

    def rates(self, counts: Iterable[tuple[Lot, float]]) -> Vector:
        return sum((self.rate(lot) * count for lot, count in counts), NOTHING)

    def _find_credit(self, lot: Lot) -> Vector:
        price = self.unit_price(lot)
        return vector(*(float(self.supply(lot, metric).credit(price[metric])) for metric in MONEY))

    def credit(self, lots: Iterable[Lot]) -> Vector:
        """The most that owned units and cheap stock can save on the rates of these lots."""
        return sum(map(self._credit, sorted(self.costs.awarded.intersection(lots))), NOTHING)

    def least(self, lot: Lot, count: float) -> Vector:
        """The least that ``count`` or more units add, whatever else in the plan uses the same part."""
        terms = self.terms(lot)
        if count > terms.most_units:
            return UNAFFORDABLE
        # A model's first spare is left to ``shortfall``: tiers add up these bounds, and may share that one spare.
        spares = float(terms.spares_rate) * count - 0.5 if terms.spares_to_nearest else 0.0
        cost = self.rate(lot) * count
        return cost + self.unit_price(lot) * spares if spares > 0 else cost

    def shortfall(self, lot: Lot, count: int) -> Vector:
        """What the part's own rate leaves out when the plan's whole quantity is ``count``. A credit is negative."""
        terms = self.terms(lot)
        needed = terms.needed(count)
        at_its_rate = self.unit_price(lot) * (count * terms.need_per_installed)
        if terms.is_plain:
            return terms.plain_cost(count) - at_its_rate
        return vector(*(self.supply(lot, metric, needed).cost(needed) for metric in MONEY)) - at_its_rate

    def _find_rounding(self, part: str) -> tuple[object, ...] | None:
        """Parts for which this is the same can be compared by their unit prices. ``None`` if the part cannot be."""
        terms = self.terms(Lot(part))
        if not terms.is_plain or self.costs.scenario.limits.supplier_share is not None:
            return None
        return terms.sources[0].pack_size, float(terms.spares_rate), terms.services

    def _find_unit_figures(self, part: str) -> list[float]:
        terms = self.terms(Lot(part))
        return [*terms.per_ordered.tolist(), *terms.per_installed.tolist()]

    def beats(self, part: str, other_part: str) -> bool:
        """Whether a part is no worse than another with the same rounding. Between equals, the lower id wins."""
        ours, theirs = self._unit_figures(part), self._unit_figures(other_part)
        return all(map(le, ours, theirs)) and (ours != theirs or part < other_part)


class PhaseRates:
    """Rates by part, for a search that does not know yet in which phase a unit is bought.

    Each unit costs at least the last phase's rate, plus a premium for each phase before it in which it is installed. So
    the last phase's rates bound the whole design, and an earlier phase's add to that for what is installed by then.
    """

    def __init__(self, prices: PriceBounds, phase: int = -1) -> None:
        self._prices, self._lots, self._phases = prices, prices.costs.lots, len(prices.costs.phase_years)
        self._phase = phase % self._phases
        self.rate = cache(self._rate)

    def tabulated(self, table: Callable[..., _Table]) -> Callable[..., _Table]:
        """Builds a table from these rates, which ``table`` takes first.

        Each is made once, for all searches on the same rates.
        """
        if (key := (table, self._phase)) not in self._prices.tables:
            self._prices.tables[key] = cache(partial(table, self))
        made: Callable[..., _Table] = self._prices.tables[key]
        return made

    def _rate(self, part: str) -> Vector:
        falling = [*accumulate(map(self._prices.rate, self._lots(part)), np.minimum), NOTHING]
        premium: Vector = falling[self._phase] - falling[self._phase + 1]
        return premium

    def least(self, part: str, count: float) -> Vector:
        """Spares round in each phase by itself, so with phases a count tells nothing of them."""
        return self._prices.least(Lot(part), count) if self._phases == 1 else self.rate(part) * count

    def credit(self, parts: Iterable[str]) -> Vector:
        if not self._prices.costs.awarded or self._phase + 1 < self._phases:
            return NOTHING
        return self._prices.credit(lot for part in parts for lot in self._lots(part))
