"""What changed between two plans, as ``planner diff --json`` and ``planner.diff`` give it."""

import datetime as dt
import json
from typing import Literal

from planner.inputs.fields import Frozen

InputKind = Literal["setting", "quote", "catalog", "default"]


class InputChange(Frozen):
    """One input that differs. ``key`` is for programs, and the rest is as a buyer reads it."""

    kind: InputKind
    key: str
    name: str
    old: str
    new: str


class LineChange(Frozen):
    """One item from one supplier in one phase, over all fabrics. A plan that does not order it has no price for it.

    Prices are net, and the mean of its units. The totals include freight and duty, and the four effects add up to their
    difference.
    """

    id: str
    supplier: str
    phase: int
    category: str
    part_number: str
    description: str
    old_quantity: int
    new_quantity: int
    old_price: float | None
    new_price: float | None
    # A subscription's price, for one unit and each year that is not paid with the order.
    old_yearly_price: float
    new_yearly_price: float
    old_lead_time_weeks: float | None
    new_lead_time_weeks: float | None
    old_total: float
    new_total: float
    price_effect: float
    quantity_effect: float
    design_effect: float
    other_effect: float

    @property
    def difference(self) -> float:
        return self.new_total - self.old_total


class Amounts(Frozen):
    """One figure of both plans."""

    old: float
    new: float

    @property
    def difference(self) -> float:
        return round(self.new - self.old, 2)


class CapexBridge(Amounts):
    """The four causes add up to the difference, to the cent.

    ``other`` is fees, discounts, freight, duty and rounding.
    """

    price: float
    quantity: float
    design: float
    other: float


class OrderChange(Amounts):
    """The totals of one supplier's order in one phase. A blank ``supplier`` stands for all that is unquoted."""

    supplier: str
    phase: int


class DeliveryChange(Frozen):
    """A phase whose last part arrives so many ``weeks`` later or, if that is negative, sooner."""

    phase: int
    weeks: float
    old_date: dt.date | None
    new_date: dt.date | None
    # The description of the part that now arrives last, and whether its lead time is the catalog's estimate.
    part: str
    lead_time_estimated: bool
    # How much of the delay is only that this part is ordered later than the old plan's parts were.
    ordered_later_weeks: float = 0.0
    gpus: int
    # No GPU waits before the day that the parts are needed.
    waiting_weeks: float
    # Both are missing if the scenario has no price for a GPU-hour, and the catalog has none for the system.
    gpu_hour_price: float | None
    waiting_cost: float | None


class Diff(Frozen):
    """The difference between two plans.

    It lists only what differs, apart from ``orders``. Amounts are in ``currency``, which is the new plan's.
    """

    old_name: str
    new_name: str
    currency: str
    old_currency: str
    # What one unit of the old plan's currency counts as.
    exchange_rate: float
    inputs: tuple[InputChange, ...]
    lines: tuple[LineChange, ...]
    capex: CapexBridge
    tco: Amounts
    network_power_w: Amounts
    orders: tuple[OrderChange, ...]
    deliveries: tuple[DeliveryChange, ...]
    # For each network whose design differs, the old and the new one in words. One that a plan lacks is blank.
    designs: dict[str, tuple[str, str]]
    # The GPUs that each plan extends. If they differ, the plans are two purchases and not two versions of one.
    existing_gpus: int = 0
    old_existing_gpus: int = 0

    def to_json(self) -> str:
        return json.dumps(self.model_dump(mode="json"), indent=2) + "\n"

    @property
    def stated_inputs(self) -> list[InputChange]:
        """The inputs that differ, without the defaults that followed them or the day."""
        return [change for change in self.inputs if change.kind != "default"]
