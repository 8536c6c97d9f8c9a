"""A project's options. Each is a scenario file, kept as it was typed, whether or not it is valid yet."""

import copy
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from planner import phrases
from planner.errors import InputError
from planner.inputs.catalog.tables import Catalog
from planner.inputs.fields import Place
from planner.inputs.scenario.defaults import named, resolve
from planner.inputs.scenario.file import KEYS, Draft, read_draft, spelt_out
from planner.inputs.scenario.schema import SCENARIO_FORMAT, Scenario
from planner.key_names import title
from planner.workspace import storage
from planner.workspace.project import MATCHES, Project, Shelf, without_folder

Values = dict[str, Any]
_ORIGINALS = "originals"
# The keys that name files, and where a project keeps those.
_SITE_FLOORS = "sites.floor"
FILE_KEYS: dict[str, Shelf] = {
    "prices": "quotes",
    "site.floor": "halls",
    _SITE_FLOORS: "halls",
    "standing.files": "standing",
    "baseline": "standing",
}


class ConflictError(Exception):
    """The option was saved by someone else since it was opened."""


def may_name_files(key: str) -> bool:
    return any(f"{own}.".startswith(f"{key}.") or key.startswith(f"{own}.") for own in FILE_KEYS)


def sweepable_settings() -> dict[str, str]:
    """The title of each key that a sweep in the page may vary."""
    return {
        key: title(key) for key in KEYS if not may_name_files(key) and key not in ("format", "name", "site.positions")
    }


def value_at(values: Mapping[str, Any], key: str) -> Any:
    found: Any = values
    for step in key.split("."):
        found = found.get(step) if isinstance(found, dict) else None
    return found


def _sites_with_a_floor(values: Values) -> list[Values]:
    sites = values.get("sites")
    listed = sites if isinstance(sites, list) else []
    return [site for site in listed if isinstance(site, dict) and isinstance(site.get("floor"), str)]


def files_at(values: Values, key: str) -> list[str]:
    if key == _SITE_FLOORS:
        return [site["floor"] for site in _sites_with_a_floor(values)]
    given = value_at(values, key)
    return [name for name in (given if isinstance(given, list) else [given]) if isinstance(name, str)]


def with_files(values: Values, rename: Callable[[Shelf, str], str | None]) -> Values:
    """With another name for each file, or none."""
    draft = Draft(values=copy.deepcopy(values))
    for key, shelf in FILE_KEYS.items():
        if (given := value_at(values, key)) is not None and files_at(values, key) == (
            given if isinstance(given, list) else [given]
        ):
            names = list(dict.fromkeys(filter(None, (rename(shelf, name) for name in files_at(values, key)))))
            draft.set(key, (names if isinstance(given, list) else "".join(names)) or None, "")
    for site in _sites_with_a_floor(draft.values):
        if name := rename(FILE_KEYS[_SITE_FLOORS], site.pop("floor")):
            site["floor"] = name
    return draft.values


def flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, dict) and value else {prefix + key: value}
    return flat


def differing_keys(one: Values, other: Values) -> list[str]:
    first, second = (flattened({key: value for key, value in each.items() if value != {}}) for each in (one, other))
    return [key for key in first | second if first.get(key) != second.get(key)]


def text_of(values: Values) -> str:
    return yaml.safe_dump({"format": SCENARIO_FORMAT} | values, sort_keys=False, allow_unicode=True, width=1000)


def values_in(path: Path) -> Values:
    draft = read_draft(path)
    if draft.problems:
        raise InputError(draft.problems)
    values = with_files(draft.values, lambda _, name: without_folder(path.parent, name))
    return spelt_out({key: value for key, value in values.items() if (key, value) != ("format", str(SCENARIO_FORMAT))})


@dataclass
class SavedOption:
    project: Project
    path: Path

    @classmethod
    def unsaved(cls, project: Project, values: Values) -> "SavedOption":
        """An option that has no file, so that its values can be checked before they are saved."""
        option = cls(project, project.folder / "unsaved.yaml")
        vars(option)["values"] = values
        return option

    @property
    def id(self) -> str:
        return self.path.stem

    @property
    def revision(self) -> str:
        return storage.fingerprint(self.path)

    @cached_property
    def values(self) -> Values:
        """Raises ``InputError`` if the file was damaged outside the page."""
        with self.project.in_its_own_words():
            return values_in(self.path)

    @property
    def name(self) -> str:
        with suppress(InputError):
            return str(self.values.get("name") or self.id)
        return self.id

    @property
    def files(self) -> list[str]:
        with suppress(InputError):
            return [name for key in FILE_KEYS for name in files_at(self.values, key)]
        return []

    @property
    def lacks_the_matches(self) -> bool:
        """Whether it has quotes, and was saved before the project's first match."""
        has_quotes = any(name.startswith("quotes/") for name in self.files)
        return has_quotes and MATCHES not in self.files and self.project.holds(MATCHES)

    @property
    def original(self) -> Path | None:
        """The file that it was uploaded as, with its comments."""
        return next(iter(storage.listed(self.project.folder / _ORIGINALS / self.id)), None)

    def keep_original(self, name: str, content: bytes) -> None:
        storage.write(self.project.folder / _ORIGINALS / self.id / name, content)

    def save(self, values: Values, opened: str | None = None) -> None:
        """``opened`` is the revision that the values were made from."""
        with self.project.lock:
            if opened is not None and opened != self.revision:
                raise ConflictError
            quotes = [name for name in files_at(values, "prices") if name != MATCHES]
            # The buyer's matches go with any quote.
            has_matches = self.project.holds(MATCHES) or MATCHES in files_at(values, "prices")
            prices = {"prices": [*quotes, *[MATCHES] * has_matches]} if quotes else {}
            kept = {key: value for key, value in values.items() if key != "prices" or not isinstance(value, list)}
            storage.write(self.path, text_of(kept | prices))
        vars(self).pop("values", None)

    def scenario(self, catalog: Catalog) -> Scenario:
        """Checked as far as can be without solving. Each problem starts with its key, if it has one."""
        lacking = [
            f"{key}: the project has no file '{name.rpartition('/')[2]}'; upload it, or take it off this option"
            for key in FILE_KEYS
            for name in files_at(self.values, key)
            if not self.project.holds(name)
        ]
        placed = with_files(
            self.values, lambda _, name: str(self.project.folder / name) if self.project.holds(name) else None
        )
        try:
            with self.project.in_its_own_words():
                scenario = named(Draft(_NOWHERE, placed, dict(_rows_in(placed))).validate(catalog))
                _refuse_other_files(scenario, self.project.folder)
                resolve(scenario.model_copy(update={"name": _NOWHERE}), catalog)
        except InputError as error:
            lacking += map(_key_first, error.problems)
        if lacking:
            raise InputError(lacking)
        return scenario

    def problems(self) -> list[str]:
        try:
            self.scenario(self.project.catalog())
        except InputError as error:
            return error.problems
        return []


_NOWHERE = "option"


def _rows_in(values: Values, place: Place = ()) -> Iterator[tuple[Place, str]]:
    """The place of each row of a list of sections, such as a phase, and what a problem calls it."""
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _rows_in(value, (*place, key))
        elif isinstance(value, list):
            yield from (((*place, key, at), f"row {at + 1}") for at, row in enumerate(value) if isinstance(row, dict))


def _key_first(problem: str) -> str:
    return re.sub(r"^(row \d+): ([\w.]+): ", r"\2: in \1, ", problem.removeprefix(f"{_NOWHERE}: "))


def _refuse_other_files(scenario: Scenario, folder: Path) -> None:
    """However a file spelt its keys."""
    values = scenario.model_dump(mode="json")
    if keys := [
        key for key in FILE_KEYS if not all(Path(name).is_relative_to(folder) for name in files_at(values, key) if name)
    ]:
        raise InputError(f"{key}: names a file outside the project" for key in keys)


def options_of(project: Project) -> list[SavedOption]:
    found = (SavedOption(project, path) for path in storage.listed(project.folder) if path.suffix == ".yaml")
    return sorted(found, key=lambda option: option.name.casefold())


def option_in(project: Project, key: str) -> SavedOption:
    return SavedOption(project, storage.entry(project.folder, f"{key}.yaml"))


def untaken_name(project: Project, name: str, own_id: str = "") -> str:
    """The name, with a number if another option has it."""
    taken = {option.name.casefold() for option in options_of(project) if option.id != own_id}
    return phrases.untaken(name, lambda name: name.casefold() in taken, "{} ({})")


def add_option(project: Project, values: Values) -> SavedOption:
    """Under a name that no other option has."""
    with project.lock:
        name = untaken_name(project, str(values.get("name") or "Option"))
        option = SavedOption(project, project.folder / f"{storage.new_id(name)}.yaml")
        option.save({"name": name} | {key: value for key, value in values.items() if key != "name"})
    return option


def change_options(project: Project, change: Callable[[SavedOption], Values]) -> Iterator[SavedOption]:
    """Gives those that are changed."""
    with project.lock:
        for option in options_of(project):
            with suppress(InputError):
                if (values := change(option)) != option.values:
                    option.save(values)
                    yield option
