"""What ``ibnetdiscover`` prints: a record for each node or, with ``-p``, a line for each port."""

import re
from pathlib import Path

from planner.inputs.dumps.assembly import assemble
from planner.inputs.dumps.dump import Dump, DumpEnd, DumpLink
from planner.inputs.dumps.infiniband import Node, cut_short, devices_of, guid_key, is_left_out, link_gbps, unreadable

_GUID = r"[0-9a-fA-F]{1,16}"
RECORD = re.compile(rf'^[ \t]*(Switch|Ca|Hca|Rt)[ \t]*(\d{{1,3}})[ \t]*"[SHR]-({_GUID})"(?:[ \t]*#[ \t]*"(.*)")?', re.M)
# A shell's "[1]+ Done" is no link.
_LINE_START = re.compile(r'(Switch|Ca|Rt)\s*\d+\s*("|$)|\[\d{1,3}(\](?![-+])|$)')
_LINK = re.compile(rf'\[(\d{{1,3}})\][^"]*"([SHR])-({_GUID})"\s*\[(\d{{1,3}})\][^"]*(?:"(.*)")?(.*)')
_RATE = re.compile(r"\b(\d{1,2})x([A-Z]DR(?:10)?)")
_FACT = re.compile(rf"(devid|sysimgguid)=0x0*({_GUID})")
_PORT = rf"(CA|SW|RT)[ \t]+\d+[ \t]+(\d{{1,3}})[ \t]+(0x{_GUID})"
PORT_LINE = re.compile(rf"^[ \t]*{_PORT}[ \t]+(?:(\d{{1,2}})x|\S+)[ \t]+([A-Z]\w*|\S+)(.*)", re.M)
_FAR_END = re.compile(rf"\s*-\s+{_PORT}\s+\(\s*'(.*?)' - '(.*)'\s*\)")
_UNLINKED = re.compile(r"[^'-]*'(.*)'")
_PORT_START = re.compile(r"(CA|SW|RT)(\s+\d|$)")
_KINDS = {"S": "switch", "C": "adapter", "H": "adapter", "R": "router"}


def read_records(text: str, path: Path) -> Dump:
    nodes: dict[str, Node] = {}
    facts: dict[str, str] = {}
    listed: list[tuple[int, DumpLink, str, str]] = []
    key = ""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if found := _LINK.match(line):
            if not key:
                raise unreadable(path, number, "ibnetdiscover")
            port, kind, guid, far_port, description, rest = found.groups()
            gbps = link_gbps(*rate.groups()) if (rate := _RATE.search(rest)) else None
            listed.append(
                (
                    number,
                    DumpLink(DumpEnd(key, port), DumpEnd(guid_key(guid), far_port), gbps),
                    kind,
                    description or guid,
                )
            )
        elif found := _FACT.match(line):
            facts[found[1]] = found[2].lower()
        elif found := RECORD.match(line):
            key, system = guid_key(found[3]), facts.get("sysimgguid", "").lstrip("0")
            description = (found[4] or "").strip()
            chip, facts = facts.get("devid", ""), {}
            nodes[key] = Node(_KINDS[found[1][0]], description, int(found[2]), system and guid_key(system), chip)
        elif _LINE_START.match(line):
            raise unreadable(path, number, "ibnetdiscover")
    last_ports = {link.a for _, link, _, _ in listed if link.a.device == key}
    for number, link, kind, description in listed:
        is_lost = link.b.device not in nodes or (link.b.device == key and link.b not in last_ports)
        if is_lost and not is_left_out(Node(_KINDS[kind], description)):
            raise cut_short(path, text, number, description)
    if facts or not last_ports:
        raise unreadable(path, text.rstrip().count("\n") + 1, "ibnetdiscover")
    return assemble("ibnetdiscover", devices_of(nodes), (link for _, link, _, _ in listed))


def read_ports(text: str, path: Path) -> Dump:
    nodes: dict[str, Node] = {}
    listed: list[tuple[int, DumpLink, Node]] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not _PORT_START.match(line):
            continue
        found = PORT_LINE.match(line)
        if not found or not (rest := _FAR_END.match(found[6]) or _UNLINKED.match(found[6])):
            raise unreadable(path, number, "ibnetdiscover -p")
        key, port, is_linked = guid_key(found[3]), int(found[2]), rest.re is _FAR_END
        if is_linked:
            link = DumpLink(DumpEnd(key, found[2]), DumpEnd(guid_key(rest[3]), rest[2]), link_gbps(found[4], found[5]))
            listed.append((number, link, Node(_KINDS[rest[1][0]], rest[5])))
        if (is_linked or found[1] == "SW") and (key not in nodes or port > (nodes[key].ports or 0)):
            nodes[key] = Node(_KINDS[found[1][0]], rest[4 if is_linked else 1].strip(), port)
    near_ends = {link.a for _, link, _ in listed}
    for number, link, far in listed:
        if link.b not in near_ends and not is_left_out(far):
            raise cut_short(path, text, number, far.description)
    return assemble("ibnetdiscover-p", devices_of(nodes), (link for _, link, _ in listed))
