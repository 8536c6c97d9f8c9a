"""The buyer's own word on which part a supplier's line is and what its columns hold, kept in a small table of its own."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from planner.errors import InputError
from planner.inputs.fields import squeezed, suggestion
from planner.inputs.quotes.column_names import MEANINGS, PREFIX
from planner.inputs.quotes.matching import PartIndex, key_of, length_in
from planner.inputs.text import units
from planner.inputs.text.sheets import Sheet
from planner.inputs.text.tables import OVERFLOW, Table, find_table

HEADINGS = "Supplier", "Quoted As", "Description", "Catalog ID", "Compatible", "Suggestions"
_NO_PART = ("ignore", "no", "other", "skip")


class OwnMatch(NamedTuple):
    """A match that the buyer gave. With no ``part``, the buyer has said that it is none of the catalog's."""

    part: str
    compatible: bool
    where: str
    # That of the line that it was made for, if the file has it.
    description: str = ""


def matches_table(sheet: Sheet) -> Table | None:
    headings = {heading: heading for heading in HEADINGS}
    return find_table(sheet, headings, lambda found: "Quoted As" in found and "Catalog ID" in found, keys=["Quoted As"])


def line_key(supplier: str, name: str) -> tuple[str, str]:
    return squeezed(supplier), " ".join(key_of(name).split())


def differ_in_length(description: str, other: str) -> bool:
    """Suppliers give a family of cables one number, so its match does not hold for another length."""
    return len({length_in(description), length_in(other)} - {None}) > 1


class OwnMatches:
    def __init__(self, index: PartIndex) -> None:
        self.files: list[str] = []
        self._index = index
        self._matches: dict[tuple[str, str], OwnMatch] = {}
        self._columns: dict[tuple[str, str], str] = {}

    def __bool__(self) -> bool:
        return bool(self._matches)

    def of(self, supplier: str, names: Sequence[str]) -> OwnMatch | None:
        """The match of a line, by its ``names``: its numbers, and last its description."""
        keys = (line_key(whose, name) for name in names for whose in (supplier, ""))
        matches = filter(None, map(self._matches.get, keys))
        return next((match for match in matches if not differ_in_length(match.description, names[-1])), None)

    @property
    def names_columns(self) -> bool:
        return bool(self._columns)

    def meaning_of(self, supplier: str, column: str) -> str | None:
        """What the buyer has said that a supplier's column holds."""
        return self._columns.get(line_key(supplier, column)) or self._columns.get(line_key("", column))

    def add(self, table: Table, path: Path) -> None:
        self.files.append(str(path))
        problems = []
        for row, record in table.records():
            cells = {
                name: str(cell) if not isinstance(cell, float) else f"{cell:.15g}" for name, cell in record.items()
            }
            if table.overflows(row):
                problems.append(f"{table.place(row)}: {OVERFLOW}")
            elif "Catalog ID" in cells:
                try:
                    self._add(cells, f"{path.name}, {table.sheet.within(row)}")
                except ValueError as error:
                    problems.append(f"{table.place(row)}: {error}")
        if problems:
            raise InputError(problems)

    def _add(self, cells: dict[str, str], where: str) -> None:
        name, is_none = cells["Catalog ID"], cells["Catalog ID"].lower() in _NO_PART
        if "Quoted As" not in cells:
            raise ValueError("needs the supplier's number or description under Quoted As")
        if name.lower().startswith(PREFIX):
            self._add_column(cells, " ".join(name[len(PREFIX) :].lower().split()))
            return
        if not is_none and len(ids := self._index.likeliest(self._index.find(name))) != 1:
            raise ValueError(
                f"'{name}' is not one part of the catalog{suggestion(name, sorted(ids) or self._index.parts)}"
            )
        is_compatible = units.yes_no(cells.get("Compatible", "no"))
        match = OwnMatch("" if is_none else min(ids), is_compatible, where, cells.get("Description", ""))
        earlier = self._matches.setdefault(line_key(cells.get("Supplier", ""), cells["Quoted As"]), match)
        if earlier[:2] != match[:2]:
            raise ValueError(f"'{cells['Quoted As']}' is matched otherwise in {earlier.where}; keep one")

    def _add_column(self, cells: dict[str, str], meaning: str) -> None:
        if meaning not in MEANINGS:
            raise ValueError(f"a column cannot be '{meaning}'; it is one of: {', '.join(MEANINGS)}")
        if self._columns.setdefault(line_key(cells.get("Supplier", ""), cells["Quoted As"]), meaning) != meaning:
            raise ValueError(f"the column '{cells['Quoted As']}' is named otherwise in an earlier row; keep one")
