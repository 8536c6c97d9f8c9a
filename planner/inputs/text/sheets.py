"""CSV files and workbooks as plain grids of cells."""

import contextlib
import csv
import datetime as dt
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from planner.errors import InputError
from planner.inputs.text.files import decode, read_bytes, tidy
from planner.inputs.text.units import named_currency

MAX_UNPACKED_BYTES = 500_000_000
_DELIMITERS = ",;\t|"
_LITERAL_PERCENT = r'\\%|" ?%"'
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Unreadable:
    """A cell with no value to trust. It is an error only if it is needed."""

    cause: str


class CurrencyAmount(float):
    """A number whose cell format shows a currency."""

    currency: str


Cell = str | float | dt.date | Unreadable


@dataclass(frozen=True)
class Sheet:
    path: Path
    title: str
    rows: list[list[Cell]]
    hidden: bool = False

    def place(self, row: int, column: int | None = None) -> str:
        """Where a cell is, as a spreadsheet names it. Indices start at 0."""
        sheet = f"{self.path}, sheet '{self.title}'" if self.title else str(self.path)
        return f"{sheet}, row {row + 1}" if column is None else f"{sheet}, cell {_letters(column)}{row + 1}"


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def read_sheets(path: Path) -> Iterator[Sheet]:
    """The sheets of a workbook or, for a text file, one reading for each delimiter that it may use."""
    content = read_bytes(path)
    if content.startswith(_OLD_EXCEL):
        raise InputError(f"{path}: is an old or password-protected Excel file; save it as a plain .xlsx")
    if content.startswith(b"PK\x03\x04"):
        return iter(_workbook_sheets(content, path))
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
            yield Sheet(path, "", rows)
    if unclosed:
        raise unclosed[0]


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


def _workbook_sheets(content: bytes, path: Path) -> list[Sheet]:
    import openpyxl

    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path}: unpacks to more than {MAX_UNPACKED_BYTES // 1_000_000} MB, the most that is read"
            )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            # XlsxWriter stores 0 for a formula that it was given no result for, and asks for a recalculation.
            stale = any(
                b'fullCalcOnLoad="1"' in archive.read(name) for name in archive.namelist() if name == "xl/workbook.xml"
            )
            return [_worksheet(sheet, archive, path, stale) for sheet in workbook.worksheets]
    except InputError:
        raise
    except Exception as error:  # openpyxl raises whatever its zip and XML parsers do
        raise InputError(f"{path}: is not a readable .xlsx workbook ({error})") from None


_MERGED = re.compile(rb'<(?:\w+:)?mergeCell [^>]*?ref="([A-Z]+\d+:[A-Z]+\d+)"')
_UNCALCULATED = re.compile(rb'<c (?![^>]*t="str")[^>]*?r="([A-Z]+\d+)"[^>]*><f\b[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')
_ZERO_RESULT = re.compile(rb'<c [^>]*?r="([A-Z]+\d+)"[^>]*><f\b[^<]*(?:</f>)?<v>0</v></c>')


def _worksheet(sheet: Any, archive: zipfile.ZipFile, path: Path, stale: bool) -> Sheet:
    from openpyxl.utils.cell import coordinate_to_tuple, rows_from_range

    sheet.reset_dimensions()
    rows = [[_cell(cell) for cell in row] for row in sheet.iter_rows()]

    def put(row: int, column: int, value: Cell) -> None:
        rows[row - 1].extend([""] * (column - len(rows[row - 1])))
        rows[row - 1][column - 1] = value

    # The streaming reader reports neither merged cells nor formulas without a result.
    xml = archive.read(sheet._worksheet_path)
    for address in _UNCALCULATED.findall(xml) + (_ZERO_RESULT.findall(xml) if stale else []):
        cause = "holds a formula with no stored result; open the file in a spreadsheet program and save it"
        put(*coordinate_to_tuple(address.decode()), Unreadable(cause))
    for merged in _MERGED.findall(xml):
        top, column = coordinate_to_tuple(next(rows_from_range(merged.decode()))[0])
        bottom, _ = coordinate_to_tuple(merged.decode().split(":")[1])
        if top <= len(rows) and column <= len(rows[top - 1]):
            for row in range(top + 1, min(bottom, len(rows)) + 1):
                put(row, column, rows[top - 1][column - 1])
    return Sheet(path, sheet.title, rows, hidden=sheet.sheet_state != "visible")


@cache
def _format_currency(number_format: str) -> str | None:
    # [$€-407] is a sign and a locale, [$-409] a locale alone, and _$ a gap as wide as the sign.
    shown = re.sub(r"\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].", r" \1 ", number_format)
    return named_currency(re.sub(r'["\\]', "", shown))


def _number(value: float, number_format: str) -> Cell:
    if "%" in number_format:
        # A quoted or escaped sign is only shown: it does not scale the number.
        return f"{value * (1 if re.search(_LITERAL_PERCENT, number_format) else 100):.12g}%"
    if currency := _format_currency(number_format):
        money = CurrencyAmount(value)
        money.currency = currency
        return money
    return float(value)


def _cell(cell: Any) -> Cell:
    value = cell.value
    if value is None:
        return ""
    if cell.data_type == "e":
        return Unreadable(f"holds the error {value}")
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return _number(value, cell.number_format or "")
    if isinstance(value, dt.datetime):
        return value.date()
    if isinstance(value, dt.time):
        return f"{value.hour}:{value.minute}"  # Excel takes the ratio 2:1 for a time of day
    return value if isinstance(value, dt.date) else tidy(str(value))
