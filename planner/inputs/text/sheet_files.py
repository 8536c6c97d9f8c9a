"""Reads the sheets of a workbook or of a text file."""

import contextlib
import csv
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from planner.errors import InputError
from planner.inputs.text.files import MAX_FILE_BYTES, decode, read_bytes
from planner.inputs.text.sheets import Cell, Sheet, error_cell
from planner.inputs.text.typed import tidy

_DELIMITERS = ",;\t|"
# What a formula that failed leaves in a CSV file, in any language: #DIV/0!, #NAME?, #N/A, #WERT!, #NV, Err:502.
_ERROR = re.compile(r"#[¡¿]?[^\W\d][\w/]*[!?]|#N/?[ABDV]|Err:\d{3}")
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_ZIP = b"PK\x03\x04"


def read_sheets(path: Path, limit: int = MAX_FILE_BYTES) -> Iterator[Sheet]:
    """The sheets of a workbook or, for a text file, one reading for each delimiter that it may use."""
    return sheets_of(read_bytes(path, limit), path, limit)


def is_workbook(content: bytes) -> bool:
    return content.startswith((_OLD_EXCEL, _ZIP))


def sheets_of(content: bytes, path: Path, limit: int = MAX_FILE_BYTES) -> Iterator[Sheet]:
    if content.startswith(_OLD_EXCEL):
        raise InputError(f"{path}: is an old or password-protected Excel file; save it as a plain .xlsx")
    if content.startswith(_ZIP):
        from planner.inputs.text.workbooks import workbook_sheets

        return iter(workbook_sheets(content, path, limit))
    return _text_readings(decode(content, path), path)


def _text_readings(text: str, path: Path) -> Iterator[Sheet]:
    # A title above the table misleads dialect sniffers, so the reading that shows the wanted header decides.
    declared = re.match(r'"?sep=([^"\s]|\t)"?\n', text)
    head = text[:20_000]
    delimiters = [declared[1]] if declared else sorted(_DELIMITERS, key=head.count, reverse=True)
    unclosed = []
    for delimiter in [delimiters[0], *(other for other in delimiters[1:] if other in head)]:
        try:
            rows = _split_rows(text, delimiter, path)
        except InputError as error:
            unclosed.append(error)
        else:
            yield Sheet(path, "", _with_errors(rows) if _ERROR.search(text) else rows)
    if unclosed:
        raise unclosed[0]


def _with_errors(rows: list[list[Cell]]) -> list[list[Cell]]:
    errors = {cell: error_cell(str(cell)) for cell in set().union(*rows) if _ERROR.fullmatch(str(cell))}
    return [[errors.get(cell, cell) for cell in row] for row in rows]


def _split_rows(text: str, delimiter: str, path: Path) -> list[list[Cell]]:
    # An open quotation mark swallows the rest of the file unnoticed, and with it the empty row added here.
    reader = csv.reader(io.StringIO(text + "\n\n"), delimiter=delimiter, skipinitialspace=True)
    rows: list[list[Cell]] = []
    clean: Callable[[str], str] = str.strip if text.isascii() else tidy
    with contextlib.suppress(csv.Error):
        for row in reader:
            rows.append(list(map(clean, row)))
        if not rows.pop():
            return rows
    raise InputError(f"{path}, row {len(rows) + 1}: a quotation mark is never closed")
