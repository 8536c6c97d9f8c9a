"""One purchase: a folder of the same plain files that the commands take."""

import datetime as dt
import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal, get_args

from filelock import FileLock

from planner.errors import InputError
from planner.inputs.catalog.tables import Catalog, load_catalog
from planner.inputs.quotes.column_names import UnclearColumnsError
from planner.workspace import storage
from planner.workspace.trash import Trash

WORKSPACE_FORMAT = 1
MANIFEST, MATCHES = "project.json", "matches.csv"
Shelf = Literal["quotes", "catalogs", "halls", "standing", "boms"]
# Lists of file names in the manifest: catalogs as they are laid, and the uploads that went into the matches.
Noted = Literal["catalogs", "matches"]
SHELVES: tuple[Shelf, ...] = get_args(Shelf)


class Project:
    def __init__(self, folder: Path) -> None:
        self.folder, self.id, self.trash = folder, folder.name, Trash(folder)

    @cached_property
    def lock(self) -> FileLock:
        """Held while files are read in order to be changed or copied."""
        return FileLock(self.folder / ".lock")

    @property
    def _manifest(self) -> dict[str, Any]:
        try:
            stated = json.loads((self.folder / MANIFEST).read_bytes())
        except (OSError, ValueError, RecursionError):
            return {}
        return stated if isinstance(stated, dict) else {}

    @property
    def name(self) -> str:
        return str(self._manifest.get("name") or self.id)

    @property
    def changed(self) -> dt.datetime:
        """When any of its options, documents or results last changed."""
        times = (entry.stat().st_mtime for entry in storage.listed(self.folder))
        return dt.datetime.fromtimestamp(max(times)).astimezone()

    def state(self, **keys: object) -> None:
        """Writes keys of the manifest."""
        manifest = {"format": WORKSPACE_FORMAT} | self._manifest | keys
        storage.write(self.folder / MANIFEST, json.dumps(manifest, indent=2, ensure_ascii=False) + "\n")

    def rename(self, name: str) -> None:
        self.state(name=name.strip() or "Purchase")

    def listed(self, key: str) -> list[object]:
        """A list in the manifest."""
        return entries if isinstance(entries := self._manifest.get(key), list) else []

    def noted(self, key: Noted) -> list[str]:
        return list(map(str, self.listed(key)))

    def note(self, key: Noted, name: str, after: str = "") -> None:
        """Last, unless it is to follow another name."""
        names = [each for each in self.noted(key) if each != name or name == after]
        if name not in names:
            names.insert(names.index(after) + 1 if after in names else len(names), name)
        self.state(**{key: names})

    def check_format(self, called: str) -> None:
        if (stated := self._manifest.get("format")) is None:
            raise InputError(f"{called}: its {MANIFEST} is damaged, and does not state its format")
        if str(stated) != str(WORKSPACE_FORMAT):
            raise InputError(
                f"{called}: has format {stated}, and this release reads {WORKSPACE_FORMAT}; upgrade fabric-planner"
            )

    def files(self, shelf: Shelf) -> list[str]:
        """As a scenario names them. Catalogs are in the order in which they are laid over each other."""
        order = {name: at for at, name in enumerate(self.noted("catalogs"))}
        names = (f"{shelf}/{each.name}" for each in storage.listed(self.folder / shelf) if each.is_file())
        return sorted(names, key=lambda name: order.get(name, len(order)))

    def file(self, shelf: Shelf, name: str) -> Path:
        return storage.entry(self.folder / shelf, name)

    def holds(self, named: str) -> bool:
        shelf = next((each for each in SHELVES if named.startswith(f"{each}/")), None)
        return (
            named in self.files(shelf)
            if shelf
            else named == MATCHES and any(each.name == named for each in storage.listed(self.folder))
        )

    def catalog(self) -> Catalog:
        paths = [self.folder / name for name in self.files("catalogs")]
        with self.in_its_own_words():
            return _catalog(tuple((path, storage.fingerprint(path)) for path in paths))

    @contextmanager
    def in_its_own_words(self) -> Iterator[None]:
        """Errors name files as the project does, and not by their place on this computer."""
        try:
            yield
        except InputError as error:
            raise without_folder_in(self.folder, error) from None


def without_folder(folder: Path, text: str) -> str:
    return text.replace(f"{folder.as_posix()}/", "").replace(str(folder / "_")[:-1], "")


def without_folder_in(folder: Path, error: InputError) -> InputError:
    problems = [without_folder(folder, problem) for problem in error.problems]
    if not isinstance(error, UnclearColumnsError):
        return InputError(problems)
    questions = (question._replace(place=without_folder(folder, question.place)) for question in error.questions)
    return UnclearColumnsError(problems, questions)


@lru_cache(maxsize=8)
def _catalog(files: tuple[tuple[Path, str], ...]) -> Catalog:
    return load_catalog(*(path for path, _ in files))
