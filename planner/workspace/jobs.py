"""What each kind of run does. It calls what the commands call, in the folder that holds the copies of its inputs."""

import shutil
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from planner.accounting.comparison import Comparison
from planner.auditing.audit import audits
from planner.auditing.levelling import levelled
from planner.errors import InputError
from planner.inputs.catalog.tables import Catalog, load_catalog
from planner.inputs.scenario.defaults import named
from planner.inputs.scenario.file import Draft, grid_of, read_draft
from planner.inputs.scenario.schema import MAX_GPUS, Scenario
from planner.optimise.problem import SolveOptions
from planner.planning.planning import make_plan, solve_options_for
from planner.planning.quoting import quotes_of
from planner.planning.saved import load_verified
from planner.planning.sizing.size import make_sized_plan
from planner.reporting import files
from planner.reporting.content import audit, comparison, narrative, study, survey
from planner.reporting.exports.formats import FILE_NAMES, FOLDERS, Export, write_export
from planner.reporting.output import Writer, write_files
from planner.results.plan import Finding, Plan, gpus_of
from planner.studies import compare, frontier, sensitivity, sweep
from planner.studies.runner import Runner
from planner.surveying import survey as surveying
from planner.workspace.options import FILE_KEYS
from planner.workspace.runs import Outcome, Request, seconds

_FRONTIER_POINTS = 12


@dataclass
class _Job:
    request: Request
    folder: Path
    progress: Callable[[str], None]

    @cached_property
    def catalogs(self) -> list[Path]:
        return [Path(name) for name in self.request.inputs if name.startswith("catalogs/")]

    @cached_property
    def catalog(self) -> Catalog:
        return load_catalog(*self.catalogs)

    @property
    def time_limit(self) -> float | None:
        return seconds(self.request.argument("time_limit"))

    @property
    def solve_options(self) -> SolveOptions:
        return replace(solve_options_for("auto", self.time_limit), progress=self.progress)

    @cached_property
    def runner(self) -> Runner:
        return Runner(self.catalog, time_limit=self.time_limit, progress=self.progress)

    def scenario(self, option: int = 0) -> Scenario:
        return named(read_draft(Path(f"{self.request.options[option]}.yaml")).validate(self.catalog))

    def paths(self) -> list[Path]:
        return list(map(Path, self.request.arguments["files"]))

    def written(self, writers: dict[Path, Writer], findings: Iterable[Finding], **outcome: Any) -> Outcome:
        self.progress("Writing the reports")
        write_files(writers)
        is_stopped = any(finding.code == "time-limit" for finding in findings)
        return Outcome(files=[path.name for path in writers], hit_time_limit=is_stopped, **outcome)


def _of_plan(job: _Job, plan: Plan, has_order_date: bool) -> Outcome:
    if not plan.totals:
        return Outcome(status=plan.status, headline="No design meets this scenario.", problems=list(plan.reasons))
    ends = [line.valid_until for line in plan.lines if line.valid_until and not has_order_date]
    return job.written(
        files.plan_files(plan, job.folder),
        plan.findings,
        status=plan.status,
        headline=narrative.headline(plan),
        gpus=gpus_of(plan),
        system=plan.scenario.cluster.system,
        currency=plan.scenario.finance.currency,
        valid_until=min(ends, default=""),
        **plan.totals.model_dump(include={"capex", "cluster_capex", "tco", "network_power_w"}),
    )


def _plan(job: _Job) -> Outcome:
    scenario = job.scenario()
    return _of_plan(job, make_plan(scenario, job.catalog, job.solve_options).plan, bool(scenario.purchasing.order_date))


def _size(job: _Job) -> Outcome:
    request, (first, *others) = job.request, job.request.arguments.get("systems") or [""]
    draft = (
        read_draft(Path(f"{request.options[0]}.yaml"))
        if request.options
        else Draft("Size", {"cluster": {"gpus": MAX_GPUS}})
    )
    given = {"limits.site_power": request.argument("site_power"), "limits.cluster_capex": request.argument("budget")}
    # A form's fields may name anything, so only the run's own copies are read.
    existing, prices = (
        [name for name in request.arguments.get(key, ()) if name in request.inputs] for key in ("files", "prices")
    )
    if existing:
        draft.set("standing.files", existing, "Size")
        draft.set("cluster.phases", None, "Size")
    if prices:
        draft.set("prices", prices, "Size")
    for key, value in (given | {"cluster.system": first, "name": request.title}).items():
        if value:
            draft.set(key, value, "Size")
    scenario = draft.validate(job.catalog)
    plan = make_sized_plan(scenario, job.catalog, job.solve_options, others, gave_gpus=bool(request.options))
    return _of_plan(job, plan, bool(scenario.purchasing.order_date))


def _compared(job: _Job, compared: Comparison, notes: Iterable[str] = ()) -> Outcome:
    if not compared.options:
        return Outcome(
            status="infeasible",
            headline="No option has a plan.",
            problems=[each.message for each in comparison.notices(compared)],
        )
    findings = [finding for option in compared.options for finding in option.plan.findings]
    return job.written(
        files.comparison_files(compared, job.folder), findings, headline=comparison.verdict(compared), notes=list(notes)
    )


def _compare(job: _Job) -> Outcome:
    """An option comes with its plan where that is up to date."""
    saved = job.request.arguments["plans"]
    sources = [load_verified(Path(f"plans/{run}.json")) if run else job.scenario(at) for at, run in enumerate(saved)]
    notes = (
        f"{each.name} had no plan that is up to date, so it was planned for this comparison."
        for each in sources
        if isinstance(each, Scenario)
    )
    return _compared(job, compare.compare(sources, job.runner, job.request.title), notes)


def _split(job: _Job) -> Outcome:
    return _compared(job, compare.compare_by(job.scenario(), job.request.argument("by"), job.runner))


def _study(find: Callable[[_Job], Any], describe: Callable[[Any], study.Study], job: _Job) -> Outcome:
    found, tried = find(job), job.runner.tried
    if isinstance(found, Plan):
        return _of_plan(job, found, True)
    if not found or not any(point.design for point in tried):
        return Outcome(state="failed", problems=list(dict.fromkeys(point.note for point in tried)))
    told, findings = describe(found), [finding for point in tried for finding in point.findings]
    outcome = job.written(files.study_files(told, job.folder), findings, headline=told.lead)
    outcome.hit_time_limit |= any(point.failure == "out of time" for point in tried)
    return outcome


def _grid(job: _Job) -> dict[str, list[str]]:
    grid = grid_of(job.request.arguments["vary"])
    for key in grid:
        if any(f"{own}.".startswith(f"{key}.") or key.startswith(f"{own}.") for own in FILE_KEYS):
            raise InputError(
                f"'{key}' may name files, which a sweep in the page does not vary. Make an option for each, and compare them"
            )
    return grid


def _audit(job: _Job) -> Outcome:
    results = audits(job.paths(), job.scenario(), job.catalog, job.solve_options)
    levelling, findings = (
        levelled(results) if len(results) > 1 else None,
        [each for own in results for each in own.findings],
    )
    headline = levelling.note if levelling else audit.headline(results[0])
    return job.written(files.audit_files(results, levelling, job.folder), findings, headline=headline)


def _survey(job: _Job) -> Outcome:
    found = surveying.survey(*job.paths(), catalog=job.catalog)
    return job.written(files.survey_files(found, job.folder), (), headline=survey.headline(found))


def _export(job: _Job) -> Outcome:
    request = job.request
    kind, plan = (
        next(each for each in FILE_NAMES if each == request.argument("format")),
        load_verified(Path(f"plans/{request.argument('plan')}.json")),
    )
    systems, phase = list(filter(None, request.arguments.get("port_names", []))), request.argument("phase")
    wanted = Export(
        kind,
        phase=int(phase) if phase.isdecimal() else None,
        rivals=bool(request.argument("rivals")),
        whole=bool(request.argument("whole")),
        port_names=systems,
        names=[line for line in request.argument("names").splitlines() if line.strip()],
        catalogs=job.catalogs if systems or kind == "p2p" else [],
    )
    wanted.check()
    with tempfile.TemporaryDirectory(prefix=".", dir=job.folder) as aside:
        out = Path(aside if kind in FOLDERS else job.folder, FILE_NAMES[kind])
        _, notes, warnings = write_export(plan, wanted, out)
        if kind in FOLDERS:
            out = Path(shutil.make_archive(str(job.folder / out.name), "zip", out))
            notes.append(FOLDERS[kind])
    is_stopped = plan.status == "feasible"
    return Outcome(
        files=[out.name], notes=[*notes, *(each[0].upper() + each[1:] for each in warnings)], hit_time_limit=is_stopped
    )


_JOBS: dict[str, Callable[[_Job], Outcome]] = {
    "plan": _plan,
    "size": _size,
    "compare": _compare,
    "split": _split,
    "frontier": partial(
        _study, lambda job: frontier.frontier(job.scenario(), _FRONTIER_POINTS, job.runner), study.frontier_study
    ),
    "sensitivity": partial(
        _study, lambda job: sensitivity.sensitivity(job.scenario(), job.runner), study.sensitivity_study
    ),
    "sweep": partial(
        _study,
        lambda job: sweep.sweep(job.scenario(), _grid(job), job.runner),
        study.sweep_study,
    ),
    "audit": _audit,
    "survey": _survey,
    "export": _export,
}


def _first_end_of_a_quote(job: _Job) -> str:
    scenarios = (job.scenario(at) for at in range(len(job.request.options)))
    offers = (
        offer for each in scenarios if not each.purchasing.order_date for offer in quotes_of(each, job.catalog).offers
    )
    return min((offer.valid_until for offer in offers if offer.valid_until), default="")


def carry_out(request: Request, folder: Path, progress: Callable[[str], None]) -> Outcome:
    outcome = _JOBS[request.kind](job := _Job(request, folder, progress))
    if outcome.files and outcome.capex is None:
        outcome.valid_until = _first_end_of_a_quote(job)
    return outcome
