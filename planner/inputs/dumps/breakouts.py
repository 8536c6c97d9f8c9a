"""Splits a cable with several plugs at an end into its links."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import product

from planner.inputs.dumps.cable_rows import CableList, CableRow
from planner.inputs.dumps.dump import Remark

_SEPARATOR = re.compile(r"\s*[,;\n]\s*")
# A device, its port and its rack.
_Plug = tuple[str, str, str]


def legs_of(row: CableRow) -> list[CableRow]:
    """The links of a row whose cells may each hold several names. There are none if the ends do not pair up."""
    if not _SEPARATOR.search("".join(row[:4])):
        return [row]
    one, other = _plugs(row.a_device, row.a_port, row.a_rack), _plugs(row.b_device, row.b_port, row.b_rack)
    one, other = _split(one, len(other)), _split(other, len(one))
    if len(one) != len(other):
        return []
    return [
        row._replace(a_device=a[0], a_port=a[1], a_rack=a[2], b_device=b[0], b_port=b[1], b_rack=b[2])
        for a, b in zip(one, other, strict=True)
    ]


def _plugs(device: str, port: str, rack: str) -> list[_Plug]:
    devices, ports = (list(filter(None, _SEPARATOR.split(cell))) for cell in (device, port))
    if len(devices) != len(ports) and any(" " in name for name in devices):
        devices = [device]  # a comma in a name
    if len(devices) > 1 and _SEPARATOR.search(rack):
        rack = ""  # NetBox names each rack once, in no set order
    if len(devices) == len(ports):
        return [(name, own, rack) for name, own in zip(devices, ports, strict=True)]
    if len(devices) == 1 or len(ports) == 1:
        return [(name, own, rack) for name, own in product(devices, ports)]
    if set(Counter(ports).values()) == {len(devices)}:
        return [(name, own, rack) for name, own in product(devices, dict.fromkeys(ports))]
    return []


def _split(plugs: list[_Plug], legs: int) -> list[_Plug]:
    if len(plugs) != 1 or legs < 2:
        return plugs
    device, port, rack = plugs[0]
    return [(device, _leg_port(port, leg), rack) for leg in range(legs)]


def _leg_port(port: str, leg: int) -> str:
    return f"{port}s{leg}" if re.fullmatch(r"swp\d+", port) else f"{port}/{leg + 1}"


def with_legs_apart(cables: CableList) -> CableList:
    """Rows that have one label and one port, but different far ends, are the legs of a splitter."""
    legs = defaultdict[tuple[str, tuple[str, str]], dict[tuple[str, str], int]](dict)
    rows_by_label = Counter(row.cable_label for row in cables.rows)
    for row in (row for row in cables.rows if row.cable_label and rows_by_label[row.cable_label] > 1):
        for near, far in (row.ends, row.ends[::-1]):
            own = legs[row.cable_label, near]
            own.setdefault(far, len(own))
    split = [(label, end) for (label, end), own in legs.items() if len(own) > 1]
    if not split:
        return cables

    def port(row: CableRow, ends: Sequence[tuple[str, str]]) -> str:
        near, far = ends
        own = legs.get((row.cable_label, near), {})
        return _leg_port(near[1], own[far]) if len(own) > 1 else near[1]

    rows = [row._replace(a_port=port(row, row.ends), b_port=port(row, row.ends[::-1])) for row in cables.rows]
    remarks = (Remark("breakouts", f"{label} at {' '.join(end)}") for label, end in split)
    return cables._replace(rows=rows, remarks=(*cables.remarks, *remarks))
