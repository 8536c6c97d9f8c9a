"""What the search finds: a design and its cabling for each fabric, and the one purchase that they share."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from planner.costing.lots import Lot
from planner.costing.metrics import Metric, Vector
from planner.costing.purchase import Purchase
from planner.families.candidate import Candidate, RunCounts
from planner.results.design import Design


@dataclass(frozen=True)
class Build:
    """One fabric of a solution. Its ``running`` figures have its power and switches, and no cost of buying."""

    candidate: Candidate
    runs: RunCounts
    installed: Counter[Lot]
    running: Vector

    @cached_property
    def design(self) -> Design:
        return self.candidate.family.describe(self.candidate.shape)


@dataclass(frozen=True)
class Solution:
    builds: list[Build]
    purchase: Purchase
    # Whether no other cabling or award of the same designs is better.
    has_exact_award: bool = False

    @cached_property
    def figures(self) -> Vector:
        """What is minimised. Its TCO holds idle time where the objective counts it, and never a lease."""
        return sum((build.running for build in self.builds), self.purchase.figures)

    @property
    def designs(self) -> list[Candidate]:
        return [build.candidate for build in self.builds]

    @property
    def tco(self) -> float:
        """The TCO that a plan reports."""
        idle_cost = sum(build.candidate.idle_cost for build in self.builds)
        return float(self.figures[Metric.TCO]) - idle_cost + self.purchase.lease_cost

    def watts_at(self, site: str) -> float:
        return sum(float(build.running[Metric.POWER]) for build in self.builds if build.design.site == site)
