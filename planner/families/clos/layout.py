"""A Clos, in the form that a plan stores."""

import math

from planner.families.clos.delivery import Delivery, leaf_ratio, taper
from planner.families.clos.manager import manager_seat
from planner.families.clos.shape import Clos
from planner.hardware.links import LinkType
from planner.hardware.offered import Hardware
from planner.results.design import Delivered, Design, Tier


def describe(shape: Clos, hardware: Hardware, delivery: Delivery) -> Design:
    spec, planes, system, access = hardware.spec, shape.planes, hardware.system, shape.access
    technology, manager = shape.leaf.switch.technology, access.manager or access.software
    tiers = {
        "leaf": (shape.leaves, shape.nodes_per_group * shape.rails_per_leaf, shape.leaf_uplinks, shape.spine),
        "spine": (shape.spines, shape.spine_downlinks, shape.spine_uplinks, shape.core),
        "core": (shape.cores, shape.pods * shape.spines_per_set * shape.links_per_core, 0, None),
    }

    def tier(name: str, link_type: LinkType) -> Tier:
        count, downlinks, uplinks, above = tiers[name]
        return Tier(
            model=link_type.switch.id,
            name=link_type.switch.name,
            count=count * planes,
            chassis=shape.chassis[name],
            radix=link_type.radix,
            port_gbps=link_type.gbps,
            optics=link_type.switch.optics,
            downlinks=downlinks,
            uplinks=uplinks,
            uplink_gbps=above.gbps if above else None,
            links_per_down_cage=link_type.upper.links,
            links_per_up_cage=above.lower.links if above else None,
        )

    return Design(
        name=spec.name,
        network=spec.network,
        site=spec.site,
        technology=technology,
        technology_name=hardware.catalog.technologies[technology].name,
        system=system.id,
        gpus=shape.nodes * system.gpus_per_node,
        nodes=shape.nodes,
        nic=access.nic.id,
        nic_ports=access.nic_ports,
        rails=shape.rails,
        gbps_per_gpu=shape.rails * planes * shape.leaf.gbps / system.gpus_per_node,
        tiers=shape.tiers,
        planes=planes,
        leaves=shape.leaves * planes,
        spines=shape.spines * planes,
        cores=shape.cores * planes,
        node_leaf_links=shape.nodes * shape.rails * planes,
        leaf_spine_links=shape.leaves * shape.leaf_uplinks * planes,
        spine_core_links=shape.spines * shape.spine_uplinks * planes,
        switches={name: tier(name, link_type) for name, link_type in shape.link_types.items()},
        groups=shape.groups,
        nodes_per_group=shape.nodes_per_group,
        rails_per_leaf=shape.rails_per_leaf,
        leaf_placement=shape.placement,
        links_per_node_cage=shape.leaf.lower.links,
        pods=shape.pods,
        groups_per_pod=shape.groups_per_pod,
        spines_per_pod=shape.spines_per_pod,
        links_per_leaf_and_spine=shape.links_per_spine,
        spines_per_set=shape.spines_per_set if shape.core else 0,
        cores_per_set=shape.cores_per_set,
        links_per_spine_and_core=shape.links_per_core,
        manager=access.manager.id if access.manager else None,
        manager_seat=manager_seat(shape),
        manager_group=shape.manager_group,
        delivered=_delivered(shape, hardware, delivery) if spec.is_back_end else None,
        site_links=shape.border.links if shape.border else None,
        nics_per_node=access.nics,
        manager_kind=manager.kind if manager else None,
        manager_software=access.software.id if access.software else None,
        support=spec.rules.support,
        reference=access.reference.id if access.reference else None,
        redundant=shape.is_redundant,
    )


def _delivered(shape: Clos, hardware: Hardware, delivery: Delivery) -> Delivered:
    narrowing = taper(shape)
    gbps, latency = delivery.gbps_per_gpu(shape) / max(1.0, narrowing), delivery.latency_us(shape)
    all_to_all, other = delivery.crossings(shape)
    has_workload = hardware.costs.scenario.workload.kind is not None
    return Delivered(
        latency_us=None if math.isnan(latency) else round(latency, 6),
        latency_up_us=None if math.isnan(latency) else round(sum(delivery.hops_us(shape)), 6),
        bisection_gbps=shape.nodes * hardware.system.gpus_per_node * gbps / 2,
        taper=max(1.0, narrowing),
        efficiency=delivery.efficiency(shape),
        effective_gbps_per_gpu=gbps * delivery.efficiency(shape),
        gbps_per_gpu_after_spine_failure=delivery.after_spine_failure(shape, narrowing),
        in_network_reduction=delivery.reduces(shape),
        idle_share=float(delivery.idle_share(shape, leaf_ratio(shape), narrowing)) if has_workload else None,
        idle_cost=round(delivery.idle_cost(shape), 2) if has_workload else None,
        leaf_taper=max(1.0, leaf_ratio(shape)),
        all_to_all=all_to_all,
        other_traffic=other,
    )
