"""``planner export``."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from planner.cli import common
from planner.errors import InputError
from planner.reporting.exports.kinds import Format

_ENDINGS = {"p2p": ".xlsx", "rfq": ".xlsx", "labels": ".csv", "pull-list": ".csv", "moves": ".csv"}


def export(
    plan_file: Annotated[Path, typer.Argument(metavar="PLAN_JSON", help="A saved plan.json.")],
    export_format: Annotated[Format, typer.Option("--format", case_sensitive=False, help="What to write.")],
    out: Annotated[Path, typer.Option(metavar="PATH", help="The file to write, or for netbox and orders the folder.")],
    rivals: Annotated[
        bool, typer.Option("--rivals", help="In an RFQ, ask for the alternative designs' parts too.")
    ] = False,
    whole: Annotated[bool, typer.Option("--whole", help="In an RFQ, ask again for the parts that are quoted.")] = False,
    phase: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Export what is installed by this phase, or what it buys or moves."),
    ] = None,
    port_names: Annotated[
        list[str] | None,
        typer.Option(
            metavar="OS",
            help="Name switch ports as cumulus, sonic, eos, nx-os, junos, nvos or mlnx-os does. May be repeated.",
        ),
    ] = None,
    name: Annotated[
        list[str] | None,
        typer.Option(metavar="ROLE=PATTERN", help="Your own names, such as 'node=dgx{number:03}'. May be repeated."),
    ] = None,
    catalog: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="A catalog with your own rules for port names.")
    ] = None,
) -> None:
    """Write a saved plan in another form."""
    from planner.cli.out_folder import write_netbox_folder, write_run, write_single_files
    from planner.reporting.exports.formats import Export
    from planner.reporting.output import Writer
    from planner.requests.exports import ExportRequest
    from planner.requests.running import run

    wanted = Export(export_format, phase, rivals, whole, port_names or [], name or [], catalog or [])
    if (ending := _ENDINGS.get(export_format)) and out.suffix.lower() != ending:
        kind = "a workbook" if ending == ".xlsx" else "a CSV file"
        raise InputError(f"--out: --format {export_format} is {kind}, so end {out} with {ending}")
    if out.resolve() == plan_file.resolve():
        raise InputError(f"--out: {out} is the plan itself")
    outcome = run(ExportRequest(plan_file, wanted))

    def write_orders(new: Iterable[tuple[Path, Writer]]) -> list[Path]:
        # Change orders are a run of their own, so that they do not replace the orders that they change.
        writers = dict(new)
        write_run("change orders" if outcome.result.change else "orders", writers, out, [plan_file])
        return list(writers)

    if export_format == "netbox":
        files = outcome.write(out, partial(write_netbox_folder, out))
        typer.echo(f"Wrote {len(files):,} files into {out}. Import them in the order of their names.")
    elif export_format == "orders":
        outcome.write(out, write_orders)
        typer.echo(f"Wrote these into {out}, each as a workbook and as a CSV file:")
    else:
        files = outcome.write(out, lambda new: write_single_files(dict(new), wanted.catalogs))
        common.show_written(files)
    for note in outcome.notes:
        typer.echo(common.with_its_flag(note))
    for warning in outcome.warnings:
        typer.echo(f"Warning: {common.with_its_flag(warning)}", err=True)
