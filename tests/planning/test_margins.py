"""What a plan says of its estimates: how far they can be off, and what may be counted twice."""

import re

import pytest

import planner
from planner.inputs.catalog.parts import typical_watts
from planner.inputs.scenario.schema import Scenario
from tests.support import edited, example, parts_of, scenario, solve

CATALOG = planner.load_catalog()
WHITE_BOX = {"switches": ["fs-n9600-64od"], "media": ["single-mode"]}


def said(plan, *codes):
    return [finding for finding in plan.findings if finding.code in codes]


def shares(plan):
    """The margins of all estimates together, and of the largest alone."""
    (finding,) = said(plan, "limit-margin", "limit-at-risk")
    return [float(share) / 100 for share in re.findall(r"over ([\d.]+)% higher", finding.message)]


def scaled(plan, factor, column, is_estimate):
    """The catalog with one column of the plan's estimated parts multiplied."""
    parts = [part for part in plan.parts.parts.values() if getattr(part, column, None) and is_estimate(part)]
    return {part.id: {column: getattr(part, column) * factor} for part in parts}


@pytest.mark.parametrize("key", ["network_power", "site_power"])
def test_the_margin_is_where_higher_wattages_reach_the_limit(key):
    free = solve(scenario(256, **WHITE_BOX))
    limit = getattr(free.totals, f"{key}_w") + 2000
    together = shares(solve(scenario(256, limits={key: limit / 1000}, **WHITE_BOX)))[0]
    changes = scaled(free, 1 + together, "base_w", lambda part: "base_w" in part.estimated_fields)
    changes |= scaled(free, 1 + together, "typical_w", lambda part: "typical_w" in part.estimated_fields)
    hotter = edited(**changes).parts
    watts = sum(line.installed * typical_watts(hotter[line.id]) for line in parts_of(free))
    if key == "site_power":
        watts = (watts + free.totals.node_power_w) * free.scenario.finance.pue
    assert watts == pytest.approx(limit, abs=20)


def test_the_margin_under_a_capex_limit_is_that_of_the_estimated_prices():
    totals = solve(scenario(256, **WHITE_BOX)).totals
    estimated = totals.capex * totals.estimated_share
    for share, code in ((0.05, "limit-at-risk"), (0.3, "limit-margin")):
        plan = solve(scenario(256, limits={"capex": totals.capex + share * estimated}, **WHITE_BOX))
        assert shares(plan)[0] == pytest.approx(share, abs=0.001)
        assert len(said(plan, code)) == 1


def test_the_clusters_budget_counts_an_estimated_system_price():
    totals = solve(scenario(256, **WHITE_BOX)).totals
    plan = solve(scenario(256, limits={"cluster_capex": totals.cluster_capex + totals.systems_price / 5}, **WHITE_BOX))
    assert shares(plan)[1] == pytest.approx(0.2, abs=0.001)
    assert "(dgx-h100)" in said(plan, "limit-margin")[0].message


def test_each_site_has_its_own_margin():
    wanted = example("4096-two-sites")
    limited = [site for site in wanted.sites if site.power is not None]
    messages = [finding.message for finding in said(solve(wanted), "limit-margin", "limit-at-risk")]
    assert limited
    assert all(any(f"the power limit of {site.name}" in message for message in messages) for site in limited)


def test_without_a_limit_or_an_estimate_there_is_no_margin():
    assert not said(solve(scenario(256, **WHITE_BOX)), "limit-margin", "limit-at-risk")
    known = edited(**{part: {"estimated_fields": []} for part in CATALOG.parts})
    plan = solve(scenario(256, limits={"network_power": 100}, **WHITE_BOX), known)
    assert not said(plan, "limit-margin", "limit-at-risk")


def test_the_readmes_budget_is_met_on_a_switchs_own_wattage():
    plan = solve(scenario(4096, "hgx-b200", "400G", limits={"network_power": 300}))
    assert plan.status == "optimal"
    assert all("base_w" not in CATALOG.switches[tier.model].estimated_fields for tier in plan.design.switches.values())
    assert said(plan, "limit-margin", "limit-at-risk")


def test_nics_that_may_be_in_the_servers_price_are_named_with_their_cost():
    plan = solve(scenario(64, "hgx-b200"))
    (note,) = said(plan, "nics-may-count-twice")
    assert f"${64 * CATALOG.nics[plan.design.nic].price_usd:,.0f} twice" in note.message
    owned = solve(scenario(64, "hgx-b200", purchasing={"owned": {plan.design.nic: 64}}))
    assert not said(owned, "nics-may-count-twice")
    assert not said(solve(scenario(64, "dgx-b200")), "nics-may-count-twice")


def test_each_system_answers_only_for_the_nics_of_its_own_new_servers(tmp_path):
    keys = {"switches": ["qm9700"], "manager": False}
    (path := tmp_path / "plan.json").write_text(solve(scenario(16, "hgx-h200", **keys)).to_json())
    blocks = [{"system": "hgx-h200", "gpus": 16}, {"system": "hgx-b200", "gpus": 32}]
    plan = solve(Scenario(cluster={"blocks": blocks}, standing=str(path), fabric=keys))
    (note,) = said(plan, "nics-may-count-twice")
    assert "HGX B200" in note.message
    assert f"${32 * CATALOG.nics[plan.design.block_of('hgx-b200').nic].price_usd:,.0f} twice" in note.message


def test_a_server_price_of_ones_own_carries_no_doubt_about_nics(tmp_path):
    (tmp_path / "systems.csv").write_text("id,price_usd\nhgx-b200,350000\n")
    plan = solve(scenario(64, "hgx-b200"), planner.load_catalog(tmp_path / "systems.csv"))
    assert not said(plan, "nics-may-count-twice")
