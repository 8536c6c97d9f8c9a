"""The buyer's own word on which part a supplier's line is. It holds for every option and audit of a project."""

import csv
import io
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from planner.errors import InputError
from planner.inputs.quotes.offers import ReadLine
from planner.inputs.quotes.own_matches import HEADINGS, differ_in_length, line_key, matches_table
from planner.inputs.scenario.schema import Scenario
from planner.inputs.text.sheet_files import read_sheets
from planner.inputs.text.typed import as_text
from planner.planning.quoting import quotes_of
from planner.reporting.output import defused
from planner.workspace import storage
from planner.workspace.documents import rename_in_options
from planner.workspace.options import options_of
from planner.workspace.project import MATCHES, Project
from planner.workspace.reading import Upload, aside

# The commands skip a row without a catalog id, so a match that is set aside keeps its part under Suggestions.
_SET_ASIDE = "Set aside: "
_BEFORE = ".matches-before.csv"


class Match(NamedTuple):
    """A row of the file of matches. One is set aside while the catalog lacks its part."""

    supplier: str
    quoted_as: str
    description: str = ""
    part: str = ""
    compatible: str = ""
    is_set_aside: bool = False

    @property
    def key(self) -> tuple[str, str]:
        return line_key(self.supplier, self.quoted_as)

    @property
    def cells(self) -> list[str]:
        part, suggestions = ("", _SET_ASIDE + self.part) if self.is_set_aside else (self.part, "")
        return [self.supplier, self.quoted_as, self.description, part, self.compatible, suggestions]


def _csv(matches: Iterable[Match]) -> bytes:
    rows = (map(defused, match.cells) for match in matches if match.part)
    csv.writer(text := io.StringIO()).writerows([HEADINGS, *rows])
    return text.getvalue().encode("utf-8-sig")


def _matches_in(path: Path) -> list[Match] | None:
    if path.suffix.lower() == ".pdf" or not (table := matches_table(next(read_sheets(path)))):
        return None
    matches = []
    for _, record in table.records():
        supplier, name, description, part, compatible, hint = (as_text(record.get(each, "")) for each in HEADINGS)
        if part or hint.startswith(_SET_ASIDE):
            matches.append(
                Match(supplier, name, description, part or hint.removeprefix(_SET_ASIDE), compatible, not part)
            )
    return matches


def matches_of(project: Project) -> list[Match]:
    with project.in_its_own_words():
        matches = _matches_in(project.folder / MATCHES) if project.holds(MATCHES) else []
    if matches is None:
        raise InputError(
            f"{MATCHES}: has lost its heading 'Quoted As' or 'Catalog ID'; mend or remove it in the project's folder"
        )
    return matches


def matches_in(project: Project, upload: Upload) -> list[Match]:
    """The matches of an uploaded file. A quote holds none."""
    with aside(project, upload) as path:
        return _matches_in(path) or []


def add_matches(project: Project, matches: Sequence[Match], name: str) -> str:
    """Adds those of an uploaded file, whose ``name`` then stands for the project's matches in any scenario."""
    with project.lock:
        undo = set_matches(project, matches)
        project.note("matches", name)
        rename_in_options(project, f"quotes/{name}", MATCHES)
    return undo


def for_one_line(project: Project, match: Match, lines: Iterable[ReadLine]) -> list[Match]:
    """The rows that match one of a file's ``lines`` and no other. A number that several share gives way to the description."""
    own = [line for line in lines if line_key(line.supplier, "") == line_key(match.supplier, "")]
    siblings = {line.description for line in own if line_key(line.supplier, line.number) == match.key} - {""}
    by_number = next((each for each in matches_of(project) if each.key == match.key), None)
    if by_number and differ_in_length(by_number.description, match.description):
        # It is for another length, perhaps in another file, and stays as it is.
        siblings.add(by_number.description)
        by_number = None
    if len(siblings) < 2:
        return [match]
    numbers = {line.number for line in own if line.description == match.description}
    if not match.description or len(numbers) > 1:
        raise InputError(
            f"{match.quoted_as}: other lines have its number, and its description does not tell it from them. "
            "Give it a description of its own in the file"
        )
    rows = []
    if by_number:
        # A number's match would win over this one, so each of its lines gets a match of its own.
        rows.append(by_number._replace(part=""))
        for text in sorted(siblings - {match.description}):
            if not differ_in_length(text, by_number.description):
                rows.append(by_number._replace(quoted_as=text, description=text))
    return [*rows, match._replace(quoted_as=match.description)]


def _check(project: Project, matches: Iterable[Match]) -> None:
    with aside(project, Upload(MATCHES, _csv(matches))) as path:
        buyer = Scenario.model_validate({"cluster": {"gpus": 1}, "prices": [str(path)]})
        quotes_of(buyer, project.catalog(), only_looks=True)


def set_matches(project: Project, matches: Sequence[Match]) -> str:
    """Saves matches, and forgets those with no part. Gives the key that undoes it."""
    with project.lock:
        before = matches_of(project)
        _check(project, matches)
        storage.write(project.folder / _BEFORE, _csv(before))
        storage.write(project.folder / MATCHES, _csv({match.key: match for match in (*before, *matches)}.values()))
        for option in options_of(project):
            if option.lacks_the_matches:
                option.save(option.values)
        return storage.fingerprint(project.folder / MATCHES)


def undo_matches(project: Project, key: str) -> None:
    """Takes back the last change to the matches."""
    with project.lock:
        if key != storage.fingerprint(project.folder / MATCHES) or not (project.folder / _BEFORE).exists():
            raise InputError("The matches have changed since. Correct or forget that match under Quotes.")
        (project.folder / _BEFORE).replace(project.folder / MATCHES)
        fit_to_catalog(project)


def _can_be_read(project: Project, matches: Iterable[Match]) -> bool:
    with suppress(InputError):
        _check(project, matches)
        return True
    return False


def fit_to_catalog(project: Project) -> None:
    """Sets aside the matches whose part the catalog lacks, as one would block every quote, and takes back the others."""
    try:
        project.catalog()
        matches = matches_of(project)
    except InputError:
        return
    fitted = [match._replace(is_set_aside=False) for match in matches]
    if fitted and not _can_be_read(project, fitted):
        parts = {match.part for match in matches}
        lacking = {part for part in parts if not _can_be_read(project, [Match("", "any", part=part)])}
        fitted = [match._replace(is_set_aside=match.part in lacking) for match in matches]
    if fitted != matches:
        storage.write(project.folder / MATCHES, _csv(fitted))
