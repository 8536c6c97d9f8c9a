"""Findings on the networks beside the back end."""

from collections import defaultdict
from collections.abc import Iterator

from planner import phrases
from planner.inputs.catalog.networks import Ports
from planner.inputs.catalog.parts import System, vendor_matches
from planner.inputs.scenario.networks import NetworkSettings
from planner.inputs.scenario.reservations import reservation_of
from planner.key_names import opening
from planner.results.design import Design
from planner.review.subject import Subject, finds


def _system(plan: Subject) -> System:
    return plan.catalog.systems[plan.scenario.cluster.system]


def _networks(plan: Subject) -> Iterator[tuple[str, NetworkSettings, Ports | None]]:
    """Each with what the system has for it."""
    for name, network in plan.scenario.networks.items():
        yield name, network, plan.catalog.ports_of(_system(plan).id, name)


def _designs(plan: Subject, name: str) -> list[Design]:
    return [design for design in plan.designs if design.network == name]


def _called(plan: Subject, name: str, key: str = "") -> str:
    return f"{plan.catalog.networks[name].name.lower()} network (networks.{name}{f'.{key}' * bool(key)})"


def _asked(plan: Subject, network: NetworkSettings) -> str:
    nic = plan.catalog.nics[network.nic or ""]
    return f"{network.ports_per_node} x {phrases.speed(network.speed or 0)} on {nic.name}"


def _most_ports(plan: Subject, own: Ports) -> int:
    return max(own.nics_per_node * plan.catalog.nics[own.nic].cages, own.ports_per_node)


def _has(plan: Subject, own: Ports) -> str:
    nic = plan.catalog.nics[own.nic]
    fastest = phrases.speed(max((mode.gbps for mode in (*nic.ethernet_modes, *nic.infiniband_modes)), default=own.gbps))
    ports = phrases.count(_most_ports(plan, own), f"{nic.cage_takes[0]} port")
    return f"a node of the {_system(plan).name} has {own.nics_per_node} x {nic.name}, with {ports} of up to {fastest} in all"


@finds("ports-not-in-system", "warning")
def _ports_not_in_system(plan: Subject) -> Iterator[str]:
    for name, network, own in _networks(plan):
        if not own:
            continue
        if network.buy_nics and own.included:
            yield (
                f"The plan buys adapters for the {_called(plan, name, 'buy_nics')}, but {_has(plan, own)}. Check that it "
                "takes more, or leave that key out."
            )
        elif network.nic != own.nic or (network.ports_per_node or 1) > _most_ports(plan, own):
            yield (
                f"The {_called(plan, name)} is cabled for {_asked(plan, network)}, but {_has(plan, own)}. Check that "
                "the nodes can be ordered so, or leave out its ports_per_node, speed, redundancy and nic."
            )


@finds("ports-shared", "error")
def _ports_shared(plan: Subject) -> Iterator[str]:
    sharing = defaultdict(list)
    for name, network, own in _networks(plan):
        if own and own.included and network.nic == own.nic and not network.buy_nics:
            sharing[own.nic].append((name, network.ports_per_node or 1, own))
    for users in sharing.values():
        names, ports, own = [name for name, _, _ in users], sum(ports for _, ports, _ in users), users[0][2]
        if len(names) > 1 and ports > _most_ports(plan, own):
            connection = (kind.id for kind in plan.catalog.networks.values() if set(names) <= set(kind.serves))
            instead = next(
                (f"Ask for one fabric in their place (networks.{kind}), or give" for kind in connection), "Give"
            )
            yield (
                f"The {phrases.series(_called(plan, name) for name in names)} need {ports} ports on each node, but "
                f"{_has(plan, own)}, so not all can be plugged in. {instead} each fewer ports_per_node."
            )


@finds("ports-split", "warning")
def _ports_split(plan: Subject) -> Iterator[str]:
    rows = [own for _, _, own in _networks(plan)]
    for name, network, own in _networks(plan):
        if own and rows.count(own) > 1 and network.ports_per_node == 1 < own.ports_per_node:
            connection = (kind.id for kind in plan.catalog.networks.values() if name in kind.serves)
            remedies = (f" One fabric for both (networks.{kind}) gets every port." for kind in connection)
            remedy = next(remedies, " Accept that, or order the nodes with another adapter.")
            yield f"The {_called(plan, name)} shares a node's adapter, so it has one port and no redundancy.{remedy}"


@finds("ports-assumed", "warning")
def _ports_assumed(plan: Subject) -> Iterator[str]:
    assumed = [
        f"{_asked(plan, network)}{', which the plan buys,' * bool(network.buy_nics)} for the {_called(plan, name)}"
        for name, network, own in _networks(plan)
        if not own
    ]
    if assumed:
        included = any(not (own or network.buy_nics) for _, network, own in _networks(plan))
        advice = "Order the nodes so, or have the plan buy the adapters (buy_nics)" if included else "Check their slots"
        yield (
            f"The catalog does not say which of these ports the {_system(plan).name} has, so each node is assumed to have "
            f"{phrases.series(assumed)}. {advice}."
        )


@finds("devices-not-managed", "warning")
def _devices_not_managed(plan: Subject) -> Iterator[str]:
    system, networks = _system(plan), plan.scenario.networks
    for name, network, own in _networks(plan):
        if network.manages_devices and system.nodes_per_rack and not own:
            yield (
                f"The catalog does not say how many switch trays and power shelves the {system.name} has, so they have no "
                f"port in the {_called(plan, name)}. Add a row to its ports table."
            )
        elif plan.catalog.networks[name].pdus_per_rack is not None and not any(
            each.manages_devices for each in networks.values()
        ):
            yield (
                f"Switches, appliances and PDUs have no port in the {_called(plan, name, 'nic')}, as its ports "
                f"({_asked(plan, network)}) are not of their kind. Plan a network for them, or leave that key out."
            )


@finds("managed-devices", "note")
def _managed_devices(plan: Subject) -> Iterator[str]:
    for name, network, own in _networks(plan):
        if not (counts := reservation_of(plan.reservations, name).device_ports):
            continue
        last = {count.site: count for count in counts}.values()
        used, designs = sum(count.ports - count.unused for count in last), _designs(plan, name)
        hosts = sum(design.nodes + network.other_hosts for design in plan.designs if design.is_back_end)
        hosts *= network.ports_per_node or 1
        spare = sum(design.node_leaf_links - network.border_links for design in designs) - hosts - used
        inside = ", switch trays, power shelves" * bool(own and (own.switch_trays or own.power_shelves))
        yield (
            f"The {_called(plan, name)} has {phrases.count(hosts, 'port')} for servers and {used:,} for switches, "
            f"appliances{inside} and PDUs, and counts each as a host. It assumes "
            f"{phrases.count(network.pdus_per_rack or 0, 'PDU')} in a rack of switches "
            f"(pdus_per_rack) and {network.pdus_per_node_rack} in a rack of nodes (pdus_per_node_rack), which "
            f"the plan does not buy.{f' Ports left over, with their cables: {spare:,}.' * bool(spare)}"
        )


@finds("switches-in-system", "warning")
def _switches_in_system(plan: Subject) -> Iterator[str]:
    for name, _, own in _networks(plan):
        fabrics = {design.name for design in _designs(plan, name)}
        is_heeded = any(line.owned and line.category == "switch" and line.fabric in fabrics for line in plan.lines)
        if own and own.management_switches and not is_heeded:
            switches = phrases.count(own.management_switches, "management switch", "management switches")
            yield (
                f"As its manufacturer lists it, a rack of the {_system(plan).name} holds {switches} of its own, but the plan buys "
                f"all those of the {_called(plan, name)}. If your racks come with them, list them as owned "
                "(purchasing.owned)."
            )


@finds("border-assumed", "note")
def _border_assumed(plan: Subject) -> Iterator[str]:
    for name, network, _ in _networks(plan):
        called, usual = _called(plan, name, "border_uplinks"), plan.catalog.networks[name].border_uplinks
        if not (links := network.border_links):
            if usual:
                yield f"The {called} has no uplink to the site's own network."
            continue
        design, nic = _designs(plan, name)[0], plan.catalog.nics[network.nic or ""]
        gbps, protocol = design.switches["leaf"].port_gbps, plan.catalog.technologies[design.technology].link_protocol
        lane = next(mode.lane_gbps for mode in nic.modes(protocol) if mode.gbps == gbps)
        origin = " That count is an estimate: size it to your traffic." * (network.border_uplinks == usual)
        hosts = phrases.count(links * design.nodes // design.node_leaf_links, "host")
        if links != network.border_uplinks:
            origin += f" It is rounded up from {network.border_uplinks} to a multiple of a node's ports."
        yield (
            f"The {called} has {links} x {phrases.speed(gbps)} from its leaves to the site's own network"
            f"{' at each site' * bool(design.site)}, counted as {hosts}.{origin} The far end is assumed to have "
            f"{nic.cage_takes[0]} ports on {lane}G lanes within {network.node_route:g} m, and to take the same cables and "
            "transceivers as a node, which the plan buys. Its routers are not in the plan."
        )


@finds("back-end-only", "warning")
def _back_end_only(plan: Subject) -> Iterator[str]:
    fabric, technologies = plan.scenario.fabric, plan.catalog.technologies
    protocols = {technologies[name].link_protocol for name in fabric.technologies}
    manufacturers, kinds = {}, {}
    for design in (design for design in plan.designs if not design.is_back_end):
        for vendor in (plan.catalog.switches[tier.model].vendor for tier in design.switches.values()):
            if fabric.vendors and not any(vendor_matches(wanted, vendor) for wanted in fabric.vendors):
                manufacturers[design.network, vendor] = f"{vendor} in the {_called(plan, design.network, 'vendors')}"
        used = technologies[design.technology]
        if used.id not in fabric.technologies and (used.rdma or used.link_protocol not in protocols):
            kinds[design.network, used.id] = f"{used.name} in the {_called(plan, design.network, 'technologies')}"
    if manufacturers:
        yield (
            f"{opening('fabric.vendors')} holds for the back end alone, and the plan has "
            f"{phrases.series(manufacturers.values())}. To hold every network to it, set limits.switch_vendors."
        )
    if kinds:
        yield (
            f"{opening('fabric.technologies')} holds for the back end alone, and the plan has "
            f"{phrases.series(kinds.values())}. To narrow one of those too, set its own key."
        )


@finds("routes-are-allowances", "warning")
def _routes_are_allowances(plan: Subject) -> Iterator[str]:
    unplaced = [site for site, room in plan.scenario.rooms.items() if not room.is_own_hall]
    if unplaced and plan.scenario.networks:
        where = f" at {phrases.series(unplaced)}" if plan.scenario.has_own_hall else ""
        keys = "each site's rows or floor, under sites" if plan.scenario.sites else "site.rows or site.floor"
        yield (
            f"Cables of the other networks{where} are sized to allowances, not to the floor plan. Survey their routes "
            f"before you order, or give your own hall ({keys})."
        )
    if not plan.scenario.has_own_hall:
        return
    for name, network, _ in _networks(plan):
        if network.other_hosts or network.border_links:
            yield (
                f"Other hosts and the site's own network have no rack in the hall, so their cables in the "
                f"{_called(plan, name, 'node_route')} are sized to an allowance of {network.node_route:g} m. Measure "
                "those routes before you order."
            )
