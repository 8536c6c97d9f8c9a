"""A dump as a graph of its switches."""

from collections import Counter, defaultdict

import networkx as nx

from planner.inputs.dumps.dump import Dump
from planner.surveying.order import natural


def switch_graph(dump: Dump) -> "nx.Graph[str]":
    """The graph of the switches, in the natural order of their names.

    A switch has its ``host_links``, and an edge its ``links``. Loops are left out.
    """
    switches = [device for device in dump.devices.values() if device.kind == "switch"]
    graph: nx.Graph[str] = nx.Graph()
    graph.add_nodes_from(
        (each.key for each in sorted(switches, key=lambda each: (natural(each.name), each.key))), host_links=0
    )
    for (a, b), links in Counter((link.a.device, link.b.device) for link in dump.links).items():
        if a not in graph:
            graph.nodes[b]["host_links"] += links
        elif a != b:
            graph.add_edge(a, b, links=links + graph.get_edge_data(a, b, {"links": 0})["links"])
    return graph


def planes_of(graph: "nx.Graph[str]") -> dict[str, int]:
    numbers = {key: plane for plane, keys in enumerate(nx.connected_components(graph)) for key in keys}
    return {key: numbers[key] for key in graph}


def switches_by_host(dump: Dump) -> dict[str, list[tuple[str, str]]]:
    """The adapter's name and the switch of each link of a named host, in the natural order of hosts and of adapters."""
    links = defaultdict(list)
    for link in dump.links:
        if (adapter := dump.devices[link.a.device]).host:
            links[adapter.host].append((adapter.name, link.a.port, link.b.device))
    return {
        host: [
            (name, switch)
            for name, _, switch in sorted(links[host], key=lambda own: (natural(own[0]), natural(own[1])))
        ]
        for host in sorted(links, key=natural)
    }
