"""What the reports say of an extension: before and after, and the work. Also the blocks of a fabric that has several."""

from planner import phrases
from planner.reporting.content.blocks import Column, Entry, Facts, Listing
from planner.results.design import Design
from planner.results.inventory import Inventory
from planner.results.moves import moves_of
from planner.results.plan import Plan, solved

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


def listings(plan: Plan) -> list[Listing]:
    design, found = solved(plan)[0], []
    if design.extension:
        counts = (
            (label, getattr(design.extension.before, key), getattr(design, key)) for key, label in _COUNTS.items()
        )
        rows: list[list[Entry]] = [[label, before, after, after - before] for label, before, after in counts if after]
        found.append(
            Listing(
                "Before and after",
                [Column(""), *(Column(each, "count") for each in ("Before", "After", "Added"))],
                rows,
            )
        )
    if len(design.blocks) > 1:
        columns = [
            Column("System"),
            *(Column(each, "count") for each in ("GPUs", "Nodes", "Of them new", "Groups", "Leaves")),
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
            for block in design.blocks
        ]
        found.append(Listing("Blocks", [*columns, Column("Leaf", "wrap")], rows))
    return found


def _ways(design: Design) -> str:
    assert design.extension
    before, filled = design.extension.before, sum(block.filled_nodes for block in design.blocks)
    nouns = {"leaves": "leaf", "spines": "spine", "cores": "core"}
    added = [
        phrases.count(count, one, many)
        for many, one in nouns.items()
        if (count := getattr(design, many) - getattr(before, many))
    ]
    ways = [f"put {phrases.count(filled, 'node')} on free ports"] * bool(filled) + [
        f"add {phrases.series(added)}"
    ] * bool(added)
    is_taller = design.tiers > sum(bool(getattr(before, many)) for many in nouns)
    return ", and ".join(ways).capitalize() + ", which makes one tier more" * is_taller + "."


def work(plan: Plan) -> Facts:
    design = solved(plan)[0]
    if not (extension := design.extension):
        return Facts([])
    links, moves = f"{extension.links_added:,} are added. No link that stands is touched.", moves_of(Inventory(plan))
    if len(touching := moves[moves["action"] != "add"]):
        recabled = (
            f"{extension.links_recabled:,} get a new cable" if extension.links_recabled else "all keep their cables"
        )
        links = f"{extension.links_added:,} are added, {extension.links_moved:,} that stand are moved, and {recabled}."
    order = f"{phrases.count(moves['step'].nunique(), 'step')}. "
    if len(touching):
        order += f"Live links are touched in {touching['step'].nunique():,}, "
        order += f"and every switch keeps at least {moves['bandwidth_left'].min():.0%} of its uplink bandwidth. "
    return Facts(
        [
            ("The extension", _ways(design)),
            ("Links", links),
            ("Order of work", order + "'planner export --format moves' lists them."),
        ]
    )
