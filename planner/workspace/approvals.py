"""The record of which plans were approved. Each is a version, and is the folder of its run with the copies of its inputs."""

import datetime as dt
from collections.abc import Iterable
from contextlib import suppress

from pydantic import BaseModel, ValidationError

from planner.workspace.project import Project


class Approval(BaseModel):
    """A version is in force, with the changes approved after it, until the decision is ``reopened``."""

    version: int
    run: str
    when: dt.datetime
    reopened: dt.datetime | None = None


def approvals_of(project: Project) -> list[Approval]:
    """The oldest comes first."""
    approvals = []
    for entry in project.listed("approvals"):
        with suppress(ValidationError):
            approvals.append(Approval.model_validate(entry))
    return approvals


def latest_in_force(project: Project) -> Approval | None:
    """The version that the next plan is a change to."""
    return next((approval for approval in reversed(approvals_of(project)) if not approval.reopened), None)


def approval_of(project: Project, run_id: str) -> Approval | None:
    return next((approval for approval in reversed(approvals_of(project)) if approval.run == run_id), None)


def _save(project: Project, approvals: Iterable[Approval]) -> None:
    project.state(approvals=[approval.model_dump(mode="json", exclude_none=True) for approval in approvals])


def add_version(project: Project, run_id: str) -> Approval:
    with project.lock:
        earlier = approvals_of(project)
        version = max((approval.version for approval in earlier), default=0) + 1
        approval = Approval(version=version, run=run_id, when=dt.datetime.now().astimezone())
        _save(project, [*earlier, approval])
    return approval


def reopen(project: Project) -> None:
    """Ends every version in force, so that plans start afresh. The versions stay on record."""
    with project.lock:
        approvals = approvals_of(project)
        now = dt.datetime.now().astimezone()
        for approval in approvals:
            approval.reopened = approval.reopened or now
        _save(project, approvals)


def resume(project: Project) -> None:
    """Takes back the last reopening, unless a version was approved since."""
    with project.lock:
        approvals = approvals_of(project)
        last = approvals[-1].reopened if approvals else None
        for approval in approvals:
            if approval.reopened == last:
                approval.reopened = None
        _save(project, approvals)
