"""A request, its outcome, and ``run``, which leads from one to the other."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from planner.gaps import DEFAULT_GAP

if TYPE_CHECKING:
    from planner.optimise.problem import SolveOptions, SolverName
    from planner.reporting.output import Writer
    from planner.results.audit import AuditFinding
    from planner.results.plan import Finding
    from planner.studies.journal import Journal

ResultT = TypeVar("ResultT", covariant=True)


@dataclass(frozen=True, kw_only=True)
class Outcome(ABC, Generic[ResultT]):
    """What a request found. Nothing is written until a front end calls the writers of its ``reports``."""

    result: ResultT
    # The files that were read, which no report may overwrite.
    inputs: Sequence[Path] = ()
    # The words that tell it from other outcomes, from which its folder is named.
    names: Sequence[str] = ()
    # False if no design meets the request. There are then no reports, and ``reasons`` says why.
    has_answer: bool = True
    # True if the time limit passed before all of it was worked out.
    is_cut_short: bool = False
    # The error that spoilt the answer. A front end shows what there is, and then this.
    failure: Exception | None = None

    def reports(self, folder: Path) -> "dict[Path, Writer]":
        return self._reports(folder) if self.has_answer else {}

    @abstractmethod
    def _reports(self, folder: Path) -> "dict[Path, Writer]": ...

    @abstractmethod
    def headline(self) -> str: ...

    def reasons(self) -> list[str]:
        return []

    def is_for_a_supplier(self, report: Path) -> bool:
        """Whether a report may be sent out. It then has no other supplier's price, and no estimate."""
        return False


def ran_out_of_time(findings: "Iterable[Finding | AuditFinding]") -> bool:
    return any(finding.code == "time-limit" for finding in findings)


@dataclass(frozen=True, kw_only=True)
class Caller:
    """What a front end lends to a run. None of it changes the answer."""

    progress: Callable[[str], None] = lambda _: None
    # The reading of ``time.monotonic`` from which the time limit counts, if that is earlier than the run.
    started: float | None = None
    wants_reports: bool = False
    # Gives the place where a study of these names keeps its finished points.
    journal: "Callable[[Sequence[str]], Journal] | None" = None


class Solving(NamedTuple):
    """How to solve. ``workers`` and ``scheduler`` serve comparisons and studies; ``None`` workers is one for each core."""

    solver: "SolverName" = "auto"
    time_limit: float | None = None
    gap: float = DEFAULT_GAP
    workers: int | None = 1
    scheduler: str | None = None

    def options(self, caller: Caller, reports: str = "") -> "SolveOptions":
        """Importing the module ``reports`` takes a while, which a second core spends on solving."""
        from planner.planning.planning import solve_options_for

        options = solve_options_for(self.solver, self.time_limit, self.gap, caller.started)
        if reports and caller.wants_reports:
            options = replace(options, meanwhile=partial(import_module, reports))
        return replace(options, progress=caller.progress)


OutcomeT = TypeVar("OutcomeT", bound=Outcome[object], covariant=True)


class Request(ABC, Generic[OutcomeT]):
    """One job with its files. A subclass holds every check on them, so that no front end has its own."""

    @abstractmethod
    def carry_out(self, caller: Caller) -> OutcomeT: ...


def run(request: Request[OutcomeT], caller: Caller | None = None) -> OutcomeT:
    """Raises ``InputError`` for bad input, and ``OutOfTimeError`` if the time limit passes before any plan is found."""
    return request.carry_out(caller or Caller())
