"""The existing part of a network beside the back end, taken from a saved plan link by link.

As in a new network, a "node" stands for some ports: those of a server, or one of a switch or a PDU.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from statistics import mode

import pandas as pd

from planner.families.extension.managing import licensed_software_of
from planner.families.extension.standing import ExistingFabric, ExistingGroup, with_pods
from planner.inputs.catalog.tables import Catalog
from planner.results.link_inventory import UNKNOWN, Link, Unit
from planner.results.network import STAGES
from planner.surveying.purchase import EarlierPurchase
from planner.wiring.named_fabric import NamedFabric


def saved_network(purchase: EarlierPurchase, name: str, catalog: Catalog) -> ExistingFabric:
    """Links to ports that no device took are left out, as they were never laid."""
    fabric = purchase.fabric(name)
    wired = fabric.network.links.loc[fabric.links.index]
    hosts = sorted(set(wired["a_device"][wired["stage"] == 0].tolist()))
    roles = fabric.network.devices["role"]
    switches = roles.index[roles != "node"].tolist()
    numbers = {old: new for new, old in enumerate([*hosts, *switches])}
    links = _links(wired, purchase.links_of(name), numbers)
    devices = [Unit(0, 0, "node", f"{name}-ports{number + 1}", fabric.design.system) for number in range(len(hosts))]
    devices += _switches(fabric)

    plane_of = {link.b_device: link.plane for link in links}
    plane_of |= {link.a_device: link.plane for link in links if link.stage == "leaf_spine"}
    groups = _groups(devices, links, fabric.design.rails)
    leaves = {leaf: number for number, group in enumerate(groups) for plane in group.leaves for leaf in plane}
    group_of = leaves | {link.a_device: leaves[link.b_device] for link in links if link.stage == "node_leaf"}
    devices = [device._replace(group=group_of.get(number, UNKNOWN)) for number, device in enumerate(devices)]
    standing = ExistingFabric(with_pods(devices, links, plane_of), links, groups, plane_of, Counter({0: len(hosts)}))
    return replace(
        standing,
        held=_idle_legs(links, catalog),
        host_ports=purchase.host_ports(name),
        licensed_software=licensed_software_of(fabric.design, catalog),
    )


def _idle_legs(links: list[Link], catalog: Catalog) -> dict[int, list[tuple[int, int]]]:
    """The ports on a splitter's spare legs, by leaf. No new host takes one, as it may not reach that far."""
    used = {link.b[:3] for link in links}
    idle = defaultdict[int, set[tuple[int, int]]](set)
    for link in links:
        if link.stage == "node_leaf" and link.b_module:
            legs = catalog.cables[link.cable].legs
            first = link.b_lane // legs * legs
            lanes = (lane for lane in range(first, first + legs) if (link.b_device, link.b_cage, lane) not in used)
            idle[link.b_device].update((link.b_cage, lane) for lane in lanes)
    return {leaf: sorted(ports) for leaf, ports in idle.items() if ports}


def _switches(fabric: NamedFabric) -> list[Unit]:
    """The network's switches and appliances, which the fabric lists after its hosts."""
    count = int((fabric.network.devices["role"] != "node").sum())
    rows = fabric.devices[["role", "name", "model", "rack"]].tail(count).itertuples(index=False, name=None)
    spots = fabric.spots_by_name
    return [
        Unit(UNKNOWN, 0, role, name, model, rack, *spots.get(rack, (UNKNOWN, 0))) for role, name, model, rack in rows
    ]


def _links(wired: pd.DataFrame, named: pd.DataFrame, numbers: dict[int, int]) -> list[Link]:
    """The saved network's links.

    Both tables have the same links. ``wired`` numbers their ports, and ``named`` names their parts.
    """
    columns = {key: wired[key].tolist() for key in ("plane", "gbps", "a_cage", "a_lane", "b_cage", "b_lane")}
    columns |= {key: [numbers[device] for device in wired[key].tolist()] for key in ("a_device", "b_device")}
    columns |= {key: named[key].tolist() for key in ("a_module", "b_module", "cable", "length_m")}
    columns["stage"] = [STAGES[stage] for stage in wired["stage"].tolist()]
    columns["label"] = named["cable_label"].tolist()
    return [Link(**dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]


def _groups(devices: list[Unit], links: list[Link], rails: int) -> list[ExistingGroup]:
    """The saved network's groups. A group has one leaf in each plane."""
    by_plane = defaultdict[int, set[int]](set)
    for link in links:
        by_plane[link.plane].update(end.device for end in (link.a, link.b) if devices[end.device].role == "leaf")
    of_hosts = [link for link in links if link.stage == "node_leaf"]
    downlinks = Counter(link.b_device for link in of_hosts)
    return [
        ExistingGroup(
            block=0,
            nodes=downlinks[leaves[0]] // rails,
            leaves=tuple((leaf,) for leaf in leaves),
            rails=rails,
            gbps=of_hosts[0].gbps,
            model=mode(devices[leaf].model for leaf in leaves),
        )
        for leaves in zip(*(sorted(by_plane[plane]) for plane in sorted(by_plane)), strict=True)
    ]
