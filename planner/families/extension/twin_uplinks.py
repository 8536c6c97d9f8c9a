"""Uplinks that are so slow that every cable carries two, as 200G ones between 800G cages are.

The two always join the same switches and move together, so the search takes them for one link of twice the speed.
The plan then lists both.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from planner.families.extension.standing import ExistingFabric
from planner.results.design import Design, Layout
from planner.results.link_inventory import Link


def as_pairs(standing: ExistingFabric) -> ExistingFabric | None:
    """The existing fabric with one link for every two uplinks, or ``None`` if those do not all come in pairs."""
    pairs = defaultdict[Link, list[Link]](list)
    for link in standing.links:
        if link.stage == "leaf_spine":
            pairs[link._replace(gbps=2 * link.gbps, a_lane=link.a_lane // 2, b_lane=link.b_lane // 2)].append(link)
    if standing.tiers != 2 or any(sorted(twins) != list(_as_twins([pair])) for pair, twins in pairs.items()):
        return None
    return replace(standing, links=[*(link for link in standing.links if link.stage != "leaf_spine"), *pairs])


def _as_twins(links: Iterable[Link]) -> Iterator[Link]:
    for link in links:
        if link.stage != "leaf_spine":
            yield link
            continue
        for twin in (0, 1):
            yield link._replace(gbps=link.gbps // 2, a_lane=2 * link.a_lane + twin, b_lane=2 * link.b_lane + twin)


def layout_with_twins(layout: Layout) -> Layout:
    link_inventory = layout.registry
    assert link_inventory
    links = {key: tuple(_as_twins(getattr(link_inventory, key))) for key in ("kept", "taken_out", "put_in")}
    return layout.model_copy(update={"registry": link_inventory.model_copy(update=links)})


def design_with_twins(design: Design) -> Design:
    leaf, spine, extension = design.switches["leaf"], design.switches["spine"], design.extension
    assert extension and leaf.links_per_up_cage
    gbps = spine.port_gbps // 2
    of_leaf = {"uplinks": 2 * leaf.uplinks, "uplink_gbps": gbps, "links_per_up_cage": 2 * leaf.links_per_up_cage}
    of_spine = {key: 2 * getattr(spine, key) for key in ("radix", "downlinks", "links_per_down_cage")}
    before = extension.before
    work = {
        "before": before.model_copy(update={"leaf_spine_links": 2 * before.leaf_spine_links}),
        "links_moved": 2 * extension.links_moved,
        "links_recabled": 2 * extension.links_recabled,
        "links_added": extension.links_added + design.leaf_spine_links - before.leaf_spine_links,
    }
    switches = {
        "leaf": leaf.model_copy(update=of_leaf),
        "spine": spine.model_copy(update=of_spine | {"port_gbps": gbps}),
    }
    return design.model_copy(
        update={
            "leaf_spine_links": 2 * design.leaf_spine_links,
            "links_per_leaf_and_spine": 2 * design.links_per_leaf_and_spine,
            "switches": switches,
            "extension": extension.model_copy(update=work),
        }
    )
