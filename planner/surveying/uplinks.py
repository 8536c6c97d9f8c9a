"""The links between tiers that a switch lacks, or has to the wrong switch, judged by those that are wired like it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import networkx as nx

from planner.surveying.structure import Structure

ABOVE = {"leaf": "spine", "spine": "core"}
# For each switch, its links to each switch of the tier above.
Wirings = Mapping[str, Mapping[str, int]]


class Gap(NamedTuple):
    """``upper`` is None where the wiring is too uneven to say which switch the links belong to."""

    lower: str
    upper: str | None
    links: int


class Uplinks(NamedTuple):
    missing: list[Gap]
    stray: list[Gap]
    # The ports of each spine that absent leaves would take.
    awaited: Counter[str]


def uplinks_of(structure: Structure, graph: "nx.Graph[str]") -> Uplinks:
    tiers, found = structure.tiers, Uplinks([], [], Counter())
    wirings = {
        key: {other: edge["links"] for other, edge in graph[key].items() if tiers[other] == ABOVE[tier]}
        for key, tier in tiers.items()
        if tier in ABOVE
    }
    whole: dict[str, dict[str, int]] = {}
    siblings = {leaf: list(filter(None, group.leaves)) for group in structure.groups for leaf in group.leaves}
    for peers in _peers(wirings):
        reached = Counter(upper for key in peers for upper in wirings[key])
        uppers = dict.fromkeys(upper for upper, count in reached.items() if 4 * count > len(peers))
        totals = {key: sum(links for upper, links in wirings[key].items() if upper in uppers) for key in peers}
        # What the best quarter has, since many may lack a link.
        full = sorted(totals.values(), reverse=True)[len(peers) // 4]
        even = dict.fromkeys(uppers, full // len(uppers))
        for key in peers:
            whole[key] = even
            found.stray.extend(Gap(key, upper, links) for upper, links in wirings[key].items() if upper not in uppers)
            # A whole group whose leaves have the same smaller number was built so.
            in_group = [totals.get(leaf) for leaf in siblings.get(key, ())]
            is_meant = len(in_group) > 1 and len(set(in_group)) == 1
            found.missing.extend(_gaps(key, wirings[key], even, 0 if is_meant else full - totals[key]))
    for group in structure.groups:
        sibling = next((whole[leaf] for leaf in group.leaves if leaf in whole), {})
        found.awaited.update({spine: links * group.leaves.count(None) for spine, links in sibling.items()})
    return found


def _peers(wirings: Wirings) -> list[list[str]]:
    """Switches that have more than half of their upper switches in common with the first of them."""
    alike = defaultdict[frozenset[str], list[str]](list)
    for key in filter(wirings.get, wirings):
        alike[frozenset(wirings[key])].append(key)
    peers: dict[frozenset[str], list[str]] = {}
    through = defaultdict[str, list[frozenset[str]]](list)
    for uppers in sorted(alike, key=lambda uppers: (-len(alike[uppers]), -len(uppers))):
        common = Counter(first for upper in sorted(uppers) for first in through[upper])
        first = next((first for first, count in common.most_common() if 3 * count > len(first) + len(uppers)), uppers)
        if first not in peers:
            for upper in uppers:
                through[upper].append(first)
        peers.setdefault(first, []).extend(alike[uppers])
    return list(peers.values())


def _gaps(key: str, own: Mapping[str, int], even: Mapping[str, int], short: int) -> Iterator[Gap]:
    """A switch with fewer links, but as many to each upper switch, was built so."""
    if short <= 0 or (len(even) > 1 and len({own.get(upper, 0) for upper in even}) == 1):
        return
    for upper, links in even.items():
        if (lacking := min(short, links - own.get(upper, 0))) > 0:
            short -= lacking
            yield Gap(key, upper, lacking)
    if short:
        yield Gap(key, None, short)
