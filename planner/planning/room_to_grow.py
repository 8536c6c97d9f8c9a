"""The best design that can be extended, where the plan cannot be, or only with an outage."""

from collections.abc import Iterator
from dataclasses import replace

from planner.families.interface import Branch
from planner.planning.alternative_finder import AlternativeFinder
from planner.results.plan import Alternative
from planner.review.growth import is_at_its_largest, is_too_full_for_uplinks


def with_room_to_grow(finder: AlternativeFinder) -> Iterator[Alternative]:
    costs, winner = finder.problem.space.costs, finder.winner.builds[0]
    scenario = costs.scenario
    if scenario.cluster.phases or scenario.sites:
        return

    def can_grow(branch: Branch) -> bool:
        if not branch.candidate:
            return True
        design = branch.candidate.family.describe(branch.shape)
        needs_outage = is_too_full_for_uplinks(design, costs.catalog, scenario.fabric)
        return not (needs_outage or is_at_its_largest(design, costs.catalog))

    chosen = winner.candidate
    if can_grow(Branch(chosen.shape, chosen.least, candidate=chosen)):
        return
    problem = replace(finder.problem, admits=can_grow)
    yield finder.best("growth", "Room to grow", problem, "No allowed design can be extended without an outage.")
