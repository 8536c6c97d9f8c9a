"""Exporting the catalog, editing it, and planning with the result. The added parts are made up."""

import csv

import openpyxl
import pytest

from planner.errors import InputError
from planner.hardware.catalog_check import check_catalog
from planner.inputs.catalog.tables import SCHEMAS, load_catalog
from planner.reporting.excel.catalog_workbook import write_catalog_workbook
from tests.spreadsheets import needs_libreoffice, recalculated
from tests.support import OPTICAL, installed, ordered, scenario, solve

AWKWARD = """id,category,description,part_number,aliases,price_usd,price_date,notes
007,licence,=1+1,00123,1E5;2026-07-01,0.1,Q3 2026,"Zoë's
second line"
1e3,licence,+1,12345678901234567890,@a,1234567.891,2026,https://example.com
2026-07,licence,TRUE,1.10,,,2026-07-04,#REF!
"""
NEW_PARTS = {
    "switches": {
        "id": "our-switch",
        "technology": "ethernet",
        "cages": 32,
        "cage_takes": "OUR-CAGE",
        "port_modes": "32x400@100",
        "rack_units": 1,
        "base_w": 300,
        "price_usd": 900,
    },
    "modules": {
        "id": "our-module",
        "form_factor": "OUR-CAGE",
        "port_modes": "1x400",
        "host_lane_gbps": 100,
        "optic": "DR",
        "optical_lane_gbps": 100,
        "fibre": "single-mode",
        "connector": "MPO-12 APC",
        "reach_m": 500,
        "protocols": "ethernet",
        "typical_w": 8,
        "price_usd": 20,
    },
    "systems": {
        "id": "our-server",
        "gpus_per_node": 2,
        "nics": "cx7-400-qsfp112",
        "nics_per_node": 2,
        "usual_nic_gbps": 400,
        "rack_units": 2,
        "max_kw": 3,
    },
}


@pytest.fixture
def workbook(tmp_path):
    write_catalog_workbook(load_catalog(), tmp_path / "ours.xlsx")
    return tmp_path / "ours.xlsx"


@pytest.fixture(params=["workbook", "folder"])
def edit(request, tmp_path):
    """Puts a row in each of some tables, as a user would, and gives the catalog that results."""

    def in_workbook(**rows):
        path = request.getfixturevalue("workbook")
        book = openpyxl.load_workbook(path)
        for name, row in rows.items():
            headings, ids = [cell.value for cell in book[name][1]], [cell.value for cell in book[name]["A"]]
            at = [*ids, row["id"]].index(row["id"])
            for field, value in row.items():
                book[name].cell(at + 1, headings.index(field) + 1, value)
        book.save(path)
        return load_catalog(path)

    def in_folder(**rows):
        for name, row in rows.items():
            with (tmp_path / f"{name}.csv").open("w", newline="") as file:
                csv.writer(file).writerows([row, row.values()])
        return load_catalog(tmp_path)

    return in_workbook if request.param == "workbook" else in_folder


@pytest.fixture
def exported(cli, tmp_path):
    """A workbook with awkward text and a changed price, and the catalog that it was made from."""
    (tmp_path / "services.csv").write_text(AWKWARD, encoding="utf-8")
    (tmp_path / "switches.csv").write_text("id,price_usd,base_w\nqm8700,1,\n")
    assert cli("catalog", "export", "--catalog", "services.csv", "--catalog", "switches.csv", "--out", "x.xlsx")[0] == 0
    return tmp_path / "x.xlsx", load_catalog(tmp_path / "services.csv", tmp_path / "switches.csv")


def test_an_export_loads_back_as_it_was(exported):
    path, catalog = exported
    assert load_catalog(path) == catalog
    assert (catalog.services["007"].description, catalog.services["007"].part_number) == ("=1+1", "00123")


@needs_libreoffice
@pytest.mark.slow
def test_an_export_loads_back_after_libreoffice_has_saved_it(exported):
    path, catalog = exported
    recalculated(path)
    assert load_catalog(path.parent / "libreoffice" / path.name) == catalog


def test_every_row_and_column_is_there_to_edit(workbook):
    book = openpyxl.load_workbook(workbook)
    assert book.sheetnames == ["About", *SCHEMAS]
    for name, schema in SCHEMAS.items():
        sheet = book[name]
        assert sorted(cell.value for cell in sheet[1]) == sorted(schema.model_fields)
        assert [cell.value for cell in sheet["A"][1:]] == list(load_catalog().table(name))
        assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("B2", sheet.dimensions)
        assert sheet.column_dimensions["A"].number_format == "@"
        assert not sheet.protection.sheet


def test_choice_columns_have_drop_downs(workbook):
    sheet = openpyxl.load_workbook(workbook)["switches"]
    rules = sheet.data_validations.dataValidation
    lists = {sheet.cell(1, next(iter(rule.sqref)).min_col).value: rule.formula1 for rule in rules}
    assert lists["status"] == '"current,legacy,announced,retired"'
    assert lists["subnet_manager"] == '"yes,no"'
    assert lists["technology"].startswith("'technologies'!$A$2")
    assert "port_modes" not in lists


def test_another_format_is_refused(workbook):
    book = openpyxl.load_workbook(workbook)
    book["About"].cell(book["About"].max_row, 2, 2)
    book.save(workbook)
    with pytest.raises(InputError, match=r"sheet 'About', row \d+: this release reads catalog format 1"):
        load_catalog(workbook)


@pytest.mark.parametrize(("name", "cause"), [("mine.xlsx", "exists already"), ("mine.csv", "must end in .xlsx")])
def test_export_overwrites_nothing(cli, tmp_path, name, cause):
    (tmp_path / name).write_text("my edits")
    code, _, errors = cli("catalog", "export", "--out", name)
    assert (code, (tmp_path / name).read_text()) == (2, "my edits")
    assert cause in errors


def test_a_new_switch_module_and_system_get_into_a_plan(edit):
    catalog = edit(**NEW_PARTS)
    check = check_catalog(catalog, load_catalog())
    assert (sorted(check.added), check.changed, check.own) == (["our-module", "our-server", "our-switch"], [], [])
    plan = solve(scenario(64, "our-server", technologies=["ethernet"], media=OPTICAL), catalog)
    # 64 NICs on 4 leaves under 2 spines: a module for each NIC's link, and two for each of the 64 uplinks.
    assert installed(plan, "switches", id="our-switch") == 6
    assert installed(plan, "modules", id="our-module") == 192
    assert installed(plan, "nics") == 64


def test_a_changed_price_and_a_retired_part_change_the_plan(edit):
    wanted = scenario(64, switches=["qm9700", "qm9790"], media=OPTICAL)
    before = ordered(solve(wanted))
    module = next(key for key in before if key in load_catalog().modules)
    spurned = "qm9700" if "qm9790" in before else "qm9790"
    catalog = edit(switches={"id": spurned, "price_usd": 5}, modules={"id": module, "status": "retired"})
    after = ordered(solve(wanted, catalog))
    assert spurned not in before and spurned in after and module not in after
    assert (catalog.switches[spurned].price_evidence, catalog.switches[spurned].price_date) == ("estimate", "")
    check = check_catalog(catalog, load_catalog())
    assert (check.added, check.changed, check.retired) == ([], [spurned], [module])


def test_names_that_must_match_take_the_spelling_of_the_catalog(edit):
    switch = {"id": "qm8700", "vendor": "nvidia", "cage_takes": "osfp finned; QSFP56+"}
    catalog = edit(switches=switch, modules={"id": "mma4z00-ns", "connector": "mpo12 apc", "optic": "sr"})
    assert catalog.switches["qm8700"].vendor == "NVIDIA"
    assert catalog.switches["qm8700"].cage_takes == ("OSFP-finned", "QSFP56+")
    assert catalog.modules == load_catalog().modules
