"""Why an existing fabric cannot be extended, or several systems cannot share one, and what would work."""

from collections.abc import Iterator

from planner import phrases
from planner.costing.metrics import Metric
from planner.counting import ceil_div
from planner.families.interface import DeadEnd
from planner.families.space import DesignSpace
from planner.hall.choice import hall_of
from planner.hall.own import OwnHall
from planner.inputs.scenario.room import with_hall
from planner.key_names import named
from planner.optimise.best import any_plan
from planner.optimise.problem import Problem, SolveOptions
from planner.planning.apart import SHAPE_PINS, apart
from planner.planning.limits import varied, within

_LOOSEST: dict[str, object] = {
    f"fabric.{key}": None for key in (*SHAPE_PINS, "planes", "min_spines", "spare_leaf_ports", "leaf_placement")
}
_LOOSEST |= {
    f"fabric.{key}": None for key in ("switches", "leaf_switch", "spine_switch", "core_switch", "vendors", "media")
}
_LOOSEST |= {"fabric.technologies": None, "fabric.optics": None, "fabric.support": None, "fabric.manager": True}
_LOOSEST |= {"fabric.mix_vendors": True, "limits.max_tiers": None, "limits.switch_vendors": None}
_LOOSEST |= {"fabric.max_oversubscription": 1000, "fabric.max_core_oversubscription": 1000}
_LOOSEST |= dict.fromkeys(("fabric.redundant", "limits.latency", "limits.bandwidth_after_spine_failure"))
_LEAVES_AMONG_NODES = "new leaves go among them, and new spines need network positions if the hall has any"
_NEW_SWITCHES: dict[str | None, str] = {
    "top-of-rack": "or more with leaves at the top of each, and new spines need network positions if the hall has any",
    "beside-spines": "and new leaves and spines need network positions if the hall has any",
    "network-racks": "and new leaves and spines need network positions (fabric.leaf_placement)",
}
_NO_ROOM = "Each network could be extended by itself, but not all together under the limits and with these quotes."


def why_not_extended(problem: Problem, dead_end: DeadEnd, solve_options: SolveOptions) -> list[str]:
    scenario = problem.space.costs.scenario
    if problem.spaces[1:] and any_plan(Problem((problem.space,), problem.objective), solve_options):
        return [reason for space in problem.spaces[1:] for reason in _network_in_the_way(space, solve_options)] or [
            _NO_ROOM
        ]
    reasons = list(dead_end.certain) or list(_hall_in_the_way(problem, solve_options))
    reasons = reasons or list(_pins_in_the_way(problem, solve_options)) or [dead_end.likely]
    if (separate := apart(problem, solve_options)).capex is not None:
        capex = phrases.money(separate.capex, scenario.finance.currency)
        how = (
            "Plan the new nodes without the existing fabric (standing)"
            if problem.space.starting_point.nodes.total()
            else "Plan each system by itself"
        )
        reasons.append(f"{separate.label} would have a capex of {capex} ({separate.design}). {how} to get it.")
    return reasons


def _network_in_the_way(space: DesignSpace, solve_options: SolveOptions) -> Iterator[str]:
    if any_plan(Problem((space,), Metric.TCO), solve_options):
        return
    dead_end = space.dead_end()
    if not (dead_end and space.starting_point.nodes.total()):
        yield f"No allowed design serves the {space.spec.name.lower()} network. Loosen networks.{space.spec.network}."
        return
    yield (
        f"The {space.spec.name.lower()} network cannot be extended. {dead_end.likely} To extend the rest and plan this "
        f"one by itself, set standing.leave_out to [{space.spec.network}]."
    )


def _hall_in_the_way(problem: Problem, solve_options: SolveOptions) -> Iterator[str]:
    hall = problem.space.hall
    scenario = problem.space.costs.scenario
    no_hall = with_hall(scenario, problem.space.spec.site, None)
    if not isinstance(hall, OwnHall) or not any_plan(within(varied(problem, no_hall), []), solve_options):
        return
    racks = sum(
        ceil_div(nodes, hall_of(spec, scenario).racks.nodes_per_rack or 1) for spec, nodes in problem.space.new_nodes
    )
    yield (
        f"The hall has {phrases.count(len(hall.compute.spots), 'compute position')} and "
        f"{phrases.count(len(hall.network), 'network position')} free, which is too few, or too little power. The new "
        f"nodes take {phrases.count(racks, 'rack')}, {_NEW_SWITCHES.get(scenario.fabric.leaf_placement, _LEAVES_AMONG_NODES)}. "
        "Give the hall with more positions (site.floor, or site.rows, "
        "site.racks_per_row and site.network_racks)."
    )


def _pins_in_the_way(problem: Problem, solve_options: SolveOptions) -> Iterator[str]:
    scenario = problem.space.costs.scenario
    for key, loosest in _LOOSEST.items():
        section, name = key.split(".")
        own = getattr(scenario, section)
        is_set = getattr(own, name) != (type(own).model_fields[name].default if loosest is None else loosest)
        if (
            is_set
            and solve_options.seconds_left > 0
            and any_plan(within(varied(problem, {key: loosest}), []), solve_options)
        ):
            yield f"A plan exists with a looser setting of {named(key)}."
