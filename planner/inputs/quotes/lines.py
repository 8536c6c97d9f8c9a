"""The price and the terms of each line that names a catalog part."""

import contextlib
import datetime as dt
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, TypeVar

from planner.inputs.catalog.parts import Cable, Module, Service
from planner.inputs.fields import squeezed
from planner.inputs.quotes import cells
from planner.inputs.quotes.headings import KEYS, NET_PRICES, PRICES
from planner.inputs.quotes.layout import QuoteTable, Stated
from planner.inputs.quotes.prices import Figures, NetPrice, UnclearPriceError, net_price, term_price
from planner.inputs.quotes.rows import PartRow
from planner.inputs.quotes.tally import Tally
from planner.inputs.scenario.schema import Finance
from planner.inputs.text.currencies import also_meant_by, currency_code, named_currency
from planner.inputs.text.dates import last_day
from planner.inputs.text.sheets import Cell, CurrencyAmount, cell_text
from planner.inputs.text.tables import Table
from planner.inputs.text.typed import shown

T = TypeVar("T")
_MAX_PRICE = 1e12
_OWN_ROLES = (*KEYS, *PRICES, "description", "offered", "quantity", "discount", "min_quantity")
_LOOKS_LIKE_A_PRICE = re.compile(r"(?i)price|cost|discount|rebate|\bnet\b|^\d[\d,]* ?(\+|-\d)")
_SAYS_COMPATIBLE = re.compile(r"(?i)(?<!backward )(?<!backwards )\bcompatible\b(?! with)|\b(third|3rd)[- ]party\b")


class QuoteLine(NamedTuple):
    """``terms`` are fields of ``Offer``, and hold only what the line states."""

    part: str
    supplier: str
    compatible: bool
    min_quantity: int
    min_order: int
    price: float
    terms: dict[str, Any]
    table: Table
    at: int


class _Terms(NamedTuple):
    supplier: str
    min_order: int
    until: dt.date | None
    stated: dict[str, Any]
    remarks: list[str]


class LineReader:
    def __init__(self, quote: QuoteTable, finance: Finance, order_date: dt.date, tally: Tally) -> None:
        self._quote, self._table, self._tally = quote, quote.table, tally
        self._finance, self._order_date = finance, order_date
        self._headings = {role: quote.table.heading(role) for role in quote.table.columns}
        self._prices = [role for role in PRICES if role in self._headings]
        self._heading_currencies = {
            role: named_currency(self._headings[role].replace("_", " ")) for role in self._prices
        }
        self._unread = {at: name for at, name in quote.table.other_headings.items() if _LOOKS_LIKE_A_PRICE.search(name)}
        self._known: dict[tuple[str, type, Cell], Any] = {}
        self._term_roles = [role for role in self._headings if role not in _OWN_ROLES]
        self._known_terms: dict[tuple[Cell | None, ...], _Terms] = {}

    def lines(self, rows: list[PartRow]) -> Iterator[QuoteLine]:
        for heading in self._unread.values():
            self._note(self._table.header_row, f"the column {shown(heading)} is not read")
        for role, column in self._table.columns.items():
            if column in self._table.sheet.hidden_columns:
                self._note(self._table.header_row, f"the column '{self._headings[role]}' is hidden, but is read")
        names_maker = self._vendor_is_the_maker(rows)
        for row in rows:
            if names_maker:
                row.record.pop("vendor", None)
            if line := self._line(row):
                self._tally.matched += 1
                yield line

    def _vendor_is_the_maker(self, rows: list[PartRow]) -> bool:
        """Distributors call the maker the vendor. Buyers call the supplier so."""
        if "vendor" not in self._headings or "supplier" in self._headings:
            return False
        pairs = {(str(row.record["vendor"]), row.part.vendor) for row in rows if "vendor" in row.record}
        branded = [(squeezed(named), maker.lower().split()) for named, maker in pairs if maker not in ("", "Generic")]
        is_maker = "vendor_number" in self._headings or (
            bool(branded) and all(any(word in named for word in maker) for named, maker in branded)
        )
        meaning = "maker" if is_maker else "supplier"
        self._note(self._table.header_row, f"the column '{self._headings['vendor']}' is taken to name the {meaning}")
        return is_maker

    def _stated(self, row: PartRow, role: str) -> Stated | None:
        if role not in row.record:
            return self._quote.labels.get(role)
        return Stated(row.record[role], self._headings[role], self._table.sheet, row.at, self._table.columns[role])

    def _read(self, row: PartRow, role: str, parse: Callable[[Stated], T]) -> T | None:
        """A line's value or, failing that, the quote's. Terms repeat from line to line, so each is parsed once."""
        if role not in row.record and role not in self._quote.labels:
            return None
        cell = row.record.get(role, "")
        key = role, type(cell), cell
        if key not in self._known and (stated := self._stated(row, role)):
            try:
                self._known[key] = parse(stated)
            except ValueError as error:
                self._tally.refuse(stated.place, error)
        value: T | None = self._known.get(key)
        return value

    def _count(self, stated: Stated) -> int:
        return cells.count(self._table, stated.value)

    def _note(self, at: int, remark: str) -> None:
        self._tally.note(self._table.sheet.within(at), remark)

    def _line(self, row: PartRow) -> QuoteLine | None:
        priced = self._price(row)
        if priced is None:
            return None
        terms = self._terms(row)
        for remark in terms.remarks:
            self._note(row.at, remark)
        if terms.until and terms.until < self._order_date:
            sentence = f"{row.part.id} was valid until {terms.until}, and the order date is {self._order_date}"
            self._tally.set_aside("expired", f"{self._table.sheet.within(row.at)}: {sentence}")
            return None
        return QuoteLine(
            row.part.id,
            terms.supplier,
            self._is_compatible(row),
            self._read(row, "min_quantity", self._count) or 0,
            terms.min_order,
            round(priced.amount, 6),
            {"currency": self._currency(row, priced.role), **terms.stated},
            self._table,
            row.at,
        )

    def _terms(self, row: PartRow) -> _Terms:
        """Most lines of a long list share their terms, which are then worked out once."""
        key = tuple(map(row.record.get, self._term_roles))
        if key not in self._known_terms:
            remarks: list[str] = []
            until = self._valid_until(row, remarks)
            self._read(row, "per", lambda stated: cells.require_single(stated.value))
            terms = {
                "incremental": self._read(row, "break_type", lambda stated: cells.incremental(stated.value)),
                "pack_size": self._read(row, "pack_size", self._count) or None,
                "freight": self._read(row, "freight", partial(self._charge, "freight")),
                "duty": self._read(row, "duty", partial(self._charge, "duty")),
                "date": self._read(row, "date", self._quote_date),
                "valid_until": until and until.isoformat(),
                **self._availability(row, remarks),
            }
            given = {name: value for name, value in terms.items() if value is not None}
            min_order = self._read(row, "min_order", self._count) or 0
            self._known_terms[key] = _Terms(self._supplier(row), min_order, until, given, remarks)
        return self._known_terms[key]

    def _amount(self, cell: Cell) -> float:
        amount, _ = self._table.amount(cell)
        if not 0 <= amount < _MAX_PRICE:
            raise ValueError(f"{shown(cell_text(cell))} is {'negative' if amount < 0 else 'too large'}")
        return amount

    def _figures(self, row: PartRow, needed: str) -> Figures | None:
        """A fault in a column that only confirms the ``needed`` one does not stop the line."""
        figures: dict[str, Any] = {}
        for role in (*self._prices, "quantity", "discount"):
            if (cell := row.record.get(role)) is None:
                continue
            try:
                if role == "discount":
                    figures[role] = cells.share(self._table, cell, self._headings[role], role)
                else:
                    figures[role] = cells.count(self._table, cell) if role == "quantity" else self._amount(cell)
            except ValueError as error:
                if role == needed or (needed not in NET_PRICES and not cells.is_words(cell)):
                    self._tally.refuse(self._table.place(row.at, role), error)
                    return None
        return Figures(**figures)

    def _price(self, row: PartRow) -> NetPrice | None:
        role = next((role for role in self._prices if role in row.record), None)
        if role is None or cells.is_words(row.record[role]):
            self._missing(row, f"has no price{f', only {shown(row.record[role])}' if role else ''}")
            return None
        if (figures := self._figures(row, role)) is None:
            return None
        discount_unread = "discount" in row.record and figures.discount is None
        try:
            price = net_price(figures, discount_unread) or self._list_price(row, figures)
        except UnclearPriceError as error:
            self._tally.refuse(self._table.place(row.at, error.role), error)
            return None
        if price is None or not price.amount:
            self._missing(row, "has a price of zero, as an included item has" if price else "has only a list price")
            return None
        if price.working:
            self._note(row.at, price.working)
        return self._for_its_term(row, price, figures)

    def _missing(self, row: PartRow, cause: str) -> None:
        self._tally.set_aside("missing", f"{self._table.sheet.within(row.at)}: {row.part.id} {cause}")

    def _list_price(self, row: PartRow, figures: Figures) -> NetPrice | None:
        """A list price counts only in a table that has no place for a net one."""
        if figures.list is None or any(role in self._headings for role in NET_PRICES):
            return None
        if self._unread:
            column, heading = next(iter(self._unread.items()))
            cause = f"'{heading}' may hold the net price; head it 'Net Unit Price' or 'Discount %', or delete it"
            self._tally.refuse(self._table.sheet.place(self._table.header_row, column), cause)
        return NetPrice(figures.list, "list", "there is no net price or discount, so the list price is taken")

    def _for_its_term(self, row: PartRow, price: NetPrice, figures: Figures) -> NetPrice:
        """A licence's price for what the catalog counts: one year, or the whole term."""
        if not isinstance(row.part, Service):
            return price
        months, priced_months = (self._read(row, role, self._months) for role in ("months", "priced_months"))
        is_yearly = row.part.billing == "yearly"
        if not months:
            if is_yearly:
                self._note(row.at, "a subscription with no term is taken as priced for one year")
            return price
        self._note(
            row.at, f"a licence for {months} months is priced for {'one year' if is_yearly else 'its whole term'}"
        )
        return price._replace(
            amount=term_price(price, figures, months, priced_months) * (12 / months if is_yearly else 1)
        )

    def _months(self, stated: Stated) -> int | None:
        if re.search(r"(?i)[a-z]", cell_text(stated.value)) or re.search(r"(?i)month|pricing", stated.heading):
            return cells.months(self._table, stated.value)
        raise ValueError(f"{shown(cell_text(stated.value))} does not say months or years; write it like 36 months")

    def _currency(self, row: PartRow, role: str) -> str:
        """The price's own sign comes first, then the line's currency, the heading's, the quote's and the plan's."""
        cell = row.record[role]
        own = self._table.amount(cell)[1]
        named = self._read(row, "currency", lambda stated: currency_code(cell_text(stated.value)))
        heading = self._heading_currencies[role]
        if not (own or named or heading):
            return self._finance.currency
        code, source = own or heading, (row.at if own else self._table.header_row, self._table.columns[role])
        written = self._headings[role] if not own else "" if isinstance(cell, CurrencyAmount) else str(cell)
        shared = also_meant_by(written, code)
        # A cell's format is often a template's, which the supplier did not look at.
        if named and own and own != named and named not in shared and ("currency" in row.record or not written):
            self._tally.refuse(self._table.place(row.at, role), f"is shown in {own}, but the currency is {named}")
        stated = None
        if named and (not code or named in shared or (not own and "currency" in row.record)):
            code, stated = named, self._stated(row, "currency")
        elif self._finance.currency in shared:
            self._note(
                row.at, f"the currency sign is read as {code}; name the currency if it is {self._finance.currency}"
            )
        if code and self._finance.rate_of(code) is None and ("rate", str, code) not in self._known:
            self._known["rate", str, code] = None
            cause = (
                f"is in {code}; state the worth of 1 {code} in {self._finance.currency} under finance.exchange_rates"
            )
            self._tally.refuse(stated.place if stated else self._table.sheet.place(*source), cause)
        return code or self._finance.currency

    def _charge(self, role: str, stated: Stated) -> float | None:
        is_label = stated is self._quote.labels.get(role)
        share = cells.share(self._table, stated.value, stated.heading, None if is_label else role)
        if share is None:
            remark = f"'{stated.heading}' is not a share of the price, and is left out; state it under purchasing"
            self._tally.note(stated.sheet.within(stated.row), remark)
        return share

    def _quote_date(self, stated: Stated) -> str:
        """Unless a validity runs from it, this date is only shown, so one that reads two ways stays as written."""
        with contextlib.suppress(ValueError):
            return self._table.date(stated.value)
        return stated.value if isinstance(stated.value, str) else ""

    def _validity(self, stated: Stated) -> dt.date | dt.timedelta | None:
        if cells.is_words(stated.value):
            return None
        if cells.names_a_period(stated.value) or (len(cell_text(stated.value)) < 4 and "day" in stated.heading.lower()):
            return dt.timedelta(round(7 * (cells.weeks(stated.value, stated.heading) or 0)))
        return last_day(self._table.date(stated.value))

    def _valid_until(self, row: PartRow, remarks: list[str]) -> dt.date | None:
        validity = self._read(row, "valid_until", self._validity)
        if not isinstance(validity, dt.timedelta):
            return validity
        if not (dated := self._stated(row, "date")):
            remarks.append(f"the quote holds for {validity.days} days but has no date, so it is taken as valid")
            return None
        try:
            return last_day(self._table.date(dated.value)) + validity
        except (ValueError, OverflowError) as error:
            self._tally.refuse(dated.place, error)
            return None

    def _availability(self, row: PartRow, remarks: list[str]) -> dict[str, float | None]:
        is_period = "availability" in row.record and cells.names_a_period(row.record["availability"])
        weeks_role = "availability" if is_period and "lead_time" not in row.record else "lead_time"
        stock_role = "availability" if not is_period and "stock" not in row.record else "stock"
        weeks = self._read(row, weeks_role, lambda stated: cells.weeks(stated.value, stated.heading))
        stock = self._read(row, stock_role, lambda stated: cells.stock(self._table, stated.value))
        if weeks is None and weeks_role in row.record:
            remarks.append(f"the lead time {shown(row.record[weeks_role])} is left open")
        if stock == 0:
            remarks.append("none is available, so none can be ordered; clear the cell if more can be had")
        return {"lead_time_weeks": weeks, "stock": stock}

    def _supplier(self, row: PartRow) -> str:
        # The line's own cell comes before a label.
        for role in sorted(("supplier", "vendor"), key=lambda role: role not in row.record):
            if name := self._read(row, role, lambda stated: " ".join(cell_text(stated.value).split())):
                return name
        return self._table.sheet.path.stem

    def _is_compatible(self, row: PartRow) -> bool:
        if "compatible" in row.record:
            return not self._read(row, "compatible", lambda stated: cells.makers_own(stated.value, yes_means=False))
        if "makers_own" in row.record:
            return not self._read(row, "makers_own", lambda stated: cells.makers_own(stated.value, yes_means=True))
        description = str(row.record.get("description", ""))
        is_optic = isinstance(row.part, Module | Cable)
        if is_optic and description != row.part.description and _SAYS_COMPATIBLE.search(description):
            self._note(row.at, "the description says compatible, so it is not taken for the maker's own part")
            return True
        return False
