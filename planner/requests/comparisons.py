"""The request to set options side by side."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from planner.accounting.comparison import Comparison
from planner.errors import InputError, about
from planner.inputs.scenario.defaults import named
from planner.inputs.scenario.schema import Scenario
from planner.reporting.content import comparison as content
from planner.requests.points import any_cut_short, failure_among, runner_for
from planner.requests.reading import Inputs, read_sources
from planner.requests.running import Caller, Outcome, Request, Solving, ran_out_of_time
from planner.studies import compare

if TYPE_CHECKING:
    from planner.reporting.output import Writer


class ComparisonOutcome(Outcome[Comparison]):
    def _reports(self, folder: Path) -> "dict[Path, Writer]":
        from planner.reporting.files import comparison_files

        return comparison_files(self.result, folder)

    def headline(self) -> str:
        return content.verdict(self.result) if self.has_answer else "No option has a plan."

    def reasons(self) -> list[str]:
        return [] if self.has_answer else [notice.message for notice in content.notices(self.result)]


@dataclass(frozen=True)
class CompareRequest(Request[ComparisonOutcome]):
    """Several scenarios and saved plans, or one scenario that is split ``by`` an aspect."""

    inputs: Inputs
    solving: Solving = field(default_factory=Solving)
    by: str | None = None
    break_even: bool = True
    title: str = "Comparison"

    def carry_out(self, caller: Caller) -> ComparisonOutcome:
        read, catalog, files = read_sources(self.inputs)
        sources = [named(source) if isinstance(source, Scenario) else source for source in read]
        with runner_for(catalog, self.solving, caller) as runner:
            if self.by is None:
                if len(sources) < 2:
                    raise InputError(
                        "give two or more scenarios or plans, or one scenario and an aspect to split it by"
                    )
                comparison = compare.compare(sources, runner, self.title)
            elif len(sources) == 1 and isinstance(sources[0], Scenario):
                comparison = compare.compare_by(sources[0], self.by, runner, self.break_even)
            else:
                raise InputError(about("by", "splits one scenario, so give neither several nor a saved plan"))
        findings = (finding for option in comparison.options for finding in option.plan.findings)
        return ComparisonOutcome(
            result=comparison,
            inputs=files,
            names=[comparison.title],
            has_answer=bool(comparison.options),
            is_cut_short=any_cut_short(runner.tried) or ran_out_of_time(findings),
            failure=failure_among(runner.tried, bool(comparison.options)),
        )
