"""The money on a quote that is no part's price: support, fees, freight, duty and discounts."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from planner import phrases
from planner.inputs.catalog.parts import Service
from planner.inputs.quotes.discounts import settle_discount, subtotal
from planner.inputs.quotes.headings import KEYS
from planner.inputs.quotes.identity import Identifier
from planner.inputs.quotes.labels import label_role
from planner.inputs.quotes.lines import Buyer
from planner.inputs.quotes.offers import Charge, ChargeKind, Fate, Offer, SupportTerm
from planner.inputs.quotes.options import closing_total, mark_options, rows_add_up
from planner.inputs.quotes.quote_rows import SUMS, QuoteRow
from planner.inputs.quotes.services import installed_as, is_for_other_equipment, kinds_installed, service_kind
from planner.inputs.quotes.support import Cover, SupportMatcher, months_in, years_paid_for
from planner.inputs.quotes.totals import agrees
from planner.inputs.quotes.words import NOT_THE_PART, kind_of, sum_named
from planner.inputs.text.typed import as_text

# The part, the supplier, and whether it is a third party's equivalent.
OfferKey = tuple[str, str, bool]

_FATES: dict[ChargeKind, Fate] = {
    "freight": "freight",
    "duty": "freight",
    "installation": "fee",
    "service": "fee",
    "support": "support",
    "discount": "discount",
}
_DUTY = re.compile(r"(?i)^(?:estimated |import )*(?:dut(?:y|ies)|customs|tariffs?|zoll\w*|droits de douane)\b|^关税")
_FREIGHT = re.compile(r"(?i)^(?:\w+ ){1,2}(?:freight|shipping|delivery)\b")
# The figure beside 'Delivery time' or 'Credit limit' is no charge.
_NO_MONEY = re.compile(r"(?i)^\w+ \(?(?:time|date|terms?|address|weight|limit|period|weeks|days|code|zip|phone)\b")
_A_RATE = re.compile(r"(?i)(?:\bper |/ ?)(?:day|hour|hr|h|km|mile|unit|switch|rack|link)\b|\b(?:day|daily|hourly) rate")
# More rows than this with a price and no quantity are a menu to choose from.
_MOST_LUMP_SUMS = 5


class ChargeReader:
    """Reads the charges of each file, and gives the ``offers`` their lines of support."""

    def __init__(
        self, files: Sequence[list[QuoteRow]], offers: dict[OfferKey, Offer], identifier: Identifier, buyer: Buyer
    ) -> None:
        self._files = files
        self._offers = offers
        self._identifier = identifier
        self._parts = identifier.index.parts
        self._buyer = buyer
        self._installable = {kind for part in self._parts.values() for kind in getattr(part, "installs", ())}

    def charges_of(self, file: list[QuoteRow]) -> list[Charge]:
        by_supplier: dict[str, list[QuoteRow]] = defaultdict(list)
        for row in file:
            by_supplier[row.line.supplier].append(row)
        return [charge for rows in by_supplier.values() for charge in self._of_one_supplier(rows)]

    def _of_one_supplier(self, rows: list[QuoteRow]) -> list[Charge]:
        kinds = {row: kind for row in rows if (kind := _kind_of_charge(row))}
        goods = [row for row in rows if row not in kinds and _is_goods(row)]
        mark_options(rows)
        kinds = {row: kind for row, kind in kinds.items() if not self._is_ignored(row)}
        _settle_amounts(rows, kinds)
        support = [row for row, kind in kinds.items() if kind == "support" and row.line.amount is not None]
        matcher = SupportMatcher(goods or self._goods_elsewhere(rows[0]), support, self._identifier.index)
        covers = {row: matcher.cover(row) for row in support}
        tied = self._tie_support(covers, rows)

        charges = {}
        of_lines = self._freight_of_lines(rows, kinds)
        # A discount may be a percentage of all the others.
        for row, kind in sorted(kinds.items(), key=lambda entry: entry[1] == "discount"):
            if row in tied or row in of_lines:
                continue
            if kind == "discount":
                charges[row] = self._discount(row, rows, of_lines)
            elif kind == "support":
                charges[row] = self._support(row, rows, covers.get(row))
            elif kind in ("freight", "duty"):
                charges[row] = self._freight(row, rows, kind)
            else:
                charges[row] = self._service(row, rows, kind)
        self._share_out(of_lines, kinds, rows)
        for row in rows:
            if row.is_optional and row.line.fate == "unmatched" and not self._is_ignored(row):
                row.change(fate="optional")
        return [charge for row in rows if (charge := charges.get(row))]

    def _freight_of_lines(self, rows: list[QuoteRow], kinds: dict[QuoteRow, ChargeKind]) -> dict[QuoteRow, QuoteRow]:
        """Each amount of freight or duty in a cell of a line of goods, with that line."""
        return {
            row: line
            for line, row in _with_their_lines(rows)
            if kinds.get(row) in ("freight", "duty")
            and line.line.fate == "matched"
            and line.line.amount
            and line.line.currency == row.line.currency
            and not isinstance(self._parts[line.line.part], Service)
        }

    def _share_out(
        self, of_lines: dict[QuoteRow, QuoteRow], kinds: dict[QuoteRow, ChargeKind], rows: list[QuoteRow]
    ) -> None:
        """Makes the freight or duty of a line a share of its offer's price, so that only what is bought bears it."""
        amounts: dict[tuple[OfferKey, str], float] = defaultdict(float)
        for row, line in of_lines.items():
            amounts[_key_of(line), kinds[row]] += row.line.amount or 0.0
            row.add_remark(f"is paid on each {line.line.part} that is bought, as a share of its price")
        for (key, kind), amount in amounts.items():
            goods = sum(row.line.amount or 0.0 for row in rows if row.line.fate == "matched" and _key_of(row) == key)
            self._offers[key] = self._offers[key].model_copy(update={kind: amount / goods})

    def _goods_elsewhere(self, own: QuoteRow) -> list[QuoteRow]:
        """A supplier may quote its services in a file of their own."""
        rows = (row for file in self._files for row in file if row.line.fate == "matched")
        return [row for row in rows if row.line.supplier == own.line.supplier]

    def _is_ignored(self, row: QuoteRow) -> bool:
        if not self._identifier.knows_matches:
            return False
        names = [as_text(row.record[role]) for role in (*KEYS, "description") if role in row.record]
        match = self._identifier.by_the_buyer(row.line.supplier, *names, row.line.description)
        if match is None or match.part:
            return False
        if row.line.fate in SUMS:
            if row.line.fate == "discount" and row.line.amount:
                row.set_amount(row.printed)
            row.read_as("unmatched", match.remark)
        return True

    def _tie_support(self, covers: dict[QuoteRow, Cover | None], rows: list[QuoteRow]) -> set[QuoteRow]:
        """Makes support a term of its offer, where each unit of that offer has it at one price."""
        by_offer: dict[OfferKey, list[QuoteRow]] = defaultdict(list)
        hosts = {}
        for row, cover in covers.items():
            if cover and cover.is_by_unit and (not row.is_optional or cover.lines[0].is_optional):
                hosts[row] = cover.lines[0]
                by_offer[_key_of(cover.lines[0])].append(row)
        tied = set()
        for key, lines in by_offer.items():
            offer = self._offers[key]
            first = lines[0]
            term = _term_of(first)
            alike = {hosts[row]: row for row in reversed(lines) if _is_same_term(_term_of(row), term)}
            matched = (row for row in rows if row.line.fate == "matched" and _key_of(row) == key)
            units = sum(row.line.quantity or 0 for row in matched if row.is_optional == first.is_optional)
            is_for_all = sum(row.line.quantity or 0 for row in alike.values()) >= units
            earlier = offer.support
            has_another = earlier and (earlier.price or earlier.share) and not _is_same_term(earlier, term)
            is_free_with_no_term = not term.price and years_paid_for(first) is None
            if not is_for_all or has_another or is_free_with_no_term or first.line.currency != offer.currency:
                continue
            for row in alike.values():
                tied.add(row)
                if not self._is_in_force(row, rows):
                    continue
                row.change(part=offer.part, compatible=offer.compatible)
                row.read_as("support", f"is bought with each {offer.part}, and covers {_years(term.years)}")
                if years_paid_for(row) is None:
                    row.note("support with no term is assumed to cover one year")
            if first.line.fate == "support" and not (earlier and earlier.source):
                self._offers[key] = offer.model_copy(update={"support": term})
        return tied

    def _support(self, row: QuoteRow, rows: list[QuoteRow], cover: Cover | None) -> Charge | None:
        if cover is None:
            if row.line.amount:
                row.change(remark="is support for something that is no matched network part")
            return None
        years = (years_paid_for(row) or 0.0) if cover.is_complete else 0.0
        charge = self._charge(row, rows, "support", years=years)
        if charge and years:
            row.add_remark(f"it covers this supplier's equipment for {_years(years)}")
        elif charge:
            row.note(
                "this support is not clearly for all the equipment and a stated term, so the usual rate applies too"
            )
        return charge

    def _service(self, row: QuoteRow, rows: list[QuoteRow], kind: ChargeKind) -> Charge | None:
        if is_for_other_equipment(row.words) and not re.search(r"(?i)cluster", row.words):
            row.change(remark="is a service for something that is no network part")
            return None
        if kind == "service":
            return self._charge(row, rows, kind)
        parts = (self._parts[part] for part, supplier, _ in self._offers if supplier == row.line.supplier)
        covered = kinds_installed(row.line.description or row.line.number, set(map(installed_as, parts)))
        installs = tuple(sorted(covered & self._installable))
        charge = self._charge(row, rows, kind, installs=installs)
        if charge and installs:
            row.add_remark(f"it covers the installation of: {', '.join(installs)}")
        elif charge:
            row.note("this installation names nothing that it covers, so the built-in estimate applies too")
        return charge

    def _freight(self, row: QuoteRow, rows: list[QuoteRow], kind: ChargeKind) -> Charge | None:
        matched = [other for other in rows if other.line.fate == "matched" and not other.is_optional]
        by_share = sum(
            (other.line.amount or 0.0) * (getattr(self._offers[_key_of(other)], kind) or 0.0) for other in matched
        )
        label = row.table.labels.get(kind)
        is_the_label = label is not None and label.sheet is row.table.sheet and label.row == row.at
        is_a_share = 0 < abs(row.printed) < 1 or ("%" in row.words and not re.search(r"\d", row.words))
        if is_a_share or (by_share and (is_the_label or agrees(row.line.amount or 0.0, by_share))):
            row.change(remark="is counted as a share of each price")
            return None
        is_a_label = row.label is not None and row.label in row.table.labels.values()
        is_for_the_order = is_a_label or (label_role(row.line.description) and not _has_a_number(row))
        if row.is_listed and row.line.amount and not is_for_the_order:
            row.note("freight or duty on a price list is not charged; state it under purchasing.suppliers")
            return None
        return self._charge(row, rows, kind)

    def _discount(self, row: QuoteRow, rows: list[QuoteRow], shares: Collection[QuoteRow]) -> Charge | None:
        if row.line.amount == 0:
            return None
        row.read_as("discount", "")
        # An order earns its discount by its net value, which has no shares of freight or duty.
        before = subtotal([other for other in rows if other not in shares], row.line.currency, self._buyer.finance)
        cause = settle_discount(row, rows)
        if not cause and row.is_listed:
            cause = "a price list has no sum to take it from; state it under finance.discounts"
        elif not cause and abs(row.line.amount or 0.0) > before:
            cause = "the lines do not add up to as much; state it under finance.discounts"
        if cause:
            row.note(f"this discount is not taken off, as {cause}")
            return None
        return self._charge(row, rows, "discount", subtotal=before)

    def _charge(self, row: QuoteRow, rows: list[QuoteRow], kind: ChargeKind, **terms: Any) -> Charge | None:
        line = row.line
        if not line.amount or not self._is_in_force(row, rows):
            return None
        if row.is_optional:
            row.read_as("optional", "is optional, and is bought only if you accept it")
        elif kind == "discount":
            row.read_as("discount", "is taken off this supplier's order")
        else:
            row.read_as(_FATES[kind], "is charged once if this supplier gets an order")
        if row.tax_rate:
            row.note(f"the price includes {row.tax_rate * 100:g}% VAT or tax, which is taken off")
        until = self._valid_until(row, rows)
        return Charge(
            supplier=line.supplier,
            kind=kind,
            description=line.description,
            amount=round(abs(line.amount), 2),
            currency=line.currency,
            number=line.number,
            optional=row.is_optional,
            valid_until=until.isoformat() if until else "",
            source=row.source,
            **terms,
        )

    def _is_in_force(self, row: QuoteRow, rows: list[QuoteRow]) -> bool:
        """Whether it has not expired. One that is in force needs a rate of exchange and of tax, as a price does."""
        until = self._valid_until(row, rows)
        order_date = self._buyer.order_date
        if until and until < order_date:
            row.read_as("expired", f"'{row.words}' was valid until {until}, and the order date is {order_date}")
            return False
        if row.unknown_tax:
            row.tally.refuse(row.unknown_tax.place, row.unknown_tax)
        row.section.reader.require_rate(row.line.currency, row.line.where, f"{row.tally.path}, {row.line.where}")
        return True

    def _valid_until(self, row: QuoteRow, rows: list[QuoteRow]) -> dt.date | None:
        """The last day on which a charge holds.

        Where only the supplier's other lines have a date, a charge holds as long as the last of them.
        """
        if not row.label and row.line.amount is not None and not row.record.keys().isdisjoint(row.table.prices):
            dated = [row] if "valid_until" in row.record else []
        else:
            dated = []
        dated = dated or [other for other in rows if other.line.part and other.section is row.section]
        terms = row.section.reader.terms
        dates = [terms.valid_until(other, []) for other in dated or [QuoteRow(row.section, row.position, row.at, {})]]
        return None if None in dates else max(filter(None, dates))


def _with_their_lines(rows: list[QuoteRow]) -> Iterator[tuple[QuoteRow, QuoteRow]]:
    """Each line with each charge that is in one of its cells."""
    lines = {(id(row.table), row.at): row for row in rows if not row.label}
    for row in rows:
        if row.label and (line := lines.get((id(row.table), row.at))):
            yield line, row


def _kind_of_charge(row: QuoteRow) -> ChargeKind | None:
    line = row.line
    if line.fate not in ("unmatched", "freight", "discount"):
        return None
    if line.fate != "unmatched":
        _name_the_sum(row)
        line = row.line
    text = line.description or line.number
    if line.fate != "unmatched" and _NO_MONEY.match(text):
        row.tally.as_printed[line.where] = 0.0
        row.change(amount=None, remark="is no amount of money")
        return None
    if line.fate == "discount" or (line.amount or 0.0) < 0:
        return "discount"
    service = service_kind(line.number, line.description)
    if service == "installation" and not row.is_listed:
        return service
    if _DUTY.match(text):
        return "duty"
    is_goods = kind_of(text) not in (None, "service", "other")
    if line.fate == "freight" or (not is_goods and (sum_named(text) == "freight" or _FREIGHT.match(text))):
        return "freight"
    if sum_named(text) == "discount" and line.quantity in (None, 1) and not is_goods:
        return "discount"
    return service


def _name_the_sum(row: QuoteRow) -> None:
    """A sum goes by all the words in its row, of which its supplier and currency are no part."""
    others = {as_text(row.record.get(role, "")) for role in ("supplier", "vendor", "currency")}
    words = [word for word in row.line.description.split(", ") if word not in others or sum_named(word)]
    if len(words) > 1 and row.line.supplier in words:
        words.remove(row.line.supplier)
    description = as_text(row.record.get("description", ""))
    if sum_named(description):
        number, _ = row.section.reader.sorter.names_of(row.record)
        row.change(number=number, description=description)
    else:
        row.change(description=", ".join(words))


def _has_a_number(row: QuoteRow) -> bool:
    return bool(row.line.number) and not label_role(row.line.number)


def _is_goods(row: QuoteRow) -> bool:
    """What comes at no charge, such as a fan, has no support of its own."""
    line = row.line
    if line.fate in (*SUMS, "withdrawn"):
        return False
    if line.part:
        return bool(line.number or line.description) and line.price != 0
    return bool(line.value) and kind_of(row.words) not in NOT_THE_PART.keys() - {"licence"}


def _settle_amounts(rows: list[QuoteRow], kinds: dict[QuoteRow, ChargeKind]) -> None:
    """Gives an amount to lump sums that have only a price, and to support that is priced by the month."""
    for row in kinds:
        months = months_in(row, "months")
        priced_months = months_in(row, "priced_months")
        if months and priced_months and row.printed and row.record.keys().isdisjoint(("extended", "extended_list")):
            row.set_amount(row.printed * months / priced_months)
    uncounted = [row for row in rows if row.line.price and row.line.amount is None and "min_quantity" not in row.record]
    lump_sums = {
        row: (row.line.price or 0.0) * (1 + row.tax_rate)
        for row in uncounted
        if row in kinds and "quantity" not in row.record and not _A_RATE.search(row.words)
    }
    total = closing_total(rows)
    charged = sum(amount for row, amount in lump_sums.items() if not row.is_optional)
    if total and rows_add_up(rows, total, charged):
        are_charged = True
    elif total and rows_add_up(rows, total):
        are_charged = False
    else:
        # Where parts have no quantity either, or amounts have a column, a price alone is only on offer.
        is_on_offer = any(row.line.part or "extended" in row.table.columns for row in uncounted)
        are_charged = not is_on_offer and len(lump_sums) <= _MOST_LUMP_SUMS
    for row, amount in lump_sums.items():
        if are_charged or row.is_optional:
            row.set_amount(amount)
    for row in uncounted:
        if row in kinds and row.line.amount is None:
            row.change(remark="has a price but no quantity or amount, so it is not charged")


def _key_of(row: QuoteRow) -> OfferKey:
    return row.line.part, row.line.supplier, row.line.compatible


def _term_of(row: QuoteRow) -> SupportTerm:
    line = row.line
    return SupportTerm(
        years=years_paid_for(row) or 1.0,
        price=round((line.amount or 0.0) / (line.quantity or 1), 9),
        number=line.number,
        description=line.description,
        source=row.source,
    )


def _is_same_term(term: SupportTerm, other: SupportTerm) -> bool:
    return term.years == other.years and term.share == other.share and abs(term.price - other.price) < 0.005


def _years(years: float) -> str:
    return phrases.count(int(years), "year") if years % 1 == 0 else phrases.count(round(years * 12), "month")
