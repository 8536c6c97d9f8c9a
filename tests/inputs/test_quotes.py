"""Quotes in suppliers' own layouts. The figures are made up."""

import datetime as dt
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from planner.errors import InputError
from planner.inputs.quotes.headings import ROLES
from planner.inputs.quotes.lines import Buyer
from planner.inputs.quotes.reader import read_quotes
from planner.inputs.scenario.schema import Finance
from tests.support import UNPRICED

ORDER_DATE = dt.date(2027, 1, 10)
FINANCE = Finance(exchange_rates={"EUR": 1.1, "CAD": 0.7})
CLEAN = "Part Number,Unit Price\nMQM9700-NS2F,24150.5\nMMA4Z00-NS,812\n"


def read(*paths, finance=FINANCE):
    return read_quotes(paths, UNPRICED, Buyer(finance, ORDER_DATE))


def prices(quotes):
    return {offer.part: offer.breaks[0].price for offer in quotes.offers}


@pytest.fixture
def csv(tmp_path):
    def save(text, name="acme.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.fixture
def xlsx(tmp_path):
    def save(formats=(), **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        for address, number_format in dict(formats).items():
            sheet[address].number_format = number_format
        book.save(tmp_path / "acme.xlsx")
        return tmp_path / "acme.xlsx"

    return save


@pytest.fixture
def offer(csv):
    def only(heading, cell, above="", below=""):
        (found,) = read(csv(f"{above}Part Number;Unit Price;{heading}\nMMA4Z00-NS;812;{cell}\n{below}")).offers
        return found

    return only


def test_two_typed_columns(csv):
    quotes = read(csv(CLEAN))
    assert quotes.offers[0].model_dump(exclude_defaults=True) == {
        "part": "qm9700",
        "supplier": "acme",
        "breaks": ((1, 24150.5),),
        "currency": "USD",
        "source": "acme.csv, row 2",
    }
    assert quotes.reports[0].model_dump(exclude_defaults=True) == {
        "file": "acme.csv",
        "suppliers": ("acme",),
        "matched": 2,
    }


LAYOUTS = {
    "titles, totals and notes": f"Our offer; autumn\n\n{CLEAN}Product Total,24962.5\n\nPrices exclude tax\nNote: net 30\n",
    "group headings": CLEAN.replace("MMA", "Optics,\n\nMMA").replace("MQM", "Switches\nMQM"),
    "decimal commas": "MFR PART #;Your Price\nMQM9700-NS2F;24.150,50\nMMA4Z00-NS;812,00\n",
    "dollars": 'sku\tprice each\r\nmqm9700-ns2f\t"$24,150.50"\r\nmma4z00-ns=\t812 USD\r\n',
    "two header rows": CLEAN.replace("Part Number,Unit Price", "Part,Unit\nNumber,Price"),
    "units row": CLEAN.replace("Price", "Price\n,USD"),
    "repeated header": CLEAN.replace("MMA", "Part Number,Unit Price\nMMA"),
    "second table": "Part,Price\nqm9700,24150.5\n\nQty,Unit Price,Model\n5,812,MMA4Z00-NS\n",
}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_clean_prices(csv, layout, encoding):
    quotes = read(csv(LAYOUTS[layout], encoding=encoding))
    assert prices(quotes) == {"qm9700": 24150.5, "mma4z00-ns": 812}
    assert (quotes.reports[0].unmatched, quotes.reports[0].missing) == (0, 0)


def test_a_price_estimate(xlsx):
    header = "Part Number|Smart Account Mandatory|Description|Service Duration (Months)|Estimated Lead Time (Days)|"
    header += "Unit List Price|Pricing Term|Qty|Unit Net Price|Disc(%)|Extended Net Price"
    rows = [
        ["Price Estimate"],
        ["Date:", "04-Jan-2027", None, "Price List:", "Global Price List in Euros"],
        header.split("|"),
        ["N9364E-SG2-O", "-", "Switch", "---", 70, 100000, None, 4, 45000, 55, 180000],
        ["FAN-1", "-", "Fan", "---", 70, 0, None, 16, 0, 55, 0],
        ["OSFP-800G-DR8", "-", "Module", "---", 35, 0, None, 2, 0, 55, 0],
        ["OSFP-800G-DR8=", "-", "Module", "---", 35, 4000, None, 64, 1800, 55, 115200],
        [*[None] * 9, "Product Total", 295200],
        ["Valid through: 03-Feb-2027", *[None] * 8, "Total Price:", 295200],
    ]
    quotes = read(xlsx(Estimate=rows))
    assert prices(quotes) == {"cisco-n9364e-sg2": 45000, "cisco-osfp-800g-dr8": 1800}
    switch, (report,) = quotes.offers[0], quotes.reports
    assert (switch.currency, switch.date, switch.valid_until) == ("EUR", "2027-01-04", "2027-02-03")
    assert (switch.breaks[0].min_quantity, switch.lead_time_weeks) == (1, 10)
    assert (report.matched, report.unmatched, report.missing) == (2, 1, 1)


def test_estimate_details_with_line_totals_and_a_monthly_list_price(csv):
    text = """Line Number,Item Name,Service Duration (Months),Quantity,Pricing Term,ListPrice,Extended ListPrice,Discount %,Selling Price
1.0,N9364E-SG2-O,---,4,,100000,400000,55,180000
1.1,nos-cisco-n9364e-sg2,36,12,1,100,43200,50,21600
1.2,ufm-licence,36,12,1,100,43200,50,21600
2.0,OSFP-800G-DR8=,---,64,,4000,256000,55,1800
"""
    quotes = read(csv(text))
    assert prices(quotes) == {
        "cisco-n9364e-sg2": 45000,
        "nos-cisco-n9364e-sg2": 1800,
        "ufm-licence": 600,
        "cisco-osfp-800g-dr8": 1800,
    }
    assert "divided by the quantity" in quotes.reports[0].notes[0]


def test_a_licence_priced_by_the_month(csv):
    header = "Part Number,Service Duration (Months),Pricing Term,Unit Net Price\n"
    quotes = read(csv(header + "nos-cisco-n9364e-sg2,36,1,50\nufm-licence,36,1,50\n"))
    assert prices(quotes) == {"nos-cisco-n9364e-sg2": 1800, "ufm-licence": 600}


def test_a_distributors_quote(csv):
    text = """QuoteNumber,IngramQuoteDate,IngramQuoteExpiryDate,CurrencyCode
Q-17,01/04/2027,02/28/2027,CAD

Quantity,MinimumOrderAllowedQty,IngramPartNumber,VendorPartNumber,VendorName,Msrp,ExtendedMsrp,QuotePrice,ExtendedQuotePrice,DiscountOffList
100,10,X1,980-9I30H-00NM00,Mellanox,$2000.00,$200000.00,$1200.00,$120000.00,40%
"""
    (found,) = read(csv(text)).offers
    assert (found.part, found.supplier, found.breaks, found.currency) == ("mms4x00-ns", "acme", ((10, 1200),), "CAD")
    assert (found.date, found.valid_until) == ("2027-01-04", "2027-02-28")


def test_a_bundle_is_never_priced_as_its_switch(csv):
    quotes = read(csv("Qty,Description,Your Price,Extended Price\n1,Switch MQM9700-NS2F with 32 cables,40000,40000\n"))
    assert not quotes.offers
    assert (
        "is a bundle; ask the supplier for a price for each part; did you mean 'qm9700'"
        in quotes.reports[0].unmatched_lines[0]
    )


@pytest.mark.parametrize(
    ("headings", "cells", "note"),
    [
        ("Qty,List Price,Unit Price,Ext List Price,Ext Price", "10,100,60,1000,600", ""),
        ("Unit Price,Net Price", "100,60", ""),
        ("List Price,Unit Price,Discount %", "100,60,40", ""),
        ("Qty,Unit Price,Discount,Total", "10,60,40%,600", ""),
        ("Qty,Unit Price,Price", "10,60,600", ""),
        ("Qty,Unit Price,Discount,Total", "10,100,40%,600", "unit price less the discount"),
        ("Qty,Unit Price,Discount,Net Price", "10,100,40%,600", "divided by the quantity"),
        ("List Price,Disc (%)", "100,40", "list price less the discount"),
        ("List Price,Discount,Net Price", "100,0.4,", "list price less the discount"),
        ("Qty,List Price,Extended Price", "10,100,600", "extended price over the quantity"),
        ("MSRP", "60", "the list price is used"),
    ],
)
def test_takes_the_net_unit_price(csv, headings, cells, note):
    quotes = read(csv(f"Part,{headings}\nqm9700,{cells}\n"))
    assert quotes.offers[0].breaks == ((1, 60),)
    assert [note in each for each in quotes.reports[0].notes] == ([True] if note else [])


@pytest.mark.parametrize("price", ["", "TBD", "call", "POA", "n/a", "-", "0", "$0.00", "$ -", "Included"])
def test_no_price_is_neither_zero_nor_the_list_price(csv, price):
    quotes = read(csv(f"Part,List Price,Net Price\nqm9700,38000,{price}\n"))
    assert (quotes.offers, quotes.reports[0].missing) == ((), 1)
    assert quotes.reports[0].missing_lines[0].startswith("row 2: qm9700 has")


def test_near_misses_and_family_numbers_are_reported_and_never_applied(csv):
    quotes = read(csv("Part Number,Price\nXYZ-1,5\nMQM9700-NS2FF,5\nMCP7Y50,5\n"))
    unknown, near, family = quotes.reports[0].unmatched_lines
    assert not quotes.offers
    assert "did you mean 'qm9700'" in near
    assert "mcp7y50-1m, mcp7y50-2m, mcp7y50-3m" in family
    assert unknown == "row 2: 'XYZ-1' is not in the catalog"


@pytest.mark.parametrize(
    ("key", "number", "part", "compatible"),
    [
        ("", "920-9B210-00FN-0M0", "qm9700", False),
        ("", "MFP7E30-N020", "mfp7e30-20m", False),
        ("", "MMA4Z00-NS-T", "mma4z00-ns-t", False),
        ("", "MMS4A00-XM", "mms4a00", False),
        ("", "mms4a00-xm-eo", "mms4a00", True),
        ("", "QDD-400G-DR4", "arista-qdd-400g-dr4", False),
        ("g400-qdd-dr4", "QDD-400G-DR4", "g400-qdd-dr4", False),
    ],
)
def test_a_number_says_which_part_it_is_and_whose(csv, key, number, part, compatible):
    (offer,) = read(csv(f"Catalog ID,Part Number,Price\n{key},{number},5\n")).offers
    assert (offer.part, offer.compatible) == (part, compatible)


def test_a_long_list_is_kept_in_full_and_ranked_by_value(csv):
    lines = "".join(f"ITEM-{number},5\n" for number in range(2000))
    (report,) = read(csv(f"Part,Price\n{lines}MCP7Y50,6\nqm9700,7\nTotal,9\n")).reports
    assert (report.matched, report.unmatched, len(report.unmatched_lines), len(report.lines)) == (1, 2001, 1000, 2003)
    assert "MCP7Y50" in report.unmatched_lines[0]


def test_breaks_keep_the_terms_of_their_line(csv):
    text = """Part,Min Qty,Price,Compatible,Break Type,Pack Size,Supplier
MMA4Z00-NS,24-499,400,yes,Incremental,24,North
,500+,380,,,,
qm9700,,9,,,,North
MMA4Z00-NS,"1,000",350,,,,
MMA4Z00-NS,1,900,no,,,NORTH
"""
    compatible, _, own = read(csv(text)).offers
    assert compatible.breaks == ((24, 400), (500, 380), (1000, 350))
    assert (compatible.compatible, compatible.incremental, compatible.pack_size) == (True, True, 24)
    assert (own.supplier, own.compatible, own.breaks, own.pack_size) == ("North", False, ((1, 900),), None)


def test_a_minimum_order_cuts_off_the_breaks_below_it(csv):
    quotes = read(csv("Part,MOQ,Min Qty,Price\nqm9700,20,1,9\nqm9700,20,10,8\nqm9700,20,50,7\n"))
    assert quotes.offers[0].breaks == ((20, 8), (50, 7))


@pytest.mark.parametrize(
    ("heading", "cell", "field", "value"),
    [
        ("Lead Time", "4-6 weeks ARO", "lead_time_weeks", 6),
        ("Lead Time", "10 days to 3 wks", "lead_time_weeks", 3),
        ("Lead Time", "15 business days", "lead_time_weeks", 3),
        ("Lead Time", "3 months", "lead_time_weeks", 13),
        ("Lead Time", "In stock", "lead_time_weeks", 0),
        ("Lead Time", "TBD", "lead_time_weeks", None),
        ("lead_time_weeks", "4 to 6", "lead_time_weeks", 6),
        ("Lead Time (Weeks)", "14 days", "lead_time_weeks", 2),
        ("Availability", "2 weeks", "lead_time_weeks", 2),
        ("Availability", "120 pcs", "stock", 120),
        ("Qty Available", "1,200", "stock", 1200),
        ("In Stock", "yes", "stock", None),
        ("Freight %", "2,5", "freight", 0.025),
        ("Freight", "included", "freight", 0),
        ("Freight", "$150", "freight", None),
        ("Duty", "7.5%", "duty", 0.075),
        ("OEM", "no", "compatible", True),
        ("Description", "NVIDIA compatible module", "compatible", True),
        ("Description", "Backward compatible module", "compatible", False),
        ("Vendor", "North", "supplier", "North"),
        ("Vendor", "NVIDIA Networking", "supplier", "acme"),
        ("Currency", "€", "currency", "EUR"),
        ("Expires", "Jan 2027", "valid_until", "2027-01-31"),
        ("Valid Until", "10.01.2027", "valid_until", "2027-01-10"),
    ],
)
def test_terms_in_a_column(offer, heading, cell, field, value):
    assert getattr(offer(heading, cell), field) == value


def test_terms_around_the_table(offer):
    above = "Supplier:;North Ltd;;Date:;4 Jan 2027\nLead time: 6-8 weeks\n"
    found = offer("Qty", "5", above, "\nAll prices are in EUR. This quote is valid for 30 days.\nFreight;2%\n")
    assert (found.supplier, found.currency, found.valid_until) == ("North Ltd", "EUR", "2027-02-03")
    assert (found.lead_time_weeks, found.freight) == (8, 0.02)


def test_a_discount_on_a_price_list_is_pointed_out(csv):
    (report,) = read(csv(CLEAN + "Project discount,-2000\n")).reports
    assert "discount is not taken off, as a price list" in report.notes[0]


def test_a_cover_sheet_and_a_sheet_for_each_kind_of_part(xlsx):
    header = ["Part", "Price"]
    quotes = read(
        xlsx(Cover=[["Supplier", "North"]], Switches=[header, ["qm9700", 9]], Optics=[header, ["mms4a00", 5]])
    )
    assert prices(quotes) == {"qm9700": 9, "mms4a00": 5}
    assert quotes.reports[0].suppliers == ("North",)


@pytest.mark.parametrize(
    ("number_format", "currency"),
    [('#,##0.00\\ "€"', "EUR"), ("[$€-407]#,##0", "EUR"), ("[$CAD] 0", "CAD"), ("[$-409]0.00", "USD"), ("0_€", "USD")],
)
def test_a_currency_that_only_the_cell_format_shows(xlsx, number_format, currency):
    (found,) = read(xlsx({"B2": number_format}, Quote=[["Part", "Price"], ["qm9700", 9]])).offers
    assert (found.currency, found.breaks) == (currency, ((1, 9),))


def test_a_quote_without_a_currency_is_in_the_plans(csv):
    assert read(csv(CLEAN), finance=Finance(currency="EUR", exchange_rates={"USD": 0.9})).offers[0].currency == "EUR"


def test_an_expired_line_gives_no_offer(csv):
    quotes = read(csv("Valid until: 2027-01-09\nPart,Price,Expiry\nqm9700,5,\nqm9790,6,2027-01-10\n"))
    assert (prices(quotes), quotes.reports[0].expired) == ({"qm9790": 6}, 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('Part,Price\nqm9700,"1,234"', r"cell B2 \(Price\): '1,234' could be 1234"),
        ("Part,Price\nqm9700,1,234", "row 2: has more cells"),
        ("Part,Price\nqm9700,-5", "cell B2 .* negative"),
        ("Part,Price\n,roughly\nqm9700,5", "cell B2 .* not a currency"),
        ("Part,Price\nqm9700,£5", "cell B2: is in GBP.* finance.exchange_rates"),
        ("Part,Price (CHF)\nqm9700,5", "cell B1: is in CHF"),
        ("Currency,SEK\nPart,Price\nqm9700,5", "cell B1 .* is in SEK"),
        ("Part,Price,Currency\nqm9700,€5,USD", "cell B2 .* shown in EUR"),
        ("Part,Unit Price,Discount\nqm9700,100,40%", "cell B2 .* before or after the discount"),
        ("Part,List Price,Discount\nqm9700,100,40", "cell C2 .* a share or an amount"),
        ("Part,List Price,Discount %\nqm9700,100,0.4", "cell C2 .* could be 0.4% or 40%"),
        ("Part,List Price,Gold Tier Price\nqm9700,100,60", "'Gold Tier Price' .* may be the unit price"),
        ("Part,Qty,List Price,Net Price\nqm9700,10,100,600", "cell D2 .* one unit or for the line"),
        ("Part,Extended Price\nqm9700,600", "cell B2 .* no quantity"),
        ("Part,Price,UOM\nqm9700,5,box", "cell C2 .* per 'box'"),
        ("Part,Price,Lead Time\nqm9700,5,6", "cell C2 .* days or weeks"),
        ("Part,Price,Lead Time (Days)\nqm9700,5,48 hours", "cell C2 .* days or weeks"),
        ("Part,Price,Min Qty\nqm9700,5,2.5", "cell C2 .* whole number"),
        ("Part,Price,Valid Until\nqm9700,5,03/04/2027", "cell C2 .* day or the month first"),
        ("Catalog ID,Part Number,Price\nqm9700,MQM9790-NS2F,5", "cell B2 .* different parts"),
        ("Part,Qty,Price\nqm9700,1,5\nqm9700,10,4", "row 3: qm9700 costs 4 here and 5 in row 2"),
        ("Part,Min Qty,Price,Pack Size\nqm9700,1,5,2\nqm9700,10,4,5", "row 3: .* differ in pack size"),
        ("Part,Qty\nqm9700,5", "found no header row"),
        ("Part,Price", "has no lines"),
    ],
)
def test_names_the_place_of_what_it_cannot_read(csv, text, cause):
    with pytest.raises(InputError, match=cause):
        read(csv(text))


@pytest.mark.parametrize("error", ["#DIV/0!", "#REF!", "#N/A", "#NAME?", "#VALUE!", "#WERT!", "#¡DIV/0!", "Err:502"])
def test_a_formulas_error_in_a_text_file_is_named_where_it_is_needed(csv, error):
    assert prices(read(csv(f"Part,Price,Description\nqm9700,5,{error}\nXYZ-1,{error},\n"))) == {"qm9700": 5}
    with pytest.raises(InputError) as refusal:
        read(csv(f"Part,Price\nqm9700,{error}\n"))
    assert str(refusal.value).endswith(f"cell B2 (Price): holds the error {error}")


def test_all_faults_of_all_files_come_at_once(csv, tmp_path):
    with pytest.raises(InputError) as refusal:
        read(csv("Part,Price\nqm9700,5x\nqm9790,£5\nXYZ-1,5x\n"), tmp_path / "absent.csv", csv("", "empty.csv"))
    assert len(refusal.value.problems) == 4


def test_a_supplier_has_one_offer_for_a_part(csv):
    first = csv("Supplier: North\n" + CLEAN + "qm9700,24150.5\n")
    assert len(read(first, first, csv("Supplier: north\n" + CLEAN, "copy.csv")).offers) == 2
    with pytest.raises(InputError, match=r"new.csv, row 4: North quotes mma4z00-ns on other terms in acme.csv, row 4"):
        read(first, csv("Supplier: North\n" + CLEAN.replace("812", "800"), "new.csv"))


def test_huge_files_are_refused(csv):
    with (path := csv("")).open("wb") as file:
        file.truncate(50_000_001)
    with pytest.raises(InputError, match="larger than 50 MB"):
        read(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", "")
        archive.filelist[0].file_size = 500_000_001
    with pytest.raises(InputError, match="unpacks to more than 500 MB"):
        read(path)


ODD_CELLS = (
    "|0|1|5|1,234|0.4|40%|-3|1e99|€5|£|TBD|yes|4-6 weeks|9999999999 days|2027-13|03/04/2027|qm9700|ufm-licence|²"
)


@settings(max_examples=300)
@given(st.lists(st.sampled_from(sorted(ROLES)), max_size=4), st.data())
def test_any_table_gives_positive_prices_or_an_input_error(tmp_path_factory, headings, data):
    row = st.lists(st.sampled_from(ODD_CELLS.split("|")), min_size=len(headings), max_size=len(headings))
    rows = [["Part", "Price", *headings], ["qm9700", "9", *data.draw(row)], ["ufm-licence", "7", *data.draw(row)]]
    path = tmp_path_factory.getbasetemp() / "odd.csv"
    path.write_text("\n".join(map(";".join, rows)), encoding="utf-8")
    try:
        assert all(price > 0 for price in prices(read(path)).values())
    except InputError as error:
        assert all("odd.csv" in problem for problem in error.problems)
