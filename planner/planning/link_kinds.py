"""How each kind of link in a built fabric would be made between other switches."""

from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

from planner.costing.lots import Lot
from planner.hardware.media import Cage, Medium, nic_cage, switch_cage, uplink_cages
from planner.hardware.offered import Hardware
from planner.results.design import Design
from planner.wiring.link_counts import LinkKind


class PartUse(NamedTuple):
    """A part at one place in a link, and how much of one unit each link takes."""

    part: str | None
    per_link: float


class Assembly(NamedTuple):
    """The parts of one link."""

    cable: PartUse
    lower: PartUse
    upper: PartUse


class LinkMaker:
    """Makes the links of one fabric again, with some of its switch models replaced."""

    def __init__(self, hardware: Hardware, design: Design) -> None:
        self._hardware = hardware
        self._catalog = hardware.catalog
        self._design = design

    def as_planned(self, kind: LinkKind) -> tuple[Cage, Cage, Medium] | None:
        """The cages and the medium that a kind of link was made of."""
        family = self._catalog.cables[kind.cable].family
        found = [
            (lower, upper, medium)
            for lower, upper in product(self._lower_cages(kind, kind.lower), self._upper_cages(kind, kind.upper))
            for medium in self._hardware.media.between(lower, upper)
            if (medium.lower_module, medium.upper_module) == (kind.lower_module, kind.upper_module)
            and (medium.family == family or kind.keeps_its_fibre)
        ]
        return max(found, key=lambda way: way[2].family == family, default=None)

    def remade(self, kind: LinkKind, planned: tuple[Cage, Cage, Medium], models: Mapping[str, str]) -> Assembly | None:
        """The planned parts if the other models take them, or else the cheapest that they take at the same length."""
        lower, upper, old = planned
        lowers = self._lower_cages(kind, models.get(kind.lower, kind.lower))
        uppers = self._upper_cages(kind, models.get(kind.upper, kind.upper))
        length = self._catalog.cables[kind.cable].length_m
        ways = []
        for one, other in product(lowers, uppers):
            if (one.links, other.links, other.step) != (lower.links, upper.links, upper.step):
                continue
            media = self._hardware.media.between(one, other)
            if old in media:
                return assembly(kind.cable, planned)
            for medium in media:
                # Links that share a plug at both ends must join the same two devices.
                fits = medium.family == old.family if kind.keeps_its_fibre else old.bundle % medium.bundle == 0
                if fits and (cable := medium.cable_for(length)):
                    ways.append(assembly(kind.cable if kind.keeps_its_fibre else cable, (one, other, medium)))
        return min(ways, key=self._price, default=None)

    def _price(self, way: Assembly) -> float:
        return sum(self._hardware.costs.terms(Lot(use.part)).owned_value * use.per_link for use in way if use.part)

    def _upper_cages(self, kind: LinkKind, model: str) -> list[Cage]:
        switch = self._catalog.switches[model]
        return [switch_cage(switch, mode) for mode in self._hardware.modes(switch) if mode.gbps == kind.gbps]

    def _lower_cages(self, kind: LinkKind, model: str) -> list[Cage]:
        if kind.lower_role != "node":
            return [cage for cage in uplink_cages(self._catalog.switches[model]) if cage.gbps == kind.gbps]
        block = self._design.block_of(model)
        nic = self._catalog.nics[block.nic]
        technology = self._design.technology
        modes = nic.modes(self._catalog.technologies[technology].link_protocol)
        per_cage = self._catalog.systems[model].nics_per_cage
        wanted = (mode for mode in modes if (mode.ports, mode.gbps) == (block.nic_ports, kind.gbps))
        return [nic_cage(nic, technology, mode, per_cage) for mode in wanted]


def assembly(cable: str, way: tuple[Cage, Cage, Medium]) -> Assembly:
    """The parts of one link between two cages."""
    lower, upper, medium = way
    return Assembly(
        cable=PartUse(cable, 1 / medium.links_per_cable),
        lower=PartUse(medium.lower_module, 1 / lower.links),
        upper=PartUse(medium.upper_module, 1 / upper.links),
    )
