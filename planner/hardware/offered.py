"""The NICs, switches and port modes that are considered in a scenario, and why the others are not."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from itertools import product

from planner.costing.cost_model import CostModel
from planner.costing.lots import Lot
from planner.counting import divisors
from planner.hardware.links import Access, LinkType
from planner.hardware.managers import Managers, fits_a_rack
from planner.hardware.media import Cage, MediaFinder, nic_cage, switch_cage, uplink_cages
from planner.hardware.plant import Fittings
from planner.inputs.catalog.parts import Cable, Module, Nic, Part, PortMode, Reference, Switch, vendor_matches
from planner.inputs.scenario.fabrics import FabricSpec, staffing_id

UNCONFIRMED = "no manufacturer is known to sell it (fabric.include)"


def _is_among(switch: Switch, vendors: tuple[str, ...]) -> bool:
    return not vendors or any(vendor_matches(vendor, switch.vendor) for vendor in vendors)


class Hardware:
    def __init__(self, spec: FabricSpec, costs: CostModel, like: "Hardware | None" = None) -> None:
        """``like`` is the same fabric at another size. It lends the links that it has found."""
        self.spec, self.rules, self.system = spec, spec.rules, spec.host
        self.costs, self.catalog = costs, costs.catalog
        # Set where only the published designs for the system are considered.
        self.references = self.catalog.references_for(self.system.id) if self.rules.support == "reference" else []
        self._reference_of = {switch: each for each in self.references for switch in each.switches}
        self.not_offered: dict[str, str] = dict(like.not_offered) if like else {}
        self.media: MediaFinder = like.media if like else self._media_finder()
        # Fabrics and alternatives with the same media get the same link types, and so share what is made of those.
        self._known_link_types: dict[object, LinkType | None] = costs.fits.setdefault(self.media, {})
        self.link_types: Callable[[Cage, str], list[LinkType]] = (
            like.link_types if like else cache(self._find_link_types)
        )
        self._managers = Managers(spec, costs, self.media, self.can_buy)
        self._fittings = Fittings(spec.room, costs, self.can_buy, spec.rules.include)
        self._with_plant, self._structured = cache(self._find_with_plant), spec.room.cabling.structured
        self.rack_and_pdu = self._fittings.rack_and_pdu() if spec.room.buy_racks else None
        self._long_haul = {module.id for module in self.catalog.modules.values() if module.line_system}
        self._switches = [switch for _, switch in sorted(self.catalog.switches.items()) if self._is_considered(switch)]
        self._note_modes_left_out()
        self._uplinks: dict[tuple[str, int, int, str], list[LinkType]] = like._uplinks if like else {}
        # A fabric that asks for no bandwidth is not built.
        leaves = self.for_tier("leaf") if spec.node_gbps and (self.rack_and_pdu or not spec.room.buy_racks) else []
        self.accesses = [access for leaf in leaves for access in self._accesses(leaf)]

    def _media_finder(self) -> MediaFinder:
        plugs: list[Part] = [*self.catalog.modules.values(), *self.catalog.cables.values()]
        on_sale = frozenset(part.id for part in plugs if self.can_buy(part))
        key = on_sale, self.rules.support, self.rules.include, self.rules.media
        if key not in self.costs.fits:
            self.costs.fits[key] = MediaFinder(self.catalog, self.rules, lambda part: part.id in on_sale)
        finder: MediaFinder = self.costs.fits[key]
        return finder

    def uplinks(self, below: LinkType, tier: str) -> list[LinkType]:
        """The ways up from a switch to a spine or a core. No link is slower than those below it."""
        key = below.switch.id, below.gbps, below.upper.step, tier
        if key not in self._uplinks:
            self._uplinks[key] = list(self._find_uplinks(below, tier))
        return self._uplinks[key]

    def ways_across(self, leaf: LinkType) -> list[LinkType]:
        """The link types to another switch of the same model, with no plant between them."""
        cages = (cage for cage in self._cages_above(leaf) if leaf.switch in self.for_tier("spine"))
        return [
            link_type
            for cage in cages
            for link_type in self.link_types(cage, leaf.switch.id)
            if link_type.lower == link_type.upper
        ]

    def least_latency_ns(self, technology: str) -> float:
        return min(switch.latency_ns or 0.0 for switch in self._switches if switch.technology == technology)

    @cached_property
    def parts(self) -> set[str]:
        """Every part that some design could have, but for its links to other sites."""
        leaves = {access.link_type for access in self.accesses}
        spines = {spine for leaf in leaves for spine in self.uplinks(leaf, "spine")}
        cores = {core for spine in spines for core in self.uplinks(spine, "core")}
        across = {link_type for leaf in leaves for link_type in self.ways_across(leaf)} if self._structured else set()
        above = (link_type.parts for link_type in spines | cores | across)
        return self.with_their_services(set().union(*map(self.edge_parts, self.accesses), *above))

    def edge_parts(self, access: Access) -> set[str]:
        """Every part that a design with this access could have, whatever is above its leaves."""
        link_types = filter(None, (access.link_type, access.manager_link_type, access.management_port))
        parts = {access.nic.id, *self.costs.labour["move"], *self.costs.labour["line"]}
        parts.update(*(link_type.parts for link_type in link_types))
        parts |= {each.id for each in self.rack_and_pdu or ()}
        parts |= {staffing_id(access.link_type.switch.technology)} & self.catalog.services.keys()
        if access.manager:
            parts.add(access.manager.id)
        if access.adapter_licence:
            parts.add(access.adapter_licence)
        return parts

    def with_their_services(self, parts: set[str]) -> set[str]:
        return parts | {service.part for part in parts for service in self.costs.terms(Lot(part)).services}

    def access_parts(self, access: Access, nodes: int) -> dict[str, Counter[str]]:
        """The parts at the edge, by where they go: NICs, fabric managers with their licences, and the staff of the
        first back end.
        """
        spec, parts = self.spec, defaultdict[str, Counter[str]](Counter)
        adapters = spec.servers_among(nodes) * access.nics
        sites, staff = self.costs.scenario.sites, staffing_id(access.link_type.switch.technology)
        if spec.is_back_end and spec.site == (sites[0].name if sites else "") and staff in self.catalog.services:
            parts["staff"][staff] = 1
        if not self.system.nics_included:
            parts["node"][access.nic.id] = adapters
        if manager := access.manager:
            parts["manager"][manager.id] = manager.per_plane * access.planes
        if access.adapter_licence:
            parts["manager"][access.adapter_licence] = adapters
        return parts

    def may_run(self, switch: Switch, mode: PortMode) -> bool:
        """Whether a port mode is confirmed, or let in. Naming, quoting or owning a switch says nothing of its modes."""
        if mode not in switch.unconfirmed_modes or "unconfirmed" in self.rules.include:
            return True
        return (switch.id, mode.gbps) in self.spec.standing_speeds

    def modes(self, switch: Switch) -> list[PortMode]:
        """The port modes that a design may use."""
        modes = [mode for mode in switch.port_modes if self.may_run(switch, mode)]
        if self.costs.scenario.sites or self.costs.scenario.standing.files or self.costs.scenario.cluster.blocks:
            # These leave every other cage empty only on a model that does so already.
            in_use = self.spec.standing_speeds
            return [mode for mode in modes if mode not in switch.odd_cage_modes or (switch.id, mode.gbps) in in_use]
        return modes

    def _note_modes_left_out(self) -> None:
        for switch in self._switches:
            for mode in switch.port_modes:
                if not self.may_run(switch, mode):
                    self.not_offered[f"{switch.id} in port mode {mode}"] = UNCONFIRMED

    def _cages_above(self, below: LinkType) -> list[Cage]:
        switch = below.switch
        modes = switch.uplink_modes or switch.port_modes
        cages = [cage for mode, cage in zip(modes, uplink_cages(switch), strict=True) if self.may_run(switch, mode)]
        cages = [cage for cage in cages if cage.step <= below.upper.step]
        return [cage for cage in cages if cage.gbps >= below.gbps and self.rules.uplink_speed in (None, cage.gbps)]

    def _find_uplinks(self, below: LinkType, tier: str) -> Iterator[LinkType]:
        is_trunked = {"spine": "leaf_spine", "core": "spine_core"}[tier] in self._structured
        for cage, switch in product(self._cages_above(below), self.for_tier(tier)):
            is_of_its_design = self._reference_of.get(switch.id) is self._reference_of.get(below.switch.id)
            if is_of_its_design and (self.rules.mix_vendors or switch.vendor == below.switch.vendor):
                for link_type in self.link_types(cage, switch.id):
                    yield from [link_type] * (not is_trunked) + self._with_plant(link_type, is_trunked)

    def _find_with_plant(self, link_type: LinkType, is_trunked: bool) -> list[LinkType]:
        plants = self._fittings.plants(link_type.media, is_trunked) if self.spec.is_back_end else ()
        return [replace(link_type, media=media, plant=plant) for plant, media in plants]

    def _node_link_types(self, cage: Cage, leaf: Switch) -> Iterator[LinkType]:
        """Leaves on top of their nodes need no trunk, and only the ports of one NIC are shuffled."""
        is_trunked = "node_leaf" in self._structured
        for link_type in self.link_types(cage, leaf.id):
            for each in [
                link_type,
                *self._with_plant(link_type, False),
                *(self._with_plant(link_type, True) if is_trunked else ()),
            ]:
                if cage.links // self.system.nics_per_cage % each.ways == 0:
                    yield each

    def _find_link_types(self, lower: Cage, switch_id: str) -> list[LinkType]:
        switch, reference, link_types = self.catalog.switches[switch_id], self._reference_of.get(switch_id), []
        for mode in self.modes(switch):
            key = lower, switch_id, mode, reference and reference.id
            if key not in self._known_link_types:
                self._known_link_types[key] = self._link_type(lower, switch, mode, reference)
            link_types.append(self._known_link_types[key])
        return list(filter(None, link_types))

    def _link_type(self, lower: Cage, switch: Switch, mode: PortMode, reference: Reference | None) -> LinkType | None:
        upper = switch_cage(switch, mode)
        # Optics that need a line system are for the way between sites.
        media = [each for each in self.media.between(lower, upper) if each.upper_module not in self._long_haul]
        media = [each for each in media if reference is None or each.is_in(reference)]
        return LinkType(lower, switch, upper, tuple(media)) if media else None

    def for_tier(self, tier: str) -> list[Switch]:
        fabric = self.rules
        switches = [switch for switch in self._switches if tier in switch.roles]
        if pinned := getattr(fabric, f"{tier}_switch"):
            if tier not in (roles := self.catalog.switches[pinned].roles):
                self.not_offered[pinned] = f"as a {tier}: it can only be a {' or '.join(roles)}"
            return [switch for switch in switches if switch.id == pinned]
        return [
            switch
            for switch in switches
            if switch.id in fabric.switches or (not fabric.switches and self._is_on_sale(switch))
        ]

    def _is_on_sale(self, switch: Switch) -> bool:
        return switch.status in ("current", *self.rules.include) or switch.id in self.spec.standing_switches

    def can_buy(self, part: Part) -> bool:
        if part.status == "retired" or not self._is_as_approved(part):
            return False
        reason = self.costs.why_not(part)
        if self.costs.availability(part) == "unconfirmed" and not self._may_be_unconfirmed(part):
            reason = UNCONFIRMED
        if reason:
            self.not_offered[part.id] = reason
        return not reason

    def _is_as_approved(self, part: Part) -> bool:
        """A change keeps each fabric's technology, switch models, NICs, transceivers and kinds of cable."""
        baseline, name = self.costs.quotes.baseline, self.spec.name
        if not (baseline and (approved := baseline.fabrics.get(name))):
            return True
        is_kept = True
        if isinstance(part, Switch):
            is_kept = part.id in approved.switches or not baseline.keeps("switches", name)
            is_kept &= part.technology == approved.technology or not baseline.keeps("technology", name)
        elif isinstance(part, Nic) and approved.nics and baseline.keeps("cabling", name):
            is_kept = part.id in approved.nics
        elif isinstance(part, Module) and baseline.keeps("cabling", name):
            is_kept = part.id in approved.transceivers
        elif isinstance(part, Cable) and baseline.keeps("cabling", name):
            is_kept = part.family in approved.cable_families
        return is_kept

    def _may_be_unconfirmed(self, part: Part) -> bool:
        if self.costs.quotes.baseline and self.costs.quotes.baseline.has_part(part.id):
            return True
        return "unconfirmed" in self.rules.include or (
            isinstance(part, Switch) and part.id in self.rules.named_switches
        )

    def _is_considered(self, switch: Switch) -> bool:
        fabric, site = self.rules, self.spec.room
        named = switch.id in fabric.named_switches
        filters = {
            "its technology is not among those asked for (fabric.technologies)": switch.technology
            in fabric.technologies,
            "its optics are not among those asked for (fabric.optics)": switch.optics in fabric.optics,
            "its manufacturer is not among those asked for (fabric.vendors)": _is_among(switch, fabric.vendors),
            "its manufacturer is not among those asked for (limits.switch_vendors)": _is_among(
                switch, self.costs.scenario.limits.switch_vendors
            ),
            "it is in no published design for the system (fabric.support)": fabric.support != "reference"
            or switch.id in self._reference_of,
        }
        if not named and (fabric.switches or not all(filters.values())):
            return False
        conditions = filters | {
            "it is retired": switch.status != "retired",
            f"it is {switch.status} (fabric.include)": named or self._is_on_sale(switch),
            "it is a modular chassis (fabric.include)": named or not switch.modular or "modular" in fabric.include,
            "its latency is unknown": self.spec.limits.latency is None or switch.latency_ns is not None,
            "it needs liquid cooling (site.liquid_cooling)": switch.cooling == "air" or bool(site.liquid_cooling),
            "it does not fit a rack": fits_a_rack(switch, 1, self.spec),
        }
        if reason := next((reason for reason, holds in conditions.items() if not holds), None):
            self.not_offered[switch.id] = reason
        return not reason and self.can_buy(switch)

    def _nic_counts(self) -> list[int]:
        """Bought NICs may be fewer than a node has slots for, as long as its GPUs share them evenly."""
        system, pinned = self.system, self.spec.nics_per_node
        if pinned:
            return [pinned]
        if system.nics_included or not self.spec.is_back_end or self.references:
            return [system.nics_per_node]
        return [count for count in divisors(system.nics_per_node) if count % system.nics_per_cage == 0]

    def _nic_cages(self, leaf: Switch) -> Iterator[tuple[Nic, int, int, Cage]]:
        """Each with how many a node has, and the ports of each."""
        system, fabric, reference = self.system, self.rules, self._reference_of.get(leaf.id)
        pins = {fabric.planes, reference.planes if reference else None} - {None}
        gbps = max(self.spec.node_gbps, system.nics_per_node * system.usual_nic_gbps if reference else 0)
        for nic in (self.catalog.nics[name] for name in system.nics):
            if system.nics_included or (nic.status in ("current", *fabric.include, leaf.status) and self.can_buy(nic)):
                modes = nic.modes(self.catalog.technologies[leaf.technology].link_protocol)
                for mode, count in product(modes, self._nic_counts()):
                    if count * mode.ports * mode.gbps >= gbps - 1e-9 and pins <= {mode.ports}:
                        yield nic, count, mode.ports, nic_cage(nic, leaf.technology, mode, system.nics_per_cage)

    def _accesses(self, leaf: Switch) -> list[Access]:
        cages = list(self._nic_cages(leaf))
        bare = [
            self._access(nic, count, ports, link_type)
            for nic, count, ports, cage in cages
            for link_type in self._node_link_types(cage, leaf)
        ]
        # The ports of one NIC go to different planes, so they cannot share a plug at the leaf.
        apart = [each for each in bare if each.links_per_nic_cage == 1 or each.link_type.media_for(1)]
        accesses = [access for each in apart for access in self._managers.accesses(each)]
        technology = self.catalog.technologies[leaf.technology].name
        if not cages:
            reason = (
                f"no NIC of {self.system.id} has an {technology} mode that gives the bandwidth and planes asked for"
            )
        elif not bare:
            nics = "; ".join(dict.fromkeys(f"{nic.id} at {cage}" for nic, *_, cage in cages))
            modes = ", ".join(map(str, self.modes(leaf)))
            reason = (
                f"no allowed cable or transceiver joins its {' or '.join(leaf.cage_takes)} ports ({modes}) to {nics}"
            )
            if left_out := [str(mode) for mode in leaf.port_modes if not self.may_run(leaf, mode)]:
                reason += f", and its port mode {' or '.join(left_out)} is unconfirmed (fabric.include)"
        elif not apart:
            reason = f"no allowed cable, transceiver or shuffle takes the links of one {bare[0].nic.id} cage to separate planes"
        else:
            reason = "no fabric manager of the kind asked for can serve it at this size (fabric.manager)"
        if not accesses:
            self.not_offered[leaf.id] = f"as a leaf: {reason}"
        return accesses

    def _access(self, nic: Nic, count: int, ports: int, link_type: LinkType) -> Access:
        spec, leaf = self.spec, link_type.switch
        planes_per_port = count if self.rules.rail_only else spec.planes_per_port
        addresses = self.catalog.technologies[leaf.technology].max_addresses or math.inf
        return Access(
            nic=nic,
            nics=count,
            nic_ports=ports,
            planes=ports * planes_per_port,
            links_per_nic_cage=link_type.lower.links // self.system.nics_per_cage,
            link_type=link_type,
            switch_addresses=addresses - spec.nodes * (count // planes_per_port),
            reference=self._reference_of.get(leaf.id),
        )
