"""The ``Network`` of a fabric that the plan stores link by link."""

from functools import lru_cache
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.inputs.catalog.tables import Catalog
from planner.results.link_inventory import Link, LinkInventory
from planner.results.network import EXISTING, STAGES, Ints, Network, is_of
from planner.results.views import FabricView
from planner.wiring.device_table import device_table, rack_table
from planner.wiring.identity import ByIdentity

_PARTS = "a_module", "b_module", "cable"


class _LinkTable(NamedTuple):
    """A link inventory's links in numbers, with the texts that the numbers of their parts and labels stand for."""

    links: pd.DataFrame
    parts: list[str]
    labels: tuple[str, ...]


@lru_cache(maxsize=8)
def _link_table(key: ByIdentity[LinkInventory]) -> _LinkTable:
    """The findings, the verifier and the reports all wire the same fabrics, and this is the slow part of that."""
    listed = key.value.kept, key.value.put_in, key.value.taken_out
    rows = list(chain(*listed))

    def column(name: str, kind: type) -> NDArray[Any]:
        return np.fromiter(map(itemgetter(Link._fields.index(name)), rows), dtype=kind, count=len(rows))

    kinds = dict.fromkeys(("stage", "label", "passage", *_PARTS), object) | {"length_m": float, "route_m": float}
    columns = {name: column(name, kinds.get(name, np.int64)) for name in Link._fields}
    numbers, parts = pd.factorize(np.concatenate([columns[name] for name in _PARTS]))
    columns.update(zip(_PARTS, np.split(numbers, len(_PARTS)), strict=True))
    columns["stage"] = np.array(list(map(STAGES.index, columns["stage"])), dtype=np.int64)
    columns["label"], labels = pd.factorize(columns["label"])
    columns["b_label"] = columns["label"].copy()
    if passing := [(row, passage.patch_label) for row, passage in enumerate(columns["passage"]) if passage]:
        places, patch_labels = zip(*passing, strict=True)
        columns["b_label"][list(places)] = len(labels) + pd.factorize(np.array(patch_labels))[0]
    else:
        del columns["passage"]
    columns["added_in"] = np.repeat([EXISTING, 1, EXISTING], list(map(len, listed)))
    return _LinkTable(pd.DataFrame(columns), parts.tolist(), tuple(labels))


def listed_network(view: FabricView, link_inventory: LinkInventory) -> Network:
    racks = rack_table(view)
    devices = device_table(view)
    part_ids = sorted(view.parts.parts)
    numbers = {"": -1} | {part: number for number, part in enumerate(part_ids)}

    links, parts, labels = _link_table(ByIdentity(link_inventory, link_inventory))
    columns = {f"{side}_lanes": _lanes(view.parts, devices, links, parts, side) for side in "ab"}
    renumbered = np.array([numbers[part] for part in parts], dtype=np.int64)
    links = links.assign(**columns, **{name: renumbered[links[name].to_numpy()] for name in _PARTS})

    live = len(link_inventory.kept) + len(link_inventory.put_in)
    return Network(
        view,
        devices,
        links.iloc[:live].copy(),
        racks,
        part_ids,
        links.iloc[live:].copy(),
        labels,
        link_inventory.allowance_m,
    )


def _lanes(catalog: Catalog, devices: pd.DataFrame, links: pd.DataFrame, parts: list[str], side: str) -> Ints:
    """A switch's cage is split as far as the speed and the lanes of its plug allow, and a node's as far as its
    system's links show.
    """
    model_of, model_ids = pd.factorize(devices["model"])
    device, cage, lane, module = (links[f"{side}_{name}"].to_numpy() for name in ("device", "cage", "lane", "module"))
    models, of_nodes = model_of[device], is_of(links, "node_leaf")
    last_lanes = np.zeros(len(model_ids), dtype=np.int64)
    np.maximum.at(last_lanes, models[of_nodes], lane[of_nodes])
    switches = [catalog.switches.get(model) for model in model_ids]
    is_past_cages = cage > np.array([switch.cages if switch else 0 for switch in switches])[models]
    plugs = np.where(np.array(parts, dtype=object).astype(bool)[module], module, links["cable"].to_numpy())
    gbps = links["gbps"].to_numpy()

    def lanes(row: int) -> int:
        if not (switch := switches[models[row]]):
            return int(last_lanes[models[row]]) + 1
        if switch.uplink_cages and is_past_cages[row]:
            splits = [mode.ports // switch.uplink_cages for mode in switch.uplink_modes if mode.gbps == gbps[row]]
        else:
            modes = [mode for mode in switch.port_modes if mode.gbps == gbps[row]]
            matching = [mode for mode in modes if mode.lane_gbps == _lane_gbps(catalog, parts[plugs[row]])]
            splits = [switch.links_per_cage(mode) for mode in matching or modes]
        return max(splits, default=1)

    kinds = ((gbps * len(model_ids) + models) * len(parts) + plugs) * 2 + is_past_cages
    _, first_rows, kind_of = np.unique(kinds, return_index=True, return_inverse=True)
    return np.array(list(map(lanes, first_rows.tolist())), dtype=np.int64)[kind_of]


def _lane_gbps(parts: Catalog, plug: str) -> int | None:
    if module := parts.modules.get(plug):
        return module.host_lane_gbps
    return parts.cables[plug].lane_gbps if plug in parts.cables else None
