"""Seeded properties on small random catalogs. Every plan made here has also passed the verifier."""

import os
from contextlib import suppress
from itertools import islice
from random import Random
from unittest import mock

import numpy as np
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from hypothesis.errors import UnsatisfiedAssumption

from planner.accounting.accounts import account_of
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.defaults import resolve
from planner.inputs.scenario.file import changed
from planner.optimise import proof
from planner.optimise.milp import solver
from planner.optimise.milp.formulation import formulate
from planner.optimise.milp.variables import CandidateSet, Contender
from planner.optimise.problem import Problem
from planner.optimise.search import Search
from planner.optimise.shortlist import RelaxedList
from planner.planning.limits import problem_of
from tests.exhaustive import every_plan, on_quotes
from tests.support import edited, offer, short_lists, solve
from tests.toys import toy_catalog, toy_offers, toy_scenario, with_a_hall, with_buyers_choices, with_uneven_power

# TOYS=10 searches ten times as many.
TOYS = int(os.environ.get("TOYS", 1))
RELAXED_TOYS = 10 * TOYS
# Quoted and unquoted parts compete in one search.
ALL_PARTS = {"purchasing.quoted_only": False}
seeds = st.integers(0, 10**9)


def toy(seed):
    rng = Random(seed)
    return rng, toy_scenario(rng), toy_catalog(rng)


def value(plan):
    """What was minimised, which leaves a lease out."""
    if plan.status == "infeasible":
        return np.inf
    lease = account_of(plan).tco - account_of(plan).as_if_bought().tco
    return plan.solver.objective - (lease if plan.scenario.objective in ("tco", "delivered") else 0)


def solve_twice(*arguments, **keys):
    """The length of the proof's lists must not change the plan."""
    plan = solve(*arguments, **keys)
    with short_lists():
        again = solve(*arguments, **keys)
    assert (again.status, again.fabrics, again.lines) == (plan.status, plan.fabrics, plan.lines)
    return plan


def assert_matches(plan, figures, allowed):
    if not allowed.any():
        assert plan.status == "infeasible"
        return
    objective = figures[plan.scenario.objective]
    best = objective[allowed].min()
    assert plan.status == "optimal"
    assert value(plan) == pytest.approx(best, abs=0.01)
    level = allowed & (objective <= best + 0.005)
    cheapest = level & (figures["tco"] <= figures["tco"][level].min() + 0.005)
    assert np.abs((figures["tco"] + figures["lease"])[cheapest] - plan.totals.tco).min() <= 0.02


@settings(max_examples=10 * TOYS)
@given(seeds)
def test_the_milp_equals_an_exhaustive_search_with_and_without_budgets(seed):
    rng, scenario, catalog = toy(seed)
    figures = every_plan(scenario, catalog)
    free = solve_twice(scenario, catalog)
    assert_matches(free, figures, figures["tco"] >= 0)
    if free.status == "infeasible":
        return
    least, used = figures["power"].min(), free.totals.network_power_w
    for watts in (least - 1, least, round(least + rng.random() * (used - least))):
        tight = changed(scenario, {"limits.network_power": watts / 1000})
        assert_matches(solve_twice(tight, catalog), figures, figures["power"] <= watts)
    capex = round(figures["capex"].min() * rng.uniform(1, 1.3))
    both = changed(tight, {"limits.capex": capex})
    assert_matches(solve_twice(both, catalog), figures, (figures["power"] <= watts) & (figures["capex"] <= capex))


@settings(max_examples=40 * TOYS)
@given(seeds)
def test_support_managers_redundancy_and_nics_equal_an_exhaustive_search(seed):
    scenario, catalog = with_buyers_choices(*toy(seed))
    figures, plan = every_plan(scenario, catalog), solve(scenario, catalog)
    assert_matches(plan, figures, figures["tco"] >= 0)
    if plan.status == "infeasible":
        wider = changed(scenario, {"fabric.include": "unconfirmed"})
        figures = every_plan(wider, catalog)
        assert_matches(solve(wider, catalog), figures, figures["tco"] >= 0)
        assert any("With fabric.include: [unconfirmed]" in each for each in plan.reasons) == bool(figures["tco"].size)


def test_halls_racks_trunks_and_planes_equal_an_exhaustive_search():
    seen = set()
    for seed in (*range(24 * TOYS), 128):
        scenario, catalog = with_a_hall(*toy(seed))
        with suppress(UnsatisfiedAssumption):
            figures, plan = every_plan(scenario, catalog), solve(scenario, catalog)
            assert_matches(plan, figures, figures["tco"] >= 0)
            seen |= {line.category for line in plan.lines}
            seen |= {plan.design.planes, scenario.site.is_own_hall and "walls"} if plan.design else set()
    assert seen >= {"walls", "trunk", "shuffle", "rack", 2, 4}


@pytest.mark.parametrize("seed", [4, 147, 186])
def test_racks_left_part_empty_for_copper_equal_an_exhaustive_search(seed):
    rng, scenario, catalog = toy(seed)
    # Narrow racks keep the toys' short copper within reach.
    racks = {"site.copper_per_rack": rng.choice([4, 6, 10]), "site.rack_width": 0.2}
    design = {"objective": "tco", "fabric.tiers": 2, "fabric.leaf_placement": "beside-spines"}
    scenario = changed(scenario, racks | design)
    figures, plan = every_plan(scenario, catalog), solve_twice(scenario, catalog)
    assert_matches(plan, figures, figures["tco"] >= 0)
    with mock.patch("planner.families.clos.tree.next_emptier", return_value=None):
        assert value(solve(scenario, catalog)) > value(plan) + 0.01


def test_halls_with_uneven_power_equal_an_exhaustive_search(tmp_path):
    statuses = []
    for seed in range(10 * TOYS):
        scenario, catalog = with_uneven_power(*toy(seed), tmp_path / f"{seed}.csv")
        with suppress(UnsatisfiedAssumption):
            figures, plan = every_plan(scenario, catalog), solve(scenario, catalog)
            assert_matches(plan, figures, figures["tco"] >= 0)
            statuses.append(plan.status)
    assert statuses.count("optimal") >= 4


@pytest.mark.slow
def test_the_toys_reach_every_tier_count_and_a_binding_budget():
    plans = [solve(*toy(seed)[1:]) for seed in range(40)]
    assert {plan.design.tiers for plan in plans if plan.design} == {1, 2, 3}
    frugal = [
        solve(changed(plan.scenario, {"objective": "power"}), toy(seed)[2])
        for seed, plan in enumerate(plans)
        if plan.design
    ]
    assert any(
        one.totals.network_power_w < other.totals.network_power_w
        for one, other in zip(frugal, filter(lambda plan: plan.design, plans), strict=True)
    )


@settings(max_examples=16 * TOYS)
@given(seeds)
def test_highs_and_scip_give_the_same_plan(seed):
    rng, scenario, catalog = toy(seed)
    if (free := solve(scenario, catalog)).totals and rng.random() < 0.5:
        scenario = changed(scenario, {"limits.network_power": round(free.totals.network_power_w * 0.93) / 1000})
    highs, scip = (solve(scenario, catalog, name) for name in ("highs", "scip"))
    assert (highs.status, highs.design, highs.lines, highs.layout) == (
        scip.status,
        scip.design,
        scip.lines,
        scip.layout,
    )


@settings(max_examples=16 * TOYS)
@given(seeds)
def test_loosening_a_limit_never_costs_more(seed):
    rng, scenario, catalog = toy(seed)
    scenario = changed(
        scenario, {"limits.network_power": rng.uniform(0.2, 1.5), "limits.max_tiers": rng.choice([2, 3])}
    )
    before = value(solve(scenario, catalog))
    looser = {
        "limits.network_power": scenario.limits.network_power * 1.2,
        "limits.max_tiers": 3,
        "fabric.max_oversubscription": 3,
        "fabric.rail_optimized": False,
        "fabric.mix_vendors": True,
        "fabric.min_spines": 1,
    }
    for key in rng.sample(sorted(looser), 2):
        assert value(solve(changed(scenario, {key: looser[key]}), catalog)) <= before + 0.01


@settings(max_examples=16 * TOYS)
@given(seeds)
@example(612522)  # with a port free for the appliance, the cheaper software must still be allowed
@pytest.mark.slow
def test_adding_a_switch_a_module_or_a_cable_family_never_costs_more(seed):
    rng, scenario, catalog = toy(seed)
    with_all = value(solve(scenario, catalog))
    family = rng.choice(list(catalog.cables.values())).family
    cables = [cable.id for cable in catalog.cables.values() if cable.family == family]
    for missing in ([rng.choice(sorted(catalog.switches))], [rng.choice(sorted(catalog.modules))], cables):
        assert with_all <= value(solve(scenario, edited(catalog, drop=missing))) + 0.01


@settings(max_examples=10 * TOYS)
@given(seeds)
@example(28914)  # a quote makes a longer cable the cheaper one
@example(646612)  # an incremental break lies within the first pack
def test_the_award_equals_an_exhaustive_search_of_designs_and_splits(seed):
    rng, scenario, catalog = toy(seed)
    scenario = changed(scenario, ALL_PARTS)
    offers, owned, twice = toy_offers(rng, catalog), {}, []
    if rng.random() < 0.4:
        owned = {part: rng.randint(1, 9) for part in rng.sample(sorted(catalog.parts), 5)}
        scenario = changed(scenario, {"purchasing.owned": owned, "finance.support_rate": 0, "finance.failure_rate": 0})
    if rng.random() < 0.25:
        twice, scenario = catalog.nics, changed(scenario, {"limits.second_source": ["nic"]})
        offers += [offer(nic, name, rng.randint(50, 300)) for nic in twice for name in "V"]
    figures = every_plan(
        changed(scenario, {"limits.second_source": []}), catalog, on_quotes(offers, owned, twice), offers
    )
    can_be_bought = np.isfinite(figures["tco"])
    free = solve_twice(scenario, catalog, offers=offers)
    assert_matches(free, figures, can_be_bought)
    assert solve(scenario, catalog, "highs", offers).lines == free.lines
    if free.totals:
        watts = round(rng.uniform(figures["power"].min(), free.totals.network_power_w))
        capex = round(figures["capex"].min() * rng.uniform(1, 1.3))
        tight = changed(scenario, {"limits.network_power": watts / 1000, "limits.capex": capex})
        within = (figures["power"] <= watts) & (figures["capex"] <= capex)
        assert_matches(solve_twice(tight, catalog, offers=offers), figures, can_be_bought & within)


def test_a_plan_on_quotes_is_the_best_that_they_supply_whole_or_else_the_best_of_all():
    supplied = []
    for seed in range(10 * TOYS):
        rng, scenario, catalog = toy(seed)
        scenario = changed(
            scenario, {"fabric.tiers": None, "limits.max_tiers": 2, "fabric.leaf_placement": "middle-of-group"}
        )
        offers = [
            offer(key, "X", part.price_usd * 1.2 + 1) for key, part in catalog.parts.items() if rng.random() < 0.7
        ]
        with suppress(UnsatisfiedAssumption):
            figures = every_plan(
                changed(scenario, {"purchasing.quoted_only": True}), catalog, on_quotes(offers), offers
            )
            supplied.append(bool(figures["tco"].size))
            figures = figures if supplied[-1] else every_plan(scenario, catalog, on_quotes(offers), offers)
            assert_matches(solve(scenario, catalog, offers=offers), figures, figures["tco"] >= 0)
    assert set(supplied) == {True, False}


def _with_extras(rng, scenario, catalog):
    """Features that the exhaustive search does not know, alone and together."""
    gpus, keys = scenario.cluster.gpus, {"objective": "tco", "fabric.tiers": rng.choice([1, 2, 2, 3])} | ALL_PARTS
    extras = rng.sample(["share", "delivered", "phases", "sites", "network"], rng.choice([1, 1, 2]))
    if "share" in extras:
        keys["limits.supplier_share"] = rng.choice([0.3, 0.4, 0.6])
    if "delivered" in extras:
        keys |= {
            "objective": "delivered",
            "workload.gpu_hour_price": rng.choice([0.01, 0.1]),
            "fabric.max_oversubscription": 3,
        }
    if "phases" in extras:
        phases = [{"gpus": rng.randint(1, gpus - 1), "year": 0}, {"gpus": gpus, "year": rng.randint(0, 4)}]
        keys |= {"cluster.phases": phases, "cluster.move_cables": True}
    elif "sites" in extras:
        keys |= {"sites": [{"name": "A"}, {"name": "B"}], "scale_across": {"distance": 12, "bandwidth_per_gpu": 10}}
    if "network" in extras:
        keys["networks"] = ["side"]
    return resolve(changed(scenario, keys), catalog), toy_offers(
        rng, catalog
    ) if "share" in extras or rng.random() < 0.3 else []


@settings(max_examples=16 * TOYS)
@given(seeds)
@example(726)  # SCIP's default cuts lose this optimum
@example(853)
@pytest.mark.slow
def test_pruning_equals_one_milp_over_every_design(seed):
    rng, scenario, catalog = toy(seed)
    scenario, offers = _with_extras(rng, scenario, catalog)
    problem = problem_of(scenario, catalog, Quotes(offers=offers))
    columns = [list(map(Contender.whole, islice(Search(Problem((space,))).dives(), 60))) for space in problem.spaces]
    assume(all(columns) and sum(map(len, columns)) < 60)
    for _ in ("with no budget", "with a power budget"):
        whole = solver.solve(
            formulate(list(map(CandidateSet, columns)), problem_of(scenario, catalog, Quotes(offers=offers))).problem,
            "highs",
        )
        with short_lists():
            plan = solve(scenario, catalog, "highs", offers)
        by_scip = solve(scenario, catalog, "scip", offers)
        assert value(plan) == value(by_scip) == pytest.approx(whole.bound, abs=0.02)
        if plan.totals:
            scenario = changed(scenario, {"limits.network_power": round(plan.totals.network_power_w * 0.92) / 1000})


def test_short_lists_set_batches_aside():
    def first_designs_of_each_batch(seed):
        with short_lists(), mock.patch.object(proof, "formulate", wraps=formulate) as spy:
            rng, scenario, catalog = toy(seed)
            solve(scenario, catalog, offers=toy_offers(rng, catalog))
        return {call.args[0][0].contenders[0].candidate for call in spy.call_args_list}

    assert sum(len(first_designs_of_each_batch(seed)) > 2 for seed in range(8)) >= 2


@pytest.mark.slow
def test_sketches_give_the_optimum_of_one_milp_over_every_design():
    compared = 0
    with mock.patch.object(RelaxedList, "look_into", autospec=True, side_effect=RelaxedList.look_into) as spy:
        for seed in range(RELAXED_TOYS):
            rng, scenario, catalog = toy(seed)
            gpus, keys = (
                scenario.cluster.gpus,
                {"fabric.tiers": 2, "fabric.leaf_placement": "middle-of-group"} | ALL_PARTS,
            )
            keys["networks"] = {"side": {"switches": [rng.choice(sorted(catalog.switches))]}}
            if rng.random() < 0.5:
                phases = [{"gpus": rng.randint(1, gpus - 1), "year": 0}, {"gpus": gpus, "year": rng.randint(0, 2)}]
                keys |= {"cluster.phases": phases, "cluster.move_cables": True}
            scenario, offers = resolve(changed(scenario, keys), catalog), toy_offers(rng, catalog)
            problem = problem_of(scenario, catalog, Quotes(offers=offers))
            designs = [list(islice(Search(Problem((space,))).dives(), 250)) for space in problem.spaces]
            if all(0 < len(own) < 250 for own in designs):
                whole = formulate([CandidateSet(list(map(Contender.whole, own))) for own in designs], problem)
                best, compared = solver.solve(whole.problem, "highs").bound, compared + 1
                assert value(solve_twice(scenario, catalog, offers=offers)) == pytest.approx(best, abs=0.02), seed
    assert compared > RELAXED_TOYS / 4
    assert spy.call_count
