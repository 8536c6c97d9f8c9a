"""One way to grow a fabric, and the pods and counts that follow from it."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from planner.counting import at_least, ceil_div
from planner.families.extension.additions import Addition, Leaf
from planner.families.extension.connections import Media
from planner.families.extension.joining import ALONE, SiteJoin
from planner.families.extension.pods import PodMaker
from planner.families.extension.standing import ExistingFabric
from planner.inputs.catalog.parts import Switch
from planner.inputs.catalog.tables import Catalog
from planner.inputs.scenario.schema import Fabric
from planner.results.link_inventory import Stage


class Ground(NamedTuple):
    """What every way to grow one fabric starts from."""

    standing: ExistingFabric
    catalog: Catalog
    rules: Fabric


class Pod(NamedTuple):
    """A pod in one plane. ``leaves`` count those of the shape, and ``old_spines`` are existing devices."""

    plane: int
    number: int
    leaves: list[int]
    old_spines: list[int]
    new_spines: int
    # Those beyond the fewest that have the ports.
    extra_spines: int = 0

    @property
    def spines(self) -> int:
        return len(self.old_spines) + self.new_spines


@dataclass(frozen=True)
class Grown:
    """The search fills the fields in order. The switches are the models of the new ones."""

    ground: Ground
    tiers: int
    planes: int
    spine: Switch | None
    uplink_gbps: int | None
    join: SiteJoin = ALONE
    additions: tuple[Addition, ...] = ()
    core: Switch | None = None
    core_gbps: int | None = None
    # The most in a pod, in each plane.
    leaves_per_pod: int = 0
    # Whether pods that would have too few uplinks for all cores are merged, or take groups from the pod before.
    enlarges_pods: bool = False
    # Beyond the fewest that have the ports, in each pod that has a new leaf or spine, as far as its leaves reach them.
    extra_spines: int = 0
    media: tuple[tuple[Stage, Media], ...] = ()
    # False until it is known.
    disturbs_links: bool = False

    @property
    def switches(self) -> list[Switch]:
        leaves = [each.access.link_type.switch for each in self.additions if each.groups or each.shared_leaves]
        return [*leaves, *filter(None, (self.spine, self.core))]

    @property
    def rank(self) -> tuple[Any, ...]:
        chassis = sum(each.lots["leaf"].total() for each in self.additions) + sum(self.spine_chassis.values())
        installed = {model for _, model in self.ground.standing.device_counts}
        models = [(each.id not in installed, each.price_evidence == "estimate", each.id) for each in self.switches]
        counts = (
            self.tiers,
            self.planes,
            self.uplink_gbps or 0,
            self.core_gbps or 0,
            -self.leaves_per_pod,
            self.enlarges_pods,
            self.extra_spines,
        )
        media = [
            (each.family, each.upper_module or "", each.lower_module or "")
            for _, own in self.media
            for each in own.values()
        ]
        return chassis, models, counts, [each.rank for each in self.additions], media, self.join.kind

    @cached_property
    def leaves(self) -> list[Leaf]:
        """The leaves, group by group: the existing ones, then each block's new ones, numbered on from those."""
        leaves = sorted((leaf for each in self.additions for leaf in each.old_leaves), key=lambda leaf: leaf.group)
        for addition, first in zip(self.additions, self.first_groups, strict=True):
            leaves += (leaf._replace(group=first + leaf.group) for leaf in addition.leaves)
        return leaves

    @cached_property
    def first_groups(self) -> list[int]:
        """The number of each block's first new group."""
        counts = [len(each.groups) for each in self.additions]
        return [len(self.ground.standing.groups) + sum(counts[:block]) for block in range(len(counts))]

    @cached_property
    def pods(self) -> list[Pod]:
        """The pods. There are none for one tier, or if some leaf cannot reach every spine of its pod."""
        pods = [pod for plane in range(self.planes) for pod in self._pods_of(plane)] if self.tiers > 1 else []
        is_whole = all(pods) and (self.tiers == 3) == (len(pods) > self.planes)
        return list(filter(None, pods)) if is_whole else []

    @cached_property
    def spine_chassis(self) -> dict[int, int]:
        """The number of new spine chassis, by pod. The chips of one chassis may serve any plane."""
        chips = defaultdict[int, int](int)
        for pod in self.pods:
            chips[pod.number] += pod.new_spines
        return {pod: ceil_div(count, self.spine.chips) for pod, count in chips.items() if self.spine and count}

    @property
    def existing_spine_ports(self) -> int:
        """The ports that the existing spines have for leaves' uplinks, used or free."""
        spines = (spine for plane in range(self.planes) for spine in self.ground.standing.switches("spine", plane))
        return sum(map(self.spine_ports, spines))

    @property
    def is_joined_pair(self) -> bool:
        """Whether two joined switches stay so. With spines, they become leaves and lose the links between them."""
        return self.tiers == 1 and bool(self.ground.standing.links_across)

    def links_across(self, plane: int) -> int:
        """The links between the two switches of a joined pair afterwards."""
        return max(leaf.least for leaf in self.leaves if leaf.plane == plane)

    def uplinks(self, pod: Pod) -> list[int]:
        return [max(self.leaves[leaf].least, pod.spines) for leaf in pod.leaves]

    def _links_by_spine(self, pod: Pod) -> Iterator[tuple[Counter[int], int]]:
        """The links by spine of each existing leaf in the pod, with the most that it may have to one spine."""
        for leaf, uplinks in zip((self.leaves[index] for index in pod.leaves), self.uplinks(pod), strict=True):
            if leaf.device is not None:
                yield self.ground.standing.bundles[leaf.device], ceil_div(uplinks, pod.spines)

    @cached_property
    def thins_bundles(self) -> bool:
        """Whether a leaf has more links to some spine than it can keep. More spines only make that worse."""
        return any(max(own.values(), default=0) > most for pod in self.pods for own, most in self._links_by_spine(pod))

    @property
    def parts_leaves_from_spines(self) -> bool:
        return any(own.keys() - pod.old_spines for pod in self.pods for own, _ in self._links_by_spine(pod))

    def model(self, device: int | None, new: Switch | None) -> Switch:
        standing, catalog, _ = self.ground
        switch = new if device is None else catalog.switches[standing.devices[device].model]
        assert switch
        return switch

    def spine_cages(self, spine: int | None) -> int:
        """The cages of a spine that are free for links between switches."""
        standing, switch = self.ground.standing, self.model(spine, self.spine)
        step = max(standing.modes.step(switch, gbps, "leaf_spine") for gbps in (self.uplink_gbps, self.core_gbps))
        return standing.free_cages(spine, switch, step)

    def spine_ports(self, spine: int | None) -> int:
        """The ports that a spine has for leaves' uplinks, used or free, if it has no uplinks of its own."""
        per_cage = self.ground.standing.modes.links(self.model(spine, self.spine), self.uplink_gbps, "leaf_spine")
        return self.spine_cages(spine) * per_cage

    def core_ports(self, core: int | None) -> int:
        """The ports that a core has for spines' uplinks, used or free."""
        standing, switch = self.ground.standing, self.model(core, self.core)
        cage = standing.modes.cage(switch, self.core_gbps, "spine_core")
        return standing.free_cages(core, switch, cage.step) * cage.links if cage else 0

    def uplinks_in_cage(self, spine: int | None) -> int:
        return self.ground.standing.modes.links(self.model(spine, self.spine), self.core_gbps, "spine_core")

    def most_uplinks(self, spine: int | None, downlinks: int) -> int:
        per_cage = self.ground.standing.modes.links(self.model(spine, self.spine), self.uplink_gbps, "leaf_spine")
        return (self.spine_cages(spine) - ceil_div(downlinks, per_cage or 1)) * self.uplinks_in_cage(spine)

    def least_uplinks(self, spine: int | None, downlinks: int) -> int:
        """A spine that has uplinks and gets no more leaves keeps what ratio its ports allow."""
        standing, _, rules = self.ground
        if not (self.core_gbps and self.uplink_gbps):
            return 0
        least = at_least(downlinks * self.uplink_gbps / self.core_gbps / rules.max_core_oversubscription)
        if spine is None or not standing.uplinks[spine]:
            return least
        if downlinks <= standing.downlinks[spine]:
            least = min(least, self.most_uplinks(spine, downlinks))
        return max(least, len(standing.uplinks[spine]))

    def most_downlinks(self, spine: int | None) -> int:
        if spine is not None:
            spine = self.ground.standing.first_alike[spine]
        if spine not in self._most_downlinks:
            links = self.spine_ports(spine)
            if self.core:
                links = bisect_left(
                    range(1, links + 1),
                    True,
                    key=lambda down: self.least_uplinks(spine, down) > self.most_uplinks(spine, down),
                )
            self._most_downlinks[spine] = links
        return self._most_downlinks[spine]

    @cached_property
    def _most_downlinks(self) -> dict[int | None, int]:
        return {}

    def uplinks_for_all_cores(self, plane: int) -> int:
        """About how many uplinks the leaves of a pod need between them, if the pod is to reach every core.

        A core has a port for every pod, so each pod needs at least one port's share of the whole plane.
        """
        cores = {self.ground.standing.first_alike[core] for core in self.ground.standing.switches("core", plane)}
        ports = min(map(self.core_ports, [None, *cores]))
        return ceil_div(sum(leaf.least for leaf in self.leaves if leaf.plane == plane), max(1, ports))

    @property
    def has_small_pod(self) -> bool:
        needed = [self.uplinks_for_all_cores(plane) for plane in range(self.planes)]
        return any(sum(self.leaves[index].least for index in pod.leaves) < needed[pod.plane] for pod in self.pods)

    @property
    def has_full_pod(self) -> bool:
        """Whether the leaves of some pod lack the uplinks for all the ``extra_spines``."""
        return any(pod.extra_spines < self.extra_spines and not self._is_existing(pod) for pod in self.pods)

    def most_cores(self, with_more_spines: bool) -> float:
        """An upper bound on the cores of all planes, as every pod must reach each core of its own."""
        most = dict.fromkeys(range(self.planes), math.inf)
        for pod in filter(self._is_existing, self.pods) if with_more_spines else self.pods:
            most[pod.plane] = min(most[pod.plane], self._most_uplinks_of(pod))
        return sum(most.values())

    def _most_uplinks_of(self, pod: Pod) -> int:
        """An upper bound on the uplinks of a pod's spines."""
        fewest_downlinks = sum(uplinks // pod.spines for uplinks in self.uplinks(pod))
        spines = Counter[int | None](map(self.ground.standing.first_alike.__getitem__, pod.old_spines))
        spines[None] = pod.new_spines
        return sum(count * self.most_uplinks(spine, fewest_downlinks) for spine, count in spines.items())

    def _is_existing(self, pod: Pod) -> bool:
        """Whether a pod of an existing third tier gets no leaf. It then has the fewest spines that it can."""
        return self.ground.standing.tiers == 3 and all(self.leaves[index].device is not None for index in pod.leaves)

    def _pods_of(self, plane: int) -> Iterator[Pod | None]:
        standing = self.ground.standing
        unplaced = standing.switches("spine", plane)
        by_home = defaultdict[int, list[int]](list)
        for spine in unplaced:
            by_home[standing.devices[spine].pod].append(spine)
        members = self._members(plane)
        for number, leaves in enumerate(members):
            if standing.tiers == 3:
                devices = (self.leaves[index].device for index in leaves)
                homes = sorted({standing.devices[device].pod for device in devices if device is not None})
                spines = [spine for home in homes for spine in by_home[home]]
                yield self._with_spines(Pod(plane, number, leaves, spines, 0), takes_all=True)
                continue
            # The spines of two tiers are dealt out over the pods, and the last takes all that are left.
            pod = self._with_spines(Pod(plane, number, leaves, unplaced, 0), takes_all=leaves is members[-1])
            unplaced = unplaced[len(pod.old_spines) :] if pod else unplaced
            yield pod

    def _members(self, plane: int) -> list[list[int]]:
        """The leaves of each pod."""
        leaves = [index for index, leaf in enumerate(self.leaves) if leaf.plane == plane]
        if self.tiers == 2:
            return [leaves]
        least_uplinks = self.uplinks_for_all_cores(plane) if self.enlarges_pods else 0
        return PodMaker(self.ground.standing, self.leaves, self.leaves_per_pod, least_uplinks).pods(leaves)

    def _with_spines(self, pod: Pod, takes_all: bool) -> Pod | None:
        rules, leaves = self.ground.rules, [self.leaves[index] for index in pod.leaves]
        is_existing_pod = self._is_existing(pod)
        fewest = max(len(pod.old_spines) * takes_all, 1 if is_existing_pod else rules.fewest_spines)
        most_extra = 0 if is_existing_pod else self.extra_spines
        of_old = list(map(self.most_downlinks, pod.old_spines))
        alike = Counter(leaf.least for leaf in leaves)
        chosen: Pod | None = None
        for count in range(fewest, min(leaf.most for leaf in leaves) + 1):
            old = pod.old_spines[:count]
            rooms = [*of_old[:count], *[self.most_downlinks(None)] * (count - len(old))]
            uplinks = [(max(least, count), leaves) for least, leaves in alike.items()]
            has_ports = sum(links * leaves for links, leaves in uplinks) <= sum(rooms)
            if has_ports and sum(links // count * leaves for links, leaves in uplinks) <= min(rooms):
                extra = chosen.extra_spines + 1 if chosen else 0
                chosen = pod._replace(old_spines=old, new_spines=count - len(old), extra_spines=extra)
                if extra == most_extra:
                    break
        return chosen if chosen and (is_existing_pod or rules.spines_per_pod in (None, chosen.spines)) else None
