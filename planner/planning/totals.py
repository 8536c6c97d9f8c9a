"""A solution's totals, and where its parts go."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from planner.accounting.accounts import Account
from planner.accounting.ordering import quoted_share
from planner.accounting.price_risk import PriceRisk, with_ranges
from planner.costing.lots import Lot
from planner.costing.metrics import Metric
from planner.counting import ceil_div
from planner.families.space import DesignSpace
from planner.inputs.catalog.parts import System, nameplate_watts
from planner.optimise.solution import Build, Solution
from planner.results.design import Design
from planner.results.order import Order
from planner.results.plan import WHOLE_ORDER, Line, Totals, Usage, Yearly

_TIER_OF_STAGE = {
    "node_leaf": "leaf",
    "leaf_leaf": "leaf",
    "leaf_spine": "spine",
    "spine_core": "core",
    "manager": "manager",
}


def usage_by_tier(build: Build, space: DesignSpace) -> Iterator[Usage]:
    tiers = defaultdict[str, Counter[Lot]](Counter, {tier: Counter() for tier in ("node", "leaf", "spine", "core")})
    for tier, lots in build.candidate.fixed_by_tier.items():
        tiers[tier].update(lots)
    for run, cabling, runs in build.candidate.cabled(build.runs):
        tiers[_TIER_OF_STAGE[run.stage]].update({lot: count * runs for lot, count in cabling.lots})
    listed = set[Lot]()
    for tier in dict.fromkeys([*tiers, *build.candidate.standing]):
        lots = +tiers[tier]
        old = Counter({Lot(part): count for part, count in build.candidate.standing.get(tier, {}).items()})
        # A line of the order counts where its part first comes.
        items, listed = space.costs.line_items(lots.keys() - listed), listed | lots.keys()
        for lot, count in (space.costs.with_services(lots + Counter(dict(sorted(items.items())))) + old).items():
            place = {"fabric": space.spec.name, "phase": lot.phase + 1, "tier": tier}
            yield Usage.model_validate(place | {"id": lot.part, "installed": count, "standing": old[lot]})


def _nameplate_watts(build: Build, space: DesignSpace) -> float:
    """A switch's maximum already holds its transceivers, so only the far ends in nodes and appliances are added."""
    catalog, candidate = space.costs.catalog, build.candidate
    fixed = sum(candidate.standing.values(), Counter[str]())
    for lot, count in candidate.fixed_lots.items():
        fixed[lot.part] += count
    plugs = catalog.modules.keys() | catalog.cables.keys()
    watts = sum(nameplate_watts(catalog.parts[part]) * count for part, count in fixed.items() if part not in plugs)
    watts += sum(nameplate_watts(catalog.modules[part]) * count for part, count in candidate.in_hosts.items())
    for run, cabling, runs in build.candidate.cabled(build.runs):
        if run.stage in ("node_leaf", "manager"):
            load, leg_watts = run.menu.load, catalog.cables[cabling.cable].end_b_w or 0.0
            for module, cages in ((cabling.medium.lower_module, load.lower_cages), (cabling.guest_module, load.guests)):
                watts += runs * cages * (nameplate_watts(catalog.modules[module]) if module else leg_watts)
    return watts


def _systems(spaces: Iterable[DesignSpace]) -> Iterator[tuple[System, int]]:
    """The GPU systems and their counts, as they are sold."""
    specs = (block for space in spaces if space.spec.is_back_end for block in space.spec.node_sets)
    return ((spec.host, spec.nodes // spec.host.nodes_per_unit) for spec in specs)


def node_watts(spaces: Sequence[DesignSpace]) -> float:
    return sum(count * system.max_kw * 1000 for system, count in _systems(spaces))


def _systems_price(spaces: Sequence[DesignSpace]) -> float | None:
    """The price in dollars of the GPU systems that are not installed yet."""
    nodes = (block for space in spaces if space.spec.is_back_end for block in space.new_nodes)
    new = [(spec.host, ceil_div(count, spec.host.nodes_per_unit)) for spec, count in nodes]
    is_known = all(system.price_usd is not None for system, count in new if count)
    return sum((system.price_usd or 0.0) * count for system, count in new) if is_known else None


def idle_cost(designs: Iterable[Design]) -> float | None:
    """The cost of idle GPU time, even where the objective leaves it out."""
    costs = [each.delivered.idle_cost for each in designs if each.delivered and each.delivered.idle_cost is not None]
    return round(sum(costs), 2) if costs else None


def usage_beside_parts(lines: Iterable[Line]) -> Iterator[Usage]:
    """The usage of support, fees and discounts, which belong to no tier of switches."""
    units: Counter[tuple[str, int, str]] = Counter()
    for line in lines:
        if not line.is_part:
            units[line.lot] += line.installed
    for (fabric, phase, name), installed in units.items():
        tier = "order" if fabric == WHOLE_ORDER else "support"
        yield Usage(id=name, fabric=fabric, phase=phase, tier=tier, installed=installed)


def _existing_share(line: Line) -> Line:
    """The line with only the units that are in the fabric already, for which nothing is ordered."""
    return line.model_copy(
        update={"installed": line.standing, "owned": line.standing, "ordered": 0, "total_price": 0.0}
    )


def totals_of(
    solution: Solution, lines: Sequence[Line], orders: Sequence[Order], spaces: Sequence[DesignSpace]
) -> Totals:
    """The totals of a plan. Capex is the sum of the orders, each of which is in whole cents."""
    costs = spaces[0].costs
    finance = costs.finance
    systems_price = _systems_price(spaces)
    capex = sum(order.total for order in orders)
    watts = float(solution.figures[Metric.POWER])
    estimated = sum(line.total_price for line in lines if line.price_evidence == "estimate")
    existing = Account([_existing_share(line) for line in lines if line.standing], finance)
    totals = Totals(
        capex=round(capex, 2),
        tco=round(solution.tco, 2),
        network_power_w=round(watts, 3),
        nameplate_power_w=round(sum(map(_nameplate_watts, solution.builds, spaces)), 3),
        node_power_w=round(node_watts(spaces), 3),
        site_power_w=round((node_watts(spaces) + watts) * finance.pue, 3),
        yearly=Yearly(**Account(lines, finance).in_year(finance.years)),
        estimated_share=estimated / capex if capex else 0.0,
        quoted_share=quoted_share(lines),
        systems_price=systems_price and systems_price * finance.dollar,
        cluster_capex=None if systems_price is None else round(capex + systems_price * finance.dollar, 2),
        idle_cost=idle_cost(build.design for build in solution.builds),
        existing_tco=round(existing.tco, 2) if existing.lines else None,
        existing_power_w=round(existing.watts, 3) if existing.lines else None,
    )
    return with_ranges(totals, PriceRisk(lines, costs.scenario, costs.catalog.parts))
