"""What a change would break. It is tried on a copy of the project's inputs, so that the user can be told first."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from planner.errors import InputError
from planner.planning.quoting import check_quotes, quotes_of
from planner.workspace import storage
from planner.workspace.matches import matches_of
from planner.workspace.options import SavedOption, options_of
from planner.workspace.project import MATCHES, SHELVES, Project
from planner.workspace.reading import WITH_LINES, read_lines

Result = TypeVar("Result")


class WouldBreakError(Exception):
    """A change was not made, because of its ``consequences``."""

    def __init__(self, consequences: list[str]) -> None:
        super().__init__("\n".join(consequences))
        self.consequences = consequences


class _Check(NamedTuple):
    """``run`` raises ``InputError`` if something does not work, and reads only the ``files`` and the catalogs."""

    failure: str
    files: list[str]
    run: Callable[[], object]

    def problem(self) -> str:
        try:
            self.run()
        except InputError as error:
            # A problem starts with the key of its setting, which only the form has a place for.
            return re.sub(r"^(prices|baseline|\w+\.(floor|files)): ", "", error.problems[0])
        return ""


def check_with_quotes(option: SavedOption) -> None:
    """Raises ``InputError`` if an option's settings or its quotes would stop a plan."""
    catalog = option.project.catalog()
    scenario = option.scenario(catalog)
    try:
        with option.project.in_its_own_words():
            check_quotes(scenario, quotes_of(scenario, catalog))
    except InputError as error:
        raise InputError(problem.removeprefix(f"{scenario.name}: ") for problem in error.problems) from None


def _checks(project: Project) -> dict[str, _Check]:
    checks = {}
    for shelf in WITH_LINES:
        for file in project.files(shelf):
            read = partial(read_lines, project, shelf, project.folder / file)
            checks[file] = _Check(f"{Path(file).name} could not be read", [file, MATCHES], read)
    for option in options_of(project):
        files = [option.path.name, *filter(project.holds, option.files)]
        checks[option.id] = _Check(f"{option.name} could not be planned", files, partial(check_with_quotes, option))
    return checks


def _fingerprints(project: Project, check: _Check) -> list[tuple[str, str]]:
    return [(file, storage.fingerprint(project.folder / file)) for file in (*check.files, *project.files("catalogs"))]


def _broken(before: Project, after: Project) -> Iterator[str]:
    if problem := _Check("", [], after.catalog).problem():
        if not _Check("", [], before.catalog).problem():
            yield f"The catalog could not be read, so nothing could be planned: {problem}"
        return
    earlier = _checks(before)
    for key, check in _checks(after).items():
        if key not in earlier or _fingerprints(after, check) == _fingerprints(before, earlier[key]):
            continue
        if (problem := check.problem()) and not earlier[key].problem():
            yield f"{check.failure}: {problem}"


def _matches_set_aside(before: Project, after: Project) -> Iterator[str]:
    if storage.fingerprint(before.folder / MATCHES) == storage.fingerprint(after.folder / MATCHES):
        return
    in_use = {match.key for match in matches_of(before) if not match.is_set_aside}
    for match in matches_of(after):
        if match.is_set_aside and match.key in in_use:
            yield f"Your match of {match.quoted_as} would be set aside, as the catalog would have no '{match.part}'"


def _copy_inputs(project: Project, folder: Path) -> Project:
    for entry in storage.listed(project.folder):
        if entry.is_file():
            shutil.copyfile(entry, folder / entry.name)
    for shelf in SHELVES:
        (folder / shelf).mkdir()
        for file in project.files(shelf):
            shutil.copyfile(project.folder / file, folder / file)
    return Project(folder)


def carefully(
    project: Project, change: Callable[[Project], Result], is_confirmed: bool = False, restores: str = ""
) -> Result:
    """Makes a change, unless it breaks what works now and is not confirmed. It may restore one key of the trash."""
    with project.lock:
        if not is_confirmed:
            with tempfile.TemporaryDirectory(prefix=".", dir=project.folder) as folder:
                trial = _copy_inputs(project, Path(folder))
                if restores:
                    project.trash.copy_to(trial.trash, restores)
                change(trial)
                if consequences := [*_matches_set_aside(project, trial), *_broken(project, trial)]:
                    raise WouldBreakError(consequences)
        return change(project)
