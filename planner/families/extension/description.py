"""A whole design in the counts that a plan states."""

from collections import Counter
from collections.abc import Iterator, Sequence

from planner import phrases
from planner.counting import ceil_div
from planner.families.extension.additions import Addition
from planner.families.extension.frame import Frame
from planner.families.extension.groups import placement_of
from planner.families.extension.patching import Patching
from planner.families.extension.shape import Grown
from planner.inputs.scenario.fabrics import FabricSpec
from planner.results.design import Design, Tier
from planner.results.link_inventory import BlockDesign, Census, Extension, Link, Stage

_STAGES: tuple[Stage, ...] = "node_leaf", "leaf_spine", "spine_core"


def describe(frame: Frame, patching: Patching, spec: FabricSpec) -> Design:
    shape, managed, links = frame.shape, frame.managed, [*frame.kept, *patching.put_in]
    blocks, first = tuple(_block(addition, shape) for addition in shape.additions), shape.additions[0].access
    tiers, technology = _tiers(frame, links), shape.leaves[0].switch.technology
    counts = Counter(link.stage for link in links)
    counts["node_leaf"] += sum(len(each.nodes) * each.group.shape.rails * shape.planes for each in frame.groups)
    nodes = Counter({number: group.nodes for number, group in enumerate(shape.ground.standing.groups)})
    nodes.update(frame.devices[node].group for node in frame.new("node"))
    widths = Counter(leaf.group for leaf in shape.leaves if leaf.plane == 0)
    switches = Counter(each.role for each in frame.devices)
    return Design(
        name=spec.name,
        network=spec.network,
        site=spec.site,
        technology=technology,
        technology_name=shape.ground.catalog.technologies[technology].name,
        system=blocks[0].system,
        gpus=sum(block.gpus for block in blocks),
        nodes=sum(block.nodes for block in blocks),
        nic=first.nic.id,
        nic_ports=first.nic_ports,
        rails=max(each.access.rails for each in shape.additions),
        gbps_per_gpu=min(block.gbps_per_gpu for block in blocks),
        tiers=shape.tiers,
        planes=shape.planes,
        leaves=switches["leaf"],
        spines=switches["spine"],
        cores=switches["core"],
        node_leaf_links=counts["node_leaf"],
        leaf_spine_links=counts["leaf_spine"],
        spine_core_links=counts["spine_core"],
        leaf_leaf_links=counts["leaf_leaf"],
        switches=tiers,
        groups=len(widths),
        nodes_per_group=max(nodes.values()),
        rails_per_leaf=max(1, first.rails // widths[0]),
        leaf_placement=placement_of(spec.rules),
        links_per_node_cage=first.link_type.lower.links,
        pods=max(1, len(shape.pods) // shape.planes),
        groups_per_pod=max((len({shape.leaves[each].group for each in pod.leaves}) for pod in shape.pods), default=1),
        spines_per_pod=max((pod.spines for pod in shape.pods), default=0),
        links_per_leaf_and_spine=min((min(shape.uplinks(pod)) // pod.spines for pod in shape.pods), default=0),
        spines_per_set=0,
        cores_per_set=0,
        links_per_spine_and_core=0,
        manager=managed.manager.id if managed.manager and managed.seat else None,
        manager_seat=managed.seat,
        manager_group=frame.devices[frame.manager_leaves[0]].group if frame.managers else 0,
        site_links=shape.join.links,
        nics_per_node=first.nics,
        manager_kind=managed.manager.kind if managed.manager else None,
        manager_software=managed.manager.id if managed.manager and not managed.seat else None,
        support=spec.rules.support,
        blocks=blocks,
        extension=_extension(frame, patching.put_in, spec) if shape.ground.standing.devices else None,
    )


def _block(addition: Addition, shape: Grown) -> BlockDesign:
    access, hardware = addition.access, addition.block.hardware
    system, nodes = hardware.system, hardware.spec.nodes
    old_leaves = addition.old_leaves
    if not (old_leaves or addition.leaves):
        # All its nodes are on the switches that the blocks share.
        old_leaves = [leaf for leaf in shape.leaves if leaf.group == 0]
    leaves = [*old_leaves, *addition.leaves]
    return BlockDesign(
        system=system.id,
        gpus=nodes * system.gpus_per_node,
        nodes=nodes,
        standing_nodes=nodes - addition.block.new_nodes,
        filled_nodes=0 if addition.shared_leaves else sum(addition.filled.values()),
        nic=access.nic.id,
        nic_ports=access.nic_ports,
        nics_per_node=access.nics,
        gbps_per_gpu=access.rails * access.planes * access.link_type.gbps / system.gpus_per_node,
        leaf=leaves[-1].switch.id,
        groups=len({leaf.group for leaf in old_leaves}) + len(addition.groups),
        leaves=len(leaves),
    )


def _tiers(frame: Frame, links: Sequence[Link]) -> dict[str, Tier]:
    """Describes each tier. The ports are those of each tier's fullest switch."""
    shape, catalog = frame.shape, frame.shape.ground.catalog
    tiers: dict[str, Tier] = {}
    modes = shape.ground.standing.modes
    down, up, speeds = Counter[int](), Counter[int](), dict[int, int]()
    for link in (link for link in links if link.stage in _STAGES):
        down[link.b_device] += 1
        up[link.a_device] += 1
        speeds[link.b_device] = link.gbps
    for link in (link for link in links if link.stage == "leaf_leaf"):
        up.update((link.a_device, link.b_device))
    for placed, leaf in ((each, leaf) for each in frame.groups for leaf in each.leaves):
        down[leaf], speeds[leaf] = len(placed.nodes) * placed.group.shape.rails_per_leaf, placed.group.shape.leaf.gbps
    new = {
        "leaf": sum(each.lots["leaf"].total() for each in shape.additions),
        "spine": sum(shape.spine_chassis.values()),
        "core": ceil_div(len(frame.new("core")), shape.core.chips if shape.core else 1),
    }
    for role, uplink_gbps in list(zip(new, (shape.uplink_gbps, shape.core_gbps, None), strict=True))[: shape.tiers]:
        own = [number for number, each in enumerate(frame.devices) if each.role == role]
        fullest = max(own, key=lambda switch: down[switch] * speeds.get(switch, 0))
        switch, gbps = catalog.switches[frame.devices[fullest].model], speeds[fullest]
        stage = _STAGES[len(tiers)]
        per_cage = modes.links(switch, gbps, stage)
        cages = frame.devices[fullest].fitted_cages or switch.cages // switch.chips
        tiers[role] = Tier(
            model=switch.id,
            name=" + ".join(dict.fromkeys(catalog.switches[frame.devices[each].model].name for each in own)),
            count=len(own),
            chassis=new[role] + shape.ground.standing.boxes(catalog)[role].total(),
            radix=cages // modes.step(switch, gbps, stage) * per_cage,
            port_gbps=gbps,
            optics=switch.optics,
            downlinks=down[fullest],
            uplinks=up[fullest],
            uplink_gbps=uplink_gbps,
            links_per_down_cage=per_cage,
            links_per_up_cage=modes.links(switch, uplink_gbps, "leaf_spine") if uplink_gbps else None,
        )
    return tiers


def _extension(frame: Frame, put_in: Sequence[Link], spec: FabricSpec) -> Extension:
    standing, gone = frame.shape.ground.standing, {link.a[:3]: link for link in frame.taken_out}
    switches, links = Counter(each.role for each in standing.devices), standing.links_by_stage.copy()
    links["node_leaf"] += len(standing.displaced)
    before = Census(
        gpus=sum(nodes * spec.blocks[block].host.gpus_per_node for block, nodes in standing.nodes.items()),
        nodes=standing.nodes.total(),
        leaves=switches["leaf"],
        spines=switches["spine"],
        cores=switches["core"],
        node_leaf_links=links["node_leaf"],
        leaf_spine_links=links["leaf_spine"],
        spine_core_links=links["spine_core"],
    )
    same_port = sum(link.b[:3] == old.b[:3] for link in put_in if (old := gone.get(link.a[:3])))
    of_new_groups = sum(len(each.nodes) * each.group.shape.rails * frame.shape.planes for each in frame.groups)
    return Extension(
        before=before,
        links_moved=len(gone) - same_port,
        links_recabled=len(gone) - sum(bool(link.label) for link in put_in),
        links_added=len(put_in) + of_new_groups - len(gone),
        assumptions=standing.assumptions,
        flaws=(*standing.flaws, *_flaws(frame.shape)),
    )


def _flaws(shape: Grown) -> Iterator[str]:
    standing, _, rules = shape.ground
    uplinks = {index: count for pod in shape.pods for index, count in zip(pod.leaves, shape.uplinks(pod), strict=True)}
    tapered = [
        standing.devices[leaf.device].name
        for index, leaf in enumerate(shape.leaves)
        if leaf.device is not None
        and shape.pods
        and shape.uplink_gbps
        and standing.downlinks[leaf.device] * standing.groups[leaf.group].gbps
        > uplinks[index] * shape.uplink_gbps * rules.max_oversubscription + 1e-6
    ]
    if tapered:
        yield (
            f"Existing leaves have no ports for the uplinks that {rules.max_oversubscription:g}:1 needs "
            f"(fabric.max_oversubscription), and keep their oversubscription: {phrases.first_few(tapered, 3)}."
        )
