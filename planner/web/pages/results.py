"""One run: its progress, its report, its files, and what can be made from a plan."""

from pathlib import Path
from typing import Any

from flask import render_template, request, url_for
from flask.typing import ResponseReturnValue

from planner.errors import InputError
from planner.planning.saved import load_verified
from planner.reporting.excel.rfq import write_rfq
from planner.reporting.exports.formats import FILE_NAMES
from planner.storage.plans import load_plan
from planner.web import report
from planner.web.pages.common import (
    any_catalog,
    arguments,
    download,
    go,
    go_to_run,
    made_for_download,
    plan_or_correct,
    project,
    project_pages,
    say,
    say_deleted,
)
from planner.web.wording import as_settings
from planner.workspace import runs, storage, uploads
from planner.workspace.documents import current_file, with_current_files
from planner.workspace.options import SavedOption, Values, add_option, option_in, options_of, value_at
from planner.workspace.purchase import plan_as_upload
from planner.workspace.runs import Run
from planner.workspace.settling import with_settings

pages = project_pages("results")
_EXPORTS = {
    "rfq": "Request for quotation",
    "orders": "Purchase orders",
    "links": "List of links",
    "moves": "Moves, in working order",
    "labels": "Cable labels",
    "pull-list": "Pull list",
    "netbox": "NetBox import",
    "slurm": "Slurm tree topology",
    "slurm-block": "Slurm block topology",
    "dot": "Graph for PTM",
    "p2p": "Cable validation workbook",
}


def _options_of(run: Run) -> list[SavedOption]:
    return [each for each in options_of(project()) if each.id in run.request.options]


def run_view(run: Run, form_url: str) -> dict[str, Any]:
    page = next((name for name in ("report.html", "diff.html") if name in run.outcome.files), None)
    body = report.in_two(report.embedded(run.file(page), form_url)) if page else ()
    systems = sorted({row.os for row in any_catalog().namings.values()})
    exports = {kind: _EXPORTS.get(kind, kind) for kind in FILE_NAMES}
    return {"run": run, "body": body, "form_url": form_url, "exports": exports, "port_systems": systems}


@pages.get("/results/<key>")
def show(key: str) -> ResponseReturnValue:
    run = runs.run_in(project(), key)
    options = _options_of(run)
    form_url = url_for("options.edit", key=options[0].id) if len(options) == len(run.request.options) == 1 else ""
    return render_template("run.html", options=options, **run_view(run, form_url))


@pages.get("/results/<key>/status")
def status(key: str) -> ResponseReturnValue:
    run = runs.run_in(project(), key)
    return {"state": run.outcome.state, "progress": run.progress if run.outcome.state == "running" else ""}


@pages.post("/results/<key>/cancel")
def cancel(key: str) -> ResponseReturnValue:
    (run := runs.run_in(project(), key)).cancel()
    options = _options_of(run)
    return go("options.show", key=options[0].id) if options and run.request.kind == "plan" else go_to_run(run)


@pages.post("/results/<key>/again")
def again(key: str) -> ResponseReturnValue:
    """With another time limit, on the inputs as they are now."""
    asked = runs.run_in(project(), key).request
    options = [option_in(project(), each) for each in asked.options]
    if asked.kind in ("export", "diff"):
        raise storage.NotThereError(key)
    named = {
        key: [current_file(project(), name) for name in asked.arguments.get(key, [])] for key in ("files", "prices")
    }
    files = [*named["files"], *named["prices"]]
    if gone := [Path(name).name for name in files if not project().holds(name)]:
        raise InputError(f"{name} is no longer in the project. Restore it from the trash first." for name in gone)
    given = asked.arguments | named | {"time_limit": [request.form.get("time_limit", "")], "plans": [""] * len(options)}
    run = runs.start(project(), asked.kind, asked.title, options, given, files)
    return go("options.show", key=options[0].id) if asked.kind == "plan" else go_to_run(run)


@pages.post("/results/<key>/delete")
def delete(key: str) -> ResponseReturnValue:
    if (run := runs.run_in(project(), key)).is_frozen:
        raise InputError(f"This is {run.edition}, which is approved. It is kept until you reopen the decision.")
    if run.outcome.state == "running":
        run.cancel()
    what = f"The result {run.request.title}"
    say_deleted(what, project().trash.put(run.folder, what))
    return go("projects.show")


@pages.get("/results/<key>/files/<name>")
def file(key: str, name: str) -> ResponseReturnValue:
    run = runs.run_in(project(), key)
    return download(run.file(name), run.download_name(name, name in run.outcome.for_suppliers))


@pages.get("/results/<key>/rfq.xlsx")
def rfq(key: str) -> ResponseReturnValue:
    run = runs.run_in(project(), key)
    with project().in_its_own_words():
        plan = load_verified(run.file("plan.json"))
    name = run.download_name("rfq.xlsx", is_for_a_supplier=True)
    return made_for_download(lambda path: write_rfq(plan, path, rivals=True, whole=True), name)


@pages.post("/results/<key>/export")
def export(key: str) -> ResponseReturnValue:
    run = runs.run_in(project(), key)
    if (kind := request.form.get("format", "")) not in _EXPORTS:
        raise storage.NotThereError(kind)
    title = f"{_EXPORTS[kind]}, {run.request.title}"
    return go_to_run(runs.start(project(), "export", title, arguments=arguments() | {"plan": [run.id]}, plans=[run]))


@pages.post("/results/<key>/option")
def as_option(key: str) -> ResponseReturnValue:
    """With the settings that it was solved on, and for a size the count that it found."""
    run = runs.run_in(project(), key)
    values = run.settings
    if run.request.kind == "size":
        limits = {"site_power": run.request.argument("site_power"), "cluster_capex": run.request.argument("budget")}
        cluster: Values = (value_at(values, "cluster") or {}) | {
            "gpus": str(run.outcome.gpus),
            "system": run.outcome.system,
        }
        limits = (value_at(values, "limits") or {}) | {name: limit for name, limit in limits.items() if limit}
        values |= {"name": run.request.title, "cluster": cluster, "limits": limits}
        if files := run.request.arguments.get("files"):
            values["standing"] = (value_at(values, "standing") or {}) | {"files": files}
        if prices := run.request.arguments.get("prices"):
            values["prices"] = prices
        if blocks := cluster.get("blocks"):
            # Only the last block was sized.
            blocks[-1]["gpus"] = str(load_plan(run.file("plan.json")).scenario.cluster.blocks[-1].gpus)
            del cluster["gpus"], cluster["system"]
    return go("options.edit", key=add_option(project(), with_current_files(project(), values)).id)


@pages.post("/results/<key>/remedies/<int:number>")
def apply_remedy(key: str, number: int) -> ResponseReturnValue:
    """Gives the option the settings that its refusal suggests, and plans it again."""
    run = runs.run_in(project(), key)
    if number >= len(run.outcome.remedies):
        raise storage.NotThereError(number)
    settings = run.outcome.remedies[number].settings
    with project().lock:
        option = option_in(project(), run.request.options[0])
        what = f"The option {option.name} as it was before a suggestion was applied"
        undo = project().trash.put(option.path, what, option.path.name)
        option.save(with_settings(option.values, settings))
    say("good", f"Set {as_settings(settings)}.", undo=url_for("projects.restore", key=undo))
    return plan_or_correct(option)


@pages.post("/results/<key>/alternatives/<int:number>")
def adopt(key: str, number: int) -> ResponseReturnValue:
    run = runs.run_in(project(), key)
    if number >= len(run.outcome.alternatives):
        raise storage.NotThereError(number)
    alternative = run.outcome.alternatives[number]
    values = with_settings(with_current_files(project(), run.settings), alternative.settings)
    option = add_option(project(), values | {"name": f"{run.request.title}, {alternative.label}"})
    say("good", f"This is a new option, which sets {as_settings(alternative.settings)}.")
    return plan_or_correct(option)


@pages.post("/results/<key>/extend")
def extend(key: str) -> ResponseReturnValue:
    run = runs.run_in(project(), key)
    return go(
        "files.show",
        shelf="standing",
        chosen=uploads.store(project(), "standing", plan_as_upload(run)).file,
        system=run.outcome.system,
        option="".join(run.request.options[:1]),
    )
