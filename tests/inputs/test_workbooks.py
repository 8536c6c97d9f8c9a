"""What a workbook's formats say, and what they cost."""

import datetime as dt
import zipfile

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font
from openpyxl.worksheet._reader import WorkSheetParser

from planner.errors import InputError
from planner.inputs.catalog.tables import load_catalog
from planner.inputs.quotes.lines import Buyer
from planner.inputs.quotes.reader import read_quotes
from planner.inputs.scenario.schema import Finance
from planner.inputs.scenario.sheet import read_scenario_sheet
from planner.inputs.text.sheet_files import read_sheets
from tests.support import UNPRICED

QUOTE = [["Part", "List Price", "Net Price"], ["qm9700", 100, 90], ["qm9790", 100, 80], ["sn5600", 100, 70]]


@pytest.fixture
def xlsx(tmp_path):
    def save(rows, struck=(), hidden_rows=(), hidden_columns=()):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for address in struck:
            book.active[address].font = Font(strike=True)
        for row in hidden_rows:
            book.active.row_dimensions[row].hidden = True
        for column in hidden_columns:
            book.active.column_dimensions[column].hidden = True
        book.save(tmp_path / "switches.xlsx")
        return tmp_path / "switches.xlsx"

    return save


@pytest.fixture
def with_rows(xlsx, tmp_path):
    """A workbook whose sheet holds the given XML, and does not state its size."""

    def save(rows):
        space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
        xml = f'<worksheet xmlns="{space}"><sheetData>{rows}</sheetData></worksheet>'
        with zipfile.ZipFile(xlsx([])) as old, zipfile.ZipFile(path := tmp_path / "raw.xlsx", "w") as new:
            for name in old.namelist():
                new.writestr(name, xml if name.endswith("sheet1.xml") else old.read(name))
        return path

    return save


def quoted(path):
    quotes = read_quotes([path], UNPRICED, Buyer(Finance(), dt.date(2027, 1, 1)))
    return {offer.part: offer.breaks[0].price for offer in quotes.offers}, quotes.reports[0].notes


@pytest.mark.parametrize("struck", [["A4"], ["C4"], ["A4", "B4", "C4"]])
def test_hidden_and_struck_lines_are_left_out_with_a_note(xlsx, struck):
    assert quoted(xlsx(QUOTE, struck, hidden_rows=[3])) == (
        {"qm9700": 90},
        (
            "sheet 'Sheet', row 3: is hidden, so it is left out",
            "sheet 'Sheet', row 4: is struck through, so it is left out",
        ),
    )


def test_a_struck_list_price_leaves_the_net_price_standing(xlsx):
    assert quoted(xlsx(QUOTE[:2], ["B2"])) == ({"qm9700": 90}, ())


def test_an_old_and_a_new_price_in_one_cell_are_not_one_number(xlsx):
    both = CellRichText(TextBlock(InlineFont(strike=True), "800"), " 700")
    bold = CellRichText(TextBlock(InlineFont(b=True), "qm"), "9700")
    prices, (note,) = quoted(xlsx([["Part", "Price"], [bold, 90], ["qm9790", both]]))
    assert prices == {"qm9700": 90}
    assert "row 3: is struck through" in note


def test_a_hidden_column_that_is_read_is_pointed_out(xlsx):
    prices, (note,) = quoted(xlsx(QUOTE[:2], hidden_columns="C"))
    assert prices == {"qm9700": 90}
    assert "'Net Price' is hidden, but is read" in note


def test_a_filter_on_ones_own_sheet_drops_nothing(xlsx):
    assert load_catalog(xlsx([["id", "price_usd"], ["qm9700", 5]], hidden_rows=[2])).switches["qm9700"].price_usd == 5
    assert len(read_scenario_sheet(xlsx([["GPUs"], [64], [128]], hidden_rows=[2]))) == 2


@pytest.mark.parametrize("cell", ["A2", "B2"])
def test_a_struck_cell_on_ones_own_sheet_is_refused(xlsx, cell):
    with pytest.raises(InputError, match=f"cell {cell} .* is struck through"):
        load_catalog(xlsx([["id", "price_usd"], ["qm9700", 5]], [cell]))
    with pytest.raises(InputError, match=f"cell {cell} .* is struck through"):
        read_scenario_sheet(xlsx([["Name", "GPUs"], ["Lab", 64]], [cell]))[0].validate()


@pytest.mark.parametrize("end", ["/>", ' t="n" />', "></c>"])
def test_empty_cells_are_neither_parsed_nor_kept(with_rows, monkeypatch, end):
    parsed, parse = [], WorkSheetParser.parse_cell
    monkeypatch.setattr(WorkSheetParser, "parse_cell", lambda *arguments: parsed.append(1) or parse(*arguments))
    empty = "".join(f'<row r="{n}"><c r="A{n}" s="0"{end}<c r="XFD{n}" s="0"{end}</row>' for n in range(2, 20_000))
    (sheet,) = read_sheets(with_rows(f'<row r="1"><c r="A1" s="0"{end}<c r="B1"><v>5</v></c></row>{empty}'))
    assert sheet.rows == [["", 5]]
    assert len(parsed) < 100


def test_cells_and_rows_that_state_no_position_keep_their_place(with_rows):
    (sheet,) = read_sheets(with_rows('<row r="2"><c r="A2"/></row><row><c r="A3"/><c r="B3"/><c><v>5</v></c></row>'))
    assert sheet.rows == [[], [], ["", "", 5]]


def test_values_far_apart_are_refused(with_rows):
    rows = "".join(f'<row r="{n}"><c r="XFD{n}"><v>1</v></c></row>' for n in range(1, 5000))
    with pytest.raises(InputError, match="spread over more than 20,000,000 cells"):
        read_sheets(with_rows(rows))
