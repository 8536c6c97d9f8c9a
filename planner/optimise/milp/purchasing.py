"""The constraint families that turn installed parts into the lines of orders. All fabrics draw on the same lines."""

import math
from collections import Counter, defaultdict
from itertools import groupby

import pulp

from planner.costing.lots import Lot
from planner.optimise.milp.supplier_terms import most_extra_units
from planner.optimise.milp.variables import Expression, FabricVariables, Milp, OrderLine, Variable


def hold_spares(block: FabricVariables) -> None:
    for lot, installed in block.installed.items():
        terms = block.costs.terms(lot)
        if not terms.spares_rate:
            continue
        spares = block.spares[lot] = block.integer(f"spares_{block.label(lot)}")
        # In whole numbers, so that exactly half a switch rounds up whatever the solver's tolerance.
        share, whole = terms.spares_rate.as_integer_ratio()
        least = share * installed - ((whole - 1) // 2 if terms.spares_to_nearest else 0)
        block.require(f"spare_{block.label(lot)}", whole * spares >= least)
        # The LP would pay for a fraction of a spare, though each design's own count is known.
        by_design = [(build, terms.spares(design.fixed_lots[lot])) for build, design in block.designs]
        if any(count for _, count in by_design):
            block.require(f"design_spare_{block.label(lot)}", spares >= pulp.LpAffineExpression(by_design))
        most = least + whole - 1
        first_at = terms.first_spare_at
        if first_at and not terms.spares_by_rate(first_at):
            # The line from the most units that need no spare to the most that need one. Beyond it the rate asks for more.
            without_spare = share * (first_at - 1)
            with_one = whole + (whole - 1) // 2
            covered = without_spare + (with_one - without_spare) * spares
            block.require(f"first_spare_{block.label(lot)}", share * installed <= covered)
            if block.costs.scenario.limits.supplier_share is not None:
                most += whole * _has_only_the_first_spare(block, lot, first_at)
        if block.costs.scenario.limits.supplier_share is not None:
            block.require(f"no_more_spare_{block.label(lot)}", whole * spares <= most)


def _has_only_the_first_spare(block: FabricVariables, lot: Lot, first_at: int) -> Variable:
    """A binary that can be 1 only with enough units for the first spare, and with no second spare."""
    label = block.label(lot)
    designs = [candidate for candidate, _ in block.candidate_set.contenders]
    counts = [each.most_installed[lot] for each in designs] + [
        each.most_installed[lot] for each in block.candidate_set.relaxations
    ]
    most_spares = block.costs.terms(lot).spares(max(counts, default=0))
    is_first = block.integer(f"first_spare_only_{label}", 1)
    block.require(f"first_spare_due_{label}", block.installed[lot] >= first_at * is_first)
    block.require(f"no_second_spare_{label}", block.spares[lot] <= 1 + most_spares * (1 - is_first))
    return is_first


def use_what_is_owned(milp: Milp) -> None:
    for lot in milp.lots:
        if owned := milp.costs.terms(lot).owned:
            milp.owned[lot] = milp.integer(f"owned_{milp.label(lot)}", owned)


def order_whole_packs(milp: Milp) -> None:
    most_needed = _most_needed(milp)
    for lot in milp.lots:
        label = milp.label(lot)
        if lot in milp.costs.awarded:
            milp.orders[lot] = _order_lines(milp, lot, most_needed[lot])
        else:
            (source,) = milp.costs.terms(lot).sources
            # Single units come out whole by themselves, and every needless integer slows HiGHS down.
            packs = (milp.integer if source.pack_size > 1 else milp.amount)(f"packs_{label}")
            milp.orders[lot] = [OrderLine(0, source.brackets[0], packs, source.pack_size)]
        serving = (_serving(milp, line, most_needed[lot]) for line in milp.orders[lot])
        milp.require(f"order_{label}", pulp.lpSum(serving) >= milp.to_buy(lot))


def _serving(milp: Milp, line: OrderLine, most_needed: int) -> Expression:
    """The units of a line that meet the need.

    A line that may be padded to reach a discount has a high upper limit. Tied to that alone, a sliver of ``placed``
    would give the LP the price of a break without its quantity.
    """
    if line.placed is None or (line.packs.upBound - 1) * line.pack_size < max(most_needed, line.bracket.least):
        return line.units
    serving = milp.amount(f"serving_{line.packs.name}")
    milp.require(f"{serving.name}_ordered", serving <= line.units)
    milp.require(f"{serving.name}_placed", serving <= most_needed * line.placed)
    return serving


def _most_needed(milp: Milp) -> Counter[Lot]:
    """The most units of each awarded lot that all fabrics can need. It also caps each fabric's own counts."""
    needed: Counter[Lot] = Counter()
    for block in milp.blocks if milp.costs.awarded else ():
        most: Counter[Lot] = Counter()
        for candidate, _ in block.candidate_set.contenders:
            most |= candidate.most_installed
        for relaxation in block.candidate_set.relaxations:
            most |= relaxation.most_installed
        for lot in milp.costs.awarded.intersection(block.installed):
            terms = milp.costs.terms(lot)
            block.installed[lot].upBound = most[lot]
            if lot in block.spares:
                block.spares[lot].upBound = terms.spares(most[lot])
            needed[lot] += terms.needed(most[lot])
    return needed


def _order_lines(milp: Milp, lot: Lot, most_needed: int) -> list[OrderLine]:
    terms, lines = milp.costs.terms(lot), []
    for number, (source, weight) in enumerate(zip(terms.sources, terms.weights, strict=True)):
        size = source.pack_size
        discount = milp.costs.market.order_discount(source.supplier, lot.phase)
        for step, bracket in enumerate(source.brackets):
            name = f"{milp.label(lot)}_{number}_{step}"
            most_units = max(bracket.least, most_needed) + most_extra_units(
                discount, weight.net_value(bracket.price, 1)
            )
            if source.commitment:
                most_units = source.commitment.units
            packs = milp.integer(f"packs_{name}", min(bracket.most / size, -(-most_units // size)))
            # The price that holds from the first pack needs no binary: it applies unless a break is taken.
            is_break = bracket.least > size or bracket.base
            placed = milp.integer(f"placed_{name}", 1) if is_break else None
            lines.append(OrderLine(number, bracket, packs, size, placed))
    return lines


def pay_the_right_break(milp: Milp) -> None:
    """A source delivers at one of its prices, and only while its supplier is open to orders."""
    for lot, lines in milp.orders.items():
        for source, grouped in groupby(lines, lambda line: line.source):
            name, own = f"{milp.label(lot)}_{source}", list(grouped)
            is_open = milp.is_open(lot, source)
            breaks = [(line, line.placed) for line in own if line.placed is not None]
            if is_open is None and not breaks:
                continue
            no_break_taken = (1 if is_open is None else is_open) - pulp.lpSum(placed for _, placed in breaks)
            for step, (line, placed) in enumerate(breaks):
                milp.require(f"break_from_{name}_{step}", line.units >= line.bracket.least * placed)
                milp.require(f"break_taken_{name}_{step}", line.packs <= line.packs.upBound * placed)
            if own[0].placed is None:
                milp.require(f"no_break_{name}", own[0].packs <= own[0].packs.upBound * no_break_taken)
            if own[0].placed is not None or not own[0].packs.upBound:
                milp.require(f"one_break_{name}", no_break_taken >= 0)


def keep_a_second_source(milp: Milp) -> None:
    for lot, lines in milp.orders.items():
        terms = milp.costs.terms(lot)
        holders = [source.share_holder for source in terms.sources] if terms.second_source_share else []
        for number, holder in enumerate(dict.fromkeys(holders)):
            others = pulp.lpSum(line.units for line in lines if holders[line.source] != holder)
            least = terms.second_source_share * milp.to_buy(lot)
            milp.require(f"second_source_{milp.label(lot)}_{number}", others >= least)


def share_stock(milp: Milp) -> None:
    """All phases draw on the same stock and the same owned units."""
    draws: dict[tuple[object, float], dict[Lot, Expression]] = defaultdict(lambda: defaultdict(int))
    for lot, owned in milp.owned.items():
        draws[lot.part, milp.costs.terms(lot).owned][lot] = owned
    for lot in sorted(milp.costs.awarded.intersection(milp.orders)):
        for line in milp.orders[lot]:
            source = milp.costs.terms(lot).sources[line.source]
            if source.stock < math.inf and not source.commitment:
                draws[(lot.part, source.share_holder, source.applies_to), source.stock][lot] += line.units
    for number, ((_, most), units) in enumerate(draws.items()):
        if len(units) > 1:
            milp.require(f"stock_{number}", pulp.lpSum(units.values()) <= most)


def use_owned_units_first(milp: Milp) -> None:
    """Uses owned units before buying any.

    Under a cap on shares, buying what is already owned would dilute a share. Otherwise cost sees to this.
    """
    costs = milp.costs
    for number, (part, owned) in enumerate(costs.scenario.purchasing.owned.items()):
        lots = [lot for lot in costs.lots(part) if lot in milp.owned]
        if lots and costs.scenario.limits.supplier_share is not None:
            used_up = milp.integer(f"used_up_{number}", 1)
            milp.require(f"all_owned_{number}", pulp.lpSum(milp.owned[lot] for lot in lots) >= owned * used_up)
            for lot in lots:
                sources = costs.terms(lot).sources
                for step, line in enumerate(each for each in milp.orders[lot] if not sources[each.source].commitment):
                    milp.require(f"owned_first_{milp.label(lot)}_{step}", line.packs <= line.packs.upBound * used_up)


def cap_supplier_shares(milp: Milp) -> None:
    """Surplus counts against its supplier but not towards the whole, so that nothing is bought just to dilute a share."""
    cap = milp.costs.scenario.limits.supplier_share
    if cap is None:
        return
    spend: dict[str, list[Expression]] = defaultdict(list)
    whole = []
    for lot in filter(milp.costs.counts_towards_shares, milp.orders):
        for line, extra in zip(milp.orders[lot], _surplus(milp, lot), strict=True):
            source = milp.costs.terms(lot).sources[line.source]
            spend[source.share_holder].append((1 - source.discount) * line.list_spend)
            needed = line.bracket.price * (line.units - extra)
            if line.placed is not None and line.bracket.base < 0:
                needed += line.bracket.base * line.placed
            whole.append((1 - source.discount) * needed)
    for number, holder in enumerate(sorted(filter(None, spend))):
        milp.share_rows[holder] = f"supplier_share_{number}"
        milp.require(milp.share_rows[holder], pulp.lpSum(spend[holder]) <= cap * pulp.lpSum(whole))


def _surplus(milp: Milp, lot: Lot) -> list[Variable]:
    """The units of each line that are not needed."""
    label, lines = milp.label(lot), milp.orders[lot]
    surplus = [milp.amount(f"surplus_{label}_{number}") for number in range(len(lines))]
    for number, (line, extra) in enumerate(zip(lines, surplus, strict=True)):
        milp.require(f"surplus_within_{label}_{number}", extra <= line.units)
    ordered = pulp.lpSum(line.units for line in lines)
    milp.require(f"surplus_of_{label}", pulp.lpSum(surplus) == ordered - milp.to_buy(lot))
    return surplus
