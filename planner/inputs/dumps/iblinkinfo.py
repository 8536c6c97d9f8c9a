"""What ``iblinkinfo`` prints: a line for each port, under its node's heading or, with ``-l``, on its own."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from planner.inputs.dumps.assembly import assemble
from planner.inputs.dumps.dump import Dump, DumpEnd, DumpLink, Remark
from planner.inputs.dumps.infiniband import (
    Node,
    cut_short,
    devices_of,
    guid_key,
    is_left_out,
    is_switch_description,
    link_gbps,
    unreadable,
)

MARK = re.compile(r"\]\s*==\(")
_GUID = r"0x[0-9a-fA-F]{1,16}"
_HEADING = re.compile(rf"(Switch|CA|Router|RT):?\s+(?:({_GUID})\s?)?(.*):$")
_NEAR = re.compile(rf'(?:({_GUID})\s+)?(?:"(.*)"\s+)?(?:(\d+)\s+)?(\d{{1,3}})\[[\s\d]*\]\s*$')
_FAR = re.compile(rf'\s*(?:({_GUID})\s+)?(?:(\d+)\s+(\d{{1,3}}))?\[[\s\d]*\]\s*"(.*)"\s*\((.*)\)')
_RATE = re.compile(r"\s*(\d{1,2})X\s+(\d{1,3}(?:\.\d+)?)")
# No adapter or cable of today is twelve lanes wide, so that note says nothing.
_COULD_BE = re.compile(r"Could be (?!12X)")
_LINE_START = re.compile(rf'{_GUID}(\s+["\d]|$)|\d+\s+\d+\[')
# A port that is not down, but whose peer did not answer.
_NO_PEER = '"Port not available"'
_KINDS = {"Switch": "switch", "CA": "adapter"}
# A card has two ports, and a planarized one shows four.
_MOST_ADAPTER_PORTS = 4


class _Side(NamedTuple):
    lid: str
    port: str
    description: str


class _Line(NamedTuple):
    number: int
    key: str
    near: _Side
    far: _Side
    far_key: str
    gbps: int | None
    could_be_faster: bool


def read_link_info(text: str, path: Path) -> Dump:
    nodes, lines, remarks = _nodes_and_lines(text, path)
    is_one_a_line = any(line.far_key for line in lines)
    # With --switches-only, adapters are seen only from their switches. One switch alone may be the start of any dump.
    needs_adapters = len(nodes) == 1 or any(node.kind == "adapter" for node in nodes.values())
    links, slow = [], []
    for line, far_key, is_sure in _paired(lines):
        if not far_key:
            far = Node("adapter", line.far.description)
            is_switch = int(line.far.port) > _MOST_ADAPTER_PORTS or is_switch_description(far.description)
            if not is_left_out(far) and (needs_adapters or is_switch):
                raise cut_short(path, text, line.number, far.description)
            nodes[far_key := line.far_key or f"{line.key}:{line.near.port}"] = far
        links.append(DumpLink(DumpEnd(line.key, line.near.port), DumpEnd(far_key, line.far.port), line.gbps))
        slow += [links[-1].a] * line.could_be_faster
        remarks += [Remark("far-end-guessed", f"{path.name}, line {line.number}")] * (not is_sure)
    dump = assemble("iblinkinfo-l" if is_one_a_line else "iblinkinfo", devices_of(nodes), links, remarks)
    noted = set(slow)
    slower = (Remark("could-be-faster", dump.describe(link)) for link in dump.links if {link.a, link.b} & noted)
    return replace(dump, remarks=(*dump.remarks, *slower))


def _nodes_and_lines(text: str, path: Path) -> tuple[dict[str, Node], list[_Line], list[Remark]]:
    described: dict[str, tuple[str, str]] = {}
    highest: Counter[str] = Counter()
    lines, remarks = [], []
    kind = switch = description = ""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        left, mark, rest = line.partition("==(")
        if not mark:
            if heading := _HEADING.match(line):
                kind, switch, description = _KINDS.get(heading[1], "router"), heading[2], heading[3].strip()
            elif _LINE_START.match(line):
                raise unreadable(path, number, "iblinkinfo")
            continue
        state, _, right = rest.partition(")==>")
        near, far = _NEAR.match(left), _FAR.match(right)
        if not (near and (far or _NO_PEER in right) and (near[1] or switch)):
            raise unreadable(path, number, "iblinkinfo")
        key, own = guid_key(near[1] or switch), description if near[2] is None else near[2].strip()
        described[key] = kind if near[2] is None else "", own
        highest[key] = max(highest[key], int(near[4]))
        if not far:
            remarks.append(Remark("far-end-unknown", f"{own} port {near[4]}"))
        elif far[3]:
            gbps = link_gbps(*rate.groups()) if (rate := _RATE.match(state)) else None
            sides = _Side(near[3], near[4], own), _Side(far[2], far[3], far[4].strip())
            lines.append(
                _Line(number, key, *sides, guid_key(far[1]) if far[1] else "", gbps, bool(_COULD_BE.search(far[5])))
            )
    linked = {line.key for line in lines}
    nodes = {
        key: Node(kind or ("switch" if highest[key] > _MOST_ADAPTER_PORTS else "adapter"), own, highest[key])
        for key, (kind, own) in described.items()
    }
    return {key: node for key, node in nodes.items() if node.kind == "switch" or key in linked}, lines, remarks


def _paired(lines: list[_Line]) -> Iterator[tuple[_Line, str, bool]]:
    """Each link once, with the key of its far end, blank if that has no line, and whether only one line fits.

    LIDs alone do not do: they repeat between planes, and are all 0 without a subnet manager.
    """

    def ends(line: _Line) -> tuple[object, object]:
        if line.far_key:
            return (line.key, line.near.port), (line.far_key, line.far.port)
        return line.near, line.far

    waiting = defaultdict[tuple[object, object], deque[_Line]](deque)
    for line in lines:
        near, far = ends(line)
        if others := waiting.get((far, near)):
            is_sure = len({other.key for other in others}) == 1 if len(others) < 3 else False
            other = others.popleft()
            yield line._replace(could_be_faster=line.could_be_faster or other.could_be_faster), other.key, is_sure
        else:
            waiting[near, far].append(line)
    for others in waiting.values():
        yield from ((line, "", True) for line in others)
