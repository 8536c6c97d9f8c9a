"""``planner plan``."""

import time
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from planner.cli import common
from planner.cli.flags import Out, ScenarioFile, ScenarioFlags, SolveFlags, with_shared_flags
from planner.errors import InputError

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
    from planner.cli.requesting import conclude, inputs_of, present
    from planner.requests.plans import PlanRequest
    from planner.requests.running import Caller, Solving, run

    if write_model and write_model.suffix.lower() not in (".lp", ".mps"):
        raise InputError(f"--write-model: '{write_model}' must end in .lp or .mps")
    request = PlanRequest(inputs_of([scenario_file], given), Solving(*solve))
    with common.progress() as report:
        outcome = run(request, Caller(progress=report, started=started, wants_reports=True))
        report("Writing the reports")
        from planner.cli.out_folder import report_folder, write_run

        folder = report_folder(out, *outcome.names)
        files = outcome.reports(folder)
        if write_model and outcome.milp:
            files[write_model] = outcome.milp.write
        write_run("plan", files, folder, outcome.inputs)
    from planner.reporting.terminal.plans import show_plan

    present(outcome.result.to_json, partial(show_plan, outcome.result), files, as_json)
    conclude(outcome)
