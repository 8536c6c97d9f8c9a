"""Every link that some scenario could make from a catalog's parts."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from planner.hardware.media import Cage, MediaFinder, Medium, management_cage, nic_cage, switch_cage, uplink_cages
from planner.hardware.support import SupportRules
from planner.inputs.catalog.parts import Cable, Manager, Module, Nic, Product, Switch, System
from planner.inputs.catalog.tables import Catalog
from planner.inputs.scenario.schema import Fabric, MediumKind, OptIn

Host = Switch | Nic | System | Manager
Role = Literal["switch", "management", "node", "adapter"]
# Which end is the lower and which the upper.
_ROLES_THAT_MEET = {("node", "switch"), ("switch", "switch"), ("adapter", "switch"), ("adapter", "management")}


class HostCage(NamedTuple):
    """A cage of a host in one port mode."""

    host: str
    label: str
    role: Role
    cage: Cage
    # The links of one NIC go to different planes, so they cannot share a plug at the leaf.
    fans_out: bool = False


class PossibleLink(NamedTuple):
    lower: HostCage
    upper: HostCage
    medium: Medium

    @property
    def media_ids(self) -> list[str]:
        """The transceivers and every stock length of the cable."""
        modules = filter(None, (self.medium.lower_module, self.medium.upper_module))
        return [*modules, *(cable for _, cable in self.medium.stock)]


class Connections:
    """The links among the parts that pass ``usable``, with every kind of medium and every status allowed."""

    def __init__(self, catalog: Catalog, usable: Callable[[Product], bool]) -> None:
        self.catalog, self.usable = catalog, usable
        self.modules = list(filter(usable, catalog.modules.values()))
        self.cables = list(filter(usable, catalog.cables.values()))
        self._shuffles = [each for each in catalog.fittings.values() if each.kind == "shuffle" and usable(each)]
        self.media = MediaFinder(catalog, Fabric(media=get_args(MediumKind), include=get_args(OptIn)), usable).between
        self._support = SupportRules(catalog, "orderable")
        hosts: list[Host] = [*catalog.switches.values(), *catalog.nics.values()]
        hosts += [*catalog.systems.values(), *catalog.managers.values()]
        self.ports = [port for host in hosts if usable(host) for port in self.ports_of(host)]
        self._alike: dict[tuple[str, int], list[HostCage]] = defaultdict(list)
        for port in self.ports:
            self._alike[port.cage.technology, port.cage.gbps].append(port)

    def is_taken(self, part: Module | Cable, cage: Cage) -> bool:
        """Whether the cage's host takes a part of this manufacturer, with the manufacturer's own switch at the far end."""
        return self._support.takes(cage.host, part, cage.host._replace(vendor=part.vendor, is_nic=False))

    def ports_of(self, host: Host) -> list[HostCage]:
        if isinstance(host, Switch):
            return list(_switch_ports(host))
        if isinstance(host, Nic):
            return list(self._nic_ports(host.id, host, "node"))
        if isinstance(host, System):
            nics = [nic for name in host.nics if self.usable(nic := self.catalog.nics[name]) or host.nics_included]
            return [port for nic in nics for port in self._nic_ports(host.id, nic, "node", host.nics_per_cage)]
        adapters = (self.catalog.nics[name] for name in host.adapters)
        ports = (port for nic in adapters for port in self._nic_ports(host.id, nic, "adapter"))
        return [port for port in ports if port.cage.technology == host.technology and port.cage.links == 1]

    def _nic_ports(self, host: str, nic: Nic, role: Role, nics_per_cage: int = 1) -> Iterator[HostCage]:
        for technology in self.catalog.technologies.values():
            for mode in nic.modes(technology.link_protocol):
                cage = nic_cage(nic, technology.id, mode, nics_per_cage)
                protocol = self.catalog.technologies[technology.link_protocol]
                yield HostCage(host, f"{protocol.name} mode {mode}", role, cage, cage.links > nics_per_cage)

    def pairs(self, port: HostCage) -> Iterator[tuple[HostCage, HostCage]]:
        """The lower and upper ends of each link that a port would make, given a cable for it."""
        # A switch can always meet another of its own model.
        for other in dict.fromkeys([*self._alike[port.cage.technology, port.cage.gbps], port]):
            for lower, upper in ((port, other), (other, port)):
                if (lower.role, upper.role) in _ROLES_THAT_MEET:
                    yield lower, upper

    def links(self, port: HostCage) -> Iterator[PossibleLink]:
        for lower, upper in self.pairs(port):
            media = self.media(lower.cage, upper.cage)
            if not lower.fans_out or any(medium.bundle == 1 or self._has_a_shuffle(medium) for medium in media):
                yield from (PossibleLink(lower, upper, medium) for medium in media)

    def _has_a_shuffle(self, medium: Medium) -> bool:
        wanted = medium.light and (medium.light.fibre, medium.light.connector, medium.links_per_cable)
        return any((each.fibre, each.connector, each.ways) == wanted for each in self._shuffles)

    def links_with(self, part_id: str) -> list[PossibleLink]:
        """The possible links that use a transceiver or cable."""
        return [link for links in self._by_medium.values() if part_id in links[0].media_ids for link in links]

    @cached_property
    def _by_medium(self) -> dict[Medium, list[PossibleLink]]:
        found: dict[Medium, list[PossibleLink]] = defaultdict(list)
        for link in (link for port in self.ports for link in self.links(port)):
            found[link.medium].append(link)
        return found

    @cached_property
    def used_media(self) -> set[str]:
        """The ids of the transceivers and cables that are in some link."""
        unlike = {(port.role, port.cage, port.fans_out): port for port in self.ports}.values()
        links = {link.medium: link for port in unlike for link in self.links(port)}.values()
        return {part for link in links for part in link.media_ids}

    @cached_property
    def reached_switches(self) -> set[str]:
        """The switches that can be the leaf of some system, or a spine or core above such a leaf."""
        reached: set[str] = set()
        below = {*self.catalog.systems, *(nic for network in self.catalog.networks.values() for nic in network.nics)}
        for _tier in ("leaf", "spine", "core"):
            ports = {(port.cage, port.fans_out): port for port in self.ports if port.host in below}.values()
            below = {link.upper.host for port in ports for link in self.links(port) if link.lower == port} - reached
            reached |= below
        return reached


def _switch_ports(switch: Switch) -> Iterator[HostCage]:
    for mode in switch.port_modes:
        yield HostCage(switch.id, f"mode {mode}", "switch", switch_cage(switch, mode))
    for mode, cage in zip(switch.uplink_modes, uplink_cages(switch), strict=False):
        yield HostCage(switch.id, f"uplink mode {mode}", "switch", cage)
    if own := management_cage(switch):
        yield HostCage(switch.id, f"management port {switch.manager_mode}", "management", own)
