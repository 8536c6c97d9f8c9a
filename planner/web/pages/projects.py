"""A project's own page: its options side by side, its runs, and its trash."""

import tempfile

from flask import render_template, request, send_file
from flask.typing import ResponseReturnValue

from planner import phrases
from planner.errors import InputError, noting
from planner.web.pages.common import arguments, go, go_to_run, project, project_pages, say, uploads
from planner.workspace import runs, storage
from planner.workspace import uploads as incoming
from planner.workspace.options import SavedOption, option_in, options_of
from planner.workspace.workspace import write_zip

pages = project_pages("projects")


@pages.get("/")
def show() -> ResponseReturnValue:
    made = runs.runs_of(project())
    rows = [(option, *runs.plans_of(option, made)) for option in options_of(project())]
    return render_template("project.html", rows=rows, runs=made)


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
    fresh = [run if run and run.outcome.files and not run.changes else None for run in last]
    title, saved = (
        f"Comparison of {phrases.first_few((each.name for each in chosen), 3)}",
        [run.id if run else "" for run in fresh],
    )
    return go_to_run(runs.start(project(), "compare", title, chosen, {"plans": saved}, plans=list(filter(None, fresh))))


@pages.get("/size")
def ask_size() -> ResponseReturnValue:
    systems = [each for each in project().catalog().systems.values() if each.status != "retired"]
    last = next((run.request.arguments for run in runs.runs_of(project()) if run.request.kind == "size"), {})
    return render_template("size.html", options=options_of(project()), systems=systems, last=last)


@pages.post("/size")
def size() -> ResponseReturnValue:
    base = [option_in(project(), key) for key in request.form.getlist("option") if key]
    limits = phrases.series(filter(None, (request.form.get(name, "").strip() for name in ("site_power", "budget"))))
    return go_to_run(
        runs.start(project(), "size", f"Largest cluster{f' for {limits}' * bool(limits)}", base, arguments())
    )


@pages.post("/trash/<key>/restore")
def restore(key: str) -> ResponseReturnValue:
    note = incoming.restore(project(), key)
    named = f"{note.place}/{note.name}"
    is_idle = note.place == "quotes" and not any(named in option.files for option in options_of(project()))
    say("good", f"{note.what} is back." + " No option uses it until you tick it there." * is_idle)
    return go(".show")


@pages.post("/trash/<key>/erase")
def erase(key: str) -> ResponseReturnValue:
    say("note", f"{project().trash.erase(key).what} is erased.")
    return go(".show")
