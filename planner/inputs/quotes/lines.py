"""Each line that names a catalog part, with its net price and its currency."""

import datetime as dt
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from planner import phrases
from planner.inputs.catalog.parts import Nic, Service, Switch
from planner.inputs.fields import squeezed
from planner.inputs.quotes import cells, doubts
from planner.inputs.quotes.conditions import included_support, support_fee
from planner.inputs.quotes.headings import FOREIGN, NET_PRICES, PRICES, spelling_of, unknown_currency, unknown_words
from planner.inputs.quotes.labels import SHOWN
from planner.inputs.quotes.offers import Fate, ReadLine, SupportTerm
from planner.inputs.quotes.prices import LineFigures, NetPrice, UnclearPriceError, net_price, term_price
from planner.inputs.quotes.reference import sku_of
from planner.inputs.quotes.rows import PartRow, RowSorter
from planner.inputs.quotes.table import QuoteTable
from planner.inputs.quotes.tally import Tally
from planner.inputs.quotes.tax import IncludedTax, UnknownRateError
from planner.inputs.quotes.terms import LineTerms, TermReader
from planner.inputs.quotes.words import NOT_THE_PART, kind_of, names_support
from planner.inputs.scenario.schema import Finance
from planner.inputs.text.currencies import also_meant_by, named_currency
from planner.inputs.text.sheets import Cell, CurrencyAmount, cell_text
from planner.inputs.text.tables import is_words
from planner.inputs.text.typed import as_text, shown

_MAX_PRICE = 1e12
# Support for a usual term costs less than this share of the equipment's built-in price.
_MORE_THAN_SUPPORT = 0.7
_BY_THE_YEAR = re.compile(r"(?i)(\bper|\ba|/) ?(year|yr|annum)\b")
_LOOKS_LIKE_A_PRICE = re.compile(
    r"(?i)price|cost|discount|rebate|\bnet\b|preis|rabatt|prix|remise|precio|prezzo|prijs|[价價価折]|^\W*\d|\d\W*$"
)


class Buyer(NamedTuple):
    """What a quote is read against. One who ``only_looks`` needs no exchange rates."""

    finance: Finance
    order_date: dt.date
    confirmed_prices: Mapping[str, float] = {}
    only_looks: bool = False
    # A bill of materials needs quantities instead of prices, and may have a part on several lines.
    counts: bool = False


class QuoteLine(NamedTuple):
    """``terms`` are fields of ``Offer``, and hold only what the line states."""

    row: PartRow
    supplier: str
    min_quantity: int
    min_order: int
    price: float
    terms: dict[str, Any]
    # The tax that was taken off the quoted price.
    tax_rate: float = 0.0


class Spellings:
    """Each supplier's name as it was first spelt, since case and punctuation do not count."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}
        self._known: dict[str, str] = {}

    def of(self, name: str) -> str:
        if name not in self._known:
            key = squeezed(unicodedata.normalize("NFC", name)) or name
            self._known[name] = self._first.setdefault(key, name)
        return self._known[name]


class _SetAsideError(Exception):
    def __init__(self, fate: Fate, remark: str) -> None:
        self.fate, self.remark = fate, remark


def _only_lines_of_equipment(rows: Sequence[PartRow | ReadLine]) -> set[str]:
    """The places of the lines that speak of support, but are the only ones with the number of a switch or a NIC."""
    lines = [row for row in rows if type(row) is PartRow]
    doubt = f"is described as {NOT_THE_PART['support']},"
    doubted = [row for row in lines if row.doubt and row.doubt.startswith(doubt)]
    uses = Counter(row.part.id for row in lines) if doubted else {}
    return {
        row.where
        for row in doubted
        if uses[row.part.id] == 1 and row.part.price_usd and isinstance(row.part, Switch | Nic)
    }


class LineReader:
    def __init__(self, table: QuoteTable, sorter: RowSorter, buyer: Buyer, tally: Tally, spellings: Spellings) -> None:
        self.table = table
        self.sorter = sorter
        self.buyer = buyer
        self.tally = tally
        self.spellings = spellings
        # The columns that may name a line's supplier.
        self.supplier_roles = ["supplier", "vendor"]
        self._finance = buyer.finance
        self._headings = {role: table.heading(role) for role in table.columns}
        self._prices = [role for role in PRICES if role in self._headings]
        self._currencies = {role: named_currency(self._headings[role].replace("_", " ")) for role in self._prices}
        self._unread = {at: name for at, name in table.other_headings.items() if _LOOKS_LIKE_A_PRICE.search(name)}
        self.terms = TermReader(table, tally, sorter.supplier)
        self._header = table.sheet.within(table.header_row)
        self._states_support = "support" in table.columns or "support" in table.labels
        self._without_rate: set[str] = set()
        self._remarks: list[str] = []
        # The places of the lines whose price may outweigh a word of their description.
        self._vouched: set[str] = set()
        self.tax = IncludedTax(table, ())

    def lines(self) -> Iterator[QuoteLine]:
        """Enters every row in the tally, in the file's order."""
        self._note_the_columns()
        rows = list(self.sorter.rows())
        self.tax = IncludedTax(
            self.table, [row for row in rows if isinstance(row, ReadLine) and row.fate in ("tax", "total")]
        )
        names_maker = self._vendor_is_the_maker([row for row in rows if isinstance(row, PartRow)])
        if names_maker:
            self.supplier_roles.remove("vendor")
        supplier = self.sorter.supplier
        self._vouched = _only_lines_of_equipment(rows)
        for row in rows:
            if isinstance(row, ReadLine):
                self.tally.enter(row)
                continue
            if names_maker:
                row.record.pop("vendor", None)
            for line in self._entered(row):
                supplier = line.supplier
                yield line
        if whole := self.table.labels.get("whole"):
            total = ReadLine(
                whole.sheet.within(whole.row), "total", "", whole.heading, amount=self.table.money(whole.value)
            )
            if whole.row < self.table.first_row or whole.sheet is not self.table.sheet:
                currency = self.table.currency or self._finance.currency
                self.tally.enter(total._replace(currency=currency, supplier=supplier))

    def _note_the_columns(self) -> None:
        table, note = self.table, self.tally.note
        if table.inferred:
            meanings = (f"{shown(table.header[at])} as the {name}" for at, name in sorted(table.inferred.items()))
            note(self._header, f"the contents of the columns are read: {phrases.series(meanings)}")
        for heading in self._unread.values():
            note(self._header, f"the column {shown(heading)} is not read")
        for role, column in table.columns.items():
            if column in table.sheet.hidden_columns:
                note(self._header, f"the column '{self._headings[role]}' is hidden, but is read")
        for role, scale in table.scales.items():
            if role and scale != 1:
                note(self._header, f"the figures under '{self._headings[role]}' are read as units of {scale:,.0f}")
        if (label := table.labels.get("currency")) and label.heading == SHOWN:
            note(
                label.sheet.within(label.row),
                f"only this shows a currency, so prices without one are read in {table.currency}",
            )
        elif not (table.currency or table.signs) and any(
            spelling_of(self._headings[role]) in FOREIGN
            or (table.columns[role] in table.inferred and "currency" not in table.columns)
            or ("currency" not in table.columns and unknown_words(self._headings[role]))
            for role in self._prices
        ):
            note(self._header, f"no currency is stated, so the prices are read in {self._finance.currency}")
        if table.breaks:
            starts = phrases.series(f"{start:,}" for start in table.breaks.values())
            note(self._header, f"the columns of prices are read as breaks, from {starts} units")

    def _entered(self, row: PartRow) -> list[QuoteLine]:
        """A row with a column for each break is one line of the tally, and several of its offer."""
        self._remarks.clear()
        if row.remark:
            self._remark(row, row.remark)
        try:
            readings = self._by_break(row) if self.table.breaks else [(self, row, 0)]
            lines = [line for reader, each, start in readings if (line := reader._line(each, start))]
        except _SetAsideError as aside:
            read = self.sorter.line(row.where, aside.fate, row.record, aside.remark, row.part.id)
            self.tally.enter(read._replace(doubt=row.doubt, compatible=row.compatible))
            return []
        for first in lines[:1]:
            quantity, _, amount = self.table.glance(row.record) if self.table.has_amounts else (None, None, None)
            if amount and not self.buyer.counts:
                amount = self._net_amount(row, first, amount)
            names, terms = self.sorter.names_of(row.record), (first.terms["currency"], first.supplier)
            self.tally.enter(
                ReadLine(
                    row.where,
                    "matched",
                    *names,
                    quantity,
                    first.price,
                    amount,
                    *terms,
                    row.part.id,
                    "; ".join(self._remarks),
                    (),
                    "",
                    row.compatible,
                )
            )
        return lines

    def _net_amount(self, row: PartRow, line: QuoteLine, printed: float) -> float:
        """A line's amount before tax and, for a subscription that is priced by the month or year, for its whole term."""
        amount = printed / (1 + line.tax_rate)
        if isinstance(row.part, Service) and "extended" not in row.record:
            quantity = self.table.glance(row.record)[0] or 0
            amount = line.price * (line.terms.get("term_years") or 1) * quantity
            printed = amount * (1 + line.tax_rate)
        if line.tax_rate:
            self.tally.as_printed[row.where] = printed
        return round(amount, 4)

    def _by_break(self, row: PartRow) -> list[tuple["LineReader", PartRow, int]]:
        breaks = self.table.breaks
        rest = {role: cell for role, cell in row.record.items() if role not in (*PRICES, "quantity", "discount")}
        filled = [role for role in breaks if role in row.record and not is_words(row.record[role])]
        further = [
            (self._break_readers[role], row._replace(record=rest | {"net": row.record[role]}), breaks[role])
            for role in filled
        ]
        has_base = "net" not in breaks and not row.record.keys().isdisjoint(NET_PRICES)
        return [(self, row, 0)] * (has_base or not further) + further

    @cached_property
    def _break_readers(self) -> dict[str, "LineReader"]:
        table = self.table
        others = {role: at for role, at in table.columns.items() if role not in PRICES}
        tables = {role: replace(table, columns=others | {"net": table.columns[role]}) for role in table.breaks}
        return {
            role: LineReader(own, self.sorter, self.buyer, self.tally, self.spellings) for role, own in tables.items()
        }

    def _remark(self, row: PartRow, remark: str) -> None:
        self._remarks.append(remark)
        self.tally.note(row.where, remark)

    def _vendor_is_the_maker(self, rows: list[PartRow]) -> bool:
        """Distributors call the manufacturer the vendor. Buyers call the supplier so."""
        if "vendor" not in self._headings or "supplier" in self._headings:
            return False
        pairs = {(str(row.record["vendor"]), row.part.vendor) for row in rows if "vendor" in row.record}
        branded = [(squeezed(named), maker.lower().split()) for named, maker in pairs if maker not in ("", "Generic")]
        is_maker = "vendor_number" in self._headings or (
            bool(branded) and all(any(word in named for word in maker) for named, maker in branded)
        )
        meaning = "manufacturer" if is_maker else "supplier"
        self.tally.note(self._header, f"the column '{self._headings['vendor']}' is assumed to name the {meaning}")
        return is_maker

    def _line(self, row: PartRow, start: int) -> QuoteLine | None:
        role = next(filter(row.record.__contains__, self._prices), None)
        if role is None or is_words(row.record[role]):
            raise _SetAsideError(
                "missing", f"{row.part.id} has no price{f', only {shown(row.record[role])}' if role else ''}"
            )
        if (figures := self._figures(row, role)) is None or (priced := self._price(row, figures)) is None:
            return None
        terms = self.terms.of(row)
        for remark in terms.remarks:
            self._remark(row, remark)
        if terms.until and terms.until < self.buyer.order_date:
            raise _SetAsideError(
                "expired",
                f"{row.part.id} was valid until {terms.until}, and the order date is {self.buyer.order_date}",
            )
        # This runs for each line of a long list, and isinstance is slow on a model.
        service = row.part if type(row.part) is Service else None
        price, years = self._for_its_term(row, service, priced, figures) if service else (priced.amount, None)
        tax_rate = self._tax_in(row, priced.role)
        price /= 1 + tax_rate
        currency = self._currency(row, priced.role)
        self._doubt(row, price, currency, figures.quantity, years is not None, priced.role)
        stated = {"currency": currency, **terms.stated}
        if row.number:
            stated["number"] = row.number
        if sku := sku_of(row):
            stated["sku"] = sku
        if service:
            if service.billing == "yearly" and (years or figures.quantity):
                stated["term_years"] = years or 1.0
        elif not (terms.support or terms.exceptions) and (included := self._included_support(row)):
            stated["support"] = included
        if (terms.support or terms.exceptions) and (support := self._support(row, terms, figures, currency, tax_rate)):
            stated["support"] = support
            self.tally.support[row.part.id] = support
        start = start or self.terms.read(row, "min_quantity") or 0
        # A third of a price for three years must still give the line's amount to the cent.
        return QuoteLine(
            row, self.spellings.of(terms.supplier), start, terms.min_order, round(price, 10), stated, tax_rate
        )

    def _doubt(
        self, row: PartRow, price: float, currency: str, quantity: int | None, has_term: bool, role: str
    ) -> None:
        finance, part = self._finance, row.part
        if (rate := finance.rate_of(currency)) is None:
            return
        ratio = doubts.times_usual(part, price * rate, finance.dollar)
        cause = f"it {row.doubt}" if row.doubt else ""
        if row.where in self._vouched and ratio >= _MORE_THAN_SUPPORT and doubts.is_usual(ratio):
            self._remark(row, f"it speaks of support, but has the number and the price of the {part.name}")
            return
        if not (cause or doubts.is_usual(ratio)):
            words = as_text(row.record.get("description", ""))
            is_wary = ratio < 1 and (
                "is read from" in row.remark or kind_of(words) in NOT_THE_PART or names_support(words)
            )
            cause = doubts.likely_cause(part, ratio, quantity, has_term, is_wary)
        if cause and not doubts.is_confirmed(price * rate, self.buyer.confirmed_prices.get(part.id)):
            cell = self.table.sheet.within(row.at, self.table.columns[role]).rpartition(", ")[2]
            sentence = doubts.doubt_sentence(part, price * rate, finance.dollar, finance.currency, cause)
            raise _SetAsideError("held", f"in {cell}, {sentence}")

    def _tax_in(self, row: PartRow, role: str) -> float:
        try:
            rate = self.tax.rate(row.at, row.record, role)
        except UnknownRateError as error:
            self.tally.refuse(error.place, error)
            return 0.0
        if rate:
            self._remark(row, f"the price includes {rate * 100:g}% VAT or tax, which is taken off")
        return rate

    def _support(
        self, row: PartRow, terms: LineTerms, figures: LineFigures, currency: str, tax_rate: float
    ) -> SupportTerm | None:
        """The support that a line's conditions make mandatory, or include."""
        try:
            fee = support_fee(
                self.table, terms.support, terms.exceptions, figures.quantity, self._finance.years, currency
            )
        except ValueError as error:
            place = self.terms.stated(row, "support") or self.terms.stated(row, "exceptions")
            self.tally.refuse(place.place if place else self.table.place(row.at), error)
            return None
        if fee is None:
            return self._included_support(row)
        self._remark(row, "the mandatory support fee is bought with each unit")
        if fee.assumption:
            self._remark(row, fee.assumption)
        return fee.term.model_copy(update={"price": round(fee.term.price / (1 + tax_rate), 9)})

    def _included_support(self, row: PartRow) -> SupportTerm | None:
        support = (self.terms.read(row, "support") or "") if self._states_support else ""
        description = row.record.get("description", "")
        if description == row.part.description or not isinstance(description, str):
            description = ""
        if (support or description) and (term := included_support(support, description)):
            self._remark(row, f"support for {term.years * 12:g} months is included in the price")
            return term
        return None

    def _amount(self, cell: Cell, role: str) -> float:
        amount, _ = self.table.amount(cell)
        if not 0 <= amount < _MAX_PRICE:
            raise ValueError(f"{shown(cell_text(cell))} is {'negative' if amount < 0 else 'too large'}")
        return amount * self.table.scales[role]

    def _figures(self, row: PartRow, needed: str) -> LineFigures | None:
        """A fault in a column that only confirms the ``needed`` one does not stop the line."""
        figures: dict[str, Any] = {}
        # With no quantity and no discount, the other prices can tell nothing of a net one.
        is_alone = needed in NET_PRICES and "quantity" not in row.record and "discount" not in row.record
        for role in (needed,) if is_alone else (*self._prices, "quantity", "discount"):
            if (cell := row.record.get(role)) is None:
                continue
            try:
                if role == "discount":
                    figures[role] = cells.share(self.table, cell, self._headings[role], role)
                else:
                    figures[role] = cells.count(self.table, cell) if role == "quantity" else self._amount(cell, role)
            except ValueError as error:
                if role == needed or (needed not in NET_PRICES and not is_words(cell)):
                    self.tally.refuse(self.table.place(row.at, role), error)
                    return None
        return LineFigures(**figures)

    def _price(self, row: PartRow, figures: LineFigures) -> NetPrice | None:
        discount_unread = "discount" in row.record and figures.discount is None
        try:
            price = net_price(figures, discount_unread) or self._list_price(row, figures)
        except UnclearPriceError as error:
            self.tally.refuse(self.table.place(row.at, error.role), error)
            return None
        if price is None or not price.amount:
            cause = "has a price of zero, as an included item has" if price else "has only a list price"
            raise _SetAsideError("missing", f"{row.part.id} {cause}")
        if price.working:
            self._remark(row, price.working)
        return price

    def _list_price(self, row: PartRow, figures: LineFigures) -> NetPrice | None:
        """A list price counts only in a table that has no place for a net one."""
        if figures.list is None or any(role in self._headings for role in NET_PRICES):
            return None
        if self._unread:
            column, heading = next(iter(self._unread.items()))
            cause = f"'{heading}' may hold the net price; head it 'Net Unit Price' or 'Discount %', or delete it"
            self.tally.refuse(self.table.sheet.place(self.table.header_row, column), cause)
        return NetPrice(figures.list, "list", "there is no net price or discount, so the list price is used")

    def _for_its_term(
        self, row: PartRow, service: Service, price: NetPrice, figures: LineFigures
    ) -> tuple[float, float | None]:
        """A licence's price for what the catalog counts, one year or the whole term, and the years that the line
        states.
        """
        months, priced_months = (self.terms.read(row, role) for role in ("months", "priced_months"))
        is_yearly = service.billing == "yearly"
        source = ""
        words = " ".join(as_text(row.record[role]) for role in ("description", "item", "model") if role in row.record)
        if is_yearly and not months and _BY_THE_YEAR.search(f"{words} {row.record.get('per', '')}"):
            if figures.extended and figures.quantity:
                return price.amount, max(1, round(figures.extended / figures.quantity / price.amount))
            return price.amount, (cells.term_in(words) or (12 if figures.quantity else 0)) / 12
        if not months and is_yearly and (months := cells.term_in(words)):
            source = ", as read from the description,"
        if not months:
            if is_yearly:
                self._remark(row, "a subscription with no term is assumed to be priced for one year")
            return price.amount, None
        period, share = ("one year", 12 / months) if is_yearly else ("its whole term", 1)
        self._remark(row, f"a licence for {months} months{source} is priced for {period}")
        return term_price(price, figures, months, priced_months) * share, months / 12

    def _currency(self, row: PartRow, role: str) -> str:
        """The price's own sign comes first, then the line's currency, the heading's, the quote's and the plan's."""
        cell, plan_code = row.record[role], self._finance.currency
        own = self.table.amount(cell)[1]
        named: str | None = self.terms.read(row, "currency")
        heading = self._currencies[role]
        if not (own or named or heading):
            for place, cause in self._unknown_currencies:
                self.tally.refuse(place, cause)
            return plan_code
        code, source = own or heading, (row.at if own else self.table.header_row, self.table.columns[role])
        written = self._headings[role] if not own else "" if isinstance(cell, CurrencyAmount) else str(cell)
        shared = also_meant_by(written, code)
        # A cell's format is often a template's, which the supplier did not look at.
        if named and own and own != named and named not in shared and ("currency" in row.record or not written):
            self.tally.refuse(self.table.place(row.at, role), f"is shown in {own}, but the currency is {named}")
        stated = None
        if named and (not code or named in shared or (not own and "currency" in row.record)):
            code, stated = named, self.terms.stated(row, "currency")
        elif plan_code in shared:
            self.tally.note(row.where, f"the currency sign is read as {code}; name the currency if it is {plan_code}")
        if code and self._finance.rate_of(code) is None:
            self.require_rate(code, row.where, stated.place if stated else self.table.sheet.place(*source))
        return code or plan_code

    @cached_property
    def _unknown_currencies(self) -> list[tuple[str, str]]:
        """The place of each heading of prices with an unknown sign, and what to do about it."""
        faults = []
        for role in self._prices:
            if sign := unknown_currency(self._headings[role]):
                cause = (
                    f"{shown(sign)} is not a known currency; name the currency above the table, like 'Currency: EUR', "
                    "or save the file as CSV UTF-8 if the sign is garbled"
                )
                faults.append((self.table.place(self.table.header_row, role), cause))
        return faults

    def require_rate(self, code: str, where: str, place: str) -> None:
        """Refuses a currency that has no rate of exchange, once. ``place`` is the cell that names it."""
        if self._finance.rate_of(code) is not None or code in self._without_rate:
            return
        self._without_rate.add(code)
        if self.buyer.only_looks:
            self.tally.note(
                where, f"prices in {code} are not compared with the catalog's, as the exchange rate is missing"
            )
        else:
            cause = (
                f"is in {code}; state the worth of 1 {code} in {self._finance.currency} under finance.exchange_rates"
            )
            self.tally.refuse(place, cause)
