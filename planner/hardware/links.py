"""The hardware of one stage of links, and of a node's way into the fabric."""

from dataclasses import dataclass
from functools import cached_property

from planner.counting import ceil_div
from planner.hardware.media import Cage, Medium
from planner.hardware.plant import Plant
from planner.inputs.catalog.parts import Manager, Nic, Reference, Switch


@dataclass(frozen=True, eq=False)
class LinkType:
    """One stage's hardware: a cage of the tier below, and a switch of the tier above in one port mode."""

    lower: Cage
    switch: Switch
    upper: Cage
    media: tuple[Medium, ...]
    # What all its links pass on their way.
    plant: Plant | None = None

    @property
    def is_trunked(self) -> bool:
        return bool(self.plant and self.plant.trunking)

    @cached_property
    def ways(self) -> int:
        """The switches that a shuffle spreads a connector over, or 1 without shuffles."""
        return self.plant.links_per_cord if self.plant and self.plant.shuffling else 1

    @property
    def gbps(self) -> int:
        return self.upper.gbps

    @cached_property
    def cages(self) -> int:
        """The cages of one switch chip that can be used. Uplinks keep to the same cages as the downlinks' mode."""
        return self.switch.cages // self.switch.chips // self.upper.step

    @cached_property
    def radix(self) -> int:
        return self.cages * self.upper.links

    def media_for(self, bundle: int) -> tuple[Medium, ...]:
        """The media that can be used where so many links join the same two devices.

        A ``bundle`` of 0 is any. A shuffle gives each pair one.
        """
        if self.ways > 1 and bundle > 1:
            return ()
        return tuple(medium for medium in self.media if bundle % medium.bundle == 0)

    def cages_for_uplinks(self, downlinks: int) -> int:
        return self.switch.uplink_cages or self.cages - ceil_div(downlinks, self.upper.links)

    @cached_property
    def stock_lengths(self) -> list[float]:
        return sorted({length for medium in self.media for length, _ in medium.stock})

    @cached_property
    def parts(self) -> set[str]:
        modules = {module for medium in self.media for module in (medium.lower_module, medium.upper_module) if module}
        cables = (cable for medium in self.media for _, cable in medium.stock)
        return {self.switch.id, *modules, *cables, *(self.plant.parts if self.plant else ())}


@dataclass(frozen=True, eq=False)
class Access:
    """How nodes join the fabric: a NIC in one mode, the leaf that it meets, and the fabric manager's way in."""

    nic: Nic
    # The number of NICs in a node, and the ports of each.
    nics: int
    nic_ports: int
    planes: int
    links_per_nic_cage: int
    link_type: LinkType
    # Addresses that one plane has left for switches, where the technology counts them.
    switch_addresses: float
    reference: Reference | None
    # An appliance, and its two ways to a leaf.
    manager: Manager | None = None
    manager_link_type: LinkType | None = None
    management_port: LinkType | None = None
    # A manager that needs no port.
    software: Manager | None = None

    @property
    def rails(self) -> int:
        """The number of rails in each plane."""
        return self.nics * self.nic_ports // self.planes

    @property
    def adapter_licence(self) -> str:
        """The licence that its manager needs for each adapter, if any."""
        manager = self.manager or self.software
        return manager.adapter_licence if manager else ""

    @property
    def is_full_featured(self) -> bool:
        """Whether its manager sets up adaptive routing and in-network reduction."""
        return all(each.full_featured for each in (self.manager, self.software) if each)

    def bundle(self, rails_per_leaf: int) -> int:
        """Links of one node cage that land on one leaf. The ports of one NIC go to different planes."""
        return rails_per_leaf if self.links_per_nic_cage == 1 else 1
