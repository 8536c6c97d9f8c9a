"""Reading workbooks, and recalculating them from scratch in LibreOffice."""

import os
import shutil
import subprocess

import openpyxl
import pytest

# Without this setting LibreOffice keeps the stored results, and a comparison would prove nothing.
_ALWAYS_RECALCULATE = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode" oor:op="fuse"><value>0</value></prop></item></oor:items>"""

needs_libreoffice = pytest.mark.skipif(
    not shutil.which("soffice") and not os.environ.get("CI"), reason="LibreOffice (soffice) is not installed"
)


def recalculated(*paths):
    """The workbooks, with every result as LibreOffice works it out."""
    work = paths[0].parent / "libreoffice"
    (work / "user").mkdir(parents=True, exist_ok=True)
    (work / "user" / "registrymodifications.xcu").write_text(_ALWAYS_RECALCULATE)
    command = ["soffice", f"-env:UserInstallation={work.resolve().as_uri()}", "--headless", "--convert-to", "xlsx"]
    subprocess.run([*command, "--outdir", work, *paths], check=True, capture_output=True, timeout=300)
    return [values(work / path.name) for path in paths]


def values(path):
    return openpyxl.load_workbook(path, data_only=True)


def named(book, name):
    ((sheet, address),) = book.defined_names[name].destinations
    return book[sheet][address.replace("$", "")]


def cells(book):
    """Every filled cell by its sheet and address."""
    return {
        (sheet.title, cell.coordinate): cell
        for sheet in book
        for row in sheet.iter_rows()
        for cell in row
        if cell.value is not None
    }


def under(sheet, heading, first_cell, key_column="A"):
    """The cell under a heading, in the next row that starts with a text."""
    top = next(cell for row in sheet.iter_rows() for cell in row if cell.value == heading)
    return sheet.cell(next(cell.row for cell in sheet[key_column][top.row :] if cell.value == first_cell), top.column)


def text_of(*sheets):
    return "\n".join(str(cell) for sheet in sheets for row in sheet.values for cell in row if cell is not None)


def printed_pages(*paths):
    """For each workbook, the sheet's name and the smallest font of each page that LibreOffice prints."""
    import pdfplumber

    folder = paths[0].parent
    command = ["soffice", f"-env:UserInstallation={(folder / 'libreoffice').resolve().as_uri()}", "--headless"]
    command += ["--convert-to", "pdf", "--outdir", folder, *paths]
    subprocess.run(command, check=True, capture_output=True, timeout=300)
    books = []
    for path in paths:
        with pdfplumber.open(path.with_suffix(".pdf")) as pdf:
            books.append([(_footer(page), min(_font_size(each) for each in page.chars)) for page in pdf.pages])
    return books


def _footer(page):
    return page.extract_text_simple().splitlines()[-1].partition("Page")[0].strip()


def _font_size(character):
    return character["size"] if character["upright"] else character["width"]


def assert_stored_results_are_true(path, fresh):
    stored, worked_out = cells(values(path)), cells(fresh)
    formulas = [place for place, cell in cells(openpyxl.load_workbook(path)).items() if cell.data_type == "f"]
    assert formulas
    assert not [place for place, cell in worked_out.items() if cell.data_type == "e"]
    for place in formulas:
        value = stored[place].value
        expected = pytest.approx(value, rel=1e-9, abs=1e-6) if isinstance(value, int | float) else value
        assert worked_out[place].value == expected, place
