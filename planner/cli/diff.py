"""``planner diff``."""

from pathlib import Path
from typing import Annotated

import typer

import planner
from planner.cli import common
from planner.cli.flags import Out


def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD_PLAN", help="The earlier plan.json.")],
    new: Annotated[Path, typer.Argument(metavar="NEW_PLAN", help="The later plan.json.")],
    out: Out = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the diff as JSON, and nothing else.")] = False,
) -> None:
    """Say what changed between two saved plans, and why: inputs, lines, capex and delivery."""
    result = planner.diff(old, new)

    from planner.cli.out_folder import report_folder, write_single_files
    from planner.reporting.diff_files import diff_files
    from planner.reporting.terminal.diffs import show_diff

    written = write_single_files(diff_files(result, report_folder(out, "diff", result.new_name)), [old, new])
    if as_json:
        typer.echo(result.to_json(), nl=False)
    else:
        show_diff(result, common.console())
        common.show_written(written)
