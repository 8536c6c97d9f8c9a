"""Ports, cages and cables: nothing is used twice, overfilled or too short."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from planner.results.views import FabricView
from planner.results.wiring import FIRST_MISSING_CAGE, MANAGEMENT_CAGE, STAGES, Ints, Wiring


@dataclass(frozen=True)
class Plugs:
    """``ends`` has a row for each link's end a, then for each end b. ``cages`` has a row for each cage in use."""

    ends: pd.DataFrame
    cages: pd.DataFrame


def first_of_each(groups: Ints) -> Ints:
    """The position of one member of each group, for groups numbered from 0 without gaps."""
    first = np.empty(groups.max(initial=-1) + 1, dtype=np.int64)
    first[groups] = np.arange(len(groups))
    return first


def group_numbers(*columns: Any) -> Ints:
    """Numbers the distinct rows of some columns of whole numbers."""
    key, size = np.zeros(len(columns[0]), dtype=np.int64), 1
    for column in map(np.asarray, columns):
        low = int(column.min(initial=0))
        span = int(column.max(initial=0)) - low + 1
        if size * span >= 2**62:
            key, distinct = pd.factorize(key)
            size = len(distinct)
        key, size = key * span + (column - low), size * span
    return pd.factorize(key)[0]


def plugs_of(wiring: Wiring) -> Plugs:
    links = wiring.links
    ends = {
        name: np.concatenate([links[f"a_{name}"], links[f"b_{name}"]]) for name in ("device", "cage", "lane", "module")
    }
    ends |= {name: np.tile(links[name], 2) for name in ("gbps", "cable", "label")}
    # The manager's links may share a cage with node links.
    ends["stage"] = np.tile(np.where(links["stage"] == STAGES.index("manager"), 0, links["stage"]), 2)
    ends["plug"] = group_numbers(ends["device"], ends["cage"])
    frame = pd.DataFrame(ends, copy=False)
    return Plugs(frame, frame.iloc[first_of_each(ends["plug"])].assign(links=np.bincount(ends["plug"])))


def _where(wiring: Wiring, rows: pd.DataFrame) -> str:
    others = f" (and {len(rows) - 1} more)" if len(rows) > 1 else ""
    return f"{wiring.device_names[rows['device'].iloc[0]]} cage {rows['cage'].iloc[0]}{others}"


def check_cages(view: FabricView, wiring: Wiring, plugs: Plugs) -> Iterator[str]:
    design, ends, cages = view.design, plugs.ends, plugs.cages
    ports = group_numbers(ends["plug"], ends["lane"])
    if ports.max() + 1 < len(ends):
        yield f"a port is cabled twice: {_where(wiring, ends[np.bincount(ports)[ports] > 1])}"
    for name in ("stage", "gbps", "module"):
        mixed = ends[name].to_numpy() != cages[name].to_numpy()[ends["plug"]]
        if mixed.any():
            yield f"a cage serves more than one {name}: {_where(wiring, ends[mixed])}"

    system, nic = view.parts.systems[design.system], view.parts.nics[design.nic]
    capacity = {model: each.cages // each.chips + each.uplink_cages for model, each in view.parts.switches.items()}
    capacity |= {system.id: system.nics_per_node * nic.cages // system.nics_per_cage, str(design.manager): 1}
    most = wiring.devices["model"].map(capacity).to_numpy()[cages["device"]]
    number = cages["cage"].to_numpy()
    excused = (number == MANAGEMENT_CAGE) & (design.manager_seat == "management-port")
    excused |= (number >= FIRST_MISSING_CAGE) & (number < MANAGEMENT_CAGE) & (design.manager_seat == "none")
    if (missing := ((number < 1) | (number > most)) & ~excused).any():
        yield f"a link ends in a cage that the device does not have: {_where(wiring, cages[missing])}"

    spare, leaf = view.spec.rules.spare_leaf_ports, design.switches["leaf"]
    switch = view.parts.switches[leaf.model]
    if switch.uplink_cages:
        on_leaves = cages[wiring.devices["role"].to_numpy()[cages["device"]] == "leaf"]
        if (misused := (on_leaves["cage"] > switch.cages) != (on_leaves["stage"] == 1)).any():
            yield f"uplinks and downlinks are not in the cages meant for them: {_where(wiring, on_leaves[misused])}"
    if spare:
        links = wiring.links
        downlinks = np.bincount(links["b_device"][links["stage"] == 0]).max()
        on_leaves = cages[(cages["stage"] == 1) & (wiring.devices["role"].to_numpy()[cages["device"]] == "leaf")]
        uplink_cages = switch.uplink_cages or np.bincount(on_leaves["device"]).max(initial=0)
        if (capacity[leaf.model] - uplink_cages) * leaf.links_per_down_cage - downlinks < spare:
            yield f"a full leaf has fewer than {spare} spare ports"


def check_cables(view: FabricView, wiring: Wiring) -> Iterator[str]:
    links, label = wiring.links, wiring.links["label"].to_numpy()
    cables = [view.parts.cables.get(part) for part in wiring.part_ids]
    lengths = np.array([cable.length_m if cable else 0.0 for cable in cables])
    legs = np.array([cable.legs if cable else 0 for cable in cables])
    if (short := lengths[links["cable"]] < links["route_m"]).any():
        link = links[short].iloc[0]
        yield f"{wiring.part_ids[int(link['cable'])]} is too short for a route of {link['route_m']:g} m"

    first = first_of_each(label)
    for name in ("cable", "b_device", "b_cage"):
        column = links[name].to_numpy()
        if (column != column[first][label]).any():
            yield f"the links of one cable differ in {name}"
    far_ends = np.bincount(label[first_of_each(group_numbers(label, links["a_device"], links["a_cage"]))])
    if (forked := far_ends > legs[links["cable"].to_numpy()[first]]).any():
        yield f"{wiring.part_ids[links['cable'].iloc[first[forked][0]]]} goes to more cages than it has legs"
