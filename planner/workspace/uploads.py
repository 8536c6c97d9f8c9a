"""Files that come into a project. Each is read first, and one that cannot be read is refused."""

import csv
import io
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from planner import phrases
from planner.errors import InputError
from planner.inputs.catalog.tables import load_catalog
from planner.inputs.dumps.files import read_file
from planner.inputs.quotes.offers import Quotes
from planner.inputs.quotes.own_matches import HEADINGS, line_key, matches_table
from planner.inputs.scenario.floor_sheet import read_floor
from planner.inputs.scenario.schema import Scenario
from planner.inputs.scenario.sheet import read_drafts
from planner.inputs.text.files import read_bytes
from planner.inputs.text.sheets import read_sheets
from planner.inputs.text.typed import as_text
from planner.planning.quoting import quotes_of
from planner.reporting.output import defused
from planner.results.plan import is_saved_plan
from planner.workspace import storage
from planner.workspace.options import Option, Values, add_option, change_options, files_at, options_of, with_files
from planner.workspace.project import MATCHES, Project, Shelf, without_folder
from planner.workspace.trash import Deleted

MOST_SCENARIOS = 50


class Upload(NamedTuple):
    name: str
    content: bytes


class Stored(NamedTuple):
    """``replaced`` is the file that it takes the place of, and ``undo`` where that is in the trash."""

    file: str
    replaced: str = ""
    undo: str = ""


@contextmanager
def _aside(project: Project, upload: Upload) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=".", dir=project.folder) as folder:
        (path := Path(folder, storage.file_name(upload.name))).write_bytes(upload.content)
        try:
            with project.in_its_own_words():
                read_bytes(path)
                yield path
        except InputError as error:
            raise InputError(without_folder(Path(Path(folder).name), problem) for problem in error.problems) from None


def read_quotes(project: Project, *paths: Path) -> Quotes:
    """With the project's matches, and on the terms of the first option that uses one of them."""
    catalog, names = project.catalog(), {without_folder(project.folder, path.as_posix()) for path in paths}
    buyer = Scenario.model_validate({"cluster": {"gpus": 1}})
    for option in (each for each in options_of(project) if names.intersection(each.files)):
        with suppress(InputError):
            buyer = option.scenario(catalog)
            break
    files = [*paths, *[project.folder / MATCHES] * project.holds(MATCHES)]
    with project.in_its_own_words():
        return quotes_of(buyer.model_copy(update={"prices": tuple(map(str, files))}), catalog, only_looks=True)


def suppliers_in(project: Project, path: Path) -> set[str]:
    with suppress(InputError):
        return {supplier for report in read_quotes(project, path).reports for supplier in report.suppliers}
    return set()


def _check(project: Project, shelf: Shelf, path: Path, replaces: str) -> None:
    others = [project.folder / name for name in project.files("catalogs") if name != replaces]
    readers: dict[Shelf, Callable[[], object]] = {
        "quotes": lambda: read_quotes(project, path),
        "catalogs": lambda: load_catalog(*sorted([*others, path], key=lambda each: each.name.casefold())),
        "halls": lambda: read_floor(path),
        "standing": lambda: read_file(path),
    }
    readers.get(shelf, tuple)()


def store(project: Project, shelf: Shelf, upload: Upload, replaces: str = "") -> Stored:
    """A file of the same name is replaced, unless both are quotes and their suppliers differ."""
    with project.lock, _aside(project, upload) as path:
        held = {name.casefold(): name for name in project.files(shelf)}
        namesake = held.get(f"{shelf}/{path.name}".casefold(), "")
        if namesake and not replaces and storage.fingerprint(project.folder / namesake) == storage.fingerprint(path):
            return Stored(namesake)
        _check(project, shelf, path, replaces or namesake)
        if namesake and not replaces:
            is_revised = shelf != "quotes" or suppliers_in(project, path) == suppliers_in(
                project, project.folder / namesake
            )
            replaces = namesake * is_revised
        held.pop(replaces.casefold(), "")
        stem = phrases.untaken(path.stem, lambda stem: f"{shelf}/{stem}{path.suffix}".casefold() in held, "{} ({})")
        file, undo = f"{shelf}/{stem}{path.suffix}", ""
        if replaces:
            undo = project.trash.put(
                project.folder / replaces, f"{Path(replaces).name}, before it was replaced", successor=Path(file).name
            )
        storage.write(project.folder / file, upload.content)
        if replaces:
            _rename_in_options(project, replaces, file)
        return Stored(file, replaces, undo)


def _rename_in_options(project: Project, old: str, new: str) -> None:
    def renamed(option: Option) -> Values:
        return with_files(option.values, lambda _, name: new if name == old else name)

    list(change_options(project, renamed))


def restore(project: Project, key: str) -> Deleted:
    """A file that was replaced is used again wherever its successor is."""
    with project.lock:
        note = project.trash.restore(key)
        if note.successor:
            _rename_in_options(project, f"{note.place}/{note.successor}", f"{note.place}/{note.name}")
    return note


def use_in_every_option(project: Project, quote: str) -> list[Option]:
    def with_it(option: Option) -> Values:
        prices = files_at(option.values, "prices")
        return option.values if quote in prices else option.values | {"prices": [*prices, quote]}

    return list(change_options(project, with_it))


def add_scenarios(project: Project, upload: Upload) -> list[Option]:
    """An option for each, as the file has it. A file that it names stands for the project's file of that name."""
    with _aside(project, upload) as path:
        if is_saved_plan(path):
            raise InputError(f"{path}: is a saved plan, not a scenario. To extend it, upload it as a standing fabric")
        if len(drafts := read_drafts(path)) > MOST_SCENARIOS:
            raise InputError(f"{path}: holds {len(drafts):,} scenarios, and the page takes at most {MOST_SCENARIOS}")
        if problems := [problem for draft in drafts for problem in draft.problems]:
            raise InputError(problems)

    def own(shelf: Shelf, name: str) -> str:
        return MATCHES if (name := storage.file_name(name)) == MATCHES else f"{shelf}/{name}"

    return [add_option(project, with_files(draft.values, own)) for draft in drafts]


def _csv(rows: list[list[str]]) -> bytes:
    csv.writer(text := io.StringIO()).writerows(map(defused, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _matches_in(path: Path) -> list[dict[str, str]]:
    table = matches_table(next(read_sheets(path))) if path.suffix.lower() != ".pdf" else None
    return (
        [{heading: as_text(record.get(heading, "")) for heading in HEADINGS} for _, record in table.records()]
        if table
        else []
    )


def matches_of(project: Project) -> list[dict[str, str]]:
    with project.in_its_own_words():
        return _matches_in(project.folder / MATCHES) if project.holds(MATCHES) else []


def add_matches(project: Project, upload: Upload) -> int:
    """How many it holds. A quote holds none."""
    with _aside(project, upload) as path:
        matches = [row for row in _matches_in(path) if row["Catalog ID"]]
    if matches:
        set_matches(project, matches)
    return len(matches)


def set_matches(project: Project, matches: Sequence[Mapping[str, str]]) -> None:
    """By the headings of the file. Without a catalog id, a line's match is forgotten."""
    with project.lock:
        rows = {line_key(row["Supplier"], row["Quoted As"]): row for row in (*matches_of(project), *matches)}
        cells = ([row.get(heading, "") for heading in HEADINGS] for row in rows.values() if row["Catalog ID"])
        content = _csv([list(HEADINGS), *cells])
        with _aside(project, Upload(MATCHES, content)) as path:
            buyer = Scenario.model_validate({"cluster": {"gpus": 1}, "prices": [str(path)]})
            quotes_of(buyer, project.catalog(), only_looks=True)
        storage.write(project.folder / MATCHES, content)
        for option in options_of(project):
            if MATCHES not in option.files and any(name.startswith("quotes/") for name in option.files):
                option.save(option.values)
