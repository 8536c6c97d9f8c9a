"""The other networks in the buyer's own hall: their racks take what the back end leaves, and their cables are measured."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from planner.families.candidate import Candidate
from planner.families.layouts import in_racks, with_new_labels
from planner.hall.interface import Ints, Metres, row_and_slot, spot_at
from planner.hall.own import OwnHall
from planner.inputs.scenario.reservations import ReservedRoom, Rooms
from planner.inputs.scenario.room import floor_of, kw_at
from planner.optimise.problem import Problem
from planner.optimise.solution import Solution
from planner.results.design import BuiltFabric
from planner.results.network import STAGES, Network, is_new, is_of, spots_of
from planner.results.plan import Plan, Totals
from planner.surveying.purchase import earlier_purchase
from planner.wiring.inventory import Inventory
from planner.wiring.named_fabric import NamedFabric
from planner.wiring.rack_loads import rack_loads


def _as_solved(solution: Solution) -> list[BuiltFabric]:
    builds = solution.builds
    return [
        BuiltFabric(design=each.design, layout=each.candidate.family.lay_out(each.candidate, each.runs))
        for each in builds
    ]


def built_fabrics(problem: Problem, solution: Solution) -> list[BuiltFabric]:
    fabrics = _as_solved(solution)
    for mover in _movers(problem, fabrics):
        fabrics = mover.moved_in(fabrics) or fabrics
    scenario = problem.space.costs.scenario
    purchase = earlier_purchase(scenario)
    has_several = len(fabrics) > 1 or (purchase and purchase.plan.other_fabrics)
    return with_new_labels(fabrics, purchase) if has_several else fabrics


def _named(problem: Problem, fabrics: Sequence[BuiltFabric]) -> list[NamedFabric]:
    costs, (first, *rest) = problem.space.costs, fabrics
    draft = {
        "design": first.design,
        "layout": first.layout,
        "other_fabrics": tuple(rest),
        "reservations": dict(costs.reservations),
        "totals": Totals.model_construct(None),
    }
    return Inventory(Plan.model_construct(None, scenario=costs.scenario, parts=costs.catalog, **draft)).fabrics


def _movers(problem: Problem, fabrics: Sequence[BuiltFabric]) -> list["_Mover"]:
    """Makes a mover for each of the buyer's own halls that has other networks."""
    halls = {space.spec.site: space.hall for space in problem.spaces if isinstance(space.hall, OwnHall)}
    if not (halls and problem.space.costs.scenario.networks):
        return []
    named = _named(problem, fabrics)
    return [_Mover(site, hall, named) for site, hall in halls.items()]


class _Mover:
    """Racks that need a network position go first.

    Each takes the free one from which its farthest host is least far.
    """

    def __init__(self, site: str, hall: OwnHall, named: Sequence[NamedFabric]) -> None:
        self.hall = hall
        back_end, *others = (index for index, fabric in enumerate(named) if fabric.design.site == site)
        # The site's other networks, by their places among all fabrics.
        self.networks = {index: named[index] for index in others}
        names, racks = named[back_end].rack_names, named[back_end].view.layout.racks
        self._spots = {name: int(spot_at(*rack[:2])) for name, rack in zip(names, racks, strict=True)}
        floor = floor_of(hall.site)
        assert floor
        self._spots |= {
            named[back_end].site_prefix + floor.name_of(*spot): int(spot_at(*spot)) for spot in floor.occupied
        }
        self._free = np.setdiff1d(np.append(hall.compute.spots, hall.network), list(self._spots.values()))
        self._watts = np.array([kw_at(hall.site, row_and_slot(spot)) * 1000 for spot in self._free.tolist()])
        self._is_taken, self._is_network = np.zeros(len(self._free), dtype=bool), np.isin(self._free, hall.network)
        self.racks = sorted(self._to_move())

    def _to_move(self) -> Iterator[tuple[bool, int, int, float]]:
        """For each rack: whether any position would do, its fabric, its number in the layout and its watts."""
        weakest = min(self.hall.compute.watts, default=0.0)
        for index, fabric in self.networks.items():
            loads = rack_loads(fabric.network)
            is_free = (loads["spines"] + loads["cores"] == 0) & (loads["watts"] <= weakest)
            yield from zip(
                is_free.tolist(), [index] * len(loads), loads.index.tolist(), loads["watts"].tolist(), strict=True
            )

    def _far_ends(self, fabric: NamedFabric, rack: str) -> Ints:
        """The racks that are placed already, and that its links go to. Without any, those of its network's hosts."""
        lower, upper = (fabric.devices["rack"].to_numpy()[fabric.links[f"{side}_device"]] for side in "ab")
        linked = {*lower[upper == rack], *upper[lower == rack]} & self._spots.keys()
        spots = sorted(map(self._spots.__getitem__, linked or set(lower) & self._spots.keys()))
        return np.array(spots, dtype=np.int64)

    def moved_in(self, fabrics: Sequence[BuiltFabric]) -> list[BuiltFabric] | None:
        """All fabrics, with this site's in their places. ``None`` if the back end has left too little."""
        layouts = {index: list(fabrics[index].layout.racks) for index in self.networks}
        for _, index, number, watts in self.racks:
            fabric, rack = self.networks[index], layouts[index][number]
            is_allowed = ~self._is_taken & (self._watts >= watts - 1e-6)
            if (rack.spines or rack.cores) and self.hall.has_network_racks:
                is_allowed &= self._is_network
            if not len(choices := np.flatnonzero(is_allowed)):
                return None
            routes = self.hall.between(self._free[choices, None], self._far_ends(fabric, fabric.rack_names[number]))
            taken = choices[routes.max(axis=1, initial=0.0).argmin()]
            self._is_taken[taken], self._spots[fabric.rack_names[number]] = True, int(self._free[taken])
            row, slot = row_and_slot(int(self._free[taken]))
            layouts[index][number] = rack._replace(row=row, slot=slot)
        moved = list(fabrics)
        for index, racks in layouts.items():
            layout = in_racks(fabrics[index].layout, racks, self.hall, self.networks[index].view.spec.room)
            moved[index] = BuiltFabric(design=fabrics[index].design, layout=layout)
        return moved


def _host_routes(fabric: NamedFabric, hall: OwnHall) -> Metres:
    """The longest route of each host. Spare ports, and hosts that have no place, take the allowance."""
    by_name = {name: spot_at(*spot) for name, spot in fabric.spots_by_name.items()}
    spots = np.array([by_name.get(rack, -1) for rack in fabric.devices["rack"].tolist()], dtype=np.int64)
    wired = fabric.network.links_of("node_leaf")
    cabled = fabric.links[is_of(fabric.links, "node_leaf")]
    placed = cabled[(spots[cabled["a_device"]] >= 0) & is_new(cabled)]
    measured = pd.Series(hall.between(spots[placed["a_device"]], spots[placed["b_device"]]), index=placed.index)
    by_link = measured.reindex(wired.index, fill_value=fabric.allowance_m or 0.0)
    return np.asarray(by_link.groupby(wired["a_device"]).max(), dtype=np.float64)


def _longest_between_switches(network: Network, hall: OwnHall) -> float:
    """A route that the scenario states comes first."""
    spots = np.asarray(spot_at(*spots_of(network.devices)))
    new = network.with_new_links_only()
    longest = 0.0
    for stage in STAGES[1:]:
        if len(links := new.links_of(stage)):
            stated = getattr(network.view.spec.room.route, stage, None)
            longest = max(longest, stated or hall.between(spots[links["a_device"]], spots[links["b_device"]]).max())
    return longest


def _measured(fabric: NamedFabric, hall: OwnHall, room: ReservedRoom) -> ReservedRoom:
    """The measured routes, rounded up to the next length in which any cable is made."""
    lengths = np.unique([cable.length_m for cable in fabric.view.parts.cables.values()])

    def rounded(routes: Metres) -> list[float]:
        return list(np.maximum(routes, lengths[np.minimum(lengths.searchsorted(routes), len(lengths) - 1)]).tolist())

    # An extension's allowances are for the hosts that it cables.
    of_hosts = fabric.network.links_of("node_leaf")
    is_cabled = np.isin(np.unique(of_hosts["a_device"]), of_hosts["a_device"][is_new(of_hosts)])
    by_host = _host_routes(fabric, hall)[is_cabled]
    among_switches = np.array([_longest_between_switches(fabric.network, hall)])
    return room.with_routes(rounded(by_host), rounded(among_switches)[0])


def rooms_needed(problem: Problem, designs: Sequence[Candidate], given: Rooms) -> Rooms:
    """The room that the other networks need: more positions in a hall where the racks do not fit, and else the routes
    as they are.
    """
    fabrics = [BuiltFabric(design=each.family.describe(each.shape), layout=each.any_layout) for each in designs]
    movers = _movers(problem, fabrics)
    needed: Rooms = {}
    for mover in movers:
        if moved := mover.moved_in(fabrics):
            fabrics = moved
        else:
            needed |= _more_positions(mover, given)
    if len(needed) == len(given):
        return needed
    placed = {_place(fabric): fabric for fabric in _named(problem, fabrics)}
    for mover in movers:
        for place in map(_place, mover.networks.values()):
            if place not in needed:
                needed[place] = _measured(placed[place], mover.hall, given[place])
    return needed


def _place(fabric: NamedFabric) -> tuple[str, str]:
    return fabric.design.site, fabric.design.network


def _more_positions(mover: _Mover, given: Rooms) -> Rooms:
    needed = {}
    for index, fabric in mover.networks.items():
        room = given[_place(fabric)]
        own = [is_free for is_free, number, *_ in mover.racks if number == index]
        counts = {"racks": max(room.racks, len(own)), "spine_racks": max(room.spine_racks, own.count(False))}
        needed[_place(fabric)] = room.model_copy(update=counts)
    if all(room == given[place] for place, room in needed.items()):  # there are enough positions, but too weak ones
        place, room = next(iter(needed.items()))
        needed[place] = room.model_copy(update={"racks": room.racks + 1, "spine_racks": room.spine_racks + 1})
    return needed
