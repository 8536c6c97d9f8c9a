"""The point-to-point workbook for NVIDIA's cable validation tool, in the layout of its version 1.7."""

import io
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path

import xlsxwriter

from planner import phrases
from planner.reporting.excel.book import Book
from planner.reporting.excel.long_sheets import Row, stage_rows, write_with_rows
from planner.wiring.inventory import Inventory

# Excel's limit, less the header.
ROWS_PER_SHEET = 1_048_575
_SWITCHES = "leaf", "spine", "core", "switch", "switch-tray", "border"
_LINKS = "A-Node A-Port Z-Node Z-Port Protocol A-Module-PN Z-Module-PN Source-Ref"
_NODES = "FabricId Rack Unit TrayIndex NodeName NodeType NodeOs NodeModel ServerProfile Managed CredentialProfile IP"
_PROFILES = "ServerProfile PhysicalPort RDMAName CustomNICName NICOSName PCIAddress"
_FLOOR = "FabricId DataHall ScalableUnit Rack RackType RackGroup"
_WIDTH, _WIDE = 18, 28
# XlsxWriter numbers formats as it writes them. After the default, the first is that of the columns.
_COLUMN_STYLE = 1


def write_p2p(inventory: Inventory, path: Path) -> None:
    headers = io.BytesIO()
    book = Book(xlsxwriter.Workbook(headers, {"in_memory": True}), inventory.plan.scenario.finance.currency)
    staged = []
    with ExitStack() as files:
        for title, headings, rows in _tables(inventory):
            for sheet_rows in _by_sheet(rows):
                _add_sheet(book, title, headings.split())
                file = files.enter_context(tempfile.TemporaryFile(dir=path.parent))
                staged.append(stage_rows(sheet_rows, len(headings.split()), _COLUMN_STYLE, file))
        book.workbook.close()
        write_with_rows(headers, staged, path)


def _tables(inventory: Inventory) -> Iterator[tuple[str, str, Iterable[Row]]]:
    """Each table's title, headings and rows."""
    # Filled as the links are written: the InfiniBand ports of each model of host.
    profiles: dict[tuple[str, str], None] = {}
    yield "Links", _LINKS, _links(inventory, profiles)
    yield "Nodes", _NODES, _nodes(inventory, {model for model, _ in profiles})
    yield "Server Profile", _PROFILES, ((model, port, "", port) for model, port in profiles)
    yield "DC Floor Layout", _FLOOR, _floor(inventory)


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


def _by_sheet(rows: Iterable[Row]) -> Iterator[Iterator[Row]]:
    """Rows go on further sheets where one cannot hold them all. A table with none still has a sheet."""
    rest = iter(rows)
    yield islice(rest, ROWS_PER_SHEET)
    for first in rest:
        yield chain([first], islice(rest, ROWS_PER_SHEET - 1))


def _add_sheet(book: Book, title: str, headings: list[str]) -> None:
    sheet = book.bare_sheet(phrases.untaken(title, book.sheets.__contains__), [], protected=False).worksheet
    for index, heading in enumerate(headings):
        is_wide = heading.endswith(("Node", "NodeName", "Model", "-PN"))
        sheet.set_column(index, index, _WIDE if is_wide else _WIDTH, book.format("left", book.currency))
        sheet.write_string(0, index, heading, book.format("header", book.currency))
    sheet.hide_gridlines(0)
    sheet.freeze_panes(1, 0)
    sheet.repeat_rows(0)
