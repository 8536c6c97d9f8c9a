"""Quotes whose contents and arithmetic say more than their headings. The figures are made up."""

import csv
import datetime as dt
import io
import re
from random import Random

import pytest
from fpdf import FPDF

import planner
from planner.auditing.bom import read_boms
from planner.errors import InputError
from planner.inputs.quotes.column_names import UnclearColumnsError, column_match
from planner.inputs.quotes.lines import Buyer
from planner.inputs.quotes.reader import read_quotes
from planner.inputs.scenario.schema import Finance
from tests.inputs.random_quotes import random_quote
from tests.support import scenario

GOODS = {"MQM9700-NS2F": ("qm9700", 29000), "MMA4Z00-NS": ("mma4z00-ns", 850), "MFP7E10-N020": ("mfp7e10-20m", 120)}
PRICES = dict(GOODS.values())
LINES = "MQM9700-NS2F,4,29000,116000\nMMA4Z00-NS,70,850,59500\nMFP7E10-N020,900,120,108000\n"
HEADER = "Part Number,Qty,Unit Price,Amount\n"
HEADINGS = {
    "position": ["Lp.", "Rad", "#"],
    "part": ["Part Number", "Varenummer", "Indeks", "Suggested model"],
    "words": ["Description", "Benämning", "Nazwa"],
    "quantity": ["Qty", "Antal", "Ilość", "Pieces wanted"],
    "price": ["Unit Price", "Styckpris", "Cena", "Price each at site"],
    "amount": ["Amount", "Belopp", "Wartość", "Sum of line"],
}


def prices(quotes):
    return {offer.part: offer.breaks[0].price for offer in quotes.offers}


def differences(quotes):
    return [total.difference for total in quotes.reports[0].totals]


@pytest.mark.parametrize("seed", range(80))
def test_any_layout_is_read_right(quoted, seed):
    chance = Random(seed)
    order = chance.sample(list(HEADINGS), len(HEADINGS))
    lines = []
    for position, (number, (_, price)) in enumerate(GOODS.items(), 1):
        count = chance.randrange(5, 400)
        lines.append(dict(zip(HEADINGS, (position, number, "Som avtalt", count, price, count * price), strict=True)))
    total = {"words": chance.choice(["Total", "Razem", "Yhteensä"]), "amount": sum(line["amount"] for line in lines)}
    option = {"part": "MMA4Z00-NS-FLT", "words": "Ekstra", "quantity": 7, "price": 901, "amount": 6307}
    body = chance.choice(
        [[*lines, total], [*lines, total, {}, option], [*lines, {}, option, total | {"words": "Total"}]]
    )
    header = [[chance.choice(HEADINGS[name]) for name in order]] if chance.random() < 0.8 else []
    letterhead = chance.choice([[], [["Nordnett AS"], ["Konto:", "48120033"], []]])
    rows = [*letterhead, *header, *([row.get(name, "") for name in order] for row in body)]
    csv.writer(text := io.StringIO(), delimiter=chance.choice(",;\t")).writerows(rows)
    quotes = quoted(text.getvalue().encode("utf-8-sig"))
    read = [(line.quantity, line.price, line.is_optional) for line in quotes.reports[0].lines if line.part]
    assert read == [(row["quantity"], row["price"], row is option) for row in body if "part" in row]
    assert differences(quotes) == [0]


@pytest.mark.parametrize("is_a_bom", [False, True])
@pytest.mark.parametrize("seed", range(100))
def test_any_quote_is_read_right_or_refused_with_the_cause(tmp_path, seed, is_a_bom):
    quote = random_quote(seed)
    form = ("csv", "csv", "csv", "xlsx", "pdf")[seed % 5]
    (path := tmp_path / f"quote.{form}").write_bytes(getattr(quote, f"as_{form}")())
    buyer = Buyer(Finance(), dt.date(2027, 1, 1), counts=is_a_bom)
    try:
        (report,) = read_quotes([path], planner.load_catalog(), buyer).reports
    except InputError as error:
        is_plain = quote.has_known_headings or (
            quote.header and "list" not in quote.columns and "amount" in quote.columns
        )
        assert not (is_plain and {"quantity", "net"} <= set(quote.columns))
        assert re.search(
            "The columns are|found no header row|could be|has no quantity|may hold the net|no rate", str(error)
        )
        return
    lines = [line for line in report.lines if line.part]
    assert [line.number for line in lines] == [line.number for line in quote.lines]
    for line, meant in zip(lines, quote.lines, strict=True):
        # A quote needs no quantities, and a bill of materials no prices.
        assert line.quantity in (meant.quantity, None)
        assert line.price == pytest.approx(meant.price, abs=0.011) or (is_a_bom and line.price is None)
        assert line.is_optional == meant.is_optional or line.quantity is None
    assert not report.unmatched and not any(total.difference for total in report.totals)


def test_a_unit_price_above_every_amount_is_the_list_price(quoted):
    quotes = quoted(f"{HEADER}MQM9700-NS2F,4,40000,116000\nMMA4Z00-NS,70,1000,59500\nMFP7E10-N020,900,150,108000")
    assert prices(quotes) == PRICES
    assert "'Unit Price' as the list price" in quotes.reports[0].notes[0]


@pytest.mark.parametrize(
    ("heading", "cell"), [("Cena", "700"), ("Avdrag", "15%"), ("Avdrag %", "15"), ("Saving", "15%")]
)
def test_a_net_price_or_a_discount_far_down_a_list_is_asked_about(quoted, heading, cell):
    others = "".join(f"X-{at},50,\n" for at in range(300))
    with pytest.raises(UnclearColumnsError, match=f"'{heading}'.* may be the"):
        quoted(f"Part,Unit Price,{heading}\n{others}MMA4Z00-NS,850,{cell}\n")


def test_a_page_of_lines_is_not_joined_to_the_next_pages_header(quoted):
    header = "Part Number,Qty,Styckpris\n"
    text = f"{header}MQM9700-NS2F,24,29000\n{header}MMA4Z00-NS,700,850\nMFP7E10-N020,200,120"
    assert prices(quoted(text)) == PRICES


@pytest.mark.parametrize("words", ["Subtotal", "Total switches", "Delsumma"])
def test_the_lines_after_a_sections_total_are_no_options(quoted, words):
    switches = "Switches\nMQM9700-NS2F,4,29000,116000\nMQM9790-NS2F,1,26000,26000\n"
    (report,) = quoted(f"{HEADER}{switches}{words},,,142000\nOptics\nMMA4Z00-NS,70,850,59500").reports
    assert [line.is_optional for line in report.lines if line.part] == [False] * 3


def test_a_total_that_leaves_out_the_first_section_differs(quoted):
    text = (
        f"{HEADER}MQM9700-NS2F,4,29000,116000\n\nMMA4Z00-NS,70,850,59500\nMFP7E10-N020,900,120,108000\nTotal,,,167500"
    )
    assert differences(quoted(text)) == [-116000]


@pytest.mark.parametrize(
    "text",
    [
        "Maker's code,Pieces wanted,Price each at site\nMQM9700-NS2F,4,29000\nMMA4Z00-NS,70,850\nMFP7E10-N020,9,120",
        "How many,Model,Line Total\n4,MQM9700-NS2F,116000\n70,MMA4Z00-NS,59500\n900,MFP7E10-N020,108000",
        f"Part,Amount,Price,Total\n{LINES}",
    ],
)
def test_the_contents_complete_the_headings(quoted, text):
    quotes = quoted(text)
    assert prices(quotes) == PRICES
    assert "the contents of the columns are read" in quotes.reports[0].notes[0]


def test_two_readings_are_asked_about_and_named_once(quoted):
    text = "Vare,Pris A,Pris B\nMQM9700-NS2F,35000,29000\nMMA4Z00-NS,990,850\nMFP7E10-N020,150,120\n"
    with pytest.raises(UnclearColumnsError, match=r"'Pris B' \(29000; 850\) may be the unit price") as caught:
        quoted(text)
    (question,) = caught.value.questions
    match = column_match(question.supplier, question.columns[2].name, "unit price")
    assert prices(quoted(text, f"{','.join(match)}\n{','.join(match.values())}\n")) == PRICES


@pytest.mark.parametrize("words", ["Total List Price", "Total brut"])
def test_a_sum_at_list_prices_is_not_the_total(quoted, words):
    text = (
        f"Part,List Price,Qty,Unit Price,Amount\nMQM9700-NS2F,50000,4,29000,116000\n{words},,,,200000\nTotal,,,,116000"
    )
    assert differences(quoted(text)) == [0]


def test_a_total_that_nothing_explains_still_differs(quoted):
    assert differences(quoted(f"{HEADER}{LINES}Total,,,280000")) == [-3500]


def test_a_scale_and_a_currency_in_any_word_order(quoted):
    (offer,) = quoted("Model,Price\nMQM9700-NS2F,21\n注:本表价格均以人民币万元计\n".encode("utf-8-sig")).offers
    assert (offer.breaks[0].price, offer.currency) == (210000, "CNY")


def test_a_switchs_number_and_price_outweigh_a_word_of_support(quoted):
    assert prices(quoted("Part,Description,Price\nMQM9700-NS2F,本体 保守つき,29000".encode("utf-8-sig"))) == {
        "qm9700": 29000
    }


@pytest.mark.parametrize("header", [HEADER, "Vare,Antal,Styckpris,Belopp"])
def test_a_pdfs_letterhead_and_conditions_are_no_lines(quoted, header):
    lines = [line.split(",") for line in LINES.split()]
    file = FPDF()
    file.set_font("helvetica", size=9)
    pages = lines[:2], [lines[2], ["", "", "Total", "283500"], [], ["1.", "Title passes on payment"]]
    for number, page in enumerate(pages):
        file.add_page()
        for row in (["Sales desk", "", "", f"7730012{number}"], [], header.strip().split(","), *page):
            for text in row:
                file.cell(45, 7, text)
            file.ln(7)
    quotes = quoted(bytes(file.output()))
    assert (prices(quotes), quotes.reports[0].unmatched, differences(quotes)) == (PRICES, 0, [0])


def test_a_bom_under_other_headings_and_a_half_metre_length(tmp_path):
    (path := tmp_path / "bom.csv").write_text(
        "Count,Component,Advised model\n12,Switch,MQM9700-NS2F\n8,Cable,MCP7Y00-N00A"
    )
    (bom,) = read_boms([path], scenario(512), planner.load_catalog())
    assert bom.units == {"qm9700": 12, "mcp7y00-0.5m": 8}
