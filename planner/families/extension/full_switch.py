"""Makes room for uplinks on a single switch that is too full for them, by moving some of its nodes to new leaves."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from planner.counting import ceil_div
from planner.families.extension.standing import ExistingFabric, ExistingGroup
from planner.hardware.uplink_room import has_room_for_uplinks
from planner.inputs.catalog.tables import Catalog
from planner.inputs.scenario.fabrics import FabricSpec
from planner.results.link_inventory import Link


def with_room_for_uplinks(standing: ExistingFabric, spec: FabricSpec, catalog: Catalog) -> ExistingFabric | None:
    """The fabric without the fewest nodes that let its one switch in each plane meet the limits on uplinks.

    They form groups whose leaves are yet to be bought. It is ``None`` if no node has to leave, or if that cannot help.
    """
    if standing.tiers != 1 or standing.links_across or len(standing.groups) != 1 or standing.obstacles:
        return None
    switches = _SingleSwitches(standing, spec, catalog)
    if len(switches.leaves) != standing.planes or not (leaving := switches.fewest_leaving()):
        return None

    devices = list(standing.devices)
    (group,) = standing.groups
    own = sum(switches.block_of[node] == group.block for node in leaving)
    groups = [group._replace(nodes=group.nodes - own)]
    for new_group, nodes in switches.groups_of(leaving):
        for node in nodes:
            devices[node] = devices[node]._replace(group=len(groups))
        groups.append(new_group)
    moved = set(leaving)
    return replace(
        standing,
        devices=devices,
        groups=groups,
        links=[link for link in standing.links if link.a_device not in moved],
        displaced=[link for link in standing.links if link.a_device in moved],
    )


class _SingleSwitches:
    """The one switch of each plane. Nodes of several systems may share it."""

    def __init__(self, standing: ExistingFabric, spec: FabricSpec, catalog: Catalog) -> None:
        self._standing = standing
        self._spec = spec
        (self._group,) = standing.groups
        self._switch = catalog.switches[self._group.model]
        self._step = standing.modes.step(self._switch, self._group.gbps, "node_leaf")
        self.leaves = [leaf for plane in self._group.leaves for leaf in plane if leaf is not None]
        blocks = {block.host.id: number for number, block in enumerate(spec.blocks)}
        blocks[spec.blocks[self._group.block].host.id] = self._group.block
        self.block_of = {
            node: blocks[device.model] for node, device in enumerate(standing.devices) if device.role == "node"
        }
        self._links: Mapping[int, list[Link]] = defaultdict(list)
        for link in standing.links:
            if link.stage == "node_leaf":
                self._links[link.a_device].append(link)
        self._rails = Counter[int]()
        for node, block in self.block_of.items():
            self._rails[block] = max(self._rails[block], len(self._links[node]) // standing.planes)
        self._rails[self._group.block] = self._group.rails

    def _has_room(self, free_cages: int, downlinks: int) -> bool:
        return has_room_for_uplinks(self._switch, free_cages, downlinks, self._group.gbps, self._spec.rules)

    def fewest_leaving(self) -> list[int]:
        """A rack-scale system is parted only if its nodes could not otherwise stay, or not fit one new leaf."""
        enough = [nodes for nodes in self._ways_to_make_room() if len(nodes) < len(self.block_of)]
        whole = [nodes for nodes in enough if self._are_whole_systems(nodes)]
        return sorted((whole or enough)[0]) if enough else []

    def _are_whole_systems(self, nodes: Sequence[int]) -> bool:
        by_block = Counter(self.block_of[node] for node in nodes)
        return all(count % self._spec.blocks[block].host.nodes_per_unit == 0 for block, count in by_block.items())

    def _ways_to_make_room(self) -> Iterator[list[int]]:
        """Ever more nodes whose leaving frees enough whole cages: those in the last cages, and the group's own first."""
        standing = self._standing
        free_cages = {leaf: standing.free_cages(leaf, self._switch, self._step) for leaf in self.leaves}
        downlinks = standing.downlinks.copy()
        in_cage = Counter(link.b[:2] for link in standing.links)
        in_cage.update((leaf, cage) for leaf, ports in standing.held.items() for cage, _ in ports)

        def is_enough() -> bool:
            return all(self._has_room(free_cages[leaf], downlinks[leaf]) for leaf in self.leaves)

        def order(node: int) -> tuple[bool, tuple[object, ...]]:
            return self.block_of[node] == self._group.block, max(link.b[1:3] for link in self._links[node])

        if is_enough():
            return
        whole = (
            node
            for node, block in self.block_of.items()
            if len(self._links[node]) == self._rails[block] * standing.planes
        )
        leaving = []
        part_filled = set[tuple[int, int]]()
        for node in sorted(whole, key=order, reverse=True):
            leaving.append(node)
            for link in self._links[node]:
                cage = link.b_device, link.b_cage
                downlinks[link.b_device] -= 1
                in_cage[cage] -= 1
                part_filled.add(cage)
                if not in_cage[cage]:
                    free_cages[link.b_device] += 1
                    part_filled.remove(cage)
            # A splitter or a shuffle may serve several nodes of a cage, so they all go.
            if not part_filled and is_enough():
                yield list(leaving)

    def groups_of(self, leaving: Sequence[int]) -> Iterator[tuple[ExistingGroup, list[int]]]:
        """The new groups of the nodes that leave, each of one system."""
        absent = ((None,),) * self._standing.planes
        for block in sorted({self.block_of[node] for node in leaving}):
            nodes = [node for node in leaving if self.block_of[node] == block]
            size = self._most_on_a_leaf(block)
            for first in range(0, len(nodes), size):
                members = nodes[first : first + size]
                group = self._group._replace(block=block, nodes=len(members), leaves=absent, rails=self._rails[block])
                yield group, members

    def _most_on_a_leaf(self, block: int) -> int:
        cages = self._switch.cages // self._switch.chips // self._step
        per_cage = self._standing.modes.links(self._switch, self._group.gbps, "node_leaf")
        rails = self._rails[block]
        for nodes in range(cages * per_cage // rails, 1, -1):
            taken = ceil_div(nodes * rails + self._spec.rules.spare_leaf_ports, per_cage)
            if self._has_room(cages - taken, nodes * rails):
                unit = self._spec.blocks[block].host.nodes_per_unit
                return nodes // unit * unit or nodes
        return 1
