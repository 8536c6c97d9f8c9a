import os
import random
from unittest import mock

import pytest

import planner
from planner.costing.metrics import Metric
from planner.errors import InputError, OutOfTimeError, VerificationError
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.file import changed
from planner.optimise.problem import SolveOptions
from planner.optimise.search import Search
from planner.planning.sizing.extensions import ExtensionSizeRange
from planner.planning.sizing.largest import Largest, largest
from planner.planning.sizing.size import make_sized_plan
from planner.planning.sizing.size_range import SizeRange
from planner.planning.sizing.trial import Trial
from planner.verifier import verify
from tests.support import edited, scenario, solve
from tests.toys import toy_catalog, toy_offers, toy_scenario, with_a_hall, with_buyers_choices

MOST_NODES = 9
SEEDS = 24 * int(os.environ.get("TOYS", "1"))
ONE_SWITCH = {"switches": ["qm9700"], "media": ["multimode"], "limits": {"max_tiers": 2}}


def toy(seed):
    """With nodes so cheap and frugal that the network decides. Also gives its offers."""
    rng = random.Random(seed)
    catalog, asked, offers = toy_catalog(rng), toy_scenario(rng), []
    asked = changed(asked, {"fabric.tiers": None, "limits.max_tiers": rng.choice([2, 3])})
    if seed % 4 == 1:
        asked, catalog = with_buyers_choices(rng, asked, catalog)
    elif seed % 4 == 2:
        asked, catalog = with_a_hall(rng, asked, catalog)
    elif seed % 8 == 3:
        offers = toy_offers(rng, catalog)
    elif seed % 8 == 7:
        asked = changed(asked, {"networks": ["side"]})
    return asked, edited(catalog, toy={"price_usd": 3000, "max_kw": 0.3}), offers


def sized(asked, catalog=None, offers=(), beside=(), with_alternatives=False):
    catalog = catalog or planner.load_catalog()
    return make_sized_plan(
        asked, catalog, SolveOptions(), beside, with_alternatives=with_alternatives, quotes=Quotes(offers=offers)
    )


def every_size(asked, catalog, offers, most):
    """The sizes that have a plan, by GPUs."""
    system = catalog.systems["toy"]
    step = system.gpus_per_node * system.nodes_per_unit
    plans = {n: solve(changed(asked, {"cluster.gpus": n}), catalog, offers=offers) for n in range(step, most + 1, step)}
    return {gpus: plan for gpus, plan in plans.items() if plan.status == "optimal"}


def codes(plan):
    return {finding.code for finding in plan.findings}


def binding(plan):
    return [limit.key for limit in plan.sizing.limits if limit.binds]


@pytest.mark.slow(but=["0", "1"])
@pytest.mark.parametrize("seed", range(SEEDS))
def test_size_equals_a_search_over_every_size(seed):
    asked, catalog, offers = toy(seed)
    rng = random.Random(-seed)
    limits = {"limits.cluster_capex": 3000 * MOST_NODES, "limits.site_power": 0.3 * MOST_NODES * asked.finance.pue}
    limits = {key: limits[key] * rng.uniform(0.7, 1.5) for key in rng.sample(sorted(limits), rng.choice([1, 2]))}
    limits |= rng.choice(
        [{}, {}, {"limits.network_power": rng.uniform(0.2, 1)}, {"limits.capex": rng.randint(2, 12) * 1000}]
    )
    asked, system = changed(asked, limits), catalog.systems["toy"]
    plans = every_size(asked, catalog, offers, int(1.5 * MOST_NODES) * system.gpus_per_node * system.nodes_per_unit)
    plan = sized(asked, catalog, offers)
    assert (plan.sizing.gpus if plan.sizing else 0) == max(plans, default=0)
    assert plan.status == ("optimal" if plans else "infeasible")
    assert not plans or plan.totals == plans[max(plans)].totals


def test_a_larger_size_fits_where_a_smaller_one_fails():
    """A last group of 32 nodes leaves the appliance no port, and one more node starts a group that has many."""
    asked = scenario(8 * 65, objective="capex", manager="appliance", nodes_per_group=32, **ONE_SWITCH)
    asked = changed(asked, {"limits.capex": solve(asked).totals.capex + 0.01})
    fits = {nodes: solve(changed(asked, {"cluster.gpus": 8 * nodes})).status == "optimal" for nodes in range(63, 67)}
    assert fits == {63: True, 64: False, 65: True, 66: False}
    assert sized(asked).sizing.gpus == 8 * 65


def assert_outlines_hold(size_range, sizes):
    for metric in (Metric.CAPEX, Metric.POWER):
        below = [0.0] * len(size_range.problem(1).spaces)
        for units in sizes:
            problem = size_range.problem(units)
            for index, roots in enumerate(size_range.outlines(units)):
                below[index] = max(below[index], min((root.bound[metric] for root in roots), default=float("inf")))
                design = Search(type(problem)((problem.spaces[index],), metric)).next_design()
                assert design is None or below[index] <= design.candidate.least[metric] + 0.01


@pytest.mark.slow(but=["0", "2"])
@pytest.mark.parametrize("seed", [seed for seed in range(2 * SEEDS) if seed % 8 != 3])
def test_outlines_hold_for_every_larger_toy(seed):
    asked, catalog, _ = toy(seed)
    assert_outlines_hold(SizeRange(asked, catalog, Quotes()), range(1, 13))


@pytest.mark.slow
@pytest.mark.parametrize(
    "asked",
    [
        scenario(8, "hgx-b200", networks=["storage", "management"]),
        scenario(8, "dgx-h100", support="reference"),
        scenario(8, "gb300-nvl72", max_oversubscription=2),
    ],
    ids=["networks", "reference", "racks"],
)
def test_outlines_hold_on_the_full_catalog(asked):
    assert_outlines_hold(SizeRange(asked, planner.load_catalog(), Quotes()), [2, 3, 8, 9, 17, 32, 33, 65, 128, 257])


@pytest.mark.parametrize(
    ("key", "limit"), [("site_power", 300), ("cluster_capex", 8e6), ("network_power", 12), ("capex", 900_000)]
)
def test_each_limit_binds_in_turn_and_the_next_node_needs_what_is_said(key, limit):
    loose = {"limits.site_power": 900, "limits.cluster_capex": 30e6}
    asked = changed(scenario(8, **ONE_SWITCH), loose | {f"limits.{key}": limit})
    plan = sized(asked)
    (tight,) = (each for each in plan.sizing.limits if each.binds)
    assert (tight.key, plan.status) == (f"limits.{key}", "optimal")
    assert all(each.left == pytest.approx(each.limit - each.used) for each in plan.sizing.limits)
    needs = tight.next_needs / (1000 if tight.unit == "watts" else 1)
    more = changed(asked, {"cluster.gpus": plan.sizing.gpus + 8, tight.key: needs + 0.001})
    assert solve(more).status == "optimal"
    assert tight.used <= tight.limit < tight.next_needs


def test_the_hall_binds():
    plan = sized(scenario(8, site={"rows": 2, "racks_per_row": 3}, **ONE_SWITCH))
    assert binding(plan) == ["site.rows"] and "lacks" in plan.sizing.obstacles[0]
    assert plan.sizing.limits[0].limit == 6 and plan.sizing.gpus < plan.sizing.ceiling_gpus


@pytest.mark.slow
def test_the_limit_on_tiers_binds():
    plan = sized(scenario(8, **ONE_SWITCH | {"limits": {"max_tiers": 1}, "manager": False}))
    assert plan.sizing.gpus == 64 and "limits.max_tiers" in " ".join(plan.sizing.obstacles)


@pytest.mark.slow
def test_other_networks_and_systems_equal_sizing_each_by_itself():
    asked = scenario(8, "hgx-b200", limits={"site_power": 1000})
    sizing = sized(asked, beside=["gb200-nvl72"], with_alternatives=True).sizing
    others = {each.label: each.gpus for each in sizing.networks}
    for label, change in {
        "All pluggable": {"fabric.optics": "pluggable"},
        "All co-packaged": {"fabric.optics": "co-packaged"},
        "InfiniBand": {"fabric.technologies": "infiniband"},
    }.items():
        assert others[label] == sized(changed(asked, change)).sizing.gpus
    assert others["The least-power network"] == sizing.gpus
    free = changed(asked, {"limits.site_power": None})
    watts = [
        solve(changed(free, {"cluster.gpus": others["The least-TCO network"] + more})).totals.site_power_w
        for more in (0, 8)
    ]
    assert watts[0] <= 1e6 < watts[1]
    racks = sized(changed(asked, {"cluster.system": "gb200-nvl72"})).sizing
    assert [each.gpus for each in sizing.systems] == [sizing.gpus, racks.gpus] and racks.unit == "rack"


def test_a_size_that_time_left_open_is_not_called_optimal():
    asked = changed(scenario(8, **ONE_SWITCH), {"limits.site_power": 300})
    best, fits = sized(asked).sizing.gpus, Trial.fits
    with mock.patch.object(
        Trial,
        "fits",
        lambda trial, units, solve_options: None if units * 8 == best else fits(trial, units, solve_options),
    ):
        plan = sized(asked)
    assert (plan.status, plan.sizing.proven, plan.sizing.gpus, plan.sizing.bound_gpus) == (
        "feasible",
        False,
        best - 8,
        best,
    )
    assert "size-not-proven" in codes(plan) and not binding(plan)


def test_no_time_proves_nothing():
    asked = changed(scenario(8, **ONE_SWITCH), {"limits.site_power": 300})
    size_range = SizeRange(asked, planner.load_catalog(), Quotes())
    assert largest(Trial(size_range), 20, SolveOptions(deadline=0)) == Largest(0, 20)
    with pytest.raises(OutOfTimeError):
        planner.size(asked, time_limit=1e-6)


def test_a_plan_keeps_to_the_clusters_budget():
    asked = scenario(128, **ONE_SWITCH)
    least = solve(changed(asked, {"objective": "capex"}))
    capex = least.totals.cluster_capex
    assert solve(changed(asked, {"limits.cluster_capex": capex + 1})).totals.cluster_capex <= capex + 1
    short = changed(asked, {"limits.cluster_capex": capex - 1})
    assert "limits.cluster_capex" in solve(short).reasons[0]
    with pytest.raises(VerificationError, match=r"limits\.cluster_capex"):
        verify(least.model_copy(update={"scenario": least.scenario.model_copy(update={"limits": short.limits})}))


@pytest.mark.slow
def test_the_budget_of_an_extension_counts_only_new_systems(tmp_path):
    (tmp_path / "plan.json").write_text(solve(scenario(256, **ONE_SWITCH)).to_json())
    asked = scenario(512, objective="capex", standing=str(tmp_path / "plan.json"), **ONE_SWITCH)
    capex = solve(asked).totals.cluster_capex
    statuses = [solve(changed(asked, {"limits.cluster_capex": capex + more})).status for more in (1, -1)]
    assert statuses == ["optimal", "infeasible"]


def test_another_network_on_a_full_switch_grows_as_far_as_two_tiers_have_ports(tmp_path):
    storage = {"switches": ["qm9700"], "technologies": ["infiniband"], "speed": 400, "redundancy": 1, "other_hosts": 16}
    first = solve(scenario(128, networks={"storage": storage}, manager=False, **ONE_SWITCH))
    (path := tmp_path / "plan.json").write_text(first.to_json())
    asked = changed(scenario(8, standing=str(path), manager=False, **ONE_SWITCH), {"limits.site_power": 5000})
    sizes = ExtensionSizeRange(asked, planner.load_catalog(), Quotes())
    assert 0 < sizes.most < sizes.ceiling
    assert [solve(sizes.asked(units)).status for units in (1, sizes.most + 1)] == ["optimal", "infeasible"]


def test_a_budget_needs_the_systems_price():
    catalog = edited(**{"dgx-h100": dict.fromkeys(["price_usd", "price_low_usd", "price_high_usd"])})
    with pytest.raises(InputError, match="dgx-h100 has no price"):
        planner.size(scenario(8), catalog, budget="10M")
