"""Tells a table's columns by what they hold and how they bear on each other. A heading is one clue among these.

A reader describes its ``ColumnKind``s and ``Relation``s, and asks for the ``readings``. Evidence is counted in points:
a word in a heading is worth about one, and arithmetic that holds on every row several.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import islice, product
from typing import Any, NamedTuple

from planner.inputs.text.sheets import Cell, letters
from planner.inputs.text.tables import is_blank
from planner.inputs.text.typed import as_text, shown

Row = Sequence[Cell]
# The column of each field.
Reading = dict[str, int]
# The points of a heading that rules a column out.
NEVER = -100.0
# A reading that is no further than this behind the best counts as an alternative.
_CLOSE = 0.5
# Relations are tried on every combination of columns, so a very wide table gives only its likeliest.
_MOST_CANDIDATES = 14
_HEADER_DISTANCE = 200


class ColumnValues(NamedTuple):
    """A column as one field reads it. It has a value for each row, which is ``None`` where the cell gives none."""

    at: int
    heading: str
    values: list[Any]

    @property
    def filled(self) -> list[Any]:
        return [value for value in self.values if value is not None]


class ColumnKind(NamedTuple):
    """Something that a column may hold.

    ``read`` gives a cell's value, or ``None`` if it cannot be one. A column is considered only if ``least_share`` of
    its filled cells have a value. ``clue`` gives the points of its heading.
    """

    name: str
    read: Callable[[Cell], Any]
    clue: Callable[[str], float] = lambda heading: 0.0
    least_share: float = 0.6


class Relation(NamedTuple):
    """Evidence from the contents of one or more fields.

    ``points`` takes their ``ColumnValues``, and is negative against them.
    """

    fields: tuple[str, ...]
    points: Callable[..., float]


def heading_clue(words: str, never: str = "") -> Callable[[str], float]:
    """A clue that gives a point for one pattern in a heading, and rules the column out for the other."""

    def points(heading: str) -> float:
        if never and re.search(never, heading, re.IGNORECASE):
            return NEVER
        return 1.0 if re.search(words, heading, re.IGNORECASE) else 0.0

    return points


def share_of_rows(test: Callable[..., bool | None], *columns: ColumnValues) -> float | None:
    """How often a test holds, of the rows that fill all these columns and that it can judge.

    ``None`` if there is none.
    """
    rows = (values for values in zip(*(column.values for column in columns), strict=True) if None not in values)
    verdicts = [verdict for values in rows if (verdict := test(*values)) is not None]
    return sum(verdicts) / len(verdicts) if verdicts else None


def cell_at(row: Row, at: int) -> Cell:
    return row[at] if at < len(row) else ""


def column_of(field: ColumnKind, at: int, header: Row, rows: Sequence[Row]) -> ColumnValues:
    cells = (cell_at(row, at) for row in rows)
    return ColumnValues(
        at, as_text(cell_at(header, at)), [None if is_blank(cell) else field.read(cell) for cell in cells]
    )


def readings(
    header: Row,
    rows: Sequence[Row],
    fields: Sequence[ColumnKind],
    relations: Sequence[Relation] = (),
    known: Mapping[str, int] | None = None,
    taken: Collection[int] = (),
    is_enough: Callable[[Reading], bool] = bool,
) -> list[Reading]:
    """The best reading of some sample rows and, after it, its alternatives. With several, the user must be asked.

    The ``known`` fields keep their columns, and ``taken`` columns hold something else. Any other field gets a column
    only if a clue or a relation speaks for it. The list is empty if no reading ``is_enough``.
    """
    known = known or {}
    free = [at for at in range(max(map(len, rows), default=0)) if at not in taken and at not in known.values()]
    columns: dict[str, dict[int, ColumnValues]] = {}
    # The points of each piece of evidence, by the fields and columns that it is about.
    evidence: dict[frozenset[tuple[str, int]], float] = {}
    for field in fields:
        if field.name in known:
            columns[field.name] = {known[field.name]: column_of(field, known[field.name], header, rows)}
            continue
        columns[field.name] = {column.at: column for column in _candidates(field, free, header, rows)}
        for column in columns[field.name].values():
            evidence[frozenset({(field.name, column.at)})] = field.clue(column.heading)
    for relation in relations:
        for places in product(*(columns[name] for name in relation.fields)):
            pairs = frozenset(zip(relation.fields, places, strict=True))
            if len(set(places)) == len(places):
                points = relation.points(*(columns[name][at] for name, at in zip(relation.fields, places, strict=True)))
                evidence[pairs] = evidence.get(pairs, 0.0) + points
    scored = [entry for entry in _scored(list(columns), evidence, relations, known) if is_enough(entry[1])]
    scored.sort(key=lambda entry: -entry[0])
    best: list[Reading] = []
    for points, reading in scored:
        if points >= scored[0][0] - _CLOSE and not any(_says_the_same(reading, other, columns) for other in best):
            best.append(reading)
    return best


def _candidates(field: ColumnKind, free: Sequence[int], header: Row, rows: Sequence[Row]) -> list[ColumnValues]:
    found = []
    for at in free:
        column = column_of(field, at, header, rows)
        cells = sum(not is_blank(cell_at(row, at)) for row in rows)
        if column.filled and len(column.filled) >= field.least_share * cells and field.clue(column.heading) > NEVER:
            found.append(column)
    return sorted(found, key=lambda column: -field.clue(column.heading))[:_MOST_CANDIDATES]


def _scored(
    names: Sequence[str],
    evidence: Mapping[frozenset[tuple[str, int]], float],
    relations: Sequence[Relation],
    known: Mapping[str, int],
) -> Iterator[tuple[float, Reading]]:
    """Each reading in which something speaks for every field, with its points."""
    backed = {pair for pairs, points in evidence.items() if points > 0 for pair in pairs}
    choices = [
        [known[name]] if name in known else [*sorted(at for field, at in backed if field == name), None]
        for name in names
    ]
    groups = {frozenset(relation.fields) for relation in relations} | {frozenset({name}) for name in names}
    for places in product(*choices):
        reading = {name: at for name, at in zip(names, places, strict=True) if at is not None}
        if len(set(reading.values())) < len(reading):
            continue
        points = {
            group: evidence.get(frozenset((name, reading[name]) for name in group), 0.0)
            for group in groups
            if group <= reading.keys()
        }
        if reading.keys() <= set(known).union(*(group for group in points if points[group] > 0)):
            yield sum(points.values()), reading


def _says_the_same(reading: Reading, better: Reading, columns: Mapping[str, Mapping[int, ColumnValues]]) -> bool:
    """Whether a reading gives no value that a better one lacks or contradicts, as when a column is there twice."""
    return all(
        name in better
        and share_of_rows(lambda one, other: one == other, columns[name][at], columns[name][better[name]]) == 1
        for name, at in reading.items()
    )


def header_above(rows: Sequence[Row], line: int, is_value: Callable[[Cell], bool]) -> int | None:
    """The nearest row above a line of a table that has words over the line's values, and no value or label itself."""
    places = [at for at, cell in enumerate(rows[line]) if cell != "" and is_value(cell)]
    for index in reversed(range(max(0, line - _HEADER_DISTANCE), line)):
        filled = [cell for cell in rows[index] if cell != ""]
        if len(filled) < 2 or any(is_value(cell) or ":" in str(cell) for cell in filled):
            continue
        # A column that only numbers the lines often has no heading.
        if sum(cell_at(rows[index], at) != "" for at in places) >= max(2, len(places) - 1):
            return index
    return None


class SeenColumn(NamedTuple):
    """A column as a user is asked about it. ``name`` is its heading or, without one, like ``column C``."""

    name: str
    samples: tuple[str, ...]
    # The fields that it may hold.
    fields: tuple[str, ...]

    @property
    def sentence(self) -> str:
        guess = f" may be the {' or the '.join(self.fields)}" if self.fields else ""
        return f"{shown(self.name)} ({'; '.join(sample[:24] for sample in self.samples)}){guess}"


def column_name(header: Row, at: int) -> str:
    return as_text(cell_at(header, at)) or f"column {letters(at)}"


def seen_columns(header: Row, rows: Sequence[Row], rivals: Sequence[Reading]) -> list[SeenColumn]:
    """Each filled column, with its first cells and what the alternative readings take it for."""
    seen = []
    for at in range(max(map(len, rows), default=0)):
        filled = (as_text(cell) for row in rows if (cell := cell_at(row, at)) != "")
        if samples := list(islice(filled, 2)):
            fields = dict.fromkeys(name for reading in rivals for name, place in reading.items() if place == at)
            seen.append(SeenColumn(column_name(header, at), tuple(samples), tuple(fields)))
    return seen
