"""Whether one size fits: by bounds if they tell, and else by the proof that ``plan`` uses."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from planner.costing.metrics import Metric, tolerance
from planner.families.interface import Branch
from planner.optimise.best import any_plan
from planner.optimise.problem import Problem, SolveOptions, any_design
from planner.optimise.search import Search
from planner.optimise.solution import Solution
from planner.planning.device_ports import managing_network
from planner.planning.limits import Budget, within
from planner.planning.proving import proved
from planner.planning.quoted_first import answer
from planner.planning.reserved_capacity import needs_reserved_capacity
from planner.planning.sizing.size_range import SizeRange


def _breaks(budgets: Iterable[Budget], least: Mapping[Metric, float]) -> bool:
    return any(least[budget.metric] > budget.cap + tolerance(budget.cap) for budget in budgets)


def _best_fits(problem: Problem, budgets: Sequence[Budget], solve_options: SolveOptions) -> bool:
    """Whether no plan without the budgets beats the best within them."""
    free = within(problem, [])

    def value(solution: Solution | None) -> float:
        return float(solution.figures[problem.objective]) if solution else math.inf

    if needs_reserved_capacity(problem.space.costs.scenario):
        best = proved(free, solve_options).solution
        return best is not None and all(each.is_kept_by(best) for each in budgets)
    # Any plan without the budgets is quick to find, and often beats all within them.
    ceiling = value(any_plan(free, solve_options)) + 1
    if (kept := value(proved(replace(problem, ceiling=ceiling), solve_options).solution)) >= ceiling:
        return False
    to_beat = kept - 4 * tolerance(kept)
    return value(proved(replace(free, ceiling=to_beat, measured_from=kept), solve_options).solution) > to_beat


@dataclass(frozen=True)
class Trial:
    """A trial of the back ends that ``admits`` lets in.

    With ``best_by``, a size fits only if the network that is best by that metric, chosen without regard to the budgets,
    keeps to them.
    """

    size_range: SizeRange
    admits: Callable[[Branch], bool] = any_design
    best_by: Metric | None = None

    def room_from(self, units: int) -> float:
        """The least that any budget is of its bound. Below 1, neither this size nor any larger one fits."""
        if not (fabrics := self.size_range.outlines(units)):
            return math.inf
        fabrics = [list(filter(self.admits, fabrics[0])), *fabrics[1:]]
        if not all(fabrics):
            return 0.0
        room = math.inf
        for budget in self.size_range.budgets(units):
            least = sum(min(root.bound[budget.metric] for root in roots) for roots in fabrics)
            if (used := budget.used(least - 2 * tolerance(budget.cap))) > 0:
                room = min(room, budget.limit / used)
        return room

    def fits(self, units: int, solve_options: SolveOptions) -> bool | None:
        """Whether a size fits, or ``None`` if time ran out first."""
        problem, budgets = replace(self.size_range.problem(units), admits=self.admits), self.size_range.budgets(units)
        least = {
            metric: self._least(problem, units, metric, solve_options) for metric in {each.metric for each in budgets}
        }
        if _breaks(budgets, least):
            return False
        if self.best_by is not None:
            fits = _best_fits(replace(problem, objective=self.best_by), budgets, solve_options)
            return fits if solve_options.seconds_left > 0 else None
        in_rounds = needs_reserved_capacity(problem.space.costs.scenario)
        if not (budgets or in_rounds) and any_plan(problem, solve_options):
            return True
        # Rounds may end otherwise under another objective, and the plan's own size must be one that ``plan`` can solve.
        if in_rounds and self.admits is any_design:
            answered, proof = answer(problem, solve_options)
            if proof.solution and proof.is_finished:
                self.size_range.answers[units] = answered, proof
        else:
            # Any plan will do, so the search heads for the scarcest figure and need not close its gap.
            scarcest = max(budgets, key=lambda each: least[each.metric] / max(each.cap, 1), default=None)
            problem = replace(problem, objective=scarcest.metric if scarcest else Metric.SWITCHES, measured_from=0.0)
            proof = proved(problem, solve_options)
        return True if proof.solution else False if proof.bound == math.inf else None

    def _least(self, problem: Problem, units: int, metric: Metric, solve_options: SolveOptions) -> float:
        """A bound on all fabrics together, from the first design of each. It gives up once a cap is passed."""
        managing, cap, total = managing_network(problem.space.costs.scenario), problem.caps[metric], 0.0
        for index, space in reversed(list(enumerate(problem.spaces))):
            if space.spec.network == managing:
                # It will get more ports than it has here, so only a bound for all larger sizes holds.
                fabrics = self.size_range.outlines(units)
                total += min((root.bound[metric] for root in fabrics[index]), default=math.inf) if fabrics else 0.0
                continue
            search = Search(
                Problem((space,), metric, admits=any_design if index else self.admits), solve_options.deadline
            )
            design = search.next_design(cap + 1 - total)
            total += design.relaxation.bound if design else search.bound
        return total - 0.001 * len(problem.spaces)  # the search rounds its bounds
