"""A project's files, shelf by shelf, and the jobs that start from one: an audit, a survey, an extension."""

from pathlib import Path

from flask import render_template, request, url_for
from flask.typing import ResponseReturnValue

from planner import phrases
from planner.errors import InputError, noting
from planner.inputs.scenario.file import Draft
from planner.inputs.scenario.sheet import SHEET_SUFFIXES
from planner.web.pages.common import (
    arguments,
    download,
    go,
    go_to_run,
    project,
    project_pages,
    say,
    say_deleted,
    uploads,
)
from planner.web.wording import typed
from planner.workspace import runs, storage
from planner.workspace import uploads as incoming
from planner.workspace.matches import add_matches
from planner.workspace.options import Values, add_option, option_in, options_of, value_at
from planner.workspace.project import MATCHES, SHELVES, Shelf

pages = project_pages("files")
_PLAIN_HALL = "site.rows", "site.racks_per_row", "site.network_racks"
_SHELF = f"<any({', '.join(SHELVES)}):shelf>"


def to_shelf(shelf: Shelf) -> ResponseReturnValue:
    own_pages = {"quotes": "quotes.show", "catalogs": "catalog.show"}
    return go(own_pages[shelf]) if shelf in own_pages else go("files.show", shelf=shelf)


@pages.get("/<any(halls, standing, boms):shelf>")
def show(shelf: Shelf) -> ResponseReturnValue:
    systems = (
        [each for each in project().catalog().systems.values() if each.status != "retired"]
        if shelf == "standing"
        else []
    )
    return render_template(
        f"{shelf}.html", files=project().files(shelf), options=options_of(project()), systems=systems
    )


@pages.post(f"/files/{_SHELF}")
def upload(shelf: Shelf) -> ResponseReturnValue:
    replaces = f"{shelf}/{project().file(shelf, name).name}" if (name := request.form.get("replaces")) else ""
    problems: list[str] = []
    for each in uploads():
        with noting(problems):
            if shelf == "quotes" and (matches := add_matches(project(), each)):
                say(
                    "good",
                    f"{storage.file_name(each.name)} holds {phrases.count(matches, 'match', 'matches')}, which are added to the project's.",
                )
            else:
                _say_stored(shelf, incoming.store(project(), shelf, each, replaces))
    say("error", *problems)
    return to_shelf(shelf)


def _say_stored(shelf: Shelf, stored: incoming.Stored) -> None:
    name = Path(stored.file).name
    is_wanted = shelf == "quotes" and request.form.get("everywhere")
    users = (
        phrases.first_few(each.name for each in incoming.use_in_every_option(project(), stored.file))
        if is_wanted
        else ""
    )
    if stored.replaced:
        told = f"The new {name} replaces the earlier {Path(stored.replaced).name}. Plans that were solved on that are now stale."
        say("good", told, undo=url_for("projects.restore", key=stored.undo))
    else:
        say("good", f"{name} is added.")
    say("good", *[f"It is now used by {users}."] * bool(users))
    say("warning", *[stored.remark] * bool(stored.remark))


@pages.get(f"/files/{_SHELF}/<name>")
def file(shelf: Shelf, name: str) -> ResponseReturnValue:
    return download(project().file(shelf, name), name)


@pages.post(f"/files/{_SHELF}/<name>/delete")
def delete(shelf: Shelf, name: str) -> ResponseReturnValue:
    with project().lock:
        say_deleted(name, project().trash.put(project().file(shelf, name), name))
    if users := phrases.first_few(each.name for each in options_of(project()) if f"{shelf}/{name}" in each.files):
        say("warning", f"It is still named by {users}. Take it off there to plan without it.")
    return to_shelf(shelf)


def _ticked(shelf: Shelf) -> list[str]:
    names = [name for name in dict.fromkeys(request.form.getlist("chosen")) if name]
    if not names:
        raise InputError("Tick a file first.")
    return [f"{shelf}/{project().file(shelf, name.partition('/')[2]).name}" for name in names]


@pages.post("/audit")
def audit() -> ResponseReturnValue:
    files, option = _ticked("boms"), option_in(project(), request.form.get("option", ""))
    title = f"Audit of {phrases.first_few((Path(name).name for name in files), 3)}"
    return go_to_run(runs.start(project(), "audit", title, [option], {"files": files}, files))


@pages.post("/halls/use")
def use_hall() -> ResponseReturnValue:
    (hall, *_), key = _ticked("halls"), request.form.get("option", "")
    with project().lock:
        option = option_in(project(), key)
        (draft := Draft(values=option.values)).set("site.floor", hall, "")
        plain = {each: value for each in _PLAIN_HALL if (value := value_at(draft.values, each))}
        for each in plain:
            draft.set(each, None, "")
        option.save(draft.values)
    say("note", *(f"The sheet takes the place of {each}, which was {typed(value)}." for each, value in plain.items()))
    say("good", f"{option.name} now stands in {Path(hall).name}.")
    return go("options.show", key=key)


def _dump_first() -> list[str]:
    return sorted(_ticked("standing"), key=lambda name: Path(name).suffix.lower() in SHEET_SUFFIXES)


@pages.post("/survey")
def survey() -> ResponseReturnValue:
    files = _dump_first()
    return go_to_run(
        runs.start(project(), "survey", f"Survey of {Path(files[0]).name}", arguments={"files": files}, files=files)
    )


@pages.post("/standing/size")
def size() -> ResponseReturnValue:
    files = _dump_first()
    base = [option_in(project(), key) for key in request.form.getlist("option") if key]
    prices = [] if base else project().files("quotes")
    if prices and project().holds(MATCHES):
        prices = list(dict.fromkeys([*prices, MATCHES]))
    given = arguments() | {"files": files, "prices": prices, "systems": request.form.getlist("system")}
    title = f"Largest extension of {Path(files[0]).name}"
    return go_to_run(runs.start(project(), "size", title, base, given, [*files, *prices]))


@pages.post("/extend")
def extend() -> ResponseReturnValue:
    files, gpus = _dump_first(), request.form.get("gpus", "").strip()
    cluster = {name: value for name, value in {"gpus": gpus, "system": request.form.get("system")}.items() if value}
    base: Values = {"prices": project().files("quotes")}
    if key := request.form.get("option"):
        base = option_in(project(), key).values
    # The size is the form's, and all else the option's.
    kept = {name: value for name, value in base.get("cluster", {}).items() if name not in ("phases", "blocks")}
    standing = base.get("standing", {}) | {"files": files}
    option = add_option(
        project(),
        base | {"name": f"Extension to {gpus or 'more'} GPUs", "cluster": kept | cluster, "standing": standing},
    )
    if option.problems():
        return go("options.edit", key=option.id)
    runs.start(project(), "plan", option.name, [option])
    return go("options.show", key=option.id)
