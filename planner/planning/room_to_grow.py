"""The best design that can be extended, where the plan cannot be, or only with an outage."""

from collections.abc import Iterator
from dataclasses import replace

from planner.families.clos.shape import Clos
from planner.families.interface import Branch
from planner.hardware.links import LinkType
from planner.inputs.scenario.link_by_link import MAX_LINK_BY_LINK_GPUS
from planner.planning.alternative_finder import AlternativeFinder
from planner.results.plan import Alternative
from planner.review.growth import is_full_switch


def _cannot_be_added_to(link_type: LinkType) -> bool:
    return bool(link_type.switch.uplink_cages or (link_type.plant and link_type.upper.step > 1))


def with_room_to_grow(finder: AlternativeFinder) -> Iterator[Alternative]:
    costs, winner = finder.problem.space.costs, finder.winner.builds[0]
    scenario = costs.scenario
    if scenario.cluster.phases or scenario.sites or winner.design.gpus >= MAX_LINK_BY_LINK_GPUS:
        return

    def can_grow(branch: Branch) -> bool:
        shape = branch.shape
        if isinstance(shape, Clos) and any(map(_cannot_be_added_to, shape.link_types.values())):
            return False
        if branch.candidate and shape.tiers == 1:
            return not is_full_switch(branch.candidate.family.describe(shape), costs.catalog, scenario.fabric)
        return True

    chosen = winner.candidate
    if can_grow(Branch(chosen.shape, chosen.least, candidate=chosen)):
        return
    problem = replace(finder.problem, admits=can_grow)
    yield finder.best("growth", "Room to grow", problem, "No allowed design can be extended without an outage.")
