"""Approval, what goes to a supplier, and the answers that take one click."""

import io
import json
import re
import zipfile

import pytest

from planner.key_names import title
from planner.workspace.purchase import Progress
from planner.workspace.runs import runs_of
from tests.buyer import SCENARIOS, SMALL, messages, said

EVERYWHERE = {"everywhere": "on"}
# Stock keeps Northwind to one switch, so both get an order.
NORTH = "Supplier,Part Number,Unit Price,Stock\nNorthwind,MQM9700-NS2F,21377,1\nNorthwind,MMA4Z00-NS-FLT,911,\n"
SOUTH = "Supplier,Part Number,Unit Price\nSouthgate,MQM9700-NS2F,23456\nSouthgate,MMA4Z00-NS-FLT,787\n"
WITH_FEES = """Supplier:,Northwind

Part Number,Description,Qty,Unit Price
MQM9700-NS2F,Switch,2,21377
TRN-1,Training,1,4000
CON-1,Consulting (optional),1,2500
"""


def step(buyer):
    return buyer.get().html.select_one("[aria-current=step]").get_text()


def saved_plan(buyer):
    return json.loads(buyer.download("plan.json"))


def plan_again(buyer):
    return buyer.post(f"options/{buyer.option('Small').id}/plan")


def quoted(buyer, name="Small"):
    buyer.upload("files/quotes", ("north.csv", NORTH), ("south.csv", SOUTH))
    return buyer.plan(name, **{"cluster.gpus": "128"})


def to_send(buyer, page):
    """The text of each download for a supplier, with its file name, by its label."""
    texts = {}
    for link in page.html.select("[aria-label='To send to a supplier'] a"):
        answer = buyer.get(link["href"])
        content = answer.body
        if content.startswith(b"PK"):
            archive = zipfile.ZipFile(io.BytesIO(content))
            assert "xl/workbook.xml" in archive.namelist()
            content = b" ".join(archive.read(name) for name in archive.namelist() if "theme" not in name)
        texts[link.get_text()] = answer.headers["Content-Disposition"] + content.decode(errors="replace")
    return texts


def has_figure(text, price):
    return bool(re.search(rf"(?<![\w.\"#])({price:.0f}|{price:,.0f})(?!\d)", text))


def test_an_approved_version_is_frozen_and_later_plans_are_changes_until_it_is_reopened(buyer):
    assert step(buyer) == "Requirements"
    buyer.press(quoted(buyer), "Approve")
    approved = buyer.last_run
    assert step(buyer) == "Orders"
    assert "is approved" in messages(buyer.post(f"results/{approved.id}/delete"), "error")[0]
    assert "Nothing has been changed" in said(buyer.post(f"options/{buyer.option('Small').id}/delete"))

    buyer.upload("files/quotes", ("north.csv", NORTH.replace("21377", "22000")))
    assert buyer.get(f"results/{approved.id}/inputs/quotes/north.csv").body.decode() == NORTH
    buyer.get(f"results/{approved.id}/inputs/../request.json", status=404)
    option = f"options/{buyer.option('Small').id}"
    assert "planned as a change" in said(buyer.get(f"{option}/edit"))
    assert f"--baseline results/{approved.id}/plan.json" in buyer.get(f"{option}/scenario").body.decode()
    page = plan_again(buyer)
    change = buyer.last_run
    assert change.outcome.capex == approved.outcome.capex
    assert saved_plan(buyer)["change"]
    assert buyer.press(page, "What changed").html.select_one(".report .decision")

    buyer.press(buyer.get(), "Reopen the decision")
    assert "stale" in messages(buyer.post(f"results/{change.id}/approve"), "error")[0]
    plan_again(buyer)
    assert not saved_plan(buyer).get("change")
    assert buyer.last_run.outcome.capex > approved.outcome.capex
    assert "Version 1: Small" in said(buyer.get())

    buyer.press(buyer.get(), "Put it back in force")
    buyer.post(f"results/{change.id}/approve")
    assert "Version 2: Small" in said(buyer.get())


def test_an_extension_keeps_the_hall_and_system_and_says_what_it_leaves_out(buyer, workspace):
    buyer.upload("files/halls", ("hall.xlsx", buyer.get("/templates/hall.xlsx").body))
    fields = {"site.floor": "halls/hall.xlsx", "limits.capex": "5M", "purchasing.freight": "3%", "cluster.gpus": "128"}
    buyer.press(buyer.plan(**fields), "Approve")
    assert "must be more" in messages(buyer.post("extension", {"gpus": "128"}), "error")[0]
    page = buyer.post("extension", {"gpus": "160"})
    assert title("limits.capex") in messages(page, "note")[0]
    (run,) = runs_of(next(project for project in workspace.projects() if project.id != buyer.project.id))
    scenario = json.loads(run.file("plan.json").read_bytes())["scenario"]
    assert (run.outcome.gpus, run.outcome.system) == (160, "dgx-h100")
    assert scenario["purchasing"]["freight"] == 0.03 and not scenario["limits"].get("capex")
    assert run.inputs_on("halls") == ["hall.xlsx"] and run.inputs_on("standing")


def test_a_result_opens_with_its_decision_page(buyer):
    parts = buyer.plan().html.select("main > .report > .decision, main > #downloads, main > .report > nav")
    assert [part.get("id") or part["class"][0] for part in parts[:2]] == ["decision", "downloads"]
    assert len(parts) == 3


def test_a_plan_from_before_the_approval_is_not_approved_over_it(buyer):
    buyer.plan("Other")
    other = buyer.last_run
    buyer.press(buyer.plan(), "Approve")
    assert "Reopen the decision" in messages(buyer.post(f"results/{other.id}/approve"), "error")[0]
    assert Progress(buyer.project, runs_of(buyer.project)).approved.request.title == "Small"


def test_no_file_for_a_supplier_has_a_competitors_price_or_an_estimate(buyer):
    page = quoted(buyer, "Secret ceiling")
    plan, option = buyer.last_run, buyer.option("Secret ceiling")
    estimates = {line["unit_price"] for line in saved_plan(buyer)["bom"] if not line["supplier"]}
    estimates = {price for price in estimates if price > 500}
    assert estimates
    files = to_send(buyer, page)
    files |= to_send(buyer, buyer.post(f"options/{option.id}/negotiate"))
    assert not to_send(buyer, buyer.post(f"options/{option.id}/negotiate", {"targets": "on"}))
    buyer.post(f"results/{plan.id}/approve")
    files |= to_send(buyer, orders := buyer.post(f"results/{plan.id}/orders"))
    assert "to-be-sourced.xlsx" in orders.html.select_one("[aria-label='For you']").get_text()
    offers = {"northwind": (21377, 911), "southgate": (23456, 787)}
    kinds = "feedback-{}.xlsx", "order-{}.xlsx", "order-{}.csv"
    assert set(files) == {"Request for quotation", *(kind.format(name) for kind in kinds for name in offers)}
    assert has_figure(files["order-northwind.xlsx"], 21377) and "version 1" in files["order-northwind.xlsx"]
    for label, text in files.items():
        assert "Secret" not in text, label
        assert not [price for price in estimates if has_figure(text, price)], label
        for supplier in (name for name in offers if name not in label):
            assert supplier not in text.lower(), label
            assert not [price for price in offers[supplier] if has_figure(text, price)], label


def test_an_audits_questions_are_a_download_of_their_own(buyer):
    quoted(buyer, "Secret ceiling")
    buyer.upload("files/boms", ("west.csv", "Part Number,Qty,Unit Price\nMQM9700-NS2F,1,30001\nMMA4Z00-NS,3,1001\n"))
    page = buyer.post("audit", {"chosen": "boms/west.csv", "option": buyer.option("Secret ceiling").id})
    text = to_send(buyer, page)["questions-west.xlsx"]
    questions = [finding["question"] for finding in json.loads(buyer.download("audit.json"))["findings"]]
    assert any(questions) and all(question in text for question in questions)
    assert not re.search(r"Secret|Northwind|Southgate|21,?377", text)
    assert set(re.findall(r"\s(\$[\d,.]+)", text)) <= {"$30,001.00", "$1,001.00"}


def test_a_doubted_price_is_confirmed(buyer):
    buyer.upload("files/quotes", ("north.csv", NORTH.replace("21377", "213")))
    buyer.plan()
    page = buyer.press(buyer.get("quotes/north.csv"), "The price is right")
    assert "The price is right" not in said(page)
    plan_again(buyer)
    assert [line["unit_price"] for line in saved_plan(buyer)["bom"] if line["id"] == "qm9700"] == [213]


@pytest.mark.parametrize(
    "table",
    ["Qty,Extended Price\nMQM9700-NS2F,2,426", "List Price,Discount %\nMQM9700-NS2F,2130,90"],
    ids=["amount", "discount"],
)
def test_a_doubted_price_is_confirmed_as_it_was_worked_out(buyer, table):
    buyer.upload("files/quotes", ("north.csv", f"Part Number,{table}\n"))
    buyer.save(buyer.form(), SMALL | {"name": "Small"})
    buyer.press(buyer.get("quotes/north.csv"), "The price is right")
    assert buyer.option("Small").values["purchasing"]["confirmed_prices"] == {"qm9700": "213.00"}


def test_a_fee_is_declined_and_an_optional_one_accepted(buyer):
    buyer.upload("files/quotes", ("north.csv", WITH_FEES))
    buyer.plan()
    capex = buyer.last_run.outcome.capex
    for button, difference in ("Accept", 2500), ("Decline", 2500 - 4000), ("Accept", 2500):
        buyer.press(buyer.get("quotes/north.csv"), button)
        plan_again(buyer)
        assert buyer.last_run.outcome.capex == pytest.approx(capex + difference)
    # The quote's own fee is back, so a revision of its amount would hold.
    assert list(buyer.option("Small").values["purchasing"]["suppliers"]["Northwind"]["fees"].values()) == ["2500.00"]


def test_a_quote_with_unclear_columns_waits_until_they_are_named(buyer):
    buyer.plan()
    text = "Vare,Pris A,Pris B\nMQM9700-NS2F,35000,29000\nMMA4Z00-NS,990,850\nMFP7E10-N020,150,120\n"
    page = buyer.upload("files/quotes", ("nord.csv", text), **EVERYWHERE)
    assert not buyer.project.files("quotes") and str(buyer.project.folder) not in page.text
    form = next(form for form in page.forms.values() if "column.0.2" in form.fields)
    form["column.0.2"] = "unit price"
    assert "not added yet" not in said(form.submit().follow())
    plan_again(buyer)
    assert [line["unit_price"] for line in saved_plan(buyer)["bom"] if line["id"] == "qm9700"] == [29000]


@pytest.mark.parametrize(
    "fields",
    [
        {"limits.capex": "1000"},
        {"limits.capex": "1000", "finance.currency": "EUR", "finance.exchange_rates": "{USD: 0.9}"},
        {"limits.network_power": "100 W"},
        {"limits.capex": "1000", "limits.network_power": "100 W"},
        {"cluster.gpus": "512", "limits.max_tiers": "1"},
    ],
    ids=["capex", "euros", "power", "both", "tiers"],
)
def test_the_setting_that_a_refusal_suggests_gives_a_plan(buyer, fields):
    page = buyer.plan(**fields)
    before = buyer.option("Small").values
    assert buyer.last_run.outcome.status == "infeasible"
    page = buyer.press(page, "Set ")
    assert buyer.last_run.outcome.status == "optimal"
    buyer.undo(page)
    assert buyer.option("Small").values == before


@pytest.mark.parametrize("quotes", [[], [SCENARIOS / "quotes" / "reseller-a.csv"]], ids=["built-in", "quoted"])
def test_an_adopted_alternative_costs_what_the_plan_said(buyer, quotes):
    if quotes:
        buyer.upload("files/quotes", *quotes)
    buyer.plan(**{"fabric.switches": [], "cluster.system": "hgx-h200"})
    plan = buyer.last_run
    assert len(plan.outcome.alternatives) > 1
    for number, alternative in enumerate(plan.outcome.alternatives):
        buyer.post(f"results/{plan.id}/alternatives/{number}")
        assert buyer.last_run.request.title == f"Small, {alternative.label}"
        assert buyer.last_run.outcome.tco == pytest.approx(alternative.tco, rel=1e-3), alternative
