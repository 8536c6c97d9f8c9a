"""The constraint families that turn installed parts into orders."""

import math
from collections import Counter, defaultdict
from itertools import groupby

import pulp

from planner.costing.lots import part_of
from planner.costing.terms import Terms
from planner.model.milp import Block, Expression, Milp, Order, Variable


def hold_spares(block: Block) -> None:
    for part, installed in block.installed.items():
        terms = block.costs.terms(part)
        if not terms.spares_rate:
            continue
        spares = block.spares[part] = block.integer(f"spares_{block.label(part)}")
        # In whole numbers, so that exactly half a switch rounds up whatever the solver's tolerance.
        share, whole = terms.spares_rate.as_integer_ratio()
        least = share * installed - ((whole - 1) // 2 if terms.spares_to_nearest else 0)
        block.require(f"spare_{block.label(part)}", whole * spares >= least)
        if block.costs.scenario.limits.supplier_share is not None:
            block.require(f"no_more_spare_{block.label(part)}", whole * spares <= least + whole - 1)


def use_what_is_owned(block: Block) -> None:
    for part in block.installed:
        if owned := block.costs.terms(part).owned:
            block.owned[part] = block.integer(f"owned_{block.label(part)}", owned)


def order_whole_packs(block: Block) -> None:
    most: Counter[str] = Counter()
    for candidate, _ in block.columns if block.costs.awarded else ():
        most |= candidate.most_installed()
    for part in block.installed:
        terms, label = block.costs.terms(part), block.label(part)
        if terms.is_plain:
            size, bracket = terms.sources[0].pack_size, terms.sources[0].brackets[0]
            # Single units come out whole by themselves, and every needless integer slows HiGHS down.
            packs = (block.integer if size > 1 else block.amount)(f"packs_{label}")
            block.orders[part] = [Order(0, bracket, packs, 1, size * packs, bracket.price * size * packs)]
        else:
            block.orders[part] = _orders(block, terms, label, most[part] + terms.spares(most[part]))
        block.require(f"order_{label}", pulp.lpSum(order.units for order in block.orders[part]) >= block.to_buy(part))


def _orders(block: Block, terms: Terms, label: str, most_needed: int) -> list[Order]:
    orders = []
    for number, source in enumerate(terms.sources):
        size = source.pack_size
        for step, bracket in enumerate(source.brackets):
            name = f"{label}_{number}_{step}"
            most_packs = min(bracket.most / size, -(-max(bracket.least, most_needed) // size))
            packs = block.integer(f"packs_{name}", most_packs)
            is_only_price = len(source.brackets) == 1 and bracket.least == size and not bracket.base
            placed = 1 if is_only_price else block.integer(f"placed_{name}", 1)
            spend = bracket.base * placed + bracket.price * size * packs
            orders.append(Order(number, bracket, packs, placed, size * packs, spend))
    return orders


def pay_the_right_break(block: Block) -> None:
    for part, orders in block.orders.items():
        with_breaks = (order for order in orders if not isinstance(order.placed, int))
        for source, group in groupby(with_breaks, lambda order: order.source):
            name, brackets = f"{block.label(part)}_{source}", list(group)
            block.require(f"one_break_{name}", pulp.lpSum(order.placed for order in brackets) <= 1)
            for step, order in enumerate(brackets):
                block.require(f"from_{name}_{step}", order.units >= order.bracket.least * order.placed)
                block.require(f"up_to_{name}_{step}", order.packs <= order.packs.upBound * order.placed)


def keep_a_second_source(block: Block) -> None:
    for part, orders in block.orders.items():
        terms = block.costs.terms(part)
        holders = [source.share_holder for source in terms.sources] if terms.second_source_share else []
        for number, holder in enumerate(dict.fromkeys(holders)):
            others = pulp.lpSum(order.units for order in orders if holders[order.source] != holder)
            least = terms.second_source_share * block.to_buy(part)
            block.require(f"second_source_{block.label(part)}_{number}", others >= least)


def share_stock(milp: Milp) -> None:
    """Each fabric and phase is an order of its own, but all draw on the same stock and the same owned units."""
    draws: dict[tuple[str, int, float], dict[tuple[str, str], Expression]] = defaultdict(lambda: defaultdict(int))
    for block in milp.blocks:
        for lot, owned in block.owned.items():
            draws[part_of(lot), -1, block.costs.terms(lot).owned][block.prefix, lot] = owned
        for lot in sorted(block.costs.awarded.intersection(block.orders)):
            for order in block.orders[lot]:
                stock = block.costs.terms(lot).sources[order.source].brackets[-1].most
                draws[part_of(lot), order.source, stock][block.prefix, lot] += order.units
    for number, ((_, _, most), units) in enumerate(draws.items()):
        if len(units) > 1 and most < math.inf:
            milp.require(f"stock_{number}", pulp.lpSum(units.values()) <= most)


def cap_supplier_shares(milp: Milp) -> None:
    """Surplus counts against its supplier but not towards the whole, so that nothing is bought just to dilute a share."""
    cap = milp.blocks[0].costs.scenario.limits.supplier_share
    if cap is None:
        return
    spend: dict[str, list[Expression]] = defaultdict(list)
    whole = []
    for block in milp.blocks:
        for part in filter(block.costs.counts_towards_shares, block.orders):
            for order, extra in zip(block.orders[part], _surplus(block, part), strict=True):
                source = block.costs.terms(part).sources[order.source]
                spend[source.share_holder].append((1 - source.discount) * order.list_spend)
                needed = order.bracket.price * (order.units - extra) + min(0.0, order.bracket.base) * order.placed
                whole.append((1 - source.discount) * needed)
    for number, holder in enumerate(sorted(filter(None, spend))):
        milp.share_rows[holder] = f"supplier_share_{number}"
        milp.require(milp.share_rows[holder], pulp.lpSum(spend[holder]) <= cap * pulp.lpSum(whole))


def _surplus(block: Block, part: str) -> list[Variable]:
    """The units of each order that are not needed."""
    label, orders = block.label(part), block.orders[part]
    surplus = [block.amount(f"surplus_{label}_{number}") for number in range(len(orders))]
    for number, (order, extra) in enumerate(zip(orders, surplus, strict=True)):
        block.require(f"surplus_within_{label}_{number}", extra <= order.units)
    ordered = pulp.lpSum(order.units for order in orders)
    block.require(f"surplus_of_{label}", pulp.lpSum(surplus) == ordered - block.to_buy(part))
    return surplus
