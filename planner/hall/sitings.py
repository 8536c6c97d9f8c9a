"""Where one design is placed in the buyer's own hall, the routes that follow, and the positions left for its cores."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from planner.hall.interface import Blocks, Ints, Metres, Places
from planner.hall.trays import Trays
from planner.inputs.scenario.schema import Routes


class Vacancies(NamedTuple):
    """The free positions that can take spines or cores, and how many of them the other networks can do without."""

    spots: Ints
    # Whether each could take a rack of another network's spines.
    suits_others: NDArray[np.bool_]
    # Free positions beyond those that the other networks need: of any kind, and of those that suit their spines.
    spare: int
    spare_for_spines: int

    def may_hold(self, racks: int) -> bool:
        """Whether so many racks fit, if they take the positions that the other networks miss least."""
        unsuited = len(self.spots) - int(np.count_nonzero(self.suits_others))
        return racks <= min(len(self.spots), self.spare) and max(0, racks - unsuited) <= self.spare_for_spines

    def holds(self, picks: Ints) -> bool:
        """Whether racks in these of the ``spots`` leave the other networks their room."""
        suited = int(np.count_nonzero(self.suits_others[picks]))
        return picks.size <= self.spare and suited <= self.spare_for_spines

    def without(self, picks: Ints) -> "Vacancies":
        is_left = np.ones(len(self.spots), dtype=bool)
        is_left[picks] = False
        return Vacancies(
            spots=self.spots[is_left],
            suits_others=self.suits_others[is_left],
            spare=self.spare - picks.size,
            spare_for_spines=self.spare_for_spines - int(np.count_nonzero(self.suits_others[picks])),
        )


class Edge(NamedTuple):
    """All that is placed before the spines, and the positions that are left."""

    nodes: Ints
    leaves: Ints
    manager: int | None
    free: Vacancies


@dataclass(frozen=True, eq=False)
class Inside:
    """Blocks that fit."""

    trays: Trays
    stated: Routes
    least_far_m: float
    blocks: Blocks
    edge: Edge
    spines: Ints

    @property
    def pods(self) -> list[tuple["Inside", int]]:
        return [(self, 1)]

    def _farthest(self, one: Ints, other: Ints, stated: float | None) -> Metres:
        """The longest route from each row of spots to the same row of the others."""
        routes: Metres = self.trays.between(one[:, :, None], other[:, None, :]).max(axis=(1, 2), initial=0.0)
        return np.full(len(routes), stated) if stated else routes

    @cached_property
    def _spines_of_groups(self) -> Ints:
        return self.spines[np.arange(len(self.edge.leaves)) // self.blocks.groups_per_pod]

    @cached_property
    def _leaves(self) -> Ints:
        return self._spines_of_groups if self.blocks.placement == "beside-spines" else self.edge.leaves

    @cached_property
    def node_routes(self) -> Metres:
        nodes, group = self.edge.nodes, np.arange(self.blocks.nodes) // self.blocks.nodes_per_group
        firsts = np.flatnonzero(np.diff(nodes, prepend=-1) | np.diff(group, prepend=-1))
        routes = self._farthest(nodes[firsts, None], self._leaves[group[firsts]], self.stated.node_leaf)
        return np.repeat(routes, np.diff(firsts, append=len(nodes)))

    @cached_property
    def leaf_routes(self) -> Metres:
        stated = self.stated.leaf_spine
        if self.blocks.placement != "beside-spines":
            return self._farthest(self._leaves, self._spines_of_groups, stated)
        return np.repeat(self._farthest(self.spines, self.spines, stated), self.blocks.groups_per_pod)[
            : len(self._leaves)
        ]

    @cached_property
    def _to_free(self) -> Metres:
        """The route lengths from each pod's farthest rack of spines to each free position."""
        return self.trays.to_farthest(self.spines.T, self.edge.free.spots)

    @cached_property
    def _to_nearest_free(self) -> Metres:
        return np.sort(self._to_free, axis=1)

    @cached_property
    def _for_cores(self) -> Ints:
        return np.argsort(self._to_free.max(axis=0), kind="stable")

    def _core_routes(self, to_cores: Metres) -> Metres:
        if self.stated.spine_core:
            return np.full(len(self.spines), self.stated.spine_core)
        # Links to the cores go up to the tray, also between neighbours.
        routes: Metres = to_cores.max(axis=1, initial=self.least_far_m)
        return routes

    def spine_routes(self, core_racks: int) -> Metres:
        picks = self._for_cores[:core_racks]
        if len(picks) < core_racks or not self.edge.free.holds(picks):
            return np.full(len(self.spines), np.inf)
        return self._core_routes(self._to_free[:, picks])

    def least_spine_routes(self, core_racks: int) -> Metres:
        if not self.edge.free.may_hold(core_racks):
            return np.full(len(self.spines), np.inf)
        return self._core_routes(self._to_nearest_free[:, :core_racks])

    def places(self, core_racks: int) -> Places:
        free = self.edge.free.spots
        cores = np.sort(free[self._for_cores[:core_racks]]) if core_racks else free[:0]
        return Places(self.edge.nodes, self.edge.leaves, self.spines, cores)

    def manager_route(self, at_first_group: bool) -> float:
        leaves = self._leaves[None, 0 if at_first_group else -1]
        return float(self._farthest(np.array([[self.edge.manager]]), leaves, self.stated.node_leaf)[0])

    def manager_spot(self, at_first_group: bool, core_racks: int) -> int:
        assert self.edge.manager is not None
        return self.edge.manager


@dataclass(frozen=True)
class Outside:
    """Blocks that do not fit."""

    nodes: int
    groups: int
    count: int

    @property
    def pods(self) -> list[tuple["Outside", int]]:
        return [(self, 1)]

    @property
    def node_routes(self) -> Metres:
        return np.full(self.nodes, np.inf)

    @property
    def leaf_routes(self) -> Metres:
        return np.full(self.groups, np.inf)

    def spine_routes(self, core_racks: int) -> Metres:
        return np.full(self.count, np.inf)

    least_spine_routes = spine_routes

    def manager_route(self, at_first_group: bool) -> float:
        return np.inf

    def places(self, core_racks: int) -> Places:
        raise LookupError("what does not fit has no place")

    def manager_spot(self, at_first_group: bool, core_racks: int) -> int:
        raise LookupError("what does not fit has no place")
