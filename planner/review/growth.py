"""The findings that a fabric, once built, cannot be extended, or only with an outage."""

from collections.abc import Iterator

from planner import phrases
from planner.counting import ceil_div
from planner.hardware.uplink_room import has_room_for_uplinks
from planner.inputs.catalog.tables import Catalog
from planner.inputs.scenario.schema import Fabric
from planner.results.design import Design
from planner.review.subject import Subject, finds


def _free_cages(design: Design, catalog: Catalog) -> int:
    leaf = design.switches["leaf"]
    free_cages = leaf.cages - ceil_div(leaf.downlinks, leaf.links_per_down_cage)
    if design.manager and design.manager_seat == "free-cage":
        free_cages -= catalog.managers[design.manager].per_plane
    return free_cages


def is_too_full_for_uplinks(design: Design, catalog: Catalog, rules: Fabric) -> bool:
    """Whether each plane is one switch, which can become a leaf only if some of its hosts leave it."""
    # A joined pair can give up the links between its switches.
    if design.tiers != 1 or design.leaf_leaf_links:
        return False
    leaf = design.switches["leaf"]
    free_cages = _free_cages(design, catalog)
    return not has_room_for_uplinks(catalog.switches[leaf.model], free_cages, leaf.downlinks, leaf.port_gbps, rules)


def is_at_its_largest(design: Design, catalog: Catalog) -> bool:
    """Whether the leaves and the spines are full, and no switch could form a tier above, as in a scheduled fabric."""
    if design.tiers != 2 or design.leaves < design.planes * design.switches["spine"].radix:
        return False
    if any(switch.technology == design.technology and "core" in switch.roles for switch in catalog.switches.values()):
        return False
    leaf = design.switches["leaf"]
    for_one_more = design.rails * design.planes * catalog.systems[design.system].nodes_per_unit
    return design.node_leaf_links + for_one_more > design.leaves * leaf.radix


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
    if _may_grow_later(plan) and is_at_its_largest(plan.designs[0], plan.catalog):
        yield (
            "No extension of this fabric can be planned: its leaves and spines are full, and the catalog has no core "
            f"switch for {plan.designs[0].technology_name}.{_advice(plan, is_back_end=True)}"
        )


@finds("grows-with-outage", "warning")
def _grows_with_outage(plan: Subject) -> Iterator[str]:
    for view in plan.views if _may_grow_later(plan) else ():
        design = view.design
        if is_too_full_for_uplinks(design, plan.catalog, view.spec.rules):
            leaf = design.switches["leaf"]
            free_ports = _free_cages(design, plan.catalog) * leaf.links_per_down_cage
            free_ports += -leaf.downlinks % leaf.links_per_down_cage
            beyond = f" beyond its switch's {phrases.count(free_ports, 'free port')}" if free_ports > 0 else ""
            yield (
                f"The {view.spec.name.lower()} network can grow{beyond} only with an outage: the switch lacks the ports "
                f"for uplinks at {view.spec.rules.max_oversubscription:g}:1, so an extension moves some hosts to new "
                "leaves." + _advice(plan, design.is_back_end)
            )
