"""Finds a table of cables in a sheet, and the columns of its two ends."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

from planner import phrases
from planner.errors import InputError
from planner.inputs.dumps.cable_headings import ENDS, OF_AN_END, heading_of, words_of
from planner.inputs.dumps.roles import kind_named, port_kind
from planner.inputs.text.columns import (
    NEVER,
    ColumnKind,
    ColumnValues,
    Reading,
    Relation,
    Row,
    cell_at,
    header_above,
    readings,
    seen_columns,
    share_of_rows,
)
from planner.inputs.text.sheets import Cell, Sheet
from planner.inputs.text.tables import Table, is_words
from planner.inputs.text.typed import as_text

# A device and its port in one cell.
WHOLE_END = re.compile(r"([^\s:/]+)\s*[\s:/]\s*(\S+)")
_DEPTH = 200
_SAMPLE = 60
_DIGITS = re.compile(r"\d+")
_HOW_TO_NAME = "Head the device and the port of each end a_device, a_port, b_device and b_port"


def find_cable_table(sheet: Sheet, start: int = 0) -> Table | None:
    """The first table from that row on. Where it can be read in two ways, the user is asked."""
    if not (top := _top(sheet.rows, start)):
        return None
    header_row, first_row, header = top
    sample = _sample(sheet.rows, first_row)
    rivals = _readings_of_ends(header, sample)
    if len(rivals) > 1:
        raise InputError(
            f"{sheet.place(header_row)}: it is not clear which columns hold the ends of the cables: "
            f"{_columns_seen(header, sample, rivals)}. {_HOW_TO_NAME}"
        )
    if not rivals:
        return None
    columns = _other_columns(header, rivals[0]) | rivals[0]
    return Table(sheet, header_row, columns, ["gbps", "length_m"], ENDS, start=first_row, headings=header)


def names_ends(sheet: Sheet) -> bool:
    """Whether a sheet's headings are those of a list of cables, though a column may be missing."""
    headers = (row for row in sheet.rows[:_DEPTH] if is_words(*row))
    return any(len({heading_of(as_text(cell)).field for cell in row}.intersection(ENDS)) > 2 for row in headers)


def no_ends_error(sheet: Sheet) -> InputError | None:
    """Why a sheet that has a table of some kind gives no cables."""
    wide = (index for index, row in enumerate(sheet.rows[:_DEPTH]) if len(row) - row.count("") > 2)
    top = _top(sheet.rows, 0) or next(((index, index + 1, sheet.rows[index]) for index in wide), None)
    if not top or not (sample := _sample(sheet.rows, top[1])):
        return None
    fields = {heading_of(as_text(cell)).field for cell in top[2]}
    advice = _HOW_TO_NAME
    if "Termination A" in top[2] and "a_device" not in fields:
        advice = "It lacks Device A and Device B: add them to NetBox's table, or export all data"
    elif "cable_labels" in top[2]:
        advice = "A pull list names only racks: give the export `links` or `labels`"
    return InputError(
        f"{sheet.place(top[0])}: is no dump of a fabric, and no list of cables with a device and a port at each end. "
        f"Its columns are {_columns_seen(top[2], sample, [])}. {advice}"
    )


def _columns_seen(header: Row, sample: Sequence[Row], rivals: Sequence[Reading]) -> str:
    return phrases.first_few((column.sentence for column in seen_columns(header, sample, rivals)), 16)


def is_header(row: Row) -> bool:
    texts = [as_text(cell) for cell in row if cell != ""]
    if len(texts) < 2 or any((port_kind(text) and not is_words(text)) or text.isdecimal() for text in texts):
        return False
    headings = [heading_of(text) for text in texts if len(text) < 40]
    topics = [heading.topic for heading in headings]
    return topics.count("port") > 1 or ("port" in topics and topics.count("device") > 1)


def _top(rows: Sequence[list[Cell]], start: int) -> tuple[int, int, list[Cell]] | None:
    """A table's header row, its first line and its headings. Without any, its first line stands for the header row."""
    for index in range(start, min(len(rows), start + _DEPTH)):
        row = rows[index]
        if is_header(row) and (index + 1 == len(rows) or _shape(row) != _shape(rows[index + 1]) or is_words(*row)):
            return index, index + 1, _under_sides(row, rows[index - 1] if index else [])
        if _is_line(row):
            above = header_above(rows, index, lambda cell: not is_words(cell))
            if above is None or above < start:
                return index, index, [""] * len(row)
            return above, above + 1, rows[above]
    return None


def _shape(row: Row) -> list[str]:
    return [_DIGITS.sub("0", as_text(cell)) for cell in row]


def _is_line(row: Row) -> bool:
    texts = [as_text(cell) for cell in row if not is_words(cell)]
    ports = sum(bool(port_kind(text)) for text in texts)
    return (len(texts) > 2 and ports > 0) or sum(map(_is_whole_end, texts)) > 1


def _is_whole_end(text: str) -> bool:
    return bool((found := WHOLE_END.fullmatch(text)) and port_kind(found[2]))


def _under_sides(header: list[Cell], above: Row) -> list[Cell]:
    """Source and Destination may be in a row of their own, each over the first of its columns."""
    sides = [heading_of(as_text(cell)).side if len(words_of(as_text(cell))) < 3 else "" for cell in above]
    if sorted(filter(None, sides)) != ["a", "b"]:
        return header
    headings, over = list[Cell](), ""
    for at, cell in enumerate(header):
        if cell_at(above, at) != "":
            over = as_text(above[at]) if sides[at] else ""
        is_of_an_end = cell != "" and heading_of(as_text(cell)).topic in (*OF_AN_END, "")
        headings.append(f"{over} {as_text(cell)}" if over and is_of_an_end else cell)
    return headings


def _sample(rows: Sequence[Row], first: int) -> list[Row]:
    lines = (row for row in rows[first : first + _DEPTH] if len(row) - row.count("") > 1)
    return list(takewhile(lambda row: not (is_words(*row) and is_header(row)), lines))[:_SAMPLE]


def _readings_of_ends(header: Row, sample: Sequence[Row]) -> list[Reading]:
    headings = [heading_of(as_text(cell)) for cell in header]
    exact = [(heading.field, at) for at, heading in enumerate(headings) if heading.is_exact and heading.field in ENDS]
    named = [(heading.field, at) for at, heading in enumerate(headings) if heading.field in ENDS]
    if sorted(field for field, _ in exact) == sorted(ENDS):
        return [dict(exact)]

    def has_both_ends(reading: Reading) -> bool:
        """Bare numbers are ports only under a heading that says so."""
        return len(reading) == len(ENDS) and all(at in of_ports for at in (reading["a_port"], reading["b_port"]))

    of_ports = {at for at, heading in enumerate(headings) if heading.topic == "port"}
    of_ports |= {at for row in sample for at, cell in enumerate(row) if port_kind(as_text(cell))}
    if found := readings(header, sample, _FIELDS, _RELATIONS, is_enough=has_both_ends):
        return found
    if sorted(field for field, _ in named) == sorted(ENDS):
        return [dict(named)]
    whole = [
        at
        for at in range(len(header))
        if 2 * sum(_is_whole_end(as_text(cell_at(row, at))) for row in sample) > len(sample)
    ]
    return [dict(zip(ENDS, (whole[0], whole[0], whole[1], whole[1]), strict=True))] if len(whole) == 2 else []


def _device(cell: Cell) -> str | None:
    is_name = isinstance(cell, str) and re.search(r"[^\W\d]", cell) and cell.count(" ") < 4
    return str(cell) if is_name and (kind_named(str(cell)) or not port_kind(str(cell))) else None


def _port(cell: Cell) -> str | None:
    text = as_text(cell)
    is_port = isinstance(cell, str | float) and (port_kind(text) or (not is_words(text) and len(text) < 24))
    return text if is_port and not _is_whole_end(text) else None


def _field(name: str) -> ColumnKind:
    side, topic = name.split("_")

    def clue(text: str) -> float:
        heading = heading_of(text)
        if heading.side not in (side, "") or heading.topic not in (topic, ""):
            return NEVER
        return 3.0 * bool(heading.topic) + bool(heading.side)

    return ColumnKind(name, _device if topic == "device" else _port, clue)


def _holds_ports(port: ColumnValues) -> float:
    share = share_of_rows(lambda text: bool(port_kind(text)), port) or 0.0
    return 2 * share


def _holds_devices(device: ColumnValues) -> float:
    """Names of devices have numbers, which those of their kinds lack."""
    named = share_of_rows(lambda text: bool(kind_named(text)), device) or 0.0
    return 2 * named - 3 * (share_of_rows(is_words, device) or 0.0)


def _is_an_end(device: ColumnValues, port: ColumnValues) -> float:
    """A device has each port once, and has ports of its own kind. Their columns are close or share a word."""
    ends = [end for end in zip(device.values, port.values, strict=True) if None not in end]
    if not ends:
        return NEVER
    repeated = 1 - len(set(ends)) / len(ends)
    mismatched = share_of_rows(lambda name, own: {kind_named(name), port_kind(own)} == {"host", "switch"}, device, port)
    shared = set(words_of(device.heading)) & set(words_of(port.heading))
    return 1 - 6 * repeated - 4 * (mismatched or 0.0) + 0.4 * (abs(port.at - device.at) == 1) + 3 * bool(shared)


def _are_in_order(a_device: ColumnValues, a_port: ColumnValues, b_device: ColumnValues, b_port: ColumnValues) -> float:
    """The first device has the first port. Without words for the sides, end A is the first."""
    is_a_first = a_device.at < b_device.at
    return is_a_first - 2.0 * (is_a_first != (a_port.at < b_port.at))


_FIELDS = list(map(_field, ENDS))
_RELATIONS = [
    *(Relation((f"{side}_device",), _holds_devices) for side in "ab"),
    *(Relation((f"{side}_port",), _holds_ports) for side in "ab"),
    *(Relation((f"{side}_device", f"{side}_port"), _is_an_end) for side in "ab"),
    Relation(ENDS, _are_in_order),
]


def _other_columns(header: Row, ends: Reading) -> Reading:
    """A heading that is there twice without a side is of each end in turn. Every column of types is kept."""
    places = defaultdict[str, list[int]](list)
    headings = {at: heading_of(as_text(cell)) for at, cell in enumerate(header) if at not in ends.values()}
    for at, heading in sorted(headings.items(), key=lambda entry: not entry[1].is_exact):
        if heading.topic in OF_AN_END:
            places[heading.field].append(at)
        elif not (heading.side and heading.topic in ("cable_label", "description")):
            places[heading.topic].append(at)
    columns = {f"type {number}": at for number, at in enumerate(places["type"])}
    sides = "ab" if ends["a_device"] < ends["b_device"] else "ba"
    for topic in OF_AN_END[2:]:
        if len(own := sorted(places.pop(topic, ()))) == 2:
            columns |= {f"{side}_{topic}": at for side, at in zip(sides, own, strict=True)}
    return columns | {field: own[0] for field, own in places.items() if field not in ("", "other", "device", "port")}
