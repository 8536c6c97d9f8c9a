import pytest

import planner
from planner.errors import VerificationError
from planner.reporting.excel.plan_workbook import write_plan_workbook
from planner.verifier import verify
from tests import spreadsheets
from tests.support import link_table, scenario, solve
from tests.verifier.test_verifier import planted


def note_of(plan):
    return next(finding.message for finding in plan.findings if finding.code == "no-back-end")


@pytest.mark.parametrize(
    ("gpus", "system", "objective"),
    [(8, "hgx-b200", "tco"), (3, "pcie-4gpu", "switches"), (72, "gb300-nvl72", "delivered")],
)
def test_one_server_or_one_domain_buys_nothing(gpus, system, objective):
    keys = {"limits": {"capex": 0}, "finance": {"staffing": {"ethernet": 9}}, "objective": objective}
    plan = planner.plan(scenario(gpus, system, vendors=["NVIDIA"], **keys))
    assert (plan.status, plan.design.tiers, plan.lines, plan.totals.tco, plan.rivals) == ("optimal", 0, (), 0, ())
    assert {finding.severity for finding in plan.findings} == {"note"}
    assert "fabric.vendors" in note_of(plan)
    assert "finance.staffing" in note_of(plan)


@pytest.mark.parametrize(
    "keys",
    [
        {"gpus": 9},
        {"gpus": 8, "bandwidth": 400},
        {"gpus": 8, "leaf_switch": "qm9700"},
        {"gpus": 8, "tiers": 1},
        {"gpus": 8, "cluster": {"phases": [{"gpus": 8, "year": 0}]}},
    ],
    ids=str,
)
def test_a_second_server_or_a_wish_for_a_back_end_gets_one(keys):
    assert solve(scenario(**keys)).design.tiers == 1


def test_the_other_networks_stand_without_it():
    plan = solve(scenario(72, "gb300-nvl72", networks=["storage"]))
    assert [fabric.design.tiers for fabric in plan.fabrics] == [0, 1]
    assert set(link_table(plan)["network"]) == {"storage"}


@pytest.mark.parametrize(
    ("path", "change", "expected"),
    [
        (("parts", "systems", "gb300-nvl72", "scale_up_gpus"), 36, "not in one scale-up domain"),
        (("scenario", "cluster", "bandwidth_per_gpu"), 800, "asks for bandwidth"),
        (("scenario", "cluster", "gpus"), 73, "do not add up"),
        (("scenario", "site", "rack_power"), 100, "draws"),
    ],
)
def test_a_plan_that_needs_a_back_end_does_not_pass_without_one(path, change, expected):
    with pytest.raises(VerificationError, match=expected):
        verify(planted(solve(scenario(72, "gb300-nvl72")), path, change))


def test_every_command_takes_a_plan_with_nothing_to_buy(cli, tmp_path):
    assert "No back end is needed for 8 GPUs" in cli("plan", "--gpus", 8, "--out", "one")[1]
    for kind, out in {
        "links": "a.csv",
        "netbox": "b",
        "slurm": "c",
        "dot": "d",
        "p2p": "e.xlsx",
        "rfq": "f.xlsx",
    }.items():
        assert cli("export", "one/plan.json", "--format", kind, "--out", out)[0] == 0
    assert (tmp_path / "a.csv").read_text().startswith("plane,stage,")
    assert "Nodes=gpu01" in (tmp_path / "c").read_text()
    for command in (["compare", "--by", "optics"], ["frontier", "--workers", 1], ["sensitivity", "--workers", 1]):
        code, printed, _ = cli(*command, "--gpus", 8, "--out", command[0])
        assert (code, "No back end" in printed, "optics win" in printed) == (0, True, False)


@spreadsheets.needs_libreoffice
@pytest.mark.slow
def test_the_workbook_of_an_empty_bill_recalculates(tmp_path):
    write_plan_workbook(solve(scenario(8, workload="training")), path := tmp_path / "plan.xlsx")
    (fresh,) = spreadsheets.recalculated(path)
    spreadsheets.assert_stored_results_are_true(path, fresh)
    assert [spreadsheets.named(fresh, name).value for name in ("tco", "all_checks")] == [0, "OK"]
