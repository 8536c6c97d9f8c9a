"""``planner export``."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from planner.cli import common
from planner.errors import InputError


class Format(StrEnum):
    links = "links"


def export(
    plan_file: Annotated[Path, typer.Argument(metavar="PLAN_JSON", help="A saved plan.json.")],
    export_format: Annotated[Format, typer.Option("--format", case_sensitive=False, help="What to write.")],
    out: Annotated[Path, typer.Option(metavar="PATH", help="The file to write.")],
) -> None:
    """Write a saved plan in another form."""
    from planner.reporting.output import write_csv, write_files
    from planner.reporting.tables import link_table
    from planner.results.plan import solved
    from planner.results.verifier import load_verified

    plan = load_verified(plan_file)
    solved(plan)
    if out.resolve() == plan_file.resolve():
        raise InputError(f"--out: {out} is the plan itself")
    write_files({out: lambda path: write_csv(link_table(plan), path)})
    common.show_written([out])
