"""The JSON of NVIDIA's fabric managers: UFM's links and systems, and NetQ's topology."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from planner.inputs.dumps.assembly import assemble
from planner.inputs.dumps.dump import Dump, DumpDevice, DumpEnd, DumpLink, Remark
from planner.inputs.dumps.infiniband import Node, devices_of, guid_key

Entry = dict[str, Any]
_UFM_KINDS = {"switch": "switch", "host": "adapter"}
# UFM describes a switch's port as leaf01:39, and an adapter's as its node is described.
_SWITCH_PORT = re.compile(r"(\S+):(?!ib\w+$|mlx)[\w/]+")
_LINK_NAME = re.compile(r"(\w+)_\d+:(\w+)_\d+")


def read_ufm(entries: Sequence[Entry], systems: Sequence[Entry]) -> Dump:
    known = {guid_key(system["guid"]): system for system in systems}
    sides = [[(entry, side) for side in ("source", "destination")] for entry in entries]
    uses = Counter(guid_key(entry[f"{side}_guid"]) for pair in sides for entry, side in pair)
    nodes: dict[str, Node] = {}
    unknown: dict[str, Remark] = {}

    def end(entry: Entry, side: str) -> DumpEnd:
        key, described = guid_key(entry[f"{side}_guid"]), (entry.get(f"{side}_port_node_description") or "").strip()
        on_switch = _SWITCH_PORT.fullmatch(described)
        if system := known.get(key):
            kind, name = _UFM_KINDS.get(system["type"].lower(), "router"), (system.get("system_name") or "").strip()
        else:
            kind = "switch" if on_switch or (not described and uses[key] > 2) else "adapter"
            name, unknown[key] = on_switch[1] if on_switch else "", Remark("unknown-systems", key)
        if kind == "adapter":
            # Where UFM has gathered a host's cards into one system, only the port's name tells them apart.
            key, name = _port_guid(entry, side) or key, described or name
        nodes[key] = Node(kind, name)
        return DumpEnd(key, str(entry[f"{side}_port"]))

    links = [DumpLink(end(*source), end(*destination)) for source, destination in sides]
    devices = devices_of(nodes)
    for key, device in devices.items():
        if device and device.kind == "switch" and not device.model and key in known:
            devices[key] = device._replace(model=str(known[key].get("model") or "").removeprefix("N/A"))
    return assemble("ufm-json", devices, links, unknown.values())


def _port_guid(entry: Entry, side: str) -> str:
    """A port is named guid_number, and a link by its two ports, in either order."""
    if name := entry.get(f"{side}_port_name"):
        return guid_key(name.partition("_")[0])
    if not (found := _LINK_NAME.fullmatch(entry.get("name") or "")):
        return ""
    source, destination = guid_key(found[1]), guid_key(found[2])
    if source == guid_key(entry["destination_guid"]) or destination == guid_key(entry["source_guid"]):
        source, destination = destination, source
    return source if side == "source" else destination


def read_netq(graphs: Sequence[Entry]) -> Dump:
    nodes = {node["id"]: node for graph in graphs for node in _unfolded(graph["nodes"], "compounded_nodes")}
    devices: dict[str, DumpDevice] = {}

    def end(interface: Entry) -> DumpEnd:
        node, port = nodes[interface["node"]], str(interface["interface"])
        name = str(node["name"])
        if node.get("device_type") == "switch" or int(node.get("tier") or 0) > 0:
            device = DumpDevice(str(node["id"]), "switch", name)
        else:
            device = DumpDevice(f"{node['id']} {port}", "adapter", port, name)
        devices[device.key] = device
        return DumpEnd(device.key, port)

    entries = (entry for graph in graphs for entry in _unfolded(graph["links"], "compounded_links"))
    links = [DumpLink(end(one), end(other)) for one, other in (entry["interfaces"] for entry in entries)]
    return assemble("netq-json", devices, links)


def _unfolded(entries: Sequence[Entry], inner: str) -> Iterator[Entry]:
    for entry in entries:
        yield from _unfolded(entry[inner], inner) if entry.get(inner) else [entry]
