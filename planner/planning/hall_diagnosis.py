"""Why a cluster does not fit the buyer's own hall: the racks or the kilowatts that it lacks."""

from collections.abc import Iterator, Mapping

from planner import phrases
from planner.counting import ceil_div
from planner.families.space import DesignSpace, spaces_of
from planner.hall.own import OwnHall
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.floor import COMPUTE, NETWORK, NO_POSITION, Floor
from planner.inputs.scenario.room import floor_of, kw_at, usual_switch_rack_kw, with_hall
from planner.optimise.problem import SolveOptions
from planner.planning.obstacles import nearest_that, some_design


def hall_shortfalls(space: DesignSpace, solve_options: SolveOptions) -> list[str]:
    """What the hall lacks, or nothing if the hall is not the cause."""
    hall, floor = space.hall, floor_of(space.spec.room)
    if not (isinstance(hall, OwnHall) and floor and hall.racks.nodes_per_rack) or some_design(space, solve_options):
        return []
    keys = "site.floor" if space.spec.room.floor else "site.rows, site.racks_per_row"
    if space.spec.site:
        keys = f"that of {space.spec.site}, under sites"
    if hall.left_by_nodes < 0:
        return list(_for_nodes(space, hall, keys))
    return list(_for_switches(space, hall, floor, keys, solve_options))


def _for_nodes(space: DesignSpace, hall: OwnHall, keys: str) -> Iterator[str]:
    nodes, system, racks, positions = space.spec.nodes, space.spec.host, hall.racks, len(hall.compute.spots)
    held = sum(hall.compute.holds)
    lacking = phrases.count(ceil_div(nodes - held, racks.nodes_per_rack), "rack")
    yield (
        f"The hall ({keys}) has {phrases.count(positions, 'compute position')}, which hold {held:,} of the {nodes:,} nodes. "
        f"It lacks {lacking} and {phrases.power_limit(racks.watts_of(nodes - held))} for nodes alone, before any switch."
    )
    if any(site.name == space.spec.site and not site.gpus for site in space.costs.scenario.sites):
        yield f"The GPUs are not split by the halls' sizes. Give {space.spec.site} its own GPU count (sites) to change that."
    each = positions and ceil_div(nodes // system.nodes_per_unit, positions) * system.nodes_per_unit
    if each and racks.nodes_within(racks.watts_of(each)) >= each:
        yield f"Its compute positions would hold all nodes if each had {phrases.power_limit(racks.watts_of(each))}."


def _widened(floor: Floor, kind: str, positions: int, kw: float) -> Floor:
    """The floor with more positions, in new rows behind the last."""
    rows = ceil_div(positions, floor.slots)
    letters = (kind * positions).ljust(rows * floor.slots, NO_POSITION)
    kinds = tuple(letters[first : first + floor.slots] for first in range(0, len(letters), floor.slots))
    powers = (floor.kw or ((0.0,) * floor.slots,) * floor.rows) + ((kw,) * floor.slots,) * rows
    return Floor(kinds=floor.kinds + kinds, kw=powers, crossings=floor.aisles + (tuple(range(floor.slots)),) * rows)


def _for_switches(
    space: DesignSpace, hall: OwnHall, floor: Floor, keys: str, solve_options: SolveOptions
) -> Iterator[str]:
    costs = space.costs
    kw = usual_switch_rack_kw(space.spec.room)
    kind = NETWORK if len(hall.network) or space.spec.rules.leaf_placement == "network-racks" else COMPUTE

    def fits(other: Floor | None, changes: Mapping[str, object]) -> bool:
        solve_options.progress("Looking for the racks that the hall lacks")
        scenario = changed(costs.scenario, with_hall(costs.scenario, space.spec.site, other) | dict(changes))
        spaces = spaces_of(scenario, costs.catalog, costs.quotes, like=costs)
        back_end = next(each for each in spaces if each.spec.site == space.spec.site)
        return some_design(back_end, solve_options) is not None

    def fits_with(added: str, positions: int) -> bool:
        power = kw if added == NETWORK else max(hall.compute.watts) / 1000
        return fits(_widened(floor, added, positions, power), {})

    if not fits(None, {"networks": {}}):
        return
    weak = [floor.name_of(*spot) for spot in floor.spots(NETWORK) if kw_at(space.spec.room, spot) < kw]
    has = (
        f"The hall ({keys}) has {len(hall.network) - len(weak):,} network positions at {phrases.power_limit(kw * 1000)} and "
        f"{hall.left_by_nodes:,} compute positions beside the nodes"
    )
    if hall.kept.racks:
        has += f", and {hall.kept.racks:,} are kept for the other networks"
    has += "."
    if weak:
        has += f" There is less power at {phrases.first_few(weak)}, and lighter racks that could go there do not fit."
    tries = [4**power for power in range(8) if 4 ** (power - 1) <= len(hall.compute.spots)]
    for added in dict.fromkeys([kind, COMPUTE]):
        if enough := next((count for count in tries if fits_with(added, count)), None):
            least = nearest_that(lambda count: fits_with(added, count), enough // 4, enough)  # noqa: B023
            name = "network" if added == NETWORK else "compute"
            yield f"{has} It lacks {phrases.count(least, f'{name} rack')} for the switches."
            return
    yield (
        f"{has} A design exists in a hall made to fit, but more positions do not give one here: "
        "its routes are too long, or its power too low."
    )
