"""Shared packs, fees, order discounts and a limit on suppliers, against an exhaustive search of designs and orders."""

import os
from collections import Counter
from contextlib import suppress
from random import Random

import numpy as np
import pytest
from hypothesis.errors import UnsatisfiedAssumption

from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.defaults import resolve
from planner.inputs.scenario.file import changed
from planner.planning.limits import problem_of
from tests.exhaustive import every_bill
from tests.exhaustive_orders import Market, bills_from_the_tree, least_cost
from tests.support import edited, offer, short_lists, solve
from tests.toys import toy_catalog, toy_scenario

TOYS = int(os.environ.get("TOYS", 1))


def small_toy(rng, with_a_network):
    scenario, catalog = toy_scenario(rng), toy_catalog(rng)
    keys = {
        "objective": rng.choice(["tco", "capex"]),
        "cluster.gpus": rng.choice([4, 6] if with_a_network else [4, 6, 8]),
        "fabric.tiers": None,
        "limits.max_tiers": 2,
        "fabric.leaf_placement": "middle-of-group",
        "fabric.manager": False,
        "finance.tax_rate": 0,
        "finance.residual_value": 0,
        "finance.lease": None,
        "purchasing.quoted_only": False,
    }
    if with_a_network:
        keys["networks"] = {"side": {"switches": [rng.choice(sorted(catalog.switches))], "buy_nics": True}}
    singly = {part: {"pack_size": 1} for part in catalog.modules}
    return changed(scenario, keys), edited(catalog, drop=["om4-10m", "os2-14m"], **singly)


def some_market(rng, catalog, plan, shared):
    offers = []
    for part in shared:
        for supplier in rng.sample("XYZ", rng.choice([2, 3, 3])):
            prices = {1: round(catalog.parts[part].price_usd * rng.uniform(0.7, 1.2)) + 1}
            if rng.random() < 0.4:
                prices[rng.randint(2, 9)] = round(prices[1] * 0.8)
            terms = {"pack_size": rng.choice([None, 2, 5]), "stock": rng.choice([None, None, None, rng.randint(1, 9)])}
            offers.append(offer(part, supplier, prices, **terms))
    spend = sum(line.total_price for line in plan.lines if line.id in shared)
    suppliers = {each.supplier for each in offers}
    fees = {name: round(spend * rng.uniform(0.01, 0.2)) + 1 for name in sorted(suppliers) if rng.random() < 0.5}
    discount = (rng.choice([0.1, 0.25]), round(spend * rng.uniform(0.4, 1.2))) if rng.random() < 0.7 else (0, 0)
    return Market(offers, fees, discount if "X" in suppliers else (0, 0), rng.choice([1, 2, 3]))


def with_its_terms(scenario, market):
    terms = {name: {"fees": {"Setting up": fee}} for name, fee in market.fees.items()}
    if market.discount[0]:
        terms.setdefault("X", {})["order_discount"] = dict(zip(("rate", "above"), market.discount, strict=True))
    return changed(scenario, {"purchasing.suppliers": terms, "limits.suppliers": market.most_suppliers})


def checked(seed, with_a_network):
    """What the toy's plan shows, once it is known to be the best."""
    rng = Random(seed)
    scenario, catalog = small_toy(rng, with_a_network)
    if (at_list := solve(scenario, catalog)).status == "infeasible":
        raise UnsatisfiedAssumption
    used = Counter(line.id for line in at_list.lines if line.is_part and line.id not in catalog.services)
    shared = [part for part, _ in used.most_common(1)] + rng.sample(sorted(used), min(2, len(used)))
    shared = list(dict.fromkeys(shared))
    if with_a_network and len(shared) > 2:
        catalog = edited(catalog, **{shared[-1]: {"pack_size": 4}})
    market = some_market(rng, catalog, at_list, shared[:2] if with_a_network else shared)
    scenario = with_its_terms(scenario, market)

    ids, bills = every_bill(scenario, catalog, market.offers)
    others = problem_of(resolve(scenario, catalog), catalog, Quotes(offers=market.offers)).spaces[1:]
    best = least_cost(
        scenario, catalog, ids, [bills, *(bills_from_the_tree(each, ids) for each in others)], shared, market
    )
    plan = solve(scenario, catalog, offers=market.offers)
    with short_lists():
        again = solve(scenario, catalog, "highs", market.offers)
    for each in (plan, again):
        assert each.status == ("optimal" if np.isfinite(best) else "infeasible"), seed
        assert each.status == "infeasible" or each.solver.objective == pytest.approx(best, abs=0.01), seed
    shown = {line.category for line in plan.lines}
    if any(line.is_part and line.ordered % line.pack_size for line in plan.lines):
        shown.add("shared pack")
    if len({order.supplier for order in plan.orders} - {""}) == market.most_suppliers < 3:
        shown.add("limit reached")
    return shown


@pytest.mark.parametrize("with_a_network", [False, True])
def test_the_orders_equal_an_exhaustive_search(with_a_network):
    shown = Counter()
    for seed in range(24 * TOYS):
        with suppress(UnsatisfiedAssumption):
            shown.update(checked(seed, with_a_network))
    assert shown.keys() >= {"fee", "discount", "limit reached", *(["shared pack"] if with_a_network else [])}
    assert shown["switch"] >= 6
