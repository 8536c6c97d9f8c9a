"""Two switches that each take half of every node's rails, and what they deliver."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from planner.families.clos.delivery import Delivery
from planner.families.clos.racking import racking_of
from planner.families.clos.shape import Clos
from planner.hall.interface import Hall
from planner.hardware.links import LinkType
from planner.inputs.scenario.defaults import NS_PER_METRE
from planner.results.design import Crossing


@dataclass(frozen=True)
class Joined(Clos):
    """One group with two leaves in each plane, each of which is the other's only spine.

    So ``spine`` is the way across and ``leaf_uplinks`` its links, but no spine is bought or racked.
    """

    @property
    def spines(self) -> int:
        return 0

    @property
    def chassis(self) -> dict[str, int]:
        return {"leaf": self.leaf_chassis(1)}

    @property
    def link_types(self) -> dict[str, LinkType]:
        return {"leaf": self.leaf}

    def _spine_racks(self, hall: Hall, groups: int) -> int:
        return 0

    @property
    def rank(self) -> tuple[Any, ...]:
        return *super().rank, self.spine and (self.spine.gbps, self.spine.upper.lane_gbps)


def route_across(shape: Clos, hall: Hall) -> float:
    """The longest, where the two switches of some plane are in different racks."""
    if not np.isfinite(shape.sited(hall).pods[0][0].node_routes).all():
        return np.inf
    one, other = racking_of(replace(shape, spine=None, spines_per_pod=0), hall).spots["leaf"].reshape(-1, 2).T
    return float(hall.between(one, other).max())


class JoinedDelivery(Delivery):
    def efficiency(self, shape: Clos) -> float:
        """Flows are spread over the links across as they are over uplinks."""
        tree = Clos(shape.access, shape.nodes, shape.rails, 2, shape.placement, shape.rails_per_leaf, spine=shape.spine)
        return super().efficiency(tree)

    def crossings(self, shape: Clos, largest_group: int = 0) -> tuple[Crossing, Crossing]:
        """The traffic crossings of a joined pair.

        Its one group has two switches, so being within that saves a job nothing.
        """
        all_to_all, other = (Crossing(each.domain, each.domain, 0.0) for each in super().crossings(shape))
        return all_to_all, other

    def latency_us(self, shape: Clos, is_sited: bool = True) -> float:
        return 2 * sum(self.hops_us(shape, is_sited)) + route_across(shape, self._hall) * NS_PER_METRE / 1000

    def after_spine_failure(self, shape: Clos, narrowing: float) -> float:
        """The bandwidth after a spine fails. There is no spine to lose."""
        return self.gbps_per_gpu(shape) / max(1.0, narrowing)
