"""The text of a PDF as rows and columns. Its columns go by their headings' places, as many tables have no rules."""

import io
import logging
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import pdfplumber
from pdfminer.pdftypes import PDFStream, resolve1
from pdfplumber.utils.clustering import cluster_objects

from planner.errors import InputError
from planner.inputs.quotes.contents import ColumnFinder
from planner.inputs.quotes.headers import is_header
from planner.inputs.quotes.headings import KEYS, PRICES, ROLES, spelling_of
from planner.inputs.quotes.labels import states_a_term
from planner.inputs.text.columns import header_above
from planner.inputs.text.sheets import STRUCK, Cell, Sheet
from planner.inputs.text.tables import is_words
from planner.inputs.text.typed import tidy

MAX_PAGES = 200
# A full page of text takes a fraction of this. Parsing costs seconds for each megabyte of drawing commands.
MAX_PAGE_BYTES = 1_000_000
# A stroke through text is no thicker than this, in points.
_THIN = 2.0
# Lines of one cell are closer than this, in heights of a line.
_WRAPPED = 1.45
_FIGURE = re.compile(r"\W{0,4}(?:[A-Z]{3} ?)?\d[\d.,' ]*(?:\W{0,2}|[A-Z]{3})")


class Phrase(NamedTuple):
    text: str
    left: float
    right: float
    is_struck: bool = False

    def overlap(self, other: "Phrase") -> float:
        """Negative for the gap between them."""
        return min(self.right, other.right) - max(self.left, other.left)


class Stroke(NamedTuple):
    """A level line on a page."""

    left: float
    right: float
    level: float


class TextLine(NamedTuple):
    place: str
    top: float
    height: float
    phrases: list[Phrase]

    @property
    def texts(self) -> list[Cell]:
        return [phrase.text for phrase in self.phrases]

    def is_beside(self, other: "TextLine") -> bool:
        return abs(self.top - other.top) < _WRAPPED * self.height


@dataclass(frozen=True)
class PdfSheet(Sheet):
    places: Sequence[str] = ()

    def within(self, row: int, column: int | None = None) -> str:
        return self.places[row] + ("" if column is None else f", column {column + 1}")


def pdf_sheet(content: bytes, path: Path, contents: ColumnFinder) -> Sheet:
    logging.getLogger("pdfminer").setLevel(logging.ERROR)  # it remarks on fonts and colours
    pages = []
    unread = []
    try:
        with pdfplumber.open(io.BytesIO(content)) as document:
            if len(document.pages) > MAX_PAGES:
                raise InputError(
                    f"{path}: has more than {MAX_PAGES} pages, the most that is read; ask for a spreadsheet"
                )
            for page in document.pages:
                place = f"page {page.page_number}"
                commands = _commands_of(page)
                if sum(map(len, commands)) > MAX_PAGE_BYTES:
                    unread.append((place, "is a drawing too large to read, so any lines on it are left out"))
                elif any(b"BT" in stream for stream in commands) and (lines := _text_lines(page)):  # BT begins text
                    pages.append(lines)
                else:
                    unread.append((place, "has no text, so any scanned lines on it are left out"))
    except InputError:
        raise
    except Exception as error:  # pdfminer raises whatever its parser meets
        raise InputError(f"{path}: is a damaged or password-protected PDF; ask for a spreadsheet") from error
    if unread and not pages:
        raise InputError(
            f"{path}, page 1: is a scan or a drawing, with no text to read; ask for a spreadsheet or the original PDF"
        )
    rows: list[tuple[str, list[Cell]]] = []
    header: list[Phrase] = []
    unknown = _unknown_header([line for lines in pages for line in lines], contents)
    for lines in _without_repeated_margins(pages, unknown, contents):
        header = _add_rows(lines, header, rows, unknown)
    places = [place for place, _ in rows]
    return PdfSheet(path, "", [cells for _, cells in rows], unread_pages=unread, is_printed=True, places=places)


def _unknown_header(lines: list[TextLine], contents: ColumnFinder) -> list[TextLine]:
    """The lines of the header above the first catalog part, where no known headings are above that."""
    rows = [line.texts for line in lines]
    first = next((at for at, row in enumerate(rows) if len(row) > 1 and contents.is_line(row)), None)
    if first is None or any(_header_at(lines, at, []) for at in range(first)):
        return []
    # Text has no empty cells, so a heading's place in its line says nothing.
    headers = (at for at in reversed(range(first)) if header_above([rows[at], rows[first]], 1, contents.is_value) == 0)
    if (start := next(headers, None)) is None:
        return []

    def goes_on(at: int, step: int) -> bool:
        other = at + step
        is_near = 0 <= other < first and lines[at].is_beside(lines[other])
        return is_near and len(rows[other]) > 1 and is_words(*rows[other]) and ":" not in str(rows[other])

    return lines[start - goes_on(start, -1) : start + 1 + goes_on(start, 1)]


def _without_repeated_margins(
    pages: list[list[TextLine]], unknown: list[TextLine], contents: ColumnFinder
) -> Iterator[list[TextLine]]:
    """A letterhead is read once, on the first page."""
    first = pages[0] if pages else []
    end = next((at for at in range(len(first)) if _header_at(first, at, unknown)), 0)
    letterhead = {(round(line.top), *line.texts) for line in first[:end] if not contents.is_line(line.texts)}
    yield first
    for lines in pages[1:]:
        yield [line for line in lines if (round(line.top), *line.texts) not in letterhead]


def _commands_of(page: Any) -> list[bytes]:
    """The page's unparsed drawing commands, with those of the forms that it may draw."""
    streams = [resolve1(stream) for stream in page.page_obj.contents]
    resources = [page.page_obj.resources]
    while resources:
        named = resolve1((resolve1(resources.pop()) or {}).get("XObject")) or {}
        for form in map(resolve1, named.values()):
            is_form = isinstance(form, PDFStream) and getattr(form.get("Subtype"), "name", "") == "Form"
            if is_form and form not in streams:
                streams.append(form)
                resources.append(form.get("Resources"))
    return [stream.get_data() for stream in streams if isinstance(stream, PDFStream)]


def _text_lines(page: Any) -> list[TextLine]:
    # Where spaces are characters, any gap parts two cells. Elsewhere only one that is wider than a space does.
    gap = 0.06 if any(char["text"] == " " for char in page.chars) else 0.5
    words = page.extract_words(keep_blank_chars=True, x_tolerance_ratio=gap, return_chars=True)
    strokes = _strokes(page)
    groups = cluster_objects(words, "top", tolerance=2.5)
    lines = [
        (own[0]["top"], own[0]["height"], sorted(_phrases(own, strokes), key=lambda each: each.left)) for own in groups
    ]
    page.close()
    filled = (line for line in lines if line[2])
    return [TextLine(f"page {page.page_number}, line {number}", *line) for number, line in enumerate(filled, 1)]


def _phrases(words: list[Any], strokes: list[Stroke]) -> Iterator[Phrase]:
    """Two spaces part cells too, as in a typed table."""
    for word in words:
        runs: list[list[Any]] = [[]]
        for before, char in pairwise([{"text": ""}, *word["chars"]]):
            runs += [[]] * (before["text"].isspace() and char["text"].isspace())
            runs[-1].append(char)
        for run in runs:
            if inked := [char for char in run if not char["text"].isspace()]:
                text = tidy("".join(char["text"] for char in run))
                yield Phrase(text, inked[0]["x0"], inked[-1]["x1"], _is_struck(inked, strokes))


def _strokes(page: Any) -> list[Stroke]:
    """The page's level lines, and those that a reader's strike-out comments draw."""
    shapes = [shape for shape in (*page.lines, *page.rects, *page.curves) if shape["height"] <= _THIN < shape["width"]]
    shapes += [note for note in page.annots if getattr(note["data"].get("Subtype"), "name", "") == "StrikeOut"]
    return [Stroke(shape["x0"], shape["x1"], (shape["top"] + shape["bottom"]) / 2) for shape in shapes]


def _is_struck(chars: list[Any], strokes: list[Stroke]) -> bool:
    """Whether strokes run through the middle of most of the text. An underline or a table's rule is nearer its edge."""
    first = chars[0]
    middle = (first["top"] + first["bottom"]) / 2
    level = [stroke for stroke in strokes if abs(stroke.level - middle) < 0.2 * first["height"]]
    crossed = sum(
        any(stroke.left <= (char["x0"] + char["x1"]) / 2 <= stroke.right for stroke in level) for char in chars
    )
    return crossed > len(chars) / 2


def _known(phrases: list[Phrase]) -> int:
    return sum(bool(spelling_of(each.text)) for each in phrases)


def _stacked(lines: Sequence[TextLine]) -> list[Phrase]:
    """The phrases that are above each other, joined."""
    stacks: list[Phrase] = []
    for phrase in (each for line in lines for each in line.phrases):
        if above := next((each for each in stacks if each.overlap(phrase) > 0), None):
            stacks.remove(above)
            phrase = Phrase(f"{above.text} {phrase.text}", min(above.left, phrase.left), max(above.right, phrase.right))
        stacks.append(phrase)
    return sorted(stacks, key=lambda each: each.left)


def _header_at(lines: list[TextLine], at: int, unknown: list[TextLine]) -> tuple[list[Phrase], int] | None:
    """The header that starts on a line, and how many lines it takes.

    It has known headings, or is the ``unknown`` one.
    """
    own = lines[at : at + len(unknown)]
    if unknown and [line.texts for line in own] == [line.texts for line in unknown]:
        return _stacked(own), len(own)
    most = 1
    while most < 3 and at + most < len(lines) and lines[at + most].is_beside(lines[at + most - 1]):
        if not is_words(*(each.text for each in lines[at + most].phrases)):
            break
        most += 1
    stacks = [(_stacked(lines[at : at + size]), size) for size in range(1, most + 1)]
    headers = [(phrases, size) for phrases, size in stacks if is_header([each.text for each in phrases], counts=True)]
    best = max(headers, key=lambda each: (_known(each[0]), each[1]), default=None)
    is_title = best and best[1] > 1 and any(states_a_term(each.text) and ":" in each.text for each in lines[at].phrases)
    return None if is_title else best


def _add_rows(
    lines: list[TextLine], header: list[Phrase], rows: list[tuple[str, list[Cell]]], unknown: list[TextLine]
) -> list[Phrase]:
    """A table goes on from the page before, under the ``header`` that it had. Gives the one that holds afterwards."""
    body: list[TextLine] = []
    at = 0
    while at < len(lines):
        found = _header_at(lines, at, unknown)
        later = found and found[1] > 1 and _header_at(lines, at + 1, unknown)
        if found and not (later and _known(later[0]) > _known(found[0])):
            rows += _body_rows(body, header)
            (header, size), body = found, []
            rows.append((lines[at].place, [each.text for each in header]))
            at += size
        else:
            body.append(lines[at])
            at += 1
    rows += _body_rows(body, header)
    return header


def _columns_of(phrases: list[Phrase], header: list[Phrase]) -> list[int]:
    """A cell may be aligned otherwise than its heading, and so lie beside it rather than under it."""
    edges = [-math.inf, *(each.right for each in header)], [*(each.left for each in header[1:]), math.inf]
    fits = (
        left - 1 <= each.left and each.right <= right + 1 for each, left, right in zip(phrases, *edges, strict=False)
    )
    if len(phrases) == len(header) and all(fits):
        return list(range(len(header)))

    def column(phrase: Phrase) -> int:
        nearest = max(range(len(header)), key=lambda at: header[at].overlap(phrase))
        if header[nearest].overlap(phrase) > 0:
            return nearest
        # Figures keep to the right of their cell, and words to the left.
        before = sum(each.left < phrase.left for each in header)
        return max(0, before - 1) if _FIGURE.fullmatch(phrase.text) else min(before, len(header) - 1)

    return list(map(column, phrases))


def _body_rows(lines: list[TextLine], header: list[Phrase]) -> list[tuple[str, list[Cell]]]:
    if not header:
        return [(line.place, [STRUCK if each.is_struck else each.text for each in line.phrases]) for line in lines]
    roles = [ROLES.get(spelling_of(each.text) or "") for each in header]
    wraps = {at for at, role in enumerate(roles) if role in (*KEYS, "description", "remarks", "exceptions", None)}
    placed = [list(zip(_columns_of(line.phrases, header), line.phrases, strict=True)) for line in lines]
    figures = Counter(at for own in placed for at, each in own if _FIGURE.fullmatch(each.text))
    filled = Counter(at for own in placed for at, _ in own)
    if "quantity" not in roles or set(roles).isdisjoint(PRICES):
        wraps -= {at for at in figures if roles[at] is None and 2 * figures[at] > filled[at]}
    is_main = [any(at not in wraps for at, _ in own) for own in placed]
    owners = {at: _owner(at, lines, placed, is_main, header) for at in range(len(lines))}
    cells: dict[int, list[str]] = {owner: [""] * len(header) for owner in sorted(set(owners.values()))}
    for at, owner in owners.items():
        for column, phrase in placed[at]:
            before = cells[owner][column]
            is_number = roles[column] in KEYS and " " not in before and _goes_on(before, phrase.text)
            # Two figures with a space between them would read as one with thousands.
            clash = column not in wraps and _FIGURE.fullmatch(before) and _FIGURE.fullmatch(phrase.text)
            connection = " and " if clash else "" if is_number or before.endswith("-") else " "
            cells[owner][column] = f"{before}{connection}{phrase.text}".strip()
    struck = {(owner, column) for at, owner in owners.items() for column, phrase in placed[at] if phrase.is_struck}
    return [
        (lines[owner].place, [STRUCK if (owner, column) in struck else text for column, text in enumerate(texts)])
        for owner, texts in cells.items()
    ]


def _goes_on(number: str, text: str) -> bool:
    """Whether some text is the rest of a part number that was too long for its cell."""
    return number.endswith("-") or bool(re.fullmatch(r"\S*[\d-]\S*|[A-Z]{1,4}", text))


def _owner(
    at: int, lines: list[TextLine], placed: list[list[tuple[int, Phrase]]], is_main: list[bool], header: list[Phrase]
) -> int:
    """The line with figures whose cells a line of words only goes on with, or else that line itself."""
    spills = any(column + 1 < len(header) and each.right > header[column + 1].right for column, each in placed[at])
    if is_main[at] or spills or any(states_a_term(each.text) for each in lines[at].phrases):
        return at
    reached = []
    for step in (-1, 1):
        other = at
        while 0 <= other + step < len(lines) and lines[other].is_beside(lines[other + step]) and not is_main[other]:
            other += step
        reached += [other] * is_main[other]
    if not reached:
        return at
    owner = min(reached, key=lambda other: round(abs(lines[other].top - lines[at].top)))
    # Under a whole part number, words are the heading of the next lines.
    taken = {column: each.text for column, each in placed[owner]}
    is_heading = any(
        ROLES.get(spelling_of(header[column].text) or "") in KEYS
        and " " not in taken.get(column, " ")
        and not _goes_on(taken[column], each.text)
        for column, each in placed[at]
    )
    return at if is_heading else owner
