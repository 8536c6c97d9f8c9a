"""The request to write a saved plan in another form."""

import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from planner.planning.saved import load_verified
from planner.reporting.exports.formats import FILE_NAMES, FOLDERS, Export, write_export
from planner.reporting.output import SeriesWriter, Writer, write_series
from planner.requests.running import Caller, Outcome, Request
from planner.results.plan import Plan


@dataclass(frozen=True, kw_only=True)
class ExportOutcome(Outcome[Plan]):
    """An export can be too large to hold, so it is made as it is written. Only then are its notes and warnings known."""

    wanted: Export
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def write(self, out: Path, write: SeriesWriter = write_series) -> list[Path]:
        """For NetBox and orders, ``out`` is a folder."""
        files, self.notes[:], self.warnings[:] = write_export(self.result, self.wanted, out, write)
        return files

    def _reports(self, folder: Path) -> dict[Path, Writer]:
        """The export is one file, which is a zip if the format is a folder. Orders stay apart, as each has its own reader."""
        if self.wanted.format == "orders":
            return self._unwritten(folder)
        name = FILE_NAMES[self.wanted.format]
        if self.wanted.format in FOLDERS:
            return {folder / f"{name}.zip": self._write_zip}
        return {folder / name: self.write}

    def _unwritten(self, folder: Path) -> dict[Path, Writer]:
        writers: dict[Path, Writer] = {}

        def collect(files: Iterable[tuple[Path, Writer]]) -> list[Path]:
            writers.update(files)
            return list(writers)

        self.write(folder, collect)
        return writers

    def is_for_a_supplier(self, report: Path) -> bool:
        return self.wanted.format == "rfq" or report.name.startswith(("order-", "change-order-"))

    def _write_zip(self, path: Path) -> None:
        with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as aside:
            self.write(Path(aside))
            shutil.make_archive(str(path.with_suffix("")), "zip", aside)
        self.notes.append(FOLDERS[self.wanted.format])

    def headline(self) -> str:
        return ""


@dataclass(frozen=True)
class ExportRequest(Request[ExportOutcome]):
    plan: Path
    wanted: Export

    def carry_out(self, caller: Caller) -> ExportOutcome:
        self.wanted.check()
        plan = load_verified(self.plan)
        return ExportOutcome(
            result=plan,
            wanted=self.wanted,
            inputs=[self.plan, *self.wanted.catalogs],
            is_cut_short=plan.status == "feasible",
        )
