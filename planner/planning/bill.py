"""A solution's bill of materials and totals."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import get_args

from planner.costing.cost_model import CostModel
from planner.costing.metrics import Metric
from planner.inputs.parts import Cable, Category, Part, category_of, nameplate_watts
from planner.model.milp import Solution
from planner.results.plan import Line, Totals, Usage, Yearly
from planner.topology.candidate import access_parts
from planner.topology.runs import Load, Option, run_tables
from planner.topology.space import DesignSpace

_TIER_OF_STAGE = {"node_leaf": "leaf", "leaf_spine": "spine", "spine_core": "core", "manager": "manager"}


def bill_of_materials(solution: Solution, costs: CostModel) -> tuple[Line, ...]:
    def order(part: Part) -> tuple[object, ...]:
        place = (part.family, part.length_m) if isinstance(part, Cable) else (part.id, 0)
        return get_args(Category).index(category_of(part)), place

    installed = costs.with_services(solution.installed)
    parts = sorted((costs.catalog.parts[name] for name in installed), key=order)
    return tuple(_line(part, installed[part.id], costs) for part in parts)


def _line(part: Part, installed: int, costs: CostModel) -> Line:
    terms, own_price = costs.terms(part.id), part.id in costs.finance.unit_prices
    unit_price, ordered = 0.0 if terms.billed_yearly else terms.net_price, terms.ordered(installed)
    return Line(
        id=part.id,
        part_number=part.part_number,
        category=category_of(part),
        vendor=part.vendor,
        description=part.description or part.id,
        installed=installed,
        spares=terms.spares(installed),
        ordered=ordered,
        unit_price=unit_price,
        total_price=unit_price * ordered,
        yearly_price=terms.net_price - unit_price,
        unit_power_w=terms.watts,
        list_price=terms.list_price,
        discount=terms.discount,
        pack_size=terms.pack_size,
        billed_yearly=terms.billed_yearly,
        supported=terms.supported,
        wears_out=terms.wears_out,
        price_evidence="quoted" if own_price else part.price_evidence,
        price_applies_to=part.price_applies_to,
        price_date="" if own_price else part.price_date,
        price_source="The scenario's finance.unit_prices" if own_price else part.price_source,
    )


def _runs_taken(solution: Solution, space: DesignSpace) -> Iterator[tuple[str, Load, Option, int]]:
    tables = run_tables(solution.candidate.shape, space.floor)
    for run_class, taken in zip(solution.candidate.classes, solution.runs, strict=True):
        table = tables[run_class.table]
        for option, count in taken.items():
            yield table.stage, table.loads[run_class.key % len(table.loads)], run_class.menu.options[option], count


def usage_by_tier(solution: Solution, space: DesignSpace) -> tuple[Usage, ...]:
    shape = solution.candidate.shape
    tiers: dict[str, Counter[str]] = defaultdict(Counter, {tier: Counter() for tier in ("node", *shape.hops)})
    for part, count in access_parts(shape, space.hardware).items():
        tiers["node" if part == shape.access.nic.id else "manager"][part] += count
    for tier, chassis in shape.chassis.items():
        tiers[tier][shape.hops[tier].switch.id] += chassis
    for stage, _, option, runs in _runs_taken(solution, space):
        tiers[_TIER_OF_STAGE[stage]].update({part: count * runs for part, count in option.parts})
    return tuple(
        Usage(id=part, tier=tier, installed=count)
        for tier, parts in tiers.items()
        for part, count in space.costs.with_services(parts).items()
    )


def _nameplate_watts(solution: Solution, space: DesignSpace) -> float:
    """A switch's maximum already holds its modules, so only the far ends in nodes and appliances are added."""
    parts = space.catalog.parts
    watts = sum(nameplate_watts(parts[part]) * count for part, count in solution.candidate.fixed_parts.items())
    for stage, load, option, runs in _runs_taken(solution, space):
        if stage in ("node_leaf", "manager"):
            leg_watts = space.catalog.cables[option.cable].end_b_w or 0.0
            for module, cages in ((option.medium.lower_module, load.lower_cages), (option.guest_module, load.guests)):
                watts += runs * cages * (nameplate_watts(parts[module]) if module else leg_watts)
    return watts


def node_watts(space: DesignSpace) -> float:
    system = space.hardware.system
    return space.hardware.nodes // system.nodes_per_unit * system.max_kw * 1000


def totals_of(solution: Solution, lines: tuple[Line, ...], space: DesignSpace) -> Totals:
    costs, finance, system = space.costs, space.scenario.finance, space.hardware.system
    capex, watts = float(solution.figures[Metric.CAPEX]), float(solution.figures[Metric.POWER])
    estimated = sum(line.total_price for line in lines if line.price_evidence == "estimate")
    system_price = None if system.price_usd is None else system.price_usd * (finance.rate_of("USD") or 1.0)
    return Totals(
        capex=round(capex, 2),
        tco=round(float(solution.figures[Metric.TCO]), 2),
        network_power_w=round(watts, 3),
        nameplate_power_w=round(_nameplate_watts(solution, space), 3),
        node_power_w=round(node_watts(space), 3),
        site_power_w=round((node_watts(space) + watts) * finance.pue, 3),
        yearly=Yearly(
            energy=watts * costs.energy_per_watt_year,
            support=finance.support_rate * sum(line.total_price for line in lines if line.supported),
            licences=sum(line.installed * line.yearly_price for line in lines),
            replacement=finance.failure_rate * sum(line.total_price for line in lines if line.wears_out),
            rack_space=watts * costs.space_per_watt_year,
        ),
        estimated_share=estimated / capex if capex else 0.0,
        systems_price=system_price and system_price * space.hardware.nodes / system.nodes_per_unit,
    )
