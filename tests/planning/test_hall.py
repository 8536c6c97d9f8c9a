"""The buyer's own hall, and racks that can be built."""

import re
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
import pytest

import planner
from planner.hall.interface import spot_at
from planner.hall.trays import Trays
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.floor import Floor
from planner.inputs.scenario.schema import Site
from planner.results.views import fabric_views
from planner.wiring.networks import wire
from planner.wiring.rack_loads import rack_loads
from planner.wiring.route_lengths import RouteLengths
from tests.support import example, link_table, ordered, scenario, solve


def in_hall(rows, slots, network=(), gpus=1024, site=None, **keys):
    hall = {"rows": rows, "racks_per_row": slots, "network_racks": network} | (site or {})
    return scenario(gpus, switches=["qm9700"], manager=False, site=hall, **keys)


def loads_of(plan):
    return rack_loads(wire(fabric_views(plan)[0]))


def codes(plan):
    return {finding.code for finding in plan.findings}


@cache
def hall_b():
    return solve(example("1024-own-hall"))


def test_a_narrow_hall_and_a_square_one_need_different_cables_and_hold_every_device():
    narrow, square = solve(in_hall(1, 48)), solve(in_hall(4, 12))
    assert ordered(narrow) != ordered(square)
    assert link_table(narrow)["route_m"].max() != link_table(square)["route_m"].max()
    for plan, rows, slots in ((narrow, 1, 48), (square, 4, 12)):
        inside = {f"R{row + 1:02}-{slot + 1:03}" for row in range(rows) for slot in range(slots)}
        assert {*link_table(plan)["a_rack"], *link_table(plan)["b_rack"]} <= inside


def test_a_cable_changes_row_only_where_a_tray_crosses():
    facing = np.array([[0], [10]]), np.array([[1], [10]])
    for crossings, along in (((), 12), (((10,),), 0), (((8,),), 2.4)):
        site = Site(positions=Floor(kinds=("C" * 30,) * 2, crossings=crossings))
        assert RouteLengths(site).between(*facing) == pytest.approx([2.5 + 3 + along + 2.5 + 1])


@pytest.mark.parametrize("seed", range(12))
def test_the_search_and_the_verifier_measure_any_floor_alike(seed):
    rng = Random(seed)
    rows, slots = rng.randint(1, 6), rng.randint(2, 9)
    kinds = tuple("".join(rng.choices("CCCNBT-", k=slots)) for _ in range(rows))
    crossings = tuple(tuple(sorted(rng.sample(range(slots), rng.randint(1, 2)))) for _ in range(rows - 1))
    site = Site(positions=(floor := Floor(kinds=kinds, crossings=crossings)), rack_width=0.7, row_pitch=2.3)
    spots = np.array([*floor.spots("C"), *floor.spots("N")]).T
    one, other = np.repeat(spots, spots.shape[1], axis=1), np.tile(spots, spots.shape[1])
    assert Trays(floor, site).between(spot_at(*one), spot_at(*other)) == pytest.approx(
        RouteLengths(site).between(one, other)
    )


def test_racks_keep_the_names_the_uses_and_the_power_of_the_floor_sheet():
    links, loads = link_table(hall_b()), loads_of(hall_b())
    assert set(links["b_rack"][links["stage"] == "leaf_spine"]) <= {f"{row}-01{slot}" for row in "BC" for slot in "012"}
    assert not {*links["a_rack"], *links["b_rack"]} & {"A-010", "A-011", "D-010", "D-013"}
    assert (loads["watts"][loads["slot"] > 11] <= 22_000).all()


def test_the_report_draws_the_hall_with_its_names_as_text(cli, tmp_path):
    (tmp_path / "hall.csv").write_text('Row,1,2,3\nA,compute,compute,compute "<i>9"\nB,compute,blocked,taken\n')
    assert (
        cli("plan", "--gpus", 32, "--set", "site.floor=hall.csv", "--set", "fabric.switches=sn5610", "--out", "o")[0]
        == 0
    )
    page = (tmp_path / "o" / "report.html").read_text()
    assert all(words in page for words in (">&lt;i&gt;9<", ">B<", ">001<", ">Blocked<"))
    assert "<i>9" not in page


def test_a_saved_plan_needs_its_floor_sheet_no_more(cli, tmp_path):
    saved = hall_b().model_copy(update={"scenario": changed(hall_b().scenario, {"site.floor": "gone.csv"})})
    (tmp_path / "plan.json").write_text(saved.to_json())
    assert cli("export", "plan.json", "--format", "links", "--out", "links.csv")[0] == 0
    assert "B-001" in (tmp_path / "links.csv").read_text()


def test_a_hall_too_small_for_the_nodes_says_the_racks_and_kilowatts_that_it_lacks():
    plan = solve(in_hall(2, 14))
    assert plan.status == "infeasible"
    # 28 racks hold 112 of 128 nodes, which draw 10.2 kW each.
    assert "It lacks 4 racks and 163.2 kW" in plan.reasons[0]


def test_the_network_racks_that_a_hall_lacks_are_enough_and_no_fewer_are():
    def with_network_racks(count):
        racks = [f"R02-{slot + 1}" for slot in range(count)]
        return solve(in_hall(4, 14, racks, site={"switches_per_rack": 4}, max_oversubscription=1))

    assert "It lacks 3 network racks" in with_network_racks(1).reasons[0]
    assert [with_network_racks(count).status for count in (3, 4)] == ["infeasible", "optimal"]


def test_the_other_networks_stand_in_the_hall_and_their_cables_are_measured():
    plan = solve(in_hall(3, 10, ["R02-005", "R02-006", "R02-007"], gpus=256, networks=["storage", "management"]))
    links = link_table(plan)
    assert {*links["a_rack"], *links["b_rack"]} <= RouteLengths(plan.scenario.site).spots_by_name.keys()
    assert links[(links["network"] == "storage") & (links["stage"] == "node_leaf")]["route_m"].nunique() > 2
    assert (links["route_m"] <= links["length_m"]).all()
    assert "routes-are-allowances" not in codes(plan)


@pytest.mark.parametrize(
    ("key", "column", "most"), [("switches_per_rack", "chassis", 5), ("copper_per_rack", "copper", 40)]
)
def test_a_limit_on_racks_holds_and_has_a_price(key, column, most):
    loose = {"switches_per_rack": 48, "copper_per_rack": 5000}
    free, held = (
        solve(scenario(1024, switches=["qm9700"], leaf_placement="beside-spines", site=site))
        for site in (loose, loose | {key: most})
    )
    assert loads_of(free)[column].max() > most >= loads_of(held)[column].max()
    assert held.totals.tco > free.totals.tco


def test_no_default_plan_crowds_a_rack():
    loads = loads_of(plan := solve(scenario(1024)))
    assert (loads["chassis"].max() <= 16, loads["copper"].max() <= 171) == (True, True)
    assert "racks-crowded" not in codes(plan)


def test_a_usual_limit_holds_and_the_refusal_names_the_value_that_gives_a_plan():
    routes = {"node_leaf": 1, "leaf_spine": 1}
    wanted = scenario(1024, "hgx-h100", switches=["qm9700"], media=["dac"], manager=False, site={"route": routes})
    wanted = changed(wanted, {"fabric.tiers": 2, "fabric.nodes_per_group": 32, "fabric.spines_per_pod": 16})
    # Emptier racks would have room for all the copper, so the hall has too few positions for them.
    assert solve(wanted).status == "optimal"
    hall = {"site.rows": 4, "site.racks_per_row": 12, "site.network_racks": ["R02-005", "R02-006", "R02-007"]}
    wanted = changed(wanted, hall)
    refused = solve(wanted)
    settings = dict(re.findall(r"(site\.\w+): (\d+)", refused.reasons[-1]))
    allowed = solve(changed(wanted, settings))
    assert "site.copper_per_rack" in settings
    assert refused.status == "infeasible"
    assert f"a TCO of ${allowed.totals.tco:,.0f}" in refused.reasons[-1]


def test_an_own_hall_is_refused_with_several_sites():
    sites = {"sites": [{"name": "A"}, {"name": "B"}], "scale_across": {"distance": 400, "bandwidth_per_gpu": 20}}
    with pytest.raises((ValueError, planner.InputError), match="sites"):
        solve(in_hall(9, 20, **sites))


def test_another_network_grows_in_the_hall():
    phases = [{"gpus": 64, "year": 0}, {"gpus": 128, "year": 1}]
    assert solve(in_hall(4, 12, gpus=128, cluster={"phases": phases}, networks=["management"])).status == "optimal"


def test_too_few_network_positions_are_priced():
    wanted = changed(in_hall(4, 12, ["R01-001"], 512, {"switches_per_rack": 2}), {"fabric.switches": []})
    plan, free = planner.plan(wanted), solve(changed(wanted, {"site.network_racks": []}))
    assert [alternative.tco for alternative in plan.rivals if alternative.kind == "hall"] == [
        pytest.approx(free.totals.tco)
    ]
    assert free.totals.tco < plan.totals.tco


@pytest.mark.slow
def test_the_bom_of_a_plan_in_a_hall_passes_its_audit_with_nothing_left_over(cli):
    path = Path(__file__).parents[2] / "scenarios" / "1024-own-hall.yaml"
    assert cli("plan", path, "--set", "fabric.switches=sn5610", "--out", "own")[0] == 0
    audit = planner.audit("own/bom.csv", planner.load_scenario(path))
    assert audit.verdict == "buildable"
    assert not [each.message for each in audit.findings if "pdu" in each.message.lower() or "trunk" in each.message]


def test_an_infeasible_plan_states_the_limits_on_racks_that_held():
    site = solve(scenario(64, switches=["qm9700"], limits={"capex": 1}, site={"copper_per_rack": 85})).scenario.site
    assert (site.copper_per_rack, site.switches_per_rack) == (85, 16)
