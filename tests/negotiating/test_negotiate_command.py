import csv
import json
import zipfile
from pathlib import Path

import openpyxl
import pytest

import planner
from planner.inputs.scenario.file import changed
from tests.support import scenario, solve

# Each supplier's prices end in cents of its own.
SUPPLIERS = {"=Acme <b>(1)": (0.9, 0.17), "Bolt & Co": (1.0, 0.43), "Zenith [red]": (1.1, 0.71)}
DESCRIPTION = '=HYPERLINK("x") <script>'
CLUSTER = "--gpus", 64, "--system", "hgx-h200"


@pytest.fixture
def quoted(cli):
    """The flags for three quotes, and each supplier's prices."""
    plan = solve(scenario(64, "hgx-h200"))
    hardware = [line for line in plan.lines if line.is_part and line.id not in plan.parts.services]
    flags, prices = [], {}
    for number, (name, (factor, cents)) in enumerate(SUPPLIERS.items()):
        prices[name] = {line.id: round(line.unit_price * factor) + cents for line in hardware}
        with Path(f"quote-{number}.csv").open("w", newline="") as file:
            rows = [[name, part, DESCRIPTION, f"{price:.2f}"] for part, price in prices[name].items()]
            csv.writer(file).writerows([["Supplier", "Catalog ID", "Description", "Unit Price"], *rows])
        flags += ["--prices", f"quote-{number}.csv"]
    return flags, prices


def cells_of(path):
    return [cell for sheet in openpyxl.load_workbook(path) for row in sheet.iter_rows() for cell in row if cell.value]


def sheets_by_supplier(folder):
    return {cells_of(path)[0].value.removeprefix("Feedback for "): path for path in Path(folder).glob("feedback-*")}


def test_a_feedback_sheet_holds_nothing_but_its_suppliers_own(cli, quoted):
    flags, prices = quoted
    code, printed, errors = cli("negotiate", *CLUSTER, *flags, "--set", "name=Beat Zenith", "--out", "out")
    assert code == 0, errors
    assert all(name in printed for name in SUPPLIERS)
    sheets = sheets_by_supplier("out")
    assert sheets.keys() == SUPPLIERS.keys()
    for name, path in sheets.items():
        numbers = [cell.value for cell in cells_of(path) if not isinstance(cell.value, str)]
        assert sorted(numbers) == pytest.approx(sorted(prices[name].values()))
        with zipfile.ZipFile(path) as archive:
            whole = "".join(archive.read(member).decode() for member in archive.namelist())
        marks = {"=Acme <b>(1)": "=Acme", "Bolt & Co": "Bolt", "Zenith [red]": "Zenith"}
        for other in SUPPLIERS:
            assert (marks[other] in whole) == (other == name)
            assert any(f">{price:.2f}<" in whole for price in prices[other].values()) == (other == name)
        assert not any(word in whole for word in ("Beat", "quote-", "% off", "Target price"))

    for path in Path("out").glob("*.xlsx"):
        assert all(cell.data_type != "f" for cell in cells_of(path))
    assert DESCRIPTION in [cell.value for cell in cells_of(sheets["Zenith [red]"])]
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "=Acme &lt;b&gt;(1)" in page
    assert "<b>(1)" not in page


def test_targets_are_sent_only_on_request_and_python_gives_the_same_json(cli, quoted):
    flags, prices = quoted
    code, printed, _ = cli("negotiate", *CLUSTER, *flags, "--out", "out", "--targets", "--json")
    assert code == 0
    wanted = changed(scenario(64, "hgx-h200"), {"prices": flags[1::2]})
    assert json.loads(printed) == json.loads(planner.negotiate(wanted).to_json())
    sheet = openpyxl.load_workbook(sheets_by_supplier("out")["Zenith [red]"]).active
    targets = {row[0]: row[5] for row in sheet.iter_rows(min_row=5, values_only=True)}
    for part, best in prices["=Acme <b>(1)"].items():
        assert best * 0.998 - 0.02 <= targets[part] < best


def test_it_needs_quotes_and_a_plan(cli, quoted):
    code, _, errors = cli("negotiate", *CLUSTER)
    assert (code, "(--prices)" in errors) == (2, True)
    code, printed, _ = cli("negotiate", *CLUSTER, *quoted[0], "--power-budget", "1W", "--json", "--out", "out")
    assert (code, json.loads(printed)["status"]) == (3, "infeasible")
    assert json.loads(printed)["reasons"]
    assert not list(Path("out").glob("*.xlsx"))
