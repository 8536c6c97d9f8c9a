"""Writes a plan in any of the forms that it is exported in."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from planner import phrases
from planner.errors import InputError, about, advising
from planner.inputs.catalog.tables import load_catalog
from planner.reporting.excel.rfq import second_round, write_rfq
from planner.reporting.exports.dot import write_dot
from planner.reporting.exports.installers import label_sheet, pull_list
from planner.reporting.exports.kinds import Format
from planner.reporting.exports.netbox import write_netbox
from planner.reporting.exports.orders import orders_export
from planner.reporting.exports.p2p import write_p2p
from planner.reporting.exports.slurm import write_slurm, write_slurm_blocks
from planner.reporting.output import SeriesWriter, Writer, write_csv, write_csv_slices, write_series
from planner.results.plan import Plan, designs_of
from planner.wiring.house_names import HouseNames, patterns_from
from planner.wiring.inventory import Inventory
from planner.wiring.moves import moves_of
from planner.wiring.named_fabric import MISSING_CAGE
from planner.wiring.port_names import namings_for, switches_of, validated_namings

FILE_NAMES: dict[Format, str] = {
    "rfq": "rfq.xlsx",
    "orders": "orders",
    "links": "links.csv",
    "moves": "moves.csv",
    "labels": "labels.csv",
    "pull-list": "pull-list.csv",
    "netbox": "netbox",
    "slurm": "topology.conf",
    "slurm-block": "topology.conf",
    "dot": "topology.dot",
    "p2p": "p2p.xlsx",
}
# The formats whose files go to one reader as a zip, each with what to do once it is unpacked.
FOLDERS = {"netbox": "Unpack it, and import its files in the order of their names."}
_WITH_PORTS = "links", "netbox", "dot", "p2p", "labels", "moves"


class Export(NamedTuple):
    format: Format
    phase: int | None = None
    rivals: bool = False
    whole: bool = False
    port_names: Sequence[str] = ()
    names: Sequence[str] = ()
    catalogs: Sequence[Path] = ()

    def check(self) -> None:
        if (self.rivals or self.whole) and self.format != "rfq":
            raise InputError(about("rivals" if self.rivals else "whole", "goes only with an RFQ"))
        if (self.names or self.port_names) and self.format in ("rfq", "orders"):
            document = "an RFQ" if self.format == "rfq" else "an order"
            raise InputError(about("name" if self.names else "port_names", f"{document} names no device or port"))
        if self.catalogs and not self.port_names and self.format != "p2p":
            raise InputError(
                advising("port_names", "an export takes only port names from a catalog, so say which system names them")
            )


def write_export(
    plan: Plan, wanted: Export, out: Path, write: SeriesWriter = write_series
) -> tuple[list[Path], list[str], list[str]]:
    """Gives the files, what to know of them, and warnings. For NetBox and orders, ``out`` is a folder."""
    kind, phase, notes = wanted.format, wanted.phase, list[str]()
    if phase and phase > (phases := max(1, len(plan.scenario.cluster.phases))):
        raise InputError(about("phase", f"the plan has only {phrases.count(phases, 'phase')}"))
    if kind == "orders":
        orders = orders_export(plan, out, phase)
        return write(orders.files.items()), orders.notes, orders.warnings
    inventory = Inventory(plan, phase, _house_names(plan, kind, wanted.names, wanted.port_names, wanted.catalogs))
    writers: dict[Format, Writer] = {
        "links": lambda path: write_csv_slices(inventory.links(), path),
        "slurm": lambda path: write_slurm(inventory, path),
        "slurm-block": lambda path: write_slurm_blocks(inventory, path),
        "dot": lambda path: write_dot(inventory, path),
        "p2p": lambda path: write_p2p(inventory, path),
        "labels": lambda path: write_csv(label_sheet(inventory), path),
        "pull-list": lambda path: write_csv(pull_list(inventory), path),
        "moves": lambda path: write_csv(moves_of(inventory, every_phase=not phase), path),
        "rfq": lambda path: write_rfq(plan, path, wanted.rivals, phase or 1, wanted.whole),
    }
    files = write_netbox(inventory, out, write) if kind == "netbox" else write([(out, writers[kind])])
    if kind == "rfq" and not wanted.whole and phase in (None, 1) and second_round(plan):
        notes.append(
            advising(
                "whole",
                "This is a second round, for the parts that are worth a quote. Or ask for the whole order",
            )
        )
    if kind == "p2p":
        notes.append("The tool checks NVIDIA switches only. Fill in the addresses, and the hosts' RDMA names.")
    return files, notes, list(_warnings(inventory, kind, bool(wanted.port_names)) if kind in _WITH_PORTS else ())


def _house_names(
    plan: Plan, export_format: Format, patterns: Sequence[str], systems: Sequence[str], catalogs: Sequence[Path]
) -> HouseNames:

    known = list(load_catalog(*catalogs).namings.values()) if systems or export_format == "p2p" else []
    ports = validated_namings(switches_of(plan), known) if export_format == "p2p" else {}
    ports |= namings_for(switches_of(plan), [system.strip().lower() for system in systems], known)
    return HouseNames(patterns_from(patterns), ports)


def _warnings(inventory: Inventory, export_format: Format, has_systems: bool) -> Iterator[str]:

    named = inventory.names.ports
    left = [switch.id for switch in switches_of(inventory.plan) if switch.id not in named]
    if left and (has_systems or export_format == "p2p"):
        yield advising("port_names", f"the ports of {phrases.series(left)} keep the planner's names. Add their system")
    if odd := [f"{port} of {model}" for model, port in sorted(inventory.unnamed_ports)]:
        yield f"the system's name is not known for {phrases.first_few(odd)}, so the planner's is written."
    if export_format in ("links", "netbox", "moves") and any(naming.slot[:1].isdigit() for naming in named.values()):
        yield "a spreadsheet takes a port such as 1/12/2 for a date. Import the port columns as text."
    if any(design.manager_seat == "none" for design in designs_of(inventory.plan)):
        yield (
            f"no leaf has a port free for the fabric manager, so its links end at ports named p{MISSING_CAGE}..., "
            "which do not exist. The plan's warnings give the remedies."
        )
