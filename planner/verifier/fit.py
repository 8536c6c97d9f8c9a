"""Each kind of link in the plan: its cable, its transceivers and both hosts must fit, by their catalog attributes."""

from collections.abc import Callable, Iterator
from itertools import chain, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from planner.inputs.catalog.parts import Cable, Module, Nic, Switch
from planner.results.design import SiteLinks
from planner.results.network import MANAGEMENT_CAGE, Network, is_new
from planner.results.views import FabricView
from planner.verifier.capacity import Plugs, groups_of

# What a cage is for.
_USUAL, _MANAGEMENT, _UPLINK_ONLY = range(3)


class _Socket(NamedTuple):
    """One way in which a host's cage can be set up for this link."""

    host: Switch | Nic
    takes: tuple[str, ...]
    links: int
    lane_gbps: int | None
    built_in: bool = False


class _End(NamedTuple):
    sockets: list[_Socket]
    module: Module | None
    cables_in_cage: int


class _Light(NamedTuple):
    signal: tuple[str, str, int | None]
    connector: str
    links_per_connector: int
    reach_m: float
    needs_linear: bool
    has_linear: bool


def check_fit(network: Network, plugs: Plugs) -> Iterator[str]:
    view, links, ends, count = network.view, network.links, plugs.ends, len(network.links)
    model, models = pd.factorize(network.devices["model"])
    plug = ends["plug"].to_numpy()
    cables_in_cage = np.bincount(plug[groups_of(plug, ends["label"]).first])
    cage, switches = ends["cage"].to_numpy(), view.parts.switches
    last_usual = [each.cages if (each := switches.get(name)) and each.uplink_cages else 2**30 for name in models]
    hosts = model[ends["device"]]
    uses = (cage == MANAGEMENT_CAGE) * _MANAGEMENT + (cage > np.array(last_usual)[hosts]) * _UPLINK_ONLY
    facts = [hosts, ends["module"].to_numpy(), plugs.cages["links"].to_numpy()[plug], cables_in_cage[plug], uses]
    label = links["label"].to_numpy()
    columns = [links["cable"].to_numpy(), links["gbps"].to_numpy(), np.bincount(label)[label]]
    columns += [*(fact[:count] for fact in facts), *(fact[count:] for fact in facts)]
    is_existing_node = network.has_role("node") & ~is_new(network.devices)
    columns.append(is_existing_node[links["a_device"]])
    one_of_each = groups_of(*columns).first

    for kind in np.transpose([column[one_of_each] for column in columns]).tolist():
        cable, gbps, links_in_cable = view.parts.cables[network.part_ids[kind[0]]], kind[1], kind[2]
        a, b = (
            _End(
                _sockets(view, models[host], gbps, load, use),
                view.parts.modules[network.part_ids[module]] if module >= 0 else None,
                cables,
            )
            for host, module, load, cables, use in (kind[3:8], kind[8:13])
        )
        if kind[-1]:
            a.sockets.extend(_sockets_as_before(network, models[kind[3]], kind[5]))
        fault = _link_fault(view, cable, gbps, links_in_cable, a, b)
        # Between switches, a splitter may have its one plug at the lower end.
        if fault and cable.legs > 1 and models[kind[3]] in switches:
            fault = _link_fault(view, cable, gbps, links_in_cable, b, a) and fault
        if fault:
            yield f"{cable.id} from {models[kind[3]]} to {models[kind[8]]} at {gbps}G: {fault}"


def _sockets_as_before(network: Network, system: str, load: int) -> Iterator[_Socket]:
    """The design states the NICs of new nodes only. An existing node also takes plugs like those taken out of it."""
    parts, links = network.view.parts, network.unplugged
    nic = parts.nics[network.view.design.block_of(system).nic]
    links = links[network.devices["model"].to_numpy()[links["a_device"]] == system]
    for module_number, cable_number in set(zip(links["a_module"].tolist(), links["cable"].tolist(), strict=True)):
        if module_number >= 0:
            module = parts.modules[network.part_ids[module_number]]
            yield _Socket(nic, (module.form_factor,), load, module.host_lane_gbps)
        elif cable_number >= 0:
            cable = parts.cables[network.part_ids[cable_number]]
            yield _Socket(nic, (cable.end_b,), load, cable.lane_gbps)


def site_link_fault(view: FabricView, model: str, links: SiteLinks, span_m: float) -> str | None:
    """The fault, if any, in one site's end on a model of switch, against an end like it."""
    parts = view.parts
    sockets = _sockets(view, model, links.gbps, links.links_per_cage, _USUAL)
    end = _End(sockets, parts.modules.get(links.module or ""), links.links_per_cage // links.links_per_cable)
    span = parts.cables[links.cable].model_copy(update={"length_m": span_m})
    return _link_fault(view, span, links.gbps, links.links_per_cable, end, end)


def _sockets(view: FabricView, model: str, gbps: int, load: int, use: int) -> list[_Socket]:
    design, parts = view.design, view.parts
    if switch := parts.switches.get(model):
        if switch.technology != design.technology:
            return []
        modes, takes, cages = {
            _USUAL: (switch.port_modes, switch.cage_takes, switch.cages),
            _MANAGEMENT: ((switch.manager_mode,) if switch.manager_mode else (), (switch.manager_cage,), 1),
            _UPLINK_ONLY: (switch.uplink_modes, switch.uplink_takes, switch.uplink_cages),
        }[use]
        built_in = use == _USUAL and switch.optics == "co-packaged"
        sockets = []
        for mode in modes:
            in_cage = mode.ports // (cages // 2 if use == _USUAL and mode in switch.odd_cage_modes else cages)
            if mode.gbps == gbps and in_cage >= load:
                sockets.append(_Socket(switch, takes, in_cage, mode.lane_gbps, built_in))
        return sockets

    is_node = model in parts.systems
    own = design.block_of(model)
    nics = [parts.nics[name] for name in ([own.nic] if is_node else parts.managers[model].adapters)]
    sharing = parts.systems[model].nics_per_cage if is_node else 1
    # A node's cage carries exactly its links, and every port of the NIC's mode is cabled.
    return [
        _Socket(nic, nic.cage_takes, load, mode.lane_gbps)
        for nic in nics
        for mode in nic.modes(parts.technologies[design.technology].link_protocol)
        if mode.gbps == gbps
        and max(1, mode.ports // nic.cages) * sharing == load
        and (not is_node or mode.ports == own.nic_ports)
    ]


def _link_fault(view: FabricView, cable: Cable, gbps: int, links: int, a: _End, b: _End) -> str | None:
    technology = view.parts.technologies[view.design.technology].link_protocol
    modules = [end.module for end in (a, b) if end.module]
    kind = "linear" if any(module.linear for module in modules) else cable.kind
    if not (a.sockets and b.sockets):
        return "a host has no port mode for these links"
    if technology not in cable.protocols or any(technology not in module.protocols for module in modules):
        return f"a part does not carry {technology}"
    if kind not in view.spec.rules.media:
        return f"the scenario does not allow {kind}"
    if cable.is_fibre:
        return _fibre_fault(cable, links, list(_lights(a, gbps)), list(_lights(b, gbps)))
    if modules or a.cables_in_cage > 1 or b.cables_in_cage > 1:
        return "the cable shares a cage with a transceiver or another cable"
    either_way = chain(product(a.sockets, b.sockets), product(b.sockets, a.sockets) if cable.legs == 1 else ())
    if any(_joins(cable, gbps, leg, trunk) for leg, trunk in either_way):
        return None
    return "the cable's ends, lanes or rate do not fit both cages"


def _too_hot(socket: _Socket, watts: float | None) -> bool:
    limit = socket.host.cage_max_w if isinstance(socket.host, Switch) else None
    return limit is not None and (watts or 0) > limit


def _joins(cable: Cable, gbps: int, leg: _Socket, trunk: _Socket) -> bool:
    return (
        not (leg.built_in or trunk.built_in or _too_hot(trunk, cable.end_a_w) or _too_hot(leg, cable.end_b_w))
        and cable.end_a in trunk.takes
        and cable.end_b in leg.takes
        and cable.lane_gbps == leg.lane_gbps == trunk.lane_gbps
        and cable.gbps == trunk.links * gbps == leg.links * cable.legs * gbps
    )


def _lights(end: _End, gbps: int) -> Iterator[_Light]:
    module = end.module
    for socket in end.sockets:
        host = socket.host
        if socket.built_in and isinstance(host, Switch) and not module and end.cables_in_cage == 1:
            signal = "single-mode", host.optic, socket.lane_gbps
            yield _Light(signal, socket.takes[0], socket.links, host.optic_reach_m or 0, False, host.linear_optics)
        elif (
            module
            and not socket.built_in
            and module.form_factor in socket.takes
            and module.host_lane_gbps == socket.lane_gbps
            and any((mode.ports, mode.gbps) == (socket.links, gbps) for mode in module.port_modes)
            and end.cables_in_cage <= module.connectors
            and not _too_hot(socket, module.max_w or module.typical_w)
        ):
            signal = module.fibre, module.optic, module.optical_lane_gbps
            links = socket.links // module.connectors
            yield _Light(signal, module.connector, links, module.reach_m, module.linear, host.linear_optics)


def _fibre_fault(cable: Cable, links: int, lower: list[_Light], upper: list[_Light]) -> str | None:
    ends = [(cable.end_b, cable.end_a), *([(cable.end_a, cable.end_b)] if cable.legs == 1 else [])]
    pairs = [(a, b) for a in lower for b in upper]
    tests: dict[str, Callable[[_Light, _Light], bool]] = {
        "a cage has no transceiver that fits it": lambda a, b: True,
        "the optics or the fibre differ in type or lane rate": lambda a, b: (
            a.signal == b.signal and a.signal[0] == cable.kind
        ),
        "the connectors do not mate": lambda a, b: (a.connector, b.connector) in ends,
        "the fibre does not split the lanes as the ends do": lambda a, b: (
            links <= b.links_per_connector == a.links_per_connector * cable.legs
        ),
        "the cable is longer than the optics reach": lambda a, b: cable.length_m <= min(a.reach_m, b.reach_m),
        "a host does not support linear optics": lambda a, b: (
            (a.has_linear and b.has_linear) or not (a.needs_linear or b.needs_linear)
        ),
    }
    for fault, passes in tests.items():
        pairs = [pair for pair in pairs if passes(*pair)]
        if not pairs:
            return fault
    return None
