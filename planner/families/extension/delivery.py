"""What an extended fabric, or one of blocks, gives its GPUs. Its narrowest leaf and its slowest nodes set the pace."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from planner.costing.metrics import NOTHING, Vector, vector
from planner.families.clos.delivery import Delivery
from planner.families.clos.traffic import crossings
from planner.families.extension.additions import Addition, BlockSpace
from planner.families.extension.paths import Paths, node_groups
from planner.families.extension.shape import Ground, Grown
from planner.results.design import Crossing, Delivered, Design


class ExtensionIdleBounds:
    """The least that idle GPU time can cost, where the objective counts it.

    More switches and oversubscription only add to that.
    """

    def __init__(self, blocks: Sequence[BlockSpace], ground: Ground) -> None:
        hardware = blocks[0].hardware
        scenario = hardware.costs.scenario
        self.are_counted = scenario.objective == "delivered" and hardware.spec.is_back_end
        if not self.are_counted:
            return
        deliveries = [Delivery(block.hardware, block.hall) for block in blocks]
        self._delivery = deliveries[0]
        self._gpu_time = sum(delivery.gpu_time for delivery in deliveries)
        gpus = sum(block.hardware.spec.nodes * block.hardware.system.gpus_per_node for block in blocks)
        self._crossings = crossings(scenario, hardware.system, gpus, gpus, gpus)
        models = sorted({ground.standing.devices[switch].model for switch in ground.standing.plane_of})
        self._existing = [ground.catalog.switches[model] for model in models]

    def least(self, shape: Grown, addition: Addition) -> float:
        """A lower bound for every design below a shape in which one block has this addition."""
        if not self.are_counted:
            return 0.0
        access = replace(addition.access, software=None)
        switches = [*self._existing, *filter(None, (shape.spine,))]
        if addition.groups or addition.shared_leaves:
            switches.append(access.link_type.switch)
        gbps = access.rails * access.planes * access.link_type.gbps / addition.block.hardware.system.gpus_per_node
        if shape.tiers > 1 and shape.uplink_gbps:
            speeds = [access.link_type.gbps] if addition.block.new_nodes else []
            gbps *= self._delivery.routing_efficiency(access, switches, sorted({*speeds, shape.uplink_gbps}))
        reduces = all(switch.in_network_reduction for switch in switches)
        share = self._delivery.idle_share_at(gbps, reduces, self._crossings, 1.0, 1.0)
        # A design's own cost is rounded to cents.
        return float(share) * self._gpu_time - 0.01

    def of(self, shape: Grown, options: Iterable[Iterable[Addition]] = ()) -> Vector:
        """A lower bound on the cost of idle time.

        ``options`` are the additions that each block may yet get. The slowest block sets the pace.
        """
        if not self.are_counted:
            return NOTHING
        blocks = (*([addition] for addition in shape.additions), *options)
        return vector(tco=max(min(self.least(shape, addition) for addition in block) for block in blocks))


def delivered(design: Design, shape: Grown, paths: Paths) -> Delivered:
    blocks = [Delivery(addition.block.hardware, addition.block.hall) for addition in shape.additions]
    switches = [switch for role in design.switches for switch in paths.models(role)]
    # The manager is chosen for the whole fabric, and one that is not full-featured leaves only static routing.
    manager = shape.ground.catalog.managers.get(design.manager or design.manager_software or "")
    accesses = [replace(addition.access, software=manager) for addition in shape.additions]
    efficiency = 1.0
    if design.tiers > 1 or design.leaf_leaf_links:
        speeds = sorted(paths.speeds)
        efficiency = min(blocks[0].routing_efficiency(access, switches, speeds) for access in accesses)
    reduces = accesses[0].is_full_featured and all(switch.in_network_reduction for switch in switches)

    taper = max(1.0, paths.taper)
    all_to_all, other = _crossings(design, shape)
    idle_share = idle_cost = None
    if shape.additions[0].block.hardware.costs.scenario.workload.kind:
        gbps = design.gbps_per_gpu * efficiency
        idle_share = float(blocks[0].idle_share_at(gbps, reduces, (all_to_all, other), paths.leaf_taper, taper))
        idle_cost = round(idle_share * sum(block.gpu_time for block in blocks), 2)
    shares = paths.shares_after_spine_failure()
    is_latency_known = math.isfinite(paths.latency_us)
    return Delivered(
        latency_us=round(paths.latency_us, 6) if is_latency_known else None,
        latency_up_us=round(paths.latency_up_us, 6) if is_latency_known else None,
        bisection_gbps=sum(block.gpus * block.gbps_per_gpu for block in design.blocks) / taper / 2,
        taper=taper,
        efficiency=efficiency,
        effective_gbps_per_gpu=design.gbps_per_gpu * efficiency / taper,
        gbps_per_gpu_after_spine_failure=min(
            nodes.gbps_per_gpu * shares.get(nodes.group, 1.0) for nodes in node_groups(shape)
        ),
        in_network_reduction=reduces,
        idle_share=idle_share,
        idle_cost=idle_cost,
        leaf_taper=max(1.0, paths.leaf_taper),
        all_to_all=all_to_all,
        other_traffic=other,
    )


def _crossings(design: Design, shape: Grown) -> tuple[Crossing, Crossing]:
    """The traffic crossings, as for a new fabric with groups and pods like the fullest of this one."""
    hardware = shape.additions[0].block.hardware
    group = design.nodes_per_group * hardware.system.gpus_per_node
    pod = design.gpus
    if design.tiers == 3:
        pod = group * design.groups_per_pod if design.groups_per_pod > 1 else 0
    all_to_all, other = crossings(hardware.costs.scenario, hardware.system, design.gpus, group, pod)
    if design.leaf_leaf_links:
        # Its one group has two switches, so being within that saves a job nothing.
        return Crossing(all_to_all.domain, all_to_all.domain, 0.0), Crossing(other.domain, other.domain, 0.0)
    return all_to_all, other
