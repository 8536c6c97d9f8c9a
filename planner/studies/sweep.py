"""One scenario over a grid of values."""

import math
from collections.abc import Mapping, Sequence
from itertools import product

from planner.errors import InputError, about
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.schema import Scenario
from planner.results.points import Point, Sweep
from planner.studies.jobs import failed
from planner.studies.runner import Runner

MOST_POINTS = 10_000
# What errors call the place of a value of the grid.
_VARIED = "the sweep"


def sweep(scenario: Scenario, grid: Mapping[str, Sequence[str]], runner: Runner) -> Sweep:
    if (size := math.prod(map(len, grid.values()))) > MOST_POINTS:
        raise InputError(about("vary", f"the grid has {size:,} points, and the most is {MOST_POINTS:,}"))
    runner.quotes(scenario)  # a bad quote is one error, not a failure at every point
    settings = [values[::-1] for values in product(*reversed(list(grid.values())))]
    scenarios: dict[tuple[str, ...], Scenario] = {}
    errors: dict[tuple[str, ...], InputError] = {}
    for values in settings:
        changes = {key: value or None for key, value in zip(grid, values, strict=True)}
        try:
            runner.quotes(varied := changed(scenario, changes, runner.catalog, _VARIED))
            scenarios[values] = varied
        except InputError as error:
            errors[values] = error
    if not scenarios:
        raise InputError(dict.fromkeys(problem for error in errors.values() for problem in error.problems))
    points: dict[tuple[str, ...], Point] = {values: failed(error) for values, error in errors.items()}
    runner.tried += points.values()
    points |= zip(scenarios, runner.points(list(scenarios.values()), "Sweeping"), strict=True)
    return Sweep(scenario, list(grid), [(values, points[values]) for values in settings])
