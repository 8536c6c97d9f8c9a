"""When a cluster needs no back end."""

from planner.inputs.catalog.parts import System
from planner.inputs.scenario.schema import Scenario

# A plan without a back end would break these. The other keys of ``fabric`` only say what is considered for one.
_PINS = "tiers", "planes", "nodes_per_group", "rails_per_leaf", "groups_per_pod", "spines_per_pod", "leaf_placement"


def stands_alone(scenario: Scenario, system: System) -> bool:
    """One server, or one scale-up domain, whose scenario does not ask for a back end."""
    cluster, fabric = scenario.cluster, scenario.fabric
    gpus = system.nodes_for(cluster.gpus) * system.gpus_per_node
    asks = (
        cluster.bandwidth_per_gpu
        or cluster.phases
        or scenario.sites
        or fabric.named_switches
        or cluster.blocks
        or scenario.standing.files
    )
    pins = cluster.nics_per_node, fabric.rail_only, fabric.uplink_speed, *(getattr(fabric, pin) for pin in _PINS)
    return not (asks or any(pins)) and gpus <= max(system.gpus_per_node, system.scale_up_gpus or 0)
