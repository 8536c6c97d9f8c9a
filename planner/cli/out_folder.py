"""How commands write to ``--out``, and what they say of the files that were there before."""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import typer

from planner import phrases
from planner.errors import InputError
from planner.reporting.manifest import read_manifest
from planner.reporting.output import Writer, folder_name, in_locking_order
from planner.reporting.replacing import FileReplacement, OutputSet

_RANKED_PLAN = re.compile(r"[1-9]\d*-[\w-]+\.json")
# A reader could take a file of such a name for part of the latest run. The name only ever leads to a remark.
_LIKE_A_REPORT = re.compile(
    rf"{_RANKED_PLAN.pattern}|(plan|audit|survey|comparison|sweep|frontier|sensitivity|negotiation)\.(json|xlsx|csv)"
    r"|bom(-phase-\d+)?\.csv|survey-links\.csv|report\.html"
)
_LIKE_A_NETBOX_FILE = re.compile(r"\d-[a-z-]+-\d{5}(\.kept-\d+)?\.csv")


def report_folder(out: Path | None, *names: str) -> Path:
    return out or Path("reports") / "-".join(map(folder_name, names))


def write_run(kind: str, files: Mapping[Path, Writer], folder: Path, inputs: Collection[Path]) -> None:
    """Replaces the folder's last run of this kind, unless there are no ``files``, and says what else is there."""
    # A plan that is compared is saved again, under its new rank.
    _refuse_inputs([path for path in files if not (kind == "comparison" and _RANKED_PLAN.fullmatch(path.name))], inputs)
    replacement = FileReplacement(OutputSet(kind, folder), inputs)
    replacement.write(in_locking_order(files))
    _report(replacement)
    of_runs = {name for name, entry in (read_manifest(folder) or {}).items() if entry.run}
    others = {path for path in folder.glob("*") if path.name in of_runs or _LIKE_A_REPORT.fullmatch(path.name)}
    _report_others(folder, others - set(files))


def write_single_files(
    files: Mapping[Path, Writer], inputs: Collection[Path] = (), merged: Collection[Path] = ()
) -> list[Path]:
    """Writes files that are no part of a run, so nothing is removed. The writers of ``merged`` files only add to them."""
    _refuse_inputs([path for path in files if path not in merged], inputs)
    replacement = FileReplacement(merged=merged)
    replacement.write(in_locking_order(files))
    _report(replacement)
    return list(files)


def write_netbox_folder(folder: Path, files: Iterable[tuple[Path, Writer]]) -> list[Path]:
    """Replaces the folder's last NetBox export, and names the files that must not be imported with the new one."""
    replacement = FileReplacement(OutputSet("NetBox export", folder))
    written = replacement.write(files)
    _report(replacement)
    others = {path for path in folder.glob("*") if _LIKE_A_NETBOX_FILE.fullmatch(path.name)}
    _report_others(folder, others - set(written))
    return written


def _refuse_inputs(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    given = {path.resolve() for path in inputs}
    for target in targets:
        if target.resolve() in given:
            raise InputError(f"{target}: is an input of this run, which would overwrite it; give another --out")


def _report(replacement: FileReplacement) -> None:
    """Everything goes to standard error, because standard output may be JSON."""
    for manifest in replacement.damaged:
        typer.echo(f"{manifest} could not be read, so every earlier file there is treated as yours.", err=True)
    for kept in replacement.kept:
        typer.echo(f"Kept {kept.path} as {kept.name}, because {kept.reason}.", err=True)
    if removed := replacement.removed:
        typer.echo(f"Removed from {removed[0].parent}, as an earlier run wrote them: {_names(removed)}", err=True)


def _report_others(folder: Path, others: Collection[Path]) -> None:
    if others:
        typer.echo(f"In {folder}, but not from this run: {_names(others)}", err=True)


def _names(paths: Iterable[Path]) -> str:
    return phrases.first_few(sorted(path.name for path in paths), most=20)
