"""Lower bounds on what parts cost, which the search prunes by. They hold under breaks, stock and parts owned."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from planner.costing.cost_model import CostModel
from planner.costing.metrics import NOTHING, UNAFFORDABLE, Metric, Vector, vector
from planner.costing.supply import Supply
from planner.costing.terms import Terms
from planner.inputs.catalog.parts import category_of

MONEY = Metric.TCO, Metric.CAPEX
_MORE_THAN_ANY_ORDER = 1e10
# Half of what a design usually takes. It only picks which of several true bounds is used.
_UNITS_PER_GPU = {"switch": 1 / 64, "appliance": 0.0}


class PriceFloors:
    """No plan costs less than its parts' ``rate`` times their quantities, less their ``credit``.

    ``penalties`` price the cap on a supplier's share, as Lagrange multipliers do: that supplier's parts get dearer and
    all parts cheaper, which never raises the cost of a plan that keeps to the cap.
    """

    def __init__(self, costs: CostModel, penalties: Mapping[str, float] | None = None) -> None:
        # Scaled so that even the last phase's discounted prices stay above zero.
        scale = (1 + costs.finance.discount_rate) ** -costs.phase_years[-1]
        self.costs, self._penalties = costs, {holder: price * scale for holder, price in (penalties or {}).items()}
        self.terms = cache(self._penalised) if penalties else costs.terms
        self.rate = cache(self._rate)
        self.unit_price = cache(self._unit_price)
        self.supply = cache(self._supply)
        self._credit = cache(self._find_credit)

    def _penalised(self, part_id: str) -> Terms:
        terms = self.costs.terms(part_id)
        relief = sum(self._penalties.values()) * (self.costs.scenario.limits.supplier_share or 1.0)
        if not self.costs.counts_towards_shares(part_id):
            return terms
        weights = (
            weight
            + vector(tco=1, capex=1) * (1 - source.discount) * (self._penalties.get(source.share_holder, 0) - relief)
            for source, weight in zip(terms.sources, terms.weights, strict=True)
        )
        return replace(terms, weights=tuple(weights))

    def _supply(self, part_id: str, metric: Metric, most: float = _MORE_THAN_ANY_ORDER) -> Supply:
        # Other fabrics may add to the order, and bring a break within reach.
        is_pooled = self.costs.scenario.networks or self.costs.scenario.sites
        return self.terms(part_id).supply(metric, most, _MORE_THAN_ANY_ORDER if is_pooled else most)

    def _unit_price(self, part_id: str) -> Vector:
        if part_id not in self.costs.awarded:
            return self.terms(part_id).per_ordered
        usual = self.costs.scenario.cluster.gpus * _UNITS_PER_GPU.get(category_of(self.costs.part(part_id)), 0.5)
        return vector(*(self.supply(part_id, metric).price_at(usual) for metric in MONEY))

    def _rate(self, part_id: str) -> Vector:
        """For each installed unit, with its spares and services."""
        terms = self.terms(part_id)
        services = sum(map(self.rate, terms.services), NOTHING)
        return self.unit_price(part_id) * terms.need_per_installed + terms.per_installed + services

    def _find_credit(self, part_id: str) -> Vector:
        price = self.unit_price(part_id)
        return vector(*(float(self.supply(part_id, metric).credit(price[metric])) for metric in MONEY))

    def credit(self, parts: Iterable[str]) -> Vector:
        """The most that owned units and cheap stock can save on the rates of these parts."""
        return sum(map(self._credit, sorted(self.costs.awarded.intersection(parts))), NOTHING)

    def least(self, part_id: str, count: float) -> Vector:
        """The least that ``count`` or more units add, whatever else in the plan uses the same part."""
        terms = self.terms(part_id)
        if count > terms.most_units:
            return UNAFFORDABLE
        spares = float(terms.spares_rate) * count - 0.5 if terms.spares_to_nearest else 0.0
        cost = self.rate(part_id) * count
        return cost + self.unit_price(part_id) * spares if spares > 0 else cost

    def shortfall(self, part_id: str, count: int) -> Vector:
        """What the part's own rate leaves out when the plan's whole quantity is ``count``. A credit is negative."""
        terms = self.terms(part_id)
        needed = count + terms.spares(count)
        if terms.is_plain:
            cost = terms.cost(terms.plain_award(needed))
        else:
            cost = vector(*(self.supply(part_id, metric, needed).cost(needed) for metric in MONEY))
        return cost - self.unit_price(part_id) * (count * terms.need_per_installed)

    def beats(self, part_id: str, other_id: str) -> bool:
        """Whether a part is no worse than another at any quantity. Between equals, the lower id wins."""
        one, other = self.terms(part_id), self.terms(other_id)
        if not (one.is_plain and other.is_plain) or self.costs.scenario.limits.supplier_share is not None:
            return False
        if len({(terms.sources[0].pack_size, terms.spares_rate, terms.services) for terms in (one, other)}) > 1:
            return False
        savings = np.concatenate([other.per_ordered - one.per_ordered, other.per_installed - one.per_installed])
        return bool(savings.min() >= 0 and (savings.max() > 0 or part_id < other_id))


class PhaseFloors:
    """The rates of a growing fabric. Each unit costs at least the last phase's, plus a premium for each phase before it.

    So the last phase's floors bound the whole design, and an earlier phase's add to that for what stands by then.
    """

    def __init__(self, floors: PriceFloors, phase: int) -> None:
        self.costs, self._floors, self._phase = floors.costs, floors, phase
        self.rate = cache(self._rate)

    def _rate(self, part_id: str) -> Vector:
        falling = np.minimum.accumulate([self._floors.rate(lot) for lot in self.costs.lots(part_id)])
        premium: Vector = falling[self._phase] - (falling[self._phase + 1] if self._phase + 1 < len(falling) else 0)
        return premium

    def least(self, part_id: str, count: float) -> Vector:
        return self.rate(part_id) * count

    def credit(self, parts: Iterable[str]) -> Vector:
        is_last = self._phase + 1 == len(self.costs.phase_years)
        return self._floors.credit(lot for part in parts for lot in self.costs.lots(part)) if is_last else NOTHING


Floors = PriceFloors | PhaseFloors
