"""What suppliers offer, as read from their quotes."""

import datetime as dt
from typing import Literal, NamedTuple

from pydantic import Field

from planner import phrases
from planner.inputs.catalog.parts import Evidence
from planner.inputs.fields import Frozen
from planner.inputs.scenario.reservations import Reservation


class PriceBreak(NamedTuple):
    min_quantity: int
    price: float


class SupportTerm(Frozen):
    """Support that is bought with each unit of a part, and is paid for with it."""

    years: float
    # For one unit and the whole term: an amount in the offer's currency, and a share of the unit's price.
    price: float = 0.0
    share: float = 0.0
    # Set where the support has a line of its own: its number, its words, and the file's name and row.
    number: str = ""
    description: str = ""
    source: str = ""


class Offer(Frozen):
    """One supplier's terms for one part. What the quote leaves open is ``None``."""

    part: str
    supplier: str
    # By rising quantity, at net unit prices. The first one's quantity is the minimum order.
    breaks: tuple[PriceBreak, ...]
    currency: str
    # Whether a break's price is only for the units from its quantity up, instead of for all units.
    incremental: bool | None = None
    pack_size: int | None = None
    stock: int | None = None
    lead_time_weeks: float | None = None
    # A third party's equivalent, rather than the manufacturer's own part.
    compatible: bool = False
    # Shares of the net price.
    freight: float | None = None
    duty: float | None = None
    date: str = ""
    valid_until: str = ""
    # The file's name and row.
    source: str = ""
    # The number that the supplier gave, where that is not the catalog's own.
    number: str = ""
    # The supplier's own number, where its quote has one beside the number that tells the part.
    sku: str = ""
    # Exceptions, warranty, origin and support, in the supplier's words.
    conditions: str = ""
    support: SupportTerm | None = None
    # The years of a subscription that are paid for with the order. Its prices are still for one year.
    term_years: float = 0.0


ChargeKind = Literal["freight", "duty", "installation", "support", "service", "discount"]


class Charge(Frozen):
    """A sum on a quote that belongs to the whole order, and to no part. A discount's amount is positive too."""

    supplier: str
    kind: ChargeKind
    description: str
    amount: float
    currency: str
    number: str = ""
    # The quote marks it as an option, so it is not bought unless the buyer asks for it.
    optional: bool = False
    # Of installation: the kinds of part whose labour it includes, as the catalog's ``installs`` names them.
    installs: tuple[str, ...] = ()
    # Of support: how long it covers the supplier's equipment.
    years: float = 0.0
    # Of a discount: what the quote's lines and charges add up to before it, without options and tax.
    subtotal: float = 0.0
    valid_until: str = ""
    # The file's name and row.
    source: str = ""

    @property
    def name(self) -> str:
        return self.description or self.number


# A held line waits for the buyer to confirm it. A withdrawn one is hidden or struck through.
Fate = Literal[
    "matched",
    "held",
    "unmatched",
    "missing",
    "expired",
    "withdrawn",
    "total",
    "tax",
    "freight",
    "discount",
    "fee",
    "support",
    "optional",
]
# The remark on a line that the quote marks as an option, whatever its fate.
OPTIONAL = "is optional"
# How the remarks start on a line that the buyer has matched, and on one that the buyer has left out.
BUYERS_MATCH, LEFT_OUT = "is matched as", "is no part of the catalog, as"
# The remark on a total that only its amount shows to be one.
BY_ITS_SUM = "is the sum of the rows above"


class ReadLine(NamedTuple):
    """One row of a file. ``price`` is for one unit and ``amount`` for the row, in ``currency``."""

    where: str
    fate: Fate
    number: str = ""
    description: str = ""
    quantity: int | None = None
    price: float | None = None
    amount: float | None = None
    currency: str = ""
    supplier: str = ""
    part: str = ""
    remark: str = ""
    # Catalog ids, the likeliest first.
    suggestions: tuple[str, ...] = ()
    # Why it may not be the part whose number it has.
    doubt: str = ""
    compatible: bool = False

    @property
    def value(self) -> float:
        return abs(self.amount or self.price or 0.0)

    @property
    def is_left_out(self) -> bool:
        return self.fate == "unmatched" and LEFT_OUT in self.remark

    @property
    def is_optional(self) -> bool:
        return self.fate == "optional" or OPTIONAL in self.remark.split("; ")


class StatedTotal(Frozen):
    """A total that the file states, and what the rows above it add up to."""

    where: str
    stated: float
    added: float
    difference: float
    currency: str

    @property
    def sentence(self) -> str:
        stated, added, gap = (
            phrases.unit_money(abs(each), self.currency) for each in (self.stated, self.added, self.difference)
        )
        if not self.difference:
            return f"{self.where}: the stated total of {stated} agrees with the rows."
        return f"{self.where}: the stated total is {stated}, but the rows add up to {added}, a difference of {gap}."


class QuoteReport(Frozen):
    """What became of the lines of one file.

    Each list holds sentences, the most money first, and each count covers all.
    """

    file: str
    suppliers: tuple[str, ...]
    matched: int
    unmatched: int = 0
    missing: int = 0
    expired: int = 0
    unmatched_lines: tuple[str, ...] = ()
    missing_lines: tuple[str, ...] = ()
    expired_lines: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    held: int = 0
    held_lines: tuple[str, ...] = ()
    totals: tuple[StatedTotal, ...] = ()
    # The number that the supplier gave the quote.
    reference: str = ""
    # Every row. A price list is too long to be saved with each plan.
    lines: tuple[ReadLine, ...] = Field(default=(), exclude=True, repr=False)
    # By part, the support that is bought with each unit. An audit has no offers to take it from.
    support: dict[str, SupportTerm] = Field(default={}, exclude=True, repr=False)
    # By part, the freight and the duty on its own lines, each as a share of its price.
    shares: dict[str, dict[str, float]] = Field(default={}, exclude=True, repr=False)
    # For a bill of materials: its fees, and the places of the lines that those and its support are on.
    fees: tuple[Charge, ...] = Field(default=(), exclude=True, repr=False)
    charged: frozenset[str] = Field(default=frozenset(), exclude=True, repr=False)
    # The places of the lines whose part is named among other words.
    read_from_words: frozenset[str] = Field(default=frozenset(), exclude=True, repr=False)
    # The pages of a PDF that gave no text. The notes say why.
    unread_pages: tuple[str, ...] = Field(default=(), exclude=True, repr=False)
    # By its place, the kinds of goods that each table names which is left out for its unclear columns.
    unread_tables: dict[str, frozenset[str]] = Field(default={}, exclude=True, repr=False)
    # The places of the lines that only a total shows to be options.
    assumed_options: frozenset[str] = Field(default=frozenset(), exclude=True, repr=False)


class SignedLine(Frozen):
    """A line as the supplier's purchase order has it, in that order's currency."""

    id: str
    category: str
    part_number: str
    description: str
    manufacturer: str
    manufacturer_part_number: str
    unit_price: float
    # The share of the price that the order adds for freight and duty.
    shipping: float


class SignedOrder(Frozen):
    """A purchase order with all its change orders, in its own currency. The sums are not rounded, so no cent drifts."""

    currency: str
    net_value: float
    discount: float
    shipping: float
    # The ids of its fees.
    fees: tuple[str, ...]

    @property
    def total(self) -> float:
        return self.net_value + self.discount + self.shipping


class Commitment(Frozen):
    """One line of an approved order. Its ``offer`` has the terms that it was ordered on, in the plan's currency."""

    offer: Offer
    description: str
    units: int
    # The units that the approved plan ordered beyond its need.
    surplus: int
    discount: float
    # What the supplier invoices for one unit with its quoted support, without freight and duty.
    net_price: float
    evidence: Evidence | Literal["forecast"]
    forecast_from: str
    lead_time_weeks: float | None
    ordered_on: dt.date | None
    # The part and its quoted support. It is empty if no purchase order has them.
    signed: tuple[SignedLine, ...] = ()

    @property
    def list_price(self) -> float:
        return self.offer.breaks[0].price


class Cancellation(Frozen):
    """Units that were taken off an order, and the ``charge`` for each."""

    part: str
    supplier: str
    description: str
    units: int
    charge: float
    is_quoted: bool


class ApprovedTerms(Frozen):
    """The fees of an order that is placed, and its discount as a rate, a threshold, a source and a last day."""

    signed: SignedOrder
    fees: tuple[Charge, ...] = ()
    discount: tuple[float, float, str, str] | None = None
    has_earned_it: bool = False


class ApprovedFabric(Frozen):
    technology: str
    switches: tuple[str, ...]
    # Those that are bought. They go with the cabling, as they decide what plugs into a node.
    nics: tuple[str, ...]
    transceivers: tuple[str, ...]
    cable_families: tuple[str, ...]


# What a change leaves as it was approved. The award is which of the approved suppliers has which part.
Choice = Literal["award", "cabling", "switches", "suppliers", "technology"]


class Baseline(Frozen):
    """All that a change needs of the approved plan, so that it can be verified without that plan's file."""

    name: str
    capex: float
    # A digest of what its scenario demanded.
    requirements: str
    commitments: tuple[Commitment, ...]
    # Those of earlier changes.
    cancellations: tuple[Cancellation, ...]
    # By supplier with an order in the first phase.
    terms: dict[str, ApprovedTerms]
    # By part, those that have its orders in any phase or, if their stock is limited, all approved suppliers.
    suppliers: dict[str, tuple[str, ...]]
    # The parts that had no quote then and have one now. Any supplier may win them.
    newly_quoted: tuple[str, ...]
    fabrics: dict[str, ApprovedFabric]
    # Each part, with a phase counted from 1 and the units that this installs.
    installed: tuple[tuple[str, int, int], ...]
    owned_values: dict[str, float]
    # By network, what it was sized for.
    reservations: dict[str, Reservation] = {}
    # The scenario's own purchasing.quoted_only, which the search may have made stricter.
    quoted_only: bool | None = None
    # Set where the requirements are the same, so that no quantity may fall.
    keeps_quantities: bool = False
    # Set for a search whose bounds take units on order at full price, and credit the difference once for all fabrics.
    is_credited_once: bool = Field(default=False, exclude=True)
    # Set where the approved design cannot meet the scenario: what may differ, in which fabrics, and why.
    reopened: tuple[Choice, ...] = ()
    reopened_fabrics: tuple[str, ...] = ()
    obstacles: tuple[str, ...] = ()

    @property
    def all_suppliers(self) -> set[str]:
        return set(self.terms).union(*self.suppliers.values())

    def commitments_of(self, part: str) -> list[tuple[int, Commitment]]:
        """Each with its number, counted from 1."""
        return [(number, each) for number, each in enumerate(self.commitments, 1) if each.offer.part == part]

    def has_part(self, part: str) -> bool:
        return any(part == name for name, _, _ in self.installed)

    def had_supplier(self, part: str, supplier: str) -> bool:
        """Whether the supplier has the part's approved order or, for a part without one, any approved order."""
        approved = self.suppliers.get(part) or self.all_suppliers
        return not approved or supplier in approved or part in self.newly_quoted

    def allows_supplier(self, part: str, supplier: str) -> bool:
        is_among_them = "award" in self.reopened and supplier in self.all_suppliers
        return "suppliers" in self.reopened or is_among_them or self.had_supplier(part, supplier)

    def keeps(self, choice: Choice, fabric: str) -> bool:
        return choice not in self.reopened or fabric not in self.reopened_fabrics


class Quotes(Frozen):
    offers: tuple[Offer, ...] = ()
    charges: tuple[Charge, ...] = ()
    reports: tuple[QuoteReport, ...] = ()
    # In a change to an approved plan, the orders that are placed already.
    baseline: Baseline | None = None
    # Those of the files that held the buyer's own matches.
    match_files: tuple[str, ...] = Field(default=(), exclude=True)

    @property
    def suppliers(self) -> list[str]:
        """All that quote a part or a service."""
        return sorted({offer.supplier for offer in self.offers} | {charge.supplier for charge in self.charges})
