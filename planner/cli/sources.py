"""The scenarios, saved plans and catalog that a command is given, with all their problems at once."""

from collections.abc import Iterable
from pathlib import Path

from planner.cli.common import assignment
from planner.cli.flags import ScenarioFlags
from planner.errors import InputError, noting
from planner.inputs.catalog.tables import Catalog, load_catalog
from planner.inputs.scenario.defaults import named
from planner.inputs.scenario.file import Draft, typed_value
from planner.inputs.scenario.schema import Scenario, file_names
from planner.inputs.scenario.sheet import read_drafts
from planner.results.plan import Plan, is_saved_plan


def _overridden(draft: Draft, given: ScenarioFlags) -> Draft:
    flags = {
        "--gpus": ("cluster.gpus", given.gpus),
        "--system": ("cluster.system", given.system),
        "--bandwidth": ("cluster.bandwidth_per_gpu", given.bandwidth),
        "--power-budget": ("limits.network_power", given.power_budget),
    }
    for flag, (key, value) in flags.items():
        if value is not None:
            draft.set(key, value, flag)
    for key, value in (assignment(text, "--set") for text in given.settings or ()):
        draft.set(key, typed_value(value, f"--set {key}"), "--set")
    if given.prices:
        draft.values["prices"] = file_names(draft.values.get("prices", []))
        draft.add_prices([str(file) for file in given.prices], Path(), "--prices")
    return draft


def read_sources(files: list[Path], given: ScenarioFlags) -> tuple[list[Scenario | Plan], Catalog]:
    problems: list[str] = []
    sources: list[Scenario | Plan] = []
    catalog = None
    with noting(problems):
        catalog = load_catalog(*given.catalogs or ())
    named_files: list[Path | None] = [*files] or [None]
    for file in named_files:
        with noting(problems):
            if file and (saved := _in_folder(file)).suffix.lower() == ".json" and is_saved_plan(saved):
                if any(given._replace(catalogs=None)):
                    raise InputError(f"{file}: is a saved plan, which --set and the other scenario flags cannot change")
                from planner.verifier import load_verified

                sources.append(load_verified(saved))
                continue
            for draft in read_drafts(file) if file else [Draft("--gpus, or a scenario file")]:
                with noting(problems):
                    sources.append(named(_overridden(draft, given).validate(catalog)))
    if problems or catalog is None:
        raise InputError(dict.fromkeys(problems))
    return sources, catalog


def read_scenario(file: Path | None, given: ScenarioFlags) -> tuple[Scenario, Catalog]:
    (first, *others), catalog = read_sources([file] if file else [], given)
    if others:
        raise InputError(f"{file}: holds {len(others) + 1} scenarios; 'planner compare' takes them all")
    if not isinstance(first, Scenario):
        raise InputError(f"{file}: is a saved plan, not a scenario; 'planner export' and 'planner compare' read it")
    return first, catalog


def input_files(files: Iterable[Path | None], given: ScenarioFlags, sources: Iterable[Scenario | Plan]) -> list[Path]:
    """All that was read for these sources."""
    quotes = (Path(name) for source in sources if isinstance(source, Scenario) for name in source.prices)
    return [*(_in_folder(file) for file in files if file), *quotes, *(given.catalogs or ())]


def _in_folder(path: Path) -> Path:
    """A folder stands for the plan that was saved in it."""
    return path / "plan.json" if path.is_dir() and (path / "plan.json").exists() else path
