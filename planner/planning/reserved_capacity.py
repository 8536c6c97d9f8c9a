"""What the other networks are sized for, though it follows from the plan: management ports, racks and routes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from planner.families.candidate import Candidate
from planner.inputs.scenario.reservations import Reservation, ReservedRoom, Rooms, reservation_of
from planner.inputs.scenario.schema import Scenario
from planner.optimise.problem import Problem
from planner.planning.baseline import approved_plan
from planner.planning.device_ports import Counts, added, device_ports, managing_network, ports_for
from planner.planning.limits import with_reservations
from planner.results.design import Design
from planner.results.plan import designs_of


class ReservedCapacity(NamedTuple):
    # Ports for the switches and PDUs of all fabrics, at each site and in each phase.
    ports: Counts
    # By site and network, its racks in the buyer's hall and the routes that were measured to them.
    rooms: Rooms

    def at_least(self, needed: "ReservedCapacity") -> "ReservedCapacity":
        rooms = {name: room.at_least(needed.rooms[name]) for name, room in self.rooms.items()}
        return ReservedCapacity(tuple(map(max, self.ports, needed.ports)), rooms)

    def cover(self, needed: "ReservedCapacity") -> bool:
        return self.at_least(needed) == self


def needs_reserved_capacity(scenario: Scenario) -> bool:
    return bool(managing_network(scenario) or (scenario.has_own_hall and scenario.networks))


def first_capacity(problem: Problem) -> ReservedCapacity:
    """The capacity to reserve at first: no ports yet, and the catalog's usual routes."""
    scenario = problem.space.costs.scenario
    ports = added([ports_for(space, None) for space in problem.spaces]) if managing_network(scenario) else ()
    back_ends = (space for space in problem.spaces if space.spec.joins_sites)
    # A site that gets no nodes may have a full hall.
    no_racks = {
        space.spec.site: ReservedRoom(racks=0) for space in back_ends if not any(nodes for _, nodes in space.new_nodes)
    }
    placed = (space.spec for space in problem.spaces if space.spec.room.is_own_hall and not space.spec.is_back_end)
    return ReservedCapacity(
        ports, {(spec.site, spec.network): no_racks.get(spec.site, spec.standing_room) for spec in placed}
    )


def approved_capacity(problem: Problem) -> ReservedCapacity | None:
    """What the approved plan was sized for, in a change that must keep its quantities."""
    baseline, first = problem.space.costs.quotes.baseline, first_capacity(problem)
    if not (baseline and baseline.keeps_quantities):
        return None
    reserved = baseline.reservations
    ports = tuple(each.ports for reservation in reserved.values() for each in reservation.device_ports)
    rooms = {(site, name): reservation_of(reserved, name).room_at(site) for site, name in first.rooms}
    return ReservedCapacity(ports, rooms) if len(ports) == len(first.ports) else None


def grouped_as_approved(problem: Problem) -> Problem:
    """Keeps the hosts on their approved leaves. Other leaves may cost the same, but need other routes."""
    approved = {design.name: _grouping(design) for design in designs_of(approved_plan(problem.space.costs.scenario))}

    def is_as_approved(candidate: Candidate) -> bool:
        design = candidate.family.describe(candidate.shape)
        return _grouping(design) == approved.get(design.name)

    return replace(problem, spaces=tuple(space.with_only(is_as_approved) for space in problem.spaces))


def _grouping(design: Design) -> tuple[int, list[tuple[int, int]]]:
    return design.nodes_per_group, [(nodes.groups, nodes.filled_nodes) for nodes in design.node_sets]


def with_capacity(problem: Problem, given: ReservedCapacity, used_ports: Counts = ()) -> Problem:
    scenario = problem.space.costs.scenario
    reservations = {}
    for name in scenario.networks:
        rooms = {site: room for (site, network), room in given.rooms.items() if network == name}
        is_managing = name == managing_network(scenario)
        if rooms or is_managing:
            reservations[name] = Reservation(
                device_ports=device_ports(scenario, given.ports, used_ports or given.ports) if is_managing else (),
                standing_room=rooms.get(""),
                site_rooms=rooms if scenario.sites else {},
            )
    return with_reservations(problem, reservations) if reservations else problem


def ports_needed(problem: Problem, designs: Sequence[Candidate]) -> Counts:
    if not managing_network(problem.space.costs.scenario):
        return ()
    return added(list(map(ports_for, problem.spaces, designs)))


def needs_of(problem: Problem, designs: Sequence[Candidate], given: ReservedCapacity) -> ReservedCapacity:
    from planner.planning.sharing_a_hall import rooms_needed

    rooms = rooms_needed(problem, designs, given.rooms) if given.rooms else {}
    return ReservedCapacity(ports_needed(problem, designs), rooms)
