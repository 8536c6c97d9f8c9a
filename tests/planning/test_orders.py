"""Capex is what suppliers will invoice: orders with their support, fees, discounts and dates. The prices are made up."""

import datetime as dt
import json
from pathlib import Path

import pandas as pd
import pytest

import planner
from planner.errors import InputError
from planner.inputs.scenario.file import changed
from tests.spreadsheets import under, values
from tests.support import edited, offer, scenario, solve

SWITCHES = "--gpus", 256, "--set", "fabric.switches=qm9790"
RESELLER = """Supplier,Part Number,Description,Qty,Net Unit Price
North,MQM9790-NS2F,InfiniBand switch,12,31000.10
North,SVC-1,"Racking, cabling and acceptance tests, fixed fee",1,80000
North,SUP-36,Switch support for 3 years,12,6500
"""
NIC = "cx7-400-osfp"


def planned(cli, quote, *settings, size=SWITCHES):
    Path("quote.csv").write_text(quote)
    flags = (word for setting in settings for word in ("--set", setting))
    code, printed, errors = cli("plan", *size, "--prices", "quote.csv", *flags, "--json", "--out", "out")
    assert code in (0, 3), errors
    return planner.load_plan("out/plan.json") if code == 0 else json.loads(printed)


def totals_by_order(plan):
    assert sum(order.total for order in plan.orders) == pytest.approx(plan.totals.capex, abs=0.001)
    return {(order.supplier, order.phase): order.total for order in plan.orders}


def findings(plan):
    return {finding.code: finding.message for finding in plan.findings}


def lines_of(plan, category):
    return [line for line in plan.lines if line.category == category]


def test_a_supplier_that_wins_all_it_quoted_gets_an_order_equal_to_its_quote(cli):
    plan = planned(cli, RESELLER)
    assert totals_by_order(plan)["North", 1] == 12 * 31000.10 + 80_000 + 12 * 6500
    assert [each.is_as_quoted for each in plan.reconciliations] == [True]
    assert not {"services-left-out", "order-differs"} & findings(plan).keys()
    assert plan.totals.quoted_share == pytest.approx(530_001.20 / plan.totals.capex)
    # The fee takes the place of the estimates for racking and cabling.
    assert {line.id for line in lines_of(plan, "installation") if line.total_price} == {"line-item"}
    assert not any(line.surplus for line in plan.lines)
    assert under(values("out/plan.xlsx")["Award"], "Total", "North").value == pytest.approx(530_001.20)
    assert pd.read_csv("out/bom.csv")["total_price"].sum() == pytest.approx(plan.totals.capex)


@pytest.mark.parametrize("name", ["SVC-1", "acceptance tests", "installation"])
def test_a_declined_fee_is_named_and_the_estimate_returns(cli, name):
    plan = planned(cli, RESELLER, f"purchasing.suppliers={{north: {{fees: {{{name}: 0}}}}}}")
    assert totals_by_order(plan)["North", 1] == 450_001.20
    assert "$80,000" in findings(plan)["services-left-out"]
    assert all(line.total_price for line in lines_of(plan, "installation"))


def test_declining_a_fee_that_no_quote_has_is_an_error(cli):
    with pytest.raises(
        AssertionError, match="'Training' is declined, but no quote from North has it; its fees are 'SVC-1'"
    ):
        planned(cli, RESELLER, "purchasing.suppliers={North: {fees: {Training: 0}}}")


def test_an_optional_fee_is_bought_only_when_it_is_accepted(cli):
    quote = RESELLER + "North,TRN-2,Optional: operator training,1,5000\n"
    assert totals_by_order(planned(cli, quote))["North", 1] == 530_001.20
    accepted = planned(cli, quote, "purchasing.suppliers={North: {fees: {TRN-2: 5000}}}")
    assert totals_by_order(accepted)["North", 1] == 535_001.20
    assert accepted.reconciliations[0].is_as_quoted


def test_freight_and_a_discount_on_the_quote_reach_the_order(cli):
    quote = """Supplier:,North
Part Number,Description,Qty,Net Unit Price,Amount
MQM9790-NS2F,InfiniBand switch,12,31000,372000
,Freight,,,2500
,Discount,,,-14500
,Total,,,360000
"""
    plan = planned(cli, quote, "purchasing.freight=3%")
    assert totals_by_order(plan)["North", 1] == 360_000
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert all(amount in page for amount in ("$360,000.00", "-$14,500.00"))
    assert "$-" not in page
    assert plan.reconciliations[0].is_as_quoted


@pytest.mark.parametrize(
    ("rest", "total"),
    [
        ("900\n,Total discount,,,-14500\n,Total,,,358400\n", 358_400),
        # The total shows that the prices hold this discount already.
        ("\n,Discount,,,14500\n,Total,,,372000\n", 372_000),
    ],
)
def test_the_order_and_the_quoted_sum_are_the_stated_total(cli, rest, total):
    quote = "Supplier:,North\nPart Number,Description,Qty,Net Unit Price,Amount,Freight\nMQM9790-NS2F,Switch,12,31000,372000,"
    (reconciled,) = planned(cli, quote + rest).reconciliations
    assert (reconciled.quoted, reconciled.ordered, reconciled.is_as_quoted) == (total, total, True)


def test_a_partial_award_is_reconciled_line_by_line(cli):
    quote = RESELLER + f"North,{NIC},Adapter,262,1700\nNorth,KX-77,Widget,3,400\nSouth,{NIC},Adapter,262,1500\n"
    plan = planned(cli, quote)
    north = next(each for each in plan.reconciliations if each.supplier == "North")
    assert {item.outcome: item.quoted for item in north.items if item.outcome != "as quoted"} == {
        "awarded to others": 262 * 1700,
        "not read": 1200,
    }
    assert north.ordered == totals_by_order(plan)["North", 1] == pytest.approx(north.quoted - 262 * 1700 - 1200)
    assert "Widget ($1,200, not read)" in findings(plan)["services-left-out"]


def test_an_installers_quote_replaces_the_estimate_though_it_costs_more(cli):
    quote = "Supplier,Description,Qty,Net Unit Price\nFitters,Rack and cabling installation,1,200000\n"
    plan = planned(cli, quote)
    assert totals_by_order(plan)["Fitters", 1] == 200_000
    assert "quote-unused" not in findings(plan)


@pytest.mark.parametrize("years", [2, 5])
def test_quoted_support_replaces_the_rate_for_its_term(cli, years):
    header = "Supplier,Part Number,Net Unit Price,Support Term and Fee\n"
    bare = planned(cli, header + "North,MQM9790-NS2F,30000,\n", "finance.discount_rate=0")
    plan = planned(
        cli, header + f'North,MQM9790-NS2F,30000,"mandatory, {years} years, 2000 a year"\n', "finance.discount_rate=0"
    )
    (switch,), (term, *later) = lines_of(plan, "switch"), lines_of(plan, "support")
    assert (switch.unit_price, term.supplier, term.total_price) == (30_000, "North", 12 * 2000 * years)
    assert plan.totals.tco - bare.totals.tco == pytest.approx(12 * years * (2000 - 3000), abs=0.01)
    assert [line.ordered * line.yearly_price for line in later] == ([36_000] if years < 5 else [])
    assert plan.totals.yearly.support == (36_000 if years < 5 else 0)


def test_a_quoted_subscription_is_invoiced_for_its_term(cli):
    quote = "Supplier,Catalog ID,Description,Qty,Net Unit Price\nNorth,ufm-licence,3-year subscription,248,137.65\n"
    plan = planned(cli, quote, size=("--gpus", 248, *SWITCHES[2:], "--set", "fabric.manager=appliance"))
    assert totals_by_order(plan)["North", 1] == 34_137.20
    assert plan.reconciliations[0].is_as_quoted


def test_prepaid_years_move_support_and_subscriptions_into_capex():
    wanted = scenario(248, switches=["qm9700"], manager="appliance", finance={"discount_rate": 0})
    yearly, prepaid = solve(wanted), solve(changed(wanted, {"finance.prepaid_years": 3}))
    each_year = yearly.totals.yearly.support + yearly.totals.yearly.licences
    assert sum(line.ordered * line.yearly_price for line in yearly.lines) == pytest.approx(each_year)
    assert prepaid.totals.capex == pytest.approx(yearly.totals.capex + 3 * each_year, abs=0.01)
    assert prepaid.totals.tco == pytest.approx(yearly.totals.tco, abs=0.01)
    tight = {"finance.prepaid_years": 3, "limits.capex": yearly.totals.capex + 1}
    assert solve(changed(wanted, tight)).status == "infeasible"


@pytest.fixture(scope="module")
def catalog():
    """A node with one NIC and no other to choose, so that the GPUs set how many are needed."""
    return edited(**{"hgx-h100": {"nics": [NIC], "gpus_per_node": 1, "nics_per_node": 1}})


def buy(catalog, offers, suppliers=None, needed=100, **sections):
    purchasing = {"suppliers": suppliers or {}} | sections.pop("purchasing", {})
    keys = {"switches": ["sn5600"], "finance": {"spares": {"nic": 0}}, "purchasing": purchasing}
    return solve(scenario(needed, "hgx-h100", **keys, **sections), catalog, offers=offers)


@pytest.mark.parametrize(("fee", "winner"), [(1999, {("A", 1): 81_999}), (2001, {("B", 1): 82_000})])
def test_a_fee_is_weighed_against_the_prices(catalog, fee, winner):
    plan = buy(catalog, [offer(NIC, "A", 800), offer(NIC, "B", 820)], {"A": {"fees": {"Delivery": fee}}})
    assert {key: total for key, total in totals_by_order(plan).items() if key[0]} == winner


@pytest.mark.parametrize(("above", "order"), [(82_000, ("B", 100)), (82_500, ("B", 101)), (90_000, ("A", 100))])
def test_a_discount_is_earned_from_its_threshold_even_by_a_unit_more(catalog, above, order):
    terms = {"B": {"order_discount": {"rate": "4%", "above": above}}}
    plan = buy(catalog, [offer(NIC, "A", 800), offer(NIC, "B", 820)], terms)
    assert [(line.supplier, line.ordered) for line in lines_of(plan, "nic")] == [order]
    saving = [-0.04 * 820 * order[1]] if order[0] == "B" else []
    assert [line.total_price for line in lines_of(plan, "discount")] == pytest.approx(saving)


def test_a_limit_on_suppliers_brings_the_order_together(catalog):
    offers = [offer(NIC, "A", 800), offer(NIC, "B", 820), offer("sn5600", "B", 50_000)]
    assert {order.supplier for order in buy(catalog, offers).orders} == {"A", "B", ""}
    assert {order.supplier for order in buy(catalog, offers, limits={"suppliers": 1}).orders} == {"B", ""}
    assert buy(catalog, [offers[0], offers[2]], limits={"suppliers": 1}).reasons == (
        "The limit on the number of suppliers (limits.suppliers) is 1, but the least that works is 2.",
    )


def test_fabrics_share_the_packs_of_one_order():
    storage = {"switches": ["qm9700"], "technologies": ["infiniband"]}
    wanted = scenario(64, switches=["qm9700"], manager=False, networks={"storage": storage})
    plan = solve(wanted, offers=[offer("qm9700", "A", 30_000, pack_size=4)])
    assert [(line.fabric, line.installed) for line in lines_of(plan, "switch")] == [("Back end", 1), ("Storage", 2)]
    assert totals_by_order(plan)["A", 1] == 4 * 30_000


def test_a_fee_is_paid_once_with_the_first_order(catalog):
    phases = {"phases": [{"gpus": 40, "year": 0}, {"gpus": 100, "year": 1}]}
    totals = totals_by_order(buy(catalog, [offer(NIC, "A", 800)], {"A": {"fees": {"Setup": 900}}}, cluster=phases))
    assert (totals["A", 1], totals["A", 2]) == (40 * 800 + 900, 60 * 800)


LEAD_TIMES = """Supplier,Part Number,Net Unit Price,Lead Time (Weeks)
Slow,MQM9790-NS2F,30000,28
Quick,MQM9790-NS2F,30050,18
"""


def test_the_offer_in_time_wins_and_the_late_one_is_an_alternative(cli):
    plan = planned(cli, LEAD_TIMES, "purchasing={order_date: 2040-01-02, need_by: 2040-05-07}")
    (order,) = (order for order in plan.orders if order.supplier)
    (late,) = (alternative for alternative in plan.rivals if alternative.kind == "late")
    assert (order.supplier, order.delivery_date) == ("Quick", dt.date(2040, 5, 7))
    assert plan.totals.capex - late.capex == pytest.approx(12 * 50)
    assert "from Slow arrives on 2040-07-16" in late.note


def test_where_nothing_is_in_time_the_earliest_date_is_given(cli):
    refusal = planned(cli, LEAD_TIMES, "purchasing={order_date: 2040-01-02, need_by: 2040-05-06}")
    assert refusal["status"] == "infeasible"
    assert "the earliest date that works is 2040-05-07" in refusal["reasons"][0]


def test_a_date_before_the_order_is_an_error():
    with pytest.raises(InputError, match="need_by: 2040-01-01 is before the order date"):
        solve(scenario(8, purchasing={"order_date": "2040-01-02", "need_by": "2040-01-01"}))


@pytest.mark.parametrize(("ends", "later"), [("2041-01-01", ""), ("2041-01-02", "A")])
def test_a_quote_prices_only_phases_that_are_ordered_before_it_ends(catalog, ends, later):
    phases = {"phases": [{"gpus": 40, "year": 0}, {"gpus": 100, "year": 1}]}
    offers = [offer(NIC, "A", 800, valid_until=ends)]
    plan = buy(catalog, offers, cluster=phases, purchasing={"order_date": "2040-01-02"})
    evidence = "quoted" if later else "forecast"
    assert [(line.supplier, line.price_evidence, line.unit_price) for line in lines_of(plan, "nic")] == [
        ("A", "quoted", 800),
        (later, evidence, 800),
    ]
    assert plan.totals.quoted_share * plan.totals.capex == pytest.approx(800 * (100 if later else 40))
    assert (("A", 2) in totals_by_order(plan), "price-forecast" in findings(plan)) == (bool(later), not later)


def test_the_headline_and_every_file_say_what_is_quoted_and_whose_part_it_is(cli):
    Path("quote.csv").write_text(RESELLER)
    printed = cli("plan", *SWITCHES, "--prices", "quote.csv", "--out", "out")[1]
    plan, bom = planner.load_plan("out/plan.json"), pd.read_csv("out/bom.csv").set_index("id")
    assert f"{plan.totals.quoted_share:.0%} of it is quoted" in " ".join(printed.split())
    assert "with an estimated $" in printed
    assert cli("export", "out/plan.json", "--format", "rfq", "--whole", "--out", "rfq.xlsx")[0] == 0
    asked = [
        under(values("rfq.xlsx")["Lines"], heading, "mma4z00-ns", "B").value for heading in ("Maker", "Part Number")
    ]
    assert asked == list(bom.loc["mma4z00-ns", ["vendor", "part_number"]]) == ["Third party", "MMA4Z00-NS compatible"]


def test_a_service_for_each_line_that_no_allowed_supplier_sells_is_a_reason_and_no_crash():
    offers = [offer("qm9790", "A", 20_000), offer("line-item", "B", 10)]
    plan = solve(scenario(64, switches=["qm9790"], purchasing={"award_to": ["A"]}), offers=offers)
    assert plan.status == "infeasible"
    assert "line-item" in plan.not_offered["qm9790"]
