"""Bounds that hold for a size and for every larger one, so that one of them rules out a whole range.

The root bounds of the search hold for one size only, for three reasons: a larger cluster may have larger groups, it may
need another fabric manager, and a group that it starts brings short routes with it. An outline leaves the manager out,
and lets a group have anything from one node to a full leaf. What is left are counts and routes that never fall when
nodes are added, at rates that hold for any quantity, and no outline is open to a larger cluster that is shut to this
one.
"""

from dataclasses import replace

from planner.costing.bounds import PriceBounds
from planner.costing.cost_model import CostModel
from planner.costing.metrics import is_possible
from planner.families.clos.delivery import Delivery
from planner.families.clos.tree import ClosTree
from planner.families.interface import Branch
from planner.hall.choice import hall_of
from planner.hardware.links import Access
from planner.hardware.offered import Hardware
from planner.inputs.scenario.fabrics import FabricSpec


class _OutlineTree(ClosTree):
    """A tree of which only the roots are used.

    Two joined switches are its single tier with half the rails on a leaf.
    """

    def _group_sizes(self, access: Access, tiers: int, rails_per_leaf: int) -> range:
        rules = self.hardware.rules
        ports = self._most_downlinks(access.link_type, "spine" if tiers > 1 else None, rules.spare_leaf_ports)
        published = access.reference.nodes_per_group if access.reference else None
        largest = min([ports // rails_per_leaf, *filter(None, (rules.nodes_per_group, published))])
        is_one_group = tiers == 1 or (rules.rail_optimized and rails_per_leaf > 1)
        has_too_many_leaves = tiers == 1 and access.rails > 2 * rails_per_leaf
        if has_too_many_leaves or (is_one_group and self.hardware.spec.nodes > largest):
            return range(0)
        return range(1, largest + 1)


def outlines(spec: FabricSpec, costs: CostModel, like: Hardware) -> list[Branch]:
    """Lower bounds on a fabric.

    Each design of this fabric, with these nodes or more, has at least the capex and power of one of them.
    """
    hardware = Hardware(replace(spec, rules=spec.rules.model_copy(update={"manager": False})), costs, like)
    hall = hall_of(spec, costs.scenario)
    prices = PriceBounds(costs, costs.catalog.parts, None, spec.nodes * spec.host.nics_per_node)
    tree = _OutlineTree(hardware, hall, prices, Delivery(hardware, hall), lambda *_: None)
    return [root for root in tree.roots() if is_possible(root.bound)]
