"""Support, fees, freight, options and discounts on a quote. The figures are made up."""

import datetime as dt
import json

import openpyxl
import pytest
from typer.testing import CliRunner

import planner
from planner.auditing.bom import read_boms
from planner.cli.main import app
from planner.errors import InputError
from planner.inputs.quotes.lines import Buyer
from planner.inputs.quotes.reader import read_quotes
from planner.inputs.scenario.schema import Finance, Scenario

HEADER = "Part Number,Description,Qty,Unit Price,Amount\n"
SWITCHES = "MQM9790-NS2F,InfiniBand switch,10,25000,250000\n"
MANAGED = "MQM9700-NS2F,Managed switch,2,28000,56000\n"
CABLES = "MFP7E10-N010,Fibre,100,100,10000\n"
SERVERS = "SRV-8,GPU server,10,200000,2000000\n"
QUOTE = HEADER + SWITCHES
CABLE_PLANT = {"dac", "acc", "aec", "aoc", "multimode", "single-mode", "twisted-pair", "trunk", "panel", "shuffle"}


def fates(quotes):
    return [line.fate for line in quotes.reports[0].lines]


def charges(quotes):
    return [(charge.kind, charge.amount) for charge in quotes.charges]


def terms(quotes):
    return {offer.part: (offer.support.years, offer.support.price) for offer in quotes.offers if offer.support}


def differences(quotes):
    return [total.difference for total in quotes.reports[0].totals]


@pytest.mark.parametrize(
    ("cell", "term", "note"),
    [
        ("mandatory, 4 years, 2000 a year", (4, 8000), "bought with each unit"),
        ("mandatory, 2000 a year", (5, 10000), "all of finance.years"),
        ("mandatory, 2000", (1, 2000), "assumed to cover one year"),
        ("3 years included", (3, 0), "included in the price"),
        ("36 months 24x7 at no extra cost", (3, 0), "included in the price"),
        ("1 year included, then 900 a year", (1, 0), "included in the price"),
        ("3 years warranty included", None, ""),
        ("3 years, not included", None, ""),
        ("3 years, 2400, spares included", None, ""),
    ],
)
def test_support_in_a_cell_stays_out_of_the_price(quoted, cell, term, note):
    quotes = quoted(f'Part Number,Unit Price,Support\nMQM9790-NS2F,25000,"{cell}"\n')
    assert quotes.offers[0].breaks[0].price == 25000
    assert terms(quotes).get("qm9790") == term
    assert note in " ".join(quotes.reports[0].notes)


@pytest.mark.parametrize(
    ("words", "term"), [("Switch incl. 3 years support", (3, 0)), ("Switch with 3 years warranty", None)]
)
def test_a_description_may_include_support(quoted, words, term):
    assert terms(quoted(f"{HEADER}MQM9790-NS2F,{words},10,25000,250000\n")).get("qm9790") == term


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (SWITCHES + CABLES + "S-1,Three years of switch support,10,6000,60000", {"qm9790": (3, 6000)}),
        (SWITCHES + MANAGED + "S-1,Support for MQM9790-NS2F 24 months,10,6000,60000", {"qm9790": (2, 6000)}),
        (SWITCHES + MANAGED + CABLES + "SUP-5Y,,2,9000,18000", {"qm9700": (5, 9000)}),
        (SERVERS + SWITCHES + "S-1,3-year support services,10,6000,60000", {"qm9790": (3, 6000)}),
        (SWITCHES + "S-1,Next-day support,10,2000,20000", {"qm9790": (1, 2000)}),
        (SWITCHES + "S-1,3 years of support,10,0,0", {"qm9790": (3, 0)}),
        (SWITCHES + "S-1,Support per year,10,2000,60000", {"qm9790": (3, 6000)}),
        ((SWITCHES + "S-1,3 years of support,10,6000,60000\n") * 2, {"qm9790": (3, 6000)}),
    ],
)
def test_a_support_line_becomes_a_term_of_its_offer(quoted, rows, expected):
    quotes = quoted(HEADER + rows)
    assert (terms(quotes), quotes.charges) == (expected, ())
    line = next(line for line in quotes.reports[0].lines if line.fate == "support")
    (offer,) = (offer for offer in quotes.offers if offer.support)
    assert (line.part, offer.support.source) == (offer.part, f"north.csv, {line.where}")


def test_nested_support_goes_to_the_line_that_it_is_numbered_under(quoted):
    quotes = quoted("""Line Number,Item Name,Description,Service Duration (Months),Quantity,Unit Net Price
1.0,N9364E-SG2-O,Switch,---,4,45000
1.1,FAN-1,Fan,---,16,0
1.0.1,CON-SNT-N9364,SNTC-8X5XNBD Nexus 9300,36,4,9000
2.0,UCS-1,Rack unit,---,4,15000
2.0.1,CON-SNT-UCS,SNTC-8X5XNBD,36,4,1000
""")
    assert terms(quotes) == {"cisco-n9364e-sg2": (3, 9000)}
    assert fates(quotes) == ["matched", "unmatched", "support", "unmatched", "unmatched"]


@pytest.mark.parametrize(
    ("rows", "years"),
    [
        (SWITCHES + CABLES + ",Support for 3 years,1,60000,60000", 3),
        (SWITCHES + MANAGED + "S-1,3 years of switch support,12,5000,60000", 3),
        (SWITCHES + "S-1,3 years of switch support,6,10000,60000", 0),
        (SWITCHES + ",Support,,,60000", 0),
        (SWITCHES + SERVERS + ",Support for 3 years,1,60000,60000", 0),
    ],
)
def test_support_that_is_not_for_each_unit_is_a_charge(quoted, rows, years):
    quotes = quoted(HEADER + rows)
    assert (charges(quotes), terms(quotes), quotes.charges[0].years) == ([("support", 60000)], {}, years)


@pytest.mark.parametrize(
    "rows",
    [
        "S-1,Server support 3 years,10,6000,60000",
        SERVERS + "S-1,3 years of support,10,6000,60000",
        "XS-48,Unknown switch,3,9000,27000\nS-1,Switch support 3 years,3,900,2700",
        "S-1,Support for MQM9700-NS2F,10,6000,60000",
        'XS-48,"Leaf, 64 ports, RoCE support",10,9000,90000',
        "K-1,Rack installation kit,10,90,900",
        "K-2,Cable support bracket,10,90,900",
        "T-1,Training server,1,90000,90000",
        "C-1,OM4 cabling 10 m,100,50,5000",
        "I-1,Server installation,1,5000,5000",
        "E-1,Consulting per day,,1500,",
    ],
)
def test_what_is_not_bought_for_the_network_stays_unmatched(quoted, rows):
    quotes = quoted(QUOTE + rows)
    assert (set(fates(quotes)[1:]), quotes.charges, terms(quotes)) == ({"unmatched"}, (), {})


@pytest.mark.parametrize(
    ("words", "kind", "installs"),
    [
        ("Rack, stack, cabling and acceptance test", "installation", {"switch", "appliance", *CABLE_PLANT}),
        ("Rack and stack (cabling not included)", "installation", {"switch", "appliance"}),
        ("Structured cabling", "installation", CABLE_PLANT),
        ("Installation of switches", "installation", {"switch"}),
        ("Deployment", "installation", {"switch", "multimode"}),
        ("Delivery and installation", "installation", {"switch", "multimode"}),
        ("Professional services: on-site installation", "installation", {"switch", "multimode"}),
        ("Remote installation assistance", "service", set()),
        ("Administrator training", "service", set()),
        ("Extended warranty, 3 years", "service", set()),
    ],
)
def test_a_service_is_a_fee_that_covers_what_it_names(quoted, words, kind, installs):
    quotes = quoted(f'{QUOTE}{CABLES}PS-1,"{words}",1,40000,40000\n')
    (charge,) = quotes.charges
    assert (charge.kind, charge.amount, set(charge.installs)) == (kind, 40000, installs)
    assert (fates(quotes)[-1], charge.source, charge.optional) == ("fee", "north.csv, row 4", False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{QUOTE},Freight,,,1200\n,Import duty,,,800", [("freight", 1200), ("duty", 800)]),
        (f"Freight:,$1200\nDuty:,$800\n{QUOTE}", [("duty", 800), ("freight", 1200)]),
        (f"{QUOTE}\nFreight: $1200", [("freight", 1200)]),
        (f"{QUOTE}F-1,Air freight,3,400,1200", [("freight", 1200)]),
        (f"{QUOTE}Freight,2%,,,5000", []),
        (f"{QUOTE}\nDelivery time (weeks),6\nCredit limit,50000", []),
        (f"{QUOTE},Shipping,,,0", []),
    ],
)
def test_freight_and_duty_are_charged_once(quoted, text, expected):
    quotes = quoted(text)
    assert charges(quotes) == expected
    sources = {f"north.csv, {line.where}" for line in quotes.reports[0].lines if line.fate == "freight"}
    assert {charge.source for charge in quotes.charges} <= sources
    assert not any("left out" in note for note in quotes.reports[0].notes)


def test_each_charge_has_its_supplier_currency_and_validity(quoted):
    quotes = quoted("""Supplier,Part Number,Description,Qty,Unit Price,Currency,Valid Until
Acme Ltd,MQM9790-NS2F,Switch,10,20000,EUR,2027-03-01
Freight,,,,900,,
ACME LTD.,PS-1,Training,1,3000,EUR,2027-02-01
Fitters,,Cabling,1,8000,USD,
Fitters,,Consulting,1,500,USD,2027-01-02
""")
    assert [(each.supplier, each.amount, each.currency, each.valid_until) for each in quotes.charges] == [
        ("Acme Ltd", 900, "EUR", "2027-03-01"),
        ("Acme Ltd", 3000, "EUR", "2027-02-01"),
        ("Fitters", 8000, "USD", ""),
    ]
    assert (quotes.reports[0].suppliers, fates(quotes)[-1]) == (("Acme Ltd", "Fitters"), "expired")


def test_a_supplier_is_one_however_its_accents_are_encoded(quoted):
    quotes = quoted(f"Supplier,{HEADER}R\u00e9seau,{SWITCHES}Re\u0301seau,S-1,3 years of support,10,6000,60000\n")
    assert terms(quotes) == {"qm9790": (3, 6000)}


def test_a_discount_that_cannot_be_read_is_noted(quoted):
    assert quoted(f"{QUOTE},Discount,,,TBD\n").reports[0].notes == (
        "row 3: the discount has no amount that can be read, and is left out",
    )


def test_a_charge_needs_an_exchange_rate(quoted):
    with pytest.raises(InputError, match="row 3: is in GBP"):
        quoted(f"{QUOTE},Training,1,£900,\n")


def test_scale_and_included_tax_hold_for_every_amount(quoted):
    quotes = quoted(f"""All prices include 20% VAT
All prices in thousands
{HEADER}MQM9790-NS2F,Switch,10,30,300
S-1,3 years of support,10,6,60
,Training,1,12,12
,Discount 10%,,,
,Total,,,334.8
""")
    assert [line.amount for line in quotes.reports[0].lines] == [250000, 50000, 10000, -31000, 334800]
    assert (terms(quotes), differences(quotes)) == ({"qm9790": (3, 5000)}, [0])
    assert (charges(quotes), quotes.charges[1].subtotal) == ([("service", 10000), ("discount", 31000)], 310000)


TRAINING = "T-1,Training,1,5000,5000"
TOTAL = ",Total,,,250000"


@pytest.mark.parametrize(
    "text",
    [
        f"{QUOTE}T-1,Training (optional),1,5000,5000\n{TOTAL}",
        f"{QUOTE}Optional services\n{TRAINING}\n{TOTAL}",
        f"{HEADER}Options\n{TRAINING}\nHardware\n{SWITCHES}{TOTAL}",
        f"{HEADER.strip()},Optional\n{SWITCHES}{TRAINING},yes\n{TOTAL}",
        f"{HEADER.strip()},Scope\n{SWITCHES}{TRAINING},Option\n{TOTAL}",
        f"{QUOTE}{TOTAL}\n{TRAINING}",
        f"{QUOTE}{TOTAL}\n\nOptions\n{HEADER}{TRAINING}\n,Total with options,,,255000",
    ],
)
def test_an_option_is_offered_and_stays_out_of_the_total(quoted, text):
    quotes = quoted(text)
    assert [(charge.amount, charge.optional) for charge in quotes.charges] == [(5000, True)]
    assert [line.fate for line in quotes.reports[0].lines if line.is_optional] == ["optional"]
    assert differences(quotes) == [0]


@pytest.mark.parametrize(
    "rows",
    [
        f",Subtotal,,,250000\n{TRAINING}",
        f"{TOTAL}\n{TRAINING}\n,Grand total,,,255000",
        ",Training with optional exam,1,5000,5000",
    ],
)
def test_a_fee_is_not_taken_for_an_option(quoted, rows):
    assert [charge.optional for charge in quoted(QUOTE + rows).charges] == [False]


def test_an_optional_part_gives_a_price_and_optional_support_is_no_term(quoted):
    quotes = quoted(f"{QUOTE}{TOTAL}\n{MANAGED}S-1,Support for MQM9790-NS2F 3 years,10,6000,60000\n")
    assert (fates(quotes), terms(quotes)) == (["matched", "total", "matched", "optional"], {})
    assert (quotes.reports[0].lines[2].remark, len(quotes.offers)) == ("is optional", 2)
    assert [(each.kind, each.years, each.optional) for each in quotes.charges] == [("support", 3, True)]


@pytest.mark.parametrize(
    ("rows", "amount"),
    [
        (",Project discount,,,(6000)", 6000),
        (",Project discount,,,6000.00-", 6000),
        (",Discount,,,6000\n,Total,,,245000", 6000),
        ("TI-1,Trade-in,1,-6000,-6000", 6000),
        (",Discount 4%,,,", 10040),
        (",Discount,,,4%\n,Total,,,241000", 10000),
        (",Discount,,,6000\n,Total,,,251000", None),
        ("2% discount if paid within 10 days", None),
    ],
)
def test_a_discount_is_taken_off_the_whole_quote(quoted, rows, amount):
    quotes = quoted(f"{QUOTE},Freight,,,1000\n,Training (optional),1,5000,5000\n{rows}\n")
    found = [(charge.amount, charge.subtotal) for charge in quotes.charges if charge.kind == "discount"]
    assert found == ([(amount, 251000)] if amount else [])
    assert any("not taken off" in note for note in quotes.reports[0].notes) == (amount is None)
    assert not any(differences(quotes))


@pytest.mark.parametrize(("column", "cell"), [("", ""), (",Qty", ",1"), (",Qty", ",25"), (",Qty", ",")])
def test_a_price_list_makes_no_charges(quoted, column, cell):
    services = "".join(
        f"SVC-{at},{words},900{cell}\n" for at in range(30) for words in ("Installation", "Support 3Y", "Shipping")
    )
    quotes = quoted(f"Part Number,Description,Unit Price{column}\nMQM9790-NS2F,Switch,25000{cell}\n{services}")
    assert (quotes.charges, terms(quotes), len(quotes.offers)) == ((), {}, 1)


def test_the_buyer_can_keep_a_line_out(quoted):
    matches = "Supplier,Quoted As,Catalog ID\n,T-1,ignore\n,S-1,ignore\nnorth,Freight,ignore\n"
    quotes = quoted(f"{QUOTE}{TRAINING}\nS-1,3 years of support,10,6000,60000\n,Freight,,,900\n", matches)
    assert (fates(quotes), quotes.charges, terms(quotes)) == (["matched", *["unmatched"] * 3], (), {})


def test_services_may_come_in_a_file_of_their_own_and_a_copy_counts_once(quoted):
    services = f"Supplier:,Acme\n{HEADER}S-1,Switch support 3 years,10,6000,60000\n,Installation,1,9000,9000\n"
    quotes = quoted(services, f"Supplier:,ACME\n{QUOTE}", services)
    assert (terms(quotes), charges(quotes)) == ({"qm9790": (3, 6000)}, [("installation", 9000)])
    assert (quotes.charges[0].supplier, quotes.charges[0].installs) == ("ACME", ("switch",))


@pytest.mark.parametrize(
    ("cells", "years", "amount"),
    [
        ("3-year subscription,100000,137.65,", 3, 13_765_000),
        ("Subscription,10,50,", 1, 500),
        ("Subscription per year,10,50,1500", 3, 1500),
        ("3-year subscription per year,10,50,", 3, 1500),
        ("Subscription,,50,", 0, None),
    ],
)
def test_a_subscription_has_the_term_that_is_paid_with_the_order(quoted, cells, years, amount):
    quotes = quoted(f"{HEADER}ufm-licence,{cells}\n")
    (offer,) = quotes.offers
    (line,) = quotes.reports[0].lines
    assert (offer.term_years, line.amount) == (years, amount)
    assert round(offer.breaks[0].price * years * (line.quantity or 0), 2) == (amount or 0)


@pytest.mark.parametrize(("answer", "is_compatible"), [("", True), ("yes", True), ("no", False)])
def test_a_request_for_a_third_partys_part_is_answered_by_a_price_alone(quoted, answer, is_compatible):
    header = "Catalog ID,Maker,Part Number,Qty,Substitutes Allowed,Net Unit Price,Compatible\n"
    (offer,) = quoted(f"{header}mma4z00-ns,Third party,MMA4Z00-NS compatible,50,no,700,{answer}\n").offers
    assert (offer.part, offer.compatible) == ("mma4z00-ns", is_compatible)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (",Subtotal,,,250000\n,Total discount,,,-9000\n,Total,,,241000\n", [("discount", 9000)]),
        (",Total discounts,,,9000\n", [("discount", 9000)]),
        (",Discount total,,,9000\n,Shipping total,,,500\n,Total,,,241500\n", [("discount", 9000), ("freight", 500)]),
        (",Total freight,,,1500\n,Total VAT,,,50300\n,Grand total,,,301800\n", [("freight", 1500)]),
        (",Freight,,,700\n,Handling,,,300\n,Total freight,,,1000\n", [("freight", 700), ("freight", 300)]),
        (",Discount,,,4000\n,Total discount,,,4000\n,Total,,,246000\n", [("discount", 4000)]),
        (",VAT 20%,,,50000\n,Total VAT,,,50000\n,Total,,,300000\n", []),
        (",Total after discount,,,250000\n", []),
        (",Total freight included,,,250000\n", []),
    ],
)
def test_the_total_of_a_charge_counts_once_and_is_not_the_quotes_total(quoted, rows, expected):
    quotes = quoted(QUOTE + rows)
    assert charges(quotes) == expected
    assert not any(differences(quotes))


@pytest.mark.parametrize("figure", ["50000", "16.7%"])
def test_a_total_discount_that_the_prices_hold_is_not_taken_off_again(quoted, figure):
    header = "Part Number,Qty,List Price,Net Unit Price,Amount\n"
    assert charges(quoted(f"{header}MQM9790-NS2F,10,30000,25000,250000\nTotal discount,,,,{figure}\n")) == []


@pytest.mark.parametrize(
    ("label", "rows", "amount", "note"),
    [
        ("Discount: 4%", ",Total,,,240000\n", 10000, ""),
        ("Project discount,9000", ",Total,,,241000\n", 9000, ""),
        ("Discount %,4", ",Total,,,240000\n", 10000, ""),
        ("Discount: 4%", ",Discount,,,10000\n,Total,,,240000\n", 10000, "reached without it"),
        ("Discount: 4%", ",Total,,,250000\n", 0, "reached without it"),
        ("Discount: 4%", "", 0, "no stated total shows"),
        ("Credit limit: 9000", ",Total,,,250000\n", 0, ""),
    ],
)
def test_a_discount_above_the_table_is_taken_off_if_the_total_shows_it(quoted, label, rows, amount, note):
    quotes = quoted(f"{label}\n{QUOTE}{rows}")
    assert charges(quotes) == ([("discount", amount)] if amount else [])
    assert not any(differences(quotes))
    assert note in " ".join(quotes.reports[0].notes)


@pytest.mark.parametrize(
    ("heading", "rows", "expected"),
    [
        ("Freight", "", [("freight", 120), ("freight", 30)]),
        ("Duty", ",Total,,,260150\n", [("duty", 120), ("duty", 30)]),
        ("Freight", ",Total,,,264200\n", [("freight", 1200), ("freight", 3000)]),
        ("Freight", ",Total freight,,,150\n,Total,,,260150\n", [("freight", 150)]),
    ],
)
def test_an_amount_of_freight_on_a_line_is_charged(quoted, heading, rows, expected):
    quotes = quoted(f"{HEADER.strip()},{heading}\n{SWITCHES.strip()},120\n{CABLES.strip()},30\n{rows}")
    assert (shares(quotes), charges(quotes)) == (([], expected) if "Total freight" in rows else (expected, []))
    assert not any(differences(quotes))


def shares(quotes):
    """The freight and duty that each offer's share comes to on its line."""
    amounts = {line.part: line.amount for line in quotes.reports[0].lines}
    return [
        (kind, round(share * amounts[offer.part], 6))
        for offer in quotes.offers
        for kind, share in (("freight", offer.freight), ("duty", offer.duty))
        if share
    ]


def test_the_freight_on_a_line_is_no_part_of_what_earns_a_discount(quoted):
    quotes = quoted(f"{HEADER.strip()},Freight\n{SWITCHES.strip()},120\n,Discount,,,-9000\n,Total,,,241120\n")
    assert [(charge.kind, charge.subtotal) for charge in quotes.charges] == [("discount", 250000)]


def test_freight_that_a_lines_amount_holds_counts_once(quoted):
    quotes = quoted("Part Number,Qty,Unit Price,Freight,Amount\nMQM9790-NS2F,10,25000,120,250120\nTotal,,,,250120\n")
    assert [line.amount for line in quotes.reports[0].lines] == [250000, 120, 250120]
    assert (shares(quotes), charges(quotes), differences(quotes)) == ([("freight", 120)], [], [0])


def test_the_total_after_a_discount_is_checked_and_not_the_subtotal(quoted):
    quotes = quoted(f"{QUOTE},Subtotal,,,250000\n,Discount,,,-9000\n,Total,,,236000\n")
    assert differences(quotes) == [-5000]


def test_the_freight_on_a_line_is_its_suppliers_and_as_optional_as_the_line(quoted):
    quotes = quoted(
        "Supplier,Part Number,Description,Qty,Unit Price,Freight\n"
        "A,MQM9790-NS2F,Switch,10,25000,120\nB,MFP7E10-N010,Fibre,100,100,30\nB,MQM9700-NS2F,Switch (optional),2,28000,40\n"
    )
    assert [offer.supplier for offer in quotes.offers] == ["A", "B", "B"]
    assert (shares(quotes), charges(quotes)) == ([("freight", 120), ("freight", 30), ("freight", 40)], [])
    assert [line.is_optional for line in quotes.reports[0].lines if line.fate == "freight"] == [False, False, True]


FULL = f"{QUOTE}S-1,3 years of support,10,6000,60000\n,Deployment,1,9000,9000\n,Freight,,,900\n"


def test_an_audit_reads_support_and_fees_as_a_quote_does(tmp_path):
    path = tmp_path / "bom.csv"
    path.write_text(FULL)
    (bom,) = read_boms([path], Scenario.model_validate({"cluster": {"gpus": 64}}), planner.load_catalog())
    assert (bom.units, bom.prices) == ({"qm9790": 10}, {"qm9790": 25000})
    assert ([line.amount for line in bom.charged], bom.set_aside) == ([60000, 9000, 900], [])
    assert [fee.amount for fee in bom.fees] == [9000, 900]
    assert (bom.offers[0].support.price, bom.offers[0].support.years) == (6000, 3)


def test_a_sheet_of_options_and_a_percentage_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    options = book.create_sheet("Options")
    for sheet in book:
        sheet.append(HEADER.strip().split(","))
    book.active.append(["MQM9790-NS2F", "Switch", 10, 25000, 250000])
    book.active.append([None, "Discount", None, None, 0.05])
    book.active["E3"].number_format = "0%"
    options.append(["T-1", "Training", 1, 5000, 5000])
    book.save(tmp_path / "quote.xlsx")
    quotes = read_quotes([tmp_path / "quote.xlsx"], planner.load_catalog(), Buyer(Finance(), dt.date(2027, 1, 1)))
    assert [(each.amount, each.optional) for each in quotes.charges] == [(12500, False), (5000, True)]


def test_the_command_shows_the_charges(tmp_path):
    path = tmp_path / "acme.csv"
    path.write_text(FULL)
    shown = " ".join(CliRunner().invoke(app, ["quotes", str(path)]).output.split())
    assert "It also has 1 support line, 1 service fee and 1 freight or duty line." in shown
    printed = json.loads(CliRunner().invoke(app, ["quotes", str(path), "--json"]).output)
    assert [(charge["kind"], charge["amount"]) for charge in printed["charges"]] == [
        ("installation", 9000),
        ("freight", 900),
    ]
