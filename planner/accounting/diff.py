"""From one plan to another: the lines that differ, the bridge between their capex, and later deliveries."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from planner.accounting.changed_inputs import changed_inputs
from planner.accounting.items import Item, ItemKey, items_of
from planner.accounting.ordering import in_cents, weeks_after
from planner.inputs.scenario.defaults import usual_gpu_hour_price
from planner.inputs.scenario.fabrics import blocks_of
from planner.inputs.scenario.order_terms import order_dates
from planner.results.diff import Amounts, CapexBridge, DeliveryChange, Diff, LineChange, OrderChange
from planner.results.plan import Line, Plan, designs_of, gpus_of, new_gpus_of, solved

_HOURS_PER_WEEK = 7 * 24
# Amounts keep this many decimals, which drops the last bits of a float and no fraction of a cent.
_PLACES = 6


class _Pair(NamedTuple):
    """One item in both plans. A plan that does not order it has none."""

    old: Item | None
    new: Item | None

    @property
    def item(self) -> Item:
        """The new one, or else the old."""
        item = self.new or self.old
        assert item
        return item

    @property
    def added_units(self) -> int:
        return (self.new.quantity if self.new else 0) - (self.old.quantity if self.old else 0)

    @property
    def added_net_value(self) -> float:
        return (self.new.net_value if self.new else 0.0) - (self.old.net_value if self.old else 0.0)


class _Effects(NamedTuple):
    price: float = 0.0
    quantity: float = 0.0
    design: float = 0.0


def diff_of(old: Plan, new: Plan) -> Diff:
    """Says what changed from one feasible plan to another."""
    old_totals, new_totals = solved(old)[1], solved(new)[1]
    old_finance, new_finance = old.scenario.finance, new.scenario.finance
    # Every plan states the worth of a dollar, so any two currencies meet there.
    rate = 1.0 if old_finance.currency == new_finance.currency else new_finance.dollar / old_finance.dollar
    old_items, new_items = items_of(old.lines, rate), items_of(new.lines)
    lines = sorted(_line_changes(old_items, new_items), key=lambda line: -abs(line.difference))
    return Diff(
        old_name=old.scenario.name,
        new_name=new.scenario.name,
        currency=new_finance.currency,
        old_currency=old_finance.currency,
        exchange_rate=rate,
        inputs=tuple(changed_inputs(old, new)),
        lines=tuple(filter(_differs, lines)),
        capex=_bridge(in_cents(old_totals.capex * rate), in_cents(new_totals.capex), lines),
        tco=Amounts(old=in_cents(old_totals.tco * rate), new=in_cents(new_totals.tco)),
        network_power_w=Amounts(old=old_totals.network_power_w, new=new_totals.network_power_w),
        orders=tuple(_order_changes(old, new, rate)),
        deliveries=tuple(_delivery_changes(old, new)),
        designs=_design_changes(old, new),
        existing_gpus=gpus_of(new) - new_gpus_of(new),
        old_existing_gpus=gpus_of(old) - new_gpus_of(old),
    )


def _bridge(old: float, new: float, lines: Sequence[LineChange]) -> CapexBridge:
    price = in_cents(sum(line.price_effect for line in lines))
    quantity = in_cents(sum(line.quantity_effect for line in lines))
    design = in_cents(sum(line.design_effect for line in lines))
    other = in_cents(new - old - price - quantity - design)
    return CapexBridge(old=old, new=new, price=price, quantity=quantity, design=design, other=other)


def _line_changes(old: Mapping[ItemKey, Item], new: Mapping[ItemKey, Item]) -> Iterator[LineChange]:
    by_part: dict[str, list[_Pair]] = defaultdict(list)
    for key in {**new, **old}:
        by_part[key.id].append(_Pair(old.get(key), new.get(key)))
    for pairs in by_part.values():
        yield from map(_line_change, pairs, _effects(pairs))


def _effects(pairs: Sequence[_Pair]) -> Iterator[_Effects]:
    """Splits the change in one part's net value, for each of its suppliers and phases.

    Quantity is the change in units at the new price, and price is the rest. A part that comes or goes is the design.
    Units that only move to another supplier or phase are no change in quantity, so what they cost more is price.
    """
    is_in_both = any(pair.old for pair in pairs) and any(pair.new for pair in pairs)
    growing = [pair for pair in pairs if pair.added_units > 0]
    gained = sum(pair.added_units for pair in growing)
    lost = -sum(pair.added_units for pair in pairs if pair.added_units < 0)
    moved_share = min(gained, lost) / lost if lost else 0.0
    moved_price = sum(pair.added_units * pair.item.latest_price for pair in growing) / gained if gained else 0.0
    for pair in pairs:
        if pair.item.is_charge:
            yield _Effects()
        elif not is_in_both:
            yield _Effects(design=pair.added_net_value)
        else:
            unit_price = pair.item.latest_price
            if pair.added_units < 0:
                unit_price += moved_share * (moved_price - unit_price)
            quantity = pair.added_units * unit_price
            yield _Effects(price=pair.added_net_value - quantity, quantity=quantity)


def _line_change(pair: _Pair, effects: _Effects) -> LineChange:
    old, new = pair
    line = pair.item.line
    old_total = old.total if old else 0.0
    new_total = new.total if new else 0.0
    return LineChange(
        id=line.id,
        supplier=line.supplier,
        phase=line.phase,
        category=line.category,
        part_number=line.part_number,
        description=line.description,
        old_quantity=old.quantity if old else 0,
        new_quantity=new.quantity if new else 0,
        old_price=_tidy(old.price) if old else None,
        new_price=_tidy(new.price) if new else None,
        old_yearly_price=_tidy(old.yearly_price) if old else 0.0,
        new_yearly_price=_tidy(new.yearly_price) if new else 0.0,
        old_lead_time_weeks=old.lead_time_weeks if old else None,
        new_lead_time_weeks=new.lead_time_weeks if new else None,
        old_total=_tidy(old_total),
        new_total=_tidy(new_total),
        price_effect=_tidy(effects.price),
        quantity_effect=_tidy(effects.quantity),
        design_effect=_tidy(effects.design),
        other_effect=_tidy(new_total - old_total - sum(effects)),
    )


def _tidy(amount: float) -> float:
    return round(amount, _PLACES) + 0.0  # adding zero turns -0.0 into 0.0


def _differs(line: LineChange) -> bool:
    return (
        line.old_quantity != line.new_quantity
        or line.old_lead_time_weeks != line.new_lead_time_weeks
        or abs(line.new_yearly_price - line.old_yearly_price) >= 0.005
        or max(abs(line.difference), abs(line.price_effect)) >= 0.005
    )


def _order_changes(old: Plan, new: Plan, rate: float) -> Iterator[OrderChange]:
    before = {(order.supplier, order.phase): in_cents(order.total * rate) for order in old.orders}
    after = {(order.supplier, order.phase): order.total for order in new.orders}
    for key in sorted({**after, **before}, key=lambda key: (key[1], not key[0])):
        yield OrderChange(supplier=key[0], phase=key[1], old=before.get(key, 0.0), new=after.get(key, 0.0))


def _design_changes(old: Plan, new: Plan) -> dict[str, tuple[str, str]]:
    before = {design.name: design.sentence for design in designs_of(old)}
    after = {design.name: design.sentence for design in designs_of(new)}
    both = {name: (before.get(name, ""), after.get(name, "")) for name in {**after, **before}}
    return {name: words for name, words in both.items() if words[0] != words[1]}


class _Arrival(NamedTuple):
    """A line with its lead time, and the weeks from the old plan's order date to its own."""

    line: Line
    lead_time_weeks: float
    ordered_after: float

    @property
    def weeks(self) -> float:
        return self.ordered_after + self.lead_time_weeks


def _last_arrival(plan: Plan, phase: int, start: dt.date | None) -> _Arrival | None:
    """When the last part of a phase arrives.

    In a change, what is on order already has been on its way since its own day.
    """
    order_date = order_dates(plan.scenario)[phase - 1]
    arrivals = []
    for line in plan.lines:
        if line.phase == phase and line.ordered and line.lead_time_weeks is not None:
            day = line.ordered_on or order_date
            arrivals.append(_Arrival(line, line.lead_time_weeks, (day - start).days / 7 if day and start else 0.0))
    return max(arrivals, key=lambda arrival: (arrival.weeks, arrival.line.total_price), default=None)


def _delivery_changes(old: Plan, new: Plan) -> Iterator[DeliveryChange]:
    dates = zip(order_dates(old.scenario), order_dates(new.scenario), strict=False)
    for phase, (old_day, new_day) in enumerate(dates, 1):
        start = old_day or new_day
        before, after = _last_arrival(old, phase, start), _last_arrival(new, phase, start)
        if not (before and after and (weeks := _tidy(after.weeks - before.weeks))):
            continue
        new_date = weeks_after(start, after.weeks) if start and new_day else None
        waiting = max(0.0, weeks)
        if phase == 1 and new_date and (need_by := new.scenario.purchasing.need_by):
            waiting = min(waiting, max(0.0, (new_date - need_by).days / 7))
        gpus, price = _gpus_of_phase(new, phase), _gpu_hour_price(new)
        yield DeliveryChange(
            phase=phase,
            weeks=weeks,
            old_date=weeks_after(old_day, before.weeks) if old_day else None,
            new_date=new_date,
            part=after.line.description,
            lead_time_estimated=after.line.lead_time_estimated,
            ordered_later_weeks=_tidy(after.ordered_after - before.ordered_after),
            gpus=gpus,
            waiting_weeks=waiting,
            gpu_hour_price=price,
            waiting_cost=None if price is None else in_cents(gpus * waiting * _HOURS_PER_WEEK * price),
        )


def _gpus_of_phase(plan: Plan, phase: int) -> int:
    """The GPUs that cannot run until this phase is delivered."""
    sizes = [each.gpus for each in plan.scenario.cluster.phases]
    if phase > 1:
        return sizes[phase - 1] - sizes[phase - 2]
    return max(0, new_gpus_of(plan) - (sizes[-1] - sizes[0] if sizes else 0))


def _gpu_hour_price(plan: Plan) -> float | None:
    """The scenario's price, or else the mean of what a GPU of each system costs to own for an hour."""
    scenario = plan.scenario
    if scenario.workload.gpu_hour_price is not None:
        return scenario.workload.gpu_hour_price
    hourly, gpus = 0.0, 0
    for block in blocks_of(scenario):
        price = usual_gpu_hour_price(plan.parts.systems[block.system], scenario.finance)
        if price is None:
            return None
        hourly += price * block.gpus
        gpus += block.gpus
    return round(hourly / gpus, 2)
