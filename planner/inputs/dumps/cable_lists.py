"""Tables with a row for each link: the planner's own, and NetBox's cables."""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from planner.errors import InputError
from planner.inputs.dumps.assembly import assemble
from planner.inputs.dumps.dump import Dump, DumpDevice, DumpEnd, DumpLink, Remark
from planner.inputs.fields import squeezed
from planner.inputs.text import units
from planner.inputs.text.sheets import Cell, Sheet, cell_text
from planner.inputs.text.tables import OVERFLOW, Table, find_table

LINKS_CSV, NETBOX = "links-csv", "netbox-cables"


class CableRow(NamedTuple):
    """The fields are the columns of the planner's own list."""

    a_device: str
    a_port: str
    b_device: str
    b_port: str
    a_model: str = ""
    b_model: str = ""
    a_rack: str = ""
    b_rack: str = ""
    a_module: str = ""
    b_module: str = ""
    gbps: int | None = None
    cable: str = ""
    length_m: float | None = None
    cable_label: str = ""
    stage: str = ""
    network: str = ""


class CableList(NamedTuple):
    format: str
    rows: list[CableRow]
    remarks: tuple[Remark, ...] = ()


_ENDS = CableRow._fields[:4]
_OF_A_SIDE = {
    "side_{}_device": "device",
    "device {}": "device",
    "side {}": "device",
    "side_{}_name": "port",
    "termination {}": "port",
    "rack {}": "rack",
    "side_{}_type": "type",
    "side_{}_site": "site",
}
_HEADINGS = (
    {name: name for name in (*CableRow._fields, "type", "description", "length_unit")}
    | {heading.format(side): f"{side}_{name}" for heading, name in _OF_A_SIDE.items() for side in "ab"}
    | {"label": "cable_label", "length": "length_m"}
)
# By the first two letters of a unit or of its name.
_METRES = {"m": 1.0, "me": 1.0, "km": 1000.0, "ki": 1000.0, "cm": 0.01, "ce": 0.01, "mi": 1609.344, "in": 0.0254}
_METRES |= {"ft": 0.3048, "fe": 0.3048, "fo": 0.3048}
_HOST_STAGES = "node_leaf", "manager"
_HOST_PORT = re.compile(r"(mlx\d_|hca|ib[ps]?\d|en[ops]\d|eth\d|rail|nic|bmc|ipmi)", re.IGNORECASE)
_SWITCH_PORT = re.compile(r"(sw[pAB]?\d|ethernet\d|et-\d|(ib|eth)?\d+/\d)", re.IGNORECASE)
_OWN_PORT = re.compile(r"p(\d+|mgmt|none\d+)s\d+")
_MOST_HOST_LINKS = 16
_HEADER_CHARACTERS = 1_000_000


def may_be_cable_list(text: str) -> bool:
    """Whether text is worth splitting into cells, which takes ten times its size. A long one must name both ends early."""
    if len(text) <= _HEADER_CHARACTERS:
        return True
    start = squeezed(text[:_HEADER_CHARACTERS])
    return set(_ENDS) <= {name for heading, name in _HEADINGS.items() if squeezed(heading) in start}


def find_cable_list(sheets: Iterable[Sheet]) -> CableList | None:
    for sheet in sheets:
        table = find_table(sheet, _HEADINGS, lambda found: set(_ENDS) <= set(found), ["gbps", "length_m"], _ENDS)
        if table and not sheet.hidden:
            rows, remarks = [], []
            for read in _rows(table):
                if isinstance(read, CableRow):
                    rows.append(read)
                else:
                    remarks.append(read)
            is_own = table.heading("a_device").lower().startswith("a")
            return CableList(LINKS_CSV if is_own else NETBOX, rows, tuple(remarks))
    return None


def _rows(table: Table) -> Iterator[CableRow | Remark]:
    records = [(index, record) for index, record in table.records() if not table.is_note(index)]
    for index, record in records:
        if table.overflows(index):
            raise InputError(f"{table.place(index)}: {OVERFLOW}")
        if index == records[-1][0] and not table.sheet.title and _is_cut(table, index, records[0][0]):
            raise InputError(f"{table.place(index)}: has fewer cells than the rows above; the file is cut short")
        is_data = record.get("type") not in ("power", "Power") and all(
            record.get(f"{side}_type", "dcim.interface") == "dcim.interface" for side in "ab"
        )
        if not is_data or any(name not in record for name in _ENDS):
            yield Remark("rows-left-out", f"{table.sheet.path.name}, {table.sheet.within(index)}")
            continue
        try:
            yield _row(table, record)
        except ValueError as error:
            raise InputError(f"{table.place(index)}: {error}") from None


def _is_cut(table: Table, last: int, first: int) -> bool:
    """Some programs leave out a row's empty cells at its end, so only a list of full rows shows a cut."""
    rows = table.sheet.rows
    return len(rows[last]) < len(table.header) and all(len(row) >= len(table.header) for row in rows[first:last] if row)


def _row(table: Table, record: dict[str, Cell]) -> CableRow:
    texts = {name: cell_text(cell) for name, cell in record.items()}
    gbps = round(units.gbps(texts["gbps"])) if "gbps" in texts else None
    length = _length(table, texts["length_m"], texts.get("length_unit", "m")) if "length_m" in texts else None
    # NetBox has no field for a part: its description often holds one, and its type is the medium.
    cable = texts.get("cable") or texts.get("description") or texts.get("type", "")
    values = texts | {"gbps": gbps, "length_m": length, "cable": cable}
    if texts.get("a_site") != texts.get("b_site"):
        values["stage"] = "site_site"
    return CableRow._make(values.get(name, "") for name in CableRow._fields)


def _length(table: Table, text: str, usual_unit: str) -> float:
    figure = text.rstrip(string.ascii_letters + " ")
    unit = text[len(figure) :].strip() or usual_unit
    if not figure or unit.lower()[:2] not in _METRES:
        raise ValueError(f"'{text}' is not a length; write it like 3 m")
    return round(table.amount(figure)[0] * _METRES[unit.lower()[:2]], 3)


def dump_of(cables: CableList) -> Dump:
    hosts, devices = _hosts(cables.rows), dict[str, DumpDevice]()

    def end(name: str, port: str, model: str, rack: str, module: str) -> DumpEnd:
        key = f"{name} {port}" if name in hosts else name
        if name in hosts:
            devices[key] = DumpDevice(key, "adapter", port, name, model, rack=rack)
        elif key not in devices:
            devices[key] = DumpDevice(key, "switch", name, model=model, rack=rack)
        return DumpEnd(key, port, module)

    links = [
        DumpLink(
            end(row.a_device, row.a_port, row.a_model, row.a_rack, row.a_module),
            end(row.b_device, row.b_port, row.b_model, row.b_rack, row.b_module),
            row.gbps,
            row.cable,
            row.length_m,
            row.cable_label,
        )
        for row in cables.rows
    ]
    return assemble(cables.format, devices, links, cables.remarks)


def _hosts(rows: Sequence[CableRow]) -> set[str]:
    """A list without stages does not say what a device is, so its ports' names and its links must."""
    if all(row.stage for row in rows):
        return {row.a_device for row in rows if row.stage in _HOST_STAGES}
    ports, neighbours = defaultdict[str, list[str]](list), defaultdict[str, set[str]](set)
    for row in rows:
        for name, port, other in ((row.a_device, row.a_port, row.b_device), (row.b_device, row.b_port, row.a_device)):
            ports[name].append(port)
            neighbours[name].add(other)
    links, upper = Counter({name: len(own) for name, own in ports.items()}), {row.b_device for row in rows}
    # The planner's own lists have the lower tier at end A.
    is_ordered = all(_OWN_PORT.search(row.a_port) for row in rows if row.a_device not in upper)
    is_ordered = is_ordered and len(upper) < len(ports)

    def is_host(name: str) -> bool:
        if (on_switch := sum(map(bool, map(_SWITCH_PORT.match, ports[name])))) * 2 >= links[name]:
            return False
        if sum(map(bool, map(_HOST_PORT.match, ports[name]))) > max(on_switch, links[name] // 2):
            return True
        if is_ordered:
            return name not in upper
        return links[name] <= _MOST_HOST_LINKS and all(links[other] > links[name] for other in neighbours[name])

    return set(filter(is_host, ports))
