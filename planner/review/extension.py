"""Findings on the extension of an existing fabric, and on a fabric of several systems."""

from collections import Counter
from collections.abc import Iterator

from planner import phrases
from planner.inputs.scenario.floor import TAKEN
from planner.inputs.scenario.room import floor_of
from planner.results.design import BuiltFabric
from planner.results.network import STAGES, Network, is_of
from planner.results.plan import Plan, Totals
from planner.review.subject import Subject, finds


def _extended(plan: Subject) -> Network | None:
    """The back end, if some of it exists already. Wiring a new one for nothing would take long."""
    return next(_extended_networks(plan), None)


def _extended_networks(plan: Subject) -> Iterator[Network]:
    for view in plan.views if plan.designs[0].before.nodes else ():
        from planner.wiring.networks import wire

        yield wire(view)


@finds("standing-assumed", "warning")
def _standing_assumed(plan: Subject) -> Iterator[str]:
    yield from plan.designs[0].work.assumptions


@finds("standing-flawed", "warning")
def _standing_flawed(plan: Subject) -> Iterator[str]:
    for design in plan.designs:
        yield from design.work.flaws


@finds("hall-assumed-empty", "warning")
def _hall_assumed_empty(plan: Subject) -> Iterator[str]:
    floor = floor_of(plan.scenario.site)
    if plan.designs[0].before.nodes and floor and not (floor.occupied or floor.spots(TAKEN)):
        yield (
            "No position of your hall is marked as taken, so a new rack may be planned where an existing one is. "
            "Mark those in a floor sheet (site.floor)."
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


@finds("phases-assumed-built", "warning")
def _phases_assumed_built(plan: Subject) -> Iterator[str]:
    if not plan.scenario.standing.files or plan.scenario.standing.phase:
        return
    from planner.surveying.purchase import earlier_purchase

    purchase = earlier_purchase(plan.scenario)
    if purchase and purchase.phase > 1:
        yield f"All {purchase.phase} phases of the saved plan are assumed to be built. If fewer were, give standing.phase."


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
        for block in plan.scenario.cluster.blocks[1:]:
            own = plan.catalog.ports_of(block.system, name)
            if own and own.nic != network.nic:
                yield (
                    f"All nodes are cabled to the {name} network as if they had {network.nic}, but {block.system} "
                    f"usually has {own.nic}. Order its nodes with the same adapter, or check their transceivers."
                )


@finds("new-racks-assumed", "warning")
def _new_racks_assumed(plan: Subject) -> Iterator[str]:
    if not (network := _extended(plan)):
        return
    new = network.with_new_links_only().links
    has_no_place = network.devices["row"].to_numpy() < 0
    stages = [stage for stage in STAGES if not getattr(plan.scenario.site.route, stage, None)]
    guessed = new[(has_no_place[new["a_device"]] | has_no_place[new["b_device"]]) & is_of(new, *stages)]
    if len(guessed):
        yield (
            f"The files do not place the existing racks, so {phrases.count(len(guessed), 'new link')} to them are sized "
            f"to an allowance of {guessed['route_m'].max():g} m. Measure the longest routes and give them as site.route."
        )
    elif not (plan.scenario.site.route.leaf_spine or plan.scenario.site.is_own_hall):
        yield (
            f"New racks are assumed to be in new rows from R"
            f"{min(rack.row for rack in plan.views[0].layout.racks) + 1:02} on. If they are further away, give the routes as site.route."
        )


@finds("outage-needed", "error")
def _outage_needed(plan: Subject) -> Iterator[str]:
    if any(len(network.unplugged) for network in _extended_networks(plan)):
        from planner.wiring.inventory import Inventory
        from planner.wiring.moves import moves_of

        first, *others = (BuiltFabric(design=view.design, layout=view.layout) for view in plan.views)
        draft = {"design": first.design, "layout": first.layout, "other_fabrics": tuple(others)}
        draft |= {"totals": Totals.model_construct(None)}
        moves = moves_of(Inventory(Plan.model_construct(None, scenario=plan.scenario, parts=plan.catalog, **draft)))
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
    if network := _extended(plan):
        unplugged = network.unplugged.drop_duplicates("label")
        is_moved = unplugged["label"].isin(network.with_new_links_only().links["label"])
        freed = Counter(network.part_ids[cable] for cable in unplugged["cable"][~is_moved].tolist() if cable >= 0)
        if freed:
            cables = phrases.first_few(f"{count:,} x {cable}" for cable, count in freed.items())
            yield f"The work frees {cables}. If they come out whole, list them as owned (purchasing.owned) to lay them again."


@finds("wiring-uneven", "note")
def _wiring_uneven(plan: Subject) -> Iterator[str]:
    design = plan.designs[0]
    pairs = design.leaves * design.spines_per_pod * design.links_per_leaf_and_spine
    if design.tiers == 2 and design.leaf_spine_links != pairs:
        yield (
            "Leaf switches do not all have the same number of links to every spine switch. Routing that expects that, such as OpenSM's "
            "ftree without a file of roots, needs another engine, or a count of spines that divides the uplinks (fabric.spines_per_pod)."
        )


@finds("uplinks-slower", "warning")
def _uplinks_slower(plan: Subject) -> Iterator[str]:
    design = plan.designs[0]
    for block in design.node_sets if design.tiers > 1 and design.before.nodes else ():
        system, up = plan.catalog.systems[block.system], design.switches["spine"].port_gbps
        if (gbps := block.gbps_per_gpu * system.gpus_per_node / block.nics_per_node / block.nic_ports) > up:
            yield (
                f"Nodes of {system.id} have {phrases.speed(gbps)} links, but the existing fabric has {phrases.speed(up)} "
                f"uplinks. Their leaves get more of those, and one flow between leaves runs at {phrases.speed(up)} at most. "
                "Accept that, or give the new nodes a fabric of their own."
            )


@finds("systems-mixed", "note")
def _systems_mixed(plan: Subject) -> Iterator[str]:
    if len(blocks := plan.designs[0].node_sets) > 1:
        systems = phrases.series(block.system for block in blocks)
        yield f"A job that spans {systems} runs at the pace of the slowest. Give each system its own scheduler partition."
