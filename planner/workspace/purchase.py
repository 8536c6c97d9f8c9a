"""Where a purchase stands, and the steps that move it on: approval, and the extension that follows it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

from planner import phrases
from planner.errors import InputError
from planner.inputs.scenario.file import Draft
from planner.workspace import approvals, runs, storage, uploads
from planner.workspace.matches import matches_of, set_matches
from planner.workspace.options import SavedOption, Values, add_option, options_of, value_at, with_files
from planner.workspace.project import Project, Shelf
from planner.workspace.reading import Upload
from planner.workspace.runs import Run
from planner.workspace.settling import with_settings
from planner.workspace.workspace import Workspace

Step = Literal["requirements", "options", "rfq", "replies", "negotiation", "approval", "orders", "changes", "extension"]
STEPS: tuple[Step, ...] = get_args(Step)
# These settings end with a purchase: its size, quotes, budgets, terms and dates.
_OF_ONE_PURCHASE = (
    "prices",
    "baseline",
    "standing",
    "cluster.phases",
    "cluster.blocks",
    "finance.discounts",
    *(f"limits.{key}" for key in ("capex", "cluster_capex", "supplier_share", "second_source", "suppliers")),
    *(f"purchasing.{key}" for key in ("owned", "suppliers", "award_to", "quoted_only", "confirmed_prices")),
    "purchasing.order_date",
    "purchasing.need_by",
)


@dataclass
class Progress:
    """It follows from what the project holds, so it needs no upkeep and is right for any project."""

    project: Project
    made: list[Run]

    @cached_property
    def options(self) -> list[SavedOption]:
        return options_of(self.project)

    @cached_property
    def versions(self) -> list[Run]:
        """The approved plans, the latest first."""
        approved = (run for run in self.made if run.approval)
        return sorted(approved, key=lambda run: run.approval.version if run.approval else 0, reverse=True)

    @property
    def is_decided(self) -> bool:
        return approvals.latest_in_force(self.project) is not None

    @cached_property
    def approved(self) -> Run | None:
        approval = approvals.latest_in_force(self.project)
        return next((run for run in self.made if approval and run.id == approval.run), None)

    @cached_property
    def plan(self) -> Run | None:
        """The plan that is being worked on: the newest of any option, or after approval the newest change."""
        latest = (runs.plans_of(option, self.made)[0] for option in self.options)
        plans = [run for run in latest if run and run.outcome.files]
        if self.approved:
            plans = [run for run in plans if run.request.argument("baseline") == self.approved.id]
        return max(plans, key=lambda run: run.request.started.timestamp(), default=None)

    @cached_property
    def option(self) -> SavedOption | None:
        """The option that the next step is about."""
        if plan := self.plan or self.approved:
            return next((option for option in self.options if option.id in plan.request.options), None)
        return next((option for option in self.options if not option.problems()), next(iter(self.options), None))

    def orders_of(self, plan: Run) -> Run | None:
        return self._finished("export", {"plan": [plan.id], "format": ["orders"]})

    def diff_of(self, old: str, new: str) -> Run | None:
        return self._finished("diff", {"plans": [old, new]})

    def _finished(self, kind: str, arguments: dict[str, list[str]]) -> Run | None:
        """The newest result of a kind that was asked for with these arguments, and for all phases."""
        for run in self.made:
            is_alike = run.request.kind == kind and arguments.items() <= run.request.arguments.items()
            if is_alike and run.outcome.files and not run.request.argument("phase"):
                return run
        return None

    @cached_property
    def negotiation(self) -> Run | None:
        return self._finished("negotiate", {})

    @cached_property
    def step(self) -> Step:
        """The step to take next."""
        if self.approved:
            return "changes" if self.orders_of(self.approved) else "orders"
        if not self.plan:
            return "options" if self.option and not self.option.problems() else "requirements"
        if not self.project.files("quotes"):
            return "options" if self.plan.changes else "rfq"
        if not self.plan.inputs_on("quotes") or self.plan.changes:
            return "replies"
        return "approval" if self.negotiation else "negotiation"

    def is_done(self, step: Step) -> bool:
        """A step that was skipped is not."""
        if step in ("rfq", "replies") and not self.project.files("quotes"):
            return False
        if step == "negotiation":
            return bool(self.negotiation)
        return STEPS.index(step) < STEPS.index(self.step)


def why_not_approved(run: Run) -> str:
    """What keeps a result from being approved, if anything."""
    if run.request.kind != "plan" or "plan.json" not in run.outcome.files:
        return "Only an option's plan can be approved."
    if run.is_frozen:
        return "This plan is approved already."
    if run.changes:
        return f"This plan is stale, so plan it again first. {' '.join(run.changes)}"
    in_force = approvals.latest_in_force(run.project)
    if in_force and run.request.argument("baseline") != in_force.run:
        return f"Version {in_force.version} is approved, and this is not a change to it. Reopen the decision first."
    return ""


def approve(project: Project, run_id: str) -> approvals.Approval:
    with project.lock:
        if obstacle := why_not_approved(runs.run_in(project, run_id)):
            raise InputError(obstacle)
        return approvals.add_version(project, run_id)


def plan_as_upload(run: Run) -> Upload:
    """A run's plan as an existing fabric. Another plan of the same option gets another name."""
    return Upload(f"{run.request.title.replace('/', '-')[:40]} {run.id[-4:]}.json", run.file("plan.json").read_bytes())


def ended_settings(approved: Run) -> list[str]:
    """The keys of an approved plan's option that its extension does not take over."""
    values = approved.settings
    return [key for key in _OF_ONE_PURCHASE if value_at(values, key)]


def _extension_settings(project: Project, approved: Run, gpus: str) -> Values:
    """Also stores in the new project the floor sheets that the settings name."""
    changes: dict[str, object] = dict.fromkeys(ended_settings(approved))
    changes |= {"cluster.system": approved.outcome.system, "cluster.gpus": gpus}

    def stored(shelf: Shelf, file: str) -> str:
        upload = Upload(storage.file_name(file), approved.input_file(file).read_bytes())
        return uploads.store(project, shelf, upload).file

    return with_files(with_settings(approved.settings, changes), stored)


def start_extension(workspace: Workspace, approved: Run, gpus: str) -> SavedOption:
    """Makes the project of the next purchase, with the approved plan as its existing fabric, its catalogs and its matches."""
    try:
        total = Draft(values={"cluster": {"gpus": gpus}}).validate().cluster.gpus
    except InputError as error:
        raise InputError(f"GPUs afterwards: {error.problems[0].partition('cluster.gpus: ')[2]}") from None
    if total <= (existing := approved.outcome.gpus or 0):
        raise InputError(f"The approved plan has {existing:,} GPUs. Give the total afterwards, which must be more.")
    earlier = approved.project
    name = f"Extension to {phrases.count(total, 'GPU')}"
    project = workspace.create(f"{earlier.name}, {name[0].lower()}{name[1:]}")
    for file in earlier.files("catalogs"):
        uploads.store(project, "catalogs", Upload(storage.file_name(file), (earlier.folder / file).read_bytes()))
    if matches := matches_of(earlier):
        set_matches(project, matches)
    fabric = uploads.store(project, "standing", plan_as_upload(approved)).file
    return add_option(
        project, _extension_settings(project, approved, gpus) | {"name": name, "standing": {"files": [fabric]}}
    )
