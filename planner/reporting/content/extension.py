"""What the reports say of an extension: before and after, and the work. Also the blocks of a fabric that has several."""

from collections.abc import Iterator

from planner import phrases
from planner.reporting.content.blocks import Column, Entry, Facts, Listing
from planner.results.design import Design
from planner.results.network import is_new
from planner.results.plan import Plan, back_ends_of, designs_of
from planner.wiring.moves import moves_in
from planner.wiring.networks import site_link_table

_COUNTS = {
    "gpus": "GPUs",
    "nodes": "Nodes",
    "leaves": "Leaves",
    "spines": "Spines",
    "cores": "Cores",
    "node_leaf_links": "Node to leaf links",
    "leaf_spine_links": "Leaf to spine links",
    "spine_core_links": "Spine to core links",
}
_ROLES = {"leaves": "leaf", "spines": "spine", "cores": "core"}


def _before_and_after(plan: Plan, design: Design) -> dict[str, tuple[int, int]]:
    """Switches are counted as they are bought, where the design's own counts are of chips."""
    counts = {key: (getattr(design.before, key), getattr(design, key)) for key in _COUNTS}
    switches = [use for use in plan.usage if use.fabric == design.name and use.id in plan.parts.switches]
    for key, role in _ROLES.items():
        counts[key] = sum(use.standing for use in switches if use.tier == role), design.chassis(role)
    return counts


def listings(plan: Plan) -> list[Listing]:
    back_ends, found = back_ends_of(plan), []
    for design in back_ends:
        at_site = f": {design.site}" if design.site else ""
        if any(each.before.nodes for each in back_ends):
            counts = ((_COUNTS[key], *pair) for key, pair in _before_and_after(plan, design).items())
            rows: list[list[Entry]] = [
                [label, before, after, after - before] for label, before, after in counts if after
            ]
            columns = [Column(""), *(Column(each, "count") for each in ("Before", "After", "Added"))]
            found.append(Listing(f"Before and after{at_site}", columns, rows))
        if plan.scenario.cluster.blocks:
            found.append(_blocks(plan, design, f"Blocks{at_site}"))
    return found


def _blocks(plan: Plan, design: Design, title: str) -> Listing:
    leaves = "Leaf chips" if design.switches["leaf"].shares_chassis else "Leaves"
    counts = (Column(each, "count") for each in ("GPUs", "Nodes", "Of them new", "Groups", leaves))
    rows: list[list[Entry]] = [
        [
            *(plan.parts.systems[block.system].name, block.gpus, block.nodes, block.nodes - block.standing_nodes),
            *(block.groups, block.leaves),
            f"{plan.parts.switches[block.leaf].name}, {phrases.speed(block.gbps_per_gpu)} a GPU",
        ]
        for block in design.node_sets
    ]
    return Listing(title, [Column("System"), *counts, Column("Leaf", "wrap")], rows)


def _ways(plan: Plan, design: Design) -> str:
    counts = _before_and_after(plan, design)
    filled = sum(block.filled_nodes for block in design.node_sets)
    added = [
        phrases.count(count, one, many) for many, one in _ROLES.items() if (count := counts[many][1] - counts[many][0])
    ]
    if not design.before.nodes:
        return f"Build the new site, with {phrases.series(added)}."
    if not (filled or added):
        return "No node or switch is added."
    ways = [f"put {phrases.count(filled, 'node')} on free ports"] * bool(filled) + [
        f"add {phrases.series(added)}"
    ] * bool(added)
    is_taller = design.tiers > sum(bool(counts[many][0]) for many in _ROLES)
    return ", and ".join(ways).capitalize() + ", which makes one tier more" * is_taller + "."


def _steps_by_site(plan: Plan) -> Iterator[tuple[str, str]]:
    for design in back_ends_of(plan):
        alone = "The back end" if plan.other_fabrics else "The extension"
        yield f"The back end at {design.site}" if design.site else alone, _ways(plan, design)
    if len(across := site_link_table(plan)):
        new = int(is_new(across).sum())
        stay = f" The {len(across) - new:,} that exist stay as they are." if new < len(across) else ""
        yield "Between sites", (f"Add {phrases.count(new, 'link')}." if new else "No link is added.") + stay


def work(plan: Plan) -> Facts:
    designs = designs_of(plan)
    if not any(design.before.nodes for design in designs):
        return Facts([])
    added = sum(design.work.links_added for design in designs) + int(is_new(site_link_table(plan)).sum())
    moved = sum(design.work.links_moved for design in designs)
    new_cables = sum(design.work.links_recabled for design in designs)
    links, moves = f"{added:,} are added. No existing link is touched.", moves_in(plan)
    if len(touching := moves[moves["action"] != "add"]):
        recabled = f"{new_cables:,} get a new cable" if new_cables else "all keep their cables"
        links = f"{added:,} are added, {moved:,} existing ones are moved, and {recabled}."
        if "after_patch_label" in touching:
            patches = set(touching["after_patch_label"]) - {"", *touching["before_patch_label"]}
            links += " Trunks and shuffles stay in place."
            if patches:
                links += f" Moved links get {phrases.count(len(patches), 'new patch cord')}."
    order = f"{phrases.count(moves['step'].nunique(), 'step')}. "
    if len(touching):
        order += f"Live links are touched in {touching['step'].nunique():,}, "
        if least := moves["bandwidth_left"].min():
            order += f"and every switch keeps at least {least:.0%} of its uplink bandwidth. "
        else:
            order += f"and hosts are cut off in {moves['step'][moves['bandwidth_left'] == 0].nunique():,}. "
    return Facts(
        [
            *_steps_by_site(plan),
            ("Links, in all networks" if plan.other_fabrics else "Links", links),
            ("Order of work", order + "The export 'moves' lists them."),
        ]
    )
