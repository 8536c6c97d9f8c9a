"""A solution's design, racks and cabling, in the form that a plan stores."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from planner.families.clos.delivery import taper
from planner.families.clos.runs import manager_seat, run_tables
from planner.families.clos.shape import Border, Shape
from planner.families.space import DesignSpace
from planner.hall.square import FIRST_MANAGER, Floor, Hall, Pod
from planner.hardware.offered import Hop
from planner.inputs.catalog.parts import Switch
from planner.inputs.scenario.fabrics import BACK_END
from planner.optimise.milp.variables import Build
from planner.results.design import Delivered, Design, Kit, Layout, Rack, SiteLinks, Stretch, Tier


def describe(shape: Shape, space: DesignSpace) -> Design:
    planes, system, access = shape.planes, space.hardware.system, shape.access
    technology = shape.leaf.switch.technology
    tiers = {
        "leaf": (shape.leaves, shape.nodes_per_group * shape.rails_per_leaf, shape.leaf_uplinks, shape.spine),
        "spine": (shape.spines, shape.spine_downlinks, shape.spine_uplinks, shape.core),
        "core": (shape.cores, shape.pods * shape.spines_per_set * shape.links_per_core, 0, None),
    }

    def tier(name: str, hop: Hop) -> Tier:
        count, downlinks, uplinks, above = tiers[name]
        return Tier(
            model=hop.switch.id,
            name=hop.switch.name,
            count=count * planes,
            chassis=shape.chassis[name],
            radix=hop.radix,
            port_gbps=hop.gbps,
            optics=hop.switch.optics,
            downlinks=downlinks,
            uplinks=uplinks,
            uplink_gbps=above.gbps if above else None,
            links_per_down_cage=hop.upper.links,
            links_per_up_cage=above.lower.links if above else None,
        )

    spec = space.spec
    return Design(
        name=space.name,
        network=spec.network,
        site=spec.site,
        technology=technology,
        technology_name=space.catalog.technologies[technology].name,
        system=system.id,
        gpus=shape.nodes * system.gpus_per_node,
        nodes=shape.nodes,
        nic=access.nic.id,
        nic_ports=planes // spec.planes_per_port,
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
        switches={name: tier(name, hop) for name, hop in shape.hops.items()},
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
        delivered=_delivered(shape, space) if spec.network == BACK_END else None,
        site_links=_site_links(shape.border) if shape.border else None,
    )


def _delivered(shape: Shape, space: DesignSpace) -> Delivered:
    delivery, narrowing, hall = space.delivery, taper(shape), space.floor.hall(shape)
    gbps, latency = delivery.gbps_per_gpu(shape) / max(1.0, narrowing), delivery.latency_us(shape, hall)
    has_workload = space.scenario.workload.kind is not None
    return Delivered(
        latency_us=None if math.isnan(latency) else round(latency, 6),
        latency_up_us=None if math.isnan(latency) else round(sum(delivery.hops_us(shape, hall)), 6),
        bisection_gbps=shape.nodes * space.hardware.system.gpus_per_node * gbps / 2,
        taper=max(1.0, narrowing),
        efficiency=delivery.efficiency(shape),
        effective_gbps_per_gpu=gbps * delivery.efficiency(shape),
        gbps_per_gpu_after_spine_failure=delivery.after_spine_failure(shape, narrowing),
        in_network_reduction=delivery.reduces(shape),
        idle_share=float(delivery.idle_share(shape, np.array(narrowing))) if has_workload else None,
        idle_cost=round(delivery.idle_cost(shape, narrowing), 2) if has_workload else None,
    )


def _site_links(border: Border) -> SiteLinks:
    return SiteLinks(
        gbps=border.cage.gbps,
        links_per_cage=border.cage.links,
        cages=border.cages,
        module=border.medium.upper_module,
        cable=border.cable,
        links_per_cable=border.medium.links_per_cable,
        leased=border.leased,
    )


def lay_out(build: Build, space: DesignSpace) -> Layout:
    shape = build.candidate.shape
    kits: dict[Kit, int] = {}
    stretches: list[Stretch] = []
    for index, table in enumerate(run_tables(shape, space.floor)):
        keys = space.builder.class_keys(table)
        kit_of_run = np.zeros(len(keys), dtype=np.int64)
        for run_class, taken in zip(build.candidate.classes, build.runs, strict=True):
            if run_class.table != index:
                continue
            numbers = []
            for option, count in taken.items():
                medium, cable, guest_module, _ = run_class.menu.options[option]
                kit = Kit(
                    stage=table.stage,
                    medium=medium.kind,
                    cable=cable,
                    links_per_cable=medium.links_per_cable,
                    lower_module=medium.lower_module,
                    upper_module=medium.upper_module,
                    manager_module=guest_module,
                )
                numbers += [kits.setdefault(kit, len(kits))] * count if count else []
            kit_of_run[keys == run_class.key] = numbers
        starts = np.flatnonzero(np.diff(kit_of_run, prepend=-1))
        columns = kit_of_run[starts], table.first_unit[starts], np.add.reduceat(table.units, starts)
        stretches += map(Stretch._make, np.stack(columns, axis=1).tolist())
    # The manager's seat is chosen for the full fabric, and an earlier phase's floor is not its own.
    final = {"manager_seat": manager_seat(shape), "delivered": None}
    earlier = tuple(describe(phase, space).model_copy(update=final) for phase in shape.phases[:-1])
    racks = tuple(_racks(shape, space.floor))
    return Layout.model_construct(kits=tuple(kits), stretches=tuple(stretches), racks=racks, earlier=earlier)


class _Item(NamedTuple):
    row: int
    slot: int
    kind: str
    number: int


def _racks(shape: Shape, floor: Floor) -> Iterator[Rack]:
    hall = floor.hall(shape)
    core_racks = floor.racks_for(shape.core.switch, shape.chassis["core"]) if shape.core else 0
    pods = {pod: _merged(_pod_items(shape, floor, pod)) for pod in (hall.full_pod, hall.last_pod)}
    slots, rows = (origins.tolist() for origins in hall.pod_origins(core_racks))
    for index, (slot, row) in enumerate(zip(slots, rows, strict=True)):
        for rack in pods[hall.last_pod if index == shape.pods - 1 else hall.full_pod]:
            yield Rack(rack.row + row, rack.slot + slot, *rack[2:])
    yield from _core_racks(shape, hall, core_racks)
    if manager := shape.access.manager:
        pod, place = (0, FIRST_MANAGER) if shape.early_nodes else (-1, hall.last_pod.manager)
        yield Rack(rows[pod] + place.first_row, slots[pod] + place.first, managers=manager.per_plane * shape.planes)


def _merged(items: Iterator[_Item]) -> list[Rack]:
    contents: dict[tuple[int, int], Counter[str]] = {}
    for row, slot, kind, number in items:
        contents.setdefault((row, slot), Counter())[kind] += number
    return [Rack(*place, **held) for place, held in contents.items()]


def _shelved(switches: int, switch: Switch, floor: Floor, in_first_rack: int | None = None) -> Iterator[int]:
    """How many switches go into each rack of a block."""
    room = floor.room_for(switch) if in_first_rack is None else in_first_rack
    while switches > 0:
        yield min(switches, room * switch.chips)
        switches, room = switches - room * switch.chips, floor.room_for(switch)


def _pod_items(shape: Shape, floor: Floor, pod: Pod) -> Iterator[_Item]:
    leaf, per_group = shape.leaf.switch, shape.leaves_per_group * shape.planes
    for row, slot in zip(pod.nodes.first_row.tolist(), pod.nodes.first.tolist(), strict=True):
        yield _Item(row, slot, "nodes", 1)
    beside = shape.placement == "beside-spines"
    blocks = list(zip(pod.leaves.first_row.tolist(), pod.leaves.first.tolist(), strict=True))
    for row, first in blocks[:1] if beside else blocks:
        for offset, leaves in enumerate(_shelved(per_group * (pod.groups if beside else 1), leaf, floor)):
            yield _Item(row, first + offset, "leaves", leaves)
    if shape.spine:
        spine, first, room = shape.spine.switch, pod.spines.first, None
        if beside:
            chassis = shape.leaf_chassis(pod.groups)
            first, room = first + floor.racks_for(leaf, chassis) - 1, floor.room_beside(leaf, chassis, spine)
        for offset, spines in enumerate(_shelved(shape.spines_per_pod * shape.planes, spine, floor, room)):
            yield _Item(pod.spines.first_row, first + offset, "spines", spines)


def _core_racks(shape: Shape, hall: Hall, racks: int) -> Iterator[Rack]:
    if shape.core:
        block = hall.cores(racks)
        for index, cores in enumerate(_shelved(shape.cores * shape.planes, shape.core.switch, hall.floor)):
            row, slot = divmod(index, block.last - block.first + 1)
            yield Rack(block.first_row + row, block.first + slot, cores=cores)
