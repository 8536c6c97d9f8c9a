"""What cannot be asked together with a standing fabric or with blocks, and why."""

from collections.abc import Iterator

from planner.inputs.scenario.schema import Scenario, Workload


def refusals(scenario: Scenario) -> Iterator[str]:
    for name, network in scenario.networks.items():
        if network.nodes_left_out and not scenario.standing.files:
            yield f"networks.{name}.nodes_left_out: counts existing nodes, but none exist (standing); leave this key out"
    if not scenario.is_link_by_link:
        return
    yield from scenario.site_faults()
    cluster, fabric = scenario.cluster, scenario.fabric
    cause = "standing" if scenario.standing.files else "cluster.blocks"
    if fabric.leaf_placement == "network-racks" and not all(room.is_own_hall for room in scenario.rooms.values()):
        yield "fabric.leaf_placement: network-racks needs your own hall (site.rows or site.floor)"
    asked = {
        "cluster.phases": (
            cluster.phases or cluster.move_cables,
            "plan each step as an extension of the plan before it (standing)",
        ),
        "fabric.support": (fabric.support == "reference", "no published design covers it; ask for vendor-supported"),
        "fabric.manager": (
            scenario.standing.files and isinstance(fabric.manager, str),
            "it keeps the manager that it has",
        ),
        "fabric.rail_only": (fabric.rail_only and cluster.blocks, "the rails of different systems need not match"),
    }
    counts_idle_time = scenario.workload != Workload() or scenario.objective == "delivered"
    if cluster.blocks and counts_idle_time and scenario.workload.gpu_hour_price is None:
        yield "workload.gpu_hour_price: is required with cluster.blocks, as their GPUs differ in price; give the mean"
    yield from (f"{key}: cannot be combined with {cause}: {why}" for key, (is_set, why) in asked.items() if is_set)
