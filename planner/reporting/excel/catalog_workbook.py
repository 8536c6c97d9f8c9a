"""The catalog as a workbook to edit and lay over the built-in one."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from xlsxwriter.utility import xl_range_abs

from planner.inputs.catalog.parts import Product, Row
from planner.inputs.catalog.rows import CATALOG_FORMAT, numeric_fields
from planner.inputs.catalog.tables import FORMAT_LABEL, REFERENCES, SCHEMAS, Catalog
from planner.reporting.excel.book import Book, open_book
from planner.reporting.pictures.scene import GREY, NAVY

_FIRST = ("id", "description", "vendor", "part_number", "status", "availability", "price_usd", "price_applies_to")
_LAST = ("spec_basis", "spec_source", "notes")
_ROWS_TO_ADD = 1000
_WIDEST = 44
_GUIDE = {
    "Use it": "Edit the other sheets and save. Run 'planner catalog check' on this file, then give it to any command "
    "with --catalog.",
    "Add a part": "Add a row with a new id. Columns with a dark blue heading must be filled. If you copy a similar row, "
    "replace its part number, aliases and sources too. A new NIC must also be named under 'nics' of a system.",
    "Change a part": "Type over its cells. A new price drops the old one's source, date and range, and counts as an "
    "estimate until you change 'price_evidence'. Take a figure that you have confirmed out of 'estimated_fields'.",
    "Confirm a part": "A part whose availability is 'unconfirmed' is not offered by default. Set it to 'product' and give "
    "its part number, or to 'commodity' and name a real product under 'example'.",
    "Retire a part": "Set its status to 'retired'. Deleting a row, a column or a sheet only brings the built-in values "
    "back, so delete the rows that should follow later releases of the planner.",
    "Blank cells": "A blank price or wattage is unknown, never zero, and such a part is not offered. Prices are in USD.",
    "Lists": "Put ; between the items. A switch's or NIC's port mode is written 128x400@100: ports in all, Gb/s, and Gb/s "
    "per lane. A transceiver's is written 2x400.",
}


def write_catalog_workbook(catalog: Catalog, path: Path) -> None:
    with open_book(path, "Catalog") as book:
        _write_guide(book)
        for name in SCHEMAS:
            _write_table(book, catalog, name)


def _write_guide(book: Book) -> None:
    sheet = book.sheet(
        "About", [18, 110], "The parts that designs are made of, with a sheet for each kind.", title="Catalog"
    )
    sheet.row += 1
    sheet.facts(_GUIDE.items())
    sheet.row += 1
    sheet.put(sheet.row, 0, FORMAT_LABEL, "bold")
    sheet.put(sheet.row, 1, CATALOG_FORMAT, "left")


def _write_table(book: Book, catalog: Catalog, name: str) -> None:
    schema, rows = SCHEMAS[name], [row.model_dump(mode="json") for row in catalog.table(name).values()]
    fields, numeric = _column_order(schema), numeric_fields(schema)
    worksheet = book.bare_sheet(name, [], protected=False).worksheet
    worksheet.hide_gridlines(0)
    for column, field in enumerate(fields):
        cells = [_cell(row[field]) for row in rows]
        # The text format keeps a spreadsheet from turning a typed 00123 or 2026-07 into a number or a date.
        look = book.workbook.add_format({} if field in numeric else {"num_format": "@", "align": "left", "indent": 1})
        worksheet.set_column(column, column, _width(field, cells), look)
        colour = NAVY if schema.model_fields[field].is_required() else GREY
        heading = {"bold": True, "font_color": "white", "bg_color": colour, "align": "left", "indent": 1}
        worksheet.write_string(0, column, field, book.workbook.add_format(heading))
        for row, cell in enumerate(cells, 1):
            if cell != "":
                (worksheet.write_string if isinstance(cell, str) else worksheet.write_number)(row, column, cell, look)
        if rule := _drop_down(catalog, schema, field):
            worksheet.data_validation(1, column, len(rows) + _ROWS_TO_ADD, column, {"validate": "list"} | rule)
    worksheet.freeze_panes(1, 1)
    worksheet.autofilter(0, 0, len(rows), len(fields) - 1)
    # Too wide for one page, so each printed page repeats the ids and the headings.
    worksheet.fit_to_pages(0, 0)
    worksheet.repeat_rows(0)
    worksheet.repeat_columns(0)
    # Dates and part numbers are text on purpose.
    worksheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})


def _column_order(schema: type[Row]) -> list[str]:
    """Name and price, the table's own columns, those that all products share, and last the long remarks."""
    middle = [field for field in schema.model_fields if field not in (*_FIRST, *_LAST)]
    middle.sort(key=lambda field: field in Product.model_fields)
    return [field for field in (*_FIRST, *middle, *_LAST) if field in schema.model_fields]


def _cell(value: str | float | list[str] | None) -> str | float:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return "; ".join(map(str, value))
    return "" if value is None else value


def _width(field: str, cells: Collection[str | float]) -> int:
    longest = max((len(str(cell)) for cell in cells), default=0)
    return max(len(field) + 6, min(longest + 4, _WIDEST))  # a heading shares its cell with the filter button


def _drop_down(catalog: Catalog, schema: type[Row], field: str) -> dict[str, Any] | None:
    annotation = schema.model_fields[field].annotation
    if field in REFERENCES and annotation is str:
        target = REFERENCES[field]
        ids = xl_range_abs(1, 0, len(catalog.table(target)) + _ROWS_TO_ADD, 0)
        # Only a warning, as the row that is meant may be in another file.
        return {"source": f"='{target}'!{ids}", "error_type": "warning"}
    choices = _choices(annotation) if get_origin(annotation) is not tuple else []
    return {"source": choices} if choices else None


def _choices(annotation: Any) -> list[str]:
    if annotation is bool:
        return ["yes", "no"]
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return next(filter(None, map(_choices, get_args(annotation))), [])
