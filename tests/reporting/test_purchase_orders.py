import csv
import json
import random
import zipfile
from collections import Counter
from functools import cache
from pathlib import Path

import openpyxl
import pytest

import planner
from planner.accounting.change_orders import orders_to_send
from planner.accounting.diff import diff_of
from planner.accounting.purchase_orders import to_be_sourced
from planner.inputs.quotes.offers import Charge, SupportTerm
from planner.inputs.scenario.file import changed
from planner.reporting.exports.orders import orders_export
from planner.reporting.output import write_files
from tests.spreadsheets import assert_stored_results_are_true, cells, named, needs_libreoffice, recalculated, values
from tests.support import OPTICAL, offer, scenario, solve
from tests.whole_orders import with_every_term

DATA = Path(__file__).parent.parent / "data"
SUPPLIERS = "Quillon", "Zarbeck", "Ouvrex"
QUOTE = """Supplier:,Quillon
{reference}
Valid until:,2040-03-01

Catalog ID,Part Number,Description,Qty,Unit Price,Currency,Lead Time (weeks),Warranty
qm9700,{number},Switch,2,25000.50,EUR,12,{words}
,,Freight,1,800,EUR,,
"""


def small(gpus=64, **keys):
    purchasing = {"order_date": "2040-01-02", "quoted_only": False} | keys.pop("purchasing", {})
    return scenario(gpus, switches=["qm9700"], media=OPTICAL, manager=False, purchasing=purchasing, **keys)


@cache
def random_plan(seed):
    """Three suppliers quote most parts, each in its own currency, at prices that no other figure is like."""
    rng, catalog = random.Random(seed), planner.load_catalog()
    parts = dict.fromkeys(line.id for line in solve(small()).lines if line.is_part and line.id in catalog.parts)
    currencies = {name: rng.choice(["USD", "EUR"]) for name in SUPPLIERS}
    offers = [
        offer(
            part,
            name,
            round(catalog.parts[part].price_usd * rng.uniform(0.6, 0.9) + 7, 3),
            currency=currencies[name],
            pack_size=rng.choice([1, 4]),
            freight=rng.choice([None, 0.013]),
            lead_time_weeks=rng.choice([None, 5]),
        )
        for part in parts
        for name in SUPPLIERS
        if part not in catalog.services and rng.random() < 0.8
    ]
    fee = Charge(
        supplier="Quillon", kind="service", description="Staging", amount=321.77, currency=currencies["Quillon"]
    )
    terms = {"Zarbeck": {"deposit": "30%", "order_discount": {"rate": "3%", "above": 10}}, "Ouvrex": {"duty": "2%"}}
    wanted = small(
        rng.choice([64, 72, 96]),
        name=" against ".join(SUPPLIERS),
        finance={"exchange_rates": {"EUR": 1.0837}},
        purchasing={"suppliers": terms, "freight": rng.choice([0, "1.5%"])},
    )
    return solve(wanted, offers=offers, charges=[fee])


def exported(plan, folder, **options):
    export = orders_export(plan, folder, **options)
    write_files(export.files)
    return export


def rows_of(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def everything_in(path):
    if path.suffix == ".csv":
        return path.read_text(encoding="utf-8")
    with zipfile.ZipFile(path) as archive:
        return " ".join(archive.read(name).decode() for name in archive.namelist())


def numbers_in(path):
    if path.suffix == ".csv":
        return {float(row["unit_price"]) for row in rows_of(path)}
    return {cell.value for cell in cells(values(path)).values() if isinstance(cell.value, int | float)}


def assert_reconciles(plan):
    orders = orders_to_send(plan)
    planned = [order for order in plan.orders if order.supplier]
    assert orders
    for order, own in zip(orders, planned, strict=True):
        assert sum(line.amount for line in order.lines) == pytest.approx(order.total, abs=1e-6)
        assert order.total * order.exchange_rate + order.allowance == pytest.approx(own.total, abs=0.016)
        assert all(abs(line.amount) < 0.1 for line in order.lines if line.category == "rounding")
    unquoted = sum(order.total for order in plan.orders if not order.supplier)
    assert sum(item.total for item in to_be_sourced(plan)) == pytest.approx(unquoted, abs=0.011)


@pytest.mark.parametrize("seed", range(5))
def test_orders_reconcile_and_hold_nothing_of_another_supplier_and_no_estimate(seed, tmp_path):
    plan = random_plan(seed)
    assert_reconciles(plan)
    exported(plan, tmp_path)
    orders = orders_to_send(plan)
    assert len(orders) > 1
    for order in orders:
        theirs = [offer.breaks[0].price for offer in plan.quotes.offers if offer.supplier != order.supplier]
        theirs += [line.unit_price for line in plan.lines if line.supplier != order.supplier and line.unit_price > 20]
        own = {offer.breaks[0].price for offer in plan.quotes.offers if offer.supplier == order.supplier}
        assert {line.unit_price for line in order.lines if line.category in ("switch", "transceiver", "cable")} <= own
        for ending in ("xlsx", "csv"):
            path = tmp_path / f"order-{order.supplier.lower()}.{ending}"
            text = everything_in(path).lower()
            assert [name for name in SUPPLIERS if name.lower() in text] == [order.supplier]
            assert "estimate" not in text
            assert not {price for price in theirs if price % 1} & numbers_in(path)
        assert [sheet.sheet_state for sheet in openpyxl.load_workbook(path.with_suffix(".xlsx"))] == ["visible"]


def test_an_order_has_every_term_and_equals_the_plans(tmp_path):
    plan = with_every_term()
    assert_reconciles(plan)
    exported(plan, tmp_path)
    for order in filter(lambda order: order.supplier, plan.orders):
        stem = f"order-{order.supplier.lower()}-phase-{order.phase}"
        book = values(tmp_path / f"{stem}.xlsx")
        assert named(book, "total").value == pytest.approx(order.total, abs=1e-6)
        assert sum(float(row["amount"]) for row in rows_of(tmp_path / f"{stem}.csv")) == pytest.approx(order.total)
        if order.deposit:
            assert named(book, "deposit").value == order.deposit
    north = rows_of(tmp_path / "order-north-phase-1.csv")
    assert {"switch", "support", "licence", "fee", "discount"} <= {row["category"] for row in north}
    assert north[0]["delivery_date"] == "2040-05-21"
    # South gave no lead time, and the catalog's is an estimate.
    assert {row["delivery_date"] + row["lead_time_weeks"] for row in rows_of(tmp_path / "order-south-phase-1.csv")} == {
        ""
    }
    # South's quote has ended by the second phase.
    assert not (tmp_path / "order-south-phase-2.csv").exists()
    assert "forecast" in {row["price_basis"] for row in rows_of(tmp_path / "to-be-sourced.csv")}


@needs_libreoffice
def test_the_formulas_of_an_order_give_its_stored_figures(tmp_path):
    exported(with_every_term(), tmp_path, phase=1)
    paths = [tmp_path / "order-north-phase-1.xlsx", tmp_path / "to-be-sourced.xlsx"]
    for path, fresh in zip(paths, recalculated(*paths), strict=True):
        assert_stored_results_are_true(path, fresh)


def test_the_buyers_allowance_for_freight_is_on_no_order():
    offers = [offer("qm9700", "Quillon", 20_000)]
    (guessed,) = orders_to_send(solve(small(purchasing={"freight": "2%"}), offers=offers))
    (agreed,) = orders_to_send(solve(small(purchasing={"suppliers": {"Quillon": {"freight": "2%"}}}), offers=offers))
    (switches,) = guessed.lines
    assert (guessed.total, guessed.allowance) == (switches.amount, switches.amount * 0.02)
    assert (agreed.total, agreed.allowance) == (pytest.approx(switches.amount * 1.02), 0)


def test_a_quote_in_two_currencies_is_ordered_in_the_plans():
    offers = [offer("qm9700", "Quillon", 20_000, currency="EUR"), offer("mma4z00-ns", "Quillon", 300)]
    (order,) = orders_to_send(solve(small(finance={"exchange_rates": {"EUR": 1.1}}), offers=offers))
    assert (order.currency, order.lines[0].unit_price) == ("USD", 22_000)
    assert "quoted in EUR are converted at 1.1 USD" in order.remarks[0]


def test_an_order_explains_a_unit_price_that_is_on_no_quote():
    offers = [offer("mma4z00-ns", "Quillon", {1: 300, 11: 200}, incremental=True)]
    (order,) = orders_to_send(solve(small(), offers=offers))
    assert order.total == 10 * 300 + (order.lines[0].quantity - 10) * 200
    assert "MMA4Z00-NS is the mean over the incremental price breaks" in order.remarks[0]


def plan_on_a_quote(cli, reference="Quote No:,Q-2040/17", number="QN-SW-1", words="3 years", supplier="Quillon"):
    text = QUOTE.format(reference=reference, number=number, words=words).replace("Quillon", supplier)
    Path("quote.csv").write_text(text, encoding="utf-8")
    wanted = small(prices=["quote.csv"], finance={"exchange_rates": {"EUR": 1.1}})
    Path("plan.json").write_text(solve(wanted).to_json(), encoding="utf-8")
    code, printed, errors = cli("export", "plan.json", "--format", "orders", "--out", "orders")
    assert code == 0, errors
    return printed, errors


@pytest.mark.parametrize(
    ("stated", "reference"),
    [
        ("Quote No:,Q-2040/17", "Q-2040/17"),
        ("Quotation # 88123", "88123"),
        ("Angebotsnummer: AN 2040-5", "AN 2040-5"),
        ("Quote notes:,valid for 2 sites", ""),
        ("RFQ reference:,R-1", ""),
    ],
)
def test_an_order_cites_the_quote_in_its_currency_and_numbers(cli, stated, reference):
    printed, _ = plan_on_a_quote(cli, stated)
    switch, freight = rows_of(Path("orders/order-quillon.csv"))
    assert (switch["quote_reference"], switch["part_number"], switch["currency"]) == (reference, "QN-SW-1", "EUR")
    assert (switch["unit_price"], freight["amount"], switch["quote_valid_until"]) == ("25000.5", "800", "2040-03-01")
    assert "which the plan counts as $" in printed


def test_users_text_stays_text_in_an_order(cli):
    plan_on_a_quote(cli, "Quote No:,=1+2", number="=SUM(A1)", words="{=2+2}", supplier="@../Q&<b>")
    written = cells(openpyxl.load_workbook("orders/order-q-b.xlsx")).values()
    assert {"=1+2", "=SUM(A1)", "@../Q&<b>"} <= {cell.value for cell in written if cell.data_type == "s"}
    row = rows_of(Path("orders/order-q-b.csv"))[0]
    assert (row["supplier"], row["part_number"], row["quote_reference"]) == ("'@../Q&<b>", "'=SUM(A1)", "'=1+2")


def test_the_order_of_a_supplier_that_lost_is_removed_unless_it_was_edited(cli):
    plan_on_a_quote(cli)
    Path("orders/order-quillon.xlsx").write_bytes(b"signed")
    _, errors = plan_on_a_quote(cli, supplier="Zarbeck")
    assert sorted(path.name for path in Path("orders").glob("order-q*")) == ["order-quillon.xlsx"]
    assert "not from this run: order-quillon.xlsx" in errors


@pytest.mark.parametrize("path", sorted(DATA.glob("*-1/**/plan.json")), ids=lambda path: path.parent.name)
def test_a_plan_of_an_earlier_release_gives_its_orders(cli, path):
    assert cli("export", path, "--format", "orders", "--out", "orders")[0] == 0
    amounts = [float(row["amount"]) for file in Path("orders").glob("*.csv") for row in rows_of(file)]
    plan = planner.load_plan(path)
    allowances = sum(order.allowance for order in orders_to_send(plan))
    assert sum(amounts) + allowances == pytest.approx(json.loads(path.read_bytes())["totals"]["capex"], abs=0.2)


def test_a_change_order_has_what_is_added_and_cancelled_and_leaves_the_orders_alone(cli):
    def exported_plan(name, gpus, price=20_000, euro=1.25, **keys):
        rows = f"Quillon,qm9700,{price},USD\nZarbeck,mma4z00-ns,700,EUR\n"
        Path("quotes.csv").write_text(f"Supplier,Catalog ID,Unit Price,Currency\n{rows}", encoding="utf-8")
        purchasing = {"cancellation": "25%", "freight": "2%"}
        finance = {"exchange_rates": {"EUR": euro}}
        plan = solve(small(gpus, purchasing=purchasing, finance=finance, prices=["quotes.csv"], **keys))
        Path(name).write_text(plan.to_json(), encoding="utf-8")
        assert cli("export", name, "--format", "orders", "--out", "orders")[0] == 0
        return plan, sum(line.ordered for line in plan.lines if line.id == "qm9700")

    def lines_of(name):
        return [(int(row["quantity"]), float(row["unit_price"])) for row in rows_of(Path(f"orders/{name}.csv"))]

    _, approved = exported_plan("approved.json", 256)
    grown, more = exported_plan("grown.json", 384, 21_000, 1.3, baseline="approved.json")
    assert grown.change == diff_of(planner.load_plan("approved.json"), grown)
    assert lines_of("change-order-quillon") == [(more - approved, 21_000)]
    assert [price for _, price in lines_of("change-order-zarbeck")] == [700]
    assert grown.change.capex.price == 0
    before = named(values("orders/order-zarbeck.xlsx"), "total").value
    after = values("orders/change-order-zarbeck.xlsx")
    assert named(after, "new_total").value == before + named(after, "total").value
    assert lines_of("order-quillon") == [(approved, 20_000)]
    new_total = named(values("orders/change-order-quillon.xlsx"), "new_total").value
    assert new_total == approved * 20_000 + (more - approved) * 21_000
    assert "zarbeck" not in everything_in(Path("orders/change-order-quillon.xlsx")).lower()

    _, fewer = exported_plan("shrunk.json", 128, euro=1.3, baseline="approved.json")
    assert lines_of("change-order-quillon") == [(fewer - approved, 20_000), (approved - fewer, 5_000)]
    assert (
        named(values("orders/change-order-quillon.xlsx"), "new_total").value
        == fewer * 20_000 + (approved - fewer) * 5_000
    )

    assert [price for _, price in lines_of("change-order-zarbeck")] == [700, 175]

    exported_plan("same.json", 256, baseline="approved.json")
    assert not list(Path("orders").glob("change-*"))


def requoted(plan, rng):
    """Its offers at other prices. Some gain a term of support, and some of the winners' are left out."""
    offers = []
    for each in plan.quotes.offers:
        breaks = (each.breaks[0]._replace(price=round(each.breaks[0].price * rng.uniform(0.8, 1.3), 2)),)
        support = rng.choice([None, SupportTerm(years=3, price=17.33)])
        offers.append(each.model_copy(update={"breaks": breaks, "support": support}))
    winners = {order.supplier for order in plan.orders}
    return [each for each in offers if each.supplier not in winners or rng.random() < 0.7]


@pytest.mark.parametrize("rate_moves", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_each_change_order_starts_from_what_was_signed(seed, rate_moves, tmp_path):
    rng, plan = random.Random(seed), random_plan(seed)
    totals, prices, units = {}, set(), Counter()
    for step, gpus in enumerate([128, 80, 104, 64, None]):
        for order in orders_to_send(plan):
            assert order.previous_total == totals.get(order.supplier)
            totals[order.supplier] = order.new_total
            assert sum(line.amount for line in order.lines) == pytest.approx(order.total, abs=1e-6)
            for line in order.lines:
                key = order.supplier, line.category, line.part_number, line.description
                assert line.category != "adjustment"
                assert line.category != "rounding" or abs(line.amount) < 0.05
                assert line.quantity > 0 or (key, line.unit_price) in prices
                assert line.previous_quantity in (None, units[key])
                prices.add((key, line.unit_price))
                units[key] += line.quantity
            (planned,) = (each.total for each in plan.orders if each.supplier == order.supplier)
            if not rate_moves:
                assert order.new_total * order.exchange_rate + order.allowance == pytest.approx(planned, abs=0.016)
            if order.currency == "USD" and not order.allowance:
                assert order.new_total == planned
        if gpus:
            (path := tmp_path / f"{step}.json").write_text(plan.to_json())
            keys = {"baseline": str(path), "cluster.gpus": gpus, "purchasing.cancellation": rng.choice([0, 0.25])}
            keys |= {"finance.exchange_rates": {"EUR": rng.uniform(1, 1.3)}} if rate_moves else {}
            plan = solve(changed(plan.scenario, keys), offers=requoted(random_plan(seed), rng))
