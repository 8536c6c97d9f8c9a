"""Requests that plan one scenario many times: a sweep, a frontier and a sensitivity study."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

from planner.errors import InputError, about
from planner.inputs.scenario.file import grid_of
from planner.inputs.scenario.schema import Scenario
from planner.reporting.content.study import Study, frontier_study, sensitivity_study, sweep_study
from planner.reporting.files import study_files
from planner.reporting.output import Writer
from planner.requests.points import any_cut_short, failure_among, runner_for
from planner.requests.reading import Inputs, Override, read_scenario
from planner.requests.running import Caller, Outcome, Request, Solving
from planner.results.plan import Plan
from planner.results.points import Point
from planner.studies.frontier import frontier
from planner.studies.runner import Runner
from planner.studies.sensitivity import sensitivity
from planner.studies.sweep import sweep

# With nothing to study, there is an infeasible plan or nothing.
Found = Study | Plan | None


@dataclass(frozen=True, kw_only=True)
class StudyOutcome(Outcome[Found]):
    points: Sequence[Point]

    def reports(self, folder: Path) -> dict[Path, Writer]:
        """A table of infeasible points is still worth having."""
        return {} if all(point.failure for point in self.points) else self._reports(folder)

    def _reports(self, folder: Path) -> dict[Path, Writer]:
        return study_files(self.result, folder) if isinstance(self.result, Study) else {}

    def headline(self) -> str:
        return (
            self.result.lead if self.has_answer and isinstance(self.result, Study) else "No design meets this scenario."
        )

    def reasons(self) -> list[str]:
        if isinstance(self.result, Plan):
            return list(self.result.reasons)
        return [] if self.has_answer else list(dict.fromkeys(point.note for point in self.points))


@dataclass(frozen=True)
class StudyRequest(Request[StudyOutcome]):
    stem: ClassVar[str]
    inputs: Inputs
    solving: Solving = field(default_factory=Solving)

    @abstractmethod
    def _find(self, scenario: Scenario, runner: Runner) -> Found: ...

    def _base(self) -> Inputs:
        return self.inputs

    def carry_out(self, caller: Caller) -> StudyOutcome:
        scenario, catalog, files = read_scenario(self._base())
        names = [scenario.name, self.stem]
        journal = caller.journal(names) if caller.journal else None
        with runner_for(catalog, self.solving, caller, journal) as runner:
            found = self._find(scenario, runner)
        has_answer = isinstance(found, Study) and any(point.design for point in runner.tried)
        return StudyOutcome(
            result=found,
            points=runner.tried,
            inputs=files,
            names=names,
            has_answer=has_answer,
            is_cut_short=any_cut_short(runner.tried),
            failure=failure_among(runner.tried, has_answer),
        )


@dataclass(frozen=True)
class SweepRequest(StudyRequest):
    """Each entry of ``vary`` is a key and its values, as in ``cluster.gpus=1024,2048``."""

    stem = "sweep"
    vary: Sequence[str] = ()

    def _base(self) -> Inputs:
        if not (grid := grid_of(list(self.vary))):
            raise InputError(about("vary", "say what to vary, such as cluster.gpus=1024,2048,4096"))
        overrides = self.inputs.overrides
        if "cluster.gpus" not in grid or self.inputs.sources or any(each.key == "cluster.gpus" for each in overrides):
            return self.inputs
        # Every point sets its own count, so the base needs only a name.
        base = Override("cluster.gpus", "1", self.stem), Override("name", "Cluster sizes", self.stem)
        return replace(self.inputs, overrides=[*base, *overrides])

    def _find(self, scenario: Scenario, runner: Runner) -> Found:
        return sweep_study(sweep(scenario, grid_of(list(self.vary)), runner))


@dataclass(frozen=True)
class FrontierRequest(StudyRequest):
    """``points`` is how many power budgets to try."""

    stem = "frontier"
    points: int = 12

    def _find(self, scenario: Scenario, runner: Runner) -> Found:
        found = frontier(scenario, self.points, runner)
        return found if found is None or isinstance(found, Plan) else frontier_study(found)


class SensitivityRequest(StudyRequest):
    stem = "sensitivity"

    def _find(self, scenario: Scenario, runner: Runner) -> Found:
        found = sensitivity(scenario, runner)
        return found if found is None or isinstance(found, Plan) else sensitivity_study(found)
