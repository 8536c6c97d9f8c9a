"""What a fabric gives its GPUs, and what their waiting costs. docs/delivery.md has the model.

Given a partial shape, each figure is the best that any design below it can have.
"""

import math
from collections.abc import Sequence

import numpy as np

from planner.costing.cost_model import discount_factors
from planner.costing.metrics import Vector
from planner.families.clos.shape import Clos
from planner.families.clos.traffic import crossings
from planner.hall.interface import IN_RACK_M, Hall
from planner.hardware.links import Access
from planner.hardware.offered import Hardware
from planner.inputs.catalog.parts import Switch
from planner.inputs.scenario.defaults import HOURS_PER_YEAR, NS_PER_METRE
from planner.results.design import Crossing


def leaf_ratio(shape: Clos) -> float:
    """The ratio of downlink over uplink bandwidth on a full leaf. It is 0 while the uplinks may still be any number."""
    uplinks = shape.leaf_uplinks if shape.most_uplinks is None else shape.most_uplinks
    downlinks = min(shape.nodes, shape.nodes_per_group) * shape.rails_per_leaf
    return downlinks * shape.leaf.gbps / (uplinks * shape.spine.gbps) if shape.spine and uplinks else 0.0


def taper(shape: Clos) -> float:
    """How much narrower than its nodes a whole design is at its narrowest. Below 1, it has room to spare."""
    if not (shape.spine and shape.core):
        return leaf_ratio(shape)
    return leaf_ratio(shape) * max(
        1.0, shape.spine_downlinks * shape.spine.gbps / (shape.spine_uplinks * shape.core.gbps)
    )


class Delivery:
    def __init__(self, hardware: Hardware, hall: Hall) -> None:
        spec, costs, scenario = hardware.spec, hardware.costs, hardware.costs.scenario
        self._hardware, self._hall, self._system, self._limits = hardware, hall, spec.host, spec.limits
        self._performance, self._workload = scenario.performance, scenario.workload
        self.is_limited = spec.limits.latency is not None or spec.limits.bandwidth_after_spine_failure is not None
        self.least_after_failure = spec.gbps_after_spine_failure
        gpus = [nodes * spec.host.gpus_per_node for nodes in spec.nodes_by_phase]
        gpu_years = sum(
            factor * max(count for count, start in zip(gpus, costs.phase_years, strict=True) if start <= year)
            for year, factor in enumerate(discount_factors(scenario.finance))
        )
        hourly = (self._workload.gpu_hour_price or 0.0) * (1 - scenario.finance.tax_rate)
        # What all its GPUs' time is worth.
        self.gpu_time = gpu_years * HOURS_PER_YEAR * scenario.finance.utilisation * hourly

    def gbps_per_gpu(self, shape: Clos) -> float:
        return shape.rails * shape.planes * shape.leaf.gbps / self._system.gpus_per_node

    def efficiency(self, shape: Clos) -> float:
        """The routing efficiency.

        One switch has no paths to balance. Otherwise the worst routing of any tier sets it.
        """
        if shape.tiers == 1:
            return 1.0
        return self.routing_efficiency(
            shape.access, shape.switches, [link_type.gbps for link_type in shape.link_types.values()]
        )

    def routing_efficiency(self, access: Access, switches: Sequence[Switch], speeds: Sequence[int]) -> float:
        by_routing: float = min(
            getattr(self._performance, switch.routing)
            if access.is_full_featured and switch.routes_well(access.nic.id, switches, speeds)
            else min(self._performance.ecmp, getattr(self._performance, switch.routing))
            for switch in switches
        )
        return self._performance.efficiency.get(switches[0].technology, by_routing)

    def reduces(self, shape: Clos) -> bool:
        return shape.access.is_full_featured and all(switch.in_network_reduction for switch in shape.switches)

    def crossings(self, shape: Clos, largest_group: int = 0) -> tuple[Crossing, Crossing]:
        """A group or a pod that is still open is taken at its largest.

        A pod of one group keeps in no more than a leaf.
        """
        per_node, size = self._system.gpus_per_node, shape.nodes_per_group or largest_group or shape.nodes
        is_open = not shape.spines_per_pod
        pod = (
            shape.nodes - (shape.tiers == 3)
            if is_open or shape.tiers < 3
            else size * shape.groups_per_pod * (shape.groups_per_pod > 1)
        )
        return crossings(
            self._hardware.costs.scenario, self._system, shape.nodes * per_node, size * per_node, pod * per_node
        )

    def idle_share(
        self, shape: Clos, leaf_tapers: Vector | float, tapers: Vector | float, largest_group: int = 0
    ) -> Vector:
        """The share of time that GPUs are idle.

        ``tapers`` are the oversubscription ratios of the whole fabric, including the leaf's.
        """
        gbps = self.gbps_per_gpu(shape) * self.efficiency(shape)
        return self.idle_share_at(gbps, self.reduces(shape), self.crossings(shape, largest_group), leaf_tapers, tapers)

    def idle_share_at(
        self,
        gbps: float,
        reduces: bool,
        crossed: tuple[Crossing, Crossing],
        leaf_tapers: Vector | float,
        tapers: Vector | float,
    ) -> Vector:
        """The share of time that GPUs are idle at a bandwidth. ``gbps`` is a GPU's bandwidth times the efficiency."""
        workload, performance = self._workload, self._performance
        all_to_all, at_leaf = workload.all_to_all_share or 0.0, np.maximum(1.0, leaf_tapers)
        traffic = 1 - (workload.all_reduce_share or 0.0) * performance.reduction_saving * reduces
        traffic *= 1 + all_to_all * performance.rail_only_slowdown * self._hardware.rules.rail_only
        kinds = zip((all_to_all, 1 - all_to_all), crossed, strict=True)
        beyond = np.maximum(at_leaf, tapers) - at_leaf
        slowing = sum(share * (own.domain + own.leaf * (at_leaf - 1) + own.pod * beyond) for share, own in kinds)
        share = workload.communication_share or 0.0
        waiting = np.asarray(share * traffic * slowing * self._system.usual_gbps_per_gpu / gbps)
        idle: Vector = waiting / (1 - share + waiting)
        return idle

    def idle_costs(
        self, shape: Clos, leaf_tapers: Vector | float, tapers: Vector | float, largest_group: int = 0
    ) -> Vector:
        return self.idle_share(shape, leaf_tapers, tapers, largest_group) * self.gpu_time

    def idle_cost(self, shape: Clos) -> float:
        """The cost of idle GPU time in a whole design."""
        return float(self.idle_costs(shape, leaf_ratio(shape), taper(shape)))

    def hops_us(self, shape: Clos, is_sited: bool = True) -> list[float]:
        """The latencies going up: the longest cable of each stage, then the switch above it.

        NaN where a latency is unknown.
        """
        stated = self._hardware.spec.room.route
        routes = [route or IN_RACK_M for route in (stated.node_leaf, stated.leaf_spine, stated.spine_core)]
        if is_sited:
            siting = shape.sited(self._hall)
            routes[0] = max(float(pod.node_routes.max()) for pod, _ in siting.pods)
            routes[1] = max(float(pod.leaf_routes.max()) for pod, _ in siting.pods)
            if shape.core:
                routes[2] = siting.spine_routes(shape.core_racks(self._hall)).max()
        switches = shape.switches
        delays = [math.nan if switch.latency_ns is None else switch.latency_ns for switch in switches]
        delays += [self._hardware.least_latency_ns(switches[0].technology)] * (shape.tiers - len(switches))
        return [
            step / 1000 for route, delay in zip(routes, delays, strict=False) for step in (route * NS_PER_METRE, delay)
        ]

    def latency_us(self, shape: Clos, is_sited: bool = True) -> float:
        steps = self.hops_us(shape, is_sited)
        return 2 * sum(steps) - steps[-1]

    def after_spine_failure(self, shape: Clos, narrowing: float) -> float:
        """The bandwidth in Gb/s for each GPU of the pod that loses a spine chassis, whose chips may all be in one
        plane.
        """
        whole = self.gbps_per_gpu(shape)
        if shape.spine is None:
            return whole
        spines, share, lost = shape.spines_per_pod, 0.0, shape.spine.switch.chips
        for _ in range(shape.planes):
            left, lost = max(0, spines - lost), max(0, lost - spines)
            share += min(1.0, left / spines / narrowing) / shape.planes
        return whole * share

    def is_quick_enough(self, shape: Clos, is_sited: bool = True) -> bool:
        return self._limits.latency is None or self.latency_us(shape, is_sited) <= self._limits.latency + 1e-9

    def survives(self, shape: Clos, narrowing: float) -> bool:
        return self.after_spine_failure(shape, narrowing) >= self.least_after_failure - 1e-9

    def meets_limits(self, shape: Clos) -> bool:
        """Whether a whole design meets the limits in every phase."""
        return self.is_quick_enough(shape) and all(self.survives(phase, taper(phase)) for phase in shape.phases)
