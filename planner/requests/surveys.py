"""The request to survey an existing fabric."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from planner.requests.reading import Catalogs, catalog_files, catalog_of
from planner.requests.running import Caller, Outcome, Request
from planner.results.survey import Survey
from planner.surveying.survey import survey

if TYPE_CHECKING:
    from planner.reporting.output import Writer


class SurveyOutcome(Outcome[Survey]):
    def _reports(self, folder: Path) -> "dict[Path, Writer]":
        from planner.reporting.files import survey_files

        return survey_files(self.result, folder)

    def headline(self) -> str:
        from planner.reporting.content.survey import headline

        return headline(self.result)


@dataclass(frozen=True)
class SurveyRequest(Request[SurveyOutcome]):
    """``more`` are UFM's systems, or inventories of cables."""

    wiring: Path
    more: Sequence[Path] = ()
    catalogs: Catalogs = ()

    def carry_out(self, caller: Caller) -> SurveyOutcome:
        return SurveyOutcome(
            result=survey(self.wiring, *self.more, catalog=catalog_of(self.catalogs)),
            inputs=[self.wiring, *self.more, *catalog_files(self.catalogs)],
            names=["survey", self.wiring.name.partition(".")[0]],
        )
