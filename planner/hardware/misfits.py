"""Words for why a port, transceiver or cable is in no link. That it is in none is decided in ``media``."""

from collections.abc import Iterable

from planner import phrases
from planner.hardware.connections import Connections, Host, HostCage
from planner.hardware.media import Cage
from planner.inputs.catalog.parts import Cable, Manager, Module, System
from planner.inputs.fields import nearest


def _first_unmet(candidates: Iterable[dict[str, bool]], if_none: str) -> str | None:
    """Each candidate has the same needs in the same order. Gives the words of the need that stops the last of them."""
    left = list(candidates)
    for words in left[0] if left else [if_none]:
        if not (left := [meets for meets in left if meets[words]]):
            return words
    return None


def _hint(word: str, known: Iterable[str]) -> str:
    match = nearest(word, sorted(set(known) - {word}), cutoff=80)
    return f" (did you mean '{match}'?)" if match else ""


def _cages_for(form_factor: str, connections: Connections) -> tuple[set[Cage], str]:
    """The cages that take a form factor, and the words for there being none."""
    cages = {port.cage for port in connections.ports if not port.cage.built_in_optic}
    hint = _hint(form_factor, (taken for cage in cages for taken in cage.takes))
    return {cage for cage in cages if form_factor in cage.takes}, f"no cage takes the form factor '{form_factor}'{hint}"


def _lacks_fibre(kind: str, connector: str, connections: Connections) -> str | None:
    ends = {end for cable in connections.cables if cable.kind == kind for end in (cable.end_a, cable.end_b)}
    return None if connector in ends else f"no {kind} fibre has the connector '{connector}'{_hint(connector, ends)}"


def portless_misfit(host: Host) -> str:
    if isinstance(host, System):
        return f"none of its NICs ({', '.join(host.nics)}) is offered and has a port mode"
    if isinstance(host, Manager):
        return f"none of its adapters has a mode with one {host.technology} link in a cage"
    return "it has no port mode"


def port_misfit(port: HostCage, connections: Connections) -> str:
    cage, pairs = port.cage, list(connections.pairs(port))
    if not pairs:
        other = "fabric manager" if port.role == "management" else "switch"
        return f"no {other} has {cage.gbps}G {connections.catalog.technologies[cage.technology].name} ports"
    if any(connections.media(lower.cage, upper.cage) for lower, upper in pairs):
        return "no cable, transceiver or shuffle takes the links of one cage to separate planes"
    if cage.built_in_optic:
        signal = f"{cage.built_in_optic} optics on {cage.lane_gbps}G lanes"
        return _lacks_fibre("single-mode", cage.takes[0], connections) or f"no fibre joins it to other {signal}"
    return _nothing_plugs_in(cage, connections) or f"what plugs into it leads to no other {cage.gbps}G port"


def _nothing_plugs_in(cage: Cage, connections: Connections) -> str | None:
    """A plug is a form factor, a lane rate, whether it carries the cage's links, its part and its watts."""
    mode, gbps = (cage.links, cage.gbps, None), cage.links * cage.gbps
    plugs: list[tuple[str, int | None, bool, Module | Cable, float | None]] = [
        (each.form_factor, each.host_lane_gbps, mode in each.port_modes, each, each.max_w or each.typical_w)
        for each in connections.modules
    ]
    for each in (cable for cable in connections.cables if not cable.is_fibre):
        plugs.append((each.end_a, each.lane_gbps, each.gbps == gbps, each, each.end_a_w))
        plugs.append((each.end_b, each.lane_gbps, each.gbps == gbps * each.legs, each, each.end_b_w))
    protocol = connections.catalog.technologies[cage.technology].link_protocol
    forms, hint = phrases.series(cage.takes, "or"), _hint(cage.takes[0], (plug[0] for plug in plugs))
    none = f"no {forms} transceiver or cable"
    needs = (
        {
            f"{none} has {cage.lane_gbps}G lanes": lane_gbps == cage.lane_gbps,
            f"{none} carries {cage.links} x {cage.gbps}G on {cage.lane_gbps}G lanes": carries,
            f"{none} for this mode lists {protocol} in its protocols": protocol in part.protocols,
            f"{none} for this mode is within the {cage.max_w or 0:g} W that a cage can cool": cage.can_cool(watts),
            f"{none} for this mode is generic or from the host's manufacturer": connections.is_taken(part, cage),
        }
        for form_factor, lane_gbps, carries, part, watts in plugs
        if form_factor in cage.takes
    )
    return _first_unmet(needs, f"no transceiver or cable has the form factor '{forms}'{hint}")


def module_misfit(module: Module, connections: Connections) -> str:
    cages, if_none = _cages_for(module.form_factor, connections)
    none, lanes, watts = f"no {module.form_factor} cage", module.host_lane_gbps, module.max_w or module.typical_w or 0
    modes, protocols = (phrases.series(map(str, each), "or") for each in (module.port_modes, module.protocols))
    speaks = {key for key, each in connections.catalog.technologies.items() if each.link_protocol in module.protocols}
    needs = (
        {
            f"{none} has {lanes}G lanes": cage.lane_gbps == lanes,
            f"{none} runs {modes} on {lanes}G lanes": (cage.links, cage.gbps, None) in module.port_modes,
            f"{none} in its mode runs {protocols}": cage.technology in speaks,
            f"its links do not spread evenly over {module.connectors} connectors": cage.links % module.connectors == 0,
            f"{none} in its mode can cool {watts:g} W": cage.can_cool(watts),
            f"{none} in its mode supports linear optics": cage.linear or not module.linear,
            f"{none} in its mode is in a host that accepts this manufacturer's part": connections.is_taken(
                module, cage
            ),
        }
        for cage in cages
    )
    if reason := _first_unmet(needs, if_none) or _lacks_fibre(module.fibre, module.connector, connections):
        return reason
    fibres = [c for c in connections.cables if c.kind == module.fibre and module.connector in (c.end_a, c.end_b)]
    if all(fibre.length_m > module.reach_m for fibre in fibres):
        return f"every fibre with its connector is longer than its reach of {module.reach_m:g} m"
    signal = f"{module.fibre} {module.optic} optics on {module.optical_lane_gbps}G lanes"
    return f"no fibre joins it to another transceiver that shares its {signal} and fits the far end"


def cable_misfit(cable: Cable, connections: Connections) -> str:
    reason = _fibre_misfit(cable, connections) if cable.is_fibre else _plug_misfit(cable, connections)
    legs = f", split {cable.legs} ways" if cable.legs > 1 else ""
    return reason or f"no two {phrases.series(cable.protocols, 'or')} ports of one speed suit both its ends{legs}"


def _fibre_misfit(fibre: Cable, connections: Connections) -> str | None:
    optics = [(module.connector, module.reach_m) for module in connections.modules if module.fibre == fibre.kind]
    if fibre.kind == "single-mode":
        cages = (port.cage for port in connections.ports)
        optics += [(cage.takes[0], cage.built_in_reach_m) for cage in cages if cage.built_in_optic]
    for end in (fibre.end_a, fibre.end_b):
        reaches = [reach for connector, reach in optics if connector == end]
        if not reaches:
            return f"no {fibre.kind} optic has the connector '{end}'{_hint(end, (each for each, _ in optics))}"
        if max(reaches) < fibre.length_m:
            return f"it is longer than the {max(reaches):g} m that {fibre.kind} optics with '{end}' reach"
    return None


def _plug_misfit(cable: Cable, connections: Connections) -> str | None:
    lanes, whole = cable.lane_gbps, cable.gbps or 0
    for end, gbps, watts in ((cable.end_a, whole, cable.end_a_w), (cable.end_b, whole / cable.legs, cable.end_b_w)):
        cages, if_none = _cages_for(end, connections)
        needs = (
            {
                f"no {end} cage has {lanes}G lanes": cage.lane_gbps == lanes,
                f"no {end} cage runs {gbps:g}G in all on {lanes}G lanes": cage.links * cage.gbps == gbps,
                f"no {end} cage of its speed can cool {watts or 0:g} W": cage.can_cool(watts),
                f"no {end} cage of its speed is in a host that accepts this manufacturer's part": connections.is_taken(
                    cable, cage
                ),
            }
            for cage in cages
        )
        if reason := _first_unmet(needs, if_none):
            return reason
    return None
