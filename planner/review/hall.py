"""Findings on the hall, its racks, and the plant between them."""

from collections.abc import Iterator

from planner import phrases
from planner.inputs.scenario.floor import NETWORK, Floor
from planner.inputs.scenario.room import floor_of, kw_at
from planner.results.views import FabricView
from planner.review.subject import Subject, finds

_STAGE_NAMES = {
    "node_leaf": "from nodes to leaves",
    "leaf_spine": "from leaves to spines",
    "spine_core": "from spines to cores",
}


@finds("racks-wider", "warning")
def _racks_wider(plan: Subject) -> Iterator[str]:
    width = plan.scenario.site.rack_width
    for rack in (plan.catalog.fittings[line.id] for line in plan.lines if line.category == "rack"):
        if rack.width_m > width:
            yield (
                f"The racks that are bought are {rack.width_m:g} m wide, but routes were measured at {width:g} m for each "
                "position. If the positions are wider, say so (site.rack_width), or cables may be short."
            )


@finds("trays-assumed", "note")
def _trays_assumed(plan: Subject) -> Iterator[str]:
    floors = map(floor_of, plan.scenario.rooms.values())
    if any(floor and floor.rows > 1 and not floor.crossings for floor in floors):
        yield (
            "Cable trays are assumed to cross the aisles only at the ends of the rows. "
            "Draw others in a floor sheet (site.floor) for shorter cables."
        )


@finds("routes-stated", "warning")
def _routes_stated(plan: Subject) -> Iterator[str]:
    site, networks = plan.scenario.site, plan.scenario.networks
    keys = [f"site.route.{stage}" for stage, metres in site.route if metres]
    keys += [f"networks.{name}.uplink_route" for name, network in networks.items() if network.uplink_route]
    if plan.scenario.has_own_hall and keys:
        yield (
            f"The lengths in {phrases.series(keys)} take the place of those measured in your hall. "
            "Leave them out to have these cables measured."
        )


@finds("network-racks-derated", "note")
def _network_racks_derated(plan: Subject) -> Iterator[str]:
    for view in plan.views:
        if view.design.is_back_end and (floor := view.spec.room.positions):
            yield from _derated_in(view, floor)


def _derated_in(view: FabricView, floor: Floor) -> Iterator[str]:
    site = view.spec.room
    network = set(floor.spots(NETWORK))
    of_switches = [(rack.row, rack.slot) for rack in view.layout.racks if rack.leaves or rack.spines or rack.cores]
    powers = {floor.name_of(*spot): kw_at(site, spot) for spot in of_switches if spot in network}
    if len(set(powers.values())) > 1:
        kw = min(powers.values())
        where = f" at {view.design.site}" if view.design.site else ""
        weakest = phrases.first_few(name for name, power in powers.items() if power == kw)
        yield (
            f"The back end's racks of switches{where} are filled to at most {kw:g} kW, so that {weakest} can take one. "
            "With more power there, they could be filled further."
        )


@finds("panels-above-racks", "warning")
def _panels_above_racks(plan: Subject) -> Iterator[str]:
    for view in plan.views:
        if above := [housed for housed in view.layout.housings(view.parts) if housed.above]:
            housings, racks = sum(each.above for each in above), len({each[:2] for each in above})
            yield (
                f"{view.design.name}: {phrases.count(racks, 'rack has', 'racks have')} no units left for "
                f"{phrases.count(housings, 'housing')} of panels or shuffles. "
                "They need brackets above the racks, which the plan does not buy: add them to the order."
            )


@finds("panels-in-existing-racks", "note")
def _panels_in_existing_racks(plan: Subject) -> Iterator[str]:
    for view in plan.views:
        new_racks = {rack[:2] for rack in view.layout.racks} if view.design.before.nodes else None
        housings = view.layout.housings(view.parts)
        if new_racks and (count := sum(housed.inside for housed in housings if housed[:2] not in new_racks)):
            yield (
                f"Existing racks get {phrases.count(count, 'housing')} of panels or shuffles. The plan knows only this "
                "fabric's devices in them, so check that they have the units."
            )


@finds("channel-loss", "warning")
def _channel_loss(plan: Subject) -> Iterator[str]:
    for view in (view for view in plan.views if view.layout.has_plant):
        from planner.wiring.channels import channels_of
        from planner.wiring.networks import wire

        for plant, links in channels_of(wire(view)):
            where = f"{view.design.name}: links {_STAGE_NAMES[plant.stage]}"
            if plant.panel and plant.cassette:
                yield (
                    f"{where} pass a panel and a shuffle, which is more than the two panels that rated reach allows "
                    "for. Have their loss measured."
                )
            if links["budget_db"].isna().any():
                yield (
                    f"{where} are within their transceivers' rated reach, but the catalog has no loss budget for those. "
                    "Ask their manufacturer for it."
                )


@finds("structured-back-end-only", "note")
def _structured_back_end_only(plan: Subject) -> Iterator[str]:
    if not (stages := plan.scenario.site.cabling.structured):
        return
    if plan.scenario.networks:
        yield "Structured cabling (site.cabling) holds for the back end alone. The other networks are cabled point to point."
    fittings = plan.catalog.fittings
    if plan.views and not any(line.id in fittings and fittings[line.id].kind == "trunk" for line in plan.lines):
        yield (
            f"No links {phrases.series(map(_STAGE_NAMES.__getitem__, stages), 'or')} leave their rack, "
            "so no trunk is bought (site.cabling)."
        )
