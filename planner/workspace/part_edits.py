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
from planner.workspace.reading import Upload

_EDITED = "edited "
# These say which product a row is and where its figures come from, so they do not hold for a copy of it.
_OF_THE_ORIGINAL = (
    *("part_number", "aliases", "compatible_numbers", "port_side_exhaust_number", "port_side_intake_number", "example"),
    *("price_source", "maker_price_source", "price_date", "price_low_usd", "price_high_usd", "price_scaled_from"),
    *("spec_source", "spec_basis"),
)


def _text(value: object) -> str:
    if isinstance(value, list):
        return "; ".join(map(_text, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else as_text(value)


def cells_of(catalog: Catalog, table: str, key: str) -> dict[str, str]:
    """As a catalog file would have them."""
    return {column: _text(value) for column, value in catalog.table(table)[key].model_dump(mode="json").items()}


def as_a_new_row(sent: Mapping[str, str], original: Mapping[str, str]) -> dict[str, str]:
    """The cells of a copy, without the original's numbers and sources. What the user typed stays."""
    cleared = dict.fromkeys(_OF_THE_ORIGINAL, "") | {"price_evidence": "estimate"}
    return {column: cleared.get(column, text) if text == original[column] else text for column, text in sent.items()}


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
    return uploads.store(project, "catalogs", Upload(name, content.getvalue())).file.partition("/")[2]
