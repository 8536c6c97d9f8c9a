"""``planner plan``."""

import time
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from planner.cli import common
from planner.cli.flags import Out, ScenarioFile, ScenarioFlags, SolveFlags, with_shared_flags
from planner.errors import InputError

if TYPE_CHECKING:
    from planner.results.plan import Plan

AsJson = Annotated[bool, typer.Option("--json", help="Print the plan as JSON, and nothing else.")]


@with_shared_flags
def plan(
    scenario_file: ScenarioFile = None,
    *,
    given: ScenarioFlags,
    solve: SolveFlags,
    out: Out = None,
    as_json: AsJson = False,
    write_model: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the MILP as .lp or .mps.")] = None,
) -> None:
    """Find the best design, and write its plan, BOM, workbook and page."""
    started = time.monotonic()
    from planner.cli.sources import read_scenario

    if write_model and write_model.suffix.lower() not in (".lp", ".mps"):
        raise InputError(f"--write-model: '{write_model}' must end in .lp or .mps")
    scenario, catalog, inputs = read_scenario(scenario_file, given)

    from planner.cli.out_folder import report_folder, write_run
    from planner.planning.planning import make_plan, solve_options_for

    # Importing the reports takes a while, which a second core spends on the alternatives.
    solve_options = replace(
        solve_options_for(*solve, since=started), meanwhile=partial(import_module, "planner.reporting.files")
    )
    with common.progress() as report:
        planned = make_plan(scenario, catalog, replace(solve_options, progress=report))
        result, files, folder = planned.plan, {}, report_folder(out, planned.plan.scenario.name)
        if result.status != "infeasible":
            report("Writing the reports")
            from planner.reporting.files import plan_files

            files = plan_files(result, folder)
            if write_model and planned.milp:
                files[write_model] = planned.milp.write
        write_run("plan", files, folder, inputs)
    present(result, files, as_json)


def present(result: "Plan", files: Collection[Path], as_json: bool) -> None:
    from planner.reporting.terminal.plans import show_plan

    if as_json:
        typer.echo(result.to_json(), nl=False)
    else:
        show_plan(result, common.console())
        common.show_written(files)
    if result.status == "infeasible":
        raise typer.Exit(common.ExitCode.INFEASIBLE)
