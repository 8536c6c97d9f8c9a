"""A fabric's new links by kind, read straight from either stored form. That is much quicker than wiring it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from planner.results.design import BuiltFabric, Design, Layout
from planner.results.link_inventory import Stage, speeds_in_use

_ENDS: dict[Stage, tuple[str, str]] = {
    "node_leaf": ("node", "leaf"),
    "leaf_leaf": ("leaf", "leaf"),
    "leaf_spine": ("leaf", "spine"),
    "spine_core": ("spine", "core"),
}


class LinkKind(NamedTuple):
    """Links that are made alike. ``lower`` is the id of a switch or, below a leaf, of a system."""

    lower: str
    upper: str
    lower_role: str
    upper_role: str
    gbps: int
    cable: str
    lower_module: str | None
    upper_module: str | None
    # Set where a trunk, a shuffle or a span to another site allows no other kind of fibre.
    keeps_its_fibre: bool = False


def link_kinds(fabric: BuiltFabric) -> Counter[LinkKind]:
    """The links of each kind, without those of a fabric manager. A link that leaves the fabric counts as a half."""
    design = fabric.design
    kinds = Counter[LinkKind]()
    if registry := fabric.layout.registry:
        for link in registry.put_in:
            if link.stage in _ENDS:
                models = registry.devices[link.a_device].model, registry.devices[link.b_device].model
                modules = link.a_module or None, link.b_module or None
                roles = _ENDS[link.stage]
                kinds[LinkKind(*models, *roles, link.gbps, link.cable, *modules)] += 1
    else:
        for kind, links in _kinds_of_assemblies(design, fabric.layout):
            kinds[kind] += links
    if border := design.site_links:
        role, top = list(design.switches.items())[-1]
        kind = LinkKind(top.model, top.model, role, role, border.gbps, border.cable, border.module, border.module, True)
        existing = sum(not end.is_new for end in registry.site_ends) if registry else 0
        kinds[kind] += -((existing - sum(border.cages) * border.links_per_cage * design.planes) // 2)
    return +kinds


def _kinds_of_assemblies(design: Design, layout: Layout) -> Iterator[tuple[LinkKind, int]]:
    models = {"node": design.system} | {role: tier.model for role, tier in design.switches.items()}
    with_plant = {plant.stage for plant in layout.plant}
    # A stretch counts nodes, groups or pods.
    links_per_unit = {
        "node_leaf": design.node_leaf_links // design.nodes,
        "leaf_leaf": design.leaf_leaf_links,
        "leaf_spine": design.leaf_spine_links // design.groups,
        "spine_core": design.spine_core_links // max(1, design.pods),
    }
    units = Counter[int]()
    for stretch in layout.stretches:
        units[stretch.kit] += stretch.units
    for number, count in units.items():
        kit = layout.kits[number]
        if kit.stage in _ENDS:
            lower, upper = _ENDS[kit.stage]
            gbps = design.switches[upper].port_gbps
            if kit.stage == "leaf_leaf":
                gbps = design.switches[upper].uplink_gbps or gbps
            parts = kit.cable, kit.lower_module, kit.upper_module
            kind = LinkKind(models[lower], models[upper], lower, upper, gbps, *parts, kit.stage in with_plant)
            yield kind, count * links_per_unit[kit.stage]


def new_port_speeds(designs: Iterable[Design], layouts: Iterable[Layout]) -> set[tuple[str, int]]:
    """Each model with each speed that new links run it at, and no existing link does. Alternatives have no layouts."""
    needed = set[tuple[str, int]]()
    for design in designs:
        # The tiers of an extension do not tell new links from existing ones, so only its link inventory is read.
        if not design.before.leaves:
            needed.update(_speeds_of_tiers(design))
    for layout in layouts:
        if registry := layout.registry:
            existing = speeds_in_use(registry.devices, (*registry.kept, *registry.taken_out))
            needed |= speeds_in_use(registry.devices, registry.put_in) - existing
    return needed


def _speeds_of_tiers(design: Design) -> Iterator[tuple[str, int]]:
    tiers = list(design.switches.values())
    for tier in tiers:
        yield tier.model, tier.port_gbps
        if tier.uplink_gbps:
            yield tier.model, tier.uplink_gbps
    if design.site_links:
        yield tiers[-1].model, design.site_links.gbps
