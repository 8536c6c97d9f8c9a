"""The rule by which nodes, leaves, the fabric manager and spines take their positions in the buyer's own hall."""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from planner.counting import ceil_div
from planner.hall.compact import CompactBlocks, possible_centres
from planner.hall.interface import IN_RACK_M, NEAR_RACKS, Blocks, Ints, Metres, Siting, spot_at
from planner.hall.rack_spans import ComputePositions, GroupSpots
from planner.hall.sitings import Edge, Inside, Outside, Vacancies
from planner.hall.trays import Trays
from planner.inputs.scenario.floor import COMPUTE, NETWORK, Floor, Spot
from planner.inputs.scenario.room import kw_at, usual_switch_rack_kw
from planner.inputs.scenario.schema import Site

# A pod's spines are placed by their routes to so many of the racks below them, the first and the last among them.
_RACKS_ASKED = 8
# Where there are more than a few pods, each is narrow, and its ends and its middle are enough.
_FEW_PODS = 4
_RACKS_ASKED_OF_MANY = 3
# About what a design takes for its spines, and for its leaves if they go there too.
_NODES_PER_SPINE_RACK = 64
# Few designs take more than so many times that.
_AMPLE = 4


class ReservedPositions(NamedTuple):
    """Positions that are left for the other networks: in all, and those of them that must take spines."""

    racks: int = 0
    spine_racks: int = 0


class _Positions(NamedTuple):
    """Some rack positions, and the power of each."""

    spots: Ints
    watts: NDArray[np.float64]

    def can_carry(self, watts: float) -> NDArray[np.bool_]:
        return self.watts >= watts - 1e-6

    def without(self, taken: Ints) -> "_Positions":
        """These positions, less some that are among them."""
        is_left = np.ones(len(self.spots), dtype=bool)
        order = self.spots.argsort()
        is_left[order[self.spots.searchsorted(taken, sorter=order)]] = False
        return _Positions(self.spots[is_left], self.watts[is_left])


class _Rows(NamedTuple):
    """The nodes and the leaves among them, and the compute positions that they leave."""

    group_spots: GroupSpots
    left: _Positions


class _Block(NamedTuple):
    """Compute positions round a centre, with the route from there to each."""

    positions: ComputePositions
    from_centre: list[float]
    centre: int


class _CableReach(NamedTuple):
    """For each stage, the links that end in the next rack and those that stay below the tray, and the length of all."""

    short_links: Ints
    metres: float

    def is_better_than(self, other: "_CableReach") -> bool:
        """A link that copper can make saves far more than some metres of fibre, so none is given up for those."""
        if (self.short_links < other.short_links).any():
            return False
        return bool((self.short_links > other.short_links).any()) or self.metres < other.metres - 1e-6


class Placer:
    """Places racks of switches that are filled to one power.

    A weaker position takes none of them, and moves nothing.
    """

    def __init__(
        self,
        floor: Floor,
        site: Site,
        trays: Trays,
        compute: ComputePositions,
        free_network: Ints,
        switch_watts: float,
        kept: ReservedPositions,
        least_far_m: float,
    ) -> None:
        self._floor = floor
        self._site = site
        self._trays = trays
        self._compute = compute
        self._switch_watts = switch_watts
        self._kept = kept
        self._least_far_m = least_far_m
        self._others_watts = usual_switch_rack_kw(site) * 1000
        network = floor.free(NETWORK)
        self._network = _Positions(
            spots=np.array([spot_at(*spot) for spot in network], dtype=np.int64),
            watts=np.array([kw_at(site, spot) * 1000 for spot in network], dtype=np.float64),
        )
        self._all_compute = _Positions(compute.spots, np.array(compute.watts, dtype=np.float64))
        self._has_network = bool(floor.spots(NETWORK))
        is_strong = self._network.can_carry(switch_watts)
        self._hub = _middle_of([network[at] for at in np.flatnonzero(is_strong)] or floor.spots(COMPUTE) or [(0, 0)])
        # The hub stays where it is while groups take network positions one after another.
        self._network = self._network.without(np.setdiff1d(self._network.spots, free_network))
        self._from_centre = cache(self._find_from_centre)
        self._rows = cache(self._find_rows)
        self._block = cache(self._find_block)
        self._edge = cache(self._find_edge)
        self._wishes = cache(self._find_wishes)
        self.siting = cache(self._find_siting)

    @cached_property
    def _compact(self) -> CompactBlocks:
        centres = np.array([self._hub]) if self._has_network else possible_centres(self._floor)
        return CompactBlocks(self._compute, self._trays, centres)

    @cached_property
    def _by_strength(self) -> list[tuple[ComputePositions, list[float]]]:
        """The positions that hold most nodes, then those with each weaker kind as well, with their routes to the hub."""
        holds = np.array(self._compute.holds)
        from_hub = np.array(self._from_centre(self._hub))
        kinds = [np.flatnonzero(holds >= least) for least in sorted(set(self._compute.holds), reverse=True)]
        return [(self._compute.only(numbers), from_hub[numbers].tolist()) for numbers in kinds]

    def _find_from_centre(self, centre: int) -> list[float]:
        routes: list[float] = self._trays.between(self._compute.spots, np.array(centre)).tolist()
        return routes

    def _find_block(self, size: int, left_free: int) -> _Block:
        numbers, centre = self._compact.block(size, left_free)
        from_centre = self._from_centre(centre)
        return _Block(self._compute.only(numbers), [from_centre[at] for at in numbers.tolist()], centre)

    def _find_rows(self, blocks: Blocks, has_manager: bool) -> _Rows | None:
        """The layout with the shortest cables, of those that leave most room for the switches."""
        layouts = []
        for positions, from_hub in self._by_strength:
            if group_spots := positions.group_spots(blocks, from_hub):
                layouts.append(_Rows(group_spots, self._all_compute.without(group_spots.taken)))
        if not layouts:
            return None
        size = len(self._compute.spots) - len(layouts[-1].left.spots)
        if group_spots := self._compactly(blocks, has_manager, size):
            layouts.append(_Rows(group_spots, self._all_compute.without(group_spots.taken)))
        rooms = [self._room(blocks, rows) for rows in layouts]
        best, *others = (rows for rows, room in zip(layouts, rooms, strict=True) if room == max(rooms))
        for rows in others:
            if self._reach(blocks, rows).is_better_than(self._reach(blocks, best)):
                best = rows
        return best

    def _room(self, blocks: Blocks, rows: _Rows) -> tuple[int, int]:
        """The positions that are left for spines and those left in all, as far as a design could want them."""
        ample = self._kept.racks + _AMPLE * (1 + ceil_div(blocks.nodes, _NODES_PER_SPINE_RACK))
        return min(ample, len(self._for_spines(rows.left))), min(ample, len(rows.left.spots))

    def _compactly(self, blocks: Blocks, has_manager: bool, size: int) -> GroupSpots | None:
        """Places the groups in so many positions round a centre.

        Groups with leaves in their middle stay whole, if there is room.
        """
        left_free = 0
        if blocks.spine_racks and not self._has_network:
            left_free = ceil_div(blocks.nodes, _NODES_PER_SPINE_RACK) + has_manager
        block = self._block(size, left_free)
        whole = None
        if blocks.placement == "middle-of-group" and blocks.nodes > blocks.nodes_per_group:
            whole = self._compute.group_spots_nearest_first(blocks, self._from_centre(block.centre))
        return whole or block.positions.group_spots(blocks, block.from_centre)

    def _for_spines(self, compute: _Positions) -> Ints:
        """The positions that spines may take.

        Where no position is marked for them, spines take any that has the power.
        """
        positions = self._network if self._has_network else compute
        return positions.spots[positions.can_carry(self._switch_watts)]

    def _reach(self, blocks: Blocks, rows: _Rows) -> _CableReach:
        """Follows one link from each node, through its leaves to the best place for a first rack of spines."""
        below = rows.group_spots.nodes
        routes = np.zeros((2, blocks.nodes))
        if rows.group_spots.leaves.size:
            leaves = rows.group_spots.leaves[np.arange(blocks.nodes) // blocks.nodes_per_group]
            routes[0] = self._trays.between(below[:, None], leaves).max(axis=1)
            below = leaves[:, leaves.shape[1] // 2]
        free = self._for_spines(rows.left)
        if blocks.spine_racks and len(free):
            spines = free[self._to_farthest(blocks, below, blocks.nodes, free)[0].argmin()]
            routes[1] = self._trays.between(below, spines)
        short_m = IN_RACK_M + np.array([1, NEAR_RACKS]) * self._site.rack_width + 1e-6
        short_links = (routes <= short_m[:, None, None]).sum(axis=2)
        if blocks.placement == "beside-spines" and blocks.nodes > _NODES_PER_SPINE_RACK:
            # Their leaves take several racks, and no node is beside them all.
            short_links[:] = 0
        return _CableReach(short_links, float(routes.sum()))

    def _find_edge(self, blocks: Blocks) -> Edge | None:
        of_groups = Blocks(blocks.nodes, blocks.nodes_per_group, 1, "beside-spines", 0, 1)
        if blocks.has_leaves_in_rows:
            of_groups = blocks._replace(manager_group=None, manager_watts=0.0)
        # The manager matters only where it would take one of the positions that a compact block leaves for spines.
        rows = self._rows(of_groups, blocks.manager_group is not None and not self._has_network)
        if rows is None:
            return None
        nodes, leaves = rows.group_spots
        compute = rows.left
        network = self._network
        firsts = np.arange(0, blocks.nodes, blocks.nodes_per_group)
        lasts = np.minimum(firsts + blocks.nodes_per_group, blocks.nodes) - 1
        middles = nodes[(firsts + lasts) // 2]
        if blocks.placement == "network-racks":
            nearest = self._nearest_network_racks(np.stack([nodes[firsts], middles, nodes[lasts]]), blocks.leaf_racks)
            if nearest is None:
                return None
            leaves = nearest
            network = network.without(leaves.ravel())
        elif not blocks.leaf_racks:
            leaves = middles[:, None]
        manager = None
        if blocks.manager_group is not None:
            if (manager := self._manager_among(compute, leaves, blocks, not self._has_network)) is not None:
                compute = compute.without(np.array([manager]))
            elif (manager := self._manager_among(network, leaves, blocks, True)) is not None:
                network = network.without(np.array([manager]))
            else:
                return None
        return Edge(nodes, leaves, manager, self._vacancies(compute, network))

    def _nearest_network_racks(self, group_ends: Ints, racks: int) -> Ints | None:
        """Each group in turn takes so many network positions. ``group_ends`` has a column of spots for each."""
        strong = self._network.spots[self._network.can_carry(self._switch_watts)]
        groups = group_ends.shape[1]
        if groups * racks > len(strong):
            return None
        leaves = np.zeros((groups, racks), dtype=np.int64)
        is_free = np.ones(len(strong), dtype=bool)
        routes = self._trays.to_farthest(group_ends, strong)
        for group, nearest in enumerate(routes.argsort(kind="stable")):
            taken = nearest[is_free[nearest]][:racks]
            leaves[group] = strong[taken]
            is_free[taken] = False
        return np.sort(leaves)

    def _manager_among(self, positions: _Positions, leaves: Ints, blocks: Blocks, is_for_spines: bool) -> int | None:
        """The nearest position that has the power. It is one that is too weak for spines, if they could want it."""
        is_able = positions.can_carry(blocks.manager_watts)
        is_weak = is_able & ~positions.can_carry(self._switch_watts)
        able = positions.spots[is_weak if is_for_spines and is_weak.any() else is_able]
        if not len(able):
            return None
        return int(able[self._trays.between(able[:, None], leaves[blocks.manager_group]).max(axis=1).argmin()])

    def _vacancies(self, compute: _Positions, network: _Positions) -> Vacancies:
        for_spines = network if self._has_network else compute
        is_strong = for_spines.can_carry(self._switch_watts)
        suits_others = for_spines.can_carry(self._others_watts)
        return Vacancies(
            spots=for_spines.spots[is_strong],
            suits_others=suits_others[is_strong],
            spare=len(compute.spots) + len(network.spots) - self._kept.racks,
            spare_for_spines=int(suits_others.sum()) - self._kept.spine_racks,
        )

    def groups_near_spines(self, blocks: Blocks) -> int:
        if not (edge := self._edge(blocks)):
            return 0
        routes = self._trays.to_farthest(edge.leaves.T, edge.free.spots)
        return int((routes < self._least_far_m).any(axis=1).sum())

    def _find_wishes(self, blocks: Blocks, groups_per_pod: int) -> Metres:
        """For each pod, how far its spines would be from the farthest rack below them in each free position."""
        edge = self._edge(blocks)
        assert edge
        below = edge.leaves[:, edge.leaves.shape[1] // 2]
        per_pod = groups_per_pod
        if blocks.placement == "beside-spines":
            below = edge.nodes
            per_pod *= blocks.nodes_per_group
        return self._to_farthest(blocks, below, per_pod, edge.free.spots)

    def _to_farthest(self, blocks: Blocks, below: Ints, per_pod: int, free: Ints) -> Metres:
        """A row for each pod: the route from each free position to the farthest of its share of the spots ``below``."""
        firsts = np.arange(0, len(below), per_pod)
        most = min(per_pod, _RACKS_ASKED if len(firsts) <= _FEW_PODS else _RACKS_ASKED_OF_MANY)
        asked = _evenly(firsts, np.minimum(firsts + per_pod, len(below)) - 1, most)
        routes = self._trays.to_farthest(below[asked], free)
        if blocks.placement == "beside-spines" and blocks.nodes <= _NODES_PER_SPINE_RACK:
            # Copper reaches the next rack, which is worth a slightly longer way to the farthest.
            neighbours = (np.abs(free[:, None] - np.unique(below)) == 1).sum(axis=1)
            routes -= neighbours * NEAR_RACKS * self._site.rack_width
        return routes

    def _find_siting(self, blocks: Blocks) -> Siting:
        """Pods take turns to pick, so that a rack more for each moves none already placed."""
        # Nodes and leaves are placed by whether there are spines, but never by how many.
        before_spines = blocks._replace(groups_per_pod=1, spine_racks=min(1, blocks.spine_racks))
        groups = ceil_div(blocks.nodes, blocks.nodes_per_group)
        pods = ceil_div(groups, blocks.groups_per_pod)
        edge = self._edge(before_spines)
        if edge is None or not edge.free.may_hold(pods * blocks.spine_racks):
            return Outside(blocks.nodes, groups, pods)
        wishes = self._wishes(before_spines, blocks.groups_per_pod).copy()
        picks = np.zeros((pods, blocks.spine_racks), dtype=np.int64)
        for turn in range(blocks.spine_racks):
            for pod in range(pods):
                picks[pod, turn] = wishes[pod].argmin()
                wishes[:, picks[pod, turn]] = np.inf
        if not edge.free.holds(picks):
            return Outside(blocks.nodes, groups, pods)
        spines = np.sort(edge.free.spots[picks])
        left = edge._replace(free=edge.free.without(picks))
        return Inside(self._trays, self._site.route, self._least_far_m, blocks, left, spines)


def _evenly(firsts: Ints, lasts: Ints, count: int) -> Ints:
    """A column for each first and last number, with so many numbers from the one to the other."""
    shares = np.arange(count) / max(1, count - 1)
    return (firsts + shares[:, None] * (lasts - firsts)).round().astype(np.int64)


def _middle_of(positions: list[Spot]) -> int:
    """The spot of the position that is nearest to the middle of them all."""
    spots = np.array(positions)
    return int(spot_at(*spots[np.abs(spots - spots.mean(axis=0)).sum(axis=1).argmin()]))
