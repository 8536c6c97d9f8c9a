"""What the columns of a quote or a bill of materials hold, judged by the catalog and by arithmetic."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from planner.inputs.catalog.parts import Part
from planner.inputs.quotes import cells, doubts
from planner.inputs.quotes.basis import scale_in
from planner.inputs.quotes.headings import KEYS, NET_PRICES
from planner.inputs.quotes.matching import PartIndex
from planner.inputs.quotes.table import QuoteTable
from planner.inputs.quotes.totals import agrees
from planner.inputs.scenario.schema import Finance
from planner.inputs.text.columns import (
    NEVER,
    ColumnKind,
    ColumnValues,
    Reading,
    Relation,
    Row,
    cell_at,
    column_of,
    heading_clue,
    readings,
    share_of_rows,
)
from planner.inputs.text.currencies import NAMED_CURRENCY, named_currency, split_currency
from planner.inputs.text.numbers import parse_number, reads_two_ways
from planner.inputs.text.sheets import Cell
from planner.inputs.text.typed import as_text

# The points of each kind of evidence. A word in a heading has one.
_ARITHMETIC = 4.0
_KNOWN_HEADING = 2.5
_BELIEVABLE = 2.0
_UNBELIEVABLE = -3.0
_ADDS_UP = 2.0
# Subscriptions and slips of the pen break a rule on some lines.
_MOST_LINES = 0.7
SAMPLE = 200
# Small numbers agree with a sum by chance.
_LEAST_SUM = 100
# The numbers of lines skip a few where lines were deleted.
_WIDEST_STEP = 3

_NOT_THE_LINES_OWN = r"replace|parent|compatible|\balt|substitute|\bold\b|related|host|\bfor\b|fits|equivalent|require"
_A_MEASURE = r"weight|length|power|ports|speed|lead|\((?:k?g|lbs?|m|ft|k?w|days|weeks)\)"
NOT_WHAT_IS_PAID = rf"{_A_MEASURE}|list|msrp|rrp|retail|saving|margin|\b(?:per|/) ?(?:\d|pack|box|set)"
_PART = heading_clue(r"part|model|sku|code|number|article|\bp/?n\b", never=_NOT_THE_LINES_OWN)
_QUANTITY = heading_clue(
    r"\bqty|quant|pieces|\bpcs|\bunits|\bcount\b|(?:no\.?|number|#) of",
    never=rf"{_A_MEASURE}|\bper\b|\bmin|\bmax|stock|avail|pack|hand|price|cost",
)
_UNIT_PRICE = heading_clue(r"^(?!.*(?:total|\bext|\bsum|amount)).*(?:price|cost|each|\bnet\b)", never=NOT_WHAT_IS_PAID)
_AMOUNT = heading_clue(r"total|\bext|\bsum|amount|value", never=NOT_WHAT_IS_PAID)
_POSITION = re.compile(r"(?i)(?:line|row|pos|position|item|seq)\W*(?:no|nr|number)?\W*")
_SHOWS_MONEY = re.compile(rf"[.,]\d\d$|{NAMED_CURRENCY.pattern}", re.IGNORECASE)


@lru_cache(maxsize=4096)
def figure_in(cell: Cell) -> float | None:
    """A cell's number, for telling columns apart. One that reads two ways is refused later, when its line is read."""
    if not isinstance(cell, str):
        return cell if isinstance(cell, float) else None
    text = re.sub(r"[.,]-$", "", split_currency(cell)[0].lstrip("'"))
    with suppress(ValueError):
        return parse_number(re.sub("[.,]", "", text) if reads_two_ways(text) else text, None)
    return None


def shows_money(cell: Cell) -> bool:
    """Whether a figure has a currency or cents."""
    if isinstance(cell, float):
        return hasattr(cell, "currency") or not cell.is_integer()
    return figure_in(cell) is not None and bool(_SHOWS_MONEY.search(str(cell)))


def percentage_in(cell: Cell) -> float | None:
    return figure_in(cell[:-1].strip()) if isinstance(cell, str) and cell.endswith("%") else None


def _discount(cell: Cell) -> float | None:
    if (percent := percentage_in(cell)) is None and (percent := figure_in(cell)) is not None and abs(percent) < 1:
        percent *= 100
    return abs(percent) / 100 if percent is not None and abs(percent) < 100 else None


def is_close(one: float, other: float, quantity: float = 1) -> bool:
    """A unit price is printed to the cent."""
    return math.isclose(one, other, rel_tol=0.002, abs_tol=0.006 * quantity)


def holds_mostly(test: Callable[..., bool | None], *columns: ColumnValues) -> bool:
    return (share_of_rows(test, *columns) or 0.0) >= _MOST_LINES


def _multiplies(quantity: float, price: float, amount: float) -> bool | None:
    return is_close(quantity * price, amount, quantity) if price and amount else None


def _multiplies_less_discount(quantity: float, listed: float, discount: float, amount: float) -> bool | None:
    return _multiplies(quantity, listed * (1 - discount), amount) if discount else None


def _times_the_quantity(quantity: ColumnValues, price: ColumnValues, amount: ColumnValues) -> float:
    return _ARITHMETIC if holds_mostly(_multiplies, quantity, price, amount) else -_ARITHMETIC


def _less_the_discount(listed: ColumnValues, discount: ColumnValues, price: ColumnValues) -> float:
    holds = holds_mostly(lambda *figures: _multiplies_less_discount(1, *figures), listed, discount, price)
    return _ARITHMETIC * holds


def _adds_up(amounts: Sequence[float | None], rows: Sequence[Row]) -> bool:
    """Whether some row has the sum of two or more amounts above it."""
    sums = accumulate(amount or 0.0 for amount in amounts)
    counts = accumulate(bool(amount) for amount in amounts)
    return any(
        count > 1 and added > _LEAST_SUM and any(agrees(figure, added) for figure in filter(None, map(figure_in, row)))
        for added, count, row, own in zip(sums, counts, rows[1:], amounts[1:], strict=False)
        if own is None
    )


def _numbers_the_lines(column: ColumnValues) -> bool:
    """Whether it counts up in ones, tens or hundreds. It may start again in each section."""
    numbers = column.filled
    if _POSITION.fullmatch(column.heading):
        return True
    for unit in (1, 10, 100):
        steps = [(after - before) / unit for before, after in pairwise(numbers) if not after == unit < before]
        is_long_enough = len(steps) > 1 or (steps == [1] and numbers[0] == unit)
        if is_long_enough and all(step in range(1, _WIDEST_STEP + 1) for step in steps):
            return True
    return False


class Basis(NamedTuple):
    """The currency and the scale that are stated around a table."""

    currency: str
    scale: float


@dataclass
class Findings:
    """The roles of all columns, and what the contents added to the headings or left open."""

    columns: dict[str, int]
    # What each column was assumed to be, by its place.
    added: dict[int, str] = field(default_factory=dict)
    # Quantity times unit price gives the amount.
    is_proved: bool = False
    rivals: list[Reading] = field(default_factory=list)

    def add(self, role: str, at: int, meaning: str) -> None:
        if self.columns.get(role) != at:
            self.columns = {other: place for other, place in self.columns.items() if place != at} | {role: at}
            self.added[at] = meaning


class ColumnFinder:
    """Completes the columns that a table's headings give. With ``counts``, it needs quantities instead of prices."""

    def __init__(self, index: PartIndex, finance: Finance, counts: bool) -> None:
        self.counts = counts
        self._index = index
        self._finance = finance

    def part_in(self, cell: Cell) -> Part | None:
        """The part whose number a cell is or mentions."""
        if not isinstance(cell, str) or len(cell) < 4:
            return None
        ids = self._index.find(cell)
        # A cell with a delimiter in it is a whole row, split at the wrong one.
        if not ids and not re.search(r"[;|\t]|,\S+,", cell):
            ids = next((mention.ids for mention in self._index.mentions(cell)), ids)
        return self._index.parts[min(self._index.likeliest(ids))] if ids else None

    def is_value(self, cell: Cell) -> bool:
        return figure_in(cell) is not None or self.part_in(cell) is not None

    def is_line(self, row: Row) -> bool:
        """Whether a row has a catalog part and a figure."""
        return any(map(self.part_in, row)) and any(figure_in(cell) is not None for cell in row)

    def is_enough(self, roles: Collection[str]) -> bool:
        has_price = any(role in roles for role in (*NET_PRICES, "list")) or {"quantity", "extended"} <= set(roles)
        return any(role in roles for role in (*KEYS, "description")) and (
            "quantity" in roles if self.counts else has_price
        )

    def findings(self, table: QuoteTable, settled: Collection[int], basis: Callable[[], Basis]) -> Findings:
        """The ``settled`` columns keep their roles, or their lack of one."""
        found = Findings(dict(table.columns))
        was_enough = self.is_enough(table.columns)
        rows = table.body[:SAMPLE]
        if not was_enough and len(table.body) > SAMPLE:
            # Few lines of a distributor's list are for parts of the catalog.
            rows += [row for row in table.body[SAMPLE:] if any(map(self._is_a_number, row))][:SAMPLE]
        rows = [row for row in rows if row != table.header and any(row)]
        # 'Unit' may head a price, and 'Amount' or 'Total' a quantity.
        doubted = {"per"} if "quantity" in table.columns else {"per", "extended"}
        taken = {at for role, at in table.columns.items() if role not in doubted}.union(settled)
        if any(cell != "" and at not in taken for row in rows for at, cell in enumerate(row)):
            parts = self._find_the_part(table, rows, taken, found)
            taken |= found.added.keys()
            if not found.rivals:
                _Figures(self, table, rows, parts, basis).find(taken, settled, found)
        if found.added and not was_enough:
            _find_the_words(rows, settled, found)
        return found

    def _is_a_number(self, cell: Cell) -> bool:
        return isinstance(cell, str) and bool(self._index.find(cell))

    def _find_the_part(
        self, table: QuoteTable, rows: list[list[Cell]], taken: set[int], found: Findings
    ) -> ColumnValues:
        """The part of each row. A column of the catalog's numbers names it, whatever its heading."""
        part = ColumnKind("part", self.part_in, _PART, least_share=0.0)

        def points(column: ColumnValues) -> float:
            numbers = column.filled and any(self._is_a_number(cell_at(row, column.at)) for row in rows)
            return (3.0 if numbers else 1.0 if column.filled else 0.0) + len(column.filled) / len(rows) / 10

        places = [at for role, at in table.columns.items() if role in (*KEYS, "description")]
        headed = [column_of(part, at, table.header, rows) for at in places]
        best = max(headed, key=points, default=ColumnValues(-1, "", [None] * len(rows)))
        rivals = readings(table.header, rows, [part], [Relation(("part",), points)], taken=taken)
        if not rivals:
            return best
        column = column_of(part, rivals[0]["part"], table.header, rows)
        has_numbers = points(column) >= 3
        role = "branded" if has_numbers else "description"
        if points(column) < points(best) + _CLEARLY_MORE or role in table.columns:
            return best
        if len(rivals) > 1:
            found.rivals = rivals
        found.add(role, column.at, "part" if has_numbers else "description")
        return column

    def times_usual(self, part: Part, price: float, currency: str) -> float | None:
        rate = self._finance.rate_of(currency or self._finance.currency)
        is_judged = rate and part.price_usd and price > 0
        return doubts.times_usual(part, price * (rate or 1.0), self._finance.dollar) if is_judged else None


# One column names parts better than another if it has numbers where that has only mentions, or mentions where it has none.
_CLEARLY_MORE = 0.9


class _Figures:
    """The search for the quantity, the unit price and the amount of one table."""

    def __init__(
        self,
        contents: ColumnFinder,
        table: QuoteTable,
        rows: list[list[Cell]],
        parts: ColumnValues,
        basis: Callable[[], Basis],
    ) -> None:
        self._contents = contents
        self._table = table
        self._rows = rows
        self._parts = parts
        self._basis = basis
        self._price = next((table.columns[role] for role in NET_PRICES if role in table.columns), None)
        self._amount = table.columns.get("extended")
        self._has_prices = self._price is not None or "list" in table.columns or bool(table.breaks)

    def find(self, taken: set[int], settled: Collection[int], found: Findings) -> None:
        columns = self._table.columns
        known = {"quantity": columns.get("quantity"), "list price": columns.get("list")}
        known["discount"] = columns.get("discount")
        # Only an amount under a known heading can show that another column has the price that is paid.
        if self._amount is None or self._price in settled or "net" in columns:
            known["unit price"] = self._price
        if self._amount in settled:
            known["amount"] = self._amount
        rivals = readings(
            self._table.header,
            self._rows,
            self._fields(),
            self._relations(),
            {name: at for name, at in known.items() if at is not None},
            taken - {self._price, self._amount} | set(settled),
            self._is_enough,
        )
        if not rivals:
            return
        best = rivals[0]
        found.is_proved = self._is_proved(best)
        if len(rivals) > 1:
            is_needed = not self._contents.is_enough(found.columns)
            found.rivals = rivals if is_needed else []
            return
        if "quantity" in best:
            found.add("quantity", best["quantity"], "quantity")
        if best.get("unit price", self._price) != self._price:
            is_net = found.is_proved or "discount" in best.keys() - columns.keys()
            found.add("net" if is_net else "unit", best["unit price"], "unit price")
        if "amount" in best and (self._amount is None or found.is_proved):
            found.add("extended", best["amount"], "amount")

    def _fields(self) -> list[ColumnKind]:
        def clue(words: Callable[[str], float], headed: int | None) -> Callable[[str], float]:
            def points(heading: str) -> float:
                if headed is not None and heading == as_text(self._table.header[headed]):
                    return _KNOWN_HEADING
                # Beside a price under a known heading, only arithmetic adds another.
                return min(0.0, words(heading)) if self._has_prices else words(heading)

            return points

        return [
            ColumnKind("quantity", self._count, _QUANTITY),
            ColumnKind("unit price", figure_in, clue(_UNIT_PRICE, self._price)),
            ColumnKind("amount", figure_in, clue(_AMOUNT, self._amount)),
            ColumnKind("list price", figure_in),
            ColumnKind("discount", _discount, lambda heading: NEVER if re.search("(?i)tax|vat", heading) else 0.0),
        ]

    def _count(self, cell: Cell) -> int | None:
        with suppress(ValueError):
            return cells.count(self._table, cell)
        return None

    def _relations(self) -> list[Relation]:
        relations = [
            Relation(("quantity", "unit price", "amount"), _times_the_quantity),
            Relation(("list price", "discount", "unit price"), _less_the_discount),
            Relation(
                ("quantity", "list price", "discount", "amount"),
                lambda *columns: _ARITHMETIC * holds_mostly(_multiplies_less_discount, *columns),
            ),
            Relation(("quantity", "unit price"), self._products_add_up),
            Relation(("quantity", "amount"), self._amounts_of_lines),
        ]
        if not self._has_prices:
            relations.append(Relation(("unit price",), lambda price: self._believable(price, price)))
        if self._contents.counts:
            relations.append(Relation(("quantity",), self._counts_the_parts))
        return relations

    def _products_add_up(self, quantity: ColumnValues, price: ColumnValues) -> float:
        pairs = zip(quantity.values, price.values, strict=True)
        return _ADDS_UP * _adds_up([count * each if count and each else None for count, each in pairs], self._rows)

    def _amounts_of_lines(self, quantity: ColumnValues, amount: ColumnValues) -> float:
        if self._has_prices:
            return 0.0
        pairs = list(zip(quantity.values, amount.values, strict=True))
        prices = [money / count if count and money else None for count, money in pairs]
        points = self._believable(amount, amount._replace(values=prices))
        if points < 0 or _numbers_the_lines(quantity) or self._may_be_money(quantity):
            return min(0.0, points)
        return points + _ADDS_UP * _adds_up([money if count else None for count, money in pairs], self._rows)

    def _counts_the_parts(self, quantity: ColumnValues) -> float:
        """In a bill of materials, some column of whole numbers must be the quantity."""
        is_an_amount = quantity.at == self._amount and self._has_prices
        if _numbers_the_lines(quantity) or is_an_amount or self._shows_money(quantity.at):
            return 0.0
        # Between a unit price and an amount, only arithmetic shows the quantity.
        if self._price is not None and self._amount is not None:
            return 0.0
        if self._may_be_money(quantity):
            return 0.0
        if quantity.at == self._amount and self._believable(quantity, quantity) < 0:
            return _KNOWN_HEADING + 1.0
        return 1.0

    def _may_be_money(self, quantity: ColumnValues) -> bool:
        """Whether no heading calls it a quantity, and no figure is far below its part's price."""
        if quantity.at == self._table.columns.get("quantity") or _QUANTITY(quantity.heading) > 0:
            return False
        return self._share_of_prices(quantity, quantity, lambda ratio: ratio >= 1 / doubts.FAR) == 1

    def _believable(self, written: ColumnValues, prices: ColumnValues) -> float:
        share = self._share_of_prices(written, prices, lambda ratio: not doubts.is_far(ratio))
        if share is None:
            return 0.0
        return _BELIEVABLE if share >= _MOST_LINES else _UNBELIEVABLE if share <= 1 - _MOST_LINES else 0.0

    def _share_of_prices(
        self, written: ColumnValues, prices: ColumnValues, test: Callable[[float], bool]
    ) -> float | None:
        """How often a test holds of unit prices over the built-in ones. ``written`` gives their currency and scale."""
        basis = self._basis()
        cell = next(
            (row[written.at] for row, value in zip(self._rows, written.values, strict=True) if value is not None), ""
        )
        own = getattr(cell, "currency", None) or named_currency(f"{cell} {written.heading}")
        scale = scale_in(written.heading)

        def passes(part: Part, price: float) -> bool | None:
            scaled = price * (basis.scale if scale == 1 else scale)
            ratio = self._contents.times_usual(part, scaled, own or basis.currency)
            return None if ratio is None else test(ratio)

        return share_of_rows(passes, self._parts, prices)

    def _shows_money(self, at: int) -> bool:
        return any(shows_money(cell_at(row, at)) for row in self._rows)

    def _is_proved(self, reading: Reading) -> bool:
        for test, names in (
            (_multiplies, ("quantity", "unit price", "amount")),
            (_multiplies_less_discount, ("quantity", "list price", "discount", "amount")),
        ):
            fields = {field.name: field for field in self._fields()}
            if set(names) <= reading.keys():
                return holds_mostly(test, *(column_of(fields[name], reading[name], (), self._rows) for name in names))
        return False

    def _is_enough(self, reading: Reading) -> bool:
        if self._contents.counts:
            return "quantity" in reading
        if self._has_prices or {"quantity", "amount"} <= reading.keys():
            return True
        if (at := reading.get("unit price")) is None:
            return False
        # One bare figure near one part's price may be chance.
        parts = {part.id for part in self._parts.filled}
        return len(parts) > 1 or self._shows_money(at) or _UNIT_PRICE(as_text(cell_at(self._table.header, at))) > 0


def _find_the_words(rows: list[list[Cell]], settled: Collection[int], found: Findings) -> None:
    """The currency is a column of nothing else, and the description the one with most words."""
    letters = {}
    for at in set(range(max(map(len, rows)))).difference(settled, found.columns.values()):
        texts = [cell for row in rows if isinstance(cell := cell_at(row, at), str) and cell]
        if texts and "currency" not in found.columns and all(map(NAMED_CURRENCY.fullmatch, texts)):
            found.add("currency", at, "currency")
        elif words := [text for text in texts if figure_in(text) is None and re.search(r"[^\W\d]{2}", text)]:
            is_numbers = all(" " not in text and re.search(r"\d", text) for text in words)
            letters[at] = 0 if is_numbers else sum(map(len, words))
    if any(letters.values()) and "description" not in found.columns:
        found.add("description", max(letters, key=letters.__getitem__), "description")
