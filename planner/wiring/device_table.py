"""The devices and the racks of a ``Network``, which take far less time to list than its links."""

from itertools import chain

import numpy as np
import pandas as pd

from planner.results.design import Design, Rack
from planner.results.link_inventory import LinkInventory, Unit
from planner.results.network import EXISTING, ROLES, names_of
from planner.results.views import FabricView


def rack_table(view: FabricView) -> pd.DataFrame:
    rows = np.fromiter(chain.from_iterable(view.layout.racks), dtype=np.int64).reshape(-1, len(Rack._fields))
    return pd.DataFrame(rows, columns=list(Rack._fields))


def device_table(view: FabricView) -> pd.DataFrame:
    if view.layout.registry:
        return _listed(view, view.layout.registry)
    return _counted(view, rack_table(view))


def has_a_row_for_each_host(view: FabricView) -> bool:
    """Whether the table starts with the hosts, in their order. The nodes of a link inventory lie among its switches."""
    return not view.layout.registry


def _listed(view: FabricView, link_inventory: LinkInventory) -> pd.DataFrame:
    devices = pd.DataFrame(link_inventory.devices, columns=list(Unit._fields)).rename(columns={"rack": "rack_name"})
    numbers = {(rack.row, rack.slot): number for number, rack in enumerate(view.layout.racks)}
    existing = link_inventory.standing_devices
    racks = [numbers[device.row, device.slot] for device in link_inventory.devices[existing:]]
    return devices.assign(rack=[-1] * existing + racks, added_in=[EXISTING] * existing + [1] * len(racks))


def counts_by_role(view: FabricView, design: Design) -> dict[str, int]:
    """The devices that a design of this fabric states, in the order in which they are numbered."""
    manager = view.parts.managers.get(design.manager or "")
    managers = manager.per_plane * design.planes if manager else 0
    return dict(zip(ROLES, (design.nodes, design.leaves, design.spines, design.cores, managers), strict=True))


def _counted(view: FabricView, racks: pd.DataFrame) -> pd.DataFrame:
    """Devices of each role fill the racks in order, and each phase adds to the end."""
    design = view.design
    phases = [counts_by_role(view, phase) for phase in (*view.layout.earlier, design, *view.later)]
    counts = counts_by_role(view, design)
    present = {role: count for role, count in counts.items() if count}
    names: list[str] = []
    in_racks, added_in = [], []
    for role, column in ROLES.items():
        count = counts[role]
        if (held := racks[column].sum()) != count:
            raise ValueError(f"the racks hold {held} {column}, but the design has {count}")
        if not count:
            continue
        # Numbers have the digits of the last phase, so that a device keeps its name.
        names += names_of(role, max(phase[role] for phase in phases))[:count]
        in_racks.append(np.repeat(np.arange(len(racks)), racks[column]))
        added_in.append(np.searchsorted([phase[role] for phase in phases], np.arange(count), side="right") + 1)
    rack = np.concatenate(in_racks)
    group = np.full(len(rack), -1)
    group[: design.nodes] = np.arange(design.nodes) // design.nodes_per_group
    # Repeating a few texts is many times quicker than checking a long list of them.
    kinds = pd.DataFrame(
        {"role": list(present), "model": [view.housing(role).model for role in present], "rack_name": ""}
    )
    kinds = kinds.take(np.repeat(np.arange(len(present)), list(present.values()))).reset_index(drop=True)
    return pd.DataFrame(
        {
            "name": pd.Series(names, dtype=object),
            "role": kinds["role"],
            "model": kinds["model"],
            "rack": rack,
            "rack_name": kinds["rack_name"],
            "row": racks["row"].to_numpy()[rack],
            "slot": racks["slot"].to_numpy()[rack],
            "group": group,
            "pod": group // (design.groups_per_pod or 1),
            "fitted_cages": 0,
            "added_in": np.concatenate(added_in),
        }
    )
