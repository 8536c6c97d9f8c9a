"""A fault planted in a hall, a rack, a trunk or a shuffle must not pass."""

from functools import cache

import pytest

from planner.errors import VerificationError
from planner.planning import sharing_a_hall
from planner.verifier import verify
from planner.wiring.named_fabric import NamedFabric
from tests.support import example, scenario, solve
from tests.verifier.test_verifier import one_more, planted

SITE, PLANT = ("scenario", "site"), ("layout", "plant", 0)
WANTED = {
    "trunks": example("1024-own-hall"),
    "copper": scenario(512, switches=["qm9700"], leaf_placement="beside-spines"),
    "shuffles": scenario(512, "dgx-b300", switches=["sn5600"], planes=4),
    "networks": scenario(128, switches=["qm9700"], networks=["storage"], site={"rows": 2, "racks_per_row": 12}),
}


@cache
def sound(name):
    return solve(WANTED[name])


def each_row(**changes):
    return lambda table: {key: row | changes for key, row in table.items()}


@pytest.mark.parametrize(
    ("name", "path", "change", "expected"),
    [
        ("trunks", ("layout", "racks", 0, 0), 7, "outside the hall"),
        ("trunks", (*SITE, "positions", "kinds", 1), lambda row: row.replace("C", "T"), "not meant for the rack"),
        ("trunks", (*SITE, "positions", "kinds", 1), lambda row: row.replace("N", "C"), "not meant for the rack"),
        ("trunks", (*SITE, "positions", "kw", 1, 1), 12, "B-002 draws"),
        ("trunks", (*SITE, "positions", "crossings"), [[0], [13], [0]], "trunk.* too short"),
        ("trunks", (*SITE, "switches_per_rack"), 3, "switches"),
        ("trunks", (*SITE, "cable_management"), 45, r"holds \d+U"),
        ("trunks", (*SITE, "spare_fibres"), 0.6, "legs of trunk"),
        ("trunks", (*SITE, "trunk_fibres"), 144, "does not have the 144 fibres"),
        ("trunks", (*SITE, "cabling", "node_leaf"), "structured", "without a trunk"),
        ("trunks", (*SITE, "buy_racks"), False, "but the wiring has"),
        ("trunks", (*PLANT, "trunks"), lambda trunks: trunks[1:], "legs of trunk"),
        ("trunks", (*PLANT, "trunks", 0, 5), one_more, "legs of trunk"),
        ("trunks", (*PLANT, "housings"), lambda housings: housings[1:], "than slots for them"),
        ("trunks", ("parts", "fittings", "panel-12xmpo", "connector"), "LC", "does not mate"),
        ("trunks", ("parts", "fittings", "pdu-415v-60a", "kva"), 5, "but the wiring has"),
        ("trunks", ("parts", "modules"), each_row(reach_m=12), "that its optics reach"),
        ("copper", (*SITE, "copper_per_rack"), 8, "copper cables"),
        ("shuffles", ("parts", "fittings", "shuffle-cassette-2x2", "loss_db"), 3.5, "a channel loses"),
        ("shuffles", ("parts", "fittings", "shuffle-cassette-2x2", "ways"), 4, "shuffle|wired"),
        ("shuffles", (*PLANT, "housings"), [], "than slots for them"),
        ("shuffles", ("layout", "plant"), [], "cage|cable"),
        ("networks", ("other_fabrics", 0, "layout", "racks", -1, 0), 5, "outside the hall"),
        ("networks", (*SITE, "tray_height"), 20, "Storage: .* too short"),
    ],
    ids=lambda value: ".".join(map(str, value)) if isinstance(value, tuple) else "",
)
def test_a_planted_fault_is_found(name, path, change, expected):
    with pytest.raises(VerificationError, match=expected):
        verify(planted(sound(name), path, change))


def test_two_networks_in_one_position_are_found():
    taken = sound("networks").layout.racks[0]
    moved = planted(
        sound("networks"), ("other_fabrics", 0, "layout", "racks", -1), lambda rack: [*taken[:2], *rack[2:]]
    )
    with pytest.raises(VerificationError, match="two networks are in one place"):
        verify(moved)


def test_cables_that_were_sized_by_a_wrong_measure_are_found(monkeypatch):
    measure = sharing_a_hall._host_routes
    monkeypatch.setattr(sharing_a_hall, "_host_routes", lambda *arguments: measure(*arguments).clip(max=1.0))
    with pytest.raises(VerificationError, match=r"Storage: .* too short"):
        solve(WANTED["networks"])


def test_a_cable_list_with_wrong_routes_is_found(monkeypatch):
    plan = sound("networks")
    measured = NamedFabric.links.func
    monkeypatch.setattr(NamedFabric, "links", property(lambda fabric: measured(fabric).assign(route_m=1.0)))
    with pytest.raises(VerificationError, match="Storage: the cable list has a route that is not the one"):
        verify(plan)
