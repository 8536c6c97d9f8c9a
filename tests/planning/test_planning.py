import itertools
import time
from pathlib import Path

import pytest

import planner
from planner.inputs.scenario.file import changed
from planner.optimise.problem import SolveOptions
from planner.planning.planning import make_plan
from tests.support import edited, installed, scenario, solve

SCENARIOS = Path(__file__).parents[2] / "scenarios"


@pytest.mark.parametrize("path", sorted(SCENARIOS.glob("*.yaml")), ids=lambda path: path.stem)
@pytest.mark.slow(
    but=["1024-all-networks", "4096-growth", "2048-scheduled", "1024-rail-only", "4608-gb300-cpo", "16384-power-capped"]
)
def test_every_example_is_proven_optimal(path):
    plan = solve(planner.load_scenario(path))
    assert plan.status == "optimal"
    assert plan.solver.gap <= 1e-6
    assert plan.bom.total_price.sum() == pytest.approx(plan.totals.capex, abs=0.01)


def test_a_power_budget_changes_the_design():
    capped = planner.load_scenario(SCENARIOS / "16384-power-capped.yaml")
    within, free = solve(capped), solve(changed(capped, {"limits.network_power": None}))
    assert within.totals.network_power_w <= 1.1e6 < free.totals.network_power_w
    assert within.totals.tco > free.totals.tco


def test_co_packaged_optics_win_their_example():
    assert solve(planner.load_scenario(SCENARIOS / "4608-gb300-cpo.yaml")).design.optics == "co-packaged"


@pytest.mark.slow
def test_one_stage_mixes_media_to_meet_a_power_budget():
    plan = solve(planner.load_scenario(SCENARIOS / "4096-linear-optics.yaml"))
    assert {"linear", "single-mode"} <= {kit.medium for kit in plan.layout.kits if kit.stage == "node_leaf"}
    assert 214_900 < plan.totals.network_power_w <= 215_000


def test_each_objective_is_best_at_its_own_figure():
    plans = {goal: solve(scenario(1024, "dgx-b300", objective=goal)) for goal in ("tco", "capex", "power", "switches")}
    figures = {
        goal: {
            "tco": p.totals.tco,
            "capex": p.totals.capex,
            "power": p.totals.network_power_w,
            "switches": installed(p, "switches"),
        }
        for goal, p in plans.items()
    }
    for goal, plan in plans.items():
        assert plan.solver.objective == pytest.approx(min(each[goal] for each in figures.values()), abs=0.01)
    assert len({tuple(each.values()) for each in figures.values()}) >= 3


@pytest.mark.parametrize("solver", ["highs", "scip"])
def test_equal_switches_are_told_apart_by_a_sourced_price_and_then_by_id(solver):
    wanted = scenario(1024, switches=["fs-n9600-64od", "celestica-ds5000"])
    assert set(solve(wanted, solver=solver).parts.switches) == {"fs-n9600-64od"}
    alike = edited(**{"fs-n9600-64od": {"price_evidence": "estimate"}})
    assert set(solve(wanted, alike, solver).parts.switches) == {"celestica-ds5000"}


def test_a_chassis_of_two_chips_is_two_switches_bought_together():
    leaf = solve(scenario(144, "dgx-b300", switches=["q3200-ra"], objective="switches")).design.switches["leaf"]
    assert (leaf.radix, leaf.count, leaf.chassis) == (36, 8, 4)


def test_legacy_and_announced_parts_compete_only_on_request():
    cheap = edited(**{"th6-davisson": {"price_usd": 100, "availability": "product"}})
    assert "th6-davisson" not in solve(scenario(576, "vr-nvl72"), cheap).parts.switches
    assert "th6-davisson" in solve(scenario(576, "vr-nvl72", include=["announced"]), cheap).parts.switches
    assert solve(scenario(64, "hgx-h100", 200, switches=["qm8700"])).design.nic == "cx6-hdr"


def test_a_blank_price_is_unknown_and_not_free():
    plan = solve(scenario(512, switches=["sn5600", "sn5610"]), edited(sn5610={"price_usd": None}))
    assert set(plan.parts.switches) == {"sn5600"}
    assert "These parts were not considered, as their price or wattage is missing: sn5610." in plan.warnings


def test_discounts_and_currency_reach_the_prices():
    discounts = [{"rate": "5%"}, {"vendor": "nvidia", "category": "switch", "rate": "20%"}]
    finance = {"currency": "EUR", "exchange_rates": {"USD": 0.9}, "discounts": discounts}
    prices = (
        solve(scenario(32, switches=["qm9700"], manager="appliance", finance=finance)).bom.set_index("id").unit_price
    )
    assert prices["qm9700"] == pytest.approx(34555 * 0.9 * 0.8)
    assert prices["ufm-appliance"] == pytest.approx(37954 * 0.9 * 0.95)
    assert prices["install-switch"] == pytest.approx(400 * 0.9)


@pytest.mark.slow
def test_rivals_equal_their_own_solves_and_limits_are_priced():
    wanted = scenario(2048, "hgx-b200", limits={"network_power": 110, "capex": "90M"})
    plan, free = planner.plan(wanted), solve(scenario(2048, "hgx-b200"))
    infiniband = next(alternative for alternative in plan.rivals if alternative.label == "InfiniBand")
    assert infiniband.tco is None
    assert "the least network power is" in infiniband.note
    power, capex, racks = plan.limits
    assert (power.cost, capex.cost) == (pytest.approx(plan.totals.tco - free.totals.tco, abs=0.02), 0)
    assert racks.key == "site.copper_per_rack"

    rivals = {alternative.kind: alternative.tco for alternative in planner.plan(scenario(2048, "hgx-b200")).rivals}
    other_optics = "pluggable" if free.design.optics == "co-packaged" else "co-packaged"
    assert rivals["technology"] == solve(scenario(2048, "hgx-b200", technologies=["infiniband"])).totals.tco
    assert rivals["optics"] == solve(scenario(2048, "hgx-b200", optics=[other_optics])).totals.tco


@pytest.mark.slow
def test_status_bound_and_gap_stay_true_at_any_time_limit(monkeypatch):
    wanted, catalog = scenario(1000, switches=["sn5600", "sn5610"], objective="capex"), planner.load_catalog()
    best, seen = solve(wanted).solver.objective, set()
    for deadline in range(1, 400, 9):
        # A clock that ticks whenever it is read stops the work at a known step.
        monkeypatch.setattr(time, "monotonic", itertools.count().__next__)
        try:
            plan = make_plan(wanted, catalog, SolveOptions(deadline=deadline), with_alternatives=False).plan
        except planner.OutOfTimeError:
            seen.add("none")
            continue
        seen.add(plan.status)
        assert plan.solver.bound <= best + 0.01 <= plan.solver.objective + 0.02
        assert plan.solver.gap == pytest.approx(1 - plan.solver.bound / plan.solver.objective, abs=1e-8)
        assert (plan.status == "optimal") == (plan.solver.gap <= 1e-6)
    assert seen == {"none", "feasible", "optimal"}


def test_a_tiny_spares_rate_still_brings_a_spare():
    plan = solve(scenario(16, finance={"spares": {"cable": "0.001%"}}))
    assert {line.spares for line in plan.lines if line.category == "cable"} == {1}


def test_a_time_limit_that_stops_the_proof_before_its_first_design_still_gives_a_plan(monkeypatch):
    wanted = scenario(2048, switches=["qm9700", "sn5600"])
    best = solve(wanted).totals.tco
    monkeypatch.setattr("planner.optimise.search.Search.next_design", lambda *_, **__: None)
    plan = make_plan(wanted, planner.load_catalog(), SolveOptions(), with_alternatives=False).plan
    assert plan.status == "feasible"
    assert plan.solver.bound <= best <= plan.totals.tco
