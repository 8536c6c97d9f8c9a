"""What a request for quotation says of switches: their ports, and the models that would do for a class."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from planner import phrases
from planner.inputs.catalog.parts import PortMode, Switch
from planner.results.plan import Plan

_ROUTING = {"adaptive": "adaptive routing", "ecmp": "ECMP routing", "scheduled": "scheduled routing"}


class SwitchOption(NamedTuple):
    """Switch models that would do in place of the planned ones in some fabrics, and the units of all that they need."""

    models: tuple[str, ...]
    planned: tuple[str, ...]
    fabrics: tuple[str, ...]
    ordered: Counter[str]


def options(plan: Plan, phase: int) -> list[SwitchOption]:
    """Fabrics in which the same models replace the same are added up."""
    found: dict[tuple[tuple[str, ...], tuple[str, ...]], SwitchOption] = {}
    for switch_class in plan.switch_classes:
        for substitute in switch_class.substitutes:
            ordered = Counter(substitute.ordered[phase - 1])
            models = tuple(dict.fromkeys(substitute.switches.values()))
            planned = tuple(substitute.switches)
            if ordered:
                before = found.get((models, planned), SwitchOption(models, planned, (), Counter()))
                fabrics = *before.fabrics, switch_class.fabric
                found[models, planned] = SwitchOption(models, planned, fabrics, before.ordered + ordered)
    return list(found.values())


def option_units(plan: Plan, phase: int) -> Counter[str]:
    """The most of each part that could be ordered, as each fabric takes one of its substitutes."""
    units = Counter[str]()
    for switch_class in plan.switch_classes:
        most = Counter[str]()
        for substitute in switch_class.substitutes:
            most |= Counter(substitute.ordered[phase - 1])
        units += most
    return units


def class_speeds(plan: Plan) -> dict[str, set[int]]:
    """The planned models that stand for a class wherever they are bought, each with the speeds that its ports must run at."""
    speeds = defaultdict[str, set[int]](set)
    for switch_class in plan.switch_classes:
        for model, own in switch_class.speeds.items():
            speeds[model].update(own)
    in_a_class = {(each.fabric, model) for each in plan.switch_classes for model in each.speeds}
    named = {line.id for line in plan.lines if line.ordered and (line.fabric, line.id) not in in_a_class}
    return {model: own for model, own in speeds.items() if model not in named}


def class_description(plan: Plan, switch: Switch, speeds: Iterable[int]) -> str:
    """A class by its ports, speed and routing."""
    technology = plan.parts.technologies[switch.technology].name
    modes = _in_words((mode for mode in (*switch.port_modes, *switch.uplink_modes) if mode.gbps in speeds), "and")
    return f"Any {technology} switch that runs {modes}, with {_ROUTING[switch.routing]}, such as the {switch.name}"


def port_facts(switch: Switch, speeds: Iterable[int] = ()) -> list[str]:
    """A switch's port speeds and routing. With ``speeds``, they are only those that its class must have."""
    modes = [mode for mode in switch.port_modes if mode.gbps in speeds]
    confirmed = [mode for mode in switch.port_modes if mode not in switch.unconfirmed_modes]
    facts = [f"ports {_in_words(modes, 'and') if modes else _in_words(confirmed or switch.port_modes, 'or')}"]
    if switch.uplink_cages:
        cages = f"{switch.uplink_cages} x {' or '.join(switch.uplink_takes)}"
        facts.append(f"uplinks {_in_words(switch.uplink_modes, 'or')} in {cages}")
    return [*facts, _ROUTING[switch.routing]]


def mode_in_words(mode: PortMode) -> str:
    return f"{mode.ports} x {phrases.speed(mode.gbps)}"


def _in_words(modes: Iterable[PortMode], connection: str) -> str:
    return phrases.series(dict.fromkeys(map(mode_in_words, modes)), connection)
