"""The rack of every device of a Clos, and how many links join each two racks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from planner.families.clos.shape import Clos
from planner.hall.interface import Hall, Ints, row_and_slot
from planner.hardware.links import LinkType
from planner.results.design import Rack
from planner.results.link_inventory import Stage

ROLES = "node", "leaf", "spine", "core", "manager"


class RackPairs(NamedTuple):
    """A row for each unit of a stage and each two racks that its links join. A ``count`` is of links, or of cords."""

    unit: Ints
    lower: Ints
    upper: Ints
    count_of: Ints


def _alike(*columns: Ints) -> Ints:
    """The index at which each stretch of equal rows starts."""
    is_first = np.zeros(len(columns[0]), dtype=bool)
    is_first[:1] = True
    for column in columns:
        is_first[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(is_first)


@dataclass(frozen=True)
class Meeting:
    """One stage.

    Within a block, every lower device has ``each`` links to every upper one. Devices go by their spots.
    """

    stage: Stage
    link_type: LinkType
    each: int
    lower: Ints
    lower_block: Ints
    # Each lower device's unit, and its place in its block.
    unit: Ints
    place: Ints
    upper: Ints
    uppers_per_block: int
    # How far apart in their numbers the upper switches are that share a connector of the lower.
    stride: int = 1

    @cached_property
    def upper_block(self) -> Ints:
        return np.arange(len(self.upper)) // self.uppers_per_block

    def pairs(self, lower_weights: Ints, upper_weights: Ints) -> RackPairs:
        """The pairs of racks that the stage joins. Two devices count for the product of their weights."""
        own, above = np.flatnonzero(lower_weights), np.flatnonzero(upper_weights)
        if not len(own):
            return RackPairs(own, own, own, own)
        starts = _alike(self.unit[own], self.lower_block[own], self.lower[own])
        lowers, weights = own[starts], np.add.reduceat(lower_weights[own], starts)
        starts = _alike(self.upper_block[above], self.upper[above])
        uppers, upper_sums = above[starts], np.add.reduceat(upper_weights[above], starts)
        first, last = (
            self.upper_block[uppers].searchsorted(self.lower_block[lowers], side) for side in ("left", "right")
        )
        one = np.repeat(np.arange(len(lowers)), last - first)
        other = first[one] + np.arange(len(one)) - one.searchsorted(one)
        ends = self.lower[lowers][one], self.upper[uppers][other]
        return RackPairs(self.unit[lowers][one], *ends, weights[one] * upper_sums[other])

    def links(self, units: Ints) -> RackPairs:
        """The links of the units that are marked with a 1."""
        return self.pairs(units[self.unit] * self.each, np.ones(len(self.upper), dtype=np.int64))


@dataclass(frozen=True)
class Racking:
    """Devices are numbered as a plan numbers them. Those of an earlier phase are the first of the last phase's."""

    shape: Clos
    spots: dict[str, Ints]

    @property
    def phases(self) -> list["Racking"]:
        def standing(shape: Clos) -> Racking:
            counts = {"node": shape.nodes} | {
                role: count * shape.planes
                for role, count in zip(ROLES[1:], (shape.leaves, shape.spines, shape.cores), strict=False)
            }
            return replace(self, shape=shape, spots={role: own[: counts.get(role)] for role, own in self.spots.items()})

        return [*map(standing, self.shape.phases[:-1]), self]

    def meeting(self, stage: Stage) -> Meeting | None:
        shape, spots, planes, leaves = self.shape, self.spots, self.shape.planes, self.shape.leaves_per_group
        if stage == "node_leaf":
            node = np.arange(shape.nodes)
            group, place = np.divmod(node, shape.nodes_per_group)
            ends = spots["node"], group, node, place, spots["leaf"], leaves * planes
            return Meeting(stage, shape.leaf, shape.rails_per_leaf, *ends, stride=leaves)
        if stage == "leaf_spine" and shape.spine and shape.tiers > 1:
            group, plane, index = np.indices((shape.groups, planes, leaves)).reshape(3, -1)
            pod, place = np.divmod(group, shape.groups_per_pod)
            ends = (
                spots["leaf"],
                pod * planes + plane,
                group,
                place * leaves + index,
                # Spines that may come later are numbered across the planes.
                spots["spine"].reshape(-1, planes).T.ravel() if shape.early_spines else spots["spine"],
                shape.spines_per_pod,
            )
            return Meeting(stage, shape.spine, shape.links_per_spine, *ends)
        if stage == "spine_core" and shape.core:
            sets, size = shape.spines_per_pod // shape.spines_per_set, shape.spines_per_set
            pod, block, index = np.indices((shape.pods, planes * sets, size)).reshape(3, -1)
            ends = spots["spine"], block, pod, pod * size + index, spots["core"], shape.cores_per_set
            return Meeting(stage, shape.core, shape.links_per_core, *ends)
        return None

    def leaf_racks(self, group: int) -> Ints:
        per_group = self.shape.leaves_per_group * self.shape.planes
        return np.unique(self.spots["leaf"][group * per_group : (group + 1) * per_group])

    @cached_property
    def held(self) -> tuple[Ints, Ints]:
        """The racks' spots, pod by pod, and a row for each with its devices of each role."""
        shape, spots = self.shape, self.spots
        per_pod = shape.groups_per_pod * np.array([shape.nodes_per_group, shape.leaves_per_group * shape.planes])
        sizes = dict(zip(ROLES, [*per_pod.tolist(), max(1, shape.spines_per_pod * shape.planes)], strict=False))
        pods = [
            np.arange(len(spots[role])) // sizes[role] if role in sizes else np.full(len(spots[role]), shape.pods)
            for role in ROLES
        ]
        order = np.concatenate(pods).argsort(kind="stable")
        roles = np.repeat(np.arange(len(ROLES)), [len(spots[role]) for role in ROLES])[order]
        distinct, first, rack = np.unique(np.concatenate([spots[role] for role in ROLES])[order], True, True)
        counts = np.bincount(rack * len(ROLES) + roles, minlength=len(distinct) * len(ROLES)).reshape(-1, len(ROLES))
        return distinct[first.argsort()], counts[first.argsort()]

    def racks(self) -> Iterator[Rack]:
        spots, counts = self.held
        return map(Rack._make, np.column_stack([*row_and_slot(spots), counts]).tolist())


def racking_of(shape: Clos, hall: Hall) -> Racking:
    """The racking of a whole design that fits the hall."""
    siting = shape.sited(hall)
    core_racks = shape.core_racks(hall)
    planes = shape.planes
    racks = shape.racks_in(hall)
    places, none = siting.places(core_racks), np.zeros(0, dtype=np.int64)
    room = {tier: shape.room_for(racks, tier) * link_type.switch.chips for tier, link_type in shape.link_types.items()}
    per_group, is_beside = shape.leaves_per_group * planes, shape.placement == "beside-spines"
    block, index = np.divmod(
        np.arange(shape.groups * per_group), per_group * (shape.groups_per_pod if is_beside else 1)
    )
    rack = index // room["leaf"] * (shape.placement != "top-of-rack")
    spots = {"node": places.nodes, "leaf": (places.spines if is_beside else places.leaves)[block, rack]}
    spots |= dict.fromkeys(ROLES[2:], none)
    if shape.spine and shape.spines:
        pod, index = np.divmod(np.arange(shape.spines * planes), shape.spines_per_pod * planes)
        if is_beside:
            # Spines start in what the last rack of leaves has left.
            chips, before = shape.spine.switch.chips, []
            for groups in (shape.groups_per_pod, shape.groups_in_last_pod):
                of_leaves = shape.racks_for(racks, "leaf", shape.leaf_chassis(groups))
                before.append(of_leaves * room["spine"] - shape.room_beside_leaves(racks, groups) * chips)
            index += np.where(pod < shape.pods - 1, *before)
        spots["spine"] = places.spines[pod, index // room["spine"]]
    if shape.core:
        spots["core"] = places.cores[np.arange(shape.cores * planes) // room["core"]]
    if manager := shape.access.manager:
        spots["manager"] = np.full(manager.per_plane * planes, siting.manager_spot(bool(shape.early_nodes), core_racks))
    return Racking(shape, spots)
