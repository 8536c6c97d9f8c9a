"""A document keeps its identity, a match its line, and a change says first what it would break."""

import csv
import io
import json
import shutil
import zipfile
from pathlib import Path

import pytest

from planner.workspace import runs
from planner.workspace.documents import revisions_on
from planner.workspace.matches import matches_of
from planner.workspace.options import options_of
from planner.workspace.reading import read_lines
from tests.buyer import SMALL, Buyer, fill, form_of, messages, said

EVERYWHERE = {"everywhere": "on"}
TWO_LENGTHS = """Supplier:,Optics B

P/N,Description,Qty,Unit Price
PATCH,"LC duplex OS2 single-mode patch cable, 2m",264,4.20
PATCH,"LC duplex OS2 single-mode patch cable, 10m",264,7.50
"""
LINKS = "a_device,a_port,b_device,b_port\n" + "".join(f"node{at},mlx5_0,leaf1,{at}\n" for at in range(1, 5))
LENGTHS = "a_device,a_port,b_device,b_port,length_m\nnode1,mlx5_0,leaf1,1,3\n"


def quote(supplier, price=25000, name="rfq.csv", number="MQM9700-NS2F", above=""):
    return name, f"{above}Supplier,Part Number,Qty,Unit Price\n{supplier},{number},2,{price}\n"


def held(buyer, shelf="quotes"):
    """Each supplier's file, revision and price."""
    found = {}
    for revision in revisions_on(buyer.project, shelf):
        (line,) = read_lines(buyer.project, shelf, buyer.project.folder / revision.file).reports[0].lines
        found[line.supplier] = revision.name, revision.number, line.price
    return found


def parts(buyer, name):
    return [
        line.part for line in read_lines(buyer.project, "quotes", buyer.project.file("quotes", name)).reports[0].lines
    ]


def option(buyer, name="A"):
    buyer.save(buyer.form(), SMALL | {"name": name})
    return buyer.option(name)


def ticked(page, name="chosen"):
    return [each["value"] for each in page.html.select(f"input[name={name}][checked]")]


def released(workspace):
    shutil.copytree(Path(__file__).parents[1] / "data" / "workspace-1", workspace.folder, dirs_exist_ok=True)
    return Buyer(workspace, *workspace.projects())


@pytest.mark.parametrize("shelf", ["quotes", "boms"])
def test_a_revision_replaces_its_own_suppliers_file(shelf, buyer):
    page = buyer.upload(f"files/{shelf}", quote("North"), quote("South"), quote("South", 24000))
    assert held(buyer, shelf) == {"North": ("rfq.csv", 1, 25000), "South": ("rfq (2).csv", 2, 24000)}
    assert "From South. Revision 2" in said(page)
    assert shelf == "boms" or "rfq (2).csv, from South" in said(buyer.get("options/new"))


def test_a_quote_of_the_same_number_is_a_revision_under_any_name(buyer):
    above = "Quote No:,Q-77\nDate:,2026-03-01\n\n"
    page = buyer.upload("files/quotes", quote("North", above=above), quote("North", 24000, "final.csv", above=above))
    assert held(buyer) == {"North": ("final.csv", 2, 24000)}
    assert "number Q-77, dated 2026-03-01" in said(page)


def test_a_second_quote_that_clashes_waits_until_it_is_called_a_revision(buyer):
    buyer.upload("files/quotes", quote("North"))
    option(buyer)
    page = buyer.upload("files/quotes", quote("North", 24000, "final.csv"), **EVERYWHERE)
    assert "final.csv is not added yet" in said(page) and "A could not be planned" in said(page)
    assert buyer.option("A").files == ["quotes/rfq.csv"]
    assert "not added yet" not in said(buyer.press(page, "It is a revision of rfq.csv"))
    assert (held(buyer), buyer.option("A").files) == ({"North": ("final.csv", 2, 24000)}, ["quotes/final.csv"])


@pytest.mark.parametrize(("button", "files"), [("Add it anyway", 2), ("Discard it", 1)])
def test_an_upload_that_waits_is_added_or_discarded(button, files, buyer):
    option(buyer)
    page = buyer.upload("files/quotes", quote("North"), quote("North", 24000, "final.csv"), **EVERYWHERE)
    assert "not added yet" not in said(buyer.press(page, button))
    assert len(buyer.project.files("quotes")) == len(buyer.option("A").files) == files


def test_a_deleted_quotes_name_is_not_given_to_another_supplier(buyer):
    buyer.upload("files/quotes", quote("North"))
    option(buyer)
    warning = buyer.post("files/quotes/rfq.csv/delete")
    assert "A could not be planned" in said(warning) and buyer.project.files("quotes")
    deleted = buyer.press(warning, "Go on anyway")
    buyer.upload("files/quotes", quote("South"))
    assert "no file 'rfq.csv'" in buyer.option("A").problems()[0]
    buyer.undo(deleted)
    assert held(buyer) == {"North": ("rfq.csv", 1, 25000), "South": ("rfq (2).csv", 1, 25000)}
    assert buyer.option("A").files == ["quotes/rfq.csv"]


def test_long_and_odd_names_survive_the_trash_and_a_zip(buyer, workspace):
    name = "Request for quotation 2026 GPU cluster network bill of materials, final.csv"
    buyer.upload("files/quotes", quote("North", name=name), quote("South", name=name))
    (buyer.project.folder / "quotes" / "O'Neil #2.csv").write_text(quote("West")[1])
    files, before = option(buyer).files, held(buyer)
    for file in files:
        buyer.undo(buyer.post(f"files/{file.replace('#', '%23')}/delete", {"confirmed": "yes"}))
    buyer.upload("/unzip", ("p.zip", buyer.get("zip").body))
    assert sorted(project.name for project in workspace.projects()) == ["Purchase", "Purchase (2)"]
    for each in (Buyer(workspace, project) for project in workspace.projects()):
        assert (held(each), each.option("A").files, each.option("A").problems()) == (before, files, [])


def test_a_zips_file_that_needs_another_name_keeps_its_option_and_replaces_none(buyer, workspace):
    def zipped(*names):
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            archive.writestr("project.json", '{"format": 1, "name": "Theirs"}')
            archive.writestr("a.yaml", "name: A\ncluster: {gpus: 64}\nprices: ['quotes/a?.csv']")
            for name in names:
                archive.writestr(f"quotes/{name}", quote("North")[1])
        return "p.zip", content.getvalue()

    assert "rename one" in messages(buyer.upload("/unzip", zipped("a?.csv", "a_.csv")), "error")[0]
    buyer.upload("/unzip", zipped("a?.csv"))
    (theirs,) = options_of(next(each for each in workspace.projects() if each.name == "Theirs"))
    assert (theirs.files, theirs.problems()) == (["quotes/a_.csv"], [])


def test_the_trash_of_a_released_project_is_restored_and_undone(workspace):
    buyer = released(workspace)
    path, (note,) = buyer.project.file("quotes", "a.csv"), buyer.project.trash
    now, earlier = path.read_bytes(), buyer.project.trash.kept(note.id).read_bytes()
    for expected in (earlier, now):
        (note,) = buyer.project.trash
        assert "takes the place of a.csv" in said(buyer.post(f"trash/{note.id}/restore"))
        assert (path.read_bytes(), buyer.option("Small").files) == (expected, ["quotes/a.csv", "matches.csv"])


def test_the_trash_of_a_released_project_does_not_displace_another_supplier(workspace):
    buyer = released(workspace)
    buyer.project.file("quotes", "a.csv").write_text(quote("South")[1])
    (note,) = buyer.project.trash
    buyer.post(f"trash/{note.id}/restore")
    assert {supplier: name for supplier, (name, *_) in held(buyer).items()} == {
        "South": "a.csv",
        "Example": "a (2).csv",
    }


def test_the_file_that_was_just_uploaded_is_the_one_selected(buyer):
    sheet = "Row,1,2\nA,compute,compute\n"
    for shelf, first, second in [("boms", quote("N")[1], quote("S")[1]), ("halls", sheet, sheet)]:
        buyer.upload(f"files/{shelf}", ("a.csv", first))
        assert ticked(buyer.upload(f"files/{shelf}", ("b.csv", second))) == [f"{shelf}/b.csv"]
        assert ticked(buyer.get(shelf)) == [f"{shelf}/b.csv"]


def test_the_use_of_a_hall_is_undone(buyer):
    buyer.save(buyer.form(), SMALL | {"name": "A", "site.rows": "2", "site.racks_per_row": "20"})
    before = buyer.option("A").values
    buyer.upload("files/halls", ("ours.csv", "Row,1,2\nA,compute,compute\n"))
    buyer.undo(buyer.post("halls/use", {"chosen": "halls/ours.csv", "option": buyer.option("A").id}))
    assert buyer.option("A").values == before


def test_the_user_says_which_file_is_the_wiring(buyer):
    assert ticked(buyer.upload("files/standing", ("links.csv", LINKS)), "wiring") == ["standing/links.csv"]
    assert ticked(buyer.upload("files/standing", ("cables.csv", LENGTHS)), "wiring") == []
    both = ["standing/cables.csv", "standing/links.csv"]
    for chosen in (both, both[:1]):
        assert "which file is the wiring" in messages(buyer.post("survey", {"chosen": chosen}), "error")[0]
    buyer.post("survey", {"wiring": both[1], "chosen": both})
    assert buyer.last_run.request.arguments["files"] == both[::-1]
    assert "Earlier surveys Survey of links.csv" in said(buyer.get("standing"))

    refused = buyer.save(buyer.form(), SMALL | {"name": "A", "standing.files": both}, status=400)
    buyer.save(form_of(refused), {"standing.files.wiring": both[1]})
    buyer.save(buyer.form("A"))
    assert buyer.option("A").files == both[::-1]


def test_ufms_systems_go_with_its_links_as_in_the_command(buyer, monkeypatch):
    monkeypatch.setattr(runs, "launch", lambda _: None)
    links, systems = [{"source_guid": "1", "destination_guid": "2"}], [{"guid": "1", "type": "switch"}]
    buyer.upload("files/standing", ("links.json", json.dumps(links)), ("systems.json", json.dumps(systems)))
    buyer.post("survey", {"wiring": "standing/links.json"})
    assert list(buyer.last_run.request.inputs) == ["standing/links.json", "standing/systems.json"]


def test_failed_tries_at_an_extension_do_not_pile_up(buyer):
    buyer.upload("files/standing", ("links.csv", LINKS))
    asked = {"wiring": "standing/links.csv", "system": "dgx-h100"}
    assert form_of(buyer.post("extend", asked | {"gpus": "lots"}))["cluster.gpus"].value == "lots"
    assert not options_of(buyer.project)
    for gpus in ("64", "128"):
        buyer.post("extend", asked | {"gpus": gpus})
        assert not buyer.last_run.outcome.files
    assert [each.name for each in options_of(buyer.project)] == ["Extension to 128 GPUs"]


def test_a_match_is_for_one_of_two_lines_of_one_number_and_is_undone(buyer):
    buyer.upload("files/quotes", ("b.csv", TWO_LENGTHS))
    page = buyer.press(buyer.get("quotes/b.csv"), "(lc-os2-10m)")
    assert parts(buyer, "b.csv") == ["", "lc-os2-10m"]
    assert len(page.html.select("main .message")) == 1
    later = buyer.press(page, "(lc-os2-2m)")
    assert parts(buyer, "b.csv") == ["lc-os2-2m", "lc-os2-10m"]
    assert "changed since" in messages(buyer.undo(page), "error")[0]
    buyer.undo(later)
    assert parts(buyer, "b.csv") == ["", "lc-os2-10m"]


def test_a_match_that_would_make_a_quote_unreadable_is_not_saved_unasked(buyer):
    text = "Supplier,Part Number,Unit Price,Currency\nN,MQM9700-NS2F,25000,USD\nN,OURS,24000,EUR\n"
    buyer.upload("files/quotes", ("n.csv", text))
    page = buyer.post("matches", {"quote": "n.csv", "supplier": "N", "quoted": "OURS", "part": "qm9700"})
    assert "n.csv could not be read" in said(page)
    assert not matches_of(buyer.project)


def test_a_match_returns_to_its_page_of_a_long_quote(buyer):
    buyer.upload("files/quotes", ("n.csv", "Part Number,Unit Price\n" + "".join(f"ZZ-{at},9\n" for at in range(210))))
    assert buyer.press(buyer.get("quotes/n.csv?from=200"), "Leave it out").request.query_string == "from=200"


def test_a_restored_option_gets_the_matches_and_revisions_that_came_meanwhile(buyer):
    buyer.upload("files/quotes", quote("North", number="OURS"))
    deleted = buyer.post(f"options/{option(buyer).id}/delete")
    buyer.post("matches", {"supplier": "North", "quoted": "OURS", "part": "qm9700"})
    buyer.upload("files/quotes", quote("North", 24000, "final.csv", "OURS"), replaces="rfq.csv")
    buyer.undo(deleted)
    assert buyer.option("A").files == ["quotes/final.csv", "matches.csv"]


def test_a_catalog_that_a_match_needs_warns_first_and_then_blocks_no_quote(buyer):
    fill(form_of(buyer.get("catalog/switches/qm9700")), {"id": "ours"}).submit()
    buyer.upload("files/quotes", quote("North", number="OURS-1"))
    buyer.post("matches", {"supplier": "North", "quoted": "OURS-1", "part": "ours"})
    warning = buyer.post(f"files/{buyer.project.files('catalogs')[0]}/delete")
    assert "Your match of OURS-1 would be set aside" in said(warning)
    deleted = buyer.press(warning, "Go on anyway")
    page = buyer.upload("files/quotes", quote("South"))
    assert not messages(page, "error") and "Set aside" in said(page)
    assert parts(buyer, "rfq.csv") == [""]
    buyer.undo(deleted)
    assert parts(buyer, "rfq.csv") == ["ours"]


def test_a_copied_part_has_none_of_the_originals_sources_or_numbers(buyer):
    fill(form_of(buyer.get("catalog/switches/qm9700")), {"id": "ours", "vendor": "Acme", "price_usd": "20000"}).submit()
    ours, original = (buyer.project.catalog().switches[key] for key in ("ours", "qm9700"))
    assert original.part_number and original.price_source and original.price_date
    assert (ours.part_number, ours.aliases, ours.numbers_by_airflow) == ("", (), {})
    assert (ours.price_evidence, ours.price_source, ours.price_date, ours.spec_source) == ("estimate", "", "", "")


def test_a_bom_needs_quantities_and_no_prices(buyer):
    page = buyer.upload(
        "files/boms",
        ("unpriced.csv", "Part Number,Qty\nMQM9700-NS2F,2\n"),
        ("list.csv", "Part Number,Unit Price\nMQM9700-NS2F,25000\n"),
    )
    assert buyer.project.files("boms") == ["boms/unpriced.csv"]
    assert "list.csv: has no quantities" in messages(page, "error")[0]


def test_a_match_serves_an_audit_whose_corrected_plan_is_exported(buyer):
    buyer.plan()
    bom = buyer.download("bom.csv").decode("utf-8-sig")
    lines = [row for row in csv.DictReader(bom.splitlines()) if row["category"] in ("switch", "cable")]
    rows = "".join(f"N,{row['id'].replace('mca4j80-ftf-3m', 'OWN-77')},{row['ordered']}\n" for row in lines)
    assert "OWN-77" in rows
    buyer.upload("files/boms", ("n.csv", f"Supplier,Part Number,Qty\n{rows}"))
    buyer.post("audit", {"chosen": "boms/n.csv", "option": buyer.option("Small").id})
    first = buyer.last_run
    assert json.loads(buyer.download("audit.json"))["verdict"] != "buildable"

    form = next(each for each in buyer.get("boms/n.csv").forms.values() if "typed" in each.fields)
    fill(form, {"typed": "mca4j80-ftf-3m"}).submit()
    assert first.changes == ["Your matches are new."]
    page = buyer.post(f"results/{first.id}/again")
    assert json.loads(buyer.download("audit.json"))["verdict"] == "buildable"
    assert "from n.csv and your matches, at the supplier's prices" in said(page)
    assert "Earlier audits" in said(buyer.get("boms"))
    buyer.post(page.html.select_one("form[action$=export]")["action"], {"format": "links"})
    assert b"qm9700" in buyer.download(*buyer.last_run.outcome.files)


def test_a_scenarios_comments_are_kept(buyer):
    text = "# Agreed with facilities\nname: A\ncluster: {gpus: 64}\n"
    buyer.save(form_of(buyer.upload("scenarios", ("a.yaml", text))), {"cluster.gpus": "128"})
    assert buyer.get(f"options/{buyer.option('A').id}").click("a.yaml as it was uploaded").body.decode() == text


def test_the_user_picks_the_system_to_size_and_a_cancelled_run_starts_again(buyer, monkeypatch):
    monkeypatch.setattr(runs, "launch", lambda _: None)
    page = buyer.get("size")
    assert "HGX B200" in page.html.select_one("select[name=systems] + small").get_text()
    assert "Choose the system" in messages(buyer.post("size", {"systems": ["", "dgx-h100"]}), "error")[0]
    buyer.post("size", {"site_power": "1 MW", "systems": ["hgx-b200", "dgx-h100", "hgx-b200"]})
    buyer.press(buyer.post(f"results/{buyer.last_run.id}/cancel"), "Start it again")
    assert [run.request.arguments["systems"] for run in runs.runs_of(buyer.project)] == [["hgx-b200", "dgx-h100"]] * 2
    assert "Earlier sizes" in said(buyer.get("size"))


def test_downloads_name_their_option_and_a_refused_export_keeps_its_form(buyer):
    buyer.plan("Hall A/B")
    plan = buyer.last_run
    assert "Hall A-B 20" in buyer.get(f"results/{plan.id}/files/plan.xlsx").headers["Content-Disposition"]
    sent = buyer.get(f"results/{plan.id}/rfq.xlsx").headers["Content-Disposition"]
    assert f"rfq option {plan.option_code} 20" in sent and "Hall" not in sent
    page = buyer.post(f"results/{plan.id}/export", {"format": "labels", "phase": "3", "names": "node=n{number}"})
    (form,) = page.forms.values()
    assert (form["format"].value, form["names"].value) == ("labels", "node=n{number}")


def test_a_line_that_was_left_out_is_no_longer_open(buyer):
    buyer.upload("files/quotes", quote("North", number="OURS"))
    page = buyer.press(buyer.get("quotes/rfq.csv"), "Leave it out")
    assert "Left out" in said(page) and "unmatched" not in said(page).lower()


def test_a_match_in_one_file_leaves_another_length_of_its_number_in_another(buyer):
    *heading, short, long = TWO_LENGTHS.splitlines(keepends=True)
    buyer.upload("files/quotes", ("a.csv", "".join([*heading, short])), ("b.csv", "".join([*heading, long])))
    buyer.press(buyer.get("quotes/a.csv"), "(lc-os2-2m)")
    buyer.press(buyer.get("quotes/b.csv"), "(lc-os2-10m)")
    assert parts(buyer, "a.csv") + parts(buyer, "b.csv") == ["lc-os2-2m", "lc-os2-10m"]


def test_an_export_continues_a_sites_own_numbering(buyer):
    buyer.plan()
    buyer.post(f"results/{buyer.last_run.id}/export", {"format": "links", "names": "node=dgx{number+16:03}"})
    links = buyer.download(*buyer.last_run.outcome.files)
    assert b"dgx017" in links and b"dgx001" not in links
