"""Each switch's tier, from the wiring and never from names."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import median

import networkx as nx

from planner.surveying.structure import Tier


def tiers_of(
    graph: "nx.Graph[str]",
    planes: Mapping[str, int],
    hosts: Mapping[str, Sequence[tuple[str, str]]],
    known_nodes: Iterable[str],
) -> dict[str, Tier]:
    """``known_nodes`` are the hosts that the files state to be GPU systems."""
    host_links: dict[str, int] = {key: graph.nodes[key]["host_links"] for key in graph}
    near = {key: frozenset(graph[key]) for key in graph}
    by_plane = defaultdict(list)
    for key in filter(host_links.get, graph):
        by_plane[planes[key]].append(host_links[key])
    medians = {plane: median(counts) for plane, counts in by_plane.items()}
    leaves = {key for key, count in host_links.items() if count and 2 * count >= medians[planes[key]]}
    spines = _above(leaves, near)
    # A last pod may have only a few nodes, and so no leaf that is half full.
    leaves |= _with_whole_nodes(hosts) - spines
    leaves |= {switch for host in known_nodes for _, switch in hosts.get(host, ())} - spines
    spines = _above(leaves, near)
    leaves |= _wired_like(leaves, near.keys() - leaves - spines, near)

    def tier(key: str) -> Tier:
        if key in leaves or key in spines:
            return "leaf" if key in leaves else "spine"
        return "core" if not host_links[key] and len(near[key] & spines) > 1 else "other"

    return {key: tier(key) for key in graph}


def _above(leaves: set[str], near: Mapping[str, frozenset[str]]) -> set[str]:
    return {other for key in leaves for other in near[key]} - leaves


def _with_whole_nodes(hosts: Mapping[str, Sequence[tuple[str, str]]]) -> set[str]:
    """The switches of hosts that have several links, and at least half as many as is usual."""
    sizes = Counter(len(links) for links in hosts.values() for _ in links)
    usual = max(sizes, key=sizes.__getitem__, default=0)
    least = usual if usual <= 4 else usual / 2
    return {switch for links in hosts.values() if usual > 1 and len(links) >= least for _, switch in links}


def _wired_like(leaves: set[str], rest: Iterable[str], near: Mapping[str, frozenset[str]]) -> set[str]:
    """The switches that have more than half of their neighbours, and of some leaf's, in common with that leaf."""
    wirings = list({near[key] for key in leaves})
    through = defaultdict(list)
    for index, wiring in enumerate(wirings):
        for other in wiring:
            through[other].append(index)

    pods: nx.utils.UnionFind[str] = nx.utils.UnionFind()
    for wiring in wirings:
        pods.union(*wiring)

    def is_alike(key: str) -> bool:
        # The core of a small fabric may share most of its spines with a leaf, but it joins several pods.
        if len({pods[other] for other in near[key] if other in through}) > 1:
            return False
        common = Counter(index for other in near[key] for index in through.get(other, ()))
        return any(3 * count > len(near[key]) + len(wirings[index]) for index, count in common.items())

    return set(filter(is_alike, rest))
