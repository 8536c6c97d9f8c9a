"""What follows from a scenario's ``site``: its hall, and the power of its racks."""

import math
from collections.abc import Iterable
from functools import lru_cache

from planner.inputs.catalog.parts import System
from planner.inputs.scenario.floor import COMPUTE, NETWORK, Floor, Spot, simple_floor
from planner.inputs.scenario.schema import Site

NO_HALL = dict.fromkeys(f"site.{key}" for key in ("rows", "racks_per_row", "network_racks", "floor", "positions"))
# A hall's racks for each rack of nodes, with room to spare for those of switches.
_RACKS_PER_NODE_RACK = 1.5
_simple_floor = lru_cache(maxsize=16)(simple_floor)


def floor_of(site: Site) -> Floor | None:
    """Of a resolved scenario. ``None`` where the planner makes up a hall."""
    if site.rows and site.racks_per_row:
        return _simple_floor(site.rows, site.racks_per_row, site.network_racks)
    return site.positions


def kw_at(site: Site, spot: Spot) -> float:
    return (site.positions and site.positions.kw_of(*spot)) or site.rack_power or 0.0


def _powers(site: Site, kind: str) -> list[float]:
    floor = site.positions
    return [kw_at(site, spot) for spot in floor.spots(kind)] if floor and floor.kw else []


def node_rack_kw(site: Site) -> float:
    """The most that any rack of nodes has."""
    return max(_powers(site, COMPUTE), default=site.rack_power or 0.0)


def switch_rack_kw(site: Site) -> float:
    """Racks of switches are all filled alike, so to what the weakest network position has."""
    return min(_powers(site, NETWORK), default=min(site.rack_power or 0.0, node_rack_kw(site)))


def across_m(site: Site, nodes: Iterable[tuple[System, int]]) -> int:
    """An allowance for a route: from the middle of a square hall of these nodes to its corner."""
    racks = 0.0
    for system, count in nodes:
        per_rack = max(1, min(site.rack_units // system.rack_units, int((site.rack_power or 0) / system.max_kw)))
        racks += count / (system.nodes_per_rack or per_rack) * _RACKS_PER_NODE_RACK
    return math.ceil(2 * site.tray_height + site.slack + math.sqrt(racks * site.rack_width * site.row_pitch))
