"""Change orders: what a plan with a baseline adds to each signed order, and what it takes off."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from planner.accounting.items import item_of
from planner.accounting.ordering import in_cents
from planner.accounting.purchase_orders import (
    DISCOUNT,
    PRICE_PLACES,
    OrderMaker,
    PurchaseLine,
    PurchaseOrder,
    is_fee,
    is_in_a_fee,
    order_items,
)
from planner.inputs.quotes.offers import Baseline, SignedLine, SignedOrder
from planner.results.plan import Line, Plan


class _Step(NamedTuple):
    """Units that are added to an order or, if they are negative, taken off it."""

    line: SignedLine
    units: int
    lead_time_weeks: float | None = None
    # A charge is money alone, so the order does not say how many there were before.
    is_charge: bool = False

    @property
    def net_value(self) -> float:
        return self.units * self.line.unit_price


def orders_to_send(plan: Plan) -> list[PurchaseOrder]:
    """A change order for each signed order that the plan changes, and a whole order where none is signed."""
    orders = (maker_of(plan, order.supplier, order.phase).order() for order in plan.orders if order.supplier)
    return [order for order in orders if order.lines or not order.is_change]


def maker_of(plan: Plan, supplier: str, phase: int) -> OrderMaker:
    baseline = plan.quotes.baseline
    if baseline and phase == 1 and supplier in baseline.terms:
        return _ChangeOrderMaker(plan, supplier, baseline)
    return OrderMaker(plan, supplier, phase)


class _ChangeOrderMaker(OrderMaker):
    """Starts from the order as it was signed, so today's prices, terms and exchange rates touch only what is added."""

    def __init__(self, plan: Plan, supplier: str, baseline: Baseline) -> None:
        self._signed = baseline.terms[supplier].signed
        super().__init__(plan, supplier, 1, self._signed.currency)
        self._commitments = baseline.commitments
        self._added = list(self._added_lines())
        self._steps = [*self._cancellations(), *self._new_terms(), *self._additions()]

    def order(self) -> PurchaseOrder:
        before, after = self._signed, self.signed_order()
        lines = list(self._step_lines())
        if discount := in_cents(after.discount - before.discount):
            lines.append(PurchaseLine("discount", "", f"Change in the amount for: {DISCOUNT}", 1, discount))
        previous = in_cents(before.total)
        total = in_cents(in_cents(after.total) - previous)
        order = self._order(lines, after.shipping - before.shipping, total, self._added)
        return replace(order, previous_total=previous)

    def signed_order(self) -> SignedOrder:
        before, planned = self._signed, super().signed_order()
        net_value = before.net_value + sum(step.net_value for step in self._steps)
        return before.model_copy(
            update={
                "net_value": net_value,
                "discount": net_value * planned.discount / planned.net_value if planned.discount else 0.0,
                "shipping": before.shipping + sum(step.net_value * step.line.shipping for step in self._steps),
                "fees": planned.fees,
            }
        )

    def _shipping(self, line: Line) -> float:
        signed = self._signed_lines(line) if line.is_part else ()
        return signed[0].shipping if signed else super()._shipping(line)

    def _signed_lines(self, line: Line) -> tuple[SignedLine, ...]:
        return self._commitments[line.approved_line - 1].signed if line.approved_line else ()

    def _added_lines(self) -> Iterator[Line]:
        signed_fees = Counter(self._signed.fees)
        is_added = False
        for line in self._lines:
            # A line of support follows that of its part.
            if line.is_part:
                is_added = not (line.approved_line or is_in_a_fee(line))
            if is_fee(line):
                signed_fees[line.id] -= 1
                if signed_fees[line.id] < 0:
                    yield line
            elif is_added and (line.is_part or line.support_kind):
                yield line

    def _additions(self) -> Iterator[_Step]:
        for item in order_items(self._added):
            yield _Step(self.signed_line(item.line), item.quantity, self._line(item).lead_time_weeks, is_fee(item.line))

    def _cancellations(self) -> Iterator[_Step]:
        """Units are cancelled at the price that they were signed at, and the charge is a share of that."""
        for line in self._lines:
            if line.cancels and (signed := self._signed_lines(line)):
                yield from (_Step(each, -line.ordered) for each in signed)
                charge = self._scenario.purchasing.cancellation * sum(each.unit_price for each in signed)
                fee = self.signed_line(line).model_copy(update={"unit_price": charge})
                yield _Step(fee, line.ordered, is_charge=True)

    def _new_terms(self) -> Iterator[_Step]:
        """Units on order keep their price, but more years of a subscription may now be paid with the order."""
        for line, following in zip_longest(self._lines, self._lines[1:]):
            if line.billed_yearly and (signed := self._signed_lines(line)):
                # The approved price includes quoted support, whose line follows that of its part.
                support = following.unit_price if following and following.support_kind == "quoted" else 0.0
                more = line.unit_price + support - self._commitments[line.approved_line - 1].net_price
                if in_cents(more * line.ordered):
                    words = f"Change in the amount for: {self._description(item_of([line]))}"
                    fields = {"category": "adjustment", "description": words, "unit_price": more / self._rate}
                    yield _Step(signed[0].model_copy(update=fields), line.ordered, is_charge=True)

    def _step_lines(self) -> Iterator[PurchaseLine]:
        on_order: Counter[str] = Counter()
        for commitment in self._commitments:
            if commitment.offer.supplier == self._supplier:
                on_order.update({line.id: commitment.units for line in commitment.signed})
        for step in self._steps:
            yield PurchaseLine(
                **step.line.model_dump(exclude={"id", "unit_price", "shipping"}),
                quantity=step.units,
                unit_price=round(step.line.unit_price, PRICE_PLACES),
                lead_time_weeks=step.lead_time_weeks,
                previous_quantity=None if step.is_charge else on_order[step.line.id],
            )
            if not step.is_charge:
                on_order[step.line.id] += step.units
