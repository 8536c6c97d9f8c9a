"""Runs the searches for a plan's alternatives on all cores."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain

from planner.cores import SharedSearches
from planner.optimise.problem import Problem, SolveOptions
from planner.optimise.solution import Solution
from planner.planning.alternative_finder import AlternativeFinder
from planner.planning.alternatives import Alternatives, Answer, searches_of
from planner.planning.quoted_first import with_estimates
from planner.results.plan import Alternative, Growth, LimitUse

# These kinds are listed after the other designs.
_LAST = "unconfirmed", "idle", "lease"


class AlternativeSearch:
    """Finds a plan's alternatives. The first whole plan usually wins, so idle cores start on its alternatives early."""

    def __init__(self) -> None:
        self._started: tuple[AlternativeFinder, SharedSearches[list[Answer]]] | None = None

    def start(self, problem: Problem, plan: Solution, solve_options: SolveOptions) -> None:
        self.close()
        finder = AlternativeFinder(with_estimates(problem), problem, plan, solve_options.for_sharing())
        self._started = finder, SharedSearches(_as_functions(finder), solve_options.cores)

    def finish(self, problem: Problem, winner: Solution, solve_options: SolveOptions) -> Alternatives:
        if self._started is None or self._started[0].winner is not winner:
            self.start(problem, winner, solve_options)
        assert self._started
        finder, shared = self._started
        searches = _as_functions(replace(finder, solve_options=solve_options.for_sharing()))
        found = list(chain(*shared.answers(searches, solve_options.meanwhile)))
        alternatives = [each for each in found if isinstance(each, Alternative)]
        return Alternatives(
            limits=tuple(each for each in found if isinstance(each, LimitUse)),
            rivals=tuple(sorted(alternatives, key=lambda alternative: alternative.kind in _LAST)),
            growth=next((each for each in found if isinstance(each, Growth)), None),
        )

    def close(self) -> None:
        """Stops the work on a plan that has not won."""
        if self._started:
            self._started[1].close()
        self._started = None


def _as_functions(finder: AlternativeFinder) -> list[Callable[[], list[Answer]]]:
    return [partial(list, search) for search in searches_of(finder)]
