"""The NICs, switches and port modes that may compete in a scenario, and why the others may not."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from planner.costing.cost_model import CostModel
from planner.costing.lots import Lot
from planner.counting import ceil_div
from planner.hardware.media import Cage, MediaFinder, Medium, nic_cage, switch_cage, uplink_cages
from planner.inputs.catalog.parts import Manager, Nic, Part, Switch, nameplate_watts, vendor_matches
from planner.inputs.scenario.fabrics import FabricSpec, staffing_id
from planner.inputs.scenario.schema import Site


@dataclass(frozen=True, eq=False)
class Hop:
    """One stage's hardware: a cage of the tier below, and a switch of the tier above in one port mode."""

    lower: Cage
    switch: Switch
    upper: Cage
    media: tuple[Medium, ...]

    @property
    def gbps(self) -> int:
        return self.upper.gbps

    @cached_property
    def cages(self) -> int:
        """Cages on one switch chip."""
        return self.switch.cages // self.switch.chips

    @cached_property
    def radix(self) -> int:
        return self.cages * self.upper.links

    def media_for(self, bundle: int) -> tuple[Medium, ...]:
        """Where so many links join the same two devices. A ``bundle`` of 0 is any."""
        return tuple(medium for medium in self.media if bundle % medium.bundle == 0)

    def cages_for_uplinks(self, downlinks: int) -> int:
        return self.switch.uplink_cages or self.cages - ceil_div(downlinks, self.upper.links)

    @cached_property
    def stock_lengths(self) -> list[float]:
        return sorted({length for medium in self.media for length, _ in medium.stock})

    @cached_property
    def parts(self) -> set[str]:
        modules = {module for medium in self.media for module in (medium.lower_module, medium.upper_module) if module}
        return {self.switch.id, *modules, *(cable for medium in self.media for _, cable in medium.stock)}


@dataclass(frozen=True, eq=False)
class Access:
    """How nodes join the fabric: a NIC in one mode, the leaf that it meets, and the fabric manager's way in."""

    nic: Nic
    planes: int
    links_per_nic_cage: int
    hop: Hop
    manager: Manager | None
    manager_hop: Hop | None
    management_port: Hop | None
    # Addresses that one plane has left for switches, where the technology counts them.
    switch_addresses: float

    def bundle(self, rails_per_leaf: int) -> int:
        """Links of one node cage that land on one leaf. The ports of one NIC go to different planes."""
        return rails_per_leaf if self.links_per_nic_cage == 1 else 1


class Hardware:
    def __init__(self, spec: FabricSpec, costs: CostModel) -> None:
        self.spec, self.rules, self.system = spec, spec.rules, spec.host
        self.costs, self.catalog = costs, costs.catalog
        # In each plane.
        self.rails = self.system.nics_per_node // spec.planes_per_port
        self.not_offered: dict[str, str] = {}
        self.media = MediaFinder(self.catalog, spec.rules, self._can_buy)
        self._long_haul = {module.id for module in self.catalog.modules.values() if module.line_system}
        self._switches = [switch for _, switch in sorted(self.catalog.switches.items()) if self._competes(switch)]
        self._uplinks: dict[tuple[str, int, str], list[Hop]] = {}
        services = self.catalog.services.values()
        self.move_services = [each.id for each in services if "move" in each.installs and each.status != "retired"]
        self.within_reach = cache(self._within_reach)
        self.accesses = [access for leaf in self._for_tier("leaf") for access in self._accesses(leaf)]

    def uplinks(self, below: Hop, tier: str) -> list[Hop]:
        """The ways up from a switch to a spine or a core. No link is slower than those below it."""
        key = below.switch.id, below.gbps, tier
        if key not in self._uplinks:
            self._uplinks[key] = list(self._find_uplinks(below, tier))
        return self._uplinks[key]

    def least_latency_ns(self, technology: str) -> float:
        return min(switch.latency_ns or 0.0 for switch in self._switches if switch.technology == technology)

    @cached_property
    def parts(self) -> set[str]:
        """Every part that some design could have, but for its links to other sites."""
        return set().union(*map(self.within_reach, self.accesses))

    def _within_reach(self, access: Access) -> set[str]:
        """Every part that a design with this access could have."""
        spines = self.uplinks(access.hop, "spine")
        cores = {core for spine in spines for core in self.uplinks(spine, "core")}
        hops = {access.hop, *spines, *cores, *filter(None, (access.manager_hop, access.management_port))}
        parts = {access.nic.id, *self.move_services}.union(*(hop.parts for hop in hops))
        parts |= {staffing_id(access.hop.switch.technology)} & self.catalog.services.keys()
        if access.manager:
            parts |= {access.manager.id, access.manager.adapter_licence} - {""}
        return parts | {service.part for part in parts for service in self.costs.terms(Lot(part)).services}

    def access_parts(self, access: Access, nodes: int) -> dict[str, Counter[str]]:
        """By where they go: NICs, fabric managers with their licences, and the staff of the first back end."""
        spec, adapters, parts = self.spec, nodes * self.system.nics_per_node, defaultdict[str, Counter[str]](Counter)
        sites, staff = self.costs.scenario.sites, staffing_id(access.hop.switch.technology)
        if spec.is_back_end and spec.site == (sites[0].name if sites else "") and staff in self.catalog.services:
            parts["staff"][staff] = 1
        if not self.system.nics_included:
            parts["node"][access.nic.id] = adapters
        if manager := access.manager:
            parts["manager"][manager.id] = manager.per_plane * access.planes
            if manager.adapter_licence:
                parts["manager"][manager.adapter_licence] = adapters
        return parts

    def _find_uplinks(self, below: Hop, tier: str) -> Iterator[Hop]:
        fabric = self.rules
        for cage in uplink_cages(below.switch):
            if cage.gbps >= below.gbps and fabric.uplink_speed in (None, cage.gbps):
                for switch in self._for_tier(tier):
                    if fabric.mix_vendors or switch.vendor == below.switch.vendor:
                        yield from self._hops(cage, switch)

    def _hops(self, lower: Cage, switch: Switch) -> Iterator[Hop]:
        for mode in switch.port_modes:
            upper = switch_cage(switch, mode)
            # Optics that need a line system are for the way between sites.
            media = tuple(each for each in self.media.between(lower, upper) if each.upper_module not in self._long_haul)
            if media:
                yield Hop(lower, switch, upper, media)

    def _for_tier(self, tier: str) -> list[Switch]:
        fabric = self.rules
        switches = [switch for switch in self._switches if tier in switch.roles]
        if pinned := getattr(fabric, f"{tier}_switch"):
            if tier not in (roles := self.catalog.switches[pinned].roles):
                self.not_offered[pinned] = f"as a {tier}: it can only be a {' or '.join(roles)}"
            return [switch for switch in switches if switch.id == pinned]
        statuses = "current", *fabric.include
        return [
            switch
            for switch in switches
            if switch.id in fabric.switches or (not fabric.switches and switch.status in statuses)
        ]

    def _can_buy(self, part: Part) -> bool:
        if part.status == "retired":
            return False
        if reason := self.costs.why_not(part):
            self.not_offered[part.id] = reason
        return not reason

    def _competes(self, switch: Switch) -> bool:
        fabric, site = self.rules, self.spec.room
        named = switch.id in fabric.named_switches
        filters = {
            "fabric.technologies leaves it out": switch.technology in fabric.technologies,
            "fabric.optics leaves it out": switch.optics in fabric.optics,
            "fabric.vendors leaves it out": not fabric.vendors
            or any(vendor_matches(vendor, switch.vendor) for vendor in fabric.vendors),
        }
        if not named and (fabric.switches or not all(filters.values())):
            return False
        conditions = filters | {
            "it is retired": switch.status != "retired",
            f"it is {switch.status}; see fabric.include": named or switch.status in ("current", *fabric.include),
            "it is a modular chassis; see fabric.include": named or not switch.modular or "modular" in fabric.include,
            "its latency is unknown": self.spec.limits.latency is None or switch.latency_ns is not None,
            "it needs liquid cooling; see site.liquid_cooling": switch.cooling == "air" or bool(site.liquid_cooling),
            "it does not fit a rack": _fits_a_rack(switch, 1, self.spec.room),
        }
        if reason := next((reason for reason, holds in conditions.items() if not holds), None):
            self.not_offered[switch.id] = reason
        return not reason and self._can_buy(switch)

    def _nic_cages(self, leaf: Switch) -> Iterator[tuple[Nic, int, Cage]]:
        system, fabric = self.system, self.rules
        for nic in (self.catalog.nics[name] for name in system.nics):
            if system.nics_included or (nic.status in ("current", *fabric.include, leaf.status) and self._can_buy(nic)):
                for mode in nic.modes(self.catalog.technologies[leaf.technology].link_protocol):
                    is_enough = system.nics_per_node * mode.ports * mode.gbps >= self.spec.node_gbps - 1e-9
                    if is_enough and fabric.planes in (None, mode.ports):
                        yield (
                            nic,
                            mode.ports * self.spec.planes_per_port,
                            nic_cage(nic, leaf.technology, mode, system.nics_per_cage),
                        )

    def _accesses(self, leaf: Switch) -> list[Access]:
        cages = list(self._nic_cages(leaf))
        hops = [(nic, planes, hop) for nic, planes, cage in cages for hop in self._hops(cage, leaf)]
        # The ports of one NIC go to different planes, so they cannot share a plug at the leaf.
        apart = [
            (nic, planes, hop)
            for nic, planes, hop in hops
            if hop.lower.links == self.system.nics_per_cage or any(medium.bundle == 1 for medium in hop.media)
        ]
        accesses = [access for nic, planes, hop in apart if (access := self._access(nic, planes, hop))]
        technology = self.catalog.technologies[leaf.technology].name
        if not cages:
            reason = (
                f"no NIC of {self.system.id} has an {technology} mode that gives the bandwidth and planes asked for"
            )
        elif not hops:
            nics = "; ".join(dict.fromkeys(f"{nic.id} at {cage}" for nic, _, cage in cages))
            modes = ", ".join(map(str, leaf.port_modes))
            reason = f"no allowed cable or module joins its {' or '.join(leaf.cage_takes)} ports ({modes}) to {nics}"
        elif not apart:
            reason = f"no allowed cable or module takes the links of one {hops[0][0].id} cage to separate planes"
        else:
            reason = "no fabric manager can be bought, racked and cabled to it; see fabric.manager"
        if not accesses:
            self.not_offered[leaf.id] = f"as a leaf: {reason}"
        return accesses

    def _access(self, nic: Nic, planes: int, hop: Hop) -> Access | None:
        leaf, per_cage = hop.switch, hop.lower.links // self.system.nics_per_cage
        managers = [
            manager
            for manager in self.catalog.managers.values()
            if manager.technology == leaf.technology and manager.status != "retired"
        ]
        addresses = (
            self.catalog.technologies[leaf.technology].max_addresses or math.inf
        ) - self.spec.nodes * self.rails
        if not (managers and self.rules.manager):
            return Access(nic, planes, per_cage, hop, None, None, None, addresses)
        offered = filter(self._can_manage, managers)
        for manager in sorted(offered, key=lambda each: (self.costs.terms(Lot(each.id)).owned_value, each.id)):
            port = None
            if mode := leaf.manager_mode:
                cage = Cage(leaf.technology, (leaf.manager_cage,), mode.ports, mode.gbps, mode.lane_gbps or 0)
                port = self._manager_hop(manager, leaf, cage._replace(brings=leaf.status))
            through_leaf = self._manager_hop(manager, leaf, hop.upper)
            if through_leaf and _fits_a_rack(manager, manager.per_plane * planes, self.spec.room):
                return Access(nic, planes, per_cage, hop, manager, through_leaf, port, addresses - manager.per_plane)
        return None

    def _can_manage(self, manager: Manager) -> bool:
        licence = self.catalog.services.get(manager.adapter_licence)
        return self._can_buy(manager) and (licence is None or self._can_buy(licence))

    def _manager_hop(self, manager: Manager, leaf: Switch, upper: Cage) -> Hop | None:
        """The appliance is ordered with whichever of its adapters suits the medium."""
        adapters = (self.catalog.nics[name] for name in manager.adapters)
        protocol = self.catalog.technologies[leaf.technology].link_protocol
        cages = [nic_cage(nic, leaf.technology, mode) for nic in adapters for mode in nic.modes(protocol)]
        cages = [cage for cage in cages if cage.links == 1 and self.media.between(cage, upper)]
        media = dict.fromkeys(medium for cage in cages for medium in self.media.between(cage, upper))
        return Hop(cages[0], leaf, upper, tuple(media)) if cages else None


def _fits_a_rack(part: Switch | Manager, count: int, site: Site) -> bool:
    return count * part.rack_units <= site.rack_units and count * nameplate_watts(part) <= (site.rack_power or 0) * 1000
