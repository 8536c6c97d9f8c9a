"""What all of InfiniBand's tools have in common: node descriptions, rates and port counts."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from planner.errors import InputError
from planner.inputs.dumps.dump import DumpDevice

# The nominal Gb/s of one lane. Its signalling rate is a little higher.
LANE_GBPS = {"SDR": 2.5, "DDR": 5, "QDR": 10, "FDR10": 10, "FDR": 14, "EDR": 25, "HDR": 50, "NDR": 100, "XDR": 200}
_MANAGED = re.compile(r"MF\d+;(?P<name>.*):(?P<model>[^:/]*)(?P<slot>/.*)?")
_NO_HOST = re.compile(r"Aggregation Node|^MF\d+;.*/(GW|RT)\d*$")
# Some adapters are described as gpu01:ibp24s0.
_COLON = re.compile(r"^([\w.-]+):(?=ib|mlx|hca|HCA)")
_FACTORY = "Mellanox Technologies"


class Node(NamedTuple):
    """A node as a tool prints it. ``ports`` is its highest port, and ``system`` the GUID that its chips share."""

    kind: str
    description: str
    ports: int | None = None
    system: str = ""
    chip: str = ""


@lru_cache(maxsize=16_384)
def guid_key(guid: str) -> str:
    return "0x" + guid.strip().lower().removeprefix("0x").zfill(16)


@cache
def link_gbps(width: str | None, rate: str | None) -> int | None:
    """``rate`` is a lane's: a name such as NDR, or its signalling rate in Gb/s."""
    if not (width and rate):
        return None
    lane = LANE_GBPS.get(rate.upper())
    if rate[0].isdigit():
        lane = min(LANE_GBPS.values(), key=lambda nominal: abs(nominal - float(rate)))
    return round(int(width) * lane) if lane else None


def is_switch_description(description: str) -> bool:
    return bool(_MANAGED.fullmatch(description)) and not _NO_HOST.search(description)


def is_left_out(node: Node) -> bool:
    """Routers, and what only looks like an adapter: a switch's aggregation node or its gateway."""
    return node.kind == "router" or (node.kind == "adapter" and bool(_NO_HOST.search(node.description)))


def devices_of(nodes: Mapping[str, Node]) -> dict[str, DumpDevice | None]:
    managed = {key: _MANAGED.fullmatch(node.description) for key, node in nodes.items() if node.kind == "switch"}
    # Where a format has no system GUID, the chips of a chassis have the same name and different slots.
    slots = Counter(name for name, _ in {(found["name"], found["slot"]) for found in managed.values() if found})
    systems = Counter(nodes[key].system for key in managed)
    devices: dict[str, DumpDevice | None] = {}
    for key, node in nodes.items():
        if node.kind != "switch":
            devices[key] = None if is_left_out(node) else _adapter(key, node.description)
            continue
        name, chassis = node.description, node.system if systems[node.system] > 1 else ""
        model = name.removesuffix(_FACTORY).strip(" -") if name.endswith(_FACTORY) else ""
        if found := managed[key]:
            name, model = found["name"], found["model"]
            if slots[name] > 1:
                name, chassis = name + (found["slot"] or ""), chassis or name
        # An odd port is the aggregation node's, whether or not that is listed.
        ports = node.ports and node.ports - node.ports % 2
        devices[key] = DumpDevice(key, "switch", name, "", model, ports, chassis, chip=node.chip)
    return devices


def _adapter(key: str, description: str) -> DumpDevice:
    host, _, name = _COLON.sub(r"\1 ", description).partition(" ")
    if _FACTORY in description or host.partition(".")[0] == "localhost":
        return DumpDevice(key, "adapter", " ".join(description.split()))
    return DumpDevice(key, "adapter", name.strip(), host)


def unreadable(path: Path, number: int, tool: str) -> InputError:
    return InputError(
        f"{path}, line {number}: is not a whole line of {tool}; the file is cut short or was changed, so save it again"
    )


def cut_short(path: Path, text: str, number: int, description: str) -> InputError:
    last = text.rstrip().count("\n") + 1
    return InputError(
        f"{path}, line {last}: the dump is cut short, or covers only part of the fabric: line {number} has a link to "
        f"'{description[:80]}', whose own end of it is not listed. Save the whole output again"
    )
