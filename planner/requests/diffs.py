"""The request for what changed between two plans."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from planner.accounting.diff import diff_of
from planner.errors import InputError
from planner.planning.saved import load_verified
from planner.requests.reading import plan_in
from planner.requests.running import Caller, Outcome, Request
from planner.results.diff import Diff
from planner.results.plan import Plan

if TYPE_CHECKING:
    from planner.reporting.output import Writer


class DiffOutcome(Outcome[Diff]):
    def _reports(self, folder: Path) -> "dict[Path, Writer]":
        from planner.reporting.diff_files import diff_files

        return diff_files(self.result, folder)

    def headline(self) -> str:
        from planner.reporting.content.diff import headline

        return headline(self.result)


@dataclass(frozen=True)
class DiffRequest(Request[DiffOutcome]):
    old: Plan | Path
    new: Plan | Path

    def carry_out(self, caller: Caller) -> DiffOutcome:
        old, new = (plan_in(source) if isinstance(source, Path) else source for source in (self.old, self.new))
        result = diff_of(_plan(old, "old"), _plan(new, "new"))
        files = [source for source in (old, new) if isinstance(source, Path)]
        return DiffOutcome(result=result, inputs=files, names=["diff", result.new_name])


def _plan(source: object, role: str) -> Plan:
    if isinstance(source, Path):
        role = str(source)
        source = load_verified(source)
    if not isinstance(source, Plan):
        raise InputError(f"{role}: must be a plan or the path of one, not {type(source).__name__}")
    if source.totals is None:
        raise InputError(f"{role}: the plan is infeasible, so it orders nothing that could be compared")
    return source
