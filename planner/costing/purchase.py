"""A whole purchase: who supplies each lot, what each supplier adds to its orders or takes off, and the sum."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from planner.costing.cost_model import CostModel
from planner.costing.financing import lease_cost
from planner.costing.lots import Lot
from planner.costing.metrics import NOTHING, Metric, Vector
from planner.costing.terms import Award
from planner.inputs.quotes.offers import Charge
from planner.inputs.scenario.order_terms import OrderDiscount


class SupplierOrder(NamedTuple):
    """The order to one supplier in one phase.

    ``net_value`` holds its fees, and is before any ``discount`` that it earns.
    """

    supplier: str
    phase: int
    net_value: float
    fees: tuple[Charge, ...]
    discount: OrderDiscount | None


@dataclass(frozen=True)
class Purchase:
    """A priced purchase.

    ``figures`` are those of buying. A lease adds its cost to the TCO afterwards, so that it never picks the design.
    """

    awards: Mapping[Lot, Award]
    orders: list[SupplierOrder]
    figures: Vector
    lease_cost: float


def purchase_of(costs: CostModel, awards: Mapping[Lot, Award]) -> Purchase:
    by_phase = [NOTHING] * len(costs.phase_years)
    for lot, award in awards.items():
        by_phase[lot.phase] = by_phase[lot.phase] + costs.terms(lot).cost(award)
    by_phase[0] = by_phase[0] + costs.discount_figures(0) * sum(costs.owed.values())
    orders = _supplier_orders(costs, awards)
    for order in orders:
        fees = costs.fee_figures(order.phase) * sum(fee.amount for fee in order.fees)
        saving = order.discount.rate * order.net_value if order.discount else 0.0
        by_phase[order.phase] = by_phase[order.phase] + fees - costs.discount_figures(order.phase) * saving
    leased = sum(
        lease_cost(costs.finance, year) * float(figures[Metric.CAPEX])
        for year, figures in zip(costs.phase_years, by_phase, strict=True)
    )
    return Purchase(awards, orders, sum(by_phase, NOTHING), leased)


def _supplier_orders(costs: CostModel, awards: Mapping[Lot, Award]) -> list[SupplierOrder]:
    net_values: dict[tuple[str, int], float] = defaultdict(float)
    for supplier in costs.market.placed:
        net_values[supplier, 0] = costs.owed.get(supplier, 0.0)
    for lot, award in awards.items():
        terms = costs.terms(lot)
        for source, weight, units in zip(terms.sources, terms.weights, award.ordered, strict=True):
            if units and source.supplier:
                net_values[source.supplier, lot.phase] += weight.net_value(source.spend(units), units)
    orders: list[SupplierOrder] = []
    for (supplier, phase), net_value in sorted(net_values.items()):
        is_first = all(order.supplier != supplier for order in orders)
        fees = costs.market.order_terms[supplier].fees if is_first else ()
        net_value += sum(fee.amount for fee in fees)
        discount = costs.market.order_discount(supplier, phase)
        earned = discount if discount and discount.is_earned_by(net_value) else None
        orders.append(SupplierOrder(supplier, phase, net_value, fees, earned))
    return orders
