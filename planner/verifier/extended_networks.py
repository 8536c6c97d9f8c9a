"""The other networks of an extension or of blocks: each keeps its existing part, and has a port for every device, old
or new.
"""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from planner import phrases
from planner.inputs.scenario.networks import NetworkSettings
from planner.results.network import is_new
from planner.results.plan import Plan
from planner.wiring.inventory import Inventory
from planner.wiring.named_fabric import NamedFabric


def check_extended_networks(plan: Plan) -> Iterator[str]:
    if not (plan.scenario.is_link_by_link and plan.scenario.networks):
        return
    inventory = Inventory(plan)
    for fabric in inventory.fabrics[1:]:
        faults = _port_faults(inventory, fabric, plan.scenario.networks[fabric.design.network])
        yield from (f"{fabric.design.name}: {fault}" for fault in faults)
    cables = pd.concat(inventory.links())[["network", "cable_label"]].drop_duplicates()
    if cables["cable_label"].duplicated().any():
        yield "cables of two networks have one label"


def _port_faults(inventory: Inventory, fabric: NamedFabric, network: NetworkSettings) -> Iterator[str]:
    if inventory.plan.scenario.standing.files and not network.nodes_left_out and is_new(fabric.network.devices).all():
        yield "has no existing part, though the plan is an extension"
        return
    of_hosts = fabric.links[fabric.links["stage"] == 0]
    hosts = fabric.devices.iloc[of_hosts["a_device"]]
    cabled = Counter(hosts["name"])
    devices = inventory.fabrics[0].devices
    needed = dict.fromkeys(devices["name"][devices["role"] == "node"], network.ports_per_node or 1)
    if network.manages_devices:
        needed |= dict.fromkeys(_managed_chassis(inventory, fabric), 1)
    if network.nodes_left_out:
        # What existed before this network was built has no port in it.
        existing = (device for each in inventory.fabrics for device in each.existing_devices.values())
        left_out = {device.name: device.role for device in existing if not cabled[device.name]}
        needed = {name: ports for name, ports in needed.items() if name not in left_out}
        if (nodes := Counter(left_out.values())["node"]) > network.nodes_left_out:
            yield f"{nodes} existing nodes have no port, but only {network.nodes_left_out} are left out"
    if lacking := [name for name, ports in needed.items() if cabled[name] != ports]:
        yield f"these do not have their ports: {phrases.first_few(lacking)}"
    is_of_server = hosts["role"].isin(["node", "host"]).to_numpy()
    planes = hosts["name"][is_of_server].to_frame().assign(plane=of_hosts["plane"].to_numpy()[is_of_server])
    reached = planes.groupby("name")["plane"].nunique()
    if len(cut_off := reached.index[reached < fabric.design.planes]):
        yield f"these have no port in some plane: {phrases.first_few(cut_off)}"
    by_role = Counter(hosts["role"])
    if by_role["border"] < (network.border_uplinks or 0):
        yield f"only {by_role['border']} of {network.border_uplinks} border uplinks have a port"
    if by_role["host"] != network.other_hosts * (network.ports_per_node or 1):
        yield f"{by_role['host']} ports are cabled for {phrases.count(network.other_hosts, 'other host')}"
    if network.manages_devices:
        pdus = Counter(hosts["rack"][hosts["role"] == "pdu"])
        for rack, has_nodes in _new_racks(inventory):
            if pdus[rack] != (network.pdus_per_node_rack if has_nodes else network.pdus_per_rack):
                yield f"the PDUs of rack {rack} do not have their ports"


def _managed_chassis(inventory: Inventory, management: NamedFabric) -> set[str]:
    """A network that was built for the nodes alone gets ports only for the switches and appliances that are new."""
    chassis = set(_chassis(inventory))
    roles = {port.role for port in management.view.layout.existing_host_ports}
    if roles and roles <= {"node", "host", "border"}:
        chassis -= {device.name for fabric in inventory.fabrics for device in fabric.existing_devices.values()}
    return chassis


def _chassis(inventory: Inventory) -> Iterator[str]:
    """The switches and appliances of all networks. One of several chips is counted only if it is new."""
    switches = inventory.plan.parts.switches
    for fabric in inventory.fabrics:
        boxes = fabric.devices[fabric.devices["role"].isin(["leaf", "spine", "core", "manager"])]
        yield from (
            name
            for name, model in boxes[["name", "model"]].to_numpy()
            if model not in switches or switches[model].chips == 1
        )
        yield from (box.device_names[0] for box in fabric.mounted() if box.mount.role != "node")


def _new_racks(inventory: Inventory) -> Iterator[tuple[str, bool]]:
    """Yields each new rack, and whether it holds nodes."""
    for fabric in inventory.fabrics:
        for name, rack in zip(fabric.rack_names, fabric.view.layout.racks, strict=True):
            has_nodes = bool(rack.nodes) and fabric.design.is_back_end
            if has_nodes or rack.leaves or rack.spines or rack.cores:
                yield name, has_nodes
