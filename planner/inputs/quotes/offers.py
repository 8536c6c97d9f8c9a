"""What suppliers offer, as read from their quotes."""

from typing import NamedTuple

from planner.inputs.fields import Frozen


class PriceBreak(NamedTuple):
    min_quantity: int
    price: float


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
    # A third party's equivalent, rather than the maker's own part.
    compatible: bool = False
    # Shares of the net price.
    freight: float | None = None
    duty: float | None = None
    date: str = ""
    valid_until: str = ""
    # The file's name and row.
    source: str = ""


class QuoteReport(Frozen):
    """What became of the lines of one file. Each list holds the first few as sentences, and each count covers all."""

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


class Quotes(Frozen):
    offers: tuple[Offer, ...] = ()
    reports: tuple[QuoteReport, ...] = ()
