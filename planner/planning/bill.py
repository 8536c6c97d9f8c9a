"""A solution's bill of materials and totals."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import get_args

from planner.costing.cost_model import CostModel
from planner.costing.market import Bracket, Source
from planner.costing.metrics import Metric
from planner.costing.terms import Award, Terms
from planner.inputs.parts import Cable, Category, Part, category_of, nameplate_watts
from planner.model.milp import Solution
from planner.results.plan import Line, Totals, Usage, Yearly
from planner.topology.candidate import access_parts
from planner.topology.runs import Load, Option, run_tables
from planner.topology.space import DesignSpace

_TIER_OF_STAGE = {"node_leaf": "leaf", "leaf_spine": "spine", "spine_core": "core", "manager": "manager"}
_OWNED = Source(
    supplier="",
    share_holder="",
    brackets=(Bracket(0, 0, 0.0),),
    pack_size=1,
    discount=0.0,
    freight=0.0,
    duty=0.0,
    lead_time_weeks=None,
    evidence="estimate",
    applies_to="maker",
    date="",
    origin="Already owned; valued at the least price to buy it again",
)


def bill_of_materials(solution: Solution, costs: CostModel) -> tuple[Line, ...]:
    def order(part: Part) -> tuple[object, ...]:
        place = (part.family, part.length_m) if isinstance(part, Cable) else (part.id, 0)
        return get_args(Category).index(category_of(part)), place

    installed = costs.with_services(solution.installed)
    parts = sorted((costs.catalog.parts[name] for name in installed), key=order)
    return tuple(line for part in parts for line in _lines(part, installed[part.id], solution.awards[part.id], costs))


def _lines(part: Part, installed: int, award: Award, costs: CostModel) -> list[Line]:
    """A line for each supplier. The largest comes first, and holds what is owned and, as far as it can, the spares."""
    terms = costs.terms(part.id)
    orders = sorted(
        (pair for pair in zip(terms.sources, award.ordered, strict=True) if pair[1]), key=lambda pair: -pair[1]
    )
    spares, lines = terms.spares(installed), []
    for place, (source, ordered) in reversed(list(enumerate(orders or [(_OWNED, 0)]))):
        owned = 0 if place else award.owned
        own_installed = min(installed, owned + ordered)
        own_spares = min(spares, owned + ordered - own_installed)
        installed, spares = installed - own_installed, spares - own_spares
        lines.append(_line(part, terms, source, own_installed, own_spares, owned, ordered))
    return lines[::-1]


def _line(part: Part, terms: Terms, source: Source, installed: int, spares: int, owned: int, ordered: int) -> Line:
    bracket, surplus = source.bracket(ordered), owned + ordered - installed - spares
    list_price = bracket.price + bracket.base / ordered if ordered else terms.owned_value
    net = list_price * (1 - source.discount)
    unit_price = 0.0 if terms.billed_yearly else net
    return Line(
        id=part.id,
        part_number=part.part_number,
        category=category_of(part),
        vendor=part.vendor,
        description=part.description or part.id,
        supplier=source.supplier,
        installed=installed,
        spares=spares,
        owned=owned,
        ordered=ordered,
        surplus=surplus,
        unit_price=unit_price,
        total_price=unit_price * ordered * (1 + source.freight + source.duty),
        yearly_price=net - unit_price,
        unit_power_w=terms.watts,
        list_price=list_price,
        discount=source.discount,
        freight=source.freight,
        duty=source.duty,
        pack_size=source.pack_size,
        least_order=ordered if surplus >= source.pack_size else bracket.least * (bracket.least > source.pack_size),
        owned_value=terms.owned_value if owned else 0.0,
        lead_time_weeks=source.lead_time_weeks,
        billed_yearly=terms.billed_yearly,
        supported=terms.supported,
        wears_out=terms.wears_out,
        price_evidence=source.evidence,
        price_applies_to=source.applies_to,
        price_date=source.date,
        price_source=source.origin + ("; the mean over incremental breaks" if bracket.base else ""),
        valid_until=source.valid_until,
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
            support=finance.support_rate * sum(line.upkeep_base for line in lines if line.supported),
            licences=sum(line.ordered * line.yearly_price for line in lines),
            replacement=finance.failure_rate * sum(line.upkeep_base for line in lines if line.wears_out),
            rack_space=watts * costs.space_per_watt_year,
        ),
        estimated_share=estimated / capex if capex else 0.0,
        systems_price=system_price and system_price * space.hardware.nodes / system.nodes_per_unit,
    )
