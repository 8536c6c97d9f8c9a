"""Native Excel charts over ranges of a workbook."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from planner.reporting.excel.book import Sheet
from planner.reporting.excel.formula import Formula
from planner.reporting.pictures.scene import NAVY, SERIES

ROW_PX = 20
_GRID = {"visible": True, "line": {"color": "#E3E8EF"}}


class Place(NamedTuple):
    row: int
    column: int = 0
    width: int = 430
    rows: int = 13
    x_offset: int = 0


def money_axis(sheet: Sheet, largest: float) -> str:
    scales = (1e7, '#,##0.0,,"M"'), (1e6, '0.00,,"M"'), (2e4, '#,##0,"k"')
    return sheet.book.money_format(next((digits for least, digits in scales if largest >= least), "#,##0"))


def _series(labels: Formula, values: Formula) -> dict[str, Any]:
    return {
        "categories": f"={labels.text}",
        "values": f"={values.text}",
        "categories_data": labels.value,
        "values_data": values.value,
    }


def _insert(sheet: Sheet, chart: Any, title: str, place: Place, legend: bool) -> None:
    chart.set_title({"name": title, "name_font": {"size": 11, "color": NAVY}})
    chart.set_legend({"position": "bottom"} if legend else {"none": True})
    chart.set_size({"width": place.width, "height": place.rows * ROW_PX - 8})
    chart.set_chartarea({"border": {"color": "#C9D1DC"}})
    sheet.worksheet.insert_chart(place.row, place.column, chart, {"x_offset": place.x_offset, "description": title})
    if place.column == 0:
        sheet.row = max(sheet.row, place.row + place.rows)


def _name(text: str) -> str:
    """XlsxWriter would take a name that looks like a reference for one."""
    return text.replace("!", " ").lstrip("=")


def bar_chart(
    sheet: Sheet,
    title: str,
    labels: Formula,
    series: Mapping[str, Formula],
    number_format: str,
    place: Place,
    overlap: bool = False,
) -> None:
    chart = sheet.book.workbook.add_chart({"type": "bar"})
    for index, (name, values) in enumerate(series.items()):
        options = {
            "name": _name(name),
            "fill": {"color": SERIES[index % len(SERIES)]},
            "gap": 50,
            "overlap": 100 * overlap,
        }
        if len(series) == 1:
            options["data_labels"] = {"value": True, "num_format": number_format, "font": {"size": 9}}
        chart.add_series(_series(labels, values) | options)
    if len(series) == 1:
        # Leaves room on the right for the longest bar's label.
        chart.set_plotarea({"layout": {"x": 0.27, "y": 0.17, "width": 0.58, "height": 0.78}})
    chart.set_y_axis({"reverse": True, "label_position": "low", "num_font": {"size": 9}})
    axis = {"num_format": number_format, "num_font": {"size": 9}, "major_gridlines": _GRID}
    chart.set_x_axis(axis if len(series) > 1 else {"visible": False, "major_gridlines": {"visible": False}})
    _insert(sheet, chart, title, place, legend=len(series) > 1)


def line_chart(
    sheet: Sheet,
    title: str,
    series: Mapping[str, tuple[Formula, Formula]],
    x_title: str,
    number_format: str,
    place: Place,
) -> None:
    """Numbers along the bottom are drawn to scale, and words are spaced evenly."""
    numeric = all(not isinstance(x, str) for xs, _ in series.values() for x in xs.value)
    chart = sheet.book.workbook.add_chart(
        {"type": "scatter", "subtype": "straight_with_markers"} if numeric else {"type": "line"}
    )
    for index, (name, (xs, ys)) in enumerate(series.items()):
        colour = {"color": SERIES[index % len(SERIES)]}
        marker = {"type": "circle", "size": 6, "fill": colour, "border": colour}
        chart.add_series(_series(xs, ys) | {"name": _name(name), "line": colour | {"width": 2}, "marker": marker})
    all_xs = [x for xs, _ in series.values() for x in xs.value]
    counted = numeric and sorted(set(all_xs)) == list(range(len(set(all_xs))))
    chart.set_x_axis(
        ({"min": 0, "max": max(all_xs), "major_unit": 1} if counted else {})
        | {
            "name": _name(x_title),
            "name_font": {"size": 9, "bold": False},
            "num_font": {"size": 9},
            "num_format": "General",
        }
    )
    chart.set_y_axis({"num_format": number_format, "num_font": {"size": 9}, "major_gridlines": _GRID})
    _insert(sheet, chart, title, place, legend=len(series) > 1)
