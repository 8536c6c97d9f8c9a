"""The terms of a quote's lines, from a line's own cells or from the labels around its table."""

import contextlib
import datetime as dt
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from planner.inputs.quotes import cells
from planner.inputs.quotes.headings import CONDITIONS, KEYS, PRICES
from planner.inputs.quotes.table import QuoteTable, Record
from planner.inputs.quotes.tally import Tally
from planner.inputs.text.currencies import currency_code
from planner.inputs.text.dates import last_day
from planner.inputs.text.sheets import Cell, cell_text
from planner.inputs.text.tables import Stated, is_words
from planner.inputs.text.typed import shown

_OWN_ROLES = (*KEYS, *PRICES, "description", "offered", "quantity", "discount", "min_quantity")


class SheetRow(Protocol):
    """A row's index in its sheet, and its cells by role."""

    @property
    def at(self) -> int: ...

    @property
    def record(self) -> Record: ...


class LineTerms(NamedTuple):
    supplier: str
    min_order: int
    until: dt.date | None
    stated: dict[str, Any]
    remarks: list[str]
    support: str
    exceptions: str


class TermReader:
    def __init__(self, table: QuoteTable, tally: Tally, supplier: str) -> None:
        self._table, self._tally, self._usual_supplier = table, tally, supplier
        self._roles = [role for role in table.columns if role not in _OWN_ROLES and not role.startswith("from ")]
        self._values: dict[tuple[str, str, type, Cell], Any] = {}
        self._known: dict[tuple[Cell | None, ...], LineTerms] = {}

    def of(self, row: SheetRow) -> LineTerms:
        """Most lines of a long list share their terms, which are then worked out once."""
        key = tuple(map(row.record.get, self._roles))
        if key not in self._known:
            remarks: list[str] = []
            until = self.valid_until(row, remarks)
            self.read(row, "per")
            terms = {
                "incremental": self.read(row, "break_type"),
                "pack_size": self.read(row, "pack_size") or None,
                **{role: self.read(row, role) for role in ("freight", "duty", "date")},
                "valid_until": until and until.isoformat(),
                **self._availability(row, remarks),
                "conditions": self._conditions(row) or None,
            }
            # A fee that is stated for the whole quote is not one for each unit.
            words = ((role in row.record and self.read(row, role)) or "" for role in ("support", "exceptions"))
            given = {name: value for name, value in terms.items() if value is not None}
            self._known[key] = LineTerms(
                self._supplier(row), self.read(row, "min_order") or 0, until, given, remarks, *words
            )
        return self._known[key]

    def stated(self, row: SheetRow, role: str) -> Stated | None:
        if role not in row.record:
            return self._table.labels.get(role)
        return Stated(row.record[role], self._table.heading(role), self._table.sheet, row.at, self._table.columns[role])

    def read(self, row: SheetRow, role: str, kind: str = "") -> Any:
        """A line's value or, failing that, the quote's, parsed only once. ``kind`` reads it as another role's."""
        if role not in row.record and role not in self._table.labels:
            return None
        cell = row.record.get(role, "")
        key = role, kind, type(cell), cell
        if key not in self._values and (stated := self.stated(row, role)):
            try:
                self._values[key] = self._parsed(kind or role, stated)
            except ValueError as error:
                self._tally.refuse(stated.place, error)
        return self._values.get(key)

    def _parsed(self, role: str, stated: Stated) -> object:
        table, cell, heading = self._table, stated.value, stated.heading
        parsers: dict[str, Callable[[], object]] = {
            **dict.fromkeys(("min_quantity", "min_order", "pack_size"), lambda: cells.count(table, cell)),
            **dict.fromkeys(("months", "priced_months"), lambda: cells.months(table, cell, heading)),
            **dict.fromkeys(("supplier", "vendor", *CONDITIONS), lambda: " ".join(cell_text(cell).split())),
            **dict.fromkeys(("freight", "duty"), lambda: self._charge(role, stated)),
            "break_type": lambda: cells.incremental(cell),
            "currency": lambda: currency_code(cell_text(cell)),
            "date": lambda: self._quote_date(stated),
            "lead_time": lambda: cells.weeks(cell, heading),
            "per": lambda: cells.require_single(cell),
            "stock": lambda: cells.stock(table, cell),
            "valid_until": lambda: self._validity(stated),
        }
        return parsers[role]()

    def _charge(self, role: str, stated: Stated) -> float | None:
        is_label = stated is self._table.labels.get(role)
        share = cells.share(self._table, stated.value, stated.heading, None if is_label else role)
        # An amount in a label, or on a line with a quantity, is a charge on the order.
        is_a_charge = is_label or (self._table.has_amounts and self._table.money(stated.value) is not None)
        if share is None and not is_a_charge:
            remark = f"'{stated.heading}' is not a share of the price, and is left out; state it under purchasing"
            self._tally.note(stated.sheet.within(stated.row), remark)
        return share

    def _quote_date(self, stated: Stated) -> str:
        """Unless a validity runs from it, this date is only shown, so one that reads two ways stays as written."""
        with contextlib.suppress(ValueError):
            return self._table.date(stated.value)
        return stated.value if isinstance(stated.value, str) else ""

    def _validity(self, stated: Stated) -> dt.date | dt.timedelta | None:
        if is_words(stated.value):
            return None
        if cells.names_a_period(stated.value) or (len(cell_text(stated.value)) < 4 and "day" in stated.heading.lower()):
            return dt.timedelta(round(7 * (cells.weeks(stated.value, stated.heading) or 0)))
        return last_day(self._table.date(stated.value))

    def valid_until(self, row: SheetRow, remarks: list[str]) -> dt.date | None:
        validity: dt.date | dt.timedelta | None = self.read(row, "valid_until")
        if not isinstance(validity, dt.timedelta):
            return validity
        if not (dated := self.stated(row, "date")):
            remarks.append(f"the quote holds for {validity.days} days but has no date, so it is assumed to be valid")
            return None
        try:
            return last_day(self._table.date(dated.value)) + validity
        except (ValueError, OverflowError) as error:
            self._tally.refuse(dated.place, error)
            return None

    def _availability(self, row: SheetRow, remarks: list[str]) -> dict[str, float | None]:
        is_period = "availability" in row.record and cells.names_a_period(row.record["availability"])
        weeks_role = "availability" if is_period and "lead_time" not in row.record else "lead_time"
        stock_role = "availability" if not is_period and "stock" not in row.record else "stock"
        weeks = self.read(row, weeks_role, "lead_time")
        stock = self.read(row, stock_role, "stock")
        if weeks is None and weeks_role in row.record:
            remarks.append(f"the lead time {shown(row.record[weeks_role])} is left open")
        if stock == 0:
            remarks.append("none is available, so none can be ordered; clear the cell if more can be had")
        return {"lead_time_weeks": weeks, "stock": stock}

    def _conditions(self, row: SheetRow) -> str:
        stated = {role: text for role in CONDITIONS if (text := self.read(row, role))}
        return " ".join(f"{role.capitalize()}: {text.rstrip('.')}." for role, text in stated.items())

    def _supplier(self, row: SheetRow) -> str:
        # The line's own cell comes before a label.
        roles = sorted(("supplier", "vendor"), key=lambda role: role not in row.record)
        return next(filter(None, (self.read(row, role) for role in roles)), self._usual_supplier)
