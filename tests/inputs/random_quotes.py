"""A seeded generator of quotes in many layouts, each with the lines that it means. The figures are made up."""

import csv
import io
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from fpdf import FPDF
from openpyxl import Workbook

# By section: each part's number, its words, its usual price and the most that is ordered.
SECTIONS = {
    "Switches": [("MQM9700-NS2F", "Managed switch", 29000, 40), ("MQM9790-NS2F", "Unmanaged switch", 26000, 40)],
    "Optics": [("MMA4Z00-NS", "Finned module", 850, 900), ("MMS4X00-NM", "Single-mode module", 1200, 900)],
    "Cables": [("MFP7E10-N020", "Fibre, 20 m", 120, 900), ("MFP7E10-N030", "Fibre, 30 m", 150, 900)],
}
OPTION = "MMA4Z00-NS-FLT", "Flat module", 900, 20
# Each has a known heading, one in other English words, a Swedish one and a Polish one.
HEADINGS = {
    "position": ("Line", "#", "Rad", "Lp."),
    "part": ("Part Number", "Suggested model", "Varunummer", "Indeks"),
    "words": ("Description", "What it is", "Benämning", "Nazwa"),
    "pack": ("Pack Size", "Sold in lots of", "Förp.", "Opak."),
    "quantity": ("Qty", "Pieces wanted", "Antal", "Liczba"),
    "list": ("List Price", "Book price", "Bruttopris", "Cena kat."),
    "list amount": ("Extended List", "Book value", "Bruttobelopp", "Suma kat."),
    "discount": ("Discount %", "Off", "Avdrag", "Upust"),
    "net": ("Net Unit Price", "Price each at site", "Styckpris", "Cena"),
    "amount": ("Amount", "Sum of line", "Belopp", "Kwota"),
}
TOTALS = "Total", "Total", "Att betala", "Razem"
SUBTOTALS = "Subtotal", "Total {}", "Delsumma", "Razem {}"
# Each set of columns gives the price that is paid.
PRICE_COLUMNS = [
    ("quantity", "net", "amount"),
    ("quantity", "net"),
    ("quantity", "amount"),
    ("net",),
    ("net", "amount"),
    ("list", "net"),
    ("quantity", "list", "net"),
    ("quantity", "list", "amount"),
    ("quantity", "list", "net", "amount"),
    ("quantity", "list", "list amount", "net"),
    ("quantity", "list", "list amount", "amount"),
    ("quantity", "list", "list amount", "net", "amount"),
    ("list", "discount"),
    ("quantity", "list", "discount"),
    ("quantity", "list", "discount", "amount"),
    ("quantity", "list", "discount", "net"),
    ("quantity", "list", "discount", "net", "amount"),
]
MONEY = "list", "list amount", "net", "amount"


class Line(NamedTuple):
    number: str
    quantity: int
    price: float
    is_optional: bool


@dataclass
class RandomQuote:
    columns: list[str]
    # It is empty for a table without headings.
    header: list[str]
    letterhead: list[list[str]]
    body: list[dict]
    lines: list[Line]
    has_known_headings: bool
    has_cents: bool
    # The row of the body that starts the second page.
    page_break: int
    delimiter: str

    def cells(self, row, as_text=True):
        cells = {name: row.get(name, "") for name in self.columns}
        for name in MONEY:
            if as_text and cells.get(name, "") != "":
                cells[name] = f"{cells[name]:,.2f}" if self.has_cents else f"{cells[name]:.0f}"
        return list(cells.values())

    def rows(self, as_text):
        body = [self.cells(row, as_text) for row in self.body]
        header = [self.header] if self.header else []
        second_page = [*header, *body[self.page_break :]] if self.page_break < len(body) else []
        return [*self.letterhead, *header, *body[: self.page_break], *second_page]

    def as_csv(self):
        csv.writer(text := io.StringIO(), delimiter=self.delimiter).writerows(self.rows(as_text=True))
        return text.getvalue().encode("utf-8-sig")

    def as_xlsx(self):
        book = Workbook()
        for row in self.rows(as_text=False):
            book.active.append([None if cell == "" else cell for cell in row])
        book.save(content := io.BytesIO())
        return content.getvalue()

    def as_pdf(self):
        file = FPDF(orientation="landscape", format="A3")
        file.set_font("helvetica", size=8)
        widths = [55 if name == "words" else 34 for name in self.columns]
        for page in filter(None, (self.body[: self.page_break], self.body[self.page_break :])):
            file.add_page()
            for row in self.letterhead:
                file.cell(100, 6, " ".join(row), new_x="LMARGIN", new_y="NEXT")
            for row in (self.header, *map(self.cells, page)):
                top, left = file.y, file.l_margin
                for name, width, cell in zip(self.columns, widths, row, strict=False):
                    file.set_xy(left, top)
                    file.multi_cell(width, 3.5, str(cell), align="L" if name in ("part", "words") else "R")
                    left += width
                file.set_xy(file.l_margin, top + (10.5 if "\n" in "".join(map(str, row)) else 7))
        return bytes(file.output())


def random_quote(seed):
    chance = Random(seed)
    language = chance.choice([0, 0, 1, 2, 3])
    columns = _columns(chance)
    has_cents = chance.random() < 0.5
    body, lines = _body(chance, columns, language, has_cents)
    is_mixed = chance.random() < 0.3
    header = {name: HEADINGS[name][chance.choice([0, language]) if is_mixed else language] for name in columns}
    # Beside a discount or a net figure, suppliers call the list price so too.
    is_renamed = "list" in header and chance.random() < 0.25
    if is_renamed:
        header["list"] = "Unit Price"
    has_header = language == 0 or chance.random() < 0.85
    return RandomQuote(
        columns=columns,
        header=list(header.values()) if has_header else [],
        letterhead=chance.choice([[], [["Nordnett AS"], ["Konto:", "48120033"], []]]),
        body=body,
        lines=lines,
        has_known_headings=language == 0 and not is_renamed,
        has_cents=has_cents,
        page_break=chance.choice([len(body), chance.randrange(2, len(body))]),
        delimiter=chance.choice(",;\t"),
    )


def _columns(chance):
    figures = chance.choice(PRICE_COLUMNS)
    position = ["position"] if chance.random() < 0.6 else []
    # Without a quantity beside it, nothing but its heading could tell a pack size from one.
    pack = ["pack"] if "quantity" in figures and chance.random() < 0.3 else []
    columns = [*position, "part", "words", *pack, *figures]
    return chance.sample(columns, len(columns)) if chance.random() < 0.4 else columns


def _body(chance, columns, language, has_cents):
    """The rows below the header, and the lines among them."""
    step = chance.choice([1, 1, 10])
    position = chance.choice([0, 0, 100])
    usual_discount = chance.choice([None, 20, 35])
    lines = []

    def line(number, words, usual, most, is_optional=False):
        nonlocal position
        position += step * chance.choice([1, 1, 1, 1, 2])
        discount = usual_discount or chance.choice([5, 10, 25, 40])
        listed = round(usual * chance.uniform(1.0, 1.4), 2) if has_cents else usual * 6 // 500 * 100
        net = round(listed * (100 - discount) / 100, 2)
        quantity = chance.randrange(2, most)
        lines.append(Line(number, quantity, net, is_optional))
        return {
            "position": position,
            "part": number,
            "words": words + chance.choice(["", "", "\nas agreed at our meeting"]),
            "pack": 1 if usual > 1000 else chance.choice([1, 2, 4]),
            "quantity": quantity,
            "list": listed,
            "list amount": round(quantity * listed, 2),
            "discount": f"{discount}%",
            "net": net,
            "amount": round(quantity * net, 2),
        }

    sum_column = "amount" if "amount" in columns else "net" if {"net", "quantity"} <= set(columns) else None

    def total(words, rows):
        return [{"words": words, sum_column: round(sum(row["amount"] for row in rows), 2)}] if sum_column else []

    has_sections = chance.random() < 0.5
    body = []
    ordered = []
    for name, goods in SECTIONS.items():
        own = [line(*each) for each in chance.sample(goods, chance.choice([1, 2, 2]))]
        ordered += own
        if has_sections:
            # A section of one line often has no subtotal.
            subtotal = total(SUBTOTALS[language].format(name.lower()), own) if len(own) > 1 else []
            own = [{"words": name}, *own, *subtotal]
        body += own
    closing = total(TOTALS[language], ordered) if chance.random() < 0.7 else []
    place = chance.choice(["none", "none", "headed", "below", "above"])
    if place == "headed":
        return [*body, *closing, {}, {"words": "Optional items"}, line(*OPTION, True)], lines
    if place == "below" and closing:
        return [*body, *closing, {}, line(*OPTION, True)], lines
    if place == "above" and closing and language < 2:
        return [*body, {}, line(*OPTION, True), *closing], lines
    return [*body, *closing], lines
