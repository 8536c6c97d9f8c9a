import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pulp
import pytest
from ortools.linear_solver.python import model_builder

from planner.errors import VerificationError
from planner.reporting.manifest import MANIFEST

ONE_SWITCH = "--set", "fabric.switches=qm9700"
SMALL = "plan", "--gpus", "256", "--system", "dgx-h100", "--set", "fabric.switches=qm9700,sn5600"


def test_the_main_job(cli):
    code, out, _ = cli("plan", "--gpus", "4096", "--bandwidth", "400G", "--power-budget", "300kW")
    folder = Path("reports/4096-hgx-b200")
    plan = json.loads((folder / "plan.json").read_text())
    assert code == 0
    assert sorted(path.name for path in folder.iterdir()) == [
        MANIFEST,
        "bom.csv",
        "plan.json",
        "plan.xlsx",
        "report.html",
    ]
    assert (plan["format"], plan["status"], plan["design"]["gpus"]) == (1, "optimal", 4096)
    assert plan["totals"]["network_power_w"] <= 300_000
    assert pd.read_csv(folder / "bom.csv").total_price.sum() == pytest.approx(plan["totals"]["capex"])
    for told in (
        "4,096 GPUs 400G each",
        f"${plan['totals']['capex']:,.0f}",
        "None of it is quoted yet",
        "of the 300 kW allowed",
        "plan.xlsx",
    ):
        assert told in out
    assert "the least network power is" in (folder / "report.html").read_text(encoding="utf-8")


def test_json_is_all_that_is_printed_also_when_infeasible(cli):
    code, out, _ = cli(*SMALL, "--json", "--out", "done")
    assert (code, out) == (0, Path("done/plan.json").read_text())
    code, printed, _ = cli(*SMALL, "--json", "--out", "done", "--power-budget", "1kW")
    assert (code, json.loads(printed)["status"]) == (3, "infeasible")
    assert Path("done/plan.json").read_text() == out


def test_bad_input_gets_every_error_at_once(cli):
    Path("bad.yaml").write_text("cluster:\n  gpus: 3,000,000\n  system: dgx-h10\nlimit: {}\n")
    code, out, errors = cli("plan", "bad.yaml", "--bandwidth", "fast")
    assert (code, out) == (2, "")
    for told in ("bad.yaml, line 2: cluster.gpus", "did you mean 'dgx-h100'", "did you mean 'limits'", "--bandwidth"):
        assert told in errors
    assert not Path("reports").exists()


def test_out_of_time_with_no_plan(cli):
    code, _, errors = cli(*SMALL, "--time-limit", "0.000001")
    assert code == 4
    assert "raise --time-limit" in errors


@pytest.mark.parametrize(
    "failure", [OSError(28, "No space left on device"), VerificationError(["planted"])], ids=["disk", "verifier"]
)
def test_a_failed_run_leaves_earlier_files_as_they_were(cli, monkeypatch, failure):
    def fail(*_, **__):
        raise failure

    cli(*SMALL, "--out", "done")
    before = {path: path.read_bytes() for path in Path("done").iterdir()}
    broken = "reporting.files.write_plan_workbook" if isinstance(failure, OSError) else "verifier.verify"
    monkeypatch.setattr(f"planner.{broken}", fail)
    assert cli(*SMALL, "--gpus", "512", "--out", "done")[0] in (1, 2)
    assert {path: path.read_bytes() for path in Path("done").iterdir()} == before


def test_a_file_that_cannot_be_replaced_rolls_the_others_back(cli, monkeypatch):
    cli(*SMALL, "--out", "done")
    before, replace = {path: path.read_bytes() for path in Path("done").iterdir()}, Path.replace

    def locked(path, target):
        if path.name == "plan.xlsx":
            raise PermissionError(13, "Permission denied")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", locked)
    code, _, errors = cli(*SMALL, "--gpus", "512", "--out", "done")
    assert code == 2
    assert "plan.xlsx (Permission denied); is it open in another program?" in errors
    assert {path: path.read_bytes() for path in Path("done").iterdir()} == before


def test_the_written_model_has_the_plans_optimum(cli):
    _, out, _ = cli(*SMALL, "--power-budget", "30kW", "--json", "--write-model", "model.mps")
    model, solver = model_builder.Model(), model_builder.Solver("scip")
    model.import_from_mps_file("model.mps")
    solver.set_solver_specific_parameters("limits/gap = 0")
    solver.solve(model)
    assert solver.objective_value == pytest.approx(json.loads(out)["solver"]["objective"], abs=0.1)
    assert sum(name.startswith("build_") for name in pulp.LpProblem.fromMPS("model.mps")[0]) > 1
    cli(*SMALL, "--power-budget", "30kW", "--write-model", "model.lp")
    assert "limit_power:" in Path("model.lp").read_text()


def test_the_links_export_recounts_to_the_bom(cli):
    cli(*SMALL, "--gpus", "1016", *ONE_SWITCH, "--set", "fabric.manager=appliance", "--out", "done")
    assert cli("export", "done/plan.json", "--format", "links", "--out", "links.csv")[0] == 0
    links, bom = pd.read_csv("links.csv"), pd.read_csv("done/bom.csv").set_index("id")
    ends = pd.concat(links.filter(regex=f"^{end}_").rename(columns=lambda name: name[2:]) for end in "ab")
    counted = pd.concat(
        [links.drop_duplicates("cable_label").cable, ends.drop_duplicates(["device", "cage"]).module]
    ).value_counts()
    assert counted.to_dict() == bom.installed[bom.category.isin(["cable", "transceiver"])].to_dict()
    assert links.stage.value_counts().to_dict() == {"node_leaf": 1016, "leaf_spine": 1024, "manager": 2}
    assert not ends.duplicated(["device", "port"]).any()
    assert (links.length_m >= links.route_m).all()


@pytest.mark.parametrize(
    ("edit", "told"),
    [
        (lambda text: text[:500], "is not valid JSON"),
        (lambda text: text.replace('"format": 1', '"format": 2', 1), "upgrade fabric-planner"),
        (lambda text: text.replace('"installed": 256', '"installed": 255'), "does not add up"),
    ],
)
def test_a_damaged_plan_is_not_exported(cli, edit, told):
    Path("edited.json").write_text(edit(cli(*SMALL, "--json")[1]))
    code, _, errors = cli("export", "edited.json", "--format", "links", "--out", "links.csv")
    assert (code, Path("links.csv").exists()) == (2, False)
    assert told in errors


@pytest.mark.slow
def test_new_copies_an_example_and_never_overwrites(cli):
    assert cli("new", "mine.yaml", "--from", "32-lab")[0] == 0
    assert cli("plan", "mine.yaml")[0] == 0
    assert cli("new", "mine.yaml")[0] == 2
    assert "gpus: 32" in Path("mine.yaml").read_text()


def test_the_catalog_calls_an_estimate_an_estimate(cli):
    assert "$37,954 (estimate)" in cli("catalog", "list", "managers")[1]
    assert "$879 (reported, third-party)" in cli("catalog", "show", "MMA4Z00-NS")[1]
    assert "did you mean 'qm9700'" in cli("catalog", "show", "qm970")[2]


def test_set_takes_a_list_or_a_section(cli):
    phases = "cluster.phases=[{gpus: 16, year: 0}, {gpus: 32, year: 1}]"
    printed = cli("plan", "--set", phases, *ONE_SWITCH, "--json")[1]
    assert [phase["gpus"] for phase in json.loads(printed)["scenario"]["cluster"]["phases"]] == [16, 32]
    assert "is not a YAML list or section" in cli("plan", "--gpus", 8, "--set", "sites=[{]")[2]


@pytest.mark.slow
def test_a_line_that_a_solver_prints_stays_out_of_the_json(tmp_path):
    program = """
import os
from ortools.math_opt.core.python import solver as math_opt
from planner.cli.main import main
solve = math_opt.solve
math_opt.solve = lambda *values, **keys: os.write(1, b"chatter") and solve(*values, **keys)
main()
"""
    command = [sys.executable, "-c", program, "plan", "--gpus", "8", *ONE_SWITCH, "--json", "--out", tmp_path]
    assert json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["status"] == "optimal"
