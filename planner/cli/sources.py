"""The scenarios, saved plans and catalog that a command is given, with all their problems at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from planner.cli.common import assignment
from planner.errors import InputError
from planner.inputs.catalog import Catalog, load_catalog
from planner.inputs.defaults import named
from planner.inputs.scenario import Scenario, file_names
from planner.inputs.scenario_file import Draft, read_draft, typed_value
from planner.inputs.scenario_sheet import SHEET_SUFFIXES, read_scenario_sheet
from planner.results.plan import is_saved_plan

if TYPE_CHECKING:
    from planner.results.plan import Plan


class Overrides(NamedTuple):
    settings: list[str] | None = None
    gpus: str | None = None
    system: str | None = None
    bandwidth: str | None = None
    power_budget: str | None = None
    prices: list[Path] | None = None

    def apply(self, draft: Draft) -> Draft:
        flags = {
            "--gpus": ("cluster.gpus", self.gpus),
            "--system": ("cluster.system", self.system),
            "--bandwidth": ("cluster.bandwidth_per_gpu", self.bandwidth),
            "--power-budget": ("limits.network_power", self.power_budget),
        }
        for flag, (key, value) in flags.items():
            if value is not None:
                draft.set(key, value, flag)
        for key, value in (assignment(text, "--set") for text in self.settings or ()):
            draft.set(key, typed_value(value, f"--set {key}"), "--set")
        if self.prices:
            draft.values["prices"] = file_names(draft.values.get("prices", []))
            draft.add_prices([str(file) for file in self.prices], Path(), "--prices")
        return draft


@contextmanager
def _noting(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        problems += error.problems


def read_sources(
    files: list[Path], catalogs: list[Path] | None, overrides: Overrides
) -> tuple[list["Scenario | Plan"], Catalog]:
    problems: list[str] = []
    sources: list[Scenario | Plan] = []
    catalog = None
    with _noting(problems):
        catalog = load_catalog(*catalogs or ())
    given: list[Path | None] = [*files] or [None]
    for file in given:
        with _noting(problems):
            if file and (saved := _saved_plan(file)):
                if any(overrides):
                    raise InputError(f"{file}: is a saved plan, which --set and the other scenario flags cannot change")
                sources.append(_verified(saved))
                continue
            for draft in _drafts(file):
                with _noting(problems):
                    sources.append(named(overrides.apply(draft).validate(catalog)))
    if problems or catalog is None:
        raise InputError(dict.fromkeys(problems))
    return sources, catalog


def read_scenario(file: Path | None, catalogs: list[Path] | None, overrides: Overrides) -> tuple[Scenario, Catalog]:
    (first, *others), catalog = read_sources([file] if file else [], catalogs, overrides)
    if others:
        raise InputError(f"{file}: holds {len(others) + 1} scenarios; 'planner compare' takes them all")
    if not isinstance(first, Scenario):
        raise InputError(f"{file}: is a saved plan, not a scenario; 'planner export' and 'planner compare' read it")
    return first, catalog


def _saved_plan(path: Path) -> Path | None:
    file = path / "plan.json" if path.is_dir() and (path / "plan.json").exists() else path
    return file if file.suffix.lower() == ".json" and is_saved_plan(file) else None


def _verified(file: Path) -> "Plan":
    from planner.results.verifier import load_verified

    return load_verified(file)


def _drafts(file: Path | None) -> list[Draft]:
    if file is None:
        return [Draft("--gpus, or a scenario file")]
    return read_scenario_sheet(file) if file.suffix.lower() in SHEET_SUFFIXES else [read_draft(file)]
