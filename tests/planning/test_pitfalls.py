"""Faults that other planners and real orders have shown, each with its right answer."""

import pytest

import planner
from planner.costing.cost_model import CostModel
from planner.costing.lots import Lot
from tests.support import OPTICAL, counts, edited, fewest_switches, installed, link_table, scenario, solve


def test_rails_are_spread_over_all_leaves():
    links = link_table(fewest_switches(128 * 8, "sn5600")).query("stage == 'node_leaf'")
    assert links.groupby("b_device").size().tolist() == [64] * 16


def test_leaves_are_not_sized_by_total_ports():
    assert fewest_switches(65 * 8, "sn5600").design.leaves == 16


@pytest.mark.parametrize(
    ("nodes", "expected"), [(96, (24, 16, 0)), (150, (40, 30, 0)), (256, (64, 32, 0)), (512, (128, 128, 64))]
)
def test_spines_and_tiers_on_64_port_switches(nodes, expected):
    assert counts(fewest_switches(nodes * 8, "qm9700")) == expected


def test_links_between_switches_have_optics():
    plan = fewest_switches(1024, "qm9700", media=OPTICAL)
    assert installed(plan, "modules", form_factor="OSFP-finned") == 1536
    assert installed(plan, "modules", form_factor="OSFP-flat") == 512
    assert installed(plan, "cables") == 2048


def test_twin_port_modules_round_up_on_each_switch():
    links = link_table(fewest_switches(31 * 8, "qm9700", media=OPTICAL)).query("stage == 'node_leaf'")
    assert len(links[["b_device", "b_cage"]].drop_duplicates()) == 128


@pytest.mark.parametrize(
    ("system", "ports", "modules"), [("dgx-h100", 2, 128), ("gb200-nvl72", 1, 288), ("hgx-h100", 1, 256)]
)
def test_dgx_cages_and_pcie_cards_take_different_modules(system, ports, modules):
    plan = fewest_switches(256, "qm9700", system, media=OPTICAL)
    assert installed(plan, "modules", form_factor="OSFP-flat", connectors=ports) == modules


def test_a_nic_module_never_goes_in_a_switch_however_cheap():
    catalog = edited(**{"mma4z00-ns400": {"price_usd": 1}})
    links = link_table(solve(scenario(256, "hgx-h100", switches=["qm9700"], media=OPTICAL), catalog))
    assert "mma4z00-ns400" in set(links.a_module)
    assert {catalog.modules[module].form_factor for module in links.b_module} == {"OSFP-finned"}


def test_a_splitter_is_one_cable_for_two_links():
    site = {"route": {"node_leaf": 3}}
    plan = fewest_switches(1024, "qm9700", "hgx-h100", site=site)
    assert (
        installed(plan, "cables", legs=2, end_a="OSFP-finned", end_b=plan.parts.nics[plan.design.nic].cage_takes[0])
        == 512
    )


def test_equal_speed_on_other_lanes_takes_no_copper_and_needs_a_gearbox():
    wanted = {"system": "hgx-h100", "site": {"route": {"node_leaf": 2}}, "switches": ["sn5400"]}
    assert solve(scenario(32, media=["dac", "acc", "aec"], **wanted)).status == "infeasible"
    plan = solve(scenario(32, **wanted))
    modules = plan.parts.modules.values()
    assert {module.host_lane_gbps for module in modules} == {50, 100}
    assert {module.optical_lane_gbps for module in modules} == {100}


def test_a_design_with_no_module_that_fits_is_not_offered_and_says_why():
    catalog = planner.load_catalog()
    catalog = edited(drop=[module.id for module in catalog.modules.values() if module.optic == "FR"])
    plan = solve(scenario(4096, "hgx-b200"), catalog)
    assert "micas-bailly" not in plan.parts.switches
    assert "no allowed cable or transceiver joins its LC duplex ports" in plan.not_offered["micas-bailly"]


def test_a_12_m_route_takes_the_15_m_fibre():
    # One node to a rack puts the first node ten racks, or 6 m, from its leaves.
    plan = solve(
        scenario(
            160,
            switches=["qm9700"],
            nodes_per_group=20,
            leaf_placement="middle-of-group",
            site={"rack_power": 15},
            manager=False,
        )
    )
    first = link_table(plan).query("a_device == 'gpu01'")
    assert set(zip(first.route_m, first.length_m, strict=True)) == {(12, 15)}
    assert all(plan.parts.cables[cable].is_fibre for cable in first.cable)


@pytest.mark.parametrize(
    ("gpus", "switch", "keys", "seat"),
    [
        (504, "qm9700", {}, "shared-cage"),
        (496, "qm9700", {"nodes_per_group": 32}, "free-cage"),
        (512, "qm9700", {"spare_leaf_ports": 2}, "free-cage"),
        (576, "q3400-ra", {"system": "dgx-b300"}, "management-port"),
    ],
)
def test_the_remedies_give_the_manager_a_port(gpus, switch, keys, seat):
    plan = fewest_switches(gpus, switch, manager="appliance", **keys)
    assert plan.design.manager_seat == seat
    assert not any("fabric manager" in warning for warning in plan.warnings)
    assert len(link_table(plan).query("stage == 'manager'")) == 2


def test_both_planes_carry_the_same_links():
    plan = fewest_switches(512, "sn5600", "dgx-b300")
    links = link_table(plan).groupby(["plane", "stage"], observed=True).size()
    assert links[1].to_dict() == links[2].to_dict() == {"node_leaf": 512, "leaf_spine": 512}
    assert links.sum() == plan.design.node_leaf_links + plan.design.leaf_spine_links


def test_spares_go_by_kind_of_part_and_never_to_gpu_servers():
    spares = {"transceiver": "5%", "cable": 0, "switch": "5%", "nic": 0}
    plan = fewest_switches(1024, "qm9700", media=OPTICAL, finance={"spares": spares})
    by_part = plan.bom.set_index("id")["spares"]
    assert by_part[by_part > 0].to_dict() == {"qm9700": 2, "mma4z00-ns": 77, "mma4z00-ns-flt": 26}
    assert "dgx-h100" not in by_part


def test_day_one_spend_is_not_discounted():
    catalog = edited(drop=["install-switch"], qm9700={"price_usd": 1000, "base_w": 0})
    costs = CostModel(scenario(8, finance={"years": 5, "discount_rate": "10%", "support_rate": "10%"}), catalog)
    assert costs.plain_total({Lot("qm9700"): 1})[0] == pytest.approx(1379.08, abs=0.005)


def test_orders_are_in_whole_packs():
    # 125 nodes have 1,000 NICs.
    catalog = edited(**{nic: {"pack_size": 24} for nic in planner.load_catalog().nics})
    plan = solve(scenario(1000, "hgx-h100", switches=["sn5600"], finance={"spares": {"nic": "2%"}}), catalog)
    (line,) = (line for line in plan.lines if line.category == "nic")
    assert (line.installed, line.spares, line.ordered) == (1000, 20, 1032)


def test_co_packaged_power_is_set_against_typical_pluggable_power():
    keys = {"system": "gb300-nvl72", "media": ["single-mode"], "tiers": 1}
    pluggable, co_packaged = (fewest_switches(144, switch, **keys).totals for switch in ("q3400-ra", "q3450-ld"))
    assert pluggable.network_power_w - co_packaged.network_power_w == 2900 + 72 * 25 - 3950
    assert pluggable.nameplate_power_w == 7000 + 144 * 17
