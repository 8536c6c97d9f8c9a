"""The rows of a quote side by side, each with its supplier, its currency and its amount before tax."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from planner.inputs.quotes.lines import LineReader
from planner.inputs.quotes.offers import Fate, ReadLine
from planner.inputs.quotes.outside_rows import enter_discounts_outside_rows
from planner.inputs.quotes.services import service_kind
from planner.inputs.quotes.table import QuoteTable, Record
from planner.inputs.quotes.tally import Tally
from planner.inputs.quotes.tax import UnknownRateError
from planner.inputs.quotes.words import sum_named
from planner.inputs.text.currencies import also_meant_by, currency_code
from planner.inputs.text.sheets import Cell
from planner.inputs.text.tables import Stated, is_words
from planner.inputs.text.typed import as_text

SUMS = "total", "tax", "freight", "discount"
# With no stated total, a table that is beyond these is a price list, though it has quantities.
_MOST_LINES = 1000
_MOST_SERVICES = 50
_MOST_SINGLE_LINES = 30
_MOST_SINGLE_PARTS = 4


class Section(NamedTuple):
    """One table, and its lines in the tally."""

    reader: LineReader
    lines: list[ReadLine]


@dataclass(eq=False)
class QuoteRow:
    """A line of the tally, with the cells that it was read from. ``at`` is its row in the sheet."""

    section: Section
    position: int
    at: int
    record: Record
    # It is on a price list, so nothing says that it is bought.
    is_listed: bool = False
    label: Stated | None = None
    is_optional: bool = False
    tax_rate: float = 0.0
    # Where the prices are said to include tax, if no rate is stated.
    unknown_tax: UnknownRateError | None = None

    @property
    def line(self) -> ReadLine:
        return self.section.lines[self.position]

    @property
    def table(self) -> QuoteTable:
        return self.section.reader.table

    @property
    def tally(self) -> Tally:
        return self.section.reader.tally

    @property
    def cells(self) -> list[Cell]:
        return [self.label.value] if self.label else self.table.sheet.rows[self.at]

    @property
    def words(self) -> str:
        return f"{self.line.number} {self.line.description}".strip()

    @property
    def source(self) -> str:
        return f"{self.tally.name}, {self.line.where}"

    @property
    def printed(self) -> float:
        """What it adds to the quote's total, with any tax that its price includes."""
        amount = self.tally.as_printed.get(self.line.where, self.line.amount) or 0.0
        return -abs(amount) if self.line.fate == "discount" else amount

    def change(self, **fields: Any) -> None:
        self.section.lines[self.position] = self.line._replace(**fields)

    def read_as(self, fate: Fate, remark: str) -> None:
        self.change(fate=fate, remark=remark)

    def add_remark(self, remark: str) -> None:
        self.change(remark="; ".join(filter(None, (self.line.remark, remark))))

    def note(self, remark: str) -> None:
        """Makes a remark that the report's notes hold too."""
        self.add_remark(remark)
        self.tally.note(self.line.where, remark)

    def set_amount(self, printed: float) -> None:
        """Takes an amount as the quote would print it."""
        self.tally.as_printed[self.line.where] = printed
        self.change(amount=round(printed / (1 + self.tax_rate), 6))


def quote_rows(sections: Sequence[Section], freight: dict[str, Stated]) -> list[QuoteRow]:
    """The rows of one file, in its order. Of a price list, only the sums are among them.

    ``freight`` has the cell of each line of freight or duty that has no row of its own.
    """
    labels = freight | enter_discounts_outside_rows(sections)
    sections = [section for section in sections if labels or section.reader.sorter.places]
    has_total = any(line.fate == "total" and line.amount for section in sections for line in section.lines)
    rows = []
    for section in sections:
        places = section.reader.sorter.places
        is_listed = _is_a_price_list(section, has_total)
        for position, line in enumerate(section.lines):
            if is_listed and line.fate not in SUMS:
                continue
            if label := labels.get(line.where):
                rows.append(QuoteRow(section, position, label.row, {}, is_listed, label))
            elif line.where in places:
                rows.append(QuoteRow(section, position, *places[line.where], is_listed))
    for row, neighbour in _with_neighbours(rows):
        if row.line.fate != "matched":
            row.change(supplier=_supplier(row, neighbour))
            row.change(currency=_currency(row, neighbour))
            _take_off_tax(row)
    return rows


def _is_a_price_list(section: Section, has_total: bool) -> bool:
    """A list may have a column of quantities too, which then holds its stock or a one."""
    reader, lines = section
    if not reader.table.has_amounts:
        return True
    if has_total:
        return False
    if len(lines) <= _MOST_LINES:
        if all(line.quantity is None and line.amount is None for line in lines if line.fate not in SUMS):
            return True
        services = sum(bool(service_kind(line.number, line.description)) for line in lines if not line.part)
        parts = sum(line.fate == "matched" for line in lines)
        is_one_of_each = all(line.quantity in (None, 1) for line in lines)
        is_long = len(lines) > _MOST_SINGLE_LINES or parts > _MOST_SINGLE_PARTS
        if services <= _MOST_SERVICES and not (is_one_of_each and is_long):
            return False
        if not services:
            return True
    reader.tally.note(
        reader.table.sheet.within(reader.table.header_row),
        "this is read as a price list, so none of its services is charged; if it is a quote, add a row with its total",
    )
    return True


def _with_neighbours(rows: list[QuoteRow]) -> Iterator[tuple[QuoteRow, ReadLine | None]]:
    """Each row with the nearest line of its table above it or, for the first, with the first that is matched."""
    section = None
    neighbour = None
    for row in rows:
        if row.section is not section:
            section = row.section
            neighbour = next((line for line in section.lines if line.fate == "matched"), None)
        if row.is_listed:
            above = (section.lines[at] for at in reversed(range(row.position)))
            neighbour = next((line for line in above if line.fate not in ("total", "tax")), neighbour)
        yield row, neighbour
        if row.line.fate not in SUMS:
            neighbour = row.line


def _supplier(row: QuoteRow, neighbour: ReadLine | None) -> str:
    """A row that leaves the supplier's column blank, or has a sum's name in it, belongs to the lines above."""
    reader = row.section.reader
    roles = [role for role in reader.supplier_roles if role in row.table.columns]
    for role in roles:
        name = " ".join(as_text(row.record.get(role, "")).split())
        is_alone = sum(cell != "" and is_words(cell) for cell in row.cells) == 1
        names_the_sum = row.line.fate in SUMS and sum_named(name) and (is_alone or row.line.description == name)
        if name and not names_the_sum:
            return reader.spellings.of(name)
    if roles and neighbour and "supplier" not in row.table.labels:
        return neighbour.supplier
    return reader.spellings.of(reader.sorter.supplier)


def _currency(row: QuoteRow, neighbour: ReadLine | None) -> str:
    """The amount's own sign comes first, then the line's currency, the quote's, that of the line above, and the plan's."""
    table = row.table
    usual = table.currency
    if not usual and neighbour and neighbour.supplier == row.line.supplier:
        usual = neighbour.currency
    with suppress(KeyError, ValueError):
        usual = currency_code(as_text(row.record["currency"]))
    priced = [row.record[role] for role in table.prices if role in row.record]
    for cell in priced or reversed(row.cells):
        figure = cell.rpartition(":")[2].strip("() ") if isinstance(cell, str) else cell
        with suppress(ValueError):
            if figure != "" and (own := table.amount(figure)[1]):
                return usual if usual in also_meant_by(str(figure), own) else own
    return usual or row.section.reader.buyer.finance.currency


def _take_off_tax(row: QuoteRow) -> None:
    line = row.line
    if line.fate in ("total", "tax") or not row.table.prices:
        return
    role = next((role for role in row.table.prices if role in row.record), row.table.prices[0])
    record = row.record
    if line.fate == "discount":  # the percentage in its words is no rate of tax
        record = {role: cell for role, cell in record.items() if role != "description"}
    try:
        row.tax_rate = row.section.reader.tax.rate(row.at, record, role)
    except UnknownRateError as error:
        row.unknown_tax = error
    if row.tax_rate and line.amount:
        row.set_amount(line.amount)
    if row.tax_rate and line.price:
        row.change(price=round(line.price / (1 + row.tax_rate), 6))
