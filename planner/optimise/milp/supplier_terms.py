"""The constraint families for terms on a whole order: fees, discounts, and the number of suppliers."""

import math
from collections.abc import Iterator

import pulp

from planner.costing.lots import Lot
from planner.inputs.scenario.order_terms import OrderDiscount
from planner.optimise.milp.variables import Expression, Milp, OrderLine


def most_extra_units(discount: OrderDiscount | None, net_price: float) -> int:
    """The most units that it can pay to order beyond the need, to reach a discount."""
    if not (discount and net_price):
        return 0
    return math.ceil(discount.above * discount.rate / (1 - discount.rate) / net_price)


def _lines_of(milp: Milp, supplier: str) -> Iterator[tuple[Lot, OrderLine]]:
    for lot, lines in milp.orders.items():
        sources = milp.costs.terms(lot).sources
        yield from ((lot, line) for line in lines if sources[line.source].supplier == supplier)


def charge_fees_once(milp: Milp) -> None:
    """A supplier's first order pays its fees."""
    costs = milp.costs
    for number, supplier in enumerate(sorted(costs.market.gated)):
        firsts = [milp.integer(f"first_order_{number}_{phase}", 1) for phase in range(len(costs.phase_years))]
        milp.first_orders[supplier] = firsts
        milp.require(f"one_first_order_{number}", pulp.lpSum(firsts) <= 1)
        for phase, first in enumerate(firsts):
            milp.order_sums.append((first, costs.fee_figures(phase) * costs.market.order_terms[supplier].fee_total))


def limit_suppliers(milp: Milp, settled: frozenset[str] | None) -> None:
    for number, (supplier, firsts) in enumerate(milp.first_orders.items() if settled is not None else ()):
        milp.require(f"settled_{number}", pulp.lpSum(firsts) == int(supplier in (settled or ())))
    most, placed = milp.costs.scenario.limits.suppliers, milp.costs.market.placed
    if most is not None and (milp.first_orders or placed):
        new = pulp.lpSum(pulp.lpSum(firsts) for firsts in milp.first_orders.values())
        milp.require("suppliers", (new + len(placed) * milp.approved if placed else new) <= most)


def earn_order_discounts(milp: Milp) -> None:
    costs = milp.costs
    for number, supplier in enumerate(sorted(costs.market.discounting)):
        for phase in range(len(costs.phase_years)):
            if discount := costs.market.order_discount(supplier, phase):
                _earn(milp, f"{number}_{phase}", supplier, phase, discount)


def _earn(milp: Milp, name: str, supplier: str, phase: int, discount: OrderDiscount) -> None:
    """Constrains when a discount is earned.

    An order's net value is either all discounted, and then at least the threshold, or else all below it.
    """
    costs = milp.costs
    relaxed = milp.relaxations_taken
    net_value: Expression = pulp.LpAffineExpression()
    for lot, line in _lines_of(milp, supplier):
        if lot.phase == phase:
            net_value += costs.terms(lot).weights[line.source].net_value(line.list_spend, line.units)
            # Only a part that the plan installs may be ordered to make up the value.
            milp.require(f"used_{line.packs.name}", line.packs <= line.packs.upBound * (milp.installed(lot) + relaxed))
    if supplier in milp.first_orders:
        net_value += costs.market.order_terms[supplier].fee_total * milp.first_orders[supplier][phase]
    if supplier in costs.market.placed and not phase:
        net_value += costs.placed_value(supplier) * milp.approved
    if relaxed:
        # A design has more parts than its relaxation, and any of them might be what reaches the threshold.
        unknown_parts = milp.amount(f"unknown_parts_{name}", discount.above)
        milp.require(f"only_for_relaxations_{name}", unknown_parts <= discount.above * relaxed)
        milp.order_sums.append((unknown_parts, costs.discount_figures(phase)))
        net_value += unknown_parts
    most = sum(max(0.0, price) * variable.upBound for variable, price in net_value.items())
    earned = milp.earned[supplier, phase] = milp.integer(f"earned_{name}", 1)
    discounted = milp.amount(f"discounted_{name}", most)
    milp.require(f"discount_from_{name}", discounted >= (discount.above - 0.004) * earned)
    milp.require(f"discount_earned_{name}", discounted <= most * earned)
    milp.require(f"discount_on_{name}", discounted <= net_value)
    milp.require(f"discount_on_all_{name}", net_value - discounted <= discount.above * (1 - earned))
    milp.order_sums.append((discounted, -costs.discount_figures(phase) * discount.rate))
