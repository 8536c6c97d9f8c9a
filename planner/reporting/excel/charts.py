"""Native Excel charts over ranges of a workbook."""

from collections.abc import Iterable, Mapping
from itertools import cycle
from typing import Any, NamedTuple

from planner.reporting.excel.book import ROW_PX, Key, LiveSheet, LiveTable, money_format
from planner.reporting.excel.formula import Formula
from planner.reporting.pictures.scene import FALL, NAVY, RISE, SERIES

# As large as the text of the cells, so that it prints no smaller.
_FONT = {"size": 11}
_GRID = {"visible": True, "line": {"color": "#E3E8EF"}}


class Place(NamedTuple):
    sheet: LiveSheet
    row: int
    column: int = 0
    width: int = 430
    rows: int = 13


class Waterfall(NamedTuple):
    """Columns of one table. A step's bar floats on its base. The ``colours`` are those of the first and the last row."""

    title: str
    labels: Formula
    bases: Formula
    ends: Formula
    rises: Formula
    falls: Formula
    colours: tuple[str, str]


def _number_format(place: Place, style: str, ranges: Iterable[Formula]) -> str:
    if style != "money":
        return "#,##0.0"
    largest = max(abs(value or 0) for cells in ranges for value in cells.value)
    scales = (1e7, '#,##0.0,,"M"'), (1e6, '0.00,,"M"'), (2e4, '#,##0,"k"')
    return money_format(next((digits for least, digits in scales if largest >= least), "#,##0"), place.sheet.currency)


def _series(name: str, labels: Formula, values: Formula) -> dict[str, Any]:
    ranges = {"categories": f"={labels.text}", "values": f"={values.text}"}
    return ranges | {"name": _name(name), "categories_data": labels.value, "values_data": values.value}


def _insert(chart: Any, title: str, place: Place, legend: bool) -> None:
    sheet = place.sheet
    chart.set_title({"name": title, "name_font": {"size": 12, "color": NAVY}})
    chart.set_legend({"position": "bottom", "font": _FONT} if legend else {"none": True})
    chart.set_size({"width": place.width, "height": place.rows * ROW_PX - 8})
    chart.set_chartarea({"border": {"color": "#C9D1DC"}})
    # A little below the row's top, or its border would show on the page before a break.
    offsets = {"y_offset": 4}
    sheet.worksheet.insert_chart(place.row, place.column, chart, offsets | {"description": title})
    if place.column == 0:
        sheet.row = max(sheet.row, place.row + place.rows)
        sheet.chart_ends[place.row] = place.row + place.rows


def _name(text: str) -> str:
    """XlsxWriter would take a name that looks like a reference for one."""
    return text.replace("!", " ").lstrip("=")


def bar_chart(
    title: str, labels: Formula, series: Mapping[str, Formula], style: str, place: Place, overlap: int = 0
) -> None:
    """``overlap`` is that of the series' bars, in percent."""
    if not any(value for values in series.values() for value in values.value):
        return
    chart, digits = place.sheet.book.workbook.add_chart({"type": "bar"}), _number_format(place, style, series.values())
    for (name, values), colour in zip(series.items(), cycle(SERIES)):
        options = {"fill": {"color": colour}, "gap": 50, "overlap": overlap}
        if len(series) == 1:
            options["data_labels"] = {"value": True, "num_format": digits, "font": _FONT}
        chart.add_series(_series(name, labels, values) | options)
    chart.set_y_axis({"reverse": True, "label_position": "low", "num_font": _FONT})
    axis = {"num_format": digits, "num_font": _FONT, "major_gridlines": _GRID}
    chart.set_x_axis(axis if len(series) > 1 else {"visible": False, "major_gridlines": {"visible": False}})
    _insert(chart, title, place, legend=len(series) > 1)


def waterfall_chart(steps: Waterfall, place: Place) -> None:
    chart = place.sheet.book.workbook.add_chart({"type": "bar", "subtype": "stacked"})
    chart.add_series(_series("Base", steps.labels, steps.bases) | {"fill": {"none": True}, "gap": 40})
    first, last = ({"fill": {"color": colour}} for colour in steps.colours)
    points = [first, *[None] * (len(steps.labels.value) - 2), last]
    white = _FONT | {"color": "white", "bold": True}
    for name, values, sign, options, font, position in (
        ("TCO", steps.ends, "", {"points": points}, white, "inside_end"),
        ("More", steps.rises, "+", {"fill": {"color": RISE}}, _FONT, "inside_base"),
        ("Less", steps.falls, "-", {"fill": {"color": FALL}}, _FONT, "inside_base"),
    ):
        # The empty sections of the format hide the labels of zeros.
        digits = f"{sign}{money_format('#,##0', place.sheet.currency).partition(';')[0]};;"
        labels = {"value": True, "num_format": digits, "font": font, "position": position}
        chart.add_series(_series(name, steps.labels, values) | options | {"data_labels": labels})
    chart.set_y_axis({"reverse": True, "num_font": _FONT})
    digits = _number_format(place, "money", [steps.ends])
    chart.set_x_axis({"min": 0, "num_format": digits, "num_font": _FONT, "major_gridlines": _GRID})
    _insert(chart, steps.title, place, legend=False)


def line_chart(title: str, table: LiveTable, series: Mapping[str, tuple[Key, range]], place: Place) -> None:
    """Columns of a table against its first. Numbers along the bottom are drawn to scale, and words are spaced evenly."""
    x, lines = next(iter(table.columns)), []
    settings = set(table.column(x).value)
    is_numeric = not any(isinstance(each, str) for each in settings)
    kind = {"type": "scatter", "subtype": "straight_with_markers"} if is_numeric else {"type": "line"}
    chart = place.sheet.book.workbook.add_chart(kind)
    for (name, (y, rows)), shade in zip(series.items(), cycle(SERIES)):
        xs, ys = (table.column(key, table.rows[rows[0]].row, table.rows[rows[-1]].row) for key in (x, y))
        colour = {"color": shade}
        marker = {"type": "circle", "size": 6, "fill": colour, "border": colour}
        chart.add_series(_series(name or title, xs, ys) | {"line": colour | {"width": 2}, "marker": marker})
        lines.append(ys)
    counted = {"min": 0, "max": len(settings) - 1, "major_unit": 1} if settings == set(range(len(settings))) else {}
    caption = {"name": _name(table.columns[x].heading), "name_font": _FONT | {"bold": False}}
    chart.set_x_axis(counted | caption | {"num_font": _FONT, "num_format": "General"})
    digits = _number_format(place, table.columns[y].style, lines)
    chart.set_y_axis({"num_format": digits, "num_font": _FONT, "major_gridlines": _GRID})
    _insert(chart, title, place, legend=len(series) > 1)
