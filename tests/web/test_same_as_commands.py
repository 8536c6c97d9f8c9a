"""Every sample file that a command reads is accepted by the page, and gives the same result there."""

import csv
import json

import openpyxl
import pytest

import planner
from planner.inputs.scenario.schema import Scenario
from planner.workspace import runs
from planner.workspace.options import options_of
from tests import dumps
from tests.buyer import RESELLER, SCENARIOS, SMALL, messages
from tests.spreadsheets import cells, needs_libreoffice, recalculated, values

SCENARIO_FILES = sorted(SCENARIOS.rglob("*.yaml"))
QUOTES = sorted([*SCENARIOS.glob("quotes/*"), *SCENARIOS.glob("tutorial/*.csv")])
BOMS = sorted(SCENARIOS.glob("boms/*"))
HALLS = sorted(SCENARIOS.glob("halls/*"))
SMALL_FLAGS = "--gpus", 64, "--system", "dgx-h100", "--set", "fabric.switches=[qm9700]"


def accept(buyer, address, *files):
    assert messages(buyer.upload(address, *files), "error") == []


def printed(cli, *arguments):
    code, output, errors = cli(*arguments, "--json")
    assert code == 0, errors
    return json.loads(output)


def downloaded(buyer, name):
    assert buyer.last_run.outcome.problems == []
    return json.loads(buyer.download(name))


def purchase(plan):
    """What a plan buys. A line's source names its quote by a path, which differs."""
    lines = [(line["id"], line["supplier"], line["ordered"], line["unit_price"]) for line in plan["bom"]]
    return plan["status"], plan["totals"]["capex"], plan["totals"]["tco"], lines


def plan_in_the_page(buyer, scenario_file):
    scenario = planner.load_scenario(scenario_file)
    floors = [room.floor for room in scenario.rooms.values() if room.floor]
    for address, names in (("files/quotes", scenario.prices), ("files/halls", floors)):
        for name in names:
            accept(buyer, address, scenario_file.parent / name)
    buyer.upload("scenarios", scenario_file)
    (option,) = options_of(buyer.project)
    assert option.problems() == []
    buyer.post(f"options/{option.id}/plan")
    return downloaded(buyer, "plan.json")


def test_no_sample_is_left_out():
    samples = {path for path in SCENARIOS.rglob("*") if path.is_file()}
    assert samples == {*SCENARIO_FILES, *QUOTES, *BOMS, *HALLS}


@pytest.mark.slow(but=["32-lab"])
@pytest.mark.parametrize("path", SCENARIO_FILES, ids=lambda path: path.stem)
def test_a_scenario_gives_the_same_plan(path, buyer, cli):
    assert purchase(plan_in_the_page(buyer, path)) == purchase(printed(cli, "plan", path))


@pytest.mark.parametrize("path", QUOTES, ids=lambda path: path.stem)
def test_a_quote_is_read_line_by_line_in_the_same_way(path, buyer, cli, tmp_path):
    accept(buyer, "files/quotes", path)
    (tmp_path / "page.xlsx").write_bytes(buyer.get(f"quotes/{path.name}/lines.xlsx").body)
    assert cli("quotes", path, "--out", "command.xlsx")[0] == 0
    found, expected = (
        {place: cell.value for place, cell in cells(values(tmp_path / name)).items()}
        for name in ("page.xlsx", "command.xlsx")
    )
    assert len(found) > 20 and found == expected


def without_prices(bom, folder):
    rows = list(csv.reader(bom.read_text(encoding="utf-8").splitlines()))
    first_price = next(row for row in rows if "Unit Price" in row).index("Unit Price")
    with (path := folder / bom.name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(row[:first_price] for row in rows)
    return path


@pytest.mark.slow(but=["reseller-d-unpriced"])
@pytest.mark.parametrize("prices", ["priced", "unpriced"])
@pytest.mark.parametrize("path", BOMS, ids=lambda path: path.stem)
def test_a_bom_gives_the_same_audit(path, prices, buyer, cli, tmp_path):
    bom = path if prices == "priced" else without_prices(path, tmp_path)
    buyer.save(buyer.form(), {"name": "Audited", "cluster.gpus": "1024", "cluster.system": "dgx-h100"})
    accept(buyer, "files/boms", bom)
    buyer.post("audit", {"chosen": f"boms/{bom.name}", "option": buyer.option("Audited").id})
    expected = printed(cli, "audit", bom, "--gpus", 1024, "--system", "dgx-h100", "--set", "name=Audited")
    found = downloaded(buyer, "audit.json")
    assert expected["corrected"]["capex"] > 0
    for key in ("verdict", "missing", "surplus", "findings", "lines", "corrected", "best"):
        assert found[key] == expected[key]


@pytest.fixture(scope="module")
def installed():
    """The switches and adapters of 4,096 GPUs on InfiniBand, in three tiers."""
    asked = {"cluster": {"gpus": 4096, "system": "dgx-h100"}, "fabric": {"switches": ["qm9700"]}}
    return dumps.nodes_of(planner.plan(Scenario.model_validate(asked)))


@pytest.mark.slow(but=["write_ibnetdiscover-fabric.txt"])
@pytest.mark.parametrize(
    ("write", "name"),
    [(dumps.write_ibnetdiscover, "fabric.txt"), (dumps.write_iblinkinfo, "links.txt"), (dumps.write_ufm, "links.json")],
)
def test_a_dump_of_real_size_gives_the_same_survey(write, name, installed, buyer, cli, tmp_path):
    """UFM's systems are uploaded and not ticked, and must be read all the same."""
    (folder := tmp_path / "dump").mkdir()
    path = write(installed, folder / name)
    accept(buyer, "files/standing", *folder.iterdir())
    buyer.post("survey", {"wiring": f"standing/{name}", "chosen": f"standing/{name}"})
    expected = printed(cli, "survey", path, *folder.glob("systems.json"))
    assert (expected["nodes"], expected["host_links"] >= 4096) == (512, True)
    assert downloaded(buyer, "survey.json") == expected


def reply_to(rfq):
    """Prices every required line."""
    sheet = openpyxl.load_workbook(rfq)["Lines"]
    header = next(row for row in sheet.iter_rows() if row[0].value == "Line")
    sheet["C2"] = "North"
    for row in sheet.iter_rows(min_row=header[0].row + 1):
        line = {heading.value: cell for heading, cell in zip(header, row, strict=True)}
        if line["Scope"].value == "Required":
            line["Net Unit Price"].value = 2000.5
    sheet.parent.save(rfq)


@needs_libreoffice
def test_a_reply_and_a_floor_sheet_that_libreoffice_saved_again_give_the_same_plan(buyer, cli, tmp_path):
    buyer.plan()
    buyer.post(f"results/{buyer.last_run.id}/export", {"format": "rfq"})
    (rfq := tmp_path / "rfq.xlsx").write_bytes(buyer.download(buyer.last_run.outcome.files[0]))
    (hall := tmp_path / "hall.xlsx").write_bytes(buyer.get("/templates/hall.xlsx").body)
    reply_to(rfq)
    recalculated(rfq, hall)
    saved_rfq, saved_hall = (tmp_path / "libreoffice" / path.name for path in (rfq, hall))

    accept(buyer, "files/quotes", saved_rfq)
    accept(buyer, "files/halls", saved_hall)
    buyer.save(buyer.form(), SMALL | {"name": "Quoted", "site.floor": "halls/hall.xlsx"}, "plan")
    found = downloaded(buyer, "plan.json")
    assert ("North", 2000.5) in {(line["supplier"], line["unit_price"]) for line in found["bom"]}
    for reply, floor in ((saved_rfq, saved_hall), (rfq, hall)):
        expected = printed(cli, "plan", *SMALL_FLAGS, "--prices", reply, "--set", f"site.floor={floor}")
        assert purchase(found) == purchase(expected)


def test_a_plans_own_workbook_is_no_quote_to_either(buyer, cli, tmp_path):
    buyer.plan()
    (fresh := tmp_path / "plan.xlsx").write_bytes(buyer.download("plan.xlsx"))
    (released,) = SCENARIOS.parent.glob("tests/data/workspace-1/*/results/*-plan-0449/plan.xlsx")
    for workbook in (fresh, released):
        assert "a plan's own workbook" in messages(buyer.upload("files/quotes", workbook), "error")[0]
        code, _, errors = cli("quotes", workbook)
        assert (code, "a plan's own workbook" in errors) == (2, True)


def test_a_bad_setting_has_one_cause_under_a_flag_and_under_a_title(buyer, cli, tmp_path):
    buyer.plan()
    (tmp_path / "plan.json").write_bytes(buyer.download("plan.json"))
    page = buyer.post(f"results/{buyer.last_run.id}/export", {"format": "links", "names": "node={colour}"})
    errors = cli("export", "plan.json", "--format", "links", "--name", "node={colour}", "--out", "links.csv")[2]
    assert errors.startswith("Error: --name: ")
    assert messages(page, "error") == [errors.replace("Error: --name", "Your own names").strip()]


def test_a_sweep_offers_its_settings_and_takes_a_short_name(buyer):
    offered = {each["value"]: each["label"] for each in buyer.plan().html.select("#sweepable option")}
    assert (offered["cluster.gpus="], "prices=" in offered) == ("GPU count", False)
    buyer.post(f"options/{buyer.option('Small').id}/studies/sweep", [("vary", "gpus=32,64"), ("vary", "")])
    assert len(buyer.download("sweep.csv").splitlines()) == 3


def test_a_change_its_diff_and_a_negotiation_run_as_jobs(buyer, cli, tmp_path):
    def job(kind, options, arguments, plans=()):
        runs.start(buyer.project, kind, kind, [buyer.option(name) for name in options], arguments, plans=plans)
        return buyer.last_run

    accept(buyer, "files/quotes", RESELLER)
    buyer.press(buyer.plan(), "Approve")
    approved = buyer.last_run
    buyer.save(buyer.form(), SMALL | {"name": "Larger", "cluster.gpus": "72"})
    change = job("plan", ["Larger"], {})
    assert downloaded(buyer, "plan.json")["change"]["capex"]["old"] == approved.outcome.capex
    job("diff", [], {"plans": [approved.id, change.id]}, [approved, change])
    assert downloaded(buyer, "diff.json") == printed(cli, "diff", approved.file("plan.json"), change.file("plan.json"))
    buyer.post("reopen")
    job("negotiate", ["Small"], {})
    expected = printed(cli, "negotiate", *SMALL_FLAGS, "--prices", RESELLER)
    assert downloaded(buyer, "negotiation.json")["suppliers"] == expected["suppliers"]
