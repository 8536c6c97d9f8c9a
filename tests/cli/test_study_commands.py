import json
import re
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import planner
from planner.errors import InputError, OutOfTimeError
from planner.studies import jobs
from tests import spreadsheets
from tests.spreadsheets import cells, named, needs_libreoffice, recalculated, under

SMALL = "--gpus", "256", "--system", "hgx-h100", "--set", "fabric.switches=qm9700,sn5600"
TINY = "--gpus", "8", "--set", "fabric.switches=qm9700,sn5600"


def texts(path):
    return "\n".join(str(cell.value) for cell in cells(spreadsheets.values(path)).values())


@needs_libreoffice
@pytest.mark.slow
def test_libreoffice_gets_each_options_totals_before_and_after_shared_inputs_change(cli):
    assert cli("compare", *SMALL, "--by", "technology", "--no-break-even", "--out", "done")[0] == 0
    path, plans = (
        Path("done/comparison.xlsx"),
        [planner.load_plan(file) for file in sorted(Path("done").glob("*.json"))],
    )
    shared = "install-switch"
    book = openpyxl.load_workbook(path)
    named(book, "electricity_price").value = 0.2
    under(book["BOM 1"], "List price", shared).value = 1000
    book.save("done/changed.xlsx")

    fresh, changed = recalculated(path, Path("done/changed.xlsx"))
    spreadsheets.assert_stored_results_are_true(path, fresh)
    for number, plan in enumerate(plans, 1):
        assert named(fresh, f"capex_{number}").value == pytest.approx(plan.totals.capex, abs=0.5)
        assert named(fresh, f"tco_{number}").value == pytest.approx(plan.totals.tco, abs=0.5)
        line = next(line for line in plan.lines if line.id == shared)
        energy = plan.totals.network_power_w * 8.76 * 1.3 * (0.2 - 0.085) * sum(1.08**-year for year in range(1, 6))
        expected = plan.totals.tco + energy + line.ordered * (1000 - line.unit_price)
        assert named(changed, f"tco_{number}").value == pytest.approx(expected, abs=0.5)
    assert named(fresh, "least_tco").value == plans[0].scenario.name
    assert named(changed, "all_checks").value == "OK"
    assert under(fresh["Bridge"], plans[0].scenario.name, "TCO of the option").value == pytest.approx(
        plans[1].totals.tco
    )


def test_an_infeasible_option_stays_with_its_reason_and_all_infeasible_is_exit_3(cli):
    code, out, _ = cli("compare", *SMALL, "--by", "optics", "--out", "done")
    assert code == 0
    for shown in (out, texts("done/comparison.xlsx"), Path("done/report.html").read_text()):
        assert "Co-packaged" in shown and "Infeasible." in shown
    assert cli("compare", *SMALL, "--by", "technology", "--power-budget", "1kW", "--out", "none")[0] == 3
    assert not Path("none").exists()


@pytest.mark.parametrize(
    ("aspect", "options"), [("vendor", ["NVIDIA"]), ("oversubscription", ["Up to 3:1", "Up to 2:1", "Up to 1:1"])]
)
def test_one_scenario_splits_into_options(cli, aspect, options):
    assert cli("compare", *SMALL, "--by", aspect.upper(), "--out", "done")[0] == 0
    assert [planner.load_plan(file).scenario.name for file in sorted(Path("done").glob("*.json"))] == options


@needs_libreoffice
def test_options_of_other_scope_are_flagged_and_converted(cli):
    cli("plan", *SMALL, "--set", "name==dollars", "--out", "saved")
    euros = "finance: {currency: EUR, exchange_rates: {USD: 0.5}, years: 7, pue: 1.1}"
    Path("euros.yaml").write_text(f"cluster: {{gpus: 384, system: hgx-h100}}\nfabric: {{switches: sn5600}}\n{euros}")
    code, out, _ = cli("compare", "saved/plan.json", "euros.yaml", "--out", "done")
    assert code == 0
    for told in ("=dollars has the least", "differ in GPUs", "differ in years", "differ in currency", "finance.pue"):
        assert told in out
    (fresh,) = recalculated(Path("done/comparison.xlsx"))
    spreadsheets.assert_stored_results_are_true(Path("done/comparison.xlsx"), fresh)
    assert named(fresh, "tco_2").value == pytest.approx(2 * planner.load_plan("done/2-euros.json").totals.tco, abs=0.5)


def test_a_lead_within_the_uncertainty_of_estimates_is_too_close_to_call(cli):
    close = "compare", "--gpus", "1152", "--system", "gb300-nvl72", "--set", "fabric.switches=q3400-ra,q3450-ld"
    close += "--by", "optics", "--no-break-even"
    assert "Too close to call" in cli(*close)[1]
    assert (
        "Too close"
        not in cli(*close, "--set", "finance.uncertainty.estimate=0", "--set", "finance.uncertainty.reported=0")[1]
    )


@pytest.mark.slow
def test_a_scenario_sheet_gives_the_same_plan_as_yaml_and_names_bad_cells(cli):
    Path("one.yaml").write_text("cluster: {gpus: 1024}\nlimits: {network_power: 1125}\nfinance: {discount_rate: 6.5%}")
    Path("rows.csv").write_text(
        "Options\n\nName;GPUs;Power budget;finance.discount_rate;Notes\none;1.024;1,125 MW;6,5%;x\n"
    )
    plans = [cli("plan", file, "--set", "fabric.switches=qm9700", "--json")[1] for file in ("one.yaml", "rows.csv")]
    assert plans[0] == plans[1]
    Path("bad.csv").write_text("GPUs,System,PUE\n64,dgx-h10,1.2\nmany,,1.3\n")
    code, _, errors = cli("compare", "bad.csv")
    assert code == 2
    assert "cell B2 (System)" in errors and "cell A3 (GPUs)" in errors


@pytest.mark.parametrize(
    ("command", "rows"),
    [
        (("sweep", "--vary", "fabric.technologies=infiniband,=ethernet,ethernet"), 3),
        (("frontier", "--points", "2"), 1),
        (("sensitivity",), 7),
    ],
)
@pytest.mark.slow(but=["command0-3", "command1-1"])
def test_a_study_writes_a_table_a_chart_and_a_page(cli, command, rows):
    assert cli(*command, *SMALL, "--out", "done")[0] == 0
    book = openpyxl.load_workbook(f"done/{command[0]}.xlsx")
    assert len(pd.read_csv(f"done/{command[0]}.csv")) >= rows
    assert book["Summary"]._charts
    assert {cell.data_type for cell in cells(book).values()} == {"s", "n"}
    assert "<svg" in Path("done/report.html").read_text()


@pytest.mark.parametrize(
    ("vary", "told"),
    [
        ("cluster.gpu=1,2", "did you mean 'gpus'"),
        ("cluster.gpus=1,024,2,048", "thousands marks"),
        ("512", "is not KEY=VALUE"),
    ],
)
def test_a_bad_sweep_is_refused(cli, vary, told):
    code, _, errors = cli("sweep", *SMALL, "--vary", vary)
    assert (code, told in errors) == (2, True)


@pytest.mark.parametrize(
    ("error", "expected"), [(RuntimeError, 1), (InputError, 2), (OutOfTimeError, 4)], ids=["fault", "input", "time"]
)
@pytest.mark.parametrize("command", ["sweep --vary finance.years=3,5", "frontier", "sensitivity"])
def test_a_study_whose_points_all_fail_exits_with_their_cause(cli, monkeypatch, command, error, expected):
    def fail(*_):
        raise error("planted")

    monkeypatch.setattr(jobs, "make_plan", fail)
    code, _, errors = cli(*command.split(), *TINY, "--workers", 1, "--out", "done")
    assert (code, "planted" in errors, Path("done").exists()) == (expected, True, False)


def test_a_sweep_with_no_feasible_point_keeps_its_reasons_and_is_exit_3(cli):
    assert cli("sweep", *TINY, "--vary", "limits.capex=1,2", "--out", "done")[0] == 3
    assert pd.read_csv("done/sweep.csv").Status.tolist() == ["infeasible"] * 2


def test_a_comparison_that_is_out_of_time_is_not_called_infeasible(cli):
    code, _, errors = cli("compare", *SMALL, "--by", "technology", "--time-limit", "0.000001")
    assert (code, "raise --time-limit" in errors) == (4, True)


def test_the_committed_sample_is_what_the_planner_gives_today():
    root = Path(__file__).parents[2]
    today = planner.plan(planner.load_scenario(root / "scenarios" / "tutorial" / "quoted.yaml"))
    assert today.totals == planner.load_plan(root / "reports" / "sample" / "plan.json").totals


@pytest.mark.slow
def test_a_workload_brings_the_efficiency_that_flips_the_choice(cli):
    flags = "--gpus", 512, "--set", "workload=mixture-of-experts", "--set", "objective=delivered"
    flags += "--set", "fabric.switches=qm9790,celestica-ds5000"
    code, printed, _ = cli("compare", *flags, "--by", "technology", "--out", "out")
    flip = float(re.search(r"Ethernet wins above ([\d.]+)% efficiency", " ".join(printed.split()))[1])
    assert code == 0
    assert "Tenant isolation" in printed
    assert named(spreadsheets.values("out/comparison.xlsx"), "least_delivered").value == "Ethernet"
    for efficiency, winner in ((flip - 0.2, "infiniband"), (flip + 0.2, "ethernet")):
        saved = cli("plan", *flags, "--set", f"performance.efficiency.ethernet={efficiency}%", "--json")[1]
        assert json.loads(saved)["design"]["technology"] == winner
