"""Port modes that nobody is known to run, and those that use only every other cage."""

from functools import cache

import pytest

import planner
from planner.errors import VerificationError
from planner.hardware.offered import UNCONFIRMED
from planner.planning.saved import load_verified
from planner.results.plan import Plan
from planner.results.views import fabric_views
from planner.verifier import faults_in, verify
from planner.wiring.networks import wire
from tests.dumps import write_ibnetdiscover
from tests.support import edited, installed, link_table, offer, scenario, solve

Q3400 = {"switches": ["q3400-ra"], "manager": False, "media": ["multimode", "single-mode"]}
MODE = "q3400-ra in port mode 144x400@100"


def codes(plan):
    return {finding.code for finding in plan.findings}


def slow_q3400_links(plan):
    links = link_table(plan)
    data = links[(links["gbps"] == 400) & (links["stage"] != "manager")]
    return int(((data["a_model"] == "q3400-ra") | (data["b_model"] == "q3400-ra")).sum())


@cache
def let_in(gpus=256):
    return solve(scenario(gpus, include=["unconfirmed"], **Q3400))


def test_4096_h100_on_infiniband_keep_out_of_the_q3400s_400g_mode():
    plan = solve(scenario(4096, technologies=["infiniband"]))
    assert (plan.status, slow_q3400_links(plan)) == ("optimal", 0)
    assert plan.not_offered[MODE] == UNCONFIRMED


def test_a_mode_that_is_let_in_is_used_with_a_warning():
    plan = let_in()
    assert slow_q3400_links(plan) >= 256
    (warning,) = [finding for finding in plan.findings if finding.code == "port-mode-unconfirmed"]
    assert (warning.severity, "(q3400-ra) in port mode 144x400@100" in warning.message) == ("warning", True)


def test_naming_or_quoting_the_switch_does_not_confirm_its_mode():
    wanted = scenario(256, **Q3400 | {"switches": ["q3400-ra", "qm9700"]})
    plan = solve(wanted, offers=[offer("q3400-ra", "Acme", 1000)])
    assert (plan.status, slow_q3400_links(plan)) == ("optimal", 0)
    assert "port mode 144x400@100 is unconfirmed (fabric.include)" in plan.not_offered["q3400-ra"]


def test_a_catalog_of_ones_own_confirms_a_mode(tmp_path):
    (tmp_path / "switches.csv").write_text("id,unconfirmed_modes\nq3400-ra,\n")
    plan = solve(scenario(256, **Q3400), planner.load_catalog(tmp_path / "switches.csv"))
    assert slow_q3400_links(plan) >= 256
    assert not any("unconfirmed" in code for code in codes(plan))


def test_the_verifier_refuses_the_mode_but_opens_a_plan_from_before_it_was_marked(tmp_path):
    saved = let_in().model_dump(mode="json")
    saved["scenario"]["fabric"]["include"] = []
    with pytest.raises(VerificationError, match="q3400-ra runs in the unconfirmed port mode 144x400@100"):
        verify(Plan.model_validate(saved))
    del saved["parts"]["switches"]["q3400-ra"]["unconfirmed_modes"]
    (tmp_path / "plan.json").write_text(Plan.model_validate(saved).to_json())
    assert load_verified(tmp_path / "plan.json").totals == let_in().totals


@pytest.mark.parametrize("source", ["plan.json", "fabric.txt"])
def test_an_existing_fabric_that_runs_the_mode_is_surveyed_and_extended(tmp_path, source):
    path = tmp_path / source
    if source == "plan.json":
        path.write_text(let_in().to_json())
    else:
        write_ibnetdiscover(let_in(), path)
    assert len(planner.survey(path).dump.links) == len(link_table(let_in()))
    plan = solve(scenario(512, standing=str(path), **Q3400))
    assert plan.status == "optimal"
    assert slow_q3400_links(plan) > slow_q3400_links(let_in())
    assert not any("unconfirmed" in code for code in codes(plan))


def test_an_existing_fabric_at_another_speed_does_not_confirm_the_mode(tmp_path):
    (tmp_path / "plan.json").write_text(solve(scenario(256, "dgx-b300", **Q3400)).to_json())
    blocks = [{"system": "dgx-b300", "gpus": 256}, {"system": "dgx-h100", "gpus": 64}]
    rules = Q3400 | {"switches": ["q3400-ra", "q3200-ra"]}
    wanted = scenario(320, "dgx-b300", cluster={"blocks": blocks}, standing=str(tmp_path / "plan.json"), **rules)
    plan = solve(wanted, edited(**{"q3400-ra": {"price_usd": 100}}))
    assert (plan.status, slow_q3400_links(plan)) == ("optimal", 0)


def test_an_audit_reads_a_bom_that_needs_the_mode_and_warns(tmp_path):
    plan = let_in()
    goods = [line for line in plan.lines if line.category in ("switch", "transceiver", "cable")]
    (tmp_path / "bom.csv").write_text("Part Number,Qty\n" + "".join(f"{line.id},{line.ordered}\n" for line in goods))
    audit = planner.audit(tmp_path / "bom.csv", scenario(256))
    assert audit.missing == ()
    assert "port-mode-unconfirmed" in {finding.code for finding in audit.findings}


@cache
def eight_planes():
    # The shuffle cassettes that eight planes need are unconfirmed.
    return solve(
        scenario(1024, "dgx-b300", switches=["sn5610"], planes=8, include=["unconfirmed"], objective="switches")
    )


def test_the_sn5610_runs_eight_planes_with_eight_links_in_each_odd_cage():
    plan = eight_planes()
    leaf = plan.design.switches["leaf"]
    assert (plan.status, leaf.radix, leaf.port_gbps, leaf.links_per_down_cage) == ("optimal", 256, 100, 8)
    # In each plane, 1,024 links need 8 leaves of 128 downlinks. The 2 spines have faster ports, and so use every cage.
    assert installed(plan, "switches") == 8 * (8 + 2)
    links = link_table(plan)
    assert set(links.loc[links["stage"] == "node_leaf", "b_cage"].astype(int)) == set(range(1, 32, 2))
    assert set(links.loc[links["stage"] == "leaf_spine", "a_cage"].astype(int)) == set(range(33, 64, 2))


def test_the_verifier_refuses_an_even_cage_in_that_mode():
    plan = eight_planes()
    wiring = wire(fabric_views(plan)[0])
    wiring.links.loc[wiring.links["b_cage"] == 1, "b_cage"] = 2
    assert any("needs the even cages empty" in fault for fault in faults_in(plan, wiring))
