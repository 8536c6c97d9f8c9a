"""The first page: a plan from one field, the examples, and all projects."""

import json
from pathlib import Path

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from planner import phrases
from planner.errors import InputError
from planner.inputs.catalog.tables import load_catalog
from planner.inputs.scenario.file import Draft
from planner.inputs.scenario.floor import example_floor
from planner.inputs.scenario.json_schema import scenario_schema
from planner.inputs.scenario.schema import Cluster
from planner.reporting.excel.floor_template import write_floor_template
from planner.reporting.excel.scenario_template import write_scenario_template
from planner.reporting.output import Writer, text_writer
from planner.resources import data_folder
from planner.web.pages.common import go, made_for_download, say, workspace
from planner.workspace import runs, storage, uploads
from planner.workspace.options import FILE_KEYS, add_option, files_at, values_in
from planner.workspace.reading import Upload

pages = Blueprint("home", __name__)


def _examples() -> dict[str, Path]:
    paths = data_folder("scenarios").glob("*.yaml")
    return {path.stem: path for path in sorted(paths, key=lambda path: (len(path.stem.partition("-")[0]), path.stem))}


def _page(problem: str = "") -> str:
    examples = {
        key: path.read_text(encoding="utf-8").splitlines()[0].removeprefix("# ") for key, path in _examples().items()
    }
    system = load_catalog().systems[Cluster.model_fields["system"].default]
    return render_template("home.html", workspace=workspace(), examples=examples, system=system, problem=problem)


@pages.get("/")
def show() -> ResponseReturnValue:
    return _page()


@pages.get("/alive")
def alive() -> ResponseReturnValue:
    return "", 204


@pages.post("/start")
def start() -> ResponseReturnValue:
    values = {"cluster": {"gpus": request.form.get("gpus", "").strip()}}
    try:
        name = phrases.count(Draft(values=values).validate().cluster.gpus, "GPU")
    except InputError as error:
        return _page(error.problems[0].partition("cluster.gpus: ")[2]), 400
    option = add_option(project := workspace().create(name), {"name": name} | values)
    runs.start(project, "plan", name, [option])
    return go("options.show", project=project.id, key=option.id)


@pages.post("/examples/<key>")
def open_example(key: str) -> ResponseReturnValue:
    if not (path := _examples().get(key)):
        raise storage.NotThereError(key)
    values = values_in(path)
    project = workspace().create(str(values["name"]))
    for setting, shelf in FILE_KEYS.items():
        for name in files_at(values, setting):
            uploads.store(project, shelf, Upload(name, (path.parent / name).read_bytes()))
    (option,) = uploads.add_scenarios(project, Upload(path.name, path.read_bytes()))
    runs.start(project, "plan", option.name, [option])
    return go("options.show", project=project.id, key=option.id)


@pages.post("/projects")
def create() -> ResponseReturnValue:
    return go("projects.show", project=workspace().create(request.form.get("name", "")).id)


@pages.post("/unzip")
def unzip() -> ResponseReturnValue:
    if not ((file := request.files.get("files")) and file.filename):
        raise InputError("Choose a project's zip first.")
    return go("projects.show", project=workspace().unzip(file.stream, storage.file_name(file.filename)).id)


@pages.post("/delete/<key>")
def delete(key: str) -> ResponseReturnValue:
    project = workspace().project(key)
    # A worker's current folder is inside the project, and Windows will not move a folder that is in use.
    for run in runs.runs_of(project):
        if run.outcome.state == "running":
            run.cancel()
    what = f"The project {project.name}"
    say("note", f"{what} is in the trash.", undo=url_for(".restore", key=workspace().trash.put(project.folder, what)))
    return go(".show")


@pages.post("/trash/<key>/restore")
def restore(key: str) -> ResponseReturnValue:
    say("good", f"{workspace().trash.restore(key).what} is back.")
    return go(".show")


@pages.post("/trash/<key>/erase")
def erase(key: str) -> ResponseReturnValue:
    say("note", f"{workspace().trash.erase(key).what} is erased.")
    return go(".show")


@pages.get("/templates/<name>")
def template(name: str) -> ResponseReturnValue:
    writers: dict[str, Writer] = {
        "scenarios.xlsx": lambda path: write_scenario_template(load_catalog(), path),
        "hall.xlsx": lambda path: write_floor_template(example_floor(), path),
        "scenario.schema.json": lambda path: text_writer(json.dumps(scenario_schema(load_catalog()), indent=2) + "\n")(
            path
        ),
    }
    if name not in writers:
        raise storage.NotThereError(name)
    return made_for_download(writers[name], name)
