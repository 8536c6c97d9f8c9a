"""The sites, halls and other networks that a scenario takes over from the saved plan that it extends."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path

from planner.errors import InputError
from planner.inputs.catalog.tables import Catalog
from planner.inputs.scenario.fabrics import BACK_END, across_largest_site_m
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.floor import COMPUTE, NETWORK, TAKEN, Floor
from planner.inputs.scenario.floor_sheet import read_floor
from planner.inputs.scenario.networks import NetworkSettings
from planner.inputs.scenario.room import floor_of
from planner.inputs.scenario.schema import Scenario
from planner.planning.saved_sites import with_saved_sites
from planner.surveying.back_end import OTHER_SITES
from planner.surveying.census import GroupCensus
from planner.surveying.purchase import EarlierPurchase, earlier_purchase
from planner.surveying.reading import read_standing

# The settings of another network that its existing ports and cables fix.
_AS_BUILT = "ports_per_node", "speed", "redundancy", "nic", "border_uplinks"
_Changes = Iterator[tuple[str, object]]


def as_it_was_planned(scenario: Scenario, catalog: Catalog) -> Scenario:
    """The scenario with the saved plan's sites, halls and other networks. A dump brings nothing."""
    scenario = changed(scenario, {"site.positions": None, "sites": [site.as_given() for site in scenario.sites]})
    if not (purchase := earlier_purchase(scenario)):
        return _beside_a_dump(scenario, catalog)
    _refuse(scenario, _back_end_faults(scenario, purchase))
    scenario = with_saved_sites(scenario, purchase, catalog)
    existing = dict(zip(scenario.rooms, purchase.sites.values(), strict=False))
    _refuse(scenario, _network_faults(scenario, purchase))
    _refuse(scenario, _networks_without_places(scenario, existing))
    changes = chain(_halls(scenario, existing), _networks(scenario, purchase))
    scenario = changed(scenario, dict(changes))
    left_out = {site: _nodes_left_out(scenario, earlier) for site, earlier in existing.items()}
    return _with_nodes_left_out(scenario, left_out)


def _beside_a_dump(scenario: Scenario, catalog: Catalog) -> Scenario:
    """The dump is of the first site, whose names stay as they are. Any other site is new."""
    _refuse(scenario, _needs_a_plan(scenario))
    if not (scenario.networks or scenario.sites):
        return scenario
    structure = read_standing([Path(file) for file in scenario.standing.files], catalog)
    if scenario.sites:
        if any(remark.subject == OTHER_SITES for remark in structure.dump.remarks):
            raise InputError(
                f"{scenario.name}: standing: the files have several sites, but do not say which is which, or what "
                "joins them; give their saved plan"
            )
        first, *others = scenario.sites
        scenario = changed(scenario, {"sites": [first.model_copy(update={"prefix": ""}), *others]})
    nodes = sum(GroupCensus(structure, (), catalog, scenario.name).nodes)
    return _with_nodes_left_out(scenario, {next(iter(scenario.rooms)): dict.fromkeys(scenario.networks, nodes)})


def _nodes_left_out(scenario: Scenario, earlier: EarlierPurchase) -> dict[str, int]:
    before, nodes = earlier.plan.scenario, earlier.back_end.design.nodes
    return {
        name: before.nodes_left_out(name, earlier.site) if name in before.networks else nodes
        for name in scenario.networks
    }


def _with_nodes_left_out(scenario: Scenario, by_site: Mapping[str, Mapping[str, int]]) -> Scenario:
    """A network that the files do not show is built anew, for the new nodes alone."""
    left_out = {name: sum(nodes[name] for nodes in by_site.values()) for name in scenario.networks}
    faults = (
        f"networks.{name}.nodes_left_out: the files have {nodes} nodes without this network; leave this key out"
        for name, nodes in left_out.items()
        if scenario.networks[name].nodes_left_out not in (0, nodes)
    )
    _refuse(scenario, faults)
    changes: dict[str, object] = {f"networks.{name}.nodes_left_out": nodes for name, nodes in left_out.items()}
    changes["sites"] = [
        site.model_copy(update={"nodes_left_out": dict(+Counter(by_site.get(site.name)))}) for site in scenario.sites
    ]
    return changed(scenario, changes)


def _refuse(scenario: Scenario, faults: Iterator[str]) -> None:
    if messages := [f"{scenario.name}: {fault}" for fault in faults]:
        raise InputError(messages)


def _needs_a_plan(scenario: Scenario) -> Iterator[str]:
    if scenario.standing.phase:
        yield "standing.phase: only a saved plan has phases; leave this key out"
    if scenario.standing.leave_out:
        yield "standing.leave_out: only a saved plan has other networks; leave this key out"


def _back_end_faults(scenario: Scenario, purchase: EarlierPurchase) -> Iterator[str]:
    path, back_end = scenario.standing.files[0], purchase.back_end.view
    if not back_end.design.tiers:
        yield f"standing: {path} has no back end to extend; plan the whole cluster anew"
    gpus, phases = scenario.cluster.gpus, purchase.plan.scenario.cluster.phases
    if phases and not scenario.standing.phase and gpus and phases[0].gpus < gpus <= purchase.gpus:
        yield (
            f"standing.phase: is required, as {path} has {purchase.gpus:,} GPUs if all its phases are built; "
            "give the last phase that is"
        )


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
            yield from _growth_faults(scenario, name, old)


def _growth_faults(scenario: Scenario, name: str, old: NetworkSettings) -> Iterator[str]:
    asked = scenario.networks.get(name, NetworkSettings())
    for key in _AS_BUILT:
        if getattr(asked, key) not in (None, getattr(old, key)):
            yield f"networks.{name}.{key}: the existing network was built with {getattr(old, key)}; leave this key out"
    if 0 < asked.other_hosts < old.other_hosts:
        yield f"networks.{name}.other_hosts: counts those that exist too, so give {old.other_hosts} or more"


def _networks_without_places(scenario: Scenario, existing: Mapping[str, EarlierPurchase]) -> Iterator[str]:
    for site, earlier in existing.items():
        if scenario.rooms[site].is_own_hall and not earlier.back_end.view.spec.room.is_own_hall:
            hall = f"your hall at {site}" if site else "your hall"
            for name in earlier.fabrics:
                if name not in (BACK_END, *scenario.standing.leave_out):
                    yield (
                        f"standing: the {name} network cannot be extended, as the saved plan does not place it in "
                        f"{hall}. Name it in standing.leave_out"
                    )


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


def _halls(scenario: Scenario, existing: Mapping[str, EarlierPurchase]) -> _Changes:
    halls = {site: _hall(scenario, site, earlier) for site, earlier in existing.items()}
    yield "site.positions", halls.get("")
    yield "sites", [site.model_dump(mode="json") | {"positions": halls.get(site.name)} for site in scenario.sites]


def _hall(scenario: Scenario, name: str, purchase: EarlierPurchase) -> dict[str, object] | None:
    """The positions of the hall that a site inherits.

    The scenario may give the hall anew, say with more rows. The existing racks keep their rows and slots in it.
    """
    site = scenario.rooms[name]
    old = floor_of(purchase.back_end.view.spec.room)
    if not old:
        return None
    key = f"sites: {name}" if name else "site.floor" if site.floor else "site.rows"
    floor: Floor = read_floor(Path(site.floor)) if site.floor else floor_of(site) or old
    occupied = sorted(set(purchase.occupied()))
    taken = set(floor.spots(TAKEN))
    positions = {*floor.spots(COMPUTE), *floor.spots(NETWORK)}
    for spot in occupied:
        if spot not in taken and (spot not in positions or floor.name_of(*spot) != old.name_of(*spot)):
            raise InputError(
                f"{scenario.name}: {key}: the saved plan has the rack "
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
    return values
