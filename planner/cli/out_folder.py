"""The ``--out`` folder of a plan, a comparison or a study, which holds the files of one run."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import typer

from planner import phrases
from planner.errors import InputError
from planner.reporting.output import Writer, folder_name, write_files

_RANKED_PLAN = r"[1-9]\d*-([\w-]+)\.json"
# The names that runs write, each with what tells such a file from a user's own. Saving a workbook changes its mark.
_MARKS = {
    rf"plan\.json|{_RANKED_PLAN}": b'"planner_version"',
    r"audit\.json": b'"verdict"',
    r"survey\.json": b'"switch_links"',
    r"survey-links\.csv": b"a_device,a_port,b_device,",
    r"bom(-phase-\d)?\.csv": b"id,part_number,category,vendor,description,supplier,",
    r"(plan|audit|survey|comparison|sweep|frontier|sensitivity)\.xlsx": b"</dc:creator><cp:lastModifiedBy>fabric-planner<",
    r"sweep\.csv": b",TCO,Capex,Capex per GPU,Network kW,",
    r"frontier\.csv": b"Network kW,TCO,Capex,Extra ",
    r"sensitivity\.csv": b"Assumption,Low case,High case,",
    r"report\.html": b"<html",  # every run writes one
}


def report_folder(out: Path | None, *names: str) -> Path:
    return out or Path("reports") / "-".join(map(folder_name, names))


def write_run(files: Mapping[Path, Writer], folder: Path, inputs: Iterable[Path]) -> None:
    """Takes the place of an earlier run, unless there are no ``files``. Says what it removed, and what it left."""
    given, removed = {path.resolve() for path in inputs}, list[Path]()
    for target in files:
        # A plan that is compared is saved again, under its new rank.
        if target.resolve() in given and not (re.fullmatch(_RANKED_PLAN, target.name) and _is_ours(target)):
            raise InputError(f"{target}: is an input of this run, which would overwrite it; give another --out")

    def others() -> list[Path]:
        return sorted(path for path in folder.glob("*") if _mark_of(path) and path not in files)

    def stale() -> list[Path]:
        removed.extend(path for path in others() if path.resolve() not in given and _is_ours(path))
        return removed

    if files:
        write_files(files, stale)
    for paths, fate in (
        (removed, "Removed from {}, being an earlier run's"),
        (others(), "In {}, but not from this run"),
    ):
        if paths:
            typer.echo(f"{fate.format(folder)}: {phrases.series(path.name for path in paths)}", err=True)


def _mark_of(path: Path) -> bytes:
    return next((mark for name, mark in _MARKS.items() if re.fullmatch(name, path.name)), b"")


def _is_ours(path: Path) -> bool:
    with suppress(OSError, BadZipFile, LookupError, TypeError, ValueError), path.open("rb") as file:
        start = ZipFile(file).read("docProps/core.xml") if path.suffix == ".xlsx" else file.read(4096)
        if _mark_of(path) in start and (ranked := re.fullmatch(_RANKED_PLAN, path.name)):
            # Under another name than its own, a plan is a copy that the user made.
            name = json.loads(path.read_bytes())["scenario"]["name"]
            return ranked[1].startswith(folder_name(name or "option"))
        return _mark_of(path) in start
    return False
