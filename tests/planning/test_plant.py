"""Trunks, panels, shuffles and planes, against counts that were worked out or published elsewhere."""

from collections import Counter
from functools import cache

import pytest

import planner
from planner.inputs.scenario.file import changed
from planner.reporting.exports.installers import label_sheet, pull_list
from planner.wiring.inventory import Inventory
from tests.support import counts, edited, fewest_switches, installed, link_table, scenario, solve

STRUCTURED = {"cabling": {"leaf_spine": "structured"}, "spare_fibres": 0, "switches_per_rack": 8, "buy_racks": True}


@cache
def worked_example(**site):
    """128 DGX H100 in four units, with the spines in two racks 30 m away, on 500 m optics."""
    wanted = scenario(
        1024,
        switches=["qm9700"],
        media=["single-mode"],
        manager=False,
        leaf_placement="middle-of-group",
        site=STRUCTURED | {"route": {"leaf_spine": 30}} | site,
        finance={"unit_prices": {"mfp7e30-3m": 108}},
    )
    modules = planner.load_catalog().modules.values()
    return solve(wanted, edited(drop=[each.id for each in modules if each.reach_m != 500]))


def test_the_worked_example_by_the_numbers():
    plan = worked_example()
    links, lines = link_table(plan), {line.id: line for line in plan.lines}
    wanted = {"trunk-96f-smf-30m": 88, "mfp7e30-3m": 2048, "panel-12xmpo": 176, "enclosure-1u": 46}
    to_nodes = Counter(links["cable"][links["stage"] == "node_leaf"])
    assert counts(plan) == (32, 16, 0)
    assert {part: lines[part].installed - to_nodes[part] for part in wanted} == wanted
    assert sum(count * lines[part].unit_price for part, count in wanted.items()) == 422_588
    assert [installed(plan, "modules", form_factor=form) for form in ("OSFP-finned", "OSFP-flat")] == [1536, 512]
    assert [installed(plan, "fittings", kind=kind) for kind in ("rack", "pdu")] == [6, 12]
    uplinks = links[links["stage"] == "leaf_spine"]
    assert (len(links) - len(uplinks), len(uplinks.drop_duplicates(["trunk_label", "trunk_leg"]))) == (1024, 1024)
    assert (set(uplinks["channel_m"]), set(uplinks["loss_db"].astype(float).round(2))) == ({36}, {0.71})


@pytest.mark.parametrize(("site", "trunks"), [({"trunk_fibres": 144}, 64), ({"spare_fibres": 0.1}, 96)])
def test_trunks_are_rounded_up_for_each_two_racks(site, trunks):
    assert installed(worked_example(**site), "fittings", kind="trunk") == trunks


def test_installers_get_every_piece_of_a_channel():
    inventory = Inventory(worked_example())
    pulled = pull_list(inventory).groupby("cable")["cables"].sum()
    labelled = label_sheet(inventory).groupby("cable").size()
    bought = {line.id for line in worked_example().lines if line.category in ("cable", "trunk")}
    assert set(pulled.index) == set(labelled.index) == bought
    for part in bought:
        units = sum(line.installed for line in worked_example().lines if line.id == part)
        assert (pulled[part], labelled[part]) == (units, 2 * units)


def test_a_structured_plan_shows_what_it_adds_with_its_installation():
    wanted = scenario(256, switches=["qm9700"], site={"cabling": "structured"})
    plan = planner.plan(wanted)
    (alternative,) = [alternative for alternative in plan.rivals if "Point-to-point" in alternative.label]
    direct = solve(changed(wanted, {"site.cabling": "point-to-point"}))
    assert alternative.tco == pytest.approx(direct.totals.tco)
    assert direct.totals.capex < plan.totals.capex
    assert {"install-trunk", "install-panel"} <= {line.id for line in plan.lines}


def test_a_loss_budget_rules_out_optics_that_would_reach():
    wanted = scenario(512, switches=["qm9700"], media=["multimode"], site={"cabling": {"leaf_spine": "structured"}})
    assert solve(wanted).status == "optimal"
    assert solve(wanted, edited(**{"panel-12xmpo": {"loss_db": 0.9}})).status == "infeasible"


def test_each_phase_buys_the_trunks_of_its_own_racks():
    phases = [{"gpus": 256, "year": 0}, {"gpus": 512, "year": 1}]
    wanted = scenario(
        512, switches=["qm9700"], manager=False, cluster={"phases": phases}, site={"cabling": "structured"}
    )
    assert {line.phase for line in solve(wanted).lines if line.category == "trunk"} == {1, 2}
    with pytest.raises((ValueError, planner.InputError), match="move_cables"):
        solve(changed(wanted, {"cluster.move_cables": True}))


@pytest.mark.parametrize(
    ("system", "gpus", "leaves"), [*(("dgx-b300", 512 * 2**n, 16 * 2**n) for n in range(5)), ("hgx-b300", 256, 8)]
)
def test_nvidias_switch_counts_on_two_planes(system, gpus, leaves):
    design = fewest_switches(gpus, "sn5600", system, planes=2, rail_optimized=system == "dgx-b300", tiers=2).design
    assert [tier.count for tier in design.switches.values()] == [leaves, leaves // 2]


@pytest.mark.parametrize(
    ("planes", "switch", "gpus", "leaves"), [(4, "sn5600", 32_768, 1024), (8, "sn5640", 4096, 128)]
)
def test_more_planes_keep_two_tiers_with_the_same_switches_for_each_gpu(planes, switch, gpus, leaves):
    # The shuffle for eight planes is not known to be sold.
    include = ["unconfirmed"] if planes == 8 else []
    design = fewest_switches(gpus, switch, "dgx-b300", planes=planes, tiers=2, include=include).design
    assert [tier.count for tier in design.switches.values()] == [leaves, leaves // 2]


def test_18432_gb300_come_out_in_two_tiers_on_four_planes_with_nscales_cassettes():
    plan = solve(scenario(18_432, "gb300-nvl72"))
    assert (plan.status, plan.design.tiers, plan.design.planes) == ("optimal", 2, 4)
    links = link_table(plan)
    assert links["shuffle_label"][links["stage"] == "node_leaf"].nunique() == 9216


def test_a_trunk_that_is_not_made_is_the_reason():
    plan = solve(scenario(256, switches=["qm9700"], tiers=2, site={"cabling": "structured", "trunk_fibres": 48}))
    assert plan.reasons[0].endswith("is 48, but the catalog's trunks have 32, 96 or 144.")


def test_structured_cabling_is_named_where_no_trunk_reaches():
    site = {"cabling": {"leaf_spine": "structured"}, "route": {"leaf_spine": 45}}
    plan = solve(scenario(512, "hgx-h100", switches=["qm9700"], media=["multimode"], tiers=2, manager=False, site=site))
    (reason,) = [each for each in plan.reasons if "site.cabling" in each]
    assert "is structured, but" in reason
