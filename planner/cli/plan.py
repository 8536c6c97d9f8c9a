"""``planner plan``."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from planner.cli import common
from planner.cli.flags import Out, ScenarioFile, ScenarioFlags, SolveFlags, with_shared_flags
from planner.errors import InputError


@with_shared_flags
def plan(
    scenario_file: ScenarioFile = None,
    *,
    given: ScenarioFlags,
    solve: SolveFlags,
    out: Out = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the plan as JSON, and nothing else.")] = False,
    write_model: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the MILP as .lp or .mps.")] = None,
) -> None:
    """Find the best design, and write its plan, BOM, workbook and page."""
    started = time.monotonic()
    from planner.cli.sources import read_scenario

    if write_model and write_model.suffix.lower() not in (".lp", ".mps"):
        raise InputError(f"--write-model: '{write_model}' must end in .lp or .mps")
    scenario, catalog, inputs = read_scenario(scenario_file, given)

    from planner.cli.out_folder import report_folder, write_run
    from planner.planning.planning import effort_for, make_plan
    from planner.reporting.files import plan_files
    from planner.reporting.terminal.plans import show_plan

    with common.progress() as report:
        planned = make_plan(scenario, catalog, replace(effort_for(*solve, started), progress=report))
        result, files, folder = planned.plan, {}, report_folder(out, planned.plan.scenario.name)
        if result.status != "infeasible":
            report("Writing the reports")
            files = plan_files(result, folder)
            if write_model and planned.milp:
                files[write_model] = planned.milp.write
        write_run(files, folder, inputs)
    if as_json:
        typer.echo(result.to_json(), nl=False)
    else:
        show_plan(result, common.console())
        common.show_written(files)
    if result.status == "infeasible":
        raise typer.Exit(common.ExitCode.INFEASIBLE)
