import re
import zipfile
from functools import partial
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest

import planner
from planner.costing.cost_model import CostModel
from planner.costing.lots import Lot
from planner.costing.metrics import Metric
from planner.inputs.scenario.file import changed
from planner.reporting.excel.book import open_book
from planner.reporting.excel.plan_workbook import write_plan_workbook
from planner.reporting.files import plan_files
from planner.reporting.output import write_files
from tests import spreadsheets
from tests.spreadsheets import cells, named, needs_libreoffice, recalculated, under
from tests.support import edited, example, parts_of, scenario, solve

# Each input cell by its name, with the scenario key that means the same and a new value.
INPUTS = {
    "electricity_price": ("finance.electricity_price", 0.21),
    "pue": ("finance.pue", 1.55),
    "discount_rate": ("finance.discount_rate", 0.13),
    "spares_transceiver": ("finance.spares.transceiver", 0.07),
    "spares_switch": ("finance.spares.switch", 0.125),
    "support_rate": ("finance.support_rate", 0.04),
    "rack_space_price": ("finance.rack_space_price", 150),
}
# The change to the scenario, the cell that means the same, and its new value.
EDITS = {
    **{name: ({key: value}, partial(named, name=name), value) for name, (key, value) in INPUTS.items()},
    "price": ({"finance.unit_prices.qm9700": 19999}, lambda book: under(book["BOM"], "List price", "qm9700"), 19999),
    "discount": (
        {"finance.discounts": [{"category": "switch", "rate": 0.35}]},
        lambda book: under(book["BOM"], "Discount", "qm9700"),
        0.35,
    ),
}


def written(plan, folder):
    write_files(plan_files(plan, folder))
    return folder / "plan.xlsx"


@pytest.fixture(scope="module")
def plan():
    return planner.plan(scenario(1016, switches=["qm9700"], limits={"network_power": 100, "capex": 9e6}))


@pytest.fixture(scope="module")
def path(plan, tmp_path_factory):
    return written(plan, tmp_path_factory.mktemp("plan"))


def test_the_sheets_have_charts_drawings_and_stored_results(plan, path):
    book = spreadsheets.values(path)
    assert {"Summary", "BOM", "Cost", "Power", "Cash flow", "Topology", "Assumptions", "Checks"} <= set(book.sheetnames)
    assert book["Cash flow"]._charts
    assert all(book[name].conditional_formatting for name in ("Cost", "Power"))
    with zipfile.ZipFile(path) as parts:
        drawings = [ElementTree.fromstring(parts.read(name)) for name in parts.namelist() if "drawings/drawing" in name]
    groups = [name.get("name") for drawing in drawings for name in drawing.iterfind(".//{*}nvGrpSpPr/{*}cNvPr")]
    assert sorted(groups) == ["Floor plan", "Topology"]
    assert book["BOM"].freeze_panes and book["BOM"].auto_filter.ref
    assert named(book, "tco").value == pytest.approx(plan.totals.tco, abs=0.5)
    assert named(book, "all_checks").value == "OK"
    bom = pd.read_excel(path, "BOM", header=2, engine="openpyxl").set_index("Catalog id")
    assert bom["Ordered"].dropna().to_dict() == {line.id: line.ordered for line in plan.lines}


def test_no_number_hides_in_a_formula(path):
    formulas = [cell.value for cell in cells(openpyxl.load_workbook(path)).values() if cell.data_type == "f"]
    numbers = {
        number
        for text in formulas
        for number in re.findall(r"(?<![\w$.])\d[\d.]*", re.sub(r"'[^']*'|\"[^\"]*\"", "", text))
    }
    assert numbers == {"0", "1"}


def costing(plan, changes):
    """The planner's own figures for the same design under other assumptions."""
    costs = CostModel(changed(plan.scenario, changes), plan.parts)
    hardware = {line.id: line.installed for line in parts_of(plan) if line.id not in plan.parts.services}
    lots = {Lot(part): count for part, count in (hardware | _licences(plan)).items()}
    return costs.plain_total(lots | costs.line_items(lots))


def _licences(plan):
    licence = plan.parts.managers[plan.design.manager or plan.design.manager_software].adapter_licence
    return {line.id: line.installed for line in plan.lines if line.id == licence}


def to_edit(path):
    """Only the cells of sheets with formulas or inputs, so that it is quick to save and to recalculate."""
    book = openpyxl.load_workbook(path)
    for name in {"Racks", "Elevations", "Why"}.intersection(book.sheetnames):
        del book[name]
    for sheet in book:
        sheet._charts, sheet._images = [], []
    return book


@pytest.fixture(scope="module")
def recalculations(path):
    """The workbook and its altered copies by name, from one start of LibreOffice."""
    book = to_edit(path)
    for name, (_, find, value) in EDITS.items():
        cell = find(book)
        assert not cell.protection.locked
        as_solved, cell.value = cell.value, value
        book.save(path.with_stem(name))
        cell.value = as_solved
    # This input changes no total.
    named(book, "utilisation").value = 0.5
    book.save(path.with_stem("utilisation"))
    named(book, "utilisation").value = 1
    under(book["BOM"], "Installed", "qm9700").value = 1
    book.save(path.with_stem("broken"))
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(path.with_stem("stale"), "w") as stale:
        for name in source.namelist():
            stale.writestr(name, re.sub(rb"</f><v>[\d.]+</v>", b"</f><v>999</v>", source.read(name)))
    names = ["plan", "stale", "broken", "utilisation", *EDITS]
    return dict(zip(names, recalculated(*map(path.with_stem, names)), strict=True))


@needs_libreoffice
def test_libreoffice_gets_the_planners_totals_before_and_after_inputs_change(plan, path, recalculations):
    fresh = recalculations["plan"]
    spreadsheets.assert_stored_results_are_true(path, fresh)
    assert [named(fresh, name).value for name in ("capex", "tco")] == pytest.approx(
        [plan.totals.capex, plan.totals.tco], abs=0.5
    )
    for edit, (changes, _, _) in EDITS.items():
        book, figures = recalculations[edit], costing(plan, changes)
        assert abs(figures[Metric.TCO] - plan.totals.tco) > 1000
        assert [named(book, name).value for name in ("capex", "tco")] == pytest.approx(
            figures[[Metric.CAPEX, Metric.TCO]], abs=0.5
        )
        assert named(book, "all_checks").value == "OK"


@needs_libreoffice
def test_the_summary_strikes_itself_out_after_any_edit_and_gives_the_live_figures(path, recalculations):
    assert "as solved" in recalculations["plan"]["Summary"]["A1"].value
    assert named(recalculations["utilisation"], "tco").value == pytest.approx(
        named(recalculations["plan"], "tco").value
    )
    for edit in (*EDITS, "utilisation", "broken"):
        book = recalculations[edit]
        assert book["Summary"]["A1"].value.startswith("Inputs have changed"), edit
        label = next(cell for cell in book["Summary"]["A"] if cell.value == "Capex")
        assert label.offset(1).value == named(book, "capex").value
    listed = [row[0] for row in recalculations["price"]["Checks"].values if row[3] == "Changed"]
    assert [name.partition(": ")[2] for name in listed] == ["qm9700"]

    summary = spreadsheets.values(path)["Summary"]
    ((area, rule),) = (
        (ranges.sqref, rule)
        for ranges in summary.conditional_formatting
        for rule in ranges.rules
        if rule.dxf.font.strike
    )
    solved = [cell for cell in summary["A"] if str(cell.value).startswith(("Approve a", "Total", "Prepared"))]
    assert len(solved) == 3 and all(cell.coordinate in area for cell in solved)
    state, unchanged = rule.formula[0].replace("$", "").split("<>")
    assert f'"{recalculations["plan"]["Summary"][state].value}"' == unchanged
    assert recalculations["price"]["Summary"][state].value == "Changed"


@needs_libreoffice
def test_libreoffice_really_recalculates_and_a_broken_total_fails_the_checks(path, recalculations):
    assert named(spreadsheets.values(path.with_stem("stale")), "tco").value == 999
    assert named(recalculations["stale"], "tco").value == pytest.approx(named(spreadsheets.values(path), "tco").value)
    assert named(recalculations["broken"], "all_checks").value == "FAIL"


@pytest.mark.parametrize("text", ["=1+1", "+SUM(A1)", "-2+3", "@cmd", '{=1}<script>alert("x")</script>'])
def test_text_from_users_stays_text(text, tmp_path):
    catalog = edited(qm9700={"description": text, "vendor": text, "part_number": text, "price_source": text})
    book = openpyxl.load_workbook(
        written(solve(scenario(16, "hgx-h100", switches=["qm9700"], name=text), catalog), tmp_path)
    )
    holders = [cell for cell in cells(book).values() if text in str(cell.value)]
    assert len(holders) >= 5
    assert {cell.data_type for cell in holders} == {"s"}
    assert pd.read_csv(tmp_path / "bom.csv").description[0] == (text if text[0] == "{" else f"'{text}")
    assert "<script>" not in (tmp_path / "report.html").read_text()


def test_the_page_stands_alone(plan, path):
    page = path.with_name("report.html").read_text()
    assert not re.search(r"src=|href=(?!.#)|url\(|<script", page)
    wide_and_narrow = ["Topology", "Topology", "Floor plan", "Floor plan"]
    assert re.findall(r'aria-label="([^"]+)"', page)[-4:] == wide_and_narrow
    assert 'aria-label="TCO by kind of cost"' in page
    assert f"${plan.totals.capex:,.0f}" in page


@needs_libreoffice
@pytest.mark.slow
def test_networks_phases_sites_and_idle_time_recalculate(tmp_path):
    everything = changed(
        example("4096-growth"), {"networks": ["storage"], "workload": "training", "finance.staffing.ethernet": 9}
    )
    plans = [solve(each) for each in (everything, changed(example("4096-two-sites"), {"workload": "inference"}))]
    paths = [tmp_path / f"{number}.xlsx" for number in range(4)]
    edits = {"discount_rate": "finance", "communication_share": "workload"}
    for plan, path, changed_path in zip(plans, paths, paths[2:], strict=False):
        write_plan_workbook(plan, path)
        book = to_edit(path)
        for name in edits:
            named(book, name).value = 0.09
        book.save(changed_path)
    books = recalculated(*paths)
    again = [
        solve(changed(plan.scenario, {f"{section}.{name}": 0.09 for name, section in edits.items()})) for plan in plans
    ]
    for plan, book in zip([*plans, *again], books, strict=True):
        assert named(book, "all_checks").value == "OK"
        found = [named(book, name).value for name in ("capex", "tco", "idle_cost")]
        assert found == pytest.approx([plan.totals.capex, plan.totals.tco, plan.totals.idle_cost], abs=0.5)
    for path, book in zip(paths[:2], books, strict=False):
        spreadsheets.assert_stored_results_are_true(path, book)


def test_a_reference_to_a_blank_cell_stores_zero(tmp_path):
    with open_book(path := tmp_path / "a.xlsx", "Blank") as book:
        sheet = book.bare_sheet("Sheet", [9, 9])
        sheet.put(0, 1, sheet.put(0, 0, None))
    assert spreadsheets.values(path)["Sheet"]["B1"].value == 0
