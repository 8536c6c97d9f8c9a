"""Every two-tier extension of a toy fabric, counted from ports and prices alone. It imports nothing of the planner.

A group has a leaf for each rail, and all planes are alike. Any number of new nodes may join any group, the rest may form
any new groups, and a leaf may have any number of uplinks.
"""

import math
from functools import cache
from itertools import combinations, product, zip_longest
from typing import NamedTuple


class Toy(NamedTuple):
    cages: int
    ratio: int
    min_spines: int
    switch_price: float
    cable_price: float
    move_price: float
    rails: int = 2
    # With four planes, a node's port is split and passes shuffles.
    planes: int = 1
    downlinks_per_cage: int = 2
    uplinks_per_cage: int = 2
    # With legs, uplinks pass trunks.
    trunk_legs: int = 0
    # The price of a trunk, or of a cassette of two shuffles.
    fitting_price: float = 0.0

    @property
    def spine_ports(self):
        return self.cages * self.uplinks_per_cage

    @property
    def nodes_per_uplink(self):
        return self.ratio * self.downlinks_per_cage / self.uplinks_per_cage


class Leaf(NamedTuple):
    nodes: int
    # The links that it has today to each spine.
    uplinks: tuple[int, ...] = ()


def partitions(nodes, largest):
    if not nodes:
        yield ()
    for size in range(min(nodes, largest), 0, -1):
        for rest in partitions(nodes - size, size):
            yield (size, *rest)


def uplink_counts(toy, leaf, spines):
    fewest = max(math.ceil(leaf.nodes / toy.nodes_per_uplink), sum(leaf.uplinks), spines)
    free_cages = toy.cages - math.ceil(leaf.nodes / toy.downlinks_per_cage)
    return range(fewest, free_cages * toy.uplinks_per_cage + 1)


def new_trunks(toy, leaf, links, old_spines):
    """A leaf has a rack of its own. The existing spines share one rack, and the new spines another."""

    def trunks(links):
        return math.ceil(sum(links) / toy.trunk_legs)

    return max(0, trunks(links[:old_spines]) - trunks(leaf.uplinks)) + trunks(links[old_spines:])


def price_of_uplinks(toy, leaf, links, old_spines):
    """What it costs to give a leaf so many links to each spine."""
    added = sum(links) - sum(leaf.uplinks)
    moved = sum(max(0, before - after) for before, after in zip(leaf.uplinks, links, strict=False))
    if not toy.trunk_legs:
        return added * toy.cable_price + moved * toy.move_price
    # A link has a cord at each end of its trunk, and takes them along when it moves.
    trunks = new_trunks(toy, leaf, links, old_spines)
    return 2 * added * toy.cable_price + moved * toy.move_price + trunks * toy.fitting_price


@cache
def wirings(toy, leaf, spines, old_spines):
    """Each even spread of a leaf's uplinks over the spines, with its price."""
    found = []
    for uplinks in uplink_counts(toy, leaf, spines):
        for favoured in combinations(range(spines), uplinks % spines):
            links = [uplinks // spines + (spine in favoured) for spine in range(spines)]
            found.append((links, price_of_uplinks(toy, leaf, links, old_spines)))
    return found


def cheapest_wiring(toy, leaves, spines, old_spines):
    """Leaf by leaf, it keeps the least price of every way to load the spines."""
    prices = {(0,) * spines: 0.0}
    for leaf in leaves:
        before, prices = prices, {}
        for (loads, so_far), (links, price) in product(before.items(), wirings(toy, leaf, spines, old_spines)):
            after = tuple(map(sum, zip(loads, links, strict=True)))
            if max(after) <= toy.spine_ports:
                prices[after] = min(prices.get(after, math.inf), so_far + price)
    return min(prices.values(), default=math.inf)


def room_in(toy, group):
    nodes = 0
    while all(uplink_counts(toy, leaf._replace(nodes=leaf.nodes + nodes + 1), spines=1) for leaf in group):
        nodes += 1
    return nodes


def edges(toy, groups, nodes):
    """The leaves afterwards, for each way to seat so many more nodes."""
    for added in product(*(range(room_in(toy, group) + 1) for group in groups)):
        if sum(added) <= nodes:
            old = [
                leaf._replace(nodes=leaf.nodes + more)
                for group, more in zip(groups, added, strict=True)
                for leaf in group
            ]
            for sizes in partitions(nodes - sum(added), toy.cages * toy.downlinks_per_cage):
                yield [*old, *(Leaf(size) for size in sizes for _ in range(toy.rails))]


def price_of_node_links(toy, before, after, new_nodes):
    """Takes the leaves of one plane, and gives the price for all planes."""
    if toy.planes == 1:
        return new_nodes * toy.rails * toy.cable_price

    def cassettes(leaves):
        return sum(math.ceil(leaf.nodes / 2) for leaf in leaves)

    # A node has two cords. Two nodes of a leaf share a cassette, which has a patch cord to each plane.
    price_of_cassette = toy.fitting_price + toy.planes * toy.cable_price
    return 2 * new_nodes * toy.rails * toy.cable_price + (cassettes(after) - cassettes(before)) * price_of_cassette


def price_without_uplinks(toy, before, after, new_spines, new_nodes):
    switches = toy.planes * (len(after) - len(before) + new_spines)
    return switches * toy.switch_price + price_of_node_links(toy, before, after, new_nodes)


def capex_of(toy, groups, groups_after, new_nodes):
    """The price of one extension, whose groups start with the existing ones."""
    before = [leaf for group in groups for leaf in group]
    after = [leaf for group in groups_after for leaf in group]
    old_spines = len(before[0].uplinks)
    pairs = zip_longest(before, after, fillvalue=Leaf(0))
    wiring = sum(price_of_uplinks(toy, old, new.uplinks, old_spines) for old, new in pairs)
    return (
        price_without_uplinks(toy, before, after, len(after[0].uplinks) - old_spines, new_nodes) + toy.planes * wiring
    )


def least_capex(toy, groups, new_nodes, displaced=0):
    """It is infinite if two tiers cannot hold the nodes.

    ``groups`` has the leaves of each existing group in one plane. The ``displaced`` nodes have left them, and keep their
    cables.
    """
    before = [leaf for group in groups for leaf in group]
    old_spines = len(before[0].uplinks)
    spine_counts = range(max(old_spines, toy.min_spines), toy.spine_ports)
    options = []
    for leaves, spines in product(edges(toy, groups, new_nodes + displaced), spine_counts):
        counts = [uplink_counts(toy, leaf, spines) for leaf in leaves]
        if all(counts) and sum(count[0] for count in counts) <= spines * toy.spine_ports:
            price = price_without_uplinks(toy, before, leaves, spines - old_spines, new_nodes)
            least_wiring = sum(min(price for _, price in wirings(toy, leaf, spines, old_spines)) for leaf in leaves)
            options.append((price + toy.planes * least_wiring, price, spines, leaves))
    best = math.inf
    for bound, price, spines, leaves in sorted(options):
        if bound < best:
            best = min(best, price + toy.planes * cheapest_wiring(toy, leaves, spines, old_spines))
    return best


def least_capex_off_a_full_switch(toy, new_nodes, fill_leaves_in_turn=False):
    """The fewest nodes leave the switch that make room for its uplinks, as each of them suffers an outage.

    They go to any leaves, unless they ``fill_leaves_in_turn``, with as many on each as stay on the switch.
    """
    ports = toy.cages * toy.downlinks_per_cage
    staying = max(nodes for nodes in range(ports) if uplink_counts(toy, Leaf(nodes), toy.min_spines))
    leaving = ports - staying
    moves = leaving * toy.move_price
    if not fill_leaves_in_turn:
        return moves + least_capex(toy, [[Leaf(staying)]], new_nodes, displaced=leaving)
    bought = [[Leaf(nodes)] for nodes in next(partitions(leaving, staying))]
    return moves + len(bought) * toy.switch_price + least_capex(toy, [[Leaf(staying)], *bought], new_nodes)
