"""Words for why a port, module or cable is in no link. That it is in none is decided in ``media``."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from planner import phrases
from planner.hardware.connections import Connections, Port
from planner.hardware.media import Cage
from planner.inputs.catalog.parts import Cable, Module
from planner.inputs.fields import nearest

Candidate = TypeVar("Candidate")


def _first_unmet(candidates: Iterable[Candidate], needs: dict[str, Callable[[Candidate], bool]]) -> str | None:
    """Narrows the candidates by each need in turn, and gives the words of the need that leaves none."""
    left = list(candidates)
    for words, meets in needs.items():
        if not (left := list(filter(meets, left))):
            return words
    return None


def _hint(word: str, known: Iterable[str]) -> str:
    match = nearest(word, sorted(set(known) - {word}), cutoff=80)
    return f" (did you mean '{match}'?)" if match else ""


def _pluggable_cages(connections: Connections) -> set[Cage]:
    return {port.cage for port in connections.ports if not port.cage.built_in_optic}


def _no_cage_takes(form_factor: str, cages: set[Cage]) -> str:
    return f"no cage takes the form factor '{form_factor}'" + _hint(form_factor, (f for c in cages for f in c.takes))


def _lacks_fibre(kind: str, connector: str, connections: Connections) -> str | None:
    ends = {end for cable in connections.cables if cable.kind == kind for end in (cable.end_a, cable.end_b)}
    return None if connector in ends else f"no {kind} fibre has the connector '{connector}'{_hint(connector, ends)}"


def port_misfit(port: Port, connections: Connections) -> str:
    cage, pairs = port.cage, list(connections.pairs(port))
    if not pairs:
        other = "fabric manager" if port.role == "management" else "switch"
        return f"no {other} has {cage.gbps}G {connections.catalog.technologies[cage.technology].name} ports"
    if any(connections.media(*pair) for pair in pairs):
        return "no cable or module takes the links of one cage to separate planes"
    if cage.built_in_optic:
        signal = f"{cage.built_in_optic} optics on {cage.lane_gbps}G lanes"
        return _lacks_fibre("single-mode", cage.takes[0], connections) or f"no fibre joins it to other {signal}"
    far_end = f"what plugs into it leads to no other {cage.gbps}G port"
    return _nothing_plugs_in(cage, connections) or far_end


def _nothing_plugs_in(cage: Cage, connections: Connections) -> str | None:
    """A plug is a form factor, a lane rate, whether it carries the cage's links, its protocols and its watts."""
    mode, gbps = (cage.links, cage.gbps, None), cage.links * cage.gbps
    plugs: list[tuple[str, int | None, bool, tuple[str, ...], float | None]] = [
        (each.form_factor, each.host_lane_gbps, mode in each.port_modes, each.protocols, each.max_w or each.typical_w)
        for each in connections.modules
    ]
    for cable in connections.cables:
        if not cable.is_fibre:
            plugs.append((cable.end_a, cable.lane_gbps, cable.gbps == gbps, cable.protocols, cable.end_a_w))
            plugs.append(
                (cable.end_b, cable.lane_gbps, cable.gbps == gbps * cable.legs, cable.protocols, cable.end_b_w)
            )
    protocol = connections.catalog.technologies[cage.technology].link_protocol
    forms, hint = phrases.series(cage.takes, "or"), _hint(cage.takes[0], (plug[0] for plug in plugs))
    none = f"no {forms} module or cable"
    return _first_unmet(
        plugs,
        {
            f"no module or cable has the form factor '{forms}'{hint}": lambda plug: plug[0] in cage.takes,
            f"{none} has {cage.lane_gbps}G lanes": lambda plug: plug[1] == cage.lane_gbps,
            f"{none} carries {cage.links} x {cage.gbps}G on {cage.lane_gbps}G lanes": lambda plug: plug[2],
            f"{none} for this mode lists {protocol} in its protocols": lambda plug: protocol in plug[3],
            f"{none} for this mode is within the {cage.max_w or 0:g} W that a cage can cool": lambda plug: (
                cage.max_w is None or (plug[4] or 0) <= cage.max_w
            ),
        },
    )


def module_misfit(module: Module, connections: Connections) -> str:
    cages, none = _pluggable_cages(connections), f"no {module.form_factor} cage"
    modes, watts = phrases.series(map(str, module.port_modes), "or"), module.max_w or module.typical_w or 0
    needs: dict[str, Callable[[Cage], bool]] = {
        _no_cage_takes(module.form_factor, cages): lambda cage: module.form_factor in cage.takes,
        f"{none} has {module.host_lane_gbps}G lanes": lambda cage: cage.lane_gbps == module.host_lane_gbps,
        f"{none} runs {modes} on {module.host_lane_gbps}G lanes": lambda cage: (
            (cage.links, cage.gbps, None) in module.port_modes
        ),
        f"{none} in its mode runs {phrases.series(module.protocols, 'or')}": lambda cage: (
            connections.catalog.technologies[cage.technology].link_protocol in module.protocols
        ),
        f"its links do not spread evenly over {module.connectors} connectors": lambda cage: (
            cage.links % module.connectors == 0
        ),
        f"{none} in its mode can cool {watts:g} W": lambda cage: cage.max_w is None or watts <= cage.max_w,
        f"{none} in its mode supports linear optics": lambda cage: cage.linear or not module.linear,
    }
    if reason := _first_unmet(cages, needs) or _lacks_fibre(module.fibre, module.connector, connections):
        return reason
    fibres = [c for c in connections.cables if c.kind == module.fibre and module.connector in (c.end_a, c.end_b)]
    if all(fibre.length_m > module.reach_m for fibre in fibres):
        return f"every fibre with its connector is longer than its reach of {module.reach_m:g} m"
    signal = f"{module.fibre} {module.optic} optics on {module.optical_lane_gbps}G lanes"
    return f"no fibre joins it to another module that shares its {signal} and fits the far end"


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
    cages, gbps = _pluggable_cages(connections), cable.gbps or 0

    def misfit(end: str, gbps: float, watts: float) -> str | None:
        return _first_unmet(
            cages,
            {
                _no_cage_takes(end, cages): lambda cage: end in cage.takes,
                f"no {end} cage has {cable.lane_gbps}G lanes": lambda cage: cage.lane_gbps == cable.lane_gbps,
                f"no {end} cage runs {gbps:g}G in all on {cable.lane_gbps}G lanes": lambda cage: (
                    cage.links * cage.gbps == gbps
                ),
                f"no {end} cage of its speed can cool {watts:g} W": lambda cage: (
                    cage.max_w is None or watts <= cage.max_w
                ),
            },
        )

    return misfit(cable.end_a, gbps, cable.end_a_w or 0) or misfit(cable.end_b, gbps / cable.legs, cable.end_b_w or 0)
