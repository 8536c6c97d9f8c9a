"""The scenarios, saved plans and catalog that a command is given, with all their problems at once."""

from collections.abc import Callable
from pathlib import Path

from planner.cli.flags import ScenarioFlags
from planner.errors import InputError, noting
from planner.inputs.catalog.tables import Catalog, load_catalog
from planner.inputs.scenario.defaults import named
from planner.inputs.scenario.file import Draft, assignment, typed_value
from planner.inputs.scenario.schema import Scenario, file_names
from planner.inputs.scenario.sheet import read_drafts
from planner.results.plan import Plan
from planner.storage.reading import is_saved_plan

# A command's own changes to a scenario, after those of the shared flags.
Amend = Callable[[Draft], Draft]


def _plan_in(path: Path) -> Path:
    return path / "plan.json" if path.is_dir() and (path / "plan.json").exists() else path


def _overridden(draft: Draft, given: ScenarioFlags) -> Draft:
    flags = {
        "--gpus": ("cluster.gpus", given.gpus),
        "--system": ("cluster.system", given.system),
        "--bandwidth": ("cluster.bandwidth_per_gpu", given.bandwidth),
        "--power-budget": ("limits.network_power", given.power_budget),
        "--baseline": ("baseline", given.baseline and str(_plan_in(given.baseline))),
    }
    for flag, (key, value) in flags.items():
        if value is not None:
            draft.set(key, value, flag)
    for key, value in (assignment(text, "--set") for text in given.settings or ()):
        draft.set(key, typed_value(value, f"--set {key}"), "--set")
    if files := [*(given.prices or ()), *filter(None, [given.matches])]:
        draft.values["prices"] = file_names(draft.values.get("prices", []))
        draft.add_prices([str(file) for file in files], Path(), "--prices")
    return draft


def read_sources(
    files: list[Path], given: ScenarioFlags, amend: Amend = lambda draft: draft
) -> tuple[list[Scenario | Plan], Catalog, list[Path]]:
    """Also gives every file that the run reads. A folder stands for the plan that was saved in it."""
    files = list(map(_plan_in, files))
    problems: list[str] = []
    sources: list[Scenario | Plan] = []
    catalog = None
    with noting(problems):
        catalog = load_catalog(*given.catalogs or ())
    for file in files or (None,):
        with noting(problems):
            if file and is_saved_plan(file):
                if any(given._replace(catalogs=None)):
                    raise InputError(f"{file}: is a saved plan, which --set and the other scenario flags cannot change")
                from planner.planning.saved import load_verified

                sources.append(load_verified(file))
                continue
            for draft in read_drafts(file) if file else [Draft("--gpus, or a scenario file")]:
                with noting(problems):
                    sources.append(named(amend(_overridden(draft, given)).validate(catalog)))
    if problems or catalog is None:
        raise InputError(dict.fromkeys(problems))
    quotes = (Path(name) for source in sources if isinstance(source, Scenario) for name in source.prices)
    rooms = (room for source in sources if isinstance(source, Scenario) for room in source.rooms.values())
    floors = (Path(room.floor) for room in rooms if room.floor)
    dumps = (Path(name) for source in sources if isinstance(source, Scenario) for name in source.standing.files)
    baselines = (Path(source.baseline) for source in sources if isinstance(source, Scenario) and source.baseline)
    return sources, catalog, [*files, *quotes, *floors, *dumps, *baselines, *(given.catalogs or ())]


def read_scenario(
    file: Path | None, given: ScenarioFlags, amend: Amend = lambda draft: draft
) -> tuple[Scenario, Catalog, list[Path]]:
    (first, *others), catalog, inputs = read_sources([file] if file else [], given, amend)
    if others:
        raise InputError(f"{file}: holds {len(others) + 1} scenarios; 'planner compare' takes them all")
    if not isinstance(first, Scenario):
        raise InputError(f"{file}: is a saved plan, not a scenario; 'planner export' and 'planner compare' read it")
    return first, catalog, inputs
