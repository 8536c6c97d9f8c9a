"""A drawing of boxes, lines and labels that renders both to SVG, for pages, and to PNG, for workbooks."""

import io
from dataclasses import dataclass, field
from html import escape
from typing import Literal, NamedTuple

NAVY, BLUE, TEAL, AMBER, RED, GREY, PALE = "#1F3864", "#2F6DB5", "#1B8A80", "#D98A1F", "#B5402F", "#6B7280", "#C9D1DC"
SERIES = (BLUE, AMBER, TEAL, RED, "#7A55A3", GREY, NAVY, "#8A9A2B", "#E07AA8", "#7FC4E8", "#6B4423", "#111111")
Anchor = Literal["start", "middle", "end"]


class _Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    colour: str
    radius: float


class _Line(NamedTuple):
    points: list[tuple[float, float]]
    colour: str
    width: float


class _Label(NamedTuple):
    x: float
    y: float
    text: str
    size: int
    colour: str
    anchor: Anchor


@dataclass
class Scene:
    width: int
    height: int
    title: str
    _shapes: list[_Box | _Line | _Label] = field(default_factory=list)

    def box(self, x: float, y: float, width: float, height: float, colour: str, radius: float = 0) -> None:
        self._shapes.append(_Box(x, y, width, height, colour, radius))

    def line(self, points: list[tuple[float, float]], colour: str = PALE, width: float = 1) -> None:
        self._shapes.append(_Line(points, colour, width))

    def label(
        self, x: float, y: float, text: str, size: int = 13, colour: str = "#222222", anchor: Anchor = "start"
    ) -> None:
        """``y`` is the middle of the text's height."""
        self._shapes.append(_Label(x, y, text, size, colour, anchor))

    def svg(self) -> str:
        elements = [f'<svg viewBox="0 0 {self.width} {self.height}" role="img" aria-label="{escape(self.title)}">']
        for shape in self._shapes:
            match shape:
                case _Box(x, y, width, height, colour, radius):
                    size = f'width="{width:.1f}" height="{height:.1f}" rx="{radius:g}"'
                    elements.append(f'<rect x="{x:.1f}" y="{y:.1f}" {size} fill="{colour}"/>')
                case _Line(points, colour, width):
                    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
                    elements.append(
                        f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width:g}"/>'
                    )
                case _Label(x, y, text, size_px, colour, anchor):
                    style = f'font-size="{size_px}" fill="{colour}" text-anchor="{anchor}" dominant-baseline="central"'
                    elements.append(f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(text)}</text>')
        return "".join(elements) + "</svg>"

    def png(self, scale: int = 2) -> bytes:
        from PIL import Image, ImageDraw, ImageFont

        image = Image.new("RGB", (self.width * scale, self.height * scale), "white")
        draw = ImageDraw.Draw(image)
        for shape in self._shapes:
            match shape:
                case _Box(x, y, width, height, colour, radius):
                    draw.rounded_rectangle(
                        [edge * scale for edge in (x, y, x + width, y + height)], radius * scale, colour
                    )
                case _Line(points, colour, width):
                    draw.line([(x * scale, y * scale) for x, y in points], colour, round(width * scale))
                case _Label(x, y, text, size, colour, anchor):
                    font, side = (
                        ImageFont.load_default(size * scale),
                        {"start": "lm", "middle": "mm", "end": "rm"}[anchor],
                    )
                    draw.text((x * scale, y * scale), " ".join(text.split()), colour, font, side)
        file = io.BytesIO()
        image.save(file, "PNG", compress_level=2)
        return file.getvalue()
