"""What a plan buys, in plain counts: from whom, for how much and by when."""

import datetime as dt
from collections import Counter
from collections.abc import Iterable, Sequence

from planner import phrases
from planner.accounting.ordering import schedule
from planner.reporting.content.award import has_award
from planner.reporting.content.blocks import Column, Listing
from planner.reporting.content.decision import Rounding, day_in_words, table
from planner.results.plan import Line, Plan, solved

NOT_YET_QUOTED = "Not yet quoted"
_MOST_SUPPLIERS = 5
_COUNTED = {
    "switch": ("switch", "switches"),
    "appliance": ("management appliance", "management appliances"),
    "nic": ("network adapter", "network adapters"),
    "transceiver": ("transceiver", "transceivers"),
    "cable": ("cable", "cables"),
    "trunk": ("fibre trunk", "fibre trunks"),
    "rack": ("rack", "racks"),
}
_NAMED = {
    "panel": "patch panels",
    "shuffle": "patch panels",
    "pdu": "power strips",
    "line-system": "line systems",
    "licence": "licences",
    "support": "support",
    "installation": "installation",
    "fee": "fees",
}
# The rows of a plan that no supplier has quoted. The last row takes all other kinds.
_GROUPS = ("switch", "appliance"), ("nic",), ("transceiver", "cable", "trunk", "panel", "shuffle")


def in_plain_counts(units: Iterable[tuple[str, int]], signed: bool = False) -> str:
    """Says what some units, each with its category, come to: "12 switches, 512 cables, support"."""
    counts = Counter[str]()
    for category, number in units:
        counts[category] += number
    items = [
        f"{counts[kind]:{'+' if signed else ''},} {one if abs(counts[kind]) == 1 else many}"
        for kind, (one, many) in _COUNTED.items()
        if counts[kind]
    ]
    items += dict.fromkeys(name for kind, name in _NAMED.items() if counts[kind])
    text = ", ".join(items)
    return text[:1].upper() + text[1:]


def _what(lines: Iterable[Line]) -> str:
    return in_plain_counts((line.category, line.ordered) for line in lines)


def _order_by(plan: Plan, lines: Sequence[Line]) -> str:
    """The earlier of the day on which a quote ends and the last day that meets the delivery date."""
    days = [dt.date.fromisoformat(line.valid_until) for line in lines if line.supplier and line.valid_until]
    timing = schedule(lines, plan.scenario.purchasing.need_by)
    if timing and timing.order_by:
        days.append(timing.order_by)
    return day_in_words(min(days)) if days else ""


def _lead_time(lines: Sequence[Line]) -> str:
    timing = schedule(lines, None)
    if not (timing and timing.weeks):
        return ""
    is_promised = timing.line.supplier and not timing.line.lead_time_estimated
    weeks = f"{timing.weeks:.3g} {'week' if timing.weeks == 1 else 'weeks'}"
    return weeks if is_promised else f"about {weeks}"


def _by_supplier(plan: Plan, lines: Sequence[Line]) -> list[tuple[str, list[Line]]]:
    suppliers = [order.supplier for order in plan.orders if order.phase == 1 and order.supplier]
    named = suppliers if len(suppliers) <= _MOST_SUPPLIERS else suppliers[: _MOST_SUPPLIERS - 1]
    groups = [(name, [line for line in lines if line.supplier == name]) for name in named]
    others = [line for line in lines if line.supplier and line.supplier not in named]
    groups.append((f"{len(suppliers) - len(named)} other suppliers", others))
    return [*groups, (NOT_YET_QUOTED, [line for line in lines if not line.supplier])]


def _manufacturers(lines: Iterable[Line]) -> str:
    names = (line.vendor for line in sorted(lines, key=lambda line: -line.total_price))
    return phrases.first_few(("Third party" if name == "Generic" else name for name in names if name), 2)


def _by_kind(lines: Sequence[Line]) -> list[tuple[str, list[Line]]]:
    groups = [[line for line in lines if line.category in kinds] for kinds in _GROUPS]
    rest = [line for line in lines if not any(line.category in kinds for kinds in _GROUPS)]
    return [*((_manufacturers(own), own) for own in groups), ("To be chosen", rest)]


def purchase_table(plan: Plan, money: Rounding) -> Listing:
    """A row for each supplier or, before any has quoted, for each kind of part. A later phase is one row."""
    bought = [line for line in plan.lines if line.ordered and line.is_capex]
    now = [line for line in bought if line.phase == 1]
    rows = [
        [name, _what(own), money(sum(line.total_price for line in own)), _order_by(plan, own), _lead_time(own)]
        for name, own in (_by_supplier(plan, now) if has_award(plan) else _by_kind(now))
        if own
    ]
    for phase in sorted({line.phase for line in bought} - {1}):
        own = [line for line in bought if line.phase == phase]
        when = f"year {own[0].year}" if own[0].year else "later"
        rows.append([f"Phase {phase}, {when}", _what(own), money(sum(line.total_price for line in own)), "", ""])
    tones = ["part"] * len(rows)
    if len(rows) > 1:
        rows.append(["Total", "", money(solved(plan)[1].capex), "", ""])
        tones.append("total")
    columns = [
        Column("Supplier" if has_award(plan) else "Manufacturer", "wrap"),
        Column("What", "wrap"),
        Column("Amount", "right"),
        Column("Order by", "right"),
        Column("Delivery in", "right"),
    ]
    return table(
        "What is bought, with spares" if any(line.spares for line in bought) else "What is bought", columns, rows, tones
    )
