"""A drawing of boxes, lines and labels. A page shows it as SVG, and a workbook as its own shapes."""

import textwrap
from collections.abc import Callable
from html import escape
from typing import Literal, NamedTuple

NAVY, BLUE, TEAL, AMBER, RED, GREY, PALE = "#1F3864", "#2F6DB5", "#1B8A80", "#D98A1F", "#B5402F", "#6B7280", "#C9D1DC"
INK, WHITE, FAINT, PURPLE, BROWN, BLACK = "#222222", "#FFFFFF", "#F0F2F5", "#7A55A3", "#6B4423", "#111111"
SERIES = (BLUE, AMBER, TEAL, RED, PURPLE, GREY, NAVY, "#8A9A2B", "#E07AA8", "#7FC4E8", BROWN, BLACK)
# A bridge's steps belong to no option, so they have no colour of the series.
RISE, FALL = "#9AA5B4", PALE
# The classes by which the stylesheet recolours a drawing for a dark page.
_CLASSES = {INK: "ink", GREY: "grey", NAVY: "navy", PALE: "pale", FAINT: "faint", WHITE: "paper", BLUE: "blue"}
_CLASSES |= {TEAL: "teal", RED: "red", PURPLE: "purple", BROWN: "brown", BLACK: "black"}
# The widths of a drawing for a desk or for paper, and for a phone.
WIDE, NARROW = 860, 350
LINE_HEIGHT = 17
Anchor = Literal["start", "middle", "end"]


def option_colour(rank: int) -> str:
    """The same on every sheet and chart. The winner's rank is 1."""
    return SERIES[(rank - 1) % len(SERIES)]


def _paint(colour: str) -> str:
    return f'color="{colour}"' + (f' class="{_CLASSES[colour]}"' if colour in _CLASSES else "")


def option_swatch(rank: int) -> str:
    square = f'<rect width="1" height="1" fill="currentColor" {_paint(option_colour(rank))}/>'
    return f'<svg class="swatch" viewBox="0 0 1 1" aria-hidden="true">{square}</svg>'


def folded(text: str, width: float, size: int = 13) -> list[str]:
    """Lines that fit a width, even in a broad font."""
    return textwrap.wrap(text, max(1, int(width / size / 0.57)))


class Polyline(NamedTuple):
    """A line through some points or, without a ``width``, the area that they enclose."""

    points: list[tuple[float, float]]
    colour: str
    width: float | None = None


class Caption(NamedTuple):
    x: float
    y: float
    text: str
    colour: str
    anchor: Anchor


class Scene:
    def __init__(self, width: int, height: int, title: str) -> None:
        self.width, self.height, self.title = width, height, title
        # Each shape twice: as an SVG element, and as data for a workbook.
        self._elements: list[str] = []
        self.strokes: list[Polyline] = []
        self.captions: list[Caption] = []

    @property
    def is_narrow(self) -> bool:
        return self.width <= NARROW

    def box(self, x: float, y: float, width: float, height: float, colour: str, radius: float = 0) -> None:
        size = f'width="{width:.1f}" height="{height:.1f}" rx="{radius:g}"'
        self._elements.append(f'<rect x="{x:.1f}" y="{y:.1f}" {size} fill="currentColor" {_paint(colour)}/>')
        self.strokes.append(Polyline([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], colour))

    def line(self, points: list[tuple[float, float]], colour: str = PALE, width: int = 1) -> None:
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        stroke = f'stroke="currentColor" stroke-width="{width}" {_paint(colour)}'
        self._elements.append(f'<polyline points="{path}" fill="none" {stroke}/>')
        self.strokes.append(Polyline(points, colour, width))

    def label(self, x: float, y: float, text: str, size: int = 13, colour: str = INK, anchor: Anchor = "start") -> None:
        """``y`` is the middle of the text's height."""
        style = f'font-size="{size}" fill="currentColor" {_paint(colour)} text-anchor="{anchor}" dominant-baseline="central"'
        self._elements.append(f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(text)}</text>')
        self.captions.append(Caption(x, y, text, colour, anchor))

    def paragraph(self, x: float, y: float, text: str, size: int = 13, colour: str = INK) -> float:
        """Folded at the right edge. Gives the ``y`` of the next line."""
        for line in folded(text, self.width - x, size):
            self.label(x, y, line, size, colour)
            y += LINE_HEIGHT
        return y

    def svg(self) -> str:
        frame = f'viewBox="0 0 {self.width} {self.height}" role="img" aria-label="{escape(self.title)}"'
        return f"<svg {frame}>{''.join(self._elements)}</svg>"


class Drawing(NamedTuple):
    """One picture in two layouts, of which a page shows the one that fits. Shrinking would make its text too small."""

    wide: Scene
    narrow: Scene

    @classmethod
    def of(cls, draw: Callable[..., Scene], *subjects: object) -> "Drawing":
        return cls(draw(*subjects, width=WIDE), draw(*subjects, width=NARROW))
