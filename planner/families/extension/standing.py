"""The existing fabric, as an extension sees it. For a new fabric of blocks it is empty."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

import networkx as nx

from planner.counting import ceil_div
from planner.families.extension.cage_modes import CageModes
from planner.inputs.catalog.parts import Manager, Switch
from planner.inputs.catalog.tables import Catalog
from planner.results.link_inventory import HostPort, Link, SiteEnd, Stage, Unit
from planner.results.listed_plant import ListedPlant

# The stages whose links an extension may move, each with the tier that its parts are billed to.
TIER_OF_STAGE: dict[Stage, str] = {"leaf_spine": "spine", "spine_core": "core", "leaf_leaf": "leaf"}
_DOWNLINKS = "node_leaf", "leaf_spine", "spine_core"
# Transceivers, each with a stage that has it. ``None`` stands for a cable that needs none.
Modules = frozenset[tuple[Stage, str | None]]
DeviceCage = tuple[int, int]


class ExistingGroup(NamedTuple):
    """An existing group. ``leaves`` are by plane and then by rail, and one that is absent is ``None``."""

    block: int
    nodes: int
    leaves: tuple[tuple[int | None, ...], ...]
    # The links of a whole node in one plane, their speed, and the model of most of the leaves.
    rails: int
    gbps: int
    model: str

    @property
    def rails_per_leaf(self) -> int:
        return self.rails // len(self.leaves[0])


class ModuleFill(NamedTuple):
    """A transceiver in a device of some ``model``, with the number of its links of one stage and speed."""

    module: str
    model: str
    stage: Stage
    gbps: int
    links: int


class UplinkKind(NamedTuple):
    stage: Stage
    gbps: int
    cable: str
    links_on_cable: int
    patch: str
    # The switch model and the transceiver at each end.
    ends: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class ExistingFabric:
    devices: list[Unit] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    groups: list[ExistingGroup] = field(default_factory=list)
    # The plane of each leaf, spine and core.
    plane_of: dict[int, int] = field(default_factory=dict)
    # The number of nodes in each block.
    nodes: Counter[int] = field(default_factory=Counter)
    # By leaf, the cages and lanes that are kept for the missing links of its nodes.
    held: dict[int, list[tuple[int, int]]] = field(default_factory=dict)
    assumptions: tuple[str, ...] = ()
    flaws: tuple[str, ...] = ()
    # Why it cannot be extended.
    obstacles: tuple[str, ...] = ()
    # Its manager, if that is software which needs a licence for each new adapter.
    licensed_software: Manager | None = None
    # By system, the NIC and its count in a node, as a saved plan states them.
    nics: Mapping[str, tuple[str, int]] = field(default_factory=dict)
    # In another network, the ports that its nodes stand for.
    host_ports: tuple[HostPort, ...] = ()
    plant: ListedPlant = field(default_factory=ListedPlant)
    # Its ends of the links to other sites, and what it owns of those.
    site_ends: tuple[SiteEnd, ...] = ()
    site_parts: Counter[str] = field(default_factory=Counter)
    # The links of the nodes that must leave a full switch. They are not among the ``links``.
    displaced: list[Link] = field(default_factory=list)
    modes: CageModes = field(default_factory=CageModes)
    # The devices, cages and lanes that the spare legs of splitters take up in transceivers.
    idle_legs: frozenset[tuple[int, int, int]] = frozenset()

    @cached_property
    def displaced_nodes(self) -> list[int]:
        return sorted({link.a_device for link in self.displaced})

    @cached_property
    def displaced_groups(self) -> set[int]:
        """The groups of those nodes. All their leaves are absent."""
        return {self.devices[node].group for node in self.displaced_nodes}

    @cached_property
    def plant_parts(self) -> dict[str, Counter[str]]:
        """The existing trunks, shuffles, panels and links to other sites, by tier."""
        parts = defaultdict[str, Counter[str]](Counter)
        for stage, part, count in self.plant.counts():
            parts[TIER_OF_STAGE.get(stage, "leaf")][part] += count
        if self.site_parts:
            parts["border"] = self.site_parts
        return parts

    @cached_property
    def cabling(self) -> Mapping[str, Counter[str]]:
        """The cables and transceivers of its links, by tier."""
        return dict(self.cabling_without(()))

    def cabling_without(self, gone: Iterable[Link]) -> Mapping[str, Counter[str]]:
        """The cables and transceivers that stay in use if some of its links go. That is quick if those are few."""
        links_in, counts = self._units
        leaving, parts = _units_of(gone)
        return _by_tier(counts - Counter(parts[unit] for unit, links in leaving.items() if links == links_in[unit]))

    @cached_property
    def _units(self) -> tuple[Counter[Hashable], Counter[tuple[str, str]]]:
        """The links in each cable and transceiver, and the number of those by tier and part."""
        links_in, parts = _units_of(self.links)
        return links_in, Counter(parts.values())

    @cached_property
    def in_hosts(self) -> Counter[str]:
        """The transceivers in its nodes and managers."""
        links = (link for link in self.fixed_links if link.stage in ("node_leaf", "manager") and link.a_module)
        return Counter({(link.a_device, link.a_cage): link.a_module for link in links}.values())

    @cached_property
    def fixed_links(self) -> list[Link]:
        """The links that no extension touches."""
        return [link for link in self.links if link.stage not in TIER_OF_STAGE]

    @cached_property
    def links_by_stage(self) -> Counter[Stage]:
        return Counter(link.stage for link in self.links)

    @cached_property
    def speeds(self) -> set[tuple[Stage, int]]:
        return {(link.stage, link.gbps) for link in self.links}

    @cached_property
    def module_fills(self) -> Counter[ModuleFill]:
        """Its transceivers, by how they are used."""
        ends = Counter((link.a_device, link.a_cage, link.a_module, link.stage, link.gbps) for link in self.links)
        ends.update((link.b_device, link.b_cage, link.b_module, link.stage, link.gbps) for link in self.links)
        return Counter(
            ModuleFill(module, self.devices[device].model, stage, gbps, links)
            for (device, _, module, stage, gbps), links in ends.items()
            if module
        )

    @cached_property
    def uplink_kinds(self) -> Counter[UplinkKind]:
        """Its links between switches, by all that decides what one costs to run."""
        uplinks = [link for link in self.links if link.stage in TIER_OF_STAGE]
        sharing = Counter(link.label for link in uplinks)
        kinds = Counter(
            (
                link.stage,
                link.gbps,
                link.cable,
                sharing[link.label],
                link.passage.patch if link.passage else "",
                (
                    (self.devices[link.a_device].model, link.a_module),
                    (self.devices[link.b_device].model, link.b_module),
                ),
            )
            for link in uplinks
        )
        return Counter({UplinkKind(*kind): links for kind, links in kinds.items()})

    @cached_property
    def planes(self) -> int:
        return len(set(self.plane_of.values()))

    @cached_property
    def tiers(self) -> int:
        return len({self.devices[switch].role for switch in self.plane_of})

    def servers(self, block: int) -> int:
        """The nodes of a block that have adapters. In another network, the rest stand for the ports of other devices."""
        if not self.host_ports:
            return self.nodes[block]
        return sum(port.is_of_server for port in self.host_ports) // (self.groups[0].rails * self.planes)

    def switches(self, role: str, plane: int) -> list[int]:
        return list(self._switches.get((role, plane), ()))

    @cached_property
    def _switches(self) -> Mapping[tuple[str, int], list[int]]:
        switches = defaultdict[tuple[str, int], list[int]](list)
        for switch, plane in self.plane_of.items():
            switches[self.devices[switch].role, plane].append(switch)
        return switches

    def gbps(self, stage: Stage) -> int | None:
        return self._first_speeds.get(stage)

    @cached_property
    def _first_speeds(self) -> dict[Stage, int]:
        return {link.stage: link.gbps for link in reversed(self.links)}

    @cached_property
    def uplink_gbps(self) -> int | None:
        """The speed of the links between leaves and spines, or between two joined switches."""
        return self.gbps("leaf_spine") or self.gbps("leaf_leaf")

    @cached_property
    def links_across(self) -> list[Link]:
        """The links between the two switches of a joined pair, in every plane."""
        return [link for link in self.links if link.stage == "leaf_leaf"]

    @cached_property
    def uplinks(self) -> Mapping[int, list[Link]]:
        """The uplinks, by the leaf or spine that they leave. The links of a joined pair leave its first switch."""
        links = defaultdict(list)
        for link in self.links:
            if link.stage in TIER_OF_STAGE:
                links[link.a_device].append(link)
        return links

    @cached_property
    def bundles(self) -> Mapping[int, Counter[int]]:
        """By switch, the number of its uplinks to each upper switch."""
        return {switch: Counter(link.b_device for link in self.uplinks[switch]) for switch in self.plane_of}

    @cached_property
    def first_alike(self) -> Mapping[int, int]:
        """For each switch, the first one that has the same model, and as many cages and links of each kind."""
        first: dict[object, int] = {}
        alike = {}
        for switch in self.plane_of:
            device = self.devices[switch]
            links = self.downlinks[switch], len(self.uplinks[switch])
            alike[switch] = first.setdefault(
                (device.model, device.fitted_cages, self.fixed_cages(switch), links), switch
            )
        return alike

    @cached_property
    def uplink_modules(self) -> Modules:
        """The transceivers of the stages between switches."""
        links = (link for link in self.links if link.stage in TIER_OF_STAGE)
        return frozenset((link.stage, module or None) for link in links for module in (link.a_module, link.b_module))

    def cages_that_go_with(self, taken_out: Iterable[Link], usable: Modules) -> set[DeviceCage]:
        """The cages that must be emptied with those of some links, if only the ``usable`` transceivers can stay.

        A transceiver goes with all its links, and so do those at their far ends.
        """
        if usable not in self._tied_cages:
            graph: nx.Graph[DeviceCage] = nx.Graph()
            for link in (link for link in self.links if link.stage in TIER_OF_STAGE):
                if not usable.issuperset((link.stage, module or None) for module in (link.a_module, link.b_module)):
                    graph.add_edge((link.a_device, link.a_cage), (link.b_device, link.b_cage))
            self._tied_cages[usable] = [tuple(tied) for tied in nx.connected_components(graph)]
        touched = {cage for link in taken_out for cage in ((link.a_device, link.a_cage), (link.b_device, link.b_cage))}
        return {cage for tied in self._tied_cages[usable] if not touched.isdisjoint(tied) for cage in tied}

    @cached_property
    def _tied_cages(self) -> dict[Modules, list[tuple[DeviceCage, ...]]]:
        return {}

    def uplink_count(self, switch: int) -> int:
        """A link of a joined pair counts for both its switches."""
        return len(self.uplinks[switch]) + sum(link.b_device == switch for link in self.links_across)

    @cached_property
    def downlinks(self) -> Counter[int]:
        """The number of links into each switch from the tier below, with those of nodes that are missing."""
        present = Counter(link.b_device for link in self.links if link.stage in _DOWNLINKS)
        return present + Counter({leaf: len(ports) for leaf, ports in self.held.items()})

    @cached_property
    def fixed_ports(self) -> Mapping[int, dict[int, set[int]]]:
        """The lanes of the links that no extension touches, by device and cage."""
        ports = defaultdict[int, dict[int, set[int]]](lambda: defaultdict(set))
        for link in self.fixed_links:
            ports[link.a_device][link.a_cage].add(link.a_lane)
            ports[link.b_device][link.b_cage].add(link.b_lane)
        for leaf, own in self.held.items():
            for cage, lane in own:
                ports[leaf][cage].add(lane)
        for site_end in self.site_ends:
            ports[site_end.device][site_end.cage].add(site_end.lane)
        return ports

    def fixed_cages(self, switch: int) -> int:
        if switch not in self._fixed_cages:
            self._fixed_cages[switch] = sum(cage > 0 for cage in self.fixed_ports[switch])
        return self._fixed_cages[switch]

    @cached_property
    def _fixed_cages(self) -> dict[int, int]:
        return {}

    def free_cages(self, device: int | None, switch: Switch, step: int) -> int:
        """The cages of a switch that hosts leave free, if those in use are ``step`` apart. ``None`` is a new switch."""
        cages = switch.cages // switch.chips
        if device is None:
            return cages // step
        return min(cages, self.devices[device].fitted_cages or cages) // step - self.fixed_cages(device)

    def free_lanes(self, leaf: int, per_cage: int) -> int:
        """The free lanes in the transceivers that a leaf's node links use."""
        cages = self._with_modules[leaf]
        idle = {(cage, lane) for cage, lane in self._idle_ports[leaf] if cage in cages}
        free = sum(max(0, per_cage - len(self.fixed_ports[leaf][cage])) for cage in cages)
        return free - len(idle.difference(self.held.get(leaf, ())))

    @cached_property
    def _idle_ports(self) -> Mapping[int, list[tuple[int, int]]]:
        ports = defaultdict(list)
        for device, cage, lane in self.idle_legs:
            ports[device].append((cage, lane))
        return ports

    @cached_property
    def _with_modules(self) -> Mapping[int, set[int]]:
        cages = defaultdict(set)
        for link in self.links:
            if link.stage in ("node_leaf", "manager") and link.b_module and link.b_cage > 0:
                cages[link.b_device].add(link.b_cage)
        return cages

    @cached_property
    def device_counts(self) -> Counter[tuple[str, str]]:
        """Its devices, by role and model."""
        return Counter((device.role, device.model) for device in self.devices)

    def boxes(self, catalog: Catalog) -> dict[str, Counter[str]]:
        """The existing chassis and appliances, by tier."""
        boxes = defaultdict[str, Counter[str]](Counter)
        for (role, model), count in self.device_counts.items():
            if role in ("leaf", "spine", "core", "manager") and model in catalog.parts:
                boxes[role][model] = ceil_div(count, getattr(catalog.parts[model], "chips", 1))
        return boxes


def stage_after(link: Link) -> Stage:
    """The stage of the link that replaces one which is taken out. Those of a joined pair give way to uplinks."""
    return "leaf_spine" if link.stage == "leaf_leaf" else link.stage


def _units_of(links: Iterable[Link]) -> tuple[Counter[Hashable], dict[Hashable, tuple[str, str]]]:
    """The number of these links in each cable and transceiver, and its tier and part. Those go by label and by cage."""
    uses: list[tuple[Hashable, tuple[str, str]]] = []
    for link in links:
        tier = TIER_OF_STAGE.get(link.stage, "leaf")
        uses.append((link.label, (tier, link.cable)))
        if link.passage:
            uses.append((link.passage.patch_label, (tier, link.passage.patch)))
        uses.append(((link.a_device, link.a_cage), (tier, link.a_module)))
        uses.append(((link.b_device, link.b_cage), (tier, link.b_module)))
    return Counter(map(itemgetter(0), uses)), dict(uses)


def _by_tier(counts: Counter[tuple[str, str]]) -> dict[str, Counter[str]]:
    parts = defaultdict[str, Counter[str]](Counter)
    for (tier, part), count in counts.items():
        if part:
            parts[tier][part] = count
    return parts


def parts_by_tier(links: Iterable[Link]) -> dict[str, Counter[str]]:
    """The cables and transceivers of some links. A tier has the links that come up to it."""
    return _by_tier(Counter(_units_of(links)[1].values()))


def with_pods(devices: list[Unit], links: Iterable[Link], plane_of: Mapping[int, int]) -> list[Unit]:
    """The devices, each with the pod that its links below the cores put it in."""
    graph: nx.Graph[int] = nx.Graph()
    if any(device.role == "core" for device in devices):
        graph.add_edges_from({(link.a_device, link.b_device) for link in links if link.stage == "leaf_spine"})
    devices, pods = list(devices), Counter[int]()
    for members in sorted(nx.connected_components(graph), key=min):
        for member in members:
            devices[member] = devices[member]._replace(pod=pods[plane_of[member]])
        pods[plane_of[min(members)]] += 1
    of_group = {each.group: each.pod for each in reversed(devices) if each.role == "leaf"}
    return [each._replace(pod=of_group[each.group]) if each.role == "node" else each for each in devices]
