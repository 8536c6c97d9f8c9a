"""Several sites, each in its own hall."""

import json

import pytest

import planner
from planner.errors import InputError, VerificationError
from planner.inputs.scenario.file import changed
from planner.planning.saved import load_verified
from planner.reporting.pictures.floor_plan import floor_plan
from planner.results.views import fabric_views
from planner.verifier import verify
from tests.support import link_table, scenario, solve

ACROSS = {"distance": 400, "bandwidth_per_gpu": 25}
QM9700 = {"switches": ["qm9700"], "media": ["multimode", "single-mode"]}
NORTH = {"name": "North", "gpus": 128, "rows": 2, "racks_per_row": 8, "network_racks": [f"R02-00{n}" for n in "345678"]}
SOUTH = {"name": "South", "gpus": 256, "rows": 1, "racks_per_row": 24}
FLOOR = "Row,1,2,3,4,5,6\nA,compute,blocked,compute,compute,compute,compute\nB,compute,network,network,network,taken,compute\n"


def two_sites(north=NORTH, south=SOUTH, **keys):
    return scenario(north["gpus"] + south["gpus"], sites=[north, south], scale_across=ACROSS, **QM9700, **keys)


def spots(fabric):
    return [(rack.row, rack.slot) for rack in fabric.layout.racks if rack.row >= 0]


@pytest.fixture(scope="module")
def whole():
    return solve(two_sites(networks=["front-end", "management"]))


def test_every_rack_has_a_position_of_its_own_sites_hall(whole):
    assert whole.status == "optimal"
    for site in (NORTH, SOUTH):
        taken = [spot for fabric in whole.fabrics if fabric.design.site == site["name"] for spot in spots(fabric)]
        assert len(set(taken)) == len(taken)
        assert all(0 <= row < site["rows"] and 0 <= slot < site["racks_per_row"] for row, slot in taken)
    assert all(rack.row == 1 and rack.slot >= 2 for rack in whole.fabrics[0].layout.racks if rack.spines)
    rooms = whole.reservations["front-end"].site_rooms
    assert rooms.keys() == {"North", "South"} and rooms["North"] != rooms["South"]


def test_the_plan_is_saved_with_its_halls(whole, tmp_path):
    (path := tmp_path / "plan.json").write_text(whole.to_json())
    saved = load_verified(path)
    assert saved.reservations == whole.reservations and link_table(saved).equals(link_table(whole))


def test_an_extension_never_drops_the_halls_of_the_sites(whole, tmp_path):
    (path := tmp_path / "plan.json").write_text(whole.to_json())
    plan = solve(scenario(288, sites=[{"name": "South", "gpus": 288}], standing=str(path), **QM9700))
    assert [room.positions.slots for room in plan.scenario.rooms.values()] == [8, 24]
    old, new = (
        {spot for each in built.fabrics if each.design.site == "South" for spot in spots(each)}
        for built in (whole, plan)
    )
    assert new and new.isdisjoint(old) and all(row == 0 and slot < 24 for row, slot in new)


def test_a_floor_plan_shows_only_the_racks_of_its_site(whole):
    north, *others = fabric_views(whole)
    own = [view for view in others if view.design.site == "North"]
    assert floor_plan(north, others).svg() == floor_plan(north, own).svg() != floor_plan(north).svg()


def with_a_rack_at(plan, name, row, slot):
    number = [fabric.design.name for fabric in plan.other_fabrics].index(name)
    fabrics = list(plan.other_fabrics)
    layout = fabrics[number].layout
    at = next(index for index, rack in enumerate(layout.racks) if rack.row >= 0)
    racks = (*layout.racks[:at], layout.racks[at]._replace(row=row, slot=slot), *layout.racks[at + 1 :])
    fabrics[number] = fabrics[number].model_copy(update={"layout": layout.model_copy(update={"racks": racks})})
    return plan.model_copy(update={"other_fabrics": tuple(fabrics)})


def test_the_verifier_holds_each_site_to_its_own_hall(whole):
    front_end = next(
        each.design.name for each in whole.fabrics if (each.design.site, each.design.network) == ("South", "front-end")
    )
    faults = {
        # The other site's hall has this position.
        "is outside the hall": (1, 0),
        "South: the racks of two networks are in one place": spots(whole.fabrics[1])[0],
    }
    for fault, spot in faults.items():
        with pytest.raises(VerificationError, match=fault):
            verify(with_a_rack_at(whole, front_end, *spot))


def test_the_verifier_finds_the_one_site_whose_hall_has_shrunk(whole):
    sites = [NORTH, SOUTH | {"racks_per_row": 4}]
    with pytest.raises(VerificationError, match=r"South: .* outside the hall") as raised:
        verify(whole.model_copy(update={"scenario": changed(whole.scenario, {"sites": sites})}))
    assert "North" not in str(raised.value)


def test_a_site_without_a_hall_gets_one_that_is_made_to_fit():
    plan = solve(two_sites(south={"name": "South", "gpus": 128}, networks=["front-end"]))
    assert plan.reservations["front-end"].site_rooms.keys() == {"North"}
    assert any("other networks at South are sized to allowances" in finding.message for finding in plan.findings)


def test_a_hall_that_is_too_small_is_named_with_what_it_lacks():
    plan = solve(two_sites(south=SOUTH | {"racks_per_row": 6}))
    assert plan.status == "infeasible"
    assert "that of South" in plan.reasons[0] and "lacks 2 racks" in plan.reasons[0]
    assert "North" not in " ".join(plan.reasons)


@pytest.mark.slow
def test_a_hall_without_room_for_the_switches_is_told_how_many_racks_it_needs():
    plan = solve(two_sites(south=SOUTH | {"racks_per_row": 8}, site={"rack_power": 41}))
    assert "that of South" in plan.reasons[0] and "for the switches" in plan.reasons[0]


def test_a_sites_floor_sheet_is_found_beside_the_scenario_and_names_its_racks(tmp_path):
    (tmp_path / "north.csv").write_text(FLOOR)
    sites = [{"name": "North", "gpus": 128, "floor": "north.csv"}, SOUTH]
    values = {"cluster": {"system": "dgx-h100"}, "sites": sites, "scale_across": ACROSS, "fabric": QM9700}
    (path := tmp_path / "two.yaml").write_text(json.dumps(values))
    plan = solve(planner.load_scenario(path))
    assert not {(0, 1), (1, 4)} & set(spots(plan.fabrics[0]))
    racks = set(link_table(plan)["a_rack"])
    assert {rack[:8] for rack in racks} == {"north-A-", "north-B-", "south-R0"}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"sites": [NORTH | {"floor": "north.csv"}, SOUTH]}, "give one or the other"),
        ({"sites": [NORTH | {"rows": 1}, SOUTH]}, "R02-003"),
        ({"sites": [NORTH, {"name": "South", "gpus": 256, "rows": 2}]}, "needs both rows and racks_per_row"),
        ({"site.rows": 2, "site.racks_per_row": 9}, "give each of them its own rows or floor"),
        (
            {"sites": [NORTH, {"name": "South", "gpus": 256}], "fabric.leaf_placement": "network-racks"},
            "for each of the sites",
        ),
    ],
)
def test_bad_halls_are_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        changed(two_sites(), changes)
