"""A plan on quotes: they never lose to a guess, and their conditions reach the award. The prices are made up."""

import datetime as dt
import json
from pathlib import Path

import openpyxl
import pytest

import planner
from planner.inputs.scenario.file import changed
from planner.results.plan import unquoted_hardware
from tests.support import offer, parts_of, scenario, solve

CATALOG = planner.load_catalog()
SMALL = "--gpus", "32", "--system", "dgx-h100", "--set", "fabric.switches=qm9700"


def dearer(plan, supplier, factor):
    goods = {line.id for line in parts_of(plan) if line.id not in CATALOG.services}
    return [offer(part, supplier, CATALOG.parts[part].price_usd * factor) for part in sorted(goods)]


def quoted_share(plan):
    hardware = [line for line in parts_of(plan) if line.id not in CATALOG.services]
    return sum(line.total_price for line in hardware if line.supplier) / sum(line.total_price for line in hardware)


def codes(plan):
    return {finding.code: finding.message for finding in plan.findings}


@pytest.mark.parametrize(
    "wanted",
    [
        scenario(1024, "hgx-b200"),
        scenario(256),
        scenario(576, "gb300-nvl72"),
        scenario(128, networks=["storage", "management"]),
    ],
    ids=lambda wanted: f"{wanted.cluster.gpus}-{wanted.cluster.system}",
)
def test_a_plans_own_parts_quoted_15_percent_dearer_win_all_the_hardware(wanted):
    offers = dearer(solve(wanted), "North", 1.15)
    plan = solve(wanted, offers=offers)
    assert (plan.status, quoted_share(plan), plan.scenario.purchasing.quoted_only) == ("optimal", 1, None)
    assert plan.totals == solve(changed(wanted, {"purchasing.quoted_only": True}), offers=offers).totals


def test_estimates_compete_on_request_or_where_the_quotes_fall_short():
    wanted = scenario(256, "hgx-b200")
    offers = dearer(solve(wanted), "North", 1.15)
    mixed = solve(changed(wanted, {"purchasing.quoted_only": False}), offers=offers)
    assert quoted_share(mixed) < 0.9
    assert "cannot supply" not in codes(mixed)["not-quoted"]
    for short in (
        solve(wanted, offers=offers[:2]),
        solve(changed(wanted, {"limits.capex": mixed.totals.capex + 1}), offers=offers),
    ):
        assert unquoted_hardware(short.lines)
        assert "The quotes alone cannot supply a design" in codes(short)["not-quoted"]


def asked_for(path):
    rows = openpyxl.load_workbook(path)["Lines"].iter_rows(values_only=True)
    return {row[1] for row in rows if isinstance(row[0], int)}


@pytest.mark.slow
def test_a_cheaper_design_on_estimates_is_a_rival_and_the_second_round_asks_for_just_its_parts(cli):
    wanted = scenario(256, "hgx-b200", technologies=["ethernet"])
    offers = dearer(solve(wanted), "North", 1.15)
    Path("north.csv").write_text(
        "Part,Price\n" + "".join(f"{each.part},{each.breaks[0].price:.2f}\n" for each in offers)
    )
    wanted = changed(wanted, {"prices": ["north.csv"]})
    plan, mixed = planner.plan(wanted), solve(changed(wanted, {"purchasing.quoted_only": False}))
    alternative, saving = plan.rivals[0], plan.totals.tco - mixed.totals.tco
    assert (alternative.label, plan.totals.tco - alternative.tco) == ("Worth a quote", pytest.approx(saving, rel=0.04))
    assert f"these {len(alternative.unquoted)} parts could save" in alternative.note
    assert all(each.tco for each in plan.rivals if each.label == "Vendor-supported optics")

    Path("plan.json").write_text(plan.to_json())
    assert "second round" in cli("export", "plan.json", "--format", "rfq", "--out", "second.xlsx")[1]
    assert asked_for("second.xlsx") == set(alternative.unquoted)
    assert asked_for("second.xlsx").isdisjoint(each.part for each in offers)
    cli("export", "plan.json", "--format", "rfq", "--whole", "--out", "whole.xlsx")
    assert asked_for("whole.xlsx") >= {line.id for line in plan.lines if line.supplier}


def test_the_reports_keep_the_number_the_conditions_and_every_row(cli):
    others = "".join(f"=ITEM-{number},,1,{number + 1},,\n" for number in range(30))
    Path("north.csv").write_text(
        "Part Number,Description,Qty,Unit Price,Exceptions,Freight %\n"
        f"MQM9700-NS2R,Switch,1,30000,No returns,2%\nMMA4Z00-NS,Module,1,7.50,,\n{others}Total,,,31000,,\n"
    )
    code, out, _ = cli("plan", *SMALL, "--prices", "north.csv", "--out", "out")
    plan = planner.load_plan("out/plan.json")
    switch = plan.lines[0]
    assert (code, switch.part_number, switch.conditions) == (0, "MQM9700-NS2R", "Exceptions: No returns.")
    assert "$7.50, and the built-in price is $879.00" in codes(plan)["price-held"]
    assert "a difference of $527.50" in codes(plan)["quote-total-differs"]
    assert "No returns" in codes(plan)["supplier-conditions"]
    page = Path("out/report.html").read_text()
    assert switch.lead_time_estimated and f"about {switch.lead_time_weeks:g} weeks" in " ".join(out.split())
    assert "(the catalog&#39;s estimate)" in page and "weeks, for qm9700 from north" not in page
    assert "Freight and duty" in page and "$600" in page
    book = openpyxl.load_workbook("out/plan.xlsx")
    rows = [row for row in book["Quotes"].iter_rows() if row[2].value in ("matched", "held", "unmatched", "total")]
    assert [row[2].value for row in rows] == ["held", *["unmatched"] * 30, "total", "matched"]
    assert (rows[1][3].value, rows[1][3].data_type) == ("=ITEM-29", "s")
    assert any("No returns" in str(cell) for row in book["Award"].values for cell in row)

    cli("plan", *SMALL, "--prices", "north.csv", "--set", "purchasing.confirmed_prices.mma4z00-ns=7.50", "--out", "out")
    assert "price-held" not in codes(planner.load_plan("out/plan.json"))


def test_a_typed_price_is_used_with_a_warning():
    plan = solve(scenario(32, switches=["qm9700"], finance={"unit_prices": {"qm9700": 31}}))
    assert plan.lines[0].unit_price == 31
    assert "$31.00" in codes(plan)["price-unusual"]


def test_an_order_date_that_has_passed_is_a_finding():
    today, wanted = dt.date.today(), scenario(32, switches=["qm9700"])
    offers = [offer("qm9700", "North", 30000, valid_until=str(today - dt.timedelta(1)))]
    past = solve(changed(wanted, {"purchasing.order_date": str(today - dt.timedelta(9))}), offers=offers)
    assert f"North on {today - dt.timedelta(1)}" in codes(past)["order-date-past"]
    assert "order-date-past" not in codes(solve(changed(wanted, {"purchasing.order_date": str(today)})))


def test_two_files_may_share_a_name(cli):
    for folder, price in (("east", 30000), ("west", 29000)):
        Path(folder).mkdir()
        Path(folder, "quote.csv").write_text(f"Part,Price\nqm9700,{price}\n")
    plan = json.loads(cli("plan", *SMALL, "--prices", "east/quote.csv", "--prices", "west/quote.csv", "--json")[1])
    assert [report["file"] for report in plan["quotes"]["reports"]] == ["east/quote.csv", "west/quote.csv"]
    assert plan["bom"][0]["supplier"] == "west/quote"


def test_an_exported_catalog_is_no_quote(cli):
    cli("catalog", "export", "--out", "catalog.xlsx")
    code, _, errors = cli("quotes", "catalog.xlsx")
    assert code == 2 and "--catalog" in errors


def test_the_quotes_command_shows_each_row_and_keeps_the_buyers_matches(cli):
    Path("a.csv").write_text(
        "Supplier: North\nPart;Description;Price\nqm9700;;€28000\n=OPT-1;400G QSFP112 DR4 module;€400\n"
    )
    code, out, _ = cli("quotes", "a.csv", "--matches", "mine.csv", "--out", "read.xlsx")
    assert code == 0 and "1 matched, 1 unmatched" in out and "28,000.00" in out
    assert openpyxl.load_workbook("read.xlsx").sheetnames == ["Quotes"]
    written = Path("mine.csv").read_text(encoding="utf-8-sig")
    assert "North,'=OPT-1,400G QSFP112 DR4 module,,,\"g400-q112-dr4" in written

    Path("mine.csv").write_text(
        written.replace("module,,", "module,g400-q112-dr4,").replace("Suggestions", "Suggestions,Mine")
    )
    Path("b.csv").write_text("Supplier: North\nPart,Price\n=OPT-1,390\nOPT-2,5\n")
    (report,) = json.loads(cli("quotes", "b.csv", "--matches", "mine.csv", "--json")[1])["reports"]
    assert [(line["fate"], line["part"]) for line in report["lines"]] == [
        ("matched", "g400-q112-dr4"),
        ("unmatched", ""),
    ]
    kept = Path("mine.csv").read_text(encoding="utf-8-sig").splitlines()
    assert len(kept) == 3 and kept[0].endswith("Mine") and "g400-q112-dr4,," in kept[1]
    plan = json.loads(cli("plan", *SMALL, "--prices", "b.csv", "--matches", "mine.csv", "--json")[1])
    assert plan["quotes"]["reports"][0]["matched"] == 1
