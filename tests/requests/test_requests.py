"""One request serves every front end, and each names a setting in its own way."""

import ast
import pickle
import re
import subprocess
import sys
from pathlib import Path

import pytest

import planner
from planner.cli.common import with_its_flag
from planner.errors import InputError, about, advising
from planner.inputs.scenario.file import KEYS, grid_of
from planner.key_names import in_words, named, title, with_its_title
from planner.planning.sizing import size as sizing
from planner.requests.plans import PlanRequest, SizeRequest
from planner.requests.reading import Inputs, Override
from planner.requests.running import run

PACKAGE = Path(planner.__file__).parent
SMALL = [Override("cluster.system", "dgx-h100", "here"), Override("fabric.switches", ["qm9700"], "here")]


def small(*overrides):
    return Inputs(overrides=[*SMALL, *(Override(key, value, "there") for key, value in overrides)])


def test_an_outcome_writes_nothing_until_its_writers_are_called(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = run(PlanRequest(small(("cluster.gpus", "64"))))
    reports = outcome.reports(tmp_path)
    assert (outcome.has_answer, outcome.is_cut_short, list(tmp_path.iterdir())) == (True, False, [])
    reports[tmp_path / "plan.json"](tmp_path / "plan.json")
    assert planner.load_plan("plan.json").totals == outcome.result.totals


def test_an_outcome_without_an_answer_has_reasons_and_no_reports(tmp_path):
    outcome = run(PlanRequest(small(("cluster.gpus", "64"), ("limits.capex", "1"))))
    assert (outcome.has_answer, outcome.reports(tmp_path)) == (False, {})
    assert "capex budget" in " ".join(outcome.reasons())


def test_an_error_names_the_place_that_the_front_end_gave():
    with pytest.raises(InputError, match=r"^there: cluster\.gpus: "):
        run(PlanRequest(small(("cluster.gpus", "lots"))))


def test_a_size_is_cut_short_if_a_system_beside_it_is(monkeypatch):
    def sized(size_range, *more, original=sizing._sized, **options):
        if size_range.system.id == "hgx-h200":
            raise planner.OutOfTimeError
        return original(size_range, *more, **options)

    monkeypatch.setattr(sizing, "_sized", sized)
    outcome = run(SizeRequest(small(("limits.site_power", "60kW")), beside=["hgx-h200"]))
    assert (outcome.result.sizing.proven, outcome.is_cut_short) == (True, True)


def test_each_front_end_names_a_setting_in_its_own_way():
    problem = pickle.loads(pickle.dumps(about("port_names", "is unknown")))
    assert (problem, with_its_flag(problem)) == ("port_names: is unknown", "--port-names: is unknown")
    assert with_its_title(problem) == "Name ports as: is unknown"
    advice = advising("floor_template", "Start from the template")
    assert with_its_flag(advice) == "Start from the template (planner new --floor)"
    assert with_its_title(advice) == "Start from the template (Floor template)"


def test_a_key_has_one_name_in_messages_reports_and_the_form():
    keys = [key for key in KEYS if named(key) != key]
    assert len(keys) > 50
    for key in keys:
        assert title(key).lower() in named(key).lower()
        assert title(key).lower() in in_words(key).lower()


def _texts(path):
    """Its strings, but for docstrings."""
    tree = ast.parse(path.read_text(encoding="utf-8"))
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings)
    return (node.value for node in constants if isinstance(node.value, str))


def test_no_message_below_the_front_ends_names_a_flag():
    of_commands = (
        "cli/",
        "web/",
        "reporting/terminal/",
        "workspace/workspace.py",
        "reporting/excel/catalog_workbook.py",
    )
    paths = (path for path in PACKAGE.rglob("*.py") if not path.relative_to(PACKAGE).as_posix().startswith(of_commands))
    flag = re.compile(r"(?<![\w-])--(?!report-|switches-only)[a-z]{2}")
    assert [(path.name, text) for path in paths for text in _texts(path) if flag.search(text)] == []


def test_a_sweep_takes_a_setting_by_its_title_or_its_last_step():
    assert grid_of(["gpus=64,128", "Power budget=1MW"]) == {
        "cluster.gpus": ["64", "128"],
        "limits.network_power": ["1MW"],
    }
    with pytest.raises(InputError, match=r"may be any of .*fabric\.optics.*purchasing\.optics"):
        grid_of(["optics=any"])


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("planner.cli.main", "pydantic"),
        ("planner.requests.plans", "ortools"),
        ("planner.planning.planning", "pandas"),
        ("planner.api", "planner.reporting.files"),
    ],
)
def test_a_front_end_starts_without_what_it_may_not_need(module, unwanted):
    subprocess.run([sys.executable, "-c", f"import sys, {module}; assert {unwanted!r} not in sys.modules"], check=True)
