"""A file of any of the formats, recognised by its content."""

import gzip
import io
import json
import re
import zlib
from pathlib import Path
from typing import Any, Literal, NamedTuple

from planner.errors import InputError
from planner.inputs.dumps import ibdiagnet, iblinkinfo, ibnetdiscover, lldp, topologies
from planner.inputs.dumps.cable_rows import CableList
from planner.inputs.dumps.cable_sheets import has_cables, read_cable_sheets
from planner.inputs.dumps.dump import Dump
from planner.inputs.dumps.neighbours import NeighbourFile
from planner.inputs.text.files import decode, read_bytes
from planner.inputs.text.sheet_files import is_workbook, sheets_of

MAX_DUMP_BYTES = 200_000_000
# A format shows within this much of a file's start, and a table's header within less.
_HEAD = 1_000_000
_HEAD_OF_A_TABLE = 100_000
_GZIP = b"\x1f\x8b"
_FORMATS = (
    "the output of ibnetdiscover, iblinkinfo or ibdiagnet, LLDP neighbours, UFM's or NetQ's JSON, a topology.dot, "
    "a list of links or cables, or a plan.json"
)
_READERS = (
    (iblinkinfo.MARK, iblinkinfo.read_link_info),
    (ibnetdiscover.RECORD, ibnetdiscover.read_records),
    (ibnetdiscover.PORT_LINE, ibnetdiscover.read_ports),
    (ibdiagnet.MARK, ibdiagnet.read_database),
    (topologies.DOT, topologies.read_dot),
    (lldp.MARK, lldp.read_neighbours),
    (topologies.CONTAINERLAB, topologies.read_containerlab),
)
_JSON_START = re.compile(r"[\s\[]*+(\{|\]|$)")
_JSON_KEY = re.compile(r'"(planner_version|source_guid|guid|nodes|links)"')
JsonKind = Literal["plan", "ufm-links", "ufm-systems", "netq", "air"]
_TELLING_KEYS: dict[JsonKind, set[str]] = {
    "plan": {"planner_version"},
    "ufm-links": {"source_guid", "destination_guid"},
    "ufm-systems": {"guid", "type"},
    "netq": {"nodes", "links"},
}


class JsonFile(NamedTuple):
    kind: JsonKind
    entries: list[dict[str, Any]]
    is_packed: bool = False


def read_file(path: Path) -> Dump | CableList | NeighbourFile | JsonFile:
    stored, first_line = read_bytes(path, MAX_DUMP_BYTES), 1
    content = _unzipped(stored, path) if (is_packed := stored.startswith(_GZIP)) else stored
    if len(content) > _HEAD and not is_packed:
        _check_head(content[:_HEAD], path)
    if not is_workbook(content):
        # Text that was pasted from a page or a mail has no-break spaces.
        text = decode(content, path).replace("\u00a0", " ")
        if not (head := text[:_HEAD]).strip():
            raise InputError(f"{path}, line 1: is empty; give {_FORMATS}")
        for mark, read in _READERS:
            if mark.search(head):
                return read(text, path)
        first_line += head[: -len(head.lstrip())].count("\n")
        if _JSON_START.match(head):
            return _json_file(text, path, first_line)._replace(is_packed=is_packed)
    if cables := read_cable_sheets(sheets_of(content, path, MAX_DUMP_BYTES)):
        return cables
    raise _no_dump(path, first_line)


def _check_head(head: bytes, path: Path) -> None:
    """Refuses a long file by its start, before the rest is unpacked, decoded and split into cells."""
    if is_workbook(head):
        return
    # Every mark is plain ASCII, whatever the encoding.
    text = head.replace(b"\0", b"").decode("ascii", "ignore").replace("\r", "\n")
    if any(mark.search(text) for mark, _ in _READERS) or (_JSON_START.match(text) and _JSON_KEY.search(text)):
        return
    lines = re.sub(r"\n+", "\n", text[:_HEAD_OF_A_TABLE]).rpartition("\n")[0]
    # The cut may fall within a quoted cell.
    lines += '"' * (lines.count('"') % 2)
    if not lines.strip() or not any(map(has_cables, sheets_of(lines.encode(), path))):
        raise _no_dump(path, 1)


def _no_dump(path: Path, line: int) -> InputError:
    return InputError(
        f"{path}, line {line}: is no dump of a fabric, or is cut short before its first link; give {_FORMATS}"
    )


def _unzipped(content: bytes, path: Path) -> bytes:
    unpacked, lines = io.BytesIO(), 1
    try:
        with gzip.open(io.BytesIO(content)) as file:
            # In pieces, so that a bomb stops at the limit and a cut file can name its line.
            while unpacked.tell() <= MAX_DUMP_BYTES and (piece := file.read1(1_000_000)):
                unpacked.write(piece)
                if unpacked.tell() - len(piece) <= _HEAD < unpacked.tell() <= MAX_DUMP_BYTES:
                    _check_head(unpacked.getvalue()[:_HEAD], path)
    except (OSError, EOFError, zlib.error):
        lines += unpacked.getvalue().count(b"\n")
        raise InputError(f"{path}, line {lines}: the gzip file is cut short or damaged; copy it again") from None
    if unpacked.tell() > MAX_DUMP_BYTES:
        raise InputError(f"{path}: unpacks to more than {MAX_DUMP_BYTES // 1_000_000} MB, the most that is read")
    return unpacked.getvalue()


def _json_file(text: str, path: Path, first_line: int) -> JsonFile:
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: is cut short, or is not valid JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise _no_dump(path, first_line) from None
    topology = value.get("content", value) if isinstance(value, dict) else None
    # NetQ lists its nodes, and Air has them under their names.
    if isinstance(topology, dict) and isinstance(topology.get("nodes"), dict) and "links" in topology:
        return JsonFile("air", [topology])
    entries = value if isinstance(value, list) else [value]
    if entries and all(isinstance(entry, dict) for entry in entries):
        for kind, keys in _TELLING_KEYS.items():
            if keys <= entries[0].keys():
                return JsonFile(kind, entries)
    raise _no_dump(path, first_line)
