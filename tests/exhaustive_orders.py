"""Tries every set of suppliers and every split of every order, with no solver and its own arithmetic.

Only a few parts are quoted, at whole prices, and only supplier X has a discount. There is no tax.
"""

from itertools import combinations, product
from math import ceil, inf
from typing import NamedTuple

import numpy as np
from hypothesis.errors import UnsatisfiedAssumption

from planner.costing.lots import Lot
from planner.optimise.problem import Problem
from planner.optimise.search import Search
from tests.exhaustive import figures_of, paid_for, spares_for, upkeep_of

_MOST_DESIGNS, _MOST_BILLS = 80, 3000


class Market(NamedTuple):
    offers: list
    fees: dict
    # X's rate, and the net value from which it holds.
    discount: tuple
    most_suppliers: int


def bills_from_the_tree(space, ids):
    """Every design of another network with every way to cable it, as rows like those of ``every_bill``."""
    bills = set()
    for number, design in enumerate(Search(Problem((space,))).dives()):
        runs = [range(len(run.menu.cablings)) for run in design.classes for _ in range(run.count_of_runs)]
        classes = [at for at, run in enumerate(design.classes) for _ in range(run.count_of_runs)]
        if number > _MOST_DESIGNS or len(bills) + np.prod([float(len(each)) for each in runs]) > _MOST_BILLS:
            raise UnsatisfiedAssumption
        for choice in product(*runs):
            counts = [{} for _ in design.classes]
            for at, cabling in zip(classes, choice, strict=True):
                counts[at][cabling] = counts[at].get(cabling, 0) + 1
            installed = space.costs.with_services(design.installed(counts))
            bills.add(tuple(installed[Lot(part)] for part in ids))
    return np.array(sorted(bills)).reshape(-1, len(ids))


def least_cost(scenario, catalog, ids, bills_by_fabric, shared, market):
    """The least of the objective. ``shared`` are the parts that are quoted or come in packs."""
    best = {(0,) * len(shared): 0.0}
    for bills in bills_by_fabric:
        own = _by_needs(scenario, catalog, ids, bills, shared)
        together = {}
        for (needs, cost), (more, extra) in product(best.items(), own.items()):
            key = tuple(np.add(needs, more).tolist())
            together[key] = min(together.get(key, inf), cost + extra)
        best = together
    weights = [1 + upkeep_of(scenario, catalog, part) * (scenario.objective == "tco") for part in shared]
    least, parts = inf, [catalog.parts[part] for part in shared]
    for needs, cost in sorted(best.items(), key=lambda item: item[1]):
        if cost < least:
            least = min(least, cost + _best_purchase(parts, needs, weights, market))
    return least


def _by_needs(scenario, catalog, ids, bills, shared):
    """For each need of the shared parts, the least that all else costs."""
    figures = figures_of(
        scenario, catalog, ids, bills, lambda part, units: units * part.price_usd * (part.id not in shared)
    )
    columns = [bills[:, ids.index(part)] for part in shared]
    needs = [units + spares_for(scenario, catalog, part, units) for part, units in zip(shared, columns, strict=True)]
    least = {}
    for key, cost in zip(map(tuple, np.transpose(needs).tolist()), figures[scenario.objective], strict=True):
        least[key] = min(least.get(key, inf), cost)
    return least


def _best_purchase(parts, needs, weights, market):
    rate, above = market.discount
    suppliers, least = sorted({offer.supplier for offer in market.offers}), inf
    for chosen in (each for size in range(market.most_suppliers + 1) for each in combinations(suppliers, size)):
        # By the net value of X's order, the least cost so far.
        costs = {0: 0.0}
        for part, needed, weight in zip(parts, needs, weights, strict=True):
            splits, after = _splits(part, needed, chosen, market) if needed else {0: 0}, {}
            for (value, cost), (to_x, to_others) in product(costs.items(), splits.items()):
                after[value + to_x] = min(after.get(value + to_x, inf), cost + weight * (to_x + to_others))
            costs = after
        fees = sum(market.fees.get(supplier, 0) for supplier in chosen)
        for value, cost in costs.items():
            net_value = value + market.fees.get("X", 0) if value else 0
            least = min(least, cost + fees - (rate * net_value if net_value >= above else 0))
    return least


def _splits(part, needed, chosen, market):
    """By what X is paid, the least that the others are paid for the rest."""
    offers = [offer for offer in market.offers if offer.part == part.id]
    if not offers:
        return {0: ceil(needed / part.pack_size) * part.pack_size * part.price_usd}
    most = max(needed, *(offer.breaks[-1][0] for offer in offers)) + 6
    by_others = {0: 0}
    for offer in (offer for offer in offers if offer.supplier in chosen and offer.supplier != "X"):
        after = {}
        for (have, cost), units in product(by_others.items(), range(most)):
            key = min(needed, have + units)
            after[key] = min(after.get(key, inf), cost + paid_for(offer, part, units))
        by_others = after
    from_x = next((offer for offer in offers if offer.supplier == "X" and "X" in chosen), None)
    # Enough to reach the threshold on this part alone.
    sizes = range(most + ceil(market.discount[1] / min(price for _, price in from_x.breaks))) if from_x else [0]
    splits = {}
    for units in sizes:
        to_x = paid_for(from_x, part, units) if units else 0
        rest = min((cost for have, cost in by_others.items() if have + units >= needed), default=inf)
        if to_x < inf and rest < splits.get(to_x, inf):
            splits[to_x] = rest
    return splits
