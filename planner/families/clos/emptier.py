"""Racks of switches that are emptier than the limits allow. They may take more copper, or fewer trunks or PDUs."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from planner.counting import ceil_div
from planner.families.candidate import Candidate
from planner.families.clos.shape import Clos
from planner.hall.interface import Hall, Metres


class Built(NamedTuple):
    """A whole shape's design, if it can be cabled, and whether emptier racks could do better."""

    candidate: Candidate | None
    may_gain: bool


def next_emptier(shape: Clos, hall: Hall) -> Clos | None:
    """The next fill that moves a switch and shortens no route, so that the bounds above this shape hold for it too."""
    blocks, core_racks = shape.blocks(hall), shape.core_racks(hall)
    for chassis in range(_fullest(shape, hall) - 1, 0, -1):
        emptier = shape.but(chassis_per_rack=chassis)
        if emptier.blocks(hall) == blocks and emptier.core_racks(hall) == core_racks:
            return emptier
        stages = zip(_routes(emptier, hall), _routes(shape, hall), strict=True)
        if all((new >= old).all() for new, old in stages):
            return emptier
    return None


def _fullest(shape: Clos, hall: Hall) -> int:
    """The most chassis in any of its racks that hold no node."""
    racks = shape.racks_in(hall)
    in_a_block = {"core": shape.chassis["core"]} if shape.core else {}
    if shape.spine:
        in_a_block["spine"] = ceil_div(shape.spines_per_pod * shape.planes, shape.spine.switch.chips)
    shared = []
    if shape.placement == "beside-spines":
        in_a_block["leaf"] = shape.leaf_chassis(shape.groups_per_pod)
        for groups in {shape.groups_per_pod, shape.groups_in_last_pod}:
            last_leaves = (shape.leaf_chassis(groups) - 1) % shape.room_for(racks, "leaf") + 1
            shared.append(last_leaves + min(in_a_block["spine"], shape.room_beside_leaves(racks, groups)))
    elif shape.placement != "top-of-rack":
        in_a_block["leaf"] = shape.leaf_chassis(1)
    of_one_tier = [min(chassis, shape.room_for(racks, tier)) for tier, chassis in in_a_block.items()]
    return max(of_one_tier + shared, default=0)


def _routes(shape: Clos, hall: Hall) -> Iterator[Metres]:
    """The routes of each stage, from the shortest up."""
    siting = shape.sited(hall)
    yield np.sort(np.concatenate([np.tile(pod.node_routes, count) for pod, count in siting.pods]))
    if shape.spine:
        yield np.sort(np.concatenate([np.tile(pod.leaf_routes, count) for pod, count in siting.pods]))
    if shape.core:
        yield np.sort(siting.spine_routes(shape.core_racks(hall)))


def saves_nothing(design: Candidate, fuller: Candidate) -> bool:
    """Whether it has every part of a fuller fill of its shape, and the same ways to cable its runs."""
    return design.classes == fuller.classes and design.fixed_lots >= fuller.fixed_lots
