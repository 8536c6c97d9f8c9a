import pytest

import planner
from planner.errors import InputError, VerificationError
from planner.inputs.scenario.file import changed
from planner.verifier import verify
from tests.support import OPTICAL, example, link_table, scenario, solve

ROUTES = {"route": {"node_leaf": 10, "leaf_spine": 30}}
QM9700 = {"switches": ["qm9700"], "media": OPTICAL, "manager": False, "site": ROUTES}


def test_latency_and_bandwidth_by_hand():
    plan = solve(scenario(1024, objective="switches", **QM9700))
    given = plan.design.delivered
    # Three switches of 330 ns, and 2 x (10 + 30) m at 5 ns.
    assert given.latency_us == pytest.approx(1.39)
    assert given.bisection_gbps == 512 * 400
    assert given.effective_gbps_per_gpu == pytest.approx(380)
    assert (plan.design.spines, given.gbps_per_gpu_after_spine_failure) == (16, pytest.approx(375))


def test_idle_cost_by_hand():
    workload = {"communication_share": "20%", "gpu_hour_price": 2}
    finance = {"years": 2, "discount_rate": "10%", "utilisation": "50%"}
    pins = {"nodes_per_group": 32, "spines_per_pod": 8, "max_oversubscription": 2}
    plan = solve(scenario(1024, workload=workload, finance=finance, performance={"adaptive": "80%"}, **pins, **QM9700))
    # 400G at 2:1 and 80% is 160G, so 0.2 of a step becomes 0.5, and the GPUs wait 0.5 of 1.3.
    assert plan.design.delivered.effective_gbps_per_gpu == pytest.approx(160)
    assert plan.design.delivered.idle_share == pytest.approx(0.5 / 1.3)
    assert plan.totals.idle_cost == pytest.approx(0.5 / 1.3 * 1024 * 4380 * 2 * (1 / 1.1 + 1 / 1.21), abs=0.01)
    assert plan.solver.objective == pytest.approx(plan.totals.tco, abs=0.01)


def test_in_network_reduction_saves_only_what_the_scenario_says():
    wanted = scenario(512, workload="training", **QM9700)
    plain, reduced = solve(wanted), solve(changed(wanted, {"performance.reduction_saving": "50%"}))
    waiting = 0.15 * (1 - 0.8 * 0.5) / 0.95
    assert reduced.design.delivered.idle_share == pytest.approx(waiting / (0.85 + waiting))
    assert plain.design.delivered.idle_share == pytest.approx(0.15 / 0.95 / (0.85 + 0.15 / 0.95))


@pytest.mark.slow
def test_delivered_and_tco_choose_different_fabrics_and_say_why():
    plan = planner.plan(example("2048-delivered"))
    cheapest = solve(changed(plan.scenario, {"objective": "tco"}))
    assert (plan.design.technology, cheapest.design.technology) == ("infiniband", "ethernet")
    assert plan.solver.objective == pytest.approx(plan.totals.tco + plan.totals.idle_cost, abs=0.02)
    assert plan.solver.objective < cheapest.totals.tco + cheapest.totals.idle_cost
    assert (plan.rivals[0].label, plan.rivals[0].tco) == ("Least TCO", cheapest.totals.tco)
    assert plan.totals.yearly.staffing == 200_000


def test_staffing_can_change_the_technology():
    wanted = scenario(256, "hgx-b200")
    assert solve(wanted).design.technology == "ethernet"
    assert solve(changed(wanted, {"finance.staffing": {"ethernet": "500k"}})).design.technology == "infiniband"


@pytest.mark.slow
def test_the_limits_change_the_design_and_the_verifier_holds_them():
    wanted = scenario(512, "hgx-b200")
    free = solve(wanted)
    for key, limit, field in (
        ("latency", "1500 ns", "latency_us"),
        ("bandwidth_after_spine_failure", "95%", "gbps_per_gpu_after_spine_failure"),
    ):
        limited = solve(changed(wanted, {f"limits.{key}": limit}))
        figures = [getattr(plan.design.delivered, field) for plan in (limited, free)]
        assert figures[0] <= 1.5 < figures[1] if key == "latency" else figures[0] >= 380 > figures[1]
        with pytest.raises(VerificationError, match=f"breaks limits.{key}"):
            verify(free.model_copy(update={"scenario": limited.scenario}))


def test_a_latency_that_cannot_be_met_names_the_least():
    plan = solve(scenario(1024, limits={"latency": 1}, **QM9700))
    assert "The latency limit (limits.latency) is 1 us, but the least latency found is 1.39 us." in plan.reasons


def test_rail_only_has_no_link_between_rails():
    plan = solve(scenario(1024, rail_only=True, **QM9700))
    links = link_table(plan)
    assert (plan.design.planes, plan.design.leaves, plan.design.spines) == (8, 32, 16)
    assert links.groupby("b_device").plane.nunique().max() == 1
    assert links.query("stage == 'node_leaf'").groupby("a_port").plane.nunique().tolist() == [1] * 8
    assert solve(scenario(512, rail_only=True, **QM9700)).design.spines == 0
    assert any(warning.startswith("Rail-only") for warning in plan.warnings)


def test_rail_only_needs_a_scale_up_fabric():
    with pytest.raises(InputError, match="pcie-4gpu has no scale-up fabric"):
        solve(scenario(64, "pcie-4gpu", rail_only=True))


@pytest.mark.parametrize("limit", ["1G", "150%"])
def test_a_bandwidth_is_never_taken_for_a_share(limit):
    with pytest.raises(InputError, match="give up to 100%, or more than 1 Gb/s"):
        changed(scenario(8), {"limits.bandwidth_after_spine_failure": limit})
