"""Redundancy, latency and bandwidth after a failure, as tests of an extension.

They only rule designs out, so no bound changes.
"""

from collections import Counter

from planner.families.extension.additions import Leaf
from planner.families.extension.frame import Frame
from planner.families.extension.paths import Paths, delay_ns, node_groups
from planner.families.extension.shape import Ground, Grown
from planner.inputs.scenario.defaults import NS_PER_METRE
from planner.inputs.scenario.fabrics import FabricSpec

_ROUNDING = 1e-9


def _share_lost(shape: Grown, leaf: Leaf, uplinks_left: int) -> float:
    """The share of its nodes' bandwidth that a leaf cannot carry on so many uplinks."""
    up_gbps = max(0, uplinks_left) * (shape.uplink_gbps or 0)
    return 1 - up_gbps / leaf.down_gbps if up_gbps < leaf.down_gbps else 0.0


class Demands:
    """The ``may_meet`` tests look at counts alone.

    They spare the search from wiring designs that ``are_met`` would refuse.
    """

    def __init__(self, spec: FabricSpec, ground: Ground, allowance_m: float) -> None:
        self._ground = ground
        self._allowance_m = allowance_m
        self._redundant = spec.rules.redundant
        self._latency_us = spec.limits.latency
        self._gbps_after_failure = [block.gbps_after_spine_failure for block in spec.blocks]
        node_links = [link for link in ground.standing.fixed_links if link.stage == "node_leaf"]
        self._longest_node_cable_m = max((link.length_m for link in node_links), default=0.0)
        self._models = set(ground.standing.device_counts)

    def are_met(self, frame: Frame) -> bool:
        if not (self._redundant or self._latency_us is not None or any(self._gbps_after_failure)):
            return True
        paths = Paths(frame, self._allowance_m)
        if self._redundant and not paths.is_redundant():
            return False
        if self._latency_us is not None and paths.latency_us > self._latency_us + _ROUNDING:
            return False
        return not any(self._gbps_after_failure) or self._keeps_enough(frame.shape, paths.shares_after_spine_failure())

    def _keeps_enough(self, shape: Grown, shares: dict[int, float]) -> bool:
        return all(
            nodes.gbps_per_gpu * shares.get(nodes.group, 1.0) >= self._gbps_after_failure[nodes.block] - _ROUNDING
            for nodes in node_groups(shape)
        )

    def edge_may_meet(self, shape: Grown) -> bool:
        """Whether a shape whose additions are chosen may meet the requirements, whatever its spines."""
        if self._redundant and min(Counter(leaf.group for leaf in shape.leaves).values()) == 1:
            return False
        if any(self._gbps_after_failure) and not self._keeps_enough(shape, self._best_shares(shape)):
            return False
        return self._latency_us is None or self._least_latency_us(shape) <= self._latency_us + _ROUNDING

    def _best_shares(self, shape: Grown) -> dict[int, float]:
        """The best share of bandwidth that each group can keep.

        Even with a spine for each of its free ports, a leaf loses an uplink when one fails.
        """
        widths = Counter(leaf.group for leaf in shape.leaves)
        shares = dict.fromkeys(widths, 1.0)
        if shape.tiers > 1:
            for leaf in shape.leaves:
                left = 1 - _share_lost(shape, leaf, leaf.most - 1) / widths[leaf.group]
                shares[leaf.group] = min(shares[leaf.group], left)
        return shares

    def _least_latency_us(self, shape: Grown) -> float:
        switches = self._ground.catalog.switches

        def slowest_standing(tier: str) -> float:
            return max((delay_ns(switches[model]) for role, model in self._models if role == tier), default=0.0)

        delays = [max(delay_ns(leaf.switch) for leaf in shape.leaves)]
        if shape.spine:
            delays.append(slowest_standing("spine") or delay_ns(shape.spine))
        if shape.tiers == 3:
            delays.append(slowest_standing("core"))
        return (2 * (self._longest_node_cable_m * NS_PER_METRE + sum(delays[:-1])) + delays[-1]) / 1000

    def spines_may_meet(self, shape: Grown) -> bool:
        """Whether a shape with its count of spines may meet the requirements.

        A spine that fails takes at least a leaf's smallest bundle of uplinks.
        """
        if not any(self._gbps_after_failure):
            return True
        widths = Counter(leaf.group for leaf in shape.leaves)
        shares = dict.fromkeys(widths, 1.0)
        for pod in shape.pods:
            left = dict.fromkeys(widths, 1.0)
            for index, uplinks in zip(pod.leaves, shape.uplinks(pod), strict=True):
                leaf = shape.leaves[index]
                left[leaf.group] -= _share_lost(shape, leaf, uplinks - uplinks // pod.spines) / widths[leaf.group]
            shares = {group: min(share, left[group]) for group, share in shares.items()}
        return self._keeps_enough(shape, shares)
