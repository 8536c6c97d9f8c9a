"""Turns a stored job into a request, and its outcome into what the page stores.

It works in the folder that holds the copies of the job's inputs. Only those are read, as a form's fields may name anything.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from planner.errors import InputError, about
from planner.inputs.scenario.file import grid_of
from planner.inputs.scenario.schema import Scenario
from planner.inputs.scenario.sheet import read_drafts
from planner.key_names import with_its_title
from planner.planning.quoting import quotes_of
from planner.reporting.exports.formats import FILE_NAMES, Export
from planner.reporting.output import write_files
from planner.requests.audits import AuditRequest
from planner.requests.comparisons import CompareRequest
from planner.requests.diffs import DiffRequest
from planner.requests.exports import ExportOutcome, ExportRequest
from planner.requests.negotiations import NegotiateRequest
from planner.requests.plans import PlanOutcome, PlanRequest, SizeRequest
from planner.requests.reading import Inputs, Override, read_sources
from planner.requests.running import Caller, Outcome, Request, Solving, run
from planner.requests.studies import FrontierRequest, SensitivityRequest, SweepRequest
from planner.requests.surveys import SurveyRequest
from planner.results.plan import gpus_of
from planner.workspace import runs
from planner.workspace.options import may_name_files
from planner.workspace.project import MATCHES


@dataclass
class _Job:
    stored: runs.StoredJob

    def files(self, argument: str) -> list[Path]:
        return [Path(name) for name in self.stored.arguments.get(argument, ()) if name in self.stored.inputs]

    def lines(self, argument: str) -> list[str]:
        return [line for text in self.stored.arguments.get(argument, ()) for line in text.splitlines() if line.strip()]

    @property
    def catalogs(self) -> list[Path]:
        return [Path(name) for name in self.stored.inputs if name.startswith("catalogs/")]

    @property
    def options(self) -> list[Path]:
        return [Path(f"{option}.yaml") for option in self.stored.options]

    @property
    def inputs(self) -> Inputs:
        """The argument ``baseline`` is the id of a run whose plan the job starts from."""
        approved = self.stored.argument("baseline")
        overrides = [Override("baseline", _plan_of(approved).as_posix(), self.stored.title)] if approved else []
        return Inputs(self.options, overrides, catalogs=self.catalogs, blank_place=self.stored.title)

    @property
    def solving(self) -> Solving:
        return Solving(time_limit=runs.seconds(self.stored.argument("time_limit")))


def _plan_of(run_id: str) -> Path:
    return Path("plans", Path(f"{run_id}.json").name)


def _size(job: _Job) -> SizeRequest:
    stored, systems = job.stored, job.lines("systems")
    given: dict[str, object] = {
        "name": stored.title,
        "cluster.system": systems[0] if systems else "",
        "limits.site_power": stored.argument("site_power"),
        "limits.cluster_capex": stored.argument("budget"),
        "standing.files": [file.as_posix() for file in job.files("files")],
        "prices": [file.as_posix() for file in job.files("prices")],
    }
    overrides = [Override(key, value, "Size") for key, value in given.items() if value]
    if given["standing.files"]:
        overrides.append(Override("cluster.phases", None, "Size"))
    return SizeRequest(replace(job.inputs, overrides=overrides), job.solving, systems[1:])


def _compare(job: _Job) -> CompareRequest:
    """An option comes with its plan where that is up to date."""
    saved = job.stored.arguments["plans"]
    sources = [_plan_of(run_id) if run_id else option for run_id, option in zip(saved, job.options, strict=True)]
    return CompareRequest(replace(job.inputs, sources=sources), job.solving, title=job.stored.title)


def _sweep(job: _Job) -> SweepRequest:
    for key in grid_of(vary := job.lines("vary")):
        if may_name_files(key):
            raise InputError(
                f"'{key}' may name files, which a sweep in the page does not vary. Make an option for each, and compare them"
            )
    return SweepRequest(job.inputs, job.solving, vary)


def _audit(job: _Job) -> AuditRequest:
    matches = [Path(MATCHES)] if MATCHES in job.stored.inputs else []
    return AuditRequest(job.files("files"), replace(job.inputs, prices=matches), job.solving)


def _survey(job: _Job) -> SurveyRequest:
    wiring, *more = job.files("files")
    return SurveyRequest(wiring, more, job.catalogs)


def _export(job: _Job) -> ExportRequest:
    stored, systems = job.stored, job.lines("port_names")
    kind = next(each for each in FILE_NAMES if each == stored.argument("format"))
    if (phase := stored.argument("phase")) and not (phase.isdecimal() and int(phase)):
        raise InputError(about("phase", f"is '{phase}'; give its number, from 1, or leave it blank"))
    wanted = Export(
        kind,
        phase=int(phase) if phase else None,
        rivals=bool(stored.argument("rivals")),
        whole=bool(stored.argument("whole")),
        port_names=systems,
        names=job.lines("names"),
        catalogs=job.catalogs if systems or kind == "p2p" else [],
    )
    return ExportRequest(_plan_of(stored.argument("plan")), wanted)


_REQUESTS: dict[str, Callable[[_Job], Request[Outcome[object]]]] = {
    "plan": lambda job: PlanRequest(job.inputs, job.solving),
    "size": _size,
    "compare": _compare,
    "split": lambda job: CompareRequest(job.inputs, job.solving, by=job.stored.argument("by")),
    "frontier": lambda job: FrontierRequest(job.inputs, job.solving),
    "sensitivity": lambda job: SensitivityRequest(job.inputs, job.solving),
    "sweep": _sweep,
    "audit": _audit,
    "survey": _survey,
    "negotiate": lambda job: NegotiateRequest(job.inputs, job.solving, targets=bool(job.stored.argument("targets"))),
    # The argument ``plans`` holds the ids of two runs, the earlier first.
    "diff": lambda job: DiffRequest(*map(_plan_of, job.stored.arguments["plans"])),
    "export": _export,
}


def carry_out(stored: runs.StoredJob, folder: Path, progress: Callable[[str], None]) -> runs.StoredOutcome:
    job = _Job(stored)
    outcome = run(_REQUESTS[stored.kind](job), Caller(progress=progress, wants_reports=True))
    if outcome.failure and not outcome.has_answer:
        raise outcome.failure
    progress("Writing the reports")
    write_files(writers := outcome.reports(folder))
    kept = runs.StoredOutcome(
        status="" if outcome.has_answer else "infeasible",
        headline=outcome.headline(),
        problems=outcome.reasons(),
        notes=list(_notes(job, outcome)),
        files=[path.name for path in writers],
        for_suppliers=[path.name for path in writers if outcome.is_for_a_supplier(path)],
        hit_time_limit=outcome.is_cut_short,
    )
    if not outcome.has_answer:
        remedies = outcome.result.remedies if stored.kind == "plan" and isinstance(outcome, PlanOutcome) else ()
        return kept.model_copy(update={"remedies": list(remedies)})
    if isinstance(outcome, PlanOutcome):
        return kept.model_copy(update=_figures(outcome, job))
    return kept.model_copy(update={"valid_until": _first_end_of_a_quote(job)})


def _notes(job: _Job, outcome: Outcome[object]) -> Iterator[str]:
    if outcome.failure:
        yield f"{outcome.failure}."
    if isinstance(outcome, ExportOutcome):
        for note in map(with_its_title, (*outcome.notes, *outcome.warnings)):
            # A note on an order starts with the name of its files.
            is_on_a_file = outcome.wanted.format == "orders" and note in outcome.notes
            yield note if is_on_a_file else note[0].upper() + note[1:]
    if job.stored.kind == "compare" and outcome.has_answer:
        for run_id, option in zip(job.stored.arguments["plans"], job.options, strict=True):
            if not run_id:
                name = read_drafts(option)[0].values["name"]
                yield f"{name} had no plan that is up to date, so it was planned for this comparison."


def _figures(outcome: PlanOutcome, job: _Job) -> dict[str, object]:
    plan = outcome.result
    assert plan.totals
    # A plan always has an order date, which is today unless its option gives one.
    has_order_date = any(read_drafts(each)[0].values.get("purchasing", {}).get("order_date") for each in job.options)
    ends = [line.valid_until for line in plan.lines if line.valid_until and not has_order_date]
    return {
        # A size is not proven while the systems beside it are not.
        "status": "feasible" if outcome.is_cut_short else plan.status,
        "alternatives": [
            runs.Adoptable.model_validate(alternative, from_attributes=True)
            for alternative in plan.rivals
            if alternative.settings and job.stored.kind == "plan"
        ],
        "gpus": gpus_of(plan),
        "system": plan.scenario.cluster.system,
        "currency": plan.scenario.finance.currency,
        "valid_until": min(ends, default=""),
        **plan.totals.model_dump(include={"capex", "cluster_capex", "tco", "network_power_w"}),
    }


def _first_end_of_a_quote(job: _Job) -> str:
    if not job.options:
        return ""
    sources, catalog, _ = read_sources(job.inputs)
    undated = [each for each in sources if isinstance(each, Scenario) and not each.purchasing.order_date]
    offers = (offer for scenario in undated for offer in quotes_of(scenario, catalog).offers)
    return min((offer.valid_until for offer in offers if offer.valid_until), default="")
