"""What a diff says: its answer, the bridge, the inputs that differ, and the lines."""

from collections.abc import Iterator

from planner import phrases
from planner.accounting.ordering import NOT_QUOTED
from planner.reporting.content.blocks import Bridge, Column, Entry, Facts, Listing, Notice
from planner.results.diff import DeliveryChange, Diff, LineChange

CAUSES = {"price": "Prices", "quantity": "Quantities", "design": "Design", "other": "Other"}
MEANINGS = {
    "price": "The same units at another price, or from another supplier",
    "quantity": "More or fewer units, at the new price",
    "design": "Parts that only one of the plans buys",
    "other": "Fees, discounts, freight, duty and rounding",
}
_IN_A_SENTENCE = {"price": "prices", "quantity": "quantities", "design": "the design", "other": "other charges"}
_KINDS = {"setting": "Scenario", "quote": "Quote", "catalog": "Catalog", "default": "Default"}
_FEW = 3


def title(diff: Diff) -> str:
    if diff.old_name == diff.new_name:
        return f"What changed in {diff.new_name}"
    return f"What changed from {diff.old_name} to {diff.new_name}"


def headline(diff: Diff) -> str:
    capex = diff.capex
    old, new = phrases.money(capex.old, diff.currency), phrases.money(capex.new, diff.currency)
    if not capex.difference:
        return f"Capex stays at {new}." if diff.lines else f"Nothing changes in what is ordered. Capex stays at {new}."
    share = f" ({abs(capex.difference) / capex.old:.1%})" if capex.old else ""
    direction = "rises" if capex.difference > 0 else "falls"
    return f"Capex {direction} by {_amount(abs(capex.difference), diff)}{share}, from {old} to {new}."


def _amount(amount: float, diff: Diff) -> str:
    """Cents show only where the amount would otherwise read as nothing."""
    return (phrases.money if abs(amount) >= 1 else phrases.unit_money)(amount, diff.currency)


def explanation(diff: Diff) -> list[str]:
    """The few sentences that follow the headline."""
    sentences = [_causes(diff), _inputs(diff), *(_delivery(change, diff) for change in diff.deliveries)]
    return [sentence for sentence in sentences if sentence]


def _causes(diff: Diff) -> str:
    steps = sorted(((getattr(diff.capex, key), key) for key in CAUSES), key=lambda step: -abs(step[0]))
    named = [
        f"{phrases.money(step, diff.currency, True)} from {_IN_A_SENTENCE[key]}" for step, key in steps if round(step)
    ]
    return f"That is {phrases.series(named)}." if named else ""


def _inputs(diff: Diff) -> str:
    if not diff.stated_inputs:
        return "Only defaults differ." if diff.inputs else "The two plans record the same inputs."
    changes = [f"{change.name} went from {change.old} to {change.new}." for change in diff.stated_inputs]
    if len(changes) <= _FEW:
        return " ".join(changes)
    return f"{len(changes):,} inputs differ. {changes[0]}"


def _weeks(weeks: float) -> str:
    if abs(weeks) < 1:
        return phrases.count(max(1, round(abs(weeks) * 7)), "day")
    return "1 week" if round(abs(weeks), 1) == 1 else f"{round(abs(weeks), 1):g} weeks"


def _delivery(change: DeliveryChange, diff: Diff) -> str:
    is_phased = any(order.phase > 1 for order in diff.orders)
    subject = f"Phase {change.phase} arrives" if is_phased else "The network arrives"
    day = f", on {change.new_date}" if change.new_date else ""
    if change.weeks < 0:
        return f"{subject} {_weeks(change.weeks)} sooner{day}."
    basis = ", by the catalog's estimate" if change.lead_time_estimated else ""
    words = f"{subject} {_weeks(change.weeks)} later{day}."
    if change.ordered_later_weeks > 0:
        words += f" Its last part is ordered {_weeks(change.ordered_later_weeks)} later."
    words += f" It waits for the {change.part}{basis}."
    if not change.waiting_weeks:
        return f"{words} That is still by the day that it is needed."
    waiting = f"{change.gpus:,} GPUs wait {_weeks(change.waiting_weeks)}"
    if change.waiting_cost is None or change.gpu_hour_price is None:
        return f"{words} {waiting}; give workload.gpu_hour_price to see what that costs."
    price = phrases.unit_money(change.gpu_hour_price, diff.currency)
    cost = phrases.short_money(change.waiting_cost, diff.currency)
    return f"{words} If {waiting}, that costs about {cost} at {price} a GPU-hour, on top of capex."


def _starting_point(existing_gpus: int) -> str:
    return f"extends a network of {phrases.count(existing_gpus, 'GPU')}" if existing_gpus else "builds a new network"


def notices(diff: Diff) -> Iterator[Notice]:
    if diff.old_existing_gpus != diff.existing_gpus:
        yield Notice(
            "warning",
            f"The old plan {_starting_point(diff.old_existing_gpus)}, and the new one "
            f"{_starting_point(diff.existing_gpus)}. An extension's figures leave out the price of what exists, so "
            "the difference is no saving or extra cost.",
        )
    if diff.old_currency != diff.currency:
        yield Notice(
            "warning",
            f"The old plan is in {diff.old_currency}. Its amounts are converted at {diff.exchange_rate:.6g} "
            f"{diff.currency} each, which follows from the worth of a dollar in both plans. At another rate, "
            "the change in prices would differ.",
        )


def bridge_table(diff: Diff) -> Listing:
    capex = diff.capex
    steps: list[list[Entry]] = [[label, getattr(capex, key), MEANINGS[key]] for key, label in CAUSES.items()]
    rows: list[list[Entry]] = [["Old capex", capex.old, ""], *steps, ["New capex", capex.new, ""]]
    columns = [Column("Step"), Column("Amount", "price"), Column("What it is", "wrap")]
    return Listing("From the old capex to the new", columns, rows, diff.currency, [*["part"] * 5, "total"])


def bridge_chart(diff: Diff) -> Bridge:
    steps = {label: step for key, label in CAUSES.items() if (step := getattr(diff.capex, key))}
    return Bridge("", ("Old capex", diff.capex.old), steps, ("New capex", diff.capex.new), 2, diff.currency)


def other_figures(diff: Diff) -> Facts:
    tco, power, rows = diff.tco, diff.network_power_w, []
    if round(tco.difference):
        old, new = phrases.money(tco.old, diff.currency), phrases.money(tco.new, diff.currency)
        rows.append(("TCO", f"From {old} to {new} ({phrases.money(tco.difference, diff.currency, signed=True)})."))
    if (old := phrases.power(power.old)) != (new := phrases.power(power.new)):
        rows.append(("Network power", f"From {old} to {new} ({phrases.power(power.difference, signed=True)})."))
    for name, (old, new) in diff.designs.items():
        rows += (f"{name}, old", old or "There was none."), (f"{name}, new", new or "There is none.")
    return Facts(rows, "Beyond capex")


def inputs(diff: Diff) -> Listing:
    columns = [Column("Input", "wrap"), Column("Old", "wrap"), Column("New", "wrap"), Column("Given in", "", True)]
    rows: list[list[Entry]] = [[change.name, change.old, change.new, _KINDS[change.kind]] for change in diff.inputs]
    return Listing("Inputs that differ", columns, rows)


def _supplier(name: str, phase: int, diff: Diff) -> str:
    is_phased = any(order.phase > 1 for order in diff.orders)
    return f"{name or NOT_QUOTED}, phase {phase}" if is_phased else name or NOT_QUOTED


def orders(diff: Diff) -> Listing:
    columns = [Column("Supplier", "wrap"), *(Column(heading, "price") for heading in ("Old", "New", "Change"))]
    rows: list[list[Entry]] = [
        [_supplier(order.supplier, order.phase, diff), order.old, order.new, order.difference] for order in diff.orders
    ]
    return Listing("Orders", columns, rows if diff.lines else [], diff.currency)


def item_name(line: LineChange) -> str:
    return line.description if line.part_number in line.description else f"{line.description} ({line.part_number})"


def _from_to(old: str, new: str) -> str:
    return old if old == new or not new else new if not old else f"{old} → {new}"


def _price(price: float | None, yearly: float, currency: str) -> str:
    if price is None:
        return ""
    return (
        f"{phrases.unit_money(yearly, currency)} a year"
        if yearly and not price
        else phrases.unit_money(price, currency)
    )


def lines(diff: Diff, most: int | None = None) -> Listing:
    """The largest changes come first. Those beyond the ``most`` are one row."""
    columns = [Column("Item", "wrap"), Column("Supplier", "wrap")]
    columns += [Column(heading, "right") for heading in ("Quantity", "Unit price", "Lead time, weeks")]
    rows: list[list[Entry]] = []
    for line in diff.lines[:most]:
        weeks = ("" if each is None else f"{each:g}" for each in (line.old_lead_time_weeks, line.new_lead_time_weeks))
        old_price = _price(line.old_price, line.old_yearly_price, diff.currency)
        new_price = _price(line.new_price, line.new_yearly_price, diff.currency)
        rows.append(
            [
                line.description,
                _supplier(line.supplier, line.phase, diff),
                _from_to(f"{line.old_quantity:,}", f"{line.new_quantity:,}"),
                _from_to(old_price, new_price),
                _from_to(*weeks),
                line.difference,
            ]
        )
    if rest := diff.lines[len(rows) :]:
        words = f"{phrases.count(len(rest), 'smaller change')}, listed in the workbook"
        rows.append([words, "", "", "", "", sum(line.difference for line in rest)])
    return Listing("Lines that differ", [*columns, Column("Change", "money")], rows, diff.currency)
