"""Tables as people save them, read through the catalog."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter

from planner.errors import InputError
from planner.inputs.catalog.tables import load_catalog

CLEAN = "id,description,price_usd,base_w\nqm9700,Café,1234.5,747.5\nsn5600,Leaf,28000,940\n"
EUROPEAN = "id;description;price_usd;base_w\nqm9700;Café;1.234,50;747,5\nsn5600;Leaf;28.000;940\n"
ROWS = [line.split(",") for line in CLEAN.splitlines()]
EXPECTED = [("Café", 1234.5, 747.5), ("Leaf", 28000, 940)]
SWAPPED = pytest.mark.xfail(
    raises=InputError, reason="chardet 7.7 swaps the bytes of unmarked UTF-16 that is rich in digits"
)
UNMARKED_UTF_16 = [pytest.param(encoding, marks=SWAPPED) for encoding in ("utf-16-le", "utf-16-be")]


def saved(folder: Path, text: str, encoding: str = "utf-8") -> Path:
    path = folder / "switches.csv"
    path.write_bytes(text.encode(encoding))
    return path


def workbook(**sheets: Sequence[Sequence[object]]) -> openpyxl.Workbook:
    book = openpyxl.Workbook()
    book.remove(book.worksheets[0])
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(list(row))
    return book


def read(path: Path) -> list[tuple[str, float | None, float | None]]:
    switches = load_catalog(path).switches
    return [(row.description, row.price_usd, row.base_w) for row in (switches["qm9700"], switches["sn5600"])]


LAYOUTS = {
    "titles": "Prices, autumn; draft\n\n" + CLEAN,
    "totals and notes": CLEAN + "Total,,29234.5,\n\nPrices exclude tax\nNote: ex works, 30 days\n",
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "header case": CLEAN.replace("id,description,price_usd,base_w", "ID, Description ,Price (USD),BASE W"),
    "semicolons": CLEAN.replace(",", ";"),
    "declared delimiter": "sep=;\n" + EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": EUROPEAN,
    "dollars": CLEAN.replace("1234.5", '"$1,234.50"').replace("28000", '"28,000 USD"'),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "no last newline": CLEAN.strip(),
    "trailing delimiters": CLEAN.replace("5\n", "5,\n").replace("0\n", "0,\n"),
    "units row": CLEAN.replace("base_w\n", "base_w\n,,$,W\n"),
    "units in cells": CLEAN.replace("747.5", "747.5 W"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "look-alikes": CLEAN.replace("28000", "\uff12\uff18\u00a0000").replace("qm9700", "\u200bQM9700"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_clean_values(tmp_path: Path, layout: str) -> None:
    assert read(saved(tmp_path, LAYOUTS[layout])) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", *UNMARKED_UTF_16, "cp1252"])
def test_every_encoding_gives_the_clean_values(tmp_path: Path, encoding: str) -> None:
    assert read(saved(tmp_path, CLEAN, encoding)) == EXPECTED


@pytest.mark.parametrize("label", ["Total Networks", "Quote: 17", "#4711"])
def test_a_row_with_an_id_is_never_taken_for_a_note(tmp_path: Path, label: str) -> None:
    switch = load_catalog(saved(tmp_path, f"notes,id,price_usd\n{label},qm9700,5\nTotal,,5\n")).switches["qm9700"]
    assert (switch.notes, switch.price_usd) == (label, 5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('id,price_usd\nqm9700,"1,234"\n', r"cell B2 \(price_usd\): '1,234' could be 1234"),
        ("id,price_usd\nqm9700,1,234\n", "row 2: has more cells"),
        ("id,price_usd,base_w\nqm9700,31,234,\nsn5600,5,\n", "row 2: has more cells"),
        ('id,price_usd,notes\nqm9700,5,"19 inch\nsn5600,6,\n', "row 2: a quotation mark is never closed"),
        ('id,price_usd\nqm9700,"1.234,50 €"\n', "is in EUR"),
        ("id,base_w\nqm9700,0.7 kW\n", "cell B2 .* is not a number"),
        ("id,base_w\n,kW\nqm9700,0.7\n", "cell B2 .* is not a number"),
        ("id,price_usd,Price USD\nqm9700,1,2\n", "cell C1: .* is there twice"),
        ("id,price_date\nqm9700,03/04/2026\n", "cell B2 .* the day or the month first"),
        ("id,price_date\nqm9700,31/02/2026\n", "is not a date"),
        ("id,price_usd\nqm9700,#N/A\n", "cell B2 .* holds the error #N/A"),
        ("id,price_usd\n#REF!,5\n", "cell A2 .* holds the error #REF!"),
        ("id,price_usd\nqm9700,ask 2 men\n", "'ask 2 men' is not a number"),
        ("", "found no header row"),
    ],
)
def test_names_the_place_of_what_it_cannot_read(tmp_path: Path, text: str, cause: str) -> None:
    with pytest.raises(InputError, match=cause):
        load_catalog(saved(tmp_path, text))


@pytest.mark.parametrize(
    ("text", "other", "date"),
    [
        ("04/03/2026", "23/11/2026", "2026-03-04"),
        ("3/4/26", "11/23/26", "2026-03-04"),
        *((text, "", "2026-03-04") for text in ("04.03.2026", "2026/03/04", "4 Mar 2026", '"March 4, 2026"', "46085")),
        ("Nov 2026", "", "2026-11"),
        ("2026-11", "", "2026-11"),
        ("Q3 2026", "", "Q3 2026"),
    ],
)
def test_dates_in_any_spelling(tmp_path: Path, text: str, other: str, date: str) -> None:
    path = saved(tmp_path, f"id,price_date\nqm9700,{text}\nsn5600,{other}\n")
    assert load_catalog(path).switches["qm9700"].price_date == date


def test_a_table_on_a_later_sheet_with_merged_cells(tmp_path: Path) -> None:
    book = workbook(Cover=[["Our offer"]], Offer=[["Switch prices"], [], *ROWS[:2], ["sn5600", None, 28000, 940]])
    book["Offer"].merge_cells("A1:D1")
    book["Offer"].merge_cells("B4:B5")
    book.save(path := tmp_path / "offer.xlsx")
    assert read(path) == [EXPECTED[0], ("Café", 28000, 940)]


def test_a_second_sheet_never_silently_overrides_the_first(tmp_path: Path) -> None:
    book = workbook(New=ROWS, Old=[ROWS[0], ["qm9700", "Old", 1, 1]])
    book.save(path := tmp_path / "offer.xlsx")
    with pytest.raises(InputError, match="already in row 2 of sheet 'New'"):
        load_catalog(path)
    book["Old"].sheet_state = "hidden"
    book.save(path)
    assert read(path) == EXPECTED


def test_a_formula_with_no_stored_value_is_refused(tmp_path: Path) -> None:
    workbook(switches=[["id", "price_usd"], ["qm9700", "=2*3"]]).save(path := tmp_path / "offer.xlsx")
    with pytest.raises(InputError, match=r"sheet 'switches', cell B2 .* no stored result"):
        load_catalog(path)


def test_a_placeholder_result_is_not_a_price_of_zero(tmp_path: Path) -> None:
    def with_result(result: int) -> Path:
        with xlsxwriter.Workbook(path := tmp_path / "switches.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["id", "price_usd"])
            sheet.write(1, 0, "qm9700")
            sheet.write_formula(1, 1, "=2*3", None, result)
        return path

    assert load_catalog(with_result(6)).switches["qm9700"].price_usd == 6
    with pytest.raises(InputError, match="no stored result"):
        load_catalog(with_result(0))


def test_a_file_over_50_mb_is_refused(tmp_path: Path) -> None:
    with (path := tmp_path / "switches.csv").open("wb") as file:
        file.truncate(50_000_001)
    with pytest.raises(InputError, match="larger than 50 MB"):
        load_catalog(path)


def test_a_workbook_that_unpacks_to_over_500_mb_is_refused(tmp_path: Path) -> None:
    with zipfile.ZipFile(path := tmp_path / "big.xlsx", "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", "")
        archive.filelist[0].file_size = 500_000_001  # the directory is all that is consulted
    with pytest.raises(InputError, match="unpacks to more than 500 MB"):
        load_catalog(path)
