"""``planner diff``."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from planner.cli.flags import Out


def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD_PLAN", help="The earlier plan.json.")],
    new: Annotated[Path, typer.Argument(metavar="NEW_PLAN", help="The later plan.json.")],
    out: Out = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the diff as JSON, and nothing else.")] = False,
) -> None:
    """Say what changed between two saved plans, and why: inputs, lines, capex and delivery."""
    from planner.cli.requesting import present
    from planner.requests.diffs import DiffRequest
    from planner.requests.running import run

    outcome = run(DiffRequest(old, new))

    from planner.cli.out_folder import report_folder, write_single_files
    from planner.reporting.terminal.diffs import show_diff

    written = write_single_files(outcome.reports(report_folder(out, *outcome.names)), outcome.inputs)
    present(outcome.result.to_json, partial(show_diff, outcome.result), written, as_json)
