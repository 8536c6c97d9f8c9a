"""The scenario defaults that depend on the GPU system, on the catalog, or on the day."""

import datetime as dt
import math
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from planner import phrases
from planner.errors import InputError
from planner.inputs.catalog.networks import NetworkKind, Ports
from planner.inputs.catalog.parts import System
from planner.inputs.catalog.tables import Catalog
from planner.inputs.scenario.fabrics import across_largest_site_m, blocks_of, nic_ports, usual_bandwidth
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.floor_sheet import read_floor
from planner.inputs.scenario.link_by_link import refusals
from planner.inputs.scenario.networks import NetworkSettings
from planner.inputs.scenario.schema import Fabric, Finance, NamedSite, Scenario
from planner.inputs.scenario.standalone import stands_alone

AIR_COOLED_RACK_KW = 45.0
LIQUID_COOLED_RACK_KW = 130.0
# The usual limits on a rack of some height.
RACK_LIMITS: dict[str, Callable[[int], int]] = {
    # NVIDIA's B200 design has so many QM9700 in a rack, and one 34.5 kVA PDU carries so many SN5600.
    "switches_per_rack": lambda _: 16,
    # An estimate: the 9.43 mm cables that fill 40% of a 750 mm rack's two side channels.
    "copper_per_rack": lambda _: 171,
    # An estimate too.
    "cable_management": lambda units: units // 12,
}
ELECTRICITY_USD_PER_KWH = 0.085
HOURS_PER_YEAR = 8760
# Light in glass. Copper is a little quicker.
NS_PER_METRE = 5.0
# Estimates: communication as a share of step time, and all-reduce and all-to-all as shares of that.
_WORKLOADS = {
    "training": (0.15, 0.8, 0.0),
    "mixture-of-experts": (0.30, 0.2, 0.7),
    "inference": (0.05, 0.0, 0.2),
    "custom": (None, 0.0, 0.0),
}
_SITE_PROTOCOL = "ethernet"

_Defaults = Iterator[tuple[str, object]]


def default_name(scenario: Scenario) -> str:
    return "-".join(f"{block.gpus}-{block.system}" for block in blocks_of(scenario))


def named(scenario: Scenario) -> Scenario:
    return scenario.model_copy(update={"name": scenario.name or default_name(scenario)})


def resolve(scenario: Scenario, catalog: Catalog) -> Scenario:
    """The scenario, checked against the catalog and with every default filled in."""
    inherited = scenario.site.positions if scenario.standing.files else None
    floor = inherited or (scenario.site.floor and read_floor(Path(scenario.site.floor)))
    sites = [_with_positions(site if scenario.standing.files else site.as_given()) for site in scenario.sites]
    scenario = changed(named(scenario), {"site.positions": floor or None, "sites": sites}, catalog)
    if len(scenario.cluster.blocks) == 1 and not scenario.cluster.blocks[0].site:
        own = {f"cluster.{key}": value for key, value in scenario.cluster.blocks[0] if value}
        scenario = changed(scenario, own | {"cluster.blocks": None})
    system = catalog.systems[scenario.cluster.system]
    if conflicts := [*_conflicts(scenario, catalog), *refusals(scenario)]:
        raise InputError(f"{scenario.name}: {conflict}" for conflict in conflicts)
    if conflicts := list(_unlike_ports(scenario, catalog)):
        raise InputError(f"{scenario.name}: {conflict}" for conflict in conflicts)
    scenario = _filled(scenario, _basics(scenario, catalog))
    scenario = _filled(scenario, (*_workload(scenario, system), *_networks(scenario, catalog)))
    scenario = _filled(scenario, _network_nics(scenario, catalog))
    scenario = _filled(scenario, (*_borders(scenario, catalog), *_pdus(scenario, catalog)))
    # A switch that is named brings its technology, unless the scenario chooses those too.
    brought = [catalog.switches[name].technology for name in sorted(scenario.fabric.named_switches)]
    usual = Fabric().technologies
    if scenario.fabric.technologies == usual and not set(brought) <= set(usual):
        scenario = changed(scenario, {"fabric.technologies": list(dict.fromkeys([*usual, *brought]))})
    return scenario


def _with_positions(site: NamedSite) -> NamedSite:
    if site.positions or not site.floor:
        return site
    return site.model_copy(update={"positions": read_floor(Path(site.floor))})


def _conflicts(scenario: Scenario, catalog: Catalog) -> Iterator[str]:
    fabric, key = (
        scenario.fabric,
        "cluster.blocks.nics_per_node" if scenario.cluster.blocks else "cluster.nics_per_node",
    )
    for block in blocks_of(scenario):
        system = catalog.systems[block.system]
        nics = block.nics_per_node or system.nics_per_node
        if nics != system.nics_per_node and system.nics_included:
            yield f"{key}: a node of {system.id} comes with its {system.nics_per_node} NICs; leave this key out"
        elif nics > system.nics_per_node or nics % system.nics_per_cage:
            pairs = f", {system.nics_per_cage} to a cage" * (system.nics_per_cage > 1)
            yield f"{key}: a node of {system.id} cannot have {nics} NICs; it takes up to {system.nics_per_node}{pairs}"
        if fabric.rail_only and (system.scale_up_gpus or 1) < system.gpus_per_node:
            yield f"fabric.rail_only: {system.id} has no scale-up fabric to carry traffic between its rails"
    departs = {
        f"fabric.{key}": getattr(fabric, key) != Fabric.model_fields[key].default
        for key in ("max_oversubscription", "max_core_oversubscription", "rail_optimized", "rail_only")
    } | {"cluster.nics_per_node": nics != system.nics_per_node}
    for key in (key for key, is_set in departs.items() if is_set and fabric.support == "reference"):
        yield f"{key}: a published design (fabric.support: reference) settles this; leave it out, or ask for vendor-supported"


def _filled(scenario: Scenario, defaults: Iterable[tuple[str, object]]) -> Scenario:
    values: Any = scenario.model_dump()
    blanks = {key: value for key, value in defaults if reduce(getitem, key.split("."), values) in (None, ())}
    return changed(scenario, blanks) if blanks else scenario


def _basics(scenario: Scenario, catalog: Catalog) -> _Defaults:
    systems = [catalog.systems[block.system] for block in blocks_of(scenario)]
    liquid = any(system.cooling == "liquid" for system in systems)
    if not (stands_alone(scenario, systems[0]) or scenario.cluster.blocks):
        yield "cluster.bandwidth_per_gpu", usual_bandwidth(systems[0], scenario.cluster.nics_per_node)
    usual_kw = LIQUID_COOLED_RACK_KW if liquid else AIR_COOLED_RACK_KW
    yield "site.rack_power", max(usual_kw, *(system.max_kw for system in systems))
    yield "site.liquid_cooling", liquid
    yield from ((f"site.{key}", usual(scenario.site.rack_units)) for key, usual in RACK_LIMITS.items())
    yield "finance.electricity_price", ELECTRICITY_USD_PER_KWH * scenario.finance.dollar
    if scenario.prices or scenario.baseline or scenario.purchasing.need_by:
        yield "purchasing.order_date", dt.date.today().isoformat()


def usual_gpu_hour_price(system: System, finance: Finance) -> float | None:
    """What one GPU costs for an hour, in depreciation and electricity. It is unknown if its system has no price."""
    if system.price_usd is None:
        return None
    yearly = system.price_usd * finance.dollar / finance.depreciation_years
    hourly = yearly / HOURS_PER_YEAR + system.max_kw * finance.pue * (finance.electricity_price or 0.0)
    return round(hourly / (system.gpus_per_node * system.nodes_per_unit), 2)


def _workload(scenario: Scenario, system: System) -> _Defaults:
    workload, finance = scenario.workload, scenario.finance
    if workload == type(workload)() and scenario.objective != "delivered":
        return
    kind = workload.kind or ("training" if workload.communication_share is None else "custom")
    yield "workload.kind", kind
    shares = "communication_share", "all_reduce_share", "all_to_all_share"
    yield from ((f"workload.{name}", share) for name, share in zip(shares, _WORKLOADS[kind], strict=True))
    if (price := usual_gpu_hour_price(system, finance)) is not None:
        yield "workload.gpu_hour_price", price
    elif workload.gpu_hour_price is None:
        raise InputError(f"{scenario.name}: workload.gpu_hour_price: is required, as {system.id} has no price")


def _networks(scenario: Scenario, catalog: Catalog) -> _Defaults:
    across = across_largest_site_m(scenario, catalog)
    for name, network in scenario.networks.items():
        kind = catalog.networks[name]
        technologies = network.technologies or kind.technologies
        asked = network.model_copy(update={"technologies": technologies})
        own = _own_ports(asked, kind, _share_of_ports(scenario, name, catalog), catalog)
        settings = (own or _ports(asked, kind, kind) | {"buy_nics": False}) | {
            "oversubscription": kind.oversubscription,
            "core_oversubscription": kind.core_oversubscription,
            "technologies": technologies,
            "node_route": min(kind.node_route_m, across),
            "uplink_route": None if scenario.has_own_hall else across,
        }
        yield from ((f"networks.{name}.{key}", value) for key, value in settings.items())


def _unlike_ports(scenario: Scenario, catalog: Catalog) -> Iterator[str]:
    """One network gives every node the same ports. Where the systems' own differ, the scenario must choose."""
    systems = list(dict.fromkeys(block.system for block in scenario.cluster.blocks))
    for name, network in scenario.networks.items() if systems else ():
        kind, usual = catalog.networks[name], []
        asked = network.model_copy(update={"technologies": network.technologies or kind.technologies})
        for system in systems:
            alone = scenario.model_copy(update={"cluster": scenario.cluster.model_copy(update={"system": system})})
            row = _share_of_ports(alone, name, catalog)
            ports = _own_ports(asked, kind, row, catalog) or _ports(asked, kind, kind) | {"buy_nics": False}
            if kind.pdus_per_rack is not None:
                in_rack = row.pdus_per_rack if row else None
                ports["pdus_per_node_rack"] = kind.pdus_per_rack if in_rack is None else in_rack
            usual.append(ports)
        for key in ("ports_per_node", "speed", "nic", "buy_nics", "pdus_per_node_rack"):
            values = [ports.get(key) for ports in usual]
            if getattr(network, key) is None and len(set(values)) > 1:
                pairs = zip(values, systems, strict=True)
                each = phrases.series(
                    f"{'none known' if value is None else value} for {system}" for value, system in pairs
                )
                yield f"networks.{name}.{key}: is required, as all nodes get the same, but it is {each}"


def _share_of_ports(scenario: Scenario, name: str, catalog: Catalog) -> Ports | None:
    """Networks that would each take all of an adapter's ports share them out."""
    rows = [catalog.ports_of(scenario.cluster.system, each) for each in scenario.networks]
    if (row := catalog.ports_of(scenario.cluster.system, name)) is None:
        return None
    ports = max(row.nics_per_node * catalog.nics[row.nic].cages, row.ports_per_node)
    return row.model_copy(update={"ports_per_node": min(row.ports_per_node, max(1, ports // rows.count(row)))})


def _ports(network: NetworkSettings, kind: NetworkKind, usual: NetworkKind | Ports) -> dict[str, Any]:
    ports = network.ports_per_node or math.lcm(usual.ports_per_node, network.redundancy or 1)
    redundancy = network.redundancy or math.gcd(kind.redundancy, ports)
    return {"ports_per_node": ports, "speed": network.speed or usual.gbps, "redundancy": redundancy}


def _own_ports(
    network: NetworkSettings, kind: NetworkKind, row: Ports | None, catalog: Catalog
) -> dict[str, Any] | None:
    """The system's own, unless the scenario asks for more or for others."""
    if row is None or network.nic not in (None, row.nic) or (network.buy_nics and row.included):
        return None
    settings, nic = _ports(network, kind, row), catalog.nics[row.nic]
    per_nic = nic_ports(network.model_copy(update=settings), nic, catalog)
    if not per_nic or settings["ports_per_node"] > row.nics_per_node * max(nic.cages, per_nic):
        return None
    return settings | {"nic": row.nic, "buy_nics": not row.included}


def _network_nics(scenario: Scenario, catalog: Catalog) -> _Defaults:
    for name, network in scenario.networks.items():
        place, nics = f"{scenario.name}: networks.{name}", [network.nic] if network.nic else catalog.networks[name].nics
        if (network.ports_per_node or 1) % (network.redundancy or 1):
            raise InputError(
                f"{place}: {network.ports_per_node} ports do not share out over {network.redundancy} planes"
            )
        if not (nic := next((each for each in nics if nic_ports(network, catalog.nics[each], catalog)), None)):
            adapters = (catalog.nics[each] for each in nics)
            modes = (mode for adapter in adapters for mode in (*adapter.ethernet_modes, *adapter.infiniband_modes))
            speeds = phrases.series(map(phrases.speed, sorted({mode.gbps for mode in modes})))
            raise InputError(
                f"{place}: none of {', '.join(nics)} has {phrases.speed(network.speed or 0)} ports that suit its "
                f"technologies and a redundancy of {network.redundancy}; they have {speeds}"
            )
        yield f"networks.{name}.nic", nic


def _borders(scenario: Scenario, catalog: Catalog) -> _Defaults:
    for name, network in scenario.networks.items():
        technologies = (catalog.technologies[each] for each in network.technologies)
        foreign = [each.name for each in technologies if each.link_protocol != _SITE_PROTOCOL]
        if foreign and network.border_uplinks:
            raise InputError(
                f"{scenario.name}: networks.{name}.border_uplinks: the site's network is Ethernet, but this one may be "
                f"{foreign[0]}; set networks.{name}.technologies to ethernet, or the uplinks to 0"
            )
        if (usual := catalog.networks[name].border_uplinks) is not None:
            yield f"networks.{name}.border_uplinks", 0 if foreign else usual


def _pdus(scenario: Scenario, catalog: Catalog) -> _Defaults:
    """The defaults for PDUs.

    Only one network manages the devices, and only with its usual kind of port, which is also theirs.
    """
    managing = [name for name in scenario.networks if catalog.networks[name].pdus_per_rack is not None][:1]
    for name, network in scenario.networks.items():
        kind, row = catalog.networks[name], catalog.ports_of(scenario.cluster.system, name)
        if name in managing and network.nic in (*kind.nics, *([row.nic] if row else [])):
            usual = kind.pdus_per_rack if network.pdus_per_rack is None else network.pdus_per_rack
            own = row.pdus_per_rack if row and (row.power_shelves or network.pdus_per_rack is None) else None
            yield f"networks.{name}.pdus_per_rack", usual
            yield f"networks.{name}.pdus_per_node_rack", usual if own is None else own
        elif keys := [key for key in ("pdus_per_rack", "pdus_per_node_rack") if getattr(network, key) is not None]:
            cause = f"its ports are those of {network.nic}" if name in managing else "it is not the management network"
            raise InputError(f"{scenario.name}: networks.{name}.{keys[0]}: no PDU is cabled to it, as {cause}")
