"""An extension keeps the hall, the other networks and the prices of the purchase before it."""

from collections import Counter
from functools import cache
from itertools import islice

import pytest
from openpyxl import load_workbook

import planner
from planner.errors import InputError, VerificationError
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.floor import simple_floor
from planner.planning.limits import problem_of
from planner.reporting.content.plan_decision import plan_decision
from planner.reporting.excel.plan_workbook import write_plan_workbook
from planner.verifier import verify
from planner.wiring.inventory import Inventory
from planner.wiring.route_lengths import RouteLengths
from tests.dumps import write_ibnetdiscover
from tests.families.test_extension_search import every_design
from tests.support import link_table, offer, scenario, solve

QM9700 = {"switches": ["qm9700"], "manager": False}
NETWORK_RACKS = ("R02-004", "R02-005", "R03-004", "R03-005")
HALL = {"rows": 4, "racks_per_row": 8, "network_racks": NETWORK_RACKS}


@cache
def first(*networks):
    return solve(scenario(256, site=HALL, networks=list(networks), **QM9700))


@pytest.fixture
def extend(tmp_path):
    def extended(plan, gpus, standing=None, offers=None, **keys):
        path = tmp_path / f"plan-{len(list(tmp_path.iterdir()))}.json"
        path.write_text(plan.to_json())
        asked = scenario(gpus, standing={"files": [str(path)]} | (standing or {}), **QM9700 | keys)
        return solve(asked, offers=offers)

    return extended


def racks_by_device(plan):
    return Inventory(plan).devices["rack"].to_dict()


def racks_of(plan, *roles):
    devices = Inventory(plan).devices
    return set(devices["rack"][devices["role"].isin(roles)])


def said(plan, code):
    return " ".join(finding.message for finding in plan.findings if finding.code == code)


def test_new_racks_take_free_positions_of_the_saved_hall(extend):
    plan = extend(first(), 512)
    old, now = racks_by_device(first()), racks_by_device(plan)
    assert old.items() <= now.items()
    assert {rack for name, rack in now.items() if name not in old}.isdisjoint(old.values())
    assert set(now.values()) <= simple_floor(4, 8, ()).spots_by_name().keys()
    assert racks_of(plan, "node").isdisjoint(NETWORK_RACKS)
    assert racks_of(plan, "spine") <= set(NETWORK_RACKS)


@pytest.mark.parametrize(("name", "encoding"), [("plan.json.2026", "utf-8"), ("last year", "utf-16")])
def test_a_saved_plan_brings_its_hall_and_networks_under_any_name(name, encoding, tmp_path):
    (path := tmp_path / name).write_text(first("management").to_json(), encoding=encoding)
    plan = solve(scenario(320, standing=str(path), **QM9700))
    assert [fabric.design.network for fabric in plan.other_fabrics] == ["management"]
    assert plan.scenario.has_own_hall


def test_an_infeasible_plan_is_named_as_nothing_to_extend(extend):
    with pytest.raises(InputError, match=r"standing: .*plan-0.json is an infeasible plan"):
        extend(solve(scenario(64, limits={"capex": 1}, **QM9700)), 128)


def test_a_later_phase_as_an_extension_asks_which_phase_is_built(extend):
    phases = [{"gpus": 64, "year": 0}, {"gpus": 128, "year": 1}]
    with pytest.raises(InputError, match=r"standing.phase: is required, as .* has 128 GPUs if all its phases"):
        extend(solve(scenario(128, cluster={"phases": phases}, **QM9700)), 128)


def test_parts_that_the_saved_plan_had_left_over_are_pointed_out(extend, tmp_path):
    (path := tmp_path / "approved.json").write_text(first().to_json())
    shrunk = solve(changed(first().scenario, {"cluster.gpus": 192, "baseline": str(path)}))
    surplus = {line.id: line.surplus for line in shrunk.lines if line.is_part and line.surplus}
    assert f"{surplus['qm9700']} x qm9700" in said(extend(shrunk, 256), "surplus-bought-again")
    assert not said(extend(shrunk, 256, purchasing={"owned": surplus}), "surplus-bought-again")
    assert not said(extend(first(), 320), "surplus-bought-again")


def test_cables_are_measured_along_the_trays_of_the_saved_hall(extend):
    plan = extend(first(), 512)
    new = link_table(plan).query("route_m > 0")
    spots = RouteLengths(plan.scenario.site).spots_by_name
    for link in new.drop_duplicates(["a_rack", "b_rack"]).itertuples():
        (row, slot), (far_row, far_slot) = spots[link.a_rack], spots[link.b_rack]
        if row != far_row:
            round_an_end = min(slot + far_slot, 14 - slot - far_slot)
            assert link.route_m == pytest.approx(6 + 0.6 * round_an_end + 3 * abs(row - far_row))
    assert (new["a_rack"].str[:3] != new["b_rack"].str[:3]).any()


def test_a_full_hall_is_infeasible_until_it_is_given_more_rows(extend):
    plan = extend(first(), 1024)
    assert plan.status == "infeasible"
    assert "compute positions and 3 network positions free" in plan.reasons[0]
    assert extend(first(), 1024, site=HALL | {"rows": 7}).status == "optimal"
    with pytest.raises(InputError, match="the saved plan has the rack R0"):
        extend(first(), 512, site={"rows": 1, "racks_per_row": 40})


def test_the_verifier_refuses_a_rack_on_an_occupied_position(extend):
    plan = extend(first(), 512)
    site, rack = plan.scenario.site, plan.layout.racks[0]
    floor = site.positions.model_copy(update={"occupied": (*site.positions.occupied, (rack.row, rack.slot))})
    edited = plan.scenario.model_copy(update={"site": site.model_copy(update={"positions": floor})})
    with pytest.raises(VerificationError, match="in the place of an existing one"):
        verify(plan.model_copy(update={"scenario": edited}))


def test_a_dump_leaves_the_taken_cells_of_a_floor_sheet_alone(tmp_path):
    write_ibnetdiscover(first(), tmp_path / "fabric.txt")
    rows = [["taken"] * 8, ["taken"] * 4 + ["network"] * 2 + ["compute"] * 2, ["compute"] * 8, ["compute"] * 8]
    sheet = [["Row", *"12345678"], *([str(number), *row] for number, row in enumerate(rows, 1))]
    (tmp_path / "floor.csv").write_text("\n".join(map(",".join, sheet)))
    site = {"floor": str(tmp_path / "floor.csv")}
    plan = solve(scenario(512, standing=str(tmp_path / "fabric.txt"), site=site, **QM9700))
    for rack in plan.layout.racks:
        assert rows[rack.row][rack.slot] in ({"network"} if rack.spines else {"compute", "network"})
    assert "sized to an allowance" in said(plan, "new-racks-assumed")


def test_a_hall_without_taken_cells_and_the_other_networks_of_a_cable_list_are_pointed_out(tmp_path):
    link_table(solve(scenario(256, networks=["management"], **QM9700))).to_csv(tmp_path / "links.csv", index=False)
    plan = solve(scenario(320, standing=str(tmp_path / "links.csv"), site=HALL | {"rows": 6}, **QM9700))
    assert "links of management" in said(plan, "standing-assumed")
    assert said(plan, "hall-assumed-empty")


def test_existing_racks_keep_their_names_in_a_new_sheet_that_marks_them_as_taken(extend, tmp_path):
    def sheet(name, taken=()):
        rows = [["Row", *"12345678"]]
        for row in "ABCD":
            names = (f"{row}{slot}" for slot in range(1, 9))
            rows.append([row, *("taken" if name in taken else f"compute {name}" for name in names)])
        (tmp_path / name).write_text("\n".join(map(",".join, rows)))
        return {"floor": str(tmp_path / name)}

    before = solve(scenario(256, site=sheet("first.csv"), networks=["management"], **QM9700))
    old = racks_by_device(before)
    assert all(rack[0] in "ABCD" for rack in old.values())
    plan = extend(before, 384, site=sheet("second.csv", set(old.values())))
    assert old.items() <= racks_by_device(plan).items()
    assert not said(plan, "new-racks-assumed")
    new = link_table(plan).query("a_device not in @old")
    assert new["b_device"].isin(old).any()
    assert (new["route_m"] >= 2).all()


def test_a_phased_plan_is_extended_from_the_phase_that_was_built(extend):
    phases = [{"gpus": 256, "year": 0}, {"gpus": 512, "year": 1}]
    phased = solve(scenario(512, cluster={"phases": phases}, site=HALL, **QM9700))
    plan = extend(phased, 384, {"phase": 1})
    assert plan.design.extension.before.gpus == 256
    assert "All 2 phases" in said(extend(phased, 544), "phases-assumed-built")
    assert len(plan.scenario.site.positions.occupied) == Inventory(phased, 1).devices["rack"].nunique()
    with pytest.raises(InputError, match="has 2 phases"):
        extend(phased, 640, {"phase": 3})


def test_only_the_new_racks_of_switches_are_bought(extend):
    plan = extend(solve(scenario(256, site=HALL | {"buy_racks": True}, **QM9700)), 512)
    bought = Counter()
    for line in plan.lines:
        bought[line.category] += line.ordered
    assert bought["rack"] == sum(not rack.nodes for rack in plan.layout.racks) > 0
    assert bought["pdu"] >= 2 * bought["rack"]


def hosts_of(plan, network):
    links = link_table(plan)
    return links[(links["network"] == network) & (links["stage"] == "node_leaf")]


def test_the_management_network_grows_by_a_port_for_each_new_device(extend):
    before = first("management")
    plan = extend(before, 512)
    old, now = hosts_of(before, "management"), hosts_of(plan, "management")
    kept = ["a_device", "a_port", "b_device", "b_port", "cable_label", "cable"]
    assert len(old[kept].merge(now[kept])) == len(old)
    devices = Inventory(plan).devices
    assert sorted(now["a_device"]) == sorted(devices.index)
    assert set(devices["rack"][devices["role"] == "pdu"]) == racks_of(plan, "node", "leaf", "spine")
    bought = sum(line.installed - line.standing for line in plan.lines if line.id.startswith("cat6"))
    assert bought == len(now) - len(old)


@pytest.mark.parametrize("site", [HALL, {"buy_racks": True}])
def test_other_hosts_can_be_added_with_or_without_a_hall(extend, site):
    before = solve(scenario(128, site=site, networks={"front-end": {"other_hosts": 2}, "management": {}}, **QM9700))
    plan = extend(before, 256, networks={"front-end": {"other_hosts": 4}})
    hosts = Counter(hosts_of(plan, "front-end")["a_device"])
    assert hosts.pop("front-end-border") == 4
    assert set(hosts.values()) == {2}
    assert len(hosts) == 32 + 4


def test_hosts_on_splitters_and_uplinks_in_pairs_are_extended(extend):
    front_end = {"switches": ["fs-n9600-64od"], "other_hosts": 243, "border_uplinks": 0}
    before = solve(scenario(128, "hgx-b200", networks={"front-end": front_end}, **QM9700))
    old = link_table(before).query("network == 'front-end'")
    assert set(old.query("stage == 'leaf_spine'")["cable_label"].value_counts()) == {2}
    plan = extend(before, 256, system="hgx-b200", networks={"front-end": {"other_hosts": 400}})
    now = link_table(plan).query("network == 'front-end'")
    assert set(now["gbps"]) == {200}
    assert set(now.query("stage == 'leaf_spine'")["cable_label"].value_counts()) == {2}
    assert plan.other_fabrics[0].design.blocks[0].filled_nodes > 0
    assert now.query("stage == 'node_leaf'")["cable_label"].nunique() < 0.52 * 2 * (32 + 400)


def test_no_design_in_the_hall_is_below_the_bounds_above_it(extend):
    front_end = {"switches": ["fs-n9600-64od"], "other_hosts": 260}
    networks = {"front-end": front_end, "management": {}}
    before = solve(scenario(64, "hgx-b200", site=HALL, networks=networks, tiers=2, **QM9700))
    plan = extend(before, 128, system="hgx-b200")
    assert plan.status == "optimal", plan.reasons
    for space in problem_of(plan.scenario, planner.load_catalog(), reservations=plan.reservations).spaces:
        designs = list(islice((design for root in space.roots for design in every_design(root)), 60))
        assert designs
        for candidate, bounds in designs:
            assert all((bound <= candidate.least + 1e-3).all() for bound in bounds)


def test_a_network_on_one_full_switch_grows_by_moving_hosts(extend):
    storage = {"switches": ["qm9700"], "speed": 400, "other_hosts": 32}
    before = solve(scenario(256, networks={"storage": storage}, **QM9700))
    plan = extend(before, 512)
    assert plan.other_fabrics[0].design.tiers == 2
    assert "The storage network is one switch" in said(plan, "outage-needed")


def test_a_network_that_is_left_out_keeps_its_racks_and_is_named_in_every_later_plan(extend):
    before = first("management")
    second = extend(before, 384, {"leave_out": ["management"]})
    third = extend(second, 448)
    for plan in (second, third):
        assert not plan.other_fabrics
        assert "management network is not extended" in said(plan, "network-left-out")
        new = {RouteLengths(plan.scenario.site).name_of(rack.row, rack.slot) for rack in plan.layout.racks}
        assert new.isdisjoint(racks_by_device(before).values())


@pytest.mark.parametrize(
    ("standing", "networks", "message"),
    [
        ({}, {"management": {"ports_per_node": 2}}, "was built with 1"),
        ({"leave_out": ["storage"]}, {}, "has no network 'storage'"),
        ({"leave_out": ["management"]}, {"management": {}}, "keep one"),
    ],
)
def test_what_the_existing_networks_rule_out_is_refused(extend, standing, networks, message):
    with pytest.raises(InputError, match=message):
        extend(first("management"), 512, standing, networks=networks)


def with_management_inventory(plan, **changes):
    (fabric,) = plan.other_fabrics
    layout = fabric.layout.model_copy(update={"registry": fabric.layout.registry.model_copy(update=changes)})
    return plan.model_copy(update={"other_fabrics": (fabric.model_copy(update={"layout": layout}),)})


def test_the_verifier_finds_ports_that_an_extension_buys_for_no_device(extend):
    plan = extend(first("management"), 512)
    fewer_pdus = changed(plan.scenario, {"networks.management.pdus_per_node_rack": 1})
    with pytest.raises(VerificationError, match="ports are bought for no device"):
        verify(plan.model_copy(update={"scenario": fewer_pdus}))


def test_the_verifier_finds_a_device_without_its_port_and_a_label_that_is_used_twice(extend):
    plan = extend(first("management"), 512)
    link_inventory = plan.other_fabrics[0].layout.registry
    ports = tuple(
        port._replace(device="nobody") if port.device == "leaf01" else port for port in link_inventory.host_ports
    )
    with pytest.raises(VerificationError, match="do not have their ports: leaf01"):
        verify(with_management_inventory(plan, host_ports=ports))
    links = (link_inventory.put_in[0]._replace(label=plan.layout.registry.kept[0].label), *link_inventory.put_in[1:])
    with pytest.raises(VerificationError, match="two networks have one label"):
        verify(with_management_inventory(plan, put_in=links))


def line_of(plan, part):
    (line,) = (line for line in plan.lines if line.id == part)
    return line


@cache
def quoted():
    return solve(scenario(256, **QM9700), offers=[offer("qm9700", "Acme", 20_000)])


def test_the_price_last_paid_holds_from_purchase_to_purchase_but_is_no_quote(extend):
    second = extend(quoted(), 512)
    for plan in (second, extend(second, 768)):
        line = line_of(plan, "qm9700")
        assert (line.unit_price, line.price_source, line.supplier) == (20_000, "Last paid to Acme", "")
        assert plan.totals.quoted_share == 0
        assert "qm9700" in said(plan, "price-last-paid")


def test_a_new_quote_replaces_the_price_last_paid_and_a_rise_is_pointed_out(extend):
    plan = extend(quoted(), 512, offers=[offer("qm9700", "Acme", 23_000)])
    assert line_of(plan, "qm9700").unit_price == 23_000
    assert "qm9700 from Acme at $23,000, against $20,000" in said(plan, "price-above-last-paid")


def test_the_running_cost_of_what_exists_is_shown_apart(extend):
    before = solve(scenario(400, nodes_per_group=32, media=["multimode"], **QM9700))
    plan = extend(before, 512)
    assert plan.design.extension.links_recabled == 0
    assert plan.totals.existing_power_w == pytest.approx(before.totals.network_power_w)
    assert plan.totals.capex < plan.totals.tco - plan.totals.existing_tco < 1.5 * plan.totals.capex
    with pytest.raises(VerificationError, match="existing_tco is stated as"):
        verify(plan.model_copy(update={"totals": plan.totals.model_copy(update={"existing_tco": 1.0})}))


def test_the_first_page_and_the_workbook_show_what_exists_apart(extend, tmp_path):
    plan = extend(first(), 320)
    assert " is to run what exists." in " ".join(plan_decision(plan).context)
    write_plan_workbook(plan, tmp_path / "plan.xlsx")
    book = load_workbook(tmp_path / "plan.xlsx", data_only=True)
    figures = {row[0]: row[1] for sheet in ("Cost", "Power") for row in book[sheet].values}
    assert figures["Of that, to run what exists"] == plan.totals.existing_tco
    assert figures["Of that, what exists, kW"] == pytest.approx(plan.totals.existing_power_w / 1000)


@pytest.mark.parametrize(("before", "after"), [(48, 56), (48, 128), (128, 192)])
def test_a_redundant_back_end_grows_in_its_hall_with_the_other_networks(extend, before, after):
    built = solve(scenario(before, site=HALL, networks=["front-end", "management"], redundant=True, **QM9700))
    plan = extend(built, after, redundant=True)
    assert (bool(built.design.leaf_leaf_links), bool(plan.design.leaf_leaf_links)) == (before == 48, after == 56)
    assert plan.design.redundant
    assert [fabric.design.network for fabric in plan.other_fabrics] == ["front-end", "management"]
    now = racks_by_device(plan)
    assert racks_by_device(built).items() <= now.items()
    assert set(filter(None, now.values())) <= simple_floor(4, 8, ()).spots_by_name().keys()


def test_the_first_plan_names_another_network_that_grows_only_with_an_outage(extend):
    storage = {"switches": ["qm9700"], "speed": 400, "ports_per_node": 2, "redundancy": 1}
    built = solve(scenario(256, networks={"storage": storage}, **QM9700))
    assert "storage network can grow only with an outage" in said(built, "grows-with-outage")
    assert "storage network is one switch" in said(extend(built, 264), "outage-needed")
    assert not said(first("management"), "grows-with-outage")
