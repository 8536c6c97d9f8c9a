"""Ports, cages and cables: nothing is used twice, overfilled or too short."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from planner.inputs.catalog.parts import Switch
from planner.results.network import (
    FIRST_MISSING_CAGE,
    MANAGEMENT_CAGE,
    STAGES,
    Flags,
    Ints,
    Network,
    cages_of,
    is_new,
    is_of,
)
from planner.wiring.channels import passes_plant

_MOST_SLOTS_PER_ROW = 4


class Plugs(NamedTuple):
    """The plugs of a network.

    ``ends`` has a row for each link's end a, then for each end b. ``cages`` has a row for each cage in use.

    A cage ``is_touched`` if the plan plugs a link into it.
    """

    ends: pd.DataFrame
    cages: pd.DataFrame


class Groups(NamedTuple):
    """The ``first`` row of each group of equal rows, and each row's group ``number``."""

    first: Ints
    number: Ints


def groups_of(*columns: Any) -> Groups:
    """Groups the rows of these columns of whole numbers, and numbers the groups in sorted order."""
    key, size = _key_of(columns)
    if size <= _MOST_SLOTS_PER_ROW * len(key):
        # Ports and cables are numbered densely, so a table of all keys does without sorting.
        first = np.full(size, len(key))
        np.minimum.at(first, key, np.arange(len(key)))
        keys = np.flatnonzero(first < len(key))
        first_rows = first[keys]
        first[keys] = np.arange(len(keys))
        return Groups(first_rows, first[key])
    # Links come nearly in order, so sorting them is many times quicker than hashing.
    order = key.argsort(kind="stable")
    key = key[order]
    starts = np.flatnonzero(np.diff(key, prepend=-1))
    key[order] = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(key)))
    return Groups(order[starts], key)


def _key_of(columns: Sequence[Any]) -> tuple[Ints, int]:
    """A number for each row that sorts as the row does, and a number above them all."""
    key = np.zeros(len(columns[0]), dtype=np.int64)
    size = 1
    for column in map(np.asarray, columns if len(key) else ()):
        low = int(column.min())
        span = int(column.max()) - low + 1
        if span == 1:
            continue
        if size * span >= 2**62:
            distinct, key = np.unique(key, return_inverse=True)
            size = len(distinct)
        key *= span
        key += column
        key -= low
        size *= span
    return key, size


def plugs_of(network: Network) -> Plugs:
    links = network.links
    ends = {
        name: np.concatenate([links[f"a_{name}"], links[f"b_{name}"]])
        for name in ("device", "cage", "lane", "lanes", "module")
    }
    ends |= {name: np.tile(links[name], 2) for name in ("gbps", "cable")}
    ends["label"] = np.concatenate([links["label"], links["b_label"]])
    # The manager's links may share a cage with node links.
    ends["stage"] = np.tile(np.where(links["stage"] == STAGES.index("manager"), 0, links["stage"]), 2)
    first, ends["plug"] = groups_of(ends["device"], ends["cage"])
    frame = pd.DataFrame(ends, copy=False)
    is_touched = np.zeros(len(first), dtype=bool)
    is_touched[ends["plug"][np.tile(is_new(links), 2)]] = True
    return Plugs(frame, frame.iloc[first].assign(links=np.bincount(ends["plug"]), is_touched=is_touched))


def _where(network: Network, rows: pd.DataFrame) -> str:
    others = f" (and {len(rows) - 1} more)" if len(rows) > 1 else ""
    return f"{network.name_of(rows['device'].iloc[0])} cage {rows['cage'].iloc[0]}{others}"


def check_cages(network: Network, plugs: Plugs, is_saved: bool) -> Iterator[str]:
    """A cage that the plan does not touch is assumed to work."""
    touched = plugs.cages[plugs.cages["is_touched"]] if not plugs.cages["is_touched"].all() else plugs.cages
    yield from _check_ports(network, plugs)
    yield from _check_cage_numbers(network, touched, is_saved)
    yield from _check_odd_cages(network, plugs.cages)
    yield from _check_uplink_cages(network, touched)
    yield from _check_spare_ports(network, plugs.cages)


def _check_ports(network: Network, plugs: Plugs) -> Iterator[str]:
    ends, cages = plugs
    plug, lane = ends["plug"].to_numpy(), ends["lane"].to_numpy()
    is_touched = cages["is_touched"].to_numpy()[plug]
    ports = groups_of(plug, lane).number
    if ports.max() + 1 < len(ends) and (twice := (np.bincount(ports)[ports] > 1) & is_touched).any():
        yield f"a port is cabled twice: {_where(network, ends[twice])}"

    def differs(column: str) -> Flags:
        return np.asarray((ends[column].to_numpy() != cages[column].to_numpy()[plug]) & is_touched)

    for name in ("stage", "gbps", "module"):
        if (mixed := differs(name)).any():
            yield f"a cage serves more than one {name}: {_where(network, ends[mixed])}"
    if (is_bare := ends["module"].to_numpy() < 0).any() and (mixed := differs("label") & is_bare).any():
        yield f"a cage without a transceiver holds more than one cable: {_where(network, ends[mixed])}"

    is_numbered = ends["cage"].to_numpy() != MANAGEMENT_CAGE
    if (is_missing := ((lane < 0) | (lane >= ends["lanes"].to_numpy())) & is_touched & is_numbered).any():
        yield f"a link ends in a port that the device does not have: {_where(network, ends[is_missing])}"


def _check_cage_numbers(network: Network, cages: pd.DataFrame, is_saved: bool) -> Iterator[str]:
    design, parts = network.view.design, network.view.parts
    capacity = {model: cages_of(switch) for model, switch in parts.switches.items()}
    capacity |= dict.fromkeys(parts.managers, 1)
    for nodes in design.node_sets:
        system = parts.systems[nodes.system]
        if nodes.nics_per_node > system.nics_per_node:
            yield f"a node has {nodes.nics_per_node} NICs, but room for only {system.nics_per_node}"
        capacity[system.id] = nodes.nics_per_node * parts.nics[nodes.nic].cages // system.nics_per_cage
    most = network.devices["model"].map(capacity).fillna(0).to_numpy()
    fitted = network.devices["fitted_cages"].to_numpy()
    most = np.where(fitted > 0, np.minimum(most, fitted), most)[cages["device"]]
    number = cages["cage"].to_numpy()
    excused = (number == MANAGEMENT_CAGE) & (design.manager_seat == "management-port")
    # An existing node may have more NICs than a new one. Its links are checked to keep their ports.
    excused |= (network.has_role("node") & ~is_new(network.devices))[cages["device"]]
    # Earlier releases saved plans whose manager has no port, and those must still open.
    if is_saved and design.manager_kind is None and design.manager_seat == "none":
        excused |= (number >= FIRST_MISSING_CAGE) & (number < MANAGEMENT_CAGE)
    if (missing := ((number < 1) | (number > most)) & ~excused).any():
        yield f"a link ends in a cage that the device does not have: {_where(network, cages[missing])}"


def _check_uplink_cages(network: Network, cages: pd.DataFrame) -> Iterator[str]:
    for switch in network.view.parts.switches.values():
        if switch.uplink_cages:
            on_leaf = cages[(network.devices["model"] == switch.id).to_numpy()[cages["device"]]]
            misused = on_leaf[(on_leaf["cage"] > switch.cages) != is_of(on_leaf, "leaf_spine", "leaf_leaf")]
            if len(misused):
                yield f"uplinks and downlinks are not in the cages meant for them: {_where(network, misused)}"


def _check_spare_ports(network: Network, cages: pd.DataFrame) -> Iterator[str]:
    """Checks the spare ports on each leaf that gets new nodes."""
    if not (spare := network.view.spec.rules.spare_leaf_ports):
        return
    links = network.links_of("node_leaf")
    downlinks = np.bincount(links["b_device"])
    goes_up = is_of(cages, "leaf_spine", "leaf_leaf")
    uplink_cages = np.bincount(cages["device"][goes_up], minlength=len(network.devices))
    models = network.devices["model"].tolist()
    filled = links[is_new(links)].drop_duplicates("b_device")
    for leaf, gbps, lanes in filled[["b_device", "gbps", "b_lanes"]].to_numpy().tolist():
        switch = network.view.parts.switches[models[leaf]]
        usable = cages_of(switch) // (2 if gbps in _odd_cage_speeds(switch) else 1)
        if (usable - (switch.uplink_cages or uplink_cages[leaf])) * lanes - downlinks[leaf] < spare:
            yield f"{network.name_of(leaf)} has fewer than {spare} spare ports"
            return


def _odd_cage_speeds(switch: Switch) -> set[int]:
    """The speeds that a switch can run only with its even cages empty."""
    in_all_cages = {mode.gbps for mode in switch.port_modes if mode not in switch.odd_cage_modes}
    return {mode.gbps for mode in switch.odd_cage_modes} - in_all_cages


def _check_odd_cages(network: Network, cages: pd.DataFrame) -> Iterator[str]:
    for switch in network.view.parts.switches.values():
        if speeds := _odd_cage_speeds(switch):
            own = cages[(network.devices["model"] == switch.id).to_numpy()[cages["device"]]]
            is_even = (own["cage"] % 2 == 0) & (own["cage"] != MANAGEMENT_CAGE)
            needs_odd = own["gbps"].isin(speeds)
            # An existing link may set the mode for a new one, and the other way round.
            is_new_there = own["is_touched"] | own["device"].isin(own["device"][needs_odd & own["is_touched"]])
            misused = own[is_even & is_new_there & own["device"].isin(own["device"][needs_odd])]
            if len(misused):
                yield f"a port mode that needs the even cages empty has one in use: {_where(network, misused)}"


def check_cables(network: Network) -> Iterator[str]:
    """Checks the cables that go from cage to cage. Links that pass plant are checked with it."""
    passing = passes_plant(network)
    links = network.links[~passing] if passing.any() else network.links
    first, label = groups_of(links["label"])
    cables = [network.view.parts.cables.get(part) for part in network.part_ids]
    lengths = np.array([cable.length_m if cable else 0.0 for cable in cables])
    legs = np.array([cable.legs if cable else 0 for cable in cables])
    if (short := lengths[links["cable"]] < links["route_m"]).any():
        link = links[short].iloc[0]
        yield f"{network.part_ids[int(link['cable'])]} is too short for a route of {link['route_m']:g} m"

    cable = links["cable"].to_numpy()
    if (cable != cable[first][label]).any():
        yield "the links of one cable differ in cable"

    def cages(side: str) -> Ints:
        return np.bincount(label[groups_of(label, links[f"{side}_device"], links[f"{side}_cage"]).first])

    lower, upper = cages("a"), cages("b")
    # Between switches, a splitter may have its one plug at the lower end.
    is_turned = (lower == 1) & is_of(links, "leaf_spine", "spine_core", "leaf_leaf")[first]
    if ((upper > 1) & ~is_turned).any():
        yield "the links of one cable share no plug"
    if (forked := np.maximum(lower, upper) > legs[cable[first]]).any():
        yield f"{network.part_ids[cable[first[forked][0]]]} goes to more cages than it has legs"
