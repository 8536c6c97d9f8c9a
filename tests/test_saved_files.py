"""Files that users saved with earlier releases open, whole, in this one."""

import json
import shutil
from pathlib import Path

import openpyxl
import pytest

import planner
from planner import phrases
from planner.accounting.accounts import account_of
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.schema import Scenario
from planner.planning.saved import load_verified
from planner.workspace.runs import runs_of
from planner.workspace.workspace import Workspace
from tests import spreadsheets
from tests.buyer import Buyer, said
from tests.support import edited, solve

SAVED = Path(__file__).parent / "data" / "format-1"
PLANS = {"scenario.yaml": "plan.json", "sites.yaml": "sites.json"}
# A workspace that commit 2e7ea86 saved. Never save it again with later code: it stands for what users have.
RELEASED = Path(__file__).parent / "data" / "released-2e7ea86"
RELEASED_PLANS = {
    json.loads(path.read_text())["scenario"]["name"]: path for path in sorted(RELEASED.glob("*/results/*/plan.json"))
}


def holds(now, then):
    """Whether nothing saved is lost or changed. A later release may add keys."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.mark.parametrize("name", PLANS.values())
def test_a_saved_plan_opens_whole_and_can_be_exported_and_compared(name, cli):
    assert holds(json.loads(planner.load_plan(SAVED / name).to_json()), json.loads((SAVED / name).read_text()))
    assert cli("export", SAVED / name, "--format", "links", "--out", "links.csv")[0] == 0
    assert cli("compare", SAVED / name, SAVED / name, "--out", "both")[0] == 0


def test_a_saved_catalog_opens_whole():
    catalog = planner.load_catalog(SAVED / "catalog.xlsx")
    for sheet in openpyxl.load_workbook(SAVED / "catalog.xlsx").worksheets[1:]:
        headings, *rows = sheet.values
        for saved in (dict(zip(headings, row, strict=True)) for row in rows):
            row = catalog.table(sheet.title)[saved["id"]]
            numbers = {key: value for key, value in saved.items() if isinstance(value, int | float)}
            assert {key: getattr(row, key) for key in numbers} == numbers
            assert row.description == (saved["description"] or "")


@pytest.mark.parametrize(("scenario", "plan"), PLANS.items())
def test_a_saved_scenario_on_its_saved_catalog_costs_no_more_than_it_did(scenario, plan):
    """On the terms of that time: a line of the order was free, any maker's optics went into any switch, and racks had no limits."""
    no_limits = {"switches_per_rack": 48, "copper_per_rack": 10**6, "cable_management": 0}
    wanted = changed(planner.load_scenario(SAVED / scenario), {"finance.unit_prices.line-item": 0})
    # Nor did 16 switches bring a spare.
    wanted = changed(wanted, {"finance.spares.first_switch_at": None})
    wanted = changed(wanted, {f"site.{key}": value for key, value in no_limits.items()})
    catalog = planner.load_catalog(SAVED / "catalog.xlsx")
    plugs = {line.id for line in planner.load_plan(SAVED / plan).lines if line.category in ("transceiver", "cable")}
    then = {"vendor": "Generic", "status": "current", "availability": "product"}
    again = solve(wanted, edited(catalog, **dict.fromkeys(plugs, then)))
    assert again.status == "optimal"

    def but_for_management(each):
        """That network had no ports for switches and PDUs then."""
        return each.solver.objective - account_of(each).having("fabric", "Management").tco

    assert but_for_management(again) <= but_for_management(planner.load_plan(SAVED / plan)) + 0.01


def released(name):
    """A plan as it was saved, read without the planner."""
    return json.loads(RELEASED_PLANS[name].read_text())


def test_the_released_plans_hold_each_kind_of_purchase():
    in_hall, in_phases = released("Own hall"), released("Two phases")
    offers = {offer["part"]: offer for offer in in_hall["quotes"]["offers"]}
    lines = {(line["fabric"], line["id"]): line for line in in_hall["bom"]}
    assert (offers["mma4z00-ns"]["pack_size"], len(offers["mma4z00-ns"]["breaks"])) == (10, 2)
    assert lines["Back end", "mma4z00-ns"]["surplus"] and lines["Storage", "mma4z00-ns"]["surplus"]
    assert "mandatory support fee" in lines["Back end", "qm9700"]["conditions"]
    assert lines["Back end", "ufm-licence"]["supplier"] and lines["Back end", "ufm-licence"]["yearly_price"]
    assert in_hall["scenario"]["site"]["floor"]
    assert {line["phase"] for line in in_phases["bom"]} == {1, 2}
    assert in_phases["scenario"]["finance"]["lease"]["years"] and in_phases["scenario"]["finance"]["tax_rate"]
    assert any(line["standing"] for line in released("Extension")["bom"])


@pytest.mark.parametrize("name", RELEASED_PLANS)
def test_a_released_plan_is_verified_with_the_figures_that_it_had(name):
    plan, saved = load_verified(RELEASED_PLANS[name]), released(name)
    assert holds(json.loads(plan.to_json()), saved)
    account = account_of(plan)
    assert account.capex == pytest.approx(saved["totals"]["capex"], abs=0.01)
    assert account.tco == pytest.approx(saved["totals"]["tco"], abs=0.01)


@pytest.mark.parametrize("name", RELEASED_PLANS)
def test_a_released_plan_that_is_saved_again_opens_the_same(name, tmp_path):
    text = load_verified(RELEASED_PLANS[name]).to_json()
    (tmp_path / "plan.json").write_text(text)
    assert load_verified(tmp_path / "plan.json").to_json() == text


@pytest.mark.parametrize("name", RELEASED_PLANS)
def test_a_released_plan_can_be_exported(name, cli):
    for kind, out in {"links": "links.csv", "pull-list": "pulls.csv", "rfq": "rfq.xlsx"}.items():
        code, _, errors = cli("export", RELEASED_PLANS[name], "--format", kind, "--out", out)
        assert code == 0, errors
    assert "qm9700" in Path("links.csv").read_text()
    assert "mma4z00-ns" in {cell.value for cell in spreadsheets.cells(spreadsheets.values("rfq.xlsx")).values()}


@pytest.mark.parametrize(
    "recalculates", [False, pytest.param(True, marks=[spreadsheets.needs_libreoffice, pytest.mark.slow])]
)
def test_a_comparison_of_the_released_plans_has_their_capex_and_tco(cli, recalculates):
    assert cli("compare", *RELEASED_PLANS.values(), "--out", "all")[0] == 0
    path = Path("all/comparison.xlsx")
    book = spreadsheets.recalculated(path)[0] if recalculates else spreadsheets.values(path)
    by_tco = sorted((released(name)["totals"] for name in RELEASED_PLANS), key=lambda totals: totals["tco"])
    for rank, totals in enumerate(by_tco, 1):
        for figure in ("capex", "tco"):
            assert spreadsheets.named(book, f"{figure}_{rank}").value == pytest.approx(totals[figure], abs=0.05)
    assert spreadsheets.named(book, "all_checks").value == "OK"


def test_the_released_project_opens_with_its_options_and_results(tmp_path):
    workspace = Workspace(shutil.copytree(RELEASED, tmp_path / "workspace"))
    buyer = Buyer(workspace, *workspace.projects())
    for name in RELEASED_PLANS:
        option = buyer.option(name)
        assert option.problems() == []
        page = said(buyer.get(f"options/{option.id}"))
        for figure in ("capex", "tco"):
            assert phrases.money(released(name)["totals"][figure], "USD") in page
    runs = runs_of(buyer.project)
    assert len(runs) == len(RELEASED_PLANS) == 4
    for run in runs:
        assert set(run.changes) <= {"The planner or its built-in catalog has been updated."}
        for file in run.outcome.files:
            assert buyer.get(f"results/{run.id}/files/{file}").body == run.file(file).read_bytes()


@pytest.mark.slow
def test_a_management_network_that_was_built_for_the_nodes_alone_can_be_extended():
    keys = {"cluster": {"gpus": 536, "system": "dgx-h100"}, "standing": str(SAVED / "plan.json")}
    extension = planner.plan(Scenario(**keys))
    assert extension.status == "optimal"
    assert [fabric.design.network for fabric in extension.other_fabrics] == ["management"]
