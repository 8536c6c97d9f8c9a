"""Headings, units, tax, several suppliers and totals, as suppliers write them. The figures are made up."""

import datetime as dt

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from planner.errors import InputError
from planner.inputs.quotes.lines import Buyer
from planner.inputs.quotes.reader import read_quotes
from planner.inputs.scenario.schema import Finance
from tests.support import UNPRICED

SWITCH, MODULE = "MQM9790-NS2F", "MMS4X00-NM"


def prices(quotes):
    return {offer.part: (offer.breaks[0].price, offer.currency) for offer in quotes.offers}


def fates(quotes):
    return [line.fate for line in quotes.reports[0].lines]


@pytest.mark.parametrize(
    ("header", "cells", "price"),
    [
        (
            "Pos.;Art.-Nr.;Bezeichnung;Anzahl;E-Preis EUR;G-Preis EUR",
            "1;{};Switch;2;21.500,00;43.000,00",
            (21500, "EUR"),
        ),
        ("Hersteller-Nr.;Stück;Einzelpreis netto (€);Gesamt", "{};2;21.500,00;43.000,00", (21500, "EUR")),
        ("Réf.;Libellé;Quantité;P.U. HT (€);Total HT", "{};Commutateur;2;21 500,00;43 000,00", (21500, "EUR")),
        ("Reference;Designation;Qte;Prix unitaire en euros", "{};Commutateur;2;21500", (21500, "EUR")),
        ("Código;Descripción;Cantidad;Precio unitario;Importe", "{};Switch;2;21500;43000", (21500, "USD")),
        ("序号;产品名称;规格型号;单位;数量;单价（元）;金额（元）", "1;交换机;{};台;2;190000;380000", (190000, "CNY")),  # noqa: RUF001
        ("型号 Model;数量 Qty;单价(万元)", "{};2;19", (190000, "CNY")),
        ("型番;品名;数量;単価(円)", "{};スイッチ;2;4000000", (4e6, "JPY")),
        ("Item Name;Count;Total cost", "{};4;86000", (21500, "USD")),
        ("Mellanox P/N;Unit Price (USD, DAP, excl. VAT)", "{};21500", (21500, "USD")),
        ("Reseller SKU;NVIDIA Part No.;Unit Price [FOB Taipei]", "A-1;{};21500", (21500, "USD")),
        ("Part;Unit Price (k$)", "{};21.5", (21500, "USD")),
        ("Part;Preis (TEUR)", "{};21,5", (21500, "EUR")),
        ("Part;UOM;Unit Price", "{};Eaches;21500", (21500, "USD")),
        ("Part;UOM;Unit Price", "{};1 Each;21500", (21500, "USD")),
        ("Part;UOM;Unit Price", "{};per piece;21500", (21500, "USD")),
        ("Part;Unit Price (with VAT);VAT Rate", "{};24000;0.2", (20000, "USD")),
        ("Part;Unit Price (VAT incl.);VAT %", "{};24000;20", (20000, "USD")),
        ("Artikelnummer;Einzelpreis;Sonderpreis", "{};30.000,00 €;21.500,00 €", (21500, "EUR")),
        ("Part;Qty;Unit Price;Total (EUR)", "{};2;21500;43000", (21500, "EUR")),
        ("Artikelnummer;Menge;Einzelpreis", "{};2;21.500,00\nGesamtbetrag;;43.000,00 €", (21500, "EUR")),
        ("Part;Qty;Unit Price;Total", "{};2;24000;48000\nTotal incl. 20% VAT;;;48000", (20000, "USD")),
        ("Part;Qty;Unit Price;Total", "{};2;24000;48000\nAmount due;;;48000\nof which VAT 20%;;;8000", (20000, "USD")),
        ("Part;Unit Price incl. 25% VAT", "{};25000", (20000, "USD")),
        ("Part;Qty;Unit Price (ex VAT);Unit Price (inc VAT);Total (inc VAT)", "{};2;20000;24000;48000", (20000, "USD")),
        ("型号;含税单价(元);税率", "{};226000;13%", (200000, "CNY")),
        ("Référence;Prix unitaire TTC;TVA %", "{};24000;20", (20000, "USD")),
    ],
)
def test_headings_in_other_languages_and_with_qualifiers(quoted, header, cells, price):
    assert prices(quoted(f"{header}\n{cells.format(SWITCH)}\n")) == {"qm9790": price}


@pytest.mark.parametrize(
    ("statement", "cell", "price"),
    [
        ("All prices in thousands of USD", "21.5", (21500, "USD")),
        ("Amounts in EUR '000", "21.5", (21500, "EUR")),
        ("单位：万元", "19", (190000, "CNY")),  # noqa: RUF001
        ("币种：人民币", "190000", (190000, "CNY")),  # noqa: RUF001
        ("Prices include 25% VAT.", "25000", (20000, "USD")),
        ("Alle Preise inkl. 19% MwSt.", "23800", (20000, "USD")),
        ("以上报价含13%增值税", "22600", (20000, "USD")),
        ("Alle Preise einschließlich 19 % Umsatzsteuer", "23800", (20000, "USD")),
        ("Prices do not include 25% VAT.", "25000", (25000, "USD")),
        ("Prices exclude VAT at 20%", "25000", (25000, "USD")),
        ("以上报价不含税", "25000", (25000, "USD")),
        ("Thousands of happy customers", "25000", (25000, "USD")),
        ("Orders above $10,000 ship free", "25000", (25000, "USD")),
    ],
)
@pytest.mark.parametrize("layout", ["{0}\n{1}", "{1}\n{0}\n"])
def test_what_is_stated_above_or_below_the_table(quoted, statement, cell, price, layout):
    assert prices(quoted(layout.format(statement, f"Part;Unit Price\n{SWITCH};{cell}\n"))) == {"qm9790": price}


def test_a_total_with_tax_does_not_make_the_prices_gross(quoted):
    quotes = quoted(f"Part,Qty,Unit Price,Total\n{SWITCH},2,20000,40000\nVAT 20%,,,8000\nTotal incl. VAT,,,48000\n")
    assert prices(quotes) == {"qm9790": (20000, "USD")}
    assert [(total.stated, total.difference) for total in quotes.reports[0].totals] == [(48000, 0)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"Part,Price\n{SWITCH},24000\nAll prices include VAT", "cell A3: the prices include VAT or tax, but no rate"),
        (f"Part,Price\n{SWITCH},$24.350\n{MODULE},$900", "cell B2 .* could be 24350"),
        (f"Part,Unit Price,Gold Price\n{SWITCH},30000,24000", r"'Gold Price' \(24000\) may be the unit price"),
        (f"型号,目录价(元),折扣率\n{SWITCH},300000,70%", r"\(70%\) may be the discount"),
        (f"Part,List Price,Rebate\n{SWITCH},30000,20", "cell C1: 'Rebate' may hold the net price"),
        (f"Thing,Outlay\n{SWITCH},24000", "row 1 has 'Thing' and 'Outlay'"),
        (f"Part,Unit Price (per 100)\n{MODULE},90000", "found no header row"),
        ("id,price_usd,price_evidence\nqm9790,24000,estimate", "is a catalog.* give it as one"),
    ],
)
def test_what_reads_two_ways_is_refused(quoted, text, cause):
    with pytest.raises(InputError, match=cause):
        quoted(text)


def test_a_code_page_keeps_the_suppliers_name(quoted):
    text = f"供应商:,北方网络设备有限公司\n型号,产品描述,单价(元)\n{SWITCH},外部管理型交换机,190000\n{MODULE},单模双端口光模块,7000\n"
    assert quoted(text.encode("gbk")).reports[0].suppliers == ("北方网络设备有限公司",)


HEADER = "Part Number,Qty,Unit Price\n"
FIRST, SECOND = f"{SWITCH},2,24000\n", f"{MODULE},9,1100\n"


@pytest.mark.parametrize(
    "text",
    [
        f"Supplier:,East\nValid until:,2027-02-01\n{HEADER}{FIRST}\nSupplier:,West\n{HEADER}{SECOND}",
        f"Supplier: East\n{HEADER}{FIRST}Valid until: 2027-02-01\nSupplier: West\n{SECOND}",
        f"{HEADER}Supplier: East\nValid until: 2027-02-01\n{FIRST}Total,,48000\n\nDate: 2027-01-02\nSupplier: West\n{SECOND}",
        f"Supplier:,East\n{HEADER}{FIRST}Valid until: 2027-02-01\n\nSupplier:,West\nModel,Count,Price each\n{SECOND}",
    ],
)
def test_each_supplier_in_a_file_has_its_own_lines_and_terms(quoted, text):
    offers = quoted(f"{text}All prices in EUR\n").offers
    assert [(each.part, each.supplier, each.valid_until, each.currency) for each in offers] == [
        ("qm9790", "East", "2027-02-01", "EUR"),
        ("mms4x00-nm", "West", "", "EUR"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        f"Company,{HEADER}East,{FIRST}West,{SECOND}",
        f"Quote from East\n{HEADER}{FIRST}\nQuote from West\n{HEADER}{SECOND}",
    ],
)
def test_suppliers_in_a_column_or_a_title(quoted, text):
    assert [offer.supplier for offer in quoted(text).offers] == ["East", "West"]


def test_a_lump_sum_for_a_warranty_is_a_line_and_no_condition(quoted):
    quotes = quoted(
        f"Part,Description,Qty,Unit Price,Total\n{SWITCH},,2,24000,48000\n,Warranty,,,4000\n,Balance due,,,52000\n"
    )
    assert (fates(quotes), quotes.offers[0].conditions) == (["matched", "fee", "total"], "")
    assert quotes.reports[0].totals[0].difference == 0


def test_a_total_row_that_adds_up_every_column_is_no_line(quoted):
    quotes = quoted(f"Part,Qty,Unit Price,Total\n{SWITCH},2,24000,48000\n{MODULE},9,1000,9000\nTotal,11,25000,57000\n")
    assert (fates(quotes), quotes.reports[0].totals[0].difference) == (["matched", "matched", "total"], 0)


def test_a_german_sentence_ends_a_quote(quoted):
    assert fates(quoted(f"{HEADER}{FIRST}Dieses Angebot ist bis zum 30.06.2026 gültig.\n")) == ["expired"]


def test_a_supplier_is_one_however_its_name_is_punctuated(quoted):
    offers = quoted(f"Supplier: Acme\n{HEADER}{FIRST}", f"Supplier: ACME.\n{HEADER}{SECOND}").offers
    assert {offer.supplier for offer in offers} == {"Acme"}


@pytest.mark.parametrize(
    ("header", "cells", "breaks"),
    [
        ("Part Number,1-99,100-499,500+", "1100,1050,990", ((1, 1100), (100, 1050), (500, 990))),
        ('Part Number,Unit Price,Price 100+,"Price (1,000+)"', "1100,1050,990", ((1, 1100), (100, 1050), (1000, 990))),
        ("Part Number,Price @ 1,Price @ 50,Price @ 200", ",1050,990", ((50, 1050), (200, 990))),
        ("Part Number,Up to 99,100 to 499,Over 500", "1100,1050,990", ((1, 1100), (100, 1050), (501, 990))),
        ("Part Number,<100,100+,1k+", "1100,1050,990", ((1, 1100), (100, 1050), (1000, 990))),
        ("Part Number,1,10,100", "1100,call,990", ((1, 1100), (100, 990))),
        ("Part Number,Unit Price,,\n,1-9,10-99,>99", "1100,1050,990", ((1, 1100), (10, 1050), (100, 990))),
    ],
)
def test_breaks_as_columns(quoted, header, cells, breaks):
    quotes = quoted(f"{header}\n{MODULE},{cells}\nXYZ-1,5,4,3\n")
    assert quotes.offers[0].breaks == breaks
    assert fates(quotes) == ["matched", "unmatched"]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Description", "UFM, 3-year subscription"),
        ("Term (Years)", "3"),
        ("Licence Term", "3 yrs"),
        ("Description", "UFM 36 Monate"),
    ],
)
def test_a_licences_term_is_read_wherever_it_stands(quoted, heading, cell):
    assert prices(quoted(f"Catalog ID;{heading};Unit Price\nufm-licence;{cell};150\n")) == {"ufm-licence": (50, "USD")}


def test_every_row_with_money_has_a_fate_and_the_total_is_reconciled(quoted):
    text = f"""Part Number,Description,Qty,Unit Price,Amount
{SWITCH},Switch,2,24000,48000
OPT-FR-FLAT,"400G module, excl. VAT",100,600,60000
,"Fibre, total length 7 m",10,70,700
,"Cable with discount applied",10,50,500
,On-site training,,,$900
{MODULE},Module,9,,
,Subtotal,,,110100
SHIP-1,Shipping,1,400,400
,Project discount,,,(500)
,VAT 20%,,,22000
,Grand total,,,{{}}
"""
    quotes = quoted(text.format(132_000))
    assert fates(quotes) == [
        "matched",
        *["unmatched"] * 3,
        "fee",
        "missing",
        "total",
        "freight",
        "discount",
        "tax",
        "total",
    ]
    assert [line.split(":")[0] for line in quotes.reports[0].unmatched_lines] == ["row 3", "row 4", "row 5"]
    assert [total.difference for total in quotes.reports[0].totals] == [0]
    (total,) = quoted(text.format(139_000)).reports[0].totals
    assert (total.where, total.added, total.difference) == ("row 12", 132_500, 6500)


WORDS = [
    "VAT",
    "total",
    "tax",
    "discount",
    "freight",
    "module",
    "excl.",
    "Summe",
    "note:",
    "Supplier",
    "net",
    "3 m",
    "switch",
]


@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(st.sampled_from(["", "AB-12", "FR-FLAT"]), st.lists(st.sampled_from(WORDS), max_size=3)),
        min_size=1,
        max_size=4,
    )
)
def test_a_row_with_a_quantity_and_a_price_is_a_line_whatever_it_says(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "worded.csv"
    path.write_text(
        "Part,Description,Qty,Unit Price\n" + "".join(f"{number},{' '.join(words)},7,30\n" for number, words in rows)
    )
    (report,) = read_quotes([path], UNPRICED, Buyer(Finance(), dt.date(2027, 1, 1))).reports
    assert [(line.quantity, line.amount) for line in report.lines] == [(7, 210)] * len(rows)
    for line in report.lines:
        assert line.fate == "unmatched" or (line.fate == "freight" and "freight" in line.description)
