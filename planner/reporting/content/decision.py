"""The first page of a report: the answer, for a reader who has a minute and is no network engineer."""

import datetime as dt
import math
from collections.abc import Sequence
from typing import NamedTuple

from planner import phrases
from planner.reporting.content.blocks import Column, Entry, Facts, Listing, Notice, Paragraph

MOST_TO_SETTLE = 3
TOO_CLOSE = "Too close to call"
SIGNATURE = "Approved by", "Signature", "Date"
_NO_TABLE = Listing("", [], [])
_UNITS = (1e9, "B"), (1e6, "M"), (1e3, "k"), (1, "")
_YEARS = "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"


class Decision(NamedTuple):
    """The content of the decision page.

    It fits one printed page, and has no scenario key, catalog id or solver name. Its tables hold finished text.

    Every medium shows ``blocks()``, then the ``SIGNATURE`` line if it ``is_signed``, and then the ``stamp``.
    """

    title: str
    answer: str
    # The version, the date, and the prices that it rests on.
    stamp: str
    # What the reader must know before the answer, such as that it is not proven.
    alerts: Sequence[Notice] = ()
    # That another choice is too close to call, where the answer itself does not say so.
    verdict: str = ""
    certainty: str = ""
    purchase: Listing = _NO_TABLE
    context: Sequence[str] = ()
    alternatives: Listing = _NO_TABLE
    to_settle: Sequence[str] = ()
    to_settle_title: str = "Before you sign"
    is_signed: bool = False

    def blocks(self) -> list[Paragraph | Notice | Listing | Facts]:
        """The page from top to bottom, without the parts that are empty."""
        numbered = [(f"{number}.", text) for number, text in enumerate(self.to_settle[:MOST_TO_SETTLE], 1)]
        blocks: list[Paragraph | Notice | Listing | Facts] = [
            *self.alerts,
            Paragraph(self.title, "title"),
            Paragraph(self.answer, "lead"),
            Paragraph(self.verdict, "doubtful"),
            Paragraph(self.certainty),
            self.purchase,
            *map(Paragraph, self.context),
            self.alternatives,
            Facts(numbered, self.to_settle_title),
        ]
        return [block for block in blocks if _has_content(block)]

    def text(self) -> str:
        """All its words, a block to a line."""
        lines = []
        for block in self.blocks():
            if isinstance(block, Paragraph):
                lines.append(block.text)
            elif isinstance(block, Notice):
                lines.append(block.label + block.message)
            elif isinstance(block, Listing):
                lines += block.title, *(" ".join(row) for row in (block.headings, *block.texts()))
            else:
                lines += block.title, *(" ".join(row) for row in block.rows)
        return "\n".join([*lines, self.stamp])


def _has_content(block: Paragraph | Notice | Listing | Facts) -> bool:
    if isinstance(block, Paragraph):
        return bool(block.text)
    return isinstance(block, Notice) or bool(block.rows)


class Rounding(NamedTuple):
    """Writes the amounts of one page alike: to the third digit of its main sum or, if that is firm, in full."""

    main_sum: float
    currency: str
    is_firm: bool = False

    def __call__(self, amount: float, signed: bool = False) -> str:
        if not round(amount):
            return phrases.money(0, self.currency)
        if self.is_firm:
            return phrases.money(amount, self.currency, signed)
        size, scale = abs(amount), abs(self.main_sum)
        # At the scale of the main sum, a far smaller amount would read as nothing, and a far larger one as too exact.
        if size < scale / 100:
            text = _at_scale(size, size, digits=2)
        elif size >= scale * 4 or _unit_of(size) > _unit_of(scale):
            text = _at_scale(size, size)
        else:
            text = _at_scale(size, scale)
        sign = "-" if amount < 0 else "+" if signed else ""
        return f"{sign}{phrases.currency_sign(self.currency)}{text}"


def _rounded(amount: float) -> float:
    return max(1.0, float(f"{amount:.3g}"))


def _unit_of(amount: float) -> tuple[float, str]:
    return next(unit for unit in _UNITS if _rounded(amount) >= unit[0])


def _at_scale(amount: float, scale: float, digits: int = 3) -> str:
    """Writes an amount in the unit and with the decimals that give ``scale`` so many digits."""
    size, suffix = _unit_of(scale)
    places = max(0, digits - 1 - math.floor(math.log10(_rounded(scale) / size))) if suffix else 0
    return f"{amount / size:,.{places}f}{suffix}"


def table(title: str, columns: list[Column], rows: list[list[str]], tones: Sequence[str] = ()) -> Listing:
    """A table of finished text, without the columns that no row fills."""
    kept = [at for at in range(len(columns)) if any(row[at] for row in rows)]
    cells: list[list[Entry]] = [[row[at] for at in kept] for row in rows]
    return Listing(title, [columns[at] for at in kept], cells, tones=tones)


def day_in_words(day: dt.date) -> str:
    return f"{day.day} {day:%b %Y}"


def years_in_words(years: int) -> str:
    number = _YEARS[years - 1] if 1 <= years <= len(_YEARS) else str(years)
    return f"{number} {'year' if years == 1 else 'years'}"


def kilowatts(watts: float, signed: bool = False) -> str:
    """Wattages are typical figures, so a large one has no decimal."""
    places = 0 if abs(watts) >= 9950 else 1
    if signed and not round(watts / 1000, places):
        return "same"
    return f"{watts / 1000:{'+' if signed else ''},.{places}f} kW"


def stamp(version: str, basis: str = "") -> str:
    made = f"Prepared on {day_in_words(dt.date.today())} with fabric-planner {version}"
    return f"{made}, from {basis}." if basis else f"{made}."
