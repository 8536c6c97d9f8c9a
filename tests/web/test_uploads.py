"""No upload takes the place of another, or gives way to one, without a word."""

import pytest

from planner.workspace import storage
from planner.workspace.matches import matches_of
from planner.workspace.options import options_of
from tests.buyer import SMALL, fill, form_of, messages, said


def unnamed(price, name="acme.csv"):
    return name, f"Part Number,Qty,Unit Price\nZZ-1,2,{price}\n"


def match(buyer, quoted="ZZ-1", **fields):
    return buyer.post("matches", {"supplier": "acme", "quoted": quoted} | fields)


def price(buyer, part="qm9700"):
    return buyer.project.catalog().switches[part].price_usd


def priced(name, amount, part="qm9700"):
    return name, f"id,price_usd\n{part},{amount}\n"


def edit(buyer, part, **cells):
    fill(form_of(buyer.get(f"catalog/switches/{part}")), cells).submit(status=303)


def test_a_revision_that_names_no_supplier_keeps_its_matches(buyer):
    buyer.upload("files/quotes", unnamed(9000))
    match(buyer, part="qm9700")
    assert "neither names its supplier" in messages(buyer.upload("files/quotes", unnamed(8000)), "error")[0]
    buyer.upload("files/quotes", unnamed(8000, "acme rev 2.csv"), replaces="acme.csv")
    assert all(text in said(buyer.get("quotes/acme.csv")) for text in ("$8,000.00 each", "Matched: qm9700"))


@pytest.mark.parametrize(("replaces", "warning"), [("", "both are kept"), ("q.csv", "do not hold for it")])
def test_a_supplier_of_another_name_is_pointed_out(replaces, warning, buyer):
    for supplier, fields in (("Acme", {}), ("Acme Ltd", {"replaces": replaces})):
        page = buyer.upload(
            "files/quotes", ("q.csv", f"Supplier,Part Number,Unit Price\n{supplier},MQM9700-NS2F,9\n"), **fields
        )
    assert warning in messages(page, "warning")[0]


def test_bills_of_one_name_or_of_long_names_are_all_kept_and_a_broken_one_is_not(buyer):
    names = [
        f"Request for quotation 2026 GPU cluster {maker} network bill of materials, final.csv"
        for maker in ("Dell", "HPE", "HPE")
    ]
    page = buyer.upload("files/boms", *map(unnamed, range(1, 4), names), ("cut.pdf", "%PDF-1.7"))
    assert len(buyer.project.files("boms")) == 3
    assert messages(page, "error")[0].startswith("cut.pdf")
    assert storage.file_name(storage.file_name(names[0])) == storage.file_name(names[0])


def test_the_catalog_that_came_last_wins(buyer):
    buyer.upload("files/catalogs", priced("March.csv", 1))
    assert "wins over March.csv" in said(buyer.upload("files/catalogs", priced("April.csv", 2)))
    assert price(buyer) == 2
    edit(buyer, "qm9700", price_usd="3")
    assert price(buyer) == 3
    buyer.upload("files/catalogs", priced("May.csv", 4))
    assert price(buyer) == 4
    edit(buyer, "qm9700", price_usd="5")
    assert "gives way to" in said(buyer.upload("files/catalogs", priced("May.csv", 6)))
    assert price(buyer) == 5


def test_a_part_of_ones_own_catalog_is_edited_and_its_matches_can_be_forgotten_without_it(buyer):
    edit(buyer, "qm9700", id="ours", part_number="OURS", aliases="")
    (made,) = buyer.project.files("catalogs")
    content = (buyer.project.folder / made).read_bytes()
    buyer.post(f"files/{made}/delete")
    buyer.upload("files/catalogs", ("switches.xlsx", content))
    edit(buyer, "ours", price_usd="7")
    assert price(buyer, "ours") == 7
    for quoted in ("ZZ-1", "ZZ-2"):
        match(buyer, quoted, part="ours")
    for name in buyer.project.files("catalogs"):
        buyer.post(f"files/{name}/delete", {"confirmed": "yes"})
    match(buyer, forget="1")
    assert [row.quoted_as for row in matches_of(buyer.project)] == ["ZZ-2"]


def test_a_wrong_match_is_corrected(buyer):
    buyer.upload("files/quotes", ("acme.csv", "Part Number,Unit Price\nMQM9700-NS2F,25000\n"))
    form = next(each for each in buyer.get("quotes/acme.csv").forms.values() if "typed" in each.fields)
    assert "Matched: qm9790" in said(fill(form, {"typed": "qm9790"}).submit().follow())


@pytest.mark.parametrize("order", [1, -1])
def test_a_scenario_may_name_its_own_file_of_matches(order, buyer):
    steps = [
        ("files/quotes", unnamed(9000), ("mine.csv", "Supplier,Quoted As,Catalog ID\nacme,ZZ-1,qm9700\n")),
        ("scenarios", ("a.yaml", "name: A\ncluster: {gpus: 64}\nprices: [acme.csv, mine.csv]")),
    ]
    for step in steps[::order]:
        buyer.upload(*step)
    assert (buyer.option("A").files, buyer.option("A").problems()) == (["quotes/acme.csv", "matches.csv"], [])


def test_a_good_scenario_beside_a_bad_one_is_added_and_both_are_told(buyer):
    page = buyer.upload("scenarios", ("bad.yaml", "a: ["), ("good.yaml", "cluster: {gpus: 64}"))
    assert (len(options_of(buyer.project)), len(messages(page, "error")), len(messages(page, "good"))) == (1, 1, 1)


def test_the_first_quote_may_arrive_while_a_form_is_open(buyer):
    buyer.save(buyer.form(), SMALL | {"name": "A"})
    editing, new = buyer.form("A"), buyer.form()
    buyer.upload("files/quotes", unnamed(9000), everywhere="on")
    assert "quotes/acme.csv" in said(buyer.save(editing, {"cluster.gpus": "128"}, status=409))
    assert "does not use acme.csv" in said(buyer.save(new, SMALL, "plan"))


def test_a_floor_sheet_says_what_it_takes_the_place_of(buyer):
    buyer.save(buyer.form(), SMALL | {"name": "A", "site.rows": "2", "site.racks_per_row": "20"})
    buyer.upload("files/halls", ("ours.xlsx", buyer.get("/templates/hall.xlsx").body))
    page = buyer.post("halls/use", {"chosen": "halls/ours.xlsx", "option": buyer.option("A").id})
    assert "Racks per row, which was 20" in messages(page, "note")[1]
    assert not buyer.option("A").problems()


def test_matches_that_cannot_be_read_are_not_written_over(buyer):
    (path := buyer.project.folder / "matches.csv").write_text(text := "Supplier,Theirs,Ours\nacme,ZZ-9,qm9700\n")
    assert "lost its heading" in messages(match(buyer, part="qm9700"), "error")[0]
    assert path.read_text() == text
