"""What the planner asks of a family: a tree of its designs with bounds, and the layout of the one that wins."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from planner.costing.bounds import PriceBounds
from planner.costing.metrics import Vector, is_possible
from planner.families.candidate import Candidate, RunCounts, Shape
from planner.families.relaxation import SubtreeRelaxation
from planner.families.starting_point import StartingPoint
from planner.hall.interface import Hall
from planner.hardware.offered import Hardware
from planner.results.design import Design, Layout


@dataclass(eq=False)
class Branch:
    """Designs that share their first decisions. ``bound`` holds for each of them, in each metric."""

    shape: Shape
    bound: Vector
    expand: Callable[[], Iterable["Branch"]] = tuple
    # Each design below has at least the parts of one of these relaxations.
    relaxation: Callable[[], Iterable[SubtreeRelaxation]] = lambda: [SubtreeRelaxation()]
    # The kinds of link to other sites that a design below may have. A child that names none has the same.
    site_links: frozenset[str] = frozenset()
    # Set where the branch is one whole design.
    candidate: Candidate | None = None

    @cached_property
    def children(self) -> list["Branch"]:
        children = [child for child in self.expand() if is_possible(child.bound)]
        for child in children:
            child.bound = np.maximum(child.bound, self.bound)
            child.site_links = child.site_links or self.site_links
        return children

    @cached_property
    def relaxations(self) -> list[SubtreeRelaxation]:
        return list(self.relaxation())

    def with_only(self, is_wanted: Callable[[Candidate], bool]) -> list["Branch"]:
        """This branch without the designs that are not wanted, or nothing if it is one of them."""
        if self.candidate:
            return [self] if is_wanted(self.candidate) else []
        return [replace(self, expand=lambda: (kept for child in self.children for kept in child.with_only(is_wanted)))]


class Narrower(NamedTuple):
    """An alternative that is the best of the designs which it ``admits``. With no such test, it is known to have none."""

    kind: str
    label: str
    admits: Callable[[Branch], bool] | None
    if_none: str


class Looser(NamedTuple):
    """An alternative with some changes to the scenario, which is shown only if it beats the plan."""

    kind: str
    label: str
    changes: Mapping[str, object]
    note: str


class DeadEnd(NamedTuple):
    """A family's own account of why it has no design."""

    # The causes that rule out every design, whatever the scenario asks.
    certain: list[str]
    # What to say if no looser setting gives a design.
    likely: str


class Family(ABC):
    """The designs of one kind that could serve one fabric. The defaults are those of a family of new builds."""

    # Where they are loose, a proof gets a time limit, and the alternatives that only add assurance are not searched for.
    has_tight_bounds: ClassVar[bool] = True

    @abstractmethod
    def __init__(self, hardware: Hardware, hall: Hall, prices: PriceBounds) -> None: ...

    @abstractmethod
    def roots(self) -> Iterable[Branch]: ...

    @abstractmethod
    def describe(self, shape: Any) -> Design: ...

    @abstractmethod
    def lay_out(self, candidate: Candidate, runs: RunCounts) -> Layout: ...

    def starting_point(self) -> StartingPoint:
        """What all its designs build on."""
        return StartingPoint()

    def most_nodes(self) -> float:
        """An upper bound on the nodes of the last system that its designs have ports for, with those that exist."""
        return math.inf

    def variants(self, shape: Any, design: Design) -> Iterable[Narrower | Looser]:
        """The alternatives to one of its own designs that no other family has."""
        return ()

    def dead_end(self) -> DeadEnd | None:
        """Why it has no design. With ``None``, the cause is found by trying the scenario's settings."""
        return None
