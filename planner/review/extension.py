"""Findings on the extension of an existing fabric, and on a fabric of several systems."""

from collections import Counter
from collections.abc import Iterable, Iterator

from planner import phrases
from planner.inputs.scenario.floor import TAKEN
from planner.inputs.scenario.room import floor_of
from planner.results.design import BuiltFabric, Design
from planner.results.network import STAGES, TIERS, Network, is_of
from planner.results.plan import Plan, Totals
from planner.results.views import FabricView
from planner.review.subject import Subject, finds

# As a share of the goods. Most orders have a few units over, which fill a pack or reach a price break.
_SURPLUS_WORTH_SAYING = 0.01


def _back_ends(plan: Subject) -> Iterator[FabricView]:
    return (view for view in plan.views if view.design.is_back_end)


def _extended(views: Iterable[FabricView]) -> Iterator[Network]:
    """The networks of which some part exists already. Wiring a new one for nothing would take long."""
    for view in views:
        if view.design.before.nodes:
            from planner.wiring.networks import wire

            yield wire(view)


def _at_its_site(design: Design, message: str) -> str:
    return f"{design.site}: {message}" if design.site else message


@finds("standing-assumed", "warning")
def _standing_assumed(plan: Subject) -> Iterator[str]:
    for design in plan.designs:
        yield from (_at_its_site(design, assumption) for assumption in design.work.assumptions)


@finds("standing-flawed", "warning")
def _standing_flawed(plan: Subject) -> Iterator[str]:
    for design in plan.designs:
        yield from (_at_its_site(design, flaw) for flaw in design.work.flaws)


@finds("hall-assumed-empty", "warning")
def _hall_assumed_empty(plan: Subject) -> Iterator[str]:
    for view in _back_ends(plan):
        floor = floor_of(view.spec.room)
        if view.design.before.nodes and floor and not (floor.occupied or floor.spots(TAKEN)):
            yield _at_its_site(
                view.design,
                "No position of your hall is marked as taken, so a new rack may be planned where an existing one is. "
                f"Mark those in a floor sheet ({'sites' if view.design.site else 'site.floor'}).",
            )


@finds("site-new", "note")
def _site_new(plan: Subject) -> Iterator[str]:
    existing = [view.design.site for view in _back_ends(plan) if view.design.before.nodes]
    for view in _back_ends(plan):
        if existing and not view.design.before.nodes:
            yield (
                f"The files describe only {phrases.series(existing)}, so {view.design.site} is planned as a new site. "
                "If it exists already, check its name (sites)."
            )


@finds("site-links-below-top", "note")
def _site_links_below_top(plan: Subject) -> Iterator[str]:
    if not (plan.views and plan.scenario.sites and plan.designs[0].before.nodes):
        return
    from planner.wiring.device_table import device_table
    from planner.wiring.networks import site_link_table

    links = site_link_table(_draft(plan))
    for site, view in enumerate(_back_ends(plan)):
        switches = [device for end in "ab" for device in links.loc[links[f"{end}_site"] == site, f"{end}_device"]]
        if below := int((device_table(view)["role"].iloc[switches] != TIERS[view.design.tiers - 1]).sum()):
            yield (
                f"At {view.design.site}, {phrases.count(below, 'existing link')} to other sites stay on switches that "
                "are no longer the top tier. Traffic from the rest of the site reaches them over those switches' "
                "uplinks, so the routing must allow for that."
            )


def _draft(plan: Subject) -> Plan:
    """As much of the plan as its wiring needs."""
    first, *others = (BuiltFabric(design=view.design, layout=view.layout) for view in plan.views)
    draft = {"design": first.design, "layout": first.layout, "other_fabrics": tuple(others)}
    return Plan.model_construct(
        None, scenario=plan.scenario, parts=plan.catalog, totals=Totals.model_construct(None), **draft
    )


@finds("standing-not-counted", "note")
def _standing_not_counted(plan: Subject) -> Iterator[str]:
    if plan.designs[0].before.nodes:
        has_appliance = any(line.standing and line.category == "appliance" for line in plan.lines)
        has_licences = has_appliance or plan.designs[0].manager_software
        manager = " The fabric keeps its manager: if that is licensed by the adapter, add licences for the new ones."
        yield (
            "Capex is only what is added. TCO and power also count the existing switches, transceivers and cables, but not the "
            "NICs or the licences that came with them." + manager * (not has_licences)
        )
        if (links := plan.designs[0].site_links) and links.leased:
            yield "TCO counts only the lease of the fibre pairs that are added between the sites, and no lease that runs already."


@finds("phases-assumed-built", "warning")
def _phases_assumed_built(plan: Subject) -> Iterator[str]:
    if not plan.scenario.standing.files or plan.scenario.standing.phase:
        return
    from planner.surveying.purchase import earlier_purchase

    purchase = earlier_purchase(plan.scenario)
    if purchase and purchase.phase > 1:
        yield f"All {purchase.phase} phases of the saved plan are assumed to be built. If fewer were, give standing.phase."


@finds("surplus-bought-again", "warning")
def _surplus_bought_again(plan: Subject) -> Iterator[str]:
    """Only the buyer knows whether the earlier surplus is still on the shelf, so the plan does not count on it."""
    if not plan.scenario.standing.files:
        return
    from planner.surveying.purchase import earlier_purchase

    if not (purchase := earlier_purchase(plan.scenario)):
        return
    left = Counter[str]()
    for line in purchase.plan.lines:
        if line.phase <= purchase.phase and line.id not in plan.scenario.purchasing.owned:
            left[line.id] += line.surplus
    units, cost = Counter[str](), Counter[str]()
    for line in plan.goods:
        if again := min(line.ordered, left[line.id] - units[line.id]):
            units[line.id] += again
            cost[line.id] += round(again * line.unit_price)
    if cost.total() > _SURPLUS_WORTH_SAYING * sum(line.total_price for line in plan.goods):
        parts = phrases.first_few(f"{units[part]:,} x {part}" for part, _ in cost.most_common())
        yield (
            f"This plan spends {phrases.money(cost.total(), plan.scenario.finance.currency)} on parts that the saved plan "
            f"had left over beyond its spares: {parts}. If you still have them, list them as owned (purchasing.owned)."
        )


@finds("network-left-out", "warning")
def _network_left_out(plan: Subject) -> Iterator[str]:
    for name in plan.scenario.standing.leave_out:
        yield (
            f"The existing {name} network is not extended (standing.leave_out), so the new nodes have no port in it, "
            "and none of its costs or power is counted. Plan what it needs by itself."
        )


@finds("network-for-new-nodes", "warning")
def _network_for_new_nodes(plan: Subject) -> Iterator[str]:
    for name, network in plan.scenario.networks.items():
        if network.nodes_left_out:
            yield (
                f"The {name} network has no port for {phrases.count(network.nodes_left_out, 'existing node')}, or for "
                "the switches that came with them, as the files do not show how those are cabled. It has switches of "
                f"its own. If it must reach an older one, allow for that in networks.{name}.border_uplinks."
            )


@finds("ports-assumed-alike", "warning")
def _ports_assumed_alike(plan: Subject) -> Iterator[str]:
    for name, network in plan.scenario.networks.items():
        for system in list(dict.fromkeys(block.system for block in plan.scenario.cluster.blocks))[1:]:
            own = plan.catalog.ports_of(system, name)
            if own and own.nic != network.nic:
                yield (
                    f"All nodes are cabled to the {name} network as if they had {network.nic}, but {system} "
                    f"usually has {own.nic}. Order its nodes with the same adapter, or check their transceivers."
                )


@finds("new-racks-assumed", "warning")
def _new_racks_assumed(plan: Subject) -> Iterator[str]:
    for network in _extended(_back_ends(plan)):
        yield from (_at_its_site(network.view.design, message) for message in _assumed_routes(network))


def _assumed_routes(network: Network) -> Iterator[str]:
    site, racks = network.view.spec.room, network.view.layout.racks
    new = network.with_new_links_only().links
    has_no_place = network.devices["row"].to_numpy() < 0
    stages = [stage for stage in STAGES if not getattr(site.route, stage, None)]
    guessed = new[(has_no_place[new["a_device"]] | has_no_place[new["b_device"]]) & is_of(new, *stages)]
    if len(guessed):
        yield (
            f"The files do not place the existing racks, so {phrases.count(len(guessed), 'new link')} to them are sized "
            f"to an allowance of {guessed['route_m'].max():g} m. Measure the longest routes and give them as site.route."
        )
    elif racks and not (site.route.leaf_spine or site.is_own_hall):
        yield (
            f"New racks are assumed to be in new rows from R{min(rack.row for rack in racks) + 1:02} on. "
            "If they are further away, give the routes as site.route."
        )


@finds("outage-needed", "error")
def _outage_needed(plan: Subject) -> Iterator[str]:
    if any(len(network.unplugged) for network in _extended(plan.views)):
        from planner.wiring.moves import moves_in

        moves = moves_in(_draft(plan))
        cut = moves[(moves["bandwidth_left"] == 0) & (moves["action"] != "add")]
        for network, links in cut[cut["stage"] == "node_leaf"].groupby("network"):
            hosts = list(dict.fromkeys(links["before_a_device"]))
            yield (
                f"The {network} network is one switch in each plane, so {phrases.count(len(hosts), 'host')} must move "
                f"to new leaves to free ports for uplinks: {phrases.first_few(hosts, 3)}. They are off that "
                f"network during step {links['step'].iloc[0]} of the moves, so agree a maintenance window."
            )
        if len(cut := cut[cut["stage"] != "node_leaf"]):
            switches = phrases.first_few(filter(None, cut["before_a_device"]))
            yield f"Some hosts are cut off while the uplinks of {switches} are changed. Stop their jobs for those steps."


@finds("cables-freed", "note")
def _cables_freed(plan: Subject) -> Iterator[str]:
    freed = Counter[str]()
    for network in _extended(_back_ends(plan)):
        unplugged = network.unplugged.drop_duplicates("label")
        is_moved = unplugged["label"].isin(network.with_new_links_only().links["label"])
        freed.update(network.part_ids[cable] for cable in unplugged["cable"][~is_moved].tolist() if cable >= 0)
    if freed:
        cables = phrases.first_few(f"{count:,} x {cable}" for cable, count in freed.items())
        yield f"The work frees {cables}. If they come out whole, list them as owned (purchasing.owned) to lay them again."


@finds("wiring-uneven", "note")
def _wiring_uneven(plan: Subject) -> Iterator[str]:
    for design in (design for design in plan.designs if design.is_back_end and design.tiers == 2):
        if design.leaf_spine_links != design.leaves * design.spines_per_pod * design.links_per_leaf_and_spine:
            yield _at_its_site(
                design,
                "Leaf switches do not all have the same number of links to every spine switch. Routing that "
                "expects that, such as OpenSM's ftree without a file of roots, needs another engine, or a count of "
                "spines that divides the uplinks (fabric.spines_per_pod).",
            )


@finds("uplinks-slower", "warning")
def _uplinks_slower(plan: Subject) -> Iterator[str]:
    for design in (design for design in plan.designs if design.is_back_end and design.tiers > 1):
        for block in design.node_sets if design.before.nodes else ():
            system, up = plan.catalog.systems[block.system], design.switches["spine"].port_gbps
            if (gbps := block.gbps_per_gpu * system.gpus_per_node / block.nics_per_node / block.nic_ports) > up:
                yield _at_its_site(
                    design,
                    f"Nodes of {system.id} have {phrases.speed(gbps)} links, but the existing fabric has {phrases.speed(up)} "
                    f"uplinks. Their leaves get more of those, and one flow between leaves runs at {phrases.speed(up)} at most. "
                    "Accept that, or give the new nodes a fabric of their own.",
                )


@finds("systems-mixed", "note")
def _systems_mixed(plan: Subject) -> Iterator[str]:
    if len(systems := dict.fromkeys(block.system for block in plan.scenario.cluster.blocks)) > 1:
        yield f"A job that spans {phrases.series(systems)} runs at the pace of the slowest. Give each system its own scheduler partition."
