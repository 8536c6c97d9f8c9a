"""What a fabric has before the plan, and what that goes on costing: its energy, support and failures."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from planner.costing.cost_model import CostModel
from planner.costing.lots import Lot
from planner.costing.metrics import NOTHING, Vector

PartsByTier = Mapping[str, Counter[str]]


@dataclass(frozen=True)
class StartingPoint:
    """The existing part of a fabric, in counts. It is empty for a new build."""

    # The nodes of each system, by its place in the fabric's ``node_sets``.
    nodes: Counter[int] = field(default_factory=Counter)
    tiers: int = 0
    # The chassis and appliances.
    boxes: PartsByTier = field(default_factory=dict)
    # The trunks, shuffles and panels.
    plant: PartsByTier = field(default_factory=dict)
    # The cables and transceivers of all links.
    cabling: PartsByTier = field(default_factory=dict)
    # The same, without the links of the nodes that must leave a full switch.
    cabling_in_place: PartsByTier = field(default_factory=dict)


def carried(costs: CostModel, *parts: PartsByTier) -> Vector:
    """The figures of existing parts that stay in use."""
    counts = (item for by_tier in parts for of_tier in by_tier.values() for item in of_tier.items())
    return sum((carried_by_one(costs, part) * count for part, count in counts), NOTHING)


def carried_by_one(costs: CostModel, part: str) -> Vector:
    terms = costs.terms(Lot(part))
    return terms.per_installed + terms.per_owned
