"""What one failed switch does, the spares that are bought, and whether they last."""

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings

import planner
from planner.inputs.scenario.file import changed
from planner.reporting.content.failures import outage_facts
from planner.reporting.excel.plan_workbook import write_plan_workbook
from planner.results.views import fabric_views
from planner.review.failure_rates import chance_to_last, spares_needed
from planner.verifier.orders import check_orders
from planner.wiring.networks import wire
from tests import spreadsheets
from tests.exhaustive import every_plan
from tests.optimise.test_properties import assert_matches, seeds, solve_twice, toy
from tests.support import edited, example, offer, scenario, solve

QM9700 = {"switches": ["qm9700"], "manager": False}


def said(plan, code):
    return " ".join(finding.message for finding in plan.findings if finding.code == code)


def switches(plan):
    lines = [line for line in plan.lines if line.category == "switch"]
    return sum(line.installed for line in lines), sum(line.spares for line in lines)


def with_spares(gpus, **spares):
    return solve(scenario(gpus, finance={"spares": spares}, **QM9700))


def counted(view, stage, role):
    """The worst failure, found by taking each chassis out of the whole table of links."""
    wiring = wire(view)
    links = wiring.links_of(stage)
    own = wiring.devices[wiring.devices["role"] == role]
    chips = own["model"].map(lambda model: view.parts.switches[model].chips)
    chassis = own.index - own.groupby(["rack", "model"]).cumcount() % chips
    had = links.groupby("a_device").size()
    outages = []
    for _, failed in links.groupby(links["b_device"].map(chassis)):
        lost = failed.groupby("a_device").size()
        share = lost / had[lost.index]
        outages.append(((share == 1).sum(), share.max(), len(lost), len(had)))
    return max(outages)


def assert_outages_are_true(plan):
    for view in fabric_views(plan):
        design = view.design
        assert (design.spine_failure is None) == (design.tiers < 2)
        for outage, *ends in (
            (design.leaf_failure, "node_leaf", "leaf"),
            (design.spine_failure, "leaf_spine", "spine"),
        ):
            if outage:
                stated = outage.cut_off, 1 - outage.share_left, outage.affected, outage.devices
                assert stated == pytest.approx(counted(view, *ends))
                assert outage.links_lost / outage.links == pytest.approx(1 - outage.share_left)
        assert design.leaf_failure


PHASES = {"phases": [{"gpus": 256, "year": 0}, {"gpus": 1024, "year": 1}], "move_cables": True}
FABRICS = {
    "one switch": lambda: scenario(32, **QM9700),
    "joined switches": lambda: scenario(40, redundant=True, **QM9700),
    "a last group that is not full": lambda: scenario(600, **QM9700),
    "three tiers": lambda: scenario(4400, **QM9700),
    "two chips in a chassis": lambda: scenario(600, "hgx-b300", switches=["q3200-ra"]),
    "two planes": lambda: scenario(1024, "hgx-b300", planes=2),
    "phases": lambda: scenario(1024, "hgx-b300", cluster=PHASES, switches=["q3200-ra"]),
    "all networks": lambda: example("1024-all-networks"),
    "two systems": lambda: example("1536-two-systems"),
}


@pytest.mark.parametrize("name", FABRICS)
def test_a_failed_leaf_and_spine_do_what_the_links_say(name):
    assert_outages_are_true(solve(FABRICS[name]()))


def test_an_extension_counts_the_existing_fabric_and_buys_spares_only_for_what_is_new(tmp_path):
    (path := tmp_path / "plan.json").write_text(solve(scenario(256, **QM9700)).to_json())
    plan = solve(scenario(512, standing=str(path), **QM9700))
    assert_outages_are_true(plan)
    assert plan.design.leaf_failure.devices == 64
    assert switches(plan) == (24, 0)
    assert "12 x NVIDIA Quantum-2 QM9700" in said(plan, "no-spare-switch")


def test_failures_in_words():
    assert outage_facts(solve(scenario(1024, "hgx-h100", nodes_per_group=32, **QM9700)).design) == {
        "If a leaf fails": "32 of the 128 nodes each lose 1 of 8 NICs, which leaves 87.5% of that bandwidth.",
        "If a spine fails": "All 32 leaves each lose 2 of 32 uplinks, which leaves 93.8% of that bandwidth.",
    }
    assert outage_facts(solve(scenario(32, **QM9700)).design) == {"If a switch fails": "All 4 nodes lose every NIC."}


def test_1024_b300_on_infiniband_get_a_spare_leaf_and_every_report_says_what_a_failed_one_does(cli, tmp_path):
    (tmp_path / "in.yaml").write_text("cluster: {gpus: 1024, system: hgx-b300}\nfabric: {technologies: [infiniband]}")
    assert cli("plan", "in.yaml", "--out", "out")[0] == 0
    plan = planner.load_plan(tmp_path / "out" / "plan.json")
    for line in (line for line in plan.lines if line.category == "switch"):
        assert line.spares == (line.installed >= 16)
        assert (line.description in said(plan, "no-spare-switch")) == (not line.spares)
    assert next(line.spares for line in plan.lines if line.id == plan.design.switches["leaf"].model) == 1
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    texts = [cell.value for cell in spreadsheets.cells(spreadsheets.values(tmp_path / "out" / "plan.xlsx")).values()]
    for words in (*outage_facts(plan.design).values(), "Expected failures (estimates)"):
        assert words in page
        assert words in texts


@pytest.mark.parametrize(
    ("gpus", "spares", "bought"),
    [
        (256, {}, (12, 0)),
        (512, {}, (24, 1)),
        (2048, {}, (96, 2)),
        (512, {"switch": 0}, (24, 0)),
        (512, {"switch": 0, "first_switch_at": 1}, (24, 0)),
        (512, {"switch": "2%"}, (24, 0)),
        (512, {"switch": "1%", "first_switch_at": 24}, (24, 1)),
        (512, {"first_switch_at": 25}, (24, 0)),
        (32, {"first_switch_at": 1}, (1, 1)),
    ],
)
def test_spare_switches(gpus, spares, bought):
    plan = with_spares(gpus, **spares)
    assert switches(plan) == bought
    assert bool(said(plan, "no-spare-switch")) == (not bought[1])


@pytest.mark.slow
@settings(max_examples=25)
@given(seeds)
def test_the_first_spare_equals_an_exhaustive_search(seed):
    _, wanted, catalog = toy(seed)
    wanted = changed(wanted, {"finance.spares.switch": 0.06, "finance.spares.first_switch_at": 1 + seed % 6}, catalog)
    figures = every_plan(wanted, catalog)
    assert_matches(solve_twice(wanted, catalog), figures, figures["tco"] >= 0)


@pytest.mark.parametrize(("gpus", "spares"), [(256, 0), (512, 1), (1024, 1), (2048, 2)])
def test_a_cap_on_a_suppliers_share_neither_forbids_the_first_spare_nor_adds_one(gpus, spares):
    offers = [offer("qm9700", "A", 30_000), offer("qm9700", "B", 31_000)]
    wanted = scenario(gpus, limits={"supplier_share": 0.9}, purchasing={"quoted_only": False}, **QM9700)
    plan = solve(wanted, offers=offers)
    assert plan.status == "optimal"
    assert switches(plan)[1] == spares


def test_the_verifier_misses_neither_a_lacking_nor_a_needless_first_spare():
    plans = with_spares(512), with_spares(512, switch=0.02)
    for plan, other in (plans, plans[::-1]):
        assert not list(check_orders(plan))
        faults = list(check_orders(plan.model_copy(update={"scenario": other.scenario})))
        assert faults == [f"qm9700 has {switches(plan)[1]} spares for 24 installed"]


def test_a_model_that_reaches_16_over_two_phases_is_a_finding():
    phases = [{"gpus": 256, "year": 0}, {"gpus": 512, "year": 1}]
    plan = solve(scenario(512, cluster={"phases": phases, "move_cables": True}, **QM9700))
    assert switches(plan) == (24, 0)
    assert "24 x NVIDIA Quantum-2 QM9700 by phase 2" in said(plan, "no-spare-switch")


def test_an_owned_switch_that_is_left_over_is_a_spare():
    assert not said(solve(scenario(256, purchasing={"owned": {"qm9700": 13}}, **QM9700)), "no-spare-switch")
    assert said(solve(scenario(256, purchasing={"owned": {"qm9700": 12}}, **QM9700)), "no-spare-switch")


@spreadsheets.needs_libreoffice
def test_the_workbook_follows_the_first_spare_and_a_rate_of_nothing(tmp_path):
    plan = with_spares(512)
    write_plan_workbook(plan, tmp_path / "plan.xlsx")
    paths = [tmp_path / "plan.xlsx"]
    for name, value in (("spares_switch", 0), ("spares_first_switch_at", 25), ("spares_first_switch_at", 0)):
        book = openpyxl.load_workbook(paths[0])
        spreadsheets.named(book, name).value = value
        paths.append(tmp_path / f"{name}-{value}.xlsx")
        book.save(paths[-1])
    capex = [spreadsheets.named(book, "capex").value for book in spreadsheets.recalculated(*paths)]
    assert capex == pytest.approx([plan.totals.capex, *[with_spares(512, switch=0).totals.capex] * 3])


def test_the_poisson_quantile():
    # 14,336 transceivers with 2 million hours between failures, over 16 weeks.
    assert spares_needed(14_336 * 16 * 168 / 2e6, 0.95) == 27
    assert chance_to_last(2, 1) == pytest.approx(3 * np.exp(-2))
    assert (spares_needed(0, 0.95), chance_to_last(0, 0)) == (0, 1)
    # Where exp(-mean) is below the smallest float, the median is still the mean.
    assert spares_needed(5000, 0.5) == 5000
    assert chance_to_last(3, 10**9) == pytest.approx(1)


def test_failures_a_year_follow_the_rates_and_an_unknown_rate_is_not_zero():
    finance = {"failure_rate": 0.01, "spares": {"switch_failure_rate": 0.05}}
    plan = solve(scenario(1024, finance=finance, media=["multimode"], **QM9700))
    kinds = {kind.kind: kind for kind in plan.failures.by_kind}
    transceivers = sum(line.installed for line in plan.lines if line.category == "transceiver")
    assert kinds["Switches"].failures == pytest.approx(48 * 0.05)
    assert kinds["Transceivers"].failures == pytest.approx(transceivers * 0.01)
    assert kinds["Passive cables and fibre"].failures is None


def test_a_longer_lead_time_outlasts_the_spares_and_an_unknown_one_is_not_judged():
    def planned(weeks):
        return solve(scenario(1024, **QM9700), edited(qm9700={"lead_time_weeks": weeks}))

    assert "QM9700" not in said(planned(4), "spares-short")
    # 48 x 2.6% fail in a year: at most one with a probability of 64.6%, two with 86.9% and three with 96.2%.
    assert "QM9700 (1 spare, 64% likely to last 52 weeks; it needs 3)" in said(planned(52), "spares-short")
    assert next(cover for cover in planned(None).failures.cover if cover.id == "qm9700").needed is None
