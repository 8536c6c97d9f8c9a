"""A change to an approved toy plan, against a search of every design with its own arithmetic."""

import os
from collections import Counter
from contextlib import suppress
from random import Random

import numpy as np
import pytest
from hypothesis.errors import UnsatisfiedAssumption

from planner.inputs.scenario.file import changed
from tests.exhaustive import every_bill, figures_of, spares_for
from tests.optimise.test_order_terms import small_toy
from tests.support import edited, offer, ordered, short_lists, solve

TOYS = int(os.environ.get("TOYS", 1))


def least_change(scenario, catalog, approved, prices):
    """The least of the objective over the designs of approved parts. All parts come singly, at one price."""
    on_order = ordered(approved)
    old_prices = {line.id: line.unit_price for line in approved.lines}
    # An owned cable is tried at any length that reaches, as an approved one is.
    searched = changed(scenario, {"purchasing.owned": dict.fromkeys(on_order.keys() & catalog.cables.keys(), 1)})
    ids, bills = every_bill(searched, catalog, [offer(part, "X", price) for part, price in prices.items()])
    families = {catalog.cables[part].family for part in on_order if part in catalog.cables}
    barred = [part for part in (*catalog.switches, *catalog.modules) if part not in on_order]
    barred += sorted(catalog.nics.keys() - on_order.keys()) if catalog.nics.keys() & on_order.keys() else []
    barred += [cable.id for cable in catalog.cables.values() if cable.family not in families]
    bills = bills[~bills[:, [ids.index(part) for part in barred]].any(axis=1)]

    def with_spares(part, needed):
        """At the full price, no unit of hardware that is still in use is cancelled."""
        keeps_all = scenario.purchasing.cancellation == 1 and part not in catalog.services
        return np.maximum(needed, on_order[part] * (needed > 0) * keeps_all)

    def paid(part, needed):
        needed = with_spares(part.id, needed)
        kept = np.minimum(needed, on_order[part.id])
        return kept * old_prices.get(part.id, 0) + (needed - kept) * prices[part.id]

    costs = figures_of(scenario, catalog, ids, bills, paid)[scenario.objective]
    for part, units in on_order.items():
        installed = bills[:, ids.index(part)]
        dropped = np.maximum(0, units - with_spares(part, installed + spares_for(scenario, catalog, part, installed)))
        costs = costs + dropped * old_prices[part] * scenario.purchasing.cancellation
    return costs.min(initial=np.inf)


def checked(seed, path):
    rng = Random(seed)
    scenario, catalog = small_toy(rng, with_a_network=False)
    catalog = edited(catalog, **{part: {"pack_size": 1} for part in catalog.parts})
    first = {part.id: round(part.price_usd * rng.uniform(0.8, 1.2)) + 1 for part in catalog.parts.values()}
    approved = solve(scenario, catalog, offers=[offer(part, "X", price) for part, price in first.items()])
    if approved.status == "infeasible":
        raise UnsatisfiedAssumption
    path.write_text(approved.to_json())
    gpus = rng.choice([count for count in (4, 6, 8, 10) if count != scenario.cluster.gpus])
    keys = {"cluster.gpus": gpus, "purchasing.cancellation": rng.choice([0, 0.3, 1])}
    scenario = changed(scenario, keys)
    prices = {part: round(price * rng.uniform(0.5, 2)) + 1 for part, price in first.items()}
    best = least_change(scenario, catalog, approved, prices)

    offers = [offer(part, "X", price) for part, price in prices.items()]
    offers += [offer(part, "Loser", 1) for part in prices]
    # A budget that the best plan just meets tries the bounds on capex.
    budget = best + 0.1 if scenario.objective == "capex" and np.isfinite(best) else None
    scenario = changed(scenario, {"baseline": str(path), "limits.capex": budget})
    plan = solve(scenario, catalog, offers=offers)
    with short_lists():
        again = solve(scenario, catalog, "highs", offers)
    for each in (plan, again):
        is_as_approved = each.status == "optimal" and not each.quotes.baseline.reopened
        assert is_as_approved == np.isfinite(best), seed
        if is_as_approved:
            assert getattr(each.totals, scenario.objective) == pytest.approx(best, abs=0.05), seed
    if not np.isfinite(best):
        return "departs"
    return "cancels" if any(line.cancels for line in plan.lines) else "adds"


def test_a_change_is_the_best_of_every_design_on_the_approved_parts(tmp_path):
    endings = Counter()
    for seed in range(14 * TOYS):
        with suppress(UnsatisfiedAssumption):
            endings[checked(seed, tmp_path / f"{seed}.json")] += 1
    assert endings["cancels"], endings
    assert endings["adds"], endings
