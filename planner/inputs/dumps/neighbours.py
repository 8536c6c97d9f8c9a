"""From the LLDP neighbours of many devices to one list of links."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from planner.errors import InputError
from planner.inputs.dumps.cable_rows import CableList, CableRow, Kind
from planner.inputs.dumps.dump import Remark
from planner.inputs.dumps.roles import kind_named, port_kind

_MAC = re.compile(r"([0-9a-f]{2}[:-]){5}[0-9a-f]{2}|([0-9a-f]{4}\.){2}[0-9a-f]{4}", re.IGNORECASE)
_IN_FULL = {"Et": "Ethernet", "Ma": "Management"}
_OF_A_FILE = re.compile(r"(?<![a-z])(show|lldp(ctl|cli)?|neighbou?rs?|table|detail|output)(?![a-z])", re.IGNORECASE)
_SUFFIXES = re.compile(r"(\.(txt|log|out|json|lldp|gz))+$", re.IGNORECASE)


class Neighbour(NamedTuple):
    """What a device sees at one of its ports. ``far_port`` may be a name, an alias or a MAC address."""

    port: str
    device: str
    far_port: str
    far_description: str = ""
    gbps: int | None = None


class NeighbourTable(NamedTuple):
    """``owner`` is blank if the file does not say whose table it is."""

    path: Path
    owner: str
    neighbours: list[Neighbour]


class NeighbourFile(NamedTuple):
    tables: list[NeighbourTable]


def cables_of(tables: Sequence[NeighbourTable]) -> CableList:
    seen, remarks = _by_owner(tables)
    far_ends = {
        (owner, port): far
        for owner, other in {(owner, each.device) for owner, own in seen.items() for each in own if each.device in seen}
        for port, far in _far_ports(owner, other, seen)
    }
    strangers = Counter(
        (each.device, _far_name(each)) for own in seen.values() for each in own if each.device not in seen
    )
    shared = {device for (device, port), uses in strangers.items() if uses > 1 and port_kind(port) == "host"}
    remarks += [Remark("shared-hostnames", device) for device in sorted(shared) if not _is_nameless(device)]
    rows, kinds = [], dict[str, Kind]()
    for owner, own in seen.items():
        for each in own:
            device, port = each.device, far_ends.get((owner, each.port)) or _far_name(each)
            is_managing = each.port == "eth0" or port_kind(each.port) == "management"
            if device in seen or is_managing:
                pass
            elif port_kind(port) == "switch" and device:
                remarks.append(Remark("no-neighbour-table", device))
            elif device in shared or _is_nameless(device):
                device = f"{device} on {owner} {each.port}".strip()
                kinds[device] = "unnamed"
            elif _MAC.fullmatch(port) and kind_named(device) != "switch":
                # Addresses are in no order, so they would put the adapters on the wrong rails.
                port, kinds[device] = f"on {owner} {each.port}", "host"
                remarks.append(Remark("adapters-by-address", device))
            rows.append(CableRow(owner, each.port, device or "an unnamed device", port, gbps=each.gbps))
    # A link between two switches is in the tables of both.
    once = {frozenset(row.ends): row for row in rows}
    return CableList("lldp", list(once.values()), tuple(dict.fromkeys(remarks)), kinds)


def _is_nameless(device: str) -> bool:
    return device.partition(".")[0] in ("", "localhost") or bool(_MAC.fullmatch(device))


def _by_owner(tables: Sequence[NeighbourTable]) -> tuple[dict[str, list[Neighbour]], list[Remark]]:
    """Each device's neighbours, with every device and port in one spelling."""
    told = {each.device for table in tables for each in table.neighbours}
    owners = [table.owner or _named_by_file(table.path, told) for table in tables]
    remarks = [
        Remark("named-after-file", f"{owner} from {table.path.name}")
        for table, owner in zip(tables, owners, strict=True)
        if not table.owner
    ]
    # A prompt has the short name, and LLDP often the domain too. Several domains make several devices.
    spellings = defaultdict[str, set[str]](set)
    for name in told.union(owners):
        spellings[_short(name)] |= {name.casefold()} - {_short(name)}
    usual = {_short(name): name for name in (*sorted(told), *owners) if len(spellings[_short(name)]) <= 1}
    seen = defaultdict[str, dict[Neighbour, None]](dict)
    for table, owner in zip(tables, owners, strict=True):
        own = seen[usual.get(_short(owner), owner)]
        for each in table.neighbours:
            device = usual.get(_short(each.device), each.device)
            own[each._replace(port=_in_full(each.port), device=device, far_port=_in_full(each.far_port))] = None
    return {owner: list(own) for owner, own in seen.items()}, remarks


def _short(name: str) -> str:
    return name.casefold() if name[:1].isdigit() or _MAC.fullmatch(name) else name.casefold().partition(".")[0]


def _in_full(port: str) -> str:
    return _IN_FULL[port[:2]] + port[2:] if port[:2] in _IN_FULL and port[2:3].isdigit() else port


def _named_by_file(path: Path, told: Collection[str]) -> str:
    """The longest name of a neighbour within the file's name, or else what is left of that or of its folder's."""
    known = {_short(name): name for name in told}
    for stem in (_SUFFIXES.sub("", path.name), path.absolute().parent.name):
        words = re.split(r"([\s_.-]+)", stem.casefold())
        runs = (
            "".join(words[start : end + 1]) for start in range(0, len(words), 2) for end in range(start, len(words), 2)
        )
        if run := max((run for run in runs if run in known), key=len, default=""):
            return known[run]
        if rest := _OF_A_FILE.sub("", stem).strip(" _.-"):
            return rest
    raise InputError(f"{path}, line 1: does not say whose neighbours these are; name the file after the switch")


def _far_name(neighbour: Neighbour) -> str:
    """A host gives its address as the port, and the port's name as its description."""
    description = neighbour.far_description
    is_a_name = " " not in description and port_kind(description) in ("host", "switch", "management")
    return description if is_a_name and _MAC.fullmatch(neighbour.far_port) else neighbour.far_port


def _far_ports(owner: str, other: str, seen: dict[str, list[Neighbour]]) -> Iterator[tuple[str, str]]:
    """The owner's ports to the other device, each with the name that the other has for its own end.

    SONiC tells its neighbours an alias, and a host tells an address. Those are paired in their order.
    """
    mine = [each for each in seen[owner] if each.device == other]
    theirs = {each.port: each for each in seen[other] if each.device == owner}
    styles = {_style(port) for port in theirs}
    naming_me = {name: port for port, each in theirs.items() for name in (each.far_description, each.far_port)}
    unpaired = []
    for each in mine:
        names = (each.far_port, naming_me.get(each.port), each.far_description)
        if far := next((name for name in names if name in theirs), None):
            del theirs[far]
            yield each.port, far
        elif _style(each.far_port) not in styles:
            unpaired.append(each)
    # Both devices must come to the same pairs, so the one whose name is first sets the order.
    if owner < other:
        ports = [each.port for each in sorted(unpaired, key=lambda each: _numbers(each.far_port))]
        yield from zip(ports, sorted(theirs, key=_numbers), strict=False)
    else:
        fars = sorted(theirs, key=lambda port: _numbers(theirs[port].far_port))
        yield from zip(sorted((each.port for each in unpaired), key=_numbers), fars, strict=False)


def _style(port: str) -> str:
    return re.split(r"\d", port, maxsplit=1)[0]


def _numbers(port: str) -> tuple[list[int], str]:
    return list(map(int, re.findall(r"\d{1,9}", port))), port
