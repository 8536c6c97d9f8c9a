"""Splits a problem by the suppliers that get an order, as its bounds see neither fees nor a limit on suppliers."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from planner.costing.cost_model import CostModel
from planner.families.space import spaces_on
from planner.optimise.problem import Problem

# With more suppliers than this, there are too many sets to search one by one.
MOST_SUPPLIERS = 7


def by_supplier_set(problem: Problem) -> Iterator[Problem]:
    """Splits a problem by its sets of suppliers.

    Every plan belongs to one of these, whose bounds know its fees and leave the other suppliers out.
    """
    costs = problem.space.costs
    gated = sorted(costs.market.gated)
    places = costs.market.free_places
    most = len(gated) if places is None else min(len(gated), places)
    free = {name for name in gated if not costs.market.order_terms[name].fees}
    for size in range(most, -1, -1):
        for chosen in map(frozenset, combinations(gated, size)):
            # A supplier without fees costs nothing to allow, so only sets with no room for another one are needed.
            if size == most or free <= chosen:
                own = CostModel(
                    costs.scenario,
                    costs.catalog,
                    costs.quotes,
                    without=frozenset(gated) - chosen,
                    reservations=costs.reservations,
                )
                yield replace(problem, spaces=spaces_on(own), suppliers=chosen)
