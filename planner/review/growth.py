"""The findings that a fabric, once built, cannot be extended, or only with an outage."""

from collections.abc import Iterator

from planner.counting import ceil_div
from planner.inputs.catalog.tables import Catalog
from planner.inputs.scenario.link_by_link import MAX_LINK_BY_LINK_GPUS
from planner.inputs.scenario.schema import Fabric
from planner.results.design import Design
from planner.results.network import cage_step
from planner.review.subject import Subject, finds


def is_full_switch(design: Design, catalog: Catalog, rules: Fabric) -> bool:
    """Whether each plane is one switch, with ports neither for one more node nor for uplinks."""
    # A joined pair can give up the links between its switches.
    if design.tiers != 1 or design.leaf_leaf_links:
        return False
    leaf = design.switches["leaf"]
    free_cages = leaf.cages - ceil_div(leaf.downlinks, leaf.links_per_down_cage)
    if design.manager and design.manager_seat == "free-cage":
        free_cages -= catalog.managers[design.manager].per_plane
    free_ports = free_cages * leaf.links_per_down_cage
    free_lanes = -leaf.downlinks % leaf.links_per_down_cage
    for_more_nodes = design.rails_per_leaf * catalog.systems[design.system].nodes_per_unit
    return free_ports + free_lanes < for_more_nodes and free_ports < rules.min_spines


def _has_uplink_cages(design: Design, catalog: Catalog) -> bool:
    return bool(catalog.switches[design.switches["leaf"].model].uplink_cages)


def _obstacle(plan: Subject) -> str:
    design, layout = plan.designs[0], plan.views[0].layout
    if design.gpus >= MAX_LINK_BY_LINK_GPUS:
        return f"an extended fabric has at most {MAX_LINK_BY_LINK_GPUS:,} GPUs"
    leaf = design.switches["leaf"]
    if layout.has_plant and cage_step(plan.catalog.switches[leaf.model], leaf) > 1:
        return "its leaves keep every other cage empty, and an extension adds no shuffle to such a leaf"
    if _has_uplink_cages(design, plan.catalog):
        return "its leaves have fabric ports of their own, and an extension adds no such leaf"
    return ""


def _may_grow_later(plan: Subject) -> bool:
    """A purchase in phases has its growth planned already."""
    return bool(plan.views and plan.designs[0].tiers) and not (plan.scenario.cluster.phases or plan.scenario.sites)


def _advice(plan: Subject, is_back_end: bool) -> str:
    remedies = ["plan that now (cluster.phases)"] if plan.designs[0].has_alike_nodes else []
    if is_back_end:
        rivals = (alternative for alternative in plan.rivals if alternative.kind == "growth" and alternative.design)
        remedies += (f"see the alternative '{alternative.label}'" for alternative in rivals)
    return f" If the cluster may grow, {' or '.join(remedies)}." if remedies else ""


@finds("cannot-grow", "warning")
def _cannot_grow(plan: Subject) -> Iterator[str]:
    if _may_grow_later(plan) and (obstacle := _obstacle(plan)):
        yield f"No extension of this fabric can be planned: {obstacle}.{_advice(plan, is_back_end=True)}"


@finds("grows-with-outage", "warning")
def _grows_with_outage(plan: Subject) -> Iterator[str]:
    for view in plan.views if _may_grow_later(plan) else ():
        design = view.design
        # Cages that serve only uplinks stay free on a single switch.
        if is_full_switch(design, plan.catalog, view.spec.rules) and not _has_uplink_cages(design, plan.catalog):
            yield (
                f"The {view.spec.name.lower()} network can grow only with an outage: no switch has the ports for "
                "another node or for uplinks, so an extension moves some hosts to new leaves."
                + _advice(plan, design.is_back_end)
            )
