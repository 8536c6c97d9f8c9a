"""Sorting the rows of a quote: lines for catalog parts, lines for other things, sums, and rows that are no lines."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from planner.inputs.catalog.parts import Cable, Module, Part, Service
from planner.inputs.fields import squeezed
from planner.inputs.quotes import cells
from planner.inputs.quotes.headings import KEYS, NET_PRICES
from planner.inputs.quotes.identity import ClashError, Identifier, Identity
from planner.inputs.quotes.labels import label_role
from planner.inputs.quotes.offers import Fate, ReadLine
from planner.inputs.quotes.table import QuoteTable, Record
from planner.inputs.quotes.tally import UNKNOWN, Tally
from planner.inputs.quotes.totals import agrees
from planner.inputs.quotes.words import says_compatible, sum_named, totals_a_charge
from planner.inputs.text.currencies import NAMED_CURRENCY
from planner.inputs.text.sheets import STRUCK, Unreadable, cell_text
from planner.inputs.text.tables import OVERFLOW, is_words, names_a_total
from planner.inputs.text.typed import as_text, shown

_OFFERED_SAME = frozenset({"same", "as requested", "as specified", "yes"})
# What a further break takes from its line, where it is blank itself.
_CARRIED = ("supplier", "vendor", "compatible", "makers_own", "offered", "currency", "date", "valid_until", "months")
_NOT_IN_A_LIST = "quantity", "extended", "discount", "supplier", "currency", "offered"
_PLAIN_PRICE = re.compile(r"\d{1,12}(\.\d\d?)?", re.ASCII)
_CARRIED_CONDITIONS = "exceptions", "support"
# One word with a digit in it, or capitals joined by hyphens.
_PART_NUMBER = re.compile(r"[A-Za-z_./+=#-]*+\d[\w./+=#-]*|(?!SUB-|GRAND-)[A-Z]+(-[A-Z]+)+", re.ASCII)


class PartRow(NamedTuple):
    """``number`` is the supplier's, where that is not the catalog's own."""

    at: int
    record: Record
    part: Part
    where: str
    number: str
    compatible: bool
    remark: str
    doubt: str


class RowSorter:
    def __init__(self, table: QuoteTable, identifier: Identifier, tally: Tally, currency: str) -> None:
        self._table, self._identifier, self._tally = table, identifier, tally
        self._keys = [role for role in KEYS if role in table.columns] or ["description"]
        self._numbers = [role for role in ("offered", *KEYS[1:], "id") if role in table.columns]
        self._maker_roles = [role for role in ("compatible", "makers_own") if role in table.columns]
        self._carries = not table.columns.keys().isdisjoint((*_CARRIED, *_CARRIED_CONDITIONS))
        self._currency = table.currency or currency
        labels = (table.labels[role].value for role in ("supplier", "vendor") if role in table.labels)
        self.supplier = " ".join(as_text(next(labels, tally.name.rpartition(".")[0] or tally.name)).split())
        has_more = (
            identifier.knows_matches or table.sheet.hidden_rows or not table.columns.keys().isdisjoint(_NOT_IN_A_LIST)
        )
        self._is_a_list = not has_more and table.prices and table.scales[table.prices[0]] == 1
        # The parts whose lines say whether another may be offered in their place.
        self._substitutes: dict[str, bool] = {}
        # By its place, the index and the cells of each row that may be charged. A price list keeps only its sums.
        self.places: dict[str, tuple[int, Record]] = {}
        self._supplier_above = ""
        # The amounts of the rows of tax, freight and discount so far.
        self._charges: dict[Fate, list[float]] = {}

    def rows(self) -> Iterator[PartRow | ReadLine]:
        """Each that names one catalog part, and what became of each other row that has money or a quantity on it."""
        above: Record = {}
        latest: dict[str, Record] = {}
        for index, record in self._table.records(with_totals=True):
            if "min_quantity" in record and record.keys().isdisjoint(self._keys):
                record = self._as_break_of(above, record)
            above, where = record, self._table.sheet.within(index)
            if self._is_a_list and (foreign := self._plainly_foreign(where, record)):
                yield foreign
                continue
            if self._table.has_amounts:
                self.places[where] = index, record
            if cause := self._withdrawn(index, record):
                self._tally.note(where, f"is {cause}, so it is left out")
                yield self.line(where, "withdrawn", record, f"is {cause}")
                continue
            found = self._identity(index, where, record)
            if isinstance(found, ReadLine):
                if found.fate != "unmatched":
                    self.places[where] = index, record
                yield found
            elif found and found.part:
                if self._carries and "min_quantity" in record and found.part.id in latest:
                    above = record = self._as_break_of(latest[found.part.id], record)
                latest[found.part.id] = record
                if self._table.overflows(index):
                    self._tally.refuse(self._table.place(index), OVERFLOW)
                else:
                    yield from self._offered(PartRow._make((index, record, found.part, where, *found[1:])))

    def _plainly_foreign(self, where: str, record: Record) -> ReadLine | None:
        """Nearly every row of a distributor's list has a plain price and no known number, which is quick to tell."""
        price, description, number = record.get(self._table.prices[0]), record.get("description", ""), ""
        if not (type(price) is float and price >= 0) and not (type(price) is str and _PLAIN_PRICE.fullmatch(price)):
            return None
        for role in self._numbers:
            if (name := record.get(role)) is not None:
                if type(name) is not str or self._identifier.index.may_know(name) or not _PART_NUMBER.fullmatch(name):
                    return None
                number = number or name
        if (
            not number
            or type(description) is not str
            or STRUCK in record.values()
            or self._identifier.index.mentions(description)
        ):
            return None
        amount = float(str(price))
        return ReadLine._make(
            (
                where,
                "unmatched",
                number,
                description,
                None,
                amount,
                None,
                self._currency,
                self.supplier,
                "",
                UNKNOWN,
                (),
                "",
                False,
            )
        )

    def line(self, where: str, fate: Fate, record: Record, remark: str = "", part: str = "") -> ReadLine:
        terms = self._currency_of(record), self._supplier_of(record), part, remark, (), "", False
        return ReadLine._make((where, fate, *self.names_of(record), *self._table.glance(record), *terms))

    def names_of(self, record: Record) -> tuple[str, str]:
        """The supplier's number and description."""
        description = record.get("description", "")
        for role in self._numbers:
            if role in record:
                return as_text(record[role]), as_text(description)
        return "", as_text(description)

    def _supplier_of(self, record: Record) -> str:
        return as_text(record["supplier"]) if "supplier" in record else self.supplier

    def _currency_of(self, record: Record) -> str:
        for role in self._table.prices:
            if (cell := record.get(role)) is not None:
                if not (isinstance(cell, str) and cell[0].isdigit() and cell[-1].isdigit()):
                    with suppress(ValueError):
                        return self._table.amount(cell)[1] or self._currency
                break
        return as_text(record["currency"]).upper() if "currency" in record else self._currency

    def _withdrawn(self, index: int, record: Record) -> str | None:
        """Why a line is no offer. A struck price beside the one that counts only shows what it used to be."""
        if STRUCK in record.values():
            for old_price in [role for role in self._table.prices if role in record][1:]:
                if record[old_price] is STRUCK:
                    del record[old_price]
            if STRUCK in record.values():
                return "struck through"
        return "hidden" if index in self._table.sheet.hidden_rows else None

    def _as_break_of(self, line: Record, record: Record) -> Record:
        """A row is a further break of an earlier line if it names nothing new, and starts at a larger quantity."""
        naming = [*self._keys, "description", "supplier", "vendor", "offered"]
        if any(role in record and record[role] != line.get(role) for role in naming):
            return record
        with suppress(ValueError):  # the quantity is refused when the line is read
            start, earlier = (cells.count(self._table, each.get("min_quantity", 1.0)) for each in (record, line))
            if start <= earlier:
                return record
        return {role: line[role] for role in (*self._keys, *_CARRIED, *_CARRIED_CONDITIONS) if role in line} | record

    def _identity(self, index: int, where: str, record: Record) -> Identity | ReadLine | None:
        names = {
            role: as_text(record[role])
            for role in self._keys
            if role in record and not isinstance(record[role], Unreadable)
        }
        if not names and (role := next((role for role in self._keys if role in record), None)):
            self._tally.refuse(self._table.place(index, role), getattr(record[role], "cause", ""))
            return None
        description, identifier = as_text(record.get("description", "")), self._identifier
        try:
            own = self._by_the_buyer(record, *names.values(), description) if identifier.knows_matches else None
            found = own or identifier.by_number(names, description)
        except ClashError as error:
            self._tally.refuse(self._table.place(index, error.role), error)
            return None
        if found and found.part:
            return found
        other = self._other_row(index, self.line(where, "unmatched", record, UNKNOWN), record)
        if other is None or other.fate != "unmatched":
            return other
        names.pop("description", None)
        if not (found := found or identifier.by_mention(names, description)):
            return other
        if not found.part:
            return other._replace(remark=found.remark)
        self._tally.read_from_words.add(where)
        return found

    def _by_the_buyer(self, record: Record, *names: str) -> Identity | None:
        """The report may give a row the supplier in its Vendor column, or that of the line above."""
        named = as_text(record.get("supplier", record.get("vendor", "")))
        self._supplier_above = named or self._supplier_above
        suppliers = self._supplier_of(record), self._supplier_above
        return next(filter(None, (self._identifier.by_the_buyer(supplier, *names) for supplier in suppliers)), None)

    def _other_row(self, index: int, line: ReadLine, record: Record) -> ReadLine | None:
        """A row with a quantity and a unit price is a line whatever its words say, unless it is one charge."""
        table, name, description = self._table, line.number, line.description
        is_numbered = bool(_PART_NUMBER.fullmatch(name))
        has_money = line.price is not None or line.amount is not None
        if is_numbered and has_money and line.quantity != 1 and (line.price or 0) >= 0:
            return line
        words = [cell for cell in table.sheet.rows[index] if isinstance(cell, str) and re.search(r"[^\W\d]{2}", cell)]
        fate = next(filter(None, map(sum_named, words[:2])), None)
        is_counted = line.quantity is not None and not record.keys().isdisjoint(NET_PRICES)
        # A spreadsheet's total row may add up the quantities and the unit prices too.
        if is_counted and names_a_total(name or description):
            is_counted = abs((line.quantity or 0) * (line.price or 0) - (line.amount or 0)) <= 1
        if fate and not (is_counted and (fate == "total" or (line.quantity != 1 and (line.price or 0) > 0))):
            return self._sum(index, line, fate, words, is_priced=not record.keys().isdisjoint(table.prices))
        prices = [role for role in table.prices if role in record]
        if index == table.header_row + 1 and prices and not (name or description) and is_words(record[prices[0]]):
            self._tally.refuse(
                table.place(index, prices[0]), f"{shown(record[prices[0]])} is not a currency or a price"
            )
            return None
        label = label_role(words[0]) if words else None
        if label and not is_counted and not (label in ("support", "warranty") and has_money):
            return None
        if has_money or line.quantity is not None or (is_numbered and not table.is_note(index)):
            return line
        if (amount := self._stray_money(index)) is not None:
            return line._replace(description=description or " ".join(words), amount=amount)
        return line if prices and (name or description) and not table.is_note(index) else None

    def _stray_money(self, index: int, needs_sign: bool = True) -> float | None:
        """The last amount in a row, in whichever column it is."""
        for cell in reversed(self._table.sheet.rows[index]):
            cell = cell.rpartition(":")[2].strip() if isinstance(cell, str) else cell
            is_money = not needs_sign or hasattr(cell, "currency") or NAMED_CURRENCY.search(str(cell))
            if cell != "" and is_money and (amount := self._table.money(cell)) is not None:
                return amount
        return None

    def _sum(self, index: int, line: ReadLine, fate: Fate, words: list[str], is_priced: bool) -> ReadLine | None:
        amount = line.amount if line.amount is not None else self._stray_money(index, needs_sign=False)
        is_percentage = fate == "discount" and any("%" in str(cell) for cell in self._table.sheet.rows[index])
        if amount is None and not is_percentage:
            if fate in ("freight", "discount") and is_priced and not label_role(words[0]):
                self._tally.note(line.where, f"the {fate} has no amount that can be read, and is left out")
            return None
        remark = ""
        if any(map(totals_a_charge, words[:2])) and self._repeats_the_rows_above(index, fate, amount, is_percentage):
            fate, amount, remark = "total", None, "only adds up what the rows above hold"
        elif amount:
            self._charges.setdefault(fate, []).append(abs(amount))
        text = ", ".join(words)
        return line._replace(
            fate=fate, number="", description=text, quantity=None, price=None, amount=amount, remark=remark
        )

    def _repeats_the_rows_above(self, index: int, fate: Fate, amount: float | None, is_percentage: bool) -> bool:
        """A 'Total discount' may be a discount of its own, or the sum of earlier ones and of those in the prices."""
        in_rows = sum(self._charges.get(fate, ()))
        in_prices = self._off_the_list_prices(index) if fate == "discount" else 0.0
        if is_percentage and (amount is None or abs(amount) < 100):
            return bool(in_rows or in_prices)
        return any(added and agrees(abs(amount or 0.0), added) for added in (in_rows, in_prices, in_rows + in_prices))

    def _off_the_list_prices(self, end: int) -> float:
        """What the lines above a row cost less than they would before their own discounts."""
        table = self._table
        saved = 0.0
        for index, record in table.records():
            quantity, _, amount = table.glance(record)
            if index < end and quantity and amount:
                prices = (table.money(record[role], role) for role in ("list", *NET_PRICES) if role in record)
                listed = [quantity * price for price in prices if price]
                listed.append(table.money(record.get("extended_list")) or 0.0)
                saved += max(amount, *listed) - amount
        return saved

    def _offered(self, row: PartRow) -> Iterator[PartRow | ReadLine]:
        """The part that the price is for, which may be a substitute."""
        record, asked = row.record, row.part
        is_asked_as_compatible = row.compatible and not row.number
        if "substitutes" in record:
            self._substitutes[asked.id] = squeezed(record["substitutes"]) not in ("no", "n", "false", "0")
        try:
            row = self._with_offered_number(row) if "offered" in record else row
        except ValueError as error:
            self._tally.refuse(self._table.place(row.at, "offered"), error)
            return
        except LookupError as error:
            yield self.line(row.where, "unmatched", record, str(error))
            return
        row = self._with_its_maker(row)
        if row.compatible and not row.number:
            names = (as_text(record[role]) for role in self._keys if role in record)
            own = (name for name in names if _PART_NUMBER.fullmatch(name) and not self._identifier.index.find(name))
            row = row._replace(number=next(own, ""))
        if not ((is_other := row.part is not asked) or row.compatible):
            yield row
            return
        takes_any = asked.vendor in ("", "Generic") or isinstance(asked, Module | Cable | Service)
        if (is_other and self._substitutes.get(asked.id) is False) or (
            row.compatible and not is_asked_as_compatible and not self._substitutes.get(asked.id, takes_any)
        ):
            yield self.line(row.where, "unmatched", record, f"is a substitute for {asked.id}, which allows none")
            return
        if is_other:
            yield ReadLine(
                row.where,
                "missing",
                part=asked.id,
                remark=f"{asked.id} is not priced; {row.part.id} is offered instead",
            )
        yield row

    def _with_offered_number(self, row: PartRow) -> PartRow:
        """Raises ``LookupError`` for a number that cannot be accepted as the part that was asked for."""
        offered, asked = cell_text(row.record["offered"]), row.part
        if offered.lower() in _OFFERED_SAME:
            return row
        identifier, names = self._identifier, {"offered": offered}
        if asked.id in identifier.index.find(offered):
            names = {"id": asked.id} | names
        found = (
            identifier.by_the_buyer(self.supplier, offered)
            or identifier.by_number(names, "")
            or identifier.by_mention(names, "")
        )
        if found and found.part:
            return row._replace(part=found.part, number=found.number, compatible=found.compatible, remark=found.remark)
        vouched = (row.compatible and not row.number) or "compatible" in row.record or "makers_own" in row.record
        if found:
            raise LookupError(f"is offered for {asked.id}, and {found.remark}")
        if not (vouched or not asked.part_number or asked.vendor == "Generic"):
            raise LookupError(f"is offered for {asked.id}; if it is the same or an equivalent, fill in Compatible")
        return row._replace(number=offered, remark=f"{shown(offered)} is offered as {asked.id}")

    def _with_its_maker(self, row: PartRow) -> PartRow:
        """A column that says whose part it is comes before the number and the description."""
        for role in (role for role in self._maker_roles if role in row.record) if self._maker_roles else ():
            try:
                return row._replace(compatible=not cells.makers_own(row.record[role], role == "makers_own"))
            except ValueError as error:
                self._tally.refuse(self._table.place(row.at, role), error)
        description = as_text(row.record.get("description", ""))
        is_said = not row.compatible and says_compatible(description) and description != row.part.description
        if is_said and isinstance(row.part, Module | Cable):
            remark = "the description says compatible, so it does not count as the manufacturer's own part"
            return row._replace(compatible=True, remark=remark)
        return row
