"""``planner negotiate``."""

import time
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Annotated

import typer

from planner.cli import common
from planner.cli.flags import Out, ScenarioFile, ScenarioFlags, SolveFlags, with_shared_flags


@with_shared_flags
def negotiate(
    scenario_file: ScenarioFile = None,
    *,
    given: ScenarioFlags,
    solve: SolveFlags,
    out: Out = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON, and nothing else.")] = False,
    targets: Annotated[
        bool,
        typer.Option("--targets", help="Put target prices on the feedback sheets. They disclose the best offer."),
    ] = False,
) -> None:
    """Set the quotes side by side, with the price at which each losing offer would win."""
    started = time.monotonic()
    from planner.cli.sources import read_scenario

    scenario, catalog, inputs = read_scenario(scenario_file, given)

    from planner.cli.out_folder import report_folder, write_run
    from planner.negotiating.negotiation import make_negotiation
    from planner.planning.planning import solve_options_for

    # Importing the reports takes a while, which a second core spends on solving.
    meanwhile = partial(import_module, "planner.reporting.negotiation_files")
    with common.progress() as report:
        solve_options = replace(solve_options_for(*solve, since=started), progress=report, meanwhile=meanwhile)
        result = make_negotiation(scenario, catalog, solve_options)
        from planner.reporting.negotiation_files import negotiation_files

        folder = report_folder(out, result.name, "negotiation")
        files = {} if result.status == "infeasible" else negotiation_files(result, folder, targets)
        write_run("negotiation", files, folder, inputs)
    if as_json:
        typer.echo(result.to_json(), nl=False)
    else:
        from planner.reporting.terminal.negotiations import show_negotiation

        show_negotiation(result, common.console())
        common.show_written(files)
    if result.status == "infeasible":
        raise typer.Exit(common.ExitCode.INFEASIBLE)
