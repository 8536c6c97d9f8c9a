"""Files that come into a project. Each is read first, and one that cannot be read is refused."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from planner import phrases
from planner.errors import InputError
from planner.inputs.catalog.tables import load_catalog
from planner.inputs.dumps.files import read_file
from planner.inputs.quotes.offers import QuoteReport, Quotes
from planner.inputs.scenario.floor_sheet import read_floor
from planner.inputs.scenario.schema import Scenario
from planner.inputs.scenario.sheet import read_drafts
from planner.inputs.text.files import read_bytes
from planner.planning.quoting import quotes_of
from planner.storage.reading import is_saved_plan
from planner.workspace import storage
from planner.workspace.options import SavedOption, Values, add_option, change_options, files_at, options_of, with_files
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
    remark: str = ""


@contextmanager
def aside(project: Project, upload: Upload) -> Iterator[Path]:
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


def suppliers_of(report: QuoteReport) -> set[str]:
    """Also of lines that give no price yet."""
    return {*report.suppliers, *(line.supplier for line in report.lines)} - {""}


def suppliers_in(project: Project, path: Path) -> set[str]:
    with suppress(InputError):
        return set().union(*map(suppliers_of, read_quotes(project, path).reports))
    return set()


def _names_no_supplier(project: Project, path: Path) -> bool:
    """Then its supplier goes by the file's name."""
    with aside(project, Upload(f"unnamed{path.suffix}", path.read_bytes())) as copy:
        return suppliers_in(project, copy) == {"unnamed"}


def _check(project: Project, shelf: Shelf, path: Path, replaces: str) -> None:
    laid = [path if name == replaces else project.folder / name for name in project.files("catalogs")]
    readers: dict[Shelf, Callable[[], object]] = {
        "quotes": lambda: read_quotes(project, path),
        "catalogs": lambda: load_catalog(*dict.fromkeys([*laid, path])),
        "halls": lambda: read_floor(path),
        "standing": lambda: read_file(path),
        "boms": lambda: read_quotes(project, path),
    }
    readers[shelf]()


class _Place(NamedTuple):
    stem: str
    replaces: str = ""
    remark: str = ""


def _place_of_a_quote(project: Project, path: Path, earlier: str, is_revision: bool) -> _Place:
    old = project.folder / earlier
    now, then = (phrases.series(sorted(suppliers_in(project, each))) or "no supplier" for each in (path, old))
    if _names_no_supplier(project, path) and _names_no_supplier(project, old):
        if not is_revision:
            raise InputError(
                f"{path}: the project has a quote of this name, and neither names its supplier. "
                "If this is its revision, use Replace there. If not, call the file after its supplier"
            )
        return _Place(
            old.stem, earlier, f"It names no supplier, so it is kept as {old.stem}'s." * (old.stem != path.stem)
        )
    if now == then:
        return _Place(path.stem, earlier)
    if is_revision:
        return _Place(
            path.stem, earlier, f"It is from {now}: matches and terms that you gave for {then} do not hold for it."
        )
    return _Place(
        path.stem,
        "",
        f"It is from {now}, and {old.name} from {then}, so both are kept. If it is a revision, delete that.",
    )


def _among_catalogs(project: Project, file: str) -> str:
    names = [Path(each).name for each in project.files("catalogs")]
    at = names.index(Path(file).name)
    under, over = phrases.first_few(names[:at]), phrases.first_few(names[at + 1 :])
    return " ".join(
        [f"Where they differ, it wins over {under}."] * bool(under) + [f"It gives way to {over}."] * bool(over)
    )


def store(project: Project, shelf: Shelf, upload: Upload, replaces: str = "") -> Stored:
    """A file of the same name is replaced, unless it may be another supplier's."""
    with project.lock, aside(project, upload) as path:
        held = {name.casefold(): name for name in project.files(shelf)}
        namesake = held.get(f"{shelf}/{path.name}".casefold(), "")
        if namesake and not replaces and storage.fingerprint(project.folder / namesake) == storage.fingerprint(path):
            return Stored(namesake)
        _check(project, shelf, path, earlier := replaces or namesake * (shelf != "boms"))
        is_quote = shelf == "quotes" and earlier
        stem, replaces, remark = (
            _place_of_a_quote(project, path, earlier, bool(replaces)) if is_quote else _Place(path.stem, earlier)
        )
        held.pop(replaces.casefold(), "")
        stem = phrases.untaken(stem, lambda stem: f"{shelf}/{stem}{path.suffix}".casefold() in held, "{} ({})")
        file, undo = f"{shelf}/{stem}{path.suffix}", ""
        if replaces:
            undo = project.trash.put(
                project.folder / replaces, f"{Path(replaces).name}, before it was replaced", Path(file).name
            )
        if shelf == "catalogs":
            # Those that were put in the folder by hand keep their places too.
            for name in held.values():
                project.note("catalogs", name, after=name)
            project.note("catalogs", file, after=replaces)
        storage.write(project.folder / file, upload.content)
        if replaces:
            rename_in_options(project, replaces, file)
        return Stored(file, replaces, undo, _among_catalogs(project, file) if shelf == "catalogs" else remark)


def rename_in_options(project: Project, old: str, new: str) -> None:
    def renamed(option: SavedOption) -> Values:
        return with_files(option.values, lambda _, name: new if name == old else name)

    list(change_options(project, renamed))


def restore(project: Project, key: str) -> Deleted:
    """A file that was replaced is used again wherever its successor is."""
    with project.lock:
        note = project.trash.restore(key)
        if note.successor:
            rename_in_options(project, f"{note.place}/{note.successor}", f"{note.place}/{note.name}")
    return note


def use_in_every_option(project: Project, quote: str) -> list[SavedOption]:
    def with_it(option: SavedOption) -> Values:
        prices = files_at(option.values, "prices")
        return option.values if quote in prices else option.values | {"prices": [*prices, quote]}

    return list(change_options(project, with_it))


def add_scenarios(project: Project, upload: Upload) -> list[SavedOption]:
    """An option for each, as the file has it. A file that it names stands for the project's file of that name."""
    with aside(project, upload) as path:
        if is_saved_plan(path):
            raise InputError(f"{path}: is a saved plan, not a scenario. To extend it, upload it as a standing fabric")
        if len(drafts := read_drafts(path)) > MOST_SCENARIOS:
            raise InputError(f"{path}: holds {len(drafts):,} scenarios, and the page takes at most {MOST_SCENARIOS}")
        if problems := [problem for draft in drafts for problem in draft.problems]:
            raise InputError(problems)

    def own(shelf: Shelf, name: str) -> str:
        return (
            MATCHES if (name := storage.file_name(name)) in (MATCHES, *project.noted("matches")) else f"{shelf}/{name}"
        )

    return [add_option(project, with_files(draft.values, own)) for draft in drafts]
