"""The alternatives of a fabric that is planned link by link, and why there may be no such fabric."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from planner import phrases
from planner.accounting.accounts import Account
from planner.costing.metrics import NOTHING, Metric, Vector
from planner.counting import ceil_div
from planner.families.extension.additions import Addition
from planner.families.extension.carrying import carried
from planner.families.extension.family import ExtensionFamily
from planner.families.extension.shape import Grown
from planner.families.extension.standing import parts_by_tier
from planner.families.space import DesignSpace
from planner.hall.own import OwnHall
from planner.inputs.scenario.room import NO_HALL
from planner.inputs.scenario.schema import Finance
from planner.key_names import named
from planner.optimise.best import any_plan, minimise
from planner.optimise.problem import Problem, SolveOptions
from planner.planning.alternative_finder import AlternativeFinder
from planner.planning.bill import bill_of_materials
from planner.planning.limits import varied, within
from planner.results.plan import OUT_OF_TIME, Alternative, Line, switches_of, units_to_order

_SHAPE_PINS = "tiers", "nodes_per_group", "groups_per_pod", "spines_per_pod", "rails_per_leaf", "uplink_speed"
_LOOSEST: dict[str, object] = {
    f"fabric.{key}": None for key in (*_SHAPE_PINS, "planes", "min_spines", "spare_leaf_ports")
}
_LOOSEST |= {
    f"fabric.{key}": None for key in ("switches", "leaf_switch", "spine_switch", "core_switch", "vendors", "media")
}
_LOOSEST |= {"fabric.technologies": None, "fabric.optics": None, "fabric.support": None, "fabric.manager": True}
_LOOSEST |= {"fabric.mix_vendors": True, "limits.max_tiers": None, "limits.switch_vendors": None}
_LOOSEST |= {"fabric.max_oversubscription": 1000, "fabric.max_core_oversubscription": 1000}
_LOOSEST |= dict.fromkeys(("fabric.redundant", "limits.latency", "limits.bandwidth_after_spine_failure"))
_NO_ROOM = "Each network could be extended by itself, but not all together under the limits and with these quotes."
_SEVERAL_RAILS = (
    "It gives up a leaf for each rail: fewer new nodes share a leaf, so more of their traffic crosses the spines, one "
    "failed leaf takes more of a node's links, and the next nodes need more leaves. To get it, drop the rule of one "
    "rail on a leaf (fabric.rail_optimized: false)."
)
_APART = (
    "It gives up one fabric: no job can span {}, and each fabric needs its own management. No live link is touched."
)


def _family(problem: Problem) -> ExtensionFamily:
    (family,) = problem.space.families
    assert isinstance(family, ExtensionFamily)
    return family


def extension_alternatives(finder: AlternativeFinder) -> Iterator[Alternative]:
    design = finder.winner.builds[0].design
    if _family(finder.problem).standing.displaced:
        full = "The existing switch is full, so some of its nodes must go to a new leaf."
        yield Alternative(kind="moves", label="No link moved", note=full)
    elif design.extension and design.extension.links_moved + design.extension.links_recabled:
        gentle = replace(finder.problem, admits=lambda branch: not getattr(branch.shape, "disturbs_links", False))
        none = "The existing spines lack the ports, so some links must go to new ones."
        yield finder.best("moves", "No link moved", gentle, none)
    yield from _fewer_leaves(finder)
    yield _apart(finder.problem, finder.solve_options, finder)


def _fewer_leaves(finder: AlternativeFinder) -> Iterator[Alternative]:
    """The alternative with fewer new leaves.

    A leaf for every rail is expensive for a few nodes. The rule holds, and this says what it costs.
    """
    shape, label = finder.winner.builds[0].candidate.shape, "Several rails on a leaf"
    assert isinstance(shape, Grown)
    if not (shape.ground.rules.rail_optimized and any(map(_has_idle_leaves, shape.additions))):
        return
    # On the plan's own models, the gap is the price of the rule alone, and the search is short.
    models = sorted({switch.id for switch in shape.switches})
    looser = varied(finder.answered, {"fabric.rail_optimized": False, "fabric.switches": models})
    if solution := finder.better(looser, label):
        yield finder.alternative("rails", label, looser, solution, _SEVERAL_RAILS)
    elif finder.solve_options.seconds_left <= 0:
        yield Alternative(kind="rails", label=label, note=OUT_OF_TIME)


def _has_idle_leaves(addition: Addition) -> bool:
    """Whether its new nodes and their uplinks would fit on a quarter fewer leaves."""
    if all(group.shape.leaves_per_group == 1 for group in addition.groups):
        return False
    ratio = addition.block.hardware.rules.max_oversubscription
    downlinks_per_leaf = addition.access.link_type.radix * ratio / (1 + ratio)
    downlinks = sum(group.shape.nodes for group in addition.groups) * addition.access.rails * addition.access.planes
    return downlinks <= 0.75 * downlinks_per_leaf * len(addition.leaves)


def _apart(problem: Problem, solve_options: SolveOptions, finder: AlternativeFinder | None = None) -> Alternative:
    """The alternative with each block's new nodes on a fabric of their own, whatever the budgets.

    What exists goes on costing what it does.
    """
    family, costs = _family(problem), problem.space.costs
    standing = family.standing
    label = "A second fabric beside the first" if standing.devices else "A fabric for each system"
    cabling = parts_by_tier([*standing.links, *standing.displaced])
    figures = carried(costs, standing.boxes(costs.catalog), standing.plant_parts, cabling) + NOTHING
    lines, designs, owned = list[Line](), list[str](), Counter(costs.scenario.purchasing.owned)
    # The other networks are extended as in the plan.
    bill = finder.bill if finder else ()
    lines += (line for line in bill if line.fabric in {space.spec.name for space in problem.spaces[1:]})
    figures = figures + _figures_of(lines, costs.finance)
    leased = 0.0
    for block in (each for each in family.blocks if each.new_nodes):
        spec = block.hardware.spec
        cluster = {"system": spec.host.id, "gpus": block.new_nodes * spec.host.gpus_per_node}
        cluster |= {"bandwidth_per_gpu": spec.node_gbps / spec.host.gpus_per_node, "nics_per_node": spec.nics_per_node}
        changes = dict.fromkeys(f"fabric.{key}" for key in _SHAPE_PINS) | {"purchasing.owned": dict(+owned)}
        alone = within(varied(problem, changes | {"standing": None, "networks": None, "cluster": cluster}), [])
        solve_options.progress(f"Comparing: {label}")
        found = minimise(alone, solve_options).solution if solve_options.seconds_left > 0 else None
        if not found or solve_options.seconds_left <= 0:
            note = (
                f"No allowed design serves the new {spec.host.id} by themselves."
                if solve_options.seconds_left > 0
                else OUT_OF_TIME
            )
            return Alternative(kind="apart", label=label, note=note)
        lines += (own := bill_of_materials(found, alone.spaces))
        owned.subtract({line.id: line.owned for line in own if line.owned})
        # Where the objective counts idle time, the figures hold that too.
        leased += found.purchase.lease_cost - found.builds[0].candidate.idle_cost
        figures, designs = figures + found.figures, [*designs, found.builds[0].design.label]
    alternative = Alternative(
        kind="apart",
        label=label,
        design="; ".join(dict.fromkeys(designs)),
        capex=round(figures[Metric.CAPEX], 2),
        tco=round(figures[Metric.TCO] + leased, 2),
        network_power_w=round(figures[Metric.POWER], 3),
        switches=round(figures[Metric.SWITCHES]),
        ordered=units_to_order(lines),
        note=_APART.format("the old nodes and the new" if standing.devices else "two systems"),
    )
    return finder.with_chance(alternative, lines) if finder else alternative


def _figures_of(lines: list[Line], finance: Finance) -> Vector:
    account = Account(lines, finance)
    figures = NOTHING.copy()
    figures[Metric.CAPEX] = account.capex
    figures[Metric.TCO] = account.tco
    figures[Metric.POWER] = account.watts
    figures[Metric.SWITCHES] = switches_of(lines)
    return figures


def why_not_extended(problem: Problem, solve_options: SolveOptions) -> list[str]:
    family, scenario = _family(problem), problem.space.costs.scenario
    if problem.spaces[1:] and any_plan(Problem((problem.space,), problem.objective), solve_options):
        return [reason for space in problem.spaces[1:] for reason in _network_in_the_way(space, solve_options)] or [
            _NO_ROOM
        ]
    reasons = [f"The existing fabric is too irregular to extend. {each}" for each in family.standing.obstacles]
    reasons = reasons or list(_hall_in_the_way(problem, solve_options))
    reasons = reasons or list(_pins_in_the_way(problem, solve_options)) or [_no_way(family)]
    if (apart := _apart(problem, solve_options)).capex is not None:
        capex = phrases.money(apart.capex, scenario.finance.currency)
        how = (
            "Plan the new nodes without the existing fabric (standing)"
            if family.standing.devices
            else "Plan each system by itself"
        )
        reasons.append(f"{apart.label} would have a capex of {capex} ({apart.design}). {how} to get it.")
    return reasons


def _network_in_the_way(space: DesignSpace, solve_options: SolveOptions) -> Iterator[str]:
    if any_plan(Problem((space,), Metric.TCO), solve_options):
        return
    (family,) = space.families
    assert isinstance(family, ExtensionFamily)
    if not family.standing.devices:
        yield f"No allowed design serves the {space.spec.name.lower()} network. Loosen networks.{space.spec.network}."
        return
    yield (
        f"The {space.spec.name.lower()} network cannot be extended. {_no_way(family)} To extend the rest and plan this "
        f"one by itself, set standing.leave_out to [{space.spec.network}]."
    )


def _hall_in_the_way(problem: Problem, solve_options: SolveOptions) -> Iterator[str]:
    hall = problem.space.hall
    if not isinstance(hall, OwnHall) or not any_plan(within(varied(problem, NO_HALL), []), solve_options):
        return
    blocks = [block for block in _family(problem).blocks if block.new_nodes]
    racks = sum(ceil_div(block.new_nodes, block.hall.racks.nodes_per_rack or 1) for block in blocks)
    yield (
        f"The hall has {phrases.count(len(hall.compute.spots), 'compute position')} and "
        f"{phrases.count(len(hall.network), 'network position')} free, which is too few, or too little power. The new "
        f"nodes take {phrases.count(racks, 'rack')}, new leaves go among them, and new spines need network "
        "positions if the hall has any. Give the hall again with more of them (site.floor, or site.rows, "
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


def _no_way(family: ExtensionFamily) -> str:
    standing, systems = (
        family.standing,
        phrases.series(block.hardware.system.id for block in family.blocks if block.new_nodes),
    )
    if not standing.devices:
        return f"No allowed spine can be joined to leaves for each of {systems}, in as many planes and at one speed."
    if all(each.planes != standing.planes for block in family.blocks for each in block.hardware.accesses):
        return (
            f"The existing nodes are on {phrases.count(standing.planes, 'separate fabric')}, and new ones would not be. "
            "Set fabric.planes and fabric.rail_only as that fabric was built."
        )
    if standing.tiers == 1 and not standing.links_across:
        return "The existing switch has too few free ports for the new nodes, or for uplinks to a spine."
    models = phrases.series(sorted({standing.devices[each].model for each in standing.plane_of}))
    speed, planes = phrases.speed(standing.uplink_gbps or 0), phrases.count(standing.planes, "plane")
    return (
        f"No allowed leaf for {systems} can be joined to the existing {models}, in {planes} and with a cable for each "
        f"{speed} uplink, or the fabric would outgrow three tiers."
    )
