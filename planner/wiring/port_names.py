"""Switch ports as their operating systems report them."""

import string
from collections.abc import Sequence

from planner import phrases
from planner.errors import InputError, about
from planner.inputs.catalog.namings import Naming
from planner.inputs.catalog.parts import PortMode, Switch
from planner.inputs.fields import suggestion
from planner.inputs.text.patterns import filled
from planner.results.plan import Plan
from planner.results.views import fabric_views
from planner.wiring.device_table import device_table


def switches_of(plan: Plan) -> list[Switch]:
    models = (model for view in fabric_views(plan) for model in device_table(view)["model"].unique())
    return [plan.parts.switches[model] for model in dict.fromkeys(models) if model in plan.parts.switches]


def validated_namings(switches: Sequence[Switch], known: Sequence[Naming]) -> dict[str, Naming]:
    """The port namings, as NVIDIA's cable validation tool names the ports of the switches that it reads."""
    rows = [row.model_copy(update={"slot": ""}) for row in known if row.validated]
    return {switch.id: row for switch in switches for row in rows if row.covers(switch)}


def namings_for(switches: Sequence[Switch], systems: Sequence[str], rows: Sequence[Naming]) -> dict[str, Naming]:
    """Each switch gets the first of the systems that it runs. Of a system's rows, a user's own come last, and win."""
    chosen: dict[str, Naming] = {}
    for system in systems:
        if system not in (names := sorted({row.os for row in rows})):
            raise InputError(
                about("port_names", f"{system!r} is none of {', '.join(names)}{suggestion(system, names)}")
            )
        own = {switch.id: row for switch in switches for row in rows if row.os == system and row.covers(switch)}
        if not own:
            raise InputError(
                about("port_names", f"no switch of this plan is known to run {system}. {_run(switches, rows)}")
            )
        chosen = own | chosen
    return chosen


def _run(switches: Sequence[Switch], rows: Sequence[Naming]) -> str:
    systems = {switch.id: sorted({row.os for row in rows if row.covers(switch)}) for switch in switches}
    descriptions = [
        f"{key} runs {' or '.join(own)}" if own else f"none is known for {key}" for key, own in systems.items()
    ]
    return f"Of its switches, {phrases.series(descriptions)}" if descriptions else "It has no switch"


def port_name(naming: Naming, switch: Switch, chip: int, cage: int, link: int, links_per_cage: int) -> str | None:
    """``chip`` and ``link`` count from 0 in their chassis and cage. None where the system's name is not known."""
    is_uplink = cage > switch.cages // switch.chips
    lanes = _lanes(switch.port_modes, switch.cages)
    own_lanes = _lanes(switch.uplink_modes, switch.uplink_cages) if is_uplink else lanes
    before = switch.cages * lanes + (cage - switch.cages - 1) * own_lanes if is_uplink else (cage - 1) * lanes
    parts = max(1, links_per_cage // naming.ports_per_cage)
    lane = link * own_lanes // links_per_cage + 1
    takes = switch.uplink_takes if is_uplink else switch.cage_takes
    pattern = naming.split if parts > 1 else ("RJ45" in takes and naming.twisted_pair) or naming.whole
    values: dict[str, int | str] = {
        "chip": string.ascii_uppercase[chip % len(string.ascii_uppercase)],
        "cage": cage,
        "port": link // parts + 1,
        "part": link % parts + 1,
        "lane": lane,
        "switch_lane": before + lane,
    }
    return filled(naming.slot + pattern, values) if pattern else None


def manager_port_name(naming: Naming, link: int) -> str | None:
    """The name of the manager's port. Only the first link of the manager's cage has a known name."""
    return naming.manager_port if naming.manager_port and link == 0 else None


def _lanes(modes: Sequence[PortMode], cages: int) -> int:
    """The lanes in one cage. A mode of slow ports may leave some of them idle."""
    return max(mode.ports // cages * max(1, mode.gbps // (mode.lane_gbps or mode.gbps)) for mode in modes)
