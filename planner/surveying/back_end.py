"""The back end at the first site, out of a saved plan or a list of all its links."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import networkx as nx

from planner.inputs.dumps.cable_lists import dump_of, links_of
from planner.inputs.dumps.cable_rows import CableList, CableRow
from planner.inputs.dumps.dump import Dump, Remark
from planner.inputs.dumps.management import without_management
from planner.inputs.dumps.roles import OWN_PORT
from planner.inputs.scenario.fabrics import BACK_END
from planner.results.plan import Plan

if TYPE_CHECKING:
    import pandas as pd

    from planner.wiring.inventory import Inventory

OTHER_SITES = "the other sites"
_OTHER_NETWORKS_PORT = re.compile(r"(.+)-p\d+s\d+")
_SWITCH_AT_A_SITE = re.compile(r"(.+)-(?:leaf|spine|core)\d+")


def dump_of_plan(plan: Plan) -> Dump:
    from planner.wiring.inventory import Inventory

    inventory = Inventory(plan)
    return dump_of_links(inventory, inventory.links())


def dump_of_links(inventory: "Inventory", tables: Iterable["pd.DataFrame"]) -> Dump:
    """The first back end among some links of a plan."""
    columns = (zip(*(links[name].tolist() for name in CableRow._fields), strict=True) for links in tables)
    dump = dump_of(back_end_of(CableList("plan", [CableRow._make(row) for rows in columns for row in rows])))
    chassis = inventory.devices["enclosure"].to_dict()
    fitted = inventory.fabrics[0].network.devices.set_index("name")["fitted_cages"].to_dict()
    devices = {
        key: device._replace(chassis=chassis.get(key, ""), fitted_cages=fitted.get(key, 0))
        for key, device in dump.devices.items()
    }
    return replace(dump, devices=devices)


def back_end_of(cables: CableList) -> CableList:
    """The installed links, from device to device, without those of other networks and of management."""
    return without_management(_of_the_first_site(links_of(cables)))


def _of_the_first_site(cables: CableList) -> CableList:
    rows = cables.rows if any(row.network for row in cables.rows) else _with_sites(_with_networks(cables.rows))
    others = dict.fromkeys(row.network for row in rows if row.network not in ("", BACK_END))
    own = [row for row in rows if row.network not in others]
    if not own:
        return cables
    remarks = [Remark("other-networks", name) for name in others]
    if 0 < len(within := [row for row in own if row.stage != "site_site"]) < len(own):
        own = within
        first = nx.node_connected_component(nx.Graph((row.a_device, row.b_device) for row in own), own[0].a_device)
        own = [row for row in own if row.a_device in first]
        remarks.append(Remark("other-networks", OTHER_SITES))
    return cables._replace(rows=own, remarks=(*cables.remarks, *remarks))


def _with_networks(rows: list[CableRow]) -> list[CableRow]:
    """Most of the planner's exports have no column for the network, whose name starts its hosts' ports and its
    switches.
    """
    ports = (_OTHER_NETWORKS_PORT.fullmatch(row.a_port) for row in rows)
    names = dict.fromkeys(found[1] for found in ports if found)
    if not names:
        return rows
    return [row._replace(network=next((name for name in names if f"{name}-" in row.b_device), "")) for row in rows]


def _with_sites(rows: list[CableRow]) -> list[CableRow]:
    """Nor have they one for the site, whose name starts those of its nodes and its switches."""
    upper = {row.b_device for row in rows}
    sites = {
        row.a_device.rpartition("-")[0] for row in rows if row.a_device not in upper and OWN_PORT.search(row.a_port)
    }

    def joins_sites(row: CableRow) -> bool:
        ends = {found[1] for name, _ in row.ends if (found := _SWITCH_AT_A_SITE.fullmatch(name))}
        return len(ends & sites) == 2

    return [row._replace(stage="site_site") if joins_sites(row) else row for row in rows] if len(sites) > 1 else rows
