"""``planner negotiate``."""

import time
from functools import partial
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
    from planner.cli.requesting import conclude, inputs_of, present, write_reports
    from planner.requests.negotiations import NegotiateRequest
    from planner.requests.running import Caller, Solving, run

    request = NegotiateRequest(inputs_of([scenario_file], given), Solving(*solve), targets)
    with common.progress() as report:
        outcome = run(request, Caller(progress=report, started=started, wants_reports=True))
        files = write_reports("negotiation", outcome, out)
    from planner.reporting.terminal.negotiations import show_negotiation

    present(outcome.result.to_json, partial(show_negotiation, outcome.result), files, as_json)
    conclude(outcome)
