"""A project's own page: its options side by side, its runs, and its trash."""

import tempfile

from flask import render_template, request, send_file
from flask.typing import ResponseReturnValue

from planner import phrases
from planner.errors import InputError, noting
from planner.inputs.scenario.schema import Cluster
from planner.web.pages.common import arguments, change, go, go_to_run, project, project_pages, say, uploads
from planner.workspace import deleting, runs, storage
from planner.workspace import uploads as incoming
from planner.workspace.documents import users_of
from planner.workspace.options import SavedOption, option_in, options_of
from planner.workspace.project import SHELVES
from planner.workspace.purchase import Progress
from planner.workspace.workspace import write_zip

pages = project_pages("projects")


@pages.get("/")
def show() -> ResponseReturnValue:
    made = runs.runs_of(project())
    rows = [(option, *runs.plans_of(option, made)) for option in options_of(project())]
    return render_template("project.html", rows=rows, runs=made, progress=Progress(project(), made))


@pages.post("/rename")
def rename() -> ResponseReturnValue:
    project().rename(request.form.get("name", ""))
    return go(".show")


@pages.get("/zip")
def as_zip() -> ResponseReturnValue:
    file = tempfile.TemporaryFile()  # noqa: SIM115  (the response closes it)
    write_zip(project(), file)
    file.seek(0)
    return send_file(
        file, as_attachment=True, download_name=storage.file_name(f"{project().name.replace('/', '-')}.zip")
    )


@pages.post("/scenarios")
def upload_scenarios() -> ResponseReturnValue:
    added, problems = list[SavedOption](), list[str]()
    for upload in uploads():
        with noting(problems):
            added += incoming.add_scenarios(project(), upload)
    say("error", *problems)
    if added:
        say(
            "good",
            f"Added {phrases.count(len(added), 'option')}, as the file has them: {phrases.first_few(each.name for each in added)}.",
        )
    return go("options.edit", key=added[0].id) if len(added) == 1 else go(".show")


def _ticked(least: int) -> list[SavedOption]:
    if len(chosen := [option_in(project(), key) for key in dict.fromkeys(request.form.getlist("options"))]) < least:
        raise InputError(f"Tick at least {phrases.count(least, 'option')} first.")
    if problems := [
        f"{each.name} has a setting to correct: {problem}" for each in chosen for problem in each.problems()[:1]
    ]:
        raise InputError(problems)
    return chosen


@pages.post("/plan")
def plan() -> ResponseReturnValue:
    for option in _ticked(1):
        runs.start(project(), "plan", option.name, [option])
    return go(".show")


@pages.post("/compare")
def compare() -> ResponseReturnValue:
    chosen, made = _ticked(2), runs.runs_of(project())
    last = (runs.plans_of(option, made)[0] for option in chosen)
    # A plan carries the name that its option had, so that of a renamed option is made anew.
    fresh = [
        run if run and run.outcome.files and not run.changes and run.request.title == option.name else None
        for option, run in zip(chosen, last, strict=True)
    ]
    for option, run in zip(chosen, fresh, strict=True):
        if not run and runs.baseline_for(option):
            raise InputError(f"Plan {option.name} first, so that it is compared as a change to the approved plan.")
    title, saved = (
        f"Comparison of {phrases.first_few((each.name for each in chosen), 3)}",
        [run.id if run else "" for run in fresh],
    )
    return go_to_run(runs.start(project(), "compare", title, chosen, {"plans": saved}, plans=list(filter(None, fresh))))


@pages.get("/size")
def ask_size() -> ResponseReturnValue:
    systems = [each for each in project().catalog().systems.values() if each.status != "retired"]
    earlier = [run for run in runs.runs_of(project()) if run.request.kind == "size"]
    return render_template(
        "size.html",
        options=options_of(project()),
        systems=systems,
        default_system=project().catalog().systems[Cluster.model_fields["system"].default],
        last=earlier[0].request.arguments if earlier else {},
        earlier=earlier,
    )


@pages.post("/size")
def size() -> ResponseReturnValue:
    base = [option_in(project(), key) for key in request.form.getlist("option") if key]
    limits = phrases.series(filter(None, (request.form.get(name, "").strip() for name in ("site_power", "budget"))))
    planned, *beside = request.form.getlist("systems") or [""]
    if beside and not planned:
        raise InputError("Choose the system to plan, beside which the ticked ones are set.")
    given = arguments() | {"systems": list(dict.fromkeys([planned, *beside]))}
    title = f"Largest cluster for {limits}" if limits else "Largest cluster"
    return go_to_run(runs.start(project(), "size", title, base, given))


@pages.post("/trash/<key>/restore")
def restore(key: str) -> ResponseReturnValue:
    if project().trash.find(key).place in SHELVES:
        restored = change(lambda changed: deleting.restore(changed, key), restores=key)
    else:
        restored = deleting.restore(project(), key)
    sentences = [f"{restored.what} is back."]
    if restored.replaced:
        sentences.append(
            f"It takes the place of {restored.replaced.name}, revision {restored.replaced.number}, which is in the trash."
        )
    if users := phrases.first_few(option.name for option in users_of(project(), restored.file)):
        sentences.append(f"It is used by {users}.")
    elif restored.file.startswith("quotes/"):
        sentences.append("No option uses it until you tick it there.")
    say("good", " ".join(sentences))
    return go(".show")


@pages.post("/trash/<key>/erase")
def erase(key: str) -> ResponseReturnValue:
    say("note", f"{project().trash.erase(key).what} is erased.")
    return go(".show")
