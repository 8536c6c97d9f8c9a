"""A row of the catalog that is edited in the page, as a catalog file of its own."""

import io
from collections.abc import Mapping

import xlsxwriter

from planner import phrases
from planner.inputs.catalog.tables import Catalog
from planner.inputs.text.sheet_files import read_sheets
from planner.inputs.text.typed import as_text
from planner.workspace import storage, uploads
from planner.workspace.project import Project

_EDITED = "edited "


def _text(value: object) -> str:
    if isinstance(value, list):
        return "; ".join(map(_text, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else as_text(value)


def cells_of(catalog: Catalog, table: str, key: str) -> dict[str, str]:
    """As a catalog file would have them."""
    return {column: _text(value) for column, value in catalog.table(table)[key].model_dump(mode="json").items()}


def _earlier(project: Project, name: str) -> dict[str, str]:
    if not project.holds(f"catalogs/{name}"):
        return {}
    headings, *rows = next(read_sheets(project.file("catalogs", name))).rows
    values = dict(enumerate(rows[0] if rows else ()))
    return {as_text(heading): as_text(values.get(at, "")) for at, heading in enumerate(headings)}


def save(project: Project, table: str, key: str, changed: Mapping[str, str]) -> str:
    """Over the columns of any earlier edit. Gives the file's name."""
    laid = [each.partition("/")[2] for each in project.files("catalogs")]

    def file_of(stem: str) -> str:
        return storage.file_name(f"{stem}.xlsx")

    def is_covered(stem: str) -> bool:
        """By an upload, which this edit must be laid over."""
        return file_of(stem) in laid and not all(each.startswith(_EDITED) for each in laid[laid.index(file_of(stem)) :])

    name = file_of(phrases.untaken(f"{_EDITED}{table} {key.replace('/', '-')}", is_covered, "{} ({})"))
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet(table)
        for column, (heading, text) in enumerate({"id": key, **_earlier(project, name), **changed}.items()):
            sheet.write_string(0, column, heading)
            sheet.write_string(1, column, text)
    uploads.store(project, "catalogs", uploads.Upload(name, content.getvalue()))
    return name
