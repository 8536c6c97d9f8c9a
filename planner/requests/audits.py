"""The request to audit bills of materials."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from planner import phrases
from planner.errors import InputError
from planner.requests.reading import Inputs, read_scenario
from planner.requests.running import Caller, Outcome, Request, Solving, ran_out_of_time
from planner.results.audit import Audit, Levelling

if TYPE_CHECKING:
    from planner.reporting.output import Writer

_QUESTIONS = "questions-"


@dataclass(frozen=True, kw_only=True)
class AuditOutcome(Outcome[list[Audit]]):
    # Several bills, set side by side.
    levelling: Levelling | None

    def _reports(self, folder: Path) -> "dict[Path, Writer]":
        from planner.reporting.excel.questions_workbook import write_questions_workbook
        from planner.reporting.files import audit_files
        from planner.reporting.output import folder_name

        files = audit_files(self.result, self.levelling, folder)
        for audit in self.result:
            if any(finding.question for finding in audit.findings):
                stem = f"{_QUESTIONS}{folder_name(Path(audit.file).stem)}"
                stem = phrases.untaken(stem, lambda name: folder / f"{name}.xlsx" in files, "{}-{}")
                files[folder / f"{stem}.xlsx"] = partial(write_questions_workbook, audit)
        return files

    def is_for_a_supplier(self, report: Path) -> bool:
        return report.name.startswith(_QUESTIONS)

    def headline(self) -> str:
        from planner.reporting.content import audit

        return self.levelling.note if self.levelling else audit.headline(self.result[0])


@dataclass(frozen=True)
class AuditRequest(Request[AuditOutcome]):
    boms: Sequence[Path]
    inputs: Inputs
    solving: Solving = field(default_factory=Solving)

    def carry_out(self, caller: Caller) -> AuditOutcome:
        if not self.boms:
            raise InputError("give a bill of materials as CSV, XLSX or PDF")
        scenario, catalog, files = read_scenario(self.inputs)
        from planner.auditing.audit import audits
        from planner.auditing.levelling import levelled

        results = audits(self.boms, scenario, catalog, self.solving.options(caller))
        return AuditOutcome(
            result=results,
            levelling=levelled(results) if len(results) > 1 else None,
            inputs=[*self.boms, *files],
            names=["audit", scenario.name],
            is_cut_short=any(ran_out_of_time(audit.findings) for audit in results),
        )
