"""What all pages need: the workspace, the project of the address, messages, uploads and downloads."""

import io
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from flask import Blueprint, current_app, flash, g, redirect, request, send_file, url_for
from werkzeug.wrappers import Response

from planner.errors import InputError
from planner.inputs.catalog.tables import Catalog, load_catalog
from planner.reporting.output import Writer
from planner.workspace.consequences import Result, carefully
from planner.workspace.options import SavedOption
from planner.workspace.project import Project
from planner.workspace.reading import Upload
from planner.workspace.runs import Run, start
from planner.workspace.workspace import Workspace

# Messages wait in a cookie, which holds little.
_MOST_MESSAGES, _LONGEST_MESSAGE = 6, 450


def workspace() -> Workspace:
    found: Workspace = current_app.config["WORKSPACE"]
    return found


def project() -> Project:
    found: Project = g.project
    return found


def any_catalog() -> Catalog:
    """A project whose catalogs are faulty can still have its options edited and its results read."""
    with suppress(InputError):
        return project().catalog()
    return load_catalog()


def project_pages(name: str) -> Blueprint:
    pages = Blueprint(name, __name__, url_prefix="/projects/<project>")

    @pages.url_value_preprocessor
    def take_name(_: str | None, values: dict[str, Any] | None) -> None:
        g.project_id = (values or {}).pop("project")

    @pages.before_request
    def open_project() -> None:
        opened = workspace().project(g.project_id)
        opened.check_format(opened.name)
        g.project = opened

    @pages.url_defaults
    def keep_name(_: str, values: dict[str, Any]) -> None:
        if "project" not in values:
            values["project"] = project().id

    return pages


def change(make: Callable[[Project], Result], restores: str = "") -> Result:
    """Changes the project. If that breaks something else, the user is asked first, and the form comes back confirmed."""
    return carefully(project(), make, "confirmed" in request.form, restores)


def say(tone: str, *messages: str, undo: str = "") -> None:
    """``undo`` is the address that takes it back."""
    shown = [
        each if len(each) <= _LONGEST_MESSAGE else f"{each[:_LONGEST_MESSAGE]}..." for each in messages[:_MOST_MESSAGES]
    ]
    for message in shown + [f"And {len(messages) - _MOST_MESSAGES:,} more."] * (len(messages) > _MOST_MESSAGES):
        flash(message, f"{tone} {undo}")


def say_deleted(what: str, key: str) -> None:
    say("note", f"{what} is in the trash.", undo=url_for("projects.restore", key=key))


def go(endpoint: str, **values: Any) -> Response:
    return redirect(url_for(endpoint, **values), 303)


def go_to_run(run: Run) -> Response:
    return go("results.show", key=run.id)


def plan_or_correct(option: SavedOption, time_limit: str = "") -> Response:
    """Starts an option's plan, or opens its form if a setting is at fault."""
    if option.problems():
        return go("options.edit", project=option.project.id, key=option.id)
    start(option.project, "plan", option.name, [option], {"time_limit": [time_limit]})
    return go("options.show", project=option.project.id, key=option.id)


def uploads() -> Iterator[Upload]:
    if not (files := [file for file in request.files.getlist("files") if file.filename]):
        raise InputError("Choose a file first.")
    return (Upload(file.filename or "", file.read()) for file in files)


def arguments() -> dict[str, list[str]]:
    return {name: request.form.getlist(name) for name in request.form}


def download(file: Path | bytes, name: str) -> Response:
    """Never shown in place, whatever it holds."""
    content = io.BytesIO(file) if isinstance(file, bytes) else file
    return send_file(content, "application/octet-stream", as_attachment=True, download_name=name, conditional=False)


def made_for_download(write: Writer, name: str) -> Response:
    with tempfile.TemporaryDirectory(prefix=".", dir=workspace().folder) as folder:
        write(path := Path(folder, f"file{Path(name).suffix}"))
        return download(path.read_bytes(), name)
