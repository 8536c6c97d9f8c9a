"""What the links of a whole design give: latency, oversubscription, and what one switch failure leaves."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import product
from typing import NamedTuple

from planner.families.extension.frame import Frame
from planner.families.extension.shape import Grown
from planner.inputs.catalog.parts import Switch
from planner.inputs.scenario.defaults import NS_PER_METRE
from planner.results.link_inventory import Link, Stage
from planner.results.listed_plant import NONE
from planner.wiring.outages import chassis_by_device

_STAGES: tuple[Stage, ...] = "node_leaf", "leaf_spine", "spine_core"
_TIERS = "leaf", "spine", "core"


class Span(NamedTuple):
    """Links between two devices. ``gbps`` is their sum."""

    stage: Stage
    plane: int
    lower: int
    upper: int
    gbps: int
    metres: float


class NodeGroup(NamedTuple):
    """The nodes of one block on one group's leaves."""

    block: int
    group: int
    gbps_per_gpu: float


def node_groups(shape: Grown) -> Iterator[NodeGroup]:
    for block, (addition, first) in enumerate(zip(shape.additions, shape.first_groups, strict=True)):
        access = addition.access
        per_rail = shape.planes / addition.block.hardware.system.gpus_per_node
        for number, group in enumerate(shape.ground.standing.groups):
            if group.block == block:
                yield NodeGroup(block, number, group.rails * group.gbps * per_rail)
        new_groups = [0] if addition.shared_leaves else range(first, first + len(addition.groups))
        for number in new_groups:
            yield NodeGroup(block, number, access.rails * access.link_type.gbps * per_rail)


def delay_ns(switch: Switch) -> float:
    """The delay through a switch. It is infinite where it is unknown, which no limit allows."""
    return math.inf if switch.latency_ns is None else switch.latency_ns


class Paths:
    def __init__(self, frame: Frame, allowance_m: float) -> None:
        self._frame = frame
        self._shape = frame.shape
        self._spans = list(self._list_spans(allowance_m))
        self._down = Counter[int]()
        self._up = Counter[int]()
        for span in self._spans:
            self._up[span.lower] += span.gbps
            if span.stage == "leaf_leaf":
                self._up[span.upper] += span.gbps
            else:
                self._down[span.upper] += span.gbps

    def _list_spans(self, allowance_m: float) -> Iterator[Span]:
        """A link that stays is as long as its cable, and a new one as its route."""
        frame = self._frame
        for link in frame.kept:
            if link.stage in (*_STAGES, "leaf_leaf"):
                metres = (link.length_m or allowance_m) + self._beyond_its_cable_m(link)
                yield Span(link.stage, link.plane, link.a_device, link.b_device, link.gbps, metres)
        for stage, links in frame.wanted.items():
            for wanted in links:
                yield Span(
                    stage, wanted.plane, wanted.lower, wanted.upper, wanted.connection.upper.gbps, wanted.route_m
                )
        pairs = []
        for placed in frame.groups:
            group = placed.group.shape
            for node, (place, leaf) in product(placed.nodes, enumerate(placed.leaves)):
                pairs.append((place // group.leaves_per_group, node, leaf, group.rails_per_leaf * group.leaf.gbps))
        routes = frame.routes("node_leaf", [pair[1] for pair in pairs], [pair[2] for pair in pairs])
        for pair, route in zip(pairs, routes, strict=True):
            yield Span("node_leaf", *pair, route)

    def _beyond_its_cable_m(self, link: Link) -> float:
        """The length of an existing link's trunk and patch cord."""
        if not (passage := link.passage):
            return 0.0
        standing, catalog, _ = self._shape.ground
        trunk_m = 0.0 if passage.trunk == NONE else catalog.fittings[standing.plant.trunks[passage.trunk].part].length_m
        return trunk_m + catalog.cables[passage.patch].length_m

    def models(self, role: str) -> list[Switch]:
        names = {device.model for device in self._frame.devices if device.role == role}
        return [self._shape.ground.catalog.switches[name] for name in sorted(names)]

    @property
    def speeds(self) -> set[int]:
        """The speeds of single links."""
        speeds = {link.gbps for link in self._frame.kept if link.stage in _STAGES}
        speeds |= {addition.access.link_type.gbps for addition in self._shape.additions if addition.block.new_nodes}
        return speeds | set(filter(None, (self._shape.uplink_gbps, self._shape.core_gbps)))

    def _longest_ns(self, stage: Stage) -> float:
        return NS_PER_METRE * max(span.metres for span in self._spans if span.stage == stage)

    @cached_property
    def _steps_ns(self) -> list[float]:
        """The latencies going up: the longest link of each stage, then the slowest switch above it."""
        steps = []
        for stage, role in zip(_STAGES[: self._shape.tiers], _TIERS, strict=False):
            steps += [self._longest_ns(stage), max(map(delay_ns, self.models(role)))]
        return steps

    @property
    def latency_up_us(self) -> float:
        return sum(self._steps_ns) / 1000

    @property
    def latency_us(self) -> float:
        *way_up, top = self._steps_ns
        turn = 2 * top + self._longest_ns("leaf_leaf") if self._shape.is_joined_pair else top
        return (2 * sum(way_up) + turn) / 1000

    def _worst_ratio(self, role: str) -> float:
        """The worst ratio of downlink over uplink bandwidth. It is 0 for the top tier."""
        switches = (number for number, device in enumerate(self._frame.devices) if device.role == role)
        return max((self._down[switch] / self._up[switch] for switch in switches if self._up[switch]), default=0.0)

    @cached_property
    def leaf_taper(self) -> float:
        return self._worst_ratio("leaf")

    @cached_property
    def _spine_taper(self) -> float:
        return max(1.0, self._worst_ratio("spine"))

    @property
    def taper(self) -> float:
        return self.leaf_taper * self._spine_taper

    @cached_property
    def _chassis(self) -> list[int]:
        standing, catalog, _ = self._shape.ground
        return chassis_by_device(self._frame.devices, len(standing.devices), catalog)

    def shares_after_spine_failure(self) -> dict[int, float]:
        """The share of each group's node bandwidth that the worst failure of a spine chassis leaves."""
        lost_by_leaf = defaultdict[int, Counter[int]](Counter)
        for span in self._spans:
            if span.stage == "leaf_spine":
                lost_by_leaf[span.lower][self._chassis[span.upper]] += span.gbps
        leaves_by_group = defaultdict(list)
        for number, device in enumerate(self._frame.devices):
            if device.role == "leaf" and self._down[number]:
                leaves_by_group[device.group].append(number)

        def share(leaf: int, failed: int | None) -> float:
            if not self._up[leaf]:
                return 1.0
            left = self._up[leaf] - (0 if failed is None else lost_by_leaf[leaf][failed])
            return min(1.0, left / self._down[leaf] / self._spine_taper)

        shares = {}
        for group, leaves in leaves_by_group.items():
            failures = [None, *{chassis for leaf in leaves for chassis in lost_by_leaf[leaf]}]
            shares[group] = min(sum(share(leaf, failed) for leaf in leaves) for failed in failures) / len(leaves)
        return shares

    def is_redundant(self) -> bool:
        """Whether, whichever chassis fails, some plane still joins all the nodes."""
        fatal_by_plane = (self._fatal_chassis(plane) for plane in range(self._shape.planes))
        return not set.intersection(*fatal_by_plane)

    def _fatal_chassis(self, plane: int) -> set[int]:
        """The chassis that one plane cannot do without.

        Each leaf reaches every spine of its pod, and each pod every core. So it is those that are the only way up from
        a node, a leaf or a pod.
        """
        devices = self._frame.devices
        ways_up = defaultdict[tuple[str, int], set[int]](set)
        is_one_group = len({leaf.group for leaf in self._shape.leaves}) == 1
        for span in self._spans:
            if span.plane != plane:
                continue
            if span.stage == "node_leaf":
                # Nothing tells which unnamed adapters are one node's, so their group counts as one node.
                lower = devices[span.lower]
                sender = ("node", span.lower) if lower.role == "node" else ("group", lower.group)
                ways_up[sender].add(self._chassis[span.upper])
            elif span.stage == "leaf_spine" and not is_one_group:
                ways_up["leaf", span.lower].add(self._chassis[span.upper])
            elif span.stage == "spine_core":
                ways_up["pod", devices[span.lower].pod].add(self._chassis[span.upper])
        if any(device.role == "node" and ("node", number) not in ways_up for number, device in enumerate(devices)):
            return set(self._chassis)
        return {chassis for ways in ways_up.values() if len(ways) == 1 for chassis in ways}
