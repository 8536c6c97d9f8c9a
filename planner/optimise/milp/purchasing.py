"""The constraint families that turn installed parts into orders."""

import math
from collections import Counter, defaultdict

import pulp

from planner.costing.lots import Lot
from planner.optimise.milp.variables import Block, Expression, Milp, Order, Variable


def hold_spares(block: Block) -> None:
    for lot, installed in block.installed.items():
        terms = block.costs.terms(lot)
        if not terms.spares_rate:
            continue
        spares = block.spares[lot] = block.integer(f"spares_{block.label(lot)}")
        # In whole numbers, so that exactly half a switch rounds up whatever the solver's tolerance.
        share, whole = terms.spares_rate.as_integer_ratio()
        least = share * installed - ((whole - 1) // 2 if terms.spares_to_nearest else 0)
        block.require(f"spare_{block.label(lot)}", whole * spares >= least)
        if block.costs.scenario.limits.supplier_share is not None:
            block.require(f"no_more_spare_{block.label(lot)}", whole * spares <= least + whole - 1)


def use_what_is_owned(block: Block) -> None:
    for lot in block.installed:
        if owned := block.costs.terms(lot).owned:
            block.owned[lot] = block.integer(f"owned_{block.label(lot)}", owned)


def order_whole_packs(block: Block) -> None:
    most: Counter[Lot] = Counter()
    for candidate, _ in block.slate.contenders if block.costs.awarded else ():
        most |= candidate.most_installed
    for sketch in block.slate.sketches:
        most |= sketch.most_installed
    for lot in block.installed:
        terms, label = block.costs.terms(lot), block.label(lot)
        if terms.is_plain:
            size, bracket = terms.sources[0].pack_size, terms.sources[0].brackets[0]
            # Single units come out whole by themselves, and every needless integer slows HiGHS down.
            packs = (block.integer if size > 1 else block.amount)(f"packs_{label}")
            block.orders[lot] = [Order(0, bracket, packs, size * packs, bracket.price * size * packs)]
        else:
            block.installed[lot].upBound = most[lot]
            if lot in block.spares:
                block.spares[lot].upBound = terms.spares(most[lot])
            block.orders[lot] = _orders(block, lot, terms.needed(most[lot]))
        block.require(f"order_{label}", pulp.lpSum(order.units for order in block.orders[lot]) >= block.to_buy(lot))


def _orders(block: Block, lot: Lot, most_needed: int) -> list[Order]:
    terms, label, orders = block.costs.terms(lot), block.label(lot), []
    for number, source in enumerate(terms.sources):
        size = source.pack_size
        for step, bracket in enumerate(source.brackets):
            name = f"{label}_{number}_{step}"
            most_packs = min(bracket.most / size, -(-max(bracket.least, most_needed) // size))
            packs = block.integer(f"packs_{name}", most_packs)
            has_breaks = len(source.brackets) > 1 or bracket.least > size or bracket.base
            base = 0
            if has_breaks and (key := (lot, number, bracket)) not in block.placed:
                block.placed[key] = block.integer(f"placed_{name}", 1)
                base = bracket.base * block.placed[key]
            orders.append(Order(number, bracket, packs, size * packs, base + bracket.price * size * packs, base))
    return orders


def pay_the_right_break(milp: Milp) -> None:
    by_source: dict[tuple[Lot, int], list[Variable]] = defaultdict(list)
    for number, ((lot, source, bracket), placed) in enumerate(milp.blocks[0].placed.items()):
        by_source[lot, source].append(placed)
        orders = [
            order for block in milp.blocks for order in block.orders.get(lot, ()) if order[:2] == (source, bracket)
        ]
        units = pulp.lpSum(order.units for order in orders)
        milp.require(f"break_from_{number}", units >= bracket.least * placed)
        for index, order in enumerate(orders):
            milp.require(f"break_taken_{number}_{index}", order.packs <= order.packs.upBound * placed)
        if len(orders) > 1 and bracket.most < math.inf:
            milp.require(f"break_up_to_{number}", units <= bracket.most)
    for number, breaks in enumerate(by_source.values()):
        milp.require(f"one_break_{number}", pulp.lpSum(breaks) <= 1)


def keep_a_second_source(block: Block) -> None:
    for lot, orders in block.orders.items():
        terms = block.costs.terms(lot)
        holders = [source.share_holder for source in terms.sources] if terms.second_source_share else []
        for number, holder in enumerate(dict.fromkeys(holders)):
            others = pulp.lpSum(order.units for order in orders if holders[order.source] != holder)
            least = terms.second_source_share * block.to_buy(lot)
            block.require(f"second_source_{block.label(lot)}_{number}", others >= least)


def share_stock(milp: Milp) -> None:
    """All fabrics and phases draw on the same stock and the same owned units."""
    draws: dict[tuple[str, int, float], dict[tuple[str, Lot], Expression]] = defaultdict(lambda: defaultdict(int))
    for block in milp.blocks:
        for lot, owned in block.owned.items():
            draws[lot.part, -1, block.costs.terms(lot).owned][block.prefix, lot] = owned
        for lot in sorted(block.costs.awarded.intersection(block.orders)):
            for order in block.orders[lot]:
                stock = block.costs.terms(lot).sources[order.source].brackets[-1].most
                draws[lot.part, order.source, stock][block.prefix, lot] += order.units
    for number, ((_, _, most), units) in enumerate(draws.items()):
        if len(units) > 1 and most < math.inf:
            milp.require(f"stock_{number}", pulp.lpSum(units.values()) <= most)


def use_owned_units_first(milp: Milp) -> None:
    """Under a cap on shares, buying what is already owned would dilute a share. Otherwise cost sees to this."""
    costs = milp.blocks[0].costs
    for number, (part, owned) in enumerate(costs.scenario.purchasing.owned.items()):
        lots = [(block, lot) for block in milp.blocks for lot in costs.lots(part) if lot in block.owned]
        if lots and costs.scenario.limits.supplier_share is not None:
            used_up = milp.blocks[0].integer(f"used_up_{number}", 1)
            milp.require(f"all_owned_{number}", pulp.lpSum(block.owned[lot] for block, lot in lots) >= owned * used_up)
            for block, lot in lots:
                for step, order in enumerate(block.orders[lot]):
                    block.require(
                        f"owned_first_{block.label(lot)}_{step}", order.packs <= order.packs.upBound * used_up
                    )


def cap_supplier_shares(milp: Milp) -> None:
    """Surplus counts against its supplier but not towards the whole, so that nothing is bought just to dilute a share."""
    cap = milp.blocks[0].costs.scenario.limits.supplier_share
    if cap is None:
        return
    spend: dict[str, list[Expression]] = defaultdict(list)
    whole = []
    for block in milp.blocks:
        for lot in filter(block.costs.counts_towards_shares, block.orders):
            for order, extra in zip(block.orders[lot], _surplus(block, lot), strict=True):
                source = block.costs.terms(lot).sources[order.source]
                spend[source.share_holder].append((1 - source.discount) * order.list_spend)
                needed = order.bracket.price * (order.units - extra) + (order.base if order.bracket.base < 0 else 0)
                whole.append((1 - source.discount) * needed)
    for number, holder in enumerate(sorted(filter(None, spend))):
        milp.share_rows[holder] = f"supplier_share_{number}"
        milp.require(milp.share_rows[holder], pulp.lpSum(spend[holder]) <= cap * pulp.lpSum(whole))


def _surplus(block: Block, lot: Lot) -> list[Variable]:
    """The units of each order that are not needed."""
    label, orders = block.label(lot), block.orders[lot]
    surplus = [block.amount(f"surplus_{label}_{number}") for number in range(len(orders))]
    for number, (order, extra) in enumerate(zip(orders, surplus, strict=True)):
        block.require(f"surplus_within_{label}_{number}", extra <= order.units)
    ordered = pulp.lpSum(order.units for order in orders)
    block.require(f"surplus_of_{label}", pulp.lpSum(surplus) == ordered - block.to_buy(lot))
    return surplus
