"""A node of the tree of designs."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from planner.costing.metrics import Metric, Vector, is_possible
from planner.families.candidate import Candidate
from planner.families.clos.shape import Shape


class Branch:
    """Designs that share their first decisions. Children are worked out once, on demand."""

    def __init__(
        self,
        shape: Shape,
        bound: Vector,
        expand: Callable[[], Iterable["Branch"]] = tuple,
        candidate: Candidate | None = None,
    ) -> None:
        self.shape, self.bound, self._expand, self.candidate = shape, bound, expand, candidate

    @property
    def is_possible(self) -> bool:
        access = self.shape.access
        return is_possible(self.bound) and self.bound[Metric.SWITCHES] / access.planes <= access.switch_addresses + 1e-6

    @cached_property
    def children(self) -> list["Branch"]:
        children = [child for child in self._expand() if child.is_possible]
        for child in children:
            child.bound = np.maximum(child.bound, self.bound)
        return children
