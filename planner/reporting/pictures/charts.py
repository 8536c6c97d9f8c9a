"""Charts for the pages."""

import math
from collections.abc import Sequence

from planner import phrases
from planner.reporting.content.blocks import Bars, Curves, Tornado, shown
from planner.reporting.pictures.scene import AMBER, BLUE, GREY, PALE, SERIES, TEAL, Scene


def _clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def draw(chart: Bars | Curves | Tornado) -> Scene:
    if isinstance(chart, Bars):
        return _bars(chart)
    return _curves(chart) if isinstance(chart, Curves) else _tornado(chart)


def _bars(chart: Bars) -> Scene:
    """Horizontal bars from zero. Values of zero are left out."""
    values = {label: value for label, value in chart.values.items() if abs(value) > 1e-6}
    scene = Scene(430, 26 * len(values) + 8, chart.title)
    low, high = min([0.0, *values.values()]), max([0.0, *values.values()])
    scale = 210 / ((high - low) or 1)
    zero = 130 - low * scale
    for index, (label, value) in enumerate(values.items()):
        y = 17 + 26 * index
        scene.label(122, y, _clipped(label, 19), anchor="end")
        scene.box(zero + min(0, value * scale), y - 9, max(abs(value) * scale, 1), 18, BLUE if value > 0 else TEAL)
        scene.label(zero + max(0, value * scale) + 6, y, chart.shown(value), 12, GREY)
    return scene


def _ticks(values: Sequence[float]) -> list[float]:
    low, high = min(values), max(values)
    if high - low < 1e-9:
        low, high = low - (abs(low) or 1) / 10, high + (abs(high) or 1) / 10
    power = 10 ** math.floor(math.log10((high - low) / 5))
    step = next(power * size for size in (1, 2, 5, 10) if (high - low) / (power * size) <= 6)
    return [step * index for index in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _curves(chart: Curves) -> Scene:
    """Numbers along the bottom are drawn to scale, and words are spaced evenly."""
    title, listing, _ = chart
    settings = [row[0] for row in listing.rows]
    words = list(dict.fromkeys(x for x in settings if isinstance(x, str)))
    places = [words.index(x) if isinstance(x, str) else x or 0.0 for x in settings]
    series = {
        name: [(places[at], y) for at in rows if isinstance(y := listing.rows[at][column], int | float)]
        for name, (column, rows) in chart.series.items()
    }
    style = next(listing.columns[column].style for column, _ in chart.series.values())
    scene = Scene(860, 330 + 20 * (len(series) > 1) * len(series), title)
    points = [point for each in series.values() for point in each]
    is_counted = words or places == list(range(len(places)))
    xs, ys = sorted(set(places)) if is_counted else _ticks([x for x, _ in points]), _ticks([y for _, y in points])

    def place(x: float, y: float) -> tuple[float, float]:
        return 130 + (x - xs[0]) / ((xs[-1] - xs[0]) or 1) * 670, 275 - (y - ys[0]) / (ys[-1] - ys[0]) * 260

    for y in ys:
        height = place(xs[0], y)[1]
        scene.line([(120, height), (810, height)], PALE)
        scene.label(112, height, shown(y, style, listing.currency), 12, GREY, "end")
    for x in xs[:: -(-len(xs) // 10)]:
        scene.label(place(x, ys[0])[0], 292, _clipped(words[int(x)] if words else f"{x:,.6g}", 16), 12, GREY, "middle")
    scene.label(465, 314, listing.headings[0], anchor="middle")
    for index, (name, each) in enumerate(series.items()):
        colour, placed = SERIES[index % len(SERIES)], [place(*point) for point in each]
        scene.line(placed, colour, 2)
        for x, y in placed:
            scene.box(x - 4, y - 4, 8, 8, colour, radius=4)
        if len(series) > 1:
            scene.box(120, 330 + 20 * index, 12, 12, colour)
            scene.label(140, 336 + 20 * index, _clipped(name, 100))
    return scene


def _tornado(chart: Tornado) -> Scene:
    """Bars for each factor's low and high case. One that changes the choice carries the word "flips"."""
    swings = {str(label): (float(low or 0), float(high or 0)) for label, low, high, *_ in chart.listing.rows}
    scene = Scene(860, 30 * len(swings) + 36, chart.title)
    scale = 190 / (max(abs(swing) for pair in swings.values() for swing in pair) or 1)
    for index, (label, pair) in enumerate(swings.items()):
        y = 18 + 30 * index
        scene.label(225, y, _clipped(label.removesuffix(" ◆"), 36), anchor="end")
        for swing, colour, flips, side in zip(pair, (TEAL, AMBER), chart.flips[index], (-1, 1), strict=True):
            width, leftwards = abs(swing) * scale, (swing or side) < 0
            scene.box(545 - width * leftwards, y - 10, width, 20, colour)
            note = phrases.short_money(swing, chart.listing.currency) + " ◆ flips" * flips
            beside = 545 - width - 6 if leftwards else 545 + width + 6
            scene.label(beside, y, note, 12, GREY, "end" if leftwards else "start")
    scene.line([(545, 2), (545, scene.height - 30)], GREY)
    for left, colour, name in ((440, TEAL, "Low case"), (560, AMBER, "High case")):
        scene.box(left, scene.height - 20, 12, 12, colour)
        scene.label(left + 18, scene.height - 14, name)
    return scene
