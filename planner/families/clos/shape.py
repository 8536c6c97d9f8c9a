"""A design: hardware for each tier, and the counts of a regular Clos."""

import math
from dataclasses import dataclass
from typing import Any, Self

from planner.counting import ceil_div
from planner.families.site_links import Border
from planner.hall.interface import Blocks, Hall, Siting
from planner.hall.racks import Racks
from planner.hardware.links import Access, LinkType
from planner.inputs.catalog.parts import Switch, nameplate_watts
from planner.inputs.scenario.schema import Placement


@dataclass(frozen=True)
class Clos:
    """Counts are per plane. The search fills the fields in order, so later ones may still be lower bounds."""

    access: Access
    nodes: int
    rails: int
    tiers: int
    placement: Placement
    rails_per_leaf: int
    nodes_per_group: int = 0

    spine: LinkType | None = None
    groups_per_pod: int = 1
    spines_per_pod: int = 0
    links_per_spine: int = 0

    core: LinkType | None = None
    spines_per_set: int = 1
    cores_per_set: int = 0
    links_per_core: int = 0

    # A ceiling on the uplinks of a leaf, where the search splits by them.
    most_uplinks: int | None = None
    border: Border | None = None
    # For each phase before the last: its nodes and, if spines are deferred, its spines.
    early_nodes: tuple[int, ...] = ()
    early_spines: tuple[int, ...] = ()
    # Which of the hall's ``fills`` its racks of switches have.
    fill: int = 0
    # The most chassis in a rack, where its racks are emptier than that fill allows.
    chassis_per_rack: int | None = None

    def but(self, **changes: object) -> Self:
        """A copy with changes, like ``dataclasses.replace`` but without its checks, as the search makes one for each
        branch.
        """
        shape = object.__new__(type(self))
        vars(shape).update(vars(self), **changes)
        return shape

    @property
    def leaf(self) -> LinkType:
        return self.access.link_type

    @property
    def planes(self) -> int:
        return self.access.planes

    @property
    def groups(self) -> int:
        return ceil_div(self.nodes, self.nodes_per_group)

    @property
    def pods(self) -> int:
        return ceil_div(self.groups, self.groups_per_pod)

    @property
    def groups_in_last_pod(self) -> int:
        return self.groups - (self.pods - 1) * self.groups_per_pod

    @property
    def leaves_per_group(self) -> int:
        return self.rails // self.rails_per_leaf

    @property
    def leaves_per_pod(self) -> int:
        return self.leaves_per_group * self.groups_per_pod

    @property
    def leaves(self) -> int:
        return self.groups * self.leaves_per_group

    @property
    def spines(self) -> int:
        return self.pods * self.spines_per_pod

    @property
    def cores(self) -> int:
        return self.spines_per_pod // self.spines_per_set * self.cores_per_set

    @property
    def leaf_uplinks(self) -> int:
        return self.spines_per_pod * self.links_per_spine

    @property
    def spine_downlinks(self) -> int:
        return self.leaves_per_pod * self.links_per_spine

    @property
    def spine_uplinks(self) -> int:
        return self.cores_per_set * self.links_per_core

    @property
    def node_bundle(self) -> int:
        return self.access.bundle(self.rails_per_leaf)

    def leaf_chassis(self, groups: int) -> int:
        """Chassis for the leaves of some groups that are placed together. Chips of one chassis may serve any plane."""
        return ceil_div(groups * self.leaves_per_group * self.planes, self.leaf.switch.chips)

    @property
    def chassis(self) -> dict[str, int]:
        """Installed chassis by tier, over all planes."""
        if self.placement == "beside-spines":
            full_pods = (self.pods - 1) * self.leaf_chassis(self.groups_per_pod)
            counts = {"leaf": full_pods + self.leaf_chassis(self.groups_in_last_pod)}
        else:
            counts = {"leaf": self.groups * self.leaf_chassis(1)}
        if self.spine:
            counts["spine"] = self.pods * ceil_div(self.spines_per_pod * self.planes, self.spine.switch.chips)
        if self.core:
            counts["core"] = ceil_div(self.cores * self.planes, self.core.switch.chips)
        return counts

    @property
    def is_redundant(self) -> bool:
        """Whether every two nodes stay joined when any one chassis fails. One group needs no spine for that."""
        spines = ceil_div(self.spines_per_pod * self.planes, self.spine.switch.chips) if self.spine else 0
        return self.leaf_chassis(1) > 1 and (self.groups == 1 or spines > 1) and self.chassis.get("core") != 1

    @property
    def link_types(self) -> dict[str, LinkType]:
        tiers = {"leaf": self.leaf, "spine": self.spine, "core": self.core}
        return {tier: link_type for tier, link_type in tiers.items() if link_type}

    @property
    def switches(self) -> list[Switch]:
        return [link_type.switch for link_type in self.link_types.values()]

    def panel_units(self, tier: str) -> float:
        """The height that each chassis keeps free for plant. It does not depend on counts that are still open."""
        link_type, above = (
            (self.leaf, self.spine)
            if tier == "leaf"
            else (self.spine, self.core)
            if tier == "spine"
            else (self.core, None)
        )
        if not (link_type and (link_type.plant or (above and above.plant))):
            return 0.0
        downlinks = self.nodes_per_group * self.rails_per_leaf if tier == "leaf" else link_type.radix
        cages = link_type.cages_for_uplinks(downlinks) if tier == "leaf" else link_type.cages
        down = link_type.plant.units_for(downlinks, at_upper_end=True) if link_type.plant else 0.0
        up = above.plant.units_for(cages * above.lower.links, at_upper_end=False) if above and above.plant else 0.0
        return (down + up if tier == "leaf" else max(down, up)) * link_type.switch.chips

    def racks_in(self, hall: Hall) -> Racks:
        """The shape's racks of switches, as full as it fills them."""
        racks = hall.fills[self.fill]
        return racks.holding(self.chassis_per_rack) if self.chassis_per_rack else racks

    def racks_for(self, racks: Racks, tier: str, chassis: int) -> int:
        return racks.racks_for(getattr(self, tier).switch, chassis, self.panel_units(tier))

    def room_for(self, racks: Racks, tier: str) -> int:
        return racks.room_for(getattr(self, tier).switch, self.panel_units(tier))

    def room_beside_leaves(self, racks: Racks, groups: int) -> int:
        """The room for spines in the last rack of a pod's leaves.

        Where there is plant, each tier has racks of its own.
        """
        assert self.spine
        if self.leaf.plant or self.panel_units("spine"):
            return 0
        return racks.room_beside(self.leaf.switch, self.leaf_chassis(groups), self.spine.switch)

    def with_each_fill(self, hall: Hall) -> list[Self]:
        """This shape with each fill of the hall at which a rack takes each of its switches."""
        switches = self.switches
        return [self.but(fill=at) for at, racks in enumerate(hall.fills) if all(map(racks.room_for, switches))]

    def sited(self, hall: Hall) -> Siting:
        return hall.place(self.blocks(hall))

    def blocks(self, hall: Hall) -> Blocks:
        racks = self.racks_in(hall)
        fullest = chassis = self.leaf_chassis(1)
        in_group = 0
        if self.placement in ("middle-of-group", "network-racks"):
            room = self.room_for(racks, "leaf")
            in_group = ceil_div(chassis, room)
            fullest = min(chassis, room)
        in_pod = self._spine_racks(hall, self.groups_per_pod)
        if self.placement == "beside-spines" and self.groups % self.groups_per_pod:
            in_pod = max(in_pod, self._spine_racks(hall, self.groups_in_last_pod))
        counts = self.nodes, self.nodes_per_group, self.groups_per_pod, self.placement, in_group, in_pod
        if not hall.has_walls:
            return Blocks(*counts)
        manager = self.access.manager
        return Blocks(
            *counts,
            leaf_watts=fullest * nameplate_watts(self.leaf.switch),
            manager_group=self.manager_group if manager else None,
            manager_watts=manager.per_plane * self.planes * nameplate_watts(manager) if manager else 0.0,
            fill=self.fill,
        )

    def _spine_racks(self, hall: Hall, groups: int) -> int:
        """Racks in the middle of a pod of so many groups: its spines, and its leaves if they are placed there."""
        if self.spine is None:
            return 0
        racks = self.racks_in(hall)
        spines = ceil_div(self.spines_per_pod * self.planes, self.spine.switch.chips)
        if self.placement != "beside-spines":
            return self.racks_for(racks, "spine", spines)
        of_leaves = self.racks_for(racks, "leaf", self.leaf_chassis(groups))
        return of_leaves + self.racks_for(racks, "spine", spines - self.room_beside_leaves(racks, groups))

    def core_racks(self, hall: Hall) -> int:
        return self.racks_for(self.racks_in(hall), "core", self.chassis["core"]) if self.core else 0

    @property
    def top(self) -> LinkType:
        return self.core or self.spine or self.leaf

    @property
    def phases(self) -> list["Clos"]:
        """What is installed in each phase. Cores come with the second pod."""
        shapes = []
        for phase, nodes in enumerate(self.early_nodes):
            shape = self.but(nodes=nodes)
            if shape.spine and shape.pods == 1:
                spines = self.early_spines[phase] if self.early_spines else self.spines_per_pod
                shape = shape.but(tiers=2, core=None, spines_per_set=1, cores_per_set=0, links_per_core=0)
                shape = shape.but(groups_per_pod=shape.groups, spines_per_pod=spines)
                shape = shape.but(links_per_spine=self.leaf_uplinks // spines)
            shapes.append(shape)
        return [*shapes, self]

    @property
    def manager_group(self) -> int:
        """The group that has the fabric manager.

        The last group is the least full, but in a fabric that grows only the first is always there.
        """
        return 0 if self.early_nodes else self.groups - 1

    @property
    def rank(self) -> tuple[Any, ...]:
        link_types = self.link_types.values()
        return (
            sum(self.chassis.values()),
            [(link_type.switch.price_evidence == "estimate", link_type.switch.id) for link_type in link_types],
            self.access.nic.id,
            (self.planes, self.access.nics, self.access.manager is None),
            [
                (
                    link_type.gbps,
                    link_type.lower.links,
                    link_type.lower.lane_gbps,
                    link_type.upper.links,
                    link_type.upper.lane_gbps,
                )
                for link_type in link_types
            ],
            [link_type.plant.parts if link_type.plant else [] for link_type in link_types],
            self.placement,
            (self.rails_per_leaf, -self.nodes_per_group, -self.groups_per_pod, self.spines_per_pod),
            (self.links_per_spine, self.spines_per_set, self.cores_per_set, self.links_per_core),
            ([-spines for spines in self.early_spines], self.border.kind if self.border else ""),
            (self.fill, -(self.chassis_per_rack or math.inf)),
        )
