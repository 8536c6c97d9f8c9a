"""What a plan says of the rules that bind it, and of the designs that it passed over."""

import re

import pytest

import planner
from planner.inputs.scenario.file import changed
from planner.planning.alternative_finder import AlternativeFinder
from planner.reporting.content.fabrics import assurance_line
from planner.reporting.content.narrative import limit_verdict
from planner.results.plan import NEEDS_UNCONFIRMED, Finding
from planner.storage.plans import load_plan
from planner.verifier import verify
from tests.support import scenario, solve

INFINIBAND = {"technologies": ["infiniband"]}


def rivals(plan, kind):
    return [alternative for alternative in plan.rivals if alternative.kind == kind]


def test_default_limits_on_racks_say_what_they_cost():
    asked = scenario(1000, **INFINIBAND)
    plan = planner.plan(asked)
    (use,) = plan.limits
    fuller = solve(changed(asked, use.needs))
    assert (use.key, use.limit) == ("site.copper_per_rack", 171)
    assert use.cost == pytest.approx(plan.totals.tco - fuller.totals.tco, abs=0.02)
    assert f"add ${use.cost:,.0f} to the total cost" in limit_verdict(plan, use)


def test_a_budget_does_not_lift_the_limits_on_racks():
    asked = scenario(1000, **INFINIBAND)
    least = solve(changed(asked, {"objective": "capex"})).totals.capex
    refused = solve(changed(asked, {"limits.capex": least - 1000}))
    assert refused.status == "infeasible"
    assert refused.reasons[-1].startswith("With site.copper_per_rack: ")


def test_a_cluster_that_cannot_fill_a_rack_is_not_searched_again(monkeypatch):
    labels, better = [], AlternativeFinder.better

    def spy(finder, problem, label, *more, **keys):
        labels.append(label)
        return better(finder, problem, label, *more, **keys)

    monkeypatch.setattr(AlternativeFinder, "better", spy)
    monkeypatch.setattr("planner.planning.planning.usable_cores", lambda: 1)
    for gpus, searches in ((32, 0), (512, 1)):
        planner.plan(scenario(gpus))
        assert labels.count("Fuller racks") == searches


@pytest.mark.parametrize("keys", [{"limits": {"capex": "3.4M"}}, {"networks": ["management"]}])
def test_the_least_power_that_a_refusal_names_gives_a_plan(keys):
    asked = changed(scenario(1024, **keys), {"limits.network_power": 5})
    (least,) = re.findall(r"the least network power is ([\d.]+) kW", " ".join(solve(asked).reasons))
    assert solve(changed(asked, {"limits.network_power": float(least)})).status == "optimal"
    assert solve(changed(asked, {"limits.network_power": float(least) - 0.1})).status == "infeasible"


def test_budgets_that_each_fail_alone_get_figures_that_hold_together():
    told = " ".join(solve(scenario(256, limits={"network_power": 1, "capex": 1000})).reasons)
    power, capex = re.search(r"network_power\) at ([\d.]+) kW and .*capex\) at \$([\d,]+)", told).groups()
    limits = {"network_power": float(power), "capex": int(capex.replace(",", ""))}
    assert solve(scenario(256, limits=limits)).status == "optimal"


@pytest.mark.parametrize(("gpus", "system"), [(512, "dgx-h100"), (1024, "hgx-b300")])
def test_a_co_packaged_design_that_needs_an_unconfirmed_part_is_priced(gpus, system):
    plan = planner.plan(scenario(gpus, system))
    (alternative,) = rivals(plan, "optics")
    keys = {"technologies": [plan.design.technology], "optics": ["co-packaged"], "include": ["unconfirmed"]}
    assert alternative.tco == solve(scenario(gpus, system, **keys)).totals.tco
    assert alternative.note.startswith("It needs unconfirmed parts")


def test_the_optics_and_support_alternatives_keep_the_plans_technology():
    plan = planner.plan(scenario(4608, "gb300-nvl72"))
    priced = [
        alternative for alternative in plan.rivals if alternative.kind in ("optics", "support") and alternative.design
    ]
    assert {alternative.kind for alternative in priced} == {"optics", "support"}
    assert all(plan.design.technology_name in alternative.design for alternative in priced)


def test_an_alternative_names_the_rule_that_keeps_its_switches_out():
    (alternative,) = rivals(planner.plan(scenario(64, **INFINIBAND)), "optics")
    assert "needs liquid cooling" in alternative.note


def test_an_unconfirmed_port_mode_alone_makes_an_alternative_and_is_not_called_sold():
    catalog = planner.load_catalog()
    modules = {name: module for name, module in catalog.modules.items() if module.availability != "unconfirmed"}
    catalog = catalog.model_copy(update={"modules": modules})
    asked = scenario(128, **INFINIBAND)
    (alternative,) = rivals(planner.plan(asked, catalog), "unconfirmed")
    allowed = solve(changed(asked, {"fabric.include": ["unconfirmed"]}), catalog)
    assert alternative.tco == allowed.totals.tco
    assert "in port mode 144x400@100" in alternative.note
    assert "are sold" not in assurance_line(allowed)[0]


def test_a_plan_warns_where_another_design_saves_far_more_idle_time_than_it_costs():
    asked = scenario(1024, max_oversubscription=7, workload="mixture-of-experts", **INFINIBAND)
    plan, delivered = planner.plan(asked), solve(changed(asked, {"objective": "delivered"}))
    (alternative,) = rivals(plan, "idle")
    assert (alternative.tco, alternative.idle_cost) == (delivered.totals.tco, delivered.totals.idle_cost)
    assert "idle-cost-avoidable" in {finding.code for finding in plan.findings}


def test_no_warning_on_idle_time_where_no_design_does_much_better():
    plan = planner.plan(scenario(1024, workload="training", **INFINIBAND))
    assert plan.totals.idle_cost
    assert "idle-cost-avoidable" not in {finding.code for finding in plan.findings}


def test_a_plan_that_was_saved_on_a_fallback_still_opens_and_verifies(tmp_path):
    """Such a plan has the finding in place of the key, and no limits on racks."""
    keys = {"optics": ["co-packaged"], "include": ["unconfirmed"], "site": {"copper_per_rack": 5000}}
    plan = solve(scenario(512, **keys))
    lifted = dict.fromkeys(["site.copper_per_rack", "site.switches_per_rack", "site.cable_management"])
    finding = Finding(code=NEEDS_UNCONFIRMED, severity="warning", message="Nothing that is sold meets this scenario.")
    old = plan.model_copy(
        update={"scenario": changed(plan.scenario, lifted | {"fabric.include": []}), "findings": (finding,)}
    )
    (tmp_path / "plan.json").write_text(old.model_dump_json())
    opened = load_plan(tmp_path / "plan.json")
    verify(opened)
    assert opened.totals == plan.totals
