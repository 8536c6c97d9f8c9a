"""A solution's totals, and where its parts go."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from planner.costing.lots import part_of, phase_of
from planner.costing.metrics import Metric
from planner.families.candidate import fixed_parts_by_tier
from planner.families.clos.delivery import taper
from planner.families.clos.runs import Load, Option, run_tables
from planner.families.space import DesignSpace
from planner.inputs.catalog.parts import nameplate_watts
from planner.inputs.scenario.fabrics import BACK_END
from planner.optimise.milp.variables import Build, Solution
from planner.results.plan import Line, Totals, Usage, Yearly

_TIER_OF_STAGE = {"node_leaf": "leaf", "leaf_spine": "spine", "spine_core": "core", "manager": "manager"}


def _runs_taken(build: Build, space: DesignSpace) -> Iterator[tuple[str, Load, Option, int]]:
    tables = run_tables(build.candidate.shape, space.floor)
    for run_class, taken in zip(build.candidate.classes, build.runs, strict=True):
        table = tables[run_class.table]
        for option, count in taken.items():
            yield table.stage, table.loads[run_class.key % len(table.loads)], run_class.menu.options[option], count


def usage_by_tier(build: Build, space: DesignSpace) -> Iterator[Usage]:
    shape = build.candidate.shape
    tiers: dict[str, Counter[str]] = defaultdict(Counter, {tier: Counter() for tier in ("node", *shape.hops)})
    tiers |= fixed_parts_by_tier(shape, space.hardware)
    for stage, _, option, runs in _runs_taken(build, space):
        tiers[_TIER_OF_STAGE[stage]].update({lot: count * runs for lot, count in option.parts})
    for tier, lots in tiers.items():
        for lot, count in space.costs.with_services(lots).items():
            yield Usage(id=part_of(lot), fabric=space.name, phase=phase_of(lot) + 1, tier=tier, installed=count)


def _nameplate_watts(build: Build, space: DesignSpace) -> float:
    """A switch's maximum already holds its modules, so only the far ends in nodes and appliances are added."""
    catalog, fixed = space.catalog, build.candidate.fixed_parts
    watts = sum(nameplate_watts(space.costs.part(lot)) * fixed[lot] for lot in fixed if lot not in catalog.modules)
    for stage, load, option, runs in _runs_taken(build, space):
        if stage in ("node_leaf", "manager"):
            leg_watts = catalog.cables[option.cable].end_b_w or 0.0
            for module, cages in ((option.medium.lower_module, load.lower_cages), (option.guest_module, load.guests)):
                watts += runs * cages * (nameplate_watts(catalog.modules[module]) if module else leg_watts)
    return watts


def _systems(spaces: Iterable[DesignSpace]) -> int:
    back_ends = (space.hardware for space in spaces if space.spec.network == BACK_END)
    return sum(hardware.nodes // hardware.system.nodes_per_unit for hardware in back_ends)


def node_watts(spaces: Sequence[DesignSpace]) -> float:
    return _systems(spaces) * spaces[0].hardware.system.max_kw * 1000


def idle_cost(solution: Solution, spaces: Sequence[DesignSpace]) -> float | None:
    """Also where the objective leaves it out."""
    if spaces[0].scenario.workload.kind is None:
        return None
    shapes = zip((build.candidate.shape for build in solution.builds), spaces, strict=True)
    return round(
        sum(space.delivery.idle_cost(shape, taper(shape)) for shape, space in shapes if space.spec.network == BACK_END),
        2,
    )


def totals_of(solution: Solution, lines: tuple[Line, ...], spaces: Sequence[DesignSpace]) -> Totals:
    costs, system = spaces[0].costs, spaces[0].hardware.system
    finance, capex, watts = costs.finance, float(solution.figures[Metric.CAPEX]), float(solution.figures[Metric.POWER])
    estimated = sum(line.total_price for line in lines if line.price_evidence == "estimate")
    system_price = None if system.price_usd is None else system.price_usd * finance.dollar

    def subscriptions(*categories: str) -> float:
        return sum(line.ordered * line.yearly_price for line in lines if line.category in categories)

    return Totals(
        capex=round(capex, 2),
        tco=round(solution.tco, 2),
        network_power_w=round(watts, 3),
        nameplate_power_w=round(sum(map(_nameplate_watts, solution.builds, spaces)), 3),
        node_power_w=round(node_watts(spaces), 3),
        site_power_w=round((node_watts(spaces) + watts) * finance.pue, 3),
        yearly=Yearly(
            energy=watts * costs.energy_per_watt_year,
            support=finance.support_rate * sum(line.upkeep_base for line in lines if line.supported),
            licences=subscriptions("licence", "installation", "line-system"),
            replacement=finance.failure_rate * sum(line.upkeep_base for line in lines if line.wears_out),
            rack_space=watts * costs.space_per_watt_year,
            leases=subscriptions("lease"),
            staffing=subscriptions("staffing"),
        ),
        estimated_share=estimated / capex if capex else 0.0,
        systems_price=system_price and system_price * _systems(spaces),
        idle_cost=idle_cost(solution, spaces),
    )
