"""A job that was started: a folder with a copy of its inputs, its progress, and in the end its files."""

import datetime as dt
import hashlib
import re
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

import planner
from planner import phrases
from planner.errors import InputError
from planner.inputs.text import units
from planner.resources import data_folder
from planner.results.plan import Remedy, Settings
from planner.workspace import storage
from planner.workspace.approvals import Approval, approval_of, latest_in_force
from planner.workspace.documents import current_file, with_current_files
from planner.workspace.options import SavedOption, Values, differing_keys, files_at, values_in
from planner.workspace.project import MATCHES, Project
from planner.workspace.signals import ALIVE, CANCEL, PROGRESS

REQUEST, OUTCOME, INPUTS = "request.json", "outcome.json", "inputs"
State = Literal["running", "done", "failed", "cancelled", "interrupted"]
# How long a worker may take to show that it is there.
_STARTING_SECONDS = 30
# After an approval, these jobs start from the approved plan.
_START_FROM_THE_APPROVED = "plan", "negotiate"
# CREATE_NO_WINDOW and CREATE_NEW_PROCESS_GROUP, which subprocess names only on Windows.
_WINDOWS_OWN_CONSOLE = 0x08000000 | 0x00000200


class StoredJob(BaseModel):
    kind: str
    title: str
    # The ids of the options that it is about.
    options: list[str] = []
    arguments: dict[str, list[str]] = {}
    # A fingerprint of each file that it reads, by its name in the project.
    inputs: dict[str, str] = {}
    release: str = ""
    started: dt.datetime

    def argument(self, name: str) -> str:
        return "".join(self.arguments.get(name, [])[:1]).strip()


class Adoptable(BaseModel):
    """An alternative to a plan, with the settings that make it the plan."""

    label: str
    design: str
    capex: float
    tco: float
    settings: Settings


class StoredOutcome(BaseModel):
    state: State = "done"
    problems: list[str] = []
    notes: list[str] = []
    files: list[str] = []
    # Those of the files that may be sent to a supplier.
    for_suppliers: list[str] = []
    headline: str = ""
    hit_time_limit: bool = False
    # Of a plan.
    remedies: list[Remedy] = []
    alternatives: list[Adoptable] = []
    status: str = ""
    gpus: int | None = None
    system: str = ""
    currency: str = ""
    capex: float | None = None
    cluster_capex: float | None = None
    tco: float | None = None
    network_power_w: float | None = None
    # The last day of the first of its quotes to end, unless the order has a date of its own.
    valid_until: str = ""


def seconds(typed: str) -> float | None:
    try:
        limit = units.number(typed) if typed.strip() else None
    except ValueError:
        limit = 0
    if limit is not None and not 0 < limit < 1e7:
        raise InputError(f"The time limit is '{typed}'; give it in seconds, such as 120, or leave it blank")
    return limit


@cache
def release() -> str:
    """Of the planner and its built-in catalog."""
    prints = "".join(map(storage.fingerprint, sorted(data_folder("catalogs").glob("*.csv"))))
    return f"{planner.__version__} {hashlib.sha256(prints.encode()).hexdigest()[:8]}"


@dataclass
class Run:
    project: Project
    folder: Path
    request: StoredJob

    @property
    def id(self) -> str:
        return self.folder.name

    @cached_property
    def outcome(self) -> StoredOutcome:
        # In this order, as a worker writes its outcome before it lets go.
        is_alive = self._is_alive()
        with suppress(OSError, ValidationError):
            return StoredOutcome.model_validate_json((self.folder / OUTCOME).read_bytes())
        return StoredOutcome(
            state="running" if is_alive else "cancelled" if (self.folder / CANCEL).exists() else "interrupted"
        )

    def _is_alive(self) -> bool:
        if (self.folder / OUTCOME).exists() or not (progress := self.folder / PROGRESS).exists():
            return False
        try:
            with FileLock(self.folder / ALIVE, timeout=0):
                status = progress.stat()
                is_starting = not status.st_size and time.time() - status.st_mtime < _STARTING_SECONDS
                return is_starting and not (self.folder / CANCEL).exists()
        except Timeout:
            return True

    @property
    def progress(self) -> str:
        if (self.folder / CANCEL).exists():
            return "Stopping"
        return (self.folder / PROGRESS).read_text(encoding="utf-8") or "Starting"

    def cancel(self) -> None:
        """Waits a moment for the worker to go."""
        (self.folder / CANCEL).touch()
        with suppress(Timeout), FileLock(self.folder / ALIVE, timeout=5):
            pass

    def file(self, name: str) -> Path:
        if name not in self.outcome.files:
            raise storage.NotThereError(name)
        return storage.entry(self.folder, name)

    def input_file(self, name: str) -> Path:
        """The run's own copy of a file that it read."""
        if name not in self.request.inputs:
            raise storage.NotThereError(name)
        return reduce(storage.entry, name.split("/"), self.folder / INPUTS)

    @property
    def settings(self) -> Values:
        """The values of its first option, as they were when it started."""
        return values_in(self.input_file(f"{self.request.options[0]}.yaml")) if self.request.options else {}

    @cached_property
    def approval(self) -> Approval | None:
        return approval_of(self.project, self.id)

    @property
    def is_frozen(self) -> bool:
        return bool(self.approval and not self.approval.reopened)

    @cached_property
    def subject(self) -> "Run":
        """The plan that an export or a diff was made from. Any other run is its own subject."""
        sources = {"export": self.request.arguments.get("plan"), "diff": self.request.arguments.get("plans")}
        if named := sources.get(self.request.kind):
            with suppress(storage.NotThereError):
                return run_in(self.project, named[-1])
        return self

    @property
    def edition(self) -> str:
        """The version of an approved plan, or else the time, which tells it from other runs of its option."""
        subject = self.subject
        if subject.approval:
            return f"version {subject.approval.version}"
        return f"{subject.request.started:%Y-%m-%d %H%M%S}"

    @property
    def option_code(self) -> str:
        """It stands for the option before suppliers, as a name such as "Without Reseller E" would tell them too much."""
        return hashlib.sha256(" ".join(self.subject.request.options).encode()).hexdigest()[:4]

    def download_name(self, name: str, is_for_a_supplier: bool = False) -> str:
        """A file's name with its option and its version."""
        if is_for_a_supplier:
            return storage.portable(f"{Path(name).stem} option {self.option_code} {self.edition}{Path(name).suffix}")
        title = re.sub(r"[\\/]", "-", self.request.title)[:80]
        return storage.portable(f"{title} {self.edition} {name}")

    def inputs_on(self, shelf: str) -> list[str]:
        return [name.partition("/")[2] for name in self.request.inputs if name.startswith(f"{shelf}/")]

    @cached_property
    def changes(self) -> list[str]:
        """Why it is stale. A setting that changed is named by its key, in brackets."""
        if self.outcome.state != "done":
            return []
        if self.request.kind not in ("export", "diff"):
            return list(self._changes())
        if self.subject is self:
            return ["The plan that it was made from was deleted."]
        return [] if self.subject.is_frozen else self.subject.changes

    @cached_property
    def edits(self) -> list[str]:
        """What the user has changed in its inputs since it started."""
        return list(self._edits())

    def _edits(self) -> Iterator[str]:
        project, inputs = self.project, self.request.inputs
        options = {path.name: path for path in storage.listed(project.folder) if path.suffix == ".yaml"}
        for name, then in inputs.items():
            if (revised := current_file(project, name)) != name and project.holds(revised):
                yield f"{Path(name).name} is revised by {Path(revised).name}."
            elif name not in options and not project.holds(name):
                yield (
                    "Its option was deleted."
                    if name.endswith(".yaml")
                    else f"{Path(name).name} is no longer in the project."
                )
            elif storage.fingerprint(project.folder / name) != then:
                yield from (
                    self._changed_settings(options[name]) if name in options else [f"{Path(name).name} has changed."]
                )
        yield from (
            f"The catalog {Path(name).name} is new." for name in project.files("catalogs") if name not in inputs
        )
        if self.request.kind == "audit" and project.holds(MATCHES) and MATCHES not in inputs:
            yield "Your matches are new."
        laid = [name for name in inputs if name.startswith("catalogs/")]
        if laid != project.files("catalogs") and sorted(laid) == sorted(project.files("catalogs")):
            yield "The catalogs are laid in another order."

    def _changes(self) -> Iterator[str]:
        yield from self.edits
        if (baseline := self.request.argument("baseline")) and not self.is_frozen:
            in_force = latest_in_force(self.project)
            if not in_force or in_force.run != baseline:
                yield "It is a change to a version that is no longer the approved one."
        if self.request.release != release():
            yield "The planner or its built-in catalog has been updated."
        if "" < self.outcome.valid_until < str(dt.date.today()):
            yield f"One of its quotes ended on {self.outcome.valid_until}."

    def _changed_settings(self, option: Path) -> list[str]:
        try:
            keys = differing_keys(values_in(self.folder / INPUTS / option.name), values_in(option))
        except InputError:
            return ["Its option's file has changed."]
        keys = [key for key in keys if key != "name"]
        whose = f" of {SavedOption(self.project, option).name}" * (len(self.request.options) > 1)
        return [f"Settings{whose} have changed {phrases.first_few(f'({key})' for key in keys)}."] * bool(keys)


def _read(project: Project, folder: Path) -> Run | None:
    try:
        return Run(project, folder, StoredJob.model_validate_json((folder / REQUEST).read_bytes()))
    except (OSError, ValidationError):
        return None


def runs_of(project: Project) -> list[Run]:
    """The newest first."""
    runs = filter(None, (_read(project, folder) for folder in storage.listed(project.folder / "results")))
    return sorted(runs, key=lambda run: run.request.started.timestamp(), reverse=True)


def run_in(project: Project, key: str) -> Run:
    if run := _read(project, storage.entry(project.folder / "results", key)):
        return run
    raise storage.NotThereError(key)


def plans_of(option: SavedOption, runs: Sequence[Run]) -> tuple[Run | None, Run | None]:
    """Its last plan that came to an end, and any later try that has not."""
    own = [run for run in runs if run.request.kind == "plan" and run.request.options == [option.id]]
    done = next((run for run in own if run.outcome.state == "done"), None)
    return done, own[0] if own and own[0] is not done else None


def baseline_for(option: SavedOption) -> Run | None:
    """The approved plan that an option's plans are changes to. One that builds on another fabric or baseline has none."""
    if not (approval := latest_in_force(option.project)):
        return None
    try:
        approved = run_in(option.project, approval.run)
    except storage.NotThereError:
        raise InputError(
            f"Version {approval.version} is approved, but results/{approval.run} is gone from the project's folder. "
            "Put it back, or reopen the decision."
        ) from None
    then = with_current_files(option.project, approved.settings)
    has_its_wiring = files_at(option.values, "standing.files")[:1] == files_at(then, "standing.files")[:1]
    has_its_baseline = files_at(option.values, "baseline") in ([], files_at(then, "baseline"))
    return approved if has_its_wiring and has_its_baseline else None


def start(
    project: Project,
    kind: str,
    title: str,
    options: Sequence[SavedOption] = (),
    arguments: dict[str, list[str]] | None = None,
    files: Sequence[str] = (),
    plans: Sequence[Run] = (),
) -> Run:
    """In a process of its own, which outlives the page and the server. It reads only its own copies of the files."""
    now = dt.datetime.now().astimezone()
    seconds("".join((arguments or {}).get("time_limit", [])[:1]))
    folder = project.folder / "results" / storage.new_id(f"{now:%Y%m%d-%H%M%S} {kind}")
    with project.lock:
        fresh, catalog = [SavedOption(project, each.path) for each in options], project.catalog()
        for option in fresh:
            if option.lacks_the_matches:
                option.save(option.values)
            option.scenario(catalog)
        arguments = {name: values for name, values in (arguments or {}).items() if name != "baseline"}
        if kind in _START_FROM_THE_APPROVED and (approved := baseline_for(fresh[0])):
            arguments["baseline"] = [approved.id]
            plans = [*plans, approved]
        names = [
            *(name for each in fresh for name in (each.path.name, *each.files)),
            *project.files("catalogs"),
            *files,
        ]
        if kind == "audit" and project.holds(MATCHES):
            names.append(MATCHES)
        copies = {name: project.folder / name for name in names} | {
            f"plans/{run.id}.json": run.file("plan.json") for run in plans
        }
        (folder / INPUTS).mkdir(parents=True)
        for name, path in copies.items():
            (copy := folder / INPUTS / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
        inputs = {name: storage.fingerprint(folder / INPUTS / name) for name in names}
        request = StoredJob(
            kind=kind,
            title=title,
            options=[each.id for each in options],
            arguments=arguments,
            inputs=inputs,
            release=release(),
            started=now,
        )
        storage.write(folder / PROGRESS, "")
        storage.write(folder / REQUEST, request.model_dump_json(indent=2))
    launch(folder)
    return Run(project, folder, request)


def launch(folder: Path) -> None:
    # -P keeps the folder, which holds users' files, off the path that modules are imported from.
    command = [sys.executable, "-P", "-m", "planner.workspace.worker", str(folder)]
    # Apart from the server's console, so that Ctrl+C there does not end it. Windows ignores start_new_session.
    flags = _WINDOWS_OWN_CONSOLE if sys.platform == "win32" else 0
    worker = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, start_new_session=True, creationflags=flags
    )
    threading.Thread(target=worker.wait, daemon=True).start()
