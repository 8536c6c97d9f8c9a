"""Which leaves of a plane share a pod, in a fabric of three tiers."""

from collections.abc import Sequence
from itertools import groupby

from planner.families.extension.additions import Leaf
from planner.families.extension.standing import ExistingFabric

# The leaves of a pod, by their places among those of the whole design.
Members = list[int]


class PodMaker:
    """Existing pods keep their leaves. Whole groups fill the last pod, and then new ones.

    A pod needs an uplink for every core. With ``least_uplinks``, pods whose leaves have fewer are enlarged.
    """

    def __init__(self, standing: ExistingFabric, leaves: Sequence[Leaf], most_leaves: int, least_uplinks: int) -> None:
        self._standing = standing
        self._leaves = leaves
        self._most_leaves = most_leaves
        self._least_uplinks = least_uplinks

    def pods(self, plane: Members) -> list[Members]:
        standing = self._standing
        in_pods = len(standing.groups) if standing.tiers == 3 else 0
        groups = self._groups(plane)
        pods = self._merged(self._existing([group for group in groups if self._leaves[group[0]].group < in_pods]))
        unplaced = [group for group in groups if self._leaves[group[0]].group >= in_pods]
        for group in unplaced:
            if pods and self._fit_together(pods[-1], group):
                pods[-1] += group
            else:
                pods.append(list(group))
        if len(pods) > 1 and self._is_small(pods[-1]):
            pods[-2:] = self._evened(pods[-2], pods[-1], first_movable=in_pods)
        return pods

    def _groups(self, members: Members) -> list[Members]:
        return [list(group) for _, group in groupby(members, lambda index: self._leaves[index].group)]

    def _existing(self, groups: Sequence[Members]) -> list[Members]:
        """A leaf that replaces an absent one joins the pod of its group."""
        pods: list[Members] = []
        for group in groups:
            devices = [self._leaves[index].device for index in group]
            homes = [None if device is None else self._standing.devices[device].pod for device in devices]
            usual = next(home for home in homes if home is not None)
            for index, home in zip(group, (usual if home is None else home for home in homes), strict=True):
                pods += [[] for _ in range(len(pods), home + 1)]
                pods[home].append(index)
        return pods

    def _merged(self, pods: Sequence[Members]) -> list[Members]:
        """Each pod that is too small takes in those that follow it."""
        merged: list[Members] = []
        for pod in pods:
            if merged and self._is_small(merged[-1]) and self._fit_together(merged[-1], pod):
                merged[-1] += pod
            else:
                merged.append(pod)
        return merged

    def _evened(self, before: Members, last: Members, first_movable: int) -> list[Members]:
        """A last pod that is too small joins the one before it, or else takes some of its groups."""
        if self._fit_together(before, last):
            return [before + last]
        groups = self._groups(before)
        while len(groups) > 1 and self._is_small(last) and self._leaves[groups[-1][0]].group >= first_movable:
            last = groups.pop() + last
        return [[index for group in groups for index in group], last]

    def _fit_together(self, one: Members, other: Members) -> bool:
        return len(one) + len(other) <= self._most_leaves

    def _is_small(self, pod: Members) -> bool:
        return bool(self._least_uplinks) and sum(self._leaves[index].least for index in pod) < self._least_uplinks
