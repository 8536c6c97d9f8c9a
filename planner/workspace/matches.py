"""The buyer's own word on which part a quoted line is. It holds for every option of a project."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from planner.errors import InputError
from planner.inputs.quotes.own_matches import HEADINGS, line_key, matches_table
from planner.inputs.scenario.schema import Scenario
from planner.inputs.text.sheet_files import read_sheets
from planner.inputs.text.typed import as_text
from planner.planning.quoting import quotes_of
from planner.reporting.output import defused
from planner.workspace import storage
from planner.workspace.options import options_of
from planner.workspace.project import MATCHES, Project
from planner.workspace.uploads import Upload, aside, rename_in_options


def _csv(matches: Iterable[Mapping[str, str]]) -> bytes:
    rows = ([defused(row.get(heading, "")) for heading in HEADINGS] for row in matches if row["Catalog ID"])
    csv.writer(text := io.StringIO()).writerows([HEADINGS, *rows])
    return text.getvalue().encode("utf-8-sig")


def _matches_in(path: Path) -> list[dict[str, str]] | None:
    if path.suffix.lower() == ".pdf" or not (table := matches_table(next(read_sheets(path)))):
        return None
    return [{heading: as_text(record.get(heading, "")) for heading in HEADINGS} for _, record in table.records()]


def matches_of(project: Project) -> list[dict[str, str]]:
    with project.in_its_own_words():
        matches = _matches_in(project.folder / MATCHES) if project.holds(MATCHES) else []
    if matches is None:
        raise InputError(
            f"{MATCHES}: has lost its heading 'Quoted As' or 'Catalog ID'; mend or remove it in the project's folder"
        )
    return matches


def add_matches(project: Project, upload: Upload) -> int:
    """How many it holds. A quote holds none."""
    with aside(project, upload) as path:
        matches = [row for row in _matches_in(path) or () if row["Catalog ID"]]
    if matches:
        with project.lock:
            set_matches(project, matches)
            project.note("matches", path.name)
            rename_in_options(project, f"quotes/{path.name}", MATCHES)
    return len(matches)


def set_matches(project: Project, matches: Sequence[Mapping[str, str]]) -> None:
    """By the headings of the file. Without a catalog id, a line's match is forgotten."""
    with project.lock:
        rows = {line_key(row["Supplier"], row["Quoted As"]): row for row in (*matches_of(project), *matches)}
        with aside(project, Upload(MATCHES, _csv(matches))) as path:
            buyer = Scenario.model_validate({"cluster": {"gpus": 1}, "prices": [str(path)]})
            quotes_of(buyer, project.catalog(), only_looks=True)
        storage.write(project.folder / MATCHES, _csv(rows.values()))
        for option in options_of(project):
            if MATCHES not in option.files and any(name.startswith("quotes/") for name in option.files):
                option.save(option.values)
