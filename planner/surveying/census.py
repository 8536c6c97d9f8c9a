"""Which system's nodes are where: the groups of a surveyed fabric, each in one of the scenario's blocks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from statistics import mode

from planner import phrases
from planner.errors import InputError
from planner.inputs.catalog.tables import Catalog
from planner.inputs.dumps.dump import DumpLink
from planner.inputs.scenario.fabrics import FabricSpec
from planner.surveying.structure import Structure


class GroupCensus:
    """Groups go by their place in their plane, and a group's leaves by their keys in the dump."""

    def __init__(self, structure: Structure, blocks: Sequence[FabricSpec], catalog: Catalog, scenario: str) -> None:
        dump, self._blocks, self._place = structure.dump, blocks, f"{scenario}: standing"
        if blocks and blocks[0].site:
            self._place += f": {blocks[0].site}"
        nodes = set(structure.nodes)
        # The links of named nodes, and of unnamed adapters, which are assumed to be nodes' too.
        self.links: list[DumpLink] = [
            link
            for link in dump.links
            if (adapter := dump.devices[link.a.device]).kind == "adapter"
            and structure.tiers.get(link.b.device) == "leaf"
            and (adapter.host in nodes or not adapter.host)
        ]
        if not self.links:
            raise InputError(f"{self._place}: no leaf has a host that is wired like a GPU node; see 'planner survey'")
        self.planes = sorted({structure.planes[link.b.device] for link in self.links})
        self.leaves = [[group.leaves for group in structure.groups if group.plane == plane] for plane in self.planes]
        self.group_of = {
            leaf: number for own in self.leaves for number, group in enumerate(own) for leaf in group if leaf
        }
        self.by_host = defaultdict[str, list[DumpLink]](list)
        for link in self.links:
            self.by_host[dump.devices[link.a.device].host].append(link)
        unnamed = Counter(self.group_of[link.b.device] for link in self.by_host.pop("", ()))
        self.home = {host: mode(self.group_of[link.b.device] for link in own) for host, own in self.by_host.items()}
        self.members = defaultdict[int, list[str]](list)
        for host, group in self.home.items():
            self.members[group].append(host)
        self.system_of = {host: dump.devices[own[0].a.device].model for host, own in self.by_host.items()}
        # By host, the block of each node that shares its group with nodes of another system.
        self.guests: dict[str, int] = {}
        for hosts in self.members.values():
            self._set_guests_apart(hosts)
        groups = range(len(self.leaves[0]))
        # In one plane. A group without a named node is like the others.
        usual = structure.rails or len(self.leaves[0][0])
        present = [sum(own == group for own in self.group_of.values()) for group in groups]
        self.rails = [
            self._usual_links(self.members[group]) * len(self.leaves[0][group]) // present[group] or usual
            for group in groups
        ]
        self.nodes = [
            len(self.members[each]) + round(unnamed[each] / self.rails[each] / len(self.planes)) for each in groups
        ]
        self._given_systems = [
            {self.system_of[host] for host in self.members[group]} & catalog.systems.keys() for group in groups
        ]

    @cached_property
    def block_of(self) -> list[int]:
        """The block of each group."""
        return self._in_blocks([self._given_system(systems) for systems in self._given_systems])

    def _set_guests_apart(self, members: list[str]) -> None:
        """A group of several systems belongs to the one that gets the most new nodes, which may take its free ports."""
        blocks = {block.host.id: number for number, block in enumerate(self._blocks)}
        systems = {self.system_of[host] for host in members} & blocks.keys()
        if len(systems) < 2:
            return
        standing = Counter(self.system_of.values())
        owner = max(sorted(systems), key=lambda system: self._blocks[blocks[system]].nodes - standing[system])
        systems.remove(owner)
        self.guests |= {host: blocks[self.system_of[host]] for host in members if self.system_of[host] in systems}
        members[:] = [host for host in members if host not in self.guests]

    def _usual_links(self, hosts: Iterable[str]) -> int:
        counts = Counter(len(self.by_host[host]) for host in hosts)
        return max(counts, key=lambda links: (counts[links], links), default=0)

    def _given_system(self, systems: set[str]) -> str:
        """The system that the files name. One that the cluster lacks comes first, so that it is refused."""
        return min(systems - {block.host.id for block in self._blocks} or systems, default="")

    def _in_blocks(self, systems: Sequence[str]) -> list[int]:
        """The block of each group. Where the files do not tell a group's system, groups fill the blocks in order."""
        ids, left, blocks = [each.host.id for each in self._blocks], [each.nodes for each in self._blocks], list[int]()
        for guest_block in self.guests.values():
            left[guest_block] -= 1
        for system, nodes in zip(systems, self.nodes, strict=True):
            if system and system not in ids:
                raise InputError(
                    f"{self._place}: has nodes of {system}, which the cluster lacks. Name it as cluster.system, or as "
                    "the first of cluster.blocks"
                )
            fitting = (block for block in range(max(blocks, default=0), len(ids)) if nodes <= left[block])
            blocks.append(ids.index(system) if system else next(fitting, max(blocks, default=0)))
            left[blocks[-1]] -= nodes
        for block, spare in zip(self._blocks, left, strict=True):
            # Among several sites, some may stay as they are.
            if spare < 0 or not (any(left) or block.site):
                gpus = (block.nodes - spare) * block.host.gpus_per_node
                raise InputError(
                    f"{self._place}: has {phrases.count(block.nodes - spare, 'node')} already, with {gpus:,} GPUs as "
                    f"{block.host.id}. The cluster is the size afterwards, so give more than that"
                )
        return blocks
