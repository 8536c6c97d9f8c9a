"""``planner export``."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from planner.cli import common
from planner.errors import InputError


class Format(StrEnum):
    links = "links"
    rfq = "rfq"


def export(
    plan_file: Annotated[Path, typer.Argument(metavar="PLAN_JSON", help="A saved plan.json.")],
    export_format: Annotated[Format, typer.Option("--format", case_sensitive=False, help="What to write.")],
    out: Annotated[Path, typer.Option(metavar="PATH", help="The file to write.")],
    rivals: Annotated[bool, typer.Option("--rivals", help="In an RFQ, ask for the rival designs' parts too.")] = False,
) -> None:
    """Write a saved plan in another form."""
    from planner.reporting.excel.rfq import write_rfq
    from planner.reporting.output import Writer, write_csv, write_files
    from planner.results.inventory import link_table
    from planner.results.plan import solved
    from planner.results.verifier import load_verified

    if rivals and export_format != Format.rfq:
        raise InputError("--rivals: goes only with --format rfq")
    if export_format == Format.rfq and out.suffix.lower() != ".xlsx":
        raise InputError(f"--out: an RFQ is a workbook, so end {out} with .xlsx")
    plan = load_verified(plan_file)
    solved(plan)
    if out.resolve() == plan_file.resolve():
        raise InputError(f"--out: {out} is the plan itself")
    writers: dict[Format, Writer] = {
        Format.links: lambda path: write_csv(link_table(plan), path),
        Format.rfq: lambda path: write_rfq(plan, path, rivals),
    }
    write_files({out: writers[export_format]})
    common.show_written([out])
