"""The database that ``ibdiagnet`` leaves behind, ``ibdiagnet2.db_csv``: a table in CSV for each section."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from planner.errors import InputError
from planner.inputs.dumps.assembly import assemble
from planner.inputs.dumps.dump import Dump, DumpEnd, DumpLink
from planner.inputs.dumps.infiniband import Node, devices_of, guid_key, link_gbps, unreadable

MARK = re.compile(r"^START_(NODES|INDEX_TABLE)\s*$", re.MULTILINE)
_KINDS = {"1": "adapter", "2": "switch", "3": "router"}
_WIDTHS = {"1": "1", "2": "4", "4": "8", "8": "12", "16": "2"}
# Each generation of the port's attributes has a byte of its own.
_RATES = {1: "SDR", 2: "DDR", 4: "QDR", 1 << 8: "FDR", 2 << 8: "EDR", 4 << 8: "HDR", 8 << 8: "NDR"}
_RATES |= {1 << 16: "FDR10", 1 << 24: "XDR"}
_Entry = TypeVar("_Entry")


def read_database(text: str, path: Path) -> Dump:
    def section(name: str, columns: str, read: Callable[..., _Entry]) -> Iterator[_Entry]:
        for number, cells in _section(text, path, name, columns.split()):
            try:
                yield read(*cells)
            except (KeyError, ValueError):
                raise unreadable(path, number, "ibdiagnet's database") from None

    def link(guid: str, port: str, far_guid: str, far_port: str) -> DumpLink:
        near, far = DumpEnd(guid_key(guid), port), DumpEnd(guid_key(far_guid), far_port)
        if near.device not in nodes or far.device not in nodes:
            raise KeyError(guid)
        return DumpLink(near, far, speeds.get(near) or speeds.get(far))

    nodes = dict(section("NODES", "NodeGUID NodeType NodeDesc NumPorts SystemImageGUID? DeviceID?", _node))
    has_ports = "\nSTART_PORTS\n" in text
    speeds = dict(section("PORTS", "NodeGuid PortNum LinkWidthActv? LinkSpeedActv?", _speed)) if has_ports else {}
    return assemble("ibdiagnet", devices_of(nodes), section("LINKS", "NodeGuid1 PortNum1 NodeGuid2 PortNum2", link))


def _node(guid: str, kind: str, description: str, ports: str, system: str, chip: str) -> tuple[str, Node]:
    chip = f"{int(chip, 0):x}" if chip else ""
    system = guid_key(system) if system.strip("0x") else ""
    return guid_key(guid), Node(_KINDS[kind], description, int(ports), system, chip)


def _speed(guid: str, port: str, width: str, rate: str) -> tuple[DumpEnd, int | None]:
    lanes = _RATES.get(int(rate)) if rate.isdecimal() else None
    return DumpEnd(guid_key(guid), port), link_gbps(_WIDTHS.get(width), lanes)


def _section(text: str, path: Path, name: str, columns: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """Each row's line and its cells in those columns. A column that ends in a question mark may be absent."""
    start = re.search(rf"START_{name}[ \t]*\n", text)
    end = text.find(f"END_{name}", start.end()) if start else -1
    if not start or end < 0:
        last = text.rstrip().count("\n") + 1
        raise InputError(f"{path}, line {last}: is cut short before the end of its section {name}; copy it again")
    lines = enumerate(text[start.end() : end].split("\n"), text.count("\n", 0, start.end()) + 1)
    # Most lines have no quotation mark, and one that is never closed must not swallow the next.
    rows = (
        (number, next(csv.reader([line])) if '"' in line else line.split(",")) for number, line in lines if line.strip()
    )
    number, header = next(rows, (0, []))
    places = {heading.strip().casefold(): at for at, heading in enumerate(header)}
    for column in columns:
        if header and not column.endswith("?") and column.casefold() not in places:
            raise InputError(f"{path}, line {number}: the section {name} has no column {column}")
    wanted = [places.get(column.rstrip("?").casefold()) for column in columns]
    for number, cells in rows:
        if len(cells) != len(header):
            raise unreadable(path, number, "ibdiagnet's database")
        yield number, ["" if at is None else cells[at].strip() for at in wanted]
