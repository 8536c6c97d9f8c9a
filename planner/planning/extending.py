"""Why an existing fabric cannot be extended, or several systems cannot share one, and what would work."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from planner import phrases
from planner.costing.metrics import Metric
from planner.counting import ceil_div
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
_FEWEST_SITE_LINKS: dict[str, object] = {"scale_across.bandwidth_per_gpu": 0.001}
_Test = Callable[[Mapping[str, object]], bool]
_NOT_JOINED = (
    "Each site has a design, but no technology, count of planes and optic suits the links between all of them."
)
_NO_ROOM = "Each network could be extended by itself, but not all together under the limits and with these quotes."


def why_not_extended(problem: Problem, solve_options: SolveOptions) -> list[str]:
    stuck = [space for space in problem.spaces if space.spec.is_back_end]
    if problem.spaces[1:]:
        stuck = [space for space in stuck if not any_plan(Problem((space,), problem.objective), solve_options)]
    if not stuck:
        others = (space for space in problem.spaces if not space.spec.is_back_end)
        reasons = [reason for space in others for reason in _network_in_the_way(space, solve_options)]
        return reasons or [_NOT_JOINED if _sites_disagree(problem) else _NO_ROOM]
    reasons = []
    for space in stuck:
        site = f"{space.spec.site}: " if space.spec.site else ""
        reasons += (site + reason for reason in _back_end_in_the_way(problem, space, solve_options))
    return [*reasons, *_separate_fabrics(problem, solve_options)]


def _separate_fabrics(problem: Problem, solve_options: SolveOptions) -> Iterator[str]:
    costs = problem.space.costs
    # In a change, its capex would include the orders of the approved plan.
    if costs.quotes.baseline or (separate := apart(problem, solve_options)).capex is None:
        return
    capex = phrases.money(separate.capex, costs.scenario.finance.currency)
    if costs.scenario.networks:
        capex += " without the other networks"
    how = "Plan each system by itself"
    if problem.space.starting_point.nodes.total():
        how = "Plan the new nodes without the existing fabric (standing)"
    yield f"{separate.label} would have a capex of {capex} ({separate.design}). {how} to get it."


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


def _sites_disagree(problem: Problem) -> bool:
    """Whether no kind of link between sites suits them all."""
    sites = (space for space in problem.spaces if space.spec.joins_sites)
    kinds = [{kind for root in space.roots for kind in root.site_links} for space in sites]
    return bool(kinds) and not set.intersection(*kinds)


def _back_end_in_the_way(problem: Problem, space: DesignSpace, solve_options: SolveOptions) -> list[str]:
    dead_end = space.dead_end()
    assert dead_end

    def has_a_plan_with(changes: Mapping[str, object]) -> bool:
        looser = within(varied(problem, changes), [])
        # Another site may be stuck for a reason of its own.
        spaces = tuple(each for each in looser.spaces if each.spec.site == space.spec.site)
        return solve_options.seconds_left > 0 and bool(any_plan(replace(looser, spaces=spaces), solve_options))

    reasons = list(dead_end.certain) or list(_hall_in_the_way(space, has_a_plan_with))
    return reasons or list(_pins_in_the_way(space, has_a_plan_with)) or [dead_end.likely]


def _hall_in_the_way(space: DesignSpace, has_a_plan_with: _Test) -> Iterator[str]:
    hall, scenario = space.hall, space.costs.scenario
    if not isinstance(hall, OwnHall) or not has_a_plan_with(with_hall(scenario, space.spec.site, None)):
        return
    keys = "site.floor, or site.rows, site.racks_per_row and site.network_racks"
    advice = f"Give the hall with more positions ({keys})."
    if space.spec.site:
        advice = "Give the hall with more positions, or give this site fewer of the GPUs (sites)."
    racks = sum(ceil_div(nodes, hall_of(spec, scenario).racks.nodes_per_rack or 1) for spec, nodes in space.new_nodes)
    yield (
        f"The hall has {phrases.count(len(hall.compute.spots), 'compute position')} and "
        f"{phrases.count(len(hall.network), 'network position')} free, which is too few, or too little power. The new "
        f"nodes take {phrases.count(racks, 'rack')}, {_NEW_SWITCHES.get(scenario.fabric.leaf_placement, _LEAVES_AMONG_NODES)}. "
        f"{advice}"
    )


def _pins_in_the_way(space: DesignSpace, has_a_plan_with: _Test) -> Iterator[str]:
    scenario = space.costs.scenario
    for key, loosest in (_LOOSEST | _FEWEST_SITE_LINKS if scenario.sites else _LOOSEST).items():
        section, name = key.split(".")
        own = getattr(scenario, section)
        is_set = getattr(own, name) != (type(own).model_fields[name].default if loosest is None else loosest)
        if is_set and has_a_plan_with({key: loosest}):
            yield f"A plan exists with a looser setting of {named(key)}."
