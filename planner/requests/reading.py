"""The scenarios, saved plans and catalog that a request is given, with all their problems at once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from planner.errors import InputError, advising, noting
from planner.inputs.catalog.tables import Catalog, load_catalog
from planner.inputs.scenario.defaults import named
from planner.inputs.scenario.file import Draft
from planner.inputs.scenario.schema import Scenario, file_names
from planner.inputs.scenario.sheet import read_drafts
from planner.planning.existing import with_saved_settings
from planner.results.plan import Plan
from planner.storage.reading import is_saved_plan

# A request's own changes to a scenario, after the overrides.
Amend = Callable[[Draft], None]
# A catalog that is loaded already, or the files to lay over the built-in one.
Catalogs = Catalog | Sequence[Path]


class Override(NamedTuple):
    """A value for a scenario key. ``place`` is the front end's name for where it was given, which errors repeat."""

    key: str
    value: object
    place: str


@dataclass(frozen=True)
class Inputs:
    """A path holds scenarios or a saved plan, and a folder stands for the plan in it. No source is a blank scenario."""

    sources: Sequence[Path | Scenario | Plan] = ()
    overrides: Sequence[Override] = ()
    # Quotes and files of matches, on top of each scenario's own.
    prices: Sequence[Path] = ()
    catalogs: Catalogs = ()
    # What errors call the blank scenario.
    blank_place: str = "scenario"


def plan_in(path: Path) -> Path:
    return path / "plan.json" if path.is_dir() and (path / "plan.json").exists() else path


def catalog_of(catalogs: Catalogs) -> Catalog:
    return catalogs if isinstance(catalogs, Catalog) else load_catalog(*catalogs)


def catalog_files(catalogs: Catalogs) -> Sequence[Path]:
    return () if isinstance(catalogs, Catalog) else catalogs


def read_sources(inputs: Inputs, amend: Amend | None = None) -> tuple[list[Scenario | Plan], Catalog, list[Path]]:
    """Also gives every file that the run reads."""
    given = [plan_in(source) if isinstance(source, Path) else source for source in inputs.sources]
    problems: list[str] = []
    sources: list[Scenario | Plan] = []
    catalog = None
    with noting(problems):
        catalog = catalog_of(inputs.catalogs)
    for source in given or (None,):
        with noting(problems):
            if isinstance(source, Plan) or (isinstance(source, Path) and is_saved_plan(source)):
                sources.append(_saved_plan(source, inputs))
            elif isinstance(source, Scenario):
                sources.append(with_saved_settings(_changed(source, inputs, amend)))
            else:
                for draft in read_drafts(source) if source else [Draft(inputs.blank_place)]:
                    with noting(problems):
                        scenario = _overridden(draft, inputs, amend).validate(catalog)
                        sources.append(named(with_saved_settings(scenario)))
    if problems or catalog is None:
        raise InputError(dict.fromkeys(problems))
    files = [source for source in given if isinstance(source, Path)]
    files += (Path(name) for source in sources if isinstance(source, Scenario) for name in _files_named_by(source))
    return sources, catalog, [*files, *catalog_files(inputs.catalogs)]


def read_scenario(inputs: Inputs, amend: Amend | None = None) -> tuple[Scenario, Catalog, list[Path]]:
    (first, *others), catalog, files = read_sources(inputs, amend)
    place = files[0] if files else inputs.blank_place
    if others:
        raise InputError(
            advising("comparison", f"{place}: holds {len(others) + 1} scenarios, and only a comparison takes several")
        )
    if not isinstance(first, Scenario):
        raise InputError(
            f"{place}: is a saved plan, not a scenario; it can be exported, compared, or given as a baseline"
        )
    return first, catalog, files


def _saved_plan(source: Plan | Path, inputs: Inputs) -> Plan:
    from planner.planning.saved import load_verified

    if inputs.overrides or inputs.prices:
        place = source if isinstance(source, Path) else source.scenario.name
        raise InputError(f"{place}: is a saved plan, which other settings and quotes cannot change")
    return load_verified(source) if isinstance(source, Path) else source


def _changed(scenario: Scenario, inputs: Inputs, amend: Amend | None) -> Scenario:
    if not (inputs.overrides or inputs.prices or amend):
        return scenario
    # A key that is not given may come from a saved plan.
    draft = Draft(scenario.name or "scenario", scenario.model_dump(mode="json", exclude_none=True, exclude_unset=True))
    return _overridden(draft, inputs, amend).validate()


def _overridden(draft: Draft, inputs: Inputs, amend: Amend | None) -> Draft:
    for override in inputs.overrides:
        draft.set(*override)
    if inputs.prices:
        own = draft.values["prices"] = file_names(draft.values.get("prices", []))
        if isinstance(own, list):
            draft.add_prices([str(file) for file in inputs.prices if file.as_posix() not in own], Path())
    if amend:
        amend(draft)
    return draft


def _files_named_by(scenario: Scenario) -> Iterator[str]:
    yield from scenario.prices
    yield from (room.floor for room in scenario.rooms.values() if room.floor)
    yield from scenario.standing.files
    if scenario.baseline:
        yield scenario.baseline
