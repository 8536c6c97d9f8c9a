"""A supplier's bill of materials: its lines, sorted into network parts, unknown ones and the rest."""

import datetime as dt
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from planner.auditing.lengths import with_lengths_of
from planner.errors import InputError, advising
from planner.inputs.catalog.parts import Cable, Module, Part, Switch
from planner.inputs.catalog.tables import Catalog
from planner.inputs.quotes.lines import Buyer
from planner.inputs.quotes.offers import LEFT_OUT, Charge, Offer, PriceBreak, QuoteReport, Quotes, ReadLine, SupportTerm
from planner.inputs.quotes.reader import read_quotes
from planner.inputs.quotes.words import NOT_THE_PART, kind_of
from planner.inputs.scenario.schema import Finance, Scenario

_MOST_UNITS = 10**8
_NO_LINE = "total", "tax", "withdrawn"


def pool_of(part: Part) -> Hashable:
    """What the parts have in common that can take each other's place, lengths aside."""
    if isinstance(part, Module):
        signal = part.optic, part.optical_lane_gbps, part.fibre, part.connector, part.connectors
        return part.form_factor, part.port_modes, part.host_lane_gbps, part.linear, *signal
    if isinstance(part, Cable):
        return part.kind, part.end_a, part.end_b, part.legs, part.gbps, part.lane_gbps
    if isinstance(part, Switch):
        ports = part.cages, part.cage_takes, part.port_modes, part.uplink_cages, part.chips, part.roles
        return part.vendor, part.technology, part.optics, part.optic, part.cooling, *ports
    return part.id


@dataclass(frozen=True)
class Bom:
    report: QuoteReport
    catalog: Catalog
    finance: Finance
    # The ids of the cables whose lengths only the BOM has.
    unlisted: frozenset[str] = frozenset()

    @cached_property
    def rows(self) -> list[ReadLine]:
        """The BOM's lines and options, with money in the scenario's currency."""
        rows = [self._converted(line) for line in self.report.lines if line.fate not in _NO_LINE and _is_a_row(line)]
        headings = {row.where for row, below in pairwise(rows) if _is_a_heading(row, below)}
        return [row for row in rows if row.where not in headings]

    @cached_property
    def lines(self) -> list[ReadLine]:
        """The lines that are ordered."""
        return [line for line in self.rows if not line.is_optional]

    @cached_property
    def options(self) -> list[ReadLine]:
        return [line for line in self.rows if line.is_optional]

    @cached_property
    def assumed_options(self) -> list[ReadLine]:
        """The options that no word marks, but that a total leaves out."""
        return [line for line in self.options if line.where in self.report.assumed_options]

    @cached_property
    def uncounted(self) -> list[ReadLine]:
        """The lines of hardware that give no figure for their quantity."""
        return [line for line in self.parts if line.quantity is None and line.part not in self.catalog.services]

    def _converted(self, line: ReadLine) -> ReadLine:
        if (rate := self.finance.rate_of(line.currency or self.finance.currency)) is None:
            raise InputError(
                f"{self.report.file}, {line.where}: is in {line.currency}; state the worth of 1 {line.currency} in "
                f"{self.finance.currency} under finance.exchange_rates"
            )
        return line._replace(price=line.price and line.price * rate, amount=line.amount and line.amount * rate)

    @cached_property
    def parts(self) -> list[ReadLine]:
        return [line for line in self.lines if line.part and not line.doubt]

    @cached_property
    def unmatched(self) -> list[ReadLine]:
        """The unmatched lines that may be network parts."""
        others = (
            line for line in self.lines if line.fate not in ("freight", "discount") and (line.doubt or not line.part)
        )
        return [line for line in others if not _is_something_else(line) and line.where not in self.report.charged]

    @cached_property
    def charged(self) -> list[ReadLine]:
        """The lines of fees, freight and support."""
        return [line for line in self.lines if line.where in self.report.charged]

    @cached_property
    def fees(self) -> tuple[Charge, ...]:
        """What is paid once with the order, in the scenario's currency and less the discount."""
        fees = []
        for fee in self.report.fees:
            kept = 1.0 if fee.kind in ("freight", "duty") else 1 - self.discount
            amount = round(fee.amount * kept * (self.finance.rate_of(fee.currency) or 1.0), 2)
            fees.append(fee.model_copy(update={"amount": amount, "currency": self.finance.currency, "valid_until": ""}))
        return tuple(fees)

    def as_quotes(self, without: Collection[str]) -> Quotes:
        """The BOM's fees and prices as quotes, without the prices of some parts."""
        return Quotes(offers=tuple(offer for offer in self.offers if offer.part not in without), charges=self.fees)

    @cached_property
    def set_aside(self) -> list[ReadLine]:
        taken = {line.where for line in (*self.parts, *self.unmatched, *self.discounts, *self.charged)}
        return [line for line in self.lines if line.where not in taken]

    @cached_property
    def units(self) -> Counter[str]:
        units: Counter[str] = Counter()
        for line in self.parts:
            units[line.part] += line.quantity or 0
        return +units

    @cached_property
    def hardware(self) -> Counter[str]:
        return Counter({part: units for part, units in self.units.items() if part not in self.catalog.services})

    @cached_property
    def discounts(self) -> list[ReadLine]:
        return [line for line in self.lines if line.fate == "discount" and line.amount]

    @cached_property
    def discount(self) -> float:
        """What is taken off the whole quote, as a share of its lines."""
        whole = sum(line.amount or 0.0 for line in self.lines if line.fate not in ("discount", "freight"))
        off = sum(abs(line.amount or 0.0) for line in self.discounts)
        return off / whole if 0 < off < whole else 0.0

    @cached_property
    def prices(self) -> dict[str, float]:
        """The mean over a part's lines, free ones too, less the discount.

        A price that cannot be true counts for nothing.
        """
        spend, units = dict[str, float](), Counter[str]()
        for line in self.parts:
            if line.price == 0 or (line.price and line.fate in ("matched", "expired")):
                spend[line.part] = spend.get(line.part, 0.0) + line.price * (line.quantity or 0)
                units[line.part] += line.quantity or 0
        return {part: amount / units[part] * (1 - self.discount) for part, amount in spend.items() if amount}

    @cached_property
    def offers(self) -> tuple[Offer, ...]:
        first = {line.part: line for line in reversed(self.parts)}
        return tuple(
            Offer(
                part=part,
                supplier=first[part].supplier,
                breaks=(PriceBreak(1, round(price, 6)),),
                currency=self.finance.currency,
                pack_size=1,
                support=self._support(first[part]),
                compatible=first[part].compatible,
                source=f"{self.report.file}, {first[part].where}",
                number=first[part].number
                if first[part].number not in (part, self.catalog.parts[part].part_number)
                else "",
                freight=self._share(part, "freight"),
                duty=self._share(part, "duty"),
            )
            for part, price in self.prices.items()
        )

    def _share(self, part: str, kind: str) -> float | None:
        """A discount on the whole quote lowers the price, and not what is paid on top of it."""
        share = self.report.shares.get(part, {}).get(kind)
        return share and share / (1 - self.discount)

    def _support(self, line: ReadLine) -> SupportTerm | None:
        if not (term := self.report.support.get(line.part)):
            return None
        rate = self.finance.rate_of(line.currency or self.finance.currency) or 1.0
        return term.model_copy(update={"price": term.price * rate * (1 - self.discount if term.source else 1.0)})

    def price_of(self, part: str) -> float:
        """The supplier's, or else the built-in one."""
        return self.prices.get(part) or (self.catalog.parts[part].price_usd or 0.0) * self.finance.dollar

    def lines_of(self, *parts: str) -> list[ReadLine]:
        return [line for line in self.parts if line.part in parts]


def _is_a_row(line: ReadLine) -> bool:
    """The reader also enters a part that was asked for, where its row offers another, and a discount with no amount."""
    if line.fate == "discount" and line.amount is None:
        return False
    return bool(line.number or line.description or line.amount)


def _is_a_heading(row: ReadLine, below: ReadLine) -> bool:
    """Whether a row with no figures only announces the part on the next."""
    has_figures = (row.quantity, row.price, row.amount) != (None, None, None)
    return bool(row.part) and row.part == below.part and not has_figures and not row.description


def _is_something_else(line: ReadLine) -> bool:
    kind = kind_of(line.description) or kind_of(line.number)
    return kind in (*NOT_THE_PART, "other") or LEFT_OUT in line.remark


def read_boms(paths: Sequence[Path], scenario: Scenario, catalog: Catalog) -> list[Bom]:
    """Files of the buyer's own matches may be among the ``paths``."""
    purchasing = scenario.purchasing
    buyer = Buyer(scenario.finance, purchasing.order_date or dt.date.today(), purchasing.confirmed_prices, counts=True)
    reports = read_quotes(paths, catalog, buyer).reports
    unknown = (line for report in reports for line in report.lines if line.fate == "unmatched")
    wider = with_lengths_of(unknown, catalog)
    if wider is not catalog:
        reports = read_quotes(paths, wider, buyer).reports
    unlisted = frozenset(wider.cables.keys() - catalog.cables.keys())
    boms = [Bom(report, wider, scenario.finance, unlisted) for report in reports]
    if problems := [problem for bom in boms for problem in _problems(bom)]:
        raise InputError(problems)
    return boms


def lacks_quantities(name: str, lines: Iterable[ReadLine]) -> str:
    """Why a file is no bill of materials. It is blank if any line has a quantity."""
    if any(line.quantity is not None for line in lines):
        return ""
    return f"{name}: has no quantities, so it is a price list and no bill of materials; add a column headed Qty"


def _problems(bom: Bom) -> list[str]:
    name = bom.report.file
    if problem := lacks_quantities(name, bom.rows):
        return [problem]
    if not bom.hardware and (options := [line for line in bom.options if line.part]):
        return [
            f"{name}, {options[0].where}: every network part is marked as an option; "
            "keep the lines to be audited, and delete the words or the heading that mark them"
        ]
    if not bom.hardware:
        return [advising("quote_lines", f"{name}: no line is a network part of the catalog; match its lines first")]
    return [
        f"{name}: has over {_MOST_UNITS:,} of {part}, the most that is read"
        for part, units in bom.units.items()
        if units > _MOST_UNITS
    ]
