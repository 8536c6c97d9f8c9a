"""A plan's lines as a supplier sees them: one item for each part and phase, whichever fabrics it goes to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from planner.results.plan import Line


class ItemKey(NamedTuple):
    id: str
    supplier: str
    phase: int


class Item(NamedTuple):
    """The sums of some lines. ``line`` is the first of them, and stands for all in what it says of the part."""

    line: Line
    quantity: int
    net_value: float
    # The total includes freight and duty.
    total: float
    yearly_price: float
    lead_time_weeks: float | None
    # In a change, the net price of the units that it adds. Those that are on order keep theirs.
    latest_price: float

    @property
    def price(self) -> float:
        """The net price of one unit. It is the mean, if the lines differ."""
        return self.net_value / self.quantity

    @property
    def is_charge(self) -> bool:
        """Whether it is a sum on the whole order, such as a fee or a discount."""
        return not (self.line.is_part or self.line.support_kind)


def is_ordered(line: Line) -> bool:
    """Whether an order has it. Support that is paid as the years come is a running cost, and is on none."""
    return bool(line.ordered and (line.is_part or line.total_price or line.supplier))


def item_of(lines: Sequence[Line], exchange_rate: float = 1.0) -> Item:
    quantity = sum(line.ordered for line in lines)
    added = [line for line in lines if not (line.approved_line or line.ordered_on)] or lines
    return Item(
        latest_price=sum(line.net_value for line in added) * exchange_rate / sum(line.ordered for line in added),
        line=lines[0],
        quantity=quantity,
        net_value=sum(line.net_value for line in lines) * exchange_rate,
        total=sum(line.total_price for line in lines) * exchange_rate,
        yearly_price=sum(line.ordered * line.yearly_price for line in lines) * exchange_rate / quantity,
        lead_time_weeks=max((line.lead_time_weeks for line in lines if line.lead_time_weeks is not None), default=None),
    )


def items_of(lines: Iterable[Line], exchange_rate: float = 1.0) -> dict[ItemKey, Item]:
    grouped: dict[ItemKey, list[Line]] = defaultdict(list)
    for line in filter(is_ordered, lines):
        grouped[ItemKey(line.id, line.supplier, line.phase)].append(line)
    return {key: item_of(own, exchange_rate) for key, own in grouped.items()}
