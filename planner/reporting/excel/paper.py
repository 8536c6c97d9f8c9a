"""How a sheet goes onto A4, so that no text prints under 8 pt.

A column's width is in digits of the reader's font. Where Calibri is missing, a program may take a font that is a third
broader, so the widths here allow for that.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

# The left, right, top and bottom margins, in inches.
MARGINS = 0.4, 0.4, 0.5, 0.7
# Spreadsheets add this to the width of every column.
PADDING = 0.72
# Text is 11 pt, and programs scale by whole percents.
_SMALLEST_SCALE = 0.74
_BROAD_DIGIT_PT, _CALIBRI_DIGIT_PT = 7.0, 5.25
# Programs differ a little in what a page holds, and a break wastes part of a row.
_FULLEST_PAGE = 0.94


class Paper(NamedTuple):
    """A page within its margins, in points."""

    width: float
    height: float

    @property
    def digits(self) -> float:
        """The greatest width of the columns on one page, with their padding."""
        return self.width / _BROAD_DIGIT_PT / _SMALLEST_SCALE

    def pages_across(self, widths: Sequence[float]) -> int:
        """Every page repeats the first column."""
        pages, used = 1, padded(widths[:1])
        for width in widths[1:]:
            if used + width + PADDING > self.digits:
                pages, used = pages + 1, padded(widths[:1])
            used += width + PADDING
        return pages

    def pages_down(self, height: float, header: float) -> int:
        """The fewest pages for rows of this height in all. Every page repeats a ``header`` of that height."""
        room = self.height / _SMALLEST_SCALE
        return 1 if height <= room else math.ceil(height / (room * _FULLEST_PAGE - header))

    def breaks(self, widths: Sequence[float], heights: Sequence[float], together: Mapping[int, int]) -> list[int]:
        """The rows that start new pages. ``together`` has the row after each block that stays whole, by its first."""
        room = self.height * max(1, padded(widths) * _CALIBRI_DIGIT_PT / self.width) * _FULLEST_PAGE
        tops, starts, row = list(accumulate(heights, initial=0)), [0], 0
        while row < len(heights):
            end, inner = row + 1, row
            while inner < end:
                end = min(len(heights), max(end, together.get(inner, 0)))
                inner += 1
            if row > starts[-1] and tops[end] - tops[starts[-1]] > room:
                starts.append(row)
            row = end
        return starts[1:]


PORTRAIT, LANDSCAPE = Paper(537, 755), Paper(784, 508)


def padded(widths: Sequence[float]) -> float:
    return sum(widths) + PADDING * len(widths)


def width_left(widths: Sequence[float], paper: Paper = LANDSCAPE) -> int:
    """The width of one more column that fills the page."""
    return math.floor(paper.digits - padded(widths) - PADDING)
