"""The steps of a purchase after its plans: negotiation, approval, orders, changes and the next extension."""

from flask import request
from flask.typing import ResponseReturnValue

from planner import phrases
from planner.errors import InputError
from planner.key_names import title
from planner.web.pages.common import download, go, go_to_run, plan_or_correct, project, project_pages, say, workspace
from planner.workspace import approvals, purchase, runs
from planner.workspace.options import option_in

pages = project_pages("purchase")


def progress() -> purchase.Progress:
    return purchase.Progress(project(), runs.runs_of(project()))


@pages.post("/options/<key>/negotiate")
def negotiate(key: str) -> ResponseReturnValue:
    option = option_in(project(), key)
    given = {name: request.form.getlist(name) for name in ("targets", "time_limit")}
    return go_to_run(runs.start(project(), "negotiate", f"{option.name}, negotiation", [option], given))


@pages.post("/results/<key>/approve")
def approve(key: str) -> ResponseReturnValue:
    approval = purchase.approve(project(), key)
    say("good", f"Version {approval.version} is approved, and kept with its inputs. Later plans are changes to it.")
    return go("projects.show")


@pages.post("/reopen")
def reopen() -> ResponseReturnValue:
    approvals.reopen(project())
    say("note", "The decision is open again. Plans start afresh, as if nothing were ordered.")
    return go("projects.show")


@pages.post("/resume")
def resume() -> ResponseReturnValue:
    approvals.resume(project())
    say("good", "The approved plan is in force again.")
    return go("projects.show")


@pages.post("/results/<key>/orders")
def orders(key: str) -> ResponseReturnValue:
    plan = runs.run_in(project(), key)
    noun = "Change orders" if plan.request.argument("baseline") else "Purchase orders"
    given = {"format": ["orders"], "plan": [plan.id]}
    return go_to_run(
        progress().orders_of(plan)
        or runs.start(project(), "export", f"{noun}, {plan.request.title}", arguments=given, plans=[plan])
    )


@pages.post("/results/<key>/diff")
def diff(key: str) -> ResponseReturnValue:
    """Shows what a change alters in the version that it started from."""
    new = runs.run_in(project(), key)
    old = runs.run_in(project(), new.request.argument("baseline"))
    name = f"{new.request.title}, changes since {old.edition}"
    return go_to_run(
        progress().diff_of(old.id, new.id)
        or runs.start(project(), "diff", name, arguments={"plans": [old.id, new.id]}, plans=[old, new])
    )


@pages.post("/extension")
def extension() -> ResponseReturnValue:
    if not (approved := progress().approved):
        raise InputError("Approve a plan first.")
    option = purchase.start_extension(workspace(), approved, request.form.get("gpus", "").strip())
    say("good", f"The extension is a purchase of its own, in this new project. It builds on {approved.edition}.")
    if ended := purchase.ended_settings(approved):
        say("note", f"It leaves out what held for that purchase alone: {phrases.series(map(title, ended))}.")
    return plan_or_correct(option)


@pages.get("/results/<key>/inputs/<path:name>")
def input_file(key: str, name: str) -> ResponseReturnValue:
    run = runs.run_in(project(), key)
    path = run.input_file(name)
    return download(path, run.download_name(path.name))
