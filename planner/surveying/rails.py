"""The nodes' links that are on the wrong leaf, or on none."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from planner.surveying.groups import Links, most_frequent, usual
from planner.surveying.structure import Structure


class Misplaced(NamedTuple):
    """``right`` is None where the leaf that the adapter belongs on cannot be identified."""

    host: str
    adapter: str
    switch: str
    right: str | None


class Rails(NamedTuple):
    # Of each group.
    node_counts: list[int]
    misplaced: list[Misplaced]
    # A node and a leaf, for each link that they lack.
    missing: list[tuple[str, str]]


def rails_of(structure: Structure, hosts: Mapping[str, Links]) -> Rails:
    devices = structure.dump.devices
    adapters = ((devices[link.a.device], link.b.device) for link in structure.dump.links)
    unnamed = Counter(switch for device, switch in adapters if device.kind == "adapter" and not device.host)
    found = Rails([], [], [])
    for group, nodes in zip(structure.groups, _nodes_by_group(structure, hosts), strict=True):
        found.node_counts.append(len(nodes))
        size = usual(map(len, nodes.values()), 0)
        whole = [links for links in nodes.values() if len(links) == size]
        right = [most_frequent(links[place][1] for links in whole) for place in range(size)]
        lacking = defaultdict[str, list[str]](list)
        for host, links in nodes.items():
            for place, (adapter, switch) in enumerate(links):
                if structure.tiers[switch] != "leaf":
                    continue
                if len(links) == size and switch != right[place]:
                    found.misplaced.append(Misplaced(host, adapter, switch, right[place]))
                elif len(links) < size and switch not in group.leaves:
                    found.misplaced.append(Misplaced(host, adapter, switch, None))
            for leaf in list((Counter(right) - Counter(leaf for _, leaf in links)).elements())[
                : max(0, size - len(links))
            ]:
                lacking[leaf].append(host)
        # An unnamed adapter on that leaf may be the one.
        found.missing.extend((host, leaf) for leaf, own in lacking.items() for host in own[unnamed[leaf] :])
    return found


def _nodes_by_group(structure: Structure, hosts: Mapping[str, Links]) -> list[dict[str, Links]]:
    """Each with its links in that group's plane."""
    group_of = {leaf: index for index, group in enumerate(structure.groups) for leaf in group.leaves}
    nodes: list[dict[str, Links]] = [{} for _ in structure.groups]
    for host in structure.nodes:
        by_plane = defaultdict(list)
        for link in hosts[host]:
            by_plane[structure.planes[link[1]]].append(link)
        for links in by_plane.values():
            if homes := [group_of[switch] for _, switch in links if switch in group_of]:
                nodes[most_frequent(homes)][host] = links
    return nodes
