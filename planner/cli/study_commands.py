"""``planner sweep``, ``planner frontier`` and ``planner sensitivity``."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from planner import phrases
from planner.cli import common
from planner.cli.flags import StudyFlags, with_shared_flags
from planner.errors import InputError, OutOfTimeError

if TYPE_CHECKING:
    from planner.inputs.scenario.schema import Scenario
    from planner.reporting.content.study import Study
    from planner.results.plan import Plan
    from planner.results.points import Point
    from planner.studies.runner import Runner


def _grid(assignments: list[str]) -> dict[str, list[str]]:
    grid: dict[str, list[str]] = {}
    for key, text in (common.assignment(each, "--vary") for each in assignments):
        if key in grid:
            raise InputError(f"--vary: {key} is given twice")
        if ";" not in text and re.search(r"(?<![\d.])\d{1,3},0\d\d(?![\d.])", text):
            raise InputError(
                f"--vary: commas separate the values of '{text}'; leave out thousands marks, or use ; between values"
            )
        grid[key] = list(dict.fromkeys(value.strip() for value in text.strip(",;").split(";" if ";" in text else ",")))
    return grid


def conclude(points: "list[Point]", has_plan: bool) -> None:
    """Ends with the code that the points call for. A fault counts even beside plans, as the answer is not whole."""
    notes = {point.failure: point.note for point in reversed(points)}
    if "fault" in notes:
        faults = sum(point.failure == "fault" for point in points)
        common.complain([f"{faults:,} of {phrases.count(len(points), 'point')} could not be solved: {notes['fault']}"])
        raise typer.Exit(common.ExitCode.FAULT)
    if has_plan:
        return
    if "out of time" in notes:
        raise OutOfTimeError(notes["out of time"])
    if "bad input" in notes:
        raise InputError(notes["bad input"])
    raise typer.Exit(common.ExitCode.INFEASIBLE)


def _conduct(stem: str, flags: StudyFlags, find: "Callable[[Scenario, Runner], Study | Plan | None]") -> None:
    """``find`` gives the study or, if there is none to give, perhaps the infeasible plan that it began with."""
    from planner.cli.out_folder import write_run
    from planner.cli.sources import input_files, read_scenario
    from planner.reporting.content.study import Study
    from planner.reporting.files import study_files
    from planner.reporting.terminal.plans import show_plan, show_study
    from planner.studies.journal import Journal

    scenario, catalog = read_scenario(flags.scenario_file, flags.given)
    folder, files = common.report_folder(flags.out, scenario.name, stem), {}
    journal = Journal(folder / f"unfinished-{stem}.txt")
    if journal.points:
        typer.echo(f"Resuming: an earlier run finished {phrases.count(len(journal.points), 'point')}.", err=True)
    try:
        with common.running(catalog, flags.solve, flags.where, journal) as runner:
            found = find(scenario, runner)
        # Shown first, so that a folder that cannot be written does not lose a long run.
        if isinstance(found, Study):
            show_study(found, common.console())
            files = {} if all(point.failure for point in runner.tried) else study_files(found, folder)
        elif found:
            show_plan(found, common.console())
        elif infeasible := [point for point in runner.tried if point.status == "infeasible"]:
            typer.echo(f"Infeasible: {infeasible[0].note}")
        write_run(files, folder, input_files([flags.scenario_file], flags.given, [scenario]))
        if files:
            common.show_written(files)
        if not any(point.failure for point in runner.tried):
            journal.discard()
        conclude(runner.tried, has_plan=bool(files) and any(point.design for point in runner.tried))
    finally:
        if journal.is_on_disk:
            typer.echo("The finished points are kept. Run the same command again to go on from here.", err=True)


@with_shared_flags
def sweep(
    vary: Annotated[
        list[str],
        typer.Option(metavar="KEY=A,B,C", help="A scenario key and its values; use ; if they hold commas. Repeatable."),
    ],
    flags: StudyFlags,
) -> None:
    """Plan every point of a grid of scenario keys or prices."""
    from planner.reporting.content.study import sweep_study
    from planner.studies.sweep import sweep

    grid, given = _grid(vary), flags.given
    if "cluster.gpus" in grid and not (given.gpus or flags.scenario_file):
        # Every point sets its own count, so the base needs only a name.
        given = given._replace(gpus="1", settings=["name=Cluster sizes", *(given.settings or ())])
    _conduct("sweep", flags._replace(given=given), lambda scenario, runner: sweep_study(sweep(scenario, grid, runner)))


@with_shared_flags
def frontier(
    flags: StudyFlags,
    points: Annotated[int, typer.Option(min=2, max=1000, metavar="N", help="How many power budgets to try.")] = 12,
) -> None:
    """Trade cost against network power, from the cheapest plan to the least power."""
    from planner.reporting.content.study import frontier_study
    from planner.studies.frontier import frontier

    def find(scenario: "Scenario", runner: "Runner") -> "Study | None":
        found = frontier(scenario, points, runner)
        return frontier_study(found) if found.points else None

    _conduct("frontier", flags, find)


@with_shared_flags
def sensitivity(flags: StudyFlags) -> None:
    """Find the break-even prices, and which assumptions flip the choice."""
    from planner.reporting.content.study import sensitivity_study
    from planner.studies.sensitivity import sensitivity

    def find(scenario: "Scenario", runner: "Runner") -> "Study | Plan":
        found = sensitivity(scenario, runner)
        return sensitivity_study(found) if found.swings else found.plan

    _conduct("sensitivity", flags, find)
