"""A resolved scenario as the fabrics that it asks for: each network of each site."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import add

from planner.counting import ceil_div
from planner.errors import InputError
from planner.inputs.catalog.networks import host_id
from planner.inputs.catalog.parts import Nic, Service, System
from planner.inputs.catalog.tables import SCHEMAS, Catalog
from planner.inputs.scenario.networks import NetworkSettings
from planner.inputs.scenario.reservations import Reservation, Reservations, ReservedRoom, reservation_of
from planner.inputs.scenario.room import across_m, switch_rack_kw
from planner.inputs.scenario.schema import Block, Cabling, Fabric, Limits, Routes, Scenario, Site

BACK_END = "back-end"
# A generous allowance on the power of nodes, for a first split over sites.
_WITH_NETWORK = 1.15


@dataclass(frozen=True)
class FabricSpec:
    """One network at one site: whom it joins, how fast, and under which rules."""

    name: str
    network: str
    site: str
    # A node as this network sees it: the adapters that it has for it.
    host: System
    nodes_by_phase: tuple[int, ...]
    node_gbps: float
    rules: Fabric
    limits: Limits
    room: Site
    # How many separate fabrics a node's NICs are shared out over.
    planes_per_port: int
    # By phase, the nodes that stand for the ports of other things than servers, and so need no adapter.
    not_servers: tuple[int, ...] = ()
    nics_per_node: int | None = None
    # The models that it has already, which are considered even if they are no longer current.
    standing_switches: frozenset[str] = frozenset()
    # Those models with the speeds that their links run at already, which confirms a port mode.
    standing_speeds: frozenset[tuple[str, int]] = frozenset()
    # For a fabric that is planned link by link: each system's share of it, as if that were a fabric.
    blocks: tuple["FabricSpec", ...] = ()
    # In the buyer's own hall: what another network takes of it or, for a back end, the racks that all those take.
    standing_room: ReservedRoom = field(default_factory=ReservedRoom)

    @property
    def node_sets(self) -> tuple["FabricSpec", ...]:
        """Each system's share of the fabric. With one system, that is all of it."""
        return self.blocks or (self,)

    def servers_among(self, nodes: int) -> int:
        """The number of servers among the nodes of one phase."""
        return nodes - dict(zip(self.nodes_by_phase, self.not_servers, strict=False)).get(nodes, 0)

    @property
    def nodes(self) -> int:
        return self.nodes_by_phase[-1]

    @property
    def gbps_after_spine_failure(self) -> float:
        """What each GPU must keep. The limit is a share if it is at most 1."""
        least = self.limits.bandwidth_after_spine_failure or 0.0
        return least * self.node_gbps / self.host.gpus_per_node if least <= 1 else least

    @cached_property
    def switch_rack_kw(self) -> float:
        return switch_rack_kw(self.room)

    @property
    def joins_sites(self) -> bool:
        return bool(self.site) and self.is_back_end

    @property
    def is_back_end(self) -> bool:
        return self.network == BACK_END


def blocks_of(scenario: Scenario, site: str = "") -> tuple[Block, ...]:
    """The blocks of the cluster, or those at one site. A cluster of one system is one block, over all its sites."""
    cluster = scenario.cluster
    if cluster.blocks:
        return tuple(block for block in cluster.blocks if site in ("", block.site))
    return (Block(system=cluster.system, gpus=cluster.gpus, nics_per_node=cluster.nics_per_node),)


def nodes_by_site(scenario: Scenario, catalog: Catalog) -> dict[str, list[tuple[System, int]]]:
    """The system and the nodes of each block, by the name of its site."""
    if not scenario.cluster.blocks:
        system = catalog.systems[scenario.cluster.system]
        counts = zip(scenario.rooms, site_nodes(scenario, system), strict=True)
        return {site: [(system, nodes)] for site, nodes in counts}
    nodes = {site: list[tuple[System, int]]() for site in scenario.rooms}
    for block in scenario.cluster.blocks:
        system = catalog.systems[block.system]
        nodes[block.site or ""].append((system, system.nodes_for(block.gpus)))
    return nodes


def across_largest_site_m(scenario: Scenario, catalog: Catalog) -> int:
    """The allowance for a route that serves in every site."""
    return max(across_m(scenario.site, nodes) for nodes in nodes_by_site(scenario, catalog).values())


def usual_bandwidth(system: System, nics: int | None) -> float:
    return system.usual_gbps_per_gpu * (nics or system.nics_per_node) / system.nics_per_node


def site_nodes(scenario: Scenario, system: System) -> list[int]:
    """Sites with no count share what is left: by their power if all have a limit, or else evenly as far as each fits."""
    if not scenario.sites:
        return [system.nodes_for(scenario.cluster.gpus)]
    unit, given = system.nodes_per_unit, sum(site.gpus or 0 for site in scenario.sites)
    open_sites = sorted((site for site in scenario.sites if not site.gpus), key=lambda site: site.power or math.inf)
    all_limited = all(site.power for site in open_sites)
    weights = [site.power or 1.0 if all_limited else 1.0 for site in open_sites]
    left, shares = system.nodes_for(scenario.cluster.gpus - given) // unit, {}
    for at, site in enumerate(open_sites):
        shares[site.name] = round(left * weights[at] / sum(weights[at:]))
        if site.power and not all_limited:
            fits = int(site.power / (system.max_kw * _WITH_NETWORK * scenario.finance.pue))
            shares[site.name] = min(shares[site.name], max(1, fits))
        left -= shares[site.name]
    if empty := [name for name, units in shares.items() if not units]:
        raise InputError(f"{scenario.name}: sites: there are too few GPUs to give '{empty[0]}' any")
    return [system.nodes_for(site.gpus) if site.gpus else shares[site.name] * unit for site in scenario.sites]


def nic_ports(network: NetworkSettings, nic: Nic, catalog: Catalog) -> int | None:
    """The ports that a NIC has at a network's speed, if each can go to a plane of its own."""
    protocols = [catalog.technologies[name].link_protocol for name in network.technologies]
    modes = (mode for protocol in protocols for mode in nic.modes(protocol) if mode.gbps == network.speed)
    return next((mode.ports for mode in modes if (network.redundancy or 1) % mode.ports == 0), None)


def staffing_id(technology: str) -> str:
    return f"staffing-{technology}"


def gpus_by_phase(scenario: Scenario) -> list[int]:
    return [phase.gpus for phase in scenario.cluster.phases] or [scenario.cluster.gpus]


def _ports_per_host(network: NetworkSettings) -> int:
    """Devices have one port each, so a network that manages them is designed for ports, one in each plane at a time."""
    return (network.redundancy if network.manages_devices else network.ports_per_node) or 1


def _host(name: str, network: NetworkSettings, catalog: Catalog) -> System:
    """Plans list it among their systems, and count it as one GPU."""
    nic = catalog.nics[network.nic or ""]
    return System(
        id=host_id(name),
        description="Host",
        gpus_per_node=1,
        nics=(nic.id,),
        nics_included=not network.buy_nics,
        nics_per_node=_ports_per_host(network) // (nic_ports(network, nic, catalog) or 1),
        usual_nic_gbps=round(network.speed or 1),
        rack_units=1,
        max_kw=0.001,
    )


def with_own_rows(catalog: Catalog, scenario: Scenario) -> Catalog:
    """The catalog, with the scenario's staffing as services, and a node as each other network sees it."""
    if not (scenario.networks or scenario.finance.staffing):
        return catalog
    hosts = {host_id(name): _host(name, network, catalog) for name, network in scenario.networks.items()}
    services = dict(catalog.services)
    for technology, cost in scenario.finance.staffing.items():
        services[staffing_id(technology)] = Service(
            id=staffing_id(technology),
            description=f"Staff to run {catalog.technologies[technology].name}",
            category="staffing",
            billing="yearly",
            price_usd=cost / scenario.finance.dollar,
            price_source="The scenario's finance.staffing",
        )
    tables = {name: catalog.table(name) for name in SCHEMAS}
    return Catalog.model_validate(tables | {"systems": catalog.systems | hosts, "services": services})


def fabrics_of(scenario: Scenario, catalog: Catalog, reservations: Reservations | None = None) -> list[FabricSpec]:
    """The back ends come first. Without ``reservations``, the other networks have no ports for managed devices."""
    reserved = {name: reservation_of(reservations or {}, name) for name in scenario.networks}
    system = catalog.systems[scenario.cluster.system]
    sites = nodes_by_site(scenario, catalog)
    early = [system.nodes_for(phase.gpus) for phase in scenario.cluster.phases[:-1]]
    back_ends = [
        FabricSpec(
            name=_name(site, "Back end"),
            network=BACK_END,
            site=site,
            host=system,
            nodes_by_phase=(*early, sum(nodes for _, nodes in systems)),
            node_gbps=(scenario.cluster.bandwidth_per_gpu or 0.0) * system.gpus_per_node,
            rules=scenario.fabric,
            limits=scenario.limits,
            room=scenario.rooms[site],
            planes_per_port=system.nics_per_node if scenario.fabric.rail_only else 1,
            nics_per_node=scenario.cluster.nics_per_node,
            standing_room=_left_free(reserved, site),
        )
        for site, systems in sites.items()
    ]
    if scenario.is_link_by_link:
        back_ends = [_in_blocks(each, sites[each.site], scenario) for each in back_ends]
    others = [
        _beside(each, name, reserved[name], scenario, catalog)
        for name in scenario.networks
        for each in back_ends
        # A network that is built for new nodes alone is absent from a site that has none.
        if not each.site or each.nodes > scenario.nodes_left_out(name, each.site)
    ]
    return back_ends + [replace(spec, blocks=(spec,)) if scenario.is_link_by_link else spec for spec in others]


def _left_free(reserved: Reservations, site: str) -> ReservedRoom:
    """The racks that a site's back end must leave for the other networks."""
    rooms = [reservation.room_at(site) for reservation in reserved.values()]
    return ReservedRoom(racks=sum(room.racks for room in rooms), spine_racks=sum(room.spine_racks for room in rooms))


def _in_blocks(whole: FabricSpec, systems: list[tuple[System, int]], scenario: Scenario) -> FabricSpec:
    blocks = []
    for block, (system, nodes) in zip(blocks_of(scenario, whole.site), systems, strict=True):
        nics = block.nics_per_node
        gbps = block.bandwidth_per_gpu or scenario.cluster.bandwidth_per_gpu or usual_bandwidth(system, nics)
        node_gbps = gbps * system.gpus_per_node
        blocks.append(replace(whole, host=system, nodes_by_phase=(nodes,), node_gbps=node_gbps, nics_per_node=nics))
    return replace(blocks[0], nodes_by_phase=whole.nodes_by_phase, blocks=tuple(blocks))


def _name(site: str, network: str) -> str:
    return f"{site}: {network}" if site else network


def _beside(main: FabricSpec, name: str, reserved: Reservation, scenario: Scenario, catalog: Catalog) -> FabricSpec:
    """Another network, for the nodes of a back end."""
    network, back_end = scenario.networks[name], main.rules
    ports, planes = _ports_per_host(network), network.redundancy or 1
    left_out = scenario.nodes_left_out(name, main.site)
    hosts = [max(0, nodes - left_out) + network.other_hosts for nodes in main.nodes_by_phase]
    servers = [count * (network.ports_per_node or 1) // ports for count in hosts]
    others = [
        ceil_div(network.border_links + reserved.device_ports_at(main.site, gpus), ports)
        for gpus in gpus_by_phase(scenario)
    ]
    per_nic = nic_ports(network, catalog.nics[network.nic or ""], catalog) or 1
    # A switch that has RDMA can also do without.
    plain = [row.link_protocol for name in network.technologies if not (row := catalog.technologies[name]).rdma]
    fabric = Fabric(
        technologies=tuple(dict.fromkeys([*network.technologies, *plain])),
        optics=back_end.optics if "pluggable" in back_end.optics else Fabric().optics,
        media=tuple(dict.fromkeys([*back_end.media, "twisted-pair"])),
        include=back_end.include,
        # A published design covers the back end alone.
        support="orderable" if back_end.support == "orderable" else "vendor-supported",
        vendors=network.vendors,
        switches=network.switches,
        rail_optimized=False,
        max_oversubscription=network.oversubscription or 1,
        max_core_oversubscription=network.core_oversubscription or 1,
        min_spines=1,
        manager=back_end.manager,
        spare_leaf_ports=back_end.spare_leaf_ports,
        planes=per_nic,
        rails_per_leaf=ports // planes,
        leaf_placement=None if main.room.is_own_hall else "middle-of-group",
    )
    site, uplink_route = main.room, network.uplink_route
    if not (uplink_route or site.is_own_hall):
        # Another site has its own hall, so the scenario has no allowance for all.
        uplink_route = across_m(site, [(main.host, main.nodes)])
    routes = Routes(node_leaf=network.node_route, leaf_spine=uplink_route, spine_core=uplink_route)
    if site.is_own_hall:
        routes = routes.model_copy(update={"node_leaf": None})
    site_rules = site.model_copy(update={"route": routes, "cabling": Cabling()})
    return FabricSpec(
        name=_name(main.site, catalog.networks[name].name if name in catalog.networks else name),
        network=name,
        site=main.site,
        host=_host(name, network, catalog),
        nodes_by_phase=tuple(map(add, servers, others)),
        node_gbps=ports * (network.speed or 0),
        rules=fabric,
        limits=Limits(),
        room=site_rules,
        planes_per_port=planes // per_nic,
        not_servers=tuple(others),
        standing_room=reserved.room_at(main.site),
    )
