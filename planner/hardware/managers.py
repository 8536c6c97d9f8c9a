"""The fabric managers that ``fabric.manager`` allows for a way into the fabric."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from planner.costing.cost_model import CostModel
from planner.costing.lots import Lot
from planner.hardware.links import Access, LinkType
from planner.hardware.media import Cage, MediaFinder, management_cage, nic_cage
from planner.inputs.catalog.parts import Manager, Part, Switch, nameplate_watts
from planner.inputs.scenario.fabrics import FabricSpec


class Managers:
    def __init__(self, spec: FabricSpec, costs: CostModel, media: MediaFinder, can_buy: Callable[[Part], bool]) -> None:
        self._spec = spec
        self._costs = costs
        self._catalog = costs.catalog
        self._media = media
        self._can_buy = can_buy
        self._wanted = spec.rules.manager
        self._managers = [each for _, each in sorted(self._catalog.managers.items()) if each.status != "retired"]

    def accesses(self, bare: Access) -> list[Access]:
        """Gives one for each fit manager that could be the cheapest. The search chooses among them."""
        leaf = bare.link_type.switch
        own = [manager for manager in self._managers if manager.technology == leaf.technology]
        if not (own and self._wanted):
            return [bare]
        fit = [manager for manager in own if self._wanted in (True, manager.kind) and self._is_fit(manager, bare)]
        software: list[Manager] = []
        for manager in sorted(fit, key=lambda each: (bool(each.adapter_licence), each.kind != "host")):
            if manager.kind != "appliance" and not _is_outdone(manager, software) and self._has_licences(manager):
                software.append(manager)
        # Under a cap on a supplier's share, buying more from another can make a plan cheaper.
        cheaper = [] if self._spec.limits.supplier_share else software
        appliances = [manager for manager in fit if manager.kind == "appliance" and not _is_outdone(manager, cheaper)]
        accesses = [replace(bare, software=manager) for manager in software]
        accesses += islice(self._with_appliance(bare, appliances), 1)
        return accesses

    def _is_fit(self, manager: Manager, bare: Access) -> bool:
        """Whether it suits a fabric of this size and routing. Asking for its kind by name gives up the routing."""
        leaf = bare.link_type.switch
        adapters = self._spec.nodes * bare.rails
        if adapters > min(manager.max_adapters or adapters, manager.untuned_adapters or adapters):
            return False
        needs_features = leaf.routing != "ecmp" or leaf.in_network_reduction
        if self._wanted is True and needs_features and not manager.full_featured:
            return False
        return manager.manages(leaf)

    def _with_appliance(self, bare: Access, appliances: list[Manager]) -> Iterator[Access]:
        leaf = bare.link_type.switch
        offered = [manager for manager in appliances if self._can_buy(manager) and self._has_licences(manager)]
        for manager in sorted(offered, key=self._preference):
            own_cage = management_cage(leaf)
            port = self._link_type(manager, leaf, own_cage) if own_cage else None
            through_leaf = self._link_type(manager, leaf, bare.link_type.upper)
            if through_leaf and fits_a_rack(manager, manager.per_plane * bare.planes, self._spec):
                left = bare.switch_addresses - manager.per_plane
                yield replace(
                    bare, manager=manager, manager_link_type=through_leaf, management_port=port, switch_addresses=left
                )

    def _preference(self, manager: Manager) -> tuple[float, float]:
        """The cheapest comes first and, at one price, the model of the leaf's own generation."""
        return self._costs.terms(Lot(manager.id)).owned_value, manager.max_lane_gbps or math.inf

    def _has_licences(self, manager: Manager) -> bool:
        licence = self._catalog.services.get(manager.adapter_licence)
        return licence is None or self._can_buy(licence)

    def _link_type(self, manager: Manager, leaf: Switch, upper: Cage) -> LinkType | None:
        """The appliance is ordered with whichever of its adapters suits the medium."""
        adapters = (self._catalog.nics[name] for name in manager.adapters)
        protocol = self._catalog.technologies[leaf.technology].link_protocol
        cages = [nic_cage(nic, leaf.technology, mode) for nic in adapters for mode in nic.modes(protocol)]
        cages = [cage for cage in cages if cage.links == 1 and self._media.between(cage, upper)]
        media = dict.fromkeys(medium for cage in cages for medium in self._media.between(cage, upper))
        return LinkType(cages[0], leaf, upper, tuple(media)) if cages else None


def _is_outdone(manager: Manager, software: list[Manager]) -> bool:
    """Whether software on the hosts does as much with no other licence. That needs no port and no kind of switch."""
    return any(
        other.kind == "host"
        and other.adapter_licence in ("", manager.adapter_licence)
        and other.full_featured >= manager.full_featured
        for other in software
    )


def fits_a_rack(part: Switch | Manager, count: int, spec: FabricSpec) -> bool:
    units = spec.room.rack_units - (spec.room.cable_management or 0)
    return count * part.rack_units <= units and count * nameplate_watts(part) <= spec.switch_rack_kw * 1000
