"""Racks: each is in an allowed place, holds no more than it may, and is bought with its PDUs if that was asked for."""

import math
from collections import Counter
from collections.abc import Iterator

import pandas as pd

from planner.inputs.scenario.floor import COMPUTE, NETWORK, Floor
from planner.inputs.scenario.room import kw_at
from planner.inputs.scenario.schema import Placement
from planner.results.network import Network, is_new, is_of
from planner.wiring.route_lengths import RouteLengths


def check_racks(network: Network, loads: pd.DataFrame) -> Iterator[str]:
    view, site = network.view, network.view.spec.room
    if network.racks.duplicated(["row", "slot"]).any():
        yield "two racks are in one place"
    is_added = is_new(network.devices)
    taken = set(network.devices.loc[~is_added, ["row", "slot"]].itertuples(index=False, name=None))
    if taken and not taken.isdisjoint(network.racks[["row", "slot"]].itertuples(index=False, name=None)):
        yield "a new rack is in the place of an existing one"
    for model in network.devices["model"][is_added].unique():
        if model in view.parts.switches and view.parts.switches[model].cooling == "liquid" and not site.liquid_cooling:
            yield f"{model} needs liquid cooling, which the site lacks"
    route_lengths, spots = RouteLengths(site), list(zip(loads["row"].tolist(), loads["slot"].tolist(), strict=True))
    if route_lengths.floor and (faults := list(_misplaced(loads, route_lengths, route_lengths.floor))):
        yield faults[0]
        return
    placement = view.spec.rules.leaf_placement
    if view.design.is_back_end and placement and not _has_leaves_at(placement, network, route_lengths.floor):
        yield f"new leaves are not placed as fabric.leaf_placement asks: {placement}"
    kw = [kw_at(site, spot) for spot in spots] if site.positions else site.rack_power or 0.0
    is_of_switches = (loads["nodes"] == 0) & (loads["chassis"] > 0)
    for words, used, most in (
        ("holds {:g}U", loads["units"], site.rack_units - is_of_switches * (site.cable_management or 0)),
        ("draws {:g} kW", loads["watts"] / 1000, kw),
        ("holds {:g} switches", loads["chassis"], site.switches_per_rack or math.inf),
        ("has {:g} copper cables", loads["copper"], math.inf if site.copper_per_rack is None else site.copper_per_rack),
    ):
        if (over := (used - most).to_numpy() > 1e-5).any():
            yield f"rack {route_lengths.name_of(*spots[over.argmax()])} {words.format(used.iloc[over.argmax()])}"


def _has_leaves_at(placement: Placement, network: Network, floor: Floor | None) -> bool:
    if network.view.design.leaf_placement != placement:
        return False
    if placement == "top-of-rack":
        rack = network.devices["rack"].to_numpy()
        links = network.links[is_of(network.links, "node_leaf")]
        links = links[is_new(network.devices)[links["a_device"]]]
        return bool((rack[links["a_device"]] == rack[links["b_device"]]).all())
    racks = network.racks.sort_values(["row", "slot"])
    of_leaves = racks[racks["leaves"] > 0]
    if of_leaves["nodes"].any():
        return False
    if placement == "middle-of-group":
        return True
    if floor:
        kind = NETWORK if placement == "network-racks" or floor.spots(NETWORK) else COMPUTE
        return all(floor.kinds[row][slot] == kind for row, slot in of_leaves[["row", "slot"]].to_numpy().tolist())
    # In a hall that is made to fit, each pod's leaves and spines are in one row, with no nodes between them.
    stretch = ((racks["nodes"] > 0) | (racks["row"].diff() != 0)).cumsum()
    return bool(stretch[racks["leaves"] + racks["spines"] > 0].nunique() <= network.view.design.pods)


def _misplaced(loads: pd.DataFrame, route_lengths: RouteLengths, floor: Floor) -> Iterator[str]:
    for_spines = NETWORK if floor.spots(NETWORK) else COMPUTE
    for row, slot, nodes, spines, cores in loads[["row", "slot", "nodes", "spines", "cores"]].to_numpy().tolist():
        allowed = COMPUTE if nodes else for_spines if spines or cores else COMPUTE + NETWORK
        if not route_lengths.is_inside(row, slot):
            yield f"rack {route_lengths.name_of(row, slot)} is outside the hall"
        elif (row, slot) in floor.occupied:
            yield f"rack {route_lengths.name_of(row, slot)} is in the place of an existing one"
        elif floor.kinds[row][slot] not in allowed:
            yield f"the position in row {row + 1}, slot {slot + 1} is not meant for the rack that is there"


def racks_and_pdus(network: Network, loads: pd.DataFrame) -> Counter[str]:
    """What the racks without nodes call for. Each of two feeds carries a whole rack."""
    view, watts = network.view, loads["watts"][(loads["nodes"] == 0) & (loads["units"] > 0)].tolist()
    if not view.spec.room.buy_racks:
        return Counter()
    bought = [view.parts.fittings[line.id] for line in view.lines if line.category in ("rack", "pdu")]
    rack = next((each.id for each in bought if each.rack_units >= view.spec.room.rack_units), "racks of that height")
    pdu, kva = next(((each.id, each.kva) for each in bought if each.kind == "pdu"), ("PDUs", math.inf))
    return +Counter({rack: len(watts), pdu: sum(2 * max(1, math.ceil(round(each / 1000 / kva, 9))) for each in watts)})
