"""The constraint families that turn installed parts into orders."""

from collections import Counter, defaultdict
from itertools import groupby

import pulp

from planner.costing.terms import Terms
from planner.model.milp import Expression, Milp, Order


def hold_spares(milp: Milp) -> None:
    for part, installed in milp.installed.items():
        terms = milp.costs.terms(part)
        if not terms.spares_rate:
            continue
        spares = milp.spares[part] = milp.integer(f"spares_{milp.label(part)}")
        # In whole numbers, so that exactly half a switch rounds up whatever the solver's tolerance.
        share, whole = terms.spares_rate.as_integer_ratio()
        least = share * installed - ((whole - 1) // 2 if terms.spares_to_nearest else 0)
        milp.require(f"spare_{milp.label(part)}", whole * spares >= least)
        if milp.costs.scenario.limits.supplier_share is not None:
            milp.require(f"no_more_spare_{milp.label(part)}", whole * spares <= least + whole - 1)


def use_what_is_owned(milp: Milp) -> None:
    for part in milp.installed:
        if owned := milp.costs.terms(part).owned:
            milp.owned[part] = milp.integer(f"owned_{milp.label(part)}", owned)


def order_whole_packs(milp: Milp) -> None:
    most: Counter[str] = Counter()
    for candidate, _ in milp.columns if milp.costs.awarded else ():
        most |= candidate.most_installed()
    for part in milp.installed:
        terms, label = milp.costs.terms(part), milp.label(part)
        if terms.is_plain:
            size, bracket = terms.sources[0].pack_size, terms.sources[0].brackets[0]
            # Single units come out whole by themselves, and every needless integer slows HiGHS down.
            packs = (milp.integer if size > 1 else milp.amount)(f"packs_{label}")
            milp.orders[part] = [Order(0, bracket, packs, 1, size * packs, bracket.price * size * packs)]
        else:
            milp.orders[part] = _orders(milp, terms, label, most[part] + terms.spares(most[part]))
        milp.require(f"order_{label}", pulp.lpSum(order.units for order in milp.orders[part]) >= milp.to_buy(part))


def _orders(milp: Milp, terms: Terms, label: str, most_needed: int) -> list[Order]:
    orders = []
    for number, source in enumerate(terms.sources):
        size = source.pack_size
        for step, bracket in enumerate(source.brackets):
            name = f"{label}_{number}_{step}"
            most_packs = min(bracket.most / size, -(-max(bracket.least, most_needed) // size))
            packs = milp.integer(f"packs_{name}", most_packs)
            is_only_price = len(source.brackets) == 1 and bracket.least == size and not bracket.base
            placed = 1 if is_only_price else milp.integer(f"placed_{name}", 1)
            spend = bracket.base * placed + bracket.price * size * packs
            orders.append(Order(number, bracket, packs, placed, size * packs, spend))
    return orders


def pay_the_right_break(milp: Milp) -> None:
    for part, orders in milp.orders.items():
        with_breaks = (order for order in orders if not isinstance(order.placed, int))
        for source, group in groupby(with_breaks, lambda order: order.source):
            name, brackets = f"{milp.label(part)}_{source}", list(group)
            milp.require(f"one_break_{name}", pulp.lpSum(order.placed for order in brackets) <= 1)
            for step, order in enumerate(brackets):
                milp.require(f"from_{name}_{step}", order.units >= order.bracket.least * order.placed)
                milp.require(f"up_to_{name}_{step}", order.packs <= order.packs.upBound * order.placed)


def keep_a_second_source(milp: Milp) -> None:
    for part, orders in milp.orders.items():
        terms = milp.costs.terms(part)
        holders = [source.share_holder for source in terms.sources] if terms.second_source_share else []
        for number, holder in enumerate(dict.fromkeys(holders)):
            others = pulp.lpSum(order.units for order in orders if holders[order.source] != holder)
            least = terms.second_source_share * milp.to_buy(part)
            milp.require(f"second_source_{milp.label(part)}_{number}", others >= least)


def cap_supplier_shares(milp: Milp) -> None:
    """Surplus counts against its supplier but not towards the whole, so that nothing is bought just to dilute a share."""
    cap = milp.costs.scenario.limits.supplier_share
    if cap is None:
        return
    spend: dict[str, list[Expression]] = defaultdict(list)
    whole = []
    for part in filter(milp.costs.counts_towards_shares, milp.orders):
        terms, label = milp.costs.terms(part), milp.label(part)
        surplus = [milp.amount(f"surplus_{label}_{number}") for number in range(len(milp.orders[part]))]
        for number, (order, extra) in enumerate(zip(milp.orders[part], surplus, strict=True)):
            source = terms.sources[order.source]
            milp.require(f"surplus_within_{label}_{number}", extra <= order.units)
            spend[source.share_holder].append((1 - source.discount) * order.list_spend)
            whole.append((1 - source.discount) * (order.list_spend - order.bracket.price * extra))
        ordered = pulp.lpSum(order.units for order in milp.orders[part])
        milp.require(f"surplus_of_{label}", pulp.lpSum(surplus) == ordered - milp.to_buy(part))
    for number, holder in enumerate(sorted(filter(None, spend))):
        milp.share_rows[holder] = f"supplier_share_{number}"
        milp.require(milp.share_rows[holder], pulp.lpSum(spend[holder]) <= cap * pulp.lpSum(whole))
