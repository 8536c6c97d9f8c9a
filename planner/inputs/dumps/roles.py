"""What a list's names say that its devices and ports are."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import Literal

from planner.inputs.dumps.cable_rows import CableList, Kind

PortKind = Literal["switch", "host", "management", "power", ""]
OWN_PORT = re.compile(r"p(\d+|mgmt|none\d+)s\d+")
MANAGEMENT = re.compile(r"(?<![a-z])(oob|out.of.band|mgmt|mgt|management|bmc|ipmi|console)(?![a-z])", re.IGNORECASE)
_PORTS: dict[PortKind, str] = {
    "power": r"(psu?|pwr|power|outlet|inlet|plug|receptacle)([ _-]?(supply|port|outlet|inlet))?[ _-]?([a-d]?[\d/.-]*|[\d/.-]*[a-d])$",
    "management": r"(bmc|ipmi|idrac|ilo|xcc|cimc|oob|mgmt|mgt|management|ma(?=\d)|fxp|me(?=\d)|con(sole)?|serial|ttys?)"
    r"([ _-]?(port|eth|lan|nic))?[ _-]?[\d/]*$",
    "switch": r"sw[pAB]?\d|ethernet ?\d|et[p-]?\d|xe-\d|(ib|eth?)?\d+/\d|[a-z]+gig(abit)?e(thernet)?\d",
    "host": r"mlx\d_|hca|ib[ps]?\d|en[opsx]\d|eth\d|rail|nic",
}
_PORT = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PORTS.items()), re.IGNORECASE)
# The first that fits counts: gpu-leaf01 is a switch.
_KINDS: dict[Kind, re.Pattern[str]] = {
    "panel": re.compile(r"panel|cassette|(?<![a-z])(pp|odf|patch)(?![a-z])", re.IGNORECASE),
    "switch": re.compile(r"switch|leaf|spine|(?<![a-z])(core|tor|sw|exit|border)(?![a-z])", re.IGNORECASE),
    "host": re.compile(r"host|server|node|gpu|[dh]gx|(?<![a-z])(srv|hca)(?![a-z])", re.IGNORECASE),
}
_HOST_STAGES = "node_leaf", "manager"
_MOST_HOST_LINKS = 16


@lru_cache(maxsize=16_384)
def port_kind(port: str) -> PortKind:
    found = _PORT.match(port)
    return next((kind for kind in _PORTS if found and found[kind]), "")


def kind_named(words: str) -> Kind | None:
    """The kind of device that a role, a type or a name speaks of."""
    return next((kind for kind, pattern in _KINDS.items() if pattern.search(words)), None)


def hosts_of(cables: CableList) -> set[str]:
    """The devices that are hosts.

    Where a list does not say what a device is, its ports' names must, or else its name or its links.
    """
    rows = cables.rows
    if all(row.stage for row in rows):
        return {row.a_device for row in rows if row.stage in _HOST_STAGES}
    ports, neighbours = defaultdict[str, list[str]](list), defaultdict[str, set[str]](set)
    for row in rows:
        for name, port, other in ((row.a_device, row.a_port, row.b_device), (row.b_device, row.b_port, row.a_device)):
            ports[name].append(port)
            neighbours[name].add(other)
    upper = {row.b_device for row in rows}
    # The planner's own lists have the lower tier at end A.
    is_ordered = all(OWN_PORT.search(row.a_port) for row in rows if row.a_device not in upper)
    is_ordered = is_ordered and len(upper) < len(ports)

    def is_host(name: str) -> bool:
        if name in cables.kinds:
            return cables.kinds[name] in ("host", "unnamed")
        links, kinds = len(ports[name]), list(map(port_kind, ports[name]))
        if 2 * kinds.count("switch") >= links:
            return False
        if kinds.count("host") > max(kinds.count("switch"), links // 2):
            # Some switches call their ports eth1 and up too.
            return kind_named(name) != "switch" or not all(port.lower().startswith("eth") for port in ports[name])
        if is_ordered:
            return name not in upper
        if kind := kind_named(name):
            return kind == "host"
        return links <= _MOST_HOST_LINKS and all(len(ports[other]) > links for other in neighbours[name])

    return set(filter(is_host, ports))
