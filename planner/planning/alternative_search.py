"""Runs the searches for a plan's alternatives on all cores."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain

from planner.optimise.question import Effort, Question
from planner.optimise.solution import Solution
from planner.planning.contest import Contest
from planner.planning.cores import SharedSearches, for_sharing
from planner.planning.quoted_first import with_estimates
from planner.planning.rivals import Alternatives, Answer, searches_of
from planner.results.plan import Growth, LimitUse, Rival

# These kinds are listed after the other designs.
_LAST = "unconfirmed", "idle", "lease"


class AlternativeSearch:
    """Finds a plan's alternatives. The first whole plan usually wins, so idle cores start on its alternatives early."""

    def __init__(self) -> None:
        self._started: tuple[Contest, SharedSearches[list[Answer]]] | None = None

    def start(self, question: Question, plan: Solution, effort: Effort) -> None:
        self.close()
        contest = Contest(with_estimates(question), question, plan, for_sharing(effort))
        self._started = contest, SharedSearches(_as_functions(contest), effort.cores)

    def finish(self, question: Question, winner: Solution, effort: Effort) -> Alternatives:
        if self._started is None or self._started[0].winner is not winner:
            self.start(question, winner, effort)
        assert self._started
        contest, shared = self._started
        searches = _as_functions(replace(contest, effort=for_sharing(effort)))
        found = list(chain(*shared.answers(searches, effort.meanwhile)))
        rivals = [each for each in found if isinstance(each, Rival)]
        return Alternatives(
            limits=tuple(each for each in found if isinstance(each, LimitUse)),
            rivals=tuple(sorted(rivals, key=lambda rival: rival.kind in _LAST)),
            growth=next((each for each in found if isinstance(each, Growth)), None),
        )

    def close(self) -> None:
        """Stops the work on a plan that has not won."""
        if self._started:
            self._started[1].close()
        self._started = None


def _as_functions(contest: Contest) -> list[Callable[[], list[Answer]]]:
    return [partial(list, search) for search in searches_of(contest)]
