"""An early test of whether a design can fit the buyer's own hall, by counting its racks."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from planner.counting import ceil_div
from planner.families.extension.additions import Addition, BlockSpace
from planner.families.extension.cage_modes import links_in_cage
from planner.families.extension.shape import Grown
from planner.hall.interface import Ints
from planner.hall.own import OwnHall


class FreePositions:
    """It rules out only designs that no placement could fit, so the search need not place each of them."""

    def __init__(self, blocks: Sequence[BlockSpace]) -> None:
        hall = blocks[0].hall
        self._hall = hall.without(blocks[0].existing_spots) if isinstance(hall, OwnHall) else None
        self._needs = cache(_least_needs)

    def may_hold(self, shape: Grown, options: Iterable[Iterable[Addition]]) -> bool:
        """Whether a shape may fit with one of the ``options`` for each block that it lacks."""
        if not self._hall:
            return True
        needs = [*map(self._needs, shape.additions), *(np.min([*map(self._needs, own)], axis=0) for own in options)]
        among_nodes, beside_spines, uplinks = np.sum(needs, axis=0).tolist()
        if shape.spine and shape.uplink_gbps and (room := self._hall.racks.room_for(shape.spine)):
            ports = room * shape.spine.cages * links_in_cage(shape.spine, shape.uplink_gbps)
            beside_spines += ceil_div(max(0, uplinks - shape.existing_spine_ports), ports)
        return self._hall.has_positions(among_nodes, beside_spines)

    def may_hold_its_spines(self, shape: Grown) -> bool:
        """Whether a shape whose pods are known may fit. If not, none with more spines does."""
        if not (self._hall and shape.spine and self._hall.racks.room_for(shape.spine)):
            return True
        among_nodes, beside_spines, _ = np.sum([*map(self._needs, shape.additions)], axis=0).tolist()
        beside_spines += sum(self._hall.racks.racks_for(shape.spine, count) for count in shape.spine_chassis.values())
        return self._hall.has_positions(among_nodes, beside_spines)


def _least_needs(addition: Addition) -> Ints:
    """The fewest compute positions, positions for spines and uplinks that an addition takes."""
    sizes = [*addition.filled.values(), *(group.shape.nodes for group in addition.groups)]
    of_nodes = sum(ceil_div(nodes, addition.block.hall.racks.nodes_per_rack) for nodes in sizes)
    among_nodes = addition.leaf_racks if addition.block.layouts.placement == "middle-of-group" else 0
    uplinks = sum(leaf.least for leaf in (*addition.old_leaves, *addition.leaves))
    return np.array([of_nodes + among_nodes, addition.leaf_racks - among_nodes, uplinks])
