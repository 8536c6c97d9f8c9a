"""The constraint families of a change to an approved plan. Each line on order is a source of its lot."""

import pulp

from planner.costing.lots import Lot
from planner.inputs.catalog.parts import Service
from planner.optimise.milp.variables import Milp


def pay_what_is_owed(milp: Milp) -> None:
    """Solvers take no constant in an objective, so it is put on a variable that is always 1."""
    if milp.costs.quotes.baseline:
        milp.approved = milp.amount("approved", 1)
        milp.require("orders_are_placed", milp.approved == 1)
        milp.order_sums.append((milp.approved, milp.costs.sunk))


def cancel_only_what_is_not_needed(milp: Milp) -> None:
    """Either all units on order are kept, or none is added and no more are cancelled than the need has fallen by.

    Where cancelling costs the full price, hardware that the plan still uses is all kept, as spares.
    """
    is_full_price = milp.costs.scenario.purchasing.cancellation >= 1
    for lot, lines in milp.orders.items():
        commitments = [milp.costs.terms(lot).sources[line.source].commitment for line in lines]
        if not any(commitments):
            continue
        label = milp.label(lot)
        kept = pulp.lpSum(line.units for line, commitment in zip(lines, commitments, strict=True) if commitment)
        on_order = sum(commitment.units for commitment in commitments if commitment)
        surplus = sum(commitment.surplus for commitment in commitments if commitment)
        # Surplus that only fills a pack goes with its pack.
        surplus = max(0, surplus - max(commitment.offer.pack_size or 1 for commitment in commitments if commitment) + 1)
        keeps_all = milp.integer(f"keeps_all_{label}", 1)
        milp.require(f"kept_{label}", kept >= on_order * keeps_all)
        if is_full_price and not isinstance(milp.costs.part(lot), Service):
            most = _most(milp, lot) + milp.costs.terms(lot).owned
            milp.require(
                f"kept_as_spares_{label}", milp.installed(lot) <= most * (keeps_all + pulp.lpSum(milp.relaxations))
            )
        if surplus:
            milp.require(
                f"surplus_kept_{label}", kept >= milp.to_buy(lot) + surplus - (surplus + _most(milp, lot)) * keeps_all
            )
        for step, (line, commitment) in enumerate(zip(lines, commitments, strict=True)):
            if not commitment:
                milp.require(f"added_{label}_{step}", line.packs <= line.packs.upBound * keeps_all)


def _most(milp: Milp, lot: Lot) -> int:
    """The most units of a lot that can be ordered."""
    return int(sum(line.packs.upBound * line.pack_size for line in milp.orders[lot]))


def keep_approved_quantities(milp: Milp) -> None:
    """Installs and orders every part as approved, where the requirements are those of the approved plan."""
    baseline = milp.costs.quotes.baseline
    if not (baseline and baseline.keeps_quantities):
        return
    for lot, lines in milp.orders.items():
        for line in lines:
            if commitment := milp.costs.terms(lot).sources[line.source].commitment:
                milp.require(f"as_ordered_{line.packs.name}", line.units == commitment.units)
    # A relaxation has fewer parts than the designs that it stands for.
    relaxed = pulp.lpSum(milp.relaxations)
    for number, (part, phase, units) in enumerate(baseline.installed):
        milp.require(f"as_approved_{number}", milp.installed(Lot(part, phase - 1)) >= units * (milp.approved - relaxed))
