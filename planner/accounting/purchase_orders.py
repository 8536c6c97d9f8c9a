"""Purchase orders: what is sent to each supplier. They hold nothing else of the plan."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from planner import phrases
from planner.accounting.items import Item, is_ordered, item_of
from planner.accounting.ordering import in_cents, weeks_after
from planner.inputs.quotes.offers import Offer, SignedLine, SignedOrder
from planner.inputs.scenario.order_terms import order_dates
from planner.results.plan import MEAN_OVER_BREAKS, THIRD_PARTY, Line, Plan

DISCOUNT = "Discount on the whole order"
_SUMS = "fee", "discount", "freight", "rounding", "adjustment"
# A unit price keeps this many decimals. Only a mean or a converted price needs them.
PRICE_PLACES = 6


class PurchaseLine(NamedTuple):
    """One line of a purchase order.

    On a change order, ``quantity`` is the units that are added or, if it is negative, cancelled.
    """

    category: str
    part_number: str
    description: str
    quantity: int
    unit_price: float
    manufacturer: str = ""
    # Set where ``part_number`` is the supplier's own for it.
    manufacturer_part_number: str = ""
    # Only if the supplier gave it.
    lead_time_weeks: float | None = None
    # On a change order, the units that were on order before it.
    previous_quantity: int | None = None

    @property
    def amount(self) -> float:
        return in_cents(self.quantity * self.unit_price)


@dataclass(frozen=True)
class PurchaseOrder:
    """Money is in ``currency``, and the lines add up to ``total``. Only a change order has a ``previous_total``."""

    supplier: str
    phase: int
    currency: str
    lines: tuple[PurchaseLine, ...]
    total: float
    deposit_rate: float
    quote_references: tuple[str, ...]
    quote_dates: tuple[str, ...]
    valid_until: str
    order_date: dt.date | None
    need_by: dt.date | None
    # The lead time of the slowest line. It is set only if the supplier gave every lead time.
    lead_time_weeks: float | None
    # The supplier's own conditions, and the rates of exchange of prices that were converted.
    remarks: tuple[str, ...]
    # In the plan's currency: what one unit of the order's is worth, and the buyer's own allowance for freight and duty.
    # That is an estimate, so capex has it and the order does not.
    exchange_rate: float
    allowance: float
    previous_total: float | None = None

    @property
    def is_change(self) -> bool:
        return self.previous_total is not None

    @property
    def has_delivery(self) -> bool:
        """Whether anything is to come. A change order may only cancel."""
        return any(line.quantity > 0 and line.category not in _SUMS for line in self.lines)

    @property
    def new_total(self) -> float:
        return in_cents((self.previous_total or 0.0) + self.total)

    @property
    def deposit(self) -> float:
        return in_cents(max(0.0, self.total) * self.deposit_rate)

    @property
    def delivery_date(self) -> dt.date | None:
        if self.order_date is None or self.lead_time_weeks is None:
            return None
        return weeks_after(self.order_date, self.lead_time_weeks)


def to_be_sourced(plan: Plan) -> list[Item]:
    """All that the plan buys and no order has, by phase and then from the most money down."""
    items = order_items([line for line in plan.lines if not line.supplier])
    return sorted(items, key=lambda item: (item.line.phase, -item.total))


def order_items(lines: Sequence[Line]) -> list[Item]:
    """The lines of all fabrics are one item, unless their numbers or prices differ."""
    grouped: dict[tuple[object, ...], list[Line]] = defaultdict(list)
    for line in filter(is_ordered, lines):
        grouped[line.id, line.phase, line.part_number, line.description, round(line.unit_price, PRICE_PLACES)].append(
            line
        )
    return [item_of(own) for own in grouped.values()]


def is_fee(line: Line) -> bool:
    """Whether it is a supplier's sum for the whole order, which may be one for support."""
    return not (line.is_part or line.support_kind or line.cancels or line.category == "discount")


def is_in_a_fee(line: Line) -> bool:
    """Labour that a fee includes is counted by the planner, and is on no quote."""
    return line.category == "installation" and not line.list_price


class OrderMaker:
    """Makes the order of one supplier in one phase, from that supplier's lines and quotes alone."""

    def __init__(self, plan: Plan, supplier: str, phase: int, currency: str = "") -> None:
        self._scenario = plan.scenario
        self._supplier = supplier
        self._phase = phase
        self._terms = plan.scenario.purchasing.terms_of(supplier)
        self._lines = [line for line in plan.lines if (line.supplier, line.phase) == (supplier, phase) and line.ordered]
        self._offers = [offer for offer in plan.quotes.offers if offer.supplier == supplier]
        self._charges = [charge for charge in plan.quotes.charges if charge.supplier == supplier]
        # The reference of a file with several suppliers could be another's.
        self._reports = [report for report in plan.quotes.reports if report.suppliers == (supplier,)]
        self._quoted_in = self._currencies()
        finance = plan.scenario.finance
        self._currency = currency or (self._quoted_in[0] if len(self._quoted_in) == 1 else finance.currency)
        self._rate = finance.rate_of(self._currency) or 1.0

    def order(self) -> PurchaseOrder:
        items = [item for item in order_items(self._lines) if not is_in_a_fee(item.line)]
        signed = self.signed_order()
        return self._order([self._line(item) for item in items], signed.shipping, in_cents(signed.total), self._lines)

    def signed_order(self) -> SignedOrder:
        """The order as it stands once this plan is signed."""
        discount = sum(line.total_price for line in self._lines if line.category == "discount")
        return SignedOrder(
            currency=self._currency,
            net_value=(sum(line.net_value for line in self._lines) - discount) / self._rate,
            discount=discount / self._rate,
            shipping=sum(line.net_value * self._shipping(line) for line in self._lines) / self._rate,
            fees=tuple(line.id for line in self._lines if is_fee(line)),
        )

    def signed_line(self, line: Line) -> SignedLine:
        listed = self._line(item_of([line]))._asdict()
        names = {field: listed[field] for field in SignedLine.model_fields.keys() & listed.keys()}
        terms = {"id": line.id, "unit_price": line.unit_price / self._rate, "shipping": self._shipping(line)}
        return SignedLine.model_validate(names | terms)

    def _order(self, lines: list[PurchaseLine], shipping: float, total: float, to_deliver: list[Line]) -> PurchaseOrder:
        lines = sorted(lines, key=lambda line: (line.category == "discount", line.category == "fee"))
        if amount := in_cents(shipping):
            lines.append(PurchaseLine("freight", "", "Freight and duty, as shares of the net prices", 1, amount))
        # A plan rounds only an order's total, and an order rounds each line.
        if rounding := in_cents(total - sum(line.amount for line in lines)):
            lines.append(PurchaseLine("rounding", "", "Rounding of the lines to the cent", 1, rounding))
        timed = [line for line in to_deliver if line.lead_time_weeks is not None]
        is_promised = not any(line.lead_time_estimated for line in timed)
        sources = [line.price_source for line in self._lines]
        cited = (report for report in self._reports if any(source.startswith(report.file) for source in sources))
        dates = order_dates(self._scenario)
        return PurchaseOrder(
            supplier=self._supplier,
            phase=self._phase,
            currency=self._currency,
            lines=tuple(lines),
            total=total,
            deposit_rate=self._terms.deposit,
            quote_references=tuple(dict.fromkeys(report.reference for report in cited if report.reference)),
            quote_dates=tuple(sorted({line.price_date for line in self._lines} - {""})),
            valid_until=min(filter(None, (line.valid_until for line in to_deliver)), default=""),
            order_date=dates[self._phase - 1] if self._phase <= len(dates) else None,
            need_by=self._scenario.purchasing.need_by if self._phase == 1 else None,
            lead_time_weeks=max((line.lead_time_weeks or 0.0 for line in timed), default=None) if is_promised else None,
            remarks=tuple(self._remarks()),
            exchange_rate=self._rate,
            allowance=in_cents(self._allowance()),
        )

    def _line(self, item: Item) -> PurchaseLine:
        line = item.line
        offer = self._offer_of(line.id, line.price_source)
        sku = offer.sku if offer else ""
        return PurchaseLine(
            category=line.category,
            # A supplier that gave no number for a generic part quoted it by its catalog id.
            part_number=sku or line.part_number or (line.id if line.is_part else ""),
            manufacturer_part_number=line.part_number if sku else "",
            description=self._description(item),
            quantity=item.quantity,
            unit_price=round(item.price / self._rate, PRICE_PLACES),
            manufacturer="" if line.vendor in ("Generic", THIRD_PARTY) else line.vendor,
            lead_time_weeks=None if line.lead_time_estimated else item.lead_time_weeks,
        )

    def _description(self, item: Item) -> str:
        line = item.line
        if line.category == "discount":
            return DISCOUNT
        if line.billed_yearly and line.paid_years:
            return f"{line.description}, for {line.paid_years:.3g} {'year' if line.paid_years == 1 else 'years'}"
        if line.billed_yearly:
            yearly = phrases.unit_money(item.yearly_price / self._rate, self._currency)
            return f"{line.description}. Billed at {yearly} each a year, which is not in the total"
        return f"{line.description} (a compatible part)" if line.vendor == THIRD_PARTY else line.description

    def _offer_of(self, part: str, source: str = "") -> Offer | None:
        """A supplier may quote a part twice, as the manufacturer's own and as a compatible one."""
        offers = [offer for offer in self._offers if offer.part == part]
        return max(offers, key=lambda offer: source.partition("; ")[0] == offer.source, default=None)

    def _currencies(self) -> list[str]:
        offers = (self._offer_of(line.id, line.price_source) for line in self._lines)
        sources = {line.price_source for line in self._lines}
        quoted = {offer.currency for offer in offers if offer}
        quoted |= {charge.currency for charge in self._charges if charge.source in sources}
        return sorted(quoted or {offer.currency for offer in self._offers})

    def _shipping(self, line: Line) -> float:
        """The sum of a line's freight and duty rates that the quote, or the terms with this supplier, state."""
        offer = self._offer_of(line.id, line.price_source)
        has_freight = self._terms.freight is not None or (offer and offer.freight is not None)
        has_duty = self._terms.duty is not None or (offer and offer.duty is not None)
        return (line.freight if has_freight else 0.0) + (line.duty if has_duty else 0.0)

    def _allowance(self) -> float:
        return sum(line.net_value * (line.freight + line.duty - self._shipping(line)) for line in self._lines)

    def _remarks(self) -> Iterator[str]:
        for currency in self._quoted_in:
            if currency != self._currency:
                rate = (self._scenario.finance.rate_of(currency) or 1.0) / self._rate
                yield f"Prices that were quoted in {currency} are converted at {rate:g} {self._currency} each."
        if means := [line for line in self._lines if line.is_part and line.price_source.endswith(MEAN_OVER_BREAKS)]:
            names = phrases.series(dict.fromkeys(line.part_number or line.id for line in means))
            yield f"The unit price of {names} is the mean over the incremental price breaks that were quoted."
        parts: dict[str, dict[str, None]] = defaultdict(dict)
        for line in self._lines:
            if line.conditions:
                parts[line.conditions][line.part_number or line.id] = None
        for conditions, numbers in parts.items():
            is_for_all = len(parts) == 1 and all(line.conditions for line in self._lines if self._offer_of(line.id))
            scope = "" if is_for_all else f" for {phrases.series(numbers)}"
            yield f"As quoted{scope}. {conditions}"
