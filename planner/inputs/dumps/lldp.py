"""LLDP neighbours as Cumulus, SONiC and EOS print them, of one device or of many, saved from a terminal or a script."""

import json
import re
from bisect import bisect_right
from collections import defaultdict
from pathlib import Path

from planner.errors import InputError
from planner.inputs.dumps.lldp_json import tables_in
from planner.inputs.dumps.neighbours import Neighbour, NeighbourFile, NeighbourTable
from planner.inputs.dumps.roles import port_kind

_HEADINGS = {
    "port": r"Local ?Port|Local Interface|Interface|Port",
    "device": r"Remote ?(?:Device|Host)|Neighbor Device ID",
    "far_description": r"RemotePortDescr",
    "far_port": r"Remote ?Port(?:ID)?|Neighbor Port ID",
    "speed": r"Speed",
    "other": r"(?:Admin|Oper) Status|\S+",
}
_HEADING = re.compile("|".join(rf"(?P<{name}>{pattern})(?!\S)" for name, pattern in _HEADINGS.items()))
_HEADER = rf"(?:{_HEADINGS['port']})[ \t][\w \t]{{0,99}}(?:{_HEADINGS['device']})[ \t]+(?:{_HEADINGS['far_port']})"
_RECORD = r"Interface:\s+([^\s,]+), via:|Interface (\S+) detected \d+ LLDP"
MARK = re.compile(rf'{_HEADER}|{_RECORD}|"lldp(?:Neighbors)?"\s*:')
_HEADER_LINE, _RECORD_LINE = re.compile(_HEADER), re.compile(_RECORD)
_FACT = re.compile(r"(?:- )?(SysName|System Name|PortID|Port ID|PortDescr|Port Description)\s*:\s*(.*)")
_FIELDS = {"SysName": "device", "System Name": "device", "PortID": "far_port", "Port ID": "far_port"}
_NAME = r"[A-Za-z0-9][\w.-]*"
_PROMPT = re.compile(rf"\[?(?:[\w.-]+@({_NAME})[^$#>]*|({_NAME})(?:\([\w.-]+\))?)[$#>]\s*(.*)")
_COMMAND = re.compile(r"(sudo\s+)?(sh|sho|show|nv|net|lldpctl|lldpcli|docker)\b")
_SSH = re.compile(rf"ssh\s+(?:-[ilopFJ]\s+\S+\s+|-\S+\s+)*(?:\S+@)?({_NAME})\s+\S")
# As echo, head and Ansible put a name above an output.
_BANNER = re.compile(
    rf"[-=#*>\[ ]*(?:(?:host(?:name)?|switch|device):? +)?(?:\S*/)?({_NAME}?)(?:\.(?:txt|log|json))?(?:[-=#*<\]: ]*| \| [A-Z]+ .*)",
    re.IGNORECASE,
)
# As pdsh and clush put a name before each line.
_PREFIX = re.compile(rf"({_NAME})(?::| +\|)(?: |$)")
_NOISE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]| ?--More-- ?|\x08")
_RULE = re.compile(r"-{3,}( +-+)*")
_TOTAL = re.compile(r"Total entries displayed:\s*(\d{1,9})")
_SPEED = re.compile(r"(\d{1,4})G")
_WORD = re.compile(r"\S+")


def read_neighbours(text: str, path: Path) -> NeighbourFile:
    lines = list(enumerate(_NOISE.sub("", text).split("\n"), 1))
    first = next((line for _, line in lines if MARK.search(line)), "")
    by_device = defaultdict[str, list[tuple[int, str]]](list)
    if _PREFIX.match(first) and not _RECORD_LINE.match(first):
        for number, line in lines:
            if prefix := _PREFIX.match(line):
                by_device[prefix[1]].append((number, line[prefix.end() :]))
    else:
        by_device[""] = lines
    return NeighbourFile([table for name, own in by_device.items() for table in _NeighbourReader(path, name).read(own)])


class _NeighbourReader:
    def __init__(self, path: Path, owner: str) -> None:
        self._path = path
        self._owner = owner
        self._tables: list[NeighbourTable] = []
        # The name for the next table, and whether a prompt gave it.
        self._name = ""
        self._is_prompted = False
        # The columns of the table that is being read, and where each starts.
        self._columns: list[str] = []
        self._starts: list[int] = []
        self._record: dict[str, str] = {}
        self._in_records = False
        self._number = 0

    def read(self, lines: list[tuple[int, str]]) -> list[NeighbourTable]:
        text = "\n".join(line for _, line in lines)
        offset = read_to = 0
        for self._number, line in lines:
            if offset < read_to or not (content := line.strip()):
                pass
            elif content[0] == "{" or (content[0] == "[" and content[1:].lstrip()[:1] in ("", "{")):
                read_to = self._read_json(text, offset + line.index(content))
            else:
                self._read_line(line.expandtabs(), content)
            offset += len(line) + 1
        self._end_record()
        return self._tables

    def _error(self, cause: str) -> InputError:
        return InputError(f"{self._path}, line {self._number}: {cause}")

    def _start_table(self, name: str = "") -> list[Neighbour]:
        self._end_record()
        owner = name or self._owner or self._name
        if self._tables and not (owner and self._tables[-1].owner):
            raise self._error(
                "there are several tables of neighbours, and one does not say whose it is. Keep each switch's prompt, "
                "put its name on a line above its table, or save a file for each switch"
            )
        self._tables.append(NeighbourTable(self._path, owner, []))
        self._name, self._is_prompted, self._columns, self._in_records = "", False, [], False
        return self._tables[-1].neighbours

    def _read_json(self, text: str, start: int) -> int:
        """The offset of the end of the value."""
        try:
            value, end = json.JSONDecoder().raw_decode(text, start)
            tables = list(tables_in(value, ""))
        except json.JSONDecodeError as error:
            self._number += text.count("\n", start, error.pos)
            raise self._error(f"is cut short, or is not valid JSON: {error.msg}") from None
        except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
            raise self._error("is not the JSON of neighbours that lldpctl, NVUE or EOS gives") from None
        for owner, neighbours in tables:
            self._start_table(owner).extend(neighbours)
        return end

    def _read_line(self, line: str, content: str) -> None:
        if _HEADER_LINE.match(content):
            self._start_table()
            headings = list(_HEADING.finditer(line))
            self._columns = [found.lastgroup or "" for found in headings]
            self._starts = [found.start() for found in headings]
        elif content == "LLDP neighbors:":
            self._start_table()
            self._in_records = True
        elif found := _RECORD_LINE.match(content):
            if self._name or not self._in_records:
                self._start_table()
            self._end_record()
            self._in_records = True
            self._record = {} if "detected 0" in content else {"port": found[1] or found[2]}
        elif self._record and (found := _FACT.match(content)):
            self._note_fact(found[1], found[2])
        elif _RULE.fullmatch(content):
            self._read_rule(line)
        elif found := _TOTAL.match(content):
            if self._tables and int(found[1]) > len(self._tables[-1].neighbours):
                raise self._error(f"the table above is cut short: it should have {found[1]} entries")
        elif found := _PROMPT.fullmatch(content):
            self._read_prompt(found[1] or found[2], found[3])
        elif self._columns and self._is_row(line):
            self._read_row(line)
        elif not (self._is_prompted or line[0].isspace()) and (found := _BANNER.fullmatch(content)):
            self._name = found[1]

    def _read_prompt(self, device: str, command: str) -> None:
        """A prompt is the switch's only if the command runs there."""
        remote = _SSH.search(command)
        self._name = remote[1] if remote else device if _COMMAND.match(command) else ""
        self._is_prompted, self._columns, self._in_records = bool(self._name), [], False

    def _read_rule(self, line: str) -> None:
        """Reads a ruled line. Under a header it marks the columns. Under rows it ends their table."""
        starts = [found.start() for found in _WORD.finditer(line)]
        if self._columns and self._tables[-1].neighbours:
            self._columns = []
        elif len(starts) == len(self._columns):
            self._starts = starts

    def _is_row(self, line: str) -> bool:
        words = line.split()
        if port_kind(words[0]) or words[0] == "eth0":
            return True
        cells = self._aligned(line)
        return bool(cells and cells["device"] and cells["far_port"] and re.search(r"\d|^$", cells["port"]))

    def _aligned(self, line: str) -> dict[str, str] | None:
        """A row's cells by where its words are, if they are under their headings."""
        cells: list[list[str]] = [[] for _ in self._columns]
        for word in _WORD.finditer(line):
            column = max(0, bisect_right(self._starts, word.start()) - 1)
            if column + 1 < len(cells) and word.end() > self._starts[column + 1]:
                return None
            cells[column].append(word[0])
        return dict(zip(self._columns, map(" ".join, cells), strict=True)) if len(cells[0]) <= 1 else None

    def _read_row(self, line: str) -> None:
        cells = self._aligned(line)
        if cells is None:
            cells = dict(zip(self._columns, line.split(), strict=False))
        # NVUE lists the ports without a neighbour too, with their speed or their type.
        elif not cells["device"] and not cells["far_port"] and "speed" in cells and len(line.split()) > 1:
            return
        neighbours = self._tables[-1].neighbours
        # A port's second neighbour is on a line without the port.
        port = cells["port"] or (neighbours[-1].port if neighbours else "")
        if not (port and cells.get("far_port")):
            raise self._error(
                "is not a whole row of neighbours; the file is cut short or was changed, so save it again"
            )
        speed = _SPEED.fullmatch(cells.get("speed", ""))
        gbps = int(speed[1]) if speed else None
        neighbours.append(Neighbour(port, cells["device"], cells["far_port"], cells.get("far_description", ""), gbps))

    def _note_fact(self, label: str, value: str) -> None:
        field = _FIELDS.get(label, "far_description")
        if field in self._record:
            # EOS lists a port's second neighbour under the same heading.
            port = self._record["port"]
            self._end_record()
            self._record = {"port": port}
        # lldpd starts a port's id with its type: ifname, local or mac.
        self._record[field] = (value.partition(" ")[2] if label == "PortID" else value).strip('" ')

    def _end_record(self) -> None:
        record, self._record = self._record, {}
        if not record:
            return
        if not record.get("far_port"):
            raise self._error(f"the neighbour on {record['port']} has no port; the file is cut short, so save it again")
        self._tables[-1].neighbours.append(
            Neighbour(record["port"], record.get("device", ""), record["far_port"], record.get("far_description", ""))
        )
