"""What follows from a scenario's ``site``: its hall, and the power of its racks."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate

from planner.inputs.catalog.parts import System
from planner.inputs.scenario.floor import COMPUTE, NETWORK, Floor, Spot, simple_floor
from planner.inputs.scenario.schema import HALL_KEYS, Scenario, Site

_NO_HALL = dict.fromkeys(f"site.{key}" for key in HALL_KEYS)
# A hall's racks for each rack of nodes, with room to spare for those of switches.
_RACKS_PER_NODE_RACK = 1.5
_simple_floor = lru_cache(maxsize=16)(simple_floor)


def floor_of(site: Site) -> Floor | None:
    """The floor of a resolved scenario. ``None`` where the planner makes up a hall."""
    if site.rows and site.racks_per_row and not site.positions:
        return _simple_floor(site.rows, site.racks_per_row, site.network_racks)
    return site.positions


def with_hall(scenario: Scenario, site: str, floor: Floor | None) -> dict[str, object]:
    """The changes that give one site another hall, or one that is made to fit."""
    changes: dict[str, object] = {}
    if not floor and scenario.fabric.leaf_placement == "network-racks":
        # A hall that is made to fit has no network positions.
        changes["fabric.leaf_placement"] = "middle-of-group"
    if not scenario.sites:
        return changes | _NO_HALL | {"site.positions": floor}
    sites = [
        each.model_dump(exclude=set(HALL_KEYS)) | {"positions": floor} if each.name == site else each
        for each in scenario.sites
    ]
    return changes | {"sites": sites}


def kw_at(site: Site, spot: Spot) -> float:
    return (site.positions and site.positions.kw_of(*spot)) or site.rack_power or 0.0


def _powers(site: Site, kind: str) -> list[float]:
    floor = site.positions
    return [kw_at(site, spot) for spot in floor.spots(kind)] if floor and floor.kw else []


def node_rack_kw(site: Site) -> float:
    """The most that any rack of nodes has."""
    return max(_powers(site, COMPUTE), default=site.rack_power or 0.0)


def _powers_for_switches(site: Site) -> Counter[float]:
    """Counts the positions that could take spines by the power that a rack of switches may draw there."""
    rack_power = site.rack_power or 0.0
    unmarked = [min(rack_power, kw) for kw in _powers(site, COMPUTE)]
    return Counter(_powers(site, NETWORK) or unmarked or [rack_power])


def switch_rack_powers(site: Site) -> list[float]:
    """The powers to which the back end may fill its racks of switches, from the highest down."""
    return sorted(_powers_for_switches(site), reverse=True)


def switch_rack_kw(site: Site) -> float:
    """The most that any rack of switches has."""
    return max(_powers_for_switches(site))


def usual_switch_rack_kw(site: Site) -> float:
    """The fill at which the positions for switches carry most in all, if those that are weaker stay empty."""
    counts = _powers_for_switches(site)
    powers = sorted(counts, reverse=True)
    positions = dict(zip(powers, accumulate(counts[kw] for kw in powers), strict=True))
    return max(powers, key=lambda kw: kw * positions[kw])


def across_m(site: Site, nodes: Iterable[tuple[System, int]]) -> int:
    """An allowance for a route: from the middle of a square hall of these nodes to its corner."""
    racks = 0.0
    for system, count in nodes:
        per_rack = max(1, min(site.rack_units // system.rack_units, int((site.rack_power or 0) / system.max_kw)))
        racks += count / (system.nodes_per_rack or per_rack) * _RACKS_PER_NODE_RACK
    return math.ceil(2 * site.tray_height + site.slack + math.sqrt(racks * site.rack_width * site.row_pitch))
