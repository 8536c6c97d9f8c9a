"""What the reports say of an extension: before and after, and the work. Also the blocks of a fabric that has several."""

from planner import phrases
from planner.reporting.content.blocks import Column, Entry, Facts, Listing
from planner.results.plan import Plan, designs_of, solved
from planner.wiring.moves import moves_in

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


def _before_and_after(plan: Plan) -> dict[str, tuple[int, int]]:
    """Switches are counted as they are bought, where the design's own counts are of chips."""
    design = solved(plan)[0]
    counts = {key: (getattr(design.before, key), getattr(design, key)) for key in _COUNTS}
    switches = [use for use in plan.usage if use.fabric == design.name and use.id in plan.parts.switches]
    for key, role in _ROLES.items():
        counts[key] = sum(use.standing for use in switches if use.tier == role), design.chassis(role)
    return counts


def listings(plan: Plan) -> list[Listing]:
    design, found = solved(plan)[0], []
    if design.before.nodes:
        counts = ((_COUNTS[key], *pair) for key, pair in _before_and_after(plan).items())
        rows: list[list[Entry]] = [[label, before, after, after - before] for label, before, after in counts if after]
        found.append(
            Listing(
                "Before and after",
                [Column(""), *(Column(each, "count") for each in ("Before", "After", "Added"))],
                rows,
            )
        )
    if len(design.node_sets) > 1:
        leaves = "Leaf chips" if design.switches["leaf"].shares_chassis else "Leaves"
        columns = [
            Column("System"),
            *(Column(each, "count") for each in ("GPUs", "Nodes", "Of them new", "Groups", leaves)),
        ]
        rows = [
            [
                *(plan.parts.systems[block.system].name, block.gpus, block.nodes, block.nodes - block.standing_nodes),
                *(
                    block.groups,
                    block.leaves,
                    f"{plan.parts.switches[block.leaf].name}, {phrases.speed(block.gbps_per_gpu)} a GPU",
                ),
            ]
            for block in design.node_sets
        ]
        found.append(Listing("Blocks", [*columns, Column("Leaf", "wrap")], rows))
    return found


def _ways(plan: Plan) -> str:
    design, counts = solved(plan)[0], _before_and_after(plan)
    filled = sum(block.filled_nodes for block in design.node_sets)
    added = [
        phrases.count(count, one, many) for many, one in _ROLES.items() if (count := counts[many][1] - counts[many][0])
    ]
    ways = [f"put {phrases.count(filled, 'node')} on free ports"] * bool(filled) + [
        f"add {phrases.series(added)}"
    ] * bool(added)
    is_taller = design.tiers > sum(bool(counts[many][0]) for many in _ROLES)
    return ", and ".join(ways).capitalize() + ", which makes one tier more" * is_taller + "."


def work(plan: Plan) -> Facts:
    designs = designs_of(plan)
    if not any(design.before.nodes for design in designs):
        return Facts([])
    added = sum(design.work.links_added for design in designs)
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
            ("The back end" if plan.other_fabrics else "The extension", _ways(plan)),
            ("Links, in all networks" if plan.other_fabrics else "Links", links),
            ("Order of work", order + "The export 'moves' lists them."),
        ]
    )
