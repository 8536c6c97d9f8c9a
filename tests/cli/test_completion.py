import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

import planner
from planner.inputs.fields import dotted_keys
from planner.inputs.scenario.json_schema import scenario_schema
from planner.inputs.scenario.schema import Scenario

EXAMPLES = sorted((Path(__file__).parents[2] / "scenarios").glob("*.yaml"))
SCHEMA = scenario_schema(planner.load_catalog())


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_the_schema_takes_each_example_as_typed_and_as_saved(path):
    for values in (yaml.safe_load(path.read_text()), planner.load_scenario(path).model_dump(mode="json")):
        assert not list(Draft7Validator(SCHEMA).iter_errors(values))


@pytest.mark.parametrize(
    "text",
    ["clustre: {}", "cluster: {gpu: 8}", "objective: cheap", "networks: {storage: {sped: 1}}", "sites: [{gpus: 8}]"],
)
def test_the_schema_refuses_a_slip(text):
    assert not Draft7Validator(SCHEMA).is_valid(yaml.safe_load(text))


def test_the_schema_has_every_key_and_explains_it(cli):
    assert cli("new", "--schema")[0] == cli("new", "--schema")[0] == 0
    schema = json.loads(Path("scenario.schema.json").read_text())
    Draft7Validator.check_schema(schema)
    for key in dotted_keys(Scenario):
        entry = schema
        for step in key.split("."):
            entry = entry.get("anyOf", [entry])[-1]["properties"][step]
        assert entry.get("description"), key
    assert "hgx-b200" in schema["properties"]["cluster"]["properties"]["system"]["examples"]


def test_the_schema_never_overwrites_another_file(cli):
    Path("mine.json").write_text("{}")
    assert cli("new", "--schema", "mine.json")[0] == 2
    assert Path("mine.json").read_text() == "{}"


@pytest.mark.parametrize(
    ("words", "offered"),
    [("pl", ["plan"]), ("plan --system gb3", ["gb300-nvl72"]), ("plan --set limits.cap", ["limits.capex="])],
)
def test_the_shell_completes(words, offered):
    asked = {
        "_PLANNER_COMPLETE": "complete_bash",
        "COMP_WORDS": f"planner {words}",
        "COMP_CWORD": str(len(words.split())),
    }
    done = subprocess.run(
        [sys.executable, "-m", "planner"], env=os.environ | asked, capture_output=True, text=True, check=False
    )
    assert done.stdout.split() == offered
