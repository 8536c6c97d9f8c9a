"""The ways to put all blocks of a small new fabric on one switch in each plane."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from planner.families.extension.additions import Addition, BlockSpace, Leaf
from planner.families.extension.cage_modes import links_in_cage
from planner.hardware.links import Access


def on_one_switch(blocks: Sequence[BlockSpace]) -> Iterator[list[Addition]]:
    """The ways for all blocks to share one switch.

    Each way has an addition for every block. Their links have one speed, and the first block buys the switches.
    """
    # Blocks have racks of their own, and one switch has no spines.
    if blocks[0].layouts.placement in ("top-of-rack", "beside-spines"):
        return
    first, *others = blocks
    if first.hardware.spec.joins_sites and not others and first.layouts.placement != "beside-spines":
        # A site with one system can be cabled like any new group, which allows for shuffles and splitters.
        yield from ([addition] for access in first.hardware.accesses for addition in first.as_one_group(access))
        return
    ways = [_accesses_by_switch(block) for block in blocks]
    spare_ports = blocks[0].hardware.rules.spare_leaf_ports
    for kind in ways[0]:
        for accesses in product(*(of_block.get(kind, ()) for of_block in ways)):
            links = sum(block.new_nodes * access.rails for block, access in zip(blocks, accesses, strict=True))
            if links + spare_ports <= _ports(accesses[0]):
                yield list(_additions(blocks, accesses))


def _ports(access: Access) -> int:
    switch = access.link_type.switch
    return switch.cages // switch.chips * links_in_cage(switch, access.link_type.gbps)


def _accesses_by_switch(block: BlockSpace) -> dict[tuple[str, int, int], list[Access]]:
    """The ways in that one switch has the ports for, by its model, the speed and the planes."""
    rules = block.hardware.rules
    accesses = defaultdict(list)
    if not block.hall.racks.nodes_per_rack or (rules.nodes_per_group or block.new_nodes) < block.new_nodes:
        return {}
    for access in block.hardware.accesses:
        link_type = access.link_type
        if link_type.plant or rules.rails_per_leaf not in (None, access.rails):
            continue
        if block.new_nodes * access.rails <= _ports(access) and block.connections.media(
            block.fill_connection(access, link_type.switch)
        ):
            accesses[link_type.switch.id, link_type.gbps, access.planes].append(access)
    return accesses


def _additions(blocks: Sequence[BlockSpace], accesses: Sequence[Access]) -> Iterator[Addition]:
    switch = accesses[0].link_type.switch
    switches = [Leaf(None, switch, plane, group=0, least=0, most=0) for plane in range(accesses[0].planes)]
    for block, access in zip(blocks, accesses, strict=True):
        bought = switches if block is blocks[0] else []
        filled = {0: block.new_nodes}
        yield Addition(block, access, filled, groups=[], leaves=[], old_leaves=bought, shared_leaves=switches)
