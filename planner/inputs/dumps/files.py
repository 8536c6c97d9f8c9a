"""A file of any of the formats, told by its content."""

import gzip
import io
import json
import zlib
from pathlib import Path
from typing import Any, Literal, NamedTuple

from planner.errors import InputError
from planner.inputs.dumps import iblinkinfo, ibnetdiscover
from planner.inputs.dumps.cable_lists import CableList, find_cable_list, may_be_cable_list
from planner.inputs.dumps.dump import Dump
from planner.inputs.text.files import decode, read_bytes
from planner.inputs.text.sheet_files import is_workbook, sheets_of

MAX_DUMP_BYTES = 200_000_000
_GZIP = b"\x1f\x8b"
_FORMATS = "the output of ibnetdiscover or iblinkinfo, UFM's or NetQ's JSON, a list of links or cables, or a plan.json"
JsonKind = Literal["plan", "ufm-links", "ufm-systems", "netq"]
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


def read_file(path: Path) -> Dump | CableList | JsonFile:
    stored, first_line = read_bytes(path, MAX_DUMP_BYTES), 1
    content = _unzipped(stored, path) if (is_packed := stored.startswith(_GZIP)) else stored
    if not is_workbook(content):
        text = decode(content, path)
        if not (start := text.lstrip()[:100]):
            raise InputError(f"{path}, line 1: is empty; give {_FORMATS}")
        if iblinkinfo.MARK.search(text):
            return iblinkinfo.read_link_info(text, path)
        if ibnetdiscover.RECORD.search(text):
            return ibnetdiscover.read_records(text, path)
        if ibnetdiscover.PORT_LINE.search(text):
            return ibnetdiscover.read_ports(text, path)
        first_line += text.count("\n", 0, text.index(start))
        if start.lstrip("[ \t\n")[:1] in ("{", "]", ""):
            return _json_file(text, path, first_line)._replace(is_packed=is_packed)
        if not may_be_cable_list(text):
            raise _no_dump(path, first_line)
    if cables := find_cable_list(sheets_of(content, path, MAX_DUMP_BYTES)):
        return cables
    raise _no_dump(path, first_line)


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
    entries = value if isinstance(value, list) else [value]
    if entries and all(isinstance(entry, dict) for entry in entries):
        for kind, keys in _TELLING_KEYS.items():
            if keys <= entries[0].keys():
                return JsonFile(kind, entries)
    raise _no_dump(path, first_line)
