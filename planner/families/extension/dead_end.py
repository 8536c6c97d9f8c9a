"""Why an existing fabric cannot take the new nodes, or why several systems cannot share one fabric."""

from collections.abc import Sequence

from planner import phrases
from planner.families.extension.additions import BlockSpace
from planner.families.extension.joining import SiteJoins
from planner.families.extension.standing import ExistingFabric
from planner.families.interface import DeadEnd


def dead_end_of(standing: ExistingFabric, blocks: Sequence[BlockSpace], joins: SiteJoins) -> DeadEnd:
    certain = [f"The existing fabric is too irregular to extend. {obstacle}" for obstacle in standing.obstacles]
    return DeadEnd(certain or list(joins.obstacles(standing)), _likely_cause(standing, blocks))


def _likely_cause(standing: ExistingFabric, blocks: Sequence[BlockSpace]) -> str:
    systems = phrases.series(
        block.hardware.system.id for block in [block for block in blocks if block.new_nodes] or blocks
    )
    if not standing.devices:
        return f"No allowed spine can be joined to leaves for each of {systems}, in as many planes and at one speed."
    hardware = blocks[0].hardware
    technology = hardware.catalog.switches[standing.groups[0].model].technology
    if technology not in hardware.rules.technologies:
        return (
            f"The existing fabric is {technology}, which is not among the technologies asked for (fabric.technologies)."
        )
    if all(each.planes != standing.planes for block in blocks for each in block.hardware.accesses):
        return (
            f"The existing nodes are on {phrases.count(standing.planes, 'separate fabric')}, and new ones would not be. "
            "Set fabric.planes and fabric.rail_only as that fabric was built."
        )
    if standing.tiers == 1 and not standing.links_across:
        return (
            "The existing switch has too few free ports for the new nodes, or for the uplinks that its own nodes need "
            "(fabric.max_oversubscription)."
        )
    models = phrases.series(sorted({standing.devices[each].model for each in standing.plane_of}))
    speed, planes = phrases.speed(standing.uplink_gbps or 0), phrases.count(standing.planes, "plane")
    return (
        f"No allowed leaf for {systems} can be joined to the existing {models}, in {planes} and with cables that "
        f"reach for its {speed} uplinks, or the fabric would outgrow the tiers that its switches can form."
    )
