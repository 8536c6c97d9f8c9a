"""What is asked of the search, and how hard it may try."""

import math
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from planner.costing.bounds import MONEY
from planner.costing.metrics import Caps, Metric, Vector
from planner.families.interface import Branch
from planner.families.space import DesignSpace
from planner.optimise.solution import Solution

SolverName = Literal["auto", "highs", "scip"]
ALLOWED_GAP_SHARE = 0.03
# Above this, a cent is so small a share of the order that proving it can take a minute.
_LARGE_GPUS = 65_536


def any_design(_: Branch) -> bool:
    return True


def any_plan_will_do(_: Solution) -> bool:
    return True


@dataclass(frozen=True)
class Problem:
    """What to minimise, under which limits. ``admits`` must refuse all that lies below a branch that it refuses.

    It is asked only of back ends, which come first in ``spaces``. ``site_watts`` caps the network power of each site.
    """

    spaces: tuple[DesignSpace, ...]
    objective: Metric = Metric.TCO
    caps: Caps = field(default_factory=dict)
    admits: Callable[[Branch], bool] = any_design
    site_watts: Mapping[str, float] = field(default_factory=dict)
    # Plans above the ceiling are of no interest.
    ceiling: float = math.inf
    # Set where only the distance from this figure is wanted, and only to within ``ALLOWED_GAP_SHARE`` of itself.
    measured_from: float | None = None
    # The share of its value by which the answer may miss the optimum.
    gap: float = 0.0
    # Set where it is settled which of the suppliers with a fee or under a limit get an order.
    suppliers: frozenset[str] | None = None

    @property
    def space(self) -> DesignSpace:
        return self.spaces[0]

    @property
    def is_coupled(self) -> bool:
        """Whether several fabrics or phases share the order."""
        return len(self.spaces) > 1 or len(self.space.costs.phase_years) > 1

    @property
    def approved_orders(self) -> Vector:
        """In a change, the least that the approved orders add to the sum of the fabrics' bounds. It may be negative."""
        costs = self.space.costs
        least = costs.sunk - self.space.prices.credit_on_order
        for supplier in sorted(costs.market.placed):
            if discount := costs.market.order_discount(supplier, 0):
                least = least - costs.discount_figures(0) * discount.rate * costs.placed_value(supplier)
        return least

    @property
    def least_fees(self) -> float:
        """What approved orders and the settled suppliers' fees add to the objective, at the latest and with discounts."""
        costs, least = self.space.costs, float(self.approved_orders[self.objective])
        for supplier in self.suppliers or ():
            terms = costs.market.order_terms[supplier]
            kept = 1 - terms.discount.rate if terms.discount else 1.0
            worth = min(float(costs.fee_figures(phase)[self.objective]) for phase in range(len(costs.phase_years)))
            least += terms.fee_total * kept * worth
        return least

    @property
    def is_slow_to_close(self) -> bool:
        """Whether the last dollars of a proof take most of its time, as many awards and roundings are nearly equal."""
        costs = self.space.costs
        has_terms = bool(costs.market.gated or costs.market.discounting or costs.scenario.limits.supplier_share)
        is_large = costs.scenario.cluster.gpus > _LARGE_GPUS
        return self.objective in MONEY and bool(costs.awarded) and (self.is_coupled or has_terms or is_large)

    def allowed_gap(self, value: float) -> float:
        """The saving on a plan of this value that is not worth looking for."""
        of_the_distance = 0.0 if self.measured_from is None else ALLOWED_GAP_SHARE * abs(value - self.measured_from)
        return max(of_the_distance, self.gap * abs(value))


@dataclass(frozen=True)
class SolveOptions:
    solver: SolverName = "auto"
    deadline: float = math.inf
    progress: Callable[[str], None] = lambda _: None
    # What a proof that is slow to close may leave open, as a share of the plan's value.
    gap: float = 0.0
    # Whether the designs that such a proof ends on get their very best award. Only a plan that is reported needs it.
    wants_exact_award: bool = True
    # A search that has found no plan by then stops, to leave time for another.
    patience: float = math.inf
    # The seconds after the deadline that are kept for the reports. They are of no use without a plan.
    reserve: float = 0.0
    # The alternatives are shared out over so many processes, while the first one starts on what it does ``meanwhile``.
    cores: int = 1
    meanwhile: Callable[[], object] = lambda: None
    # Called with each whole plan whose proof is about to start.
    before_proving: Callable[["Problem", Solution], None] = lambda problem, plan: None
    # A proof stops, unfinished, at a better plan of which this is not true.
    is_worth_proving: Callable[[Solution], bool] = any_plan_will_do

    @property
    def first_solver(self) -> SolverName:
        """The solver to try first.

        HiGHS is slow on the wide ranges of whole numbers that large clusters and awards bring.
        """
        return "scip" if self.solver == "auto" else self.solver

    @property
    def for_a_first_plan(self) -> "SolveOptions":
        return replace(self, deadline=min(self.deadline, self.patience))

    def for_sharing(self) -> "SolveOptions":
        """The options for searches that run side by side. Only this process reports its progress."""
        first_process = os.getpid()

        def progress(step: str) -> None:
            if os.getpid() == first_process:
                self.progress(step)

        return replace(self, progress=progress)

    @property
    def with_the_reserve(self) -> "SolveOptions":
        return replace(self, deadline=self.deadline + self.reserve)

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def halfway(self) -> float:
        return self.deadline - min(self.seconds_left / 2, 1e9)
