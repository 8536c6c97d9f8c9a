"""The back end at the first site, out of a saved plan or a list of all its links."""

import re
from dataclasses import replace

import networkx as nx

from planner.inputs.dumps.cable_lists import NETBOX, CableList, CableRow, dump_of
from planner.inputs.dumps.dump import Dump, Remark
from planner.inputs.scenario.fabrics import BACK_END
from planner.results.plan import Plan

_OTHER_NETWORKS_PORT = re.compile(r"(.+)-p\d+s\d+")


def dump_of_plan(plan: Plan, phase: int | None = None) -> Dump:
    from planner.wiring.inventory import Inventory

    inventory = Inventory(plan, phase)
    columns = (zip(*(links[name].tolist() for name in CableRow._fields), strict=True) for links in inventory.links())
    dump = dump_of(back_end_of(CableList("plan", [CableRow._make(row) for rows in columns for row in rows])))
    chassis = inventory.devices["enclosure"].to_dict()
    devices = {key: device._replace(chassis=chassis.get(key, "")) for key, device in dump.devices.items()}
    return replace(dump, devices=devices)


def back_end_of(cables: CableList) -> CableList:
    rows = _with_networks(cables.rows) if cables.format == NETBOX else cables.rows
    others = dict.fromkeys(row.network for row in rows if row.network not in ("", BACK_END))
    own = [row for row in rows if row.network not in others]
    if not own:
        return cables
    remarks = [Remark("other-networks", name) for name in others]
    if any(row.stage == "site_site" for row in own):
        own = [row for row in own if row.stage != "site_site"]
        first = nx.node_connected_component(nx.Graph((row.a_device, row.b_device) for row in own), own[0].a_device)
        own = [row for row in own if row.a_device in first]
        remarks.append(Remark("other-networks", "the other sites"))
    return CableList(cables.format, own, (*cables.remarks, *remarks))


def _with_networks(rows: list[CableRow]) -> list[CableRow]:
    """The planner's file for NetBox has no column for the network, whose name starts its hosts' ports and its switches."""
    ports = (_OTHER_NETWORKS_PORT.fullmatch(row.a_port) for row in rows)
    names = dict.fromkeys(found[1] for found in ports if found)
    return [row._replace(network=next((name for name in names if f"{name}-" in row.b_device), "")) for row in rows]
