"""Which leaves serve the same nodes, and which hosts are nodes. Each question goes to a majority, so a few faults change nothing."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import NamedTuple, TypeVar

import networkx as nx

from planner.surveying.structure import Group

_Value = TypeVar("_Value", bound=Hashable)
# The adapter's name and the switch of each of a host's links.
Links = Sequence[tuple[str, str]]
# No node has more leaves in a plane. A name on more is that of many machines.
_MOST_LEAVES = 32


class Grouping(NamedTuple):
    groups: list[Group]
    nodes: list[str]
    rails: int


class _Team(NamedTuple):
    """A group's leaves that are there, and the links in its plane of the hosts that have most of them here."""

    plane: int
    leaves: list[str]
    hosts: dict[str, Links]

    @property
    def usual_links(self) -> int:
        return usual((len(links) for links in self.hosts.values() for _ in links), 0)


def usual(values: Iterable[int], default: int) -> int:
    """The most frequent, and of equals the largest."""
    counts = Counter(values)
    return max(counts, key=lambda value: (counts[value], value), default=default)


def most_frequent(values: Iterable[_Value]) -> _Value:
    return Counter(values).most_common(1)[0][0]


def grouping_of(
    leaves: Sequence[str],
    planes: Mapping[str, int],
    hosts: Mapping[str, Links],
    known: Mapping[str, bool],
    unnamed: Sequence[str],
) -> Grouping:
    """``known`` says of some hosts whether they are nodes. ``unnamed`` are the leaves with only unnamed adapters."""
    teams = _teams(leaves, planes, hosts)
    nodes = _nodes(teams, hosts, known)
    teams = [team._replace(hosts={host: own for host, own in team.hosts.items() if host in nodes}) for team in teams]
    teams = _in_order([team._replace(leaves=_by_rail(team)) for team in teams])
    groups = _with_gaps(teams)
    rails = usual(
        (
            round(team.usual_links * len(group.leaves) / len(team.leaves))
            for team, group in zip(teams, groups, strict=True)
            for _ in team.hosts
        ),
        1,
    )
    return Grouping(_filled(groups, unnamed, planes), [host for host in hosts if host in nodes], rails)


def _teams(leaves: Sequence[str], planes: Mapping[str, int], hosts: Mapping[str, Links]) -> list[_Team]:
    """A host counts by its links, so that storage with two does not outvote nodes with eight."""
    place = {leaf: index for index, leaf in enumerate(leaves)}
    in_planes = defaultdict[tuple[str, int], list[tuple[str, str]]](list)
    for host, links in hosts.items():
        for link in links:
            if link[1] in place:
                in_planes[host, planes[link[1]]].append(link)
    wirings = Counter[tuple[str, ...]]()
    for own in in_planes.values():
        wirings[tuple(sorted({leaf for _, leaf in own}))] += len(own)
    weights, shared = Counter[str](), Counter[tuple[str, str]]()
    for wiring, weight in wirings.items():
        if len(wiring) <= _MOST_LEAVES:
            weights.update(dict.fromkeys(wiring, weight))
            shared.update(dict.fromkeys(combinations(wiring, 2), weight))
    together: nx.Graph[str] = nx.Graph()
    together.add_nodes_from(leaves)
    together.add_edges_from(
        pair for pair, weight in shared.items() if 2 * weight > max(weights[pair[0]], weights[pair[1]])
    )
    members = [sorted(own, key=place.__getitem__) for own in nx.connected_components(together)]
    teams = [_Team(planes[own[0]], own, {}) for own in members]
    team_of = {leaf: index for index, own in enumerate(members) for leaf in own}
    for (host, _), own in in_planes.items():
        teams[most_frequent(team_of[leaf] for _, leaf in own)].hosts[host] = own
    return teams


def _nodes(teams: Sequence[_Team], hosts: Mapping[str, Links], known: Mapping[str, bool]) -> set[str]:
    """A node has over half the links of its neighbours, and they have over a quarter of what is usual in the fabric."""
    overall, nodes = usual((len(links) for links in hosts.values() for _ in links), 0), set[str]()
    for team in teams:
        here = usual((len(hosts[host]) for host in team.hosts for _ in hosts[host]), 0)
        nodes.update(host for host in team.hosts if known.get(host, 2 * len(hosts[host]) > here and 4 * here > overall))
    return nodes


def _by_rail(team: _Team) -> list[str]:
    """A rail goes by its place among a node's adapters, since it may be mlx5_0 on one node and HCA-1 on the next."""
    places, whole = defaultdict(list), team.usual_links
    for links in team.hosts.values():
        for place, (_, leaf) in enumerate(links if len(links) == whole else ()):
            places[leaf].append(place)
    return sorted(team.leaves, key=lambda leaf: fmean(places[leaf]) if places[leaf] else whole)


def _in_order(teams: Sequence[_Team]) -> list[_Team]:
    """Plane by plane. A group follows the one that has its nodes in an earlier plane."""
    ranks: dict[str, int] = {}
    ranked = []
    for index, team in enumerate(sorted(teams, key=lambda team: team.plane)):
        rank = most_frequent(ranks.setdefault(host, index) for host in team.hosts) if team.hosts else len(teams) + index
        ranked.append((team.plane, rank, index, team))
    return [team for *_, team in sorted(ranked)]


def _with_gaps(teams: Sequence[_Team]) -> list[Group]:
    """A group that is a little narrower than others lacks leaves. One of half their width is another system's."""
    rails = defaultdict[tuple[int, str], list[int]](list)
    for team in teams:
        places = {leaf: place for place, leaf in enumerate(team.leaves)}
        for name, leaf in (link for links in team.hosts.values() for link in links if link[1] in places):
            rails[len(places), name].append(places[leaf])
    rail_of = {key: most_frequent(places) for key, places in rails.items()}
    widths = Counter(len(team.leaves) for team in teams if team.hosts)
    groups = []
    for team in teams:
        own = len(team.leaves)
        # Nodes have a power of two of rails, unless most groups say otherwise.
        wider = [
            width for width in widths if own < width < 2 * own and (own.bit_count() > 1 or widths[width] > widths[own])
        ]
        width = max(wider, key=widths.__getitem__, default=own)
        groups.append(Group(team.plane, tuple(team.leaves) if width == own else _seated(team, width, rail_of)))
    return groups


def _seated(team: _Team, width: int, rail_of: Mapping[tuple[int, str], int]) -> tuple[str | None, ...]:
    """Each leaf where whole groups have adapters of the same names."""
    votes = defaultdict(list)
    for name, leaf in (link for links in team.hosts.values() for link in links if (width, link[0]) in rail_of):
        votes[leaf].append(rail_of[width, name])
    seats = {most_frequent(votes[leaf]): leaf for leaf in team.leaves if votes[leaf]}
    if len(seats) < len(team.leaves):
        seats = dict(enumerate(team.leaves))
    return tuple(map(seats.get, range(width)))


def _filled(groups: Sequence[Group], unnamed: Sequence[str], planes: Mapping[str, int]) -> list[Group]:
    """A leaf on which no adapter is named is the one that a group seems to lack."""
    spare, used = defaultdict(list), set()
    for leaf in reversed(unnamed):
        spare[planes[leaf]].append(leaf)
    filled = []
    for plane, leaves in groups:
        whole = tuple(spare[plane].pop() if leaf is None and spare[plane] else leaf for leaf in leaves)
        used |= {(leaf,) for leaf in set(whole) - set(leaves)}
        filled.append(Group(plane, whole))
    return [group for group in filled if group.leaves not in used]
