"""CSV files and workbooks as plain grids of cells."""

import datetime as dt
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from planner.inputs.text.typed import as_text


@dataclass(frozen=True, eq=False)
class Unreadable:
    """A cell with no value to trust. It is an error only if it is needed."""

    cause: str
    text: str = ""

    def __str__(self) -> str:
        return self.text or f"a cell that {self.cause}"


class CurrencyAmount(float):
    """A number whose cell format shows a currency."""

    currency: str


Cell = str | float | dt.date | Unreadable
STRUCK = Unreadable("is struck through; delete it, or clear the strike-through")


def cell_text(cell: Cell) -> str:
    if isinstance(cell, Unreadable):
        raise ValueError(cell.cause)
    return as_text(cell)


def error_cell(error: str) -> Unreadable:
    return Unreadable(f"holds the error {error}", error)


class MergedCells(NamedTuple):
    rows: range
    columns: range


@dataclass(frozen=True)
class Sheet:
    path: Path
    title: str
    rows: list[list[Cell]]
    hidden: bool = False
    hidden_rows: Collection[int] = ()
    hidden_columns: Collection[int] = ()
    merged: Sequence[MergedCells] = ()
    # The place of each page that gave no rows, and why.
    unread_pages: Sequence[tuple[str, str]] = ()
    # It is text laid out on pages, so a letterhead or a condition may fall into the columns of a table.
    is_printed: bool = False

    def within(self, row: int, column: int | None = None) -> str:
        """The place of a row or a cell in its file, as a spreadsheet names it. Indices start at 0."""
        where = f"row {row + 1}" if column is None else f"cell {letters(column)}{row + 1}"
        return f"sheet '{self.title}', {where}" if self.title else where

    def place(self, row: int, column: int | None = None) -> str:
        return f"{self.path}, {self.within(row, column)}"


def letters(column: int) -> str:
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
