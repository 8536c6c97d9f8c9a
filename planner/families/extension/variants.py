"""The alternatives that only an extension or a fabric of blocks has."""

from collections.abc import Iterator

from planner.counting import at_least
from planner.families.extension.additions import Addition
from planner.families.extension.shape import Grown
from planner.families.interface import Branch, Looser, Narrower
from planner.results.design import Design

_SEVERAL_RAILS = (
    "It gives up a leaf for each rail: fewer new nodes share a leaf, so more of their traffic crosses the spines, one "
    "failed leaf takes more of a node's links, and the next nodes need more leaves. To get it, drop the rule of one "
    "rail on a leaf (fabric.rail_optimized: false)."
)


def variants_of(shape: Grown, design: Design) -> Iterator[Narrower | Looser]:
    if shape.ground.standing.displaced:
        yield from _without_an_outage(shape)
    elif design.work.links_moved or design.work.links_recabled:
        none = "The existing spines lack the ports, so some links must go to new ones."
        yield Narrower("moves", "No link moved", _may_leave_links_alone, none)
    # A leaf for every rail is expensive for a few nodes. The rule holds, and this says what it costs.
    if shape.ground.rules.rail_optimized and any(map(_has_idle_leaves, shape.additions)):
        changes = {"fabric.rail_optimized": False, "fabric.switches": _models(shape)}
        yield Looser("rails", "Several rails on a leaf", changes, _SEVERAL_RAILS)


def _without_an_outage(shape: Grown) -> Iterator[Narrower | Looser]:
    """No node leaves a single switch if the limit is as loose as its free cages allow."""
    standing, catalog, rules = shape.ground
    switch, gbps = catalog.switches[standing.groups[0].model], standing.groups[0].gbps
    step, ratios = standing.modes.step(switch, gbps, "node_leaf"), []
    for leaf in standing.plane_of:
        leaving = [link for link in standing.displaced if link.b_device == leaf]
        free_cages = standing.free_cages(leaf, switch, step) - len({link.b_cage for link in leaving})
        uplinks = standing.modes.uplink_room(switch, free_cages, step, shape.uplink_gbps)
        if uplinks < rules.fewest_spines or not shape.uplink_gbps:
            full = "The existing switch is full, so some of its nodes must go to a new leaf."
            yield Narrower("moves", "No link moved", None, full)
            return
        ratios.append((standing.downlinks[leaf] + len(leaving)) * gbps / (uplinks * shape.uplink_gbps))
    ratio = at_least(100 * max(ratios)) / 100
    looser = f"allow {ratio:g}:1 (fabric.max_oversubscription)"
    tight = f"The existing switch has too few free ports for its uplinks. To leave its nodes in place, {looser}."
    yield Narrower("moves", "No link moved", None, tight)
    changes = {"fabric.max_oversubscription": ratio, "fabric.switches": _models(shape)}
    note = f"No node is unplugged, but the leaves get fewer uplinks than the scenario asks for. To get it, {looser}."
    yield Looser("outage", f"No outage, at {ratio:g}:1", changes, note)


def _models(shape: Grown) -> list[str]:
    """On the plan's own models, a gap is the price of one rule alone, and the search is short."""
    return sorted({switch.id for switch in shape.switches})


def _may_leave_links_alone(branch: Branch) -> bool:
    return not (isinstance(branch.shape, Grown) and branch.shape.disturbs_links)


def _has_idle_leaves(addition: Addition) -> bool:
    """Whether its new nodes and their uplinks would fit on a quarter fewer leaves."""
    if all(group.shape.leaves_per_group == 1 for group in addition.groups):
        return False
    ratio = addition.block.hardware.rules.max_oversubscription
    downlinks_per_leaf = addition.access.link_type.radix * ratio / (1 + ratio)
    downlinks = sum(group.shape.nodes for group in addition.groups) * addition.access.rails * addition.access.planes
    return downlinks <= 0.75 * downlinks_per_leaf * len(addition.leaves)
