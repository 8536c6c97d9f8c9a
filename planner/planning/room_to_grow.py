"""The best design that can be extended, where the plan cannot be, or only with an outage."""

from collections.abc import Iterator
from dataclasses import replace

from planner.families.clos.shape import Clos
from planner.families.interface import Branch
from planner.hardware.links import Hop
from planner.inputs.scenario.registered import MAX_REGISTERED_GPUS
from planner.planning.contest import Contest
from planner.results.plan import Rival
from planner.review.growth import is_full_switch


def _cannot_be_added_to(hop: Hop) -> bool:
    return bool(hop.switch.uplink_cages or (hop.plant and hop.upper.step > 1))


def with_room_to_grow(contest: Contest) -> Iterator[Rival]:
    costs, winner = contest.question.space.costs, contest.winner.builds[0]
    scenario = costs.scenario
    if scenario.cluster.phases or scenario.sites or winner.design.gpus >= MAX_REGISTERED_GPUS:
        return

    def can_grow(branch: Branch) -> bool:
        shape = branch.shape
        if isinstance(shape, Clos) and any(map(_cannot_be_added_to, shape.hops.values())):
            return False
        if branch.candidate and shape.tiers == 1:
            return not is_full_switch(branch.candidate.family.describe(shape), costs.catalog, scenario.fabric)
        return True

    chosen = winner.candidate
    if can_grow(Branch(chosen.shape, chosen.least, candidate=chosen)):
        return
    question = replace(contest.question, admits=can_grow)
    yield contest.best("growth", "Room to grow", question, "No allowed design can be extended without an outage.")
