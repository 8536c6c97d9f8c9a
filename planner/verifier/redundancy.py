"""Whether the nodes stay joined when any one chassis fails. Nodes do not forward, so only switches carry a path."""

from collections.abc import Iterator

import numpy as np

from planner.results.network import TIERS, Ints, Network
from planner.verifier.capacity import groups_of


class _Failures:
    """Each pair of cabled devices once, and the chassis of each device."""

    def __init__(self, network: Network) -> None:
        devices, view = network.devices, network.view
        links = network.links_of("node_leaf", "leaf_spine", "spine_core", "leaf_leaf")
        pairs = groups_of(links["a_device"], links["b_device"]).first
        lower, upper = (links[end].to_numpy()[pairs] for end in ("a_device", "b_device"))
        self._is_node = network.has_role("node")
        from_node = self._is_node[lower]
        from_switch = network.has_role(*TIERS)[lower]
        self._edge = lower[from_node], upper[from_node]
        self._between = lower[from_switch], upper[from_switch]
        # A chassis goes by its first chip. The chips of a rack fill its chassis in order.
        self.chassis = np.full(len(devices), -1)
        switches = devices[network.has_role(*TIERS)]
        self.chassis[switches.index] = switches.index
        for model, switch in view.parts.switches.items():
            if switch.chips > 1:
                for _, racked in switches[switches["model"] == model].groupby(["role", "rack", "rack_name"]):
                    rows = racked.index.to_numpy()
                    self.chassis[rows] = rows[np.arange(len(rows)) // switch.chips * switch.chips]

    def survives(self, failed: Ints) -> bool:
        """Whether what is left has a fabric that reaches every node."""
        is_up, (one, other), (node, leaf) = ~np.isin(self.chassis, failed), self._between, self._edge
        works = is_up[one] & is_up[other]
        one, other, fabric = one[works], other[works], np.arange(len(is_up))
        while (differ := fabric[one] != fabric[other]).any():
            ends = one[differ], other[differ]
            for own, far in (ends, ends[::-1]):
                np.minimum.at(fabric, own, fabric[far])
            fabric = fabric[fabric]
        node, reached = node[is_up[leaf]], fabric[leaf[is_up[leaf]]]
        candidates = np.unique(reached[node == self._is_node.argmax()])
        return any(np.bincount(node[reached == each], minlength=len(is_up))[self._is_node].all() for each in candidates)

    def weak_point(self, suspects: Ints) -> int | None:
        """Nodes that survive many failures at once survive each alone, so every other chassis is failed together."""
        for half in (suspects[::2], suspects[1::2]):
            if not len(half) or self.survives(half):
                continue
            if (found := int(half[0]) if len(half) == 1 else self.weak_point(half)) is not None:
                return found
        return None


def check_redundancy(network: Network) -> Iterator[str]:
    is_demanded = network.view.spec.rules.redundant
    if not (is_demanded or network.view.design.redundant):
        return
    failures = _Failures(network)
    if (weak := failures.weak_point(np.unique(failures.chassis[failures.chassis >= 0]))) is not None:
        despite = "fabric.redundant is set" if is_demanded else "the design is stated to be redundant"
        yield f"the failure of {network.name_of(weak)} disconnects some nodes, though {despite}"
