"""Options, quotes and results, from the first plan to the award."""

import datetime as dt
import io
import json
import shlex
import shutil
import zipfile
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import pytest

import planner
from planner import phrases
from planner.reporting.exports.formats import FILE_NAMES
from planner.workspace import part_edits, runs, worker
from planner.workspace.options import add_option, options_of
from planner.workspace.runs import runs_of
from tests import dumps
from tests.buyer import SCENARIOS, SMALL, Buyer, fill, form_of, messages, said
from tests.spreadsheets import cells, needs_libreoffice, recalculated, values

EVERYWHERE = {"everywhere": "on"}


def quote(price, number="MQM9700-NS2F", name="a.csv", supplier="Reseller A"):
    return name, f"Supplier,Part Number,Unit Price\n{supplier},{number},{price}\n"


def replan(buyer, name="Small"):
    buyer.post(f"options/{buyer.option(name).id}/plan")
    return buyer.last_run.outcome.capex


def test_page_workbook_json_and_command_agree(buyer, cli, monkeypatch):
    buyer.upload("files/quotes", SCENARIOS / "quotes" / "reseller-a.csv", quote(9000, supplier="B"))
    page = buyer.plan()
    saved = json.loads(buyer.download("plan.json"))
    totals = saved["totals"]
    assert "B" in {line["supplier"] for line in saved["bom"]}
    summary = [
        cell.value
        for (sheet, _), cell in cells(values(io.BytesIO(buyer.download("plan.xlsx")))).items()
        if sheet == "Summary"
    ]
    for amount in (totals["capex"], totals["tco"]):
        assert phrases.money(amount, "USD") in said(page)
        assert phrases.money(amount, "USD") in said(buyer.get())
        assert pytest.approx(amount) in summary

    command = (
        buyer.get(f"options/{buyer.option('Small').id}/scenario").body.decode().splitlines()[0].partition("planner ")[2]
    )
    out = Path.cwd() / "out"
    monkeypatch.chdir(buyer.project.folder)
    assert cli(*shlex.split(command), "--out", out)[0] == 0
    assert json.loads((out / "plan.json").read_text())["totals"] == totals
    assert (out / "bom.csv").read_bytes() == buyer.download("bom.csv")


def test_a_revised_quote_replaces_the_old_one_and_makes_plans_stale(buyer):
    buyer.upload("files/quotes", quote(9000))
    buyer.plan()
    first = buyer.last_run
    page = buyer.upload("files/quotes", quote(8000))
    assert buyer.project.files("quotes") == ["quotes/a.csv"]
    assert "Stale. This result is of earlier inputs. a.csv has changed." in said(buyer.get(f"results/{first.id}"))
    assert "Stale" not in said(buyer.undo(page))

    buyer.upload("files/quotes", quote(8000, name="a rev 2.csv"), replaces="a.csv")
    assert buyer.option("Small").files == buyer.project.files("quotes") == ["quotes/a rev 2.csv"]
    assert replan(buyer) < first.outcome.capex


def test_undoing_a_revision_of_another_name_gives_the_options_their_quote_back(buyer):
    buyer.upload("files/quotes", quote(9000))
    buyer.save(buyer.form(), SMALL | {"name": "A"})
    buyer.undo(buyer.upload("files/quotes", quote(8000, name="b.csv"), replaces="a.csv"))
    assert buyer.option("A").files == buyer.project.files("quotes") == ["quotes/a.csv"]
    assert [each.name for each in buyer.project.trash] == ["b.csv"]


def test_two_suppliers_files_of_one_name_are_both_kept(buyer):
    buyer.upload("files/quotes", quote(9000), quote(8000, supplier="Another"))
    assert buyer.project.files("quotes") == ["quotes/a (2).csv", "quotes/a.csv"]


def test_a_file_that_cannot_be_read_is_refused_and_the_others_are_kept(buyer):
    page = buyer.upload("files/quotes", ("bad.xlsx", b"PK\x03\x04 cut"), quote(9000))
    assert messages(page, "error")[0].startswith("bad.xlsx: ")
    assert buyer.project.files("quotes") == ["quotes/a.csv"]


def test_a_deleted_quote_is_never_planned_without_in_silence(buyer):
    buyer.upload("files/quotes", quote(9000))
    buyer.plan()
    deleted = buyer.press(buyer.post("files/quotes/a.csv/delete"), "Go on anyway")
    assert "no file 'a.csv'" in said(buyer.post(f"options/{buyer.option('Small').id}/plan"))
    assert len(runs_of(buyer.project)) == 1
    assert not {"Stale", "correcting"} & set(said(buyer.undo(deleted)).split())


def test_a_line_is_matched_with_a_click_and_the_plan_buys_it(buyer):
    buyer.plan()
    listed = buyer.last_run.outcome.capex
    buyer.upload("files/quotes", quote(9000, "OUR-IB-SWITCH"), **EVERYWHERE)
    assert "Unmatched" in said(buyer.get("quotes/a.csv"))
    line = {"quote": "a.csv", "supplier": "Reseller A", "quoted": "OUR-IB-SWITCH"}
    assert "no-such-part" in messages(buyer.post("matches", line | {"typed": "no-such-part"}), "error")[0]
    assert "Matched: qm9700" in said(buyer.post("matches", line | {"part": "qm9700"}))
    assert replan(buyer) < listed
    assert "Unmatched" in said(buyer.post("matches", line | {"forget": "1"}))
    assert replan(buyer) == listed


@needs_libreoffice
def test_a_request_that_libreoffice_saved_again_is_read(buyer, tmp_path):
    buyer.plan()
    listed = buyer.last_run.outcome.capex
    book = openpyxl.load_workbook(io.BytesIO(buyer.get(f"results/{buyer.last_run.id}/rfq.xlsx").body))
    sheet, heading = next(
        (book[name], cell) for (name, _), cell in cells(book).items() if cell.value == "Net Unit Price"
    )
    row = next(cell.row for (name, _), cell in cells(book).items() if name == sheet.title and cell.value == "qm9700")
    sheet.cell(row, heading.column, 9000)
    book.save(tmp_path / "answer.xlsx")
    recalculated(tmp_path / "answer.xlsx")
    buyer.upload("files/quotes", tmp_path / "libreoffice" / "answer.xlsx", **EVERYWHERE)
    assert replan(buyer) < listed
    assert {
        line["unit_price"] for line in json.loads(buyer.download("plan.json"))["bom"] if line["id"] == "qm9700"
    } == {9000}


def test_a_changed_setting_is_named_and_a_comparison_tells_of_other_prices(buyer):
    buyer.plan()
    buyer.upload("files/quotes", quote(9000))
    buyer.plan("Quoted")
    buyer.save(buyer.form("Quoted"), {"purchasing.quoted_only": "false"})
    assert (
        "Settings have changed (Rule of quoted parts only)"
        in messages(buyer.get(f"options/{buyer.option('Quoted').id}"), "warning")[0]
    )
    page = buyer.post("compare", {"options": [each.id for each in options_of(buyer.project)]})
    assert "Quoted had no plan that is up to date" in said(page)
    assert "different prices" in said(page)
    assert buyer.download("comparison.xlsx").startswith(b"PK")


def test_no_design_is_a_result_with_its_reasons(buyer):
    page = buyer.plan(**{"limits.network_power": "10 W"})
    assert "Infeasible" in said(page) and "Infeasible" in said(buyer.get())
    assert page.html.select_one(".message.error a")["href"].endswith("#limits.network_power")


def test_a_stop_at_the_time_limit_is_told_wherever_the_result_shows(buyer, monkeypatch):
    from planner.planning import planning
    from planner.results.plan import Finding

    def stopped(scenario, catalog, solve_options, make_plan=planning.make_plan):
        made = make_plan(scenario, catalog, solve_options)
        finding = Finding(code="time-limit", severity="warning", message="Time ran out.")
        return made._replace(plan=made.plan.model_copy(update={"status": "feasible", "findings": (finding,)}))

    buyer.plan("Proven")
    monkeypatch.setattr(planning, "make_plan", stopped)
    pages = [buyer.plan(), buyer.get()]
    pages.append(buyer.post(f"results/{buyer.last_run.id}/export", {"format": "links"}))
    pages.append(buyer.post("compare", {"options": [each.id for each in options_of(buyer.project)]}))
    assert all("Stopped at its time limit" in said(page) for page in pages)
    assert "Proven optimal" not in said(pages[0])
    monkeypatch.undo()
    monkeypatch.setattr("planner.workspace.runs.launch", worker.work)
    for page in (pages[0], pages[-1]):
        again = buyer.post(page.html.select_one("form[action$=again]")["action"], {"time_limit": "600"})
        assert "Stopped" not in said(again) and buyer.last_run.outcome.files


def test_every_export_is_made(buyer):
    buyer.plan()
    plan = buyer.last_run
    for kind in FILE_NAMES:
        page = buyer.post(f"results/{plan.id}/export", {"format": kind})
        if kind in ("moves", "slurm-block") and messages(page, "error"):
            assert "--" not in messages(page, "error")[0]
            continue
        assert not messages(page, "error"), kind
        assert buyer.last_run.outcome.files
        assert all(map(buyer.download, buyer.last_run.outcome.files))
    assert "phase" in messages(buyer.post(f"results/{plan.id}/export", {"format": "links", "phase": "3"}), "error")[0]
    buyer.save(buyer.form("Small"), {"cluster.gpus": "128"})
    assert all(run.changes for run in runs_of(buyer.project) if run.outcome.files)


@pytest.mark.slow(but=["split"])
@pytest.mark.parametrize(
    ("kind", "fields"),
    [("split", {"by": "optics"}), ("frontier", {}), ("sensitivity", {}), ("sweep", {"vary": "cluster.gpus=64,128"})],
    ids=["split", "frontier", "sensitivity", "sweep"],
)
def test_a_study_of_an_option(kind, fields, buyer):
    buyer.save(buyer.form(), SMALL | {"name": "A"})
    page = buyer.post(f"options/{buyer.option('A').id}/studies/{kind}", fields)
    assert page.html.select(".report .lead") and page.html.select(".report table")
    assert any(name.endswith(".xlsx") for name in buyer.last_run.outcome.files)


@pytest.mark.slow
def test_the_size_that_fits_becomes_an_option_with_the_same_plan(buyer):
    assert "nothing limits the size; give the site's power" in messages(buyer.post("size"), "error")[0]
    page = buyer.post("size", {"site_power": "200 kW", "systems": ["dgx-h100"]})
    sized = buyer.last_run.outcome
    assert f"{sized.gpus} GPUs" in said(page)
    buyer.save(form_of(buyer.post(f"results/{buyer.last_run.id}/option")), action="plan")
    assert (buyer.last_run.outcome.gpus, buyer.last_run.outcome.tco) == (sized.gpus, sized.tco)


def test_a_plans_own_bill_passes_the_audit(buyer):
    buyer.plan()
    buyer.upload("files/boms", ("theirs.csv", buyer.download("bom.csv")))
    page = buyer.post("audit", {"chosen": "boms/theirs.csv", "option": buyer.option("Small").id})
    assert buyer.last_run.outcome.headline in said(page)
    assert json.loads(buyer.download("audit.json"))["verdict"] == "buildable"


def test_the_halls_template_is_taken_back_and_planned_on(buyer):
    buyer.save(buyer.form(), SMALL | {"name": "Small"})
    buyer.upload("files/halls", ("ours.xlsx", buyer.get("/templates/hall.xlsx").body))
    buyer.post("halls/use", {"chosen": "halls/ours.xlsx", "option": buyer.option("Small").id})
    assert replan(buyer)
    assert "hall: ours.xlsx" in said(buyer.get(f"results/{buyer.last_run.id}"))


def test_a_site_takes_its_hall_from_the_project_and_from_nowhere_else(buyer, tmp_path):
    sheet = "Row," + ",".join(map(str, range(1, 9))) + "\nA" + ",compute" * 8 + "\n"
    buyer.upload("files/halls", ("north.csv", sheet.encode()))
    (tmp_path / "outside.csv").write_text(sheet)

    def option(floor):
        sites = [{"name": "North", "gpus": "64", "floor": floor}, {"name": "South", "gpus": "64"}]
        across = {"distance": "400", "bandwidth_per_gpu": "25"}
        return add_option(buyer.project, {"cluster": {"system": "dgx-h100"}, "sites": sites, "scale_across": across})

    assert "sites.floor: the project has no file" in option(str(tmp_path / "outside.csv")).problems()[0]
    inside = option("halls/north.csv")
    assert (inside.problems(), inside.files) == ([], ["halls/north.csv"])
    assert form_of(buyer.get(f"options/{inside.id}/edit"))["sites.0.floor"].value == "halls/north.csv"
    run = runs.start(buyer.project, "plan", inside.name, [inside])
    assert planner.load_plan(run.file("plan.json")).scenario.sites[0].positions.slots == 8


def test_a_fabric_is_surveyed_and_extended_from_its_plan_and_its_dump(buyer, tmp_path):
    buyer.plan(**{"cluster.gpus": "128"})
    dumps.write_ibnetdiscover(planner.load_plan(buyer.last_run.file("plan.json")), tmp_path / "fabric.txt")
    buyer.post(f"results/{buyer.last_run.id}/extend")
    buyer.upload("files/standing", tmp_path / "fabric.txt")
    for file in buyer.project.files("standing"):
        assert not messages(buyer.post("survey", {"chosen": file}), "error")
        assert "16 " in buyer.last_run.outcome.headline
        buyer.post("extend", {"chosen": file, "gpus": "192", "system": "dgx-h100"})
        assert buyer.last_run.outcome.gpus == 192
    buyer.post(f"results/{buyer.last_run.id}/export", {"format": "moves"})
    assert b"add" in buyer.download(*buyer.last_run.outcome.files)


def test_an_existing_fabric_is_sized_and_that_size_becomes_an_option(buyer):
    buyer.plan(**{"cluster.gpus": "128"})
    buyer.post(f"results/{buyer.last_run.id}/extend")
    files = buyer.project.files("standing")
    buyer.upload("files/quotes", ("ours.csv", b"Part Number,Unit Price\nMQM9700-NS2F,30000\n"))
    buyer.post("standing/size", {"chosen": files, "system": "dgx-h100", "site_power": "330 kW", "gpus": ""})
    run = buyer.last_run
    assert planner.load_plan(run.file("plan.json")).sizing.existing_gpus == 128 < run.outcome.gpus
    buyer.post(f"results/{run.id}/option")
    asked = buyer.option(run.request.title).scenario(buyer.project.catalog())
    assert (asked.cluster.gpus, len(asked.standing.files), len(asked.prices)) == (run.outcome.gpus, 1, 1)
    assert [report.file for report in planner.load_plan(run.file("plan.json")).quotes.reports] == ["ours.csv"]


def test_a_size_reads_no_file_that_its_run_has_no_copy_of(buyer, tmp_path):
    buyer.post("size", {"site_power": "50 kW", "systems": "dgx-h100", "files": str(tmp_path / "elsewhere.json")})
    assert not planner.load_plan(buyer.last_run.file("plan.json")).scenario.standing.files


def test_a_part_is_edited_checked_and_planned_with(buyer):
    buyer.plan()
    listed, address = buyer.last_run.outcome.capex, "catalog/switches/qm9700"
    one, other = (form_of(buyer.get(address)) for _ in range(2))
    assert fill(one, {"price_usd": "cheap"}).submit(status=400).html.select_one("[name=price_usd][aria-invalid]")
    fill(one, {"price_usd": "9000"}).submit()
    assert "changed to '9000' elsewhere" in said(fill(other, {"price_usd": "8000"}).submit(status=400))
    fill(form_of(buyer.get(address)), {"notes": "=ours"}).submit()
    part = buyer.project.catalog().switches["qm9700"]
    assert (part.price_usd, part.notes) == (9000, "=ours")
    assert "Changed 1 qm9700" in said(buyer.get("catalog"))
    assert "Stale" in said(buyer.get())
    assert replan(buyer) < listed


@pytest.mark.parametrize("table", planner.load_catalog().__class__.model_fields)
@pytest.mark.slow(but=["systems", "switches", "cables"])
def test_a_row_of_every_table_can_be_copied_whole(table, buyer):
    rows = planner.load_catalog().table(table)
    key = next(iter(rows))
    assert key in said(buyer.get(f"catalog/{table}"))
    answer = fill(form_of(buyer.get(f"catalog/{table}/{key}")), {"id": "ours"}).submit(status="*")
    assert answer.status_code == 303, said(answer)
    copied, original = buyer.project.catalog().table(table)["ours"].model_dump(), rows[key].model_dump()
    differing = {column for column in original if copied[column] != original[column]}
    assert differing <= {"id", "price_evidence", *part_edits._OF_THE_ORIGINAL}


def test_templates_come_back_without_a_fault(buyer):
    assert not messages(buyer.upload("scenarios", ("s.xlsx", buyer.get("/templates/scenarios.xlsx").body)), "error")
    assert options_of(buyer.project) and not any(each.problems() for each in options_of(buyer.project))
    assert "change nothing" in said(buyer.upload("files/catalogs", ("c.xlsx", buyer.get("catalog.xlsx").body)))
    assert "cluster" in json.loads(buyer.get("/templates/scenario.schema.json").body)["properties"]


def test_a_colleagues_zip_holds_everything_and_nothing_is_stale(buyer, workspace):
    buyer.upload("files/quotes", quote(9000, "OURS", "Angebot für März.csv"))
    buyer.post("matches", {"supplier": "Reseller A", "quoted": "OURS", "part": "qm9700"})
    buyer.plan()
    by_hand = Path(shutil.make_archive(workspace.folder.parent / "by hand", "zip", buyer.project.folder))
    for zipped in (by_hand, ("ours.zip", buyer.get("zip").body)):
        page = buyer.upload("/unzip", zipped)
        assert buyer.project.id not in page.request.url
        assert said(page).removeprefix(page.html.h1.get_text()) == said(buyer.get()).removeprefix("Purchase")
    assert replan(Buyer(workspace, workspace.projects()[0])) == buyer.last_run.outcome.capex


def test_deleting_can_be_undone(buyer):
    buyer.plan()
    before = said(buyer.get())
    for path in (
        f"options/{buyer.option('Small').id}/delete",
        f"results/{buyer.last_run.id}/delete",
        f"/delete/{buyer.project.id}",
    ):
        page = buyer.post(path)
        assert "Undo" in said(page) and said(buyer.get(status="*")) != before
        buyer.undo(page)
        assert said(buyer.get()) == before


def test_a_project_that_was_saved_in_format_1_opens_whole(workspace):
    shutil.copytree(Path(__file__).parents[1] / "data" / "workspace-1", workspace.folder, dirs_exist_ok=True)
    buyer = Buyer(workspace, *workspace.projects())
    option, run = buyer.option("Small"), buyer.last_run
    assert (buyer.project.name, option.problems()) == ("Purchase", [])
    assert option.files == ["quotes/a.csv", "matches.csv"]
    assert buyer.project.catalog().switches["qm9790"].price_usd == 21000
    assert "Matched: qm9700" in said(buyer.get("quotes/a.csv"))
    assert [each.name for each in buyer.project.trash] == ["a.csv"]
    assert set(run.changes) <= {"The planner or its built-in catalog has been updated."}
    assert phrases.money(planner.load_plan(run.file("plan.json")).totals.tco, "USD") in said(
        buyer.get(f"options/{option.id}")
    )
    assert all(map(buyer.download, run.outcome.files))


def test_a_project_of_a_later_format_is_refused_and_left_alone(buyer):
    (buyer.project.folder / "project.json").write_text('{"format": 2, "name": "New"}')
    assert "upgrade fabric-planner" in said(buyer.get(status=400))
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.write(buyer.project.folder / "project.json", "project.json")
    assert buyer.browser.post("/unzip", upload_files=[("files", "p.zip", zipped.getvalue())], status=400)
    assert "New" in said(buyer.get("/"))


def test_a_comparison_is_stale_once_a_quote_ends(buyer, monkeypatch):
    buyer.upload(
        "files/quotes",
        ("a.csv", f"Part Number,Unit Price,Valid Until\nMQM9700-NS2F,9000,{dt.date.today() + dt.timedelta(9)}\n"),
    )
    buyer.save(buyer.form(), SMALL | {"name": "A"})
    assert "Stale" not in said(buyer.post(f"options/{buyer.option('A').id}/studies/sweep", {"vary": "cluster.gpus=64"}))
    later = SimpleNamespace(date=SimpleNamespace(today=lambda: dt.date.today() + dt.timedelta(10)))
    monkeypatch.setattr("planner.workspace.runs.dt", later)
    assert "One of its quotes ended" in buyer.last_run.changes[0]


@pytest.mark.slow
def test_an_extension_keeps_the_settings_of_its_option(buyer):
    euros = {"finance.currency": "EUR", "finance.exchange_rates": "USD: 0.9"}
    buyer.plan(**euros, **{"cluster.gpus": "32"})
    chosen = buyer.post(f"results/{buyer.last_run.id}/extend").html.select_one("[name=option] [selected]")["value"]
    buyer.post(
        "extend", {"chosen": buyer.project.files("standing"), "gpus": "40", "system": "dgx-h100", "option": chosen}
    )
    assert (buyer.last_run.outcome.gpus, buyer.last_run.outcome.currency) == (40, "EUR")
