"""The buyer's own hall, in which the back end takes its places by the rule of docs/hall.md."""

from copy import copy
from functools import cache, cached_property
from typing import get_args

import numpy as np

from planner.hall.interface import IN_RACK_M, NEAR_RACKS, Blocks, Ints, Metres, Siting, near_and_far, spot_at
from planner.hall.placing import Placer, ReservedPositions
from planner.hall.rack_spans import compute_positions
from planner.hall.racks import Racks
from planner.hall.trays import Trays
from planner.inputs.catalog.parts import System
from planner.inputs.scenario.floor import NETWORK, Floor
from planner.inputs.scenario.room import kw_at, switch_rack_powers
from planner.inputs.scenario.schema import Placement, Site

_MOST_COMPARED = 2000


class OwnHall:
    """The buyer's own hall.

    Its bounds take every network position to be as strong as the strongest, so they hold for every fill.
    """

    has_walls = True

    def __init__(self, floor: Floor, site: Site, system: System, nodes: int, kept: ReservedPositions) -> None:
        self.site = site
        self.system = system
        self.kept = kept
        self.fills = [Racks(site, system, kw) for kw in switch_rack_powers(site)]
        self.racks = self.fills[0]
        self._floor = floor
        self._trays = Trays(floor, site)
        self.network = np.array([spot_at(*spot) for spot in floor.free(NETWORK)], dtype=np.int64)
        self.has_network_racks = bool(floor.spots(NETWORK))
        self.compute = compute_positions(floor, site, self.racks)
        self.left_by_nodes = len(self.compute.spots) - self.compute.fewest_for(nodes)
        self.least_far_m = round(self._trays.overhead_m + min(2 * site.rack_width, site.row_pitch), 6)
        self._weakest_compute = min(self.compute.watts, default=0.0)
        self._weakest = min([self._weakest_compute, *(kw_at(site, spot) * 1000 for spot in floor.spots(NETWORK))])
        self._start_placing()

    def _start_placing(self) -> None:
        self.without = cache(self._without)
        self._placer = cache(self._make_placer)
        self._siting = cache(self._find_siting)
        self._near_spines = cache(self._count_near_spines)

    def _without(self, taken: frozenset[int]) -> "OwnHall":
        """The hall once racks have taken these of its positions."""
        hall = copy(self)
        hall.compute = self.compute.only(np.flatnonzero(~np.isin(self.compute.spots, list(taken))))
        hall.network = self.network[~np.isin(self.network, list(taken))]
        hall._start_placing()
        return hall

    def _make_placer(self, fill: int) -> Placer:
        watts = self.fills[fill].switch_watts
        return Placer(
            self._floor, self.site, self._trays, self.compute, self.network, watts, self.kept, self.least_far_m
        )

    def between(self, one: Ints, other: Ints) -> Metres:
        return self._trays.between(one, other)

    @cached_property
    def _least_spans(self) -> Metres:
        """For each count of network positions, the least that the farthest of so many can be from one of them."""
        if not 0 < len(self.network) <= _MOST_COMPARED:
            return np.array([IN_RACK_M])
        spans: Metres = np.sort(self.between(self.network[:, None], self.network), axis=1).min(axis=0)
        return spans

    def least_node_routes(self, nodes: range, leaf_blocks: int, are_apart: bool = False) -> dict[float, int]:
        return near_and_far(self, len(nodes), leaf_blocks, are_apart)

    def least_apart(self, racks: int) -> float:
        return min(self.least_far_m, round(IN_RACK_M + racks * self.site.rack_width, 6))

    def least_across(self, racks: int) -> float:
        span = float(self._least_spans[min(racks, len(self._least_spans)) - 1])
        return max(span, self.least_apart(racks - 1) if racks <= NEAR_RACKS + 1 else self.least_far_m)

    def least_to_cores(self, racks: int) -> float:
        return max(self.least_far_m, self.least_across(racks + 1))

    def near_groups(self, placement: Placement, spine_racks: Ints) -> Ints:
        return np.maximum(0, 2 * NEAR_RACKS + 1 - spine_racks)

    def placements(self, tiers: int) -> list[Placement]:
        barred = {"beside-spines": tiers == 1, "network-racks": not len(self.network)}
        return [each for each in get_args(Placement) if not barred.get(each)]

    def may_hold(self, among_nodes: int, in_network_racks: int) -> bool:
        of_nodes = len(self.compute.spots) - self.left_by_nodes
        return self.has_positions(of_nodes + among_nodes, in_network_racks)

    def has_positions(self, among_nodes: int, for_spines: int) -> bool:
        """Whether so many racks leave the other networks their room, whatever their power."""
        compute, network = len(self.compute.spots) - among_nodes, len(self.network) - for_spines
        has_both = compute >= 0 and (network >= self.kept.spine_racks or not self.has_network_racks)
        return has_both and compute + network >= self.kept.racks

    def groups_near_spines(self, blocks: Blocks) -> int:
        return self._near_spines(self._as_they_matter(blocks)._replace(groups_per_pod=1, spine_racks=1))

    def _count_near_spines(self, blocks: Blocks) -> int:
        return self._placer(blocks.fill).groups_near_spines(blocks)

    def place(self, blocks: Blocks) -> Siting:
        return self._siting(blocks)

    def _find_siting(self, blocks: Blocks) -> Siting:
        return self._placer(blocks.fill).siting(self._as_they_matter(blocks))

    def _as_they_matter(self, blocks: Blocks) -> Blocks:
        """Power that every position has makes no difference, so more designs share a siting without it."""
        beneath = 0.0
        if blocks.placement == "top-of-rack":
            beneath = self.racks.watts_of(min(blocks.nodes, blocks.nodes_per_group))
        if not blocks.has_leaves_in_rows or beneath + blocks.leaf_watts <= self._weakest_compute:
            blocks = blocks._replace(leaf_watts=0.0)
        if blocks.manager_watts <= self._weakest:
            blocks = blocks._replace(manager_watts=0.0)
        return blocks
