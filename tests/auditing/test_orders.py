"""Audits of an order that is not a whole new fabric, and of a BOM's fees. All prices are made up."""

from collections import Counter

import pytest

import planner
from planner.inputs.scenario.file import changed
from tests.auditing.test_audit import CATALOG, SOUND, counted, said, written
from tests.dumps import write_ibnetdiscover
from tests.support import parts_of, scenario, solve

QM9700 = {"switches": ["qm9700"], "media": ["multimode"]}
PHASES = [{"gpus": 256, "year": 0}, {"gpus": 512, "year": 1}, {"gpus": 1024, "year": 2}]


def hardware(plan, phase=1):
    units = Counter()
    for line in parts_of(plan):
        if line.phase == phase and line.id not in CATALOG.services:
            units[line.id] += line.ordered
    return +units


def saved(plan, folder):
    (path := folder / "plan.json").write_text(plan.to_json())
    return str(path)


@pytest.fixture
def audit(tmp_path):
    def of(units, wanted):
        result = planner.audit(written(tmp_path / "bom.csv", units), wanted)
        assert_the_bridge_adds_up(result)
        return result

    return of


def assert_the_bridge_adds_up(result):
    for figure in ("capex", "tco", "network_power_w"):
        total = getattr(result.bridge[0], figure)
        for step in result.bridge[1:]:
            if step.is_sum:
                assert getattr(step, figure) == pytest.approx(total, abs=0.1)
            else:
                total += getattr(step, figure)
        assert getattr(result.sums[1], figure) == pytest.approx(getattr(result.corrected, figure), abs=0.1)


def is_clean(result):
    return (result.verdict, result.missing, result.surplus) == ("buildable", (), ())


@pytest.fixture(scope="module")
def existing(tmp_path_factory):
    return saved(solve(scenario(256, **QM9700)), tmp_path_factory.mktemp("existing"))


@pytest.fixture(scope="module")
def doubled(existing):
    return solve(scenario(512, standing=existing, **QM9700))


def test_an_extensions_own_order_is_buildable(audit, existing, doubled):
    result = audit(hardware(doubled), scenario(512, standing=existing))
    assert is_clean(result) and result.design.extension.before.gpus == 256
    assert result.corrected.capex == pytest.approx(doubled.totals.capex, rel=0.01)
    assert result.sums[0].network_power_w == pytest.approx(doubled.totals.network_power_w)
    assert not said(result, "no-manager")


def test_what_an_extensions_order_lacks_is_named(audit, existing, doubled):
    units = hardware(doubled) - Counter({"qm9700": 2, "mma4z00-ns-flt": 40})
    spares = next(line.spares for line in doubled.lines if line.id == "mma4z00-ns-flt")
    result = audit(units, scenario(512, standing=existing))
    assert counted(result.missing) == {"qm9700": 2, "mma4z00-ns-flt": 40 - spares}
    assert "from this order" in said(result, "missing")


def test_a_whole_new_fabric_is_twice_what_an_extension_needs(audit, existing, doubled):
    result = audit(SOUND, scenario(512, standing=existing))
    assert result.verdict == "buildable"
    assert counted(result.surplus)["qm9700"] == 24 - hardware(doubled)["qm9700"]


def test_nodes_on_free_ports_need_no_switch(audit, tmp_path):
    wanted = scenario(48, standing=saved(solve(scenario(32, **QM9700)), tmp_path), **QM9700)
    units = hardware(solve(wanted))
    assert "qm9700" not in units and is_clean(audit(units, wanted))


@pytest.mark.slow
def test_the_order_for_a_dump_is_buildable(audit, existing, tmp_path):
    write_ibnetdiscover(planner.load_plan(existing), dump := tmp_path / "fabric.txt")
    wanted = scenario(512, standing=str(dump))
    assert is_clean(audit(hardware(solve(wanted)), wanted))


@pytest.mark.slow
def test_the_other_networks_of_the_saved_plan_are_in_the_order(audit, tmp_path):
    first = solve(scenario(128, networks=["front-end", "management"], site={"rows": 3, "racks_per_row": 10}, **QM9700))
    wanted = scenario(256, standing=saved(first, tmp_path), **QM9700)
    assert is_clean(audit(hardware(solve(wanted)), wanted))


@pytest.mark.parametrize("move_cables", [False, True])
@pytest.mark.slow(but=["False"])
def test_each_phase_is_audited_as_its_own_order(audit, tmp_path, move_cables):
    wanted = scenario(1024, cluster={"phases": PHASES, "move_cables": move_cables}, **QM9700)
    plan = solve(wanted)
    first = audit(hardware(plan), wanted)
    assert is_clean(first) and said(first, "first-phase")
    assert "Later phases" in [step.label for step in first.bridge]
    for built in (1, 2):
        later = changed(wanted, {"standing": {"files": [saved(plan, tmp_path)], "phase": built}})
        result = audit(hardware(plan, built + 1), later)
        assert result.verdict == "buildable" and "qm9700" not in counted(result.surplus)
        assert not move_cables or "existing cables" in said(result, "cables-too-short")
        assert (result.design.extension.before.gpus, result.design.gpus) == (256 * built, 512 * built)


@pytest.mark.slow
def test_a_later_phase_lacks_no_cable_for_racks_that_its_plan_puts_elsewhere(audit, tmp_path):
    hall = {"rows": 8, "racks_per_row": 8, "network_racks": ["R01-001", "R01-002", "R01-003", "R01-004"]}
    wanted = scenario(1024, cluster={"phases": [PHASES[0], PHASES[2]]}, site=hall, **QM9700)
    plan = solve(wanted)
    later = changed(wanted, {"standing": {"files": [saved(plan, tmp_path)], "phase": 1}})
    result = audit(hardware(plan, 2), later)
    assert result.verdict == "buildable" and "where an extension puts them" in said(result, "cables-too-short")


def test_a_first_phase_needs_the_spines_of_the_last(audit):
    result = audit(hardware(solve(scenario(256, **QM9700))), scenario(1024, cluster={"phases": PHASES}, **QM9700))
    assert result.verdict == "incomplete" and counted(result.missing)["qm9700"] == 16 - 4


@pytest.mark.parametrize(("built", "cause"), [(None, "is required"), (3, "none of the 3 phases is left")])
def test_a_later_phase_needs_the_one_before_it(audit, built, cause, tmp_path):
    existing = saved(solve(scenario(1024, cluster={"phases": PHASES}, **QM9700)), tmp_path)
    with pytest.raises(planner.InputError, match=cause):
        audit(SOUND, scenario(1024, cluster={"phases": PHASES}, standing={"files": [existing], "phase": built}))


def test_the_order_for_two_systems_is_buildable_and_its_gaps_are_named(audit):
    blocks = [{"system": "dgx-h100", "gpus": 256}, {"system": "hgx-b200", "gpus": 256}]
    wanted = scenario(512, cluster={"blocks": blocks}, **QM9700)
    units = hardware(solve(wanted))
    assert is_clean(audit(units, wanted))
    assert counted(audit(units - Counter({"qm9700": 3}), wanted).missing).keys() == {"qm9700"}


PARTS = """Part Number,Description,Qty,Unit Price,Amount
MQM9700-NS2F,Switch,24,30000,720000
MMA4Z00-NS,Transceiver,768,1000,768000
MMA4Z00-NS-FLT,Transceiver,256,1000,256000
MFP7E10-N030,Fibre,1024,200,204800
"""
FEES = """S-1,3 years of support for MQM9700-NS2F,24,6000,144000
,Installation of switches and cables,1,50000,50000
,Freight,1,9000,9000
,Training (optional),1,7000,7000
"""


@pytest.mark.parametrize(("discount", "total"), [("", 2_151_800), (",Discount,1,-214280,-214280\n", 1_937_520)])
def test_fees_and_support_are_in_all_three_figures(tmp_path, discount, total):
    (path := tmp_path / "bom.csv").write_text(PARTS + FEES + discount)
    result = planner.audit(path, scenario(512, **QM9700))
    assert result.sums[0].capex == pytest.approx(total) and result.set_aside == 0
    assert [line.verdict for line in result.lines[4:8]] == ["charged", "charged", "charged", "optional"]
    kept = 0.9 if discount else 1.0
    fees = [line.total_price for line in result.plan.lines if line.category == "fee"]
    (support,) = (line for line in result.plan.lines if line.support_kind == "quoted")
    assert (fees, support.unit_price, support.paid_years) == ([50_000 * kept, 9000], pytest.approx(6000 * kept), 3)
    # The fee takes the place of the estimate for the same work.
    assert any("Included in the fee" in line.price_source for line in result.plan.lines)
    # The best design buys from the same supplier, so it bears them too.
    assert "Installation and services" not in [step.label for step in result.bridge if abs(step.capex) > 5000]
    assert_the_bridge_adds_up(result)


@pytest.mark.parametrize("amount", [900_000, 903_000], ids=["beside the amount", "in the amount"])
def test_a_lines_own_freight_follows_the_corrected_quantity(tmp_path, amount):
    lines = PARTS.replace("Amount", "Amount,Freight").replace("24,30000,720000", f"30,30000,{amount},3000")
    (path := tmp_path / "bom.csv").write_text(f"{lines},Total,,,2131800\n")
    result = planner.audit(path, scenario(512, **QM9700))
    assert result.sums[0].capex == pytest.approx(2_131_800)
    assert not said(result, "total-differs") and not said(result, "line-does-not-multiply")
    assert not [line for line in result.plan.lines if line.category == "fee"]
    (switches,) = (line for line in parts_of(result.plan) if line.id == "qm9700")
    assert switches.ordered < 30 and switches.total_price == pytest.approx(switches.ordered * 30_100)
    assert_the_bridge_adds_up(result)
