"""What a scenario takes over from the saved plan that it extends, where it does not say otherwise."""

from collections.abc import Iterator, Mapping
from itertools import chain
from operator import attrgetter
from pathlib import Path

from planner.errors import InputError
from planner.families.extension.census import GroupCensus
from planner.inputs.catalog.tables import Catalog
from planner.inputs.scenario.fabrics import across_largest_site_m
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.floor import COMPUTE, NETWORK, TAKEN, Floor
from planner.inputs.scenario.floor_sheet import read_floor
from planner.inputs.scenario.networks import NetworkSettings
from planner.inputs.scenario.room import floor_of
from planner.inputs.scenario.schema import Cabling, Routes, Scenario
from planner.surveying.purchase import EarlierPurchase, earlier_purchase
from planner.surveying.reading import read_standing

_MEASURES = (
    *(f"site.{key}" for key in ("rack_width", "row_pitch", "tray_height", "slack", "airflow", "buy_racks")),
    *(f"site.route.{stage}" for stage in Routes.model_fields),
    *(f"site.cabling.{stage}" for stage in Cabling.model_fields),
    "site.trunk_fibres",
    "site.spare_fibres",
    "fabric.rail_only",
    "fabric.leaf_placement",
)
# In a hall that the planner made up, these follow the GPU system, which may be another one now.
_RACKS = tuple(
    f"site.{key}" for key in ("rack_power", "rack_units", "switches_per_rack", "copper_per_rack", "cable_management")
)
# The settings of another network that its existing ports and cables fix.
_AS_BUILT = "ports_per_node", "speed", "redundancy", "nic", "border_uplinks"
_Changes = Iterator[tuple[str, object]]


def as_it_was_planned(scenario: Scenario, catalog: Catalog) -> Scenario:
    """The scenario with the saved plan's hall and other networks. A dump brings nothing."""
    scenario = changed(scenario, {"site.positions": None})
    if not (purchase := earlier_purchase(scenario)):
        _refuse(scenario, _needs_a_plan(scenario))
        if not scenario.networks:
            return scenario
        structure = read_standing([Path(file) for file in scenario.standing.files], catalog)
        nodes = sum(GroupCensus(structure, (), catalog, scenario.name).nodes)
        return _with_nodes_left_out(scenario, dict.fromkeys(scenario.networks, nodes))
    _refuse(scenario, _back_end_faults(scenario, purchase))
    _refuse(scenario, _network_faults(scenario, purchase))
    changes = chain(_settings(scenario, purchase), _hall(scenario, purchase), _networks(scenario, purchase))
    before, nodes = purchase.plan.scenario.networks, purchase.inventory.fabrics[0].design.nodes
    scenario = changed(scenario, dict(changes))
    left_out = {name: before[name].nodes_left_out if name in before else nodes for name in scenario.networks}
    return _with_nodes_left_out(scenario, left_out)


def _with_nodes_left_out(scenario: Scenario, left_out: Mapping[str, int]) -> Scenario:
    """A network that the files do not show is built anew, for the new nodes alone."""
    faults = (
        f"networks.{name}.nodes_left_out: the files have {nodes} nodes without this network; leave this key out"
        for name, nodes in left_out.items()
        if scenario.networks[name].nodes_left_out not in (0, nodes)
    )
    _refuse(scenario, faults)
    return changed(scenario, {f"networks.{name}.nodes_left_out": nodes for name, nodes in left_out.items()})


def _refuse(scenario: Scenario, faults: Iterator[str]) -> None:
    if messages := [f"{scenario.name}: {fault}" for fault in faults]:
        raise InputError(messages)


def _needs_a_plan(scenario: Scenario) -> Iterator[str]:
    if scenario.standing.phase:
        yield "standing.phase: only a saved plan has phases; leave this key out"
    if scenario.standing.leave_out:
        yield "standing.leave_out: only a saved plan has other networks; leave this key out"


def _back_end_faults(scenario: Scenario, purchase: EarlierPurchase) -> Iterator[str]:
    path, back_end = scenario.standing.files[0], purchase.inventory.fabrics[0].view
    if not back_end.design.tiers:
        yield f"standing: {path} has no back end to extend; plan the whole cluster anew"


def _network_faults(scenario: Scenario, purchase: EarlierPurchase) -> Iterator[str]:
    before, left_out = purchase.plan.scenario, scenario.standing.leave_out
    for name in left_out:
        if name not in (*before.networks, *before.standing.leave_out):
            yield f"standing.leave_out: the saved plan has no network '{name}'"
    for name in scenario.networks:
        if name in left_out:
            yield f"networks.{name}: is also in standing.leave_out; keep one"
        elif name in before.standing.leave_out:
            yield f"networks.{name}: an earlier extension left it out, so the saved plan lacks its links; plan it by itself"
    for name, old in before.networks.items():
        if name not in left_out:
            yield from _growth_faults(scenario, purchase, name, old)


def _growth_faults(scenario: Scenario, purchase: EarlierPurchase, name: str, old: NetworkSettings) -> Iterator[str]:
    asked = scenario.networks.get(name, NetworkSettings())
    for key in _AS_BUILT:
        if getattr(asked, key) not in (None, getattr(old, key)):
            yield f"networks.{name}.{key}: the existing network was built with {getattr(old, key)}; leave this key out"
    if 0 < asked.other_hosts < old.other_hosts:
        yield f"networks.{name}.other_hosts: counts those that exist too, so give {old.other_hosts} or more"
    before = purchase.plan.scenario
    causes = {
        "the saved plan has several sites": before.sites,
        "the saved plan does not place it in your hall": scenario.site.is_own_hall and not before.site.is_own_hall,
    }
    for cause in (cause for cause, holds in causes.items() if holds):
        yield f"standing: the {name} network cannot be extended, as {cause}. Name it in standing.leave_out"


def _networks(scenario: Scenario, purchase: EarlierPurchase) -> _Changes:
    """A network that was once left out stays so, as the saved plan no longer holds its links."""
    before = purchase.plan.scenario
    left_out = list(dict.fromkeys([*before.standing.leave_out, *scenario.standing.leave_out]))
    yield "standing.leave_out", left_out
    across = across_largest_site_m(before, purchase.plan.parts)
    added = {name: asked for name, asked in scenario.networks.items() if name not in before.networks}
    networks = {}
    for name, old in before.networks.items():
        if name not in left_out:
            settings = old.model_dump(mode="json", exclude_none=True)
            # An allowance that followed from the size of the hall is worked out anew.
            settings = {
                key: value for key, value in settings.items() if not (key.endswith("_route") and value == across)
            }
            networks[name] = settings | scenario.networks.get(name, NetworkSettings()).model_dump(
                mode="json", exclude_defaults=True
            )
    yield (
        "networks",
        networks | {name: asked.model_dump(mode="json", exclude_defaults=True) for name, asked in added.items()},
    )


def _settings(scenario: Scenario, purchase: EarlierPurchase) -> _Changes:
    before = purchase.plan.scenario
    defaults = Scenario(cluster=scenario.cluster)
    for key in (*_MEASURES, *_RACKS) if before.site.is_own_hall else _MEASURES:
        value_in = attrgetter(key)
        if value_in(scenario) == value_in(defaults):
            yield key, value_in(before)


def _hall(scenario: Scenario, purchase: EarlierPurchase) -> _Changes:
    """The hall that an extension inherits.

    The scenario may give the hall anew, say with more rows. The existing racks keep their rows and slots in it.
    """
    site = scenario.site
    old = floor_of(purchase.plan.scenario.site)
    if not old:
        return
    floor: Floor = read_floor(Path(site.floor)) if site.floor else floor_of(site) or old
    occupied = sorted(set(purchase.occupied()))
    taken = set(floor.spots(TAKEN))
    positions = {*floor.spots(COMPUTE), *floor.spots(NETWORK)}
    for spot in occupied:
        if spot not in taken and (spot not in positions or floor.name_of(*spot) != old.name_of(*spot)):
            raise InputError(
                f"{scenario.name}: {'site.floor' if site.floor else 'site.rows'}: the saved plan has the rack "
                f"{old.name_of(*spot)} in row {spot[0] + 1}, slot {spot[1] + 1}, but this hall does not. Add rows and "
                "racks only after the last, or leave the hall out to keep that of the plan"
            )
    values = floor.model_dump(mode="json") | {"occupied": occupied}
    if floor.names or old.names:
        # A cell that is marked as taken has no name of its own, but the existing rack there has.
        names = [[floor.name_of(row, slot) for slot in range(floor.slots)] for row in range(floor.rows)]
        for row, slot in occupied:
            names[row][slot] = old.name_of(row, slot)
        values["names"] = names
    yield "site.positions", values
