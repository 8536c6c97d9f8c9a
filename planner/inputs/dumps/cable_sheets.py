"""The cables on all sheets of a workbook, or in a CSV file: a list of links, of NetBox's cables, of labels or of moves."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from planner.errors import InputError
from planner.inputs.dumps.cable_columns import find_cable_table, is_header, names_ends, no_ends_error
from planner.inputs.dumps.cable_headings import ENDS, heading_of
from planner.inputs.dumps.cable_records import cables_in, length_of, whole_records
from planner.inputs.dumps.cable_rows import LINKS_CSV, NETBOX, SHEET, CableList, CableRow, joined
from planner.inputs.dumps.dump import Remark
from planner.inputs.dumps.labels import Label, links_of_labels
from planner.inputs.dumps.roles import kind_named
from planner.inputs.text.sheets import Sheet, cell_text
from planner.inputs.text.tables import Table, find_table, is_words
from planner.inputs.text.typed import as_text

_OF_LABELS = {name: name for name in Label._fields}
_OF_MOVES = {f"after_{name}": name for name in CableRow._fields} | {name: name for name in ("gbps", "stage", "network")}
_OF_MOVES |= {name: name for name in ("action", *(f"before_{end}" for end in ENDS))}
_OF_DEVICES = {
    f"{prefix} {word}": field
    for prefix in ("", "node", "device", "host")
    for word, field in (("name", "name"), ("type", "type"), ("model", "model"), ("rack", "rack"))
}


def read_cable_sheets(sheets: Iterable[Sheet]) -> CableList | None:
    """A text file comes as a sheet for each delimiter that it may have, and the first with cables counts."""
    lists, others = list[CableList](), list[Sheet]()
    for sheet in sheets:
        own = [] if sheet.hidden else list(_lists_in(sheet))
        if own and not sheet.title:
            return joined(own)
        lists += own
        if not own and any(sheet.rows):
            others.append(sheet)
    if not lists:
        errors = (no_ends_error(sheet) for sheet in others if not sheet.hidden)
        if error := next(filter(None, errors), None):
            raise error
        return None
    cables = joined(lists)
    for sheet in others:
        if not sheet.hidden and names_ends(sheet) and (error := no_ends_error(sheet)):
            raise error
        if not sheet.hidden and (devices := _devices_in(sheet)):
            cables = _informed(cables, devices)
        else:
            subject = f"'{sheet.title}' of {sheet.path.name}" + (" (hidden)" if sheet.hidden else "")
            cables = cables._replace(remarks=(*cables.remarks, Remark("sheets-left-out", subject)))
    return cables


def has_cables(sheet: Sheet) -> bool:
    return bool(_table_of_labels(sheet) or _table_of_moves(sheet) or find_cable_table(sheet))


def _table_of_labels(sheet: Sheet) -> Table | None:
    return find_table(sheet, _OF_LABELS, {"cable_label", "end", "here"}.issubset, ["length_m"], ["here"])


def _table_of_moves(sheet: Sheet) -> Table | None:
    def is_of_moves(names: Collection[str]) -> bool:
        return "action" in names and not set(names).isdisjoint(ENDS)

    table = find_table(sheet, _OF_MOVES, is_of_moves, ["gbps"], ENDS)
    if table and (lacking := [f"after_{name}" for name in ENDS if name not in table.columns]):
        raise InputError(f"{table.place(table.header_row)}: is a list of moves that lacks the column {lacking[0]}")
    return table


def _lists_in(sheet: Sheet) -> Iterator[CableList]:
    """A sheet may have several tables, one below the other, each with its own header."""
    if table := _table_of_labels(sheet):
        yield _of_labels(table)
    elif table := _table_of_moves(sheet):
        yield _of_moves(table)
    else:
        table = find_cable_table(sheet)
        while table:
            rows = enumerate(table.body, table.first_row)
            end = next((at for at, row in rows if is_words(*row) and is_header(row) and row != table.header), None)
            following = None if end is None else find_cable_table(sheet, end)
            yield cables_in(replace(table, end=end if following else None), _format_of(table))
            table = following


def _format_of(table: Table) -> str:
    if not all(heading_of(table.heading(name)).is_exact for name in ENDS):
        return SHEET
    return LINKS_CSV if table.heading("a_device").lower().startswith("a") else NETBOX


def _of_labels(table: Table) -> CableList:
    labels = []
    for index, record in whole_records(table):
        try:
            name, end, here, cable, length = (cell_text(record.get(name, "")) for name in Label._fields)
            if not (name and here and end[:1] in ("A", "B")):
                raise ValueError("a label needs its cable_label, its end (A or B) and here")
            labels.append(Label(name, end, here, cable, length_of(table, length) if length else None))
        except ValueError as error:
            raise InputError(f"{table.place(index)}: {error}") from None
    try:
        return CableList("labels", links_of_labels(labels))
    except ValueError as error:
        raise InputError(f"{table.sheet.path}: {error}") from None


def _of_moves(table: Table) -> CableList:
    """The links that are left when all rows are carried out."""
    rows = table.sheet.rows
    standing: dict[tuple[str, ...], int] = {}
    for index, record in whole_records(table):
        standing.pop(tuple(as_text(record.get(f"before_{name}", "")) for name in ENDS), None)
        if record.get("action") != "remove":
            standing[tuple(as_text(record.get(name, "")) for name in ENDS)] = index
    kept = set(standing.values())
    left = [row if index in kept or index < table.first_row else [] for index, row in enumerate(rows)]
    cables = cables_in(replace(table, sheet=replace(table.sheet, rows=left)), "moves")
    return cables._replace(remarks=(*cables.remarks, Remark("only-moves", table.sheet.path.name)))


def _devices_in(sheet: Sheet) -> dict[str, dict[str, str]]:
    """What a sheet of devices, such as the cable validation tool's ``Nodes``, says of each."""
    try:
        table = find_table(sheet, _OF_DEVICES, {"name", "type"}.issubset)
    except InputError:  # it has two columns of names, so it is no plain list of devices
        return {}
    records = ({name: as_text(cell) for name, cell in record.items()} for _, record in table.records()) if table else ()
    return {record["name"]: record for record in records if "name" in record}


def _informed(cables: CableList, devices: Mapping[str, Mapping[str, str]]) -> CableList:
    def informed(row: CableRow) -> CableRow:
        a, b = devices.get(row.a_device, {}), devices.get(row.b_device, {})
        return row._replace(
            a_model=row.a_model or a.get("model", ""),
            b_model=row.b_model or b.get("model", ""),
            a_rack=row.a_rack or a.get("rack", ""),
            b_rack=row.b_rack or b.get("rack", ""),
        )

    kinds = {name: kind for name, facts in devices.items() if (kind := kind_named(facts.get("type", "")))}
    return cables._replace(
        rows=list(map(informed, cables.rows)),
        planned=list(map(informed, cables.planned)),
        kinds={**kinds, **cables.kinds},
    )
