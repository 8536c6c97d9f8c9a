"""One option: its last plan, its form, and the studies that start from it."""

import json
import re
import shlex
from contextlib import suppress
from typing import Any

from flask import render_template, request, url_for
from flask.typing import ResponseReturnValue

from planner import phrases
from planner.errors import InputError, noting
from planner.inputs.text import units
from planner.web.fields import Texts
from planner.web.form import Form
from planner.web.pages.common import (
    any_catalog,
    arguments,
    download,
    go,
    go_to_run,
    plan_or_correct,
    project,
    project_pages,
    say,
    say_deleted,
)
from planner.web.pages.results import run_view
from planner.workspace import runs, storage
from planner.workspace.consequences import WouldBreakError, check_with_quotes
from planner.workspace.documents import with_current_files
from planner.workspace.options import (
    ConflictError,
    SavedOption,
    Values,
    add_option,
    differing_keys,
    flattened,
    option_in,
    options_of,
    sweepable_settings,
    text_of,
    untaken_name,
    value_at,
)

pages = project_pages("options")
STUDIES = {"split": "by {}", "frontier": "cost against power", "sensitivity": "sensitivity", "sweep": "sweep"}
ASPECTS = "technology", "optics", "vendor", "oversubscription", "supplier"


@pages.get("/options/<key>")
def show(key: str) -> ResponseReturnValue:
    option = option_in(project(), key)
    done, later = runs.plans_of(option, runs.runs_of(project()))
    form_url, unused = (
        url_for(".edit", key=key),
        [name for name in project().files("quotes") if name not in option.files],
    )
    view = run_view(done, form_url) if done else {"run": None}
    return render_template(
        "option.html",
        **{"form_url": form_url} | view,
        option=option,
        later=later,
        unused=unused,
        aspects=ASPECTS,
        sweepable=sweepable_settings(),
    )


def _problems(option: SavedOption) -> list[str]:
    """The faults of its settings, including those that only its quotes show, such as a supplier's misspelt name."""
    problems: list[str] = []
    with noting(problems):
        check_with_quotes(option)
    return problems


def _form_page(
    option: SavedOption | None,
    base: Values,
    revision: str,
    sent: Texts | None = None,
    problems: list[str] | None = None,
    **more: Any,
) -> str:
    """``base`` is what the form was opened on. It comes back with the form, as the option may have changed meanwhile."""
    form = Form(project(), any_catalog(), base)
    errors = form.beside_fields(_problems(option) if problems is None and option else problems or [])
    texts = sent or form.texts() | {"time_limit": request.args.getlist("time_limit")}
    opened = {"base": json.dumps(base, default=str), "revision": revision, "texts": texts}
    more["approved"] = None
    with suppress(InputError):
        more["approved"] = runs.baseline_for(SavedOption.unsaved(project(), base))
    return render_template(
        "edit.html", **{"conflict": None} | more, **opened, option=option, form=form, errors=errors, is_saved=not sent
    )


def unsaved_form(values: Values, problems: list[str]) -> str:
    """The form of a new option that cannot be planned as it is."""
    return _form_page(None, values, "", Form(project(), any_catalog(), values).texts(), problems)


@pages.get("/options/new")
def new() -> ResponseReturnValue:
    return _form_page(
        None, {"name": f"Option {len(options_of(project())) + 1}", "prices": project().files("quotes")}, ""
    )


@pages.get("/options/<key>/edit")
def edit(key: str) -> ResponseReturnValue:
    with project().lock:
        option = option_in(project(), key)
        values, revision = option.values, option.revision
    return _form_page(option, values, revision)


def _base() -> Values:
    with suppress(ValueError, RecursionError):
        if isinstance(values := json.loads(request.form.get("base", "")), dict):
            return values
    raise InputError("The form came back damaged. Open it again.")


def _with_its_size_in_its_name(values: Values, base: Values, key: str) -> Values:
    """A name such as "100 GPUs" follows the count, unless it was edited too."""
    name = str(values.get("name", ""))
    with suppress(ValueError):
        before, after = (units.whole(value_at(each, "cluster.gpus") or "") for each in (base, values))
        if name == base.get("name") and before != after:
            renamed = re.sub(rf"(?<![\d,])({before}|{before:,}) GPUs?\b", phrases.count(after, "GPU"), name)
            return values | {"name": untaken_name(project(), renamed, key)}
    return values


@pages.post("/options/new", defaults={"key": ""})
@pages.post("/options/<key>/edit")
def save(key: str) -> ResponseReturnValue:
    option = next((each for each in options_of(project()) if each.id == key), None)
    base, sent, revision, action = _base(), arguments(), request.form.get("revision", ""), request.form.get("action")
    values, notes, problems = Form(project(), any_catalog(), base).read(sent)
    values = _with_its_size_in_its_name(with_current_files(project(), values), base, key)
    others = (each.name.casefold() for each in options_of(project()) if each.id != key)
    if option and action != "copy" and str(values.get("name", "")).casefold() in others:
        problems.append("name: another option has this name")
    with noting(problems):
        runs.seconds(request.form.get("time_limit", ""))
    if problems:
        return _form_page(option, base, revision, sent, problems), 400
    try:
        if option and action != "copy":
            option.save(
                {"name": option.name} | values, request.form.get("theirs") if action == "overwrite" else revision
            )
    except ConflictError:
        assert option
        theirs, mine = flattened(option.values), flattened(values)
        rows = [(each, theirs.get(each), mine.get(each)) for each in differing_keys(option.values, values)]
        return _form_page(option, base, revision, sent, [], conflict=rows, theirs=option.revision), 409
    if key and not option:
        notes.append("The option had been deleted meanwhile, so yours is saved as a new one.")
    option = option if option and action != "copy" else add_option(project(), values)
    say("note", *notes)
    if _problems(option):
        say("warning", "Saved, but it cannot be planned until the marked settings are corrected.")
    elif action == "plan":
        return plan(option.id)
    else:
        say("good", "Saved.")
    return go(".edit", key=option.id, time_limit=request.form.get("time_limit") or None)


@pages.post("/options/<key>/plan")
def plan(key: str) -> ResponseReturnValue:
    return plan_or_correct(option_in(project(), key), request.form.get("time_limit", ""))


@pages.post("/options/<key>/studies/<kind>")
def study(key: str, kind: str) -> ResponseReturnValue:
    option, aspect = option_in(project(), key), request.form.get("by", ASPECTS[0])
    if kind not in STUDIES or aspect not in ASPECTS:
        raise storage.NotThereError(kind)
    given = arguments() | {"by": [aspect]}
    return go_to_run(runs.start(project(), kind, f"{option.name}, {STUDIES[kind].format(aspect)}", [option], given))


@pages.post("/options/<key>/copy")
def copy(key: str) -> ResponseReturnValue:
    return go(".edit", key=add_option(project(), option_in(project(), key).values).id)


@pages.post("/options/<key>/delete")
def delete(key: str) -> ResponseReturnValue:
    with project().lock:
        option = option_in(project(), key)
        what = f"The option {option.name}"
        approved = [run for run in runs.runs_of(project()) if run.is_frozen and key in run.request.options]
        if approved and "confirmed" not in request.form:
            raise WouldBreakError([f"{what}, which is approved as {approved[0].edition}, could no longer be changed."])
        say_deleted(what, project().trash.put(option.path, what))
    return go("projects.show")


@pages.get("/options/<key>/original")
def original(key: str) -> ResponseReturnValue:
    if not (path := option_in(project(), key).original):
        raise storage.NotThereError(key)
    return download(path, path.name)


@pages.get("/options/<key>/scenario")
def scenario(key: str) -> ResponseReturnValue:
    option = option_in(project(), key)
    catalogs = "".join(f" --catalog {shlex.quote(name)}" for name in project().files("catalogs"))
    approved = runs.baseline_for(option)
    baseline = f" --baseline {shlex.quote(f'results/{approved.id}/plan.json')}" if approved else ""
    heading = f"# In the project's folder: planner plan {shlex.quote(option.path.name)}{catalogs}{baseline}"
    return download(f"{' '.join(heading.split())}\n{text_of(option.values)}".encode(), option.path.name)
