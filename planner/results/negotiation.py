"""A negotiation as programs get it: from ``planner negotiate --json`` and from ``planner.negotiate``."""

import json
from typing import Literal

from pydantic import Field

from planner.inputs.fields import Frozen
from planner.results.plan import Plan, Status

Outcome = Literal["awarded", "can win", "cannot win", "not usable", "out of time"]


class OfferResult(Frozen):
    """One supplier's offer for one part. Prices are in the plan's currency, before the scenario's own discounts."""

    supplier: str
    # The supplier's own number and words for the part, and the file and row that they are on.
    number: str
    description: str
    source: str
    compatible: bool
    lead_time_weeks: float | None
    stock: int | None
    # The years that a subscription's prices are for.
    term_years: float | None
    # The price for the units that it has, or would get at its price to win, or else for all that the plan orders.
    unit_price: float
    # The same price as the quote has it.
    quoted_price: float
    quoted_currency: str
    awarded: int
    outcome: Outcome
    # Below this it gets an order, of ``units_to_win`` at first.
    price_to_win: float | None = None
    units_to_win: int | None = None
    # The switches of the plan that it wins, if they are not today's.
    new_design: str | None = None
    # The share off all its prices at which it gets the whole line. Only the large lines have it.
    discount_to_win_all: float | None = None
    # Why it cannot be used.
    note: str = ""


class PartResult(Frozen):
    """The negotiation result for one part.

    ``at_stake`` is what the plan pays for the awarded units, at their unit prices.
    """

    id: str
    description: str
    ordered: int
    at_stake: float
    offers: tuple[OfferResult, ...]


class WalkAway(Frozen):
    """The best plan without a supplier's quotes, less today's plan. If there is none, it has no figures."""

    status: Literal["optimal", "feasible", "infeasible", "out of time"]
    capex: float | None = None
    tco: float | None = None
    new_design: str | None = None
    # The parts and services that the supplier quotes and that are then bought at built-in prices, or that replace them.
    unquoted: tuple[str, ...] = ()


class SupplierResult(Frozen):
    """The negotiation result for one supplier. ``awarded`` is the total of its orders."""

    name: str
    awarded: float
    parts_quoted: int
    parts_awarded: int
    outcome: Outcome
    # The share off all its unit prices at which it wins all that it bid on, and its orders' net value then.
    discount_to_win_all: float | None = None
    order_at_discount: float | None = None
    new_design: str | None = None
    # The parts that others still win at a slightly smaller discount or, if none will do, at the largest.
    last_parts: tuple[str, ...] = ()
    walk_away: WalkAway


class Negotiation(Frozen):
    """Parts and suppliers come with the most money first. Without a plan it has only ``reasons``."""

    name: str
    status: Status
    currency: str
    capex: float | None = None
    tco: float | None = None
    design: str | None = None
    # Another design counts only if it saves more than this share of the plan's cost.
    gap: float = 0.0
    parts: tuple[PartResult, ...] = ()
    suppliers: tuple[SupplierResult, ...] = ()
    reasons: tuple[str, ...] = ()
    plan: Plan = Field(exclude=True, repr=False)

    def to_json(self) -> str:
        return json.dumps(self.model_dump(mode="json"), indent=2) + "\n"
