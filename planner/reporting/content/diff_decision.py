"""The first page of a diff, and the parts of it that a change to an approved plan shares."""

import planner
from planner import phrases
from planner.reporting.content import diff as content
from planner.reporting.content.blocks import Column, Listing
from planner.reporting.content.decision import Decision, Rounding, kilowatts, stamp, table
from planner.reporting.content.purchase import NOT_YET_QUOTED, in_plain_counts
from planner.results.diff import Diff

_CAUSES = {"quantity": "quantities", "price": "prices", "design": "new or dropped parts", "other": "other charges"}


def diff_decision(diff: Diff) -> Decision:
    capex = diff.capex
    # A blank supplier stands for prices that nobody has quoted.
    is_firm = all(order.supplier for order in diff.orders if order.difference)
    money = Rounding(max(capex.old, capex.new), diff.currency, is_firm)
    answer = f"The purchase stays at {money(capex.new)}."
    if not diff.lines:
        answer = f"Nothing changes in what is ordered. {answer}"
    elif capex.difference:
        answer = f"The new plan costs {more_or_less(diff, money)}, which makes {money(capex.new)} in all."
    context = []
    if round(diff.tco.difference):
        cost = money._replace(is_firm=False)(diff.tco.difference, signed=True)
        context.append(f"The cost to buy and run changes by {cost}, at present value.")
    if (power := kilowatts(diff.network_power_w.difference, signed=True)) != "same":
        context.append(f"Power changes by {power}.")
    if diff.designs:
        networks = phrases.series(name.lower() for name in diff.designs)
        noun = "network" if len(diff.designs) == 1 else "networks"
        context.append(f"The size or the design changes in the {networks} {noun}.")
    delays = [change.weeks for change in diff.deliveries if change.weeks > 0]
    return Decision(
        title=content.title(diff),
        answer=answer,
        stamp=stamp(planner.__version__),
        alerts=list(content.notices(diff)),
        certainty=causes_in_words(diff, money),
        purchase=changed_orders(diff, money),
        context=[" ".join(context)],
        to_settle=[f"Delivery is up to {max(delays):.3g} weeks later. Check that the GPUs can wait."] if delays else [],
        to_settle_title="Before you accept it",
    )


def _of_the_step(diff: Diff, money: Rounding) -> Rounding:
    """A change is rounded by its own size, as that is the sum to approve."""
    return money._replace(main_sum=max((abs(order.difference) for order in diff.orders), default=0.0))


def more_or_less(diff: Diff, money: Rounding) -> str:
    difference = diff.capex.difference
    return f"{_of_the_step(diff, money)(abs(difference))} {'more' if difference > 0 else 'less'}"


def causes_in_words(diff: Diff, money: Rounding) -> str:
    steps = sorted(
        ((getattr(diff.capex, key), words) for key, words in _CAUSES.items()), key=lambda step: -abs(step[0])
    )
    causes = [
        f"{_of_the_step(diff, money)(amount, signed=True)} from {words}" for amount, words in steps if round(amount)
    ]
    return f"The difference is {phrases.series(causes)}." if causes else ""


def changed_orders(diff: Diff, money: Rounding) -> Listing:
    """A row for each supplier whose orders differ, over all phases."""
    rows = []
    for supplier in dict.fromkeys(order.supplier for order in diff.orders):
        if lines := [line for line in diff.lines if line.supplier == supplier]:
            orders = [order for order in diff.orders if order.supplier == supplier]
            old, new = sum(order.old for order in orders), sum(order.new for order in orders)
            units = ((line.category, line.new_quantity - line.old_quantity) for line in lines)
            is_repriced = all(line.new_quantity == line.old_quantity for line in lines)
            what = in_plain_counts(units, signed=True) or ("Prices or terms" if is_repriced else "Other parts")
            rows.append(
                [
                    supplier or NOT_YET_QUOTED,
                    what,
                    money(old),
                    money(new),
                    _of_the_step(diff, money)(new - old, signed=True),
                ]
            )
    amounts = (Column(heading, "right") for heading in ("Before", "After", "Change"))
    return table("Orders that change", [Column("Supplier", "wrap"), Column("What", "wrap"), *amounts], rows)
