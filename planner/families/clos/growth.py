"""A fabric that is bought in phases: which spines can wait, and a bound on what buying early costs."""

from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np

from planner.costing.bounds import PhaseRates, PriceBounds
from planner.costing.metrics import NOTHING, Vector, is_possible
from planner.counting import at_least, ceil_div, divisors
from planner.families.clos.bounds import Bounds
from planner.families.clos.shape import Clos
from planner.hall.interface import Hall
from planner.hardware.offered import Hardware


class Phasing:
    def __init__(self, hardware: Hardware, hall: Hall, prices: PriceBounds) -> None:
        self._hardware, self._fabric = hardware, hardware.rules
        self.early_nodes = hardware.spec.nodes_by_phase[:-1]
        self._may_defer = hardware.costs.scenario.cluster.move_cables
        self._bounds = [Bounds(hardware, hall, PhaseRates(prices, phase)) for phase in range(len(self.early_nodes))]

    def ways_to_defer(self, shape: Clos) -> Iterator[Clos]:
        """The ways to buy some spines in a later phase.

        Every leaf keeps all its uplinks, spread evenly over fewer spines. Each count divides the next.
        """
        yield shape
        if not (self._may_defer and shape.tiers == 2 and shape.spine and not shape.spine.plant):
            return
        counts = [
            [
                spines
                for spines in divisors(shape.spines_per_pod)
                if spines >= self._fabric.min_spines and phase.leaves * shape.leaf_uplinks <= spines * shape.spine.radix
            ]
            for phase in shape.phases[:-1]
        ]
        for spines in product(*counts):
            if spines[0] < shape.spines_per_pod and all(later % first == 0 for first, later in pairwise(spines)):
                yield shape.but(early_spines=spines)

    def premium(self, shape: Clos, smallest: int, largest: int) -> Vector:
        """The least that the earlier phases add to a design whose parts are all priced as the last phase's."""
        premiums = (
            self._premium(bounds, shape.but(nodes=nodes), smallest, largest)
            for bounds, nodes in zip(self._bounds, self.early_nodes, strict=True)
        )
        return sum(filter(is_possible, premiums), NOTHING)

    def _premium(self, bounds: Bounds, shape: Clos, smallest: int, largest: int) -> Vector:
        if not (shape.spine and shape.spines_per_pod):
            spines = [shape.spine] if shape.spine else self._hardware.uplinks(shape.leaf, "spine")
            outline = Clos(shape.access, shape.nodes, shape.rails, shape.tiers, shape.placement, shape.rails_per_leaf)
            # Cores are certain once the nodes outgrow the largest pod that any spine can hold.
            most_groups = max((spine.radix for spine in spines), default=0) // shape.leaves_per_group
            least = bounds.for_group_sizes(outline, smallest, largest, spines)
            if shape.tiers == 3 and shape.nodes <= most_groups * largest:
                least = np.minimum(least, bounds.for_group_sizes(outline.but(tiers=2), smallest, largest, spines))
            return least
        down = shape.nodes_per_group * shape.rails_per_leaf * shape.leaf.gbps
        uplinks = max(shape.leaf_uplinks, at_least(down / self._fabric.max_oversubscription / shape.spine.gbps))
        spines_then = shape.spines_per_pod
        if self._may_defer and shape.tiers == 2:
            spines_then = max(self._fabric.min_spines, ceil_div(shape.leaves * uplinks, shape.spine.radix))
        tiers = 2 if shape.pods == 1 else 3
        outline = Clos(shape.access, shape.nodes, shape.rails, tiers, shape.placement, shape.rails_per_leaf, smallest)
        sizes = np.array([min(shape.groups_per_pod, shape.groups)])
        premium: Vector = bounds.for_pod_sizes(
            outline, shape.spine, uplinks, sizes, np.array([spines_then]), shape.groups
        )[0]
        return premium


def links_moved(before: Clos, after: Clos) -> int:
    """How many installed uplinks have their spine end moved to a new spine."""
    return before.leaves * before.planes * (before.leaf_uplinks - before.spines_per_pod * after.links_per_spine)
