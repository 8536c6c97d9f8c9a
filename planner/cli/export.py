"""``planner export``."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from planner import phrases
from planner.cli import common
from planner.errors import InputError

if TYPE_CHECKING:
    from planner.results.house_names import HouseNames
    from planner.results.inventory import Inventory
    from planner.results.plan import Plan

Format = Literal["links", "netbox", "slurm", "slurm-block", "dot", "p2p", "labels", "pull-list", "moves", "rfq"]
_WITH_PORTS = "links", "netbox", "dot", "p2p", "labels", "moves"
_ENDINGS = {"p2p": ".xlsx", "rfq": ".xlsx", "labels": ".csv", "pull-list": ".csv", "moves": ".csv"}


def export(
    plan_file: Annotated[Path, typer.Argument(metavar="PLAN_JSON", help="A saved plan.json.")],
    export_format: Annotated[Format, typer.Option("--format", case_sensitive=False, help="What to write.")],
    out: Annotated[Path, typer.Option(metavar="PATH", help="The file to write, or for netbox the folder.")],
    rivals: Annotated[bool, typer.Option("--rivals", help="In an RFQ, ask for the rival designs' parts too.")] = False,
    whole: Annotated[bool, typer.Option("--whole", help="In an RFQ, ask again for the parts that are quoted.")] = False,
    phase: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="What stands in this phase, or what it buys or moves.")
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
    from planner.reporting.excel.rfq import second_round, write_rfq
    from planner.reporting.exports.dot import write_dot
    from planner.reporting.exports.installers import label_sheet, pull_list
    from planner.reporting.exports.netbox import write_netbox
    from planner.reporting.exports.p2p import write_p2p
    from planner.reporting.exports.slurm import write_slurm, write_slurm_blocks
    from planner.reporting.output import Writer, write_csv, write_csv_slices, write_files
    from planner.results.inventory import Inventory
    from planner.results.moves import moves_of
    from planner.verifier import load_verified

    if (rivals or whole) and export_format != "rfq":
        raise InputError(f"{'--rivals' if rivals else '--whole'}: goes only with --format rfq")
    if (name or port_names) and export_format == "rfq":
        raise InputError(f"{'--name' if name else '--port-names'}: an RFQ names no device or port")
    if catalog and not port_names and export_format != "p2p":
        raise InputError("--catalog: an export takes only port names from it, so give --port-names too")
    if (ending := _ENDINGS.get(export_format)) and out.suffix.lower() != ending:
        kind = "a workbook" if ending == ".xlsx" else "a CSV file"
        raise InputError(f"--out: --format {export_format} is {kind}, so end {out} with {ending}")
    plan = load_verified(plan_file)
    if phase and phase > (phases := max(1, len(plan.scenario.cluster.phases))):
        raise InputError(f"--phase: the plan has only {phrases.count(phases, 'phase')}")
    inventory = Inventory(plan, phase, _house_names(plan, export_format, name or [], port_names or [], catalog or []))
    if out.resolve() == plan_file.resolve():
        raise InputError(f"--out: {out} is the plan itself")
    if export_format == "netbox":
        files = write_netbox(inventory, out)
        typer.echo(f"Wrote {len(files):,} files into {out}. Import them in the order of their names.")
    else:
        writers: dict[Format, Writer] = {
            "links": lambda path: write_csv_slices(inventory.links(), path),
            "slurm": lambda path: write_slurm(inventory, path),
            "slurm-block": lambda path: write_slurm_blocks(inventory, path),
            "dot": lambda path: write_dot(inventory, path),
            "p2p": lambda path: write_p2p(inventory, path),
            "labels": lambda path: write_csv(label_sheet(inventory), path),
            "pull-list": lambda path: write_csv(pull_list(inventory), path),
            "moves": lambda path: write_csv(moves_of(inventory, every_phase=not phase), path),
            "rfq": lambda path: write_rfq(plan, path, rivals, phase or 1, whole),
        }
        common.show_written(write_files({out: writers[export_format]}))
    if export_format == "rfq" and not whole and phase in (None, 1) and second_round(plan):
        typer.echo("This is a second round, for the parts that are worth a quote. --whole asks for the whole order.")
    if export_format == "p2p":
        typer.echo("The tool checks NVIDIA switches only. Fill in the addresses, and the hosts' RDMA names.")
    for warning in _warnings(inventory, export_format, bool(port_names)) if export_format in _WITH_PORTS else ():
        typer.echo(f"Warning: {warning}", err=True)


def _house_names(
    plan: "Plan", export_format: Format, patterns: list[str], systems: list[str], catalogs: list[Path]
) -> "HouseNames":
    from planner.inputs.catalog.tables import load_catalog
    from planner.results.house_names import HouseNames, patterns_from
    from planner.results.port_names import namings_for, switches_of, validated_namings

    known = list(load_catalog(*catalogs).namings.values()) if systems or export_format == "p2p" else []
    ports = validated_namings(switches_of(plan), known) if export_format == "p2p" else {}
    ports |= namings_for(switches_of(plan), [system.strip().lower() for system in systems], known)
    return HouseNames(patterns_from(patterns), ports)


def _warnings(inventory: "Inventory", export_format: Format, has_systems: bool) -> Iterator[str]:
    from planner.results.named_fabric import MISSING_CAGE
    from planner.results.plan import designs_of
    from planner.results.port_names import switches_of

    named = inventory.names.ports
    left = [switch.id for switch in switches_of(inventory.plan) if switch.id not in named]
    if left and (has_systems or export_format == "p2p"):
        yield f"the ports of {phrases.series(left)} keep the planner's names. Add their system with --port-names."
    if odd := [f"{port} of {model}" for model, port in sorted(inventory.unnamed_ports)]:
        yield f"the system's name is not known for {phrases.first_few(odd)}, so the planner's is written."
    if export_format in ("links", "netbox", "moves") and any(naming.slot[:1].isdigit() for naming in named.values()):
        yield "a spreadsheet takes a port such as 1/12/2 for a date. Import the port columns as text."
    if any(design.manager_seat == "none" for design in designs_of(inventory.plan)):
        yield (
            f"no leaf has a port free for the fabric manager, so its links end at ports named p{MISSING_CAGE}..., "
            "which do not exist. The plan's warnings give the remedies."
        )
