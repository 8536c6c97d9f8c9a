"""A drawing of boxes, lines and labels that renders both to SVG, for pages, and to PNG, for workbooks."""

import io
from collections.abc import Callable
from functools import cache
from html import escape
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from PIL.ImageDraw import ImageDraw

NAVY, BLUE, TEAL, AMBER, RED, GREY, PALE = "#1F3864", "#2F6DB5", "#1B8A80", "#D98A1F", "#B5402F", "#6B7280", "#C9D1DC"
SERIES = (BLUE, AMBER, TEAL, RED, "#7A55A3", GREY, NAVY, "#8A9A2B", "#E07AA8", "#7FC4E8", "#6B4423", "#111111")
Anchor = Literal["start", "middle", "end"]
PIXELS_PER_UNIT = 2


def _pixels(*lengths: float) -> list[float]:
    return [length * PIXELS_PER_UNIT for length in lengths]


@cache
def _font(size: int) -> Any:
    from PIL import ImageFont

    return ImageFont.load_default(size * PIXELS_PER_UNIT)


class Scene:
    def __init__(self, width: int, height: int, title: str) -> None:
        self.width, self.height, self.title = width, height, title
        # Each shape twice: as an SVG element, and as what paints it.
        self._elements: list[str] = []
        self._painters: list[Callable[[ImageDraw], None]] = []

    def box(self, x: float, y: float, width: float, height: float, colour: str, radius: float = 0) -> None:
        size = f'width="{width:.1f}" height="{height:.1f}" rx="{radius:g}"'
        self._elements.append(f'<rect x="{x:.1f}" y="{y:.1f}" {size} fill="{colour}"/>')
        edges = _pixels(x, y, x + width, y + height)
        self._painters.append(lambda draw: draw.rounded_rectangle(edges, radius * PIXELS_PER_UNIT, colour))

    def line(self, points: list[tuple[float, float]], colour: str = PALE, width: int = 1) -> None:
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        self._elements.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>')
        self._painters.append(lambda draw: draw.line(_pixels(*chain(*points)), colour, width * PIXELS_PER_UNIT))

    def label(
        self, x: float, y: float, text: str, size: int = 13, colour: str = "#222222", anchor: Anchor = "start"
    ) -> None:
        """``y`` is the middle of the text's height."""
        style = f'font-size="{size}" fill="{colour}" text-anchor="{anchor}" dominant-baseline="central"'
        self._elements.append(f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(text)}</text>')
        place, side = (x * PIXELS_PER_UNIT, y * PIXELS_PER_UNIT), {"start": "lm", "middle": "mm", "end": "rm"}[anchor]
        self._painters.append(lambda draw: draw.text(place, " ".join(text.split()), colour, _font(size), side))

    def svg(self) -> str:
        frame = f'viewBox="0 0 {self.width} {self.height}" role="img" aria-label="{escape(self.title)}"'
        return f"<svg {frame}>{''.join(self._elements)}</svg>"

    def png(self) -> bytes:
        from PIL import Image, ImageDraw

        image = Image.new("RGB", (self.width * PIXELS_PER_UNIT, self.height * PIXELS_PER_UNIT), "white")
        draw, file = ImageDraw.Draw(image), io.BytesIO()
        for paint in self._painters:
            paint(draw)
        image.save(file, "PNG", compress_level=2)
        return file.getvalue()
