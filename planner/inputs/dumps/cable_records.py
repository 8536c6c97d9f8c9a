"""Reads the rows of a table of cables: which are links, and what each says of its ends and its cable."""

import re
import string
from collections.abc import Iterator
from functools import lru_cache

from planner.errors import InputError
from planner.inputs.dumps.breakouts import legs_of
from planner.inputs.dumps.cable_columns import WHOLE_END
from planner.inputs.dumps.cable_headings import ENDS, words_of
from planner.inputs.dumps.cable_rows import SHEET, CableList, CableRow, Kind
from planner.inputs.dumps.dump import Remark
from planner.inputs.dumps.infiniband import link_gbps
from planner.inputs.dumps.roles import MANAGEMENT, kind_named, port_kind
from planner.inputs.text import units
from planner.inputs.text.sheets import Cell, cell_text
from planner.inputs.text.tables import OVERFLOW, Table
from planner.inputs.text.typed import shown

Record = dict[str, Cell]
# By the first two letters of a unit or of its name.
_METRES = {"m": 1.0, "me": 1.0, "km": 1000.0, "ki": 1000.0, "cm": 0.01, "ce": 0.01, "mi": 1609.344, "in": 0.0254}
_METRES |= {"ft": 0.3048, "fe": 0.3048, "fo": 0.3048, "mm": 0.001}
_UNITS_IN_HEADINGS = "km", "cm", "mm", "ft", "feet", "inches"
_STAGES = "node_leaf", "leaf_spine", "spine_core", "leaf_leaf", "manager", "site_site"
_MOST_GBPS = 6400
_NOT_LAID = re.compile(
    r"plan|propos|future|pending|order|reserv|stag|to ?(do|be|install)|not |no$|false|remov|decommissioned|disconn|retir|spare",
    re.IGNORECASE,
)
# NetBox's "decommissioning" is of a cable that is still plugged in.
_LAID = re.compile(
    r"connect|activ|install|up$|ok$|yes|true|done|complet|live|in (use|service)|exist|verif|pass|test|decommissioning",
    re.IGNORECASE,
)
_POWER = re.compile(r"(dcim\.)?power|pdu", re.IGNORECASE)
_OF_A_PANEL = re.compile(r"(dcim\.)?(front|rear) ?port", re.IGNORECASE)


def whole_records(table: Table) -> Iterator[tuple[int, Record]]:
    """The rows that are no notes. One that has too many cells, or that a cut has shortened, is refused."""
    records = [(index, record) for index, record in table.records() if not table.is_note(index)]
    for index, record in records:
        if table.overflows(index):
            raise InputError(f"{table.place(index)}: {OVERFLOW}")
        if index == records[-1][0] and not table.sheet.title and _is_cut(table, index, records[0][0]):
            raise InputError(f"{table.place(index)}: has fewer cells than the rows above; the file is cut short")
        yield index, record


def _is_cut(table: Table, last: int, first: int) -> bool:
    """Some programs leave out a row's empty cells at its end, so only a list of full rows shows a cut."""
    rows = table.sheet.rows
    return len(rows[last]) < len(table.header) and all(len(row) >= len(table.header) for row in rows[first:last] if row)


def length_of(table: Table, text: str, usual_unit: str = "m") -> float:
    figure = text.rstrip(string.ascii_letters + " ")
    unit = text[len(figure) :].strip() or usual_unit
    if not figure or unit.lower()[:2] not in _METRES:
        raise ValueError(f"'{text}' is not a length; write it like 3 m")
    return round(table.amount(figure)[0] * _METRES[unit.lower()[:2]], 3)


@lru_cache(maxsize=256)
def _gbps(text: str) -> int:
    gbps = (text.isalpha() and link_gbps("4", text)) or round(units.gbps(re.sub(r"(?<=G)b?E$", "", text)))
    if gbps > _MOST_GBPS:
        raise ValueError(f"'{text}' is not a link's speed; write it like 400G")
    return gbps


@lru_cache(maxsize=256)
def _use(words: str) -> str:
    """The code of the finding that leaves out a cable of that type, network or sheet."""
    if _POWER.match(words):
        return "power-cords"
    if words.startswith("dcim.console") or (MANAGEMENT.search(words) and kind_named(words) != "host"):
        return "management-links"
    if words.lower() == "nvlink":
        return "other-links"
    return "rows-left-out" if words.startswith("circuits.") else ""


def cables_in(table: Table, list_format: str) -> CableList:
    return _CableReader(table, list_format).cables()


class _CableReader:
    def __init__(self, table: Table, list_format: str) -> None:
        self._table = table
        self._format = list_format
        self._types = [name for name in table.columns if "type" in name]
        self._unit = "m"
        if "length_m" in table.columns:
            self._unit = next((word for word in words_of(table.heading("length_m")) if word in _UNITS_IN_HEADINGS), "m")
        self._remarks: list[Remark] = []
        self._kinds: dict[str, Kind] = {}

    def cables(self) -> CableList:
        rows, planned = list[CableRow](), list[CableRow]()
        for index, record in whole_records(self._table):
            try:
                texts = {name: cell_text(cell) for name, cell in record.items()}
                legs = self._legs(index, texts)
            except ValueError as error:
                raise InputError(f"{self._table.place(index)}: {error}") from None
            (planned if legs and self._is_planned(texts.get("status", "")) else rows).extend(legs)
        return CableList(self._format, rows, tuple(self._remarks), self._kinds, planned)

    def _place(self, index: int) -> str:
        return f"{self._table.sheet.path.name}, {self._table.sheet.within(index)}"

    def _is_planned(self, status: str) -> bool:
        if _NOT_LAID.match(status):
            return True
        if status and not _LAID.match(status):
            self._remarks.append(Remark("status-unknown", shown(status)))
        return False

    def _legs(self, index: int, texts: dict[str, str]) -> list[CableRow]:
        if self._table.columns["a_device"] == self._table.columns["a_port"]:
            for side in "ab":
                if found := WHOLE_END.fullmatch(texts.pop(f"{side}_port", "")):
                    texts[f"{side}_device"], texts[f"{side}_port"] = found.groups()
        is_whole = all(name in texts for name in ENDS)
        if code := self._left_out_as(texts) or ("" if is_whole else "rows-left-out"):
            is_named = is_whole and code != "rows-left-out"
            subject = "{a_device} {a_port} to {b_device} {b_port}".format_map(texts) if is_named else self._place(index)
            self._remarks.append(Remark(code, subject))
            return []
        row = self._row(texts)
        legs = legs_of(row)
        if len(legs) != 1:
            self._remarks.append(
                Remark("breakouts", row.describe()) if legs else Remark("rows-left-out", self._place(index))
            )
        for side in "ab":
            words = texts.get(f"{side}_type")
            if words and (kind := "panel" if _OF_A_PANEL.match(words) else kind_named(words)):
                self._kinds.update((getattr(leg, f"{side}_device"), kind) for leg in legs)
        return legs

    def _left_out_as(self, texts: dict[str, str]) -> str:
        """The planner's own list has stages, and names its networks itself."""
        if texts.get("stage") in _STAGES:
            return ""
        if "power" in (port_kind(texts.get("a_port", "")), port_kind(texts.get("b_port", ""))):
            return "power-cords"
        told = (texts[name] for name in (*self._types, "network") if name in texts)
        return next(filter(None, map(_use, (*told, self._table.sheet.title))), "")

    def _row(self, texts: dict[str, str]) -> CableRow:
        # NetBox has no field for a part: its description often holds one, and its type is the medium.
        cable = texts.get("cable") or texts.get("description", "")
        if not cable and self._format != SHEET:
            cable = texts.get("type 0", "")
        stage = texts.get("stage", "")
        sites = [set(texts[name].split(",")) for name in ("a_site", "b_site") if name in texts]
        if len(sites) == 2 and sites[0].isdisjoint(sites[1]):
            stage = "site_site"
        values = texts | {"cable": cable, "stage": stage if stage in _STAGES else ""}
        figures = {name: self._figure(texts, name) if name in texts else None for name in ("gbps", "length_m")}
        return CableRow._make(figures[name] if name in figures else values.get(name, "") for name in CableRow._fields)

    def _figure(self, texts: dict[str, str], name: str) -> float | None:
        """A sheet of the user's own may have anything there, such as TBD, and its links are still good."""
        try:
            if name == "gbps":
                return _gbps(texts[name])
            return length_of(self._table, texts[name], texts.get("length_unit", self._unit))
        except ValueError:
            if self._format != SHEET:
                raise
            self._remarks.append(
                Remark("cells-unread", f"{shown(texts[name])} under {shown(self._table.heading(name))}")
            )
            return None
