from pathlib import Path

import openpyxl
import pytest

import planner
from planner.inputs.scenario.floor import simple_floor
from planner.inputs.scenario.floor_sheet import read_floor
from tests.support import scenario, solve

CLEAN = "Row,1,2,3\nTrays,,,tray\nA,compute,compute 30 kW,network\nB,compute X9,blocked,taken\n"


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "hall.csv").write_bytes(text.encode(encoding))
    return read_floor(path)


def test_a_sheet_gives_kinds_names_power_and_trays(tmp_path):
    floor = read(tmp_path, CLEAN)
    assert floor.kinds == ("CCN", "CBT")
    assert floor.names == (("A-001", "A-002", "A-003"), ("X9", "", ""))
    assert floor.kw == ((0, 30, 0), (0, 0, 0))
    assert floor.aisles == ((2,),)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN.replace(",", ";").replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        ("Hall B\n\n" + CLEAN + "\nDrawn in March\n", "utf-8"),
        ("Row,001,002,003\nA,C, 30000 W  Compute ,N\ntray,,,X\nB,X9 (compute),b,Taken.\n", "utf-8"),
    ],
)
def test_a_sheet_as_people_save_it_is_the_same_hall(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding) == read(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("blocked", "blokced", r"4.*did you mean 'blocked'"),
        ("blocked", "compute network", "must say one of"),
        ("30 kW", "30", "no single power with its unit"),
        ("30 kW", "0 kW", "is not the power of a rack"),
        ("X9", "A-001", "is also that of"),
        ("taken", "taken,compute", "its column has no heading"),
        (",tray", ",bridge", "is in a line of trays"),
        ("Row", "Aisle", "start from the template"),
        ("compute", "network", "no compute position"),
        ("Trays,,,tray\n", "Z,C,C,C\nTrays,,,tray\n", "no tray crosses the aisle above this row"),
        ("Row,1,2,3", "Row," + ",".join(map(str, range(501))), "more than 500 racks"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_with_its_place(tmp_path, old, new, expected):
    with pytest.raises(planner.InputError, match=f"hall.csv.*{expected}"):
        read(tmp_path, CLEAN.replace(old, new))


def test_the_template_reads_as_the_hall_that_it_shows_and_is_never_overwritten(cli):
    assert cli("new", "--floor")[0] == 0
    floor, drawn = read_floor(Path("hall.xlsx")), simple_floor(4, 24, ("R02-012", "R02-013", "R03-012", "R03-013"))
    assert (floor.kinds, floor.aisles, floor.name_of(1, 11)) == (drawn.kinds, drawn.aisles, "R02-012")
    book = openpyxl.load_workbook("hall.xlsx")
    book["Floor"].row_dimensions[4].hidden = True
    book.save("hall.xlsx")
    assert cli("new", "--floor")[0] == 2
    code, _, errors = cli("plan", "--gpus", 64, "--set", "site.floor=hall.xlsx")
    assert (code, "is hidden" in errors) == (2, True)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"site": {"rows": 2}}, "needs both rows and racks_per_row"),
        ({"site": {"rows": 2, "racks_per_row": 9, "floor": "hall.csv"}}, "give one or the other"),
        ({"site": {"rows": 2, "racks_per_row": 9, "network_racks": ["R03-001"]}}, "outside the hall"),
        ({"site": {"rows": 2, "racks_per_row": 9, "network_racks": ["R1-1", "R01-001"]}}, "twice"),
        ({"site": {"rows": 200, "racks_per_row": 200}}, "the most that a hall may have"),
        ({"leaf_placement": "network-racks"}, "network-racks"),
    ],
)
def test_a_hall_that_cannot_be_is_refused(keys, expected):
    with pytest.raises((ValueError, planner.InputError), match=expected):
        solve(scenario(64, **keys))


@pytest.mark.parametrize(
    "power",
    [
        "17 kVA",
        "17kVA",
        "12-17 kW",
        "12 - 17 kW",
        "12/17 kW",
        "2 x 17 kW",
        "2x17kW",
        "17 500 W",
        "3x32A",
        "32 A",
        "17k",
    ],
)
def test_a_figure_that_may_be_a_power_is_never_a_name(tmp_path, power):
    with pytest.raises(planner.InputError, match=r"cell C3.*no single power"):
        read(tmp_path, CLEAN.replace("30 kW", power))


@pytest.mark.parametrize("cell", ["no compute", "compute (future)", "compute from 2028", "C = compute", "compute?"])
def test_other_words_in_a_position_are_refused(tmp_path, cell):
    with pytest.raises(planner.InputError, match=r"cell B4.*also says"):
        read(tmp_path, CLEAN.replace("compute X9", cell))


@pytest.mark.parametrize(
    ("cell", "name", "kw"),
    [
        ("compute 17 kilowatts", "B-001", 17),
        ("compute Rack 7", "Rack 7", 0),
        ("compute 12A 17 kW", "12A", 17),
        ('compute "North end" 17 kW', "North end", 17),
    ],
)
def test_a_name_and_a_power_are_told_apart(tmp_path, cell, name, kw):
    floor = read(tmp_path, CLEAN.replace("compute X9", cell))
    assert (floor.name_of(1, 0), floor.kw_of(1, 0)) == (name, kw)


@pytest.mark.parametrize(
    "legend", ["\nLegend,compute,network,taken\n", "Key:,C = compute,N = network\n", "Legend\nC,compute\nN,network\n"]
)
def test_a_legend_is_no_row_of_racks(tmp_path, legend):
    assert read(tmp_path, CLEAN + legend) == read(tmp_path, CLEAN)


@pytest.mark.parametrize(
    "lines", ["Colours,compute,network\n", "Legend\nC,compute,compute,network\n", "Key\nD,compute\n"]
)
def test_a_line_that_may_be_a_legend_or_racks_is_refused(tmp_path, lines):
    with pytest.raises(planner.InputError, match=r"row \d.*legend"):
        read(tmp_path, CLEAN + lines)


def test_a_merged_cell_counts_for_each_position_and_a_hidden_column_is_refused(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Row", 1, 2, 3], ["A", "compute 20 kW", None, "network"], ["B"], ["Drawn in May"]):
        book.active.append(row)
    book.active.merge_cells("B2:C3")
    book.active.merge_cells("A4:D4")
    book.save(path := tmp_path / "hall.xlsx")
    floor = read_floor(path)
    assert (floor.kinds, floor.kw) == (("CCN", "CC-"), ((20, 20, 0), (20, 20, 0)))
    book.active.column_dimensions["C"].hidden = True
    book.save(path)
    with pytest.raises(planner.InputError, match="cell C2: is hidden"):
        read_floor(path)
