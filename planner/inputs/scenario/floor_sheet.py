"""Reads ``site.floor``: a sheet with a cell for each rack position. docs/hall.md has its form."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from planner.errors import InputError, advising
from planner.inputs.fields import nearest, squeezed
from planner.inputs.scenario.floor import BLOCKED, COMPUTE, MAX_POSITIONS, MAX_SIDE, NETWORK, NO_POSITION, TAKEN, Floor
from planner.inputs.text import units
from planner.inputs.text.sheet_files import read_sheets
from planner.inputs.text.sheets import Cell, Sheet, Unreadable
from planner.inputs.text.typed import as_text, shown, tidy

CORNER, TRAY = "Row", "tray"
KINDS = {"compute": COMPUTE, "network": NETWORK, "blocked": BLOCKED, "taken": TAKEN}
MAX_FLOOR_BYTES = 5_000_000
_MOST_PROBLEMS = 20
_LONGEST_NAME = 40
_KIND = re.compile(rf"(?<![\w-])({'|'.join(KINDS)})(?![\w-])", re.IGNORECASE)
_POWER = re.compile(r"(?<![\w.-])\d[\d.,]* ?[km]?w\b", re.IGNORECASE)
_KILOWATTS = re.compile(r"(?<![a-z])kilo-?watts?\b", re.IGNORECASE)
# A range, a product or spaced thousands, whose last figure alone would pass for the power.
_TWO_FIGURES = re.compile(
    r"(?<![\w.-])\d[\d.,]*(?: ?[-\u2010-\u2014~/x\u00d7*+] ?\d[\d.,]* ?[km]?| \d{3} ?)w\b", re.IGNORECASE
)
_ELECTRICAL = re.compile(r"\d ?(?:[km]?(?:w|va|watts?)[a-z]?|kv|amp\w*|volts?|btu|ph)\b", re.IGNORECASE)
# 17, 12-17, 17k, 32A, 3x32A and 400V. Beside a power, such a word is a name.
_BARE_FIGURE = re.compile(r"[\d.,]+k?|[1-9]\d*[-\u2013][1-9]\d*|(?:.*[x\u00d7*/])?[1-9]\d+ ?[av]", re.IGNORECASE)
# Other words, as in 'no compute' or 'compute from May', may take the position back.
_NAME = re.compile(r"(?:(?:rack|cabinet|cab) )?(?=\S*\d)\w[\w./:#+-]*", re.IGNORECASE)
_QUOTED_NAME = re.compile(r'["\u201c\u201e]([^"\u201c\u201d]+)["\u201c\u201d]')
_LEGEND = re.compile(r"\W*(?:\w+ )?(?:l[eé]gend[ae]?|leyenda|keys?|symbols?|图例|凡例)\b", re.IGNORECASE)
_AROUND_A_NAME = " .,;:()[]/|-"
_MARKS = TRAY, "x", "yes"


class _Position(NamedTuple):
    kind: str
    name: str = ""
    kw: float = 0.0


def _text(cell: Cell) -> str:
    if isinstance(cell, Unreadable):
        raise ValueError(cell.cause)
    return " ".join(tidy(as_text(cell)).split())


def _position(text: str) -> _Position:
    if quoted := _QUOTED_NAME.search(text):
        position = _position(" ".join(text.replace(quoted[0], " ").split()))
        if position.name or position.kind == NO_POSITION:
            raise ValueError(
                f'{shown(text)} must have one kind and one name; write it like: network "Main frame" 30 kW'
            )
        return position._replace(name=quoted[1])
    if text in ("", "-"):
        return _Position(NO_POSITION)
    if text.upper() in KINDS.values():
        return _Position(text.upper())
    if len(kinds := _KIND.findall(text)) != 1:
        guess = None if kinds else nearest(text, KINDS)
        hint = f"; did you mean '{guess}'?" if guess else ", with its name and power if you like: compute A01 30 kW"
        raise ValueError(f"{shown(text)} must say one of {', '.join(KINDS)}{hint}")
    kind = KINDS[kinds[0].lower()]
    rest = _KILOWATTS.sub("kW", _KIND.sub("", text))
    powers = _POWER.findall(rest)
    name = " ".join(_POWER.sub("", rest).split()).strip(_AROUND_A_NAME)
    if kind not in (COMPUTE, NETWORK):
        return _Position(kind, name)
    is_a_figure = _ELECTRICAL.search(name) or (not powers and _BARE_FIGURE.fullmatch(name))
    if len(powers) > 1 or is_a_figure or _TWO_FIGURES.search(rest):
        raise ValueError(
            f"{shown(text)} has no single power with its unit, kW; write it like: compute A01 30 kW. "
            "If the figure is a name, put it in quotation marks"
        )
    if name and not _NAME.fullmatch(name):
        raise ValueError(
            f"{shown(text)} also says {shown(name)}; delete that, or put it in quotation marks if it is the rack's name"
        )
    kw = units.kilowatts(powers[0]) if powers else 0.0
    if powers and not 0.1 <= kw <= 10_000:
        raise ValueError(f"{shown(powers[0])} is not the power of a rack; mark a position with none as blocked")
    return _Position(kind, name, kw)


def _unmerged(sheet: Sheet, top: int, left: int) -> Sheet:
    """The sheet with a merged cell of the grid in each position that it covers."""
    rows = [list(row) for row in sheet.rows]
    for block in sheet.merged:
        if block.rows.start <= top or block.columns.start <= left:
            continue  # a title, a label or a remark
        if max(len(block.rows), block.columns.stop - left - 1) > MAX_SIDE:
            place = sheet.place(block.rows.start, block.columns.start)
            raise InputError(f"{place}: is merged over more than {MAX_SIDE} positions, the most that are read")
        cell = sheet.rows[block.rows.start][block.columns.start]
        rows.extend([] for _ in range(len(rows), block.rows.stop))
        for row in block.rows:
            rows[row].extend([""] * (block.columns.stop - len(rows[row])))
            rows[row][block.columns.start : block.columns.stop] = [cell] * len(block.columns)
    return replace(sheet, rows=rows)


class _Reader:
    """The reader of the grid below and to the right of its corner."""

    def __init__(self, sheet: Sheet, top: int, left: int) -> None:
        self._sheet = _unmerged(sheet, top, left)
        self._top = top
        self._left = left
        self._is_below_a_legend = False
        self._labels: list[str] = []
        self._problems: list[str] = []
        self._headings = self._texts(top)[1:]
        while self._headings and not self._headings[-1]:
            self._headings.pop()
        self._rows: list[list[_Position]] = []
        self._row_numbers: list[int] = []
        # By the number of rows of racks above the line that marks them.
        self._marks: dict[int, set[int]] = {}
        self._named: dict[str, str] = {}

    def _fault(self, row: int, slot: int | None, cause: object) -> None:
        self._problems.append(f"{self._sheet.place(row, None if slot is None else self._left + 1 + slot)}: {cause}")

    def _texts(self, row: int) -> list[str]:
        texts = []
        for slot, cell in enumerate(self._sheet.rows[row][self._left :], -1):
            try:
                texts.append(_text(cell))
            except ValueError as error:
                self._fault(row, slot, error)
                texts.append("")
        return texts or [""]

    def floor(self) -> Floor:
        if len(self._headings) > MAX_SIDE:
            raise InputError(
                f"{self._sheet.place(self._top)}: has more than {MAX_SIDE} racks in a row, the most that are read"
            )
        for row in range(self._top + 1, len(self._sheet.rows)):
            self._read(row)
            if len(self._problems) >= _MOST_PROBLEMS:
                break
        if not (self._problems or any(each.kind == COMPUTE for row in self._rows for each in row)):
            self._fault(self._top, None, "the grid under this row has no compute position")
        crossings = () if self._problems or not self._marks else tuple(self._crossings())
        if self._problems:
            raise InputError(self._problems[:_MOST_PROBLEMS])
        powers = tuple(tuple(each.kw for each in row) for row in self._rows)
        return Floor(
            kinds=tuple("".join(each.kind for each in row) for row in self._rows),
            names=tuple(tuple(each.name for each in row) for row in self._rows),
            kw=powers if any(map(any, powers)) else (),
            crossings=crossings,
        )

    def _read(self, row: int) -> None:
        label, *cells = self._texts(row)
        slots = len(self._headings)
        filled = [text for text in (label, *cells) if text]
        if filled and _LEGEND.match(filled[0]):
            self._is_below_a_legend = True
            return
        if not any(cells):
            return  # a gap, or a remark
        if self._is_below_a_legend:
            if not _is_a_legend_entry(label, [text for text in cells if text]):
                self._fault(row, None, "is below a legend, and may be part of it; move the legend above the grid")
        elif self._may_be_a_legend(label, cells):
            self._fault(
                row, None, f"{shown(label)} may be a legend; label it 'Legend', or like the other rows of racks"
            )
        elif any(cells[slots:]):
            self._fault(row, next(at for at in range(slots, len(cells)) if cells[at]), "its column has no heading")
        elif row in self._sheet.hidden_rows:
            self._fault(row, None, "is hidden, so it is unclear whether the hall has it; show it or delete it")
        elif squeezed(label).startswith(TRAY) or all(cell.lower() in ("", TRAY) for cell in cells):
            self._read_trays(row, cells)
        elif len(self._rows) == MAX_SIDE or (len(self._rows) + 1) * slots > MAX_POSITIONS:
            most = f"{MAX_SIDE} rows and {MAX_POSITIONS:,} positions"
            raise InputError(f"{self._sheet.place(row)}: the hall goes past {most}, the most that are read")
        else:
            self._rows.append(
                [self._rack(row, slot, label, text) for slot, text in enumerate((cells + [""] * slots)[:slots])]
            )
            self._row_numbers.append(row)
            self._labels.append(label)

    def _may_be_a_legend(self, label: str, cells: list[str]) -> bool:
        """Whether a line shows several kinds once each, under a word, where the rows above have letters or numbers."""
        if not self._labels or not _is_a_word(label) or any(map(_is_a_word, self._labels)):
            return False
        kinds = [text.lower() for text in cells if text]
        return len(kinds) == len(set(kinds) & {*KINDS, TRAY}) > 1

    def _read_trays(self, row: int, cells: list[str]) -> None:
        for slot, text in enumerate(cells):
            if text.lower() in _MARKS:
                self._marks.setdefault(len(self._rows), set()).add(slot)
            elif text not in ("", "-"):
                self._fault(
                    row, slot, f"{shown(text)} is in a line of trays; write '{TRAY}' where one crosses, or nothing"
                )

    def _rack(self, row: int, slot: int, label: str, text: str) -> _Position:
        try:
            position = _position(text)
        except ValueError as error:
            self._fault(row, slot, error)
            return _Position(NO_POSITION)
        if position.kind not in (COMPUTE, NETWORK):
            return position
        if self._left + 1 + slot in self._sheet.hidden_columns:
            self._fault(row, slot, "is hidden, so it is unclear whether the hall has it; show its column or delete it")
        heading = self._headings[slot]
        if not (position.name or (label and heading)):
            self._fault(row, slot, "has no name; give its row a label and its column a heading")
            return position
        # A spreadsheet drops the zeros of 001, and a rack must not change its name for that.
        name = position.name or f"{label}-{heading.zfill(3) if heading.isdecimal() else heading}"
        place = self._sheet.within(row, self._left + 1 + slot)
        if len(name) > _LONGEST_NAME:
            self._fault(row, slot, f"the name {shown(name)} has more than {_LONGEST_NAME} characters")
        elif (first := self._named.setdefault(name.casefold(), place)) != place:
            self._fault(row, slot, f"the name {shown(name)} is also that of {first}")
        return position._replace(name=name)

    def _crossings(self) -> Iterator[tuple[int, ...]]:
        """A line above or below all rows holds for every aisle."""
        everywhere = self._marks.get(0, set()) | self._marks.get(len(self._rows), set())
        for above, row in enumerate(self._row_numbers[1:], 1):
            if not (own := everywhere | self._marks.get(above, set())):
                self._fault(row, None, "no tray crosses the aisle above this row, so no cable could reach it")
            yield tuple(sorted(own))


def _is_a_word(label: str) -> bool:
    return bool(re.search(r"[^\W\d]{4}", label)) and not re.search(r"\d", label)


def _is_a_legend_entry(label: str, texts: list[str]) -> bool:
    """Whether a line is a sign and its meaning, such as 'C, compute'. 'D, compute' is a row with one rack."""
    if not label:
        return len(texts) <= 2
    if len(texts) > 1 or label.lower() == f"{TRAY}s":
        return False
    return _is_a_word(label) or not _KIND.search(texts[0]) or texts[0][0].lower() == label.lower()


def _corner(sheet: Sheet) -> tuple[int, int] | None:
    for top, row in enumerate(sheet.rows):
        left = next((at for at, cell in enumerate(row) if cell != ""), None)
        if left is not None and squeezed(row[left]) in ("row", "rows") and any(cell != "" for cell in row[left + 1 :]):
            return top, left
    return None


def read_floor(path: Path) -> Floor:
    grids = []
    for sheet in read_sheets(path, MAX_FLOOR_BYTES):
        if not sheet.hidden and (corner := _corner(sheet)):
            grids.append((sheet, *corner))
            if not sheet.title:
                break
    if not grids:
        raise InputError(
            advising(
                "floor_template",
                f"{path}: found no line that starts with '{CORNER}' and numbers the racks; start from the template",
            )
        )
    if len(grids) > 1:
        raise InputError(
            f"{path}: the sheets '{grids[0][0].title}' and '{grids[1][0].title}' both hold a hall; keep one"
        )
    return _Reader(*grids[0]).floor()
