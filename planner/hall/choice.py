"""The hall that a fabric is planned in."""

from functools import lru_cache

from planner.hall.interface import Hall
from planner.hall.measured import MeasuredHall
from planner.hall.own import OwnHall
from planner.hall.placing import ReservedPositions
from planner.hall.racks import Racks
from planner.hall.square import SquareHall
from planner.inputs.catalog.parts import System
from planner.inputs.scenario.fabrics import FabricSpec
from planner.inputs.scenario.room import floor_of, usual_switch_rack_kw
from planner.inputs.scenario.schema import MAX_SITES, Scenario, Site


@lru_cache(maxsize=MAX_SITES)
def _own_hall(site: Site, system: System, nodes: int, kept: ReservedPositions) -> OwnHall:
    """Placing takes most of a search's time here, and a plan's alternatives ask for the same places."""
    floor = floor_of(site)
    assert floor
    return OwnHall(floor, site, system, nodes, kept)


def hall_of(spec: FabricSpec, scenario: Scenario) -> Hall:
    racks = Racks(spec.room, spec.host)
    room = spec.standing_room
    if not spec.room.is_own_hall:
        return SquareHall(spec.room, racks)
    if spec.is_back_end:
        return _own_hall(spec.room, spec.host, spec.nodes, ReservedPositions(room.racks, room.spine_racks))
    fill = Racks(spec.room, spec.host, usual_switch_rack_kw(spec.room))
    return MeasuredHall(room, spec.room, racks, fill, scenario.networks[spec.network].node_route or 0.0)
