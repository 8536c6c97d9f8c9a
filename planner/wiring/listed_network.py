"""The ``Network`` of a fabric that the plan stores link by link."""

import numpy as np
import pandas as pd

from planner.inputs.catalog.tables import Catalog
from planner.results.link_inventory import Link, LinkInventory
from planner.results.network import EXISTING, STAGES, Network, is_of
from planner.results.views import FabricView
from planner.wiring.device_table import device_table, rack_table


def listed_network(view: FabricView, link_inventory: LinkInventory) -> Network:
    racks = rack_table(view)
    devices = device_table(view)
    part_ids = sorted(view.parts.parts)
    numbers = {"": -1} | {part: number for number, part in enumerate(part_ids)}

    links = pd.DataFrame(
        [*link_inventory.kept, *link_inventory.put_in, *link_inventory.taken_out], columns=list(Link._fields)
    )
    label, labels = pd.factorize(links["label"])
    links["label"] = links["b_label"] = label
    if passing := [(row, passage.patch_label) for row, passage in enumerate(links["passage"]) if passage]:
        rows, patch_labels = zip(*passing, strict=True)
        links.loc[list(rows), "b_label"] = len(labels) + pd.factorize(np.array(patch_labels))[0]
    else:
        del links["passage"]
    links["stage"] = [STAGES.index(stage) for stage in links["stage"].tolist()]
    sizes = len(link_inventory.kept), len(link_inventory.put_in), len(link_inventory.taken_out)
    links["added_in"] = np.repeat([EXISTING, 1, EXISTING], sizes)
    for side in "ab":
        links[f"{side}_lanes"] = _lanes(view.parts, devices, links, side)
    for column in ("a_module", "b_module", "cable"):
        links[column] = [numbers[part] for part in links[column].tolist()]

    live = len(link_inventory.kept) + len(link_inventory.put_in)
    return Network(
        view,
        devices,
        links.iloc[:live].copy(),
        racks,
        part_ids,
        links.iloc[live:],
        tuple(labels),
        link_inventory.allowance_m,
    )


def _lanes(parts: Catalog, devices: pd.DataFrame, links: pd.DataFrame, side: str) -> list[int]:
    """A switch's cage is split as far as the speed and the lanes of its plug allow, and a node's as far as its
    system's links show.
    """
    models = devices["model"].to_numpy()[links[f"{side}_device"]]
    of_nodes = is_of(links, "node_leaf")
    last_lanes = links[f"{side}_lane"][of_nodes].groupby(models[of_nodes]).max().to_dict()
    plugs = links[f"{side}_module"].where(links[f"{side}_module"] != "", links["cable"])
    ends = list(zip(models.tolist(), links[f"{side}_cage"].tolist(), links["gbps"].tolist(), plugs, strict=True))
    lanes = {}
    for model, cage, gbps, plug in set(ends):
        switch = parts.switches.get(model)
        if not switch:
            splits = [last_lanes.get(model, 0) + 1]
        elif switch.uplink_cages and cage > switch.cages:
            splits = [mode.ports // switch.uplink_cages for mode in switch.uplink_modes if mode.gbps == gbps]
        else:
            modes = [mode for mode in switch.port_modes if mode.gbps == gbps]
            matching = [mode for mode in modes if mode.lane_gbps == _lane_gbps(parts, plug)]
            splits = [switch.links_per_cage(mode) for mode in matching or modes]
        lanes[model, cage, gbps, plug] = max(splits, default=1)
    return [lanes[end] for end in ends]


def _lane_gbps(parts: Catalog, plug: str) -> int | None:
    if module := parts.modules.get(plug):
        return module.host_lane_gbps
    return parts.cables[plug].lane_gbps if plug in parts.cables else None
