"""Lower bounds on TCO plus idle time. A narrower fabric costs less but idles more, so both cannot be at their least."""

from functools import lru_cache

import numpy as np

from planner.costing.metrics import Metric, Vector
from planner.families.clos.bounds import Bounds
from planner.families.clos.delivery import Delivery, leaf_ratio, taper
from planner.families.clos.shape import Clos
from planner.hardware.links import LinkType
from planner.inputs.scenario.schema import Fabric

_TAPERS_TRIED = 100


def _least_taper(shape: Clos) -> float:
    return leaf_ratio(shape) if shape.most_uplinks else 0.0


class IdleBounds:
    def __init__(self, bounds: Bounds, delivery: Delivery, fabric: Fabric) -> None:
        self._bounds, self._delivery, self._fabric = bounds, delivery, fabric

    def least(self, shape: Clos) -> float:
        """A lower bound on the cost of idle time alone."""
        return float(self._delivery.idle_costs(shape, _least_taper(shape), 1.0))

    def trading_uplinks(self, outline: Clos, shape: Clos, sizes: range, spines: list[LinkType]) -> float:
        """A lower bound on uplinks and idle time together, for any of these group sizes and spines.

        ``outline`` is the shape before either is chosen.
        """
        if not spines:
            return 0.0
        edge, to_spines, to_cores = self._bounds.by_stage(outline, sizes[0], sizes[-1], spines)
        cages = shape.leaf.cages_for_uplinks(sizes[0] * shape.rails_per_leaf)
        most_gbps = max(1, cages) * max(spine.lower.links * spine.gbps for spine in spines)
        least_taper = min(shape.nodes, sizes[0]) * shape.rails_per_leaf * shape.leaf.gbps / most_gbps
        # A pinned group that is larger than the cluster has more uplinks than its nodes call for.
        fill = min(1.0, shape.nodes / sizes[0])
        upper = self._over_tapers(shape, least_taper, to_spines[Metric.TCO] * fill, to_cores[Metric.TCO], sizes[-1])
        return float(edge[Metric.TCO]) + upper

    def trading_cores(self, pod: Clos, below_cores: Vector) -> float:
        to_cores = self._bounds.untapered_cores(pod)[Metric.TCO]
        return float(below_cores[Metric.TCO]) + self._over_tapers(pod, _least_taper(pod), 0, to_cores)

    def trading_core_counts(self, one: Clos, below_cores: Vector, each: Vector, counts: range) -> float:
        """A lower bound over several counts of cores. ``one`` has one core for each set, which costs ``each``."""
        numbers = np.array(counts)
        idle = self._delivery.idle_costs(one, leaf_ratio(one), taper(one) / numbers)
        return float((below_cores[Metric.TCO] + each[Metric.TCO] * numbers + idle).min())

    def _over_tapers(self, shape: Clos, least_taper: float, to_spines: float, to_cores: float, group: int = 0) -> float:
        """A lower bound on upper tiers and idle time together, given what those tiers cost when non-blocking."""
        leaf_most = self._fabric.max_oversubscription
        at_leaf = _steps(min(leaf_most, max(1.0, least_taper)), leaf_most)[:, None]
        above = _steps(1.0, self._fabric.max_core_oversubscription if shape.tiers == 3 else 1.0)
        # Within each step, the network costs no less than at its far end, and idle time no less than at its near end.
        network = (to_spines + to_cores / above[1:]) / at_leaf[1:]
        return float((network + self._delivery.idle_costs(shape, at_leaf[:-1], at_leaf[:-1] * above[:-1], group)).min())


@lru_cache(maxsize=256)
def _steps(least: float, most: float) -> Vector:
    return np.geomspace(least, most, _TAPERS_TRIED if most > least else 2)
