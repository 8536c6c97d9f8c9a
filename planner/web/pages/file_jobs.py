"""What starts from a document: an audit, a survey, an extension, and the use of a hall."""

from contextlib import suppress
from pathlib import Path

from flask import request, url_for
from flask.typing import ResponseReturnValue

from planner import phrases
from planner.errors import InputError
from planner.inputs.scenario.file import Draft
from planner.surveying.reading import systems_beside
from planner.web.pages.common import arguments, go, go_to_run, project, project_pages, say
from planner.web.pages.options import unsaved_form
from planner.web.wording import typed
from planner.workspace import runs
from planner.workspace.documents import revisions_on
from planner.workspace.options import SavedOption, Values, add_option, option_in, options_of, untaken_name, value_at
from planner.workspace.project import MATCHES, Shelf

pages = project_pages("file_jobs")
_PLAIN_HALL = "site.rows", "site.racks_per_row", "site.network_racks"
_EXTENSION = "Extension to "


def _held(shelf: Shelf, names: list[str]) -> list[str]:
    return [f"{shelf}/{project().file(shelf, name.partition('/')[2]).name}" for name in dict.fromkeys(names) if name]


def _ticked(shelf: Shelf) -> list[str]:
    if not (files := _held(shelf, request.form.getlist("chosen"))):
        raise InputError("Tick a file first.")
    return files


@pages.post("/audit")
def audit() -> ResponseReturnValue:
    files, option = _ticked("boms"), option_in(project(), request.form.get("option", ""))
    title = f"Audit of {phrases.first_few((Path(name).name for name in files), 3)}"
    return go_to_run(runs.start(project(), "audit", title, [option], {"files": files}, files))


@pages.post("/halls/use")
def use_hall() -> ResponseReturnValue:
    hall = _ticked("halls")[0]
    with project().lock:
        option = option_in(project(), request.form.get("option", ""))
        draft = Draft(values=option.values)
        draft.set("site.floor", hall, "")
        plain = {key: value for key in _PLAIN_HALL if (value := value_at(draft.values, key))}
        for key in plain:
            draft.set(key, None, "")
        what = f"The option {option.name} as it was before {Path(hall).name}"
        undo = project().trash.put(option.path, what, option.path.name)
        option.save(draft.values)
    say("note", *(f"The sheet takes the place of {key}, which was {typed(value)}." for key, value in plain.items()))
    say("good", f"{option.name} now stands in {Path(hall).name}.", undo=url_for("projects.restore", key=undo))
    return go("options.show", key=option.id)


def _wiring_first() -> list[str]:
    """The file that the user says is the wiring, and then those that add to it."""
    wiring = request.form.get("wiring", "")
    files = _held("standing", [wiring, *request.form.getlist("chosen")])
    holds = {revision.file: revision.contents.holds for revision in revisions_on(project(), "standing")}
    if not wiring and (len(files) != 1 or holds[files[0]] == "cables"):
        raise InputError("Say which file is the wiring.")
    beside = systems_beside(Path(files[0])).as_posix()
    has_systems = any(holds[file] == "ufm-systems" for file in files)
    # A job sees only the copies of its files, so the one that the command would find by itself goes along.
    if holds[files[0]] == "ufm-links" and holds.get(beside) == "ufm-systems" and not has_systems:
        files.append(beside)
    return files


@pages.post("/survey")
def survey() -> ResponseReturnValue:
    files = _wiring_first()
    title = f"Survey of {Path(files[0]).name}"
    return go_to_run(runs.start(project(), "survey", title, arguments={"files": files}, files=files))


@pages.post("/standing/size")
def size() -> ResponseReturnValue:
    files = _wiring_first()
    base = [option_in(project(), key) for key in request.form.getlist("option") if key]
    prices = [] if base else project().files("quotes")
    if prices and project().holds(MATCHES):
        prices.append(MATCHES)
    given = arguments() | {"files": files, "prices": prices, "systems": request.form.getlist("system")}
    title = f"Largest extension of {Path(files[0]).name}"
    return go_to_run(runs.start(project(), "size", title, base, given, [*files, *prices]))


def _failed_try(wiring: str) -> SavedOption | None:
    """An extension of this wiring whose only plan came to nothing, and which nobody has edited since."""
    made = runs.runs_of(project())
    for option in options_of(project()):
        own = [run for run in made if option.id in run.request.options]
        if not (own and option.name.startswith(_EXTENSION) and wiring in option.files):
            continue
        has_failed = all(run.outcome.state != "running" and not run.outcome.files for run in own)
        if has_failed and own[0].request.arguments.get("written") == [option.revision]:
            return option
    return None


@pages.post("/extend")
def extend() -> ResponseReturnValue:
    files, gpus = _wiring_first(), request.form.get("gpus", "").strip()
    cluster = {name: value for name, value in {"gpus": gpus, "system": request.form.get("system")}.items() if value}
    base: Values = {"prices": project().files("quotes")}
    if key := request.form.get("option"):
        base = option_in(project(), key).values
    # The size is the form's, and all else the option's.
    kept = {name: value for name, value in base.get("cluster", {}).items() if name not in ("phases", "blocks")}
    with suppress(ValueError):
        gpus = f"{int(gpus):,}"
    name = f"{_EXTENSION}{gpus or 'more'} GPUs"
    values = base | {"name": name, "cluster": kept | cluster, "standing": base.get("standing", {}) | {"files": files}}
    if problems := SavedOption.unsaved(project(), values).problems():
        return unsaved_form(values, problems)
    with project().lock:
        if option := _failed_try(files[0]):
            option.save(values | {"name": untaken_name(project(), name, option.id)})
        else:
            option = add_option(project(), values)
        runs.start(project(), "plan", option.name, [option], {"written": [option.revision]})
    return go("options.show", key=option.id)
