"""Which part a line is for, and whether its price can be true. The figures are made up."""

import pytest

from planner.errors import InputError

HEADER = "Part Number;Model;Description;Qty;Unit Price\n"


@pytest.fixture
def line(quoted):
    def only(number, description, price, model=""):
        quotes = quoted(f"{HEADER}{number};{model};{description};8;{price}\n")
        (read,) = quotes.reports[0].lines
        return read, *quotes.offers

    return only


@pytest.mark.parametrize(
    ("number", "description", "price", "part", "offered"),
    [
        ("920-9B210-00FN-0M0", "", 27000, "qm9700", "920-9B210-00FN-0M0"),
        ("MQM9790-NS2R", "", 27000, "qm9790", "MQM9790-NS2R"),
        ("MQM9790 NS2F", "", 27000, "qm9790", "MQM9790 NS2F"),
        ("MFS1S00-H020V", "", 600, "mfs1s00-20m", "MFS1S00-H020V"),
        ("MFP7E30", "Fibre, 15 m", 40, "mfp7e30-15m", "MFP7E30"),
        ("4XC7A99369", "", 1400, "cx7-400-osfp", "4XC7A99369"),
        ("NVIDIA MFP7E10-N007", "", 90, "mfp7e10-7m", ""),
        ("R-881", "Switch (MQM9790-NS2F), 64 ports, 2 power supplies, rail kit", 27000, "qm9790", ""),
        ("MQM9790-NS2F", "Quantum-2 switch with 2 power cables and rails", 27000, "qm9790", ""),
        ("MQM9790-NS2F", "Quantum-2 NDR 64-port 32 OSFP 2 PSU P2C", 27000, "qm9790", ""),
        ("R-883", "MQM9790-NS2F switch incl. 1 year warranty", 27000, "qm9790", ""),
        ("R-882", "MMS4X00-NM-FLT switch-side module for DGX", 1300, "mms4x00-nm-flt", ""),
        ("", "英伟达MMS4X00-NM光模块", 1300, "mms4x00-nm", ""),
    ],
)
def test_a_part_is_known_by_any_of_its_numbers_wherever_it_stands(line, number, description, price, part, offered):
    _, offer = line(number, description, price)
    assert (offer.part, offer.number, offer.compatible, offer.breaks[0].price) == (part, offered, False, price)


def test_the_other_airflow_is_pointed_out(line):
    assert "reverse airflow (port-side intake)" in line("MQM9790-NS2R", "", 27000)[0].remark


@pytest.mark.parametrize(
    ("number", "description", "offered"),
    [
        ("MMS4X00-NM-compatible", "", "MMS4X00-NM-compatible"),
        ("MMS4X00-NM (Compatible)", "", "MMS4X00-NM (Compatible)"),
        ("OPT-77", "Transceiver compatible with NVIDIA MMS4X00-NM", "OPT-77"),
        ("MMS4X00-NM-C", "NVIDIA MMS4X00-NM Compatible transceiver", "MMS4X00-NM-C"),
        ("OPT-77", "Transceiver, NVIDIA coded (MMS4X00-NM)", "OPT-77"),
        ("OPT-77", "NVIDIA MMS4X00-NM Compatible 800G transceiver", "OPT-77"),
    ],
)
def test_a_compatible_is_a_third_partys(line, number, description, offered):
    _, offer = line(number, description, 600)
    assert (offer.part, offer.compatible, offer.number) == ("mms4x00-nm", True, offered)


@pytest.mark.parametrize(
    ("number", "model", "description"),
    [
        ("PSU-9", "QM9790", "Power supply"),
        ("FAN-9", "MQM9790-NS2F", "Switch fan module"),
        ("KIT-9", "", "Rail kit for MQM9790-NS2F"),
        ("SUP-9", "", "MQM9790-NS2F 3-year support"),
        ("SUP-9", "", "Netzteil für MQM9790-NS2F"),
        ("SUP-9", "", "MQM9790-NS2F Silver 3 Year"),
        ("SUP-9", "", "MQM9790-NS2F switch, Business Standard Support, 36 months"),
        ("SUP-9", "", "SNTC-8X5XNBD MQM9790-NS2F"),
        ("SUP-9", "", "MQM9790-NS2F 三年原厂技术支持"),
        ("MMS4X00-NM x2", "", ""),
        ("X-9", "", "Spare for MQM9790-NS2F"),
        ("X-9", "", "DAC cable, MQM9790-NS2F to server"),
        ("X-9", "", "MQM9790-NS2F with 16 optical cables"),
        ("X-9", "", "MQM9790-NS2F and MMS4X00-NM"),
        ("X-9", "", "10 x MMS4X00-NM"),
        ("MQM9790-NS2F-compatible", "", "Switch"),
        ("MCP4Y10-N002-FLT", "", "MCP4Y10-N002, flat-top"),
        ("X-9", "", "Switch of the QM9700 range"),
    ],
)
def test_a_line_that_only_mentions_a_part_never_prices_it(line, number, model, description):
    (read,) = line(number, description, 20000, model)
    assert read.fate == "unmatched"


@pytest.mark.parametrize(
    ("number", "description", "suggested"),
    [
        ("OPT-1", "400G QSFP112 DR4 transceiver", {"g400-q112-dr4"}),
        ("OPT-2", "NVIDIA 800G twin-port OSFP flat-top multimode module", {"mma4z00-ns-flt"}),
        ("OPT-3", "MPO-12 multimode splitter, 30 m", {"mfp7e20-30m"}),
        ("OPT-4", "800G OSFP DAC 2m", {"dac-800g-2m"}),
        ("MMS4XOO-NM", "", {"mms4x00-nm"}),
        ("MFP7E10-N027", "Multimode fibre 27 m", set()),
        ("MFP7E10-N027", "", set()),
        ("MMS4X00-NM-Q", "", set()),
        ("OPT-5", "Office chair", set()),
    ],
)
def test_an_unknown_line_is_read_for_what_it_is_and_never_applied(line, number, description, suggested):
    (read,) = line(number, description, 500)
    assert (read.fate, set(read.suggestions[:1])) == ("unmatched", suggested)


@pytest.mark.parametrize(
    ("number", "description", "price", "cause"),
    [
        ("MQM9700-NS2F", "", "31.20", "thousands mark"),
        ("MQM9700-NS2F", "", "3.10", "units of ten thousand"),
        ("MQM9700-NS2F", "", "312.50", "decimal point"),
        ("MQM9700-NS2F", "", "260000", "the whole line"),
        ("MQM9700-NS2F", "Five years of support", "12000", "described as support"),
        ("MQM9700-NS2F", "Bundle of switch and optics", "60000", "is a bundle"),
        ("MQM9700-NS2F", "3 Jahre Herstellerservice", "12000", "described as a service"),
        ("MQM9700-NS2F", "Switch populated with 32 twin-port OSFP 800G SR8 transceivers", "60000", "is a bundle"),
        ("X-9", "MQM9700-NS2F Gold", "9000", "support or an accessory"),
        ("MMA4Z00-NS", "Transceiver, box of 4", "3200", "is a bundle"),
        ("MFP7E10-N010", "Fibre, 30 m", "130", "described as 30 m long"),
        ("ufm-licence", "UFM Enterprise", "170", "several years"),
    ],
)
def test_a_price_that_cannot_be_true_is_held_until_it_is_confirmed(quoted, number, description, price, cause):
    text = f"{HEADER}{number};;{description};8;{price}\n"
    quotes = quoted(text)
    ((sentence,), (read,)) = quotes.reports[0].held_lines, quotes.reports[0].lines
    assert not quotes.offers
    assert "cell E2" in sentence and cause in sentence and f"${float(price):,.2f}" in sentence
    assert quoted(text, confirmed={read.part: float(price)}).offers[0].breaks[0].price == float(price)
    assert not quoted(text, confirmed={read.part: float(price) * 3}).offers


def test_support_under_the_switchs_number_leaves_its_price_alone(quoted):
    quotes = quoted(f"{HEADER}DS5000;;Switch;2;39000\nDS5000;;Support, 3 years;2;4500\n")
    assert [offer.breaks[0].price for offer in quotes.offers] == [39000]


MATCHES = "Supplier,Quoted As,Catalog ID,Compatible\n"


def test_the_buyers_own_matches_hold_for_their_supplier(quoted):
    lines = f"{HEADER}OPT-1;;Module;8;450\n;;Short  fibre;8;70\nMMS4X00-NM;;;8;1200\n"
    matches = f"{MATCHES}north,opt-1,mma4z00-ns,yes\n,short fibre,MFP7E10-N003,\nsouth,MMS4X00-NM,ignore,\n,OPT-2,,\n"
    offers = quoted(lines, lines, matches).offers
    assert [(each.supplier, each.part, each.compatible, each.number) for each in offers] == [
        ("north", "mma4z00-ns", True, "OPT-1"),
        ("north", "mfp7e10-3m", False, ""),
        ("north", "mms4x00-nm", False, ""),
        ("south", "mfp7e10-3m", False, ""),
    ]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (",A-1,qm970,", "row 2: 'qm970' is not one part.* 'qm9700'"),
        (",A-1,qm9700,\n,a-1,qm9790,", "row 3: .* matched otherwise"),
    ],
)
def test_a_wrong_match_is_refused(quoted, rows, cause):
    with pytest.raises(InputError, match=cause):
        quoted(MATCHES + rows)


RFQ = "Catalog ID;Qty;Substitutes Allowed;Net Unit Price;Offered Part;Compatible;Support Term and Fee;Exceptions\n"


@pytest.mark.parametrize(
    "rows",
    [
        "qm9700;4;no;27000;MQM9790-NS2F;;;",
        "mma4z00-ns;4;no;500;OPT-1;yes;;",
        "mma4z00-ns;4;no;;;;;\nmma4z00-ns;;;500;OPT-1;yes;;",
    ],
)
def test_a_substitute_cannot_win_a_line_that_forbids_it(quoted, rows):
    quotes = quoted(RFQ + rows)
    assert not quotes.offers
    assert "allows none" in quotes.reports[0].unmatched_lines[0]


@pytest.mark.parametrize(
    ("support", "exceptions", "fee"),
    [
        ("Mandatory, 3 years, $900 a year", "", 2700),
        ("36 months 24x7, USD 2,400 per unit (required)", "", 2400),
        ("mandatory 5% per year", "", 7500),
        ("3 years, 8000 in all", "Support must be bought with the switch", 2000),
        ("mandatory, 3 years, 900 a year, with a 4h upgrade. Spares are optional", "", 2700),
        ("verpflichtend, 3 Jahre, 900 pro Jahr", "", 2700),
        ("No support contract required, or 900 a year", "", 0),
        ("Optional: 3 years, 2400", "", 0),
        ("3 years, 2400", "Restocking fee is mandatory", 0),
        ("1 year required, included", "", 0),
    ],
)
def test_a_mandatory_fee_is_costed_and_all_conditions_are_kept(quoted, support, exceptions, fee):
    (offer,) = quoted(f"{RFQ}qm9700;4;no;30000;;;{support};{exceptions}").offers
    assert offer.breaks[0].price == 30000
    assert (offer.support.price + 30000 * offer.support.share if offer.support else 0) == fee
    assert support in offer.conditions and exceptions in offer.conditions


def test_a_mandatory_fee_with_no_amount_is_refused(quoted):
    with pytest.raises(InputError, match=r"cell G2 .* is mandatory, but has no one fee"):
        quoted(f"{RFQ}qm9700;4;no;30000;;;mandatory, on request;")
    with pytest.raises(InputError, match="is in EUR, but the line's price is in USD"):
        quoted(f"{RFQ}qm9700;4;no;30000;;;mandatory, EUR 900;")


def test_the_quick_way_through_a_price_list_reads_as_the_full_one(quoted):
    numbers = "AB-1", "mqm9700ns2f", "MMS4X00-NM-compatible", "MQM9790-NS2F=", "X/MFP7E10-N003", "AB-2", "Total"
    rows = [
        f"{number};{words};{price}"
        for number in numbers
        for words, price in (("", "900"), ("For DS5000", "900.00"), ("MMA4Z00-NS", "€900"))
    ]
    for row in rows:
        quick, full = (quoted(f"Part;Description;Price{more}\n{row}\n") for more in ("", ";Discount"))
        assert quick.reports[0].lines == full.reports[0].lines


def test_a_match_for_one_length_does_not_hold_for_another(quoted):
    lines = f"{HEADER}PATCH;;Patch cable, 2m;8;4.2\nPATCH;;Patch cable, 10m;8;7.5\n"
    quotes = quoted(lines, 'Quoted As,Description,Catalog ID\nPATCH,"Patch cable, 10m",lc-os2-10m\n')
    assert [(offer.part, offer.breaks[0].price) for offer in quotes.offers] == [("lc-os2-10m", 7.5)]
    assert quotes.reports[0].unmatched == 1


def test_of_two_grades_that_are_matched_to_one_part_the_cheaper_is_used(quoted):
    lines = f"{HEADER}T-PRM;;Premium module;8;420\nT-STD;;Standard module;8;380\n"
    quotes = quoted(lines, f"{MATCHES},T-PRM,g400-q112-dr4,\n,T-STD,g400-q112-dr4,\n")
    assert [(offer.number, offer.breaks[0].price) for offer in quotes.offers] == [("T-STD", 380)]
    assert any("is not used" in note for note in quotes.reports[0].notes)


def test_a_line_that_is_left_out_is_noted_and_not_counted_as_unmatched(quoted):
    (report,) = quoted(f"{HEADER}KIT-1;;Widget;8;42\nKIT-2;;Gadget;8;38\n", f"{MATCHES},KIT-1,ignore,\n").reports
    assert report.unmatched == 1
    assert any("is no part of the catalog" in note for note in report.notes)
