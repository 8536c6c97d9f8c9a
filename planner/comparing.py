"""``planner.compare``. It joins a study to the reports' wording, which do not import each other."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from planner.errors import InputError, OutOfTimeError
from planner.gaps import DEFAULT_GAP
from planner.inputs.catalog.tables import Catalog, load_catalog
from planner.inputs.scenario.defaults import named
from planner.inputs.scenario.file import load_scenario
from planner.inputs.scenario.schema import Scenario
from planner.optimise.problem import SolverName
from planner.planning.saved import load_verified
from planner.reporting.content.comparison import result_of
from planner.results.comparison_result import ComparisonResult
from planner.results.plan import Plan
from planner.storage.reading import is_saved_plan
from planner.studies import compare as studies
from planner.studies.runner import Runner

Source = Scenario | Plan | str | PathLike[str]


def compare(
    *options: Source | Iterable[Source] | Catalog | None,
    catalog: Catalog | None = None,
    by: str | None = None,
    break_even: bool = True,
    solver: SolverName = "auto",
    time_limit: float | None = None,
    gap: float = DEFAULT_GAP,
) -> ComparisonResult:
    """Sets scenarios and plans side by side, or splits one scenario ``by`` an aspect. It writes no file.

    The options may be several arguments or a list, and a path stands for its scenario or saved plan. The catalog may
    follow them, as it does in ``plan``. ``time_limit`` is for each solve.

    Raises ``InputError`` for bad input, and ``OutOfTimeError`` if the time limit leaves no option with a plan.
    """
    given = list(options)
    if given and (given[-1] is None or isinstance(given[-1], Catalog)):
        last = given.pop()
        if isinstance(last, Catalog):
            catalog = catalog or last
    sources = list(_sources(given))
    with Runner(catalog or load_catalog(), solver, time_limit, gap) as runner:
        if by is None:
            if len(sources) < 2:
                raise InputError("give two or more scenarios or plans, or one scenario with by=")
            comparison = studies.compare(sources, runner)
        elif len(sources) == 1 and isinstance(sources[0], Scenario):
            comparison = studies.compare_by(sources[0], str(by).lower(), runner, break_even)
        else:
            raise InputError("by: splits one scenario, so give neither several nor a plan")
    late = [point.note for point in runner.tried if point.failure == "out of time"]
    if late and not comparison.options:
        raise OutOfTimeError(late[0])
    return result_of(comparison)


def _sources(given: Iterable[object]) -> Iterator[Scenario | Plan]:
    for source in given:
        if isinstance(source, Plan):
            yield source
        elif isinstance(source, Scenario):
            yield named(source)
        elif isinstance(source, str | PathLike):
            path = Path(source)
            yield load_verified(path) if is_saved_plan(path) else named(load_scenario(path))
        elif isinstance(source, Iterable) and not isinstance(source, dict | bytes | Catalog):
            yield from _sources(source)
        else:
            raise InputError(f"an option must be a scenario, a plan or the path of one, not {type(source).__name__}")
