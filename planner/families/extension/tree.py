"""All ways to grow a fabric as a tree: its spines' model, each block's addition, its pods, its spines, its media."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice, product
from math import gcd
from typing import NamedTuple

import numpy as np

from planner.costing.bounds import PriceBounds
from planner.costing.lots import Lot
from planner.costing.metrics import NOTHING, UNAFFORDABLE, Vector, is_possible
from planner.counting import at_least, ceil_div
from planner.families.clos.room import FEEDS
from planner.families.extension.additions import Addition, BlockSpace, Leaf, in_positions
from planner.families.extension.cage_modes import links_in_cage
from planner.families.extension.carrying import least_carried
from planner.families.extension.connections import (
    ConnectionFinder,
    is_slowed,
    least,
)
from planner.families.extension.delivery import ExtensionIdleBounds
from planner.families.extension.demands import Demands
from planner.families.extension.frame import Frame, UnwirableError
from planner.families.extension.free_positions import FreePositions
from planner.families.extension.joining import SiteJoins
from planner.families.extension.managing import Managing, manager_lots, managing
from planner.families.extension.media_tree import CandidateMaker, MediaTree, Racked
from planner.families.extension.positions import racks_and_pdus
from planner.families.extension.shape import Ground, Grown
from planner.families.extension.shared_switch import on_one_switch
from planner.families.interface import Branch
from planner.inputs.catalog.parts import Switch
from planner.inputs.scenario.schema import Fabric
from planner.results.link_inventory import Stage
from planner.results.network import TIERS, cages_of

# One block's additions, each with what it adds to the two bounds of a root.
_Options = list[tuple[Addition, Vector]]
_ABOVE_LEAVES: tuple[Stage, ...] = "leaf_spine", "spine_core"


class _BelowUplinks(NamedTuple):
    """What an addition takes below its uplinks, and the fewest of those. It is the same under every spine."""

    bound: Vector
    # The models of its leaves.
    models: frozenset[str]
    has_room_for_uplinks: bool
    uplinks: int
    from_new_leaves: int


class _UplinkRates(NamedTuple):
    """The least that one uplink adds, and what plant adds to that."""

    link: Vector
    plant: Vector


def fewest_tiers(rules: Fabric) -> int:
    return 3 if rules.core_switch else 2 if rules.spine_switch or rules.spines_per_pod else 1


class ExtensionTree:
    """A bound counts only the links that are added. One that is moved or recabled costs no less than it frees."""

    def __init__(
        self,
        ground: Ground,
        blocks: Sequence[BlockSpace],
        connections: ConnectionFinder,
        prices: PriceBounds,
        frame: Callable[[Grown, Managing], Frame],
        candidate: CandidateMaker,
        demands: Demands,
        joins: SiteJoins,
    ) -> None:
        self._joins = joins
        self._demands = demands
        self._positions = FreePositions(blocks)
        self._idle = ExtensionIdleBounds(blocks, ground)
        self._ground, self._blocks, self._connections, self._prices = ground, blocks, connections, prices
        self._frame, self._candidate, self._standing, self._rules = frame, candidate, ground.standing, ground.rules
        self._hardware = blocks[0].hardware
        self._old = {
            role: [
                ground.catalog.switches[model]
                for model in sorted(model for its_role, model in ground.standing.device_counts if its_role == role)
            ]
            for role in ("leaf", "spine", "core")
        }
        self._below_uplinks = cache(self._find_below_uplinks)
        self._uplink_rates = cache(self._find_uplink_rates)
        self._carried = least_carried(ground.standing, prices, self._least_link())
        self._links_now = ground.standing.links_by_stage
        self._existing_cores = [
            core for plane in range(ground.standing.planes) for core in ground.standing.switches("core", plane)
        ]
        self._leaf_uplinks_now = self._links_now["leaf_spine"] + self._links_now["leaf_leaf"]

    def _least_link(self) -> Vector:
        """A lower bound on any link that could replace an existing one."""
        speeds, uppers = (
            {self._standing.uplink_gbps, self._standing.gbps("spine_core")} - {None},
            self._hardware.for_tier,
        )
        pairs = product(
            [*self._old["leaf"], *self._old["spine"]],
            [*self._old["spine"], *self._old["core"], *uppers("spine"), *uppers("core")],
            speeds,
            _ABOVE_LEAVES,
        )
        return least(
            self._connections.least_rate(connection)
            for lower, upper, gbps, stage in pairs
            if (connection := self._connections.between(lower, upper, gbps or 0, stage))
        )

    def _models(self, tier: str, speed: int | None) -> Iterator[tuple[Switch, int]]:
        """The models for new spines or cores, each with a speed of the links that come up to it."""
        technologies = {each.technology for each in self._old["leaf"]}
        for switch in (each for each in self._hardware.for_tier(tier) if technologies <= {each.technology}):
            speeds = sorted({mode.gbps for mode in switch.port_modes})
            yield from (
                (switch, gbps) for gbps in speeds if speed in (None, gbps) and self._rules.uplink_speed in (None, gbps)
            )

    def roots(self) -> Iterator[Branch]:
        rules, standing = self._rules, self._standing
        fewest = fewest_tiers(rules)
        if standing.displaced:
            fewest = max(fewest, 2)
        most = 1 if self._has_full_leaf() else self._hardware.spec.limits.max_tiers
        if not standing.devices and fewest == 1 and rules.tiers in (None, 1):
            for additions in on_one_switch(self._blocks):
                shape = Grown(self._ground, 1, additions[0].access.planes, None, None)
                yield from self._root(shape, [[addition] for addition in additions])
        for tiers in range(max(fewest, standing.tiers or 2), most + 1):
            tops = [(None, standing.uplink_gbps)] if tiers == 1 else list(self._models("spine", standing.uplink_gbps))
            for spine, gbps in tops if rules.tiers in (None, tiers) else ():
                technology = (spine or self._old["leaf"][0]).technology
                options = [block.additions(technology, gbps) for block in self._blocks]
                for planes in sorted({each.access.planes for each in options[0]}):
                    yield from self._root(Grown(self._ground, tiers, planes, spine, gbps), options)

    def _has_full_leaf(self) -> bool:
        """Whether an existing leaf has no cage for an uplink, so that it can reach no spine."""
        standing = self._standing
        leaves = (leaf for group in standing.groups for plane in group.leaves for leaf in plane if leaf is not None)
        switches = {leaf: self._ground.catalog.switches[standing.devices[leaf].model] for leaf in leaves}
        return any(standing.fixed_cages(leaf) >= cages_of(switch) for leaf, switch in switches.items())

    def _find_uplink_rates(self, leaves: frozenset[str], spine: str, gbps: int) -> _UplinkRates | None:
        switches = self._ground.catalog.switches
        models, new = [switches[leaf] for leaf in leaves], switches[spine]
        if not (models and all(self._connections.between(model, new, gbps) for model in models)):
            return None
        pairs = product(models, [new, *self._old["spine"]])
        connections = [connection for pair in pairs if (connection := self._connections.between(*pair, gbps))]
        return _UplinkRates(
            link=least(map(self._connections.least_rate, connections)),
            plant=least(map(self._connections.least_plant_rate, connections)),
        )

    def _least_uplinks(self, shape: Grown, leaves: frozenset[str], added: int, from_new_leaves: int) -> Vector | None:
        """A lower bound on new uplinks from these models of leaf, or ``None`` if one cannot be joined to the new spines.

        No existing trunk starts in the rack of a new leaf.
        """
        assert shape.spine
        if not (rates := self._uplink_rates(leaves, shape.spine.id, shape.uplink_gbps or 0)):
            return None
        return added * rates.link + (from_new_leaves * rates.plant if from_new_leaves else NOTHING)

    def _find_below_uplinks(self, addition: Addition) -> _BelowUplinks:
        leaves = [*addition.old_leaves, *addition.leaves]
        from_new = sum(max(leaf.least, self._rules.fewest_spines) for leaf in leaves if leaf.device is None)
        from_old = sum(leaf.least - self._uplinks_now(leaf) for leaf in leaves if leaf.device is not None)
        per_link = least(map(self._connections.least_rate, addition.fill_connections.values()))
        return _BelowUplinks(
            bound=addition.least + addition.filled_links * per_link + self._racks(addition.leaf_racks),
            models=frozenset(leaf.switch.id for leaf in leaves),
            has_room_for_uplinks=all(leaf.most >= 1 for leaf in leaves),
            uplinks=from_new + from_old,
            from_new_leaves=from_new,
        )

    def _root(self, shape: Grown, additions: Sequence[Sequence[Addition]]) -> Iterator[Branch]:
        """Until its pods are known a shape has two bounds: by the ports that its uplinks take, and by its fewest
        switches.
        """
        port, above, options = (
            self._port(shape.spine, shape.uplink_gbps),
            self._above_an_uplink(shape),
            list[_Options](),
        )
        for own in additions:
            options.append([])
            for addition in (each for each in own if each.access.planes == shape.planes):
                below = self._below_uplinks(addition)
                # A block has no leaf of its own if its nodes are all on another's switch.
                if shape.tiers == 1 or not below.models:
                    if not (addition.groups and self._standing.devices):
                        options[-1].append((addition, np.array([below.bound, below.bound])))
                elif below.has_room_for_uplinks:
                    links = self._least_uplinks(shape, below.models, below.uplinks, below.from_new_leaves)
                    if links is not None:
                        cabled = below.bound + links
                        options[-1].append((addition, np.array([cabled + below.uplinks * (port + above), cabled])))
        if all(options):
            spines = [each for plane in range(shape.planes) for each in self._standing.switches("spine", plane)]
            ports = shape.existing_spine_ports
            now, is_new = self._leaf_uplinks_now, self._standing.tiers < shape.tiers
            lacking = max(0, self._rules.fewest_spines * shape.planes * (shape.tiers - 1) - len(spines)) * is_new
            switches = self._switches(shape.spine, ceil_div(lacking, shape.spine.chips if shape.spine else 1))
            switches = switches + least(self._prices.rate(Lot(core.id)) for core, _ in self._cores(shape)) * (
                is_new and shape.tiers == 3
            )
            # Cores and managers may take any part that has a break or is owned.
            start = self._carried - self._prices.credit(self._prices.costs.awarded)
            start = start + np.stack([now * above - port * (ports - now), switches])
            for join in self._joins.ways(self._tops(shape, options[0][0][0]), shape.planes):
                root = self._with_blocks(replace(shape, join=join), start + join.least(self._prices), options)
                yield replace(root, site_links=frozenset([join.kind]))

    def _tops(self, shape: Grown, addition: Addition) -> Iterator[Switch]:
        """The models that the top tier may have."""
        yield from self._old[TIERS[shape.tiers - 1]]
        if shape.tiers == 3:
            yield from (core for core, _ in self._cores(shape))
        elif shape.spine:
            yield shape.spine
        elif not self._standing.devices:
            yield addition.access.link_type.switch

    def _cores(self, shape: Grown) -> list[tuple[Switch, int]]:
        """The models that new cores may be, each with a speed."""
        models = self._models("core", self._standing.gbps("spine_core"))
        spine, slowest = shape.spine, shape.uplink_gbps or 0
        return [
            (core, gbps)
            for core, gbps in models
            if spine and gbps >= slowest and self._connections.between(spine, core, gbps, "spine_core")
        ]

    def _above_an_uplink(self, shape: Grown) -> Vector:
        """One uplink's share of the links and ports above its spine, where a fabric gets its first cores."""
        if not (self._standing.tiers < shape.tiers == 3 and shape.spine):
            return NOTHING
        share, spines = (
            (shape.uplink_gbps or 0) / self._rules.max_core_oversubscription,
            [shape.spine, *self._old["spine"]],
        )
        return least(
            (
                self._connections.least_rate(connection)
                + self._port(core, gbps)
                + self._port(shape.spine, gbps) * (not self._old["spine"])
            )
            * share
            / gbps
            for core, gbps in self._cores(shape)
            for spine in spines
            if (connection := self._connections.between(spine, core, gbps, "spine_core"))
        )

    def _uplinks_now(self, leaf: Leaf) -> int:
        return 0 if leaf.device is None else len(self._standing.uplinks[leaf.device])

    def _port(self, switch: Switch | None, gbps: int | None) -> Vector:
        return (
            self._prices.rate(Lot(switch.id)) / (switch.cages * links_in_cage(switch, gbps))
            if switch and gbps
            else NOTHING
        )

    def _racks(self, count: int) -> Vector:
        """A lower bound on so many racks of switches, if they are bought. Each has a PDU on every feed."""
        if not (count and self._hardware.rack_and_pdu):
            return NOTHING
        rack, pdu = self._hardware.rack_and_pdu
        return self._prices.rates([(Lot(rack.id), count), (Lot(pdu.id), FEEDS * count)])

    def _with_blocks(self, shape: Grown, chosen: Vector, options: Sequence[_Options]) -> Branch:
        def expand() -> Iterator[Branch]:
            for addition, bounds in options[0]:
                yield self._with_blocks(
                    replace(shape, additions=(*shape.additions, addition)), chosen + bounds, options[1:]
                )

        if not self._positions.may_hold(shape, ((addition for addition, _ in own) for own in options)):
            return Branch(shape, UNAFFORDABLE)
        both = sum((np.min([bounds for _, bounds in own], axis=0) for own in options), chosen)
        idle = self._idle.of(shape, ((addition for addition, _ in own) for own in options))
        return Branch(shape, both.max(axis=0) + idle, expand if options else partial(self._pod_sizes, shape))

    def _mixes_generations(self, shape: Grown) -> bool:
        """A switch whose ports are spread over several chips is not known to run at two speeds in one fabric."""
        used = {(each.access.link_type.switch, each.access.link_type.gbps) for each in shape.additions if each.groups}
        used |= {(switch, shape.uplink_gbps or 0) for switch in shape.switches if switch is not shape.core}
        fastest = max(each.access.link_type.gbps for each in shape.additions)
        return any(is_slowed(switch, gbps) and gbps < fastest for switch, gbps in used)

    def _pod_sizes(self, shape: Grown) -> Iterator[Branch]:
        if self._mixes_generations(shape) or not self._demands.edge_may_meet(shape):
            return
        if not (additions := in_positions(shape.additions)):
            return
        shape = replace(shape, additions=additions)
        widths = Counter(leaf.group for leaf in shape.leaves if leaf.plane == 0)
        if shape.tiers < 3:
            if (self._rules.groups_per_pod or len(widths)) >= len(widths):
                yield from self._spine_counts(shape)
            return
        widest, pin, step = max(widths.values()), self._rules.groups_per_pod, gcd(*widths.values())
        for core, gbps in self._cores(shape):
            cored = replace(shape, core=core, core_gbps=gbps)
            largest = min(cored.most_downlinks(None), widths.total()) // step * step
            # The largest pods that the spines allow keep the most links where they are.
            sizes = [pin * widest] if pin else range(largest, widest - 1, -step)
            sized = (replace(cored, leaves_per_pod=size) for size in sizes)
            for each in islice((each for each in sized if each.pods), 1):
                yield from self._spine_counts(each)
                enlarged = replace(each, enlarges_pods=True)
                if each.has_small_pod and enlarged.pods != each.pods:
                    yield from self._spine_counts(enlarged)

    def _spine_counts(self, shape: Grown) -> Iterator[Branch]:
        """The branches for this count and, behind the same bound, every larger one."""
        if (shape.tiers > 1 and not shape.pods) or not self._positions.may_hold_its_spines(shape):
            return

        def expand() -> Iterator[Branch]:
            more = replace(shape, extra_spines=shape.extra_spines + 1)
            larger = self._spine_counts(more) if more.pods != shape.pods else ()
            if shape.core and shape.most_cores(with_more_spines=False) < fewest_cores:
                yield from larger
                return
            # Once some pod is full, the others get more spines only if they need them to reach every core.
            larger, if_unwirable = ((), larger) if more.has_full_pod else (larger, ())
            if self._demands.spines_may_meet(shape) and (managed := managing(shape)):
                yield Branch(
                    replace(shape, disturbs_links=True)
                    if shape.thins_bundles or shape.parts_leaves_from_spines
                    else shape,
                    bound + self._prices.rates(manager_lots(shape, managed).items()),
                    partial(self._media, shape, managed, bound, list(if_unwirable)),
                )
            yield from larger

        links = sum(sum(shape.uplinks(pod)) for pod in shape.pods)
        fewest_cores = self._fewest_cores(shape, links) if shape.core else 0
        if shape.core and shape.most_cores(with_more_spines=True) < fewest_cores:
            return
        bound = (
            self._carried
            - self._prices.credit(self._prices.costs.awarded)
            + sum(self._below_uplinks(addition).bound for addition in shape.additions)
            + shape.join.least(self._prices)
            + self._idle.of(shape)
        )
        if shape.tiers > 1:
            uplinks = (pair for pod in shape.pods for pair in zip(pod.leaves, shape.uplinks(pod), strict=True))
            from_new = sum(count for leaf, count in uplinks if shape.leaves[leaf].device is None)
            models = frozenset(leaf.switch.id for leaf in shape.leaves)
            if (of_uplinks := self._least_uplinks(shape, models, links - self._leaf_uplinks_now, from_new)) is None:
                return
            bound = bound + of_uplinks
        bound = bound + self._switches(shape.spine, sum(shape.spine_chassis.values())) + self._least_cores(shape, links)
        if is_possible(bound) and self._has_addresses(shape):
            yield Branch(replace(shape, disturbs_links=True) if shape.thins_bundles else shape, bound, expand)

    def _switches(self, model: Switch | None, chassis: int) -> Vector:
        return self._prices.rate(Lot(model.id)) * chassis if model else NOTHING

    def _core_links_added(self, shape: Grown, uplinks_of_leaves: int) -> int:
        """A lower bound on the new links between spines and cores."""
        assert shape.core_gbps
        # A spine that has uplinks may keep its own oversubscription.
        counted = uplinks_of_leaves - sum(
            shape.most_downlinks(spine)
            for pod in shape.pods
            for spine in pod.old_spines
            if self._standing.uplinks[spine]
        )
        return at_least(
            max(0, counted) * (shape.uplink_gbps or 0) / shape.core_gbps / self._rules.max_core_oversubscription
        )

    def _core_ports_lacking(self, shape: Grown, added: int) -> int:
        return max(0, added + self._links_now["spine_core"] - sum(map(shape.core_ports, self._existing_cores)))

    def _fewest_cores(self, shape: Grown, uplinks_of_leaves: int) -> int:
        """A lower bound on the cores of all planes, with those that exist."""
        lacking = self._core_ports_lacking(shape, self._core_links_added(shape, uplinks_of_leaves))
        return len(self._existing_cores) + ceil_div(lacking, shape.core_ports(None) or 1)

    def _least_cores(self, shape: Grown, uplinks_of_leaves: int) -> Vector:
        if not (shape.core and shape.core_gbps):
            return NOTHING
        added = self._core_links_added(shape, uplinks_of_leaves)
        pairs = product([shape.model(None, shape.spine), *self._old["spine"]], [shape.core, *self._old["core"]])
        rate = least(
            self._connections.least_rate(connection)
            for pair in pairs
            if (connection := self._connections.between(*pair, shape.core_gbps, "spine_core"))
        )
        lacking = self._core_ports_lacking(shape, added)
        return added * rate + self._switches(
            shape.core, ceil_div(lacking, shape.core.cages * links_in_cage(shape.core, shape.core_gbps))
        )

    def _has_addresses(self, shape: Grown) -> bool:
        """Whether the subnet has enough addresses for the shape, before its cores are counted."""
        return self._addresses(shape) >= (len(shape.leaves) + sum(pod.spines for pod in shape.pods)) / shape.planes

    def _addresses(self, shape: Grown) -> float:
        """The number of addresses that a plane has left for switches and appliances."""
        technology = self._ground.catalog.technologies[shape.leaves[0].switch.technology]
        adapters = sum(each.block.new_nodes * each.access.rails for each in shape.additions)
        return (technology.max_addresses or np.inf) - adapters - self._links_now["node_leaf"] / shape.planes

    def _media(self, shape: Grown, managed: Managing, bound: Vector, if_unwirable: list[Branch]) -> Iterator[Branch]:
        try:
            frame = self._frame(shape, managed)
        except UnwirableError:
            yield from if_unwirable
            return
        if sum(each.role not in ("node", "adapter") for each in frame.devices) / shape.planes > self._addresses(shape):
            return
        if not self._demands.are_met(frame):
            return
        fixed = (
            sum(each.least for each in shape.additions)
            + shape.join.least(self._prices)
            + self._idle.of(shape)
            + self._prices.rates(manager_lots(shape, managed).items())
        )
        above_leaves = Counter[Lot]()
        if shape.spine:
            above_leaves[Lot(shape.spine.id)] += sum(shape.spine_chassis.values())
        if shape.core:
            above_leaves[Lot(shape.core.id)] += ceil_div(len(frame.new("core")), shape.core.chips)
        fixed = fixed + self._prices.rates((+above_leaves).items())
        if fittings := self._hardware.rack_and_pdu:
            new = frame.devices[len(self._standing.devices) :]
            fixed = fixed + self._prices.rates(racks_and_pdus(new, *fittings, self._ground.catalog).items())
        boxes = sum((lots for addition in shape.additions for lots in addition.lots.values()), +above_leaves)
        racked = Racked(frame, fixed, self._carried, boxes)
        yield MediaTree(racked, self._connections, self._prices, self._candidate).root(bound)
