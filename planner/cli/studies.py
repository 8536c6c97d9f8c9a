"""``planner sweep``, ``planner frontier`` and ``planner sensitivity``."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from planner import phrases
from planner.cli import common
from planner.cli.flags import Out, ScenarioFile, ScenarioFlags, SolveFlags, WorkerFlags, with_shared_flags
from planner.errors import InputError, OutOfTimeError

if TYPE_CHECKING:
    from planner.reporting.content.listing import Study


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


def _deliver(study: "Study", folder: Path) -> None:
    from planner.reporting.output import write_files
    from planner.reporting.study_files import study_files
    from planner.reporting.terminal.plans import show_study

    # Shown first, so that a folder that cannot be written does not lose a long run.
    show_study(study, common.console())
    write_files(files := study_files(study, folder))
    common.show_written(files)


@with_shared_flags
def sweep(
    vary: Annotated[
        list[str],
        typer.Option(metavar="KEY=A,B,C", help="A scenario key and its values; use ; if they hold commas. Repeatable."),
    ],
    scenario_file: ScenarioFile = None,
    *,
    given: ScenarioFlags,
    solve: SolveFlags,
    where: WorkerFlags,
    out: Out = None,
) -> None:
    """Plan every point of a grid of scenario keys or prices."""
    from planner.cli.sources import read_scenario
    from planner.reporting.content.study import sweep_study
    from planner.studies import sweep as studies
    from planner.studies.journal import Journal

    grid = _grid(vary)
    if "cluster.gpus" in grid and not (given.gpus or scenario_file):
        # Every point sets its own count, so the base needs only a name.
        given = given._replace(gpus="1", settings=["name=Cluster sizes", *(given.settings or ())])
    scenario, catalog = read_scenario(scenario_file, given)
    folder = common.report_folder(out, scenario.name, "sweep")
    journal = Journal(folder / "unfinished-sweep.txt")
    if journal.points:
        typer.echo(f"Resuming: an earlier run finished {phrases.count(len(journal.points), 'point')}.", err=True)
    try:
        with common.running(catalog, solve, where, journal) as runner:
            found = studies.sweep(scenario, grid, runner)
    except KeyboardInterrupt:
        typer.echo("Interrupted. Run the same command again to go on from here.", err=True)
        raise
    _deliver(sweep_study(found), folder)
    if all(point.status != "failed" for _, point in found.points):
        journal.discard()


@with_shared_flags
def frontier(
    scenario_file: ScenarioFile = None,
    *,
    given: ScenarioFlags,
    points: Annotated[int, typer.Option(min=2, max=1000, metavar="N", help="How many power budgets to try.")] = 12,
    solve: SolveFlags,
    where: WorkerFlags,
    out: Out = None,
) -> None:
    """Trade cost against network power, from the cheapest plan to the least power."""
    from planner.cli.sources import read_scenario
    from planner.reporting.content.study import frontier_study
    from planner.studies import frontier as studies

    scenario, catalog = read_scenario(scenario_file, given)
    with common.running(catalog, solve, where) as runner:
        found = studies.frontier(scenario, points, runner)
    if not found.points:
        if found.missed[0].status != "infeasible":
            raise OutOfTimeError(found.missed[0].note)
        typer.echo(f"Infeasible: {found.missed[0].note}")
        raise typer.Exit(common.ExitCode.INFEASIBLE)
    _deliver(frontier_study(found), common.report_folder(out, scenario.name, "frontier"))


@with_shared_flags
def sensitivity(
    scenario_file: ScenarioFile = None,
    *,
    given: ScenarioFlags,
    solve: SolveFlags,
    where: WorkerFlags,
    out: Out = None,
) -> None:
    """Find the break-even prices, and which assumptions flip the choice."""
    from planner.cli.sources import read_scenario
    from planner.reporting.content.study import sensitivity_study
    from planner.reporting.terminal.plans import show_plan
    from planner.studies import sensitivity as studies

    scenario, catalog = read_scenario(scenario_file, given)
    with common.running(catalog, solve, where) as runner:
        found = studies.sensitivity(scenario, runner)
    if found.plan.status == "infeasible":
        show_plan(found.plan, common.console())
        raise typer.Exit(common.ExitCode.INFEASIBLE)
    _deliver(sensitivity_study(found), common.report_folder(out, scenario.name, "sensitivity"))
