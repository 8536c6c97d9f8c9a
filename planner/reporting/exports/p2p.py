"""The point-to-point workbook for NVIDIA's cable validation tool, in the layout of its version 1.7."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from planner import phrases
from planner.reporting.excel.book import Book
from planner.results.inventory import Inventory

# Excel's limit, less the header.
ROWS_PER_SHEET = 1_048_575
_SWITCHES = "leaf", "spine", "core", "switch", "switch-tray", "border"
_LINKS = "A-Node A-Port Z-Node Z-Port Protocol A-Module-PN Z-Module-PN Source-Ref"
_NODES = "FabricId Rack Unit TrayIndex NodeName NodeType NodeOs NodeModel ServerProfile Managed CredentialProfile IP"
_PROFILES = "ServerProfile PhysicalPort RDMAName CustomNICName NICOSName PCIAddress"
_FLOOR = "FabricId DataHall ScalableUnit Rack RackType RackGroup"
_WIDTH, _WIDE = 18, 28

Row = Sequence[str | int]


def write_p2p(inventory: Inventory, path: Path) -> None:
    workbook = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True})
    book = Book(workbook, inventory.plan.scenario.finance.currency)
    # Filled as the links are written: the InfiniBand ports of each model of host.
    profiles: dict[tuple[str, str], None] = {}
    _write(book, "Links", _LINKS, _links(inventory, profiles))
    _write(book, "Nodes", _NODES, _nodes(inventory, {model for model, _ in profiles}))
    _write(book, "Server Profile", _PROFILES, ((model, port, "", port) for model, port in profiles))
    _write(book, "DC Floor Layout", _FLOOR, _floor(inventory))
    try:
        workbook.close()
    except FileCreateError as error:
        raise error.args[0] from None


def _links(inventory: Inventory, profiles: dict[tuple[str, str], None]) -> Iterator[Row]:
    numbers = {key: module.part_number for key, module in inventory.plan.parts.modules.items()} | {"": ""}
    for links in filter(len, inventory.links()):
        # A slice is of one fabric, and its upper ends are that fabric's switches.
        is_infiniband = inventory.devices_at(links.iloc[:1], "b")["protocol"].iloc[0] == "infiniband"
        if is_infiniband:
            hosts = links[~inventory.devices_at(links, "a")["role"].isin(_SWITCHES)]
            profiles |= dict.fromkeys(zip(hosts["a_model"].tolist(), hosts["a_port"].tolist(), strict=True))
        columns = links[["a_device", "a_port", "b_device", "b_port"]].assign(
            protocol="ib" if is_infiniband else "ethernet",
            a_number=links["a_module"].map(numbers),
            b_number=links["b_module"].map(numbers),
            label=links["cable_label"],
        )
        yield from columns.to_numpy().tolist()


def _nodes(inventory: Inventory, profiled: set[str]) -> Iterator[Row]:
    systems = {model: naming.os for model, naming in inventory.names.ports.items()}
    columns = inventory.devices[["name", "role", "model", "rack", "unit"]].to_numpy().tolist()
    for name, role, model, rack, unit in columns:
        kind = "switch" if role in _SWITCHES else "host"
        system = "linux" if role == "node" else systems.get(model, "")
        yield "", rack, unit, "", name, kind, system, model, model * (model in profiled)


def _floor(inventory: Inventory) -> Iterator[Row]:
    for fabric in inventory.fabrics:
        yield from (("", fabric.site_prefix.rstrip("-"), "", rack) for rack in fabric.racks)


def _write(book: Book, title: str, headings: str, rows: Iterable[Row]) -> None:
    """On further sheets, where Excel's rows cannot hold them all."""
    rest = iter(rows)
    for first in chain([next(rest, ())], rest):
        taken = {sheet.name for sheet in book.workbook.worksheets()}
        sheet = book.bare_sheet(phrases.untaken(title, taken.__contains__), [], protected=False).worksheet
        for index, heading in enumerate(headings.split()):
            is_wide = heading.endswith(("Node", "NodeName", "Model", "-PN"))
            sheet.set_column(index, index, _WIDE if is_wide else _WIDTH, book.format("left", book.currency))
            sheet.write_string(0, index, heading, book.format("header", book.currency))
        sheet.hide_gridlines(0)
        sheet.freeze_panes(1, 0)
        sheet.repeat_rows(0)
        for number, row in enumerate(chain([first], islice(rest, ROWS_PER_SHEET - 1)), 1):
            for index, value in enumerate(row):
                if value:
                    (sheet.write_string if isinstance(value, str) else sheet.write_number)(number, index, value)
