"""What the search asks of a family: a tree of its designs with bounds, and the layout of the one that wins."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from planner.costing.metrics import Vector, is_possible
from planner.families.candidate import Builder, Candidate, Shape
from planner.families.relaxation import SubtreeRelaxation


@dataclass(eq=False)
class Branch:
    """Designs that share their first decisions. ``bound`` holds for each of them, in each metric."""

    shape: Shape
    bound: Vector
    expand: Callable[[], Iterable["Branch"]] = tuple
    # Each design below has at least the parts of one of these relaxations.
    relaxation: Callable[[], Iterable[SubtreeRelaxation]] = lambda: [SubtreeRelaxation()]
    # The kinds of link to other sites that a design below may have.
    site_links: frozenset[str] = frozenset()
    # Set where the branch is one whole design.
    candidate: Candidate | None = None

    @cached_property
    def children(self) -> list["Branch"]:
        children = [child for child in self.expand() if is_possible(child.bound)]
        for child in children:
            child.bound = np.maximum(child.bound, self.bound)
        return children

    @cached_property
    def relaxations(self) -> list[SubtreeRelaxation]:
        return list(self.relaxation())


class Family(Builder, Protocol):
    """The designs of one kind that could serve one fabric."""

    def roots(self) -> Iterable[Branch]: ...
