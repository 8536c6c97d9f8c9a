import pytest

import planner
from planner.inputs.scenario.file import changed
from planner.studies.break_even import optics_break_evens, technology_break_evens
from planner.studies.frontier import frontier
from planner.studies.runner import Runner
from planner.studies.sensitivity import sensitivity
from planner.studies.sweep import sweep
from tests.support import scenario, solve

RUNNER = Runner(planner.load_catalog())
BOTH_OPTICS = scenario(1152, "gb300-nvl72", switches=["q3400-ra", "q3450-ld"])


@pytest.mark.parametrize(
    ("base", "index", "key"),
    [
        ({}, 0, "finance.price_factors.transceiver"),
        ({}, 1, "finance.electricity_price"),
    ],
)
@pytest.mark.slow
def test_the_winner_flips_at_the_break_even_of_co_packaged_optics(base, index, key):
    # With a first spare of each model, a mix of both optics wins in between.
    wanted = changed(BOTH_OPTICS, base | {"finance.spares.switch": 0})
    found = list(optics_break_evens(wanted, RUNNER))[index]
    below, above = (solve(changed(wanted, {key: found.value * step})).design.optics for step in (0.999, 1.001))
    assert (below, above) == ("pluggable", "co-packaged")
    assert "win above" in found.sentence


@pytest.mark.slow
def test_the_infiniband_discount_matches_ethernet_when_both_are_solved_again():
    wanted = scenario(512, switches=["qm9700", "sn5610"])
    (found,) = technology_break_evens(wanted, RUNNER)
    ethernet = solve(changed(wanted, {"fabric.technologies": ["ethernet"]}))
    infiniband = solve(
        changed(wanted, {"fabric.technologies": ["infiniband"], "finance.discounts": [{"rate": found.value}]})
    )
    assert found.label == "InfiniBand discount"
    assert 0.01 < found.value < 0.9
    assert infiniband.totals.tco == pytest.approx(ethernet.totals.tco, abs=1.5)


def test_a_side_with_no_plan_has_no_break_even_and_says_why():
    (found,) = optics_break_evens(scenario(256, switches=["qm9700"]), RUNNER)
    assert found.value is None
    assert found.sentence.startswith("All co-packaged has no proven plan")


@pytest.mark.slow
def test_the_tornado_solves_again_and_so_finds_the_flips():
    found = sensitivity(BOTH_OPTICS, RUNNER)
    swings = {swing.factor: swing.cases for swing in found.swings}
    dear_optics = solve(changed(BOTH_OPTICS, {"finance.price_factors.transceiver": 1.4}))
    assert swings["Transceiver prices"][1].tco == dear_optics.totals.tco
    assert swings["Transceiver prices"][1].design == dear_optics.design.choice != found.plan.design.choice
    assert {case.design for case in swings["Cable prices"]} == {found.plan.design.choice}


def test_the_frontier_runs_from_the_cheapest_plan_to_the_least_power():
    wanted = scenario(4096, "gb300-nvl72", limits={"network_power": 1})
    points, free = frontier(wanted, 5, RUNNER).points, changed(wanted, {"limits.network_power": None})
    costs, watts = [point.tco for point in points], [point.network_power_w for point in points]
    assert len(points) >= 3
    assert costs == sorted(set(costs)) and watts == sorted(set(watts), reverse=True)
    assert costs[0] == solve(free).totals.tco
    assert watts[-1] == solve(changed(free, {"objective": "power"})).totals.network_power_w


def test_a_failed_point_does_not_lose_the_others():
    wanted = scenario(64, switches=["qm9700"], limits={"network_power": 10})
    found = sweep(
        wanted, {"cluster.gpus": ["32", "lots", "4096"], "finance.unit_prices.qm9700": ["1000", "2000"]}, RUNNER
    )
    assert [point.status for _, point in found.points] == ["optimal", "failed", "infeasible"] * 2
    assert found.points[3][0] == ("32", "2000")
    assert found.points[3][1].capex - found.points[0][1].capex == 1000
    assert "'lots' is not a number" in found.points[1][1].note
