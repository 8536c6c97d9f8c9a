"""What the form shows is what is saved and solved."""

import io

import openpyxl
import pytest
import yaml

import planner
from planner.inputs.scenario.file import KEYS
from planner.web.form import Form
from planner.web.wording import in_words
from planner.workspace.options import flattened, options_of
from tests.buyer import SCENARIOS, SMALL, form_of, messages, said

EXAMPLES = sorted(SCENARIOS.glob("*.yaml"))


def faults(page):
    return {each.parent["id"].removesuffix("-about"): each.get_text() for each in page.html.select(".fault")}


def test_every_key_of_a_scenario_has_a_field(buyer):
    page = buyer.get("options/new")
    places = {each["id"] for each in page.html.select("[id]")}
    assert len(KEYS) > 100
    assert [key for key in KEYS if key not in places] == ["format", "site.positions"]


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
@pytest.mark.slow(but=["1024-own-hall", "1536-two-systems", "4096-two-sites"])
def test_a_file_fills_the_form_and_the_form_gives_the_file_again(path, buyer):
    """Also when read from the fields alone, without the values that the form was opened on."""
    buyer.upload("files/halls", SCENARIOS / "halls" / "hall-b.csv")
    form = form_of(buyer.upload("scenarios", path))
    (before,) = options_of(buyer.project)
    values, catalog = before.values, planner.load_catalog()
    assert not faults(buyer.save(form))
    assert options_of(buyer.project)[0].values == values

    sent = {}
    for name, text in form.submit_fields():
        sent.setdefault(name, []).append(text)
    before.save(Form(buyer.project, catalog, {}).read(sent).values)
    typed, filed = (
        each.model_dump(exclude={"site": {"floor"}}) for each in (before.scenario(catalog), planner.load_scenario(path))
    )
    assert typed == filed


def test_each_row_of_a_sheet_keeps_its_own_values(buyer):
    buyer.save(buyer.form(), {"cluster.gpus": "1024", "fabric.technologies": ["ethernet"]})
    buyer.upload(
        "scenarios",
        ("options.csv", "name,cluster.gpus,fabric.technologies\nInfiniBand,1024,infiniband\nLarge 2048,2048,\n"),
    )
    first, second = (buyer.option(name).scenario(planner.load_catalog()) for name in ("InfiniBand", "Large 2048"))
    assert (first.cluster.gpus, first.fabric.technologies) == (1024, ("infiniband",))
    assert second.cluster.gpus == 2048
    assert second.fabric.technologies != ("ethernet",)


def test_ticking_a_network_keeps_the_settings_of_the_others_and_unticking_says_what_goes(buyer):
    text = "name: A\ncluster: {gpus: 64}\nnetworks: {storage: {other_hosts: 12}}"
    buyer.save(form_of(buyer.upload("scenarios", ("a.yaml", text))), {"networks": ["storage", "front-end"]})
    assert buyer.option("A").values["networks"] == {"storage": {"other_hosts": "12"}, "front-end": {}}
    page = buyer.save(buyer.form("A"), {"networks": ["front-end"]})
    assert "Other hosts 12" in messages(page, "note")[0]


@pytest.mark.parametrize(
    ("fields", "key", "words"),
    [
        ({"cluster.gpus": "lots"}, "cluster.gpus", "lots"),
        ({"limits.network_power": "300 kg"}, "limits.network_power", "kg"),
        ({"finance.tax_rate": "120%"}, "finance.tax_rate", ""),
        ({"finance.exchange_rates": "EUR: many"}, "finance.exchange_rates", "many"),
        ({"finance.exchange_rates": "EUR 1.1"}, "finance.exchange_rates", "EUR 1.1"),
        ({"finance.currency": "EUR"}, "finance.exchange_rates", "1 USD"),
        ({"networks.storage.other_hosts": "-1"}, "networks.storage.other_hosts", ""),
        ({"site.rows": "2"}, "site.racks_per_row", "both"),
        ({"site.racks_per_row": "2"}, "site.rows", "both"),
        ({"site.rows": "2", "site.racks_per_row": "9", "site.network_racks": "R09-001"}, "site.network_racks", "R09"),
        ({"cluster.phases.0.year": "3", "cluster.phases.0.gpus": "64"}, "cluster.phases", "year 0"),
        ({"purchasing.suppliers.0.deposit": "10%"}, "purchasing.suppliers", "no name"),
        ({"purchasing.suppliers.0.name": "X", "purchasing.suppliers.0.deposit": "1%"}, "purchasing.suppliers", "'X'"),
        ({"cluster.phases.0.year": "0", "cluster.phases.0.gpus": "x"}, "cluster.phases", "x"),
    ],
)
def test_an_error_stands_beside_its_field_and_what_was_typed_is_kept(fields, key, words, buyer):
    page = buyer.save(buyer.form(), SMALL | {"networks": ["storage"], "time_limit": "77"} | fields, "plan", status="*")
    assert form_of(page)["time_limit"].value == "77"
    assert not messages(page, "good")
    assert words in faults(page)[key]
    assert {name: form_of(page)[name].value.rstrip(": ") for name in fields} == fields
    assert all(each.has_attr("open") for each in page.html.find(id=key).find_parents("details"))
    assert not list((buyer.project.folder / "results").glob("*"))


def test_a_key_that_the_planner_does_not_know_is_shown_until_it_is_cleared(buyer):
    page = buyer.upload("scenarios", ("a.yaml", "name: A\ncluster: {gpus: 64, colour: [red, blue]}"))
    assert "cluster.colour" in faults(buyer.save(form_of(page)))
    assert not faults(buyer.save(buyer.form("A"), {"cluster.colour": ""}))
    assert flattened(buyer.option("A").values) == {"name": "A", "cluster.gpus": "64"}


def test_a_scenario_says_which_catalog_and_which_quote_it_lacks(buyer):
    page = buyer.upload("scenarios", ("a.yaml", "cluster: {gpus: 64, system: our-own}\nprices: [../../secret/q.csv]"))
    assert "catalog of your own" in faults(page)["cluster.system"]
    assert "no file 'q.csv'" in faults(page)["prices"]
    assert form_of(page)["cluster.system"].value == "our-own"


def test_two_tabs_get_a_conflict_and_neither_loses(buyer):
    buyer.save(buyer.form(), SMALL | {"name": "A"})
    one, other = buyer.form("A"), buyer.form("A")
    buyer.save(one, {"cluster.gpus": "128"})
    conflict = buyer.save(other, {"cluster.gpus": "256"}, status=409)
    assert "GPU count 128 256" in said(conflict)
    assert buyer.option("A").values["cluster"]["gpus"] == "128"

    buyer.save(form_of(conflict), action="copy")
    assert {each.name: each.values["cluster"]["gpus"] for each in options_of(buyer.project)} == {
        "A": "128",
        "A (2)": "256",
    }
    buyer.save(buyer.form("A"), {"cluster.gpus": "512"})
    again = buyer.save(form_of(conflict), action="overwrite", status=409)
    buyer.save(form_of(again), action="overwrite")
    assert buyer.option("A").values["cluster"]["gpus"] == "256"


def test_an_option_that_was_deleted_meanwhile_is_saved_anew(buyer):
    buyer.save(buyer.form(), SMALL | {"name": "A"})
    form = buyer.form("A")
    buyer.post(f"options/{buyer.option('A').id}/delete")
    assert "had been deleted" in said(buyer.save(form, {"cluster.gpus": "128"}))
    assert yaml.safe_load(buyer.option("A").path.read_text())["cluster"]["gpus"] == "128"


def test_advice_links_to_its_setting_in_the_forms_words():
    link = '<a href="/edit?at=limits.switch_vendors#limits.switch_vendors">Choice of switch manufacturers</a>'
    told = in_words("Allow fewer (limits.switch_vendors), or see <plan.json>.", "/edit")
    assert told == f"Allow fewer ({link}), or see &lt;plan.json&gt;."
    assert (
        in_words("Confirm it (purchasing.confirmed_prices.qm9700: 9.00)")
        == "Confirm it (<i>Confirmed prices</i>, qm9700: 9.00)"
    )
    assert in_words("Such as cluster.gpus=64.") == "Such as cluster.gpus=64."


def test_a_suppliers_terms_are_set_and_kept(buyer):
    typed = {
        "purchasing.suppliers.0.name": "North, Inc.",
        "purchasing.suppliers.0.fees": "Rack, stack and test: 9,000.50\r\nSVC-1: 0",
        "purchasing.suppliers.0.order_discount": "rate: 4%\r\nabove: 2M",
        "purchasing.suppliers.0.deposit": "30%",
        "limits.suppliers": "2",
        "finance.prepaid_years": "3",
        "finance.borrowing_rate": "8%",
    }
    quote = 'Supplier:,"North, Inc."\n\nPart Number,Description,Qty,Unit Price\nMQM9700-NS2F,,2,25000\nSVC-1,Training,1,900\n'
    buyer.upload("files/quotes", ("north.csv", quote))
    hint = buyer.get("options/new").html.find(attrs={"name": "purchasing.suppliers.0.order_discount"})["placeholder"]
    assert hint == "rate: ...\nabove: ..."
    assert not faults(buyer.save(buyer.form(), SMALL | {"name": "Terms"} | typed))
    assert not faults(buyer.save(buyer.form("Terms"), {"purchasing.suppliers.0.deposit": "25%"}))
    saved = buyer.option("Terms").scenario(planner.load_catalog())
    north = saved.purchasing.suppliers["North, Inc."]
    assert north.fees == {"Rack, stack and test": 9000.5, "SVC-1": 0}
    assert (north.order_discount.rate, north.order_discount.above, north.deposit) == (0.04, 2e6, 0.25)
    assert (saved.limits.suppliers, saved.finance.prepaid_years, saved.finance.borrowing_rate) == (2, 3, 0.08)


def test_a_field_takes_the_example_in_its_own_help(buyer):
    typed = {
        "site.rows": "2",
        "site.racks_per_row": "20",
        "site.network_racks": "[R02-012, R02-013]",
        "finance.exchange_rates": "{EUR: 0.92}",
        "finance.staffing": "{ethernet: 250k}",
        "finance.unit_prices": "{qm9700: 24000}",
        "finance.price_factors": "{transceiver: 0.8}",
        "purchasing.owned": "{qm9700: 12}",
        "performance.efficiency": "{ethernet: 80%}",
    }
    assert not faults(buyer.save(buyer.form(), SMALL | {"name": "A"} | typed))
    saved = buyer.option("A").scenario(planner.load_catalog())
    assert (saved.site.network_racks, saved.purchasing.owned) == (("R02-012", "R02-013"), {"qm9700": 12})


def test_a_network_that_is_not_ticked_is_not_bought(buyer):
    page = buyer.save(buyer.form(), SMALL | {"name": "A", "networks.storage.other_hosts": "4"})
    assert "networks" not in buyer.option("A").values
    assert "is off" in messages(page, "note")[0]


def test_errors_of_two_networks_say_whose_they_are(buyer):
    typed = {"networks": ["storage", "front-end"], "networks.storage.speed": "x", "networks.front-end.speed": "y"}
    assert "of the storage network" in messages(buyer.save(buyer.form(), SMALL | typed), "error")[0]


def test_a_name_follows_its_gpu_count_and_a_new_name_leaves_the_plan_fresh(buyer):
    buyer.plan("64 GPUs")
    buyer.save(buyer.form("64 GPUs"), {"name": "Hall B, 64 GPUs"})
    assert buyer.last_run.changes == []
    buyer.save(buyer.form("Hall B, 64 GPUs"), {"cluster.gpus": "1024"})
    assert [each.name for each in options_of(buyer.project)] == ["Hall B, 1,024 GPUs"]


def test_a_name_that_a_workbook_holds_as_a_number_stays_as_typed(buyer):
    book = openpyxl.Workbook()
    book.active.append(["name", "cluster.gpus"])
    book.active.append([2027, 64])
    book.save(content := io.BytesIO())
    buyer.upload("scenarios", ("years.xlsx", content.getvalue()))
    assert [each.name for each in options_of(buyer.project)] == ["2027"]


def test_an_error_in_a_row_names_the_row(buyer):
    page = buyer.upload("scenarios", ("a.yaml", "cluster: {phases: [{year: 0, gpus: 64}, {year: x, gpus: 128}]}"))
    assert faults(page)["cluster.phases"].startswith("year: in row 2, 'x'")
