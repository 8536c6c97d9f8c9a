"""``planner size``."""

import time
from functools import partial
from typing import Annotated

import typer

from planner.cli import common
from planner.cli.flags import Out, ScenarioFile, ScenarioFlags, SolveFlags, system_ids, with_shared_flags
from planner.cli.plan import AsJson


@with_shared_flags
def size(
    scenario_file: ScenarioFile = None,
    *,
    site_power: Annotated[
        str | None, typer.Option(metavar="10MW", help="The power limit for nodes and networks, times PUE.")
    ] = None,
    budget: Annotated[
        str | None, typer.Option(metavar="400M", help="The budget for the GPU systems and all networks.")
    ] = None,
    given: ScenarioFlags,
    gpus: Annotated[str | None, typer.Option(hidden=True)] = None,
    system: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ID", help="GPU system. Repeat it to compare others with the first.", autocompletion=system_ids
        ),
    ] = None,
    solve: SolveFlags,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Find the largest cluster that a site's power, a budget or a hall allows, and write its plan.

    With --set standing=FILE, find how many more GPUs an existing fabric can take.
    """
    started = time.monotonic()
    from planner.cli.requesting import conclude, inputs_of, present, write_reports
    from planner.requests.plans import SizeRequest
    from planner.requests.running import Caller, Solving, run

    systems = system or []
    limits = {"--site-power": ("limits.site_power", site_power), "--budget": ("limits.cluster_capex", budget)}
    inputs = inputs_of([scenario_file], given._replace(gpus=gpus, system=systems[0] if systems else None), limits)
    with common.progress() as report:
        outcome = run(SizeRequest(inputs, Solving(*solve), systems[1:]), Caller(progress=report, started=started))
        report("Writing the reports")
        files = write_reports("plan", outcome, out)
    from planner.reporting.terminal.plans import show_plan

    present(outcome.result.to_json, partial(show_plan, outcome.result), files, as_json)
    conclude(outcome)
