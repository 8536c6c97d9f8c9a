"""New groups of nodes with their leaves: their racks, and the ways to cable the links between them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from planner.costing.bounds import PhaseRates, PriceBounds
from planner.costing.metrics import NOTHING, Vector, is_possible
from planner.families.candidate import Menus, RunClass
from planner.families.clos.copper import CopperLimit
from planner.families.clos.fit_out import FitOut
from planner.families.clos.link_rates import LinkRates
from planner.families.clos.runs import run_tables
from planner.families.clos.shape import Clos
from planner.families.runs import RunTable
from planner.hall.interface import Hall, Ints, row_and_slot
from planner.hall.measured import MeasuredHall
from planner.hall.own import OwnHall
from planner.hardware.links import Access
from planner.hardware.offered import Hardware
from planner.inputs.catalog.parts import COPPER
from planner.inputs.scenario.schema import Fabric, Placement


def placement_of(rules: Fabric) -> Placement:
    """Where new leaves go. It is not searched."""
    return rules.leaf_placement or "middle-of-group"


@dataclass(frozen=True, eq=False)
class NewGroup:
    """Nodes with their leaves, as a Clos of one group without its spines. It is filled in as its racks are placed.

    Slots count from its first rack. In the buyer's own hall they are the spots of its racks. Leaves beside the spines
    have no slots, as they are racked with the whole design.
    """

    shape: Clos
    # A lower bound on the cables and transceivers of its nodes' links.
    least: Vector
    node_slots: Sequence[int] = ()
    leaf_slots: Sequence[int] = ()
    runs: RunTable | None = None
    classes: Sequence[RunClass] = ()

    @property
    def spots(self) -> frozenset[int]:
        return frozenset((*self.node_slots, *self.leaf_slots))


def _least_of(classes: Sequence[RunClass]) -> Vector:
    return sum((run.count_of_runs * run.menu.figures.min(axis=0) for run in classes), NOTHING)


class GroupLayouts:
    """Lays out the new groups of one block."""

    def __init__(self, hardware: Hardware, hall: Hall, prices: PriceBounds) -> None:
        self._hardware = hardware
        self._hall = hall
        self._link_rates = PhaseRates(prices).tabulated(LinkRates)
        self.placement = placement_of(hardware.rules)
        self._menus = Menus(prices)
        # Another network's switches share racks later, which a limit for each group would not allow for.
        most_copper = 0 if isinstance(hall, MeasuredHall) else hall.racks.most_copper
        self._copper = CopperLimit(most_copper, counts_hosts=True)
        self._shape = cache(self._find_shape)
        self._unplaced = cache(self._find_unplaced)
        self._laid_out = cache(self._lay_out)
        self.cabled = cache(self._cabled)

    def _find_shape(self, access: Access, rails_per_leaf: int, nodes: int) -> Clos:
        return Clos(replace(access, manager=None), nodes, access.rails, 1, self.placement, rails_per_leaf, nodes)

    def has_room_for_leaves(self, access: Access, rails_per_leaf: int, nodes: int) -> bool:
        """Leaves at the top of a rack need the units and the power that its nodes leave."""
        if self.placement != "top-of-rack":
            return True
        chassis = self._shape(access, rails_per_leaf, nodes).leaf_chassis(1)
        return self._hall.racks.room_above(nodes, access.link_type.switch) >= chassis

    def groups(self, access: Access, rails_per_leaf: int, sizes: Sequence[int], first: int) -> list[NewGroup] | None:
        """Groups of these sizes, or ``None`` if one cannot be built. So many hosts are cabled before the ``first``.

        A back end's have no racks yet. Few of them are ever ``placed``, and that may depend on the other blocks.
        """
        groups = []
        for size in sizes:
            shape = self._shape(access, rails_per_leaf, size)
            hall = self._hall.from_host(first) if isinstance(self._hall, MeasuredHall) else None
            group = self._laid_out(shape, hall) if hall else self._unplaced(shape)
            if not group:
                return None
            groups.append(group)
            first += size
        return groups

    def placed(self, groups: Sequence[NewGroup], taken: frozenset[int]) -> list[NewGroup] | None:
        """The groups with their racks. In the buyer's own hall, each is in positions that those before it have left."""
        placed = []
        for group in groups:
            hall = self._hall.without(taken) if isinstance(self._hall, OwnHall) else self._hall
            if isinstance(hall, OwnHall) and sum(hall.compute.holds) < group.shape.nodes:
                return None
            if not (laid_out := self._laid_out(group.shape, hall)):
                return None
            placed.append(laid_out)
            taken |= laid_out.spots
        return placed

    def _find_unplaced(self, shape: Clos) -> NewGroup | None:
        """A group whose lower bound holds wherever its racks are placed."""
        link_type = shape.leaf
        if self.placement not in self._hall.placements(tiers=2) or not self._hall.racks.room_for(link_type.switch):
            return None
        media = link_type.media_for(shape.node_bundle)
        if self.placement == "beside-spines":
            media = tuple(medium for medium in media if medium.kind not in COPPER)
        rates = self._link_rates(media, link_type.lower.links, link_type.upper.links)
        stated = self._hardware.spec.room.route.node_leaf
        routes = self._hall.least_node_routes(range(shape.nodes), leaf_blocks=1)
        by_node = sum((rates.at(stated or route) * count for route, count in routes.items()), NOTHING)
        return NewGroup(shape, by_node * shape.rails * shape.planes) if is_possible(by_node) else None

    def _lay_out(self, group: Clos, hall: Hall) -> NewGroup | None:
        if self.placement == "beside-spines":
            runs = run_tables(group, hall)[0]
            if not (np.isfinite(runs.route_m).all() and (unplaced := self._unplaced(group))):
                return None
            nodes = group.sited(hall).places(core_racks=0).nodes
            return self._in_slots(replace(unplaced, runs=runs), hall, nodes, nodes[:0])
        # Network positions may differ in power, so their racks are filled less if the strongest are taken.
        for shape in group.with_each_fill(hall) if self.placement == "network-racks" else [group]:
            fitted = FitOut(shape, run_tables(shape, hall), self._hardware, hall)
            if fitted.is_possible and (classes := self._menus.classes(tables := fitted.run_tables(self._copper))):
                cabled = NewGroup(shape, _least_of(classes), runs=tables[0], classes=classes)
                return self._in_slots(cabled, hall, fitted.racking.spots["node"], fitted.racking.spots["leaf"])
        return None

    @staticmethod
    def _in_slots(group: NewGroup, hall: Hall, nodes: Ints, leaves: Ints) -> NewGroup:
        if isinstance(hall, MeasuredHall):
            nodes, leaves = np.zeros_like(nodes), np.ones_like(leaves)
        elif not isinstance(hall, OwnHall):
            first = row_and_slot(np.append(nodes, leaves))[1].min()
            nodes, leaves = (row_and_slot(spots)[1] - first for spots in (nodes, leaves))
        return replace(group, node_slots=nodes.tolist(), leaf_slots=leaves.tolist())

    def _cabled(self, group: NewGroup, node_spots: tuple[int, ...], leaf_spots: tuple[int, ...]) -> NewGroup | None:
        """A group whose leaves have their racks beside the spines, or ``None`` if no medium reaches those.

        Groups share those racks, which a limit on copper for each would not allow for. So they get none.
        """
        assert group.runs
        leaves = np.unique(leaf_spots)
        routes = self._hall.between(np.array(node_spots)[:, None], leaves).max(axis=1)
        if stated := self._hardware.spec.room.route.node_leaf:
            routes[:] = stated
        patch_m = 0.0
        if plant := group.shape.leaf.plant:
            # A shuffle may be in any of the racks of its leaves.
            apart_m = self._hall.between(leaves[:, None], leaves).max() if plant.shuffling else 0.0
            patch_m = next((length for length, _ in plant.cords if length >= apart_m), np.inf)
        runs = group.runs._replace(
            route_m=np.maximum.reduceat(routes, group.runs.first_unit),
            loads=[load._replace(patch_m=patch_m, is_crowded=True) for load in group.runs.loads],
        )
        classes = self._menus.classes([runs])
        return replace(group, least=_least_of(classes), runs=runs, classes=classes) if classes else None
